#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "captures/reducer.h"
#include "captures/replayer.h"
#include "captures/variants.h"
#include "files.h"

#define QUICK_TIMEOUT_SECONDS 0.25
#define LARGEST_OUTPUT ((size_t)1 << 36)

typedef struct settings {
    const char *output;
    const char *export;
    bool quiet;
} settings;

static const cli_option options[] = {
    {"output", CLI_TEXT, offsetof(settings, output), "FILE", .help = "Write the small capture here",
     .letter = 'o'},
    {"export", CLI_TEXT, offsetof(settings, export), "FOLDER",
     .help = "Also write it as SPIR-V and a C program that needs only Vulkan"},
    {"quiet", CLI_FLAG, offsetof(settings, quiet), .help = "Show no progress"},
    {0},
};

typedef struct job {
    const settings *chosen;
    const char *path;
    capture_file *file;
    agate_device_options given;
    drivers found;
    variant variants[MAX_VARIANTS];
    size_t variant_count;
    agate_device_options passing;
    const char *contrast; /* What `passing` changes, or NULL if nothing passes. */
    trial failure, again;
    char *scratch;
    char *recorded;
    reduction how;
} job;

static void say(const job *self, const char *title, const char *text) {
    if (!self->chosen->quiet)
        fprintf(stderr, "%-22s %s\n", title, text);
}

static bool passes(job *self, const agate_device_options *tried, const char *contrast) {
    trial ran = trial_run(self->path, tried, NULL, 0);
    trial_free(&ran);
    if (ran.status)
        return false;
    self->passing = *tried;
    self->contrast = contrast;
    self->how.patience += 10 * ran.seconds;
    return true;
}

/* Another driver comes first: that is the difference which a driver's vendor wants to see. */
static void find_contrast(job *self) {
    agate_device_options tried = self->how.failing;
    /* Faults and endless loops are the guest's own doing, wherever it runs. */
    if (*trial_text(&self->failure, "instruction", "text") && self->failure.status != AGATE_HANG)
        return;
    for (size_t i = 1; i < self->found.count; i++) {
        tried.device = self->found.items[i].name;
        if (passes(self, &tried, tried.device))
            return;
    }
    self->variant_count = variants_make(&self->how.failing, &self->found.items[0], self->variants);
    for (const variant *one = self->variants; one < self->variants + self->variant_count; one++)
        if (one->kind != VARIANT_VALIDATION && passes(self, &one->options, one->change))
            return;
}

/* Every trial of a hang lasts as long as the timeout, so a short one is tried first. A trial of
 * anything else is not worth the whole timeout when dropping something has made it hang. */
static double trial_timeout(const job *self, bool quick) {
    const char *kind = trial_text(&self->failure, "kind", NULL);
    bool waits = self->failure.status == AGATE_HANG && strcmp(kind, "crash") != 0 &&
                 strcmp(kind, "device-lost") != 0;
    double brief = waits ? QUICK_TIMEOUT_SECONDS : 1 + 2 * self->failure.seconds;
    double whole = self->given.timeout_seconds;
    return quick && (!whole || brief < whole) ? brief : whole;
}

/* Leaves the result in `scratch`, and says whether it fails with the options as given. */
static agate_status shrink(job *self, bool quick, bool *holds, agate_error *error) {
    reduction *how = &self->how;
    how->failing.timeout_seconds = trial_timeout(self, quick);
    how->patience = 60 + 10 * self->failure.seconds;
    variants_free(self->variants, self->variant_count);
    self->variant_count = 0;
    self->contrast = NULL;
    find_contrast(self);
    how->passing = self->contrast ? &self->passing : NULL;
    if (self->contrast)
        say(self, "and must still pass:", self->contrast);

    draft work;
    draft_open(self->file, &work);
    agate_status status = reduce_draft(how, &work, error);
    draft_free(&work);
    trial last = status ? (trial){0} : trial_run(self->scratch, &self->given, NULL, 0);
    *holds = !status && reduction_matches(how, &last);
    trial_free(&last);
    return status;
}

/* Recording the result afresh gives it its shaders' new hashes and its own report. That would make
 * a wrong result the right one, so those stay as they are. */
static const char *record_again(job *self) {
    if (self->failure.status == AGATE_WRONG_RESULT)
        return self->scratch;
    char *argument = cli_format("--capture=%s", self->recorded);
    trial ran = trial_run(self->scratch, &self->given, (const char *[]){argument, NULL}, 0);
    trial_free(&ran);
    free(argument);
    ran = trial_run(self->recorded, &self->given, NULL, 0);
    bool same = reduction_matches(&self->how, &ran);
    trial_free(&ran);
    return same ? self->recorded : self->scratch;
}

static agate_status export(const job *self, agate_error *error) {
    const char *folder = self->chosen->export;
    char *argument = cli_format("--export=%s", folder);
    char *program = cli_format("%s/%s", folder, AGATE_EXPORTED_PROGRAM);
    unlink(program);
    trial ran = trial_run(self->chosen->output, &self->given, (const char *[]){argument, NULL}, 0);
    agate_status status = AGATE_OK;
    if (access(program, R_OK) != 0)
        status = agate_fail(error, AGATE_BAD_INPUT, "%s is written, but not exported: %s",
                            self->chosen->output,
                            ran.status == AGATE_BAD_INPUT
                                ? trial_text(&ran, "error", NULL)
                                : "it fails before a dispatch or a plain draw reaches the driver");
    trial_free(&ran);
    free(program);
    free(argument);
    return status;
}

static agate_status summarise(const job *self, bool json, agate_error *error) {
    capture_file *small;
    if (open_capture(self->chosen->output, &small, error))
        return error->status;
    draft left;
    draft_open(small, &left);
    draft_find_shaders(&left);
    json_int_t packets = 0, work = 0, instructions = 0,
               pages = (json_int_t)capture_page_count(small);
    for (const draft_record *item = left.records; item < left.records + left.count; item++) {
        packets += item->record.kind == CAPTURE_PACKET;
        work += packet_draws(&item->record) || packet_dispatches(&item->record);
    }
    for (size_t i = 0; i < left.shader_count; i++)
        instructions += (json_int_t)left.shaders[i].code.count;
    if (json)
        cli_print_json(json_pack("{s:i, s:o, s:I, s:I, s:I, s:I, s:I, s:O}", "status", AGATE_OK,
                                 "output", cli_json_text(self->chosen->output), "packets", packets,
                                 "draws_and_dispatches", work, "instructions", instructions,
                                 "pages", pages, "trials", (json_int_t)self->how.trials, "failure",
                                 self->failure.report));
    else
        printf("%s: %lld packets, %lld draws and dispatches, %lld instructions, %lld pages\n",
               self->chosen->output, packets, work, instructions, pages);
    draft_free(&left);
    capture_close(small);
    return AGATE_OK;
}

static agate_status reproduce(job *self, agate_error *error) {
    self->failure = trial_run(self->path, &self->given, NULL, 0);
    if (self->failure.status == AGATE_BAD_INPUT)
        return agate_fail(error, AGATE_BAD_INPUT, "%s", trial_text(&self->failure, "error", NULL));
    if (!self->failure.status)
        return agate_fail(error, AGATE_WRONG_RESULT,
                          "%s does not fail on %s with these options, so there is nothing to "
                          "reduce; `agate matrix` looks for some that do",
                          self->path, self->given.device);
    char *summary = trial_summary(&self->failure);
    say(self, "it must still fail:", summary);
    free(summary);
    self->again = trial_run(self->path, &self->given, NULL, 0);
    self->how = (reduction){.scratch_path = self->scratch,
                            .failing = self->given,
                            .failure = &self->failure,
                            .again = &self->again,
                            .quiet = self->chosen->quiet};
    return reduction_matches(&self->how, &self->again)
               ? AGATE_OK
               : agate_fail(error, AGATE_WRONG_RESULT, "%s does not fail the same way twice",
                            self->path);
}

static agate_status reduce(job *self, bool json, agate_error *error) {
    bool holds = false;
    if (reproduce(self, error) || shrink(self, true, &holds, error))
        return error->status;
    if (!holds) {
        say(self, "starting again:", "the result does not fail with the whole timeout");
        if (shrink(self, false, &holds, error))
            return error->status;
    }
    if (!holds)
        return agate_fail(error, AGATE_WRONG_RESULT, "%s does not fail the same way every time",
                          self->path);
    file_bytes result;
    agate_status status = file_read(record_again(self), LARGEST_OUTPUT, &result, error);
    if (!status)
        status = file_write(self->chosen->output, result.bytes, result.size, error);
    free(result.bytes);
    if (!status && self->chosen->export)
        status = export(self, error);
    return status ? status : summarise(self, json, error);
}

/* Candidates lie beside the output, which shows at once whether that can be written. */
static agate_status make_scratch(job *self, agate_error *error) {
    self->scratch = cli_format("%s.%d.trial", self->chosen->output, getpid());
    self->recorded = cli_format("%s.%d.last", self->chosen->output, getpid());
    FILE *probe = fopen(self->scratch, "wxe");
    if (!probe)
        return agate_fail(error, AGATE_BAD_INPUT, "%s: %s", self->chosen->output, strerror(errno));
    fclose(probe);
    return AGATE_OK;
}

static int run(const cli_invocation *invocation, agate_error *error) {
    job self = {.chosen = invocation->settings,
                .path = invocation->operands.items[0],
                .given = invocation->device};
    if (!self.chosen->output)
        return agate_fail(error, AGATE_BAD_INPUT, "reduce needs -o FILE for the small capture");
    if (trial_check_options(&self.given, error) || open_capture(self.path, &self.file, error))
        return error->status;
    adopt_recorded_options(self.file, &self.given);
    agate_status status = file_check_distinct(self.path, self.chosen->output, error);
    if (!status)
        status = drivers_find(&self.given, &self.found, error);
    if (!status && !(status = make_scratch(&self, error))) {
        self.given.device = self.found.items[0].name;
        status = reduce(&self, invocation->json, error);
        unlink(self.scratch);
        unlink(self.recorded);
    }
    free(self.scratch);
    free(self.recorded);
    trial_free(&self.failure);
    trial_free(&self.again);
    variants_free(self.variants, self.variant_count);
    drivers_free(&self.found);
    capture_close(self.file);
    return status;
}

const cli_command reduce_command = {
    .name = "reduce",
    .operands = "FILE -o OUT",
    .summary = "Shrink a failing capture to the least that fails the same way",
    .example = "agate reduce crash.capture --no-workarounds -o small.capture --export vendor",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .settings_size = sizeof(settings),
    .runs_work = true,
    .run = run,
};
