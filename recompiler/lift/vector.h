/* The vector ALU. vector.c applies operand selection and modifiers, so that an opcode's rule is a
 * function of plain values. A packed opcode's rule runs once for each half. */
#ifndef AGATE_LIFT_VECTOR_H
#define AGATE_LIFT_VECTOR_H

#include "recompiler/lift/float_unit.h"

typedef struct vector_rule vector_rule;

typedef struct vector {
    lifter *l;
    ir_program *p;
    const vector_rule *rule;
    ir_value src[3];   /* 16-bit values are extended to B32, and a mask is a BOOL. */
    float_unit f;      /* For the first source if that is a float, or else for the result. */
    bool clamp;        /* For an integer rule to apply. */
    ir_value lane_bit; /* What a rule leaves for the instruction's lane mask. */
} vector;

enum vector_flag {
    VECTOR_SIGNED = 1,
    VECTOR_REVERSED = 2,  /* The first two sources change places. */
    VECTOR_RAW = 4,       /* The rule reads and writes the operands itself. */
    VECTOR_SOURCE_M0 = 8, /* M0 indexes the source. */
    VECTOR_RESULT_M0 = 16,
    VECTOR_SPLIT_M0 = 32, /* Source and result each have their own field of M0. */
    VECTOR_JOINS = 64,    /* The result is packed, but the sources are not. */
};

struct vector_rule {
    ir_value (*compute)(vector *v);
    uint8_t flags;
    uint8_t op;   /* An ir_op, or what else the function says. */
    uint8_t then; /* Likewise. */
};

/* The same row for each width of float. */
/* clang-format off */
#define VECTOR_SMALL_FLOATS(name, ...) \
    [ISA_V_##name##_F16] = {__VA_ARGS__}, [ISA_V_##name##_F32] = {__VA_ARGS__}
#define VECTOR_FLOATS(name, ...) \
    VECTOR_SMALL_FLOATS(name, __VA_ARGS__), [ISA_V_##name##_F64] = {__VA_ARGS__}
/* clang-format on */

extern const vector_rule vector_integer_rules[ISA_OPCODE_COUNT];
extern const vector_rule vector_float_rules[ISA_OPCODE_COUNT];
extern const vector_rule vector_function_rules[ISA_OPCODE_COUNT];
extern const vector_rule vector_conversion_rules[ISA_OPCODE_COUNT];
extern const vector_rule vector_lane_rules[ISA_OPCODE_COUNT];

static inline bool vector_is_signed(const vector *v) {
    return v->rule->flags & VECTOR_SIGNED;
}

/* The rule of every VOPC opcode, which its number describes. */
vector_rule vector_compare_rule(const isa_opcode_info *info);

/* The first source as DPP gives it. Clears `enabled` in lanes that DPP leaves unwritten. */
ir_value vector_read_dpp(lifter *l, ir_value source, ir_value *enabled);

/* Reads and writes a VGPR that M0 indexes; `flags` are the rule's. */
ir_value vector_read_relative(lifter *l, unsigned operand, unsigned flags, bool is_result);
void vector_write_relative(lifter *l, unsigned operand, unsigned flags, bool is_result,
                           ir_value value);

/* Writes a 16-bit result to one half of the destination. */
void vector_write_half(lifter *l, ir_value value, bool high);

#endif
