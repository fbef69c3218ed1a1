/* What all queues share to turn draws and dispatches into Vulkan commands. */
#ifndef AGATE_DRAW_CONTEXT_H
#define AGATE_DRAW_CONTEXT_H

#include "runtime/core/work.h"

enum {
    GDS_BYTES = 64 * 1024
};

typedef struct draw_context {
    agate_device *device;
    agate_stats stats;
    struct gpu_buffer gds;
    struct gpu_buffer spilled_lds;
    struct store *store;
    struct results *results;
    struct programs *programs;
    struct pipelines *pipelines;
    struct bindings *bindings;
    struct graphics *graphics;
    struct pipeline *geometry;
    /* Looks ahead in the queue that is running, before a pipeline is built that no run has seen. */
    void (*scout)(void *argument);
    void *scout_argument;
} draw_context;

/* On failure `*context` may be half made, and must still be destroyed. */
bool context_create(agate_device *device, draw_context **context);

/* Between packets: frees the shaders that the guest has done with, if it is time to. */
void context_collect(draw_context *context);

/* Accepts NULL. */
void context_destroy(draw_context *context);

#endif
