/* The float operations that several opcodes build on. */
#include "recompiler/lift/float_unit.h"

/* ---- Exact sums and products of f64 numbers ---- */

/* Knuth's TwoSum. */
static float_pair exact_sum(ir_program *p, ir_value a, ir_value b) {
    ir_value sum = ir_op2(p, IR_FADD, a, b);
    ir_value b_part = ir_op2(p, IR_FSUB, sum, a);
    ir_value a_error = ir_op2(p, IR_FSUB, a, ir_op2(p, IR_FSUB, sum, b_part));
    return (float_pair){sum, ir_op2(p, IR_FADD, a_error, ir_op2(p, IR_FSUB, b, b_part))};
}

static float_pair split(ir_program *p, ir_value a) {
    ir_value high = ir_opk(p, IR_AND, ir_opk(p, IR_ADD, a, 1u << 26), UINT64_MAX << 27);
    return (float_pair){high, ir_op2(p, IR_FSUB, a, high)};
}

/* Dekker's product, unless the host's FMA can give the error. */
static float_pair exact_product(const float_unit *f, ir_value a, ir_value b) {
    ir_program *p = f->p;
    ir_value product = ir_op2(p, IR_FMUL, a, b);
    ir_value error = ir_op1(p, IR_FNEG, product);
    if (f->fused)
        return (float_pair){product, ir_op3(p, IR_FMA, a, b, error)};
    float_pair x = split(p, a);
    float_pair y = split(p, b);
    error = ir_op2(p, IR_FADD, error, ir_op2(p, IR_FMUL, x.value, y.value));
    error = ir_op2(p, IR_FADD, error, ir_op2(p, IR_FMUL, x.value, y.error));
    error = ir_op2(p, IR_FADD, error, ir_op2(p, IR_FMUL, x.error, y.value));
    return (float_pair){product, ir_op2(p, IR_FADD, error, ir_op2(p, IR_FMUL, x.error, y.error))};
}

/* An inexact result gets its last bit set, so that rounding it again rounds the true one. */
static ir_value round_to_odd(ir_program *p, float_pair x) {
    ir_value overshot = ir_opk(p, IR_SHR, ir_op2(p, IR_XOR, x.value, x.error), 63);
    ir_value odd = ir_opk(p, IR_OR, ir_op2(p, IR_SUB, x.value, overshot), 1);
    return ir_select(p, float_opk(p, IR_FLG, x.error, 0), odd, x.value);
}

/* Boldo and Melquiond's emulated FMA. */
static float_pair exact_fma(const float_unit *f, const ir_value *n) {
    ir_program *p = f->p;
    float_pair product = exact_product(f, n[0], n[1]);
    float_pair sum = exact_sum(p, product.value, n[2]);
    ir_value rest = round_to_odd(p, exact_sum(p, product.error, sum.error));
    float_pair result = exact_sum(p, sum.value, rest);
    if (f->fused)
        result.value = ir_op3(p, IR_FMA, n[0], n[1], n[2]);
    else
        result.value = ir_select(p, float_opk(p, IR_FLG, rest, 0), result.value, sum.value);
    return result;
}

ir_value float_round_double(const float_unit *f, float_pair x, const ir_value *n, unsigned count) {
    ir_program *p = f->p;
    if (float_always_rounds_to_nearest(f))
        return x.value;
    ir_value overflowed = ir_not(p, float_is_finite(f, x.value));
    for (unsigned i = 0; i < count; i++)
        overflowed = ir_and(p, overflowed, float_is_finite(f, n[i]));
    ir_value excess = ir_op2(p, IR_XOR, x.error, float_sign(f, x.value));
    ir_value finite = float_is_finite(f, x.value);
    ir_value too_small = ir_and(p, finite, ir_op2(p, IR_FLT, ir_u64(p, 0), excess));
    ir_value too_large = ir_select(p, finite, float_opk(p, IR_FLT, excess, 0), overflowed);
    return float_redirect(f, x.value, integer_is_negative(p, x.value), too_small, too_large);
}

/* When rounding down, a sum of zero is negative unless both terms are positive. */
static ir_value sign_zero_sum(const float_unit *f, ir_value sum, ir_value a, ir_value b) {
    ir_program *p = f->p;
    if (float_always_rounds_to_nearest(f))
        return sum;
    ir_value applies = float_rounds(f, ROUND_DOWN);
    applies = ir_and(p, applies, float_opk(p, IR_FEQ, sum, 0));
    return ir_select(p, applies, ir_opk(p, IR_AND, ir_or(p, a, b), UINT64_C(1) << 63), sum);
}

static void numbers_of(const float_unit *f, const ir_value *sources, unsigned count, ir_value *n) {
    for (unsigned i = 0; i < count; i++)
        n[i] = float_number(f, sources[i]);
}

/* ---- The same on significands and exponents apart, where the host would lose bits ---- */

static ir_value add_apart(const float_unit *f, const ir_value *n) {
    scaled_number a = float_take_apart(f, n[0]);
    scaled_number b = float_take_apart(f, n[1]);
    ir_value power = float_align(f->p, &a, &b);
    float_pair sum = exact_sum(f->p, a.significand, b.significand);
    sum.value = sign_zero_sum(f, sum.value, n[0], n[1]);
    return float_put_together(f, sum, power, n, 2);
}

static ir_value multiply_apart(const float_unit *f, const ir_value *n) {
    scaled_number a = float_take_apart(f, n[0]);
    scaled_number b = float_take_apart(f, n[1]);
    float_pair product = exact_product(f, a.significand, b.significand);
    return float_put_together(f, product, ir_add(f->p, a.power, b.power), n, 2);
}

static ir_value fma_apart(const float_unit *f, const ir_value *n, ir_value scale) {
    ir_program *p = f->p;
    scaled_number a = float_take_apart(f, n[0]);
    scaled_number b = float_take_apart(f, n[1]);
    scaled_number c = float_take_apart(f, n[2]);
    a.power = ir_add(p, a.power, b.power);
    ir_value power = float_align(p, &a, &c);
    float_pair sum = exact_fma(f, (ir_value[]){a.significand, b.significand, c.significand});
    sum.value = sign_zero_sum(f, sum.value, ir_op2(p, IR_XOR, n[0], n[1]), n[2]);
    if (scale)
        power = ir_add(p, power, float_take_apart(f, scale).power);
    return float_put_together(f, sum, power, n, 3);
}

static ir_value ldexp_apart(const float_unit *f, ir_value number, ir_value power) {
    scaled_number x = float_take_apart(f, number);
    power = ir_add(f->p, x.power, integer_clamp(f->p, power, INT16_MIN, INT16_MAX));
    return float_put_together(f, (float_pair){x.significand, ir_u64(f->p, 0)}, power, &number, 1);
}

/* ---- Arithmetic ---- */

ir_value float_add(const float_unit *f, ir_value a, ir_value b) {
    ir_value sources[] = {a, b};
    ir_value n[2];
    numbers_of(f, sources, 2, n);
    if (f->scales)
        return float_result(f, add_apart(f, n), sources, 2);
    /* Rounding to nearest twice is harmless when the first keeps twice the bits and two more. */
    if (float_always_rounds_to_nearest(f))
        return float_result(f, ir_op2(f->p, IR_FADD, n[0], n[1]), sources, 2);
    float_pair sum = exact_sum(f->p, n[0], n[1]);
    ir_value number = f->width == 64 ? float_round_double(f, sum, n, 2) : round_to_odd(f->p, sum);
    return float_result(f, sign_zero_sum(f, number, n[0], n[1]), sources, 2);
}

ir_value float_subtract(const float_unit *f, ir_value a, ir_value b) {
    if (f->precise)
        return float_add(f, a, float_negate(f, b));
    ir_value minuend = float_number(f, a);
    return float_round(f, ir_op2(f->p, IR_FSUB, minuend, float_number(f, b)));
}

ir_value float_multiply(const float_unit *f, ir_value a, ir_value b) {
    ir_value sources[] = {a, b};
    ir_value n[2];
    numbers_of(f, sources, 2, n);
    if (f->scales)
        return float_result(f, multiply_apart(f, n), sources, 2);
    if (f->width == 64 && !float_always_rounds_to_nearest(f))
        return float_result(f, float_round_double(f, exact_product(f, n[0], n[1]), n, 2), sources,
                            2);
    return float_result(f, ir_op2(f->p, IR_FMUL, n[0], n[1]), sources, 2);
}

static ir_value fma_number(const float_unit *f, const ir_value *n) {
    ir_program *p = f->p;
    if (float_always_rounds_to_nearest(f) && (!f->precise || (f->width == 64 && f->fused)))
        return ir_op3(p, IR_FMA, n[0], n[1], n[2]);
    ir_value product = ir_op2(p, IR_FMUL, n[0], n[1]);
    ir_value sum = f->width == 64 ? float_round_double(f, exact_fma(f, n), n, 3)
                                  : round_to_odd(p, exact_sum(p, product, n[2]));
    return sign_zero_sum(f, sum, product, n[2]);
}

ir_value float_fma(const float_unit *f, const ir_value *sources, ir_value scale) {
    ir_program *p = f->p;
    ir_value n[3];
    numbers_of(f, sources, 3, n);
    /* The hardware scales before it rounds, so its sum neither overflows nor is rounded twice. */
    bool apart = f->scales || (scale && f->width == 64 && f->precise);
    ir_value sum = apart ? fma_apart(f, n, scale) : fma_number(f, n);
    if (scale && !apart)
        sum = ir_op2(p, IR_FMUL, sum, float_number(f, scale));
    if (!f->precise)
        return float_round(f, sum);
    /* Measured: the NaN of an invalid product comes before one in the addend. */
    ir_value factor = float_visible(f, n[0]);
    ir_value invalid = ir_op1(p, IR_IS_NAN, ir_op2(p, IR_FMUL, factor, float_visible(f, n[1])));
    ir_value addend = ir_select(p, invalid, float_pattern(f, 0), sources[2]);
    return float_result(f, sum, (ir_value[]){sources[0], sources[1], addend}, 3);
}

/* The host's Ldexp is undefined on overflow. This multiplies by powers of two that the host has,
 * the most extreme last, so that a denormal result is rounded once. */
ir_value float_ldexp(const float_unit *f, ir_value x, ir_value power) {
    ir_program *p = f->p;
    ir_value number = float_number(f, x);
    if (f->scales || (f->width == 64 && !float_always_rounds_to_nearest(f)))
        return float_result(f, ldexp_apart(f, number, power), &x, 1);
    bool is_double = ir_type_of(p, number) == IR_B64;
    bool has_room = f->width < (is_double ? 64u : 32u);
    int32_t limit = has_room ? 3 * f->bias : f->bias;
    ir_value steps[3];
    unsigned count = 0;
    while (count < (has_room ? 1 : 3) && !ir_equals(p, power, 0)) {
        steps[count] = integer_clamp(p, power, 1 - limit, limit);
        power = ir_op2(p, IR_SUB, power, steps[count++]);
    }
    while (count-- > 0)
        number = ir_op2(p, IR_FMUL, number, float_power_of_two(p, steps[count], is_double));
    return float_result(f, number, &x, 1);
}

/* ---- Ordering ---- */

/* A signed integer that orders as the float does, with -0 below +0. */
static ir_value order_key(const float_unit *f, ir_value x) {
    ir_value magnitude = float_magnitude(f, x);
    ir_value below = ir_not(f->p, magnitude);
    return ir_select(f->p, float_is_negative(f, x), below, magnitude);
}

static ir_value is_below(const float_unit *f, ir_value a, ir_value b) {
    ir_value key = order_key(f, a);
    return ir_op2(f->p, IR_SLT, key, order_key(f, b));
}

/* In IEEE mode, a signalling NaN is the result. */
static ir_value unless_signalling(const float_unit *f, ir_value x, ir_value result) {
    ir_program *p = f->p;
    ir_value signals = ir_test_bit(p, f->mode, MODE_IEEE);
    signals = ir_and(p, signals, float_is_nan(f, x));
    signals =
        ir_and(p, signals, ir_opk(p, IR_EQ, ir_opk(p, IR_AND, x, float_least_normal(f) >> 1), 0));
    return ir_select(p, signals, float_quiet(f, x), result);
}

ir_value float_extreme(const float_unit *f, ir_op op, ir_value a, ir_value b) {
    ir_program *p = f->p;
    if (!f->exact) {
        ir_value first = float_number(f, a);
        return float_result(f, ir_op2(p, op, first, float_number(f, b)), NULL, 0);
    }
    a = float_flush(f, a);
    b = float_flush(f, b);
    ir_value second = op == IR_FMIN ? is_below(f, b, a) : is_below(f, a, b);
    second = ir_or(p, second, float_is_nan(f, a));
    second = ir_and(p, second, ir_not(p, float_is_nan(f, b)));
    ir_value result = float_pass(f, ir_select(p, second, b, a));
    return unless_signalling(f, a, unless_signalling(f, b, result));
}

/* With a NaN among the sources, the hardware gives their minimum. */
ir_value float_median(const float_unit *f, const ir_value *sources) {
    ir_program *p = f->p;
    ir_value low = float_extreme(f, IR_FMIN, sources[0], sources[1]);
    ir_value high = float_extreme(f, IR_FMAX, sources[0], sources[1]);
    ir_value median = float_extreme(f, IR_FMIN, high, float_extreme(f, IR_FMAX, low, sources[2]));
    bool clamps = ir_equals(p, is_below(f, sources[1], sources[2]), 1);
    if (clamps && !f->exact)
        return median;
    ir_value any_nan = ir_bool(p, false);
    for (unsigned i = 0; i < 3; i++)
        any_nan = ir_or(p, any_nan, float_is_nan(f, sources[i]));
    return ir_select(p, any_nan, float_extreme(f, IR_FMIN, low, sources[2]), median);
}

/* ---- Conversion and output modifiers ---- */

static ir_value converted_nan(const float_unit *to, const float_unit *from, ir_value x) {
    ir_program *p = to->p;
    ir_value wide = from->width == 64 ? x : ir_widen(p, x);
    ir_value payload = ir_opk(p, IR_SHL, wide, 64 - from->mantissa);
    payload = ir_opk(p, IR_SHR, payload, 64 - to->mantissa);
    ir_value sign = ir_opk(p, IR_SHL, ir_opk(p, IR_SHR, wide, from->width - 1), to->width - 1);
    /* Narrowing could leave no payload at all. */
    uint64_t quiet = to->width < from->width ? float_least_normal(to) >> 1 : 0;
    ir_value nan = ir_opk(p, IR_OR, ir_or(p, sign, payload), float_infinity(to) | quiet);
    return float_quiet(to, to->width == 64 ? nan : ir_op1(p, IR_LOW, nan));
}

ir_value float_convert(const float_unit *to, const float_unit *from, ir_value x) {
    ir_program *p = to->p;
    ir_value number = float_visible(from, float_number(from, x));
    bool wants_double = to->precise || to->width == 64;
    if (wants_double != (ir_type_of(p, number) == IR_B64))
        number = ir_op1(p, wants_double ? IR_F32_TO_F64 : IR_F64_TO_F32, number);
    ir_value result = float_round(to, number);
    if (!to->precise)
        return result;
    ir_value nan = converted_nan(to, from, x);
    return ir_select(p, float_is_nan(from, x), nan, result);
}

/* The multiplier is ignored in IEEE mode and where denormal results are kept. It makes -0 +0. */
static ir_value multiplied(const float_unit *f, ir_value x, unsigned omod) {
    ir_program *p = f->p;
    ir_value ignored = float_keeps_denormal_results(f);
    ignored = ir_or(p, ignored, ir_test_bit(p, f->mode, MODE_IEEE));
    ir_value product = float_multiply(f, x, float_literal(f, omod == 3 ? 0.5 : 2.0 * omod));
    if (f->exact)
        product = ir_select(p, float_is_zero(f, product), float_pattern(f, 0), product);
    return ir_select(p, ignored, x, product);
}

static ir_value clamped(const float_unit *f, ir_value x) {
    ir_program *p = f->p;
    ir_value result;
    if (f->precise) {
        result = ir_op2(p, IR_UMIN, x, float_literal(f, 1));
        ir_value beyond = ir_op2(p, IR_ULT, float_pattern(f, float_infinity(f)), x);
        result = ir_select(p, beyond, float_pattern(f, 0), result);
    } else {
        ir_value number = float_opk(p, IR_FMAX, float_number(f, x), 0);
        result = float_round(f, float_opk(p, IR_FMIN, number, 1));
    }
    ir_value keeps_nan = ir_not(p, ir_test_bit(p, f->mode, MODE_DX10_CLAMP));
    if (ir_equals(p, keeps_nan, 0))
        return result;
    return ir_select(p, ir_and(p, keeps_nan, float_is_nan(f, x)), x, result);
}

ir_value float_output_modifiers(const float_unit *f, ir_value x, unsigned omod, bool clamp) {
    x = omod ? multiplied(f, x, omod) : x;
    return clamp ? clamped(f, x) : x;
}
