/* Blending, write masks and logic operations. */
#include "runtime/core/array.h"
#include "runtime/state/graphics.h"

enum {
    BLEND_BOTH_SRC_ALPHA = 11,
    BLEND_BOTH_INV_SRC_ALPHA = 12,
    BLEND_CONSTANT_COLOR = 13,
    BLEND_ONE_MINUS_CONSTANT_COLOR = 14,
    ROP3_COPY = 0xCC,
    ALPHA = 3
};

typedef struct equation {
    VkBlendFactor source;
    VkBlendFactor destination;
    VkBlendOp operation;
} equation;

static const VkBlendFactor factors[] = {
    VK_BLEND_FACTOR_ZERO,
    VK_BLEND_FACTOR_ONE,
    VK_BLEND_FACTOR_SRC_COLOR,
    VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR,
    VK_BLEND_FACTOR_SRC_ALPHA,
    VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
    VK_BLEND_FACTOR_DST_ALPHA,
    VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA,
    VK_BLEND_FACTOR_DST_COLOR,
    VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR,
    VK_BLEND_FACTOR_SRC_ALPHA_SATURATE,
    [BLEND_BOTH_SRC_ALPHA] = VK_BLEND_FACTOR_SRC_ALPHA,
    [BLEND_BOTH_INV_SRC_ALPHA] = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
    VK_BLEND_FACTOR_CONSTANT_COLOR,
    VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_COLOR,
    VK_BLEND_FACTOR_SRC1_COLOR,
    VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR,
    VK_BLEND_FACTOR_SRC1_ALPHA,
    VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA,
    VK_BLEND_FACTOR_CONSTANT_ALPHA,
    VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA,
};

static const VkBlendOp operations[] = {VK_BLEND_OP_ADD, VK_BLEND_OP_SUBTRACT, VK_BLEND_OP_MIN,
                                       VK_BLEND_OP_MAX, VK_BLEND_OP_REVERSE_SUBTRACT};

/* The alpha half of CB_BLENDn_CONTROL is the colour half, 16 bits up. */
static bool decode_equation(uint32_t half, equation *out) {
    uint32_t source = field_get(half, CB_BLEND0_CONTROL__COLOR_SRCBLEND);
    uint32_t destination = field_get(half, CB_BLEND0_CONTROL__COLOR_DESTBLEND);
    uint32_t operation = field_get(half, CB_BLEND0_CONTROL__COLOR_COMB_FCN);
    if (source == BLEND_BOTH_SRC_ALPHA || source == BLEND_BOTH_INV_SRC_ALPHA)
        destination = BLEND_BOTH_SRC_ALPHA + BLEND_BOTH_INV_SRC_ALPHA - source;
    if (max_u64(source, destination) >= COUNT_OF(factors) || operation >= COUNT_OF(operations))
        return false;
    *out = (equation){factors[source], factors[destination], operations[operation]};
    return true;
}

static VkBlendFactor with_opaque_destination(VkBlendFactor factor) {
    switch (factor) {
    case VK_BLEND_FACTOR_DST_ALPHA: return VK_BLEND_FACTOR_ONE;
    case VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA:
    case VK_BLEND_FACTOR_SRC_ALPHA_SATURATE: return VK_BLEND_FACTOR_ZERO;
    default: return factor;
    }
}

/* The factor as it acts on the alpha component, for when that is stored as a colour. */
static VkBlendFactor alpha_as_colour(VkBlendFactor factor) {
    switch (factor) {
    case VK_BLEND_FACTOR_SRC_ALPHA: return VK_BLEND_FACTOR_SRC_COLOR;
    case VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA: return VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR;
    case VK_BLEND_FACTOR_DST_ALPHA: return VK_BLEND_FACTOR_DST_COLOR;
    case VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA: return VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR;
    case VK_BLEND_FACTOR_CONSTANT_ALPHA: return VK_BLEND_FACTOR_CONSTANT_COLOR;
    case VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA: return VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_COLOR;
    case VK_BLEND_FACTOR_SRC1_ALPHA: return VK_BLEND_FACTOR_SRC1_COLOR;
    case VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA: return VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR;
    case VK_BLEND_FACTOR_SRC_ALPHA_SATURATE: return VK_BLEND_FACTOR_ONE;
    default: return factor;
    }
}

static equation map_factors(equation e, VkBlendFactor (*map)(VkBlendFactor)) {
    return (equation){map(e.source), map(e.destination), e.operation};
}

static bool blends(const registers *regs, uint32_t index, const struct target_view *view) {
    uint32_t info = regs->values[REG_CB_COLOR0_INFO + index * REG_COLOR_STRIDE];
    return field_get(regs->values[REG_CB_BLEND0_CONTROL + index], CB_BLEND0_CONTROL__ENABLE) &&
           view->numeric == AGATE_NUMERIC_FLOAT && !field_get(info, CB_COLOR0_INFO__BLEND_BYPASS);
}

bool state_blend_uses(uint32_t control, uint32_t first_factor, uint32_t last_factor) {
    static const uint32_t fields[] = {
        CB_BLEND0_CONTROL__COLOR_SRCBLEND, CB_BLEND0_CONTROL__COLOR_DESTBLEND,
        CB_BLEND0_CONTROL__ALPHA_SRCBLEND, CB_BLEND0_CONTROL__ALPHA_DESTBLEND};
    size_t count = field_get(control, CB_BLEND0_CONTROL__SEPARATE_ALPHA_BLEND) ? 4 : 2;
    for (size_t i = 0; i < count && field_get(control, CB_BLEND0_CONTROL__ENABLE); i++) {
        uint32_t factor = field_get(control, fields[i]);
        if (factor >= first_factor && factor <= last_factor)
            return true;
    }
    return false;
}

static bool uses_constant_colour(const registers *regs, uint32_t index) {
    return state_blend_uses(regs->values[REG_CB_BLEND0_CONTROL + index], BLEND_CONSTANT_COLOR,
                            BLEND_ONE_MINUS_CONSTANT_COLOR);
}

bool state_blend_needs_order(const registers *regs, const target_state *targets, uint32_t index,
                             const struct target_view *view) {
    if (!blends(regs, index, view) || !view->blendable)
        return false;
    bool in_order = memcmp(view->swizzle, (uint8_t[]){0, 1, 2, 3}, view->components) == 0;
    if (in_order ||
        (view->components > 1 && memchr(view->swizzle, ALPHA, min_u64(view->components, ALPHA))))
        return !in_order;
    /* All targets share one constant, which can be reordered only for a target that is alone. */
    return targets->colour_used != 1u << index &&
           (view->components == 1 || uses_constant_colour(regs, index));
}

static bool decode_target(agate_device *device, const registers *regs, uint32_t index,
                          const struct colour_registers *guest, const struct target_view *view,
                          VkPipelineColorBlendAttachmentState *out) {
    uint32_t control = regs->values[REG_CB_BLEND0_CONTROL + index];
    if (!blends(regs, index, view))
        return true;
    bool separate = field_get(control, CB_BLEND0_CONTROL__SEPARATE_ALPHA_BLEND);
    equation colour, alpha;
    if (!decode_equation(control, &colour) ||
        !decode_equation(separate ? control >> 16 : control, &alpha))
        return device_fail(device, AGATE_GUEST_FAULT,
                           "CB_BLEND%u_CONTROL 0x%08X has a reserved factor or function", index,
                           control);
    if (field_get(guest->attrib, CB_COLOR0_ATTRIB__FORCE_DST_ALPHA_1))
        colour = map_factors(colour, with_opaque_destination);
    if (view->components == 1 && view->swizzle[0] == ALPHA)
        colour = map_factors(alpha, alpha_as_colour);
    if (!view->blendable)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "CB_BLEND%u_CONTROL 0x%08X is not supported on a target with "
                           "CB_COLOR%u_INFO 0x%08X",
                           index, control, index, guest->info);
    *out = (VkPipelineColorBlendAttachmentState){
        VK_TRUE,      colour.source,     colour.destination, colour.operation,
        alpha.source, alpha.destination, alpha.operation,    0};
    return true;
}

/* ROP3's low four bits are a truth table, and so is VkLogicOp, in the opposite order. */
static VkLogicOp logic_operation(uint32_t rop) {
    return (VkLogicOp)((rop & 1) << 3 | (rop & 2) << 1 | (rop & 4) >> 1 | (rop & 8) >> 3);
}

bool state_blend(agate_device *device, const registers *regs, const target_state *targets,
                 const attachments *views, blend_state *state, float constants[4]) {
    const VkPhysicalDeviceFeatures *features = &device->vk.features.core;
    uint8_t order[4] = {0, 1, 2, 3};
    uint32_t rop = REG_FIELD(regs, CB_COLOR_CONTROL, ROP3);
    memset(state, 0, sizeof *state);
    for (uint32_t i = views->colour_count; i--;) {
        const struct target_view *view = &views->colour[i];
        VkPipelineColorBlendAttachmentState *out = &state->targets[i];
        if (!view->format)
            continue;
        if (!decode_target(device, regs, i, &targets->colour[i], view, out))
            return false;
        for (uint32_t c = 0; c < 4; c++) {
            /* Some drivers write faster when the components that do not exist are enabled too. */
            bool written =
                c >= view->components || targets->write_mask >> (4 * i + view->swizzle[c]) & 1;
            out->colorWriteMask |= (VkColorComponentFlags)written << c;
        }
        if (out->blendEnable && (targets->colour_used == 1u << i))
            memcpy(order, view->swizzle, view->components);
        if (rop != ROP3_COPY &&
            !field_get(regs->values[REG_CB_BLEND0_CONTROL + i], CB_BLEND0_CONTROL__DISABLE_ROP3)) {
            state->logic_enable = VK_TRUE;
            state->logic = logic_operation(rop);
        }
    }
    for (uint32_t c = 0; c < 4; c++)
        constants[c] = registers_float(regs, REG_CB_BLEND_RED + order[c]);
    if (state->logic_enable && (!features->logicOp || rop >> 4 != (rop & 0xF)))
        return device_fail(device, AGATE_GUEST_FAULT,
                           "CB_COLOR_CONTROL.ROP3 0x%02X is not supported", rop);
    if (targets->dual_source && !features->dualSrcBlend)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "the host device has no dual-source blending");
    return true;
}
