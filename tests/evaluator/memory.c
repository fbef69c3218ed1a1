/* Pointers, loads, stores and atomics. A pointer is a device address, or an offset in the storage
 * of its class. */
#include <string.h>

#include "tests/evaluator/module.h"

#define PAST_THE_END (UINT64_C(1) << 62)

static const uint32_t *pointer_type(const module *m, uint32_t pointer) {
    return m->ids[m->ids[pointer].type].words;
}

static void chain(subgroup *s, const uint32_t *words) {
    const module *m = s->module;
    const entity *type = &m->ids[pointer_type(m, words[3])[3]];
    uint64_t *result = row_of(s, words[2], 0);
    const uint64_t *base = row_of(s, words[3], 0);
    EACH_LANE(s, lane) result[lane] = base[lane];
    for (uint32_t i = 4; i < length_of(words); i++) {
        SpvOp kind = op_of(type->words);
        if (kind == SpvOpTypeStruct) {
            uint64_t member = constant_of(m, words[i]);
            EACH_LANE(s, lane) result[lane] += m->member_offsets[type->decoration - 1][member];
            type = &m->ids[type->words[2 + member]];
            continue;
        }
        const uint64_t *indices = row_of(s, words[i], 0);
        uint64_t stride = kind == SpvOpTypeVector ? type->bits / 8U : type->decoration;
        EACH_LANE(s, lane) {
            /* Indices are signed. */
            uint64_t step = (uint64_t)extended(indices[lane], m->ids[words[i]].bits) * stride;
            bool inside = kind == SpvOpTypeRuntimeArray || step < type->bytes;
            result[lane] = inside ? result[lane] + step : PAST_THE_END;
        }
        type = &m->ids[type->words[2]];
    }
}

/* `alignment` is what the instruction promises. */
static uint8_t *locate(subgroup *s, uint32_t pointer, uint64_t lane, bool write,
                       uint64_t alignment) {
    module *m = s->module;
    const uint32_t *type = pointer_type(m, pointer);
    uint64_t address = row_of(s, pointer, 0)[lane];
    uint32_t size = m->ids[type[3]].bytes;
    if (address & (alignment - 1))
        evaluator_fail(m, "a misaligned access");
    uint8_t *storage = s->variables + lane * m->lane_bytes;
    uint64_t limit = m->lane_bytes;
    if (type[2] == SpvStorageClassPhysicalStorageBuffer) {
        storage = m->dispatch->locate(m->dispatch->context, address, size, write);
        address = 0;
        limit = storage ? size : 0;
    } else if (type[2] == SpvStorageClassUniform) {
        storage = (uint8_t *)m->dispatch->uniforms;
        limit = write ? 0 : m->dispatch->uniform_bytes;
    } else if (type[2] == SpvStorageClassWorkgroup) {
        storage = m->shared;
        limit = m->shared_bytes;
    }
    if (address + size > limit)
        evaluator_fail(m, write ? "a wild write" : "a wild read");
    return storage + address;
}

static void transfer(subgroup *s, uint32_t pointer, uint32_t value, bool write,
                     uint64_t alignment) {
    const entity *moved = &s->module->ids[value];
    size_t size = (moved->bits + 7U) / 8;
    EACH_LANE(s, lane) {
        uint8_t *bytes = locate(s, pointer, lane, write, alignment);
        for (unsigned i = 0; i < moved->components; i++, bytes += size) {
            uint64_t *number = &row_of(s, value, i)[lane];
            if (write) {
                memcpy(bytes, number, size);
            } else {
                memcpy(number, bytes, size);
                *number = truncated(*number, moved->bits);
            }
        }
    }
}

static uint64_t alignment_of(const uint32_t *words, uint32_t at) {
    return at < length_of(words) && words[at] & SpvMemoryAccessAlignedMask ? words[at + 1] : 1;
}

static uint64_t combine(module *m, SpvOp op, const operands *in) {
    switch (op) {
    case SpvOpAtomicLoad: return in->values[0];
    case SpvOpAtomicExchange: return in->values[1];
    case SpvOpAtomicCompareExchange: return in->values[in->values[0] == in->values[2]];
    case SpvOpAtomicIAdd: return evaluate_core(m, SpvOpIAdd, in);
    case SpvOpAtomicISub: return evaluate_core(m, SpvOpISub, in);
    case SpvOpAtomicAnd: return evaluate_core(m, SpvOpBitwiseAnd, in);
    case SpvOpAtomicOr: return evaluate_core(m, SpvOpBitwiseOr, in);
    case SpvOpAtomicXor: return evaluate_core(m, SpvOpBitwiseXor, in);
    case SpvOpAtomicSMin: return evaluate_extended(m, GLSLstd450SMin, in);
    case SpvOpAtomicUMin: return evaluate_extended(m, GLSLstd450UMin, in);
    case SpvOpAtomicSMax: return evaluate_extended(m, GLSLstd450SMax, in);
    case SpvOpAtomicUMax: return evaluate_extended(m, GLSLstd450UMax, in);
    default: evaluator_fail(m, "not in the evaluator");
    }
}

static void atomic(subgroup *s, const uint32_t *words) {
    SpvOp op = op_of(words);
    unsigned bits = s->module->ids[words[2]].bits;
    uint32_t first = op == SpvOpAtomicCompareExchange ? 7 : 6;
    EACH_LANE(s, lane) {
        uint8_t *bytes = locate(s, words[3], lane, op != SpvOpAtomicLoad, bits / 8);
        operands in = {.bits = bits, .result_bits = bits};
        memcpy(&in.values[0], bytes, bits / 8);
        for (uint32_t i = first; i < length_of(words); i++)
            in.values[1 + i - first] = row_of(s, words[i], 0)[lane];
        uint64_t combined = combine(s->module, op, &in);
        memcpy(bytes, &combined, bits / 8);
        row_of(s, words[2], 0)[lane] = in.values[0];
    }
}

bool run_memory_instruction(subgroup *s, const uint32_t *words) {
    SpvOp op = op_of(words);
    switch (op) {
    case SpvOpVariable:
        if (length_of(words) > 4)
            transfer(s, words[2], words[4], true, 1);
        return true;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: chain(s, words); return true;
    case SpvOpLoad: transfer(s, words[3], words[2], false, alignment_of(words, 4)); return true;
    case SpvOpStore: transfer(s, words[1], words[2], true, alignment_of(words, 3)); return true;
    case SpvOpAtomicStore: transfer(s, words[1], words[4], true, 4); return true;
    default: break;
    }
    if (op < SpvOpAtomicLoad || op > SpvOpAtomicXor)
        return false;
    atomic(s, words);
    return true;
}
