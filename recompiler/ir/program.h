/* Making a program's blocks and phis: for the lifter and the rewriter. */
#ifndef AGATE_IR_PROGRAM_H
#define AGATE_IR_PROGRAM_H

#include "recompiler/ir/ir.h"

/* With `block_count` dead blocks, and room for about `expected` values. */
ir_program *ir_create(compilation *c, uint32_t block_count, uint32_t expected);
void ir_release(ir_program *p);

/* Blocks are filled one after another, in order. */
void ir_begin_block(ir_program *p, uint32_t block);

/* With two successors and a constant condition, only one edge is made. */
void ir_end_block(ir_program *p, ir_value condition, const uint32_t *successors, uint32_t count);

/* Once all blocks and phis are made: removes the blocks that cannot be reached. */
void ir_prune(ir_program *p);

/* Its arguments are for the caller to fill in. */
ir_value ir_add_phi(ir_program *p, ir_type type, bool varies, uint32_t room);

/* Adds a value without folding it, that the next rewrite will place right after `anchor` and what
 * was inserted there before. No other value may be made from then on but by this or as a constant.
 */
ir_value ir_insert_after(ir_program *p, ir_value anchor, ir_op op, ir_type type, uint32_t count);

/* Turns a value into another in place, until the next rewrite. */
void ir_replace(ir_program *p, ir_value value, ir_op op, ir_value a, ir_value b);

/* The values that were inserted after `value`, one after another; IR_NONE after the last. */
static inline ir_value ir_next_inserted(const ir_program *p, ir_value value) {
    return p->inserted ? p->inserted[value] : IR_NONE;
}

/* ir_rewrite, making each value that varies `copies` times. */
ir_program *ir_rewrite_copies(ir_program *p, ir_rewrite_rule *rule, void *context, uint32_t copies);
ir_value ir_mapped_copy(ir_rewriter *r, ir_value old, uint32_t copy);

/* Each gives a simpler value that is equal, or IR_NONE. */
ir_value ir_fold_constants(ir_program *p, ir_op op, ir_type type, const ir_value *args,
                           uint32_t count);
ir_value ir_fold_select(ir_program *p, ir_value condition, ir_value a, ir_value b);
ir_value ir_fold_add(ir_program *p, ir_value a, ir_value b);
ir_value ir_fold_comparison(ir_program *p, ir_op op, ir_value a, ir_value b);
ir_value ir_fold_other(ir_program *p, ir_op op, ir_type type, uint64_t imm, const ir_value *args,
                       uint32_t count);
ir_value ir_fold_logic(ir_program *p, ir_op op, ir_type type, const ir_value *args);
ir_value ir_fold_wave(ir_program *p, ir_op op, uint64_t imm, const ir_value *args);

/* Whether the boolean `a` is seen to be true only where `b` is. */
bool ir_implies(const ir_program *p, ir_value a, ir_value b);

/* What `possible` is for a new value, from that of its arguments. */
uint64_t ir_possible_bits(const ir_program *p, const ir_instruction *v);

static inline uint64_t ir_all_ones(ir_type type) {
    return type == IR_BOOL ? 1 : type == IR_B32 ? UINT32_MAX : UINT64_MAX;
}

/* Hands the program to the options' `print_ir`. */
void ir_print(const ir_program *p, const char *title);

#endif
