/* Vector float functions of one number: rounding, roots, transcendentals and their helpers. */
#include <math.h>

#include "recompiler/lift/vector.h"

static const double two_pi = 6.283185307179586;
static const double ln_2 = 0.6931471805599453;

static ir_value argument(vector *v) {
    return float_number(&v->f, v->src[0]);
}

static ir_value result_of(vector *v, ir_value number) {
    return float_result(&v->f, number, v->src, 1);
}

static ir_value rounding(vector *v) {
    return result_of(v, ir_op1(v->p, v->rule->op, float_visible(&v->f, argument(v))));
}

/* It stays below one, even for the smallest negative number. */
static ir_value fraction(vector *v) {
    ir_program *p = v->p;
    ir_value x = argument(v);
    if (v->f.width == 32 && !v->f.precise)
        return ir_op1(p, IR_FRACT, x);
    ir_value whole = ir_op1(p, IR_FLOOR, float_visible(&v->f, x));
    ir_value part = ir_op2(p, IR_FSUB, x, whole);
    if (v->f.width == 64 && v->f.precise) {
        part = float_subtract(&v->f, v->src[0], whole);
        part = ir_select(p, float_is_zero(&v->f, part), float_pattern(&v->f, 0), part);
        ir_value below_one = float_pattern(&v->f, ir_get(p, float_literal(&v->f, 1))->imm - 1);
        return ir_select(p, ir_op2(p, IR_EQ, part, float_literal(&v->f, 1)), below_one, part);
    }
    ir_value limit = float_constant(p, x, 1 - ldexp(1, -1 - (int)v->f.mantissa));
    return result_of(v, ir_select(p, ir_op2(p, IR_FLT, limit, part), limit, part));
}

/* ---- Transcendentals ----
 *
 * Vulkan allows its own far more error than the hardware has, and leaves their special cases open.
 * So exact results are sums of series in f64, within an ulp or two of the hardware's. */

static ir_value polynomial(ir_program *p, ir_value x, const double *coefficients, unsigned count) {
    ir_value sum = float_constant(p, x, coefficients[--count]);
    while (count-- > 0)
        sum = float_opk(p, IR_FADD, ir_op2(p, IR_FMUL, sum, x), coefficients[count]);
    return sum;
}

static ir_value series_exp2(ir_program *p, ir_value x) {
    static const double terms[] = {1,        1,        1. / 2,    1. / 6,    1. / 24,
                                   1. / 120, 1. / 720, 1. / 5040, 1. / 40320};
    ir_value bounded = float_opk(p, IR_FMIN, float_opk(p, IR_FMAX, x, -200), 200);
    ir_value whole = ir_op1(p, IR_ROUND_EVEN, bounded);
    ir_value rest = float_opk(p, IR_FMUL, ir_op2(p, IR_FSUB, bounded, whole), ln_2);
    ir_value power = ir_opk(p, IR_SHL, ir_widen(p, ir_op1(p, IR_F_TO_S32, whole)), 52);
    ir_value result = ir_add(p, polynomial(p, rest, terms, sizeof terms / sizeof *terms), power);
    return ir_select(p, ir_op1(p, IR_IS_NAN, x), x, result);
}

/* For x = m * 2^e with m near 1, ln m is 2 atanh((m - 1) / (m + 1)). */
static ir_value series_log2(ir_program *p, ir_value x) {
    static const double terms[] = {1, 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11};
    ir_value above_root_half = ir_op2(p, IR_SUB, x, float_constant(p, x, sqrt(0.5)));
    ir_value exponent = ir_opk(p, IR_SAR, above_root_half, 52);
    ir_value m = ir_op2(p, IR_SUB, x, ir_opk(p, IR_SHL, exponent, 52));
    ir_value s = float_opk(p, IR_FSUB, m, 1);
    s = ir_op2(p, IR_FDIV, s, float_opk(p, IR_FADD, m, 1));
    ir_value sum = polynomial(p, ir_op2(p, IR_FMUL, s, s), terms, sizeof terms / sizeof *terms);
    ir_value result = ir_op2(p, IR_FMUL, sum, float_opk(p, IR_FMUL, s, 2 / ln_2));
    result = ir_op2(p, IR_FADD, result, ir_op1(p, IR_S_TO_F64, ir_op1(p, IR_LOW, exponent)));
    result = ir_select(p, float_opk(p, IR_FLT, x, INFINITY), result, x);
    ir_value nan = float_constant(p, x, NAN);
    result = ir_select(p, float_opk(p, IR_FLT, x, 0), nan, result);
    ir_value pole = float_constant(p, x, -INFINITY);
    return ir_select(p, float_opk(p, IR_FEQ, x, 0), pole, result);
}

/* Of turns. Whole and half turns give +0. */
static ir_value series_sine(ir_program *p, ir_value x, bool cosine) {
    static const double terms[] = {1,           -1. / 6,        1. / 120,       -1. / 5040,
                                   1. / 362880, -1. / 39916800, 1. / 6227020800};
    ir_value turn = ir_op2(p, IR_FSUB, x, ir_op1(p, IR_ROUND_EVEN, x));
    ir_value size = ir_op1(p, IR_FABS, turn);
    ir_value folded = ir_op2(p, IR_FSUB, float_constant(p, x, cosine ? 0.25 : 0.5), size);
    if (!cosine) {
        folded = ir_select(p, ir_op2(p, IR_FLT, size, folded), size, folded);
        ir_value negated = ir_op1(p, IR_FNEG, folded);
        ir_value negative = float_opk(p, IR_FLT, turn, 0);
        negative = ir_and(p, negative, float_opk(p, IR_FLG, folded, 0));
        folded = ir_select(p, negative, negated, folded);
        folded = ir_select(p, float_opk(p, IR_FEQ, x, 0), x, folded);
    }
    ir_value angle = float_opk(p, IR_FMUL, folded, two_pi);
    ir_value square = ir_op2(p, IR_FMUL, angle, angle);
    return ir_op2(p, IR_FMUL, angle, polynomial(p, square, terms, sizeof terms / sizeof *terms));
}

static ir_value reciprocal(ir_program *p, ir_value x) {
    return ir_op2(p, IR_FDIV, float_constant(p, x, 1), x);
}

static ir_value function_of(ir_program *p, ir_op op, ir_value x) {
    bool is_double = ir_type_of(p, x) == IR_B64;
    switch (op) {
    case IR_FDIV: return reciprocal(p, x);
    case IR_RSQ: return is_double ? reciprocal(p, ir_op1(p, IR_SQRT, x)) : ir_op1(p, op, x);
    case IR_EXP2: return is_double ? series_exp2(p, x) : ir_op1(p, op, x);
    case IR_LOG2: return is_double ? series_log2(p, x) : ir_op1(p, op, x);
    case IR_SIN:
    case IR_COS:
        if (is_double)
            return series_sine(p, x, op == IR_COS);
        return ir_op1(p, op, float_opk(p, IR_FMUL, x, two_pi));
    default: return ir_op1(p, op, x);
    }
}

/* A root or a reciprocal, of the significand and the power in turn. */
static ir_value function_apart(const float_unit *f, ir_op op, ir_value number) {
    ir_program *p = f->p;
    scaled_number x = float_take_apart(f, number);
    if (op == IR_SQRT || op == IR_RSQ) {
        ir_value doubled = float_opk(p, IR_FMUL, x.significand, 2);
        x.significand = ir_select(p, ir_test_bit(p, x.power, 0), doubled, x.significand);
        x.power = ir_opk(p, IR_SAR, x.power, 1);
    }
    ir_value power = op == IR_SQRT ? x.power : ir_op2(p, IR_SUB, ir_u32(p, 0), x.power);
    float_pair result = {function_of(p, op, x.significand), ir_u64(p, 0)};
    return float_put_together(f, result, power, &result.value, 1);
}

/* The f32 ones, but for sine and cosine, flush denormals in every mode. */
static ir_value transcendental(vector *v) {
    if (v->f.width == 32 && v->rule->op != IR_SIN && v->rule->op != IR_COS)
        v->f = float_without_denormals(&v->f);
    if (v->f.scales)
        return result_of(v, function_apart(&v->f, v->rule->op, argument(v)));
    return result_of(v, function_of(v->p, v->rule->op, argument(v)));
}

/* ---- Taking floats apart ---- */

typedef struct parts {
    ir_value ordinary;  /* Neither zero, infinite nor a NaN. */
    ir_value magnitude; /* A denormal's is shifted up until it is normal, */
    ir_value shift;     /* by this much. */
} parts;

static parts normalise(const float_unit *f, ir_value x) {
    ir_program *p = f->p;
    ir_value magnitude = float_magnitude(f, float_flush(f, x));
    parts result;
    result.ordinary = ir_opk(p, IR_ULT, ir_opk(p, IR_SUB, magnitude, 1), float_infinity(f) - 1);
    ir_value zeros = integer_leading_zeros(p, magnitude);
    zeros = ir_opk(p, IR_SUB, zeros, (f->width == 64 ? 63 : 31) - f->mantissa);
    result.shift = ir_opk(p, IR_SMAX, zeros, 0);
    result.magnitude = ir_op2(p, IR_SHL, magnitude, result.shift);
    return result;
}

static ir_value frexp_exponent(vector *v) {
    ir_program *p = v->p;
    parts x = normalise(&v->f, v->src[0]);
    ir_value exponent = ir_op2(p, IR_SUB, float_exponent(&v->f, x.magnitude), x.shift);
    exponent = ir_opk(p, IR_SUB, exponent, (unsigned)v->f.bias - 1);
    return ir_select(p, x.ordinary, exponent, ir_u32(p, 0));
}

static ir_value frexp_mantissa(vector *v) {
    ir_program *p = v->p;
    const float_unit *f = &v->f;
    parts x = normalise(f, v->src[0]);
    ir_value result = ir_opk(p, IR_AND, x.magnitude, float_least_normal(f) - 1);
    result = ir_or(p, result, float_literal(f, 0.5));
    result = ir_or(p, result, float_sign(f, v->src[0]));
    return ir_select(p, x.ordinary, result, float_pass(f, v->src[0]));
}

/* The word at `index` + `ahead` in the 1,201 bits of 2 / pi that the hardware holds. */
static ir_value word_of_two_over_pi(ir_program *p, ir_value index, unsigned ahead) {
    static const uint32_t words[] = {
        0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
        0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
        0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b,
        0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7,
        0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1,
        0x1f8d5d08, 0x56033046, 0xfc7b0000};
    ir_value word = ir_u32(p, 0);
    for (unsigned i = ahead; i < sizeof words / sizeof *words; i++) {
        ir_value here = ir_opk(p, IR_EQ, index, i - ahead);
        word = ir_select(p, here, ir_u32(p, words[i]), word);
    }
    return word;
}

/* A 53-bit segment of 2 / pi, counted from the first bit that matters to the argument's sine. */
static ir_value reduction_segment(vector *v) {
    ir_program *p = v->p;
    ir_value exponent = float_exponent(&v->f, v->src[0]);
    ir_value start = ir_opk(p, IR_SMAX, ir_opk(p, IR_SUB, exponent, 1077), 0);
    start = ir_add(p, start, ir_opk(p, IR_MUL, ir_opk(p, IR_AND, v->src[1], 31), 53));
    ir_value index = ir_opk(p, IR_SHR, start, 5);
    ir_value bit = ir_opk(p, IR_AND, start, 31);
    ir_value words[3];
    for (unsigned i = 0; i < 3; i++)
        words[i] = word_of_two_over_pi(p, index, i);
    ir_value bits = ir_op2(p, IR_SHL, ir_op2(p, IR_PACK, words[1], words[0]), bit);
    bits = ir_or(p, bits, ir_opk(p, IR_SHR, ir_op2(p, IR_SHL, ir_widen(p, words[2]), bit), 32));
    ir_value segment = ir_op1(p, IR_U_TO_F64, ir_opk(p, IR_SHR, bits, 11));

    ir_value huge = ir_from_bool(p, ir_not(p, ir_opk(p, IR_ULT, exponent, 1968)));
    ir_value power = ir_op2(p, IR_SUB, ir_opk(p, IR_MUL, huge, 128), start);
    v->f = float_to_nearest(&v->f);
    return float_ldexp(&v->f, segment, ir_opk(p, IR_SUB, power, 53));
}

const vector_rule vector_function_rules[ISA_OPCODE_COUNT] = {
    VECTOR_FLOATS(TRUNC, rounding, 0, IR_TRUNC, 0),
    VECTOR_FLOATS(CEIL, rounding, 0, IR_CEIL, 0),
    VECTOR_FLOATS(FLOOR, rounding, 0, IR_FLOOR, 0),
    VECTOR_FLOATS(RNDNE, rounding, 0, IR_ROUND_EVEN, 0),
    VECTOR_FLOATS(FRACT, fraction, 0, 0, 0),
    VECTOR_FLOATS(RCP, transcendental, 0, IR_FDIV, 0),
    [ISA_V_RCP_IFLAG_F32] = {transcendental, 0, IR_FDIV, 0},
    VECTOR_FLOATS(RSQ, transcendental, 0, IR_RSQ, 0),
    VECTOR_FLOATS(SQRT, transcendental, 0, IR_SQRT, 0),
    VECTOR_SMALL_FLOATS(EXP, transcendental, 0, IR_EXP2, 0),
    VECTOR_SMALL_FLOATS(LOG, transcendental, 0, IR_LOG2, 0),
    VECTOR_SMALL_FLOATS(SIN, transcendental, 0, IR_SIN, 0),
    VECTOR_SMALL_FLOATS(COS, transcendental, 0, IR_COS, 0),
    VECTOR_FLOATS(FREXP_MANT, frexp_mantissa, 0, 0, 0),
    [ISA_V_FREXP_EXP_I16_F16] = {frexp_exponent, 0, 0, 0},
    [ISA_V_FREXP_EXP_I32_F32] = {frexp_exponent, 0, 0, 0},
    [ISA_V_FREXP_EXP_I32_F64] = {frexp_exponent, 0, 0, 0},
    [ISA_V_TRIG_PREOP_F64] = {reduction_segment, 0, 0, 0},
};
