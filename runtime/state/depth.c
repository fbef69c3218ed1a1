/* Depth and stencil tests. The hardware numbers its comparisons as Vulkan does. */
#include <math.h>

#include "runtime/state/graphics.h"

enum {
    STENCIL_KEEP,
    STENCIL_ZERO,
    STENCIL_ONES,
    STENCIL_REPLACE_TEST,
    STENCIL_REPLACE_OP,
    STENCIL_ADD_CLAMP,
    STENCIL_SUB_CLAMP,
    STENCIL_INVERT,
    STENCIL_ADD_WRAP,
    STENCIL_SUB_WRAP,
    STENCIL_AND,
    STENCIL_OR,
    STENCIL_XOR,
};

/* The hardware has one value to test with and another to operate with; Vulkan has one reference.
 * That serves for both as long as they agree in the bits that each needs. */
typedef struct face {
    VkStencilOpState *state;
    uint32_t test_value;
    uint32_t operand;
    uint32_t settled; /* Bits of the reference that can no longer change. */
} face;

static bool replace_with(face *f, uint32_t value, VkStencilOp *out) {
    uint32_t written = f->state->writeMask;
    if ((f->state->reference ^ value) & written & f->settled)
        return false;
    f->state->reference = (f->state->reference & ~written) | (value & written);
    f->settled |= written;
    *out = VK_STENCIL_OP_REPLACE;
    return true;
}

static bool decode_operation(face *f, uint32_t operation, VkStencilOp *out) {
    static const VkStencilOp plain[] = {
        [STENCIL_KEEP] = VK_STENCIL_OP_KEEP,
        [STENCIL_ZERO] = VK_STENCIL_OP_ZERO,
        [STENCIL_ADD_CLAMP] = VK_STENCIL_OP_INCREMENT_AND_CLAMP,
        [STENCIL_SUB_CLAMP] = VK_STENCIL_OP_DECREMENT_AND_CLAMP,
        [STENCIL_INVERT] = VK_STENCIL_OP_INVERT,
        [STENCIL_ADD_WRAP] = VK_STENCIL_OP_INCREMENT_AND_WRAP,
        [STENCIL_SUB_WRAP] = VK_STENCIL_OP_DECREMENT_AND_WRAP,
    };
    uint32_t written = f->state->writeMask;
    bool none = !(f->operand & written);
    bool all = (f->operand & written) == written;
    *out = VK_STENCIL_OP_KEEP;
    switch (written ? operation : STENCIL_KEEP) {
    case STENCIL_KEEP: return true;
    case STENCIL_ZERO:
    case STENCIL_INVERT: *out = plain[operation]; return true;
    case STENCIL_ONES: return replace_with(f, 0xFF, out);
    case STENCIL_REPLACE_TEST: return replace_with(f, f->test_value, out);
    case STENCIL_REPLACE_OP: return replace_with(f, f->operand, out);
    case STENCIL_ADD_CLAMP:
    case STENCIL_SUB_CLAMP:
    case STENCIL_ADD_WRAP:
    case STENCIL_SUB_WRAP:
        *out = f->operand ? plain[operation] : VK_STENCIL_OP_KEEP;
        return f->operand <= 1;
    case STENCIL_AND: *out = none ? VK_STENCIL_OP_ZERO : VK_STENCIL_OP_KEEP; return none || all;
    case STENCIL_OR: return none || (all && replace_with(f, 0xFF, out));
    case STENCIL_XOR: *out = all ? VK_STENCIL_OP_INVERT : VK_STENCIL_OP_KEEP; return none || all;
    default: return false;
    }
}

static bool decode_face(agate_device *device, const registers *regs, bool back,
                        VkStencilOpState *state) {
    uint32_t values = regs->values[REG_DB_STENCILREFMASK + back];
    uint32_t operations = REG(regs, DB_STENCIL_CONTROL) >> (back ? 12 : 0);
    state->compareOp = back ? REG_FIELD(regs, DB_DEPTH_CONTROL, STENCILFUNC_BF)
                            : REG_FIELD(regs, DB_DEPTH_CONTROL, STENCILFUNC);
    state->compareMask = field_get(values, DB_STENCILREFMASK__STENCILMASK);
    state->writeMask = REG_FIELD(regs, DB_DEPTH_VIEW, STENCIL_READ_ONLY)
                           ? 0
                           : field_get(values, DB_STENCILREFMASK__STENCILWRITEMASK);
    state->reference = field_get(values, DB_STENCILREFMASK__STENCILTESTVAL);
    bool compares =
        state->compareOp != VK_COMPARE_OP_ALWAYS && state->compareOp != VK_COMPARE_OP_NEVER;
    face f = {state, state->reference, field_get(values, DB_STENCILREFMASK__STENCILOPVAL),
              compares ? state->compareMask : 0};
    if (!decode_operation(&f, field_get(operations, DB_STENCIL_CONTROL__STENCILZPASS),
                          &state->passOp) ||
        !decode_operation(&f, field_get(operations, DB_STENCIL_CONTROL__STENCILFAIL),
                          &state->failOp) ||
        !decode_operation(&f, field_get(operations, DB_STENCIL_CONTROL__STENCILZFAIL),
                          &state->depthFailOp))
        return device_fail(
            device, AGATE_GUEST_FAULT,
            "DB_STENCIL_CONTROL 0x%08X with DB_STENCILREFMASK%s 0x%08X is not supported",
            REG(regs, DB_STENCIL_CONTROL), back ? "_BF" : "", values);
    return true;
}

static bool decode_stencil(agate_device *device, const registers *regs, depth_state *state) {
    if (REG_FIELD(regs, DB_RENDER_CONTROL, STENCIL_CLEAR_ENABLE)) {
        state->stencil_test = VK_TRUE;
        state->faces[0] = state->faces[1] =
            (VkStencilOpState){VK_STENCIL_OP_REPLACE,
                               VK_STENCIL_OP_REPLACE,
                               VK_STENCIL_OP_REPLACE,
                               VK_COMPARE_OP_ALWAYS,
                               0xFF,
                               0xFF,
                               REG_FIELD(regs, DB_STENCIL_CLEAR, CLEAR)};
    } else if (REG_FIELD(regs, DB_DEPTH_CONTROL, STENCIL_ENABLE)) {
        state->stencil_test = VK_TRUE;
        if (!decode_face(device, regs, false, &state->faces[0]) ||
            !decode_face(device, regs, REG_FIELD(regs, DB_DEPTH_CONTROL, BACKFACE_ENABLE),
                         &state->faces[1]))
            return false;
    }
    for (size_t i = 0; i < 2; i++)
        if (state->faces[i].failOp || state->faces[i].passOp || state->faces[i].depthFailOp)
            state->written |= VK_IMAGE_ASPECT_STENCIL_BIT;
    return true;
}

static bool decode_depth(agate_device *device, const registers *regs, depth_state *state) {
    /* A clearing draw writes DB_DEPTH_CLEAR, which its viewport is set to give. */
    bool clears = REG_FIELD(regs, DB_RENDER_CONTROL, DEPTH_CLEAR_ENABLE);
    state->test = clears || REG_FIELD(regs, DB_DEPTH_CONTROL, Z_ENABLE);
    state->compare = clears ? VK_COMPARE_OP_ALWAYS : REG_FIELD(regs, DB_DEPTH_CONTROL, ZFUNC);
    state->write = clears || (state->test && REG_FIELD(regs, DB_DEPTH_CONTROL, Z_WRITE_ENABLE) &&
                              !REG_FIELD(regs, DB_DEPTH_VIEW, Z_READ_ONLY));
    if (state->write)
        state->written |= VK_IMAGE_ASPECT_DEPTH_BIT;
    state->bounds_test = !clears && REG_FIELD(regs, DB_DEPTH_CONTROL, DEPTH_BOUNDS_ENABLE);
    if (state->bounds_test && !device->vk.features.core.depthBounds)
        return device_fail(device, AGATE_GUEST_FAULT, "the host device has no depth bounds test");
    for (uint32_t i = 0; i < 2 && state->bounds_test; i++)
        state->bounds[i] = fminf(fmaxf(registers_float(regs, REG_DB_DEPTH_BOUNDS_MIN + i), 0), 1);
    return true;
}

bool state_depth(agate_device *device, const registers *regs, depth_state *state) {
    memset(state, 0, sizeof *state);
    if (REG_FIELD(regs, DB_DEPTH_CONTROL, ENABLE_COLOR_WRITES_ON_DEPTH_FAIL) ||
        REG_FIELD(regs, DB_DEPTH_CONTROL, DISABLE_COLOR_WRITES_ON_DEPTH_PASS))
        return device_fail(device, AGATE_GUEST_FAULT,
                           "DB_DEPTH_CONTROL 0x%08X: colour writes that depend on the depth test's "
                           "outcome are not supported",
                           REG(regs, DB_DEPTH_CONTROL));
    return (!REG_FIELD(regs, DB_Z_INFO, FORMAT) || decode_depth(device, regs, state)) &&
           (!REG_FIELD(regs, DB_STENCIL_INFO, FORMAT) || decode_stencil(device, regs, state));
}
