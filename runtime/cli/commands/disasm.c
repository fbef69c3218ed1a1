#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "agate/recompiler.h"
#include "kernels/code_object.h"

enum {
    LONGEST_INSTRUCTION = 5
}; /* Words: an image instruction with scattered addresses. */

typedef struct settings {
    uint32_t wave;
} settings;

static const cli_option options[] = {
    {"wave", CLI_CHOICE, offsetof(settings, wave), "32|64",
     .help = "The wave size, which names lane masks (default the kernel's, else 64)"},
    {0},
};

typedef struct listing {
    const code_object *object;
    uint32_t wave_size;
    size_t next_symbol;
    json_t *rows;       /* NULL prints text. */
    agate_error *error; /* Holds the first problem; the listing goes on past it. */
} listing;

static const char *label_at(listing *self, uint64_t offset) {
    const char *label = NULL;
    for (; self->next_symbol < self->object->symbol_count; self->next_symbol++) {
        const code_symbol *symbol = &self->object->symbols[self->next_symbol];
        if (symbol->offset > offset)
            break;
        if (symbol->offset == offset && symbol->function)
            label = symbol->name;
    }
    return label;
}

static void list_instruction(listing *self, uint64_t offset, const uint32_t *words, size_t length,
                             const char *text) {
    char encoding[LONGEST_INSTRUCTION * 9 + 1] = "";
    for (size_t i = 0; i < length && i < LONGEST_INSTRUCTION; i++)
        snprintf(encoding + 9 * i, sizeof encoding - 9 * i, " %08X", words[i]);
    const char *label = label_at(self, offset);
    if (self->rows) {
        json_array_append_new(self->rows,
                              json_pack("{s:I, s:o*, s:s, s:s}", "offset", (json_int_t)offset,
                                        "label", label ? cli_json_text(label) : NULL, "words",
                                        encoding + 1, "text", text));
        return;
    }
    if (label)
        printf("%s:\n", label);
    printf("    %-60s // %06" PRIX64 ":%s\n", text, offset, encoding);
}

/* An instruction that decodes once more words follow it was cut off. */
static void note_bad_word(listing *self, uint64_t offset, const uint32_t *words, size_t left) {
    uint32_t padded[LONGEST_INSTRUCTION] = {0};
    char text[256];
    if (left < LONGEST_INSTRUCTION)
        memcpy(padded, words, left * sizeof *words);
    if (left < LONGEST_INSTRUCTION &&
        agate_disassemble(padded, LONGEST_INSTRUCTION, self->wave_size, text, sizeof text))
        agate_fail(self->error, AGATE_BAD_INPUT, "cut off in the instruction at offset 0x%" PRIx64,
                   offset);
    else
        agate_fail(self->error, AGATE_GUEST_FAULT,
                   "unknown opcode in word 0x%08x at offset 0x%" PRIx64, words[0], offset);
}

static void list_section(listing *self, code_section section) {
    const uint32_t *words = (const uint32_t *)(self->object->image + section.offset);
    for (size_t i = 0, count = section.size / 4; i < count;) {
        char text[256];
        uint64_t offset = section.offset + 4 * i;
        size_t length = agate_disassemble(words + i, count - i, self->wave_size, text, sizeof text);
        if (length == 0 && !self->error->status)
            note_bad_word(self, offset, words + i, count - i);
        length += length == 0;
        list_instruction(self, offset, words + i, length, text);
        i += length;
    }
}

static agate_status list_object(const cli_invocation *invocation, const code_object *object,
                                agate_error *error) {
    const settings *chosen = invocation->settings;
    uint32_t default_wave = object->kernel_count ? kernel_wave_size(object->kernels) : 64;
    listing self = {
        .object = object,
        .wave_size = chosen->wave ? chosen->wave * 32 : default_wave,
        .rows = invocation->json ? json_array() : NULL,
        .error = error,
    };
    for (size_t i = 0; i < object->text_count; i++)
        list_section(&self, object->text[i]);
    if (error->status) {
        json_decref(self.rows);
        return cli_blame(error, invocation->operands.items[0]);
    }
    if (self.rows)
        cli_print_json(json_pack("{s:o}", "instructions", self.rows));
    return AGATE_OK;
}

static int run(const cli_invocation *invocation, agate_error *error) {
    code_object object;
    agate_status status = code_object_read(invocation->operands.items[0], &object, error);
    if (!status)
        status = list_object(invocation, &object, error);
    code_object_free(&object);
    return status;
}

const cli_command disasm_command = {
    .name = "disasm",
    .operands = "FILE",
    .summary = "Disassemble raw gfx1013 code or a code object",
    .example = "agate disasm shader.bin --wave 32",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .settings_size = sizeof(settings),
    .run = run,
};
