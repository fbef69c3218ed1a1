/* A generated compute program, and the assembler that writes it. */
#ifndef AGATE_TESTS_PROGRAM_H
#define AGATE_TESTS_PROGRAM_H

#include <stdio.h>

#include "recompiler/isa/isa.h"

enum {
    PROGRAM_MOST_WORDS = 16384,
    PROGRAM_MOST_THREADS = 2048, /* Of all groups together. */
    ESSENTIAL_PIECE = 0,
};

/* Guest memory, as offsets in one mapping that straddles a multiple of 4 GiB. */
#define MEMORY_BASE UINT64_C(0x2ffffc000)
enum {
    INPUT_ROW_BYTES = 64,   /* A thread's, or a group's, first register values. */
    WORK_ROW_BYTES = 64,    /* What one thread alone may load and store. */
    OUTPUT_ROW_BYTES = 512, /* What one thread observed. */
    SCRATCH_LANE_BYTES = 64,
    INPUT_AT = 0,
    INPUT_BYTES = PROGRAM_MOST_THREADS * INPUT_ROW_BYTES,
    COUNTERS_AT = INPUT_AT + INPUT_BYTES, /* For atomics whose order does not matter. */
    WORK_AT = COUNTERS_AT + 4096,
    OUTPUT_AT = WORK_AT + PROGRAM_MOST_THREADS * WORK_ROW_BYTES,
    SCRATCH_AT = OUTPUT_AT + PROGRAM_MOST_THREADS * OUTPUT_ROW_BYTES,
    CODE_AT = SCRATCH_AT + PROGRAM_MOST_THREADS * SCRATCH_LANE_BYTES,
    COMMANDS_AT = CODE_AT + PROGRAM_MOST_WORDS * 4,
    MEMORY_BYTES = COMMANDS_AT + 4096,
};

/* How far a float that the program observes may be from the interpreter's. */
typedef struct tolerance {
    unsigned bits; /* The float's width; zero asks for the same bits. */
    uint64_t steps;
    double absolute;
} tolerance;

typedef struct program {
    uint32_t words[PROGRAM_MOST_WORDS];
    /* Shrinking removes all the words of a piece at once, which always leaves a valid program. */
    uint16_t pieces[PROGRAM_MOST_WORDS];
    unsigned word_count;
    unsigned piece_count;
    unsigned piece; /* The one being written. */

    uint32_t wave_size;
    uint32_t threads; /* In a group. */
    uint32_t groups;
    uint32_t rsrc1;
    uint32_t lds_bytes;
    bool scratch;
    bool needs_fused_fma; /* Without it, an f64 product that underflows loses its last bits. */
    uint32_t user_data[16];
    uint8_t data[OUTPUT_AT]; /* Memory at the start. */

    uint16_t observed[OUTPUT_ROW_BYTES / 4]; /* The operand behind each word of an output row. */
    unsigned observed_count;
    tolerance tolerance;
} program;

/* An instruction in its shortest encoding, with no operands. */
isa_instruction instruction_for(isa_opcode opcode);

void program_put(program *p, uint32_t word);
void program_emit(program *p, const isa_instruction *instruction);

/* Emits a branch with no target yet, and returns its position. */
unsigned program_branch(program *p, isa_opcode opcode);
void program_aim(program *p, unsigned branch, unsigned target);

void program_remove_pieces(program *p, unsigned first, unsigned count);
void program_print(const program *p, FILE *file);

#endif
