/* Evaluates a SPIR-V compute module without a driver.
 *
 * A driver takes a hundred times longer to compile a small module than this takes to run it, and
 * no software driver has subgroups of 32 or 64. It is also as unkind as Vulkan allows: undefined
 * results are junk, NaNs lose their payloads, variables start as junk, the last subgroup runs
 * first, and a misaligned or wild access or a barrier that not all reach is an error. It has no
 * images and no function calls. */
#ifndef AGATE_TESTS_EVALUATOR_H
#define AGATE_TESTS_EVALUATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct evaluator_dispatch {
    const uint32_t *words;
    size_t word_count;
    uint32_t subgroup_size;
    uint32_t groups;        /* Along x. */
    bool flushes_denormals; /* Of 32 bits. */
    bool flushes_doubles;
    bool fuses;           /* Fma rounds once. */
    const void *uniforms; /* What the module's one uniform buffer holds. */
    size_t uniform_bytes;
    /* The bytes at a device address, or NULL if that access is not allowed. */
    uint8_t *(*locate)(void *context, uint64_t address, size_t size, bool write);
    void *context;
} evaluator_dispatch;

enum {
    EVALUATOR_MESSAGE_BYTES = 256
};

bool evaluator_run(const evaluator_dispatch *dispatch, char message[EVALUATOR_MESSAGE_BYTES]);

#endif
