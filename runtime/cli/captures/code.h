/* A captured shader's instructions, and the shader that is left when some are dropped. */
#ifndef AGATE_CLI_CODE_H
#define AGATE_CLI_CODE_H

#include "view.h"

typedef struct instruction {
    uint32_t first_word;
    uint32_t word_count;
    bool branches;    /* Its low half is a distance in words, from its end. */
    bool reads_place; /* It takes its own address, from which others reach constants or code. */
    bool ends;
    bool dropped;
} instruction;

typedef struct shader_code {
    uint32_t *words;
    size_t word_count;
    uint32_t wave_size;
    instruction *instructions;
    size_t count;
} shader_code;

/* `shader` is a record of that kind. Code that is not mapped has no instructions. */
void code_read(guest_view *view, const capture_record *shader, shader_code *code);
void code_free(shader_code *code);

void code_text(const shader_code *code, size_t index, char *text, size_t size);

/* Fills `word_count` words, and returns how many of them are code. The last instruction must not
 * have been dropped. */
size_t code_assemble(const shader_code *code, uint32_t *words);

#endif
