/* The control-flow graph of decoded code. */
#ifndef AGATE_LIFT_GRAPH_H
#define AGATE_LIFT_GRAPH_H

#include "recompiler/base/tree.h"
#include "recompiler/lift/code.h"

/* An indirect jump becomes a chain of tests, one for each target, that ends in GRAPH_UNLINKED. */
typedef enum graph_kind {
    GRAPH_ENTRY,
    GRAPH_CODE,
    GRAPH_SKIP_CALL, /* See `calls_may_skip`. */
    GRAPH_TEST_TARGET,
    GRAPH_UNLINKED,
    GRAPH_EXIT,
} graph_kind;

typedef struct graph_block {
    graph_kind kind;
    uint32_t instruction; /* Its first, or the jump that it is part of. */
    uint32_t target;      /* The instruction that GRAPH_TEST_TARGET asks about. */
    uint32_t successor_count;
    uint32_t successors[2]; /* A taken branch goes to the first. */
    bool heads_loop;
    bool entered_sideways; /* It heads a loop that can be entered elsewhere too. */
} graph_block;

/* The blocks are in reverse postorder, as near to address order as that allows. The entry is first
 * and the exit last. */
typedef struct graph {
    graph_block *blocks;
    uint32_t count;
    tree_node *dominators;
    bool has_loops;
} graph;

graph graph_build(const code *program);

#endif
