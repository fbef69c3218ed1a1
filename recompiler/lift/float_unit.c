/* Float formats, and the way between their bits and host numbers. */
#include "recompiler/lift/float_unit.h"

#include <math.h>

/* MODE has two bits of rounding and two of denormal handling for f32, and above each two more that
 * f16 and f64 share. */
static unsigned rounding_field(const float_unit *f) {
    return f->width == 32 ? 0 : 2;
}

static unsigned denormal_field(const float_unit *f) {
    return 4 + rounding_field(f);
}

float_unit float_unit_for(lifter *l, isa_type type) {
    const agate_recompile_options *options = &l->compilation->options;
    float_unit f = {.p = l->ir,
                    .mode = lift_get(l, LIFT_MODE),
                    .width = type == ISA_F16   ? 16
                             : type == ISA_F64 ? 64
                                               : 32,
                    .mantissa = type == ISA_F16   ? 10
                                : type == ISA_F64 ? 52
                                                  : 23,
                    .bias = type == ISA_F16   ? 15
                            : type == ISA_F64 ? 1023
                                              : 127,
                    .exact = options->exact,
                    .fused = options->host.fused_fma};
    f.scales = f.exact && f.width == 64 && options->host.flushes_doubles;
    uint64_t mode;
    f.precise = f.exact || (ir_known(f.p, f.mode, &mode) && (mode >> rounding_field(&f) & 3));
    return f;
}

float_unit float_without_denormals(const float_unit *f) {
    float_unit changed = *f;
    changed.mode = ir_opk(f->p, IR_AND, f->mode, ~(3u << denormal_field(f)));
    return changed;
}

float_unit float_with_denormal_sources(const float_unit *f) {
    float_unit changed = *f;
    changed.mode = ir_opk(f->p, IR_OR, f->mode, 1u << denormal_field(f));
    return changed;
}

float_unit float_to_nearest(const float_unit *f) {
    float_unit changed = *f;
    changed.mode = ir_opk(f->p, IR_AND, f->mode, ~(3u << rounding_field(f)));
    return changed;
}

float_unit float_toward_zero(const float_unit *f) {
    float_unit changed = *f;
    changed.mode = ir_opk(f->p, IR_OR, f->mode, ROUND_TO_ZERO << rounding_field(f));
    changed.precise = true;
    return changed;
}

ir_value float_rounds(const float_unit *f, enum float_rounding rounding) {
    return ir_opk(f->p, IR_EQ, ir_bits(f->p, f->mode, rounding_field(f), 2), rounding);
}

bool float_always_rounds_to_nearest(const float_unit *f) {
    return !f->precise || ir_equals(f->p, float_rounds(f, ROUND_NEAREST), 1);
}

static ir_value keeps_denormal_sources(const float_unit *f) {
    return ir_test_bit(f->p, f->mode, denormal_field(f));
}

ir_value float_keeps_denormal_results(const float_unit *f) {
    return ir_test_bit(f->p, f->mode, denormal_field(f) + 1);
}

/* ---- Bits ---- */

ir_value float_pattern(const float_unit *f, uint64_t bits) {
    return ir_constant(f->p, f->width == 64 ? IR_B64 : IR_B32, bits);
}

static uint64_t double_bits(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

ir_value float_literal(const float_unit *f, double number) {
    if (number == 0)
        return float_pattern(f, 0);
    uint64_t magnitude = double_bits(fabs(number)) - ((uint64_t)(1023 - f->bias) << 52);
    return float_pattern(f, magnitude >> (52 - f->mantissa) | (number < 0 ? float_sign_bit(f) : 0));
}

ir_value float_sign(const float_unit *f, ir_value x) {
    return ir_opk(f->p, IR_AND, x, float_sign_bit(f));
}

ir_value float_magnitude(const float_unit *f, ir_value x) {
    return ir_opk(f->p, IR_AND, x, float_sign_bit(f) - 1);
}

ir_value float_exponent(const float_unit *f, ir_value x) {
    if (f->width == 64)
        return ir_bits(f->p, ir_op1(f->p, IR_HIGH, x), 20, 11);
    return ir_bits(f->p, x, f->mantissa, f->width - 1 - f->mantissa);
}

ir_value float_is_negative(const float_unit *f, ir_value x) {
    return f->width == 16 ? ir_test_bit(f->p, x, 15) : integer_is_negative(f->p, x);
}

ir_value float_is_nan(const float_unit *f, ir_value x) {
    ir_value magnitude = float_magnitude(f, x);
    return ir_op2(f->p, IR_ULT, float_pattern(f, float_infinity(f)), magnitude);
}

ir_value float_is_finite(const float_unit *f, ir_value x) {
    return ir_opk(f->p, IR_ULT, float_magnitude(f, x), float_infinity(f));
}

ir_value float_is_zero(const float_unit *f, ir_value x) {
    uint64_t unused;
    if (!f->exact && f->width == 32 && !ir_known(f->p, x, &unused))
        return ir_opk(f->p, IR_FEQ, x, 0);
    return ir_opk(f->p, IR_EQ, float_magnitude(f, float_flush(f, x)), 0);
}

/* The host's FNEG and FABS fold into the operation that uses them, but may change a NaN. */
static bool host_changes_sign(const float_unit *f, ir_value x) {
    return !f->precise && f->width > 16 && !ir_is(f->p, x, IR_CONST);
}

ir_value float_negate(const float_unit *f, ir_value x) {
    if (host_changes_sign(f, x))
        return ir_op1(f->p, IR_FNEG, x);
    return ir_opk(f->p, IR_XOR, x, float_sign_bit(f));
}

ir_value float_absolute(const float_unit *f, ir_value x) {
    return host_changes_sign(f, x) ? ir_op1(f->p, IR_FABS, x) : float_magnitude(f, x);
}

static ir_value is_below_normal(const float_unit *f, ir_value x) {
    return ir_opk(f->p, IR_ULT, float_magnitude(f, x), float_least_normal(f));
}

static ir_value flush_unless(const float_unit *f, ir_value x, ir_value keep) {
    if (!f->exact || ir_equals(f->p, keep, 1))
        return x;
    ir_value flushed = ir_not(f->p, keep);
    flushed = ir_and(f->p, flushed, is_below_normal(f, x));
    return ir_select(f->p, flushed, float_sign(f, x), x);
}

ir_value float_flush(const float_unit *f, ir_value x) {
    return f->exact ? flush_unless(f, x, keeps_denormal_sources(f)) : x;
}

ir_value float_quiet(const float_unit *f, ir_value nan) {
    ir_value quieted = ir_opk(f->p, IR_OR, nan, float_least_normal(f) >> 1);
    return ir_select(f->p, ir_test_bit(f->p, f->mode, MODE_IEEE), quieted, nan);
}

ir_value float_pass(const float_unit *f, ir_value x) {
    if (!f->exact)
        return x;
    ir_value nan = float_is_nan(f, x);
    ir_value flushed = flush_unless(f, float_flush(f, x), float_keeps_denormal_results(f));
    return ir_select(f->p, nan, float_quiet(f, x), flushed);
}

/* ---- Numbers ---- */

ir_value float_constant(ir_program *p, ir_value like, double number) {
    if (ir_type_of(p, like) == IR_B64)
        return ir_u64(p, double_bits(number));
    return ir_f32(p, (float)number);
}

ir_value float_opk(ir_program *p, ir_op op, ir_value number, double constant) {
    return ir_op2(p, op, number, float_constant(p, number, constant));
}

static ir_value constant_number(const float_unit *f, uint64_t bits) {
    uint64_t magnitude = bits & (float_sign_bit(f) - 1);
    int exponent = (int)(magnitude >> f->mantissa);
    uint64_t significand = magnitude & (float_least_normal(f) - 1);
    double number = significand ? NAN : INFINITY;
    if (magnitude < float_infinity(f))
        number = ldexp((double)(exponent ? significand | float_least_normal(f) : significand),
                       (exponent ? exponent : 1) - f->bias - (int)f->mantissa);
    number = bits & float_sign_bit(f) ? -number : number;
    return f->precise ? ir_u64(f->p, double_bits(number)) : ir_f32(f->p, (float)number);
}

/* Hosts may flush an f32 denormal as they convert it, so that one goes by way of an integer. */
static ir_value widen_single(const float_unit *f, ir_value x) {
    ir_program *p = f->p;
    ir_value normal = ir_op1(p, IR_F32_TO_F64, x);
    if (!f->exact || ir_equals(p, keeps_denormal_sources(f), 0))
        return normal;
    ir_value high = ir_opk(p, IR_OR, float_sign(f, x), (1023u - 149) << 20);
    ir_value unit = ir_op2(p, IR_PACK, ir_u32(p, 0), high);
    ir_value denormal = ir_op2(p, IR_FMUL, ir_op1(p, IR_U_TO_F64, float_magnitude(f, x)), unit);
    return ir_select(p, is_below_normal(f, x), denormal, normal);
}

static ir_value unpack_half(ir_program *p, ir_value x) {
    if (ir_is(p, x, IR_SHR) && ir_equals(p, ir_arg(p, x, 1), 16))
        return ir_op1_imm(p, IR_UNPACK_HALF, ir_arg(p, x, 0), 1);
    if (ir_is(p, x, IR_AND) && ir_equals(p, ir_arg(p, x, 1), 0xffff))
        x = ir_arg(p, x, 0);
    return ir_op1_imm(p, IR_UNPACK_HALF, x, 0);
}

ir_value float_number(const float_unit *f, ir_value x) {
    x = float_flush(f, x);
    if (f->width == 64 || (f->width == 32 && !f->precise))
        return x;
    uint64_t bits;
    if (ir_known(f->p, x, &bits))
        return constant_number(f, bits);
    if (f->width == 32)
        return widen_single(f, x);
    ir_value single = unpack_half(f->p, x);
    return f->precise ? ir_op1(f->p, IR_F32_TO_F64, single) : single;
}

ir_value float_redirect(const float_unit *f, ir_value bits, ir_value negative, ir_value too_small,
                        ir_value too_large) {
    ir_program *p = f->p;
    ir_value down = float_rounds(f, ROUND_DOWN);
    ir_value away = ir_select(p, negative, down, float_rounds(f, ROUND_UP));
    ir_value toward_zero = ir_not(p, ir_or(p, away, float_rounds(f, ROUND_NEAREST)));
    ir_value grows = ir_and(p, away, too_small);
    ir_value shrinks = ir_and(p, toward_zero, too_large);
    ir_value shrunk = ir_select(p, shrinks, ir_opk(p, IR_SUB, bits, 1), bits);
    return ir_select(p, grows, ir_opk(p, IR_ADD, bits, 1), shrunk);
}

/* The bits of the f16 or f32 that a non-negative f64 rounds to. Adding the power of two whose last
 * place is the result's rounds the number, and leaves its significand in the low word. */
static ir_value round_magnitude(const float_unit *f, ir_value magnitude, ir_value negative) {
    ir_program *p = f->p;
    uint32_t least = (uint32_t)(1023 + 1 - f->bias) << 20;
    ir_value bounded = float_opk(p, IR_FMIN, magnitude, ldexp(1, f->bias + 1));
    ir_value exponent = ir_opk(p, IR_AND, ir_op1(p, IR_HIGH, bounded), 0x7ff00000);
    exponent = ir_opk(p, IR_UMAX, exponent, least);
    ir_value high = ir_opk(p, IR_ADD, exponent, (52 - f->mantissa) << 20);
    ir_value power = ir_op2(p, IR_PACK, ir_u32(p, 0), high);
    ir_value sum = ir_op2(p, IR_FADD, bounded, power);
    ir_value field = ir_opk(p, IR_SUB, exponent, least);
    field = f->width == 32 ? ir_opk(p, IR_SHL, field, 3) : ir_opk(p, IR_SHR, field, 10);
    ir_value bits = ir_add(p, field, ir_op1(p, IR_LOW, sum));

    ir_value overflowed = ir_opk(p, IR_EQ, bits, float_infinity(f));
    overflowed = ir_and(p, overflowed, float_opk(p, IR_FLT, magnitude, INFINITY));
    if (!float_always_rounds_to_nearest(f)) {
        ir_value rounded = ir_op2(p, IR_FSUB, sum, power);
        ir_value too_small = ir_op2(p, IR_FLT, rounded, bounded);
        ir_value too_large = ir_or(p, overflowed, ir_op2(p, IR_FLT, bounded, rounded));
        bits = float_redirect(f, bits, negative, too_small, too_large);
    }
    if (f->width == 32)
        return bits;
    ir_value saturates = ir_and(p, overflowed, ir_test_bit(p, f->mode, MODE_FP16_OVERFLOW));
    return ir_select(p, saturates, ir_u32(p, (uint32_t)float_infinity(f) - 1), bits);
}

static ir_value narrow(const float_unit *f, ir_value number) {
    ir_program *p = f->p;
    ir_value high = ir_op1(p, IR_HIGH, number);
    ir_value magnitude = ir_op1(p, IR_FABS, number);
    ir_value bits = round_magnitude(f, magnitude, integer_is_negative(p, high));
    ir_value flushes = ir_not(p, float_keeps_denormal_results(f));
    if (!ir_equals(p, flushes, 0)) {
        /* Measured: a result is flushed if it is below normal when rounded to full precision. */
        double limit = ldexp(1 - ldexp(1, -2 - (int)f->mantissa), 1 - f->bias);
        ir_value tiny = float_opk(p, IR_FLT, magnitude, limit);
        if (!float_always_rounds_to_nearest(f))
            tiny = ir_or(p, tiny, ir_opk(p, IR_ULT, bits, float_least_normal(f)));
        bits = ir_select(p, ir_and(p, flushes, tiny), ir_u32(p, 0), bits);
    }
    return ir_or(p, bits, float_sign(f, ir_opk(p, IR_SHR, high, 32 - f->width)));
}

ir_value float_round(const float_unit *f, ir_value number) {
    if (f->width == 64)
        return flush_unless(f, number, float_keeps_denormal_results(f));
    if (f->precise)
        return narrow(f, number);
    return f->width == 32 ? number : ir_op2(f->p, IR_PACK_HALVES, number, ir_u32(f->p, 0));
}

ir_value float_result(const float_unit *f, ir_value number, const ir_value *sources,
                      unsigned count) {
    ir_value rounded = float_round(f, number);
    if (!f->precise)
        return rounded;
    ir_value nan = float_pattern(f, float_default_nan(f));
    while (count-- > 0)
        nan = ir_select(f->p, float_is_nan(f, sources[count]), sources[count], nan);
    nan = float_quiet(f, nan);
    return ir_select(f->p, ir_op1(f->p, IR_IS_NAN, number), nan, rounded);
}
