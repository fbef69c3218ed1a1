/* Vulkan pipelines, kept in memory by all that they depend on, and on disk by the driver's cache.
 */
#ifndef AGATE_DRAW_PIPELINES_H
#define AGATE_DRAW_PIPELINES_H

#include "runtime/draw/programs.h"
#include "runtime/state/graphics.h"

enum {
    PIPELINE_VERTEX,
    PIPELINE_BRIDGE,
    PIPELINE_PIXEL,
    PIPELINE_STAGES
};

/* All of a graphics pipeline but its shaders. It has no padding. */
typedef struct pipeline_state {
    VkFormat colour_formats[AGATE_MAX_TARGETS];
    uint32_t colour_count;
    VkFormat depth_format;
    VkFormat stencil_format;
    VkSampleCountFlagBits samples;
    VkPrimitiveTopology topology_class;
    blend_state blend;
    raster_state raster;
} pipeline_state;

bool pipelines_create(draw_context *context);
void pipelines_destroy(draw_context *context);

/* Sets `p->compute`. */
bool pipelines_compute(draw_context *context, program *p);

/* Only the vertex stage must be there. VK_NULL_HANDLE on failure. */
VkPipeline pipelines_graphics(draw_context *context, const pipeline_state *state,
                              program *const stages[PIPELINE_STAGES]);

#endif
