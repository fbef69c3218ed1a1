/* Random values, and the start and end that all programs share. */
#include "tests/differential/generator.h"

#include <assert.h>

#include "tests/interpreter/real.h"

#define NONE ISA_NO_OPERAND

/* SplitMix64. */
uint32_t random_word(generator *g) {
    uint64_t z = g->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (uint32_t)(z ^ z >> 31);
}

unsigned below(generator *g, unsigned limit) {
    return random_word(g) % limit;
}

bool one_in(generator *g, unsigned count) {
    return below(g, count) == 0;
}

static uint64_t random_pair(generator *g) {
    uint64_t high = random_word(g);
    return high << 32 | random_word(g);
}

static uint64_t random_integer(generator *g, unsigned bits) {
    uint64_t power = UINT64_C(1) << below(g, bits);
    uint64_t any = random_pair(g);
    const uint64_t values[] = {0,
                               1,
                               any % 70,
                               power,
                               power - 1,
                               UINT64_C(1) << (bits - 1),
                               any & (power - 1),
                               any & 0x3f003f,
                               any,
                               any};
    uint64_t value = values[below(g, COUNT(values))];
    return low_bits(one_in(g, 4) ? ~value : value, bits);
}

static uint64_t random_float(generator *g, unsigned bits) {
    float_format format = plain_format(bits);
    unsigned bias = (unsigned)format.bias;
    uint64_t exponent = bias - 3 + below(g, 8);
    if (!g->ordinary_values && one_in(g, 2))
        exponent = PICK(g, 0, 0, 1, 2 * bias, 2 * bias + 1, 2 * bias + 1, bias - 1, bias + 15,
                        bias + 31, bias + format.fraction_bits, random_word(g), random_word(g)) %
                   (2 * bias + 2);
    uint64_t any = random_pair(g);
    const uint64_t fractions[] = {0, 0, 1, UINT64_MAX, any << (format.fraction_bits - 3), any, any};
    uint64_t fraction = low_bits(fractions[below(g, COUNT(fractions))], format.fraction_bits);
    return (uint64_t)below(g, 2) << (bits - 1) | exponent << format.fraction_bits | fraction;
}

uint64_t random_value(generator *g, isa_type type) {
    if (type == ISA_NONE || (!g->ordinary_values && one_in(g, 8)))
        type = PICK(g, ISA_B32, ISA_B32, ISA_B16, ISA_B64, ISA_F16, ISA_F32, ISA_F64);
    if (type == ISA_F64 || type == ISA_B64 || type == ISA_I64)
        return type == ISA_F64 ? random_float(g, 64) : random_integer(g, 64);
    bool is_real = type == ISA_F16 || type == ISA_PK_F16 || type == ISA_F32;
    unsigned bits = type == ISA_F32 || type == ISA_B32 ? 32 : 16;
    uint64_t values = 0;
    for (unsigned low = 0; low < 64; low += bits)
        values |= (is_real ? random_float(g, bits) : random_integer(g, bits)) << low;
    return values;
}

unsigned constant(generator *g, uint32_t value) {
    if (value <= 64)
        return ISA_INLINE_ZERO + value;
    if (value >= (uint32_t)-16)
        return ISA_INLINE_64 - value;
    g->literal = value;
    return ISA_LITERAL;
}

unsigned from_pool(generator *g, pool registers, unsigned words) {
    unsigned alignment = words >= 3 ? 4 : words;
    return registers.first + alignment * below(g, (registers.count - words) / alignment + 1);
}

unsigned random_mask(generator *g) {
    return one_in(g, 3) ? ISA_VCC_LO : S_MASKS + 2 * below(g, MASK_COUNT);
}

void emit_instruction(generator *g, isa_instruction *in) {
    in->literal = g->literal;
    program_emit(g->program, in);
}

void emit(generator *g, isa_opcode opcode, unsigned dst, unsigned a, unsigned b, unsigned c) {
    isa_instruction in = instruction_for(opcode);
    *(in.encoding == ISA_VOPC ? &in.sdst : &in.dst) = (uint16_t)dst;
    if (in.encoding >= ISA_VOP1 && !(isa_opcodes[opcode].flags & ISA_SHORT_ONLY))
        in.encoding = ISA_VOP3;
    if (isa_opcodes[opcode].sdst != ISA_NONE && in.sdst == NONE)
        in.sdst = S_TEMPORARY;
    in.src[0] = (uint16_t)a;
    in.src[1] = (uint16_t)b;
    in.src[2] = (uint16_t)c;
    emit_instruction(g, &in);
}

isa_opcode for_mask(const generator *g, isa_opcode opcode) {
    const char *name = isa_opcodes[opcode].name;
    size_t stem = strlen(name) - 2;
    for (isa_opcode other = 0; g->program->wave_size == 64 && other < ISA_OPCODE_COUNT; other++)
        if (!strncmp(isa_opcodes[other].name, name, stem) &&
            !strcmp(isa_opcodes[other].name + stem, "64"))
            return other;
    return opcode;
}

unsigned begin_piece(generator *g) {
    return g->program->piece = ++g->program->piece_count;
}

static void emit_transfer(generator *g, isa_opcode opcode, unsigned data, unsigned address,
                          unsigned base, unsigned offset) {
    isa_instruction in = instruction_for(opcode);
    *(isa_opcodes[opcode].dst != ISA_NONE ? &in.dst : &in.memory.data) = (uint16_t)data;
    *(in.encoding == ISA_SMEM ? &in.memory.soffset : &in.memory.address) = (uint16_t)address;
    in.memory.base = (uint16_t)base;
    in.memory.offset = (int32_t)offset;
    emit_instruction(g, &in);
}

void observe(generator *g, unsigned operand) {
    program *p = g->program;
    assert(p->observed_count < COUNT(p->observed));
    if (operand < ISA_VGPR0)
        emit(g, ISA_V_MOV_B32, V_TEMPORARY, operand, NONE, NONE);
    emit_transfer(g, ISA_GLOBAL_STORE_DWORD, operand < ISA_VGPR0 ? V_TEMPORARY : operand,
                  V_OUTPUT_ROW, S_OUTPUT, 4 * p->observed_count);
    p->observed[p->observed_count++] = (uint16_t)operand;
}

void observe_mask(generator *g, unsigned mask) {
    emit(g, ISA_V_CNDMASK_B32, V_TEMPORARY, constant(g, 0), constant(g, 1), mask);
    observe(g, V_TEMPORARY);
    g->program->observed[g->program->observed_count - 1] = (uint16_t)mask;
}

static void fill_inputs(generator *g) {
    program *p = g->program;
    /* Each thread's row is its own, and the rest repeats them. */
    size_t period = (size_t)(p->threads + 8) * p->groups * INPUT_ROW_BYTES + 8;
    for (size_t i = 0; i < period; i += 8) {
        uint64_t value = random_value(g, g->value_type);
        if (i && one_in(g, 8)) /* Comparisons need equal values. */
            memcpy(&value, p->data + i - 8, 8);
        memcpy(p->data + i, &value, 8);
    }
    for (size_t i = period; i < sizeof p->data; i += 8)
        memcpy(p->data + i, p->data + i - period, 8);
    const uint64_t raw_buffer = UINT64_C(0x31016fac) << 32;
    const uint64_t user_data[] = {
        MEMORY_BASE + INPUT_AT,  raw_buffer | (2048 + 4 * below(g, 512)),
        MEMORY_BASE + WORK_AT,   raw_buffer | (OUTPUT_AT - WORK_AT),
        MEMORY_BASE + INPUT_AT,  MEMORY_BASE + WORK_AT,
        MEMORY_BASE + OUTPUT_AT, random_value(g, g->value_type),
    };
    memcpy(p->user_data, user_data, sizeof p->user_data);
}

static void begin_lds(generator *g) {
    g->program->lds_bytes = one_in(g, 8) ? 65536 : LDS_COUNTERS_AT + LDS_COUNTER_BYTES;
    emit(g, ISA_V_MUL_U32_U24, V_LDS_ROW, constant(g, LDS_ROW_BYTES), V_LOCAL_ID, NONE);
    for (unsigned i = 0; i < 4; i++)
        emit_transfer(g, ISA_DS_WRITE_B128, V_VALUES + 4 * i, V_LDS_ROW, NONE,
                      i / 2 * LDS_BANK_BYTES + i % 2 * 16);
    emit(g, ISA_V_MOV_B32, V_TEMPORARY, constant(g, 0), NONE, NONE);
    for (unsigned i = 0; i < LDS_COUNTER_BYTES; i += 4)
        emit_transfer(g, ISA_DS_WRITE_B32, V_TEMPORARY, V_TEMPORARY, NONE, LDS_COUNTERS_AT + i);
    program_branch(g->program, ISA_S_BARRIER);
}

static void begin_scratch(generator *g) {
    enum {
        WHOLE_FLAT_SCR_LO = 31 << 11 | 20
    };
    const uint64_t address = MEMORY_BASE + SCRATCH_AT;
    g->program->scratch = true;
    emit(g, ISA_S_ADD_U32, S_TEMPORARY, S_SCRATCH_OFFSET, constant(g, (uint32_t)address), NONE);
    emit(g, ISA_S_ADDC_U32, S_TEMPORARY + 1, constant(g, 0), constant(g, address >> 32), NONE);
    for (unsigned i = 0; i < 2; i++) {
        isa_instruction in = instruction_for(ISA_S_SETREG_B32);
        in.src[0] = (uint16_t)(S_TEMPORARY + i);
        in.simm16 = (uint16_t)(WHOLE_FLAT_SCR_LO + i);
        emit_instruction(g, &in);
    }
    emit(g, ISA_S_MOV_B32, S_TEMPORARY, constant(g, 0), NONE, NONE);
    for (unsigned i = 0; i < SCRATCH_LANE_BYTES; i += 16)
        emit_transfer(g, ISA_SCRATCH_STORE_DWORDX4, V_VALUES + i / 4, NONE, S_TEMPORARY, i);
}

void begin_program(generator *g) {
    program *p = g->program;
    fill_inputs(g);
    emit(g, for_mask(g, ISA_S_MOV_B32), S_LAUNCHED, ISA_EXEC_LO, NONE, NONE);
    emit(g, ISA_V_MAD_U32_U24, V_THREAD, S_GROUP, constant(g, p->threads), V_LOCAL_ID);
    emit(g, ISA_V_MUL_U32_U24, V_WORK_ROW, constant(g, WORK_ROW_BYTES), V_THREAD, NONE);
    emit(g, ISA_V_MUL_U32_U24, V_OUTPUT_ROW, constant(g, OUTPUT_ROW_BYTES), V_THREAD, NONE);
    for (unsigned i = 0; i < VALUE_COUNT; i += 4)
        emit_transfer(g, ISA_GLOBAL_LOAD_DWORDX4, V_VALUES + i, V_WORK_ROW, S_INPUT, 4 * i);
    /* Groups take their rows from the end of the input. */
    emit(g, ISA_S_MUL_I32, S_TEMPORARY, S_GROUP, constant(g, INPUT_ROW_BYTES), NONE);
    emit(g, ISA_S_SUB_U32, S_TEMPORARY, constant(g, INPUT_BYTES - INPUT_ROW_BYTES), S_TEMPORARY,
         NONE);
    emit_transfer(g, ISA_S_LOAD_DWORDX16, S_VALUES, S_TEMPORARY, S_INPUT, 0);
    for (unsigned i = 0; i <= MASK_COUNT; i++)
        emit(g, ISA_V_CMP_LT_U32, i < MASK_COUNT ? S_MASKS + 2 * i : ISA_VCC_LO, V_VALUES + i,
             V_VALUES + 8 + i, NONE);
    if (has(g, FEATURE_LDS))
        begin_lds(g);
    if (has(g, FEATURE_SCRATCH))
        begin_scratch(g);
    emit(g, ISA_S_CMP_LT_U32, NONE, S_VALUES + 14, S_VALUES + 15, NONE);
}

static void observe_loaded(generator *g, isa_opcode opcode, unsigned address, unsigned offset) {
    begin_piece(g);
    emit_transfer(g, opcode, V_VALUES, address, NONE, offset);
    for (unsigned i = 0; i < 4; i++)
        observe(g, V_VALUES + i);
}

void end_program(generator *g) {
    program *p = g->program;
    p->piece = ESSENTIAL_PIECE;
    emit(g, ISA_V_MOV_B32, V_ADDRESS, constant(g, 0), NONE, NONE);
    if (has(g, FEATURE_LDS)) {
        program_branch(p, ISA_S_BARRIER);
        for (unsigned i = 0; i < 4; i++)
            observe_loaded(g, ISA_DS_READ_B128, V_LDS_ROW, i / 2 * LDS_BANK_BYTES + i % 2 * 16);
        observe_loaded(g, ISA_DS_READ_B128, V_ADDRESS, LDS_COUNTERS_AT);
    }
    for (unsigned i = 0; has(g, FEATURE_SCRATCH) && i < SCRATCH_LANE_BYTES; i += 16)
        observe_loaded(g, ISA_SCRATCH_LOAD_DWORDX4, V_ADDRESS, i);
    p->piece = ESSENTIAL_PIECE;
    program_branch(p, ISA_S_ENDPGM);
}
