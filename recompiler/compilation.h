/* One run of the recompiler: what every pass shares. */
#ifndef AGATE_COMPILATION_H
#define AGATE_COMPILATION_H

#include "agate/recompiler.h"
#include "recompiler/base/arena.h"

struct agate_shader {
    arena memory; /* Holds all that the fields point to. */
    agate_shader_info info;
    struct prediction *prediction; /* NULL if there is nothing to predict. */
    /* The code read its own address, so the module is right at that address alone. */
    bool pinned;
    uint64_t code_address;
};

typedef struct compilation {
    agate_recompile_options options; /* With the defaults filled in. */
    agate_shader *shader;            /* The result, which passes fill in. */
    arena memory;                    /* Released when the run ends. */
    const struct stage *stage;
    void *stage_state;
    struct memory_state *memory_state; /* Private to memory/ and predict/. */
    uint32_t group_threads;            /* Guest threads in a work group; 1 outside compute. */
    uint32_t lds_bytes;
    struct ir_program *programs; /* Those not yet released. */
    agate_recompile_error *error;
    jmp_buf failure;
} compilation;

/* Ends the run. `offset` is the instruction's, in bytes from the entry point. */
_Noreturn void compilation_fail(compilation *c, agate_recompile_status status, int32_t offset,
                                const char *format, ...)
#ifdef __GNUC__
    __attribute__((format(printf, 4, 5)))
#endif
    ;

#endif
