#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "kernels/launch.h"

typedef struct settings {
    const char *filter;
    bool no_exact;
    bool verbose;
} settings;

static const cli_option options[] = {
    {"no-exact", CLI_FLAG, offsetof(settings, no_exact),
     .help = "Use the host's own float operations; --exact is the default here"},
    {"filter", CLI_TEXT, offsetof(settings, filter), "TEXT",
     .help = "Only the runs with this in their name"},
    {"verbose", CLI_FLAG, offsetof(settings, verbose), .help = "List passing runs too",
     .letter = 'v'},
    {0},
};

typedef struct suite {
    const settings *chosen;
    agate_device_options device;
    launcher launcher; /* Opened for the first run, and again after work fails. */
    json_t *rows;      /* NULL prints text. */
    size_t passed;
    size_t failed;
    agate_status worst;
    agate_error validation; /* The first validation error. */
} suite;

static json_t *json_row(const char *path, const case_run *run, const agate_error *result) {
    json_t *row = json_pack("{s:o, s:s*, s:i}", "file", cli_json_text(path), "name",
                            run ? run->name : NULL, "status", result->status);
    if (result->status)
        json_object_update_new(row, cli_json_failure(result->status, result));
    return row;
}

/* `run` is NULL for a file that could not be read, which counts as one failure. */
static void record(suite *self, const char *path, const case_run *run, const agate_error *result) {
    *(result->status ? &self->failed : &self->passed) += 1;
    self->worst = MAX(self->worst, result->status);
    if (self->rows)
        json_array_append_new(self->rows, json_row(path, run, result));
    else if (!run)
        fprintf(stderr, "agate: %s\n", result->message);
    else if (result->status)
        printf("FAIL %s: %s: %s\n", path, run->name, result->message);
    else if (self->chosen->verbose)
        printf("pass %s: %s\n", path, run->name);
    fflush(stdout);
}

static void close_device(suite *self) {
    agate_error last;
    if (self->launcher.device && !self->validation.status &&
        agate_device_status(self->launcher.device, &last) == AGATE_WRONG_RESULT)
        self->validation = last;
    if (self->launcher.device && !self->launcher.stopped &&
        agate_finish_capture(self->launcher.device, &last))
        record(self, self->device.capture_path, NULL, &last);
    agate_device_destroy(self->launcher.device);
    self->launcher = (launcher){0};
}

/* Fails only when there is no device to go on with. */
static agate_status run_one(suite *self, const char *path, const code_object *object,
                            const case_run *run, agate_error *error) {
    if (!self->launcher.device && launcher_open(&self->launcher, &self->device, error))
        return error->status;
    agate_error result = {0};
    result.status = launcher_run(&self->launcher, object, run, &result);
    record(self, path, run, &result);
    if (self->launcher.stopped) {
        close_device(self);
        /* The next device must not replace the recording of this failure. */
        self->device.capture_path = NULL;
        self->device.renderdoc_path = NULL;
    }
    return AGATE_OK;
}

static agate_status read_code(const char *case_path, const char *name, code_object *object,
                              agate_error *error) {
    const char *slash = strrchr(case_path, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - case_path) : 0;
    char *path = cli_format("%.*s%s", folder_length, case_path, name);
    agate_status status = code_object_read(path, object, error);
    if (!status && object->kernel_count == 0)
        status = agate_fail(error, AGATE_BAD_INPUT, "%s: not a code object with a kernel", path);
    free(path);
    return status ? cli_blame(error, case_path) : AGATE_OK;
}

static agate_status run_file(suite *self, const char *path, agate_error *error) {
    case_file file;
    code_object object = {0};
    agate_error problem;
    agate_status status = AGATE_OK;
    if (case_file_read(path, &file, &problem) || read_code(path, file.code, &object, &problem)) {
        record(self, path, NULL, &problem);
    } else {
        const char *filter = self->chosen->filter;
        for (size_t i = 0; !status && i < file.run_count; i++)
            if (!filter || strstr(file.runs[i].name, filter))
                status = run_one(self, path, &object, &file.runs[i], error);
    }
    code_object_free(&object);
    case_file_free(&file);
    return status;
}

static agate_status summarise(suite *self) {
    const char *validation = self->validation.status ? self->validation.message : NULL;
    agate_status status = MAX(self->worst, self->validation.status);
    if (self->rows) {
        cli_print_json(json_pack("{s:i, s:I, s:I, s:o*, s:O}", "status", status, "passed",
                                 (json_int_t)self->passed, "failed", (json_int_t)self->failed,
                                 "error", validation ? cli_json_text(validation) : NULL, "runs",
                                 self->rows));
        return status;
    }
    if (validation)
        fprintf(stderr, "agate: %s\n", validation);
    printf("%zu passed, %zu failed\n", self->passed, self->failed);
    return status;
}

static int run(const cli_invocation *invocation, agate_error *error) {
    suite self = {
        .chosen = invocation->settings,
        .device = invocation->device,
        .rows = invocation->json ? json_array() : NULL,
    };
    self.device.exact = !self.chosen->no_exact;
    agate_status status = AGATE_OK;
    for (size_t i = 0; !status && i < invocation->operands.count; i++)
        status = run_file(&self, invocation->operands.items[i], error);
    close_device(&self);
    if (!status && self.passed + self.failed == 0)
        status =
            agate_fail(error, AGATE_BAD_INPUT, "no run has '%s' in its name", self.chosen->filter);
    if (!status)
        status = summarise(&self);
    json_decref(self.rows);
    return status;
}

const cli_command dispatch_command = {
    .name = "dispatch",
    .operands = "CASE.json...",
    .summary = "Run compute kernels and check their results",
    .example = "agate dispatch cases/*.json --validate",
    .min_operands = 1,
    .max_operands = CLI_ANY,
    .options = options,
    .settings_size = sizeof(settings),
    .runs_work = true,
    .run = run,
};
