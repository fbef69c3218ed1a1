/* Vector integer arithmetic and bit operations. */
#include "recompiler/lift/vector.h"

static bool is_narrow(const vector *v) {
    return v->l->info->dst == ISA_B16 || v->l->info->dst == ISA_PK_B16;
}

static ir_value move(vector *v) {
    return v->src[0];
}

static ir_value choose(vector *v) {
    return ir_select(v->p, v->src[2], v->src[1], v->src[0]);
}

static ir_value unary(vector *v) {
    return ir_op1(v->p, v->rule->op, v->src[0]);
}

static ir_value binary(vector *v) {
    return ir_op2(v->p, v->rule->op, v->src[0], v->src[1]);
}

static ir_value ternary(vector *v) {
    return ir_op2(v->p, v->rule->then, binary(v), v->src[2]);
}

static ir_value not_xor(vector *v) {
    return ir_not(v->p, binary(v));
}

static ir_value shift_16(vector *v) {
    return ir_op2(v->p, v->rule->op, v->src[0], ir_opk(v->p, IR_AND, v->src[1], 15));
}

/* `op` is the minimum and `then` the maximum. */
static ir_value median(vector *v) {
    ir_value low = binary(v);
    ir_value high = ir_op2(v->p, v->rule->then, v->src[0], v->src[1]);
    return ir_op2(v->p, v->rule->op, high, ir_op2(v->p, v->rule->then, low, v->src[2]));
}

/* ---- Sums and products, which the clamp bit saturates ---- */

static ir_value add_or_subtract(vector *v, ir_op op, ir_value a, ir_value b) {
    ir_program *p = v->p;
    ir_value carry = ir_bool(p, false);
    if (!v->clamp)
        return ir_op2(p, op, a, b);
    ir_value result = integer_with_carry(p, op, a, b, &carry);
    if (!vector_is_signed(v)) {
        result = ir_select(p, carry, ir_u32(p, op == IR_ADD ? UINT32_MAX : 0), result);
        return is_narrow(v) ? ir_opk(p, IR_UMIN, result, UINT16_MAX) : result;
    }
    if (is_narrow(v))
        return integer_clamp(p, result, INT16_MIN, INT16_MAX);
    ir_value limit = ir_opk(p, IR_XOR, ir_opk(p, IR_SAR, a, 31), INT32_MAX);
    return ir_select(p, integer_overflows(p, op, a, b, result), limit, result);
}

static ir_value sum(vector *v) {
    return add_or_subtract(v, v->rule->op, v->src[0], v->src[1]);
}

static ir_value sum_with_carry(vector *v) {
    ir_program *p = v->p;
    v->lane_bit = v->src[2] ? v->src[2] : ir_bool(p, false);
    ir_value result = integer_with_carry(p, v->rule->op, v->src[0], v->src[1], &v->lane_bit);
    if (!v->clamp)
        return result;
    return ir_select(p, v->lane_bit, ir_u32(p, v->rule->op == IR_ADD ? UINT32_MAX : 0), result);
}

static ir_value multiply_add_16(vector *v) {
    return add_or_subtract(v, IR_ADD, ir_op2(v->p, IR_MUL, v->src[0], v->src[1]), v->src[2]);
}

static ir_value extend(vector *v, ir_value word) {
    return vector_is_signed(v) ? integer_sign_extend(v->p, word) : ir_widen(v->p, word);
}

static ir_value wide_product(vector *v) {
    ir_value a = extend(v, v->src[0]);
    return ir_op2(v->p, IR_MUL, a, extend(v, v->src[1]));
}

static void keep_24_bits(vector *v) {
    for (unsigned i = 0; i < 2; i++)
        v->src[i] = vector_is_signed(v) ? ir_signed_bits(v->p, v->src[i], 0, 24)
                                        : ir_opk(v->p, IR_AND, v->src[i], 0xffffff);
}

static ir_value multiply_high_24(vector *v) {
    keep_24_bits(v);
    return binary(v);
}

static ir_value multiply_add_24(vector *v) {
    ir_program *p = v->p;
    keep_24_bits(v);
    ir_value addend = v->src[2] ? v->src[2] : ir_u32(p, 0);
    if (!v->clamp)
        return ir_add(p, ir_op2(p, IR_MUL, v->src[0], v->src[1]), addend);
    ir_value wide = wide_product(v);
    wide = ir_add(p, wide, extend(v, addend));
    if (vector_is_signed(v))
        wide = ir_opk(p, IR_SMIN, ir_opk(p, IR_SMAX, wide, (uint64_t)INT32_MIN), INT32_MAX);
    else
        wide = ir_opk(p, IR_UMIN, wide, UINT32_MAX);
    return ir_op1(p, IR_LOW, wide);
}

/* The lane's bit is bit 64 of the true sum: for the signed opcode its sign, as measured. */
static ir_value multiply_add_64(vector *v) {
    ir_program *p = v->p;
    ir_value product = wide_product(v);
    ir_value result = ir_add(p, product, v->src[2]);
    ir_value overflowed;
    ir_value limit = ir_u64(p, UINT64_MAX);
    if (vector_is_signed(v)) {
        overflowed = integer_overflows(p, IR_ADD, product, v->src[2], result);
        v->lane_bit = ir_op2(p, IR_XOR, overflowed, integer_is_negative(p, result));
        limit = ir_opk(p, IR_XOR, ir_opk(p, IR_SAR, product, 63), INT64_MAX);
    } else {
        overflowed = v->lane_bit = ir_op2(p, IR_ULT, result, product);
    }
    return v->clamp ? ir_select(p, overflowed, limit, result) : result;
}

/* ---- Bits ---- */

static ir_value lowest_one(vector *v) {
    return integer_lowest_one(v->p, v->src[0]);
}

static ir_value leading_bits(vector *v) {
    if (vector_is_signed(v))
        return integer_leading_signs(v->p, v->src[0]);
    return integer_leading_zeros(v->p, v->src[0]);
}

static ir_value count_bits(vector *v) {
    return ir_add(v->p, unary(v), v->src[1]);
}

static ir_value field(vector *v) {
    ir_value offset = ir_opk(v->p, IR_AND, v->src[1], 31);
    ir_value count = ir_opk(v->p, IR_AND, v->src[2], 31);
    return integer_field(v->p, v->src[0], offset, count, vector_is_signed(v));
}

static ir_value make_mask(vector *v) {
    return integer_mask(v->p, IR_B32, v->src[0], v->src[1]);
}

static ir_value blend_bits(vector *v) {
    ir_value chosen = ir_and(v->p, v->src[0], v->src[1]);
    return ir_or(v->p, chosen, ir_and(v->p, ir_not(v->p, v->src[0]), v->src[2]));
}

/* `op` is the logarithm of the unit that the third source counts. */
static ir_value align(vector *v) {
    ir_program *p = v->p;
    ir_value count = ir_opk(p, IR_SHL, v->src[2], v->rule->op);
    ir_value low = ir_op2(p, IR_SHR, v->src[1], count);
    ir_value rest = ir_not(p, count);
    return ir_or(p, low, ir_op2(p, IR_SHL, ir_opk(p, IR_SHL, v->src[0], 1), rest));
}

/* 0 to 7 pick a byte, 8 to 11 the sign of a 16-bit half, 12 is zero and the rest are all ones. */
static ir_value permuted_byte(vector *v, ir_value selector) {
    ir_program *p = v->p;
    ir_value is_byte = ir_opk(p, IR_ULT, selector, 8);
    ir_value sign_byte = ir_opk(p, IR_OR, ir_opk(p, IR_SHL, selector, 1), 1);
    ir_value place = ir_select(p, is_byte, selector, sign_byte);
    ir_value word = ir_select(p, ir_test_bit(p, place, 2), v->src[0], v->src[1]);
    ir_value offset = ir_opk(p, IR_SHL, ir_opk(p, IR_AND, place, 3), 3);
    ir_value byte = ir_op3(p, IR_UBFE, word, offset, ir_u32(p, 8));
    ir_value negative = ir_test_bit(p, byte, 7);
    ir_value not_zero = ir_not(p, ir_opk(p, IR_EQ, selector, 12));
    ir_value ones = ir_select(p, ir_opk(p, IR_ULT, selector, 12), negative, not_zero);
    return ir_select(p, is_byte, byte, ir_opk(p, IR_MUL, ir_from_bool(p, ones), 0xff));
}

static ir_value permute_bytes(vector *v) {
    ir_value result = ir_u32(v->p, 0);
    for (unsigned offset = 0; offset < 32; offset += 8) {
        ir_value byte = permuted_byte(v, ir_bits(v->p, v->src[2], offset, 8));
        result = ir_or(v->p, result, ir_opk(v->p, IR_SHL, byte, offset));
    }
    return result;
}

/* ---- Pixel arithmetic ---- */

static ir_value average_bytes(vector *v) {
    ir_program *p = v->p;
    ir_value differing = ir_op2(p, IR_XOR, v->src[0], v->src[1]);
    ir_value halved = ir_opk(p, IR_AND, ir_opk(p, IR_SHR, differing, 1), 0x7f7f7f7f);
    ir_value floor = ir_add(p, halved, ir_and(p, v->src[0], v->src[1]));
    return ir_add(p, floor, ir_opk(p, IR_AND, ir_and(p, differing, v->src[2]), 0x01010101));
}

/* The sum of absolute differences. `op` is the width of a part. With `then`, parts whose reference
 * is zero do not count. */
static ir_value differences(vector *v, ir_value a, ir_value reference) {
    ir_program *p = v->p;
    ir_value total = ir_u32(p, 0);
    for (unsigned offset = 0; offset < 32; offset += v->rule->op) {
        ir_value x = ir_bits(p, a, offset, v->rule->op);
        ir_value y = ir_bits(p, reference, offset, v->rule->op);
        ir_value high = ir_op2(p, IR_UMAX, x, y);
        ir_value difference = ir_op2(p, IR_SUB, high, ir_op2(p, IR_UMIN, x, y));
        if (v->rule->then)
            difference = ir_select(p, ir_opk(p, IR_EQ, y, 0), y, difference);
        total = ir_add(p, total, difference);
    }
    return total;
}

static ir_value sad(vector *v) {
    return add_or_subtract(v, IR_ADD, differences(v, v->src[0], v->src[1]), v->src[2]);
}

static ir_value sad_high(vector *v) {
    ir_value total = ir_opk(v->p, IR_SHL, differences(v, v->src[0], v->src[1]), 16);
    return add_or_subtract(v, IR_ADD, total, v->src[2]);
}

/* The four bytes of a 64-bit source that start at byte `index`. */
static ir_value window(ir_program *p, ir_value bytes, unsigned index) {
    return ir_op1(p, IR_LOW, ir_opk(p, IR_SHR, bytes, 8 * index));
}

static ir_value quad_sad_16(vector *v) {
    ir_program *p = v->p;
    ir_value sums[4];
    for (unsigned i = 0; i < 4; i++) {
        ir_value total = differences(v, window(p, v->src[0], i), v->src[1]);
        sums[i] = ir_add(p, total, ir_bits(p, window(p, v->src[2], 2 * i), 0, 16));
        sums[i] = v->clamp ? ir_opk(p, IR_UMIN, sums[i], UINT16_MAX) : sums[i];
    }
    ir_value low = integer_pack_halves(p, sums[0], sums[1]);
    return ir_op2(p, IR_PACK, low, integer_pack_halves(p, sums[2], sums[3]));
}

static ir_value quad_sad_32(vector *v) {
    lifter *l = v->l;
    const isa_instruction *in = l->instruction;
    ir_value bytes = lift_read(l, in->src[0], ISA_B64);
    ir_value reference = lift_read(l, in->src[1], ISA_B32);
    if (in->src[2] < ISA_VGPR0 || in->src[2] > ISA_VGPR0 + 252)
        lift_unsupported(l, "its third source must be four VGPRs");
    ir_value sums[4];
    for (unsigned i = 0; i < 4; i++) {
        ir_value total = differences(v, window(v->p, bytes, i), reference);
        sums[i] = add_or_subtract(v, IR_ADD, total, lift_read(l, in->src[2] + i, ISA_B32));
    }
    lift_write(l, in->dst, ir_vector(v->p, sums, 4));
    return IR_NONE;
}

/* ---- Packing ---- */

static ir_value pack_saturated(vector *v) {
    for (unsigned i = 0; i < 2; i++)
        v->src[i] = vector_is_signed(v) ? integer_clamp(v->p, v->src[i], INT16_MIN, INT16_MAX)
                                        : ir_opk(v->p, IR_UMIN, v->src[i], UINT16_MAX);
    return integer_pack_halves(v->p, v->src[0], v->src[1]);
}

static ir_value pack_bytes_saturated(vector *v) {
    ir_value low = integer_clamp(v->p, ir_signed_bits(v->p, v->src[0], 0, 16), 0, UINT8_MAX);
    ir_value high = integer_clamp(v->p, ir_signed_bits(v->p, v->src[0], 16, 16), 0, UINT8_MAX);
    return integer_insert(v->p, low, high, 8, 8);
}

/* clang-format off */
#define ORDERED(U, I) \
    [ISA_V_MIN_##U] = {binary, 0, IR_UMIN, 0}, \
    [ISA_V_MAX_##U] = {binary, 0, IR_UMAX, 0}, \
    [ISA_V_MIN3_##U] = {ternary, 0, IR_UMIN, IR_UMIN}, \
    [ISA_V_MAX3_##U] = {ternary, 0, IR_UMAX, IR_UMAX}, \
    [ISA_V_MED3_##U] = {median, 0, IR_UMIN, IR_UMAX}, \
    [ISA_V_MIN_##I] = {binary, VECTOR_SIGNED, IR_SMIN, 0}, \
    [ISA_V_MAX_##I] = {binary, VECTOR_SIGNED, IR_SMAX, 0}, \
    [ISA_V_MIN3_##I] = {ternary, VECTOR_SIGNED, IR_SMIN, IR_SMIN}, \
    [ISA_V_MAX3_##I] = {ternary, VECTOR_SIGNED, IR_SMAX, IR_SMAX}, \
    [ISA_V_MED3_##I] = {median, VECTOR_SIGNED, IR_SMIN, IR_SMAX}
#define AND_PACKED(name, ...) [ISA_V_##name] = {__VA_ARGS__}, [ISA_V_PK_##name] = {__VA_ARGS__}
#define SUMS(name, type, flags) \
    [ISA_V_##name##ADD_##type] = {sum, flags, IR_ADD, 0}, \
    [ISA_V_##name##SUB_##type] = {sum, flags, IR_SUB, 0}
/* clang-format on */

const vector_rule vector_integer_rules[ISA_OPCODE_COUNT] = {
    [ISA_V_MOV_B32] = {move, 0, 0, 0},
    [ISA_V_MOVRELS_B32] = {move, VECTOR_SOURCE_M0, 0, 0},
    [ISA_V_MOVRELD_B32] = {move, VECTOR_RESULT_M0, 0, 0},
    [ISA_V_MOVRELSD_B32] = {move, VECTOR_SOURCE_M0 | VECTOR_RESULT_M0, 0, 0},
    [ISA_V_MOVRELSD_2_B32] = {move, VECTOR_SOURCE_M0 | VECTOR_RESULT_M0 | VECTOR_SPLIT_M0, 0, 0},
    [ISA_V_CNDMASK_B32] = {choose, 0, 0, 0},

    [ISA_V_NOT_B32] = {unary, 0, IR_NOT, 0},
    [ISA_V_AND_B32] = {binary, 0, IR_AND, 0},
    [ISA_V_OR_B32] = {binary, 0, IR_OR, 0},
    [ISA_V_XOR_B32] = {binary, 0, IR_XOR, 0},
    [ISA_V_XNOR_B32] = {not_xor, 0, IR_XOR, 0},
    [ISA_V_OR3_B32] = {ternary, 0, IR_OR, IR_OR},
    [ISA_V_XOR3_B32] = {ternary, 0, IR_XOR, IR_XOR},
    [ISA_V_AND_OR_B32] = {ternary, 0, IR_AND, IR_OR},
    [ISA_V_LSHL_OR_B32] = {ternary, 0, IR_SHL, IR_OR},
    [ISA_V_LSHL_ADD_U32] = {ternary, 0, IR_SHL, IR_ADD},
    [ISA_V_ADD_LSHL_U32] = {ternary, 0, IR_ADD, IR_SHL},
    [ISA_V_ADD3_U32] = {ternary, 0, IR_ADD, IR_ADD},
    [ISA_V_XAD_U32] = {ternary, 0, IR_XOR, IR_ADD},

    [ISA_V_LSHLREV_B32] = {binary, VECTOR_REVERSED, IR_SHL, 0},
    [ISA_V_LSHRREV_B32] = {binary, VECTOR_REVERSED, IR_SHR, 0},
    [ISA_V_ASHRREV_I32] = {binary, VECTOR_REVERSED, IR_SAR, 0},
    [ISA_V_LSHLREV_B64] = {binary, VECTOR_REVERSED, IR_SHL, 0},
    [ISA_V_LSHRREV_B64] = {binary, VECTOR_REVERSED, IR_SHR, 0},
    [ISA_V_ASHRREV_I64] = {binary, VECTOR_REVERSED, IR_SAR, 0},
    AND_PACKED(LSHLREV_B16, shift_16, VECTOR_REVERSED, IR_SHL, 0),
    AND_PACKED(LSHRREV_B16, shift_16, VECTOR_REVERSED, IR_SHR, 0),
    AND_PACKED(ASHRREV_I16, shift_16, VECTOR_REVERSED | VECTOR_SIGNED, IR_SAR, 0),

    ORDERED(U32, I32),
    ORDERED(U16, I16),
    [ISA_V_PK_MIN_U16] = {binary, 0, IR_UMIN, 0},
    [ISA_V_PK_MAX_U16] = {binary, 0, IR_UMAX, 0},
    [ISA_V_PK_MIN_I16] = {binary, VECTOR_SIGNED, IR_SMIN, 0},
    [ISA_V_PK_MAX_I16] = {binary, VECTOR_SIGNED, IR_SMAX, 0},

    SUMS(, NC_U32, 0),
    SUMS(, NC_I32, VECTOR_SIGNED),
    SUMS(, NC_U16, 0),
    SUMS(, NC_I16, VECTOR_SIGNED),
    SUMS(PK_, U16, 0),
    SUMS(PK_, I16, VECTOR_SIGNED),
    [ISA_V_SUBREV_NC_U32] = {sum, VECTOR_REVERSED, IR_SUB, 0},
    [ISA_V_ADD_CO_U32] = {sum_with_carry, 0, IR_ADD, 0},
    [ISA_V_SUB_CO_U32] = {sum_with_carry, 0, IR_SUB, 0},
    [ISA_V_SUBREV_CO_U32] = {sum_with_carry, VECTOR_REVERSED, IR_SUB, 0},
    [ISA_V_ADD_CO_CI_U32] = {sum_with_carry, 0, IR_ADD, 0},
    [ISA_V_SUB_CO_CI_U32] = {sum_with_carry, 0, IR_SUB, 0},
    [ISA_V_SUBREV_CO_CI_U32] = {sum_with_carry, VECTOR_REVERSED, IR_SUB, 0},

    [ISA_V_MUL_LO_U32] = {binary, 0, IR_MUL, 0},
    [ISA_V_MUL_LO_I32] = {binary, 0, IR_MUL, 0},
    [ISA_V_MUL_HI_U32] = {binary, 0, IR_UMUL_HIGH, 0},
    [ISA_V_MUL_HI_I32] = {binary, 0, IR_SMUL_HIGH, 0},
    [ISA_V_MUL_U32_U24] = {multiply_add_24, 0, 0, 0},
    [ISA_V_MAD_U32_U24] = {multiply_add_24, 0, 0, 0},
    [ISA_V_MUL_I32_I24] = {multiply_add_24, VECTOR_SIGNED, 0, 0},
    [ISA_V_MAD_I32_I24] = {multiply_add_24, VECTOR_SIGNED, 0, 0},
    [ISA_V_MUL_HI_U32_U24] = {multiply_high_24, 0, IR_UMUL_HIGH, 0},
    [ISA_V_MUL_HI_I32_I24] = {multiply_high_24, VECTOR_SIGNED, IR_SMUL_HIGH, 0},
    AND_PACKED(MUL_LO_U16, binary, 0, IR_MUL, 0),
    AND_PACKED(MAD_U16, multiply_add_16, 0, 0, 0),
    AND_PACKED(MAD_I16, multiply_add_16, VECTOR_SIGNED, 0, 0),
    [ISA_V_MAD_U32_U16] = {multiply_add_16, 0, 0, 0},
    [ISA_V_MAD_I32_I16] = {multiply_add_16, VECTOR_SIGNED, 0, 0},
    [ISA_V_MAD_U64_U32] = {multiply_add_64, 0, 0, 0},
    [ISA_V_MAD_I64_I32] = {multiply_add_64, VECTOR_SIGNED, 0, 0},

    [ISA_V_BFREV_B32] = {unary, 0, IR_BIT_REVERSE, 0},
    [ISA_V_BCNT_U32_B32] = {count_bits, 0, IR_BIT_COUNT, 0},
    [ISA_V_FFBL_B32] = {lowest_one, 0, 0, 0},
    [ISA_V_FFBH_U32] = {leading_bits, 0, 0, 0},
    [ISA_V_FFBH_I32] = {leading_bits, VECTOR_SIGNED, 0, 0},
    [ISA_V_BFE_U32] = {field, 0, 0, 0},
    [ISA_V_BFE_I32] = {field, VECTOR_SIGNED, 0, 0},
    [ISA_V_BFM_B32] = {make_mask, 0, 0, 0},
    [ISA_V_BFI_B32] = {blend_bits, 0, 0, 0},
    [ISA_V_ALIGNBIT_B32] = {align, 0, 0, 0},
    [ISA_V_ALIGNBYTE_B32] = {align, 0, 3, 0},
    [ISA_V_PERM_B32] = {permute_bytes, 0, 0, 0},

    [ISA_V_LERP_U8] = {average_bytes, 0, 0, 0},
    [ISA_V_SAD_U8] = {sad, 0, 8, false},
    [ISA_V_SAD_U16] = {sad, 0, 16, false},
    [ISA_V_SAD_U32] = {sad, 0, 32, false},
    [ISA_V_SAD_HI_U8] = {sad_high, 0, 8, false},
    [ISA_V_MSAD_U8] = {sad, 0, 8, true},
    [ISA_V_QSAD_PK_U16_U8] = {quad_sad_16, 0, 8, false},
    [ISA_V_MQSAD_PK_U16_U8] = {quad_sad_16, 0, 8, true},
    [ISA_V_MQSAD_U32_U8] = {quad_sad_32, VECTOR_RAW, 8, true},

    [ISA_V_CVT_PK_U16_U32] = {pack_saturated, VECTOR_JOINS, 0, 0},
    [ISA_V_CVT_PK_I16_I32] = {pack_saturated, VECTOR_JOINS | VECTOR_SIGNED, 0, 0},
    [ISA_V_SAT_PK_U8_I16] = {pack_bytes_saturated, 0, 0, 0},
};
