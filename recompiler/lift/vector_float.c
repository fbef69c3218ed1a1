/* Vector float arithmetic, with the steps of division and of cube-map addressing. */
#include <float.h>
#include <math.h>

#include "recompiler/lift/vector.h"

static ir_value add(vector *v) {
    return float_add(&v->f, v->src[0], v->src[1]);
}

static ir_value subtract(vector *v) {
    return float_subtract(&v->f, v->src[0], v->src[1]);
}

/* Measured: a NaN in the first source still wins, negated. */
static ir_value subtract_reversed(vector *v) {
    if (v->f.precise)
        return float_add(&v->f, float_negate(&v->f, v->src[0]), v->src[1]);
    return float_subtract(&v->f, v->src[1], v->src[0]);
}

static ir_value multiply(vector *v) {
    return float_multiply(&v->f, v->src[0], v->src[1]);
}

/* Direct3D 9's rule: zero times anything is +0. */
static ir_value multiply_legacy(vector *v) {
    ir_value product = multiply(v);
    ir_value zero = float_is_zero(&v->f, v->src[0]);
    zero = ir_or(v->p, zero, float_is_zero(&v->f, v->src[1]));
    return ir_select(v->p, zero, ir_u32(v->p, 0), product);
}

/* It rounds twice and never keeps a denormal. `op` is true for the legacy product. Compilers use it
 * for most arithmetic, which two host instructions would slow by a third. */
static ir_value multiply_add(vector *v) {
    v->f = float_without_denormals(&v->f);
    if (v->f.fused && !v->f.precise && v->f.width == 32 && !v->rule->op)
        return float_fma(&v->f, v->src, IR_NONE);
    return float_add(&v->f, v->rule->op ? multiply_legacy(v) : multiply(v), v->src[2]);
}

static ir_value multiply_for_lighting(vector *v) {
    ir_program *p = v->p;
    ir_value power = float_number(&v->f, v->src[1]);
    ir_value facing = float_number(&v->f, v->src[2]);
    ir_value lit = ir_op2(p, IR_FLT, float_constant(p, power, -FLT_MAX), power);
    lit = ir_and(p, lit, ir_op2(p, IR_FLT, float_constant(p, facing, 0), facing));
    ir_value product = multiply_legacy(v);
    return ir_select(p, lit, product, ir_f32(p, -FLT_MAX));
}

static ir_value fused(vector *v) {
    return float_fma(&v->f, v->src, IR_NONE);
}

/* op_sel_hi marks the sources that are halves, and neg_hi serves as abs. */
static ir_value mixed_source(vector *v, const float_unit *single, unsigned index) {
    const isa_instruction *in = v->l->instruction;
    bool is_half = in->alu.op_sel_hi >> index & 1;
    ir_value x = lift_read(v->l, in->src[index], is_half ? ISA_F16 : ISA_F32);
    if (is_half) {
        x = in->alu.op_sel >> index & 1 ? ir_opk(v->p, IR_SHR, x, 16)
                                        : ir_opk(v->p, IR_AND, x, 0xffff);
        x = float_convert(single, &v->f, x);
    }
    x = (in->alu.neg_hi | in->alu.abs) >> index & 1 ? float_absolute(single, x) : x;
    return in->alu.neg >> index & 1 ? float_negate(single, x) : x;
}

/* `op` is true for a result in the high half. */
static ir_value fused_mixed(vector *v) {
    lifter *l = v->l;
    float_unit single = float_unit_for(l, ISA_F32);
    for (unsigned i = 0; i < 3; i++)
        v->src[i] = mixed_source(v, &single, i);
    ir_value result =
        float_output_modifiers(&single, float_fma(&single, v->src, IR_NONE), 0, v->clamp);
    if (l->info->dst == ISA_F32)
        lift_write(l, l->instruction->dst, result);
    else
        vector_write_half(l, float_convert(&v->f, &single, result), v->rule->op);
    return IR_NONE;
}

static ir_value extreme(vector *v) {
    ir_value result = float_extreme(&v->f, v->rule->op, v->src[0], v->src[1]);
    return v->src[2] ? float_extreme(&v->f, v->rule->op, result, v->src[2]) : result;
}

static ir_value median(vector *v) {
    return float_median(&v->f, v->src);
}

static ir_value scale(vector *v) {
    return float_ldexp(&v->f, v->src[0], v->src[1]);
}

/* ---- Division ---- */

/* Exponents at which v_div_scale steps in, and the power of two it scales by. */
typedef struct division_limits {
    int32_t gap, tiny_numerator, step;
} division_limits;

static division_limits limits_of(const float_unit *f) {
    return f->width == 64 ? (division_limits){768, 53, 128} : (division_limits){96, 23, 64};
}

/* Scales the first source, which is the denominator (second) or the numerator (third), so that the
 * Newton steps neither overflow nor underflow. The lane's bit says that the quotient is scaled. */
static ir_value division_scale(vector *v) {
    ir_program *p = v->p;
    const float_unit *f = &v->f;
    division_limits limits = limits_of(f);
    ir_value x = v->src[0];
    ir_value denominator = float_exponent(f, v->src[1]);
    ir_value numerator = float_exponent(f, v->src[2]);
    ir_value gap = ir_op2(p, IR_SUB, numerator, denominator);
    ir_value huge_quotient = ir_not(p, ir_opk(p, IR_SLT, gap, (uint32_t)limits.gap));
    ir_value tiny_quotient = ir_opk(p, IR_SLT, gap, (uint32_t)(1 - limits.gap));
    ir_value tiny_reciprocal =
        ir_not(p, ir_opk(p, IR_ULT, denominator, 2u * (unsigned)f->bias - 1));
    ir_value is_denominator = ir_op2(p, IR_EQ, x, v->src[1]);
    v->lane_bit = ir_or(p, huge_quotient, tiny_quotient);

    ir_value up = ir_opk(p, IR_ULT, numerator, (uint32_t)limits.tiny_numerator + 1);
    up = ir_select(p, tiny_quotient, ir_not(p, is_denominator), up);
    up = ir_and(p, up, ir_not(p, tiny_reciprocal));
    up = ir_or(p, up, ir_opk(p, IR_EQ, denominator, 0));
    up = ir_select(p, huge_quotient, is_denominator, up);
    ir_value down = ir_and(p, tiny_reciprocal, ir_or(p, is_denominator, ir_not(p, tiny_quotient)));

    ir_value one = float_literal(f, 1);
    ir_value factor = ir_select(p, down, float_literal(f, ldexp(1, -limits.step)), one);
    factor = ir_select(p, up, float_literal(f, ldexp(1, limits.step)), factor);
    ir_value result = float_multiply(f, x, factor);
    if (f->exact)
        result = ir_select(p, float_is_nan(f, x), x, result);
    ir_value zero = float_is_zero(f, v->src[1]);
    zero = ir_or(p, zero, float_is_zero(f, v->src[2]));
    return ir_select(p, zero, float_pattern(f, float_default_nan(f)), result);
}

/* Where VCC is set, the size of the estimate in the third source tells which way to scale back.
 * Denormal sources are never flushed (RDNA ISA, V_DIV_FMAS_F32). */
static ir_value division_fma(vector *v) {
    v->f = float_with_denormal_sources(&v->f);
    ir_program *p = v->p;
    const float_unit *f = &v->f;
    int step = limits_of(f).step;
    ir_value small = ir_opk(p, IR_ULT, float_exponent(f, v->src[2]), (unsigned)f->bias + 1);
    ir_value factor = float_literal(f, ldexp(1, -step));
    factor = ir_select(p, small, factor, float_literal(f, ldexp(1, step)));
    ir_value scaled = lift_read_mask(v->l, ISA_VCC_LO);
    return float_fma(f, v->src, ir_select(p, scaled, factor, float_literal(f, 1)));
}

/* Gives a quotient (first source) its sign, and the special results of denominator and numerator.
 */
static ir_value division_fixup(vector *v) {
    ir_program *p = v->p;
    const float_unit *f = &v->f;
    ir_value denominator = v->src[1];
    ir_value numerator = v->src[2];
    ir_value infinite = float_is_zero(f, denominator);
    infinite = ir_or(p, infinite, ir_not(p, float_is_finite(f, numerator)));
    ir_value zero = float_is_zero(f, numerator);
    zero = ir_or(p, zero, ir_not(p, float_is_finite(f, denominator)));
    ir_value invalid = ir_and(p, infinite, zero);
    ir_value underflows = ir_bool(p, false);
    if (f->width > 16) {
        ir_value gap = float_exponent(f, numerator);
        gap = ir_op2(p, IR_SUB, gap, float_exponent(f, denominator));
        underflows = ir_opk(p, IR_SLT, gap, -((uint32_t)f->bias + f->mantissa));
    }

    /* With ordinary sources, a NaN comes only from a step that overflowed. */
    ir_value result = float_magnitude(f, float_pass(f, v->src[0]));
    result = ir_opk(p, IR_UMIN, result, float_infinity(f));
    result = ir_select(p, underflows, float_pattern(f, 0), result);
    ir_value signs = ir_op2(p, IR_XOR, denominator, numerator);
    if (!float_always_rounds_to_nearest(f)) {
        ir_value overflowed = ir_opk(p, IR_EQ, result, float_infinity(f));
        ir_value negative = float_is_negative(f, signs);
        ir_value too_small = ir_and(p, underflows, float_keeps_denormal_results(f));
        result = float_redirect(f, result, negative, too_small, overflowed);
    }
    result = ir_select(p, zero, float_pattern(f, 0), result);
    result = ir_select(p, infinite, float_pattern(f, float_infinity(f)), result);
    result = ir_or(p, result, float_sign(f, signs));
    result = ir_select(p, invalid, float_pattern(f, float_default_nan(f)), result);
    for (unsigned i = 1; i < 3; i++) {
        ir_value nan = ir_opk(p, IR_OR, v->src[i], float_least_normal(f) >> 1);
        result = ir_select(p, float_is_nan(f, v->src[i]), nan, result);
    }
    return result;
}

/* ---- Cube maps ---- */

enum {
    CUBE_FACE,
    CUBE_S,
    CUBE_T,
    CUBE_MAJOR,
};

/* What `op` is on the face of `axis`. */
static ir_value on_face(vector *v, unsigned axis, ir_value negative) {
    ir_program *p = v->p;
    const ir_value *xyz = v->src;
    switch (v->rule->op) {
    case CUBE_FACE: {
        ir_value positive_face = ir_f32(p, (float)(2 * axis));
        return ir_select(p, negative, ir_f32(p, (float)(2 * axis + 1)), positive_face);
    }
    case CUBE_S:
        if (axis == 0)
            return ir_select(p, negative, xyz[2], float_negate(&v->f, xyz[2]));
        return axis == 1 ? xyz[0] : ir_select(p, negative, float_negate(&v->f, xyz[0]), xyz[0]);
    case CUBE_T:
        if (axis == 1)
            return ir_select(p, negative, float_negate(&v->f, xyz[2]), xyz[2]);
        return float_negate(&v->f, xyz[1]);
    default: return xyz[axis];
    }
}

static ir_value cube(vector *v) {
    ir_program *p = v->p;
    ir_value sizes[3];
    ir_value faces[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        ir_value number = float_number(&v->f, v->src[axis]);
        sizes[axis] = ir_op1(p, IR_FABS, number);
        faces[axis] = on_face(v, axis, float_opk(p, IR_FLT, number, 0));
    }
    ir_value z_major = ir_op2(p, IR_FLE, sizes[0], sizes[2]);
    z_major = ir_and(p, z_major, ir_op2(p, IR_FLE, sizes[1], sizes[2]));
    ir_value result = ir_select(p, ir_op2(p, IR_FLE, sizes[0], sizes[1]), faces[1], faces[0]);
    result = ir_select(p, z_major, faces[2], result);
    if (v->rule->op != CUBE_MAJOR)
        return result;
    result = float_add(&v->f, result, result);
    /* Measured: it is never -0. */
    return v->f.exact ? ir_select(p, float_is_zero(&v->f, result), ir_u32(p, 0), result) : result;
}

/* clang-format off */
#define AND_PACKED(name, ...) \
    VECTOR_FLOATS(name, __VA_ARGS__), [ISA_V_PK_##name##_F16] = {__VA_ARGS__}
/* clang-format on */

const vector_rule vector_float_rules[ISA_OPCODE_COUNT] = {
    AND_PACKED(ADD, add, 0, 0, 0),
    VECTOR_SMALL_FLOATS(SUB, subtract, 0, 0, 0),
    VECTOR_SMALL_FLOATS(SUBREV, subtract_reversed, 0, 0, 0),
    AND_PACKED(MUL, multiply, 0, 0, 0),
    VECTOR_FLOATS(LDEXP, scale, VECTOR_SIGNED, 0, 0),
    [ISA_V_MUL_LEGACY_F32] = {multiply_legacy, 0, 0, 0},
    [ISA_V_MULLIT_F32] = {multiply_for_lighting, 0, 0, 0},

    [ISA_V_MAD_F32] = {multiply_add, 0, false, 0},
    [ISA_V_MAC_F32] = {multiply_add, 0, false, 0},
    [ISA_V_MADMK_F32] = {multiply_add, 0, false, 0},
    [ISA_V_MADAK_F32] = {multiply_add, 0, false, 0},
    [ISA_V_MAD_LEGACY_F32] = {multiply_add, 0, true, 0},
    [ISA_V_MAC_LEGACY_F32] = {multiply_add, 0, true, 0},
    AND_PACKED(FMA, fused, 0, 0, 0),
    VECTOR_SMALL_FLOATS(FMAC, fused, 0, 0, 0),
    VECTOR_SMALL_FLOATS(FMAMK, fused, 0, 0, 0),
    VECTOR_SMALL_FLOATS(FMAAK, fused, 0, 0, 0),
    [ISA_V_PK_FMAC_F16] = {fused, 0, 0, 0},
    [ISA_V_FMA_MIX_F32] = {fused_mixed, VECTOR_RAW, false, 0},
    [ISA_V_FMA_MIXLO_F16] = {fused_mixed, VECTOR_RAW, false, 0},
    [ISA_V_FMA_MIXHI_F16] = {fused_mixed, VECTOR_RAW, true, 0},

    AND_PACKED(MIN, extreme, 0, IR_FMIN, 0),
    AND_PACKED(MAX, extreme, 0, IR_FMAX, 0),
    VECTOR_SMALL_FLOATS(MIN3, extreme, 0, IR_FMIN, 0),
    VECTOR_SMALL_FLOATS(MAX3, extreme, 0, IR_FMAX, 0),
    VECTOR_SMALL_FLOATS(MED3, median, 0, 0, 0),

    [ISA_V_DIV_SCALE_F32] = {division_scale, 0, 0, 0},
    [ISA_V_DIV_SCALE_F64] = {division_scale, 0, 0, 0},
    [ISA_V_DIV_FMAS_F32] = {division_fma, 0, 0, 0},
    [ISA_V_DIV_FMAS_F64] = {division_fma, 0, 0, 0},
    VECTOR_FLOATS(DIV_FIXUP, division_fixup, 0, 0, 0),

    [ISA_V_CUBEID_F32] = {cube, 0, CUBE_FACE, 0},
    [ISA_V_CUBESC_F32] = {cube, 0, CUBE_S, 0},
    [ISA_V_CUBETC_F32] = {cube, 0, CUBE_T, 0},
    [ISA_V_CUBEMA_F32] = {cube, 0, CUBE_MAJOR, 0},
};
