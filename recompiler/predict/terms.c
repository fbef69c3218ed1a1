/* Restating IR values as terms. Every recursion here is bounded by a term's depth or by `depth`. */
#include <xxhash.h>

#include "recompiler/memory/access.h"
#include "recompiler/predict/predict.h"

enum {
    DEEPEST_TERM = 96,
    DEEPEST_LOOK = 40,
    LARGEST_OPEN_SIZE = 120,
    LARGEST_INDEX = 0xfff, /* A value that is cut to this or less is taken for a table index. */
};

struct memory_state *memory_state_of(compilation *c) {
    if (!c->memory_state) {
        c->memory_state = ARENA_ARRAY(&c->memory, struct memory_state, 1);
        *ARENA_PUSH(&c->memory, c->memory_state->terms) = (term_node){0};
    }
    return c->memory_state;
}

predictor predictor_make(ir_program *p) {
    return (predictor){
        .compilation = p->compilation, .state = memory_state_of(p->compilation), .ir = p};
}

static term intern(predictor *pr, const term_node *node) {
    const prediction_step *step = &node->step;
    const uint64_t identity[] = {step->imm, map_pair(step->args[0], step->args[1]),
                                 map_pair(step->args[2], step->op | node->type << 16)};
    arena *memory = &pr->compilation->memory;
    struct memory_state *state = pr->state;
    for (uint64_t key = XXH3_64bits(identity, sizeof identity);; key++) {
        term found = map_get(&state->term_numbers, key);
        if (!found) {
            map_set(&state->term_numbers, memory, key, state->terms.count);
            *ARENA_PUSH(memory, state->terms) = *node;
            return state->terms.count - 1;
        }
        const term_node *other = term_get(pr, found);
        if (other->step.op == step->op && other->step.imm == step->imm &&
            other->type == node->type && !memcmp(other->step.args, step->args, sizeof step->args))
            return found;
    }
}

term term_constant(predictor *pr, ir_type type, uint64_t bits) {
    return intern(pr, &(term_node){.step = {.op = IR_CONST, .imm = bits},
                                   .type = (uint8_t)type,
                                   .evaluated = true,
                                   .readable = true,
                                   .value = bits});
}

static term unknown(predictor *pr, ir_value value) {
    return intern(pr, &(term_node){.step = {.op = PREDICT_UNKNOWN, .imm = value},
                                   .type = (uint8_t)ir_type_of(pr->ir, value),
                                   .open_size = 1,
                                   .unknown = value});
}

static uint32_t argument_count(unsigned op) {
    switch (op) {
    case PREDICT_USER_DATA:
    case PREDICT_INDEX: return 0;
    case PREDICT_NEXT_WORD:
    case PREDICT_IMAGE_TRAITS:
    case PREDICT_SAMPLER_TRAITS:
    case IR_NOT:
    case IR_BIT_COUNT:
    case IR_BIT_REVERSE:
    case IR_FIND_LSB:
    case IR_FIND_MSB:
    case IR_LOW:
    case IR_HIGH: return 1;
    case IR_SELECT:
    case IR_UBFE:
    case IR_SBFE: return 3;
    default: return 2;
    }
}

static uint8_t result_type(const predictor *pr, unsigned op, const term *args) {
    if (op >= IR_OP_COUNT)
        return IR_B32;
    uint8_t type = ir_ops[op].result;
    return type < IR_TYPE_COUNT ? type : term_get(pr, args[op == IR_SELECT])->type;
}

term term_make(predictor *pr, unsigned op, uint64_t imm, const term args[3]) {
    term_node node = {.step = {.op = (uint16_t)op, .imm = imm, .indexed = op == PREDICT_INDEX},
                      .reads = op == PREDICT_READ,
                      .unsure = op == PREDICT_READ && (imm & READ_IS_UNSURE)};
    uint64_t values[3] = {0};
    uint32_t open_size = node.step.indexed;
    bool constant = op < IR_OP_COUNT || op == PREDICT_BORDER_WORD;
    for (uint32_t i = 0; i < argument_count(op); i++) {
        const term_node *arg = term_get(pr, args[i]);
        if (!args[i] || arg->depth == DEEPEST_TERM)
            return TERM_NONE;
        node.step.args[i] = args[i];
        node.step.indexed |= arg->step.indexed;
        node.reads |= arg->reads;
        node.unsure |= arg->unsure;
        node.depth = arg->depth >= node.depth ? (uint8_t)(arg->depth + 1) : node.depth;
        node.unknown = arg->unknown > node.unknown ? arg->unknown : node.unknown;
        open_size += arg->open_size;
        constant &= arg->step.op == IR_CONST;
        values[i] = arg->value;
    }
    if (open_size >= LARGEST_OPEN_SIZE)
        return TERM_NONE;
    node.open_size = (uint8_t)(open_size ? open_size + 1 : 0);
    node.step.type = term_get(pr, node.step.args[0])->type;
    node.type = result_type(pr, op, args);
    if (constant)
        return term_constant(pr, node.type, prediction_evaluate(&node.step, values, NULL));
    bool neutral = (op == IR_ADD || op == IR_SUB) && term_get(pr, args[1])->step.op == IR_CONST;
    return neutral && !values[1] ? args[0] : intern(pr, &node);
}

term term_op(predictor *pr, unsigned op, term a, term b) {
    return term_make(pr, op, 0, (term[3]){a, b});
}

term term_opk(predictor *pr, ir_op op, term a, uint64_t bits) {
    ir_type type = op == IR_SHL || op == IR_SHR ? IR_B32 : (ir_type)term_get(pr, a)->type;
    return term_op(pr, op, a, term_constant(pr, type, bits));
}

term term_widen(predictor *pr, term word) {
    return term_op(pr, IR_PACK, word, term_constant(pr, IR_B32, 0));
}

term term_field(predictor *pr, term word, descriptor_field field) {
    if (field.offset)
        word = term_opk(pr, IR_SHR, word, field.offset);
    return term_opk(pr, IR_AND, word, (1U << field.count) - 1);
}

/* ---- From the IR ---- */

static term restate(predictor *pr, ir_value value, uint32_t depth);

/* NOLINTBEGIN(misc-no-recursion) */

/* It ignores swizzling and bounds, which is good enough for a term that is unsure anyway. */
static term restate_buffer_address(predictor *pr, const ir_value *parts, uint32_t depth) {
    term second = restate(pr, parts[BUFFER_STRIDE.word], depth);
    term base = term_op(pr, IR_PACK, restate(pr, parts[0], depth),
                        term_field(pr, second, BUFFER_BASE_HIGH));
    term offset = term_op(pr, IR_ADD, restate(pr, parts[BUFFER_OFFSET], depth),
                          restate(pr, parts[BUFFER_SCALAR_OFFSET], depth));
    term record = term_op(pr, IR_MUL, restate(pr, parts[BUFFER_INDEX], depth),
                          term_field(pr, second, BUFFER_STRIDE));
    return term_op(pr, IR_ADD, base, term_widen(pr, term_op(pr, IR_ADD, record, offset)));
}

static term restate_load(predictor *pr, const ir_instruction *load, uint64_t word, uint32_t depth) {
    access a = access_of(load);
    bool scalar = load->op == IR_SCALAR_LOAD;
    if (!scalar && (load->op != IR_LOAD || a.size < 4 || (a.flags & ACCESS_FORMATTED) ||
                    (a.space != SPACE_GLOBAL && a.space != SPACE_FLAT && a.space != SPACE_BUFFER)))
        return TERM_NONE;
    const ir_value *args = scalar ? load->args : load->args + 1;
    term offset = restate(pr, args[1], depth);
    term address = a.space == SPACE_BUFFER
                       ? restate_buffer_address(pr, args, depth)
                       : term_op(pr, IR_ADD, restate(pr, args[0], depth), term_widen(pr, offset));
    address = term_opk(pr, IR_ADD, address, (uint64_t)(int64_t)a.offset);
    term limit = term_constant(pr, IR_B32, UINT32_MAX);
    if (scalar && !ir_equals(pr->ir, args[2], UINT32_MAX)) {
        limit = restate(pr, args[2], depth);
        limit = term_op(pr, IR_SUB, term_op(pr, IR_UMAX, limit, offset), offset);
    }
    bool unsure = !scalar || (a.flags & ACCESS_COHERENT) || pr->state->scalar_cache_changes;
    term read = term_make(pr, PREDICT_READ, a.size / 4U | (unsure ? READ_IS_UNSURE : 0),
                          (term[3]){address, limit});
    return word ? term_make(pr, PREDICT_NEXT_WORD, word, (term[3]){read}) : read;
}

/* A phi of one exact term, as when both arms of a branch load the same descriptor. */
static term restate_phi(predictor *pr, ir_value phi, uint32_t depth) {
    const ir_instruction *v = ir_get(pr->ir, phi);
    map_set(&pr->terms, &pr->ir->memory, phi, unknown(pr, phi));
    term only = TERM_NONE;
    for (uint32_t i = 0; i < v->count; i++) {
        if (v->args[i] == phi)
            continue;
        term arm = restate(pr, v->args[i], depth);
        if (!term_is_exact(pr, arm) || (only && arm != only))
            return TERM_NONE;
        only = arm;
    }
    return only;
}

static bool is_plain_unknown(const predictor *pr, term t) {
    ir_value value = term_get(pr, t)->unknown;
    return value && !ir_is(pr->ir, value, IR_PHI) && !ir_is(pr->ir, value, IR_SELECT);
}

/* Whether the operation's result is better taken as the unknown than its arguments. */
static bool makes_index(predictor *pr, ir_value value, const term *args) {
    ir_value first = term_get(pr, args[0])->unknown;
    ir_value second = term_get(pr, args[1])->unknown;
    switch (ir_get(pr->ir, value)->op) {
    case IR_SELECT: return first;
    /* The draw may write its own indices, so one from a vector load can be any in its table. */
    case IR_SHL:
    case IR_MUL:
        if (term_get(pr, args[0])->unsure && ir_type_of(pr->ir, value) == IR_B32)
            return true;
        break;
    case IR_UBFE:
    case IR_SHR:
        /* Counting up the whole word would take too long to reach a field above its bottom. */
        if (is_plain_unknown(pr, args[0]) && !term_get(pr, args[0])->reads &&
            ir_type_of(pr->ir, value) == IR_B32)
            return true;
    /* Fall through. */
    case IR_AND:
    case IR_UMIN:
        return (first || second) && ir_type_of(pr->ir, value) == IR_B32 &&
               predict_maximum(pr, value) <= LARGEST_INDEX;
    default: break;
    }
    return first && second && first != second && ir_type_of(pr->ir, value) == IR_B32 &&
           (is_plain_unknown(pr, args[0]) || is_plain_unknown(pr, args[1]));
}

static term restate_operation(predictor *pr, ir_value value, uint32_t depth) {
    const ir_instruction *v = ir_get(pr->ir, value);
    size_t user_data = offsetof(agate_shader_block, user_data);
    switch (v->op) {
    case IR_CONST: return term_constant(pr, (ir_type)v->type, v->imm);
    case IR_BLOCK_WORD:
        if (v->imm < user_data || v->imm >= offsetof(agate_shader_block, stage))
            return TERM_NONE;
        return term_make(pr, PREDICT_USER_DATA, (v->imm - user_data) / 4, (term[3]){0});
    case IR_PHI: return restate_phi(pr, value, depth);
    /* Whichever lane is read, the result is something that the argument can be. */
    case IR_READ_FIRST: return restate(pr, v->args[1], depth);

    case IR_EXTRACT: return restate_load(pr, ir_get(pr->ir, v->args[0]), v->imm, depth);
    case IR_SCALAR_LOAD:
    case IR_LOAD: return restate_load(pr, v, 0, depth);
    default: break;
    }
    bool integer = v->op >= IR_AND && v->op <= IR_HIGH;
    if (!integer && v->op != IR_SELECT && v->op != IR_NONZERO)
        return TERM_NONE;
    term args[3] = {0};
    for (uint32_t i = 0; i < v->count; i++) {
        args[i] = restate(pr, v->args[i], depth);
        if (makes_index(pr, value, args))
            return TERM_NONE;
    }
    return v->type < IR_V2 ? term_make(pr, v->op, 0, args) : TERM_NONE;
}

static term restate(predictor *pr, ir_value value, uint32_t depth) {
    term t = map_get(&pr->terms, value);
    if (t)
        return t;
    t = depth ? restate_operation(pr, value, depth - 1) : TERM_NONE;
    t = t ? t : unknown(pr, value);
    map_set(&pr->terms, &pr->ir->memory, value, t);
    return t;
}

term term_of(predictor *pr, ir_value value) {
    return restate(pr, value, DEEPEST_LOOK);
}

bool term_evaluate(predictor *pr, term t, uint64_t *value) {
    const agate_guest *guest = &pr->compilation->options.guest;
    term_node *node = term_get(pr, t);
    if (!t || node->unknown || node->step.indexed)
        return false;
    if (!node->evaluated) {
        const prediction_step *step = &node->step;
        /* Each word of a read repeats it, which costs less than keeping the others. */
        const prediction_step *source =
            step->op == PREDICT_NEXT_WORD ? &term_get(pr, step->args[0])->step : step;
        uint64_t args[3] = {0};
        node->evaluated = true;
        node->readable = guest->user_data != NULL;
        for (uint32_t i = 0; i < argument_count(source->op); i++)
            node->readable = node->readable && term_evaluate(pr, source->args[i], &args[i]);
        if (node->readable && source->op == PREDICT_READ) {
            uint64_t words[4];
            node->readable =
                prediction_read(guest, args[0], args[1], source->imm & READ_WORD_COUNT, words);
            node->value = words[source == step ? 0 : step->imm];
        } else if (node->readable) {
            node->value = prediction_evaluate(step, args, guest);
        }
    }
    if (node->readable)
        *value = node->value;
    return node->readable;
}

/* ---- Upper bounds ---- */

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t maximum(predictor *pr, ir_value value, uint32_t depth);

static uint64_t largest_arm(predictor *pr, const ir_instruction *v, uint32_t depth) {
    uint64_t largest = 0;
    for (uint32_t i = v->op == IR_SELECT; i < v->count && largest < UINT32_MAX; i++) {
        uint64_t arm = maximum(pr, v->args[i], depth);
        largest = arm > largest ? arm : largest;
    }
    return largest;
}

static uint64_t work_out_maximum(predictor *pr, const ir_instruction *v, uint32_t depth) {
    const ir_program *p = pr->ir;
    uint64_t constant = 0;
    bool by_constant = v->count > 1 && ir_known(p, v->args[v->count - 1], &constant);
    switch (v->op) {
    case IR_LANE_ID: return p->wave_size - 1;
    case IR_WAVE_ID: return (pr->compilation->group_threads - 1) / p->wave_size;
    case IR_COUNT_BELOW:
    case IR_BIT_COUNT: return 32;
    case IR_LOAD:
        return access_of(v).size < 4 && !(access_of(v).flags & ACCESS_FORMATTED)
                   ? (1U << 8 * access_of(v).size) - 1
                   : UINT32_MAX;
    case IR_UBFE: return by_constant && constant < 32 ? (1U << constant) - 1 : UINT32_MAX;
    case IR_READ_FIRST: return maximum(pr, v->args[1], depth);
    case IR_READ_LANE:
    case IR_SHUFFLE: return maximum(pr, v->args[0], depth);
    case IR_PHI: return p->blocks[v->block].heads_loop ? UINT32_MAX : largest_arm(pr, v, depth);
    case IR_SELECT:
    case IR_UMAX: return largest_arm(pr, v, depth);
    case IR_SHL: return by_constant ? maximum(pr, v->args[0], depth) << constant % 32 : UINT32_MAX;
    case IR_SHR: return maximum(pr, v->args[0], depth) >> (by_constant ? constant % 32 : 0);
    case IR_UDIV: return maximum(pr, v->args[0], depth) / (by_constant && constant ? constant : 1);
    case IR_AND:
    case IR_UMIN:
    case IR_OR:
    case IR_XOR:
    case IR_ADD:
    case IR_MUL: break;
    default: return UINT32_MAX;
    }
    uint64_t a = maximum(pr, v->args[0], depth);
    uint64_t b = maximum(pr, v->args[1], depth);
    switch (v->op) {
    case IR_ADD: return a + b;
    case IR_MUL: return a * b;
    case IR_OR:
    case IR_XOR: return smaller(ir_smear(a | b), a + b);
    default: return smaller(a, b);
    }
}

static uint64_t maximum(predictor *pr, ir_value value, uint32_t depth) {
    const ir_instruction *v = ir_get(pr->ir, value);
    if (v->op == IR_CONST)
        return v->imm;
    /* The map keeps the bound plus one, and takes the two largest for no bound. */
    uint64_t kept = map_get(&pr->maxima, value);
    if (!kept) {
        uint64_t bound = depth ? work_out_maximum(pr, v, depth - 1) : UINT32_MAX;
        kept = smaller(bound, UINT32_MAX - 1) + 1;
        map_set(&pr->maxima, &pr->ir->memory, value, (uint32_t)kept);
    }
    return kept == UINT32_MAX ? UINT32_MAX : kept - 1;
}

/* NOLINTEND(misc-no-recursion) */

uint32_t predict_maximum(predictor *pr, ir_value value) {
    return (uint32_t)maximum(pr, value, DEEPEST_LOOK);
}

offset_range predict_offset_range(predictor *pr, ir_value value) {
    const ir_program *p = pr->ir;
    offset_range range = {.last = predict_maximum(pr, value)};
    uint64_t constant;
    if (ir_known(p, value, &constant))
        range.first = range.last;
    if (!ir_is(p, value, IR_ADD) || !ir_known(p, ir_arg(p, value, 1), &constant))
        return range;
    uint32_t rest = predict_maximum(pr, ir_arg(p, value, 0));
    if (range.last < UINT32_MAX)
        range.first = (uint32_t)constant;
    else if (constant > INT32_MAX && rest + constant > UINT32_MAX)
        range = (offset_range){.last = (uint32_t)(rest + constant), .wraps = true};
    return range;
}
