/* A small guest for tests: memory, a queue, and a command buffer written packet by packet. Every
 * test has its own device, under core and synchronization validation. */
#ifndef AGATE_TESTS_GUEST_H
#define AGATE_TESTS_GUEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "agate/agate.h"
#include "agate/pm4.h"
#include "agate/registers.h"
#include "runtime/core/device.h"

enum shader {
    SHADER_STORE_SUM,
    SHADER_STORE_PRODUCT,
    SHADER_VERTEX,
    SHADER_PIXEL,
    SHADER_SHOW_INPUT,
    SHADER_ONE_SAMPLE,
    SHADER_DEPTH_EXPORTS,
    SHADER_QUAD_SUM,
    SHADER_VOTE,
    SHADER_CHOSEN_IMAGE,
    SHADER_WATERFALL,
    SHADER_ORDERED,
    SHADER_EIGHT_TARGETS,
    SHADER_TEXEL,
    SHADER_HALF_INTERPOLATION,
    SHADER_SAMPLE,
};

typedef struct guest {
    agate_device *device;
    agate_queue *queue;
    uint64_t shaders;
    uint64_t free;
    uint32_t words[1 << 18];
    uint32_t count;
} guest;

#define LOW(address) ((uint32_t)(address))
#define HIGH(address) ((uint32_t)((address) >> 32))
#define ADDRESS(address) LOW(address), HIGH(address)
#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4

#define EMIT(g, name, ...) emit(g, PM4_##name, WORDS(__VA_ARGS__))
#define SET(g, name, ...) set_registers(g, REG_##name, WORDS(__VA_ARGS__))
#define GUEST_TEST(test) cmocka_unit_test_setup_teardown(test, guest_setup, guest_teardown)

/* Whether the host has that member of vulkan_features. If not, it says so. */
#define HOST_HAS(g, feature) host_has((g)->device->vk.features.feature, #feature)
bool host_has(bool present, const char *feature);

guest *guest_create(agate_device_options options);
void guest_destroy(guest *g);
int guest_setup(void **state);
int guest_teardown(void **state);

/* Zero-filled, and aligned to 64 KiB if it is that large, else to a page. */
uint64_t allocate(guest *g, size_t size);
uint64_t upload(guest *g, const void *bytes, size_t size);
uint64_t upload_file(guest *g, const char *path);
uint64_t upload_words(guest *g, const uint32_t *words, size_t count);
uint32_t peek(guest *g, uint64_t address);
uint64_t peek64(guest *g, uint64_t address);
void poke(guest *g, uint64_t address, uint32_t value);
uint32_t float_bits(float value);

/* Returns the packet's header, for predication. */
uint32_t *emit(guest *g, uint32_t opcode, const uint32_t *body, size_t count);
void set_registers(guest *g, uint32_t first, const uint32_t *values, size_t count);
uint32_t *emit_write(guest *g, uint64_t address, uint32_t value);
/* Dispatches one thread of SHADER_STORE_SUM, or of other code at `code` that takes its arguments.
 */
void emit_shader_write(guest *g, uint64_t code, uint64_t address, uint32_t value);
void emit_release(guest *g, uint64_t address, uint32_t value);
void emit_wait_equal(guest *g, uint64_t address, uint32_t value);

/* Moves what has been emitted into guest memory. */
agate_command_buffer take_buffer(guest *g);
uint64_t submit(guest *g, agate_queue *queue);
void finish(agate_queue *queue, uint64_t serial);
void run(guest *g);

/* The submit must fail with that status, and a message that holds every one of the texts. */
#define RUN_FAILS(g, status, ...) run_fails(g, status, (const char *const[]){__VA_ARGS__, NULL})
void run_fails(guest *g, agate_status status, const char *const *texts);

#endif
