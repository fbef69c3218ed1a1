/* The evaluator's inner parts. */
#ifndef AGATE_TESTS_EVALUATOR_MODULE_H
#define AGATE_TESTS_EVALUATOR_MODULE_H

#include <setjmp.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

#include "tests/evaluator/evaluator.h"

enum {
    MOST_LANES = 64,
    MOST_COMPONENTS = 4,
    MOST_MEMBERS = 64,
    MOST_BUILT_INS = 16
};

#define JUNK UINT64_C(0xa5c3a5c3a5c3a5c3)

/* What an id stands for. A value repeats the `bits` and `components` of its type. */
typedef struct entity {
    const uint32_t *words; /* The instruction that defines it. */
    uint32_t type;
    uint32_t row;   /* Of a value's first component. A row has one number for each lane. */
    uint32_t bytes; /* Of a type. */
    uint32_t
        decoration; /* An array's stride, a variable's built-in plus one, or a struct's list. */
    uint8_t bits;
    uint8_t components;
    bool constant; /* Its rows are the module's, not the subgroup's. */
} entity;

typedef struct module {
    const evaluator_dispatch *dispatch;
    unsigned width;
    entity *ids;
    uint32_t (*member_offsets)[MOST_MEMBERS];
    uint32_t struct_count;
    uint64_t *constants;
    uint32_t constant_rows;
    uint32_t value_rows;
    const uint32_t *entry; /* The first block's label. */
    uint32_t local_size[3];
    uint32_t built_ins[MOST_BUILT_INS]; /* Their variables. */
    uint32_t built_in_count;
    uint32_t lane_bytes; /* Of all variables that an invocation has to itself. */
    uint32_t shared_bytes;
    uint8_t *shared;
    const uint32_t *running;
    char *message;
    jmp_buf failure;
} module;

typedef struct subgroup {
    module *module;
    uint64_t *values;
    uint8_t *variables;
    uint64_t unfinished; /* One bit for each lane, as is the next. */
    uint64_t active;
    const uint32_t *next[MOST_LANES];
    uint32_t came_from[MOST_LANES];
    uint32_t label;
    const uint32_t *barrier; /* The one it waits at. */
} subgroup;

#define EACH_LANE(s, lane)                                                                       \
    for (uint64_t rest = (s)->active, lane; rest && (lane = (uint64_t)__builtin_ctzll(rest), 1); \
         rest &= rest - 1)

static inline SpvOp op_of(const uint32_t *words) {
    return (SpvOp)(words[0] & SpvOpCodeMask);
}

static inline uint32_t length_of(const uint32_t *words) {
    return words[0] >> SpvWordCountShift;
}

/* A scalar serves for every component. */
static inline uint64_t *row_of(const subgroup *s, uint32_t id, unsigned component) {
    const entity *value = &s->module->ids[id];
    size_t row = value->row + (value->components > 1 ? component : 0);
    return (value->constant ? s->module->constants : s->values) + row * s->module->width;
}

static inline uint64_t constant_of(const module *m, uint32_t id) {
    return m->constants[(size_t)m->ids[id].row * m->width];
}

static inline uint64_t truncated(uint64_t value, unsigned bits) {
    return value & UINT64_MAX >> (64 - bits);
}

static inline int64_t extended(uint64_t value, unsigned bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* Ends the run, naming the instruction. */
_Noreturn void evaluator_fail(module *m, const char *reason);

void *evaluator_allocate(size_t count, size_t size);
void read_module(module *m);

/* One lane's operands, and the widths of the first and of the result. */
typedef struct operands {
    uint64_t values[4];
    unsigned bits;
    unsigned result_bits;
} operands;

uint64_t evaluate_core(module *m, SpvOp op, const operands *in);
uint64_t evaluate_extended(module *m, enum GLSLstd450 op, const operands *in);
uint32_t half_to_single(const module *m, uint64_t half);
uint64_t single_to_half(uint64_t single);

/* These run one instruction in the active lanes. The first returns false if it is none of its own.
 */
bool run_memory_instruction(subgroup *s, const uint32_t *words);
void run_value_instruction(subgroup *s, const uint32_t *words);

#endif
