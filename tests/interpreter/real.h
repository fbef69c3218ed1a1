/* Floats of 16, 32 and 64 bits, computed in x87's 64-bit significand and rounded by hand. */
#ifndef AGATE_TESTS_REAL_H
#define AGATE_TESTS_REAL_H

#include <math.h>

#include "tests/interpreter/wave.h"

typedef long double real;

typedef enum rounding {
    TO_NEAREST,
    UPWARD,
    DOWNWARD,
    TOWARD_ZERO
} rounding;

typedef struct float_format {
    unsigned bits;
    unsigned fraction_bits;
    int bias;
    rounding rounding;
    bool flush_inputs;
    bool flush_results;
    bool saturates; /* MODE.FP16_OVFL. */
} float_format;

/* Rounding to nearest, with denormals. */
float_format plain_format(unsigned bits);

/* As the wave's MODE register sets it. */
float_format mode_format(const wave *w, unsigned bits);

real to_real(uint64_t value, float_format format);

/* A NaN becomes the hardware's default one. */
uint64_t from_real(real value, float_format format);

/* a * b + c, rounded to odd so that from_real rounds as if the sum were exact. */
real fused(real a, real b, real c, float_format format);

bool is_nan(uint64_t value, float_format format);
bool is_signalling(uint64_t value, float_format format);
uint64_t quieted(uint64_t value, float_format format);

/* A NaN keeps the top of its payload, and stays signalling if it can. */
uint64_t convert_float(uint64_t value, float_format from, float_format to);

/* The smaller or larger operand, as v_min and v_max choose it. */
uint64_t choose_float(uint64_t x, uint64_t y, bool larger, bool ieee, float_format format);

/* A NaN as the wave's mode passes it on. */
uint64_t pass_nan(const wave *w, uint64_t value, float_format format);

/* The instruction's omod and clamp. */
uint64_t apply_output_modifiers(const wave *w, uint64_t value, float_format format);

uint64_t evaluate_division_step(wave *w, lane_values *values, float_format format);

static inline bool ieee_mode(const wave *w) {
    return w->mode >> 9 & 1;
}

static inline real smallest_normal(float_format format) {
    return ldexpl(1, 1 - format.bias);
}

static inline int exponent_field(uint64_t value, float_format format) {
    return (int)(low_bits(value, format.bits - 1) >> format.fraction_bits);
}

#endif
