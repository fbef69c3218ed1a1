/* Vector comparisons. */
#include "recompiler/lift/vector.h"

enum {
    ORDER_NONE = 8 /* One source is a NaN. */
};

static ir_value compare_integers(vector *v) {
    v->lane_bit = integer_compare(v->p, v->rule->op, vector_is_signed(v), v->src[0], v->src[1]);
    return IR_NONE;
}

static ir_value float_order(ir_program *p, unsigned orders, ir_value a, ir_value b) {
    if (orders & ORDER_NONE)
        return ir_not(p, float_order(p, orders ^ 15, a, b));
    switch (orders) {
    case 0: return ir_bool(p, false);
    case ORDER_LESS: return ir_op2(p, IR_FLT, a, b);
    case ORDER_EQUAL: return ir_op2(p, IR_FEQ, a, b);
    case ORDER_GREATER: return ir_op2(p, IR_FLT, b, a);
    case ORDER_LESS | ORDER_EQUAL: return ir_op2(p, IR_FLE, a, b);
    case ORDER_LESS | ORDER_GREATER: return ir_op2(p, IR_FLG, a, b);
    case ORDER_GREATER | ORDER_EQUAL: return ir_op2(p, IR_FLE, b, a);
    default: {
        ir_value first = ir_op1(p, IR_IS_NAN, a);
        return ir_not(p, ir_or(p, first, ir_op1(p, IR_IS_NAN, b)));
    }
    }
}

static ir_value compare_floats(vector *v) {
    ir_value a = float_number(&v->f, v->src[0]);
    ir_value b = float_number(&v->f, v->src[1]);
    if (v->f.scales) {
        /* Beside a normal number, a denormal compares as zero does. */
        ir_value tiny = ir_opk(v->p, IR_EQ, float_exponent(&v->f, ir_or(v->p, a, b)), 0);
        a = ir_select(v->p, tiny, float_visible(&v->f, a), a);
        b = ir_select(v->p, tiny, float_visible(&v->f, b), b);
    }
    v->lane_bit = float_order(v->p, v->rule->op, a, b);
    return IR_NONE;
}

/* The classes are ranges of the magnitude. The mask has a bit for each, and apart from NaNs for
 * each sign. */
static ir_value test_class(vector *v) {
    ir_program *p = v->p;
    const float_unit *f = &v->f;
    const struct {
        uint64_t end;
        uint8_t negative, positive;
    } classes[] = {
        {float_infinity(f) + float_least_normal(f) / 2, 0, 0},
        {float_infinity(f) + 1, 2, 9},
        {float_infinity(f), 3, 8},
        {float_least_normal(f), 4, 7},
        {1, 5, 6},
    };
    ir_value negative = float_is_negative(f, v->src[0]);
    ir_value magnitude = float_magnitude(f, v->src[0]);
    v->lane_bit = ir_test_bit(p, v->src[1], 1);
    ir_value above = v->lane_bit;
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
        ir_value wanted = ir_test_bit(p, v->src[1], classes[i].negative);
        wanted = ir_select(p, negative, wanted, ir_test_bit(p, v->src[1], classes[i].positive));
        if (wanted != above)
            v->lane_bit =
                ir_select(p, ir_opk(p, IR_ULT, magnitude, classes[i].end), wanted, v->lane_bit);
        above = wanted;
    }
    return IR_NONE;
}

/* The low bits of the number are the orderings. Integers from 192 are unsigned, but the 16-bit ones
 * and all the f16 ones fill gaps in that pattern. */
vector_rule vector_compare_rule(const isa_opcode_info *info) {
    unsigned number = info->number;
    switch (info->src[0]) {
    case ISA_F16:
    case ISA_F32:
    case ISA_F64:
        if (info->src[1] != info->src[0])
            return (vector_rule){.compute = test_class};
        if (info->src[0] == ISA_F16)
            number = (number & 7) | (number & 32 ? ORDER_NONE : 0);
        return (vector_rule){.compute = compare_floats, .op = number & 15};
    default: {
        bool is_signed = number < (info->src[0] == ISA_B16 ? 160 : 192);
        return (vector_rule){compare_integers, is_signed ? VECTOR_SIGNED : 0, number & 7, 0};
    }
    }
}
