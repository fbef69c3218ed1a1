/* A write to a VGPR keeps the old value in inactive lanes, which is a select on EXEC. Going
 * backward, each value learns a mask outside which nothing looks at it. A select whose condition
 * holds all over that mask is its first arm.
 *
 * Masks form a tree in which each implies its parent, and the root is all lanes. */
#include "recompiler/passes/passes.h"

enum {
    ALL_LANES = 0,
    /* What a loop carries takes another round. After this many, it is wanted in all lanes. */
    MOST_ROUNDS = 5,
};
#define UNWANTED UINT32_MAX

typedef struct demands {
    ir_program *p;
    tree_node *masks;
    uint32_t *wanted;
    ir_value *phi_ends; /* For each block: one past its last phi. */
    bool again;
} demands;

/* Of an AND's two arguments, the one that is more like EXEC. */
static uint32_t enclosing_side(const demands *d, const bool *is_exec, const ir_instruction *v) {
    ir_value a = v->args[0];
    ir_value b = v->args[1];
    return is_exec[a] != is_exec[b] ? is_exec[b] : d->masks[b].depth > d->masks[a].depth;
}

static void build_mask_tree(demands *d) {
    const ir_program *p = d->p;
    bool *is_exec = ARENA_ARRAY(&d->p->memory, bool, p->count);
    for (ir_value value = 1; value < p->count; value++) {
        const ir_instruction *v = ir_get(p, value);
        if (v->op == IR_SELECT || (ir_ops[v->op].flags & IR_MASKED)) {
            is_exec[v->args[0]] = ir_get(p, v->args[0])->varies;
        }
        is_exec[value] |= v->op == IR_LAUNCHED;
        if (v->op == IR_PHI) {
            d->phi_ends[v->block] = value + 1;
        }
    }
    for (ir_value value = 1; value < p->count; value++) {
        const ir_instruction *v = ir_get(p, value);
        if (v->type != IR_BOOL) {
            continue;
        }
        uint32_t parent = ALL_LANES;
        if (v->op == IR_AND) {
            parent = v->args[enclosing_side(d, is_exec, v)];
            is_exec[value] |= is_exec[parent];
        } else if (v->op == IR_OR || (v->op == IR_PHI && !p->blocks[v->block].heads_loop)) {
            parent = UNWANTED;
            for (uint32_t i = 0; i < v->count; i++) {
                if (!ir_equals(p, v->args[i], 0)) {
                    parent = parent == UNWANTED
                                 ? v->args[i]
                                 : tree_common_ancestor(d->masks, parent, v->args[i]);
                }
            }
            parent = parent >= value ? ALL_LANES : parent;
        }
        tree_attach(d->masks, value, parent);
    }
}

static bool want(demands *d, ir_value value, uint32_t mask) {
    uint32_t before = d->wanted[value];
    if (before == mask || before == ALL_LANES) {
        return false;
    }
    d->wanted[value] = before == UNWANTED ? mask : tree_common_ancestor(d->masks, before, mask);
    return d->wanted[value] != before;
}

static bool is_needless(const demands *d, ir_value select) {
    ir_value condition = ir_arg(d->p, select, 0);
    return ir_get(d->p, condition)->varies &&
           tree_is_ancestor(d->masks, condition, d->wanted[select]);
}

static void visit_select(demands *d, ir_value value, uint32_t mask) {
    const ir_value *args = ir_get(d->p, value)->args;
    if (is_needless(d, value)) {
        want(d, args[1], mask);
        return;
    }
    /* The first arm matters where both hold, so either will do. */
    bool unrelated =
        mask != ALL_LANES && tree_common_ancestor(d->masks, mask, args[0]) == ALL_LANES;
    want(d, args[0], mask);
    want(d, args[1], unrelated ? mask : args[0]);
    want(d, args[2], mask);
}

/* A mask made after the phi says nothing about the time before it. But one that is a phi of the
 * same block, as the EXEC of a loop is, was some mask along each edge. */
static void visit_phi(demands *d, ir_value value, uint32_t mask) {
    const ir_instruction *v = ir_get(d->p, value);
    mask = tree_ancestor_below(d->masks, mask, d->phi_ends[v->block]);
    uint32_t earlier = tree_ancestor_below(d->masks, mask, d->p->blocks[v->block].first);
    bool merged = mask != earlier && ir_is(d->p, mask, IR_PHI);
    for (uint32_t i = 0; i < v->count; i++) {
        uint32_t along = merged ? ir_arg(d->p, mask, i) : earlier;
        if (!merged || !ir_equals(d->p, along, 0)) {
            d->again |= want(d, v->args[i], along) && v->args[i] >= value;
        }
    }
}

static void visit(demands *d, ir_value value) {
    const ir_instruction *v = ir_get(d->p, value);
    uint8_t flags = ir_ops[v->op].flags;
    uint32_t mask = d->wanted[value];
    if (mask == UNWANTED && !(flags & IR_EFFECT)) {
        return;
    }
    uint32_t guard = UNWANTED; /* The argument that limits the others. */
    if (!v->varies || (flags & (IR_EFFECT | IR_READS | IR_MASKED | IR_CROSS_LANE))) {
        mask = ALL_LANES;
        guard = (flags & (IR_MASKED | IR_CROSS_LANE)) == IR_MASKED ? 0 : UNWANTED;
    } else if (v->op == IR_SELECT) {
        visit_select(d, value, mask);
        return;
    } else if (v->op == IR_PHI) {
        visit_phi(d, value, mask);
        return;
    } else if (v->op == IR_AND && v->type == IR_BOOL) {
        guard = d->masks[value].parent == v->args[1];
    }
    for (uint32_t i = 0; i < v->count; i++) {
        bool guarded = guard != UNWANTED && i != guard;
        d->again |= want(d, v->args[i], guarded ? v->args[guard] : mask) && v->args[i] >= value;
    }
}

static void want_all_that_loops_carry(demands *d) {
    for (ir_value value = 1; value < d->p->count; value++) {
        const ir_instruction *v = ir_get(d->p, value);
        for (uint32_t i = 0; v->op == IR_PHI && i < v->count; i++) {
            if (v->args[i] >= value) {
                want(d, v->args[i], ALL_LANES);
            }
        }
    }
}

ir_program *drop_selects(ir_program *p) {
    demands d = {
        .p = p,
        .masks = ARENA_ARRAY(&p->memory, tree_node, p->count),
        .wanted = arena_take(&p->memory, p->count * sizeof(uint32_t)),
        .phi_ends = ARENA_ARRAY(&p->memory, ir_value, p->block_count),
        .again = true,
    };
    memset(d.wanted, 0xff, p->count * sizeof(uint32_t));
    build_mask_tree(&d);
    for (uint32_t block = 0; block < p->block_count; block++) {
        d.wanted[p->blocks[block].condition] = ALL_LANES;
    }
    for (int round = 0; d.again; round++) {
        d.again = false;
        if (round == MOST_ROUNDS) {
            want_all_that_loops_carry(&d);
        }
        for (ir_value value = p->count - 1; value; value--) {
            visit(&d, value);
        }
    }
    for (ir_value value = 1; value < p->count; value++) {
        if (ir_is(p, value, IR_SELECT) && d.wanted[value] != UNWANTED && is_needless(&d, value)) {
            ir_instruction *select = &p->values[value];
            select->args[2] = select->args[1];
            p->unsettled = true;
        }
    }
    return settle(p);
}
