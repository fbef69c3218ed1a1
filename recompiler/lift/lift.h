/* Lifting: what each guest instruction means, said in IR.
 *
 * The lifter holds the value of every register at the current instruction, so its output is in SSA
 * form at once. A shader may be lifted more than once: keep nothing outside the IR. */
#ifndef AGATE_LIFT_LIFT_H
#define AGATE_LIFT_LIFT_H

#include <setjmp.h>

#include "recompiler/ir/ir.h"
#include "recompiler/isa/isa.h"

/* Registers have their operand numbers; these follow them. */
enum {
    LIFT_MODE = 512, /* The MODE register. A constant unless the shader writes it. */
    LIFT_FLAT_SCRATCH_LO,
    LIFT_FLAT_SCRATCH_HI,
    LIFT_JUMP_LO, /* Where an indirect jump goes. */
    LIFT_JUMP_HI,
    LIFT_STAGE_SCALARS,                          /* 8 uniform words for the stage's own use. */
    LIFT_STAGE_VECTORS = LIFT_STAGE_SCALARS + 8, /* 272 words in each lane, likewise. */
    LIFT_STAGE_FLAG = LIFT_STAGE_VECTORS + 272,  /* A BOOL in each lane, likewise. */
    LIFT_REGISTER_COUNT,
};

typedef struct lifter {
    compilation *compilation;
    ir_program *ir;
    const isa_instruction *instruction;
    const isa_opcode_info *info;
    int32_t offset; /* Of the instruction, in bytes from the entry point. */
    uint32_t wave_size;
    uint32_t vgpr_count; /* How many the shader may touch: the bound of relative addressing. */
    ir_value exec;       /* The cached lift_exec, or IR_NONE. */
    struct register_file *registers;
    jmp_buf *give_up; /* Set while lifting an instruction that may be data. */
} lifter;

/* ---- Registers as they are ---- */

/* Every lane's value, whatever EXEC is. ISA_SCC is a BOOL, all others B32. ISA_NULL reads zero and
 * ignores writes, and a register that nothing has written is zero. */
ir_value lift_get(lifter *l, unsigned reg);
void lift_set(lifter *l, unsigned reg, ir_value value);

/* ---- Operands ---- */

ir_value lift_exec(lifter *l); /* BOOL. */

/* Any source operand, without modifiers: a B64 for the 64-bit types, else a B32. A VGPR's value is
 * right only in active lanes, so cross-lane instructions use lift_get. */
ir_value lift_read(lifter *l, unsigned operand, isa_type type);

/* A B32, a B64 or a vector, to consecutive registers. A VGPR changes in active lanes only, and a
 * scalar register takes only a value that does not vary. */
void lift_write(lifter *l, unsigned operand, ir_value value);

/* A scalar operand of the wave's width, as a BOOL in each lane. */
ir_value lift_read_mask(lifter *l, unsigned operand);

/* Sets one bit for each lane, from a BOOL. The caller clears inactive lanes. */
void lift_write_mask(lifter *l, unsigned operand, ir_value lanes);

/* Whether a B32 or B64 that may be a lane mask is not zero. Masks stay booleans only through this
 * and the 32-bit AND, OR, XOR, NOT, SELECT and WHOLE_QUADS, so do 64-bit logic by halves. */
ir_value lift_nonzero(lifter *l, ir_value value);

/* The address of the next instruction, as a constant. It pins the module to its address. */
ir_value lift_next_address(lifter *l);

/* Ends the run with the instruction's text and `reason`. An instruction that may be data becomes a
 * fault instead, for the case that control does get there. */
_Noreturn void lift_unsupported(lifter *l, const char *reason);

/* Calls one of the stage's hooks, which is NULL for what the stage lacks. */
void lift_by_stage(lifter *l, void (*hook)(lifter *l));

/* ---- One function for each family ---- */

/* SOPP, and the jumps and calls of other encodings, are lift/control.c's. */
void lift_scalar(lifter *l); /* SOP1, SOP2, SOPC and SOPK. */
void lift_vector(lifter *l); /* VOP1, VOP2, VOPC, VOP3 and VOP3P, but not interpolation. */
void lift_memory(lifter *l); /* SMEM, DS, MUBUF, MTBUF, MIMG, FLAT, GLOBAL and SCRATCH. */

#endif
