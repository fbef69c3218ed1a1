/* Exact f64 arithmetic on a host that flushes f64 denormals: the host works on numbers near one,
 * and their powers of two are kept in integers. */
#include "recompiler/lift/float_unit.h"

enum {
    POWER_OF_ZERO = -4000,
    /* A term this far below the other changes the rounding only by being there. */
    NEGLIGIBLE_POWER = -200,
    OUT_OF_RANGE_POWER = 1400,
    LEAST_DENORMAL_POWER = -1074,
};

ir_value float_power_of_two(ir_program *p, ir_value power, bool is_double) {
    ir_value field = ir_opk(p, IR_ADD, power, is_double ? 1023 : 127);
    field = ir_opk(p, IR_SHL, field, is_double ? 20 : 23);
    return is_double ? ir_op2(p, IR_PACK, ir_u32(p, 0), field) : field;
}

static ir_value times_power(ir_program *p, ir_value number, ir_value power) {
    return ir_op2(p, IR_FMUL, number, float_power_of_two(p, power, true));
}

static ir_value is_denormal(const float_unit *f, ir_value x) {
    ir_value below = ir_opk(f->p, IR_SUB, float_magnitude(f, x), 1);
    return ir_opk(f->p, IR_ULT, below, float_least_normal(f) - 1);
}

ir_value float_visible(const float_unit *f, ir_value number) {
    if (!f->scales)
        return number;
    ir_value raised = ir_opk(f->p, IR_OR, number, float_least_normal(f));
    return ir_select(f->p, is_denormal(f, number), raised, number);
}

scaled_number float_take_apart(const float_unit *f, ir_value number) {
    ir_program *p = f->p;
    ir_value one = float_literal(f, 1);
    ir_value denormal = is_denormal(f, number);
    ir_value signed_one = ir_or(p, float_sign(f, number), one);
    ir_value raised = ir_op2(p, IR_FSUB, ir_or(p, number, one), signed_one);
    ir_value normal = ir_select(p, denormal, raised, number);
    ir_value bias = ir_select(p, denormal, ir_u32(p, 1023 + 1022), ir_u32(p, 1023));
    ir_value power = ir_op2(p, IR_SUB, float_exponent(f, normal), bias);
    ir_value zero = ir_opk(p, IR_EQ, float_magnitude(f, number), 0);
    ir_value significand = ir_or(p, ir_opk(p, IR_AND, normal, ~float_infinity(f)), one);
    ir_value special = ir_or(p, zero, ir_not(p, float_is_finite(f, number)));
    return (scaled_number){ir_select(p, special, number, significand),
                           ir_select(p, zero, ir_u32(p, (uint32_t)POWER_OF_ZERO), power)};
}

ir_value float_align(ir_program *p, scaled_number *a, scaled_number *b) {
    ir_value power = ir_op2(p, IR_SMAX, a->power, b->power);
    for (scaled_number *term = a; term; term = term == a ? b : NULL) {
        ir_value below = ir_op2(p, IR_SUB, term->power, power);
        below = ir_opk(p, IR_SMAX, below, (uint32_t)NEGLIGIBLE_POWER);
        *term = (scaled_number){times_power(p, term->significand, below), power};
    }
    return power;
}

/* Adding 2^52 rounds to a whole number of least denormals, and leaves that in the low bits. */
static ir_value denormal_bits(const float_unit *f, float_pair x, ir_value power) {
    ir_program *p = f->p;
    ir_value shift = ir_opk(p, IR_SUB, power, (uint32_t)LEAST_DENORMAL_POWER);
    shift = integer_clamp(p, shift, NEGLIGIBLE_POWER, 1023);
    ir_value units = times_power(p, float_magnitude(f, x.value), shift);
    ir_value sum = float_opk(p, IR_FADD, units, 0x1p52);
    ir_value bits = ir_op2(p, IR_SUB, sum, float_literal(f, 0x1p52));
    ir_value rest = ir_op2(p, IR_FSUB, units, float_opk(p, IR_FSUB, sum, 0x1p52));
    ir_value excess = ir_op2(p, IR_XOR, x.error, float_sign(f, x.value));

    /* What looks like a tie is none if the number was itself rounded. */
    ir_value tie = float_opk(p, IR_FEQ, float_magnitude(f, rest), 0.5);
    ir_value beyond = ir_op2(p, IR_FLT, ir_u64(p, 0), ir_op2(p, IR_FMUL, rest, excess));
    ir_value moves = ir_and(p, tie, beyond);
    ir_value step = ir_opk(p, IR_OR, ir_opk(p, IR_SAR, rest, 63), 1);
    bits = ir_select(p, moves, ir_add(p, bits, step), bits);
    if (!float_always_rounds_to_nearest(f)) {
        rest = ir_select(p, moves, float_negate(f, rest), rest);
        rest = ir_select(p, float_opk(p, IR_FEQ, rest, 0), excess, rest);
        bits = float_redirect(f, bits, float_is_negative(f, x.value),
                              ir_op2(p, IR_FLT, ir_u64(p, 0), rest), float_opk(p, IR_FLT, rest, 0));
    }
    return ir_or(p, bits, float_sign(f, x.value));
}

ir_value float_put_together(const float_unit *f, float_pair x, ir_value power, const ir_value *n,
                            unsigned count) {
    ir_program *p = f->p;
    power = integer_clamp(p, power, -OUT_OF_RANGE_POWER, OUT_OF_RANGE_POWER);
    ir_value half = ir_opk(p, IR_SAR, power, 1);
    ir_value scaled = times_power(p, times_power(p, x.value, half), ir_op2(p, IR_SUB, power, half));
    ir_value normal = float_round_double(f, (float_pair){scaled, x.error}, n, count);
    ir_value tiny = ir_opk(p, IR_SLT, ir_add(p, float_exponent(f, x.value), power), 1);
    tiny = ir_and(p, tiny, float_is_finite(f, x.value));
    return ir_select(p, tiny, denormal_bits(f, x, power), normal);
}
