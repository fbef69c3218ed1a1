/* Reading and writing operands. */
#include "tests/interpreter/wave.h"

static uint32_t read_word(const wave *w, unsigned operand, unsigned lane) {
    if (operand >= ISA_VGPR0)
        return w->vgpr[operand - ISA_VGPR0 < 256 ? operand - ISA_VGPR0 : 0][lane];
    return operand < 128 ? w->sgpr[operand] : 0;
}

uint64_t exec_mask(const wave *w) {
    return low_bits(w->sgpr[ISA_EXEC_LO] | (uint64_t)w->sgpr[ISA_EXEC_HI] << 32, w->size);
}

uint64_t read_operand(const wave *w, unsigned operand, isa_type type, unsigned lane) {
    bool wide = isa_type_words(type, w->size) >= 2;
    uint64_t bits = 0;
    if (operand == ISA_NO_OPERAND || operand == ISA_NULL)
        return 0;
    if (isa_constant(&w->instruction, operand, type, &bits))
        return wide ? bits : (uint32_t)bits;
    switch (operand) {
    case ISA_SCC: return w->scc;
    case ISA_EXECZ: return exec_mask(w) == 0;
    case ISA_VCCZ:
        return low_bits(w->sgpr[ISA_VCC_LO] | (uint64_t)w->sgpr[ISA_VCC_HI] << 32, w->size) == 0;
    case ISA_SHARED_BASE: return wide ? (uint64_t)SHARED_APERTURE << 32 : 0;
    case ISA_PRIVATE_BASE: return wide ? (uint64_t)PRIVATE_APERTURE << 32 : 0;
    default:
        return read_word(w, operand, lane) |
               (wide ? (uint64_t)read_word(w, operand + 1, lane) << 32 : 0);
    }
}

void write_operand(wave *w, unsigned operand, isa_type type, unsigned lane, uint64_t value) {
    if (operand == ISA_NO_OPERAND || operand == ISA_NULL)
        return;
    unsigned words = isa_type_words(type, w->size) >= 2 ? 2 : 1;
    for (unsigned i = operand; i < operand + words; i++, value >>= 32) {
        if (i < 128 && i != ISA_NULL)
            w->sgpr[i] = (uint32_t)value;
        else if (i >= ISA_VGPR0 && i < ISA_VGPR0 + 256)
            w->vgpr[i - ISA_VGPR0][lane] = (uint32_t)value;
    }
}
