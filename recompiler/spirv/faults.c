/* The fault record: claiming it, and polling it for the host's request to stop. */
#include "recompiler/spirv/emit.h"

/* A poll crosses the bus on a discrete GPU, so it is rare. */
enum {
    ITERATIONS_BETWEEN_POLLS = 4096
};

#define RECORD_WORD(member) ((uint32_t)(offsetof(agate_fault_record, member) / sizeof(uint32_t)))

static uint32_t record_pointer(emitter *e) {
    spirv_module *m = &e->module;
    if (!e->record_type) {
        uint32_t word = emit_word_type(e);
        uint32_t array = spirv_new_type(m, SpvOpTypeRuntimeArray, &word, 1);
        uint32_t block = spirv_new_type(m, SpvOpTypeStruct, &array, 1);
        SPIRV_DECORATE(m, array, SpvDecorationArrayStride, sizeof(uint32_t));
        SPIRV_DECORATE(m, block, SpvDecorationBlock);
        spirv_add(m, SPIRV_DECORATIONS, SpvOpMemberDecorate,
                  SPIRV_WORDS(block, 0, SpvDecorationOffset, 0));
        e->record_type = spirv_pointer_type(m, SpvStorageClassPhysicalStorageBuffer, block);
    }
    uint32_t address = emit_block_u64(e, offsetof(agate_shader_block, fault_record));
    if (e->compilation->options.host.vary_loop_addresses) {
        uint32_t wide = emit_type(e, IR_B64, EMIT_UINT);
        uint32_t zero = SPIRV_VALUE(m, SpvOpUConvert, wide, emit_varying_zero(e));
        address = SPIRV_VALUE(m, SpvOpIAdd, wide, address, zero);
    }
    return SPIRV_VALUE(m, SpvOpConvertUToPtr, e->record_type, address);
}

static uint32_t word_pointer(emitter *e, uint32_t record, uint32_t index) {
    spirv_module *m = &e->module;
    uint32_t type = spirv_pointer_type(m, SpvStorageClassPhysicalStorageBuffer, emit_word_type(e));
    uint32_t member = spirv_u32(m, 0);
    return SPIRV_VALUE(m, SpvOpAccessChain, type, record, member, spirv_u32(m, index));
}

static void store_word(emitter *e, uint32_t record, uint32_t index, uint32_t word) {
    SPIRV_DO(&e->module, SpvOpStore, word_pointer(e, record, index), word,
             SpvMemoryAccessVolatileMask | SpvMemoryAccessAlignedMask, sizeof(uint32_t));
}

uint32_t emit_varying_zero(emitter *e) {
    uint32_t lane = emit_input(e, e->host_stage == AGATE_HOST_VERTEX ? IR_IN_VERTEX_INDEX
                                                                     : IR_IN_SUBGROUP_LANE);
    uint32_t zero = emit_block_word(e, offsetof(agate_shader_block, zero));
    return SPIRV_VALUE(&e->module, SpvOpBitwiseAnd, emit_word_type(e), lane, zero);
}

void emit_fault_at(emitter *e, uint32_t kind, uint32_t offset, uint32_t detail,
                   const uint32_t *words) {
    spirv_module *m = &e->module;
    uint32_t word = emit_word_type(e);
    uint32_t record = record_pointer(e);
    uint32_t zero = spirv_u32(m, 0);
    uint32_t claim = word_pointer(e, record, RECORD_WORD(kind));
    uint32_t before = SPIRV_VALUE(m, SpvOpAtomicCompareExchange, word, claim,
                                  spirv_u32(m, SpvScopeDevice), zero, zero, kind, zero);
    emit_branch branch = emit_if(e, emit_word_test(e, SpvOpIEqual, before, AGATE_FAULT_NONE));
    store_word(e, record, RECORD_WORD(work_id),
               emit_block_word(e, offsetof(agate_shader_block, work_id)));
    store_word(e, record, RECORD_WORD(offset), offset);
    uint32_t pair =
        detail ? SPIRV_VALUE(m, SpvOpBitcast, emit_type(e, IR_V2, EMIT_UINT), detail) : 0;
    for (uint32_t i = 0; pair && i < 2; i++) {
        store_word(e, record, RECORD_WORD(detail) + i,
                   SPIRV_VALUE(m, SpvOpCompositeExtract, word, pair, i));
    }
    for (uint32_t i = 0; words && i < 8; i++) {
        store_word(e, record, RECORD_WORD(words) + i, words[i]);
    }
    emit_end_if(e, branch);
}

void emit_fault(emitter *e, agate_fault_kind kind, uint32_t detail, const uint32_t *words) {
    uint32_t kind_id = spirv_u32(&e->module, kind);
    emit_fault_at(e, kind_id, spirv_u32(&e->module, (uint32_t)e->origin), detail, words);
}

void emit_loop_guard(emitter *e) {
    spirv_module *m = &e->module;
    uint32_t word = emit_word_type(e);
    if (!e->iterations) {
        e->iterations = emit_zeroed_local(e, IR_B32, "iterations");
    }
    /* The counter steps so that it overflows at each poll: a carry needs no instruction to test. */
    uint32_t sum = SPIRV_VALUE(m, SpvOpIAddCarry, SPIRV_TYPE(m, SpvOpTypeStruct, word, word),
                               SPIRV_VALUE(m, SpvOpLoad, word, e->iterations),
                               spirv_u32(m, UINT32_MAX / ITERATIONS_BETWEEN_POLLS + 1));
    SPIRV_DO(m, SpvOpStore, e->iterations, SPIRV_VALUE(m, SpvOpCompositeExtract, word, sum, 0));
    uint32_t carry = SPIRV_VALUE(m, SpvOpCompositeExtract, word, sum, 1);
    emit_branch poll = emit_if(e, emit_word_test(e, SpvOpINotEqual, carry, 0));
    uint32_t record = record_pointer(e);
    store_word(e, record, RECORD_WORD(looping), spirv_u32(m, 1));
    uint32_t asked =
        SPIRV_VALUE(m, SpvOpLoad, word, word_pointer(e, record, RECORD_WORD(abort)),
                    SpvMemoryAccessVolatileMask | SpvMemoryAccessAlignedMask, sizeof(uint32_t));
    emit_branch stop = emit_if(e, emit_word_test(e, SpvOpINotEqual, asked, 0));
    emit_memory_exit(e);
    emit_fault(e, AGATE_FAULT_STOPPED, 0, NULL);
    emit_leave(e, SpvOpReturn);
    emit_end_if(e, stop);
    emit_end_if(e, poll);
}
