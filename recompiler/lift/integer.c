#include "recompiler/lift/integer.h"

static unsigned width_of(const ir_program *p, ir_value value) {
    return ir_type_of(p, value) == IR_B64 ? 64 : 32;
}

ir_value integer_compare(ir_program *p, unsigned orders, bool is_signed, ir_value a, ir_value b) {
    ir_op less = is_signed ? IR_SLT : IR_ULT;
    switch (orders) {
    case 0: return ir_bool(p, false);
    case ORDER_LESS: return ir_op2(p, less, a, b);
    case ORDER_EQUAL: return ir_op2(p, IR_EQ, a, b);
    case ORDER_GREATER: return ir_op2(p, less, b, a);
    default: return ir_not(p, integer_compare(p, orders ^ 7, is_signed, a, b));
    }
}

ir_value integer_with_carry(ir_program *p, ir_op op, ir_value a, ir_value b, ir_value *carry) {
    ir_value partial = ir_op2(p, op, a, b);
    ir_value out = op == IR_ADD ? ir_op2(p, IR_ULT, partial, a) : ir_op2(p, IR_ULT, a, b);
    if (ir_equals(p, *carry, 0)) {
        *carry = out;
        return partial;
    }
    ir_value result = ir_op2(p, op, partial, ir_from_bool(p, *carry));
    ir_value wraps = ir_opk(p, IR_EQ, op == IR_ADD ? result : partial, 0);
    *carry = ir_or(p, out, ir_and(p, *carry, wraps));
    return result;
}

ir_value integer_is_negative(ir_program *p, ir_value value) {
    return ir_opk(p, IR_SLT, value, 0);
}

ir_value integer_overflows(ir_program *p, ir_op op, ir_value a, ir_value b, ir_value result) {
    ir_value changed = ir_op2(p, IR_XOR, a, result);
    return integer_is_negative(p,
                               ir_and(p, changed, ir_op2(p, IR_XOR, b, op == IR_ADD ? result : a)));
}

ir_value integer_sign_extend(ir_program *p, ir_value word) {
    return ir_op2(p, IR_PACK, word, ir_opk(p, IR_SAR, word, 31));
}

ir_value integer_clamp(ir_program *p, ir_value word, int32_t low, int32_t high) {
    return ir_opk(p, IR_SMIN, ir_opk(p, IR_SMAX, word, (uint32_t)low), (uint32_t)high);
}

ir_value integer_mask(ir_program *p, ir_type type, ir_value count, ir_value offset) {
    ir_value ones = ir_opk(p, IR_SUB, ir_op2(p, IR_SHL, ir_constant(p, type, 1), count), 1);
    return ir_op2(p, IR_SHL, ones, offset);
}

ir_value integer_field(ir_program *p, ir_value value, ir_value offset, ir_value count,
                       bool is_signed) {
    ir_value width = ir_u32(p, width_of(p, value));
    count = ir_op2(p, IR_UMIN, count, ir_op2(p, IR_SUB, width, offset));
    if (width_of(p, value) == 32)
        return ir_op3(p, is_signed ? IR_SBFE : IR_UBFE, value, offset, count);
    ir_value unused = ir_op2(p, IR_SUB, width, count);
    ir_value at_top = ir_op2(p, IR_SHL, value, ir_op2(p, IR_SUB, unused, offset));
    ir_value field = ir_op2(p, is_signed ? IR_SAR : IR_SHR, at_top, unused);
    return ir_select(p, ir_opk(p, IR_EQ, count, 0), ir_u64(p, 0), field);
}

ir_value integer_insert(ir_program *p, ir_value word, ir_value field, unsigned offset,
                        unsigned count) {
    uint32_t ones = (uint32_t)((UINT64_C(1) << count) - 1);
    if (offset + count < 32)
        field = ir_opk(p, IR_AND, field, ones);
    return ir_or(p, ir_opk(p, IR_AND, word, ~(ones << offset)), ir_opk(p, IR_SHL, field, offset));
}

ir_value integer_pack_halves(ir_program *p, ir_value low, ir_value high) {
    return integer_insert(p, low, high, 16, 16);
}

/* Joins the counts of two words, either of which may be -1. */
static ir_value first_of_two(ir_program *p, ir_value first, ir_value second) {
    return ir_op2(p, IR_UMIN, first, ir_opk(p, IR_OR, second, 32));
}

ir_value integer_lowest_one(ir_program *p, ir_value value) {
    if (width_of(p, value) == 32)
        return ir_op1(p, IR_FIND_LSB, value);
    ir_value low = integer_lowest_one(p, ir_op1(p, IR_LOW, value));
    return first_of_two(p, low, integer_lowest_one(p, ir_op1(p, IR_HIGH, value)));
}

ir_value integer_leading_zeros(ir_program *p, ir_value value) {
    if (width_of(p, value) == 64) {
        ir_value high = integer_leading_zeros(p, ir_op1(p, IR_HIGH, value));
        return first_of_two(p, high, integer_leading_zeros(p, ir_op1(p, IR_LOW, value)));
    }
    ir_value place = ir_op1(p, IR_FIND_MSB, value);
    return ir_or(p, ir_opk(p, IR_XOR, place, 31), ir_opk(p, IR_SAR, place, 31));
}

ir_value integer_leading_signs(ir_program *p, ir_value value) {
    ir_value signs = ir_opk(p, IR_SAR, value, width_of(p, value) - 1);
    return integer_leading_zeros(p, ir_op2(p, IR_XOR, value, signs));
}
