/* Atomics: one instruction where SPIR-V has it, and otherwise a compare-and-swap loop. */
#include "recompiler/spirv/memory.h"

typedef struct operands {
    emitter *e;
    uint32_t type;
    uint32_t bits;
    uint32_t a;
    uint32_t b;
} operands;

static uint32_t compute(const operands *o, SpvOp op, uint32_t x, uint32_t y) {
    return SPIRV_VALUE(&o->e->module, op, o->type, x, y);
}

static uint32_t compare(const operands *o, SpvOp op, uint32_t x, uint32_t y) {
    return SPIRV_VALUE(&o->e->module, op, emit_type(o->e, IR_BOOL, EMIT_UINT), x, y);
}

static uint32_t choose(const operands *o, uint32_t condition, uint32_t x, uint32_t y) {
    return SPIRV_VALUE(&o->e->module, SpvOpSelect, o->type, condition, x, y);
}

static uint32_t constant(const operands *o, uint64_t value) {
    return spirv_constant(&o->e->module, SpvOpConstant, o->type,
                          (uint32_t[]){(uint32_t)value, (uint32_t)(value >> 32)}, o->bits / 32);
}

static uint32_t magnitude(const operands *o, uint32_t x) {
    return compute(o, SpvOpBitwiseAnd, x, constant(o, UINT64_MAX >> (65 - o->bits)));
}

static uint32_t is_nan(const operands *o, uint32_t x) {
    uint64_t infinity = o->bits == 64 ? UINT64_C(0x7ff) << 52 : 0xff << 23;
    return compare(o, SpvOpULessThan, constant(o, infinity), magnitude(o, x));
}

/* A signed integer that orders as the float does, with -0 below +0. */
static uint32_t order_key(const operands *o, uint32_t x) {
    uint32_t signs = compute(o, SpvOpShiftRightArithmetic, x, constant(o, o->bits - 1));
    return compute(o, SpvOpBitwiseXor, x, magnitude(o, signs));
}

/* Floats are compared by their bits, because the host may flush denormals. A NaN gives way. */
static uint32_t apply_float(const operands *o, atomic_operation operation, uint32_t old) {
    spirv_module *m = &o->e->module;
    if (operation == ATOMIC_FADD) {
        uint32_t real = spirv_number_type(m, true, o->bits, 1);
        uint32_t x = SPIRV_VALUE(m, SpvOpBitcast, real, old);
        uint32_t y = SPIRV_VALUE(m, SpvOpBitcast, real, o->a);
        return SPIRV_VALUE(m, SpvOpBitcast, o->type, SPIRV_VALUE(m, SpvOpFAdd, real, x, y));
    }
    bool swaps = operation == ATOMIC_FLOAT_COMPARE_SWAP;
    uint32_t wins;
    uint32_t wins_anyway;
    if (swaps) {
        uint32_t either = magnitude(o, compute(o, SpvOpBitwiseOr, old, o->b));
        wins_anyway = compare(o, SpvOpIEqual, either, constant(o, 0));
        wins = compare(o, SpvOpIEqual, old, o->b);
    } else {
        uint32_t key = order_key(o, o->a);
        wins = compare(o, operation == ATOMIC_FMIN ? SpvOpSLessThan : SpvOpSGreaterThan, key,
                       order_key(o, old));
        wins_anyway = is_nan(o, old);
    }
    uint32_t chosen = choose(o, compare(o, SpvOpLogicalOr, wins, wins_anyway), o->a, old);
    return choose(o, is_nan(o, swaps ? o->b : o->a), old, chosen);
}

static uint32_t apply(const operands *o, atomic_operation operation, uint32_t old) {
    uint32_t first;
    switch (operation) {
    case ATOMIC_REVERSE_SUB: return compute(o, SpvOpISub, o->a, old);
    case ATOMIC_INCREMENT:
        first = compute(o, SpvOpIAdd, old, constant(o, 1));
        return choose(o, compare(o, SpvOpULessThan, old, o->a), first, constant(o, 0));
    case ATOMIC_DECREMENT:
        /* Zero wraps to the largest number, so one comparison covers both cases. */
        first = compute(o, SpvOpISub, old, constant(o, 1));
        return choose(o, compare(o, SpvOpULessThan, first, o->a), first, o->a);
    case ATOMIC_MASK_OR:
        first = SPIRV_VALUE(&o->e->module, SpvOpNot, o->type, o->a);
        return compute(o, SpvOpBitwiseOr, compute(o, SpvOpBitwiseAnd, old, first), o->b);
    case ATOMIC_WRAP:
        first = compare(o, SpvOpULessThan, old, o->a);
        return choose(o, first, compute(o, SpvOpIAdd, old, o->b), compute(o, SpvOpISub, old, o->a));
    default: return apply_float(o, operation, old);
    }
}

static uint32_t emit_swap_loop(const operands *o, atomic_operation operation, uint32_t pointer,
                               uint32_t scope, uint32_t relaxed) {
    spirv_module *m = &o->e->module;
    uint32_t guess = SPIRV_VALUE(m, SpvOpAtomicLoad, o->type, pointer, scope, relaxed);
    uint32_t before = m->label;
    uint32_t loop = spirv_id(m);
    uint32_t merge = spirv_id(m);
    uint32_t seen = spirv_id(m);
    SPIRV_DO(m, SpvOpBranch, loop);
    spirv_label(m, loop);
    uint32_t expected = SPIRV_VALUE(m, SpvOpPhi, o->type, guess, before, seen, loop);
    uint32_t wanted = apply(o, operation, expected);
    SPIRV_DO(m, SpvOpAtomicCompareExchange, o->type, seen, pointer, scope, relaxed, relaxed, wanted,
             expected);
    uint32_t done = compare(o, SpvOpIEqual, seen, expected);
    SPIRV_DO(m, SpvOpLoopMerge, merge, loop, SpvLoopControlMaskNone);
    SPIRV_DO(m, SpvOpBranchConditional, done, merge, loop);
    spirv_label(m, merge);
    return seen;
}

uint32_t emit_atomic(emitter *e, atomic_operation operation, uint32_t pointer, SpvScope scope,
                     uint32_t type, uint32_t bits, const uint32_t data[2]) {
    static const uint16_t instructions[] = {
        SpvOpAtomicExchange, SpvOpAtomicIAdd, SpvOpAtomicISub, SpvOpAtomicSMin, SpvOpAtomicUMin,
        SpvOpAtomicSMax,     SpvOpAtomicUMax, SpvOpAtomicAnd,  SpvOpAtomicOr,   SpvOpAtomicXor,
    };
    spirv_module *m = &e->module;
    if (bits == 64)
        spirv_capability(m, SpvCapabilityInt64Atomics);
    uint32_t reach = spirv_u32(m, scope);
    uint32_t relaxed = spirv_u32(m, SpvMemorySemanticsMaskNone);
    if (operation < ATOMIC_COMPARE_SWAP)
        return SPIRV_VALUE(m, (SpvOp)instructions[operation], type, pointer, reach, relaxed,
                           data[0]);
    if (operation == ATOMIC_COMPARE_SWAP)
        return SPIRV_VALUE(m, SpvOpAtomicCompareExchange, type, pointer, reach, relaxed, relaxed,
                           data[0], data[1]);
    return emit_swap_loop(&(operands){e, type, bits, data[0], data[1]}, operation, pointer, reach,
                          relaxed);
}
