/* Viewports and scissors.
 *
 * The hardware maps a position to the window by a scale and an offset, which may be switched off or
 * negative, and clips far outside the result. Where a Vulkan viewport cannot say the same, one that
 * covers the whole target takes its place and the vertex module applies the difference. */
#include <math.h>

#include "runtime/core/array.h"
#include "runtime/state/graphics.h"

enum {
    X,
    Y,
    Z
};

typedef struct box {
    int32_t low[2];
    int32_t high[2];
} box;

typedef struct axis {
    float scale;
    float offset;
} axis;

static int32_t window_offset(const registers *regs, uint32_t along) {
    return (int16_t)(REG(regs, PA_SC_WINDOW_OFFSET) >> 16 * along);
}

/* `first` is a top-left register, which the bottom-right one follows. */
static void intersect(box *area, const registers *regs, uint32_t first, bool follows_window) {
    for (uint32_t i = X; i <= Y; i++) {
        int32_t shift = follows_window ? window_offset(regs, i) : 0;
        int32_t low = (int32_t)(regs->values[first] >> 16 * i & 0x7FFF) + shift;
        int32_t high = (int32_t)(regs->values[first + 1] >> 16 * i & 0x7FFF) + shift;
        area->low[i] = low > area->low[i] ? low : area->low[i];
        area->high[i] = high < area->high[i] ? high : area->high[i];
    }
}

static void intersect_scissor(box *area, const registers *regs, uint32_t first) {
    intersect(area, regs, first,
              !field_get(regs->values[first], PA_SC_WINDOW_SCISSOR_TL__WINDOW_OFFSET_DISABLE));
}

bool state_scissor(agate_device *device, const registers *regs, uint32_t viewport,
                   VkExtent2D extent, VkRect2D *scissor) {
    box area = {{0, 0}, {(int32_t)extent.width, (int32_t)extent.height}};
    intersect(&area, regs, REG_PA_SC_SCREEN_SCISSOR_TL, false);
    intersect_scissor(&area, regs, REG_PA_SC_WINDOW_SCISSOR_TL);
    intersect_scissor(&area, regs, REG_PA_SC_GENERIC_SCISSOR_TL);
    if (REG_FIELD(regs, PA_SC_MODE_CNTL_0, VPORT_SCISSOR_ENABLE))
        intersect_scissor(&area, regs,
                          REG_PA_SC_VPORT_SCISSOR_0_TL + viewport * REG_SCISSOR_STRIDE);
    uint32_t rule = REG_FIELD(regs, PA_SC_CLIPRECT_RULE, CLIP_RULE);
    if (rule == CLIP_RULE_INSIDE_FIRST)
        intersect(&area, regs, REG_PA_SC_CLIPRECT_0_TL, false);
    else if (rule && rule != CLIP_RULE_EVERYWHERE)
        return device_fail(device, AGATE_GUEST_FAULT, "PA_SC_CLIPRECT_RULE 0x%04X is not supported",
                           rule);
    *scissor = (VkRect2D){0};
    if (rule && area.high[X] > area.low[X] && area.high[Y] > area.low[Y])
        *scissor = (VkRect2D){
            {area.low[X], area.low[Y]},
            {(uint32_t)(area.high[X] - area.low[X]), (uint32_t)(area.high[Y] - area.low[Y])}};
    return true;
}

static axis decode_axis(const registers *regs, uint32_t viewport, uint32_t along) {
    uint32_t scale = REG_PA_CL_VPORT_XSCALE + viewport * REG_VIEWPORT_STRIDE + 2 * along;
    uint32_t enables = REG(regs, PA_CL_VTE_CNTL) >> 2 * along;
    axis result = {enables & 1 ? registers_float(regs, scale) : 1,
                   enables & 2 ? registers_float(regs, scale + 1) : 0};
    if (along != Z && REG_FIELD(regs, PA_SU_SC_MODE_CNTL, VTX_WINDOW_OFFSET_ENABLE))
        result.offset += (float)window_offset(regs, along);
    /* Direct3D 9's pixel centres, at whole numbers. */
    if (along != Z && !REG_FIELD(regs, PA_SU_VTX_CNTL, PIX_CENTER))
        result.offset += 0.5f;
    return result;
}

static bool host_can_express(const VkPhysicalDeviceLimits *limits, axis a, uint32_t along) {
    float half = along == X ? a.scale : fabsf(a.scale);
    return half > 0 && 2 * half <= (float)limits->maxViewportDimensions[along] &&
           a.offset - half >= limits->viewportBoundsRange[0] &&
           a.offset + half <= limits->viewportBoundsRange[1];
}

/* Its size is a power of two, so that window coordinates pass through it exactly. */
static axis covering(uint32_t pixels) {
    float half = 1;
    while (2 * half < (float)pixels)
        half *= 2;
    return (axis){half, half};
}

static void decode_plane(const agate_device *device, const registers *regs, uint32_t index,
                         VkExtent2D extent, viewport_state *state) {
    axis host[2];
    for (uint32_t i = X; i <= Y; i++) {
        axis guest = host[i] = decode_axis(regs, index, i);
        bool clips = !REG_FIELD(regs, PA_CL_CLIP_CNTL, CLIP_DISABLE) &&
                     (REG(regs, PA_CL_VTE_CNTL) >> 2 * i & 1);
        if ((clips || state->count > 1) &&
            host_can_express(&device->vk.properties.limits, guest, i))
            continue;
        host[i] = covering(i == X ? extent.width : extent.height);
        if (state->count == 1) {
            state->scale[i] = guest.scale / host[i].scale;
            state->offset[i] = (guest.offset - host[i].offset) / host[i].scale;
        } else {
            /* One of several that was never set up has no area. */
            state->scissors[index] = (VkRect2D){0};
        }
    }
    state->viewports[index] = (VkViewport){.x = host[X].offset - host[X].scale,
                                           .y = host[Y].offset - host[Y].scale,
                                           .width = 2 * host[X].scale,
                                           .height = 2 * host[Y].scale};
}

static float saturate(float value) {
    return fminf(fmaxf(value, 0), 1);
}

/* The hardware clamps to ZMIN and ZMAX; Vulkan clamps to the viewport's own range. */
static void decode_depth(const agate_device *device, const registers *regs, uint32_t index,
                         viewport_state *state) {
    axis guest = decode_axis(regs, index, Z);
    bool from_zero = REG_FIELD(regs, PA_CL_CLIP_CNTL, DX_CLIP_SPACE_DEF);
    float near = from_zero ? guest.offset : guest.offset - guest.scale;
    float far = guest.offset + guest.scale;
    state->scale[Z] = from_zero ? 1 : 0.5f;
    state->offset[Z] = from_zero ? 0 : 0.5f;
    bool fits = device->vk.features.depth_range_unrestricted ||
                (saturate(near) == near && saturate(far) == far);
    bool clips = !REG_FIELD(regs, PA_CL_CLIP_CNTL, CLIP_DISABLE) &&
                 REG_FIELD(regs, PA_CL_VTE_CNTL, VPORT_Z_SCALE_ENA);
    if (REG_FIELD(regs, DB_RENDER_CONTROL, DEPTH_CLEAR_ENABLE)) {
        near = far = saturate(registers_float(regs, REG_DB_DEPTH_CLEAR));
        state->scale[Z] = state->offset[Z] = 0;
    } else if (state->count == 1 && (!fits || !clips)) {
        state->scale[Z] = guest.scale;
        state->offset[Z] = guest.offset;
        near = 0;
        far = 1;
    }
    state->viewports[index].minDepth = fits ? near : saturate(near);
    state->viewports[index].maxDepth = fits ? far : saturate(far);
}

bool state_viewports(agate_device *device, const registers *regs, VkExtent2D extent,
                     viewport_state *state) {
    state->count = REG_FIELD(regs, PA_CL_VS_OUT_CNTL, USE_VTX_VIEWPORT_INDX) ? MAX_VIEWPORTS : 1;
    if (state->count > 1 && !device->vk.features.core.multiViewport)
        return device_fail(device, AGATE_GUEST_FAULT, "the host device has only one viewport");
    state->scale[X] = state->scale[Y] = 1;
    state->offset[X] = state->offset[Y] = 0;
    for (uint32_t i = 0; i < state->count; i++) {
        if (!state_scissor(device, regs, i, extent, &state->scissors[i]))
            return false;
        decode_plane(device, regs, i, extent, state);
        decode_depth(device, regs, i, state);
    }
    return true;
}
