/* The steps of the division and argument reduction sequences. */
#include "tests/interpreter/real.h"

/* The first 1,201 bits of the fraction of 2 / pi. */
static const uint64_t two_over_pi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};

static uint64_t segment_of_two_over_pi(const uint64_t *source, float_format format) {
    int exponent = exponent_field(source[0], format);
    unsigned shift =
        (unsigned)(source[1] & 31) * 53 + (exponent > 1077 ? (unsigned)exponent - 1077 : 0);
    uint64_t segment = 0;
    for (unsigned bit = shift; bit < shift + 53; bit++)
        segment = segment << 1 | (bit < 1201 ? two_over_pi[bit / 64] >> (63 - bit % 64) & 1 : 0);
    format.rounding = TOWARD_ZERO;
    return from_real(ldexpl((real)segment, (exponent >= 1968 ? 128 : 0) - 53 - (int)shift), format);
}

static int scale_step(float_format format) {
    return format.bits == 32 ? 64 : 128;
}

static bool is_denormal(real value, float_format format) {
    return value != 0 && fabsl(value) < smallest_normal(format);
}

/* The sources are the value to scale, the denominator and the numerator. */
static uint64_t scale(lane_values *values, float_format format) {
    const uint64_t *source = values->source;
    real value = to_real(source[0], format);
    real denominator = to_real(source[1], format);
    real numerator = to_real(source[2], format);
    int numerator_exponent = exponent_field(source[2], format);
    int direction = 0;
    int denominator_exponent = exponent_field(source[1], format);
    int widest_gap = format.bits == 32 ? 96 : 768;
    bool huge_quotient = numerator_exponent - denominator_exponent >= widest_gap;
    bool tiny_quotient = denominator_exponent - numerator_exponent >= widest_gap;
    values->carry = huge_quotient || tiny_quotient;
    if (denominator == 0 || numerator == 0)
        return from_real(NAN, format);
    if (huge_quotient) {
        direction = value == denominator;
    } else if (denominator_exponent >= 2 * format.bias - 1) {
        direction = !tiny_quotient || value == denominator ? -1 : 0;
    } else if (tiny_quotient) {
        direction = value == numerator;
    } else {
        direction =
            is_denormal(denominator, format) || numerator_exponent <= (format.bits == 32 ? 23 : 53);
    }
    if (isnan(value))
        return source[0];
    return from_real(ldexpl(value, direction * scale_step(format)), format);
}

/* With VCC set it undoes v_div_scale: upward if the addend is large, else downward. */
static uint64_t scaled_fma(const wave *w, const lane_values *values, float_format format) {
    const uint64_t *source = values->source;
    format.flush_inputs = false;
    bool invalid = isnan(to_real(source[0], format) * to_real(source[1], format));
    for (unsigned i = 0; i < (invalid ? 2 : 3); i++)
        if (is_nan(source[i], format))
            return pass_nan(w, source[i], format);
    real sum = fused(to_real(source[0], format), to_real(source[1], format),
                     to_real(source[2], format), format);
    if (read_operand(w, ISA_VCC_LO, ISA_MASK, 0) >> values->lane & 1)
        sum = ldexpl(sum, exponent_field(source[2], format) > format.bias ? scale_step(format)
                                                                          : -scale_step(format));
    return from_real(sum, format);
}

/* The sources are the quotient, the denominator and the numerator. */
static uint64_t fix_up(const uint64_t *source, float_format format) {
    real quotient = fabsl(to_real(source[0], format));
    real denominator = to_real(source[1], format);
    real numerator = to_real(source[2], format);
    if (isnan(numerator) || isnan(denominator))
        return quieted(source[isnan(numerator) ? 2 : 1], format);
    real exact = numerator / denominator;
    int gap = exponent_field(source[2], format) - exponent_field(source[1], format);
    if (!isfinite(exact) || exact == 0 ||
        (format.bits > 16 && gap < -format.bias - (int)format.fraction_bits))
        return from_real(exact, format);
    return from_real(copysignl(isfinite(quotient) ? quotient : 0x1p2000L, exact), format);
}

uint64_t evaluate_division_step(wave *w, lane_values *values, float_format format) {
    if (is(w, "div_scale"))
        return scale(values, format);
    if (is(w, "div_fmas"))
        return scaled_fma(w, values, format);
    if (is(w, "div_fixup"))
        return fix_up(values->source, format);
    return segment_of_two_over_pi(values->source, format);
}
