/* Walks the tree of nest.c, counting the edges that may be falling at each point. A follower needs
 * no guard where all of those are its own. */
#include "recompiler/structure/structure.h"

#include "recompiler/structure/nest.h"

/* SPIR-V allows 1023 levels, but lavapipe miscompiles more than 80, and accesses add their own. */
enum {
    DEEPEST_NESTING = 40
};

typedef enum phase {
    PHASE_START,
    PHASE_SECOND_ARM,
    PHASE_JOIN,
    PHASE_FOLLOWERS,
} phase;

typedef struct frame {
    uint32_t node;
    phase phase;
    uint32_t follower;
    uint32_t outer_falling; /* Edges that are falling, but cannot be inside this node. */
    bool guarded;
} frame;

typedef struct walk {
    nest nest;
    structure result;
    ARENA_LIST(frame) stack;
    uint32_t falling;
    uint32_t depth;
    uint32_t deepest;
} walk;

static void add(walk *w, step s) {
    *ARENA_PUSH(&w->nest.p->memory, w->result.steps) = s;
    w->depth += s.kind == STEP_IF || s.kind == STEP_GUARD || s.kind == STEP_LOOP;
    w->depth -= s.kind == STEP_END_IF || s.kind == STEP_END_LOOP;
    w->deepest = w->depth > w->deepest ? w->depth : w->deepest;
    w->result.uses_target |= s.kind == STEP_GUARD || s.jump == JUMP_BY_TARGET;
    w->result.has_loops |= s.kind == STEP_LOOP;
}

static void enter(walk *w, uint32_t node, bool guarded) {
    *ARENA_PUSH(&w->nest.p->memory, w->stack) = (frame){
        .node = node,
        .follower = w->nest.nodes[node].first_follower,
        .outer_falling = w->falling,
        .guarded = guarded,
    };
}

static step over_blocks_of(const walk *w, step_kind kind, uint32_t node) {
    uint32_t first = nest_first_block(node);
    return (step){.kind = (uint8_t)kind,
                  .block = first,
                  .last = node % NEST_KINDS == NEST_LOOP ? w->nest.loops[first + 1].last : first};
}

static void take_edge(walk *w, uint32_t node, uint32_t slot) {
    const nest *n = &w->nest;
    uint32_t block = nest_first_block(node);
    uint32_t to = nest_destination(n, block, slot);
    uint32_t arm = n->nodes[node].arms[slot];
    step_jump jump = !nest_holds(n, n->loop_of[block], to) ? JUMP_BREAK
                     : to <= block                         ? JUMP_CONTINUE
                                                           : JUMP_NONE;
    add(w, (step){.kind = STEP_EDGE,
                  .jump = (uint8_t)jump,
                  .slot = (uint8_t)slot,
                  .sets_target = arm % NEST_KINDS != NEST_BLOCK,
                  .block = block});
    if (arm) {
        enter(w, arm, false);
    } else {
        w->falling += jump == JUMP_NONE;
    }
}

static void start(walk *w, frame *f) {
    uint32_t node = f->node;
    uint32_t block = nest_first_block(node);
    f->phase = PHASE_FOLLOWERS;
    if (node % NEST_KINDS == NEST_BODY) {
        w->falling += w->nest.loops[node / NEST_KINDS].entries;
    } else if (node % NEST_KINDS == NEST_LOOP) {
        f->phase = PHASE_JOIN;
        add(w, over_blocks_of(w, STEP_LOOP, node));
        enter(w, nest_body(block + 1), false);
    } else {
        uint32_t successors = w->nest.p->blocks[block].successor_count;
        add(w, (step){.kind = STEP_BLOCK, .block = block});
        if (successors == 2) {
            f->phase = PHASE_SECOND_ARM;
            add(w, (step){.kind = STEP_IF, .block = block});
        }
        if (successors) {
            take_edge(w, node, 0);
        }
    }
}

static void join(walk *w, frame *f) {
    f->phase = PHASE_FOLLOWERS;
    if (f->node % NEST_KINDS == NEST_BLOCK) {
        add(w, (step){.kind = STEP_END_IF});
        return;
    }
    const nest_loop *loop = &w->nest.loops[f->node / NEST_KINDS];
    step end = over_blocks_of(w, STEP_END_LOOP, f->node);
    end.jump = !loop->inner_breaks     ? JUMP_CONTINUE
               : loop->inner_continues ? JUMP_BY_TARGET
                                       : JUMP_BREAK;
    add(w, end);
    w->falling = f->outer_falling + loop->exits;
}

static void follow(walk *w, frame *f) {
    uint32_t node = f->follower;
    if (!node) {
        if (f->guarded) {
            add(w, (step){.kind = STEP_END_IF});
        }
        w->stack.count--;
        return;
    }
    const nest_node *follower = &w->nest.nodes[node];
    bool guarded = w->falling - f->outer_falling != follower->incoming;
    f->follower = follower->next_follower;
    w->falling -= follower->incoming;
    if (guarded) {
        add(w, over_blocks_of(w, STEP_GUARD, node));
    }
    enter(w, node, guarded);
}

static walk walk_tree(ir_program *p, bool suspends, uint32_t depth_limit) {
    walk w = {.nest = nest_build(p, suspends, depth_limit)};
    enter(&w, nest_body(0), false);
    while (w.stack.count) {
        frame *f = &w.stack.items[w.stack.count - 1];
        switch (f->phase) {
        case PHASE_START: start(&w, f); break;
        case PHASE_SECOND_ARM:
            f->phase = PHASE_JOIN;
            add(&w, (step){.kind = STEP_ELSE});
            take_edge(&w, f->node, 1);
            break;
        case PHASE_JOIN: join(&w, f); break;
        case PHASE_FOLLOWERS: follow(&w, f); break;
        }
    }
    return w;
}

/* A deep tree is most often a long run of followers, which nests nothing, so try without a limit.
 */
structure structure_program(ir_program *p, bool suspends) {
    walk w = walk_tree(p, suspends, UINT32_MAX);
    return w.deepest <= DEEPEST_NESTING ? w.result : walk_tree(p, suspends, DEEPEST_NESTING).result;
}
