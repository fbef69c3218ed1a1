/* Words to isa_instruction. Field positions follow "Microcode Formats" in AMD's RDNA ISA. */
#include "recompiler/isa/isa.h"

#include <string.h>

/* No opcode field is wider than 8 bits, except VOP3's 10, so that encoding's row comes last. */
#define SLOT(encoding, number) \
    (((encoding) == ISA_VOP3 ? ISA_EXPORT + 1 : (encoding)) * 256 + (number))

/* The opcode plus one, or zero where there is none. */
static const uint16_t opcode_at[SLOT(ISA_VOP3, 1024)] = {
#define ISA_OP(id, name, encoding, number, ...) [SLOT(ISA_##encoding, number)] = ISA_##id + 1,
#include "recompiler/isa/opcodes.def"
#undef ISA_OP
};

/* Values of a short form's src0 that announce a second word. */
enum {
    SOURCE_DPP8 = 233,
    SOURCE_DPP8_FETCH_INACTIVE = 234,
    SOURCE_SDWA = 249,
    SOURCE_DPP16 = 250
};

enum {
    SDWA_DWORD = 6
};

typedef struct decoder {
    const uint32_t *words;
    size_t count;
    isa_instruction *out;
    const isa_opcode_info *info;
    bool has_literal;
    bool invalid;
} decoder;

static uint32_t field(uint32_t word, unsigned low, unsigned width) {
    return word >> low & ((1u << width) - 1);
}

static int32_t signed_field(uint32_t word, unsigned low, unsigned width) {
    uint32_t sign = 1u << (width - 1);
    return (int32_t)(field(word, low, width) ^ sign) - (int32_t)sign;
}

static uint16_t vgpr(uint32_t word, unsigned low) {
    return (uint16_t)(ISA_VGPR0 + field(word, low, 8));
}

static uint16_t if_used(isa_type type, unsigned operand) {
    return type == ISA_NONE ? ISA_NO_OPERAND : (uint16_t)operand;
}

/* Past the end it gives zero; isa_decode then reports the instruction as cut off. */
static uint32_t next_word(decoder *d) {
    size_t index = d->out->words++;
    return index < d->count ? d->words[index] : 0;
}

static bool find_opcode(decoder *d, isa_encoding encoding, unsigned number) {
    unsigned entry = opcode_at[SLOT(encoding, number)];
    d->out->encoding = (uint8_t)encoding;
    if (!entry) {
        d->invalid = true;
        return false;
    }
    d->out->opcode = (uint16_t)(entry - 1);
    d->info = &isa_opcodes[entry - 1];
    return true;
}

static bool is_reserved(unsigned operand) {
    return (operand > ISA_INLINE_MINUS_16 && operand < ISA_SHARED_BASE) || operand == SOURCE_SDWA ||
           operand == SOURCE_DPP16;
}

static void set_source(decoder *d, unsigned index, unsigned operand) {
    if (d->info->src[index] == ISA_NONE)
        return;
    d->out->src[index] = (uint16_t)operand;
    d->has_literal |= operand == ISA_LITERAL;
    d->invalid |= is_reserved(operand);
}

static void set_vector_destination(decoder *d, unsigned number) {
    if (d->info->flags & ISA_SCALAR_RESULT) {
        d->out->dst = (uint16_t)number;
        d->invalid |= number > ISA_EXEC_HI;
        return;
    }
    d->out->dst = if_used(d->info->dst, ISA_VGPR0 + number);
    if (d->info->flags & ISA_ACCUMULATES)
        d->out->src[2] = d->out->dst;
}

static void decode_scalar(decoder *d, uint32_t word) {
    unsigned number = field(word, 23, 7);
    bool found = number == 0x7f   ? find_opcode(d, ISA_SOPP, field(word, 16, 7))
                 : number == 0x7e ? find_opcode(d, ISA_SOPC, field(word, 16, 7))
                 : number == 0x7d ? find_opcode(d, ISA_SOP1, field(word, 8, 8))
                 : number >= 0x60 ? find_opcode(d, ISA_SOPK, number - 0x60)
                                  : find_opcode(d, ISA_SOP2, number);
    if (!found)
        return;
    unsigned sdst = field(word, 16, 7);
    d->out->dst = if_used(d->info->dst, sdst);
    if (d->out->encoding == ISA_SOPK || d->out->encoding == ISA_SOPP) {
        d->out->simm16 = (uint16_t)word;
        set_source(d, 0, d->info->flags & ISA_LITERAL_SRC0 ? ISA_LITERAL : sdst);
    } else {
        set_source(d, 0, field(word, 0, 8));
        set_source(d, 1, field(word, 8, 8));
    }
}

static void decode_sdwa(decoder *d, uint32_t vsrc1) {
    uint32_t word = next_word(d);
    isa_alu_fields *alu = &d->out->alu;
    alu->extension = ISA_SDWA;
    for (unsigned i = 0; i < 2; i++) {
        alu->src_sel[i] = SDWA_DWORD;
        if (d->info->src[i] == ISA_NONE)
            continue;
        uint32_t controls = field(word, 16 + 8 * i, 8);
        unsigned number = i ? vsrc1 : field(word, 0, 8);
        set_source(d, i, controls & 0x80 ? number : ISA_VGPR0 + number);
        alu->src_sel[i] = (uint8_t)field(controls, 0, 3);
        alu->sext |= (uint8_t)(field(controls, 3, 1) << i);
        alu->neg |= (uint8_t)(field(controls, 4, 1) << i);
        alu->abs |= (uint8_t)(field(controls, 5, 1) << i);
    }
    if (d->out->encoding == ISA_VOPC) {
        alu->dst_sel = SDWA_DWORD;
        if (field(word, 15, 1) && !(d->info->flags & ISA_WRITES_EXEC))
            d->out->sdst = (uint16_t)field(word, 8, 7);
    } else {
        alu->dst_sel = (uint8_t)field(word, 8, 3);
        alu->dst_unused = (uint8_t)field(word, 11, 2);
        alu->clamp = field(word, 13, 1);
        alu->omod = (uint8_t)field(word, 14, 2);
    }
    d->invalid |= alu->src_sel[0] > SDWA_DWORD || alu->src_sel[1] > SDWA_DWORD ||
                  alu->dst_sel > SDWA_DWORD || alu->dst_unused == 3;
}

static void decode_dpp(decoder *d, unsigned kind) {
    uint32_t word = next_word(d);
    isa_alu_fields *alu = &d->out->alu;
    set_source(d, 0, vgpr(word, 0));
    if (kind != SOURCE_DPP16) {
        alu->extension = ISA_DPP8;
        alu->dpp_ctrl = word >> 8;
        alu->fetch_inactive = kind == SOURCE_DPP8_FETCH_INACTIVE;
        return;
    }
    alu->extension = ISA_DPP16;
    alu->dpp_ctrl = field(word, 8, 9);
    alu->fetch_inactive = field(word, 18, 1);
    alu->bound_ctrl = field(word, 19, 1);
    alu->neg = (uint8_t)(field(word, 20, 1) | field(word, 22, 1) << 1);
    alu->abs = (uint8_t)(field(word, 21, 1) | field(word, 23, 1) << 1);
    alu->bank_mask = (uint8_t)field(word, 24, 4);
    alu->row_mask = (uint8_t)field(word, 28, 4);
}

/* VOP1, VOP2 and VOPC. */
static void decode_short_vector(decoder *d, uint32_t word) {
    unsigned number = field(word, 25, 6);
    bool found = number == 0x3f   ? find_opcode(d, ISA_VOP1, field(word, 9, 8))
                 : number == 0x3e ? find_opcode(d, ISA_VOPC, field(word, 17, 8))
                                  : find_opcode(d, ISA_VOP2, number);
    if (!found)
        return;
    const isa_opcode_info *info = d->info;
    isa_instruction *out = d->out;
    set_vector_destination(d, field(word, 17, 8));
    out->sdst = if_used(info->sdst, info->flags & ISA_WRITES_EXEC ? ISA_EXEC_LO : ISA_VCC_LO);
    out->src[1] = if_used(info->src[1], vgpr(word, 9));
    if (info->src[2] == ISA_MASK) {
        out->src[2] = ISA_VCC_LO;
    } else if (info->flags & ISA_LITERAL_SRC1) {
        out->src[2] = out->src[1];
        set_source(d, 1, ISA_LITERAL);
    } else if (info->flags & ISA_LITERAL_SRC2) {
        set_source(d, 2, ISA_LITERAL);
    } else if (info->src[2] == ISA_PK_F16) {
        out->alu.op_sel_hi = 7;
    }

    unsigned src0 = field(word, 0, 9);
    if (src0 == SOURCE_SDWA)
        decode_sdwa(d, field(word, 9, 8));
    else if (src0 == SOURCE_DPP16 || src0 == SOURCE_DPP8 || src0 == SOURCE_DPP8_FETCH_INACTIVE)
        decode_dpp(d, src0);
    else
        set_source(d, 0, src0);
    d->invalid |= out->alu.extension != ISA_PLAIN && d->has_literal;
}

static bool find_vop3_opcode(decoder *d, unsigned number) {
    bool found = number < 256                    ? find_opcode(d, ISA_VOPC, number)
                 : number < 320                  ? find_opcode(d, ISA_VOP2, number - 256)
                 : number >= 384 && number < 512 ? find_opcode(d, ISA_VOP1, number - 384)
                 : number >= 512 && number < 516 ? find_opcode(d, ISA_VINTRP, number - 512)
                                                 : find_opcode(d, ISA_VOP3, number);
    d->out->encoding = ISA_VOP3;
    d->invalid |= found && (d->info->flags & ISA_SHORT_ONLY);
    return found;
}

static void set_long_sources(decoder *d, uint32_t word) {
    set_source(d, 0, field(word, 0, 9));
    set_source(d, 1, field(word, 9, 9));
    if (!(d->info->flags & ISA_ACCUMULATES))
        set_source(d, 2, field(word, 18, 9));
}

/* The attribute takes the place of src0, so the barycentric and its modifiers move down by one. */
static void set_interpolation_sources(decoder *d, uint32_t word) {
    isa_alu_fields *alu = &d->out->alu;
    alu->attribute = (uint8_t)field(word, 0, 6);
    alu->channel = (uint8_t)field(word, 6, 2);
    alu->high = field(word, 8, 1);
    alu->abs = (uint8_t)((alu->abs & 4) | field(alu->abs, 1, 1));
    alu->neg = (uint8_t)((alu->neg & 4) | field(alu->neg, 1, 1));
    if (d->info->src[0] == ISA_NONE)
        alu->parameter = (uint8_t)field(word, 9, 8);
    set_source(d, 0, field(word, 9, 9));
    if (!(d->info->flags & ISA_ACCUMULATES))
        set_source(d, 2, field(word, 18, 9));
}

static void decode_vop3(decoder *d, uint32_t word) {
    if (!find_vop3_opcode(d, field(word, 16, 10)))
        return;
    uint32_t second = next_word(d);
    const isa_opcode_info *info = d->info;
    isa_instruction *out = d->out;
    set_vector_destination(d, field(word, 0, 8));
    if (info->sdst != ISA_NONE && info->dst != ISA_NONE) {
        out->sdst = (uint16_t)field(word, 8, 7);
    } else {
        out->alu.abs = (uint8_t)field(word, 8, 3);
        out->alu.op_sel = (uint8_t)field(word, 11, 4);
    }
    if (info->encoding == ISA_VOPC) {
        out->sdst = (uint16_t)(info->flags & ISA_WRITES_EXEC ? ISA_EXEC_LO : field(word, 0, 8));
        d->invalid |= out->sdst > ISA_EXEC_HI;
    }
    out->alu.clamp = field(word, 15, 1);
    out->alu.omod = (uint8_t)field(second, 27, 2);
    out->alu.neg = (uint8_t)field(second, 29, 3);
    /* LLVM 15 leaves these bits set on permutes, which take no modifiers. */
    if (out->opcode == ISA_V_PERMLANE16_B32 || out->opcode == ISA_V_PERMLANEX16_B32)
        out->alu = (isa_alu_fields){.op_sel = out->alu.op_sel & 3};
    if (info->flags & ISA_INTERPOLATES)
        set_interpolation_sources(d, second);
    else
        set_long_sources(d, second);
}

static void decode_vop3p(decoder *d, uint32_t word) {
    if (!find_opcode(d, ISA_VOP3P, field(word, 16, 10) & 0xff))
        return;
    uint32_t second = next_word(d);
    isa_alu_fields *alu = &d->out->alu;
    set_vector_destination(d, field(word, 0, 8));
    set_long_sources(d, second);
    alu->neg_hi = (uint8_t)field(word, 8, 3);
    alu->op_sel = (uint8_t)field(word, 11, 3);
    alu->op_sel_hi = (uint8_t)(field(second, 27, 2) | field(word, 14, 1) << 2);
    alu->clamp = field(word, 15, 1);
    alu->neg = (uint8_t)field(second, 29, 3);
}

static void decode_vintrp(decoder *d, uint32_t word) {
    if (!find_opcode(d, ISA_VINTRP, field(word, 16, 2)))
        return;
    set_vector_destination(d, field(word, 18, 8));
    set_source(d, 0, vgpr(word, 0));
    if (d->info->src[0] == ISA_NONE)
        d->out->alu.parameter = (uint8_t)field(word, 0, 8);
    d->out->alu.channel = (uint8_t)field(word, 8, 2);
    d->out->alu.attribute = (uint8_t)field(word, 10, 6);
}

static isa_memory_fields *begin_memory(decoder *d, isa_encoding encoding, unsigned number) {
    if (!find_opcode(d, encoding, number))
        return NULL;
    isa_memory_fields *memory = &d->out->memory;
    memory->address = memory->data = memory->data1 = ISA_NO_OPERAND;
    memory->base = memory->sampler = memory->soffset = ISA_NO_OPERAND;
    return memory;
}

/* Call it once `glc` is known. */
static void set_memory_data(decoder *d, unsigned data, unsigned result) {
    isa_memory_fields *memory = &d->out->memory;
    memory->data = if_used(d->info->src[0], data);
    if (!memory->lds && (memory->glc || !(d->info->flags & ISA_ATOMIC)))
        d->out->dst = if_used(d->info->dst, result);
}

static void decode_smem(decoder *d, uint32_t word) {
    isa_memory_fields *memory = begin_memory(d, ISA_SMEM, field(word, 18, 8));
    if (!memory)
        return;
    uint32_t second = next_word(d);
    memory->dlc = field(word, 14, 1);
    memory->glc = field(word, 16, 1);
    memory->base = if_used(d->info->src[2], field(word, 0, 6) * 2);
    memory->soffset = if_used(d->info->src[2], field(second, 25, 7));
    memory->offset = signed_field(second, 0, 21);
    set_memory_data(d, field(word, 6, 7), field(word, 6, 7));
    d->out->simm16 = (uint16_t)field(word, 6, 7); /* What s_atc_probe probes for. */
}

static void decode_ds(decoder *d, uint32_t word) {
    isa_memory_fields *memory = begin_memory(d, ISA_DS, field(word, 18, 8));
    if (!memory)
        return;
    uint32_t second = next_word(d);
    memory->offset = (int32_t)field(word, 0, 16);
    memory->gds = field(word, 17, 1);
    memory->address = if_used(d->info->src[2], vgpr(second, 0));
    memory->data1 = if_used(d->info->src[1], vgpr(second, 16));
    set_memory_data(d, vgpr(second, 8), vgpr(second, 24));
}

static void decode_flat(decoder *d, uint32_t word) {
    static const isa_encoding segments[] = {ISA_FLAT, ISA_SCRATCH, ISA_GLOBAL};
    unsigned segment = field(word, 14, 2);
    if (segment == 3) {
        d->invalid = true;
        return;
    }
    isa_encoding encoding = segments[segment];
    isa_memory_fields *memory = begin_memory(d, encoding, field(word, 18, 7));
    if (!memory)
        return;
    uint32_t second = next_word(d);
    memory->offset = encoding == ISA_FLAT ? (int32_t)field(word, 0, 11) : signed_field(word, 0, 12);
    memory->dlc = field(word, 12, 1);
    memory->lds = field(word, 13, 1);
    memory->glc = field(word, 16, 1);
    memory->slc = field(word, 17, 1);
    unsigned saddr = field(second, 16, 7);
    if (encoding != ISA_FLAT && saddr != ISA_NULL)
        memory->base = (uint16_t)saddr;
    if (encoding != ISA_SCRATCH || saddr == ISA_NULL)
        memory->address = vgpr(second, 0);
    set_memory_data(d, vgpr(second, 8), vgpr(second, 24));
}

static void decode_buffer(decoder *d, uint32_t word, bool typed) {
    uint32_t second = next_word(d);
    isa_memory_fields *memory =
        typed ? begin_memory(d, ISA_MTBUF, field(word, 16, 3) | field(second, 21, 1) << 3)
              : begin_memory(d, ISA_MUBUF, field(word, 18, 8));
    if (!memory || (d->info->dst == ISA_NONE && d->info->src[0] == ISA_NONE))
        return;
    memory->offset = (int32_t)field(word, 0, 12);
    memory->offen = field(word, 12, 1);
    memory->idxen = field(word, 13, 1);
    memory->glc = field(word, 14, 1);
    memory->dlc = field(word, 15, 1);
    memory->lds = !typed && field(word, 16, 1);
    memory->format = (uint8_t)(typed ? field(word, 19, 7) : 0);
    if (memory->offen || memory->idxen)
        memory->address = vgpr(second, 0);
    memory->base = (uint16_t)(field(second, 16, 5) * 4);
    memory->slc = field(second, 22, 1);
    memory->tfe = field(second, 23, 1);
    memory->soffset = (uint16_t)field(second, 24, 8);
    d->invalid |= is_reserved(memory->soffset) || memory->soffset == ISA_LITERAL;
    set_memory_data(d, vgpr(second, 8), vgpr(second, 8));
}

static void decode_image(decoder *d, uint32_t word) {
    isa_memory_fields *memory = begin_memory(d, ISA_MIMG, field(word, 18, 7) | (word & 1) << 7);
    if (!memory)
        return;
    uint32_t second = next_word(d);
    memory->dim = (uint8_t)field(word, 3, 3);
    memory->dlc = field(word, 7, 1);
    memory->dmask = (uint8_t)field(word, 8, 4);
    memory->unorm = field(word, 12, 1);
    memory->glc = field(word, 13, 1);
    memory->r128 = field(word, 15, 1);
    memory->tfe = field(word, 16, 1);
    memory->lwe = field(word, 17, 1);
    memory->slc = field(word, 25, 1);
    memory->address = vgpr(second, 0);
    memory->base = (uint16_t)(field(second, 16, 5) * 4);
    if (d->info->flags & ISA_SAMPLES)
        memory->sampler = (uint16_t)(field(second, 21, 5) * 4);
    memory->a16 = field(second, 30, 1);
    memory->d16 = field(second, 31, 1);
    set_memory_data(d, vgpr(second, 8), vgpr(second, 8));
    for (unsigned i = field(word, 1, 2); i; i--) {
        uint32_t addresses = next_word(d);
        for (unsigned low = 0; low < 32; low += 8)
            memory->nsa[memory->nsa_count++] = (uint8_t)field(addresses, low, 8);
    }
}

static void decode_export(decoder *d, uint32_t word) {
    uint32_t second = next_word(d);
    isa_export_fields *fields = &d->out->exp;
    find_opcode(d, ISA_EXPORT, 0);
    fields->enable = (uint8_t)field(word, 0, 4);
    fields->target = (uint8_t)field(word, 4, 6);
    fields->compressed = field(word, 10, 1);
    fields->done = field(word, 11, 1);
    fields->valid_mask = field(word, 12, 1);
    for (unsigned i = 0; i < 4; i++)
        fields->src[i] = vgpr(second, 8 * i);
}

static void decode_by_prefix(decoder *d, uint32_t word) {
    switch (word >> 26) {
    case 0x32: decode_vintrp(d, word); break;
    case 0x33: decode_vop3p(d, word); break;
    case 0x35: decode_vop3(d, word); break;
    case 0x36: decode_ds(d, word); break;
    case 0x37: decode_flat(d, word); break;
    case 0x38: decode_buffer(d, word, false); break;
    case 0x3a: decode_buffer(d, word, true); break;
    case 0x3c: decode_image(d, word); break;
    case 0x3d: decode_smem(d, word); break;
    case 0x3e: decode_export(d, word); break;
    default: d->invalid = true; break;
    }
}

isa_decode_status isa_decode(const uint32_t *words, size_t count, isa_instruction *instruction) {
    memset(instruction, 0, sizeof *instruction);
    instruction->dst = instruction->sdst = ISA_NO_OPERAND;
    instruction->src[0] = instruction->src[1] = instruction->src[2] = ISA_NO_OPERAND;

    decoder d = {.words = words, .count = count, .out = instruction};
    uint32_t word = next_word(&d);
    if (word >> 31 == 0)
        decode_short_vector(&d, word);
    else if (word >> 30 == 2)
        decode_scalar(&d, word);
    else
        decode_by_prefix(&d, word);
    if (d.invalid)
        return ISA_UNKNOWN;
    if (d.has_literal)
        instruction->literal = next_word(&d);
    return instruction->words > count ? ISA_CUT_OFF : ISA_DECODED;
}
