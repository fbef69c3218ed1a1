/* The guest's address space. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/memory/pages.h"
#include "runtime/record/recording.h"
#include "runtime/record/shadow.h"

static uint64_t end_of(const struct mapping *mapping) {
    return mapping->range.address + mapping->range.size;
}

size_t mapping_search(struct guest_memory *memory, uint64_t address) {
    const struct mapping *all = memory->mappings.items;
    size_t low = 0, high = memory->mappings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (end_of(&all[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return memory->last_hit = low;
}

bool mappings_cover(struct guest_memory *memory, uint64_t address, uint64_t size, uint32_t access) {
    address %= ADDRESS_LIMIT;
    if (size > ADDRESS_LIMIT - address)
        return false;
    uint64_t end = address + size;
    for (size_t i = mapping_find(memory, address); address < end; i++) {
        if (i == memory->mappings.count)
            return false;
        const struct mapping *mapping = &memory->mappings.items[i];
        if (mapping->range.address > address || (mapping->range.access & access) != access)
            return false;
        address = end_of(mapping);
    }
    return true;
}

bool memory_mapped(agate_device *device, uint64_t address, uint64_t size, bool write) {
    return mappings_cover(device->memory, address, size, write ? AGATE_GPU_WRITE : AGATE_GPU_READ);
}

/* Spans that are adjacent both at their addresses and in one bank count as one. */
static bool join_spans(struct guest_memory *memory, uint64_t address, uint64_t size,
                       struct span *joined) {
    struct span_walk walk = walk_spans(memory, address, max_u64(size, 1));
    if (!next_span(&walk, joined) || joined->address != address % ADDRESS_LIMIT)
        return false;
    for (struct span span; joined->size < size; joined->size += span.size)
        if (!next_span(&walk, &span) || span.address != joined->address + joined->size ||
            span.chunk->bank != joined->chunk->bank ||
            span.chunk->offset + span.offset !=
                joined->chunk->offset + joined->offset + joined->size)
            return false;
    return true;
}

bool memory_locate(agate_device *device, uint64_t address, uint64_t size, struct gpu_range *range) {
    struct span span;
    if (!whole_span(device->memory, address, size, &span) &&
        !join_spans(device->memory, address, size, &span))
        return false;
    *range = span_on_gpu(&span);
    return true;
}

bool memory_contiguous(agate_device *device, uint64_t address, uint64_t size, bool write) {
    struct span whole;
    if (whole_span(device->memory, address, size, &whole))
        return whole.mapping->range.access & (write ? AGATE_GPU_WRITE : AGATE_GPU_READ);
    struct span joined;
    return memory_mapped(device, address, size, write) &&
           join_spans(device->memory, address, size, &joined);
}

bool next_alias(const struct guest_memory *memory, struct span span, size_t *index,
                struct span *alias) {
    struct chunk *chunk = span.chunk;
    while (*index < memory->mappings.count) {
        const struct mapping *mapping = &memory->mappings.items[(*index)++];
        const agate_mapping *range = &mapping->range;
        uint64_t from = max_u64(chunk->offset + span.offset, range->offset);
        uint64_t to = min_u64(chunk->offset + span.offset + span.size, range->offset + range->size);
        if (range->memory == chunk->memory && !range->gpu_address_only && from < to) {
            *alias = (struct span){chunk, from - chunk->offset, to - from,
                                   range->address + (from - range->offset), mapping};
            return true;
        }
    }
    return false;
}

static bool insert(agate_device *device, size_t index, struct mapping mapping) {
    struct guest_memory *memory = device->memory;
    if (!ARRAY_RESERVE(device, memory->mappings))
        return false;
    struct mapping *at = &memory->mappings.items[index];
    memmove(at + 1, at, (memory->mappings.count++ - index) * sizeof *at);
    *at = mapping;
    return true;
}

/* Afterwards no mapping runs across the address, and `index` is that of the first above it. */
static bool split_at(agate_device *device, uint64_t address, size_t *index) {
    struct guest_memory *memory = device->memory;
    *index = mapping_find(memory, address);
    if (*index == memory->mappings.count || memory->mappings.items[*index].range.address >= address)
        return true;
    struct mapping upper = memory->mappings.items[*index];
    uint64_t lower_size = address - upper.range.address;
    upper.range.address += lower_size;
    upper.range.offset += lower_size;
    upper.range.size -= lower_size;
    if (!insert(device, *index + 1, upper))
        return false;
    memory->mappings.items[(*index)++].range.size = lower_size;
    return true;
}

int cpu_protection(uint32_t access) {
    return (access & AGATE_CPU_READ ? PROT_READ : 0) | (access & AGATE_CPU_WRITE ? PROT_WRITE : 0) |
           (access & AGATE_CPU_EXECUTE ? PROT_EXEC : 0);
}

static void *pointer(uint64_t address) {
    return (void *)(uintptr_t)address;
}

/* The owner may reuse the pages as soon as they are unmapped, so no GPU access may be left. After
 * a failure there is nothing to wait for, and unmapping still works. */
static void quiesce(agate_device *device, uint64_t address, uint64_t size) {
    struct guest_memory *memory = device->memory;
    if (device_failed(device) || !claims_settle_addresses(device, address, size) ||
        !range_fetch(device, address, size))
        return;
    if (device->recording)
        recording_settle(device);
    struct span span;
    struct pages pages;
    for (struct span_walk walk = walk_spans(memory, address, size); next_span(&walk, &span);)
        while (!memory->mirror && next_pages(&span, &pages))
            if (pages_in_flight(device, &pages))
                recorder_wait(device, device->recorder.serial);
}

/* On success `index` is where a mapping of the range belongs. */
static bool remove_range(agate_device *device, uint64_t address, uint64_t size, size_t *index) {
    struct guest_memory *memory = device->memory;
    struct span span;
    memory_disturb(memory);
    /* What the kernel has seen of a mapping goes with it. */
    for (struct span_walk walk = walk_spans(memory, address, size); next_span(&walk, &span);)
        if (!span.mapping->range.gpu_address_only)
            span_note_cpu_write(memory, span);
    size_t end;
    if (!split_at(device, address, index) || !split_at(device, address + size, &end))
        return false;
    if (*index == end)
        return true;
    struct mapping *all = memory->mappings.items;
    bool removed = true;
    for (size_t i = *index; i < end; i++)
        removed &= page_table_invalidate(device, all[i].range.address, all[i].range.size, false);
    memmove(&all[*index], &all[end], (memory->mappings.count - end) * sizeof *all);
    memory->mappings.count -= end - *index;
    return removed;
}

/* Takes the pages out of this process, and keeps their addresses from being handed out. */
static void reserve_range(struct guest_memory *memory, uint64_t address, uint64_t size) {
    struct span span;
    for (struct span_walk walk = walk_spans(memory, address, size); next_span(&walk, &span);)
        if (!span.mapping->range.gpu_address_only)
            (void)mmap(pointer(span.address), span.size, PROT_NONE,
                       MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static agate_status check_range(uint64_t address, uint64_t size, agate_error *error) {
    if ((address | size) % PAGE_BYTES || address >= ADDRESS_LIMIT || size > ADDRESS_LIMIT - address)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "0x%" PRIx64 " bytes at 0x%" PRIx64 " are not whole pages below 2^48",
                          size, address);
    return AGATE_OK;
}

static agate_status check_mapping(const agate_mapping *mapping, agate_error *error) {
    if (!mapping->memory || !mapping->size)
        return agate_fail(error, AGATE_BAD_INPUT, "a mapping needs a memory and a size");
    uint64_t limit = mapping->memory->size;
    if (mapping->offset % PAGE_BYTES || mapping->offset > limit ||
        mapping->size > limit - mapping->offset)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "0x%" PRIx64 " bytes from 0x%" PRIx64
                          " are not whole pages of a memory of 0x%" PRIx64,
                          mapping->size, mapping->offset, limit);
    return check_range(mapping->address, mapping->size, error);
}

static agate_status keep_hidden(agate_device *device, uint64_t address, uint64_t size,
                                agate_error *error) {
    if (range_hide_again(device, address, size))
        return AGATE_OK;
    return agate_fail(error, AGATE_BAD_INPUT, "cannot protect the image at 0x%" PRIx64 ": %s",
                      address, strerror(errno));
}

static agate_status map(agate_device *device, const agate_mapping *range, agate_error *error) {
    struct guest_memory *memory = device->memory;
    if (!chunks_prepare(device, range->memory, range->offset, range->size))
        return agate_device_status(device, error);
    quiesce(device, range->address, range->size);
    if (range->gpu_address_only)
        reserve_range(memory, range->address, range->size);
    else if (mmap(pointer(range->address), range->size, cpu_protection(range->access),
                  MAP_FIXED | MAP_SHARED, range->memory->fd, (off_t)range->offset) == MAP_FAILED)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "cannot map 0x%" PRIx64 " bytes at 0x%" PRIx64 " in this process: %s",
                          range->size, range->address, strerror(errno));
    else
        tracker_add(memory, range);
    size_t index;
    if (!remove_range(device, range->address, range->size, &index) ||
        !insert(device, index, (struct mapping){*range, ++memory->clock}) ||
        !page_table_invalidate(device, range->address, range->size, true))
        return agate_device_status(device, error);
    memory->wild_epoch = 0;
    shadow_note_mapping(device, range);
    return keep_hidden(device, range->address, range->size, error);
}

agate_status agate_map(agate_device *device, const agate_mapping *mapping, agate_error *error) {
    agate_status status = check_mapping(mapping, error);
    if (status != AGATE_OK)
        return status;
    device_lock(device);
    status = map(device, mapping, error);
    device_unlock(device);
    return status;
}

agate_status agate_unmap(agate_device *device, uint64_t address, uint64_t size,
                         agate_error *error) {
    agate_status status = check_range(address, size, error);
    if (status != AGATE_OK)
        return status;
    device_lock(device);
    quiesce(device, address, size);
    reserve_range(device->memory, address, size);
    shadow_note_unmapping(device, address, size);
    size_t index;
    if (!remove_range(device, address, size, &index))
        status = agate_device_status(device, error);
    device_unlock(device);
    return status;
}

static agate_status protect(agate_device *device, uint64_t address, uint64_t size, uint32_t access,
                            agate_error *error) {
    struct guest_memory *memory = device->memory;
    if (!mappings_cover(memory, address, size, 0))
        return agate_fail(error, AGATE_BAD_INPUT,
                          "0x%" PRIx64 " bytes at 0x%" PRIx64 " are not all mapped", size, address);
    if (!(access & AGATE_GPU_WRITE))
        quiesce(device, address, size);
    size_t first, end;
    if (!split_at(device, address, &first) || !split_at(device, address + size, &end) ||
        !page_table_invalidate(device, address, size, true))
        return agate_device_status(device, error);
    memory->wild_epoch = 0;
    memory_disturb(memory);
    for (size_t i = first; i < end; i++) {
        agate_mapping *range = &memory->mappings.items[i].range;
        if (!range->gpu_address_only &&
            mprotect(pointer(range->address), range->size, cpu_protection(access)) != 0)
            return agate_fail(error, AGATE_BAD_INPUT, "cannot protect 0x%" PRIx64 ": %s",
                              range->address, strerror(errno));
        range->access = access;
        shadow_note_mapping(device, range);
    }
    return keep_hidden(device, address, size, error);
}

agate_status agate_protect(agate_device *device, uint64_t address, uint64_t size, uint32_t access,
                           agate_error *error) {
    agate_status status = check_range(address, size, error);
    if (status != AGATE_OK || !size)
        return status;
    device_lock(device);
    status = protect(device, address, size, access, error);
    device_unlock(device);
    return status;
}
