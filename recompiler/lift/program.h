/* Lifting a whole shader. */
#ifndef AGATE_LIFT_PROGRAM_H
#define AGATE_LIFT_PROGRAM_H

#include "recompiler/lift/code.h"
#include "recompiler/lift/lift.h"

ir_program *lift_program(const code *program);

/* SOPP, and the jumps and calls of other encodings. Returns a conditional branch's condition. */
ir_value lift_control(lifter *l, const code_instruction *instruction);

#endif
