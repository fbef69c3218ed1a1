/* The opcode table, and what operand types mean. */
#include "recompiler/isa/isa.h"

const isa_opcode_info isa_opcodes[ISA_OPCODE_COUNT] = {
#define ISA_OP(id, name, encoding, number, dst, sdst, src0, src1, src2, flags)                  \
    {name, ISA_##encoding, number, ISA_##dst, ISA_##sdst, {ISA_##src0, ISA_##src1, ISA_##src2}, \
     flags},
#include "recompiler/isa/opcodes.def"
#undef ISA_OP
};

unsigned isa_type_words(isa_type type, uint32_t wave_size) {
    switch (type) {
    case ISA_NONE: return 0;
    case ISA_B64:
    case ISA_I64:
    case ISA_F64: return 2;
    case ISA_B96: return 3;
    case ISA_B128: return 4;
    case ISA_B256: return 8;
    case ISA_B512: return 16;
    case ISA_MASK: return wave_size / 32;
    default: return 1;
    }
}

/* 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1 / (2 pi). */
static const struct {
    uint16_t f16;
    uint32_t f32;
    uint64_t f64;
} inline_floats[] = {
    {0x3800, 0x3f000000, 0x3fe0000000000000}, {0xb800, 0xbf000000, 0xbfe0000000000000},
    {0x3c00, 0x3f800000, 0x3ff0000000000000}, {0xbc00, 0xbf800000, 0xbff0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000}, {0xc000, 0xc0000000, 0xc000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000}, {0xc400, 0xc0800000, 0xc010000000000000},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882},
};

/* A mask counts as 64 bits wide; wave32 ignores the upper half. The 16-bit integer types get the
 * f32 pattern of a float constant (LLVM's getInlineEncodingV216 records this of the hardware). */
bool isa_constant(const isa_instruction *instruction, unsigned operand, isa_type type,
                  uint64_t *bits) {
    bool wide = isa_type_words(type, 64) >= 2;
    if (operand >= ISA_INLINE_ZERO && operand <= ISA_INLINE_MINUS_16) {
        int64_t value = operand <= ISA_INLINE_64 ? (int64_t)operand - ISA_INLINE_ZERO
                                                 : ISA_INLINE_64 - (int64_t)operand;
        *bits = wide ? (uint64_t)value : (uint32_t)value;
    } else if (operand >= ISA_INLINE_HALF && operand <= ISA_INLINE_INVERSE_2PI) {
        unsigned index = operand - ISA_INLINE_HALF;
        bool half = type == ISA_F16 || type == ISA_PK_F16;
        *bits = wide   ? inline_floats[index].f64
                : half ? inline_floats[index].f16
                       : inline_floats[index].f32;
    } else if (operand == ISA_LITERAL) {
        uint64_t literal = instruction->literal;
        *bits = type == ISA_F64   ? literal << 32
                : type == ISA_I64 ? (uint64_t)(int32_t)instruction->literal
                                  : literal;
    } else {
        return false;
    }
    return true;
}
