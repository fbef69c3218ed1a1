/* Vulkan pipelines, kept by all that they depend on.
 *
 * The disk cache lists pipelines in the order of their first use. When a run reaches one of them,
 * worker threads build those that came next. When it needs one that is not listed, they build those
 * that a scout finds further on in the command stream. */
#ifndef AGATE_DRAW_PIPELINES_H
#define AGATE_DRAW_PIPELINES_H

#include "runtime/draw/map.h"
#include "runtime/draw/pipeline_builder.h"
#include "runtime/draw/programs.h"
#include "runtime/draw/store.h"

bool pipelines_create(draw_context *context);

/* Ends the workers, or leaves them to an abandoned device. Call it without the device's lock, after
 * the device's thread has ended and before pipelines_destroy. Both accept what is half made. */
void pipelines_stop(draw_context *context);
void pipelines_destroy(draw_context *context);

/* Releases those that have a module whose hash is not in `modules`, and those that were built ahead
 * before the last call and never used. */
void pipelines_collect(draw_context *context, const struct map *modules);

/* The run has come to this record of the disk cache. */
void pipelines_look_ahead(draw_context *context, store_record *reached);

/* Has a worker build the pipeline for that packet, unless it exists. Everything is copied. `state`
 * is NULL for a compute shader. */
void pipelines_order(draw_context *context, const pipeline_state *state,
                     const program *const stages[PIPELINE_STAGES], const struct work *origin);

uint64_t pipelines_built_ahead(draw_context *context);

/* Sets `p->compute`. */
bool pipelines_compute(draw_context *context, program *p);

/* Only the vertex stage must be there. VK_NULL_HANDLE on failure. */
VkPipeline pipelines_graphics(draw_context *context, const pipeline_state *state,
                              const program *const stages[PIPELINE_STAGES]);

#endif
