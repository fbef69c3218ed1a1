/* Instructions that make a value from others: arithmetic, composites and subgroup operations. */
#include "tests/evaluator/module.h"

static void copy_row(subgroup *s, uint64_t *to, const uint64_t *from) {
    EACH_LANE(s, lane) to[lane] = from[lane];
}

static void construct(subgroup *s, const uint32_t *words) {
    unsigned made = 0;
    for (uint32_t i = 3; i < length_of(words); i++)
        for (unsigned part = 0; part < s->module->ids[words[i]].components; part++)
            copy_row(s, row_of(s, words[2], made++), row_of(s, words[i], part));
}

/* Lower components hold lower bits. */
static void cast(subgroup *s, const uint32_t *words) {
    const entity *to = &s->module->ids[words[2]];
    const entity *from = &s->module->ids[words[3]];
    for (unsigned i = 0; i < to->components; i++) {
        uint64_t *result = row_of(s, words[2], i);
        const uint64_t *low = row_of(s, words[3], i * to->bits / from->bits);
        if (to->bits <= from->bits) {
            EACH_LANE(s, lane)
            result[lane] = truncated(low[lane] >> i * to->bits % from->bits, to->bits);
        } else {
            EACH_LANE(s, lane)
            result[lane] = low[lane] | low[s->module->width + lane] << from->bits;
        }
    }
}

/* A sum or a product, as its low and its high word. */
static void compute_extended(subgroup *s, const uint32_t *words) {
    bool is_signed = op_of(words) == SpvOpSMulExtended;
    EACH_LANE(s, lane) {
        uint64_t a = row_of(s, words[3], 0)[lane];
        uint64_t b = row_of(s, words[4], 0)[lane];
        uint64_t product = is_signed ? (uint64_t)(extended(a, 32) * extended(b, 32)) : a * b;
        uint64_t result = op_of(words) == SpvOpIAddCarry ? a + b : product;
        row_of(s, words[2], 0)[lane] = truncated(result, 32);
        row_of(s, words[2], 1)[lane] = result >> 32;
    }
}

static void convert_halves(subgroup *s, const uint32_t *words) {
    EACH_LANE(s, lane) {
        uint64_t first = row_of(s, words[5], 0)[lane];
        if (words[4] == GLSLstd450PackHalf2x16) {
            row_of(s, words[2], 0)[lane] =
                single_to_half(first) | single_to_half(row_of(s, words[5], 1)[lane]) << 16;
        } else {
            row_of(s, words[2], 0)[lane] = half_to_single(s->module, first);
            row_of(s, words[2], 1)[lane] = half_to_single(s->module, first >> 16);
        }
    }
}

static void compute(subgroup *s, const uint32_t *words) {
    module *m = s->module;
    SpvOp op = op_of(words);
    const uint32_t *ids = words + (op == SpvOpExtInst ? 5 : 3);
    ptrdiff_t count = words + length_of(words) - ids;
    if (count < 1 || count > 4 || !m->ids[words[2]].bits)
        evaluator_fail(m, "not in the evaluator");
    operands in = {.bits = m->ids[ids[0]].bits, .result_bits = m->ids[words[2]].bits};
    for (unsigned component = 0; component < m->ids[words[2]].components; component++) {
        uint64_t *result = row_of(s, words[2], component);
        const uint64_t *rows[4];
        for (ptrdiff_t i = 0; i < 4; i++)
            rows[i] = i < count ? row_of(s, ids[i], component) : rows[0];
        EACH_LANE(s, lane) {
            for (unsigned i = 0; i < 4; i++)
                in.values[i] = rows[i][lane];
            result[lane] = truncated(op == SpvOpExtInst ? evaluate_extended(m, words[4], &in)
                                                        : evaluate_core(m, op, &in),
                                     in.result_bits);
        }
    }
}

static void vote(subgroup *s, const uint32_t *words) {
    const uint64_t *truths = row_of(s, words[4], 0);
    uint64_t ballot = 0;
    EACH_LANE(s, lane) ballot |= truths[lane] << lane;
    if (op_of(words) != SpvOpGroupNonUniformBallot)
        ballot = op_of(words) == SpvOpGroupNonUniformAny ? ballot != 0 : ballot == s->active;
    for (unsigned i = 0; i < s->module->ids[words[2]].components; i++) {
        uint64_t *result = row_of(s, words[2], i);
        EACH_LANE(s, lane) result[lane] = i < 2 ? truncated(ballot >> 32 * i, 32) : 0;
    }
}

static uint64_t source_lane(const subgroup *s, const uint32_t *words, uint64_t lane) {
    if (op_of(words) == SpvOpGroupNonUniformBroadcastFirst)
        return (uint64_t)__builtin_ctzll(s->active);
    uint64_t operand = row_of(s, words[5], 0)[lane];
    switch (op_of(words)) {
    case SpvOpGroupNonUniformShuffleXor: return lane ^ operand;
    case SpvOpGroupNonUniformQuadSwap: return lane ^ (operand + 1);
    case SpvOpGroupNonUniformQuadBroadcast: return (lane & ~UINT64_C(3)) + operand;
    default: return operand;
    }
}

static void shuffle(subgroup *s, const uint32_t *words) {
    const entity *made = &s->module->ids[words[2]];
    for (unsigned i = 0; i < made->components; i++) {
        EACH_LANE(s, lane) {
            uint64_t from = source_lane(s, words, lane);
            row_of(s, words[2], i)[lane] = from < MOST_LANES && s->active >> from & 1
                                               ? row_of(s, words[4], i)[from]
                                               : truncated(JUNK, made->bits);
        }
    }
}

void run_value_instruction(subgroup *s, const uint32_t *words) {
    switch (op_of(words)) {
    case SpvOpCompositeConstruct: construct(s, words); break;
    case SpvOpCompositeExtract:
        copy_row(s, row_of(s, words[2], 0), row_of(s, words[3], words[4]));
        break;
    case SpvOpBitcast: cast(s, words); break;
    case SpvOpIAddCarry:
    case SpvOpUMulExtended:
    case SpvOpSMulExtended: compute_extended(s, words); break;
    case SpvOpGroupNonUniformAll:
    case SpvOpGroupNonUniformAny:
    case SpvOpGroupNonUniformBallot: vote(s, words); break;
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformBroadcastFirst:
    case SpvOpGroupNonUniformShuffle:
    case SpvOpGroupNonUniformShuffleXor:
    case SpvOpGroupNonUniformQuadBroadcast:
    case SpvOpGroupNonUniformQuadSwap: shuffle(s, words); break;
    case SpvOpExtInst:
        if (words[4] == GLSLstd450PackHalf2x16 || words[4] == GLSLstd450UnpackHalf2x16)
            convert_halves(s, words);
        else
            compute(s, words);
        break;
    default: compute(s, words); break;
    }
}
