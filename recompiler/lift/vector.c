/* Operands of the vector ALU: SDWA, op_sel, packed halves, and input and output modifiers. */
#include "recompiler/lift/vector.h"

enum {
    SDWA_WORD_0 = 4,
    SDWA_DWORD = 6,
};

enum {
    SDWA_PAD,
    SDWA_SIGN_EXTEND,
    SDWA_PRESERVE,
};

static bool is_float(isa_type type) {
    return type == ISA_F16 || type == ISA_F32 || type == ISA_F64;
}

static bool is_half(isa_type type) {
    return type == ISA_F16 || type == ISA_B16;
}

static isa_type element_type(isa_type type) {
    return type == ISA_PK_F16 ? ISA_F16 : type == ISA_PK_B16 ? ISA_B16 : type;
}

static unsigned sdwa_width(unsigned selection) {
    return selection < SDWA_WORD_0 ? 8 : selection < SDWA_DWORD ? 16 : 32;
}

static unsigned sdwa_offset(unsigned selection) {
    return selection < SDWA_DWORD ? selection % 4 * sdwa_width(selection) : 0;
}

static ir_value extract(ir_program *p, ir_value word, unsigned offset, unsigned width,
                        bool is_signed) {
    if (is_signed)
        return ir_signed_bits(p, word, offset, width);
    if (offset + width == 32)
        return ir_opk(p, IR_SHR, word, offset);
    return offset ? ir_bits(p, word, offset, width) : ir_opk(p, IR_AND, word, (1u << width) - 1);
}

/* ---- Sources ---- */

static ir_value with_modifiers(vector *v, ir_value x, isa_type type, bool abs, bool neg) {
    if (!abs && !neg)
        return x;
    if (is_float(type)) {
        float_unit f = float_unit_for(v->l, type);
        x = abs ? float_absolute(&f, x) : x;
        return neg ? float_negate(&f, x) : x;
    }
    /* v_cndmask and v_mov take them too, and must change no other bit. */
    if (type != ISA_B32)
        return x;
    x = abs ? ir_opk(v->p, IR_AND, x, 0x7fffffff) : x;
    return neg ? ir_opk(v->p, IR_XOR, x, 0x80000000) : x;
}

static ir_value half_of(vector *v, ir_value word, isa_type type, bool high) {
    return extract(v->p, word, high ? 16 : 0, 16, type == ISA_B16 && vector_is_signed(v));
}

static ir_value read_word(vector *v, unsigned index, ir_value *enabled) {
    lifter *l = v->l;
    unsigned operand = l->instruction->src[index];
    unsigned extension = l->instruction->alu.extension;
    bool dpp = index == 0 && (extension == ISA_DPP16 || extension == ISA_DPP8);
    ir_value word;
    if (index == 0 && (v->rule->flags & VECTOR_SOURCE_M0))
        word = vector_read_relative(l, operand, v->rule->flags, false);
    else
        word = dpp ? lift_get(l, operand) : lift_read(l, operand, l->info->src[index]);
    return dpp ? vector_read_dpp(l, word, enabled) : word;
}

static ir_value plain_source(vector *v, unsigned index, ir_value word) {
    const isa_alu_fields *alu = &v->l->instruction->alu;
    isa_type type = v->l->info->src[index];
    if (type == ISA_MASK)
        return word;
    if (alu->extension == ISA_SDWA && index < 2 && alu->src_sel[index] < SDWA_DWORD) {
        unsigned selection = alu->src_sel[index];
        word = extract(v->p, word, sdwa_offset(selection), sdwa_width(selection),
                       alu->sext >> index & 1);
    }
    if (is_half(type))
        word = half_of(v, word, type, alu->op_sel >> index & 1);
    return with_modifiers(v, word, type, alu->abs >> index & 1, alu->neg >> index & 1);
}

static ir_value packed_source(vector *v, unsigned index, ir_value word, bool high) {
    const isa_instruction *in = v->l->instruction;
    isa_type type = element_type(v->l->info->src[index]);
    /* v_pk_fmac_f16 is a VOP2, with no fields to choose halves. */
    if (in->encoding != ISA_VOP3P)
        return with_modifiers(v, half_of(v, word, type, high), type, in->alu.abs >> index & 1,
                              in->alu.neg >> index & 1);
    word = half_of(v, word, type, (high ? in->alu.op_sel_hi : in->alu.op_sel) >> index & 1);
    return with_modifiers(v, word, type, false, (high ? in->alu.neg_hi : in->alu.neg) >> index & 1);
}

/* ---- Results ---- */

static ir_value compute(vector *v) {
    const isa_alu_fields *alu = &v->l->instruction->alu;
    if (v->rule->flags & VECTOR_REVERSED) {
        ir_value first = v->src[0];
        v->src[0] = v->src[1];
        v->src[1] = first;
    }
    ir_value result = v->rule->compute(v);
    isa_type type = element_type(v->l->info->dst);
    if (!is_float(type) || (v->rule->flags & VECTOR_JOINS) || (!alu->omod && !alu->clamp))
        return result;
    float_unit f = float_unit_for(v->l, type);
    return float_output_modifiers(&f, result, alu->omod, alu->clamp);
}

static ir_value compute_packed(vector *v, const ir_value *words, unsigned count) {
    ir_value halves[2];
    for (unsigned half = 0; half < 2; half++) {
        for (unsigned i = 0; i < count; i++)
            v->src[i] = packed_source(v, i, words[i], half);
        halves[half] = compute(v);
    }
    ir_program *p = v->p;
    if (ir_is(p, halves[0], IR_PACK_HALVES) && ir_is(p, halves[1], IR_PACK_HALVES))
        return ir_op2(p, IR_PACK_HALVES, ir_arg(p, halves[0], 0), ir_arg(p, halves[1], 0));
    return integer_pack_halves(p, halves[0], halves[1]);
}

static ir_value old_result(vector *v) {
    if (v->rule->flags & VECTOR_RESULT_M0)
        return vector_read_relative(v->l, v->l->instruction->dst, v->rule->flags, true);
    return lift_read(v->l, v->l->instruction->dst, ISA_B32);
}

static ir_value place_sdwa(vector *v, ir_value result) {
    const isa_alu_fields *alu = &v->l->instruction->alu;
    unsigned offset = sdwa_offset(alu->dst_sel);
    unsigned width = sdwa_width(alu->dst_sel);
    if (width == 32)
        return is_half(v->l->info->dst) ? extract(v->p, result, 0, 16, false) : result;
    if (alu->dst_unused == SDWA_PRESERVE)
        return integer_insert(v->p, old_result(v), result, offset, width);
    result = extract(v->p, result, 0, width, alu->dst_unused == SDWA_SIGN_EXTEND);
    return ir_opk(v->p, IR_SHL, result, offset);
}

/* On gfx10 every 16-bit result leaves the other half of its register alone. */
static ir_value place_half(lifter *l, ir_value value, bool high) {
    return integer_insert(l->ir, lift_read(l, l->instruction->dst, ISA_B32), value, high ? 16 : 0,
                          16);
}

void vector_write_half(lifter *l, ir_value value, bool high) {
    lift_write(l, l->instruction->dst, place_half(l, value, high));
}

static void write_result(vector *v, ir_value result, ir_value enabled) {
    lifter *l = v->l;
    const isa_instruction *in = l->instruction;
    if (in->alu.extension == ISA_SDWA)
        result = place_sdwa(v, result);
    else if (is_half(l->info->dst))
        result = place_half(l, result, in->alu.op_sel & 8);
    if (enabled)
        result = ir_select(v->p, enabled, result, old_result(v));
    if (v->rule->flags & VECTOR_RESULT_M0)
        vector_write_relative(l, in->dst, v->rule->flags, true, result);
    else
        lift_write(l, in->dst, result);
}

static void run_rule(vector *v) {
    lifter *l = v->l;
    const isa_opcode_info *info = l->info;
    ir_value enabled = IR_NONE;
    ir_value words[3];
    unsigned count = 0;
    for (; count < 3 && info->src[count] != ISA_NONE; count++)
        words[count] = info->src[count] == ISA_MASK ? lift_read_mask(l, l->instruction->src[count])
                                                    : read_word(v, count, &enabled);
    ir_value result;
    if (element_type(info->src[0]) != info->src[0]) {
        result = compute_packed(v, words, count);
    } else {
        for (unsigned i = 0; i < count; i++)
            v->src[i] = plain_source(v, i, words[i]);
        result = compute(v);
    }
    if (result)
        write_result(v, result, enabled);
    if (v->lane_bit) {
        ir_value bit = enabled ? ir_and(v->p, enabled, v->lane_bit) : v->lane_bit;
        lift_write_mask(l, l->instruction->sdst, ir_and(v->p, lift_exec(l), bit));
    }
}

static vector_rule find_rule(lifter *l) {
    static const vector_rule *const tables[] = {vector_float_rules, vector_integer_rules,
                                                vector_conversion_rules, vector_function_rules,
                                                vector_lane_rules};
    if (l->info->encoding == ISA_VOPC)
        return vector_compare_rule(l->info);
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (tables[i][l->instruction->opcode].compute)
            return tables[i][l->instruction->opcode];
    lift_unsupported(l, "it has no meaning in a user shader");
}

void lift_vector(lifter *l) {
    vector_rule rule = find_rule(l);
    vector v = {.l = l, .p = l->ir, .rule = &rule, .clamp = l->instruction->alu.clamp};
    isa_type source = element_type(l->info->src[0]);
    isa_type type = is_float(source) ? source : element_type(l->info->dst);
    if (is_float(type))
        v.f = float_unit_for(l, type);
    if (rule.flags & VECTOR_RAW)
        rule.compute(&v);
    else
        run_rule(&v);
}
