/* A compute wave that is cut into subgroups branches on "is any lane active?" in each of them. A
 * subgroup with no active lane then skips code that the whole wave would have run with it. That is
 * exact if running the code with the mask empty does nothing: no effect, and every value that
 * leaves it as it was. This is shown by evaluating the skipped region under that assumption. */
#include "recompiler/passes/passes.h"

/* What is known of a value in the region: one of these, or else the value that it equals, as that
 * was when the branch was taken. */
enum {
    NOT_YET = 0
};
#define KNOWN_FALSE (UINT32_MAX - 2)
#define KNOWN_TRUE (UINT32_MAX - 1)
#define UNKNOWN UINT32_MAX

/* Nested regions are each walked in full, so a budget keeps the pass linear. */
enum {
    STEPS_FOR_EACH_VALUE = 48
};

typedef struct skip {
    ir_program *p;
    const bool *live;
    uint32_t *region_of; /* For each block: the last branch whose region held it, plus one. */
    uint32_t *blocks;
    uint32_t *leavers; /* Those of them that have an ignored edge. */
    uint32_t *known;
    int64_t budget;
    uint32_t branch;
    uint32_t slot; /* Of the edge into the region. */
    uint32_t join;
    ir_value mask;
    uint32_t first; /* The region's blocks lie from `first` to `last`. */
    uint32_t last;
} skip;

static bool in_region(const skip *s, uint32_t block) {
    return s->region_of[block] == s->branch + 1;
}

static uint32_t meet(uint32_t a, uint32_t b) {
    return a == NOT_YET || a == b ? b : b == NOT_YET ? a : UNKNOWN;
}

static uint32_t at_branch(const skip *s, ir_value value) {
    if (ir_type_of(s->p, value) == IR_BOOL && ir_is(s->p, value, IR_CONST)) {
        return ir_equals(s->p, value, 0) ? KNOWN_FALSE : KNOWN_TRUE;
    }
    bool is_mask = ir_type_of(s->p, value) == IR_BOOL && ir_implies(s->p, value, s->mask);
    return is_mask ? KNOWN_FALSE : value;
}

static uint32_t seen_from(const skip *s, ir_value value, uint32_t block) {
    uint32_t home = ir_get(s->p, value)->block;
    if (!in_region(s, home)) {
        return at_branch(s, value);
    }
    /* The rest of a loop's body sees first this iteration's value, then those of later ones. */
    bool also_old = home <= s->branch && block > s->branch;
    return also_old ? meet(at_branch(s, value), s->known[value]) : s->known[value];
}

static uint32_t evaluate_phi(const skip *s, const ir_instruction *phi) {
    const ir_block *block = &s->p->blocks[phi->block];
    uint32_t result = NOT_YET;
    for (uint32_t i = 0; i < phi->count; i++) {
        ir_edge edge = block->predecessors.items[i];
        if (edge.block == s->branch && edge.slot == s->slot) {
            result = meet(result, at_branch(s, phi->args[i]));
        }
        if (in_region(s, edge.block)) {
            result = meet(result, seen_from(s, phi->args[i], edge.block));
        }
    }
    return result;
}

static uint32_t evaluate(const skip *s, const ir_instruction *v) {
    if (v->op == IR_PHI) {
        return evaluate_phi(s, v);
    }
    uint32_t args[3] = {UNKNOWN, UNKNOWN, UNKNOWN};
    for (uint32_t i = 0; i < v->count && i < 3; i++) {
        args[i] = seen_from(s, v->args[i], v->block);
    }
    uint32_t a = args[0];
    uint32_t b = args[1];
    uint32_t absorbing = v->op == IR_AND ? KNOWN_FALSE : KNOWN_TRUE;
    uint32_t neutral = v->op == IR_AND ? KNOWN_TRUE : KNOWN_FALSE;
    bool is_logic = v->op == IR_AND || v->op == IR_OR || v->op == IR_XOR;
    if ((is_logic && b == NOT_YET) ||
        ((is_logic || v->op == IR_NOT || v->op == IR_SELECT) && a == NOT_YET)) {
        return NOT_YET;
    }
    switch (v->op) {
    case IR_SELECT:
        return a == KNOWN_FALSE ? args[2] : a == KNOWN_TRUE || b == args[2] ? b : UNKNOWN;
    case IR_AND:
    case IR_OR:
        if (a == absorbing || b == absorbing) {
            return absorbing;
        }
        return a == neutral || a == b ? b : b == neutral ? a : UNKNOWN;
    case IR_XOR: return a == KNOWN_FALSE ? b : b == KNOWN_FALSE ? a : UNKNOWN;
    case IR_NOT: return a == KNOWN_FALSE ? KNOWN_TRUE : a == KNOWN_TRUE ? KNOWN_FALSE : UNKNOWN;
    case IR_QUAD_ANY: return a == KNOWN_FALSE ? a : UNKNOWN;
    default: return UNKNOWN;
    }
}

/* The vote that a value is, or is the negation of; IR_NONE if neither. */
static ir_value vote_in(const ir_program *p, ir_value value) {
    value = ir_is(p, value, IR_NOT) ? ir_arg(p, value, 0) : value;
    return ir_is(p, value, IR_ANY) ? value : IR_NONE;
}

static bool is_empty(const skip *s, uint32_t block) {
    const ir_block *b = &s->p->blocks[block];
    for (ir_value value = b->first; value < b->end; value++) {
        if (s->live[value] && !ir_is(s->p, value, IR_CONST)) {
            return false;
        }
    }
    return b->successor_count == 1 && b->successors[0] > block;
}

/* The last edge of the way that starts with `edge` and goes through empty blocks. */
static ir_edge past_empty_blocks(skip *s, ir_edge edge) {
    for (uint32_t next; is_empty(s, next = s->p->blocks[edge.block].successors[edge.slot]);) {
        edge = (ir_edge){next, 0};
        s->budget--;
    }
    return edge;
}

/* A break inside an if leaves the loop when no lane is left in it. Staying must be shown to be the
 * same as leaving, when that branch's turn comes, so the if may take it that the wave stays. This
 * is not circular, since that branch joins later. */
static bool may_be_ignored(skip *s, ir_edge edge) {
    const ir_block *blocks = s->p->blocks;
    ir_value condition = blocks[edge.block].condition;
    ir_value vote = vote_in(s->p, condition);
    if (!vote || edge.slot != (vote == condition)) {
        return false;
    }
    edge = past_empty_blocks(s, edge);
    return blocks[edge.block].successors[edge.slot] > s->join;
}

/* Whether the block may lie on a cycle in the region, which an ignored edge may be the end of. */
static bool may_repeat(skip *s, uint32_t block, uint32_t count) {
    s->budget -= count;
    for (uint32_t i = 0; i < count; i++) {
        const ir_block *source = &s->p->blocks[s->blocks[i]];
        for (uint32_t slot = 0; slot < source->successor_count; slot++) {
            if (s->blocks[i] >= block && source->successors[slot] <= block) {
                return true;
            }
        }
    }
    return s->budget <= 0;
}

/* Finds what can be reached before the join. It may loop back to one header, above the branch. */
static bool find_region(skip *s, uint32_t entry) {
    const ir_program *p = s->p;
    uint32_t count = 0;
    uint32_t leavers = 0;
    uint32_t header = UINT32_MAX;
    s->first = s->last = s->blocks[count++] = entry;
    s->region_of[entry] = s->branch + 1;
    for (uint32_t i = 0; i < count; i++) {
        const ir_block *block = &p->blocks[s->blocks[i]];
        if (!block->successor_count) {
            return false;
        }
        for (uint32_t slot = 0; slot < block->successor_count; slot++) {
            uint32_t next = block->successors[slot];
            if (may_be_ignored(s, (ir_edge){s->blocks[i], slot})) {
                s->leavers[leavers++] = s->blocks[i];
                continue;
            }
            if (next != s->join && s->blocks[i] > s->branch && next <= s->branch) {
                if (header != UINT32_MAX && header != next) {
                    return false;
                }
                header = next;
            }
            if (next != s->join && !in_region(s, next)) {
                s->region_of[next] = s->branch + 1;
                s->blocks[count++] = next;
                s->first = next < s->first ? next : s->first;
                s->last = next > s->last ? next : s->last;
            }
        }
    }
    while (leavers) {
        if (may_repeat(s, s->leavers[--leavers], count)) {
            return false;
        }
    }
    header = entry <= s->branch ? entry : header;
    return header == UINT32_MAX ||
           (header == s->first && tree_is_ancestor(p->dominators, header, s->branch));
}

/* Returns whether anything changed. With `forget`, it only clears what was known. */
static bool sweep(skip *s, bool forget) {
    bool changed = false;
    for (uint32_t block = s->first; block <= s->last; block++) {
        const ir_block *b = &s->p->blocks[block];
        s->budget--;
        for (ir_value value = b->first; in_region(s, block) && value < b->end; value++) {
            uint32_t now = NOT_YET;
            if (!forget && s->live[value]) {
                now = meet(s->known[value], evaluate(s, ir_get(s->p, value)));
            }
            changed |= now != s->known[value];
            s->known[value] = now;
            s->budget--;
        }
    }
    return changed;
}

static bool has_no_effect(const skip *s, const ir_instruction *v) {
    uint8_t flags = ir_ops[v->op].flags;
    return !(flags & IR_EFFECT) || v->op == IR_FENCE ||
           ((flags & IR_MASKED) && seen_from(s, v->args[0], v->block) == KNOWN_FALSE);
}

static bool region_is_idle(const skip *s, const uint32_t *last_user, ir_edge skipping) {
    const ir_program *p = s->p;
    for (uint32_t block = s->first; block <= s->last; block++) {
        const ir_block *b = &p->blocks[block];
        for (ir_value value = b->first; in_region(s, block) && value < b->end; value++) {
            bool outlives_loop = block <= s->branch && last_user[value] > s->last;
            if (s->live[value] && !ir_is(p, value, IR_CONST) &&
                (!has_no_effect(s, ir_get(p, value)) ||
                 (outlives_loop && s->known[value] != at_branch(s, value)))) {
                return false;
            }
        }
    }
    const ir_block *join = &p->blocks[s->join];
    uint32_t arrival = p->blocks[skipping.block].arrival[skipping.slot];
    for (ir_value value = join->first; value < join->end; value++) {
        if (s->live[value] && ir_is(p, value, IR_PHI)) {
            uint32_t skipped = at_branch(s, ir_arg(p, value, arrival));
            if (meet(skipped, evaluate_phi(s, ir_get(p, value))) != skipped) {
                return false;
            }
        }
    }
    return true;
}

static bool can_skip(skip *s, const uint32_t *last_user) {
    const ir_block *blocks = s->p->blocks;
    ir_edge skipping = past_empty_blocks(s, (ir_edge){s->branch, !s->slot});
    s->join = blocks[skipping.block].successors[skipping.slot];
    uint32_t entry = blocks[s->branch].successors[s->slot];
    if (entry == s->join || s->join <= s->branch || !find_region(s, entry) ||
        (s->first <= s->branch && s->join < s->last)) {
        return false;
    }
    sweep(s, true);
    while (s->budget > 0 && sweep(s, false)) {
    }
    return s->budget > 0 && region_is_idle(s, last_user, skipping);
}

bool votes_can_be_local(ir_program *p, const bool *live, ir_value *culprit) {
    uint32_t *last_user = ARENA_ARRAY(&p->memory, uint32_t, p->count);
    for (ir_value value = 1; value < p->count; value++) {
        const ir_instruction *v = ir_get(p, value);
        for (uint32_t i = 0; live[value] && i < v->count; i++) {
            *culprit = v->op == IR_NOT ? IR_NONE : vote_in(p, v->args[i]);
            if (*culprit) {
                return false;
            }
            /* A phi uses its argument on the way out of the predecessor. */
            uint32_t block =
                v->op == IR_PHI ? p->blocks[v->block].predecessors.items[i].block : v->block;
            uint32_t *user = &last_user[v->args[i]];
            *user = block > *user ? block : *user;
        }
    }
    for (uint32_t block = 0; block < p->block_count; block++) {
        uint32_t *user = &last_user[p->blocks[block].condition];
        *user = block > *user ? block : *user;
    }
    skip s = {
        .p = p,
        .live = live,
        .region_of = ARENA_ARRAY(&p->memory, uint32_t, p->block_count),
        .blocks = ARENA_ARRAY(&p->memory, uint32_t, p->block_count),
        .leavers = ARENA_ARRAY(&p->memory, uint32_t, p->block_count),
        .known = ARENA_ARRAY(&p->memory, uint32_t, p->count),
        .budget = ((int64_t)p->count + p->block_count) * STEPS_FOR_EACH_VALUE,
    };
    for (s.branch = 0; s.branch < p->block_count; s.branch++) {
        ir_value condition = p->blocks[s.branch].condition;
        *culprit = vote_in(p, condition);
        if (*culprit) {
            s.slot = *culprit != condition;
            s.mask = ir_arg(p, *culprit, 0);
            if (!can_skip(&s, last_user)) {
                return false;
            }
        }
    }
    return true;
}
