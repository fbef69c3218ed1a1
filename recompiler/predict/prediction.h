/* The prediction program: what agate_shader_predict runs before each draw. */
#ifndef AGATE_PREDICT_PREDICTION_H
#define AGATE_PREDICT_PREDICTION_H

#include "recompiler/ir/ir.h"

enum {
    PREDICTION_MAX_STEPS = 4096, /* Their results live on the stack. */
    PREDICTION_MAX_WORDS = 8,
    /* Any words make a sampler. One that shares a table with its image has word 3 of that image
     * here, which tells whether the entry is in use. */
    SAMPLER_WITNESS = 5,
};

/* A step is one of these, a constant, or any operation that ir_evaluate knows. */
enum prediction_op {
    PREDICT_USER_DATA = IR_OP_COUNT, /* imm: the index. */
    /* address, bytes in bounds. imm: how many words. It gives the first; the others go to the
     * PREDICT_NEXT_WORD steps that follow it. A word out of bounds is zero. */
    PREDICT_READ,
    PREDICT_NEXT_WORD,      /* The read. imm: which word. */
    PREDICT_INDEX,          /* The entry of a table that is being visited. */
    PREDICT_IMAGE_TRAITS,   /* Word 1 of a T#: see image_traits. */
    PREDICT_SAMPLER_TRAITS, /* Word 0 of an S#: see sampler_traits. */
    PREDICT_BORDER_WORD,    /* Words 1 and 3 of a T#: see sampler_border_word. */
    PREDICT_UNKNOWN,        /* Only while recompiling. imm: the IR value. */
};

typedef struct prediction_step {
    uint16_t op;
    uint8_t type;  /* Of the first argument. */
    bool indexed;  /* It depends on PREDICT_INDEX. */
    bool required; /* A read that the module relies on: the draw is turned down if it fails. */
    uint32_t args[3];
    uint64_t imm; /* In a finished program, an IR operation's is the mask of its result's type. */
} prediction_step;

/* A program's steps come in this order, so that each sort has a loop to itself. */
enum step_sort {
    STEPS_CONSTANT,
    STEPS_USER_DATA,
    STEPS_FIXED,
    STEPS_INDEXED,
    STEP_SORTS
};

/* The module is right only if the step's result has `bits` under `mask` and is `least` or more. */
typedef struct prediction_guard {
    uint32_t step;
    uint64_t mask;
    uint64_t bits;
    uint64_t least;
} prediction_guard;

/* As the `numeric` of an item's resource: whatever the descriptor's format has. */
#define PREDICT_FORMAT_NUMERIC ((agate_numeric)(AGATE_NUMERIC_SINT + 1))

/* A range has the bytes that its step gives plus `tail`, or `least` if that is more. */
typedef struct range_bounds {
    uint64_t tail;
    uint64_t least;
} range_bounds;

static inline uint64_t range_size(uint64_t bytes, range_bounds bounds) {
    return bytes + bounds.tail > bounds.least ? bytes + bounds.tail : bounds.least;
}

typedef struct prediction_item {
    agate_resource resource; /* All but what the steps give. */
    range_bounds bounds;
    uint32_t step_count;
    uint32_t steps[PREDICTION_MAX_WORDS]; /* A descriptor's words, or a range's address and size. */
    uint32_t entries;                     /* Of its table, or zero. */
    bool open_ended; /* The table's end is not known, so it ends where descriptors do. */
} prediction_item;

typedef struct prediction {
    const prediction_step *steps;
    const prediction_guard *guards;
    const prediction_item *items;
    uint32_t ends[STEP_SORTS]; /* Of each sort of step. */
    uint32_t step_count;
    uint32_t guard_count;
    uint32_t item_count;
} prediction;

/* The words of a PREDICT_READ. False, with zeros, if they cannot be read. */
bool prediction_read(const agate_guest *guest, uint64_t address, uint64_t limit, uint32_t count,
                     uint64_t *words);

/* The result of a step that is neither a read nor the index. */
uint64_t prediction_evaluate(const prediction_step *step, const uint64_t *args,
                             const agate_guest *guest);

static inline uint64_t prediction_address(uint64_t address) {
    return address & ((UINT64_C(1) << 48) - 1);
}

#endif
