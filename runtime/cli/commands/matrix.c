#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "captures/replayer.h"
#include "captures/trial.h"
#include "captures/variants.h"

typedef struct table {
    const char *path;
    bool json;
    json_t *rows;
    json_t *conclusions;
    size_t passed, failed, not_run;
    agate_error why_not; /* Of the first row that did not run. */
} table;

/* Markers and names are the guest's or the driver's text, and must stay text in Markdown. */
static void print_cell(const char *text) {
    putchar(' ');
    for (; *text; text++) {
        if (strchr("\\|<>[]*&", *text))
            putchar('\\');
        putchar(*text);
    }
    fputs(" |", stdout);
}

static const char *verdict(const trial *ran) {
    return ran->status == AGATE_OK          ? "pass"
           : ran->status == AGATE_BAD_INPUT ? "not run"
                                            : trial_text(ran, "kind", NULL);
}

static bool has_failed(agate_status status) {
    return status != AGATE_OK && status != AGATE_BAD_INPUT;
}

static agate_status run_row(table *self, const agate_device_options *options, const char *change) {
    trial ran = trial_run(self->path, options, NULL, 0);
    char *arguments = options_as_text(options), *detail = trial_summary(&ran);
    *(has_failed(ran.status) ? &self->failed : ran.status ? &self->not_run : &self->passed) += 1;
    if (ran.status == AGATE_BAD_INPUT && !self->why_not.status)
        agate_fail(&self->why_not, AGATE_BAD_INPUT, "%s", detail);
    json_array_append_new(self->rows, json_pack("{s:o, s:s, s:s, s:i, s:s, s:O}", "driver",
                                                cli_json_text(options->device), "change", change,
                                                "options", arguments, "status", ran.status,
                                                "result", verdict(&ran), "report", ran.report));
    if (!self->json) {
        char *result = has_failed(ran.status)
                           ? cli_format("FAIL: %s, status %d", verdict(&ran), ran.status)
                           : cli_format("%s", verdict(&ran));
        putchar('|');
        const char *cells[] = {options->device, change, result, detail};
        for (size_t i = 0; i < CLI_COUNT(cells); i++)
            print_cell(cells[i]);
        putchar('\n');
        fflush(stdout);
        free(result);
    }
    free(arguments);
    free(detail);
    trial_free(&ran);
    return ran.status;
}

/* Takes the text over. */
static void conclude(table *self, char *text) {
    json_array_append_new(self->conclusions, cli_json_text(text));
    free(text);
}

/* Returns the status with the options as they were given. */
static agate_status run_driver(table *self, agate_device_options base, const driver *on) {
    base.device = on->name;
    agate_status status = run_row(self, &base, "as given");
    variant variants[MAX_VARIANTS];
    size_t count = variants_make(&base, on, variants), cures = 0;
    for (const variant *one = variants; status != AGATE_BAD_INPUT && one < variants + count;
         one++) {
        /* That a driver fails without a workaround is known. Only one that may do harm is news. */
        if (one->kind == VARIANT_FEWER_WORKAROUNDS && !status)
            continue;
        agate_status changed = run_row(self, &one->options, one->change);
        cures += status && !changed;
        if (status && !changed)
            conclude(self, cli_format("On %s the failure goes away %s%s%s%s.", on->name,
                                      one->change, one->fault ? " (" : "",
                                      one->fault ? one->fault : "", one->fault ? ")" : ""));
        if (!status && has_failed(changed))
            conclude(self,
                     cli_format("On %s it passes as given, but fails %s.", on->name, one->change));
    }
    if (has_failed(status) && !cures)
        conclude(self, cli_format("On %s no single change of option makes it pass.", on->name));
    variants_free(variants, count);
    return status;
}

static void run_all(table *self, const agate_device_options *base, const drivers *found) {
    agate_status statuses[MAX_DRIVERS];
    bool any_fails = false;
    for (size_t i = 0; i < found->matching; i++) {
        statuses[i] = run_driver(self, *base, &found->items[i]);
        any_fails |= has_failed(statuses[i]);
    }
    for (size_t i = 0; any_fails && i < found->matching; i++)
        if (statuses[i] == AGATE_OK)
            conclude(self, cli_format("The failure goes away on another driver: %s.",
                                      found->items[i].name));
}

static void print_heading(const char *path, const agate_device_options *base) {
    char *arguments = options_as_text(base);
    printf(
        "Agate %s replaying %s%s%s\n\n| Driver | Options | Result | Detail |\n|---|---|---|---|\n",
        AGATE_PROGRAM_VERSION, basename(path), *arguments ? " with " : "", arguments);
    free(arguments);
}

static void print_conclusions(const table *self) {
    printf("\n%zu passed, %zu failed", self->passed, self->failed);
    if (self->not_run)
        printf(", %zu could not be run", self->not_run);
    puts(json_array_size(self->conclusions) ? "\n" : "");
    size_t i;
    json_t *line;
    json_array_foreach(self->conclusions, i, line) printf("- %s\n", json_string_value(line));
}

static int run(const cli_invocation *invocation, agate_error *error) {
    table self = {.path = invocation->operands.items[0], .json = invocation->json};
    agate_device_options base = invocation->device;
    capture_file *file;
    drivers found;
    if (trial_check_options(&base, error) || open_capture(self.path, &file, error))
        return error->status;
    adopt_recorded_options(file, &base);
    capture_close(file);
    if (drivers_find(&base, &found, error))
        return error->status;

    self.rows = json_array();
    self.conclusions = json_array();
    if (!self.json)
        print_heading(self.path, &base);
    run_all(&self, &base, &found);
    agate_status status = self.failed ? AGATE_WRONG_RESULT : AGATE_OK;
    if (!self.failed && !self.passed)
        status = agate_fail(error, AGATE_BAD_INPUT, "%s", self.why_not.message);
    else if (self.json)
        cli_print_json(json_pack("{s:i, s:O, s:O}", "status", status, "rows", self.rows,
                                 "conclusions", self.conclusions));
    else
        print_conclusions(&self);
    json_decref(self.rows);
    json_decref(self.conclusions);
    drivers_free(&found);
    return status;
}

const cli_command matrix_command = {
    .name = "matrix",
    .operands = "FILE",
    .summary = "Replay a capture on each driver, with each validation mode and translation option",
    .example = "agate matrix crash.capture --no-workarounds",
    .min_operands = 1,
    .max_operands = 1,
    .runs_work = true,
    .run = run,
};
