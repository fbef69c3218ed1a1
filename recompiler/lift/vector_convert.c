/* Vector conversions between floats, integers and normalised integers. */
#include "recompiler/lift/vector.h"

static ir_value between_floats(vector *v) {
    float_unit to = float_unit_for(v->l, v->l->info->dst);
    return float_convert(&to, &v->f, v->src[0]);
}

/* ---- From integers ---- */

static ir_value integer_number(vector *v, ir_value integer) {
    if (v->f.precise || v->f.width == 64)
        return ir_op1(v->p, vector_is_signed(v) ? IR_S_TO_F64 : IR_U_TO_F64, integer);
    return ir_op1(v->p, vector_is_signed(v) ? IR_S_TO_F32 : IR_U_TO_F32, integer);
}

static ir_value from_integer(vector *v) {
    if (v->f.width == 32 && float_always_rounds_to_nearest(&v->f))
        v->f.precise = false;
    return float_round(&v->f, integer_number(v, v->src[0]));
}

/* `op` is the byte. */
static ir_value from_byte(vector *v) {
    return ir_op1(v->p, IR_U_TO_F32, ir_bits(v->p, v->src[0], 8u * v->rule->op, 8));
}

static ir_value from_sixteenths(vector *v) {
    ir_value whole = ir_op1(v->p, IR_S_TO_F32, ir_signed_bits(v->p, v->src[0], 0, 4));
    return float_opk(v->p, IR_FMUL, whole, 1.0 / 16);
}

/* ---- To integers, which saturate ---- */

/* A NaN becomes zero. */
static ir_value bounded(ir_program *p, ir_value number, double low, double high) {
    if (low < 0) {
        ir_value zero = float_constant(p, number, 0);
        number = ir_select(p, ir_op1(p, IR_IS_NAN, number), zero, number);
    }
    return float_opk(p, IR_FMIN, float_opk(p, IR_FMAX, number, low), high);
}

static ir_value truncate_to_32(ir_program *p, ir_value number, bool is_signed) {
    ir_op op = is_signed ? IR_F_TO_S32 : IR_F_TO_U32;
    double low = is_signed ? INT32_MIN : 0;
    uint32_t high = is_signed ? INT32_MAX : UINT32_MAX;
    if (ir_type_of(p, number) == IR_B64)
        return ir_op1(p, op, bounded(p, number, low, high));
    /* An f32 cannot hold the upper limit. */
    ir_value result = ir_op1(p, op, float_opk(p, IR_FMAX, number, low));
    ir_value beyond = ir_op2(p, IR_FLE, float_constant(p, number, high + 1.0), number);
    result = ir_select(p, beyond, ir_u32(p, high), result);
    if (!is_signed)
        return result;
    ir_value nan = ir_op1(p, IR_IS_NAN, number);
    return ir_select(p, nan, ir_u32(p, 0), result);
}

static ir_value to_integer(vector *v) {
    /* A denormal gives zero whether or not it is flushed. */
    v->f.exact = v->f.precise = false;
    ir_value number = float_number(&v->f, v->src[0]);
    if (v->f.width > 16)
        return truncate_to_32(v->p, number, vector_is_signed(v));
    if (vector_is_signed(v))
        return ir_op1(v->p, IR_F_TO_S32, bounded(v->p, number, INT16_MIN, INT16_MAX));
    return ir_op1(v->p, IR_F_TO_U32, bounded(v->p, number, 0, UINT16_MAX));
}

/* With `op`, it rounds halves up. Measured: a NaN saturates as an infinity would. */
static ir_value to_floor(vector *v) {
    ir_program *p = v->p;
    ir_value number = float_number(&v->f, v->src[0]);
    ir_value whole = ir_op1(p, IR_FLOOR, number);
    if (v->rule->op) {
        ir_value above = float_opk(p, IR_FADD, whole, 1);
        ir_value below_half = float_opk(p, IR_FLT, ir_op2(p, IR_FSUB, number, whole), 0.5);
        whole = ir_select(p, below_half, whole, above);
    }
    ir_value result = truncate_to_32(p, whole, true);
    if (!v->f.exact)
        return result;
    ir_value limit = ir_opk(p, IR_XOR, ir_opk(p, IR_SAR, v->src[0], 31), INT32_MAX);
    return ir_select(p, float_is_nan(&v->f, v->src[0]), limit, result);
}

static ir_value normalised(vector *v, ir_value x) {
    ir_program *p = v->p;
    bool is_signed = vector_is_signed(v);
    ir_value number = bounded(p, float_number(&v->f, x), is_signed ? -1 : 0, 1);
    number = float_opk(p, IR_FMUL, number, is_signed ? INT16_MAX : UINT16_MAX);
    return ir_op1(p, IR_F_TO_S32, ir_op1(p, IR_ROUND_EVEN, number));
}

static ir_value to_normalised(vector *v) {
    ir_value low = normalised(v, v->src[0]);
    return v->src[1] ? integer_pack_halves(v->p, low, normalised(v, v->src[1])) : low;
}

static ir_value to_byte(vector *v) {
    ir_program *p = v->p;
    ir_value number = bounded(p, float_number(&v->f, v->src[0]), 0, UINT8_MAX);
    ir_value byte = ir_op1(p, IR_F_TO_U32, ir_op1(p, IR_ROUND_EVEN, number));
    ir_value offset = ir_opk(p, IR_SHL, v->src[1], 3);
    ir_value kept = ir_and(p, v->src[2], ir_not(p, ir_op2(p, IR_SHL, ir_u32(p, 0xff), offset)));
    return ir_or(p, kept, ir_op2(p, IR_SHL, byte, offset));
}

/* ---- Pairs of halves ---- */

static ir_value pack_halves(vector *v) {
    for (unsigned i = 0; i < 2; i++)
        v->src[i] = float_output_modifiers(&v->f, float_pass(&v->f, v->src[i]), 0, v->clamp);
    return integer_pack_halves(v->p, v->src[0], v->src[1]);
}

static ir_value pack_toward_zero(vector *v) {
    for (unsigned i = 0; i < 2; i++)
        v->src[i] = float_output_modifiers(&v->f, v->src[i], 0, v->clamp);
    if (!v->f.exact)
        return ir_make(v->p, IR_PACK_HALVES, IR_VOID, 1, v->src, 2);
    float_unit half = float_unit_for(v->l, ISA_F16);
    half = float_toward_zero(&half);
    ir_value low = float_convert(&half, &v->f, v->src[0]);
    return integer_pack_halves(v->p, low, float_convert(&half, &v->f, v->src[1]));
}

const vector_rule vector_conversion_rules[ISA_OPCODE_COUNT] = {
    [ISA_V_CVT_F16_F32] = {between_floats, 0, 0, 0},
    [ISA_V_CVT_F32_F16] = {between_floats, 0, 0, 0},
    [ISA_V_CVT_F32_F64] = {between_floats, 0, 0, 0},
    [ISA_V_CVT_F64_F32] = {between_floats, 0, 0, 0},

    [ISA_V_CVT_F16_U16] = {from_integer, 0, 0, 0},
    [ISA_V_CVT_F32_U32] = {from_integer, 0, 0, 0},
    [ISA_V_CVT_F64_U32] = {from_integer, 0, 0, 0},
    [ISA_V_CVT_F16_I16] = {from_integer, VECTOR_SIGNED, 0, 0},
    [ISA_V_CVT_F32_I32] = {from_integer, VECTOR_SIGNED, 0, 0},
    [ISA_V_CVT_F64_I32] = {from_integer, VECTOR_SIGNED, 0, 0},
    [ISA_V_CVT_F32_UBYTE0] = {from_byte, 0, 0, 0},
    [ISA_V_CVT_F32_UBYTE1] = {from_byte, 0, 1, 0},
    [ISA_V_CVT_F32_UBYTE2] = {from_byte, 0, 2, 0},
    [ISA_V_CVT_F32_UBYTE3] = {from_byte, 0, 3, 0},
    [ISA_V_CVT_OFF_F32_I4] = {from_sixteenths, 0, 0, 0},

    [ISA_V_CVT_U16_F16] = {to_integer, 0, 0, 0},
    [ISA_V_CVT_U32_F32] = {to_integer, 0, 0, 0},
    [ISA_V_CVT_U32_F64] = {to_integer, 0, 0, 0},
    [ISA_V_CVT_I16_F16] = {to_integer, VECTOR_SIGNED, 0, 0},
    [ISA_V_CVT_I32_F32] = {to_integer, VECTOR_SIGNED, 0, 0},
    [ISA_V_CVT_I32_F64] = {to_integer, VECTOR_SIGNED, 0, 0},
    [ISA_V_CVT_FLR_I32_F32] = {to_floor, 0, false, 0},
    [ISA_V_CVT_RPI_I32_F32] = {to_floor, 0, true, 0},
    [ISA_V_CVT_PK_U8_F32] = {to_byte, 0, 0, 0},

    [ISA_V_CVT_NORM_U16_F16] = {to_normalised, 0, 0, 0},
    [ISA_V_CVT_NORM_I16_F16] = {to_normalised, VECTOR_SIGNED, 0, 0},
    [ISA_V_CVT_PKNORM_U16_F16] = {to_normalised, VECTOR_JOINS, 0, 0},
    [ISA_V_CVT_PKNORM_U16_F32] = {to_normalised, VECTOR_JOINS, 0, 0},
    [ISA_V_CVT_PKNORM_I16_F16] = {to_normalised, VECTOR_JOINS | VECTOR_SIGNED, 0, 0},
    [ISA_V_CVT_PKNORM_I16_F32] = {to_normalised, VECTOR_JOINS | VECTOR_SIGNED, 0, 0},
    [ISA_V_PACK_B32_F16] = {pack_halves, VECTOR_JOINS, 0, 0},
    [ISA_V_CVT_PKRTZ_F16_F32] = {pack_toward_zero, VECTOR_JOINS, 0, 0},
};
