#include "runtime/draw/context.h"

#include <stdlib.h>

#include "runtime/core/array.h"
#include "runtime/draw/bindings.h"
#include "runtime/draw/graphics.h"
#include "runtime/draw/pipelines.h"
#include "runtime/draw/programs.h"
#include "runtime/draw/results.h"
#include "runtime/geometry/geometry.h"

bool context_create(agate_device *device, draw_context **context) {
    draw_context *made = *context = device_calloc(device, 1, sizeof *made);
    if (!made)
        return false;
    made->device = device;
    if (!gpu_buffer_create(device, MEMORY_DEVICE, GDS_BYTES, "global data share", &made->gds))
        return false;
    device->vk.CmdFillBuffer(recorder_commands(device), made->gds.buffer, 0, GDS_BYTES, 0);
    recorder_barrier(device);
    made->store = store_open(device);
    return results_create(made) && bindings_create(made) && programs_create(made) &&
           pipelines_create(made) && graphics_create(made);
}

void context_collect(draw_context *context) {
    if (programs_collect(context))
        graphics_forget_programs(context);
}

void context_destroy(draw_context *context) {
    if (!context)
        return;
    agate_device *device = context->device;
    recorder_drain(device);
    /* A hung GPU may be using any of it. */
    if (device->abandoned)
        return;
    geometry_destroy(context);
    graphics_destroy(context);
    pipelines_destroy(context);
    programs_destroy(context);
    bindings_destroy(context);
    results_destroy(context);
    gpu_buffer_destroy(device, &context->spilled_lds);
    gpu_buffer_destroy(device, &context->gds);
    store_close(context->store);
    free(context);
}
