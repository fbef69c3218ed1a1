/* Vulkan pipelines, kept by all that they depend on.
 *
 * The disk cache lists pipelines in the order of their first use. When a run reaches one of them,
 * worker threads build those that came next. */
#ifndef AGATE_DRAW_PIPELINES_H
#define AGATE_DRAW_PIPELINES_H

#include "runtime/draw/map.h"
#include "runtime/draw/pipeline_builder.h"
#include "runtime/draw/programs.h"
#include "runtime/draw/store.h"

bool pipelines_create(draw_context *context);

/* Ends the workers; call it before pipelines_destroy. Both accept what is half made. */
void pipelines_stop(draw_context *context);
void pipelines_destroy(draw_context *context);

/* Releases those that have been used and have a module whose hash is not in `modules`. */
void pipelines_collect(draw_context *context, const struct map *modules);

/* The run has come to this record of the disk cache. */
void pipelines_look_ahead(draw_context *context, store_record *reached);

uint64_t pipelines_built_ahead(draw_context *context);

/* Sets `p->compute`. */
bool pipelines_compute(draw_context *context, program *p);

/* Only the vertex stage must be there. VK_NULL_HANDLE on failure. */
VkPipeline pipelines_graphics(draw_context *context, const pipeline_state *state,
                              program *const stages[PIPELINE_STAGES]);

#endif
