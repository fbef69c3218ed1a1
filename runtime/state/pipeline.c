/* What a draw's views and shaders add to the state of its pipeline. */
#include "runtime/core/array.h"
#include "runtime/state/graphics.h"

static bool add_view(agate_device *device, attachments *views, const struct target_view *view) {
    if (!view->format)
        return true;
    if (views->samples && views->samples != view->samples)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "targets with %u and with %u samples cannot be used together",
                           views->guest_samples, view->guest_samples);
    views->samples = view->samples;
    views->guest_samples = view->guest_samples;
    views->extent.width = (uint32_t)min_u64(views->extent.width, view->width);
    views->extent.height = (uint32_t)min_u64(views->extent.height, view->height);
    views->layers = (uint32_t)min_u64(views->layers, view->layers);
    return true;
}

bool state_measure_views(agate_device *device, const registers *regs, attachments *views) {
    const VkPhysicalDeviceLimits *limits = &device->vk.properties.limits;
    views->extent = (VkExtent2D){limits->maxFramebufferWidth, limits->maxFramebufferHeight};
    views->layers = limits->maxFramebufferLayers;
    views->samples = 0;
    views->colour_count = 0;
    for (uint32_t i = 0; i < AGATE_MAX_TARGETS; i++) {
        if (!add_view(device, views, &views->colour[i]))
            return false;
        if (views->colour[i].format)
            views->colour_count = i + 1;
    }
    if (!add_view(device, views, &views->depth))
        return false;
    if (views->samples)
        return true;
    /* Without targets, the scissors say how large the frame is. */
    VkRect2D area;
    uint32_t last = REG_FIELD(regs, PA_CL_VS_OUT_CNTL, USE_VTX_VIEWPORT_INDX) ? MAX_VIEWPORTS : 1;
    VkExtent2D extent = {1, 1};
    for (uint32_t i = 0; i < last; i++) {
        if (!state_scissor(device, regs, i, views->extent, &area))
            return false;
        extent.width = (uint32_t)max_u64(extent.width, (uint32_t)area.offset.x + area.extent.width);
        extent.height =
            (uint32_t)max_u64(extent.height, (uint32_t)area.offset.y + area.extent.height);
    }
    views->extent = extent;
    views->layers = 1;
    views->guest_samples = 1u << min_u64(REG_FIELD(regs, PA_SC_AA_CONFIG, MSAA_NUM_SAMPLES), 4);
    views->samples = images_host_samples(device, views->guest_samples);
    return true;
}

void state_pipeline_views(const attachments *views, pipeline_state *state) {
    const struct target_view *depth = &views->depth;
    for (size_t i = 0; i < AGATE_MAX_TARGETS; i++)
        state->colour_formats[i] = views->colour[i].format;
    state->colour_count = views->colour_count;
    state->depth_format =
        depth->aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? depth->format : VK_FORMAT_UNDEFINED;
    state->stencil_format =
        depth->aspects & VK_IMAGE_ASPECT_STENCIL_BIT ? depth->format : VK_FORMAT_UNDEFINED;
    state->samples = views->samples;
}

pipeline_state state_pipeline(const pipeline_state *decoded, shape drawn,
                              const agate_shader_info *pixel) {
    pipeline_state state = *decoded;
    state.topology_class = drawn == SHAPE_POINTS  ? VK_PRIMITIVE_TOPOLOGY_POINT_LIST
                           : drawn == SHAPE_LINES ? VK_PRIMITIVE_TOPOLOGY_LINE_LIST
                                                  : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    /* Vulkan would write undefined values to a target that the shader does not export. */
    uint32_t written = pixel ? pixel->written_targets : 0;
    for (uint32_t i = 0; i < state.colour_count; i++)
        if (!(written >> i & 1))
            state.blend.targets[i] = (VkPipelineColorBlendAttachmentState){0};
    state.raster.alpha_to_coverage &= written & 1;
    return state;
}

bool state_bridge(const pipeline_state *state, shape drawn, const agate_shader_info *vertex,
                  const agate_linkage *linkage, agate_bridge_options *options) {
    if (drawn != SHAPE_RECTANGLES && !linkage->corners)
        return false;
    *options = (agate_bridge_options){.linkage = *linkage,
                                      .outputs = vertex->outputs,
                                      .primitive_vertices = (uint8_t)min_u64(drawn, 3),
                                      .rectangles = drawn == SHAPE_RECTANGLES,
                                      .last_vertex_provokes = state->raster.last_vertex_provokes};
    return true;
}
