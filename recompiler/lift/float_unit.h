/* The guest's float arithmetic, on the bits of 16-, 32- and 64-bit floats.
 *
 * An operation turns its sources into host numbers, computes, and turns the number back. By default
 * the number is the source itself (a half becomes an f32), so that an add is one FADD. For exact
 * results and directed rounding it is an f64, which holds every narrower denormal as a normal
 * number, and the way back rounds and picks the NaN as the hardware does. */
#ifndef AGATE_LIFT_FLOAT_UNIT_H
#define AGATE_LIFT_FLOAT_UNIT_H

#include "recompiler/lift/integer.h"

typedef struct float_unit {
    ir_program *p;
    ir_value mode; /* The MODE register. */
    unsigned width;
    unsigned mantissa; /* Bits, without the implicit one. */
    int bias;
    bool exact;
    bool precise; /* Numbers are f64, and results are rounded here. */
    bool fused;   /* The host's FMA rounds once. */
    bool scales;  /* Exact f64 on a host that flushes its denormals: see float_scaled.c. */
} float_unit;

/* `type` is ISA_F16, ISA_F32 or ISA_F64. A half lies in a B32 whose upper bits are zero. */
float_unit float_unit_for(lifter *l, isa_type type);

/* The same unit for an opcode that ignores part of MODE. */
float_unit float_without_denormals(const float_unit *f);
float_unit float_with_denormal_sources(const float_unit *f);
float_unit float_to_nearest(const float_unit *f);
float_unit float_toward_zero(const float_unit *f);

/* ---- Bits ---- */

ir_value float_pattern(const float_unit *f, uint64_t bits);
ir_value float_literal(const float_unit *f, double number); /* Zero, or normal and exact. */
ir_value float_sign(const float_unit *f, ir_value x);       /* The bit, in its place. */
ir_value float_magnitude(const float_unit *f, ir_value x);
ir_value float_exponent(const float_unit *f, ir_value x); /* Biased, as a B32. */
ir_value float_is_negative(const float_unit *f, ir_value x);
ir_value float_is_nan(const float_unit *f, ir_value x);
ir_value float_is_finite(const float_unit *f, ir_value x);
ir_value float_is_zero(const float_unit *f, ir_value x); /* Or a denormal that is flushed. */
ir_value float_negate(const float_unit *f, ir_value x);
ir_value float_absolute(const float_unit *f, ir_value x);
ir_value float_flush(const float_unit *f, ir_value x);   /* As a source. */
ir_value float_quiet(const float_unit *f, ir_value nan); /* Only in IEEE mode. */
ir_value float_pass(const float_unit *f, ir_value x); /* Flushed and quieted, as by arithmetic. */

static inline uint64_t float_sign_bit(const float_unit *f) {
    return UINT64_C(1) << (f->width - 1);
}

static inline uint64_t float_least_normal(const float_unit *f) {
    return UINT64_C(1) << f->mantissa;
}

static inline uint64_t float_infinity(const float_unit *f) {
    return float_sign_bit(f) - float_least_normal(f);
}

/* What an invalid operation gives: the negative quiet NaN. */
static inline uint64_t float_default_nan(const float_unit *f) {
    return float_sign_bit(f) | float_infinity(f) | float_least_normal(f) >> 1;
}

/* ---- Numbers ---- */

ir_value float_number(const float_unit *f, ir_value x);
ir_value float_constant(ir_program *p, ir_value like, double number);

/* For an operation that asks only which side of zero a tiny number is on, and not how far. */
ir_value float_visible(const float_unit *f, ir_value number);

/* `op` on a number and a constant. */
ir_value float_opk(ir_program *p, ir_op op, ir_value number, double constant);

/* Rounds a number that is not a NaN. */
ir_value float_round(const float_unit *f, ir_value number);

/* Rounds any number. A NaN is the first NaN among the `count` sources, or else the default one. */
ir_value float_result(const float_unit *f, ir_value number, const ir_value *sources,
                      unsigned count);

/* ---- Operations, from bits to bits ---- */

ir_value float_add(const float_unit *f, ir_value a, ir_value b);
ir_value float_subtract(const float_unit *f, ir_value a, ir_value b);
ir_value float_multiply(const float_unit *f, ir_value a, ir_value b);

/* Of three sources. `scale`, unless IR_NONE, is a power of two to apply before rounding. */
ir_value float_fma(const float_unit *f, const ir_value *sources, ir_value scale);
ir_value float_ldexp(const float_unit *f, ir_value x, ir_value power);
ir_value float_extreme(const float_unit *f, ir_op op, ir_value a, ir_value b); /* FMIN or FMAX. */
ir_value float_median(const float_unit *f, const ir_value *sources);
ir_value float_convert(const float_unit *to, const float_unit *from, ir_value x);
ir_value float_output_modifiers(const float_unit *f, ir_value x, unsigned omod, bool clamp);

/* ---- What the float_*.c files share ---- */

enum float_mode_bit {
    MODE_DX10_CLAMP = 8,
    MODE_IEEE = 9,
    MODE_FP16_OVERFLOW = 23,
};

enum float_rounding {
    ROUND_NEAREST,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_TO_ZERO,
};

ir_value float_rounds(const float_unit *f, enum float_rounding rounding);
bool float_always_rounds_to_nearest(const float_unit *f);
ir_value float_keeps_denormal_results(const float_unit *f);

/* Moves a magnitude that was rounded to nearest, and came out `too_small` or `too_large`, to where
 * MODE's rounding puts it. */
ir_value float_redirect(const float_unit *f, ir_value bits, ir_value negative, ir_value too_small,
                        ir_value too_large);

typedef struct float_pair {
    ir_value value; /* Rounded to nearest. */
    ir_value error; /* What the true result has beyond it; a NaN if that is not finite. */
} float_pair;

/* An f64 result in MODE's rounding. `n` are the numbers it came from. */
ir_value float_round_double(const float_unit *f, float_pair x, const ir_value *n, unsigned count);

/* Zeros, infinities and NaNs are their own significand. */
typedef struct scaled_number {
    ir_value significand;
    ir_value power;
} scaled_number;

ir_value float_power_of_two(ir_program *p, ir_value power, bool is_double);
scaled_number float_take_apart(const float_unit *f, ir_value number);

/* Gives two terms of a sum the greater power, and returns it. */
ir_value float_align(ir_program *p, scaled_number *a, scaled_number *b);

/* As float_round_double, of x * 2^power. */
ir_value float_put_together(const float_unit *f, float_pair x, ir_value power, const ir_value *n,
                            unsigned count);

#endif
