/* Reading a module: the size of each type, and a place for each value and variable. */
#define SPV_ENABLE_UTILITY_CODE
#include "tests/evaluator/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The header's definition is inline only. */
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

enum {
    HEADER_WORDS = 5,
    BOUND_WORD = 3
};

void evaluator_fail(module *m, const char *reason) {
    snprintf(m->message, EVALUATOR_MESSAGE_BYTES, "SPIR-V opcode %u at word %td: %s",
             op_of(m->running), m->running - m->dispatch->words, reason);
    longjmp(m->failure, 1);
}

void *evaluator_allocate(size_t count, size_t size) {
    void *bytes = malloc(count * size + 1);
    if (!bytes)
        abort();
    return bytes;
}

static uint32_t *member_offsets(module *m, uint32_t id) {
    if (!m->ids[id].decoration) {
        void *grown = realloc(m->member_offsets, ++m->struct_count * sizeof *m->member_offsets);
        if (!grown)
            abort();
        m->member_offsets = grown;
        m->ids[id].decoration = m->struct_count;
    }
    return m->member_offsets[m->ids[id].decoration - 1];
}

static void read_type(module *m, const uint32_t *words) {
    entity *type = &m->ids[words[1]];
    type->components = 1;
    switch (op_of(words)) {
    case SpvOpTypeBool: type->bits = 1; break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat: type->bits = (uint8_t)words[2]; break;
    case SpvOpTypePointer: type->bits = 64; break;
    case SpvOpTypeVector:
        type->bits = m->ids[words[2]].bits;
        type->components = (uint8_t)words[3];
        break;
    case SpvOpTypeStruct:
        /* As a value, it is a pair of like scalars. */
        type->bits = m->ids[words[2]].bits;
        type->components = 2;
        break;
    case SpvOpTypeArray:
        type->decoration = type->decoration ? type->decoration : m->ids[words[2]].bytes;
        type->bytes = type->decoration * (uint32_t)constant_of(m, words[3]);
        return;
    default: break;
    }
    type->bytes = (type->bits + 7U) / 8 * type->components;
}

static uint64_t place_variable(module *m, const uint32_t *words) {
    if (words[3] == SpvStorageClassUniform)
        return 0;
    if (words[3] == SpvStorageClassInput && m->built_in_count < MOST_BUILT_INS)
        m->built_ins[m->built_in_count++] = words[2];
    uint32_t *used = words[3] == SpvStorageClassWorkgroup ? &m->shared_bytes : &m->lane_bytes;
    uint32_t place = *used;
    *used += (m->ids[m->ids[words[1]].words[3]].bytes + 7) & ~7U;
    return place;
}

static bool is_constant(SpvOp op) {
    return (op >= SpvOpConstantTrue && op <= SpvOpConstantNull) || op == SpvOpUndef ||
           op == SpvOpVariable;
}

static uint64_t constant_component(module *m, const uint32_t *words, unsigned component) {
    switch (op_of(words)) {
    case SpvOpConstantTrue: return 1;
    case SpvOpConstant: return words[3] | (length_of(words) > 4 ? (uint64_t)words[4] << 32 : 0);
    case SpvOpConstantComposite: return constant_of(m, words[3 + component]);
    case SpvOpUndef: return truncated(JUNK, m->ids[words[1]].bits);
    case SpvOpVariable: return place_variable(m, words);
    default: return 0;
    }
}

static void read_value(module *m, const uint32_t *words) {
    const entity *type = &m->ids[words[1]];
    entity *value = &m->ids[words[2]];
    value->words = words;
    value->type = words[1];
    value->bits = type->bits;
    value->components = type->components;
    value->constant = is_constant(op_of(words));
    uint32_t *rows = value->constant ? &m->constant_rows : &m->value_rows;
    value->row = *rows;
    *rows += value->components;
    for (unsigned i = 0; value->constant && i < value->components; i++) {
        uint64_t number = constant_component(m, words, i);
        for (unsigned lane = 0; lane < m->width; lane++)
            m->constants[(size_t)(value->row + i) * m->width + lane] = number;
    }
}

static void read_annotation(module *m, const uint32_t *words) {
    SpvOp op = op_of(words);
    if (op == SpvOpExecutionMode && words[2] == SpvExecutionModeLocalSize)
        memcpy(m->local_size, words + 3, sizeof m->local_size);
    else if (op == SpvOpDecorate && words[2] == SpvDecorationArrayStride)
        m->ids[words[1]].decoration = words[3];
    else if (op == SpvOpDecorate && words[2] == SpvDecorationBuiltIn)
        m->ids[words[1]].decoration = words[3] + 1;
    else if (op == SpvOpMemberDecorate && words[3] == SpvDecorationOffset)
        member_offsets(m, words[1])[words[2] % MOST_MEMBERS] = words[4];
}

void read_module(module *m) {
    const uint32_t *first = m->dispatch->words + HEADER_WORDS;
    const uint32_t *end = m->dispatch->words + m->dispatch->word_count;
    size_t bound = m->dispatch->words[BOUND_WORD];
    size_t constants = 0;
    for (const uint32_t *words = first; words < end; words += length_of(words))
        constants += is_constant(op_of(words));
    m->ids = memset(evaluator_allocate(bound, sizeof *m->ids), 0, bound * sizeof *m->ids);
    m->constants = evaluator_allocate(constants * MOST_COMPONENTS * m->width, sizeof(uint64_t));
    for (const uint32_t *words = first; words < end; words += length_of(words)) {
        bool has_result = false;
        bool has_type = false;
        SpvHasResultAndType(op_of(words), &has_result, &has_type);
        if (has_type) {
            read_value(m, words);
        } else if (has_result) {
            m->ids[words[1]].words = words;
            read_type(m, words);
        } else {
            read_annotation(m, words);
        }
        if (op_of(words) == SpvOpLabel && !m->entry)
            m->entry = words;
    }
}
