/* The disassembler's inner parts. */
#ifndef AGATE_ISA_TEXT_H
#define AGATE_ISA_TEXT_H

#include "recompiler/isa/isa.h"

/* One line being written. What does not fit is dropped. */
typedef struct isa_text {
    const isa_instruction *instruction;
    const isa_opcode_info *info;
    uint32_t wave_size;
    char *buffer;
    size_t size;
    size_t length;
    unsigned operand_count;
} isa_text;

#ifdef __GNUC__
__attribute__((format(printf, 2, 3)))
#endif
void isa_text_print(isa_text *text, const char *format, ...);

/* Writes " name" if `set`. */
void isa_text_flag(isa_text *text, bool set, const char *name);

/* Writes the space or comma that comes before an operand. */
void isa_text_separate(isa_text *text);

/* A register range or constant, with no separator. */
void isa_text_value(isa_text *text, unsigned operand, isa_type type, unsigned words);

/* A separator and the operand; nothing for ISA_NO_OPERAND. */
void isa_text_operand(isa_text *text, unsigned operand, isa_type type);
void isa_text_registers(isa_text *text, unsigned operand, unsigned words);

/* Everything after the mnemonic. */
void isa_text_scalar(isa_text *text);
void isa_text_vector(isa_text *text);
void isa_text_memory(isa_text *text);
void isa_text_export(isa_text *text);

#endif
