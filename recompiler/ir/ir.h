/* The IR: SSA values in one dense array, on the guest's own control-flow graph.
 *
 * Control flow is the wave's, so it is uniform, and EXEC is an ordinary boolean in each lane. A
 * value has a width but no numeric type. Making a value folds it and reuses an equal one. */
#ifndef AGATE_IR_IR_H
#define AGATE_IR_IR_H

#include <string.h>

#include "recompiler/base/tree.h"
#include "recompiler/compilation.h"

typedef uint32_t ir_value;
enum {
    IR_NONE = 0
};

typedef enum ir_type {
    IR_VOID,
    IR_BOOL,
    IR_B32,
    IR_B64,
    IR_V2, /* Vectors of B32. */
    IR_V3,
    IR_V4,
    IR_TYPE_COUNT,
    IR_SAME, /* In the table only, as is the next. */
    IR_GIVEN,
} ir_type;

enum ir_op_flag {
    IR_COMMUTES = 1,
    IR_EFFECT = 2,   /* Kept even if unused, and never reused. */
    IR_READS = 4,    /* Reads memory that may change: removed if unused, but never reused. */
    IR_VARIES = 8,   /* Differs between lanes even when its arguments do not. */
    IR_UNIFORM = 16, /* The same in all lanes, whatever its arguments. */
    /* Argument 0 is a predicate. Where it is false nothing happens, the other arguments may be
     * anything, and so may the result. Such an operation is done once for each lane. */
    IR_MASKED = 32,
    IR_CROSS_LANE = 64, /* Reads its arguments in other lanes too, as derivatives do. */
};

typedef enum ir_op {
#define IR_OP(name, ...) IR_##name,
#include "recompiler/ir/ops.def"
#undef IR_OP
    IR_OP_COUNT
} ir_op;

typedef struct ir_op_info {
    const char *name;
    const char *signature;
    uint8_t result; /* ir_type. */
    uint8_t flags;
} ir_op_info;

extern const ir_op_info ir_ops[IR_OP_COUNT];

enum ir_fence {
    IR_FENCE_LDS = 1,
    IR_FENCE_GLOBAL = 2,
};

/* Host built-ins. Add the component to those that have several. */
typedef enum ir_input {
    IR_IN_GROUP_ID = 0,
    IR_IN_GROUP_COUNT = 4,
    IR_IN_SUBGROUP_ID = 8,
    IR_IN_SUBGROUP_LANE = 12,
    IR_IN_VERTEX_INDEX = 16,
    IR_IN_INSTANCE_INDEX = 20,
    IR_IN_FRAG_COORD = 24,
    IR_IN_FRONT_FACING = 28, /* 0 or 1, as is the next. */
    IR_IN_HELPER = 32,
    IR_IN_SAMPLE_ID = 36,
    IR_IN_SAMPLE_MASK = 40,
    IR_IN_POINT_COORD = 44,
    IR_IN_PRIMITIVE_ID = 48,
    IR_IN_LAYER = 52,
    IR_IN_COUNT = 56,
} ir_input;

/* Add the component, or location * 4 + component. */
typedef enum ir_output {
    IR_OUT_LOCATION = 0,
    IR_OUT_SECOND_SOURCE = 128,
    IR_OUT_POSITION = 132,
    IR_OUT_POINT_SIZE = 136,
    IR_OUT_LAYER = 140,
    IR_OUT_VIEWPORT = 144,
    IR_OUT_DEPTH = 148,
    IR_OUT_STENCIL = 152,
    IR_OUT_SAMPLE_MASK = 156,
    IR_OUT_CLIP_DISTANCE = 160,
    IR_OUT_CULL_DISTANCE = 168,
    IR_OUT_COUNT = 176,
} ir_output;

typedef struct ir_instruction {
    uint8_t op;   /* ir_op. */
    uint8_t type; /* ir_type. */
    bool varies;  /* It may differ between the lanes of a wave. */
    uint32_t count;
    ir_value *args;
    uint64_t imm;
    uint64_t possible; /* The bits that may be set, for a B32 or B64. */
    int32_t origin;    /* The guest instruction, in bytes from the entry point. */
    uint32_t block;    /* A constant belongs to none, wherever it lies in the array. */
} ir_instruction;

typedef struct ir_edge {
    uint32_t block;
    uint32_t slot; /* Which of that block's successors. */
} ir_edge;

/* Blocks are numbered in reverse postorder and keep their numbers from pass to pass. */
typedef struct ir_block {
    bool live;
    bool heads_loop;         /* An edge comes from itself or from a later block. */
    uint8_t successor_count; /* None: the wave ends. */
    ir_value first;          /* Its values are first to end - 1. */
    ir_value end;
    ir_value condition; /* With two successors: true takes the first. */
    int32_t origin;     /* Of its last instruction. */
    uint32_t successors[2];
    uint32_t arrival[2]; /* This block's place among each successor's predecessors. */
    ARENA_LIST(ir_edge) predecessors;
} ir_block;

typedef struct ir_program {
    compilation *compilation;
    arena memory; /* Also for a pass's own tables: it goes when the program is rewritten. */
    ir_instruction *values; /* Making a value may move the array, but no `args`. */
    uint32_t count;
    uint32_t capacity;
    ir_block *blocks;
    uint32_t block_count;
    const tree_node *dominators;
    uint32_t wave_size;
    bool single_lane; /* The wave has lane 0 alone, as in a host vertex shader. */

    /* Where new values go. */
    uint32_t block;
    int32_t origin;

    ir_value *table; /* For finding equal values. */
    uint32_t table_size;
    uint32_t table_count;
    ir_value *inserted;     /* See ir_insert_after. */
    bool unsettled;         /* A branch folded, so another rewrite may find more. */
    bool made[IR_OP_COUNT]; /* Whether any value was made with that operation, so that a pass can
                               skip. */
    struct ir_program *next;
} ir_program;

/* ---- Making values ---- */

/* `type` counts only for an operation whose result is GIVEN. A masked operation whose predicate is
 * false gives zero, or IR_NONE if it has no result. */
ir_value ir_make(ir_program *p, ir_op op, ir_type type, uint64_t imm, const ir_value *args,
                 uint32_t count);
ir_value ir_constant(ir_program *p, ir_type type, uint64_t bits);
ir_value ir_vector(ir_program *p, const ir_value *components, uint32_t count); /* 1 to 4. */
ir_value ir_extract(ir_program *p, ir_value vector, uint32_t component);       /* A B32 has one. */

static inline const ir_instruction *ir_get(const ir_program *p, ir_value value) {
    return &p->values[value];
}

static inline ir_type ir_type_of(const ir_program *p, ir_value value) {
    return (ir_type)p->values[value].type;
}

static inline bool ir_is(const ir_program *p, ir_value value, ir_op op) {
    return p->values[value].op == op;
}

static inline ir_value ir_arg(const ir_program *p, ir_value value, uint32_t index) {
    return p->values[value].args[index];
}

static inline bool ir_known(const ir_program *p, ir_value value, uint64_t *bits) {
    *bits = p->values[value].imm;
    return p->values[value].op == IR_CONST;
}

static inline bool ir_equals(const ir_program *p, ir_value value, uint64_t bits) {
    return p->values[value].op == IR_CONST && p->values[value].imm == bits;
}

static inline ir_type ir_vector_type(uint32_t components) {
    return components == 1 ? IR_B32 : (ir_type)(IR_V2 + components - 2);
}

static inline uint32_t ir_components(ir_type type) {
    return type >= IR_V2 ? (uint32_t)(type - IR_V2) + 2 : 1;
}

static inline ir_value ir_op0(ir_program *p, ir_op op, uint64_t imm) {
    return ir_make(p, op, IR_VOID, imm, NULL, 0);
}

static inline ir_value ir_op1(ir_program *p, ir_op op, ir_value a) {
    return ir_make(p, op, IR_VOID, 0, &a, 1);
}

static inline ir_value ir_op1_imm(ir_program *p, ir_op op, ir_value a, uint64_t imm) {
    return ir_make(p, op, IR_VOID, imm, &a, 1);
}

static inline ir_value ir_op2(ir_program *p, ir_op op, ir_value a, ir_value b) {
    return ir_make(p, op, IR_VOID, 0, (ir_value[]){a, b}, 2);
}

static inline ir_value ir_op3(ir_program *p, ir_op op, ir_value a, ir_value b, ir_value c) {
    return ir_make(p, op, IR_VOID, 0, (ir_value[]){a, b, c}, 3);
}

static inline ir_value ir_bool(ir_program *p, bool truth) {
    return ir_constant(p, IR_BOOL, truth);
}

static inline ir_value ir_u32(ir_program *p, uint32_t bits) {
    return ir_constant(p, IR_B32, bits);
}

static inline ir_value ir_u64(ir_program *p, uint64_t bits) {
    return ir_constant(p, IR_B64, bits);
}

static inline ir_value ir_f32(ir_program *p, float number) {
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return ir_u32(p, bits);
}

/* An operation whose second argument is a constant: of the first one's type, or a shift count. */
static inline ir_value ir_opk(ir_program *p, ir_op op, ir_value a, uint64_t bits) {
    bool shift = op == IR_SHL || op == IR_SHR || op == IR_SAR;
    return ir_op2(p, op, a, ir_constant(p, shift ? IR_B32 : ir_type_of(p, a), bits));
}

static inline ir_value ir_select(ir_program *p, ir_value condition, ir_value a, ir_value b) {
    return ir_make(p, IR_SELECT, ir_type_of(p, a), 0, (ir_value[]){condition, a, b}, 3);
}

static inline ir_value ir_and(ir_program *p, ir_value a, ir_value b) {
    return ir_op2(p, IR_AND, a, b);
}

static inline ir_value ir_or(ir_program *p, ir_value a, ir_value b) {
    return ir_op2(p, IR_OR, a, b);
}

static inline ir_value ir_not(ir_program *p, ir_value a) {
    return ir_op1(p, IR_NOT, a);
}

static inline ir_value ir_add(ir_program *p, ir_value a, ir_value b) {
    return ir_op2(p, IR_ADD, a, b);
}

ir_value ir_bits(ir_program *p, ir_value word, uint32_t offset, uint32_t count);
ir_value ir_signed_bits(ir_program *p, ir_value word, uint32_t offset, uint32_t count);
ir_value ir_test_bit(ir_program *p, ir_value word, uint32_t bit); /* BOOL. */
ir_value ir_from_bool(ir_program *p, ir_value truth);             /* 0 or 1. */
ir_value ir_widen(ir_program *p, ir_value word);                  /* Zero-extends to B64. */
ir_value ir_shuffle(ir_program *p, ir_value value, ir_value lane, uint32_t reach);
ir_value ir_block_u64(ir_program *p, size_t offset); /* Two BLOCK_WORDs. */
ir_value ir_user_data(ir_program *p, uint32_t index);
void ir_fault(ir_program *p, ir_value predicate, agate_fault_kind kind, ir_value detail);

/* What an integer operation gives for constant arguments, the first of which has `type`. False for
 * any other operation. */
bool ir_evaluate(ir_op op, ir_type type, const uint64_t *args, uint64_t *result);

/* Sets every bit below the highest that is set. */
static inline uint64_t ir_smear(uint64_t bits) {
    for (unsigned shift = 1; shift < 64; shift *= 2) {
        bits |= bits >> shift;
    }
    return bits;
}

/* Bits of a B32 or B64 value that are certainly zero. */
static inline uint64_t ir_zero_bits(const ir_program *p, ir_value value) {
    return ~p->values[value].possible & (ir_type_of(p, value) == IR_B32 ? UINT32_MAX : UINT64_MAX);
}

/* ---- Passes ---- */

typedef struct ir_rewriter {
    const ir_program *from;
    ir_program *to;
    ir_value value; /* The one in `from` that is being rewritten. */
    void *context;
    uint32_t copies; /* How many times a value that varies is made; see passes/lanes.c. */
    uint32_t copy;
    ir_value *map;
} ir_rewriter;

/* Makes in `to` what stands for `old`, and returns it; `args` are already those of `to`. */
typedef ir_value ir_rewrite_rule(ir_rewriter *r, const ir_instruction *old, const ir_value *args);

/* The rule that changes nothing. */
ir_value ir_copy(ir_rewriter *r, const ir_instruction *old, const ir_value *args);

/* Builds the program anew, in order, without dead values, dead blocks or needless phis, and
 * releases the old one. The rule sees every live value but constants and phis. */
ir_program *ir_rewrite(ir_program *p, ir_rewrite_rule *rule, void *context);

/* What stands for a value that has been rewritten. */
ir_value ir_mapped(ir_rewriter *r, ir_value old);

/* One flag for each value: whether an effect or a branch depends on it. */
bool *ir_find_live(ir_program *p);

#endif
