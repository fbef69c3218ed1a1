/* The lanes of a wave see each other's accesses in program order, with no barrier. The host's do
 * not, so a fence goes between two accesses that may meet, and only there. */
#include "recompiler/memory/lower.h"

enum {
    LDS_PARTS = 64
};

/* What has been done since the last fence. LDS is cut into parts, with one bit for each. */
typedef struct unfenced {
    uint64_t read;
    uint64_t written;
    uint64_t summed; /* By additions that return nothing, whose order cannot be seen. */
    bool unreleased; /* Global memory was written. */
} unfenced;

/* Marks the blocks after which LDS may have been touched since the last barrier. */
static void find_busy_blocks(lowering *m) {
    const ir_program *p = m->from;
    for (uint32_t b = 0; b < p->block_count; b++) {
        const ir_block *block = &p->blocks[b];
        bool busy = block->heads_loop;
        for (uint32_t i = 0; block->live && i < block->predecessors.count; i++)
            busy |= m->busy_blocks[block->predecessors.items[i].block];
        for (ir_value value = block->first; block->live && value < block->end; value++)
            busy =
                !ir_is(p, value, IR_BARRIER) && (busy || (memory_uses(p, value) & MEMORY_ANY_LDS));
        m->busy_blocks[b] = busy;
    }
}

/* At the place that is being rewritten. */
static unfenced *current(lowering *m) {
    if (!m->unfenced) {
        arena *memory = &m->predictor.ir->memory;
        m->unfenced = ARENA_ARRAY(memory, unfenced, m->from->block_count);
        m->busy_blocks = ARENA_ARRAY(memory, bool, m->from->block_count);
        find_busy_blocks(m);
    }
    while (m->block < m->to->block) {
        const ir_block *block = &m->from->blocks[++m->block];
        unfenced *here = &m->unfenced[m->block];
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            uint32_t source = block->predecessors.items[i].block;
            bool busy = m->busy_blocks[source] && (m->uses & MEMORY_WRITES_LDS);
            unfenced before = source < m->block ? m->unfenced[source]
                                                : (unfenced){.written = busy ? UINT64_MAX : 0,
                                                             .unreleased = true};
            here->read |= before.read;
            here->written |= before.written;
            here->summed |= before.summed;
            here->unreleased |= before.unreleased;
        }
    }
    return &m->unfenced[m->block];
}

static uint64_t parts_touched(const lowering *m, uint32_t first, uint64_t last) {
    uint32_t part =
        m->compilation->lds_bytes / LDS_PARTS + (m->compilation->lds_bytes % LDS_PARTS != 0);
    if (!part || first / part >= LDS_PARTS)
        return 0;
    uint64_t above = last / part + 1 < LDS_PARTS ? UINT64_MAX << (last / part + 1) : 0;
    return UINT64_MAX << first / part & ~above;
}

void order_lds(lowering *m, const request *q, uint32_t first, uint32_t furthest) {
    unfenced *u = current(m);
    uint64_t parts = parts_touched(m, first, (uint64_t)furthest + q->access.size - 1);
    bool sums = q->op == IR_ATOMIC && (q->access.flags & ACCESS_NO_RESULT) &&
                (q->access.operation == ATOMIC_ADD || q->access.operation == ATOMIC_SUB);
    if (parts & (u->written | (q->op == IR_LOAD ? 0 : u->read) | (sums ? 0 : u->summed))) {
        ir_op0(m->to, IR_FENCE, m->spills_lds ? IR_FENCE_GLOBAL : IR_FENCE_LDS);
        order_barrier(m);
    }
    *(q->op == IR_LOAD ? &u->read : sums ? &u->summed : &u->written) |= parts;
}

void order_barrier(lowering *m) {
    unfenced *u = current(m);

    *u = (unfenced){.unreleased = u->unreleased};
}

void order_global_write(lowering *m) {
    if (m->communicates)
        current(m)->unreleased = true;
}

void order_release(lowering *m) {
    if (m->communicates && current(m)->unreleased) {
        ir_op0(m->to, IR_HOST_MEMORY_BARRIER, CACHE_RELEASE);
        current(m)->unreleased = false;
    }
}
