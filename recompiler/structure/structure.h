/* Structured control flow for any graph, as a flat list of steps.
 *
 * No block is copied. An edge that is not a plain arm, break or continue puts its destination in a
 * `target` variable and falls out of what encloses it, past guards that test that variable. */
#ifndef AGATE_STRUCTURE_STRUCTURE_H
#define AGATE_STRUCTURE_STRUCTURE_H

#include "recompiler/ir/ir.h"

typedef enum step_kind {
    STEP_BLOCK, /* The values of `block`. */
    STEP_EDGE,  /* Takes the edge `slot` of `block`, and then does `jump`. */
    STEP_IF,    /* On the condition of `block`. It always has a STEP_ELSE. */
    STEP_ELSE,
    STEP_GUARD,    /* If the target is from `block` to `last`. */
    STEP_END_IF,   /* Of an if or a guard. */
    STEP_LOOP,     /* Over the blocks from `block` to `last`. */
    STEP_END_LOOP, /* Control that gets here does `jump`. */
} step_kind;

typedef enum step_jump {
    JUMP_NONE,
    JUMP_BREAK,
    JUMP_CONTINUE,
    JUMP_BY_TARGET, /* Continue if the target is in the loop, and otherwise break. */
} step_jump;

typedef struct step {
    uint8_t kind; /* step_kind. */
    uint8_t jump; /* step_jump. */
    uint8_t slot;
    bool sets_target;
    uint32_t block;
    uint32_t last;
} step;

typedef struct structure {
    ARENA_LIST(step) steps;
    bool uses_target;
    bool has_loops;
} structure;

/* With `suspends`, an edge that follows a barrier leaves the steps altogether, with the number of
 * blocks as its target, and the steps may be entered with the target at that edge's successor, or
 * again at the number of blocks. */
structure structure_program(ir_program *p, bool suspends);

/* Whether the loop over those blocks holds no other, and is certain to end within a few dozen
 * trips. */
bool loop_is_short(const ir_program *p, uint32_t header, uint32_t last);

bool block_ends_in_barrier(const ir_program *p, uint32_t block);

#endif
