/* Which commands use which pages, and the barriers between them. Validation layers cannot see a
 * hazard behind a device address, so nothing else would notice a missing one. */
#include "runtime/memory/pages.h"
#include "runtime/record/shadow.h"

void pages_note_use(agate_device *device, const struct pages *pages) {
    struct block *block = pages->block;
    if (block->use_serial != device->recorder.serial) {
        if (block->use_serial <= device->recorder.completed)
            block->in_flight = 0;
        block->use_serial = device->recorder.serial;
        block->used = 0;
    }
    block->used |= pages->mask;
    block->in_flight |= pages->mask;
}

bool pages_used_now(const agate_device *device, const struct pages *pages) {
    return device->memory->wild_serial == device->recorder.serial ||
           (pages->block->use_serial == device->recorder.serial &&
            pages->block->used & pages->mask);
}

bool pages_in_flight(const agate_device *device, const struct pages *pages) {
    return device->memory->wild_serial > device->recorder.completed ||
           (pages->block->use_serial > device->recorder.completed &&
            pages->block->in_flight & pages->mask);
}

size_t memory_begin_uses(agate_device *device) {
    page_table_update(device);
    return device->memory->uses.count;
}

static bool prepare(agate_device *device, struct span span) {
    if (device->recording)
        shadow_examine(device, span);
    return !device->memory->mirror || span_examine(device, span);
}

static inline bool add_use(agate_device *device, const struct span *span, bool write) {
    struct use *use = ARRAY_PUSH(device, device->memory->uses);
    if (use)
        *use = (struct use){*span, write};
    return use;
}

/* What is known of reads of the span, which may be nothing. NULL if it is short. */
static inline struct long_read *long_read_of(struct guest_memory *memory, const struct span *span) {
    if (span->size <= BLOCK_BYTES)
        return NULL;
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    struct long_read *known =
        &memory->long_reads[(span->address + span->size) * golden_ratio >> (64 - LOG2_LONG_READS)];
    if (known->chunk != span->chunk || known->offset != span->offset || known->size != span->size)
        *known =
            (struct long_read){.chunk = span->chunk, .offset = span->offset, .size = span->size};
    return known;
}

/* Whether the GPU's view of the span is known to be up to date. */
static bool is_ready(const struct guest_memory *memory, struct span span) {
    for (struct pages pages; next_pages(&span, &pages);)
        if (pages.block->claimed & pages.mask || (memory->mirror && unexamined(memory, &pages)))
            return false;
    return true;
}

static bool use_span(agate_device *device, const struct span *span, bool write) {
    struct guest_memory *memory = device->memory;
    uint32_t access = span->mapping->range.access;
    if (!(access & (AGATE_GPU_READ | AGATE_GPU_WRITE)))
        return true;
    struct long_read *known = long_read_of(memory, span);
    if (device->recording ||
        !((known && known->prepared == memory->writes) || is_ready(memory, *span))) {
        if (!claims_settle_span(device, *span, NULL) || !prepare(device, *span))
            return false;
    } else if (known) {
        known->prepared = memory->writes;
    }
    return add_use(device, span, write && access & AGATE_GPU_WRITE);
}

bool memory_use(agate_device *device, uint64_t address, uint64_t size, bool write) {
    struct span span;
    if (whole_span(device->memory, address, size, &span))
        return use_span(device, &span, write);
    for (struct span_walk walk = walk_spans(device->memory, address, size);
         next_span(&walk, &span);)
        if (!use_span(device, &span, write))
            return false;
    return true;
}

bool memory_use_located(agate_device *device, uint64_t address, uint64_t size, bool write,
                        struct gpu_range *range) {
    struct span span;
    if (!whole_span(device->memory, address, size, &span))
        return memory_mapped(device, address, size, write) &&
               memory_locate(device, address, size, range) &&
               memory_use(device, address, size, write);
    *range = span_on_gpu(&span);
    return span.mapping->range.access & (write ? AGATE_GPU_WRITE : AGATE_GPU_READ) &&
           use_span(device, &span, write);
}

bool memory_use_anywhere(agate_device *device, bool write) {
    struct guest_memory *memory = device->memory;
    if (!claims_settle_all(device, false))
        return false;
    if (memory->wild_epoch != memory->epoch) {
        memory->wild_epoch = memory->epoch;
        struct span span;
        for (struct span_walk walk = walk_spans(memory, 0, ADDRESS_LIMIT); next_span(&walk, &span);)
            if (span.mapping->range.access & (AGATE_GPU_READ | AGATE_GPU_WRITE) &&
                !prepare(device, span))
                return false;
    }
    return add_use(device, &(struct span){0}, write);
}

/* Whether the same read was marked after the last barrier, with no write since. */
static bool repeats(agate_device *device, const struct use *use) {
    const struct long_read *known = use->write ? NULL : long_read_of(device->memory, &use->span);
    return known && known->marked == device->memory->writes &&
           known->barrier == device->recorder.barriers;
}

static bool conflicts(agate_device *device, const struct use *use) {
    const struct guest_memory *memory = device->memory;
    uint64_t barrier = device->recorder.barriers;
    bool after_write = memory->any_write_barrier == barrier;
    if (!after_write && !(use->write && memory->any_read_barrier == barrier))
        return false;
    if (!use->span.chunk || memory->wild_write_barrier == barrier ||
        (use->write && memory->wild_read_barrier == barrier))
        return true;
    struct span rest = use->span;
    if (repeats(device, use))
        return false;
    for (struct pages pages; next_pages(&rest, &pages);) {
        const struct block *block = pages.block;
        if (block->barrier == barrier &&
            (block->written | (use->write ? block->read : 0)) & pages.mask)
            return true;
    }
    return false;
}

static void mark(agate_device *device, const struct use *use) {
    struct guest_memory *memory = device->memory;
    uint64_t barrier = device->recorder.barriers;
    if (repeats(device, use))
        return;
    *(use->write ? &memory->any_write_barrier : &memory->any_read_barrier) = barrier;
    if (!use->span.chunk) {
        *(use->write ? &memory->wild_write_barrier : &memory->wild_read_barrier) = barrier;
        memory->wild_serial = device->recorder.serial;
        memory->wild_stores |= use->write;
        memory->writes += use->write;
    }
    struct span rest = use->span;
    uint64_t written = 0;
    for (struct pages pages; next_pages(&rest, &pages);) {
        struct block *block = pages.block;
        if (block->barrier != barrier)
            block->read = block->written = 0;
        block->barrier = barrier;
        *(use->write ? &block->written : &block->read) |= pages.mask;
        written |= block->written & pages.mask;
        pages_note_use(device, &pages);
        if (use->write)
            pages_mark_dirty(device, &pages);
    }
    /* A command may write what it reads, and then the next read of it needs a barrier. */
    struct long_read *known = written ? NULL : long_read_of(memory, &use->span);
    if (known) {
        known->marked = memory->writes;
        known->barrier = barrier;
    }
}

void memory_commit_uses(agate_device *device, size_t uses) {
    struct guest_memory *memory = device->memory;
    for (size_t i = uses; i < memory->uses.count; i++) {
        if (conflicts(device, &memory->uses.items[i])) {
            recorder_barrier(device);
            break;
        }
    }
    for (size_t i = uses; i < memory->uses.count; i++)
        mark(device, &memory->uses.items[i]);
    memory->uses.count = uses;
}

/* ---- Copies between guest memory and the caller's buffers ---- */

static bool copy_spans(agate_device *device, uint64_t address, struct gpu_range other,
                       uint64_t size, bool to_guest) {
    size_t uses = memory_begin_uses(device);
    if (!memory_use(device, address, size, to_guest))
        return false;
    recorder_barrier(device);
    memory_commit_uses(device, uses);
    VkCommandBuffer commands = recorder_commands(device);
    struct span span;
    for (struct span_walk walk = walk_spans(device->memory, address, size);
         next_span(&walk, &span);) {
        if (!(span.mapping->range.access & (to_guest ? AGATE_GPU_WRITE : AGATE_GPU_READ)))
            continue;
        struct gpu_range guest = span_on_gpu(&span);
        VkDeviceSize offset = other.offset + (span.address - address % ADDRESS_LIMIT);
        if (to_guest)
            device->vk.CmdCopyBuffer(commands, other.buffer, guest.buffer, 1,
                                     &(VkBufferCopy){offset, guest.offset, span.size});
        else
            device->vk.CmdCopyBuffer(commands, guest.buffer, other.buffer, 1,
                                     &(VkBufferCopy){guest.offset, offset, span.size});
    }
    recorder_barrier(device);
    return true;
}

bool memory_copy_to_buffer(agate_device *device, struct gpu_range to, uint64_t from,
                           uint64_t size) {
    return copy_spans(device, from, to, size, false);
}

bool memory_copy_from_buffer(agate_device *device, uint64_t to, struct gpu_range from,
                             uint64_t size) {
    return copy_spans(device, to, from, size, true);
}

bool memory_gather(agate_device *device, uint64_t address, uint64_t size, struct gpu_range *range) {
    if (memory_use_located(device, address, size, false, range) || device_failed(device))
        return !device_failed(device);
    uint64_t padded = align_up(max_u64(size, 1), sizeof(uint32_t));
    if (!recorder_allocate(device, MEMORY_DEVICE, padded, 256, range))
        return false;
    if (!memory_mapped(device, address, size, false))
        device->vk.CmdFillBuffer(recorder_commands(device), range->buffer, range->offset, padded,
                                 0);
    return memory_copy_to_buffer(device, *range, address, size);
}
