/* The semantics are those of the AMD64 Architecture Programmer's Manual, volumes 3 and 4. */
#include "emulate.h"

#include <Zydis/Zydis.h>
#include <sched.h>
#include <string.h>

#include "hle/common.h"

const general_register general_registers[GENERAL_REGISTER_COUNT] = {
    {"rax", REG_RAX}, {"rcx", REG_RCX}, {"rdx", REG_RDX}, {"rbx", REG_RBX},
    {"rsp", REG_RSP}, {"rbp", REG_RBP}, {"rsi", REG_RSI}, {"rdi", REG_RDI},
    {"r8", REG_R8},   {"r9", REG_R9},   {"r10", REG_R10}, {"r11", REG_R11},
    {"r12", REG_R12}, {"r13", REG_R13}, {"r14", REG_R14}, {"r15", REG_R15},
};

typedef struct instruction {
    mcontext_t *machine;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} instruction;

static void *vector(const instruction *at, int operand) {
    return at->machine->fpregs->_xmm[at->operands[operand].reg.value - ZYDIS_REGISTER_XMM0].element;
}

static uint64_t vector_half(const instruction *at, int operand, int half) {
    uint64_t halves[2];
    memcpy(halves, vector(at, operand), sizeof halves);
    return halves[half];
}

static uint64_t address_part(const instruction *at, ZydisRegister name) {
    if (name == ZYDIS_REGISTER_NONE)
        return 0;
    if (name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP)
        return (uint64_t)at->machine->gregs[REG_RIP] + at->decoded.length;
    return (uint64_t)at->machine->gregs[general_registers[ZydisRegisterGetId(name)].index];
}

static bool store(const instruction *at, size_t size) {
    const ZydisDecodedOperandMem *memory = &at->operands[0].mem;
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        return false;
    uint64_t address = address_part(at, memory->base) + (uint64_t)memory->disp.value +
                       address_part(at, memory->index) * memory->scale;
    memcpy(to_pointer(at->decoded.address_width == 32 ? (uint32_t)address : address), vector(at, 1),
           size);
    return true;
}

/* EXTRQ and INSERTQ. The field's length and position are two immediates, or two bytes of the second
 * register. A length of zero is 64. The upper half of the result is undefined; Zen clears it. */
static void move_field(const instruction *at, bool inserts) {
    const ZydisDecodedOperand *immediates = &at->operands[inserts ? 2 : 1];
    uint64_t control = at->decoded.operand_count_visible > 2
                           ? (uint8_t)immediates[0].imm.value.u | immediates[1].imm.value.u << 8
                           : vector_half(at, 1, inserts);
    uint64_t mask = UINT64_MAX >> (-control & 63), position = control >> 8 & 63;
    uint64_t old = vector_half(at, 0, 0);
    uint64_t result[2] = {inserts ? (old & ~(mask << position)) | (vector_half(at, 1, 0) & mask)
                                                                      << position
                                  : old >> position & mask};
    memcpy(vector(at, 0), result, sizeof result);
}

static bool execute(const instruction *at) {
    enum {
        CACHE_LINE = 64
    };
    switch (at->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_EXTRQ: move_field(at, false); return true;
    case ZYDIS_MNEMONIC_INSERTQ: move_field(at, true); return true;
    case ZYDIS_MNEMONIC_MOVNTSS: return store(at, sizeof(float));
    case ZYDIS_MNEMONIC_MOVNTSD: return store(at, sizeof(double));
    /* A wait may end for no reason, so one that does not wait is correct. */
    case ZYDIS_MNEMONIC_MONITORX: return true;
    case ZYDIS_MNEMONIC_MWAITX: sched_yield(); return true;
    case ZYDIS_MNEMONIC_CLZERO:
        memset(to_pointer(align_down((uint64_t)at->machine->gregs[REG_RAX], CACHE_LINE)), 0,
               CACHE_LINE);
        return true;
    default: return false;
    }
}

bool emulate_instruction(mcontext_t *machine) {
    instruction at = {.machine = machine};
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, to_pointer((uint64_t)machine->gregs[REG_RIP]),
                                   ZYDIS_MAX_INSTRUCTION_LENGTH, &at.decoded, at.operands)) ||
        !execute(&at))
        return false;
    machine->gregs[REG_RIP] += at.decoded.length;
    return true;
}
