/* Writing one draw or dispatch as a C program that needs only Vulkan, for a driver's vendor.
 *
 * Call these only if the device has an `export_folder`. Each piece of work replaces the one before,
 * and is written before it runs, so the folder ends up with the one that brought the driver down.
 */
#ifndef AGATE_EXPORT_EXPORT_H
#define AGATE_EXPORT_EXPORT_H

#include "runtime/draw/bindings.h"
#include "runtime/draw/draw.h"
#include "runtime/draw/primitives.h"

/* Before any work is prepared: waits, so that guest memory holds what the work will find. */
bool export_begin(agate_device *device);

bool export_dispatch(draw_context *context, const bound_stage *stage, const uint32_t first[3],
                     const uint32_t end[3]);

/* After graphics_begin_draw. */
bool export_draw(draw_context *context, const bound_stage *vertex, const draw_call *call,
                 const host_draw *host, uint32_t vertex_offset);

#endif
