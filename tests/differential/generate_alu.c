/* ALU instructions with random operands, forms and modifiers. */
#include "tests/differential/generator.h"

#define NONE ISA_NO_OPERAND

enum {
    SDWA_DWORD = 6
};

static bool named_any(isa_opcode opcode, const char *const *texts) {
    for (; *texts; texts++)
        if (named(opcode, *texts))
            return true;
    return false;
}

#define NAMED_ANY(opcode, ...) named_any(opcode, (const char *const[]){__VA_ARGS__, NULL})

bool is_approximate(isa_opcode opcode) {
    return NAMED_ANY(opcode, "v_rcp", "v_rsq", "v_sqrt", "v_exp", "v_log", "v_sin", "v_cos") ||
           (named(opcode, "ds_add") && is_float(opcode));
}

bool is_float(isa_opcode opcode) {
    return NAMED_ANY(opcode, "_f16", "_f32", "_f64", "atomic_f", "format");
}

bool is_cross_lane(isa_opcode opcode) {
    return NAMED_ANY(opcode, "lane", "mbcnt", "permute", "swizzle", "exec", "append", "consume",
                     "addtid") ||
           (isa_opcodes[opcode].encoding == ISA_SMEM && isa_opcodes[opcode].src[0] != ISA_NONE);
}

bool can_generate(isa_opcode opcode) {
    const isa_opcode_info *info = &isa_opcodes[opcode];
    if (info->flags & (ISA_BRANCH | ISA_INDIRECT | ISA_END | ISA_PRIVILEGED | ISA_INTERPOLATES) ||
        info->encoding == ISA_MIMG || info->encoding == ISA_EXPORT)
        return false;
    return !NAMED_ANY(opcode, "barrier", "sendmsg", "gws", "ordered", "time", "waveid");
}

static bool is_float_type(isa_type type) {
    return type == ISA_F16 || type == ISA_F32 || type == ISA_F64 || type == ISA_PK_F16;
}

static unsigned words_of(const generator *g, isa_type type) {
    return isa_type_words(type, g->program->wave_size);
}

static unsigned scalar_source(generator *g, isa_type type, bool may_be_literal) {
    unsigned words = words_of(g, type);
    unsigned choice = below(g, 16);
    bool is_plain = !g->ordinary_values || !is_float_type(type);
    if (choice < 2 && is_plain)
        return ISA_INLINE_ZERO + below(g, one_in(g, 2) ? 3 : 81);
    if (choice == 2)
        return ISA_INLINE_HALF + below(g, 9);
    if (choice < 5 && may_be_literal)
        return ISA_LITERAL;
    if (choice == 5 && is_plain && (g->ordinary_values || words == 1))
        return words == 1 ? PICK(g, S_SEEDS, S_SEEDS + 1, ISA_SCC, ISA_NULL) : ISA_NULL;
    if (choice == 6 && has(g, FEATURE_CROSS_LANE) && is_plain &&
        words <= g->program->wave_size / 32)
        return words == 2 ? PICK(g, ISA_EXEC_LO, random_mask(g))
                          : PICK(g, ISA_EXEC_LO, random_mask(g), ISA_VCCZ, ISA_EXECZ);
    return from_pool(g, g->scalar_sources, words);
}

static unsigned vector_register(generator *g, isa_type type) {
    return from_pool(g, g->vector_sources, words_of(g, type));
}

static unsigned vector_source(generator *g, isa_type type, bool may_be_literal) {
    return one_in(g, 4) && type != ISA_B128 ? scalar_source(g, type, may_be_literal)
                                            : vector_register(g, type);
}

static unsigned scalar_result(generator *g, isa_type type) {
    if (has(g, FEATURE_CROSS_LANE) && words_of(g, type) == words_of(g, ISA_MASK) && one_in(g, 4))
        return random_mask(g);
    return from_pool(g, g->scalar_results, words_of(g, type));
}

/* Points M0 at a register that is, like `*source` and `*result`, inside the pools. */
static void prepare_relative(generator *g, isa_instruction *in, pool sources, pool results) {
    bool two_offsets = NAMED_ANY(in->opcode, "sd_2", "swaprel");
    uint32_t mask = words_of(g, isa_opcodes[in->opcode].dst) == 2 ? 2 : two_offsets ? 0x30003 : 3;
    emit(g, ISA_S_AND_B32, ISA_M0,
         one_in(g, 3) ? constant(g, below(g, 4)) : from_pool(g, g->scalar_sources, 1),
         constant(g, mask), NONE);
    in->dst = (uint16_t)results.first;
    in->src[0] = (uint16_t)(sources.first + 4);
}

/* Only the float mode is read and written. Its rounding stays at nearest. */
static void set_mode_fields(generator *g, isa_instruction *in) {
    enum {
        MODE_DENORMALS = 3 << 11 | 4 << 6 | 1
    };
    in->simm16 = MODE_DENORMALS;
    if (in->opcode == ISA_S_SETREG_B32) {
        emit(g, ISA_S_MOV_B32, S_TEMPORARY, constant(g, PICK(g, 0, 12, 15)), NONE, NONE);
        in->src[0] = S_TEMPORARY;
    }
    g->literal = PICK(g, 0, 12, 15);
    if (in->encoding == ISA_SOPP)
        in->simm16 = (uint16_t)(in->opcode == ISA_S_DENORM_MODE ? g->literal : 0);
}

static void fill_scalar(generator *g, isa_instruction *in, const isa_opcode_info *info) {
    if (info->dst != ISA_NONE)
        in->dst = (uint16_t)scalar_result(g, info->dst);
    for (unsigned i = 0; i < 2; i++)
        if (info->src[i] != ISA_NONE)
            in->src[i] = (uint16_t)scalar_source(g, info->src[i], true);
    if (in->encoding == ISA_SOPK) {
        in->simm16 = (uint16_t)random_value(g, ISA_B16);
        if (info->src[0] != ISA_NONE)
            in->src[0] = (uint16_t)(info->flags & ISA_LITERAL_SRC0 ? ISA_LITERAL
                                    : info->dst != ISA_NONE        ? in->dst
                                                            : from_pool(g, g->scalar_sources, 1));
    }
    if (NAMED_ANY(in->opcode, "etreg", "_mode"))
        set_mode_fields(g, in);
    if (named(in->opcode, "movrel"))
        prepare_relative(g, in, g->scalar_sources, g->scalar_results);
}

static bool takes_clamp(isa_opcode opcode) {
    const isa_opcode_info *info = &isa_opcodes[opcode];
    if (is_float_type(info->dst))
        return !NAMED_ANY(opcode, "div_scale", "pk_fmac", "pkrtz", "pack");
    return NAMED_ANY(opcode, "_nc_", "_co_", "mad_", "sad", "v_mul_u32", "v_mul_i32", "pk_add",
                     "pk_sub");
}

static void add_modifiers(generator *g, isa_instruction *in, const isa_opcode_info *info,
                          bool outputs) {
    isa_alu_fields *alu = &in->alu;
    for (unsigned i = 0; i < (info->flags & ISA_ACCUMULATES ? 2 : 3); i++) {
        /* v_div_scale's first source must equal one of the others. */
        if ((is_float_type(info->src[i]) && !named(in->opcode, "div_scale")) ||
            (in->opcode == ISA_V_CNDMASK_B32 && i < 2 && in->encoding == ISA_VOP3)) {
            alu->neg |= (uint8_t)(one_in(g, 4) << i);
            alu->abs |= (uint8_t)(one_in(g, 4) << i);
        }
    }
    alu->clamp = outputs && takes_clamp(in->opcode) && one_in(g, 4);
    if (outputs && takes_clamp(in->opcode) && is_float_type(info->dst) && one_in(g, 4))
        alu->omod = (uint8_t)below(g, 4);
}

static void make_sdwa(generator *g, isa_instruction *in, const isa_opcode_info *info) {
    isa_alu_fields *alu = &in->alu;
    alu->extension = ISA_SDWA;
    for (unsigned i = 0; i < 2 && info->src[i] != ISA_NONE; i++) {
        bool floats = is_float_type(info->src[i]);
        in->src[i] = (uint16_t)vector_source(g, info->src[i], false);
        alu->src_sel[i] = (uint8_t)(!floats || !g->ordinary_values ? below(g, 7)
                                    : info->src[i] == ISA_F16      ? 4 + below(g, 3)
                                                                   : SDWA_DWORD);
        alu->sext |= (uint8_t)((!floats && one_in(g, 2)) << i);
    }
    /* Parts of a float are not a float, and hardware does not place them as it places integers. */
    alu->dst_sel = (uint8_t)(!is_float_type(info->dst) ? below(g, 7)
                             : info->dst == ISA_F16    ? 4 + below(g, 3)
                                                       : SDWA_DWORD);
    alu->dst_unused = (uint8_t)(is_float_type(info->dst) ? PICK(g, 0, 2) : below(g, 3));
    if (in->encoding == ISA_VOPC && !(info->flags & ISA_WRITES_EXEC))
        in->sdst = (uint16_t)random_mask(g);
    add_modifiers(g, in, info, is_float_type(info->dst) || alu->dst_sel == SDWA_DWORD);
}

static void make_dpp(generator *g, isa_instruction *in, const isa_opcode_info *info) {
    isa_alu_fields *alu = &in->alu;
    in->src[0] = (uint16_t)vector_register(g, info->src[0]);
    alu->fetch_inactive = g->program->threads % g->program->wave_size == 0 && one_in(g, 3);
    alu->extension = one_in(g, 4) ? ISA_DPP8 : ISA_DPP16;
    alu->dpp_ctrl = random_word(g) >> 8;
    if (alu->extension == ISA_DPP8)
        return;
    unsigned amount = 1 + below(g, 15);
    alu->dpp_ctrl = PICK(g, below(g, 256), 0x100 + amount, 0x110 + amount, 0x120 + amount, 0x140,
                         0x141, 0x150 + amount, 0x160 + amount);
    alu->row_mask = (uint8_t)PICK(g, 15, 15, below(g, 16));
    alu->bank_mask = (uint8_t)PICK(g, 15, 15, below(g, 16));
    alu->bound_ctrl = one_in(g, 2);
    add_modifiers(g, in, info, false);
}

static void fill_short_form(generator *g, isa_instruction *in, const isa_opcode_info *info) {
    bool fixed = info->flags & ISA_SHORT_ONLY || words_of(g, info->src[0]) != 1 ||
                 words_of(g, info->dst) > 1;
    if (info->src[1] != ISA_NONE)
        in->src[1] = (uint16_t)vector_register(g, info->src[1]);
    if (info->flags & (ISA_LITERAL_SRC1 | ISA_LITERAL_SRC2)) {
        in->src[2] = (uint16_t)vector_register(g, info->src[2]);
        in->src[info->flags & ISA_LITERAL_SRC1 ? 1 : 2] = ISA_LITERAL;
    } else {
        in->src[2] = NONE;
    }
    if (info->sdst != ISA_NONE && in->sdst != ISA_EXEC_LO)
        in->sdst = ISA_VCC_LO;
    if (!fixed && !(info->flags & ISA_ACCUMULATES) && one_in(g, 2))
        make_sdwa(g, in, info);
    else if (!fixed && has(g, FEATURE_CROSS_LANE) && info->sdst == ISA_NONE && one_in(g, 2))
        make_dpp(g, in, info);
}

static void fill_long_form(generator *g, isa_instruction *in, const isa_opcode_info *info) {
    isa_alu_fields *alu = &in->alu;
    add_modifiers(g, in, info, true);
    if (in->encoding == ISA_VOP3P) {
        unsigned sources = info->src[2] == ISA_NONE ? 3 : 7;
        alu->op_sel = (uint8_t)(below(g, 8) & sources);
        alu->op_sel_hi = (uint8_t)(g->ordinary_values && info->src[0] == ISA_F16 ? 7 : below(g, 8));
        alu->neg_hi = alu->abs;
        alu->omod = 0;
        return;
    }
    in->encoding = ISA_VOP3;
    for (unsigned i = 0; i < 4 && info->encoding == ISA_VOP3; i++) {
        isa_type type = i < 3 ? info->src[i] : info->dst;
        alu->op_sel |= (uint8_t)(((type == ISA_B16 || type == ISA_F16) && one_in(g, 3)) << i);
    }
}

static void fill_lane_access(generator *g, isa_instruction *in) {
    bool full = g->program->threads % g->program->wave_size == 0;
    bool writes = in->opcode == ISA_V_WRITELANE_B32;
    in->src[0] = (uint16_t)(writes ? scalar_source(g, ISA_B32, true) : vector_register(g, ISA_B32));
    for (unsigned i = 1; i < (writes ? 2 : 3); i++)
        if (isa_opcodes[in->opcode].src[i] != ISA_NONE)
            in->src[i] = (uint16_t)scalar_source(g, ISA_B32, true);
    if (named(in->opcode, "permlane"))
        in->alu.op_sel = (uint8_t)(below(g, 4) & (full ? 3 : 2));
}

static void fill_vector(generator *g, isa_instruction *in, const isa_opcode_info *info) {
    if (info->dst != ISA_NONE)
        in->dst = (uint16_t)(info->flags & ISA_SCALAR_RESULT
                                 ? scalar_result(g, ISA_B32)
                                 : from_pool(g, g->vector_results, words_of(g, info->dst)));
    if (info->sdst != ISA_NONE)
        in->sdst = (uint16_t)(info->flags & ISA_WRITES_EXEC ? ISA_EXEC_LO : random_mask(g));
    for (unsigned i = 0; i < (info->flags & ISA_ACCUMULATES ? 2 : 3); i++)
        if (info->src[i] != ISA_NONE)
            in->src[i] =
                (uint16_t)(info->src[i] == ISA_MASK ? random_mask(g)
                                                    : vector_source(g, info->src[i], true));
    if (named(in->opcode, "div_scale"))
        in->src[0] = in->src[1 + below(g, 2)];

    if (named(in->opcode, "lane"))
        fill_lane_access(g, in);
    else if (named(in->opcode, "rel"))
        prepare_relative(g, in, g->vector_sources, g->vector_results);
    else if (in->opcode == ISA_V_SWAP_B32)
        in->src[0] = (uint16_t)from_pool(g, g->vector_results, 1);
    else if (in->encoding <= ISA_VOPC && (info->flags & ISA_SHORT_ONLY || !one_in(g, 3)))
        fill_short_form(g, in, info);
    else
        fill_long_form(g, in, info);
}

isa_instruction generate_alu(generator *g, isa_opcode opcode) {
    const isa_opcode_info *info = &isa_opcodes[opcode];
    isa_instruction in = instruction_for(opcode);
    g->program->needs_fused_fma |=
        info->dst == ISA_F64 && named(opcode, "fma") && !g->ordinary_values;
    g->literal = (uint32_t)(random_value(g, info->src[0]) >> 32);
    if (info->encoding <= ISA_SOPP)
        fill_scalar(g, &in, info);
    else
        fill_vector(g, &in, info);
    emit_instruction(g, &in);
    return in;
}
