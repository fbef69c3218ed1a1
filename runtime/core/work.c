#include "runtime/core/work.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/array.h"
#include "runtime/core/report.h"

/* Shared by the draws of one marker. */
struct markers {
    size_t users;
    char text[];
};

struct logged_work {
    struct work work;
    struct markers *markers;
    uint64_t serial;
};

/* What the GPU tells the host. */
struct mailbox {
    agate_fault_record fault;
    uint32_t breadcrumb; /* All work with a lower id has finished. */
};

struct work_log {
    struct gpu_buffer buffer;
    volatile struct mailbox *mailbox;
    /* Unfinished work, oldest first, after the last finished one if `has_finished`. */
    ARRAY(struct logged_work) entries;
    bool has_finished;
    uint32_t first_id;
    uint32_t breadcrumb; /* The last one recorded. */
    work_miss_handler *on_miss;
};

bool work_create(agate_device *device) {
    struct work_log *log = device->work = device_calloc(device, 1, sizeof *log);
    if (!log || !gpu_buffer_create(device, MEMORY_READBACK, sizeof(struct mailbox), "fault record",
                                   &log->buffer))
        return false;
    log->mailbox = memset(log->buffer.bytes, 0, sizeof(struct mailbox));
    return true;
}

static void forget(struct work_log *log, size_t count) {
    if (!count)
        return;
    struct logged_work *entries = log->entries.items;
    for (size_t i = 0; i < count; i++)
        if (entries[i].markers && --entries[i].markers->users == 0)
            free(entries[i].markers);
    log->entries.count -= count;
    memmove(entries, entries + count, log->entries.count * sizeof *entries);
    log->first_id += (uint32_t)count * WORK_MAX_SHADERS;
}

void work_destroy(agate_device *device) {
    struct work_log *log = device->work;
    if (!log)
        return;
    forget(log, log->entries.count);
    gpu_buffer_destroy(device, &log->buffer);
    free(log->entries.items);
    free(log);
    device->work = NULL;
}

uint32_t work_next_id(const agate_device *device) {
    return device->work->first_id + (uint32_t)device->work->entries.count * WORK_MAX_SHADERS;
}

static struct markers *share_markers(agate_device *device, const char *text) {
    const struct work_log *log = device->work;
    if (!text || !*text)
        return NULL;
    struct markers *markers =
        log->entries.count ? log->entries.items[log->entries.count - 1].markers : NULL;
    if (!markers || strcmp(markers->text, text) != 0) {
        size_t size = strlen(text) + 1;
        markers = device_calloc(device, 1, sizeof *markers + size);
        if (!markers)
            return NULL;
        memcpy(markers->text, text, size);
    }
    markers->users++;
    return markers;
}

void work_begin(agate_device *device, const struct work *work) {
    struct markers *markers = share_markers(device, work->markers);
    struct logged_work *entry = ARRAY_PUSH(device, device->work->entries);
    if (entry) {
        *entry = (struct logged_work){*work, markers, device->recorder.serial};
        entry->work.markers = markers ? markers->text : NULL;
    }
    if (device->vk.labels)
        recorder_begin_label(device, "%s%s%s at 0x%" PRIx64, markers ? markers->text : "",
                             markers ? ": " : "", work->packet, work->packet_address);
}

void work_end(agate_device *device) {
    recorder_end_label(device);
}

VkDeviceAddress work_fault_record(const agate_device *device) {
    return device->work->buffer.address + offsetof(struct mailbox, fault);
}

void work_set_miss_handler(agate_device *device, work_miss_handler *handler) {
    device->work->on_miss = handler;
}

/* A barrier lies between any two of these writes, so one word does for all. */
void work_leave_breadcrumb(agate_device *device, VkCommandBuffer commands) {
    struct work_log *log = device->work;
    if (log->breadcrumb == work_next_id(device) || device->options.no_guards)
        return;
    log->breadcrumb = work_next_id(device);
    VkDeviceSize offset = offsetof(struct mailbox, breadcrumb);
    if (device->vk.features.buffer_marker)
        device->vk.CmdWriteBufferMarkerAMD(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                           log->buffer.buffer, offset, log->breadcrumb);
    else
        device->vk.CmdFillBuffer(commands, log->buffer.buffer, offset, sizeof log->breadcrumb,
                                 log->breadcrumb);
}

bool work_take_heartbeat(agate_device *device) {
    volatile agate_fault_record *record = &device->work->mailbox->fault;
    if (!record->looping)
        return false;
    record->looping = 0;
    return true;
}

void work_abort(agate_device *device) {
    struct work_log *log = device->work;
    /* Work goes on after the culprit has stopped, and so do breadcrumbs. */
    if (!log->mailbox->fault.abort)
        log->breadcrumb = log->mailbox->breadcrumb;
    log->mailbox->fault.abort = 1;
}

bool work_has_fault(const agate_device *device) {
    return device->work->mailbox->fault.kind != AGATE_FAULT_NONE;
}

/* ---- Reports ---- */

static size_t index_of(const struct work_log *log, uint32_t id) {
    return (id - log->first_id) / WORK_MAX_SHADERS;
}

static const struct work *work_at(const struct work_log *log, size_t index) {
    return index < log->entries.count ? &log->entries.items[index].work : NULL;
}

static void place_incident(const struct work_log *log, size_t index, struct incident *incident) {
    incident->on_gpu = true;
    incident->work = incident->first_unfinished = work_at(log, index);
    incident->last_finished = work_at(log, index - 1);
}

static const char *describe_fault(const agate_device *device, const agate_fault_record *record,
                                  char *cause, size_t size) {
    const uint32_t *words = record->words;
    switch (record->kind) {
    case AGATE_FAULT_READ:
    case AGATE_FAULT_WRITE: {
        const char *verb = record->kind == AGATE_FAULT_READ ? "read" : "write";
        snprintf(cause, size, "it %ss 0x%" PRIx64 ", which the GPU may not %s", verb,
                 record->detail, verb);
        return verb;
    }
    case AGATE_FAULT_ILLEGAL:
        snprintf(cause, size,
                 "the word 0x%08" PRIx64 " is no instruction of a user shader, or is not supported",
                 record->detail);
        return "illegal-instruction";
    case AGATE_FAULT_UNLINKED_CALL:
        snprintf(cause, size, "it jumps to 0x%" PRIx64 ", which was not linked", record->detail);
        return "unlinked-call";
    case AGATE_FAULT_DESCRIPTOR_MISS:
        snprintf(cause, size,
                 "it uses a descriptor that was not foreseen: %08x %08x %08x %08x %08x %08x %08x "
                 "%08x",
                 words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7]);
        return "descriptor-miss";
    case AGATE_FAULT_STOPPED:
        snprintf(cause, size, "its loop was still running after %g s",
                 device->options.timeout_seconds);
        return "endless-loop";
    default: snprintf(cause, size, "it trapped with code %" PRIu64, record->detail); return "trap";
    }
}

static void report_fault(agate_device *device) {
    const struct work_log *log = device->work;
    agate_fault_record record = log->mailbox->fault;
    char cause[200];
    struct incident incident = {
        .status = record.kind == AGATE_FAULT_STOPPED ? AGATE_HANG : AGATE_GUEST_FAULT,
        .kind = describe_fault(device, &record, cause, sizeof cause),
        .cause = cause,
        .instruction_offset = (int32_t)record.offset,
    };
    place_incident(log, index_of(log, record.work_id), &incident);
    uint32_t shader = record.work_id % WORK_MAX_SHADERS;
    if (incident.work && shader < incident.work->shader_count) {
        incident.shader = &incident.work->shaders[shader];
        incident.has_instruction = true;
    }
    report_incident(device, &incident);
}

/* With no word from a shader, the suspect is the first work that is not known to have finished. */
static void report_unfinished(agate_device *device, uint32_t breadcrumb, const char *kind,
                              const char *cause) {
    const struct work_log *log = device->work;
    size_t index = index_of(log, breadcrumb);
    if (index < log->has_finished || index > log->entries.count)
        index = log->has_finished;
    struct incident incident = {.status = AGATE_HANG, .kind = kind, .cause = cause};
    place_incident(log, index, &incident);
    report_incident(device, &incident);
}

void work_report_hang(agate_device *device) {
    if (work_has_fault(device)) {
        report_fault(device);
        return;
    }
    char cause[100];
    snprintf(cause, sizeof cause, "the GPU had not finished after %g s",
             device->options.timeout_seconds);
    report_unfinished(device, device->work->breadcrumb, "hang", cause);
}

void work_report_unfinished(agate_device *device, const char *kind, const char *cause) {
    if (device->work && device->work->mailbox)
        report_unfinished(device, device->work->mailbox->breadcrumb, kind, cause);
    else
        device_fail(device, AGATE_HANG, "%s", cause);
}

void work_report_loss(agate_device *device) {
    device->abandoned = true;
    work_report_unfinished(device, "device-lost", "the Vulkan device was lost");
}

static bool clear_miss(agate_device *device) {
    struct work_log *log = device->work;
    agate_fault_record record = log->mailbox->fault;
    if (record.kind != AGATE_FAULT_DESCRIPTOR_MISS || !log->on_miss ||
        !log->on_miss(device, &record))
        return false;
    log->mailbox->fault.kind = AGATE_FAULT_NONE;
    return true;
}

bool work_retire(agate_device *device, uint64_t serial, bool faulted) {
    struct work_log *log = device->work;
    if (faulted && !clear_miss(device)) {
        report_fault(device);
        return false;
    }
    size_t finished = 0;
    while (finished < log->entries.count && log->entries.items[finished].serial <= serial)
        finished++;
    if (finished) {
        forget(log, finished - 1);
        log->has_finished = true;
    }
    return true;
}
