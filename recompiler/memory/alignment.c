/* Counts the zeros at the bottom of each value that feeds an address. */
#include "recompiler/memory/alignment.h"

enum {
    ALL_ZEROS = 64,
    MOST_ASSUMED_ZEROS = 4,
    WORD_ZEROS = 2,
    OPTIMISTIC_SWEEPS = 6, /* After these, loops are given up on, which keeps the cost linear. */
};

typedef struct alignment_fact {
    bool matters;
    uint8_t wanted; /* Zeros that are worth a guard. */
    uint8_t zeros;
    uint8_t relied;
} alignment_fact;

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t trailing_zeros(uint64_t bits) {
    uint32_t count = 0;
    while (count < ALL_ZEROS && !(bits >> count & 1))
        count++;
    return count;
}

static uint32_t constant_shift(const ir_program *p, const ir_instruction *v, uint32_t otherwise) {
    uint64_t count;
    return ir_known(p, v->args[1], &count) ? (uint32_t)count : otherwise;
}

/* The arguments whose zeros carry over are `*first` up to the result. */
static uint32_t carrying_arguments(const ir_instruction *v, uint32_t *first) {
    *first = v->op == IR_SELECT || v->op == IR_READ_FIRST;
    switch (v->op) {
    case IR_SHL:
    case IR_SHR:
    case IR_SAR:
    case IR_LOW:
    case IR_PACK:
    case IR_READ_LANE:
    case IR_SHUFFLE: return 1;
    case IR_PHI:
    case IR_SELECT:
    case IR_READ_FIRST:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_UMIN:
    case IR_UMAX:
    case IR_SMIN:
    case IR_SMAX: return v->count;
    default: return 0;
    }
}

/* Zeros that the operation supplies whatever its first argument is. */
static uint32_t own_zeros(const ir_program *p, const ir_instruction *v) {
    uint64_t bits;
    if (v->op == IR_SHL)
        return constant_shift(p, v, 0);
    bool scales = v->op == IR_MUL || v->op == IR_AND;
    return scales && ir_known(p, v->args[1], &bits) ? trailing_zeros(bits) : 0;
}

static void push(alignments *a, ir_value value) {
    *ARENA_PUSH(&a->pr->ir->memory, a->work) = value;
}

static void want(alignments *a, ir_value value, uint32_t zeros) {
    alignment_fact *fact = &a->facts[value];
    if (!fact->matters || zeros > fact->wanted) {
        *fact = (alignment_fact){.matters = true, .wanted = (uint8_t)zeros, .zeros = ALL_ZEROS};
        push(a, value);
    }
}

void alignments_want(alignments *a, ir_value value, uint32_t bytes) {
    ir_program *p = a->pr->ir;
    if (!a->facts)
        a->facts = ARENA_ARRAY(&p->memory, alignment_fact, p->count);
    want(a, value, trailing_zeros(bytes));
    while (a->work.count) {
        ir_value next = a->work.items[--a->work.count];
        const ir_instruction *v = ir_get(p, next);
        /* An index that is scaled to words is data, and a guard on it would seldom hold twice. A
         * pointer whose low bits are cleared is still a pointer. */
        uint32_t wanted = a->facts[next].wanted;
        uint32_t own = own_zeros(p, v);
        if (v->op == IR_SHR || v->op == IR_SAR || own >= wanted)
            wanted = 0;
        else if (v->op != IR_AND)
            wanted = own >= WORD_ZEROS ? 0 : wanted - own;
        uint32_t first;
        for (uint32_t i = carrying_arguments(v, &first); i > first; i--)
            want(a, v->args[i - 1], wanted);
    }
}

static uint32_t assumed_zeros(alignments *a, ir_value value) {
    uint64_t bits = 0;
    if (!a->facts[value].wanted || ir_get(a->pr->ir, value)->varies)
        return 0;
    term t = term_of(a->pr, value);
    /* A guard that asks nothing makes sure that the program has room for the real one. */
    bool known = predict_value(a->pr, t, &bits) && predict_guard(a->pr, t, 0, 0, 0);
    return known ? least(trailing_zeros(bits), MOST_ASSUMED_ZEROS) : 0;
}

static uint32_t count_zeros(alignments *a, ir_value value) {
    const ir_program *p = a->pr->ir;
    const ir_instruction *v = ir_get(p, value);
    uint32_t first;
    uint32_t end = carrying_arguments(v, &first);
    if (v->op == IR_CONST)
        return trailing_zeros(v->imm);
    if (!end)
        return assumed_zeros(a, value);
    uint32_t zeros = a->facts[v->args[first]].zeros;
    uint32_t last = a->facts[v->args[end - 1]].zeros;
    switch (v->op) {
    case IR_SHL: return zeros + constant_shift(p, v, 0);
    case IR_SHR:
    case IR_SAR: return zeros - least(zeros, constant_shift(p, v, ALL_ZEROS));
    case IR_PACK: return least(zeros, 32);
    case IR_MUL: return zeros + last;
    case IR_AND: return zeros > last ? zeros : last;
    default: break;
    }
    for (uint32_t i = first + 1; i < end; i++)
        zeros = least(zeros, a->facts[v->args[i]].zeros);
    return zeros;
}

void alignments_solve(alignments *a) {
    const ir_program *p = a->pr->ir;
    bool loop_changed = a->facts;
    for (int sweep = 0; loop_changed; sweep++) {
        loop_changed = false;
        for (ir_value value = 1; value < p->count; value++) {
            alignment_fact *fact = &a->facts[value];
            if (!fact->matters)
                continue;
            const ir_instruction *v = ir_get(p, value);
            bool loops = v->op == IR_PHI && p->blocks[v->block].heads_loop;
            uint32_t zeros = loops && sweep >= OPTIMISTIC_SWEEPS ? 0 : count_zeros(a, value);
            loop_changed |= loops && (sweep == 0 || zeros < fact->zeros);
            fact->zeros = (uint8_t)least(zeros, fact->zeros);
        }
    }
}

uint32_t alignments_known(const alignments *a, ir_value value, uint32_t bytes) {
    uint32_t zeros = a->facts && a->facts[value].matters ? a->facts[value].zeros : 0;
    return least(1U << least(zeros, MOST_ASSUMED_ZEROS), bytes);
}

static void rely(alignments *a, ir_value value, uint32_t zeros) {
    alignment_fact *fact = &a->facts[value];
    if (least(zeros, fact->zeros) > fact->relied) {
        fact->relied = (uint8_t)least(zeros, fact->zeros);
        push(a, value);
    }
}

void alignments_rely(alignments *a, ir_value value, uint32_t bytes) {
    const ir_program *p = a->pr->ir;
    if (bytes > 1)
        rely(a, value, trailing_zeros(bytes));
    while (a->work.count) {
        ir_value next = a->work.items[--a->work.count];
        const ir_instruction *v = ir_get(p, next);
        uint32_t zeros = a->facts[next].relied;
        uint32_t first;
        uint32_t end = carrying_arguments(v, &first);
        if (!end && v->op != IR_CONST)
            predict_guard(a->pr, term_of(a->pr, next), (1U << zeros) - 1, 0, 0);
        uint32_t own = own_zeros(p, v);
        if (own >= zeros)
            continue;
        zeros -= v->op == IR_AND ? 0 : own;
        zeros += v->op == IR_SHR || v->op == IR_SAR ? constant_shift(p, v, 0) : 0;
        for (uint32_t i = first; i < end; i++)
            rely(a, v->args[i], zeros);
    }
}
