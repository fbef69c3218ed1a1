/* Whether the waves of a group can disagree about a barrier. A branch on anything that may differ
 * between waves parts them until the first block that all its paths pass through. */
#include "recompiler/memory/memory.h"
#include "recompiler/passes/passes.h"

enum {
    MOST_ROUNDS = 8
};

typedef struct parting {
    const ir_program *p;
    bool *differs; /* For each value. */
    bool *parted;  /* For each block: some waves may run it while others do not. */
    bool *rejoins; /* For each block: waves may arrive along different edges. */
} parting;

static bool may_differ(const parting *w, ir_value value) {
    const ir_instruction *v = ir_get(w->p, value);
    if (v->op == IR_CONST) {
        return false;
    }
    bool differs = v->varies || v->op == IR_WAVE_ID || v->op == IR_WAVE_INPUT ||
                   w->parted[v->block] || (v->op == IR_PHI && w->rejoins[v->block]) ||
                   ((ir_ops[v->op].flags & (IR_EFFECT | IR_READS)) &&
                    !(memory_uses(w->p, value) & MEMORY_SCALAR_READ));
    for (uint32_t i = 0; i < v->count; i++) {
        differs |= w->differs[v->args[i]];
    }
    return differs;
}

/* Grows a run of blocks until every edge from it stays inside or goes to the block just after. */
static void part_at(parting *w, uint32_t branch) {
    uint32_t first = branch + 1;
    uint32_t end = branch + 1;
    for (uint32_t down = branch, up = branch; down < end || up > first;) {
        const ir_block *block = &w->p->blocks[down < end ? down++ : --up];
        for (uint32_t slot = 0; slot < block->successor_count; slot++) {
            uint32_t next = block->successors[slot];
            first = next < first ? next : first;
            end = next > end ? next : end;
        }
    }
    for (uint32_t block = first; block < end; block++) {
        w->parted[block] = true;
    }
    w->rejoins[end] = true;
}

static bool spread(parting *w) {
    bool changed = false;
    for (uint32_t index = 0; index < w->p->block_count; index++) {
        const ir_block *block = &w->p->blocks[index];
        for (ir_value value = block->first; value < block->end; value++) {
            if (!w->differs[value] && may_differ(w, value)) {
                w->differs[value] = changed = true;
            }
        }
        if (w->differs[block->condition] && !w->parted[index]) {
            part_at(w, index);
        }
    }
    return changed;
}

static bool has_barrier(const ir_program *p, const bool *among_blocks) {
    for (ir_value value = 1; value < p->count; value++) {
        if (ir_is(p, value, IR_BARRIER) &&
            (!among_blocks || among_blocks[ir_get(p, value)->block])) {
            return true;
        }
    }
    return false;
}

bool barriers_are_uniform(ir_program *p) {
    if (!has_barrier(p, NULL)) {
        return true;
    }
    parting w = {
        .p = p,
        .differs = ARENA_ARRAY(&p->memory, bool, p->count),
        .parted = ARENA_ARRAY(&p->memory, bool, p->block_count),
        .rejoins = ARENA_ARRAY(&p->memory, bool, p->block_count + 1),
    };
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (!spread(&w)) {
            return !has_barrier(p, w.parted);
        }
    }
    return false;
}
