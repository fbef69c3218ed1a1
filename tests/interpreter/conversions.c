/* One lane of a conversion between number types. */
#include "tests/interpreter/real.h"

static uint64_t to_integer(real whole, number_type type) {
    return isnan(whole) ? 0 : saturate((integer)fminl(fmaxl(whole, -0x1p70L), 0x1p70L), type);
}

static uint64_t to_normalized(real value, number_type type) {
    if (isnan(value))
        return 0;
    real highest = (real)saturate(INT64_MAX, type);
    return to_integer(nearbyintl(fminl(fmaxl(value, -1), 1) * highest), type);
}

static uint64_t to_float(const wave *w, real value, unsigned bits) {
    float_format format = mode_format(w, bits);
    return apply_output_modifiers(w, from_real(value, format), format);
}

static uint64_t convert(const wave *w, uint64_t x, float_format from, float_format to) {
    uint64_t result = convert_float(x, from, to);
    if (!is_nan(result, to))
        return result;
    return to.bits < from.bits ? quieted(result, to) : pass_nan(w, result, to);
}

static uint64_t packed_half(wave *w, uint64_t x) {
    if (is(w, "cvt_pk"))
        return saturate(as_integer(x, w->name.source), w->name.result);
    float_format from = mode_format(w, w->name.source.bits);
    float_format half = mode_format(w, 16);
    if (is(w, "cvt_pknorm"))
        return to_normalized(to_real(x, from), w->name.result);
    if (is(w, "pack"))
        return apply_output_modifiers(w, convert(w, x, half, half), half);
    half.rounding = TOWARD_ZERO;
    return apply_output_modifiers(w, convert(w, x, from, half), half);
}

static uint64_t float_to_integer(wave *w, real a, const lane_values *values) {
    number_type result = w->name.result;
    int exponent = 0;
    if (is(w, "cvt"))
        return to_integer(truncl(a), result);
    if (is(w, "cvt_norm"))
        return to_normalized(a, result);
    if (is(w, "cvt_flr") || is(w, "cvt_rpi"))
        return to_integer(
            isnan(a) ? copysignl(INFINITY, a) : floorl(is(w, "cvt_rpi") ? a + 0.5L : a), result);
    if (is(w, "cvt_pk")) {
        unsigned shift = (values->source[1] & 3) * 8;
        return (values->source[2] & ~(UINT64_C(0xff) << shift)) | to_integer(nearbyintl(a), result)
                                                                      << shift;
    }
    if (!is(w, "frexp_exp"))
        return not_implemented(w);
    if (isfinite(a))
        (void)frexpl(a, &exponent);
    return (uint64_t)exponent;
}

uint64_t evaluate_conversion(wave *w, const lane_values *values) {
    uint64_t x = values->source[0];
    number_type source = w->name.source;
    number_type result = w->name.result;
    if (w->info->dst == ISA_PK_B16 || w->info->dst == ISA_PK_F16)
        return packed_half(w, x) | packed_half(w, values->source[1]) << 16;
    if (mentions(w, "ubyte"))
        return to_float(w, (real)(x >> 8 * (strchr(w->name.stem, 0)[-1] - '0') & 0xff), 32);
    if (source.kind != 'f')
        return to_float(w, (real)as_integer(x, source) / (is(w, "cvt_off") ? 16 : 1), result.bits);
    float_format from = mode_format(w, source.bits);
    if (result.kind != 'f')
        return float_to_integer(w, to_real(x, from), values);
    float_format to = mode_format(w, result.bits);
    return apply_output_modifiers(w, convert(w, x, from, to), to);
}
