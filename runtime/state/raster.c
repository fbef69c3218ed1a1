/* Culling, polygon modes, lines, depth bias and sample coverage. */
#include <math.h>

#include "runtime/state/graphics.h"

enum {
    DRAW_POINTS,
    DRAW_LINES,
    DRAW_TRIANGLES
};

static bool decode_polygon_mode(agate_device *device, const registers *regs, VkCullModeFlags cull,
                                VkPolygonMode *mode) {
    if (!REG_FIELD(regs, PA_SU_SC_MODE_CNTL, POLY_MODE))
        return true;
    uint32_t front = REG_FIELD(regs, PA_SU_SC_MODE_CNTL, POLYMODE_FRONT_PTYPE);
    uint32_t back = REG_FIELD(regs, PA_SU_SC_MODE_CNTL, POLYMODE_BACK_PTYPE);
    uint32_t drawn = cull & VK_CULL_MODE_FRONT_BIT ? back : front;
    *mode = drawn == DRAW_POINTS  ? VK_POLYGON_MODE_POINT
            : drawn == DRAW_LINES ? VK_POLYGON_MODE_LINE
                                  : VK_POLYGON_MODE_FILL;
    return *mode == VK_POLYGON_MODE_FILL || device->vk.features.core.fillModeNonSolid ||
           device_fail(device, AGATE_GUEST_FAULT, "the host device draws only filled polygons");
}

static void decode_bias(const agate_device *device, const registers *regs, const attachments *views,
                        raster_dynamics *dynamics) {
    bool back = dynamics->cull & VK_CULL_MODE_FRONT_BIT;
    dynamics->bias_enable = back ? REG_FIELD(regs, PA_SU_SC_MODE_CNTL, POLY_OFFSET_BACK_ENABLE)
                                 : REG_FIELD(regs, PA_SU_SC_MODE_CNTL, POLY_OFFSET_FRONT_ENABLE);
    if (!dynamics->bias_enable)
        return;
    uint32_t scale = back ? REG_PA_SU_POLY_OFFSET_BACK_SCALE : REG_PA_SU_POLY_OFFSET_FRONT_SCALE;
    /* The slope is for each sixteenth of a pixel. */
    dynamics->bias_slope = registers_float(regs, scale) / 16;
    dynamics->bias_constant = registers_float(regs, scale + 1);
    if (!REG_FIELD(regs, PA_SU_POLY_OFFSET_DB_FMT_CNTL, POLY_OFFSET_DB_IS_FLOAT_FMT)) {
        int unit =
            (int8_t)REG_FIELD(regs, PA_SU_POLY_OFFSET_DB_FMT_CNTL, POLY_OFFSET_NEG_NUM_DB_BITS);
        int host_bits = views->depth.format == VK_FORMAT_D16_UNORM ? 16 : 24;
        dynamics->bias_constant = ldexpf(dynamics->bias_constant, unit + host_bits);
    }
    if (device->vk.features.core.depthBiasClamp)
        dynamics->bias_clamp = registers_float(regs, REG_PA_SU_POLY_OFFSET_CLAMP);
}

static bool decode_lines(agate_device *device, const registers *regs, const attachments *views,
                         raster_state *state, raster_dynamics *dynamics) {
    const struct vulkan_features *features = &device->vk.features;
    const float *range = device->vk.properties.limits.lineWidthRange;
    /* Half the width, in sixteenths. */
    float width = (float)REG_FIELD(regs, PA_SU_LINE_CNTL, WIDTH) / 8;
    if (features->core.wideLines)
        dynamics->line_width = fminf(fmaxf(width, range[0]), range[1]);
    bool thin = views->samples == VK_SAMPLE_COUNT_1_BIT && !state->alpha_to_coverage &&
                !REG_FIELD(regs, PA_SC_LINE_CNTL, PERPENDICULAR_ENDCAP_ENA);
    if (thin && features->lines.bresenhamLines)
        state->line_mode = VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT;
    else if (features->lines.rectangularLines)
        state->line_mode = VK_LINE_RASTERIZATION_MODE_RECTANGULAR_EXT;
    if (!REG_FIELD(regs, PA_SC_MODE_CNTL_0, LINE_STIPPLE_ENABLE) ||
        REG_FIELD(regs, PA_SC_LINE_STIPPLE, LINE_PATTERN) == 0xFFFF)
        return true;
    state->stipple_factor = REG_FIELD(regs, PA_SC_LINE_STIPPLE, REPEAT_COUNT) + 1;
    state->stipple_pattern = REG_FIELD(regs, PA_SC_LINE_STIPPLE, LINE_PATTERN);
    bool possible = state->line_mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT
                        ? features->lines.stippledBresenhamLines
                        : state->line_mode && features->lines.stippledRectangularLines;
    return possible ||
           device_fail(device, AGATE_GUEST_FAULT, "the host device cannot stipple lines");
}

static uint32_t pixel_mask(const registers *regs, const attachments *views, uint32_t pixel) {
    uint32_t pair = regs->values[REG_PA_SC_AA_MASK_X0Y0_X1Y0 + pixel / 2];
    return pair >> 16 * (pixel % 2) & ((1u << views->guest_samples) - 1);
}

bool state_mask_varies(const registers *regs, const attachments *views) {
    for (uint32_t pixel = 1; pixel < 4; pixel++)
        if (pixel_mask(regs, views, pixel) != pixel_mask(regs, views, 0))
            return true;
    return false;
}

static void decode_samples(const registers *regs, const attachments *views, raster_state *state) {
    for (uint32_t pixel = 0; pixel < 4; pixel++)
        state->sample_mask |= pixel_mask(regs, views, pixel);
    uint32_t shaded = 1u << REG_FIELD(regs, DB_EQAA, PS_ITER_SAMPLES);
    if (shaded > 1 && views->guest_samples > 1)
        state->shaded_samples = shaded >= views->guest_samples ? views->samples : shaded;
    state->alpha_to_coverage = REG_FIELD(regs, DB_ALPHA_TO_MASK, ALPHA_TO_MASK_ENABLE) &&
                               !REG_FIELD(regs, DB_SHADER_CONTROL, ALPHA_TO_MASK_DISABLE);
}

/* The registers hold signed offsets from the centre. Without multisampling the centre decides for
 * all samples. Vulkan promises a grid of only one pixel, so the quad's first stands for all. */
static void place_samples(const agate_device *device, const registers *regs,
                          const attachments *views, raster_state *state) {
    enum {
        CENTRE = 0x88
    };
    if (views->guest_samples == 1 || !(device->vk.placeable_samples & views->samples))
        return;
    state->places_samples = VK_TRUE;
    if (REG_FIELD(regs, PA_SC_MODE_CNTL_0, MSAA_ENABLE) &&
        REG_FIELD(regs, PA_SC_AA_CONFIG, MSAA_NUM_SAMPLES))
        memcpy(state->sample_places, &REG(regs, PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0_0),
               views->guest_samples);
    for (size_t i = 0; i < sizeof state->sample_places; i++)
        state->sample_places[i] ^= CENTRE;
}

static bool decode_clipping(agate_device *device, const registers *regs, raster_state *state) {
    const struct vulkan_features *features = &device->vk.features;
    uint32_t control = REG(regs, PA_CL_CLIP_CNTL);
    bool off = field_get(control, PA_CL_CLIP_CNTL__CLIP_DISABLE);
    bool near = !off && !field_get(control, PA_CL_CLIP_CNTL__ZCLIP_NEAR_DISABLE);
    bool far = !off && !field_get(control, PA_CL_CLIP_CNTL__ZCLIP_FAR_DISABLE);
    float planes[STAGE_MAX_CLIP_PLANES][4];
    uint32_t count = stage_clip_planes(regs, planes);
    uint32_t exported = (uint32_t)__builtin_popcount(REG(regs, PA_CL_VS_OUT_CNTL) & 0xFFFF);
    if (count > AGATE_MAX_CLIP_PLANES ||
        (count && count + exported > device->vk.properties.limits.maxCombinedClipAndCullDistances))
        return device_fail(device, AGATE_GUEST_FAULT,
                           "PA_CL_CLIP_CNTL 0x%08X needs more clip distances than the host has",
                           control);
    if (count && field_get(control, PA_CL_CLIP_CNTL__UCP_CULL_ONLY_ENA))
        return device_fail(device, AGATE_GUEST_FAULT,
                           "PA_CL_CLIP_CNTL.UCP_CULL_ONLY_ENA is not supported");
    state->depth_clip = near && far;
    /* Without the extension, clamping is what switches clipping off. */
    bool clamps =
        features->depth_clip.depthClipEnable
            ? !REG_FIELD(regs, DB_RENDER_OVERRIDE, DISABLE_VIEWPORT_CLAMP) || !state->depth_clip
            : !state->depth_clip;
    state->depth_clamp = clamps && features->core.depthClamp;
    return true;
}

bool state_raster(agate_device *device, const registers *regs, const attachments *views,
                  shape drawn, raster_state *state, raster_dynamics *dynamics) {
    memset(state, 0, sizeof *state);
    *dynamics = (raster_dynamics){
        .discard = REG_FIELD(regs, PA_CL_CLIP_CNTL, DX_RASTERIZATION_KILL),
        .front = REG_FIELD(regs, PA_SU_SC_MODE_CNTL, FACE) ? VK_FRONT_FACE_CLOCKWISE
                                                           : VK_FRONT_FACE_COUNTER_CLOCKWISE,
        .line_width = 1};
    if (REG_FIELD(regs, PA_SC_CONSERVATIVE_RASTERIZATION_CNTL, OVER_RAST_ENABLE) ||
        REG_FIELD(regs, PA_SC_CONSERVATIVE_RASTERIZATION_CNTL, UNDER_RAST_ENABLE))
        return device_fail(device, AGATE_GUEST_FAULT,
                           "conservative rasterisation is not supported");
    state->last_vertex_provokes = REG_FIELD(regs, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST) &&
                                  device->vk.features.provoking_vertex.provokingVertexLast;
    decode_samples(regs, views, state);
    place_samples(device, regs, views, state);
    if (drawn == SHAPE_TRIANGLES) {
        if (REG_FIELD(regs, PA_SU_SC_MODE_CNTL, CULL_FRONT))
            dynamics->cull |= VK_CULL_MODE_FRONT_BIT;
        if (REG_FIELD(regs, PA_SU_SC_MODE_CNTL, CULL_BACK))
            dynamics->cull |= VK_CULL_MODE_BACK_BIT;
        if (!decode_polygon_mode(device, regs, dynamics->cull, &state->polygon_mode))
            return false;
        decode_bias(device, regs, views, dynamics);
    }
    bool lines = drawn == SHAPE_LINES || state->polygon_mode == VK_POLYGON_MODE_LINE;
    return (!lines || decode_lines(device, regs, views, state, dynamics)) &&
           decode_clipping(device, regs, state);
}
