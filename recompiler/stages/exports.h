/* The export instruction, and the messages that go with it. */
#ifndef AGATE_STAGES_EXPORTS_H
#define AGATE_STAGES_EXPORTS_H

#include "recompiler/lift/lift.h"

enum export_target {
    EXPORT_COLOUR = 0,
    EXPORT_DEPTH = 8,
    EXPORT_NULL = 9,
    EXPORT_POSITION = 12,
    EXPORT_PRIMITIVE = 20,
    EXPORT_PARAMETER = 32,
};

/* An NGG primitive is one word. Its corners are thread numbers, each followed by an edge flag. */
enum {
    PRIMITIVE_CORNER_BITS = 9,
    PRIMITIVE_CORNER_STEP = 10,
    PRIMITIVE_NULL_BIT = 31,
};

/* The low four bits of s_sendmsg's immediate. */
enum message_kind {
    MESSAGE_GS = 2,
    MESSAGE_GS_DONE = 3,
    MESSAGE_GS_ALLOC_REQ = 9,
    MESSAGE_KIND_MASK = 15,
};

/* One of the current instruction's four values. A compressed export's halves become floats. */
static inline ir_value export_component(lifter *l, unsigned index) {
    const isa_export_fields *exp = &l->instruction->exp;
    if (!exp->compressed)
        return lift_read(l, exp->src[index], ISA_B32);
    return ir_op1_imm(l->ir, IR_UNPACK_HALF, lift_read(l, exp->src[index / 2], ISA_B32), index % 2);
}

static inline uint32_t primitive_corners(const agate_shader_state *state) {
    return state->primitive_vertices - 1 < 3 ? state->primitive_vertices : 3;
}

#endif
