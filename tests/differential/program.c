#include "tests/differential/program.h"

#include <assert.h>

#include "agate/recompiler.h"

#define S_NOP 0xbf800000u

isa_instruction instruction_for(isa_opcode opcode) {
    isa_instruction in = {.opcode = opcode,
                          .encoding = isa_opcodes[opcode].encoding,
                          .dst = ISA_NO_OPERAND,
                          .sdst = ISA_NO_OPERAND,
                          .src = {ISA_NO_OPERAND, ISA_NO_OPERAND, ISA_NO_OPERAND}};
    if (in.encoding == ISA_SMEM || in.encoding >= ISA_DS) {
        in.memory.address = in.memory.data = in.memory.data1 = ISA_NO_OPERAND;
        in.memory.base = ISA_NO_OPERAND;
        in.memory.soffset = in.encoding == ISA_SMEM ? ISA_NULL : ISA_INLINE_ZERO;
    }
    return in;
}

void program_put(program *p, uint32_t word) {
    assert(p->word_count < PROGRAM_MOST_WORDS);
    p->pieces[p->word_count] = (uint16_t)p->piece;
    p->words[p->word_count++] = word;
}

/* An operand's field. An absent one is zero. */
static uint32_t at(unsigned operand, unsigned low, unsigned width) {
    return operand == ISA_NO_OPERAND ? 0 : (operand & ((1u << width) - 1)) << low;
}

static unsigned either(unsigned operand, unsigned otherwise) {
    return operand != ISA_NO_OPERAND ? operand : otherwise;
}

static void put_scalar(program *p, const isa_instruction *in, uint32_t number) {
    uint32_t sources = at(in->src[0], 0, 8) | at(in->src[1], 8, 8);
    uint32_t dst = at(in->dst, 16, 7);
    switch (in->encoding) {
    case ISA_SOP1: program_put(p, 0xbe800000 | dst | number << 8 | sources); break;
    case ISA_SOP2: program_put(p, 0x80000000 | number << 23 | dst | sources); break;
    case ISA_SOPC: program_put(p, 0xbf000000 | number << 16 | sources); break;
    case ISA_SOPP: program_put(p, 0xbf800000 | number << 16 | in->simm16); break;
    default:
        program_put(p, 0xb0000000 | number << 23 |
                           at(either(in->dst, in->src[0] == ISA_LITERAL ? 0 : in->src[0]), 16, 7) |
                           in->simm16);
        break;
    }
}

static uint32_t sdwa_word(const isa_instruction *in) {
    const isa_alu_fields *alu = &in->alu;
    uint32_t word = at(in->src[0], 0, 8);
    for (unsigned i = 0; i < 2 && in->src[i] != ISA_NO_OPERAND; i++)
        word |= (alu->src_sel[i] | at(alu->sext >> i, 3, 1) | at(alu->neg >> i, 4, 1) |
                 at(alu->abs >> i, 5, 1) | at(in->src[i] < ISA_VGPR0, 7, 1))
                << (16 + 8 * i);
    if (in->encoding == ISA_VOPC)
        return word | (in->sdst < ISA_VCC_LO ? 0x8000 | at(in->sdst, 8, 7) : 0);
    return word | at(alu->dst_sel, 8, 3) | at(alu->dst_unused, 11, 2) | at(alu->clamp, 13, 1) |
           at(alu->omod, 14, 2);
}

static void put_short_vector(program *p, const isa_instruction *in, uint32_t number) {
    const isa_alu_fields *alu = &in->alu;
    const unsigned src0[] = {[ISA_PLAIN] = in->src[0],
                             [ISA_SDWA] = 249,
                             [ISA_DPP16] = 250,
                             [ISA_DPP8] = 233u + alu->fetch_inactive};
    unsigned src1 = in->src[isa_opcodes[in->opcode].flags & ISA_LITERAL_SRC1 ? 2 : 1];
    uint32_t fixed = in->encoding == ISA_VOP1   ? 0x7e000000 | number << 9
                     : in->encoding == ISA_VOPC ? 0x7c000000 | number << 17
                                                : number << 25;
    program_put(p, fixed | at(in->dst, 17, 8) | at(src1, 9, 8) | at(src0[alu->extension], 0, 9));
    if (alu->extension == ISA_SDWA)
        program_put(p, sdwa_word(in));
    else if (alu->extension == ISA_DPP8)
        program_put(p, at(in->src[0], 0, 8) | alu->dpp_ctrl << 8);
    else if (alu->extension == ISA_DPP16)
        program_put(p, at(in->src[0], 0, 8) | alu->dpp_ctrl << 8 | at(alu->fetch_inactive, 18, 1) |
                           at(alu->bound_ctrl, 19, 1) | at(alu->neg, 20, 1) | at(alu->abs, 21, 1) |
                           at(alu->neg >> 1, 22, 1) | at(alu->abs >> 1, 23, 1) |
                           at(alu->bank_mask, 24, 4) | at(alu->row_mask, 28, 4));
}

static void put_long_vector(program *p, const isa_instruction *in, uint32_t number) {
    const isa_opcode_info *info = &isa_opcodes[in->opcode];
    const isa_alu_fields *alu = &in->alu;
    bool packed = in->encoding == ISA_VOP3P;
    uint32_t controls = at(packed ? alu->neg_hi : alu->abs, 8, 3) | at(alu->op_sel, 11, 4) |
                        at(alu->op_sel_hi >> 2, 14, 1);
    if (in->dst != ISA_NO_OPERAND && in->sdst != ISA_NO_OPERAND)
        controls = at(in->sdst, 8, 7);
    number += info->encoding == ISA_VOP2 ? 256 : info->encoding == ISA_VOP1 ? 384 : 0;
    program_put(p, (packed ? 0xcc000000 : 0xd4000000) | number << 16 | at(alu->clamp, 15, 1) |
                       controls | at(either(in->dst, in->sdst), 0, 8));
    program_put(p, at(in->src[0], 0, 9) | at(in->src[1], 9, 9) |
                       (info->flags & ISA_ACCUMULATES ? 0 : at(in->src[2], 18, 9)) |
                       at(packed ? alu->op_sel_hi : alu->omod, 27, 2) | at(alu->neg, 29, 3));
}

static void put_memory(program *p, const isa_instruction *in, uint32_t number) {
    const isa_memory_fields *m = &in->memory;
    uint32_t offset = (uint32_t)m->offset;
    unsigned shared_data = either(m->data, in->dst);
    uint32_t registers = at(m->address, 0, 8) | at(m->data, 8, 8) | at(in->dst, 24, 8);
    if (in->encoding == ISA_SMEM) {
        program_put(p, 0xf4000000 | number << 18 | at(m->glc, 16, 1) | at(shared_data, 6, 7) |
                           at(m->base, 0, 7) / 2);
        program_put(p, at(m->soffset, 25, 7) | (offset & 0x1fffff));
    } else if (in->encoding == ISA_DS) {
        program_put(p, 0xd8000000 | number << 18 | at(m->gds, 17, 1) | (offset & 0xffff));
        program_put(p, registers | at(m->data1, 16, 8));
    } else if (in->encoding >= ISA_FLAT) {
        uint32_t segment = in->encoding == ISA_GLOBAL ? 2 : in->encoding == ISA_SCRATCH;
        program_put(p, 0xdc000000 | number << 18 | at(m->glc, 16, 1) | segment << 14 |
                           (offset & 0xfff));
        program_put(p, registers | at(either(m->base, ISA_NULL), 16, 7));
    } else {
        bool typed = in->encoding == ISA_MTBUF;
        program_put(p, (typed ? 0xe8000000 | at(m->format, 19, 7) | at(number, 16, 3)
                              : 0xe0000000 | number << 18) |
                           at(m->glc, 14, 1) | at(m->idxen, 13, 1) | at(m->offen, 12, 1) | offset);
        program_put(p, at(m->address, 0, 8) | at(shared_data, 8, 8) | at(m->base, 0, 7) / 4 << 16 |
                           (typed ? at(number >> 3, 21, 1) : 0) | at(m->soffset, 24, 8));
    }
}

void program_emit(program *p, const isa_instruction *instruction) {
    uint32_t number = isa_opcodes[instruction->opcode].number;
    isa_encoding encoding = instruction->encoding;
    if (encoding <= ISA_SOPP)
        put_scalar(p, instruction, number);
    else if (encoding >= ISA_VOP1 && encoding <= ISA_VOPC)
        put_short_vector(p, instruction, number);
    else if (encoding == ISA_VOP3 || encoding == ISA_VOP3P)
        put_long_vector(p, instruction, number);
    else
        put_memory(p, instruction, number);
    const uint16_t *src = instruction->src;
    if (src[0] == ISA_LITERAL || src[1] == ISA_LITERAL || src[2] == ISA_LITERAL)
        program_put(p, instruction->literal);
}

unsigned program_branch(program *p, isa_opcode opcode) {
    isa_instruction in = instruction_for(opcode);
    program_emit(p, &in);
    return p->word_count - 1;
}

void program_aim(program *p, unsigned branch, unsigned target) {
    p->words[branch] |= (target - branch - 1) & 0xffff;
}

void program_remove_pieces(program *p, unsigned first, unsigned count) {
    for (unsigned i = 0; i < p->word_count; i++)
        if (p->pieces[i] - first < count)
            p->words[i] = S_NOP;
}

void program_print(const program *p, FILE *file) {
    fprintf(file, "wave%u, %u groups of %u threads, RSRC1 0x%08x\n", p->wave_size, p->groups,
            p->threads, p->rsrc1);
    for (unsigned i = 0; i < p->word_count;) {
        char text[256];
        size_t length =
            agate_disassemble(p->words + i, p->word_count - i, p->wave_size, text, sizeof text);
        if (p->words[i] != S_NOP)
            fprintf(file, "%c%5u  %s\n", p->pieces[i] == ESSENTIAL_PIECE ? '.' : ' ', i, text);
        i += length ? (unsigned)length : 1;
    }
}
