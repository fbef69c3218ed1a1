/* The gfx1013 instruction set: one table of opcodes, and the decoded form of an instruction. */
#ifndef AGATE_ISA_ISA_H
#define AGATE_ISA_ISA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ISA_V_ADD_F32 and so on, one for each mnemonic: a VOP1, VOP2, VOPC or VINTRP opcode keeps its
 * name in its VOP3, SDWA and DPP forms. */
typedef enum isa_opcode {
#define ISA_OP(id, ...) ISA_##id,
#include "recompiler/isa/opcodes.def"
#undef ISA_OP
    ISA_OPCODE_COUNT
} isa_opcode;

typedef enum isa_encoding {
    ISA_SOP1,
    ISA_SOP2,
    ISA_SOPC,
    ISA_SOPK,
    ISA_SOPP,
    ISA_SMEM,
    ISA_VOP1,
    ISA_VOP2,
    ISA_VOPC,
    ISA_VOP3,
    ISA_VOP3P,
    ISA_VINTRP,
    ISA_DS,
    ISA_MUBUF,
    ISA_MTBUF,
    ISA_MIMG,
    ISA_FLAT,
    ISA_GLOBAL,
    ISA_SCRATCH,
    ISA_EXPORT,
} isa_encoding;

/* An operand's type decides its width and what an inline constant means in it. */
typedef enum isa_type {
    ISA_NONE,
    ISA_B16,
    ISA_B32,
    ISA_B64,
    ISA_I64, /* A 32-bit literal is sign-extended. */
    ISA_B96,
    ISA_B128,
    ISA_B256,
    ISA_B512,
    ISA_F16,
    ISA_F32,
    ISA_F64,
    ISA_PK_B16,
    ISA_PK_F16,
    ISA_MASK, /* One bit for each lane: one SGPR in wave32, two in wave64. */
} isa_type;

enum isa_flag {
    ISA_BRANCH = 1,      /* `simm16` is a signed offset in words from the next instruction. */
    ISA_CONDITIONAL = 2, /* With ISA_BRANCH: it may fall through. */
    ISA_INDIRECT = 4,    /* It jumps to the address in src[0]. */
    ISA_CALL = 8,        /* It leaves the return address in `dst`. */
    ISA_END = 16,        /* The wave ends. */
    ISA_PRIVILEGED = 32, /* It has no meaning in a user shader. */

    /* The rest tell the decoder where operands are. */
    ISA_ACCUMULATES = 1 << 6,   /* The destination is also src[2]. */
    ISA_WRITES_EXEC = 1 << 7,   /* v_cmpx. */
    ISA_SCALAR_RESULT = 1 << 8, /* The vector destination field names a scalar register. */
    ISA_SHORT_ONLY = 1 << 9,    /* A VOP1 or VOP2 opcode with no VOP3 form. */
    ISA_LITERAL_SRC0 = 1 << 10, /* That source is always the literal. */
    ISA_LITERAL_SRC1 = 1 << 11,
    ISA_LITERAL_SRC2 = 1 << 12,
    ISA_ATOMIC = 1 << 13,       /* Not DS. It has a `dst` only with GLC. */
    ISA_TWO_OFFSETS = 1 << 14,  /* DS. */
    ISA_SAMPLES = 1 << 15,      /* It takes a sampler. */
    ISA_INTERPOLATES = 1 << 16, /* It names an attribute; the barycentric is src[0]. */
};

typedef struct isa_opcode_info {
    const char *name;
    uint8_t encoding; /* The shortest isa_encoding that has it. */
    uint16_t number;  /* Its opcode field there. */
    uint8_t dst;      /* isa_type, as are the next two. */
    uint8_t sdst;
    uint8_t src[3];
    uint32_t flags;
} isa_opcode_info;

extern const isa_opcode_info isa_opcodes[ISA_OPCODE_COUNT];

/* How many registers an operand of that type takes. */
unsigned isa_type_words(isa_type type, uint32_t wave_size);

/* Operands use the hardware's 9-bit source numbering, destinations too. */
enum {
    ISA_SGPR_COUNT = 106,
    ISA_VCC_LO = 106,
    ISA_VCC_HI = 107,
    ISA_TTMP0 = 108,
    ISA_M0 = 124,
    ISA_NULL = 125,
    ISA_EXEC_LO = 126,
    ISA_EXEC_HI = 127,
    ISA_INLINE_ZERO = 128,
    ISA_INLINE_64 = 192,
    ISA_INLINE_MINUS_16 = 208,
    ISA_SHARED_BASE = 235,
    ISA_SHARED_LIMIT = 236,
    ISA_PRIVATE_BASE = 237,
    ISA_PRIVATE_LIMIT = 238,
    ISA_POPS_EXITING_WAVE_ID = 239,
    ISA_INLINE_HALF = 240,
    ISA_INLINE_INVERSE_2PI = 248,
    ISA_VCCZ = 251,
    ISA_EXECZ = 252,
    ISA_SCC = 253,
    ISA_LDS_DIRECT = 254,
    ISA_LITERAL = 255,
    ISA_VGPR0 = 256,
    ISA_NO_OPERAND = 0xffff,
};

typedef enum isa_extension {
    ISA_PLAIN,
    ISA_SDWA,
    ISA_DPP16,
    ISA_DPP8,
} isa_extension;

typedef struct isa_alu_fields {
    uint8_t extension; /* isa_extension. */
    uint8_t abs;       /* One bit for each source, as are the next four. */
    uint8_t neg;
    uint8_t neg_hi;
    uint8_t op_sel; /* In VOP3, bit 3 is the destination's. */
    uint8_t op_sel_hi;
    uint8_t omod;
    bool clamp;
    uint8_t src_sel[2]; /* SDWA. */
    uint8_t sext;
    uint8_t dst_sel;
    uint8_t dst_unused;
    uint8_t row_mask; /* DPP. */
    uint8_t bank_mask;
    bool bound_ctrl;
    bool fetch_inactive;
    uint32_t dpp_ctrl; /* For DPP8, the eight 3-bit selectors. */
    uint8_t attribute; /* Interpolation. v_interp_mov_f32 has P10, P20 or P0 in `parameter`. */
    uint8_t channel;
    uint8_t parameter;
    bool high;
} isa_alu_fields;

/* Register fields are operand numbers, or ISA_NO_OPERAND. */
typedef struct isa_memory_fields {
    uint16_t address; /* The first address VGPR. */
    uint16_t data;    /* What a store or atomic sends. A result goes to the instruction's `dst`. */
    uint16_t data1;   /* DS. */
    uint16_t base;    /* SMEM's base, the first SGPR of a V# or T#, or FLAT's saddr. */
    uint16_t sampler;
    uint16_t soffset;
    int32_t offset; /* Sign-extended where the encoding is signed. DS: offset1 << 8 | offset0. */
    bool glc, slc, dlc, gds, lds, tfe, lwe, offen, idxen;
    bool unorm, r128, a16, d16;
    uint8_t format; /* MTBUF. */
    uint8_t dmask;
    uint8_t dim;
    uint8_t nsa_count; /* Address VGPRs after the first that `nsa` names; 0 if they follow it. */
    uint8_t nsa[12];   /* VGPR numbers from 0. */
} isa_memory_fields;

typedef struct isa_export_fields {
    uint16_t src[4];
    uint8_t target;
    uint8_t enable;
    bool compressed, done, valid_mask;
} isa_export_fields;

/* Implicit operands are made explicit: the short forms' VCC is in `sdst` or src[2], v_cmpx has EXEC
 * in `sdst`, an accumulating opcode (v_fmac, v_writelane, v_interp_p2) has its destination in
 * src[2], v_madak and v_madmk have ISA_LITERAL where the constant belongs, and a SOPK that reads
 * its register has it in src[0]. */
typedef struct isa_instruction {
    uint16_t opcode;  /* isa_opcode. */
    uint8_t encoding; /* The isa_encoding it came in. */
    uint8_t words;
    uint16_t dst;
    uint16_t sdst; /* A compare's or carry's lane mask. */
    uint16_t src[3];
    uint16_t simm16;
    uint32_t literal;
    union {
        isa_alu_fields alu;
        isa_memory_fields memory;
        isa_export_fields exp;
    };
} isa_instruction;

enum {
    ISA_MAX_WORDS = 5
};

typedef enum isa_decode_status {
    ISA_DECODED,
    ISA_UNKNOWN,
    ISA_CUT_OFF,
} isa_decode_status;

isa_decode_status isa_decode(const uint32_t *words, size_t count, isa_instruction *instruction);

/* The bits of an inline constant or literal as an operand of that type; false for a register. A
 * 16-bit or packed type gets all 32 bits that the hardware supplies, for op_sel to choose from. */
bool isa_constant(const isa_instruction *instruction, unsigned operand, isa_type type,
                  uint64_t *bits);

/* LLVM's syntax. */
void isa_format(const isa_instruction *instruction, uint32_t wave_size, char *text, size_t size);

#endif
