/* A lane mask lives in one or two SGPRs, so after lifting it is a number wherever it passed through
 * a phi. Each LANE_BIT is pushed back through the logic and phis that made its two words, until it
 * meets the ballots they came from. A number that it meets instead is simply tested. */
#include "recompiler/passes/passes.h"

enum {
    FROM_BALLOT = 1,
    /* It may have bits for lanes that the host does not run, so a vote cannot test it for zero. */
    FROM_NUMBER = 2,
};

typedef struct pair {
    ir_value low;
    ir_value high;
} pair;

typedef struct recovery {
    ir_program *p;
    uint8_t *sources;
    map lanes; /* From a pair of words to its BOOL. */
    ARENA_LIST(pair) stack;
    ARENA_LIST(pair) phis;
} recovery;

static bool is_logic(ir_op op) {
    return op == IR_AND || op == IR_OR || op == IR_XOR || op == IR_NOT || op == IR_WHOLE_QUADS ||
           op == IR_SELECT || op == IR_PHI;
}

static uint8_t sources_of(const recovery *r, const ir_instruction *v, uint8_t wanted) {
    if (v->op == IR_CONST) {
        return v->imm == 0 || v->imm == UINT32_MAX ? 0 : FROM_NUMBER;
    }
    if (v->type != IR_B32 || !is_logic((ir_op)v->op)) {
        return v->op == IR_BALLOT ? FROM_BALLOT : FROM_NUMBER;
    }
    uint8_t sources = 0;
    for (uint32_t i = v->op == IR_SELECT; i < v->count; i++) {
        if (v->op == IR_AND && wanted == FROM_NUMBER && r->sources[v->args[i]] == FROM_BALLOT) {
            return 0;
        }
        sources |= r->sources[v->args[i]];
    }
    return sources;
}

static void spread(recovery *r, uint8_t source) {
    for (bool changed = true; changed;) {
        changed = false;
        for (ir_value value = 1; value < r->p->count; value++) {
            if (!(r->sources[value] & source) &&
                (sources_of(r, ir_get(r->p, value), source) & source)) {
                r->sources[value] |= source;
                changed = true;
            }
        }
    }
}

/* Where both words are available. */
static ir_value anchor_of(const ir_program *p, pair words) {
    ir_value low = ir_is(p, words.low, IR_CONST) ? p->blocks[0].first : words.low;
    ir_value high = ir_is(p, words.high, IR_CONST) ? p->blocks[0].first : words.high;
    return low > high ? low : high;
}

/* The operation that made both words, or IR_LANE_BIT if they have none in common. */
static ir_op shared_op(const recovery *r, pair words) {
    const ir_instruction *low = ir_get(r->p, words.low);
    const ir_instruction *high = ir_get(r->p, words.high);
    if (r->sources[words.low] == FROM_NUMBER && r->sources[words.high] == FROM_NUMBER &&
        low->op != IR_PHI && low->op != IR_SELECT && low->op != IR_AND && low->op != IR_OR) {
        return IR_LANE_BIT;
    }
    if (ir_is(r->p, anchor_of(r->p, words), IR_PHI)) {
        return IR_PHI;
    }
    bool alike = low->op == high->op && is_logic((ir_op)low->op) &&
                 (low->op != IR_SELECT || low->args[0] == high->args[0]);
    return alike ? (ir_op)low->op : IR_LANE_BIT;
}

/* One word of a pair may need no phi, being the same along every edge. */
static pair argument(const ir_program *p, pair words, uint32_t index) {
    const ir_instruction *anchor = ir_get(p, anchor_of(p, words));
    const ir_instruction *low = ir_get(p, words.low);
    const ir_instruction *high = ir_get(p, words.high);
    bool all = anchor->op != IR_PHI;
    return (pair){
        all || (low->op == IR_PHI && low->block == anchor->block) ? low->args[index] : words.low,
        all || (high->op == IR_PHI && high->block == anchor->block) ? high->args[index]
                                                                    : words.high,
    };
}

static ir_value recovered(const recovery *r, pair words) {
    return map_get(&r->lanes, map_pair(words.low, words.high));
}

/* Returns IR_NONE after asking for an argument that has to be made first. */
static ir_value make_lanes(recovery *r, pair words) {
    ir_program *p = r->p;
    ir_op op = shared_op(r, words);
    ir_value anchor = anchor_of(p, words);
    ir_value args[3] = {words.low, words.high};
    uint32_t count = op == IR_LANE_BIT ? 2 : ir_get(p, anchor)->count;
    if (op == IR_PHI) {
        *ARENA_PUSH(&p->memory, r->phis) = words;
        ir_value phi = ir_insert_after(p, anchor, IR_PHI, IR_BOOL, count);
        p->values[phi].varies =
            r->sources[words.low] || r->sources[words.high] || words.low != words.high;
        return phi;
    }
    for (uint32_t i = 0; op != IR_LANE_BIT && i < count; i++) {
        pair part = argument(p, words, i);
        args[i] = op == IR_SELECT && i == 0 ? part.low : recovered(r, part);
        if (!args[i]) {
            *ARENA_PUSH(&p->memory, r->stack) = part;
            return IR_NONE;
        }
    }
    ir_value made =
        ir_insert_after(p, anchor, op == IR_WHOLE_QUADS ? IR_QUAD_ANY : op, IR_BOOL, count);
    memcpy(p->values[made].args, args, count * sizeof *args);
    return made;
}

static ir_value recover(recovery *r, pair words) {
    *ARENA_PUSH(&r->p->memory, r->stack) = words;
    while (r->stack.count) {
        pair top = r->stack.items[r->stack.count - 1];
        if (recovered(r, top)) {
            r->stack.count--;
            continue;
        }
        ir_value made = make_lanes(r, top);
        if (made) {
            map_set(&r->lanes, &r->p->memory, map_pair(top.low, top.high), made);
        }
    }
    return recovered(r, words);
}

static void fill_phis(recovery *r) {
    for (uint32_t i = 0; i < r->phis.count; i++) {
        pair words = r->phis.items[i];
        ir_value phi = recovered(r, words);
        for (uint32_t edge = 0; edge < ir_get(r->p, phi)->count; edge++) {
            ir_value arg = recover(r, argument(r->p, words, edge));
            r->p->values[phi].args[edge] = arg;
        }
    }
}

static void recover_use(recovery *r, ir_value value) {
    ir_program *p = r->p;
    pair words = {ir_arg(p, value, 0), ir_arg(p, value, 1)};
    if (ir_is(p, value, IR_LANE_BIT)) {
        if (shared_op(r, words) != IR_LANE_BIT) {
            ir_value lanes = recover(r, words);
            ir_replace(p, value, IR_AND, lanes, lanes);
        }
    } else if (r->sources[words.low] == FROM_BALLOT && r->sources[words.high] == FROM_BALLOT &&
               (words.low == words.high) == (p->wave_size == 32)) {
        ir_replace(p, value, IR_ANY, recover(r, words), IR_NONE);
    }
}

static ir_value lower_numbers(ir_rewriter *r, const ir_instruction *old, const ir_value *args) {
    ir_program *p = r->to;
    ir_value made = ir_copy(r, old, args);
    if (old->op == IR_NONZERO && ir_is(p, made, IR_NONZERO)) {
        return ir_not(p, ir_opk(p, IR_EQ, ir_or(p, args[0], args[1]), 0));
    }
    if (old->op == IR_WHOLE_QUADS && ir_is(p, made, IR_WHOLE_QUADS)) {
        ir_value pairs = ir_or(p, args[0], ir_opk(p, IR_SHR, args[0], 1));
        ir_value quads = ir_or(p, pairs, ir_opk(p, IR_SHR, pairs, 2));
        return ir_opk(p, IR_MUL, ir_opk(p, IR_AND, quads, 0x11111111), 15);
    }
    return made;
}

ir_program *recover_masks(ir_program *p) {
    if (!p->made[IR_LANE_BIT] && !p->made[IR_NONZERO] && !p->made[IR_WHOLE_QUADS]) {
        return p;
    }
    recovery r = {.p = p};
    const bool *live = ir_find_live(p);
    bool numbers = false;
    for (ir_value value = 1, end = p->count; value < end; value++) {
        numbers |= live[value] && ir_is(p, value, IR_WHOLE_QUADS);
        if (!live[value] || !(ir_is(p, value, IR_LANE_BIT) || ir_is(p, value, IR_NONZERO))) {
            continue;
        }
        if (!r.sources) {
            r.sources = ARENA_ARRAY(&p->memory, uint8_t, p->count);
            spread(&r, FROM_BALLOT);
            spread(&r, FROM_NUMBER);
        }
        recover_use(&r, value);
    }
    if (!r.sources && !numbers) {
        return p;
    }
    fill_phis(&r);
    bool has_loops = false;
    for (uint32_t block = 0; block < p->block_count; block++) {
        has_loops |= p->blocks[block].heads_loop;
    }
    p = ir_rewrite(p, lower_numbers, NULL);
    /* Only now can it be seen that a loop leaves EXEC as it found it. */
    p->unsettled |= has_loops;
    return settle(p);
}
