#include "recompiler/lift/graph.h"

#include <string.h>

enum {
    ENTRY,
    EXIT,
    /* Graphs that take more rounds than this are contrived, and get the trivial answer. */
    DOMINATOR_ROUNDS = 12,
};

typedef struct builder {
    const code *program;
    arena *memory;
    ARENA_LIST(graph_block) blocks;
    uint32_t *block_at; /* For each instruction that leads a block. */
} builder;

static uint32_t add_block(builder *b, graph_block block) {
    *ARENA_PUSH(b->memory, b->blocks) = block;
    return b->blocks.count - 1;
}

static uint32_t add_test(builder *b, graph_kind kind, uint32_t jump, uint32_t target,
                         uint32_t otherwise) {
    return add_block(b, (graph_block){.kind = kind,
                                      .instruction = jump,
                                      .target = target,
                                      .successor_count = 2,
                                      .successors = {b->block_at[target], otherwise}});
}

static uint32_t add_jump_chain(builder *b, uint32_t index) {
    const code_instruction *instruction = &b->program->instructions.items[index];
    const code_jump *jump = &b->program->jumps.items[instruction->target];
    uint32_t chain = add_block(b, (graph_block){.kind = GRAPH_UNLINKED,
                                                .instruction = index,
                                                .successor_count = 1,
                                                .successors = {EXIT}});
    for (uint32_t i = jump->targets.count; i-- > 0;) {
        chain = add_test(b, GRAPH_TEST_TARGET, index, jump->targets.items[i], chain);
    }
    if (b->program->calls_may_skip && instruction->next) {
        chain = add_test(b, GRAPH_SKIP_CALL, index, instruction->next, chain);
    }
    return chain;
}

static void connect(builder *b, uint32_t block) {
    const code_instruction *all = b->program->instructions.items;
    uint32_t index = b->blocks.items[block].instruction;
    while (!all[index].ends_block && !all[all[index].next].leader) {
        index = all[index].next;
    }
    const code_instruction *last = &all[index];
    uint32_t flags = last->status == ISA_DECODED ? isa_opcodes[last->decoded.opcode].flags : 0;
    uint32_t first = last->next ? b->block_at[last->next] : EXIT;
    uint32_t second = first;
    if (flags & ISA_INDIRECT) {
        first = second = add_jump_chain(b, index);
    } else if (flags & ISA_BRANCH) {
        first = b->block_at[last->target];
        second = flags & ISA_CONDITIONAL ? second : first;
    }
    graph_block *made = &b->blocks.items[block];
    made->successors[0] = first;
    made->successors[1] = second;
    made->successor_count = first == second ? 1 : 2;
}

static int64_t address_of(const builder *b, uint32_t block) {
    return block == EXIT
               ? INT64_MAX
               : b->program->instructions.items[b->blocks.items[block].instruction].offset;
}

/* Visiting the later successor first keeps a loop's exits after its body, as compilers lay it out,
 * and the structurizer makes a loop of all that lies between a header and its last latch. */
static uint32_t unvisited_successor(const builder *b, uint32_t block, const bool *visited) {
    const graph_block *from = &b->blocks.items[block];
    uint32_t best = ENTRY;
    for (uint32_t i = 0; i < from->successor_count; i++) {
        uint32_t next = from->successors[i];
        if (!visited[next] && (best == ENTRY || address_of(b, next) > address_of(b, best))) {
            best = next;
        }
    }
    return best;
}

static graph put_in_order(builder *b) {
    uint32_t total = b->blocks.count;
    bool *visited = ARENA_ARRAY(b->memory, bool, total);
    uint32_t *stack = ARENA_ARRAY(b->memory, uint32_t, total);
    uint32_t *postorder = ARENA_ARRAY(b->memory, uint32_t, total);
    graph g = {0};
    postorder[g.count++] = EXIT;
    visited[ENTRY] = visited[EXIT] = true;
    for (uint32_t depth = 1; depth;) {
        uint32_t next = unvisited_successor(b, stack[depth - 1], visited);
        if (next == ENTRY) {
            postorder[g.count++] = stack[--depth];
        } else {
            visited[next] = true;
            stack[depth++] = next;
        }
    }
    uint32_t *number = stack;
    for (uint32_t i = 0; i < g.count; i++) {
        number[postorder[i]] = g.count - 1 - i;
    }
    g.blocks = ARENA_ARRAY(b->memory, graph_block, g.count);
    for (uint32_t i = 0; i < g.count; i++) {
        graph_block *block = &g.blocks[i];
        *block = b->blocks.items[postorder[g.count - 1 - i]];
        for (uint32_t s = 0; s < block->successor_count; s++) {
            block->successors[s] = number[block->successors[s]];
            if (block->successors[s] <= i) {
                g.blocks[block->successors[s]].heads_loop = g.has_loops = true;
            }
        }
    }
    return g;
}

/* One round of Cooper, Harvey and Kennedy, "A simple, fast dominance algorithm". An edge from a
 * later block counts as coming from that block's nearest earlier dominator in the round before. */
static void dominator_round(const graph *g, const uint32_t *first_edge, const uint32_t *sources,
                            const tree_node *before, tree_node *tree) {
    for (uint32_t block = 1; block < g->count; block++) {
        uint32_t dominator = UINT32_MAX;
        for (uint32_t e = first_edge[block]; e < first_edge[block + 1]; e++) {
            uint32_t source = sources[e];
            if (source >= block) {
                if (!before) {
                    continue;
                }
                source = tree_ancestor_below(before, source, block);
            }
            dominator =
                dominator == UINT32_MAX ? source : tree_common_ancestor(tree, dominator, source);
        }
        tree_attach(tree, block, dominator == UINT32_MAX ? 0 : dominator);
    }
}

static tree_node *find_dominators(const graph *g, arena *memory) {
    uint32_t *first_edge = ARENA_ARRAY(memory, uint32_t, g->count + 1);
    uint32_t *sources = ARENA_ARRAY(memory, uint32_t, 2 * (size_t)g->count);
    for (uint32_t block = 0; block < g->count; block++) {
        for (uint32_t s = 0; s < g->blocks[block].successor_count; s++) {
            first_edge[g->blocks[block].successors[s]]++;
        }
    }
    for (uint32_t block = 0; block < g->count; block++) {
        first_edge[block + 1] += first_edge[block];
    }
    for (uint32_t block = 0; block < g->count; block++) {
        for (uint32_t s = 0; s < g->blocks[block].successor_count; s++) {
            sources[--first_edge[g->blocks[block].successors[s]]] = block;
        }
    }

    tree_node *tree = ARENA_ARRAY(memory, tree_node, g->count);
    dominator_round(g, first_edge, sources, NULL, tree);
    if (!g->has_loops) {
        return tree;
    }
    tree_node *next = ARENA_ARRAY(memory, tree_node, g->count);
    for (int round = 0; round < DOMINATOR_ROUNDS; round++) {
        dominator_round(g, first_edge, sources, tree, next);
        if (memcmp(tree, next, g->count * sizeof *tree) == 0) {
            return tree;
        }
        memcpy(tree, next, g->count * sizeof *tree);
    }
    for (uint32_t block = 1; block < g->count; block++) {
        tree_attach(tree, block, 0);
    }
    return tree;
}

graph graph_build(const code *program) {
    builder b = {.program = program, .memory = &program->compilation->memory};
    b.block_at = ARENA_ARRAY(b.memory, uint32_t, program->instructions.count);
    add_block(&b, (graph_block){
                      .kind = GRAPH_ENTRY, .successor_count = 2, .successors = {EXIT + 1, EXIT}});
    add_block(&b, (graph_block){.kind = GRAPH_EXIT});
    for (uint32_t i = 1; i < program->instructions.count; i++) {
        if (program->instructions.items[i].leader) {
            b.block_at[i] = add_block(&b, (graph_block){.kind = GRAPH_CODE, .instruction = i});
        }
    }
    for (uint32_t block = EXIT + 1, end = b.blocks.count; block < end; block++) {
        connect(&b, block);
    }
    graph g = put_in_order(&b);
    g.dominators = find_dominators(&g, b.memory);
    for (uint32_t block = 0; block < g.count; block++) {
        for (uint32_t s = 0; s < g.blocks[block].successor_count; s++) {
            uint32_t next = g.blocks[block].successors[s];
            g.blocks[next].entered_sideways |=
                next <= block && !tree_is_ancestor(g.dominators, next, block);
        }
    }
    return g;
}
