#include "code.h"

#include <stdlib.h>
#include <string.h>

#include "agate/recompiler.h"
#include "cli.h"

#define S_NOP 0xBF800000u
#define S_ENDPGM 0xBF810000u

static bool starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

void code_read(guest_view *view, const capture_record *shader, shader_code *code) {
    size_t count = shader->shader.size / sizeof(uint32_t);
    *code = (shader_code){.words = cli_allocate(count, sizeof(uint32_t)),
                          .wave_size = shader->shader.wave_size == 32 ? 32 : 64,
                          .instructions = cli_allocate(count, sizeof(instruction))};
    if (view_read(view, shader->shader.address, code->words, count * sizeof(uint32_t)))
        code->word_count = count;
    for (size_t at = 0, used; at < code->word_count; at += used) {
        char text[160];
        used = agate_disassemble(code->words + at, count - at, code->wave_size, text, sizeof text);
        used += !used;
        code->instructions[code->count++] = (instruction){
            .first_word = (uint32_t)at,
            .word_count = (uint32_t)used,
            .branches = starts(text, "s_branch") || starts(text, "s_cbranch") ||
                        starts(text, "s_call_b64") || starts(text, "s_subvector_loop"),
            .reads_place = starts(text, "s_getpc"),
            .ends = starts(text, "s_endpgm"),
        };
    }
}

void code_free(shader_code *code) {
    free(code->words);
    free(code->instructions);
}

void code_text(const shader_code *code, size_t index, char *text, size_t size) {
    const instruction *one = &code->instructions[index];
    agate_disassemble(code->words + one->first_word, one->word_count, code->wave_size, text, size);
}

/* Gaps are closed, and a branch to a dropped instruction goes to the next that is left. But code
 * that takes its own address has distances built into constants, so there gaps become s_nop. */
size_t code_assemble(const shader_code *code, uint32_t *words) {
    const instruction *end = code->instructions + code->count;
    bool fixed = false;
    for (const instruction *one = code->instructions; one < end; one++)
        fixed |= one->reads_place && !one->dropped;
    size_t *places = cli_allocate(code->word_count, sizeof *places), size = 0;
    for (const instruction *one = code->instructions; one < end; one++) {
        for (size_t at = one->first_word; at < one->first_word + one->word_count; at++) {
            places[at] = size;
            if (fixed || !one->dropped)
                words[size++] = one->dropped ? S_NOP : code->words[at];
        }
    }
    for (const instruction *one = code->instructions; one < end; one++) {
        if (!one->branches || one->dropped)
            continue;
        size_t place = places[one->first_word];
        size_t target = one->first_word + 1 + (size_t)(int16_t)words[place];
        if (target < code->word_count)
            target = places[target];
        words[place] = (words[place] & 0xFFFF0000u) | (uint16_t)(target - place - 1);
    }
    for (size_t at = size; at < code->word_count; at++)
        words[at] = S_ENDPGM;
    free(places);
    return size;
}
