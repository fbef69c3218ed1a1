/* Collecting the guards and resources of a shader into its prediction program. */
#include <xxhash.h>

#include "recompiler/ir/program.h"
#include "recompiler/memory/memory.h"
#include "recompiler/predict/predict.h"

enum {
    LARGEST_SLOTTED_RANGE = INT32_MAX - 16, /* SPIR-V takes an index as signed. */
    LONGEST_RANGE_TABLE = 256,
    LONGEST_SAMPLER_TABLE = 256, /* Without a SAMPLER_WITNESS, nothing marks its end. */
    MOST_AGREEING_CHOICES = 16,
    LARGEST_ASSUMED_SIZE = 1 << 16,
};

/* ---- The terms that the program evaluates ---- */

static void place_term(predictor *pr, term t) {
    *ARENA_PUSH(&pr->compilation->memory, pr->state->kept) = t;
    term_get(pr, t)->place = pr->state->kept.count;
}

/* NOLINTNEXTLINE(misc-no-recursion): a term's depth bounds it. */
static void place_with_arguments(predictor *pr, term t) {
    prediction_step step = term_get(pr, t)->step;
    if (!t || term_get(pr, t)->place)
        return;
    for (int i = 0; i < 3; i++)
        place_with_arguments(pr, step.args[i]);
    if (step.op == PREDICT_NEXT_WORD)
        return;
    place_term(pr, t);
    for (uint32_t word = 1; step.op == PREDICT_READ && word < (step.imm & READ_WORD_COUNT); word++)
        place_term(pr, term_make(pr, PREDICT_NEXT_WORD, word, (term[3]){t}));
}

static void forget_places(predictor *pr, uint32_t count) {
    while (pr->state->kept.count > count)
        term_get(pr, pr->state->kept.items[--pr->state->kept.count])->place = 0;
}

/* False if the program has no room for them. */
static bool keep(predictor *pr, const term *terms, uint32_t count) {
    uint32_t before = pr->state->kept.count;
    for (uint32_t i = 0; i < count; i++)
        place_with_arguments(pr, terms[i]);
    if (pr->state->kept.count <= PREDICTION_MAX_STEPS)
        return true;
    forget_places(pr, before);
    return false;
}

static bool known_now(predictor *pr, term t, uint64_t *value) {
    return term_is_exact(pr, t) && term_evaluate(pr, t, value);
}

bool predict_value(predictor *pr, term t, uint64_t *value) {
    return known_now(pr, t, value) || term_is_assumed(pr, t);
}

/* ---- Guards ---- */

bool predict_guard(predictor *pr, term t, uint64_t mask, uint64_t bits, uint64_t least) {
    struct memory_state *state = pr->state;
    if (term_get(pr, t)->step.op == IR_CONST)
        return true;
    if (!keep(pr, &t, 1))
        return false;
    if (!term_get(pr, t)->guard) {
        *ARENA_PUSH(&pr->compilation->memory, state->guards) = (prediction_guard){.step = t};
        term_get(pr, t)->guard = state->guards.count;
    }
    prediction_guard *guard = &state->guards.items[term_get(pr, t)->guard - 1];
    /* Two usual values can contradict each other. */
    if ((guard->bits ^ bits) & guard->mask & mask)
        return false;
    guard->mask |= mask;
    guard->bits |= bits;
    guard->least = least > guard->least ? least : guard->least;
    return true;
}

typedef struct agreement {
    uint64_t mask;
    uint64_t bits;
    uint32_t count;
    term guarded[MOST_AGREEING_CHOICES];
    bool seen;
} agreement;

static bool agrees(predictor *pr, const choice *found, void *context) {
    agreement *a = context;
    uint64_t value = a->bits;
    if (!predict_value(pr, found->terms[0], &value) || (a->seen && (value & a->mask) != a->bits))
        return false;
    a->seen = true;
    a->bits = value & a->mask;
    if (term_get(pr, found->terms[0])->step.op == IR_CONST)
        return true;
    if (a->count == MOST_AGREEING_CHOICES)
        return false;
    a->guarded[a->count++] = found->terms[0];
    return true;
}

bool predict_bits(predictor *pr, term t, uint64_t mask, uint64_t *bits) {
    agreement a = {.mask = mask, .bits = *bits};
    uint64_t question = ~map_pair(t, (uint32_t)mask);
    if (map_get(&pr->state->queries, question))
        return false;
    bool known = predict_choices(pr, &t, 1, agrees, &a) && a.seen;
    for (uint32_t i = 0; known && i < a.count; i++)
        known = predict_guard(pr, a.guarded[i], mask, a.bits, 0);
    if (!known)
        map_set(&pr->state->queries, &pr->compilation->memory, question, 1);
    *bits = a.bits;
    return known;
}

uint32_t predict_alignment(predictor *pr, term t, uint32_t offset, uint32_t bytes) {
    uint64_t bits = 0;
    if (bytes == 1)
        return 1;
    /* Bits that are not zero need no guard, so the module also fits draws that are better aligned.
     */
    if (predict_value(pr, t, &bits)) {
        bytes = alignment_of(bits >> offset, bytes);
        return predict_guard(pr, t, (uint64_t)(bytes - 1) << offset, 0, 0) ? bytes : 1;
    }
    return predict_bits(pr, t, (uint64_t)(bytes - 1) << offset, &bits)
               ? alignment_of(bits >> offset, bytes)
               : 1;
}

bool predict_at_least(predictor *pr, term t, uint64_t least) {
    uint64_t value = LARGEST_ASSUMED_SIZE;
    return predict_value(pr, t, &value) && value >= least && predict_guard(pr, t, 0, 0, least);
}

bool predict_assume(ir_program *p, ir_value value, uint64_t *bits) {
    predictor pr = predictor_make(p);
    term t = term_of(&pr, value);
    return known_now(&pr, t, bits) && predict_guard(&pr, t, UINT64_MAX, *bits, 0);
}

/* ---- Resources ---- */

static uint32_t slot_words(const agate_resource *resource) {
    return resource->kind == AGATE_RESOURCE_RANGE ? 2 : 1;
}

/* Returns its number plus one, or zero if there is no room. An equal item is reused. */
static uint32_t add_item(predictor *pr, const agate_resource *use, const choice *c, bool slotted) {
    struct memory_state *state = pr->state;
    uint32_t kind = agate_descriptor_key(use);
    uint64_t key =
        XXH3_64bits_withSeed(c->terms, sizeof c->terms, map_pair(kind << 1 | slotted, c->entries));
    uint32_t number = map_get(&state->item_numbers, key);
    if (number)
        return number;
    uint32_t words = slotted ? slot_words(use) : 0;
    if (state->slot_words + words > AGATE_SLOT_WORDS || !keep(pr, c->terms, c->count))
        return 0;
    state->slot_words += words;
    pending_item *added = ARENA_PUSH(&pr->compilation->memory, state->items);
    *added = (pending_item){.item = {.resource = *use,
                                     .step_count = c->count,
                                     .entries = c->entries,
                                     .open_ended = c->open_ended},
                            .slotted = slotted};
    added->item.resource.slot = AGATE_NO_SLOT;
    memcpy(added->item.steps, c->terms, sizeof c->terms);
    map_set(&state->item_numbers, &pr->compilation->memory, key, state->items.count);
    return state->items.count;
}

static ir_value add_slot(predictor *pr, ir_program *to, const agate_resource *use,
                         const term *terms, uint32_t count) {
    const agate_recompile_options *options = &pr->compilation->options;
    choice c = {.count = count};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t value;
        if (!predict_value(pr, terms[i], &value))
            return IR_NONE;
        c.terms[i] = terms[i];
    }
    uint32_t number =
        options->guest.user_data || !options->assume_nothing ? add_item(pr, use, &c, true) : 0;
    if (!number)
        return IR_NONE;
    ir_value low = ir_op0(to, IR_SLOT, map_pair(number - 1, 0));
    return slot_words(use) == 1
               ? low
               : ir_op2(to, IR_PACK, low, ir_op0(to, IR_SLOT, map_pair(number - 1, 1)));
}

ir_value predict_word(predictor *pr, ir_program *to, term word) {
    return add_slot(pr, to, &(agate_resource){.kind = AGATE_RESOURCE_WORD}, &word, 1);
}

static bool is_one_run(predictor *pr, term address, term size, range_bounds bounds, bool write) {
    const agate_guest *guest = &pr->compilation->options.guest;
    uint64_t start;
    uint64_t bytes;
    /* An address that is written in the code is an oddity, of which nothing is assumed. */
    if (term_is_assumed(pr, address) && term_get(pr, address)->step.op != IR_CONST)
        return true;
    if (!guest->contiguous || !known_now(pr, address, &start) || !known_now(pr, size, &bytes))
        return false;
    bytes = range_size(bytes, bounds);
    return bytes <= LARGEST_SLOTTED_RANGE &&
           guest->contiguous(guest->context, prediction_address(start), bytes, write);
}

ir_value predict_range_address(predictor *pr, ir_program *to, term address, term size,
                               range_bounds bounds, bool write) {
    if (!is_one_run(pr, address, size, bounds, write))
        return IR_NONE;
    agate_resource use = {.kind = AGATE_RESOURCE_RANGE, .written = write};
    ir_value slot = add_slot(pr, to, &use, (term[]){address, size}, 2);
    if (slot) {
        uint32_t number = (uint32_t)ir_get(to, ir_arg(to, slot, 0))->imm;
        range_bounds *shared = &pr->state->items.items[number].item.bounds;
        shared->tail = bounds.tail > shared->tail ? bounds.tail : shared->tail;
        shared->least = bounds.least > shared->least ? bounds.least : shared->least;
    }
    return slot;
}

static bool add_choice(predictor *pr, const choice *found, void *context) {
    const agate_resource *use = context;
    choice c = *found;
    if (use->kind == AGATE_RESOURCE_SAMPLER && c.open_ended && c.count <= SAMPLER_WITNESS)
        c.entries = LONGEST_SAMPLER_TABLE;
    /* A wrong guess at a descriptor is a recorded miss, but one at a range would go unnoticed. */
    if (use->kind == AGATE_RESOURCE_RANGE &&
        (c.entries > LONGEST_RANGE_TABLE || term_get(pr, c.terms[0])->unsure ||
         term_get(pr, c.terms[1])->unsure))
        return false;
    return add_item(pr, use, &c, false);
}

/* False if the resource can be something that was not added. */
static bool add_choices(predictor *pr, agate_resource use, const term *terms, uint32_t count) {
    uint64_t key = XXH3_64bits_withSeed(terms, count * sizeof *terms, agate_descriptor_key(&use));
    uint32_t answer = map_get(&pr->state->queries, key);
    if (!answer) {
        answer = 1 + predict_choices(pr, terms, count, add_choice, &use);
        map_set(&pr->state->queries, &pr->compilation->memory, key, answer);
    }
    return answer == 2;
}

void predict_range(predictor *pr, term address, term size, bool write) {
    agate_resource use = {.kind = AGATE_RESOURCE_RANGE, .written = write};
    if (!address || !size || !add_choices(pr, use, (term[]){address, size}, 2))
        pr->state->anywhere[write] = true;
}

ir_value predict_descriptor(predictor *pr, ir_program *to, const agate_resource *use,
                            const term *words, uint32_t count) {
    return add_slot(pr, to, use, words, count);
}

void predict_table_entries(predictor *pr, const agate_resource *use, const term *words,
                           uint32_t count) {
    add_choices(pr, *use, words, count);
}

/* ---- The finished program ---- */

/* Turns each slot that is read into a word of the block. Returns how many words they take. */
static uint32_t place_slots(struct memory_state *state, ir_program *p) {
    const bool *live = state->slot_words ? ir_find_live(p) : NULL;
    uint32_t used = 0;
    for (ir_value value = 1; live && value < p->count; value++) {
        ir_instruction *v = &p->values[value];
        if (v->op != IR_SLOT || !live[value])
            continue;
        agate_resource *resource = &state->items.items[(uint32_t)v->imm].item.resource;
        if (resource->slot == AGATE_NO_SLOT) {
            resource->slot = used;
            used += slot_words(resource);
        }
        v->op = IR_BLOCK_WORD;
        v->imm = offsetof(agate_shader_block, slots) + 4 * (resource->slot + (v->imm >> 32));
    }
    return used;
}

static enum step_sort sort_of(const prediction_step *step) {
    if (step->op == IR_CONST || step->op == PREDICT_USER_DATA)
        return step->op == IR_CONST ? STEPS_CONSTANT : STEPS_USER_DATA;
    return step->indexed ? STEPS_INDEXED : STEPS_FIXED;
}

/* Gives each kept term its final place. Within a sort, arguments still come first. */
static void sort_steps(predictor *pr, prediction *program) {
    uint32_t placed = 0;
    for (enum step_sort sort = 0; sort < STEP_SORTS; sort++) {
        for (uint32_t i = 0; i < pr->state->kept.count; i++) {
            term_node *node = term_get(pr, pr->state->kept.items[i]);
            if (sort_of(&node->step) == sort)
                node->place = ++placed;
        }
        program->ends[sort] = placed;
    }
    program->step_count = placed;
}

static uint32_t step_of(const predictor *pr, term t) {
    return t ? term_get(pr, t)->place - 1 : 0;
}

/* The first `required` kept terms are those that the module relies on. */
static void finish_steps(predictor *pr, prediction *program, uint32_t required) {
    sort_steps(pr, program);
    prediction_step *steps =
        ARENA_ARRAY(&pr->compilation->shader->memory, prediction_step, program->step_count + 1);
    for (uint32_t i = 0; i < program->step_count; i++) {
        const term_node *node = term_get(pr, pr->state->kept.items[i]);
        prediction_step *step = &steps[node->place - 1];
        *step = node->step;
        step->required = i < required;
        if (step->op == PREDICT_READ)
            step->imm &= READ_WORD_COUNT;
        else if (step->op < IR_OP_COUNT && step->op != IR_CONST)
            step->imm = ir_all_ones((ir_type)node->type);
        for (int arg = 0; arg < 3; arg++)
            step->args[arg] = step_of(pr, step->args[arg]);
    }
    program->steps = steps;
}

static prediction_item place_item(predictor *pr, prediction_item item) {
    for (uint32_t i = 0; i < item.step_count; i++)
        place_with_arguments(pr, item.steps[i]);
    return item;
}

void predict_finish(ir_program *p) {
    predictor pr = predictor_make(p);
    struct memory_state *state = pr.state;
    agate_shader *shader = p->compilation->shader;
    shader->info.block_bytes =
        (uint32_t)offsetof(agate_shader_block, slots) + 4 * place_slots(state, p);

    prediction *program = ARENA_ARRAY(&shader->memory, prediction, 1);
    prediction_guard *guards =
        ARENA_ARRAY(&shader->memory, prediction_guard, state->guards.count + 1);
    prediction_item *items = ARENA_ARRAY(&shader->memory, prediction_item, state->items.count + 1);
    program->guards = guards;
    program->items = items;
    forget_places(&pr, 0);
    program->guard_count = state->guards.count;
    for (uint32_t i = 0; i < program->guard_count; i++) {
        guards[i] = state->guards.items[i];
        place_with_arguments(&pr, guards[i].step);
    }
    for (uint32_t i = 0; i < state->items.count; i++)
        if (state->items.items[i].item.resource.slot != AGATE_NO_SLOT)
            items[program->item_count++] = place_item(&pr, state->items.items[i].item);
    uint32_t required = state->kept.count;
    for (uint32_t i = 0; i < state->items.count; i++)
        if (!state->items.items[i].slotted)
            items[program->item_count++] = place_item(&pr, state->items.items[i].item);
    if (state->anywhere[false] || state->anywhere[true])
        items[program->item_count++].resource = (agate_resource){.kind = AGATE_RESOURCE_ANYWHERE,
                                                                 .written = state->anywhere[true],
                                                                 .slot = AGATE_NO_SLOT};
    finish_steps(&pr, program, required);
    for (uint32_t i = 0; i < program->guard_count; i++)
        guards[i].step = step_of(&pr, guards[i].step);
    for (prediction_item *item = items; item < items + program->item_count; item++)
        for (uint32_t i = 0; i < item->step_count; i++)
            item->steps[i] = step_of(&pr, item->steps[i]);
    shader->prediction = program->guard_count || program->item_count ? program : NULL;
}
