/* One lane of a vector float operation. */
#include "tests/interpreter/real.h"

#define PI 3.14159265358979323846264338327950288L

static unsigned float_class(uint64_t value, float_format format) {
    if (is_nan(value, format))
        return !is_signalling(value, format);
    real number = to_real(value, format);
    unsigned size = number == 0                               ? 0
                    : fabsl(number) < smallest_normal(format) ? 1
                    : isinf(number)                           ? 3
                                                              : 2;
    return signbit(number) ? 5 - size : 6 + size;
}

bool compare_floats(wave *w, const char *relation, const lane_values *values) {
    /* The index has a bit each for less, equal, greater and unordered. */
    static const char *const relations[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                            "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
    if (!strcmp(relation, "class"))
        return values->source[1] >>
                   float_class(values->source[0], plain_format(w->name.source.bits)) &
               1;
    float_format format = mode_format(w, w->name.source.bits);
    real a = to_real(values->source[0], format);
    real b = to_real(values->source[1], format);
    unsigned outcome = a < b ? 1 : a == b ? 2 : a > b ? 4 : 8;
    for (unsigned i = 0; i < 16; i++)
        if (!strcmp(relation, relations[i]))
            return i & outcome;
    return not_implemented(w);
}

/* The first NaN among the operands is the result, but an invalid product comes before the addend.
 */
static uint64_t multiply_add(const wave *w, uint64_t x, uint64_t y, uint64_t z,
                             float_format format) {
    const uint64_t operands[] = {x, y, z};
    unsigned count = isnan(to_real(x, format) * to_real(y, format)) ? 2 : 3;
    for (unsigned i = 0; i < count; i++)
        if (is_nan(operands[i], format))
            return pass_nan(w, operands[i], format);
    return from_real(fused(to_real(x, format), to_real(y, format), to_real(z, format), format),
                     format);
}

static uint64_t add(const wave *w, uint64_t x, uint64_t y, float_format format) {
    return multiply_add(w, x, from_real(1, format), y, format);
}

/* In the legacy forms, zero times anything is +0. */
static uint64_t multiply(const wave *w, uint64_t x, uint64_t y, float_format format) {
    if ((mentions(w, "legacy") || is(w, "mullit")) &&
        (to_real(x, format) == 0 || to_real(y, format) == 0))
        return 0;
    uint64_t neutral_zero = from_real(format.rounding == DOWNWARD ? 0.0L : -0.0L, format);
    return multiply_add(w, x, y, neutral_zero, format);
}

static uint64_t median(const wave *w, uint64_t x, uint64_t y, uint64_t z, float_format format) {
    bool ieee = ieee_mode(w);
    uint64_t lower = choose_float(x, y, false, ieee, format);
    if (is_nan(x, format) || is_nan(y, format) || is_nan(z, format))
        return choose_float(lower, z, false, ieee, format);
    uint64_t upper = choose_float(x, y, true, ieee, format);
    return choose_float(lower, choose_float(upper, z, false, ieee, format), true, ieee, format);
}

static uint64_t cube(const wave *w, const uint64_t *source, float_format format) {
    real x = to_real(source[0], format);
    real y = to_real(source[1], format);
    real z = to_real(source[2], format);
    unsigned axis = fabsl(z) >= fabsl(x) && fabsl(z) >= fabsl(y) ? 2 : fabsl(y) >= fabsl(x) ? 1 : 0;
    real major = to_real(source[axis], format);
    unsigned face = 2 * axis + (major < 0);
    if (is(w, "cubeid"))
        return from_real(face, format);
    if (is(w, "cubema")) {
        uint64_t doubled = add(w, source[axis], source[axis], format);
        return to_real(doubled, format) == 0 ? 0 : doubled;
    }
    bool is_s = is(w, "cubesc");
    uint64_t chosen = is_s ? source[axis == 0 ? 2 : 0] : source[axis == 1 ? 2 : 1];
    bool negated = is_s ? face == 0 || face == 5 : face != 2;
    return chosen ^ (uint64_t)negated << 31;
}

/* The angle is in turns, and reduced exactly. */
static real sine(real turns, bool cosine) {
    if (turns == 0 && !cosine)
        return turns;
    real angle = remainderl(turns, 1);
    if (cosine)
        angle = 0.25L - fabsl(angle);
    else if (fabsl(angle) > 0.25L)
        angle = copysignl(0.5L, angle) - angle;
    return angle == 0 ? 0 : sinl(2 * PI * angle);
}

static uint64_t transcendental(wave *w, uint64_t x, float_format format) {
    if (format.bits == 32 && !is(w, "sin") && !is(w, "cos"))
        format.flush_inputs = format.flush_results = true;
    real a = to_real(x, format);
    if (is(w, "rcp") || is(w, "rcp_iflag"))
        return from_real(1 / a, format);
    if (is(w, "rsq"))
        return from_real(1 / sqrtl(a), format);
    if (is(w, "sqrt"))
        return from_real(sqrtl(a), format);
    if (is(w, "exp"))
        return from_real(exp2l(fminl(fmaxl(a, -2000), 2000)), format);
    if (is(w, "log"))
        return from_real(log2l(a), format);
    if (is(w, "sin") || is(w, "cos"))
        return from_real(sine(a, is(w, "cos")), format);
    return not_implemented(w);
}

static uint64_t unary(wave *w, uint64_t x, uint64_t y, float_format format) {
    if (is_nan(x, format))
        return pass_nan(w, x, format);
    real a = to_real(x, format);
    int exponent = 0;
    if (is(w, "trunc"))
        return from_real(truncl(a), format);
    if (is(w, "ceil"))
        return from_real(ceill(a), format);
    if (is(w, "floor"))
        return from_real(floorl(a), format);
    if (is(w, "rndne"))
        return from_real(nearbyintl(a), format);
    if (is(w, "frexp_mant"))
        return from_real(frexpl(a, &exponent), format);
    if (is(w, "fract")) {
        uint64_t fraction = from_real(fused(a, 1, -floorl(a), format), format);
        fraction = low_bits(fraction, isinf(a) ? format.bits : format.bits - 1); /* Never -0. */
        return fraction == from_real(1, format) ? fraction - 1 : fraction;
    }
    if (is(w, "ldexp")) {
        exponent =
            (int)fminl(fmaxl((real)sign_extend(y, format.bits == 16 ? 16 : 32), -4000), 4000);
        return from_real(ldexpl(a, exponent), format);
    }
    return transcendental(w, x, format);
}

static uint64_t multiply_for_lighting(const wave *w, const uint64_t *source, float_format format) {
    const uint64_t lowest = 0xff7fffff;
    bool unlit = !(to_real(source[1], format) > to_real(lowest, format)) ||
                 !(to_real(source[2], format) > 0);
    return unlit ? lowest : multiply(w, source[0], source[1], format);
}

static uint64_t operate(wave *w, lane_values *values, float_format format) {
    uint64_t x = values->source[0];
    uint64_t y = values->source[1];
    uint64_t z = values->source[2];
    uint64_t sign = UINT64_C(1) << (format.bits - 1);
    bool larger = mentions(w, "max");
    bool ieee = ieee_mode(w);
    if (is(w, "add"))
        return add(w, x, y, format);
    if (is(w, "sub"))
        return add(w, x, y ^ sign, format);
    if (is(w, "subrev"))
        return add(w, x ^ sign, y, format);
    if (is(w, "mul") || is(w, "mul_legacy"))
        return multiply(w, x, y, format);
    if (is(w, "mullit"))
        return multiply_for_lighting(w, values->source, format);
    if (is(w, "min") || is(w, "max"))
        return choose_float(x, y, larger, ieee, format);
    if (is(w, "min3") || is(w, "max3"))
        return choose_float(choose_float(x, y, larger, ieee, format), z, larger, ieee, format);
    if (is(w, "med3"))
        return median(w, x, y, z, format);
    if (mentions(w, "cube"))
        return cube(w, values->source, format);
    if (mentions(w, "div_") || is(w, "trig_preop"))
        return evaluate_division_step(w, values, format);
    if (mentions(w, "fma"))
        return multiply_add(w, x, y, z, format);
    if (mentions(w, "v_mad") || mentions(w, "v_mac")) { /* Not fused, and never with denormals. */
        format.flush_inputs = format.flush_results = true;
        return add(w, multiply(w, x, y, format), z, format);
    }
    return unary(w, x, y, format);
}

uint64_t evaluate_float(wave *w, lane_values *values) {
    float_format format = mode_format(w, w->name.result.bits);
    return apply_output_modifiers(w, operate(w, values, format), format);
}

/* op_sel_hi says which sources are halves, op_sel which half, and neg_hi is abs. */
uint64_t evaluate_mixed_fma(wave *w, const lane_values *values) {
    const isa_alu_fields *alu = &w->instruction.alu;
    float_format single = mode_format(w, 32);
    uint64_t operands[3];
    for (unsigned i = 0; i < 3; i++) {
        bool half = alu->op_sel_hi >> i & 1;
        operands[i] =
            read_operand(w, w->instruction.src[i], half ? ISA_F16 : ISA_F32, values->lane);
        if (half)
            operands[i] = convert_float(operands[i] >> (alu->op_sel >> i & 1) * 16,
                                        mode_format(w, 16), single);
        operands[i] &= ~((uint64_t)(alu->neg_hi >> i & 1) << 31);
        operands[i] ^= (uint64_t)(alu->neg >> i & 1) << 31;
    }
    uint64_t result = multiply_add(w, operands[0], operands[1], operands[2], single);
    float_format format = mode_format(w, w->name.result.bits);
    if (format.bits == 16)
        result = convert_float(is_nan(result, single) ? quieted(result, single) : result, single,
                               format);
    return apply_output_modifiers(w, result, format);
}
