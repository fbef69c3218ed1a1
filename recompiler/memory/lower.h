/* What the files that lower guest accesses to host ones share. */
#ifndef AGATE_MEMORY_LOWER_H
#define AGATE_MEMORY_LOWER_H

#include "recompiler/memory/access.h"
#include "recompiler/memory/alignment.h"
#include "recompiler/memory/format.h"
#include "recompiler/memory/memory.h"

enum {
    WIDEST_ACCESS = 16
};

typedef struct lowering {
    compilation *compilation;
    const ir_program *from;
    ir_program *to;
    predictor predictor;
    alignments alignments;
    unsigned uses; /* The memory_use bits of the whole shader. */
    /* It has an atomic or a coherent load, so it may look at other work groups' results as they
     * run. */
    bool communicates;
    bool spills_lds;    /* LDS lives in a buffer. */
    map written_images; /* The terms of their first words. */
    uint32_t trait_rows[IMAGE_TRAIT_BITS][IMAGE_TRAIT_FORMATS / 32];
    bool has_trait_rows;
    bool writes_images;
    bool writes_unknown_image;
    uint32_t block; /* These three are order.c's. */
    struct unfenced *unfenced;
    bool *busy_blocks;
} lowering;

/* One guest access. */
typedef struct request {
    ir_op op; /* IR_LOAD, IR_STORE or IR_ATOMIC. */
    access access;
    ir_value predicate;
    const ir_value *old;     /* The parts of its address in the old program, */
    const ir_value *address; /* and in the new. */
    const ir_value *data;
    bool scalar;
    /* If set, the true size in bytes of an access of one word, which is then not aligned. */
    ir_value length;
} request;

/* The words that a load gives, or in the first the B32 or B64 that an atomic found. */
typedef struct result {
    ir_value words[4];
} result;

/* ---- Places: bytes that the host can reach (place.c) ---- */

typedef struct place {
    host_access host;
    bool paged;         /* `base` is a guest address, and there is no offset. */
    uint32_t alignment; /* Of base + offset. */
    ir_value base;
    ir_value offset;
} place;

/* Where `valid` is false, it does nothing and gives zero. */
result place_perform(lowering *m, const request *q, place at, ir_value valid);

/* ---- Fences (order.c) ---- */

/* Before an access to LDS that starts between those two offsets. */
void order_lds(lowering *m, const request *q, uint32_t first, uint32_t furthest);
void order_barrier(lowering *m);

/* s_waitcnt_vscnt makes the writes before it visible to the whole device. */
void order_global_write(lowering *m);
void order_release(lowering *m);

/* ---- Windows: guest memory from a base on (lower.c) ---- */

typedef struct window {
    term address; /* The base, or TERM_NONE. */
    term size;    /* How far accesses reach, or TERM_NONE if that is not known. */
    range_bounds bounds;
    ir_value base; /* In the new program. */
    uint32_t alignment;
    ir_value device_address; /* Set by window_open if the window needs no page table. */
    ir_value skew;           /* Likewise: how far the base lies behind `device_address`. */
} window;

void window_open(lowering *m, const request *q, window *w);
place window_place(lowering *m, const request *q, const window *w, ir_value offset);

result lower_scratch(lowering *m, const request *q, ir_value offset, uint32_t alignment);

/* `a` where the condition holds, and `b` elsewhere. */
result lower_choose(lowering *m, ir_value condition, result a, result b);

/* A uniform word, taken from the block if the prediction has read it from memory anyway. */
ir_value lower_word(lowering *m, ir_value old, ir_value mapped);

term lower_field_term(lowering *m, const ir_value *old, descriptor_field field);

/* A descriptor's field, as a constant if the module can be specialised on it. */
ir_value lower_field(lowering *m, const ir_value *old, const ir_value *words,
                     descriptor_field field, uint32_t usual);

/* The alignment in bytes that would let the access be made in the fewest pieces. */
uint32_t lower_best_alignment(access a);

/* ---- Buffers (buffer.c) and images (image.c) ---- */

result lower_buffer(lowering *m, const request *q);

void lower_survey_image(lowering *m, const ir_instruction *v);
ir_value lower_image(lowering *m, const ir_instruction *old, const ir_value *args);

#endif
