/* Building the prediction program.
 *
 * A term is an IR value restated over user data and memory. What cannot be restated stays in it as
 * an unknown; a term without one is exact, and has one value for the whole draw. Equal terms have
 * equal numbers, and a failed one is TERM_NONE. */
#ifndef AGATE_PREDICT_PREDICT_H
#define AGATE_PREDICT_PREDICT_H

#include "recompiler/base/map.h"
#include "recompiler/memory/descriptors.h"
#include "recompiler/predict/prediction.h"

typedef uint32_t term;
enum {
    TERM_NONE = 0
};

/* While recompiling, the `imm` of a PREDICT_READ holds these. */
enum {
    READ_WORD_COUNT = 7,
    READ_IS_UNSURE = 8,
};

typedef struct term_node {
    prediction_step step; /* Its arguments are terms. */
    uint8_t type;
    uint8_t depth;
    uint8_t open_size; /* How many operations lie above its unknowns, counted as a tree. */
    bool reads;        /* It depends on memory. */
    bool unsure;       /* On memory that the draw itself may write. */
    bool evaluated;
    bool readable;    /* Once evaluated: every read succeeded. */
    ir_value unknown; /* The latest one that it depends on. */
    uint32_t place;   /* Its step in the program, plus one. */
    uint32_t guard;   /* Plus one. */
    uint64_t value;
} term_node;

typedef struct pending_item {
    prediction_item item; /* Its steps are terms. */
    bool slotted;
} pending_item;

/* What lasts for the whole compilation. */
struct memory_state {
    ARENA_LIST(term_node) terms;
    map term_numbers;
    ARENA_LIST(term) kept; /* The terms that the program will evaluate, arguments first. */
    ARENA_LIST(prediction_guard) guards;
    ARENA_LIST(pending_item) items;
    map item_numbers;
    map queries;
    uint32_t slot_words;
    uint32_t choices_tried;
    bool anywhere[2]; /* Read, written. */
    /* The shader writes or invalidates the scalar cache, so scalar loads may see its own stores. */
    bool scalar_cache_changes;
};

struct memory_state *memory_state_of(compilation *c);

/* The view of one program. */
typedef struct predictor {
    compilation *compilation;
    struct memory_state *state;
    ir_program *ir;
    map terms;
    map maxima;
} predictor;

predictor predictor_make(ir_program *p);

/* ---- Terms ---- */

term term_of(predictor *pr, ir_value value);
term term_constant(predictor *pr, ir_type type, uint64_t bits);
term term_make(predictor *pr, unsigned op, uint64_t imm, const term args[3]);
term term_op(predictor *pr, unsigned op, term a, term b);
term term_opk(predictor *pr, ir_op op, term a, uint64_t bits);
term term_field(predictor *pr, term word, descriptor_field field);
term term_widen(predictor *pr, term word);

static inline term_node *term_get(const predictor *pr, term t) {
    return &pr->state->terms.items[t];
}

static inline bool term_is_exact(const predictor *pr, term t) {
    const term_node *node = term_get(pr, t);
    return t && !node->unknown && !node->step.indexed && !node->unsure;
}

/* What a term without unknowns is in the draw at hand. False if that cannot be told. */
bool term_evaluate(predictor *pr, term t, uint64_t *value);

/* An upper bound of a B32 value. */
uint32_t predict_maximum(predictor *pr, ir_value value);

/* Bounds of an offset. With `wraps` it may also be a little below zero, that is, nearly 2^32. */
typedef struct offset_range {
    uint32_t first;
    uint32_t last;
    bool wraps;
} offset_range;

offset_range predict_offset_range(predictor *pr, ir_value value);

/* ---- Choices: the exact terms that an inexact one can be ---- */

typedef struct choice {
    term terms[PREDICTION_MAX_WORDS];
    uint32_t count;
    uint32_t entries; /* Not zero: the terms depend on PREDICT_INDEX, which stays below this. */
    bool open_ended;
} choice;

typedef bool choice_visitor(predictor *pr, const choice *found, void *context);

/* True if every possibility was visited, and `visit` returned true for each. */
bool predict_choices(predictor *pr, const term *terms, uint32_t count, choice_visitor *visit,
                     void *context);

/* The term for one entry of its table. */
term term_at_index(predictor *pr, term t, uint32_t index);

/* ---- Guards: each holds for the draw at hand, and turns down a later one that differs ---- */

bool predict_guard(predictor *pr, term t, uint64_t mask, uint64_t bits, uint64_t least);

/* Whether there is no draw at hand, and a guard on the term can ask for its usual value instead. */
static inline bool term_is_assumed(const predictor *pr, term t) {
    const agate_recompile_options *options = &pr->compilation->options;
    return !options->guest.user_data && !options->assume_nothing && term_is_exact(pr, t);
}

/* What an exact term is in the draw at hand. `value` holds the usual one, for when there is none.
 */
bool predict_value(predictor *pr, term t, uint64_t *value);

/* The bits under `mask`, if they are the same whichever choice is taken. `bits` holds the usual
 * ones. */
bool predict_bits(predictor *pr, term t, uint64_t mask, uint64_t *bits);

/* The largest power of two that divides `number`, at most `bytes`. */
static inline uint32_t alignment_of(uint64_t number, uint32_t bytes) {
    number |= bytes;
    return (uint32_t)(number & -number);
}

/* The largest power of two, at most `bytes`, that divides the field from bit `offset` up. */
uint32_t predict_alignment(predictor *pr, term t, uint32_t offset, uint32_t bytes);

bool predict_at_least(predictor *pr, term t, uint64_t least);

/* ---- Resources ----
 *
 * Those that return a value of `to` give IR_NONE if the thing cannot be handed over in the block. A
 * slot that the shader turns out not to read is dropped, and its resource with it. */

/* The word itself. */
ir_value predict_word(predictor *pr, ir_program *to, term word);

/* The device address of a range. `size` is a B64 term. */
ir_value predict_range_address(predictor *pr, ir_program *to, term address, term size,
                               range_bounds bounds, bool write);

/* Declares a range that is reached through the page table. */
void predict_range(predictor *pr, term address, term size, bool write);

/* The descriptor's index in the heap. */
ir_value predict_descriptor(predictor *pr, ir_program *to, const agate_resource *use,
                            const term *words, uint32_t count);

/* Puts what the descriptor can be into the descriptor table. */
void predict_table_entries(predictor *pr, const agate_resource *use, const term *words,
                           uint32_t count);

/* Gives the slots their places in `p`, and the shader its `prediction` and `block_bytes`. */
void predict_finish(ir_program *p);

#endif
