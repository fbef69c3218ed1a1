/* Making one Vulkan pipeline. Any thread may do it, without the device's lock. */
#ifndef AGATE_DRAW_PIPELINE_BUILDER_H
#define AGATE_DRAW_PIPELINE_BUILDER_H

#include "runtime/state/graphics.h"

enum {
    PIPELINE_VERTEX,
    PIPELINE_BRIDGE,
    PIPELINE_PIXEL,
    PIPELINE_STAGES
};

typedef struct pipeline_builder {
    agate_device *device;
    VkPipelineLayout layout;
    VkPipelineCache cache;
} pipeline_builder;

/* Only the first module must be there; if it is a compute shader, nothing else counts.
 * VK_NULL_HANDLE on failure. */
VkPipeline pipeline_build(const pipeline_builder *builder, const pipeline_state *state,
                          const agate_shader_info *const modules[PIPELINE_STAGES]);

#endif
