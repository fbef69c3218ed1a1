/* Compilers wait for stores before they know that there are any, and s_barrier does not say what it
 * orders. A host's fence on global memory is dear, so it is kept only where a write may precede it.
 */
#include "recompiler/memory/memory.h"
#include "recompiler/passes/passes.h"

static bool writes(const ir_program *p, ir_value value) {
    return memory_uses(p, value) & (MEMORY_WRITES_GLOBAL | MEMORY_USES_GDS);
}

/* For each block: whether a write may have been made on entering it. */
static bool *find_blocks_after_writes(ir_program *p) {
    bool *after = ARENA_ARRAY(&p->memory, bool, p->block_count);
    uint32_t *stack = ARENA_ARRAY(&p->memory, uint32_t, p->block_count + 1);
    for (ir_value value = 1; value < p->count; value++) {
        uint32_t depth = 0;
        if (writes(p, value)) {
            stack[depth++] = ir_get(p, value)->block;
        }
        while (depth) {
            const ir_block *block = &p->blocks[stack[--depth]];
            for (uint32_t slot = 0; slot < block->successor_count; slot++) {
                if (!after[block->successors[slot]]) {
                    after[stack[depth++] = block->successors[slot]] = true;
                }
            }
        }
    }
    return after;
}

void weaken_fences(ir_program *p) {
    if (!p->made[IR_FENCE] && !p->made[IR_BARRIER]) {
        return;
    }
    bool *written = find_blocks_after_writes(p);
    for (ir_value value = 1; value < p->count; value++) {
        ir_instruction *v = &p->values[value];
        if (writes(p, value)) {
            written[v->block] = true;
        } else if (v->op == IR_BARRIER && !written[v->block]) {
            v->imm = IR_FENCE_LDS;
        } else if (v->op == IR_FENCE && v->imm == IR_FENCE_GLOBAL && !written[v->block]) {
            v->op = IR_CONST;
        }
    }
}
