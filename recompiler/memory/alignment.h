/* How well addresses are aligned. Where that rests on user data or on a pointer in memory, the
 * module is specialised on the alignment that the draw at hand has. */
#ifndef AGATE_MEMORY_ALIGNMENT_H
#define AGATE_MEMORY_ALIGNMENT_H

#include "recompiler/predict/predict.h"

typedef struct alignments {
    predictor *pr;
    struct alignment_fact *facts;
    ARENA_LIST(ir_value) work;
} alignments;

/* First name each value that will be asked about, with the alignment in bytes that would help. */
void alignments_want(alignments *a, ir_value value, uint32_t bytes);
void alignments_solve(alignments *a);

/* A power of two that divides the value, at most `bytes`, which is one too. */
uint32_t alignments_known(const alignments *a, ir_value value, uint32_t bytes);

/* Adds the guards that keep an answer true. */
void alignments_rely(alignments *a, ir_value value, uint32_t bytes);

#endif
