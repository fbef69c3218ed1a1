/* Disassembly of vector ALU, interpolation and export instructions. */
#include "recompiler/isa/text.h"

static bool is_mixed_precision(const isa_text *text) {
    return text->instruction->encoding == ISA_VOP3P && text->info->src[0] == ISA_F16;
}

static const char *suffix(const isa_text *text) {
    const isa_instruction *instruction = text->instruction;
    if (instruction->alu.extension != ISA_PLAIN)
        return text->info->dst == ISA_NONE && text->info->sdst == ISA_NONE ? ""
               : instruction->alu.extension == ISA_SDWA                    ? "_sdwa"
                                                                           : "_dpp";
    if (text->info->flags & ISA_SHORT_ONLY || text->info->encoding == ISA_VOP3 ||
        text->info->encoding == ISA_VOP3P ||
        (text->info->dst == ISA_NONE && text->info->sdst == ISA_NONE))
        return "";
    return instruction->encoding == ISA_VOP3 ? "_e64" : "_e32";
}

static void print_source(isa_text *text, unsigned index) {
    const isa_instruction *instruction = text->instruction;
    const isa_alu_fields *alu = &instruction->alu;
    unsigned operand = instruction->src[index];
    isa_type type = text->info->src[index];
    if (operand == ISA_NO_OPERAND || (index == 2 && text->info->flags & ISA_ACCUMULATES))
        return;
    isa_text_separate(text);
    if (text->info->flags & ISA_LITERAL_SRC0 << index) {
        isa_text_print(text, "0x%x",
                       type == ISA_F16 ? instruction->literal & 0xffff : instruction->literal);
        return;
    }
    /* v_fma_mix keeps abs in the field that packed opcodes use for neg_hi. */
    bool mixed = is_mixed_precision(text);
    bool abs = (mixed ? alu->neg_hi : alu->abs) >> index & 1;
    bool neg = (mixed || instruction->encoding != ISA_VOP3P) && alu->neg >> index & 1;
    bool sext = alu->sext >> index & 1;
    /* LLVM's name for the neg bit of an integer beside a float, as in v_ldexp. */
    if (neg && text->info->src[0] >= ISA_F16 && type < ISA_F16) {
        neg = false;
        sext = true;
    }
    uint64_t bits = 0;
    bool named_neg = neg && !abs && isa_constant(instruction, operand, type, &bits);
    isa_text_print(text, "%s%s%s", sext ? "sext(" : "",
                   named_neg ? "neg("
                   : neg     ? "-"
                             : "",
                   abs ? "|" : "");
    isa_text_value(text, operand, type, isa_type_words(type, text->wave_size));
    isa_text_print(text, "%s%s%s", abs ? "|" : "", named_neg ? ")" : "", sext ? ")" : "");
}

static void print_interpolation_sources(isa_text *text) {
    static const char *const parameters[] = {"p10", "p20", "p0"};
    const isa_alu_fields *alu = &text->instruction->alu;
    if (text->info->src[0] != ISA_NONE)
        print_source(text, 0);
    else if (alu->parameter < 3)
        isa_text_print(text, ", %s", parameters[alu->parameter]);
    else
        isa_text_print(text, ", invalid_param_%u", alu->parameter);
    isa_text_print(text, ", attr%u.%c", alu->attribute, "xyzw"[alu->channel]);
    print_source(text, 2);
    isa_text_flag(text, alu->high, "high");
}

static void print_list(isa_text *text, const char *name, uint32_t packed, unsigned count,
                       unsigned width) {
    isa_text_print(text, " %s:[", name);
    for (unsigned i = 0; i < count; i++)
        isa_text_print(text, i ? ",%u" : "%u", packed >> (i * width) & ((1u << width) - 1));
    isa_text_print(text, "]");
}

static void print_bits(isa_text *text, const char *name, unsigned bits, unsigned count,
                       unsigned usual) {
    if ((bits ^ usual) & ((1u << count) - 1))
        print_list(text, name, bits, count, 1);
}

static void print_half_selectors(isa_text *text) {
    const isa_instruction *instruction = text->instruction;
    const isa_alu_fields *alu = &instruction->alu;
    unsigned sources = text->info->src[2] == ISA_NONE ? 2 : 3;
    if (instruction->opcode == ISA_V_PERMLANE16_B32 ||
        instruction->opcode == ISA_V_PERMLANEX16_B32) {
        print_bits(text, "op_sel", alu->op_sel, 2, 0);
    } else if (instruction->encoding == ISA_VOP3) {
        unsigned bits =
            sources == 3 ? alu->op_sel : (alu->op_sel & 3u) | (alu->op_sel >> 3 & 1u) << 2;
        print_bits(text, "op_sel", bits, sources + 1, 0);
    } else if (is_mixed_precision(text)) {
        print_bits(text, "op_sel", alu->op_sel, sources, 0);
        print_bits(text, "op_sel_hi", alu->op_sel_hi, sources, 0);
    } else if (instruction->encoding == ISA_VOP3P) {
        print_bits(text, "op_sel", alu->op_sel, sources, 0);
        print_bits(text, "op_sel_hi", alu->op_sel_hi, sources, 7);
        print_bits(text, "neg_lo", alu->neg, sources, 0);
        print_bits(text, "neg_hi", alu->neg_hi, sources, 0);
    }
}

static void print_sdwa(isa_text *text) {
    static const char *const parts[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                        "WORD_0", "WORD_1", "DWORD"};
    static const char *const unused[] = {"PAD", "SEXT", "PRESERVE"};
    const isa_alu_fields *alu = &text->instruction->alu;
    if (text->info->dst != ISA_NONE)
        isa_text_print(text, " dst_sel:%s dst_unused:UNUSED_%s", parts[alu->dst_sel],
                       unused[alu->dst_unused]);
    for (unsigned i = 0; i < 2; i++)
        if (text->info->src[i] != ISA_NONE)
            isa_text_print(text, " src%u_sel:%s", i, parts[alu->src_sel[i]]);
}

static void print_dpp16(isa_text *text) {
    static const char *const rows[16] = {"row_shl", "row_shr", "row_ror", [5] = "row_share",
                                         "row_xmask"};
    const isa_alu_fields *alu = &text->instruction->alu;
    unsigned control = alu->dpp_ctrl;
    if (control < 0x100)
        print_list(text, "quad_perm", control, 4, 2);
    else if (control == 0x140 || control == 0x141)
        isa_text_print(text, control == 0x140 ? " row_mirror" : " row_half_mirror");
    else if (rows[control >> 4 & 15])
        isa_text_print(text, " %s:%u", rows[control >> 4 & 15], control & 15);
    else
        isa_text_print(text, " /* dpp_ctrl 0x%x is not in this instruction set */", control);
    isa_text_print(text, " row_mask:0x%x bank_mask:0x%x", alu->row_mask, alu->bank_mask);
    isa_text_flag(text, alu->bound_ctrl, "bound_ctrl:1");
}

void isa_text_vector(isa_text *text) {
    static const char *const output_modifiers[] = {"", " mul:2", " mul:4", " div:2"};
    const isa_instruction *instruction = text->instruction;
    const isa_alu_fields *alu = &instruction->alu;
    isa_text_print(text, "%s", suffix(text));
    isa_text_operand(text, instruction->dst, text->info->dst);
    if (!(text->info->flags & ISA_WRITES_EXEC))
        isa_text_operand(text, instruction->sdst, ISA_MASK);
    if (text->info->flags & ISA_INTERPOLATES)
        print_interpolation_sources(text);
    else
        for (unsigned i = 0; i < 3; i++)
            print_source(text, i);
    print_half_selectors(text);
    isa_text_flag(text, alu->clamp, "clamp");
    isa_text_print(text, "%s", output_modifiers[alu->omod]);
    if (alu->extension == ISA_SDWA)
        print_sdwa(text);
    else if (alu->extension == ISA_DPP16)
        print_dpp16(text);
    else if (alu->extension == ISA_DPP8)
        print_list(text, "dpp8", alu->dpp_ctrl, 8, 3);
    isa_text_flag(text, alu->fetch_inactive, "fi:1");
}

static void print_export_target(isa_text *text, unsigned target) {
    if (target < 8)
        isa_text_print(text, " mrt%u", target);
    else if (target == 8 || target == 9)
        isa_text_print(text, target == 8 ? " mrtz" : " null");
    else if (target >= 12 && target <= 16)
        isa_text_print(text, " pos%u", target - 12);
    else if (target == 20)
        isa_text_print(text, " prim");
    else if (target >= 32)
        isa_text_print(text, " param%u", target - 32);
    else
        isa_text_print(text, " invalid_target_%u", target);
}

void isa_text_export(isa_text *text) {
    const isa_export_fields *fields = &text->instruction->exp;
    print_export_target(text, fields->target);
    for (unsigned i = 0; i < 4; i++) {
        isa_text_separate(text);
        if (fields->enable >> i & 1)
            isa_text_value(text, fields->src[fields->compressed ? i / 2 : i], ISA_B32, 1);
        else
            isa_text_print(text, "off");
    }
    isa_text_flag(text, fields->done, "done");
    isa_text_flag(text, fields->compressed, "compr");
    isa_text_flag(text, fields->valid_mask, "vm");
}
