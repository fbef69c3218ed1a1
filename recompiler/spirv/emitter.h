/* Writing IR values as SPIR-V. The program has one lane for each invocation by now. */
#ifndef AGATE_SPIRV_EMITTER_H
#define AGATE_SPIRV_EMITTER_H

#include "recompiler/ir/ir.h"
#include "recompiler/spirv/module.h"

/* A value's bits seen as unsigned (or boolean), or as float. */
typedef enum emit_view {
    EMIT_UINT,
    EMIT_FLOAT,
} emit_view;

typedef struct emitted {
    uint32_t id[2];    /* For each emit_view. */
    uint32_t scope[2]; /* The id can be used while this scope is open. */
    uint32_t variable; /* Of a phi, or of a value that is used outside its scope. */
    bool outlives_scope;
    uint8_t view; /* The emit_view that it was made in. */
} emitted;

typedef struct emitter {
    spirv_module module;
    compilation *compilation;
    const ir_program *ir;
    agate_host_stage host_stage;
    emitted *values;
    ARENA_LIST(bool) open_scopes;
    uint32_t scope;
    uint32_t loop_depth;
    int32_t origin; /* Of the instruction being written. */
    uint32_t types[2][IR_TYPE_COUNT];
    uint32_t block_variable;
    uint32_t record_type;
    uint32_t iterations; /* Variables, once they are needed. */
    uint32_t clock;
    ir_value discard; /* It is done last, after the outputs and any report. */
    struct interface_variables *interface;
    struct source_lines *lines;
    struct memory_emitter *memory; /* Private to emit_memory; NULL until it sets it. */
} emitter;

uint32_t emit_type(emitter *e, ir_type type, emit_view view);

/* The id of an argument of the value being written, or of any constant. */
uint32_t emit_use(emitter *e, ir_value value, emit_view view);
void emit_define(emitter *e, ir_value value, emit_view view, uint32_t id);

/* The word of the agate_shader_block at that byte offset, or the two words there as a uint64. */
uint32_t emit_block_word(emitter *e, size_t offset);
/* The same integer, which the driver cannot fold. */
uint32_t emit_hidden(emitter *e, ir_type kind, uint32_t id);
uint32_t emit_pack(emitter *e, uint32_t low, uint32_t high);
uint32_t emit_block_u64(emitter *e, size_t offset);

/* One component of a host built-in, as a uint. */
uint32_t emit_input(emitter *e, ir_input input);

typedef struct emit_branch {
    uint32_t merge;
    uint32_t before; /* The label of the block that branched. */
    uint32_t scope;
} emit_branch;

/* What comes between these two is done only where `condition`, an id, is true. A condition of zero
 * means always, and makes no branch. */
emit_branch emit_if(emitter *e, uint32_t condition);
void emit_end_if(emitter *e, emit_branch branch);

/* Ends it instead, and gives `id` where the branch was taken and zero elsewhere. */
uint32_t emit_end_if_value(emitter *e, emit_branch branch, uint32_t type, uint32_t id);

/* The condition for emit_if from a predicate. */
uint32_t emit_predicate(emitter *e, ir_value predicate);

/* Claims the fault record. `detail` is 0 or a uint64's id, `words` NULL or the ids of 8 uints. */
void emit_fault(emitter *e, agate_fault_kind kind, uint32_t detail, const uint32_t *words);
/* The same where the kind and the instruction's offset are ids too. */
void emit_fault_at(emitter *e, uint32_t kind, uint32_t offset, uint32_t detail,
                   const uint32_t *words);

/* Writes an operation of memory/ops.def that has no SPIR-V instruction in its row. */
void emit_memory(emitter *e, ir_value value);

/* Reports the memory fault that the invocation has noted, if any. It comes before every return. */
void emit_memory_exit(emitter *e);

#endif
