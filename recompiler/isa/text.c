/* The disassembler: its entry points, and operands. */
#include "recompiler/isa/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "agate/recompiler.h"

void isa_text_print(isa_text *text, const char *format, ...) {
    if (text->length >= text->size)
        return;
    va_list arguments;
    va_start(arguments, format);
    text->length += (size_t)vsnprintf(text->buffer + text->length, text->size - text->length,
                                      format, arguments);
    va_end(arguments);
}

void isa_text_flag(isa_text *text, bool set, const char *name) {
    if (set)
        isa_text_print(text, " %s", name);
}

void isa_text_separate(isa_text *text) {
    isa_text_print(text, text->operand_count++ ? ", " : " ");
}

static void print_range(isa_text *text, const char *file, unsigned first, unsigned words) {
    if (words == 1)
        isa_text_print(text, "%s%u", file, first);
    else
        isa_text_print(text, "%s[%u:%u]", file, first, first + words - 1);
}

static const char *special_name(unsigned operand, unsigned words) {
    switch (operand) {
    case ISA_VCC_LO: return words == 1 ? "vcc_lo" : "vcc";
    case ISA_VCC_HI: return "vcc_hi";
    case ISA_M0: return "m0";
    case ISA_NULL: return "null";
    case ISA_EXEC_LO: return words == 1 ? "exec_lo" : "exec";
    case ISA_EXEC_HI: return "exec_hi";
    case ISA_SHARED_BASE: return "src_shared_base";
    case ISA_SHARED_LIMIT: return "src_shared_limit";
    case ISA_PRIVATE_BASE: return "src_private_base";
    case ISA_PRIVATE_LIMIT: return "src_private_limit";
    case ISA_POPS_EXITING_WAVE_ID: return "src_pops_exiting_wave_id";
    case ISA_VCCZ: return "src_vccz";
    case ISA_EXECZ: return "src_execz";
    case ISA_SCC: return "src_scc";
    case ISA_LDS_DIRECT: return "src_lds_direct";
    default: return NULL;
    }
}

/* The inline constant with a literal's value, which is how LLVM prints it; else the literal. */
static unsigned shortest_form(const isa_instruction *instruction, isa_type type) {
    uint64_t literal = 0;
    isa_constant(instruction, ISA_LITERAL, type, &literal);
    for (unsigned operand = ISA_INLINE_ZERO; operand <= ISA_INLINE_INVERSE_2PI; operand++) {
        uint64_t bits = 0;
        if (isa_constant(instruction, operand, type, &bits) && bits == literal)
            return operand;
    }
    return ISA_LITERAL;
}

static void print_constant(isa_text *text, unsigned operand, isa_type type, unsigned words) {
    static const char *const floats[] = {"0.5", "-0.5", "1.0", "-1.0",
                                         "2.0", "-2.0", "4.0", "-4.0"};
    if (operand == ISA_LITERAL)
        operand = shortest_form(text->instruction, type);
    uint64_t bits = 0;
    isa_constant(text->instruction, operand, ISA_B32, &bits);
    if (operand == ISA_LITERAL)
        isa_text_print(text, "0x%" PRIx64,
                       type == ISA_B16 || type == ISA_F16 ? bits & 0xffff : bits);
    else if (operand == ISA_INLINE_INVERSE_2PI)
        isa_text_print(text, words == 2 ? "0.15915494309189532" : "0.15915494");
    else if (operand >= ISA_INLINE_HALF)
        isa_text_print(text, "%s", floats[operand - ISA_INLINE_HALF]);
    else
        isa_text_print(text, "%d", (int32_t)bits);
}

void isa_text_value(isa_text *text, unsigned operand, isa_type type, unsigned words) {
    const char *name = special_name(operand, words);
    if (name)
        isa_text_print(text, "%s", name);
    else if (operand >= ISA_VGPR0)
        print_range(text, "v", operand - ISA_VGPR0, words);
    else if (operand < ISA_SGPR_COUNT)
        print_range(text, "s", operand, words);
    else if (operand < ISA_M0)
        print_range(text, "ttmp", operand - ISA_TTMP0, words);
    else
        print_constant(text, operand, type, words);
}

void isa_text_operand(isa_text *text, unsigned operand, isa_type type) {
    if (operand == ISA_NO_OPERAND)
        return;
    isa_text_separate(text);
    isa_text_value(text, operand, type, isa_type_words(type, text->wave_size));
}

void isa_text_registers(isa_text *text, unsigned operand, unsigned words) {
    if (operand == ISA_NO_OPERAND)
        return;
    isa_text_separate(text);
    isa_text_value(text, operand, ISA_B32, words);
}

void isa_format(const isa_instruction *instruction, uint32_t wave_size, char *text, size_t size) {
    isa_text line = {.instruction = instruction,
                     .info = &isa_opcodes[instruction->opcode],
                     .wave_size = wave_size == 64 ? 64 : 32,
                     .size = size};
    line.buffer = text;
    isa_text_print(&line, "%s", line.info->name);
    if (instruction->encoding <= ISA_SOPP)
        isa_text_scalar(&line);
    else if (instruction->encoding >= ISA_VOP1 && instruction->encoding <= ISA_VINTRP)
        isa_text_vector(&line);
    else if (instruction->encoding == ISA_EXPORT)
        isa_text_export(&line);
    else
        isa_text_memory(&line);
}

size_t agate_disassemble(const uint32_t *words, size_t word_count, uint32_t wave_size, char *text,
                         size_t text_size) {
    isa_instruction instruction;
    if (isa_decode(words, word_count, &instruction) != ISA_DECODED) {
        (void)snprintf(text, text_size, ".long 0x%08" PRIx32, word_count ? words[0] : 0);
        return 0;
    }
    isa_format(&instruction, wave_size, text, text_size);
    return instruction.words;
}
