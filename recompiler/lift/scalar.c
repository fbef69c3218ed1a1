/* The scalar ALU. */
#include "recompiler/lift/integer.h"

typedef struct scalar_rule scalar_rule;

typedef struct scalar {
    lifter *l;
    ir_program *p;
    const scalar_rule *rule;
    ir_value a, b; /* SOPK has its constant in `b`. */
} scalar;

enum scalar_flag {
    SETS_NONZERO = 1, /* SCC tells whether the result is not zero. */
    SIGNED = 2,
    NOT_A = 4,
    NOT_B = 8,
    NOT_RESULT = 16,
    TAKES_CARRY = 32,
    KEEPS_NEW_EXEC = 64,
};

struct scalar_rule {
    ir_value (*compute)(scalar *s); /* Returns the destination's value, if there is one. */
    uint8_t op;                     /* An ir_op, or what else the function says. */
    uint8_t flags;
};

static bool has(const scalar *s, unsigned flag) {
    return s->rule->flags & flag;
}

static ir_value scc(scalar *s) {
    return lift_get(s->l, ISA_SCC);
}

static ir_value set_scc(scalar *s, ir_value truth, ir_value result) {
    lift_set(s->l, ISA_SCC, truth);
    return result;
}

static ir_value old_destination(scalar *s) {
    return lift_read(s->l, s->l->instruction->dst, s->l->info->dst);
}

/* ---- Operations that may be given lane masks, and so work on one word at a time ---- */

typedef ir_value word_function(scalar *s, ir_value a, ir_value b);

static ir_value by_words(scalar *s, word_function *function, ir_value a, ir_value b) {
    ir_program *p = s->p;
    if (ir_type_of(p, a) == IR_B32)
        return function(s, a, b);
    ir_value words[2];
    for (unsigned i = 0; i < 2; i++) {
        ir_value word = ir_op1(p, i ? IR_HIGH : IR_LOW, a);
        words[i] = function(s, word, ir_op1(p, i ? IR_HIGH : IR_LOW, b));
    }
    return ir_op2(p, IR_PACK, words[0], words[1]);
}

static ir_value logic_word(scalar *s, ir_value a, ir_value b) {
    a = has(s, NOT_A) ? ir_not(s->p, a) : a;
    b = has(s, NOT_B) ? ir_not(s->p, b) : b;
    ir_value result = ir_op2(s->p, s->rule->op, a, b);
    return has(s, NOT_RESULT) ? ir_not(s->p, result) : result;
}

static ir_value unary_word(scalar *s, ir_value a, ir_value b) {
    (void)b;
    return ir_op1(s->p, s->rule->op, a);
}

static ir_value select_word(scalar *s, ir_value a, ir_value b) {
    return ir_select(s->p, scc(s), a, b);
}

static ir_value differing_bits(scalar *s, ir_value a, ir_value b) {
    return ir_op2(s->p, IR_XOR, a, b);
}

static ir_value logic(scalar *s) {
    return by_words(s, logic_word, s->a, s->b);
}

static ir_value unary(scalar *s) {
    return by_words(s, unary_word, s->a, s->a);
}

static ir_value choose(scalar *s) {
    return by_words(s, select_word, s->a, s->b);
}

static ir_value move_if(scalar *s) {
    return by_words(s, select_word, s->b ? s->b : s->a, old_destination(s));
}

static ir_value save_exec(scalar *s) {
    ir_value old = lift_read(s->l, ISA_EXEC_LO, s->l->info->dst);
    ir_value exec = by_words(s, logic_word, s->a, old);
    lift_write(s->l, s->l->instruction->dst, has(s, KEEPS_NEW_EXEC) ? exec : old);
    lift_write(s->l, ISA_EXEC_LO, exec);
    return set_scc(s, lift_nonzero(s->l, exec), IR_NONE);
}

static bool is_ballot(ir_program *p, ir_value value) {
    return ir_is(p, ir_is(p, value, IR_PACK) ? ir_arg(p, value, 0) : value, IR_BALLOT);
}

/* `op` is the orderings. */
static ir_value compare(scalar *s) {
    ir_program *p = s->p;
    unsigned orders = s->rule->op;
    bool equality = orders == ORDER_EQUAL || orders == (ORDER_LESS | ORDER_GREATER);
    bool masks =
        ir_equals(p, s->a, 0) || ir_equals(p, s->b, 0) || is_ballot(p, s->a) || is_ballot(p, s->b);
    if (!equality || !masks)
        return set_scc(s, integer_compare(p, orders, has(s, SIGNED), s->a, s->b), IR_NONE);
    ir_value differ = lift_nonzero(s->l, by_words(s, differing_bits, s->a, s->b));
    return set_scc(s, orders == ORDER_EQUAL ? ir_not(p, differ) : differ, IR_NONE);
}

/* ---- Arithmetic ---- */

static ir_value move(scalar *s) {
    return s->a ? s->a : s->b;
}

static ir_value binary(scalar *s) {
    return ir_op2(s->p, s->rule->op, s->a, s->b);
}

static ir_value with_carry(scalar *s) {
    ir_value carry = has(s, TAKES_CARRY) ? scc(s) : ir_bool(s->p, false);
    ir_value result = integer_with_carry(s->p, s->rule->op, s->a, s->b, &carry);
    return set_scc(s, carry, result);
}

static ir_value with_overflow(scalar *s) {
    ir_value result = binary(s);
    return set_scc(s, integer_overflows(s->p, s->rule->op, s->a, s->b, result), result);
}

static ir_value extreme(scalar *s) {
    bool least = s->rule->op == IR_SMIN || s->rule->op == IR_UMIN;
    unsigned order = least ? ORDER_LESS : ORDER_GREATER;
    ir_value first = integer_compare(s->p, order, has(s, SIGNED), s->a, s->b);
    return set_scc(s, first, binary(s));
}

static ir_value absolute(scalar *s) {
    ir_value value = s->b ? ir_op2(s->p, IR_SUB, s->a, s->b) : s->a;
    return ir_op2(s->p, IR_SMAX, value, ir_op2(s->p, IR_SUB, ir_u32(s->p, 0), value));
}

/* `op` is the shift. */
static ir_value shift_add(scalar *s) {
    ir_program *p = s->p;
    ir_value carry = ir_bool(p, false);
    ir_value sum =
        integer_with_carry(p, IR_ADD, ir_opk(p, IR_SHL, s->a, s->rule->op), s->b, &carry);
    ir_value lost = ir_not(p, ir_opk(p, IR_ULT, s->a, 1u << (32 - s->rule->op)));
    return set_scc(s, ir_or(p, carry, lost), sum);
}

/* ---- Bits ---- */

static ir_value source_bits(scalar *s) {
    return has(s, NOT_A) ? ir_not(s->p, s->a) : s->a;
}

static ir_value count_bits(scalar *s) {
    ir_program *p = s->p;
    ir_value counts = by_words(s, unary_word, source_bits(s), s->a);
    if (ir_type_of(p, counts) == IR_B32)
        return counts;
    ir_value low = ir_op1(p, IR_LOW, counts);
    return ir_add(p, low, ir_op1(p, IR_HIGH, counts));
}

static ir_value lowest_bit(scalar *s) {
    return integer_lowest_one(s->p, source_bits(s));
}

static ir_value leading_bits(scalar *s) {
    return has(s, SIGNED) ? integer_leading_signs(s->p, s->a) : integer_leading_zeros(s->p, s->a);
}

static ir_value reverse_64(scalar *s) {
    ir_value words = unary(s);
    ir_value low = ir_op1(s->p, IR_HIGH, words);
    return ir_op2(s->p, IR_PACK, low, ir_op1(s->p, IR_LOW, words));
}

/* `op` is the width. */
static ir_value sign_extend(scalar *s) {
    return ir_signed_bits(s->p, s->a, 0, s->rule->op);
}

static ir_type result_type(const scalar *s) {
    return s->l->info->dst == ISA_B64 ? IR_B64 : IR_B32;
}

static ir_value set_bit(scalar *s) {
    ir_value bit = ir_op2(s->p, IR_SHL, ir_constant(s->p, result_type(s), 1), s->a);
    return by_words(s, logic_word, old_destination(s), bit);
}

static ir_value test_bit(scalar *s) {
    ir_value bit = ir_opk(s->p, IR_AND, binary(s), 1);
    ir_value clear = ir_opk(s->p, IR_EQ, bit, 0);
    return set_scc(s, has(s, NOT_RESULT) ? clear : ir_not(s->p, clear), IR_NONE);
}

static ir_value make_mask(scalar *s) {
    return integer_mask(s->p, result_type(s), s->a, s->b);
}

static ir_value field(scalar *s) {
    ir_value offset = ir_bits(s->p, s->b, 0, result_type(s) == IR_B64 ? 6 : 5);
    return integer_field(s->p, s->a, offset, ir_bits(s->p, s->b, 16, 7), has(s, SIGNED));
}

/* `op` has a bit for each source that gives its high half. */
static ir_value pack(scalar *s) {
    ir_value low = ir_opk(s->p, IR_SHR, s->a, s->rule->op & 1 ? 16 : 0);
    return integer_pack_halves(s->p, low, ir_opk(s->p, IR_SHR, s->b, s->rule->op & 2 ? 16 : 0));
}

/* One step of gathering or spreading bits. */
static ir_value smear(ir_program *p, ir_value value, ir_op shift, unsigned count, uint64_t mask) {
    return ir_opk(p, IR_AND, ir_or(p, value, ir_opk(p, shift, value, count)), mask);
}

static ir_value quad_mask(scalar *s) {
    ir_program *p = s->p;
    ir_value bits = result_type(s) == IR_B64 ? s->a : ir_widen(p, s->a);
    bits = smear(p, bits, IR_SHR, 1, 0x5555555555555555);
    bits = smear(p, bits, IR_SHR, 2, 0x1111111111111111);
    bits = smear(p, bits, IR_SHR, 3, 0x0303030303030303);
    bits = smear(p, bits, IR_SHR, 6, 0x000f000f000f000f);
    bits = smear(p, bits, IR_SHR, 12, 0x000000ff000000ff);
    bits = smear(p, bits, IR_SHR, 24, 0xffff);
    return result_type(s) == IR_B64 ? bits : ir_op1(p, IR_LOW, bits);
}

static ir_value replicate_bits(scalar *s) {
    ir_program *p = s->p;
    ir_value bits = smear(p, ir_widen(p, s->a), IR_SHL, 16, 0x0000ffff0000ffff);
    bits = smear(p, bits, IR_SHL, 8, 0x00ff00ff00ff00ff);
    bits = smear(p, bits, IR_SHL, 4, 0x0f0f0f0f0f0f0f0f);
    bits = smear(p, bits, IR_SHL, 2, 0x3333333333333333);
    bits = smear(p, bits, IR_SHL, 1, 0x5555555555555555);
    return ir_opk(p, IR_MUL, bits, 3);
}

/* ---- The wave's state ---- */

enum {
    RELATIVE_SOURCE = 1,
    RELATIVE_DESTINATION = 2,
};

/* `op` says which operands M0 indexes. With both, each has its own field of it. */
static ir_value move_relative(scalar *s) {
    lifter *l = s->l;
    ir_program *p = s->p;
    unsigned sides = s->rule->op;
    bool both = sides == (RELATIVE_SOURCE | RELATIVE_DESTINATION);
    ir_value m0 = lift_get(l, ISA_M0);
    ir_value from = both ? ir_bits(p, m0, 0, 10) : m0;
    ir_value to = both ? ir_bits(p, m0, 16, 10) : m0;
    unsigned count = result_type(s) == IR_B64 ? 2 : 1;
    ir_value words[2];
    for (unsigned i = 0; i < count; i++) {
        if (sides & RELATIVE_SOURCE)
            words[i] = lift_read_indexed(l, l->instruction->src[0] + i, ISA_SGPR_COUNT, from, i);
        else
            words[i] = count == 1 ? s->a : ir_op1(p, i ? IR_HIGH : IR_LOW, s->a);
    }
    for (unsigned i = 0; i < count; i++) {
        if (sides & RELATIVE_DESTINATION)
            lift_write_indexed(l, l->instruction->dst + i, ISA_SGPR_COUNT, to, words[i]);
        else
            lift_write(l, l->instruction->dst + i, words[i]);
    }
    return IR_NONE;
}

static ir_value next_address(scalar *s) {
    return lift_next_address(s->l);
}

static ir_value get_register(scalar *s) {
    return lift_get_hardware_register(s->l);
}

static ir_value set_register(scalar *s) {
    lift_set_hardware_register(s->l, s->a);
    return IR_NONE;
}

/* A result is ready as soon as it is used, so only the order of stores is left to wait for. */
static ir_value wait_for_stores(scalar *s) {
    ir_op0(s->p, IR_FENCE, IR_FENCE_GLOBAL);
    return IR_NONE;
}

static ir_value nothing(scalar *s) {
    (void)s;
    return IR_NONE;
}

/* clang-format off */
#define BOTH(name, ...) [ISA_S_##name##_B32] = {__VA_ARGS__}, [ISA_S_##name##_B64] = {__VA_ARGS__}
#define LOGIC(name, op, flags) \
    BOTH(name, logic, op, (flags) | SETS_NONZERO), BOTH(name##_SAVEEXEC, save_exec, op, flags)
#define COMPARE(name, orders) \
    [ISA_S_CMP_##name##_I32] = {compare, orders, SIGNED}, \
    [ISA_S_CMP_##name##_U32] = {compare, orders, 0}, \
    [ISA_S_CMPK_##name##_I32] = {compare, orders, SIGNED}, \
    [ISA_S_CMPK_##name##_U32] = {compare, orders, 0}
/* clang-format on */

static const scalar_rule rules[ISA_OPCODE_COUNT] = {
    BOTH(MOV, move, 0, 0),
    BOTH(CMOV, move_if, 0, 0),
    BOTH(CSELECT, choose, 0, 0),
    [ISA_S_MOVK_I32] = {move, 0, SIGNED},
    [ISA_S_CMOVK_I32] = {move_if, 0, SIGNED},

    BOTH(NOT, unary, IR_NOT, SETS_NONZERO),
    BOTH(WQM, unary, IR_WHOLE_QUADS, SETS_NONZERO),
    LOGIC(AND, IR_AND, 0),
    LOGIC(OR, IR_OR, 0),
    LOGIC(XOR, IR_XOR, 0),
    LOGIC(ANDN2, IR_AND, NOT_B),
    LOGIC(ORN2, IR_OR, NOT_B),
    LOGIC(NAND, IR_AND, NOT_RESULT),
    LOGIC(NOR, IR_OR, NOT_RESULT),
    LOGIC(XNOR, IR_XOR, NOT_RESULT),
    BOTH(ANDN1_SAVEEXEC, save_exec, IR_AND, NOT_A),
    BOTH(ORN1_SAVEEXEC, save_exec, IR_OR, NOT_A),
    BOTH(ANDN1_WREXEC, save_exec, IR_AND, NOT_A | KEEPS_NEW_EXEC),
    BOTH(ANDN2_WREXEC, save_exec, IR_AND, NOT_B | KEEPS_NEW_EXEC),

    COMPARE(EQ, ORDER_EQUAL),
    COMPARE(LG, ORDER_LESS | ORDER_GREATER),
    COMPARE(GT, ORDER_GREATER),
    COMPARE(GE, ORDER_GREATER | ORDER_EQUAL),
    COMPARE(LT, ORDER_LESS),
    COMPARE(LE, ORDER_LESS | ORDER_EQUAL),
    [ISA_S_CMP_EQ_U64] = {compare, ORDER_EQUAL, 0},
    [ISA_S_CMP_LG_U64] = {compare, ORDER_LESS | ORDER_GREATER, 0},

    [ISA_S_ADD_U32] = {with_carry, IR_ADD, 0},
    [ISA_S_SUB_U32] = {with_carry, IR_SUB, 0},
    [ISA_S_ADDC_U32] = {with_carry, IR_ADD, TAKES_CARRY},
    [ISA_S_SUBB_U32] = {with_carry, IR_SUB, TAKES_CARRY},
    [ISA_S_ADD_I32] = {with_overflow, IR_ADD, 0},
    [ISA_S_SUB_I32] = {with_overflow, IR_SUB, 0},
    [ISA_S_ADDK_I32] = {with_overflow, IR_ADD, SIGNED},
    [ISA_S_MUL_I32] = {binary, IR_MUL, 0},
    [ISA_S_MULK_I32] = {binary, IR_MUL, SIGNED},
    [ISA_S_MUL_HI_U32] = {binary, IR_UMUL_HIGH, 0},
    [ISA_S_MUL_HI_I32] = {binary, IR_SMUL_HIGH, 0},
    [ISA_S_MIN_I32] = {extreme, IR_SMIN, SIGNED},
    [ISA_S_MIN_U32] = {extreme, IR_UMIN, 0},
    [ISA_S_MAX_I32] = {extreme, IR_SMAX, SIGNED},
    [ISA_S_MAX_U32] = {extreme, IR_UMAX, 0},
    [ISA_S_ABS_I32] = {absolute, 0, SETS_NONZERO},
    [ISA_S_ABSDIFF_I32] = {absolute, 0, SETS_NONZERO},
    [ISA_S_LSHL1_ADD_U32] = {shift_add, 1, 0},
    [ISA_S_LSHL2_ADD_U32] = {shift_add, 2, 0},
    [ISA_S_LSHL3_ADD_U32] = {shift_add, 3, 0},
    [ISA_S_LSHL4_ADD_U32] = {shift_add, 4, 0},

    BOTH(LSHL, binary, IR_SHL, SETS_NONZERO),
    BOTH(LSHR, binary, IR_SHR, SETS_NONZERO),
    [ISA_S_ASHR_I32] = {binary, IR_SAR, SETS_NONZERO},
    [ISA_S_ASHR_I64] = {binary, IR_SAR, SETS_NONZERO},
    BOTH(BCNT0_I32, count_bits, IR_BIT_COUNT, NOT_A | SETS_NONZERO),
    BOTH(BCNT1_I32, count_bits, IR_BIT_COUNT, SETS_NONZERO),
    BOTH(FF0_I32, lowest_bit, 0, NOT_A),
    BOTH(FF1_I32, lowest_bit, 0, 0),
    BOTH(FLBIT_I32, leading_bits, 0, 0),
    [ISA_S_FLBIT_I32] = {leading_bits, 0, SIGNED},
    [ISA_S_FLBIT_I32_I64] = {leading_bits, 0, SIGNED},
    [ISA_S_BREV_B32] = {unary, IR_BIT_REVERSE, 0},
    [ISA_S_BREV_B64] = {reverse_64, IR_BIT_REVERSE, 0},
    [ISA_S_SEXT_I32_I8] = {sign_extend, 8, 0},
    [ISA_S_SEXT_I32_I16] = {sign_extend, 16, 0},
    BOTH(BITSET0, set_bit, IR_AND, NOT_B),
    BOTH(BITSET1, set_bit, IR_OR, 0),
    BOTH(BITCMP0, test_bit, IR_SHR, NOT_RESULT),
    BOTH(BITCMP1, test_bit, IR_SHR, 0),
    BOTH(BFM, make_mask, 0, 0),
    [ISA_S_BFE_U32] = {field, 0, SETS_NONZERO},
    [ISA_S_BFE_U64] = {field, 0, SETS_NONZERO},
    [ISA_S_BFE_I32] = {field, 0, SIGNED | SETS_NONZERO},
    [ISA_S_BFE_I64] = {field, 0, SIGNED | SETS_NONZERO},
    [ISA_S_PACK_LL_B32_B16] = {pack, 0, 0},
    [ISA_S_PACK_LH_B32_B16] = {pack, 2, 0},
    [ISA_S_PACK_HH_B32_B16] = {pack, 3, 0},
    BOTH(QUADMASK, quad_mask, 0, SETS_NONZERO),
    [ISA_S_BITREPLICATE_B64_B32] = {replicate_bits, 0, 0},

    BOTH(MOVRELS, move_relative, RELATIVE_SOURCE, 0),
    BOTH(MOVRELD, move_relative, RELATIVE_DESTINATION, 0),
    [ISA_S_MOVRELSD_2_B32] = {move_relative, RELATIVE_SOURCE | RELATIVE_DESTINATION, 0},
    [ISA_S_GETPC_B64] = {next_address, 0, 0},
    [ISA_S_GETREG_B32] = {get_register, 0, 0},
    [ISA_S_SETREG_B32] = {set_register, 0, 0},
    [ISA_S_SETREG_IMM32_B32] = {set_register, 0, 0},
    [ISA_S_WAITCNT_VSCNT] = {wait_for_stores, 0, 0},
    [ISA_S_WAITCNT_VMCNT] = {nothing, 0, 0},
    [ISA_S_WAITCNT_EXPCNT] = {nothing, 0, 0},
    [ISA_S_WAITCNT_LGKMCNT] = {nothing, 0, 0},
    [ISA_S_VERSION] = {nothing, 0, 0},
};

void lift_scalar(lifter *l) {
    const isa_instruction *in = l->instruction;
    scalar s = {.l = l, .p = l->ir, .rule = &rules[in->opcode]};
    if (!s.rule->compute)
        lift_unsupported(l, "it has no meaning in a user shader");
    if (l->info->src[0] != ISA_NONE)
        s.a = lift_read(l, in->src[0], l->info->src[0]);
    if (l->info->src[1] != ISA_NONE)
        s.b = lift_read(l, in->src[1], l->info->src[1]);
    if (in->encoding == ISA_SOPK)
        s.b = ir_u32(s.p, has(&s, SIGNED) ? (uint32_t)(int16_t)in->simm16 : in->simm16);

    ir_value result = s.rule->compute(&s);
    if (has(&s, SETS_NONZERO))
        lift_set(l, ISA_SCC, lift_nonzero(l, result));
    if (result)
        lift_write(l, in->dst, result);
}
