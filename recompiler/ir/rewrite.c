/* Copying a program through the folding builder, which is how every pass changes it. */
#include "recompiler/ir/program.h"

/* Each sweep frees the phis of one more level of nested loops; what is left is only slower. */
enum {
    PHI_SWEEPS = 4
};

bool *ir_find_live(ir_program *p) {
    bool *live = ARENA_ARRAY(&p->memory, bool, p->count);
    ir_value *stack = arena_take(&p->memory, p->count * sizeof *stack);
    uint32_t depth = 0;
    for (uint32_t b = 0; b < p->block_count; b++) {
        live[p->blocks[b].condition] = true;
    }
    /* Arguments mostly come before their user, where this sweep has yet to go. */
    for (ir_value value = p->count - 1; value; value--) {
        const ir_instruction *v = &p->values[value];
        if (!live[value] && !(ir_ops[v->op].flags & IR_EFFECT)) {
            continue;
        }
        live[value] = true;
        for (;; v = &p->values[stack[--depth]]) {
            for (const ir_value *arg = v->args, *end = arg + v->count; arg < end; arg++) {
                if (*arg > value && !live[*arg]) {
                    stack[depth++] = *arg;
                }
                live[*arg] = true;
            }
            if (!depth) {
                break;
            }
        }
    }
    return live;
}

/* ---- Phis that have only one source ---- */

static ir_value resolve(ir_value *same, ir_value value) {
    ir_value root = value;
    while (same[root]) {
        root = same[root];
    }
    while (same[value]) {
        ir_value next = same[value];
        same[value] = root;
        value = next;
    }
    return root;
}

static ir_value only_source(const ir_program *p, ir_value *same, ir_value phi) {
    const ir_instruction *v = ir_get(p, phi);
    ir_value source = IR_NONE;
    for (uint32_t i = 0; i < v->count; i++) {
        ir_value arg = resolve(same, v->args[i]);
        if (arg != phi && arg != source) {
            if (source) {
                return IR_NONE;
            }
            source = arg;
        }
    }
    /* A source in a later block is left when a folded branch cuts an irreducible cycle. */
    return ir_get(p, source)->block < v->block ? source : IR_NONE;
}

static void bypass_needless_phis(ir_program *p) {
    if (!p->made[IR_PHI]) {
        return;
    }
    ARENA_LIST(ir_value) phis = {0};
    for (ir_value value = 1; value < p->count; value++) {
        if (ir_is(p, value, IR_PHI)) {
            *ARENA_PUSH(&p->memory, phis) = value;
        }
    }
    ir_value *same = ARENA_ARRAY(&p->memory, ir_value, p->count);
    bool changed = true;
    for (int sweep = 0; changed && sweep < PHI_SWEEPS; sweep++) {
        changed = false;
        for (uint32_t i = 0; i < 2 * phis.count; i++) {
            ir_value phi = phis.items[i < phis.count ? phis.count - 1 - i : i - phis.count];
            if (!same[phi]) {
                same[phi] = only_source(p, same, phi);
                changed |= same[phi] != IR_NONE;
            }
        }
    }
    for (ir_value value = 1; value < p->count; value++) {
        ir_instruction *v = &p->values[value];
        for (uint32_t i = 0; i < v->count; i++) {
            v->args[i] = resolve(same, v->args[i]);
        }
    }
    for (uint32_t b = 0; b < p->block_count; b++) {
        p->blocks[b].condition = resolve(same, p->blocks[b].condition);
    }
}

/* ---- Copying ---- */

typedef struct open_phi {
    ir_value old;
    ir_value made;
    uint32_t copy;
} open_phi;

typedef struct rewriting {
    ir_rewriter r;
    ir_rewrite_rule *rule;
    const bool *live;
    uint8_t *taken; /* For each block: the old slot of its first remaining edge. */
    ARENA_LIST(ir_value) args;
    ARENA_LIST(open_phi) open_phis;
    arena *memory;
} rewriting;

ir_value ir_mapped_copy(ir_rewriter *r, ir_value old, uint32_t copy) {
    const ir_instruction *v = ir_get(r->from, old);
    ir_value *mapped = &r->map[(size_t)old * r->copies + (v->varies ? copy : 0)];
    if (*mapped || !old) {
        return *mapped;
    }
    if (v->op == IR_CONST) {
        return *mapped = ir_constant(r->to, (ir_type)v->type, v->imm);
    }
    /* Only a block that cannot be reached uses a value from a block that has gone. */
    return ir_constant(r->to, (ir_type)v->type, 0);
}

ir_value ir_mapped(ir_rewriter *r, ir_value old) {
    return ir_mapped_copy(r, old, r->copy);
}

ir_value ir_copy(ir_rewriter *r, const ir_instruction *old, const ir_value *args) {
    return ir_make(r->to, (ir_op)old->op, (ir_type)old->type, old->imm, args, old->count);
}

/* Gathers what arrives along each edge that has been made so far. */
static void map_phi_args(rewriting *w, const ir_instruction *old, ir_value *args) {
    const ir_block *block = &w->r.to->blocks[old->block];
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        ir_edge edge = block->predecessors.items[i];
        uint32_t arrival = w->r.from->blocks[edge.block].arrival[edge.slot + w->taken[edge.block]];
        args[i] = ir_mapped(&w->r, old->args[arrival]);
    }
}

static ir_value copy_phi(rewriting *w, const ir_instruction *old) {
    ir_program *to = w->r.to;
    const ir_block *block = &to->blocks[old->block];
    if (block->heads_loop) {
        ir_value phi = ir_add_phi(to, (ir_type)old->type, old->varies, old->count);
        *ARENA_PUSH(w->memory, w->open_phis) = (open_phi){w->r.value, phi, w->r.copy};
        return phi;
    }
    uint32_t count = block->predecessors.count;
    map_phi_args(w, old, w->args.items);
    bool differ = false;
    bool varies = false;
    for (uint32_t i = 0; i < count; i++) {
        differ |= w->args.items[i] != w->args.items[0];
        varies |= ir_get(to, w->args.items[i])->varies;
    }
    if (!differ) {
        return w->args.items[0];
    }
    ir_value phi = ir_add_phi(to, (ir_type)old->type, varies, count);
    memcpy(to->values[phi].args, w->args.items, count * sizeof(ir_value));
    return phi;
}

static inline ir_value copy_once(rewriting *w, const ir_instruction *old) {
    ir_rewriter *r = &w->r;
    if (old->op == IR_PHI) {
        return copy_phi(w, old);
    }
    ir_value *args = w->args.items;
    const ir_value *known = r->copies == 1 ? r->map : NULL;
    for (uint32_t i = 0, count = old->count; i < count; i++) {
        ir_value mapped = known ? known[old->args[i]] : IR_NONE;
        args[i] = mapped ? mapped : ir_mapped(r, old->args[i]);
    }
    return w->rule(r, old, args);
}

static void copy_value(rewriting *w, ir_value value) {
    ir_rewriter *r = &w->r;
    const ir_instruction *old = ir_get(r->from, value);
    if (!w->live[value] || old->op == IR_CONST) {
        return;
    }
    if (old->count > w->args.capacity) {
        w->args.items = arena_reserve(w->memory, w->args.items, &w->args.capacity, old->count,
                                      sizeof(ir_value));
    }
    r->value = value;
    r->to->origin = old->origin;
    ir_value *made = &r->map[(size_t)value * r->copies];
    made[0] = copy_once(w, old);
    if (r->copies > 1 && old->varies) {
        for (r->copy = 1; r->copy < r->copies; r->copy++) {
            made[r->copy] = copy_once(w, old);
        }
        r->copy = 0;
    }
}

static void copy_block(rewriting *w, uint32_t index) {
    const ir_program *from = w->r.from;
    ir_program *to = w->r.to;
    const ir_block *old = &from->blocks[index];
    bool entered_sideways = false;
    for (uint32_t i = 0; i < old->predecessors.count; i++) {
        uint32_t source = old->predecessors.items[i].block;
        if (source >= index) {
            to->blocks[index].heads_loop = true;
            entered_sideways |= !tree_is_ancestor(from->dominators, index, source);
        }
    }
    if (index && !to->blocks[index].predecessors.count && !entered_sideways) {
        return;
    }
    ir_begin_block(to, index);
    for (ir_value value = old->first; value < old->end; value++) {
        for (ir_value next = value; next; next = ir_next_inserted(from, next)) {
            copy_value(w, next);
        }
    }
    to->origin = old->origin;
    ir_value condition = ir_mapped(&w->r, old->condition);
    w->taken[index] = condition && ir_equals(to, condition, 0);
    ir_end_block(to, condition, old->successors, old->successor_count);
}

ir_program *ir_rewrite_copies(ir_program *p, ir_rewrite_rule *rule, void *context,
                              uint32_t copies) {
    bypass_needless_phis(p);
    rewriting w = {
        .r = {.from = p, .context = context, .copies = copies},
        .rule = rule,
        .live = ir_find_live(p),
        .taken = ARENA_ARRAY(&p->memory, uint8_t, p->block_count),
        .memory = &p->memory,
    };
    uint32_t live_count = 0;
    for (ir_value value = 0; value < p->count; value++) {
        live_count += w.live[value];
    }
    w.r.map = ARENA_ARRAY(&p->memory, ir_value, (size_t)p->count * copies);
    ir_program *to = ir_create(p->compilation, p->block_count, live_count + live_count / 8);
    to->dominators = p->dominators;
    to->single_lane = p->single_lane;
    w.r.to = to;
    for (uint32_t b = 0; b < p->block_count; b++) {
        if (p->blocks[b].live) {
            copy_block(&w, b);
        }
    }
    for (uint32_t i = 0; i < w.open_phis.count; i++) {
        const open_phi *phi = &w.open_phis.items[i];
        const ir_instruction *old = ir_get(p, phi->old);
        w.r.copy = phi->copy;
        to->values[phi->made].count = to->blocks[old->block].predecessors.count;
        map_phi_args(&w, old, to->values[phi->made].args);
    }
    ir_release(p);
    ir_prune(to);
    return to;
}

ir_program *ir_rewrite(ir_program *p, ir_rewrite_rule *rule, void *context) {
    return ir_rewrite_copies(p, rule, context, 1);
}
