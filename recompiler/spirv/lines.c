/* Debug information: the guest's disassembly as the module's source, one line an instruction. */
#include <inttypes.h>
#include <stdio.h>

#include "recompiler/spirv/emit.h"

enum {
    LINE_BYTES = 192,
    /* An instruction holds under 256 KiB, and validation misquotes a source that is split inside a
     * line. */
    PIECE_BYTES = 200 * 1024,
};

struct source_lines {
    uint32_t file;
    map line_at; /* From an instruction's offset. */
    uint32_t line;
    uint32_t label; /* An OpLine holds to the end of its block. */
};

static void add_piece(emitter *e, const char *text, size_t length, bool first) {
    const uint32_t operands[] = {SpvSourceLanguageUnknown, 0, e->lines->file};
    spirv_add_text(&e->module, SPIRV_SOURCE, first ? SpvOpSource : SpvOpSourceContinued, operands,
                   first ? 3 : 0, text, length);
}

void emit_source(emitter *e, code *program) {
    spirv_module *m = &e->module;
    const agate_shader_state *state = &e->compilation->options.state;
    e->lines = ARENA_ARRAY(m->memory, struct source_lines, 1);
    e->lines->file = spirv_id(m);
    char *text = arena_take(m->memory, PIECE_BYTES + 2 * LINE_BYTES);
    size_t length = (size_t)snprintf(text, LINE_BYTES, "%s_%016" PRIx64 ".s",
                                     agate_stage_name((agate_stage)state->stage),
                                     e->compilation->shader->info.hash);
    spirv_add_text(m, SPIRV_SOURCE, SpvOpString, &e->lines->file, 1, text, length);

    uint32_t count;
    const uint32_t *order = code_in_order(program, &count);
    bool first = true;
    length = 0;
    for (uint32_t i = 0; i < count; i++) {
        const code_instruction *instruction = &program->instructions.items[order[i]];
        int64_t offset = instruction->offset;
        map_set(&e->lines->line_at, m->memory, (uint32_t)offset, i + 1);
        length += (size_t)snprintf(text + length, LINE_BYTES, "%c0x%04" PRIx64 ": ",
                                   offset < 0 ? '-' : '+', offset < 0 ? -offset : offset);
        isa_format(&instruction->decoded, state->wave_size, text + length, LINE_BYTES);
        length += strlen(text + length);
        text[length++] = '\n';
        if (length >= PIECE_BYTES || i + 1 == count) {
            add_piece(e, text, length, first);
            first = false;
            length = 0;
        }
    }
}

void emit_line(emitter *e) {
    struct source_lines *lines = e->lines;
    uint32_t line = map_get(&lines->line_at, (uint32_t)e->origin);
    if (line && (line != lines->line || e->module.label != lines->label)) {
        SPIRV_DO(&e->module, SpvOpLine, lines->file, line, 0);
        lines->line = line;
        lines->label = e->module.label;
    }
}
