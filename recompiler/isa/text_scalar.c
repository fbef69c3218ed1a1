/* Disassembly of scalar ALU and program control instructions. */
#include "recompiler/isa/text.h"

static void print_number(isa_text *text, unsigned value, bool hexadecimal) {
    isa_text_separate(text);
    isa_text_print(text, hexadecimal ? "0x%x" : "%u", value);
}

static void print_hardware_register(isa_text *text, unsigned simm16) {
    static const char *const names[64] = {
        [1] = "MODE",         [2] = "STATUS",      [3] = "TRAPSTS",       [5] = "GPR_ALLOC",
        [6] = "LDS_ALLOC",    [7] = "IB_STS",      [15] = "SH_MEM_BASES", [16] = "TBA_LO",
        [17] = "TBA_HI",      [18] = "TMA_LO",     [19] = "TMA_HI",       [20] = "FLAT_SCR_LO",
        [21] = "FLAT_SCR_HI", [22] = "XNACK_MASK", [23] = "HW_ID1",       [24] = "HW_ID2",
        [25] = "POPS_PACKER",
    };
    unsigned id = simm16 & 63;
    unsigned offset = simm16 >> 6 & 31;
    unsigned width = (simm16 >> 11) + 1;
    isa_text_separate(text);
    if (names[id])
        isa_text_print(text, "hwreg(HW_REG_%s", names[id]);
    else
        isa_text_print(text, "hwreg(%u", id);
    if (offset || width != 32)
        isa_text_print(text, ", %u, %u", offset, width);
    isa_text_print(text, ")");
}

typedef struct counter {
    const char *name;
    unsigned value;
    unsigned maximum; /* Which means "do not wait". */
} counter;

static void print_counters(isa_text *text, const counter *counters, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= counters[i].value != counters[i].maximum;
    for (size_t i = 0; i < count; i++)
        if (!any || counters[i].value != counters[i].maximum)
            isa_text_print(text, " %s(%u)", counters[i].name, counters[i].value);
}

static void print_wait(isa_text *text, unsigned simm16) {
    const counter counters[] = {
        {"vmcnt", (simm16 & 15) | (simm16 >> 14) << 4, 63},
        {"expcnt", simm16 >> 4 & 7, 7},
        {"lgkmcnt", simm16 >> 8 & 63, 63},
    };
    print_counters(text, counters, 3);
}

static void print_dependency_wait(isa_text *text, unsigned simm16) {
    const counter counters[] = {
        {"depctr_sa_sdst", simm16 & 1, 1},      {"depctr_va_vdst", simm16 >> 12, 15},
        {"depctr_va_sdst", simm16 >> 9 & 7, 7}, {"depctr_va_ssrc", simm16 >> 8 & 1, 1},
        {"depctr_va_vcc", simm16 >> 1 & 1, 1},  {"depctr_vm_vsrc", simm16 >> 2 & 7, 7},
    };
    if (simm16 & 0xe0)
        print_number(text, simm16, true);
    else
        print_counters(text, counters, 6);
}

static void print_message(isa_text *text, unsigned simm16) {
    enum {
        GS = 2,
        GS_DONE = 3,
        SYSTEM = 15
    };
    static const char *const messages[16] = {
        [1] = "INTERRUPT",      [GS] = "GS",        [GS_DONE] = "GS_DONE",   [4] = "SAVEWAVE",
        [5] = "STALL_WAVE_GEN", [6] = "HALT_WAVES", [7] = "ORDERED_PS_DONE", [9] = "GS_ALLOC_REQ",
        [10] = "GET_DOORBELL",  [11] = "GET_DDID",  [SYSTEM] = "SYSMSG",
    };
    static const char *const geometry[] = {"NOP", "CUT", "EMIT", "EMIT_CUT"};
    static const char *const system[8] = {
        [1] = "ECC_ERR_INTERRUPT", [2] = "REG_RD", [4] = "TTRACE_PC"};
    unsigned id = simm16 & 15;
    unsigned operation = simm16 >> 4 & 7;
    unsigned stream = simm16 >> 8 & 3;
    bool is_geometry = id == GS || id == GS_DONE;
    if (is_geometry && operation && operation < 4)
        isa_text_print(text, " sendmsg(MSG_%s, GS_OP_%s, %u)", messages[id], geometry[operation],
                       stream);
    else if (id == GS_DONE && !operation && !stream)
        isa_text_print(text, " sendmsg(MSG_GS_DONE, GS_OP_NOP)");
    else if (id == SYSTEM && system[operation] && !stream)
        isa_text_print(text, " sendmsg(MSG_SYSMSG, SYSMSG_OP_%s)", system[operation]);
    else if (messages[id] && !is_geometry && id != SYSTEM && !operation && !stream)
        isa_text_print(text, " sendmsg(MSG_%s)", messages[id]);
    else if (simm16 & ~0x37fu)
        print_number(text, simm16, false);
    else
        isa_text_print(text, " sendmsg(%u, %u, %u)", id, operation, stream);
}

static void print_version(isa_text *text, unsigned simm16) {
    static const uint8_t generations[256] = {[0] = 7, [4] = 10, [6] = 11, [9] = 12};
    unsigned version = simm16 & 0x1fff;
    if (version > 0xff) {
        print_number(text, simm16, true);
        return;
    }
    if (generations[version])
        isa_text_print(text, " UC_VERSION_GFX%d", generations[version]);
    else
        isa_text_print(text, " %u", version);
    static const char *const bits[] = {"W64", "W32", "MDP"};
    for (unsigned i = 0; i < 3; i++)
        if (simm16 >> (13 + i) & 1)
            isa_text_print(text, "|UC_VERSION_%s_BIT", bits[i]);
}

static void print_sopp(isa_text *text, unsigned simm16) {
    switch (text->instruction->opcode) {
    case ISA_S_WAITCNT: print_wait(text, simm16); break;
    case ISA_S_WAITCNT_DEPCTR: print_dependency_wait(text, simm16); break;
    case ISA_S_SENDMSG:
    case ISA_S_SENDMSGHALT: print_message(text, simm16); break;
    case ISA_S_INST_PREFETCH:
    case ISA_S_CLAUSE:
    case ISA_S_ROUND_MODE:
    case ISA_S_TTRACEDATA_IMM: print_number(text, simm16, true); break;
    case ISA_S_NOP:
    case ISA_S_SETKILL:
    case ISA_S_SETHALT:
    case ISA_S_SLEEP:
    case ISA_S_SETPRIO:
    case ISA_S_TRAP:
    case ISA_S_INCPERFLEVEL:
    case ISA_S_DECPERFLEVEL:
    case ISA_S_DENORM_MODE: print_number(text, simm16, simm16 > 64); break;
    default:
        if (simm16 || text->info->flags & ISA_BRANCH)
            print_number(text, simm16, false);
        break;
    }
}

static void print_sopk(isa_text *text, unsigned simm16) {
    const isa_instruction *instruction = text->instruction;
    if (instruction->opcode == ISA_S_SETREG_B32 || instruction->opcode == ISA_S_SETREG_IMM32_B32) {
        print_hardware_register(text, simm16);
        isa_text_operand(text, instruction->src[0], ISA_B32);
        return;
    }
    if (instruction->dst != ISA_NO_OPERAND)
        isa_text_operand(text, instruction->dst, text->info->dst);
    else
        isa_text_operand(text, instruction->src[0], ISA_B32);
    if (instruction->opcode == ISA_S_GETREG_B32)
        print_hardware_register(text, simm16);
    else if (instruction->opcode == ISA_S_VERSION)
        print_version(text, simm16);
    else
        print_number(text, simm16, !(text->info->flags & ISA_BRANCH));
}

void isa_text_scalar(isa_text *text) {
    const isa_instruction *instruction = text->instruction;
    if (instruction->encoding == ISA_SOPP) {
        print_sopp(text, instruction->simm16);
    } else if (instruction->encoding == ISA_SOPK) {
        print_sopk(text, instruction->simm16);
    } else {
        isa_text_operand(text, instruction->dst, text->info->dst);
        isa_text_operand(text, instruction->src[0], text->info->src[0]);
        isa_text_operand(text, instruction->src[1], text->info->src[1]);
    }
}
