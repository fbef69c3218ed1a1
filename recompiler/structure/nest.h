/* Where each block goes: its loop, and its place in a tree of arms and followers. */
#ifndef AGATE_STRUCTURE_NEST_H
#define AGATE_STRUCTURE_NEST_H

#include "recompiler/structure/structure.h"

/* All from a header to the last block that branches back to it. Loops are numbered by their header
 * plus one, and zero is the whole program. */
typedef struct nest_loop {
    uint32_t last;
    uint32_t parent;
    uint32_t depth;
    uint32_t entries;     /* Edges that arrive at the top of its body, from outside or inside. */
    uint32_t exits;       /* Edges that leave it. */
    bool inner_continues; /* An edge from a loop within it goes back to its top. */
    bool inner_breaks;
} nest_loop;

/* A block, a loop, or a loop's body. Its arms lie inside its branch, and its followers come after
 * it, in the order of their blocks. Node 0 is the body of the whole program. */
typedef struct nest_node {
    uint32_t incoming; /* Edges that arrive at it or in it, within the body that holds it. */
    bool from_top;     /* One of them comes from the top of that body. */
    uint32_t sources;  /* The common ancestor of where the others come from. */
    uint32_t arms[2];
    uint32_t first_follower;
    uint32_t last_follower;
    uint32_t next_follower;
} nest_node;

typedef struct nest {
    ir_program *p;
    bool suspends;
    nest_loop *loops;
    uint32_t *loop_of; /* For each block: the innermost. */
    nest_node *nodes;
    tree_node *tree;
} nest;

typedef enum nest_kind {
    NEST_BODY,
    NEST_BLOCK,
    NEST_LOOP,
    NEST_KINDS,
} nest_kind;

static inline uint32_t nest_body(uint32_t loop) {
    return NEST_KINDS * loop + NEST_BODY;
}

/* The block that a node is, or the header of its loop. */
static inline uint32_t nest_first_block(uint32_t node) {
    return node / NEST_KINDS - (node % NEST_KINDS != NEST_BLOCK);
}

static inline bool nest_holds(const nest *n, uint32_t loop, uint32_t block) {
    return !loop || (block + 1 >= loop && block <= n->loops[loop].last);
}

/* Where an edge goes; the number of blocks if it suspends. */
uint32_t nest_destination(const nest *n, uint32_t block, uint32_t slot);

/* A node that would lie deeper than `depth_limit` follows a shallower one instead. */
nest nest_build(ir_program *p, bool suspends, uint32_t depth_limit);

#endif
