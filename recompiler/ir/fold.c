/* Simplifications that are made as a value is made. Each looks a fixed distance into its arguments,
 * and a commuting operation has any constant second. */
#include "recompiler/ir/program.h"

ir_value ir_fold_constants(ir_program *p, ir_op op, ir_type type, const ir_value *args,
                           uint32_t count) {
    uint64_t bits[3] = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!ir_known(p, args[i], &bits[i])) {
            return IR_NONE;
        }
    }
    uint64_t result;
    if (type >= IR_V2 || !ir_evaluate(op, ir_type_of(p, args[0]), bits, &result)) {
        return IR_NONE;
    }
    return ir_constant(p, type, result);
}

static ir_value fold_boolean_select(ir_program *p, ir_value condition, ir_value a, ir_value b) {
    if (ir_is(p, a, IR_CONST)) {
        return ir_equals(p, a, 1) ? ir_or(p, condition, b) : ir_and(p, ir_not(p, condition), b);
    }
    if (ir_is(p, b, IR_CONST)) {
        return ir_equals(p, b, 1) ? ir_or(p, ir_not(p, condition), a) : ir_and(p, condition, a);
    }
    return IR_NONE;
}

static bool selects_on(const ir_program *p, ir_value value, ir_value condition) {
    return ir_is(p, value, IR_SELECT) && ir_arg(p, value, 0) == condition;
}

ir_value ir_fold_select(ir_program *p, ir_value condition, ir_value a, ir_value b) {
    if (ir_is(p, condition, IR_CONST)) {
        return ir_equals(p, condition, 1) ? a : b;
    }
    if (a == b) {
        return a;
    }
    if (selects_on(p, a, condition)) {
        return ir_select(p, condition, ir_arg(p, a, 1), b);
    }
    /* v_cndmask over its own first source, on a comparison that was made under the same EXEC. */
    if (ir_is(p, a, IR_SELECT) && ir_arg(p, a, 2) == b &&
        ir_implies(p, ir_arg(p, a, 0), condition)) {
        return a;
    }
    if (selects_on(p, b, condition)) {
        return ir_select(p, condition, a, ir_arg(p, b, 2));
    }
    return ir_type_of(p, a) == IR_BOOL ? fold_boolean_select(p, condition, a, b) : IR_NONE;
}

static bool selects_constants(const ir_program *p, ir_value value) {
    return ir_is(p, value, IR_SELECT) && ir_is(p, ir_arg(p, value, 1), IR_CONST) &&
           ir_is(p, ir_arg(p, value, 2), IR_CONST);
}

static uint64_t most(const ir_program *p, ir_value value) {
    return ~ir_zero_bits(p, value) & ir_all_ones(ir_type_of(p, value));
}

/* Not zero only for the form that the number of a wide wave's lane has. */
static uint64_t least(const ir_program *p, ir_value value) {
    uint64_t bits;
    return ir_is(p, value, IR_OR) && ir_known(p, ir_arg(p, value, 1), &bits) ? bits : 0;
}

/* Whether a lane is below a count of threads. */
static ir_value fold_order(ir_program *p, ir_op op, ir_value a, ir_value b) {
    if (!least(p, a) && !least(p, b)) {
        return IR_NONE;
    }
    if (op == IR_SLT && (most(p, a) | most(p, b)) > INT32_MAX) {
        return IR_NONE;
    }
    if (least(p, a) > most(p, b) || (op != IR_EQ && least(p, a) == most(p, b))) {
        return ir_bool(p, false);
    }
    return most(p, a) < least(p, b) ? ir_bool(p, op != IR_EQ) : IR_NONE;
}

ir_value ir_fold_comparison(ir_program *p, ir_op op, ir_value a, ir_value b) {
    if (a == b) {
        return ir_bool(p, op == IR_EQ);
    }
    if (ir_type_of(p, a) == IR_BOOL) {
        return ir_not(p, ir_op2(p, IR_XOR, a, b));
    }
    ir_value decided = fold_order(p, op, a, b);
    if (decided) {
        return decided;
    }
    uint64_t bits;
    if (!ir_known(p, b, &bits)) {
        return op == IR_ULT && ir_equals(p, a, 0) ? ir_not(p, ir_op2(p, IR_EQ, b, a)) : IR_NONE;
    }
    if (selects_constants(p, a)) {
        ir_value taken = ir_op2(p, op, ir_arg(p, a, 1), b);
        return ir_select(p, ir_arg(p, a, 0), taken, ir_op2(p, op, ir_arg(p, a, 2), b));
    }
    if (op == IR_ULT && bits == 0) {
        return ir_bool(p, false);
    }
    if (op == IR_ULT && most(p, a) < bits) {
        return ir_bool(p, true);
    }
    return IR_NONE;
}

static bool is_count_below(const ir_program *p, ir_value value, uint64_t half) {
    return ir_is(p, value, IR_COUNT_BELOW) && ir_get(p, value)->imm == half &&
           ir_equals(p, ir_arg(p, value, 0), UINT32_MAX);
}

ir_value ir_fold_add(ir_program *p, ir_value a, ir_value b) {
    if (ir_equals(p, b, 0)) {
        return a;
    }
    if (ir_is(p, b, IR_CONST) && ir_is(p, a, IR_ADD) && ir_is(p, ir_arg(p, a, 1), IR_CONST)) {
        return ir_add(p, ir_arg(p, a, 0), ir_add(p, ir_arg(p, a, 1), b));
    }
    if (is_count_below(p, a, 0) && is_count_below(p, b, 1)) {
        return ir_op0(p, IR_LANE_ID, 0);
    }
    return IR_NONE;
}

static ir_value fold_multiply(ir_program *p, ir_op op, ir_value a, ir_value b) {
    uint64_t bits;
    if (!ir_known(p, b, &bits) || (bits & (bits - 1))) {
        return IR_NONE;
    }
    if (bits == 0) {
        return b;
    }
    uint32_t shift = 0;
    while (bits >> shift != 1) {
        shift++;
    }
    return ir_opk(p, op == IR_MUL ? IR_SHL : IR_SHR, a, shift);
}

static ir_value fold_shift(ir_program *p, ir_op op, ir_type type, ir_value a, ir_value count) {
    uint64_t width = type == IR_B64 ? 63 : 31;
    uint64_t bits;
    if (ir_equals(p, a, 0)) {
        return a;
    }
    if (ir_known(p, count, &bits)) {
        return bits == 0 ? a : bits > width ? ir_opk(p, op, a, bits & width) : IR_NONE;
    }
    if (op == IR_SHR && ir_known(p, a, &bits) && !(bits >> (least(p, count) & width))) {
        return ir_constant(p, type, 0);
    }
    bool masked = ir_is(p, count, IR_AND) && ir_equals(p, ir_arg(p, count, 1), width);
    return masked ? ir_op2(p, op, a, ir_arg(p, count, 0)) : IR_NONE;
}

static ir_value fold_field(ir_program *p, ir_op op, const ir_value *args) {
    uint64_t offset;
    uint64_t count;
    if (!ir_known(p, args[1], &offset) || !ir_known(p, args[2], &count)) {
        return IR_NONE;
    }
    if (count == 0) {
        return args[2];
    }
    if (offset + count >= 32) {
        return ir_opk(p, op == IR_UBFE ? IR_SHR : IR_SAR, args[0], offset);
    }
    uint64_t mask = (1ULL << count) - 1;
    if (!(~ir_zero_bits(p, args[0]) >> offset & mask)) {
        return ir_u32(p, 0);
    }
    return op == IR_UBFE && offset == 0 ? ir_opk(p, IR_AND, args[0], mask) : IR_NONE;
}

static ir_value fold_vector(ir_program *p, ir_type type, const ir_value *args, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!ir_is(p, args[i], IR_EXTRACT) || ir_get(p, args[i])->imm != i ||
            ir_arg(p, args[i], 0) != ir_arg(p, args[0], 0)) {
            return IR_NONE;
        }
    }
    ir_value whole = ir_arg(p, args[0], 0);
    return ir_type_of(p, whole) == type ? whole : IR_NONE;
}

ir_value ir_fold_other(ir_program *p, ir_op op, ir_type type, uint64_t imm, const ir_value *args,
                       uint32_t count) {
    ir_value a = count > 0 ? args[0] : IR_NONE;
    ir_value b = count > 1 ? args[1] : IR_NONE;
    switch (op) {
    case IR_VECTOR: return fold_vector(p, type, args, count);
    case IR_EXTRACT:
        /* The only constant vector is zero. */
        return ir_is(p, a, IR_VECTOR)  ? ir_arg(p, a, (uint32_t)imm)
               : ir_is(p, a, IR_CONST) ? ir_u32(p, 0)
                                       : IR_NONE;
    case IR_SUB:
        return a == b                  ? ir_constant(p, type, 0)
               : ir_is(p, b, IR_CONST) ? ir_opk(p, IR_ADD, a, 0 - ir_get(p, b)->imm)
                                       : IR_NONE;
    case IR_MUL:
    case IR_UDIV: return fold_multiply(p, op, a, b);
    case IR_SHL:
    case IR_SHR:
    case IR_SAR: return fold_shift(p, op, type, a, b);
    case IR_UMUL_HIGH:
    case IR_SMUL_HIGH: return ir_equals(p, b, 0) ? b : IR_NONE;
    case IR_UBFE:
    case IR_SBFE: return fold_field(p, op, args);
    case IR_PACK:
        return ir_is(p, a, IR_LOW) && ir_is(p, b, IR_HIGH) && ir_arg(p, a, 0) == ir_arg(p, b, 0)
                   ? ir_arg(p, a, 0)
                   : IR_NONE;
    case IR_LOW:
    case IR_HIGH: return ir_is(p, a, IR_PACK) ? ir_arg(p, a, op == IR_HIGH) : IR_NONE;
    default: return IR_NONE;
    }
}
