#include <stdio.h>

#include "cli.h"
#include "hle/hle.h"

typedef struct settings {
    bool list, missing;
} settings;

static const cli_option options[] = {
    {"list", CLI_FLAG, offsetof(settings, list), .help = "List all that Agate serves"},
    {"missing", CLI_FLAG, offsetof(settings, missing), .help = "Show only what the title lacks"},
    {0},
};

typedef struct listing {
    bool only_missing;
    json_t *rows; /* NULL for text. */
    size_t served, missing;
} listing;

static json_t *optional_text(const char *text) {
    return text ? cli_json_text(text) : json_null();
}

static void add_row(void *context, const hle_import *import) {
    listing *self = context;
    ++*(import->provider ? &self->served : &self->missing);
    if (self->only_missing && import->provider)
        return;
    if (self->rows)
        json_array_append_new(
            self->rows,
            json_pack("{s:o, s:o, s:o, s:o, s:o, s:b}", "nid", cli_json_text(import->nid),
                      "library", cli_json_text(import->library), "name",
                      optional_text(import->name), "importer", optional_text(import->importer),
                      "provider", optional_text(import->provider), "data", import->is_data));
    else if (!import->importer)
        printf("%s  %-20s %s\n", import->nid, import->library, import->name);
    else if (import->name)
        printf("served   %s  %-20s %s\n", import->nid, import->library, import->name);
    else if (import->provider)
        printf("bundled  %s  %-20s (in %s)\n", import->nid, import->library, import->provider);
    else
        printf("missing  %s  %-20s (%s that %s imports)\n", import->nid, import->library,
               import->is_data ? "data" : "a function", import->importer);
}

static int run(const cli_invocation *invocation, agate_error *error) {
    const settings *chosen = invocation->settings;
    if (chosen->list == (invocation->operands.count > 0))
        return agate_fail(error, AGATE_BAD_INPUT, "imports needs either TITLE or --list");
    hle_title *title = NULL;
    if (!chosen->list && hle_title_open(invocation->operands.items[0], &title, error))
        return error->status;

    listing self = {.only_missing = chosen->missing,
                    .rows = invocation->json ? json_array() : NULL};
    if (title) {
        hle_title_imports(title, add_row, &self);
        hle_title_close(title);
    } else {
        hle_served_imports(add_row, &self);
    }
    if (self.rows)
        cli_print_json(json_pack("{s:i, s:I, s:I, s:o}", "status", AGATE_OK, "served",
                                 (json_int_t)self.served, "missing", (json_int_t)self.missing,
                                 "imports", self.rows));
    else if (!chosen->list)
        printf("%zu served, %zu missing\n", self.served, self.missing);
    return AGATE_OK;
}

const cli_command imports_command = {
    .name = "imports",
    .operands = "[TITLE]",
    .summary = "Show which of a title's imports are served",
    .example = "agate imports build/titles/sample",
    .max_operands = 1,
    .options = options,
    .settings_size = sizeof(settings),
    .run = run,
};
