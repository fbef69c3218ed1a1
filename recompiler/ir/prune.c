/* Blocks are made in order, so one that only a later block enters is kept on trust. When a folded
 * branch has cut off a whole irreducible cycle, that trust was misplaced. */
#include "recompiler/ir/program.h"

static bool has_block_on_trust(const ir_program *p) {
    for (uint32_t index = 1; index < p->block_count; index++) {
        const ir_block *block = &p->blocks[index];
        if (block->live &&
            (!block->predecessors.count || block->predecessors.items[0].block >= index)) {
            return true;
        }
    }
    return false;
}

static bool *find_reached(ir_program *p) {
    bool *reached = ARENA_ARRAY(&p->memory, bool, p->block_count);
    uint32_t *stack = ARENA_ARRAY(&p->memory, uint32_t, p->block_count);
    reached[0] = true;
    for (uint32_t depth = 1; depth;) {
        const ir_block *block = &p->blocks[stack[--depth]];
        for (uint32_t slot = 0; slot < block->successor_count; slot++) {
            if (!reached[block->successors[slot]]) {
                reached[block->successors[slot]] = true;
                stack[depth++] = block->successors[slot];
            }
        }
    }
    return reached;
}

static void drop_arrivals(ir_program *p, ir_block *block, const bool *reached) {
    ir_edge *edges = block->predecessors.items;
    for (ir_value value = block->first; value < block->end; value++) {
        ir_instruction *phi = &p->values[value];
        if (phi->op != IR_PHI) {
            continue;
        }
        phi->count = 0;
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            if (reached[edges[i].block]) {
                phi->args[phi->count++] = phi->args[i];
            }
        }
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        if (reached[edges[i].block]) {
            p->blocks[edges[i].block].arrival[edges[i].slot] = kept;
            edges[kept++] = edges[i];
        }
    }
    p->unsettled |= kept != block->predecessors.count;
    block->predecessors.count = kept;
}

void ir_prune(ir_program *p) {
    if (!has_block_on_trust(p)) {
        return;
    }
    const bool *reached = find_reached(p);
    for (uint32_t index = 0; index < p->block_count; index++) {
        ir_block *block = &p->blocks[index];
        if (reached[index]) {
            drop_arrivals(p, block, reached);
            continue;
        }
        for (ir_value value = block->first; value < block->end; value++) {
            if (!ir_is(p, value, IR_CONST)) {
                p->values[value] = p->values[IR_NONE];
            }
        }
        *block = (ir_block){0};
    }
}
