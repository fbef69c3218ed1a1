/* Guest addresses exist for the GPU alone, so nothing in a capture can name this process's memory.
 * The recorded writes go straight into each memory's file, as the CPU's did. */
#include "replayer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "files.h"

enum {
    /* Queues are set up before the capture maps anything, so any address is free. */
    SETUP_ADDRESS = 1 << 20,
    SETUP_BYTES = 1 << 20,
};

typedef struct replayer {
    capture_file *file;
    agate_device *device;
    const replay_options *options;
    replay_outcome *outcome;
    agate_error *error;
    size_t record;

    struct {
        int fd;
        agate_memory *memory;
    } memories[CAPTURE_MAX_MEMORIES];
    size_t memory_count;
    struct {
        agate_queue *queue;
        bool compute;
    } queues[CAPTURE_MAX_QUEUES];
    size_t queue_count;

    agate_memory *setup_memory;
    uint64_t setup_queue;
    size_t setup_size;
    uint8_t setup[SETUP_BYTES];

    agate_command_buffer buffers[CAPTURE_MAX_RUN_PACKETS];
    uint32_t buffer_count;
    bool stopped;

    /* Of the results since the last run, which are judged together. */
    likeness group;
    bool group_drawn;
    struct mismatch group_first;
    agate_error mismatch;
} replayer;

agate_status open_capture(const char *path, capture_file **file, agate_error *error) {
    capture_error problem;
    *file = NULL;
    if (file_check_regular(path, error))
        return AGATE_BAD_INPUT;
    *file = capture_open(path, &problem);
    return *file ? AGATE_OK : agate_fail(error, AGATE_BAD_INPUT, "%s", problem.message);
}

void adopt_recorded_options(const capture_file *file, agate_device_options *options) {
    enum {
        LONGEST_MILLISECONDS = 600 * 1000 /* A file from a stranger must not make a hang last. */
    };
    capture_record origin;
    capture_find(file, CAPTURE_ORIGIN, &origin);
    options->exact |= (origin.origin.flags & CAPTURE_EXACT) != 0;
    if (!options->timeout_seconds && origin.origin.timeout_milliseconds <= LONGEST_MILLISECONDS)
        options->timeout_seconds = (double)origin.origin.timeout_milliseconds / 1e3;
}

static agate_status add_memory(replayer *self, uint64_t size) {
    int fd = memfd_create("agate replay", MFD_CLOEXEC);
    if (fd >= 0)
        self->memories[self->memory_count++].fd = fd;
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0)
        return agate_fail(self->error, AGATE_BAD_INPUT, "cannot make guest memory: %s",
                          strerror(errno));
    return agate_memory_create(self->device, fd, size,
                               &self->memories[self->memory_count - 1].memory, self->error);
}

static agate_status add_queue(replayer *self, bool compute) {
    self->queues[self->queue_count].compute = compute;
    return agate_queue_create(self->device, compute ? AGATE_QUEUE_COMPUTE : AGATE_QUEUE_GRAPHICS,
                              &self->queues[self->queue_count++].queue, self->error);
}

static agate_status map(replayer *self, const capture_record *record) {
    agate_mapping mapping = {
        .memory = self->memories[record->map.memory].memory,
        .offset = record->map.offset,
        .address = record->map.address,
        .size = record->map.size,
        .access = (record->map.readable ? AGATE_GPU_READ : 0) |
                  (record->map.writable ? AGATE_GPU_WRITE : 0),
        .gpu_address_only = true,
    };
    return agate_map(self->device, &mapping, self->error);
}

static agate_status run(replayer *self, uint64_t queue, const agate_command_buffer *buffers,
                        uint32_t count) {
    uint64_t serial;
    agate_queue *chosen = self->queues[queue].queue;
    if (!self->queues[queue].compute)
        self->outcome->last_queue = chosen;
    agate_submit_info info = {.buffers = buffers, .buffer_count = count};
    agate_status status = agate_submit(chosen, &info, &serial, self->error);
    return status ? status : agate_wait(chosen, serial, self->error);
}

static agate_status run_setup(replayer *self) {
    agate_device *device = self->device;
    size_t size = self->setup_size;
    self->setup_size = 0;
    if (!size || (!self->setup_memory &&
                  agate_memory_create(device, -1, SETUP_BYTES, &self->setup_memory, self->error)))
        return size ? self->error->status : AGATE_OK;
    agate_mapping mapping = {self->setup_memory, 0,   SETUP_ADDRESS, SETUP_BYTES,
                             AGATE_GPU_READ,     true};
    agate_command_buffer buffer = {SETUP_ADDRESS, (uint32_t)(size / sizeof(uint32_t))};
    if (agate_map(device, &mapping, self->error) ||
        agate_write(device, SETUP_ADDRESS, self->setup, size, self->error) ||
        run(self, self->setup_queue, &buffer, 1))
        return self->error->status;
    return agate_unmap(device, SETUP_ADDRESS, SETUP_BYTES, self->error);
}

static agate_status add_setup(replayer *self, const capture_record *record) {
    bool fits =
        record->setup.queue == self->setup_queue && record->size <= SETUP_BYTES - self->setup_size;
    if (!fits && run_setup(self))
        return self->error->status;
    self->setup_queue = record->setup.queue;
    memcpy(self->setup + self->setup_size, record->data, record->size);
    self->setup_size += record->size;
    return AGATE_OK;
}

static void add_packet(replayer *self, const capture_record *record) {
    if (self->stopped)
        return;
    agate_command_buffer packet = {record->packet.address, (uint32_t)record->packet.dwords};
    agate_command_buffer *last = self->buffer_count ? &self->buffers[self->buffer_count - 1] : NULL;
    /* Without a header it is the rest of a buffer, whose end matters. */
    if (last && record->packet.header && last->dwords <= INT32_MAX &&
        last->address + last->dwords * sizeof(uint32_t) == packet.address)
        last->dwords += packet.dwords;
    else
        self->buffers[self->buffer_count++] = packet;
    self->stopped = ++self->outcome->packets == self->options->until;
}

static const uint8_t *bytes_of(replayer *self, const capture_bytes *bytes) {
    capture_error problem;
    const uint8_t *page = capture_page(self->file, bytes->page, &problem);
    if (!page)
        agate_fail(self->error, AGATE_BAD_INPUT, "%s", problem.message);
    return page;
}

static agate_status store(replayer *self, const capture_bytes *bytes) {
    const uint8_t *page = bytes_of(self, bytes);
    if (!page)
        return AGATE_BAD_INPUT;
    if (pwrite(self->memories[bytes->memory].fd, page + bytes->offset % CAPTURE_PAGE_BYTES,
               bytes->size, (off_t)bytes->offset) != (ssize_t)bytes->size)
        return agate_fail(self->error, AGATE_BAD_INPUT, "cannot write guest memory: %s",
                          strerror(errno));
    return AGATE_OK;
}

static agate_status check(replayer *self, const capture_bytes *bytes) {
    const uint8_t *page = bytes_of(self, bytes);
    if (!page)
        return AGATE_BAD_INPUT;
    /* Words are compared whole, so bytes around the result are taken as recorded. */
    uint32_t recorded[CAPTURE_PAGE_BYTES / 4], found[CAPTURE_PAGE_BYTES / 4];
    size_t start = bytes->offset % CAPTURE_PAGE_BYTES;
    memcpy(recorded, page, sizeof recorded);
    memcpy(found, page, sizeof found);
    if (agate_read(self->device, bytes->address, (uint8_t *)found + start, bytes->size,
                   self->error))
        return self->error->status;
    bool drawn = bytes->flags & CAPTURE_DRAWN;
    rounding allowed = !self->options->allow_rounding ? ROUNDING_NONE
                       : drawn                        ? ROUNDING_OF_PIXELS
                                                      : ROUNDING_OF_FLOATS;
    size_t first = start / 4, end = (start + bytes->size + 3) / 4;
    bool had_wrong = self->group.wrong;
    size_t wrong =
        first + likeness_add(&self->group, recorded + first, found + first, end - first, allowed);
    if (wrong < end && !had_wrong)
        self->group_first = (struct mismatch){self->record, bytes->address - start + 4 * wrong,
                                              recorded[wrong], found[wrong]};
    self->group_drawn |= drawn;
    return AGATE_OK;
}

static void judge_group(replayer *self) {
    replay_outcome *outcome = self->outcome;
    const likeness *group = &self->group;
    bool lenient = self->options->allow_rounding && self->group_drawn;
    if (group->wrong * 100 > (lenient ? group->used * self->options->tolerance : 0) &&
        !outcome->mismatched) {
        outcome->mismatched = true;
        outcome->first = self->group_first;
        agate_fail(&self->mismatch, AGATE_WRONG_RESULT,
                   "wrong result after packet %" PRIu64 ": the word at 0x%" PRIx64
                   " is 0x%08x, and was recorded as 0x%08x; %" PRIu64 " of %" PRIu64
                   " words differ%s",
                   outcome->packets, outcome->first.address, outcome->first.found,
                   outcome->first.recorded, group->wrong, group->used,
                   self->options->allow_rounding ? " by more than rounding" : "");
    }
    likeness_merge(&outcome->results, group);
    self->group = (likeness){0};
    self->group_drawn = false;
}

static agate_status end_frame(replayer *self, const capture_record *record) {
    const agate_frame frame = {record->frame.address,
                               (uint32_t)record->frame.width,
                               (uint32_t)record->frame.height,
                               (uint32_t)record->frame.pitch,
                               (uint32_t)record->frame.swizzle_mode,
                               (uint32_t)record->frame.colour_info};
    uint64_t number = self->outcome->frames++;
    if (frame.width && self->options->show &&
        self->options->show(self->options->context, number, &frame, self->error))
        return self->error->status;
    return agate_end_frame(self->device, frame.width ? &frame : NULL, self->error);
}

static agate_status play(replayer *self, const capture_record *record) {
    if (record->kind != CAPTURE_RESULT)
        judge_group(self);
    if (record->kind != CAPTURE_SETUP && run_setup(self))
        return self->error->status;
    uint32_t count = self->buffer_count;
    switch (record->kind) {
    case CAPTURE_MEMORY: return add_memory(self, record->memory.size);
    case CAPTURE_MAP: return map(self, record);
    case CAPTURE_UNMAP:
        return agate_unmap(self->device, record->map.address, record->map.size, self->error);
    case CAPTURE_QUEUE: return add_queue(self, record->queue.compute);
    case CAPTURE_SETUP: return add_setup(self, record);
    case CAPTURE_WRITE: return store(self, &record->bytes);
    case CAPTURE_PACKET: add_packet(self, record); return AGATE_OK;
    case CAPTURE_RUN:
        self->buffer_count = 0;
        return run(self, record->run.queue, self->buffers, count);
    case CAPTURE_RESULT: return check(self, &record->bytes);
    case CAPTURE_FRAME: return end_frame(self, record);
    default: return AGATE_OK;
    }
}

agate_status replay_capture(capture_file *file, agate_device *device, const replay_options *options,
                            replay_outcome *outcome, agate_error *error) {
    replayer *self = cli_allocate(1, sizeof *self);
    self->file = file;
    self->device = device;
    self->options = options;
    self->outcome = outcome;
    self->error = error;
    *outcome = (replay_outcome){0};
    agate_status status = AGATE_OK;
    capture_record record;
    for (size_t cursor = 0;
         !status && (!self->stopped || self->buffer_count) && capture_next(file, &cursor, &record);
         self->record++)
        status = play(self, &record);
    judge_group(self);
    if (!status && outcome->mismatched) {
        *error = self->mismatch;
        status = AGATE_WRONG_RESULT;
    }
    for (size_t i = 0; i < self->memory_count; i++)
        close(self->memories[i].fd);
    free(self);
    return status;
}
