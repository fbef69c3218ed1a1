/* Seeded generation of programs whose result does not depend on how waves are scheduled. */
#ifndef AGATE_TESTS_GENERATOR_H
#define AGATE_TESTS_GENERATOR_H

#include <string.h>

#include "tests/differential/program.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(g, ...) \
    ((const unsigned[]){__VA_ARGS__})[below(g, COUNT(((const unsigned[]){__VA_ARGS__})))]

/* What each register is for. */
enum {
    S_INPUT_BUFFER = 0,
    S_WORK_BUFFER = 4,
    S_INPUT = 8,
    S_WORK = 10,
    S_OUTPUT = 12,
    S_SEEDS = 14,
    S_GROUP = 16,
    S_SCRATCH_OFFSET = 17,
    S_FUEL = 18, /* Backward branches left to take. */
    S_TEMPORARY = 20,
    S_LAUNCHED = 22,
    S_VALUES = 24,
    S_MASKS = 40,
    S_NESTED = 48, /* A pair for each level of nesting: a saved EXEC, counter or return address. */
    S_DESCRIPTOR = 64,

    V_LOCAL_ID = ISA_VGPR0,
    V_THREAD,
    V_WORK_ROW,
    V_OUTPUT_ROW,
    V_ADDRESS,
    V_TEMPORARY = V_ADDRESS + 2,
    V_LDS_ROW,
    V_VALUES,
    V_SPILLS = V_VALUES + 16,
    V_COUNTERS, /* One for each level of nesting. */

    VALUE_COUNT = 16,
    MASK_COUNT = 4,
    MOST_DEPTH = 5,
};

/* Each thread has a row in each of two banks. The counters follow. */
enum {
    LDS_ROW_BYTES = 32,
    LDS_BANK_BYTES = 8192,
    LDS_COUNTERS_AT = 2 * LDS_BANK_BYTES,
    LDS_COUNTER_BYTES = 64
};

enum feature {
    FEATURE_FLOATS = 1,
    FEATURE_CROSS_LANE = 2, /* Also masks used as numbers. Without it the wave can stay narrow. */
    FEATURE_MASKING = 4,
    FEATURE_BRANCHES = 8,
    FEATURE_MEMORY = 16,
    FEATURE_LDS = 32,
    FEATURE_SCRATCH = 64,
    FEATURE_SPILLS = 128,
    /* Directed rounding of f64 is exact only in mid-range, so without this it stays at nearest. */
    FEATURE_NO_DOUBLES = 256,
    FEATURE_ALL = 511,
};

typedef struct pool {
    unsigned first;
    unsigned count;
} pool;

typedef struct generator {
    program *program;
    uint64_t state;
    unsigned features;
    isa_type value_type;  /* What most values should be interesting as; ISA_NONE for anything. */
    bool ordinary_values; /* Only floats that every host computes alike. */
    pool vector_sources, vector_results, scalar_sources, scalar_results;
    uint32_t literal; /* For the next instruction. */
    unsigned depth;
    /* The code may be skipped when no lane is active, and as a compiler would, it must leave no
     * scalar result behind. */
    bool skippable;
} generator;

static inline bool has(const generator *g, unsigned features) {
    return g->features & features;
}

static inline bool named(isa_opcode opcode, const char *text) {
    return strstr(isa_opcodes[opcode].name, text) != NULL;
}

/* ---- Chance ---- */

uint32_t random_word(generator *g);
unsigned below(generator *g, unsigned limit);
bool one_in(generator *g, unsigned count);

/* An edge value, or a random one. */
uint64_t random_value(generator *g, isa_type type);

/* ---- Writing ---- */

/* An inline constant, or the next instruction's literal. */
unsigned constant(generator *g, uint32_t value);
unsigned from_pool(generator *g, pool registers, unsigned words);
unsigned random_mask(generator *g);

/* An ALU instruction, in its long form if it is a vector one. A compare's `dst` is its mask. */
void emit(generator *g, isa_opcode opcode, unsigned dst, unsigned a, unsigned b, unsigned c);
void emit_instruction(generator *g, isa_instruction *in);

/* The _b32 or _b64 opcode, by wave size. Give the _b32 one. */
isa_opcode for_mask(const generator *g, isa_opcode opcode);
unsigned begin_piece(generator *g);

/* Stores a register, or a lane's bit of a mask, to the next word of the thread's output row. */
void observe(generator *g, unsigned operand);
void observe_mask(generator *g, unsigned mask);

/* Set the program's shape and the features first. */
void begin_program(generator *g);
void end_program(generator *g);

/* ---- Instructions with random operands ---- */

/* The hardware's result is not the correctly rounded one, or its NaNs are the host's. */
bool is_approximate(isa_opcode opcode);
bool is_float(isa_opcode opcode);
bool is_cross_lane(isa_opcode opcode);

/* Whether the functions below can write it. */
bool can_generate(isa_opcode opcode);

isa_instruction generate_alu(generator *g, isa_opcode opcode);
isa_instruction generate_memory(generator *g, isa_opcode opcode);

/* Accesses to what other lanes and waves use. */
void generate_shared_atomic(generator *g);
void generate_lds_exchange(generator *g, bool across_waves);

void generate_random_program(program *p, uint64_t seed, unsigned allowed_features);

#endif
