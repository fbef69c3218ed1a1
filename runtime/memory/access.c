/* Reads and writes by the command processor, and by the program that owns the device. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/memory/pages.h"
#include "runtime/record/shadow.h"

static bool make_current(agate_device *device, uint64_t address, uint64_t size) {
    return memory_settle(device, address, size, NULL) && range_fetch(device, address, size);
}

/* For the command processor, whose reads a capture must hold. */
static bool make_readable(agate_device *device, uint64_t address, uint64_t size) {
    shadow_examine_range(device, address, size);
    struct span span;
    for (struct span_walk walk = walk_spans(device->memory, address, size);
         next_span(&walk, &span);)
        for (struct pages pages; next_pages(&span, &pages);)
            pages.block->read_epoch = device->memory->epoch;
    return make_current(device, address, size);
}

bool memory_peek(agate_device *device, uint64_t address, void *bytes, size_t size) {
    uint8_t *to = bytes;
    struct span span;
    struct span_walk walk = walk_spans(device->memory, address, size);
    for (; next_span(&walk, &span); to += span.size)
        memcpy(to, span.chunk->bytes + span.offset, span.size);
    return to == (uint8_t *)bytes + size;
}

bool memory_read_now(agate_device *device, uint64_t address, void *bytes, size_t size) {
    return memory_mapped(device, address, size, false) && memory_peek(device, address, bytes, size);
}

/* Descriptors and packets: inside one block, where the GPU is writing nothing. */
static const uint8_t *quiet_bytes(struct guest_memory *memory, uint64_t address, size_t size) {
    struct span span;
    struct pages pages;
    if (memory->wild_stores || !whole_span(memory, address, size, &span) ||
        !(span.mapping->range.access & AGATE_GPU_READ))
        return NULL;
    const uint8_t *bytes = span.chunk->bytes + span.offset;
    if (!next_pages(&span, &pages) || span.size)
        return NULL;
    struct block *block = pages.block;
    block->read_epoch = memory->epoch;
    if ((block->dirty | block->returning | block->claimed) & pages.mask)
        return NULL;
    uint64_t inside = address % PAGE_BYTES;
    memory->last_read = (struct quiet_page){address - inside, bytes - inside, memory->writes};
    return bytes;
}

__attribute__((noinline)) static bool read_afresh(agate_device *device, uint64_t address,
                                                  void *bytes, size_t size) {
    const uint8_t *quiet = device->recording ? NULL : quiet_bytes(device->memory, address, size);
    if (quiet) {
        memcpy(bytes, quiet, size);
        return true;
    }
    return memory_mapped(device, address, size, false) && make_readable(device, address, size) &&
           memory_peek(device, address, bytes, size);
}

bool memory_read(agate_device *device, uint64_t address, void *bytes, size_t size) {
    enum {
        DESCRIPTOR_PIECE = 16 /* What prediction mostly reads, several times from one table. */
    };
    const struct guest_memory *memory = device->memory;
    uint64_t inside = address - memory->last_read.address;
    if (size != DESCRIPTOR_PIECE || inside > PAGE_BYTES - DESCRIPTOR_PIECE ||
        memory->last_read.writes != memory->writes || device->recording)
        return read_afresh(device, address, bytes, size);
    memcpy(bytes, memory->last_read.bytes + inside, DESCRIPTOR_PIECE);
    return true;
}

const void *memory_view(agate_device *device, uint64_t address, uint64_t size) {
    if (!memory_contiguous(device, address, size, false) || !make_readable(device, address, size))
        return NULL;
    struct span_walk walk = walk_spans(device->memory, address, 1);
    struct span span;
    return next_span(&walk, &span) ? span.chunk->bytes + span.offset : NULL;
}

static bool guest_read(void *device, uint64_t address, void *bytes, size_t size) {
    return memory_read(device, address, bytes, size);
}

static bool guest_contiguous(void *device, uint64_t address, uint64_t size, bool write) {
    return memory_contiguous(device, address, size, write);
}

agate_guest memory_guest(agate_device *device, uint64_t code_address, const uint32_t *user_data) {
    return (agate_guest){code_address, user_data, guest_read, guest_contiguous, device};
}

/* ---- Writes on the CPU ---- */

static void store_bytes(uint8_t *to, const uint8_t *from, size_t size) {
    uint64_t value = 0;
    if ((size != 4 && size != 8) || (uintptr_t)to % size) {
        memcpy(to, from, size);
        return;
    }
    memcpy(&value, from, size);
    if (size == 4)
        __atomic_store_n((uint32_t *)(void *)to, (uint32_t)value, __ATOMIC_RELEASE);
    else
        __atomic_store_n((uint64_t *)(void *)to, value, __ATOMIC_RELEASE);
}

enum writer {
    BY_OWNER,
    BY_PACKET,
    BY_RESULT, /* A fence word, a clock or a query. */
};

/* But for a result, the pages count as changed even if their bytes stay the same: filling an
 * image's metadata as it was filled last time is a new clear. */
static void store(agate_device *device, uint64_t address, const uint8_t *bytes, size_t size,
                  enum writer writer) {
    struct guest_memory *memory = device->memory;
    struct span span;
    for (struct span_walk walk = walk_spans(memory, address, size); next_span(&walk, &span);) {
        store_bytes(span.chunk->bytes + span.offset, bytes, span.size);
        bytes += span.size;
        span_note_cpu_write(memory, span);
        if (writer != BY_OWNER)
            shadow_note_store(device, span, writer == BY_PACKET);
        for (struct pages pages; next_pages(&span, &pages);) {
            pages.block->filled |= pages.mask;
            if (writer != BY_RESULT)
                pages_stamp(memory, &pages);
        }
    }
}

bool memory_store(agate_device *device, uint64_t address, const void *bytes, size_t size) {
    if (!memory_mapped(device, address, size, true))
        return false;
    store(device, address, bytes, size, BY_RESULT);
    return true;
}

/* Whether recorded work writes the range or, if `readers` count, reads it. */
static bool gpu_is_using(agate_device *device, uint64_t address, uint64_t size, bool readers) {
    struct guest_memory *memory = device->memory;
    struct span span;
    for (struct span_walk walk = walk_spans(memory, address, size); next_span(&walk, &span);)
        for (struct pages pages; next_pages(&span, &pages);)
            if ((pages.block->dirty | pages.block->returning) & pages.mask ||
                (readers && pages_in_flight(device, &pages)))
                return true;
    return memory->wild_stores;
}

/* The mirror's readers have a copy of their own. */
static bool must_write_on_gpu(agate_device *device, uint64_t address, uint64_t size) {
    return gpu_is_using(device, address, size, !device->memory->mirror);
}

static bool prepare_write(agate_device *device, uint64_t address, uint64_t size) {
    shadow_examine_range(device, address, size);
    return memory_mapped(device, address, size, true) && memory_settle(device, address, size, NULL);
}

bool memory_write(agate_device *device, uint64_t address, const void *bytes, size_t size) {
    if (!prepare_write(device, address, size))
        return false;
    if (!must_write_on_gpu(device, address, size)) {
        store(device, address, bytes, size, BY_PACKET);
        return true;
    }
    struct gpu_range staging;
    if (!recorder_allocate(device, MEMORY_UPLOAD, size, 16, &staging))
        return false;
    memcpy(staging.bytes, bytes, size);
    return memory_copy_from_buffer(device, address, staging, size);
}

static bool fill_on_gpu(agate_device *device, uint64_t address, uint32_t word, uint64_t size) {
    struct gpu_range range;
    if ((address | size) % sizeof word || !memory_locate(device, address, size, &range)) {
        uint64_t padded = align_up(size, sizeof word);
        if (!recorder_allocate(device, MEMORY_DEVICE, padded, 16, &range))
            return false;
        device->vk.CmdFillBuffer(recorder_commands(device), range.buffer, range.offset, padded,
                                 word);
        return memory_copy_from_buffer(device, address, range, size);
    }
    size_t uses = memory_begin_uses(device);
    if (!memory_use(device, address, size, true))
        return false;
    memory_commit_uses(device, uses);
    device->vk.CmdFillBuffer(recorder_commands(device), range.buffer, range.offset, size, word);
    return true;
}

bool memory_fill(agate_device *device, uint64_t address, uint32_t word, uint64_t size) {
    if (!size || !memory_mapped(device, address, size, true))
        return !size;
    /* A target that is cleared this way is about to be drawn to again. */
    bool was_target = claims_discard(device, address, size);
    if (!prepare_write(device, address, size))
        return false;
    if (was_target || must_write_on_gpu(device, address, size))
        return fill_on_gpu(device, address, word, size);
    uint32_t pattern[4096];
    for (size_t i = 0; i < min_u64(COUNT_OF(pattern), size / sizeof word + 1); i++)
        pattern[i] = word;
    for (uint64_t at = 0; at < size; at += sizeof pattern)
        store(device, address + at, (const uint8_t *)pattern, min_u64(size - at, sizeof pattern),
              BY_PACKET);
    return true;
}

bool memory_copy(agate_device *device, uint64_t to, uint64_t from, uint64_t size) {
    if (!size || !memory_mapped(device, from, size, false) || !prepare_write(device, to, size) ||
        !memory_settle(device, from, size, NULL))
        return !size;
    if (must_write_on_gpu(device, to, size) || gpu_is_using(device, from, size, false)) {
        struct gpu_range scratch;
        return recorder_allocate(device, MEMORY_DEVICE, size, 16, &scratch) &&
               memory_copy_to_buffer(device, scratch, from, size) &&
               memory_copy_from_buffer(device, to, scratch, size);
    }
    /* Through a whole copy, as on the GPU, so that ranges may overlap. */
    uint8_t *bytes = device_calloc(device, size, 1);
    bool copied = bytes && memory_read(device, from, bytes, size);
    if (copied)
        store(device, to, bytes, size, BY_PACKET);
    free(bytes);
    return copied;
}

/* ---- agate.h ---- */

static agate_status begin_access(agate_device *device, uint64_t address, size_t size,
                                 agate_error *error) {
    device_lock(device);
    if (address >= ADDRESS_LIMIT || !mappings_cover(device->memory, address, size, 0))
        return agate_fail(error, AGATE_BAD_INPUT, "%zu bytes at 0x%" PRIx64 " are not all mapped",
                          size, address);
    return make_current(device, address, size) ? AGATE_OK : agate_device_status(device, error);
}

agate_status agate_read(agate_device *device, uint64_t address, void *bytes, size_t size,
                        agate_error *error) {
    agate_status status = begin_access(device, address, size, error);
    if (status == AGATE_OK)
        memory_peek(device, address, bytes, size);
    device_unlock(device);
    return status;
}

agate_status agate_write(agate_device *device, uint64_t address, const void *bytes, size_t size,
                         agate_error *error) {
    agate_status status = begin_access(device, address, size, error);
    if (status == AGATE_OK)
        store(device, address, bytes, size, BY_OWNER);
    device_unlock(device);
    return status;
}
