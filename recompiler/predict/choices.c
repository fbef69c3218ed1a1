/* From a term with unknowns to the exact terms that it can be. A phi or a select gives one choice
 * for each arm, and any other unknown is taken for the index of a table. */
#include <xxhash.h>

#include "recompiler/memory/memory.h"
#include "recompiler/predict/predict.h"

enum {
    MOST_CHOICES = 1024,        /* For one question. */
    MOST_CHOICES_TRIED = 65536, /* For one shader, which keeps the cost of all questions linear. */
    LONGEST_CLOSED_TABLE = 4096,
    LONGEST_TABLE = 1 << 20,
};

/* Replaces `unknown`, and the unknowns that are decided together with it. */
typedef struct substitution {
    ir_value unknown; /* IR_NONE stands for PREDICT_INDEX. */
    uint32_t arm; /* The argument of a phi or select to take, unless there is a `replacement`. */
    term replacement;
} substitution;

typedef struct search {
    predictor *pr;
    ARENA_LIST(choice) open;
    map seen;
    bool complete;
} search;

static bool decided_together(const ir_program *p, ir_value a, ir_value b) {
    if (ir_is(p, a, IR_PHI) && ir_is(p, b, IR_PHI))
        return ir_get(p, a)->block == ir_get(p, b)->block;
    return ir_is(p, a, IR_SELECT) && ir_is(p, b, IR_SELECT) && ir_arg(p, a, 0) == ir_arg(p, b, 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): a term's `open_size` bounds it. */
static term substitute(predictor *pr, term t, const substitution *s) {
    term_node node = *term_get(pr, t);
    if (!node.open_size)
        return t;
    if (node.step.op == PREDICT_INDEX)
        return s->unknown ? t : s->replacement;
    if (node.step.op == PREDICT_UNKNOWN) {
        if (s->replacement)
            return node.unknown == s->unknown ? s->replacement : t;
        return decided_together(pr->ir, node.unknown, s->unknown)
                   ? term_of(pr, ir_arg(pr->ir, node.unknown, s->arm))
                   : t;
    }
    for (int i = 0; i < 3; i++)
        node.step.args[i] = substitute(pr, node.step.args[i], s);
    return term_make(pr, node.step.op, node.step.imm, node.step.args);
}

term term_at_index(predictor *pr, term t, uint32_t index) {
    return substitute(pr, t, &(substitution){.replacement = term_constant(pr, IR_B32, index)});
}

static void add_choice(search *s, choice c, const substitution *change) {
    predictor *pr = s->pr;
    if (s->open.count >= MOST_CHOICES || pr->state->choices_tried++ >= MOST_CHOICES_TRIED) {
        s->complete = false;
        return;
    }
    for (uint32_t i = 0; i < c.count; i++) {
        c.terms[i] = substitute(pr, c.terms[i], change);
        if (!c.terms[i]) {
            s->complete = false;
            return;
        }
    }
    uint64_t key = XXH3_64bits_withSeed(c.terms, sizeof c.terms, c.entries);
    if (!map_get(&s->seen, key)) {
        map_set(&s->seen, &pr->ir->memory, key, 1);
        *ARENA_PUSH(&pr->ir->memory, s->open) = c;
    }
}

/* `unknown` is `first` plus a multiple of `step`, and at most `largest` more than `first`. */
static void add_table(search *s, choice c, ir_value unknown, term first, uint32_t step,
                      uint32_t largest) {
    predictor *pr = s->pr;
    if (c.entries || ir_type_of(pr->ir, unknown) != IR_B32) {
        s->complete = false;
        return;
    }
    c.open_ended = largest / step >= LONGEST_CLOSED_TABLE;
    c.entries = largest / step >= LONGEST_TABLE ? LONGEST_TABLE : largest / step + 1;
    term offset = term_opk(pr, IR_MUL, term_make(pr, PREDICT_INDEX, 0, (term[3]){0}), step);
    term replacement = term_op(pr, IR_ADD, offset, first);
    if (replacement)
        add_choice(s, c, &(substitution){.unknown = unknown, .replacement = replacement});
    else
        s->complete = false;
}

/* What a loop adds to its counter each time round, or zero if the phi is no counter. */
static uint32_t counter_step(const ir_program *p, ir_value phi) {
    const ir_instruction *v = ir_get(p, phi);
    uint64_t step = 0;
    bool counts = v->count == 2 && ir_is(p, v->args[1], IR_ADD) &&
                  ir_arg(p, v->args[1], 0) == phi && ir_known(p, ir_arg(p, v->args[1], 1), &step);
    return counts ? (uint32_t)step : 0;
}

static void split(search *s, const choice *c, ir_value unknown) {
    predictor *pr = s->pr;
    const ir_instruction *v = ir_get(pr->ir, unknown);
    uint32_t step = v->op == IR_PHI ? counter_step(pr->ir, unknown) : 0;
    if (step) {
        add_table(s, *c, unknown, term_of(pr, v->args[0]), step, UINT32_MAX);
    } else if (v->op == IR_PHI || v->op == IR_SELECT) {
        for (uint32_t arm = v->op == IR_SELECT; arm < v->count && s->complete; arm++)
            add_choice(s, *c, &(substitution){.unknown = unknown, .arm = arm});
    } else {
        uint32_t possible = ~(uint32_t)ir_zero_bits(pr->ir, unknown);
        add_table(s, *c, unknown, term_constant(pr, IR_B32, 0), possible ? possible & -possible : 1,
                  predict_maximum(pr, unknown));
    }
}

bool predict_choices(predictor *pr, const term *terms, uint32_t count, choice_visitor *visit,
                     void *context) {
    search s = {.pr = pr, .complete = true};
    choice c = {.count = count};
    memcpy(c.terms, terms, count * sizeof *terms);
    bool visited_all = true;
    for (uint32_t next = 0;; c = s.open.items[next++]) {
        ir_value latest = IR_NONE;
        bool reads = false;
        for (uint32_t i = 0; i < count; i++) {
            const term_node *node = term_get(pr, c.terms[i]);
            if (!c.terms[i])
                return false;
            latest = node->unknown > latest ? node->unknown : latest;
            reads |= node->reads && node->step.indexed;
        }
        if (latest)
            split(&s, &c, latest);
        else /* An index with no bound makes sense only as a place in memory. */
            visited_all &= (reads || !c.open_ended) && visit(pr, &c, context) && !c.open_ended;
        visited_all &= s.complete;
        s.complete = true;
        if (next == s.open.count)
            return visited_all;
    }
}

/* ---- Where jumps and calls can go ---- */

typedef struct target_search {
    void (*visit)(void *context, uint64_t address);
    void *context;
} target_search;

static bool holds_code(const predictor *pr, uint64_t address) {
    const agate_guest *guest = &pr->compilation->options.guest;
    uint32_t word;
    return address % 4 == 0 &&
           guest->read(guest->context, prediction_address(address), &word, sizeof word);
}

static bool visit_targets(predictor *pr, const choice *found, void *context) {
    const target_search *s = context;
    bool complete = true;
    for (uint32_t index = 0; (index < found->entries && index < LONGEST_CLOSED_TABLE) || !index;
         index++) {
        term target = term_at_index(pr, found->terms[0], index);
        uint64_t address;
        bool valid = term_evaluate(pr, target, &address) &&
                     (!found->entries || holds_code(pr, address)) &&
                     predict_guard(pr, target, UINT64_MAX, address, 0);
        if (valid)
            s->visit(s->context, address);
        else if (found->open_ended)
            return false;
        complete &= valid;
    }
    return complete;
}

bool predict_targets(ir_program *p, ir_value low, ir_value high,
                     void (*visit)(void *context, uint64_t address), void *context) {
    predictor pr = predictor_make(p);
    term target = term_op(&pr, IR_PACK, term_of(&pr, low), term_of(&pr, high));
    return predict_choices(&pr, &target, 1, visit_targets, &(target_search){visit, context});
}
