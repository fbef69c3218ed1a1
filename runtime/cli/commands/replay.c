#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "captures/replayer.h"
#include "files.h"

enum {
    DEFAULT_TOLERANCE = 1
};

typedef struct settings {
    uint32_t until;
    const char *screenshot;
    const char *frames;
    const char *targets;
    const char *export;
    uint32_t tolerance;
    bool strict;
    bool no_exact;
} settings;

static const cli_option options[] = {
    {"until", CLI_NUMBER, offsetof(settings, until), "N",
     .help = "Stop after this packet, as agate info numbers them", .minimum = 1},
    {"screenshot", CLI_TEXT, offsetof(settings, screenshot), "FILE.png",
     .help = "Write the last frame, or else the first colour target"},
    {"dump-frames", CLI_TEXT, offsetof(settings, frames), "FOLDER",
     .help = "Write every frame as a PNG"},
    {"dump-targets", CLI_TEXT, offsetof(settings, targets), "FOLDER",
     .help = "Write the targets that are bound at the end as PNGs"},
    {"export", CLI_TEXT, offsetof(settings, export), "FOLDER",
     .help = "Write the last draw or dispatch as a plain Vulkan program"},
    {"tolerance", CLI_NUMBER, offsetof(settings, tolerance), "PERCENT",
     .help = "Pixels that may differ by more than rounding (default 1)", .minimum = 1},
    {"strict", CLI_FLAG, offsetof(settings, strict),
     .help = "Allow for no rounding, even on another driver"},
    {"no-exact", CLI_FLAG, offsetof(settings, no_exact),
     .help = "Run without --exact, though it was recorded with it"},
    {0},
};

typedef struct session {
    const settings *chosen;
    capture_file *file;
    capture_record origin;
    agate_device *device;
    agate_picture last_frame;
    replay_outcome outcome;
} session;

static agate_status write_into(const char *folder, char *name, const agate_picture *picture,
                               agate_error *error) {
    char *path = cli_format("%s/%s.png", folder, name);
    agate_status status =
        mkdir(folder, 0777) == 0 || errno == EEXIST
            ? file_write_png(path, picture, error)
            : agate_fail(error, AGATE_BAD_INPUT, "%s: %s", folder, strerror(errno));
    free(path);
    free(name);
    return status;
}

static agate_status show(void *context, uint64_t number, const agate_frame *frame,
                         agate_error *error) {
    session *self = context;
    free(self->last_frame.pixels);
    if (agate_read_picture(self->device, frame, &self->last_frame, error))
        return error->status;
    if (!self->chosen->frames)
        return AGATE_OK;
    return write_into(self->chosen->frames,
                      cli_format("frame-%05" PRIu64, self->origin.origin.first_frame + number),
                      &self->last_frame, error);
}

static agate_status dump_targets(session *self, agate_error *error) {
    agate_status status = AGATE_OK;
    bool any = false;
    for (uint32_t i = 0; !status && self->outcome.last_queue && i <= AGATE_DEPTH_TARGET; i++) {
        agate_picture picture;
        status = agate_read_target(self->outcome.last_queue, i, &picture, error);
        any |= picture.pixels != NULL;
        if (picture.pixels)
            status = write_into(self->chosen->targets,
                                cli_format(i == AGATE_DEPTH_TARGET ? "depth" : "colour-%u", i),
                                &picture, error);
        free(picture.pixels);
    }
    return status || any
               ? status
               : agate_fail(error, AGATE_BAD_INPUT,
                            "no target is bound at the end; give --until a draw's number");
}

static agate_status write_pictures(session *self, agate_error *error) {
    const settings *chosen = self->chosen;
    if (chosen->targets && dump_targets(self, error))
        return error->status;
    if (!chosen->screenshot)
        return AGATE_OK;
    agate_picture *picture = &self->last_frame;
    if (!picture->pixels && self->outcome.last_queue &&
        agate_read_target(self->outcome.last_queue, 0, picture, error))
        return error->status;
    if (!picture->pixels)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "%s: not written; there is no frame, and no target is bound at the end",
                          chosen->screenshot);
    return file_write_png(chosen->screenshot, picture, error);
}

/* The same release, driver and options owe the same bits. */
static bool differs_from_origin(const session *self, const agate_device_options *used) {
    char *maker =
        cli_format("Agate %s on %s", AGATE_PROGRAM_VERSION, agate_device_name(self->device));
    uint64_t flags = self->origin.origin.flags;
    bool same = strlen(maker) == self->origin.size &&
                memcmp(maker, self->origin.data, self->origin.size) == 0 &&
                used->exact == !!(flags & CAPTURE_EXACT) &&
                used->wide_lanes == !!(flags & CAPTURE_WIDE_LANES);
    free(maker);
    return !same;
}

static json_t *json_outcome(const session *self, agate_status status, const agate_error *error) {
    const replay_outcome *outcome = &self->outcome;
    const likeness *results = &outcome->results;
    json_t *report = status ? cli_json_failure(status, error) : json_pack("{s:i}", "status", 0);
    if (status == AGATE_WRONG_RESULT)
        json_object_set_new(report, "kind",
                            json_string(outcome->mismatched ? "wrong-result" : "validation"));
    if (status == AGATE_WRONG_RESULT && outcome->mismatched)
        json_object_set_new(report, "mismatch",
                            json_pack("{s:I, s:o, s:o, s:o}", "record",
                                      (json_int_t)outcome->first.record, "address",
                                      json_sprintf("0x%" PRIx64, outcome->first.address),
                                      "recorded", json_sprintf("0x%08x", outcome->first.recorded),
                                      "found", json_sprintf("0x%08x", outcome->first.found)));
    if (status <= AGATE_WRONG_RESULT)
        json_object_update_new(report, json_pack("{s:o, s:I, s:I, s:{s:I, s:I, s:I}}", "device",
                                                 cli_json_text(agate_device_name(self->device)),
                                                 "packets", (json_int_t)outcome->packets, "frames",
                                                 (json_int_t)outcome->frames, "words", "checked",
                                                 (json_int_t)results->checked, "rounded",
                                                 (json_int_t)results->rounded, "different",
                                                 (json_int_t)results->wrong));
    return report;
}

static void summarise(const session *self) {
    const replay_outcome *outcome = &self->outcome;
    const likeness *results = &outcome->results;
    printf("%" PRIu64 " packets and %" PRIu64 " frames on %s\n", outcome->packets, outcome->frames,
           agate_device_name(self->device));
    if (!results->checked)
        puts("no results to check");
    else if (!results->rounded && !results->wrong)
        printf("all %" PRIu64 " words of results match\n", results->checked);
    else
        printf("results match: of %" PRIu64 " words, %" PRIu64 " differ by rounding and %" PRIu64
               " by more\n",
               results->checked, results->rounded, results->wrong);
    capture_record failure;
    if (!self->chosen->until && capture_find(self->file, CAPTURE_FAILURE, &failure))
        printf("the recorded failure did not happen again%s\n",
               self->origin.origin.flags & CAPTURE_NO_WORKAROUNDS
                   ? "; it was recorded with --no-workarounds"
                   : "");
}

static agate_status check_export(const char *folder, agate_error *error) {
    char *program = folder ? cli_format("%s/%s", folder, AGATE_EXPORTED_PROGRAM) : NULL;
    bool missing = program && file_check_regular(program, NULL);
    free(program);
    return missing ? agate_fail(error, AGATE_BAD_INPUT,
                                "nothing is exported: the last work is not a dispatch, nor a draw "
                                "that needs only a vertex and a pixel shader")
                   : AGATE_OK;
}

static agate_status play(session *self, const agate_device_options *used, agate_error *error) {
    const settings *chosen = self->chosen;
    replay_options how = {.until = chosen->until,
                          .allow_rounding = !chosen->strict && differs_from_origin(self, used),
                          .tolerance = chosen->tolerance ? chosen->tolerance : DEFAULT_TOLERANCE,
                          .show = chosen->frames || chosen->screenshot ? show : NULL,
                          .context = self};
    agate_status status = replay_capture(self->file, self->device, &how, &self->outcome, error);
    if (!status && self->outcome.packets < chosen->until)
        return agate_fail(error, AGATE_BAD_INPUT, "--until %u is past the last packet, %" PRIu64,
                          chosen->until, self->outcome.packets);
    /* Pictures show what a wrong result looks like, but their own failure must not hide it. */
    agate_error later;
    if (status == AGATE_WRONG_RESULT)
        write_pictures(self, &later);
    if (status)
        return status;
    if (write_pictures(self, error) || check_export(chosen->export, error) ||
        agate_finish_capture(self->device, error))
        return error->status;
    return agate_device_status(self->device, error);
}

static int run(const cli_invocation *invocation, agate_error *error) {
    const char *path = invocation->operands.items[0];
    session self = {.chosen = invocation->settings};
    agate_device_options used = invocation->device;
    const char *outputs[] = {used.capture_path, used.renderdoc_path, self.chosen->screenshot};
    for (size_t i = 0; i < CLI_COUNT(outputs); i++)
        if (outputs[i] && file_check_distinct(path, outputs[i], error))
            return error->status;
    if (open_capture(path, &self.file, error))
        return error->status;
    capture_find(self.file, CAPTURE_ORIGIN, &self.origin);
    adopt_recorded_options(self.file, &used);
    used.exact &= !self.chosen->no_exact;
    used.failure_folder = NULL; /* The file is the capture of any failure. */
    used.export_folder = self.chosen->export;

    agate_status status = agate_device_create(&used, &self.device, error);
    if (!status) {
        status = play(&self, &used, error);
        if (status == AGATE_BAD_INPUT && !strstr(error->message, path))
            cli_blame(error, path);
        if (invocation->json) {
            cli_print_json(json_outcome(&self, status, error));
            error->message[0] = '\0';
        } else if (!status) {
            summarise(&self);
        }
    }
    agate_device_destroy(self.device);
    capture_close(self.file);
    free(self.last_frame.pixels);
    return status;
}

const cli_command replay_command = {
    .name = "replay",
    .operands = "FILE",
    .summary = "Run a capture, and check it against its recorded results",
    .example = "agate replay frame.capture --device nvidia --screenshot frame.png",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .settings_size = sizeof(settings),
    .runs_work = true,
    .run = run,
};
