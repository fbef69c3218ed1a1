#include "tests/interpreter/real.h"

#include <fenv.h>

float_format plain_format(unsigned bits) {
    unsigned fraction_bits = bits == 16 ? 10 : bits == 32 ? 23 : 52;
    return (float_format){.bits = bits,
                          .fraction_bits = fraction_bits,
                          .bias = (1 << (bits - fraction_bits - 2)) - 1};
}

float_format mode_format(const wave *w, unsigned bits) {
    float_format format = plain_format(bits);
    uint32_t mode = bits == 32 ? w->mode : w->mode >> 2;
    format.rounding = mode & 3;
    format.flush_inputs = !(mode & 0x10);
    format.flush_results = !(mode & 0x20);
    format.saturates = bits == 16 && w->mode >> 23 & 1;
    return format;
}

static uint64_t infinity_bits(float_format format) {
    return (uint64_t)(2 * format.bias + 1) << format.fraction_bits;
}

bool is_nan(uint64_t value, float_format format) {
    return low_bits(value, format.bits - 1) > infinity_bits(format);
}

uint64_t quieted(uint64_t value, float_format format) {
    return value | UINT64_C(1) << (format.fraction_bits - 1);
}

bool is_signalling(uint64_t value, float_format format) {
    return is_nan(value, format) && quieted(value, format) != value;
}

uint64_t pass_nan(const wave *w, uint64_t value, float_format format) {
    return ieee_mode(w) ? quieted(value, format) : value;
}

real to_real(uint64_t value, float_format format) {
    int exponent = exponent_field(value, format);
    real fraction = ldexpl((real)low_bits(value, format.fraction_bits), -(int)format.fraction_bits);
    real magnitude = exponent > 2 * format.bias ? (fraction != 0 ? NAN : INFINITY)
                     : exponent                 ? ldexpl(1 + fraction, exponent - format.bias)
                     : format.flush_inputs      ? 0
                                                : fraction * smallest_normal(format);
    return value >> (format.bits - 1) & 1 ? -magnitude : magnitude;
}

uint64_t from_real(real value, float_format format) {
    uint64_t sign_bit = UINT64_C(1) << (format.bits - 1);
    uint64_t infinity = infinity_bits(format);
    if (isnan(value))
        return quieted(sign_bit | infinity, format);
    uint64_t sign = signbit(value) ? sign_bit : 0;
    if (isinf(value) || value == 0)
        return sign | (value == 0 ? 0 : infinity);
    bool away = format.rounding == (sign ? DOWNWARD : UPWARD);
    bool nearest = format.rounding == TO_NEAREST;
    /* Flushing judges a result after it is rounded to full precision. No case shows that of f64. */
    int lowest = format.flush_results && format.bits < 64 ? -format.bias : 1 - format.bias;
    int exponent = ilogbl(value) < lowest ? lowest : ilogbl(value);
    uint64_t bits = infinity;
    if (exponent <= format.bias) {
        real steps = ldexpl(fabsl(value), (int)format.fraction_bits - exponent);
        steps = nearest ? nearbyintl(steps) : away ? ceill(steps) : floorl(steps);
        bits = ((uint64_t)(exponent + format.bias) << format.fraction_bits) + (uint64_t)steps;
        uint64_t hidden_bit = UINT64_C(1) << format.fraction_bits;
        bits = bits < hidden_bit ? 0 : bits - hidden_bit;
    }
    if (bits == infinity && (format.saturates || !(nearest || away)))
        bits--;
    return sign | (format.flush_results && !(bits >> format.fraction_bits) ? 0 : bits);
}

real fused(real a, real b, real c, float_format format) {
    /* The call cannot be moved across the changes of rounding mode. */
    real (*volatile multiply_add)(real, real, real) = fmal;
    fesetround(FE_DOWNWARD);
    real below = multiply_add(a, b, c);
    fesetround(FE_UPWARD);
    real above = multiply_add(a, b, c);
    fesetround(FE_TONEAREST);
    if (below == above)
        return format.rounding == DOWNWARD ? below : above; /* They may be zeros of either sign. */
    uint64_t significand = 0;
    memcpy(&significand, &below, sizeof significand);
    return significand & 1 ? below : above;
}

uint64_t convert_float(uint64_t value, float_format from, float_format to) {
    if (!is_nan(value, from))
        return from_real(to_real(value, from), to);
    uint64_t payload = value << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
    uint64_t nan = (value >> (from.bits - 1) & 1) << (to.bits - 1) | infinity_bits(to) | payload;
    return payload ? nan : quieted(nan, to);
}

uint64_t choose_float(uint64_t x, uint64_t y, bool larger, bool ieee, float_format format) {
    if (ieee && (is_signalling(x, format) || is_signalling(y, format)))
        return quieted(is_signalling(x, format) ? x : y, format);
    real a = to_real(x, format);
    real b = to_real(y, format);
    if (isnan(a) && isnan(b))
        return x;
    bool a_is_less = a < b || (a == b && signbit(a));
    return from_real(isnan(b) || (!isnan(a) && a_is_less != larger) ? a : b, format);
}

/* The hardware ignores omod in IEEE mode and where results keep their denormals. */
uint64_t apply_output_modifiers(const wave *w, uint64_t value, float_format format) {
    static const real factors[] = {1, 2, 4, 0.5L};
    const isa_alu_fields *alu = &w->instruction.alu;
    bool dx10_clamp = w->mode >> 8 & 1;
    if (is_nan(value, format))
        return alu->clamp && dx10_clamp ? 0 : value;
    float_format plain = plain_format(format.bits);
    if (alu->omod && !ieee_mode(w) && format.flush_results) {
        value = from_real(to_real(value, format) * factors[alu->omod], format);
        if (to_real(value, plain) == 0)
            value = 0;
    }
    real result = to_real(value, plain);
    return !alu->clamp ? value : result <= 0 ? 0 : result > 1 ? from_real(1, format) : value;
}
