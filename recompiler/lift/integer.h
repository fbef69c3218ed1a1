/* Integer operations that the scalar and vector units share. Values are B32 or B64. */
#ifndef AGATE_LIFT_INTEGER_H
#define AGATE_LIFT_INTEGER_H

#include "recompiler/lift/lift.h"

/* The orderings that make a comparison true, as the compare opcodes number them. */
enum {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
};

ir_value integer_compare(ir_program *p, unsigned orders, bool is_signed, ir_value a, ir_value b);

/* `op` is IR_ADD or IR_SUB. `carry` is a BOOL: the carry or borrow in, and then out. */
ir_value integer_with_carry(ir_program *p, ir_op op, ir_value a, ir_value b, ir_value *carry);

/* Whether `result`, of IR_ADD or IR_SUB, overflowed as a signed number. */
ir_value integer_overflows(ir_program *p, ir_op op, ir_value a, ir_value b, ir_value result);

ir_value integer_is_negative(ir_program *p, ir_value value);
ir_value integer_sign_extend(ir_program *p, ir_value word);
ir_value integer_clamp(ir_program *p, ir_value word, int32_t low, int32_t high);

/* `count` ones from bit `offset`, both modulo the width. */
ir_value integer_mask(ir_program *p, ir_type type, ir_value count, ir_value offset);

/* A field that may reach past the top. `offset` is below the width. */
ir_value integer_field(ir_program *p, ir_value value, ir_value offset, ir_value count,
                       bool is_signed);

/* `word` with `count` bits at `offset` taken from the bottom of `field`. */
ir_value integer_insert(ir_program *p, ir_value word, ir_value field, unsigned offset,
                        unsigned count);
ir_value integer_pack_halves(ir_program *p, ir_value low, ir_value high);

/* Each gives -1 where there is no such bit. */
ir_value integer_lowest_one(ir_program *p, ir_value value);
ir_value integer_leading_zeros(ir_program *p, ir_value value);
ir_value integer_leading_signs(ir_program *p, ir_value value);

/* Register `first` + `index`, of those below `end`. Past that, a read gives `fallback` and a write
 * does nothing. */
ir_value lift_read_indexed(lifter *l, unsigned first, unsigned end, ir_value index,
                           unsigned fallback);
void lift_write_indexed(lifter *l, unsigned first, unsigned end, ir_value index, ir_value value);

/* s_getreg and s_setreg. */
ir_value lift_get_hardware_register(lifter *l);
void lift_set_hardware_register(lifter *l, ir_value value);

#endif
