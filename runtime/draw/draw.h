/* Draws. */
#ifndef AGATE_DRAW_DRAW_H
#define AGATE_DRAW_DRAW_H

#include "runtime/draw/context.h"
#include "runtime/state/registers.h"

/* What a draw packet asks for; the rest is in the registers. */
typedef struct draw_call {
    struct work *origin;
    uint32_t count; /* Vertices or indices. */
    uint32_t instances;
    uint32_t index_size;     /* In bytes; zero when the indices just count up. */
    uint32_t index_capacity; /* Indices from this one on read as zero. */
    uint64_t indices;
} draw_call;

/* False in the modes that make a draw a resolve, a copy or a decompression. */
bool draw_runs_shaders(const registers *regs);

bool draw_run(draw_context *context, registers *regs, const draw_call *call);

#endif
