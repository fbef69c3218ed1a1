#include "recompiler/structure/nest.h"

/* A header deeper than this is only another way into the loop around it. */
enum {
    DEEPEST_LOOP = 12
};

bool block_ends_in_barrier(const ir_program *p, uint32_t block) {
    for (ir_value value = p->blocks[block].end; value-- > p->blocks[block].first;) {
        if (ir_is(p, value, IR_BARRIER)) {
            return true;
        }
    }
    return false;
}

uint32_t nest_destination(const nest *n, uint32_t block, uint32_t slot) {
    return n->suspends && block_ends_in_barrier(n->p, block) ? n->p->block_count
                                                             : n->p->blocks[block].successors[slot];
}

static uint32_t block_node(uint32_t block) {
    return NEST_KINDS * block + NEST_BLOCK;
}

static uint32_t loop_node(uint32_t loop) {
    return NEST_KINDS * loop + NEST_LOOP;
}

/* A loop that overlaps a later one grows to hold it. Until then, `last` is not zero only for a
 * header, because nothing branches back to the entry block. */
static void find_loop_ends(nest *n) {
    ir_program *p = n->p;
    uint32_t *later = ARENA_ARRAY(&p->memory, uint32_t, p->block_count);
    uint32_t count = 0;
    for (uint32_t block = p->block_count; block-- > 0;) {
        for (uint32_t slot = 0; slot < p->blocks[block].successor_count; slot++) {
            uint32_t next = nest_destination(n, block, slot);
            if (next <= block && !n->loops[next + 1].last) {
                n->loops[next + 1].last = block;
            }
        }
        nest_loop *loop = &n->loops[block + 1];
        if (loop->last) {
            while (count && later[count - 1] <= loop->last) {
                uint32_t last = n->loops[later[--count] + 1].last;
                loop->last = last > loop->last ? last : loop->last;
            }
            later[count++] = block;
        }
    }
}

static void assign_loops(nest *n) {
    uint32_t current = 0;
    for (uint32_t block = 0; block < n->p->block_count; block++) {
        while (!nest_holds(n, current, block)) {
            current = n->loops[current].parent;
        }
        nest_loop *loop = &n->loops[block + 1];
        if (loop->last && n->loops[current].depth < DEEPEST_LOOP) {
            loop->parent = current;
            loop->depth = n->loops[current].depth + 1;
            current = block + 1;
        }
        n->loop_of[block] = current;
    }
}

/* The node of the body of `level` that holds the block. */
static uint32_t node_in(const nest *n, uint32_t level, uint32_t block) {
    uint32_t node = block_node(block);
    for (uint32_t loop = n->loop_of[block]; loop != level; loop = n->loops[loop].parent) {
        node = loop_node(loop);
    }
    return node;
}

static uint32_t common_loop(const nest *n, uint32_t from, uint32_t to) {
    uint32_t loop = n->loop_of[from];
    while (!nest_holds(n, loop, to)) {
        loop = n->loops[loop].parent;
    }
    return loop;
}

/* An edge enters each loop between `level` and its destination at the top. */
static void count_arrival(nest *n, uint32_t level, uint32_t to, bool from_top) {
    uint32_t node = block_node(to);
    for (uint32_t loop = n->loop_of[to];; loop = n->loops[loop].parent) {
        n->nodes[node].incoming++;
        if (loop != level || from_top) {
            n->nodes[node].from_top = true;
            n->loops[loop].entries++;
        }
        if (loop == level) {
            return;
        }
        node = loop_node(loop);
    }
}

static void count_edge(nest *n, uint32_t from, uint32_t slot) {
    uint32_t to = nest_destination(n, from, slot);
    uint32_t level = common_loop(n, from, to);
    uint32_t own = n->loop_of[from];
    for (uint32_t loop = own; loop != level; loop = n->loops[loop].parent) {
        n->loops[loop].exits++;
        n->loops[loop].inner_breaks |= loop != own;
    }
    n->loops[level].inner_continues |= to <= from && level != own;
    if (to == n->p->block_count) {
        count_arrival(n, 0, n->p->blocks[from].successors[slot], true);
    } else {
        count_arrival(n, level, to, to <= from);
    }
}

static bool becomes_arm(nest *n, uint32_t level, uint32_t node) {
    uint32_t parent = n->nodes[node].sources;
    uint32_t block = nest_first_block(parent);
    if (n->nodes[node].incoming != 1 || parent % NEST_KINDS != NEST_BLOCK ||
        n->p->blocks[block].successor_count != 2) {
        return false;
    }
    uint32_t first = n->p->blocks[block].successors[0];
    bool is_first =
        first > block && nest_holds(n, level, first) && node_in(n, level, first) == node;
    n->nodes[parent].arms[!is_first] = node;
    return true;
}

/* Any ancestor of all its sources will do as the node's parent, and the nearest needs the fewest
 * guards. */
static void place(nest *n, uint32_t level, uint32_t node, uint32_t depth_limit) {
    uint32_t body = nest_body(level);
    uint32_t parent = n->nodes[node].sources;
    if (n->nodes[node].from_top || !n->nodes[node].incoming) {
        parent = body;
    } else if (n->tree[parent].depth >= depth_limit) {
        while (parent != body && n->tree[parent].depth > depth_limit / 2) {
            parent = n->tree[parent].parent;
        }
    } else if (becomes_arm(n, level, node)) {
        tree_attach(n->tree, node, parent);
        return;
    }
    tree_attach(n->tree, node, parent);
    nest_node *leader = &n->nodes[parent];
    *(leader->last_follower ? &n->nodes[leader->last_follower].next_follower
                            : &leader->first_follower) = node;
    leader->last_follower = node;
}

static void note_sources(nest *n, uint32_t block) {
    for (uint32_t slot = 0; slot < n->p->blocks[block].successor_count; slot++) {
        uint32_t to = nest_destination(n, block, slot);
        if (to > block && to < n->p->block_count) {
            uint32_t level = common_loop(n, block, to);
            uint32_t source = node_in(n, level, block);
            nest_node *node = &n->nodes[node_in(n, level, to)];
            node->sources =
                node->sources ? tree_common_ancestor(n->tree, node->sources, source) : source;
            /* Zero also means no source so far, so the next one would replace it. */
            node->from_top |= node->sources == nest_body(0);
        }
    }
}

nest nest_build(ir_program *p, bool suspends, uint32_t depth_limit) {
    size_t node_count = NEST_KINDS * ((size_t)p->block_count + 1);
    nest n = {
        .p = p,
        .suspends = suspends,
        .loops = ARENA_ARRAY(&p->memory, nest_loop, p->block_count + 1),
        .loop_of = ARENA_ARRAY(&p->memory, uint32_t, p->block_count),
        .nodes = ARENA_ARRAY(&p->memory, nest_node, node_count),
        .tree = ARENA_ARRAY(&p->memory, tree_node, node_count),
    };
    find_loop_ends(&n);
    assign_loops(&n);
    count_arrival(&n, 0, 0, true);
    n.loops[0].entries += suspends;
    for (uint32_t block = 0; block < p->block_count; block++) {
        for (uint32_t slot = 0; slot < p->blocks[block].successor_count; slot++) {
            count_edge(&n, block, slot);
        }
    }
    /* The exit goes last, outside every branch. */
    n.nodes[block_node(p->block_count - 1)].from_top = true;
    for (uint32_t block = 0; block < p->block_count; block++) {
        uint32_t loop = n.loop_of[block];
        if (loop == block + 1) {
            place(&n, n.loops[loop].parent, loop_node(loop), depth_limit);
            tree_attach(n.tree, nest_body(loop), loop_node(loop));
        }
        if (p->blocks[block].live) {
            place(&n, loop, block_node(block), depth_limit);
            note_sources(&n, block);
        }
    }
    return n;
}
