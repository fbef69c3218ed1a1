/* Memory instructions with random operands. A thread loads from anywhere in the input, but stores
 * only to its own rows, so that no two accesses race. */
#include "tests/differential/generator.h"

#define NONE ISA_NO_OPERAND

static unsigned any_vector(generator *g) {
    return from_pool(g, g->vector_sources, 1);
}

static unsigned any_scalar(generator *g) {
    return from_pool(g, g->scalar_sources, 1);
}

static bool writes(const isa_instruction *in) {
    return isa_opcodes[in->opcode].src[0] != ISA_NONE;
}

/* An atomic is aligned to its size; other accesses may not be aligned at all. */
static unsigned alignment_mask(generator *g, const isa_instruction *in) {
    if (isa_opcodes[in->opcode].flags & ISA_ATOMIC)
        return named(in->opcode, "_x2") ? ~7u : ~3u;
    return named(in->opcode, "format") || !one_in(g, 3) ? ~3u : ~0u;
}

/* V_ADDRESS becomes `base` plus some bits of a value. */
static void scatter(generator *g, unsigned base, uint32_t mask) {
    emit(g, ISA_V_AND_B32, V_ADDRESS, constant(g, mask),
         one_in(g, 4) ? any_scalar(g) : any_vector(g), NONE);
    emit(g, ISA_V_ADD_NC_U32, V_ADDRESS, base, V_ADDRESS, NONE);
}

static void choose_registers(generator *g, isa_instruction *in) {
    const isa_opcode_info *info = &isa_opcodes[in->opcode];
    bool scalar = in->encoding == ISA_SMEM;
    pool sources = scalar ? g->scalar_sources : g->vector_sources;
    pool results = scalar ? g->scalar_results : g->vector_results;
    unsigned result_words = isa_type_words(info->dst, 32);
    if (result_words > results.count)
        results = (pool){S_VALUES, VALUE_COUNT};
    in->memory.glc = in->encoding != ISA_DS && !one_in(g, info->flags & ISA_ATOMIC ? 4 : 1);
    bool returns = result_words && (in->memory.glc || !(info->flags & ISA_ATOMIC));
    bool in_place = returns && writes(in) && in->encoding != ISA_DS && in->encoding < ISA_FLAT;
    if (writes(in))
        in->memory.data =
            (uint16_t)from_pool(g, in_place ? results : sources, isa_type_words(info->src[0], 32));
    if (info->src[1] != ISA_NONE)
        in->memory.data1 = (uint16_t)from_pool(g, sources, isa_type_words(info->src[1], 32));
    if (returns)
        in->dst = (uint16_t)(in_place ? in->memory.data : from_pool(g, results, result_words));
}

static void address_smem(generator *g, isa_instruction *in) {
    bool buffer = isa_opcodes[in->opcode].src[2] == ISA_B128;
    bool in_rows = named(in->opcode, "scratch"); /* Its register counts 64 bytes. */
    in->memory.offset = (int32_t)(8 * below(g, 4));
    in->memory.soffset = S_TEMPORARY;
    if (writes(in)) {
        /* The last rows of the work area, which no thread has. */
        in->memory.base = buffer ? S_WORK_BUFFER : S_WORK;
        emit(g, ISA_V_READLANE_B32, S_TEMPORARY, V_WORK_ROW, constant(g, 0), NONE);
        emit(g, ISA_S_SUB_U32, S_TEMPORARY, constant(g, OUTPUT_AT - WORK_AT - WORK_ROW_BYTES),
             S_TEMPORARY, NONE);
        if (in_rows)
            emit(g, ISA_S_LSHR_B32, S_TEMPORARY, S_TEMPORARY, constant(g, 6), NONE);
        return;
    }
    in->memory.base = buffer ? S_INPUT_BUFFER : S_INPUT;
    if (one_in(g, 3))
        in->memory.soffset = ISA_NULL;
    else
        emit(g, ISA_S_AND_B32, S_TEMPORARY, any_scalar(g),
             constant(g, in_rows ? 0xff : PICK(g, 0xffc, 0xfff, 0x7ff0)), NONE);
}

static void address_ds(generator *g, isa_instruction *in) {
    const isa_opcode_info *info = &isa_opcodes[in->opcode];
    isa_memory_fields *memory = &in->memory;
    unsigned bytes = named(in->opcode, "_b96") || named(in->opcode, "_b128")     ? 16
                     : named(in->opcode, "16")                                   ? 2
                     : named(in->opcode, "8")                                    ? 1
                     : named(in->opcode, "32") && !named(in->opcode, "condxchg") ? 4
                                                                                 : 8;
    memory->address = info->src[2] == ISA_NONE ? NONE : V_ADDRESS;
    if (named(in->opcode, "permute") || named(in->opcode, "swizzle")) {
        memory->address = (uint16_t)any_vector(g);
        memory->offset = (int32_t)(named(in->opcode, "permute")
                                       ? 4 * below(g, 40)
                                       : PICK(g, below(g, 0x8000), 0x8000 + below(g, 256),
                                              0xc000 + below(g, 0x800), 0xe000 + below(g, 32)));
    } else if (info->src[2] == ISA_NONE) {
        /* These use the rows of the wave's first threads. */
        emit(g, ISA_V_READLANE_B32, ISA_M0, V_LDS_ROW, constant(g, 0), NONE);
        memory->offset = (int32_t)(LDS_BANK_BYTES * below(g, 2));
    } else {
        scatter(g, V_LDS_ROW, 15 & ~(bytes - 1));
        unsigned near = below(g, 16 / bytes + 1);
        if (named(in->opcode, "st64"))
            memory->offset = (int32_t)(LDS_BANK_BYTES / 64 / bytes << 8 * below(g, 2));
        else if (info->flags & ISA_TWO_OFFSETS)
            memory->offset = (int32_t)(near | (near + 1) % (16 / bytes + 1) << 8);
        else if (named(in->opcode, "src2"))
            memory->offset = LDS_BANK_BYTES / 4;
        else
            memory->offset = (int32_t)(near * bytes + LDS_BANK_BYTES * below(g, 2));
    }
}

static void address_flat(generator *g, isa_instruction *in) {
    isa_memory_fields *memory = &in->memory;
    unsigned mask = alignment_mask(g, in);
    bool own_row = writes(in) || one_in(g, 3);
    unsigned base = own_row ? S_WORK : S_INPUT;
    bool is_flat = in->encoding == ISA_FLAT;
    memory->address = V_ADDRESS;
    memory->offset = (int32_t)(below(g, 17) & mask);
    if (is_flat && has(g, FEATURE_LDS) && one_in(g, 2)) {
        scatter(g, V_LDS_ROW, 8 & mask);
        memory->offset &= 8;
        emit(g, ISA_S_MOV_B64, S_TEMPORARY, ISA_SHARED_BASE, NONE, NONE);
        emit(g, ISA_V_MOV_B32, V_ADDRESS + 1, S_TEMPORARY + 1, NONE, NONE);
    } else if (in->encoding == ISA_SCRATCH) {
        scatter(g, constant(g, 0), 31 & mask);
        if (one_in(g, 3)) {
            emit(g, ISA_S_AND_B32, S_TEMPORARY, any_scalar(g), constant(g, 31 & mask), NONE);
            memory->address = NONE;
            memory->base = S_TEMPORARY;
        }
    } else if (is_flat || one_in(g, 2)) {
        scatter(g, own_row ? V_WORK_ROW : constant(g, 0), (own_row ? 31 : 0x7fff) & mask);
        emit(g, ISA_V_ADD_CO_U32, V_ADDRESS, base, V_ADDRESS, NONE);
        emit(g, ISA_V_ADD_CO_CI_U32, V_ADDRESS + 1, base + 1, constant(g, 0), S_TEMPORARY);
    } else {
        scatter(g, own_row ? V_WORK_ROW : constant(g, 64), (own_row ? 31 : 0x7fff) & mask);
        memory->base = (uint16_t)base;
        if (!own_row)
            memory->offset = -memory->offset;
    }
}

/* For a store, one with as many components as the opcode gives. */
static unsigned choose_format(generator *g, const isa_instruction *in) {
    const unsigned by_components[] = {
        PICK(g, 1 + below(g, 13), 20 + below(g, 3)),
        PICK(g, 14 + below(g, 6), 23 + below(g, 7), 62 + below(g, 3)),
        PICK(g, 36, 43, 72 + below(g, 3)),
        PICK(g, 44 + below(g, 18), 65 + below(g, 7), 75 + below(g, 3)),
    };
    size_t count = strlen(strrchr(isa_opcodes[in->opcode].name, '_') + 1);
    return by_components[writes(in) && named(in->opcode, "format") ? count - 1 : below(g, 4)];
}

/* Builds a structured descriptor, whose last word is sometimes known only at run time. */
static void build_descriptor(generator *g, const isa_instruction *in, uint32_t stride,
                             uint32_t records) {
    unsigned base = writes(in) ? S_WORK : S_INPUT;
    uint32_t last_words[2];
    for (unsigned i = 0; i < 2; i++) {
        uint32_t selectors = 07654;
        if (!writes(in) && one_in(g, 2))
            selectors = PICK(g, 07456, 01444, 04567, 01054);
        last_words[i] = selectors | choose_format(g, in) << 12 | 1 << 24 | below(g, 3) << 28;
    }
    emit(g, ISA_S_MOV_B32, S_DESCRIPTOR, base, NONE, NONE);
    emit(g, ISA_S_OR_B32, S_DESCRIPTOR + 1, base + 1, constant(g, stride << 16), NONE);
    emit(g, ISA_S_MOV_B32, S_DESCRIPTOR + 2, constant(g, records), NONE, NONE);
    emit(g, ISA_S_MOV_B32, S_DESCRIPTOR + 3, constant(g, last_words[0]), NONE, NONE);
    if (one_in(g, 4)) {
        emit(g, ISA_S_BITCMP1_B32, NONE, any_scalar(g), constant(g, 0), NONE);
        emit(g, ISA_S_CMOV_B32, S_DESCRIPTOR + 3, constant(g, last_words[1]), NONE, NONE);
    }
}

static void address_buffer(generator *g, isa_instruction *in) {
    isa_memory_fields *memory = &in->memory;
    unsigned mask = alignment_mask(g, in);
    memory->address = V_ADDRESS;
    memory->offset = (int32_t)(below(g, 17) & mask);
    memory->format = (uint8_t)choose_format(g, in);
    if (!named(in->opcode, "format") && one_in(g, 2)) {
        bool own_row = writes(in) || one_in(g, 3);
        scatter(g, own_row ? V_WORK_ROW : constant(g, 0), (own_row ? 15 : 0xfff) & mask);
        memory->base = own_row ? S_WORK_BUFFER : S_INPUT_BUFFER;
        memory->soffset = (uint16_t)constant(g, 8 * below(g, 3));
        memory->offen = true;
        return;
    }
    unsigned threads = g->program->threads * g->program->groups;
    build_descriptor(g, in, writes(in) ? WORK_ROW_BYTES : PICK(g, 48, 64, 80),
                     writes(in) ? threads - below(g, threads) / 4 : below(g, 80));
    emit(g, ISA_V_AND_B32, V_ADDRESS, writes(in) ? V_THREAD : any_vector(g),
         constant(g, writes(in) ? UINT32_MAX : 63), NONE);
    emit(g, ISA_V_AND_B32, V_ADDRESS + 1, any_vector(g), constant(g, 15 & mask), NONE);
    memory->base = S_DESCRIPTOR;
    memory->idxen = true;
    memory->offen = one_in(g, 2);
}

isa_instruction generate_memory(generator *g, isa_opcode opcode) {
    const isa_opcode_info *info = &isa_opcodes[opcode];
    isa_instruction in = instruction_for(opcode);
    choose_registers(g, &in);
    if (info->dst == ISA_NONE && info->src[0] == ISA_NONE && info->src[2] == ISA_NONE)
        in.memory.soffset = NONE; /* Cache controls have no operands. */
    else if (in.encoding == ISA_SMEM)
        address_smem(g, &in);
    else if (in.encoding == ISA_DS)
        address_ds(g, &in);
    else if (in.encoding >= ISA_FLAT)
        address_flat(g, &in);
    else
        address_buffer(g, &in);
    emit_instruction(g, &in);
    return in;
}

/* Each operation has its own counter, so their order does not matter. */
void generate_shared_atomic(generator *g) {
    static const isa_opcode in_lds[] = {ISA_DS_ADD_U32, ISA_DS_XOR_B32, ISA_DS_MAX_I32,
                                        ISA_DS_OR_B32};
    static const isa_opcode in_memory[] = {ISA_GLOBAL_ATOMIC_ADD, ISA_GLOBAL_ATOMIC_XOR,
                                           ISA_GLOBAL_ATOMIC_SMAX, ISA_GLOBAL_ATOMIC_UMIN};
    unsigned kind = below(g, 4);
    bool lds = has(g, FEATURE_LDS) && one_in(g, 2);
    isa_instruction in = instruction_for(lds ? in_lds[kind] : in_memory[kind]);
    scatter(g, constant(g, 0), lds ? 0 : 0x30);
    in.memory.address = V_ADDRESS;
    in.memory.data = (uint16_t)(one_in(g, 4) ? V_LOCAL_ID : any_vector(g));
    in.memory.base = lds ? NONE : S_WORK;
    in.memory.offset = (int32_t)(4 * kind) + (lds ? LDS_COUNTERS_AT : -64);
    emit_instruction(g, &in);
}

/* Reads another thread's row: between barriers any thread's, and otherwise one of the same wave. */
void generate_lds_exchange(generator *g, bool across_waves) {
    program *p = g->program;
    isa_instruction in = instruction_for(ISA_DS_READ_B32);
    in.dst = (uint16_t)from_pool(g, g->vector_results, 1);
    in.memory.address = V_ADDRESS;
    in.memory.offset = (int32_t)(4 * below(g, LDS_ROW_BYTES / 4));
    emit(g, ISA_V_XOR_B32, V_ADDRESS, V_LOCAL_ID,
         constant(g, below(g, across_waves ? 256 : p->wave_size)), NONE);
    emit(g, ISA_V_MIN_U32, V_ADDRESS, V_ADDRESS, constant(g, p->threads - 1), NONE);
    emit(g, ISA_V_MUL_U32_U24, V_ADDRESS, V_ADDRESS, constant(g, LDS_ROW_BYTES), NONE);
    if (across_waves)
        program_branch(p, ISA_S_BARRIER);
    emit_instruction(g, &in);
    if (across_waves)
        program_branch(p, ISA_S_BARRIER);
}
