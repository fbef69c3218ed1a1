/* One lane of an arithmetic instruction, as the SPIR-V and GLSL.std.450 specifications define it.
 */
#include <math.h>
#include <string.h>

#include "tests/evaluator/module.h"

static double flushed_double(const module *m, double number) {
    return m->dispatch->flushes_doubles && fabs(number) < 0x1p-1022 ? copysign(0, number) : number;
}

static double to_float(const module *m, uint64_t value, unsigned bits) {
    double wide;
    float narrow;
    memcpy(&wide, &value, sizeof wide);
    memcpy(&narrow, &value, sizeof narrow);
    if (bits == 64)
        return flushed_double(m, wide);
    return m->dispatch->flushes_denormals && fabsf(narrow) < 0x1p-126F ? copysign(0, narrow)
                                                                       : narrow;
}

/* Rounding a sum, product, quotient or root to double and then to float is as good as once. */
static uint64_t from_float(const module *m, double number, unsigned bits) {
    if (isnan(number))
        return truncated(UINT64_MAX, bits - 1);
    uint64_t value = 0;
    number = flushed_double(m, number);
    float narrow = (float)number;
    if (m->dispatch->flushes_denormals && fabsf(narrow) < 0x1p-126F)
        narrow = copysignf(0, narrow);
    memcpy(&value, bits == 64 ? (void *)&number : (void *)&narrow, bits / 8);
    return value;
}

uint32_t half_to_single(const module *m, uint64_t half) {
    int exponent = half >> 10 & 31;
    double fraction = (double)(half & 0x3ff);
    double magnitude = exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
                       : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                      : ldexp(fraction, -24);
    return (uint32_t)from_float(m, half & 0x8000 ? -magnitude : magnitude, 32);
}

uint64_t single_to_half(uint64_t single) {
    float number;
    memcpy(&number, &single, sizeof number);
    if (isnan(number))
        return 0x7fff;
    double magnitude = fmin(fabs(number), 65536);
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    uint64_t steps = (uint64_t)nearbyint(ldexp(magnitude, 10 - exponent));
    return (single >> 16 & 0x8000) | (((uint64_t)(exponent + 14) << 10) + steps);
}

static uint64_t to_integer(double number, unsigned bits, bool is_signed) {
    double whole = trunc(number);
    double limit = ldexp(1, (int)bits - is_signed);
    if (!(whole < limit && whole >= (is_signed ? -limit : 0)))
        return JUNK;
    return is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole;
}

static uint64_t evaluate_float(module *m, SpvOp op, const operands *in) {
    double a = to_float(m, in->values[0], in->bits);
    double b = to_float(m, in->values[1], in->bits);
    unsigned bits = in->result_bits;
    switch (op) {
    case SpvOpFAdd: return from_float(m, a + b, bits);
    case SpvOpFSub: return from_float(m, a - b, bits);
    case SpvOpFMul: return from_float(m, a * b, bits);
    case SpvOpFDiv: return from_float(m, a / b, bits);
    case SpvOpFNegate: return from_float(m, -a, bits);
    case SpvOpFConvert: return from_float(m, a, bits);
    case SpvOpConvertFToU: return to_integer(a, bits, false);
    case SpvOpConvertFToS: return to_integer(a, bits, true);
    case SpvOpConvertUToF: return from_float(m, (double)in->values[0], bits);
    case SpvOpConvertSToF: return from_float(m, (double)extended(in->values[0], in->bits), bits);
    case SpvOpIsNan: return isnan(a) != 0;
    case SpvOpIsInf: return isinf(a) != 0;
    case SpvOpFOrdEqual: return a == b;
    case SpvOpFOrdNotEqual: return a < b || a > b;
    case SpvOpFUnordNotEqual: return a != b;
    case SpvOpFOrdLessThan: return a < b;
    case SpvOpFOrdLessThanEqual: return a <= b;
    case SpvOpFOrdGreaterThan: return a > b;
    case SpvOpFOrdGreaterThanEqual: return a >= b;
    default: evaluator_fail(m, "not in the evaluator");
    }
}

static uint64_t field(SpvOp op, const operands *in) {
    const uint64_t *place = in->values + (op == SpvOpBitFieldInsert ? 2 : 1);
    if (place[0] + place[1] > in->bits)
        return JUNK;
    if (!place[1])
        return op == SpvOpBitFieldInsert ? in->values[0] : 0;
    unsigned count = (unsigned)place[1];
    uint64_t mask = truncated(UINT64_MAX, count) << place[0];
    if (op == SpvOpBitFieldInsert)
        return (in->values[0] & ~mask) | (in->values[1] << place[0] & mask);
    uint64_t found = (in->values[0] & mask) >> place[0];
    return op == SpvOpBitFieldSExtract ? (uint64_t)extended(found, count) : found;
}

static uint64_t reversed(uint64_t value, unsigned bits) {
    uint64_t result = 0;
    for (unsigned i = 0; i < bits; i++)
        result = result << 1 | (value >> i & 1);
    return result;
}

uint64_t evaluate_core(module *m, SpvOp op, const operands *in) {
    uint64_t a = in->values[0];
    uint64_t b = in->values[1];
    unsigned bits = in->bits;
    switch (op) {
    case SpvOpCopyObject:
    case SpvOpUConvert:
    case SpvOpConvertUToPtr:
    case SpvOpConvertPtrToU: return a;
    case SpvOpSConvert: return (uint64_t)extended(a, bits);
    case SpvOpSelect: return a ? b : in->values[2];
    case SpvOpLogicalNot:
    case SpvOpNot: return ~a;
    case SpvOpLogicalAnd:
    case SpvOpBitwiseAnd: return a & b;
    case SpvOpLogicalOr:
    case SpvOpBitwiseOr: return a | b;
    case SpvOpBitwiseXor: return a ^ b;
    case SpvOpSNegate: return 0 - a;
    case SpvOpIAdd: return a + b;
    case SpvOpISub: return a - b;
    case SpvOpIMul: return a * b;
    case SpvOpUDiv: return b ? a / b : JUNK;
    case SpvOpUMod: return b ? a % b : JUNK;
    case SpvOpShiftLeftLogical: return b < bits ? a << b : JUNK;
    case SpvOpShiftRightLogical: return b < bits ? a >> b : JUNK;
    case SpvOpShiftRightArithmetic: return b < bits ? (uint64_t)(extended(a, bits) >> b) : JUNK;
    case SpvOpLogicalEqual:
    case SpvOpIEqual: return a == b;
    case SpvOpLogicalNotEqual:
    case SpvOpINotEqual: return a != b;
    case SpvOpULessThan: return a < b;
    case SpvOpULessThanEqual: return a <= b;
    case SpvOpUGreaterThan: return a > b;
    case SpvOpUGreaterThanEqual: return a >= b;
    case SpvOpSLessThan: return extended(a, bits) < extended(b, bits);
    case SpvOpSLessThanEqual: return extended(a, bits) <= extended(b, bits);
    case SpvOpSGreaterThan: return extended(a, bits) > extended(b, bits);
    case SpvOpSGreaterThanEqual: return extended(a, bits) >= extended(b, bits);
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldUExtract:
    case SpvOpBitFieldSExtract: return field(op, in);
    case SpvOpBitCount: return (uint64_t)__builtin_popcountll(a);
    case SpvOpBitReverse: return reversed(a, bits);
    default: return evaluate_float(m, op, in);
    }
}

static double multiply_add(const module *m, double a, double b, double c, unsigned bits) {
    if (!m->dispatch->fuses)
        return to_float(m, from_float(m, a * b, bits), bits) + c;
    return bits == 64 ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c);
}

/* Zeros of either sign count as equal, and then the first is taken. */
static double choose(double a, double b, bool larger) {
    return isnan(a) || (larger ? b > a : b < a) ? b : a;
}

static double extended_float(module *m, enum GLSLstd450 op, const operands *in) {
    double a = to_float(m, in->values[0], in->bits);
    double b = to_float(m, in->values[1], in->bits);
    double c = to_float(m, in->values[2], in->bits);
    switch (op) {
    case GLSLstd450Fma: return multiply_add(m, a, b, c, in->bits);
    case GLSLstd450FAbs: return fabs(a);
    case GLSLstd450NMin: return choose(a, b, false);
    case GLSLstd450NMax: return choose(a, b, true);
    case GLSLstd450NClamp: return choose(choose(a, b, true), c, false);
    case GLSLstd450Floor: return floor(a);
    case GLSLstd450Ceil: return ceil(a);
    case GLSLstd450Trunc: return trunc(a);
    case GLSLstd450RoundEven: return nearbyint(a);
    case GLSLstd450Fract: return a - floor(a);
    case GLSLstd450Sqrt: return sqrt(a);
    case GLSLstd450InverseSqrt: return 1 / sqrt(a);
    case GLSLstd450Exp2: return exp2(a);
    case GLSLstd450Log2: return log2(a);
    case GLSLstd450Sin: return sin(a);
    case GLSLstd450Cos: return cos(a);
    default: evaluator_fail(m, "not in the evaluator");
    }
}

uint64_t evaluate_extended(module *m, enum GLSLstd450 op, const operands *in) {
    uint64_t a = in->values[0];
    uint64_t b = in->values[1];
    bool less = extended(a, in->bits) < extended(b, in->bits);
    switch (op) {
    case GLSLstd450UMin: return a < b ? a : b;
    case GLSLstd450UMax: return a < b ? b : a;
    case GLSLstd450SMin: return less ? a : b;
    case GLSLstd450SMax: return less ? b : a;
    case GLSLstd450FindILsb: return a ? (uint64_t)__builtin_ctzll(a) : UINT64_MAX;
    case GLSLstd450FindUMsb: return a ? 63 - (uint64_t)__builtin_clzll(a) : UINT64_MAX;
    default: return from_float(m, extended_float(m, op, in), in->result_bits);
    }
}
