/* From the finished IR to a module. */
#ifndef AGATE_SPIRV_EMIT_H
#define AGATE_SPIRV_EMIT_H

#include "recompiler/passes/passes.h"
#include "recompiler/spirv/emitter.h"
#include "recompiler/structure/structure.h"

/* Sets the shader's `spirv`. */
void emit_module(ir_program *p, code *program, const lane_layout *layout, const structure *plan);

/* ---- What the files of the emitter share ---- */

/* emitter.c. A scope is a stretch of code that what comes later in it is dominated by. */
uint32_t emit_open_scope(emitter *e); /* Returns the one around it. */
void emit_close_scope(emitter *e, uint32_t outer);
uint32_t emit_variable_of(emitter *e, ir_value value);
uint32_t emit_zeroed_local(emitter *e, ir_type type, const char *name);

/* Both end the SPIR-V block. A jump from one that has ended is left out. */
void emit_jump(emitter *e, uint32_t label);
void emit_leave(emitter *e, SpvOp op); /* OpReturn or OpKill. */

/* operations.c. */
void emit_value(emitter *e, ir_value value);
/* For the work group. `fence` has ir_fence bits. */
void emit_control_barrier(emitter *e, uint64_t fence);

/* rounding.c. IR_TRUNC or IR_ROUND_EVEN of a double, as a float. */
uint32_t emit_double_rounding(emitter *e, const ir_instruction *v);

/* faults.c. */
void emit_loop_guard(emitter *e);
/* Zero, though it seems to differ between lanes: see agate_host.vary_loop_addresses. */
uint32_t emit_varying_zero(emitter *e);

/* interface.c. */
void emit_interface(emitter *e, uint32_t invocations);
uint32_t emit_varying(emitter *e, uint32_t place);
void emit_output(emitter *e, ir_output output, ir_value value);

/* lines.c. */
void emit_source(emitter *e, code *program);
void emit_line(emitter *e);

static inline uint32_t emit_word_type(emitter *e) {
    return emit_type(e, IR_B32, EMIT_UINT);
}

static inline uint32_t emit_bool_type(emitter *e) {
    return emit_type(e, IR_BOOL, EMIT_UINT);
}

/* An operation on a word and a constant, that gives a word or a truth. */
static inline uint32_t emit_word_op(emitter *e, SpvOp op, uint32_t word, uint32_t constant) {
    uint32_t type = emit_word_type(e);
    return SPIRV_VALUE(&e->module, op, type, word, spirv_u32(&e->module, constant));
}

static inline uint32_t emit_word_test(emitter *e, SpvOp op, uint32_t word, uint32_t constant) {
    uint32_t type = emit_bool_type(e);
    return SPIRV_VALUE(&e->module, op, type, word, spirv_u32(&e->module, constant));
}

#endif
