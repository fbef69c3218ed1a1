#include "runtime/record/recording.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "runtime/core/array.h"
#include "runtime/image/picture.h"
#include "runtime/memory/memory.h"
#include "runtime/record/journal.h"
#include "runtime/record/shadow.h"

static void write_origin(agate_device *device, capture_writer *writer, uint64_t flags) {
    const agate_device_options *options = &device->options;
    char maker[sizeof device->vk.name + 64];
    int length = snprintf(maker, sizeof maker, "Agate %s on %s", AGATE_VERSION, device->vk.name);
    flags |= (options->exact ? CAPTURE_EXACT : 0) | (options->wide_lanes ? CAPTURE_WIDE_LANES : 0) |
             (options->no_workarounds || options->skipped_workaround ? CAPTURE_NO_WORKAROUNDS : 0);
    double milliseconds = options->timeout_seconds * 1e3;
    capture_add(
        writer,
        &(capture_record){CAPTURE_ORIGIN,
                          .origin = {flags, milliseconds < UINT32_MAX ? (uint64_t)milliseconds : 0,
                                     device->frames},
                          .data = maker, .size = (size_t)length});
}

/* A capture starts from the guest's bytes alone, so host images give theirs up first. */
static bool start(agate_device *device) {
    if (!memory_settle(device, 0, UINT64_MAX, NULL) || !memory_finish(device))
        return false;
    write_origin(device, device->capture, 0);
    journal_write_queues(device, device->capture, false);
    shadow_write_layout(device, device->capture);
    memory_new_epoch(device);
    device->recording = true;
    return true;
}

bool recording_create(agate_device *device) {
    const char *path = device->options.capture_path;
    if (!path)
        return true;
    struct stat existing;
    if (lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return device_fail(device, AGATE_BAD_INPUT, "%s: a capture can replace only a regular file",
                           path);
    capture_error error;
    device->capture = capture_create(path, &error);
    if (!device->capture)
        return device_fail(device, AGATE_BAD_INPUT, "%s", error.message);
    return device->options.capture_first_frame || start(device);
}

void recording_settle(agate_device *device) {
    if (!device_failed(device) && memory_finish(device))
        shadow_write_results(device);
    if (capture_problem(device->capture))
        device_fail(device, AGATE_BAD_INPUT, "%s", capture_problem(device->capture));
}

/* Returns the writer, which the caller ends. */
static capture_writer *stop(agate_device *device) {
    capture_writer *writer = device->capture;
    device->capture = NULL;
    device->recording = false;
    if (writer)
        shadow_destroy(device);
    return writer;
}

static agate_status finish(agate_device *device, agate_error *error) {
    if (device->recording)
        recording_settle(device);
    if (!device->capture)
        return AGATE_OK;
    if (device_failed(device))
        return agate_device_status(device, error);
    capture_error problem;
    if (device->recording)
        return capture_finish(stop(device), &problem)
                   ? AGATE_OK
                   : agate_fail(error, AGATE_BAD_INPUT, "%s", problem.message);
    capture_discard(stop(device));
    return agate_fail(error, AGATE_BAD_INPUT,
                      "%s: not written; the guest ended after %" PRIu64
                      " frames, before the first to be captured",
                      device->options.capture_path, device->frames);
}

agate_status agate_finish_capture(agate_device *device, agate_error *error) {
    device_lock(device);
    agate_status status = finish(device, error);
    device_unlock(device);
    return status;
}

/* Bringing the picture's bytes home makes them results, which a replay then checks. */
static void write_frame(agate_device *device, const agate_frame *frame) {
    struct surface surface;
    if (frame_surface(frame, &surface, NULL) != AGATE_OK)
        return;
    uint64_t size = surface_size(&surface, 1);
    recording_settle(device);
    memory_new_epoch(device);
    shadow_examine_range(device, surface.base, size);
    if (!memory_settle(device, surface.base, size, NULL))
        return;
    recording_settle(device);
    capture_add(
        device->capture,
        &(capture_record){CAPTURE_FRAME,
                          .frame = {frame->address, frame->width, frame->height, frame->pitch,
                                    frame->swizzle_mode, frame->colour_info}});
}

agate_status agate_end_frame(agate_device *device, const agate_frame *shown, agate_error *error) {
    const agate_device_options *options = &device->options;
    if (!options->capture_path)
        return AGATE_OK;
    agate_status status = AGATE_OK;
    agate_error problem;
    device_lock(device);
    if (device->recording && shown)
        write_frame(device, shown);
    else if (device->recording)
        capture_add(device->capture, &(capture_record){.kind = CAPTURE_FRAME});
    device->frames++;
    if (device->capture && device->frames == options->capture_first_frame)
        start(device);
    else if (device->frames == (uint64_t)options->capture_first_frame + options->capture_frames)
        status = finish(device, &problem);
    if (status)
        device_fail(device, status, "%s", problem.message);
    device_unlock(device);
    return device_failed(device) ? agate_device_status(device, error) : AGATE_OK;
}

static bool finish_with_report(capture_writer *writer, agate_status status, const char *report,
                               capture_error *error) {
    capture_add(writer, &(capture_record){CAPTURE_FAILURE, .failure.status = status, .data = report,
                                          .size = strlen(report)});
    return capture_finish(writer, error);
}

const char *recording_save_failure(agate_device *device, const char *report, const char *spare_path,
                                   capture_error *error) {
    *error = (capture_error){0};
    agate_status status = device->failure.status;
    bool was_recording = device->recording;
    capture_writer *writer = stop(device);
    uint64_t epoch, batch;
    if (was_recording && !capture_problem(writer))
        return finish_with_report(writer, status, report, error) ? device->options.capture_path
                                                                 : NULL;
    if (writer)
        capture_discard(writer);
    if (!spare_path || !journal_start(device, &epoch, &batch) ||
        !(writer = capture_create(spare_path, error)))
        return NULL;
    write_origin(device, writer, CAPTURE_AFTERWARDS);
    journal_write_queues(device, writer, true);
    shadow_write_layout(device, writer);
    if (!shadow_write_used_pages(device, writer, epoch, batch)) {
        capture_discard(writer);
        snprintf(error->message, sizeof error->message,
                 "the work may use over 1 GiB of memory; run again with --capture");
        return NULL;
    }
    journal_write_entries(device, writer);
    return finish_with_report(writer, status, report, error) ? spare_path : NULL;
}
