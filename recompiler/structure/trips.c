/* Proving that a loop counts to a small constant. */
#include "recompiler/structure/structure.h"

enum {
    MOST_TRIPS = 64
};

/* One side of a comparison: a constant, plus a phi unless that is IR_NONE. */
typedef struct sum {
    ir_value phi;
    uint32_t constant;
} sum;

static bool as_sum(const ir_program *p, ir_value value, sum *found) {
    uint64_t constant = 0;
    if (ir_known(p, value, &constant)) {
        value = IR_NONE;
    } else if (ir_is(p, value, IR_ADD) && ir_known(p, ir_arg(p, value, 1), &constant)) {
        value = ir_arg(p, value, 0);
    }
    *found = (sum){value, (uint32_t)constant};
    return !value || (ir_is(p, value, IR_PHI) && ir_type_of(p, value) == IR_B32);
}

typedef struct loop {
    const ir_program *p;
    uint32_t header;
    uint32_t last;
    uint32_t way_back; /* Which of the header's two predecessors is inside. */
} loop;

static bool is_inside(const loop *l, uint32_t block) {
    return block >= l->header && block <= l->last;
}

static bool find_counter(const loop *l, ir_value phi, uint32_t *start, uint32_t *stride) {
    sum first;
    sum next;
    if (!phi || ir_get(l->p, phi)->block != l->header ||
        !as_sum(l->p, ir_arg(l->p, phi, !l->way_back), &first) || first.phi ||
        !as_sum(l->p, ir_arg(l->p, phi, l->way_back), &next) || next.phi != phi) {
        return false;
    }
    *start = first.constant;
    *stride = next.constant;
    return true;
}

/* The block runs on every trip. */
static bool leaves_soon(const loop *l, const ir_block *block) {
    const ir_program *p = l->p;
    if (block->successor_count != 2 ||
        is_inside(l, block->successors[0]) == is_inside(l, block->successors[1])) {
        return false;
    }
    bool negated = ir_is(p, block->condition, IR_NOT);
    bool leaves_if = is_inside(l, block->successors[0]) == negated;
    const ir_instruction *test =
        ir_get(p, negated ? ir_arg(p, block->condition, 0) : block->condition);
    sum a;
    sum b;
    uint32_t count;
    uint32_t stride;
    if ((test->op != IR_EQ && test->op != IR_ULT && test->op != IR_SLT) ||
        !as_sum(p, test->args[0], &a) || !as_sum(p, test->args[1], &b) || (a.phi && b.phi) ||
        !find_counter(l, a.phi ? a.phi : b.phi, &count, &stride)) {
        return false;
    }
    for (uint32_t trip = 0; trip <= MOST_TRIPS; trip++, count += stride) {
        const uint64_t sides[] = {a.constant + (a.phi ? count : 0),
                                  b.constant + (b.phi ? count : 0)};
        uint64_t holds = 0;
        if (ir_evaluate((ir_op)test->op, IR_B32, sides, &holds) && holds == leaves_if) {
            return true;
        }
    }
    return false;
}

bool loop_is_short(const ir_program *p, uint32_t header, uint32_t last) {
    const ir_block *top = &p->blocks[header];
    if (top->predecessors.count != 2) {
        return false;
    }
    for (uint32_t block = header + 1; block <= last; block++) {
        if (p->blocks[block].heads_loop) {
            return false;
        }
    }
    loop l = {p, header, last, .way_back = top->predecessors.items[1].block >= header};
    uint32_t latch = top->predecessors.items[l.way_back].block;
    return top->predecessors.items[!l.way_back].block < header && is_inside(&l, latch) &&
           tree_is_ancestor(p->dominators, header, latch) &&
           (leaves_soon(&l, top) || leaves_soon(&l, &p->blocks[latch]));
}
