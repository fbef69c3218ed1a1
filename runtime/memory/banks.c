/* The Vulkan buffers behind chunks. A shader reaches a range inside one bank by base and bound, and
 * any other through the page table, which costs a copy an eighth of its speed. So a large mapping
 * has its banks joined. Allocating them large from the start would waste device memory. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/memory/pages.h"

#define LEAST_JOINED_MAPPING (UINT64_C(32) << 20)
/* While banks are joined, the old ones and the new one all exist. */
#define LARGEST_BANK (UINT64_C(2) << 30)

struct bank {
    size_t first; /* Its chunks. */
    size_t end;
    void *imported;
    struct gpu_buffer buffer;
};

static uint64_t bank_bytes(const agate_memory *memory, size_t first, size_t end) {
    return min_u64(end * CHUNK_BYTES, memory->size) - first * CHUNK_BYTES;
}

static void destroy_bank(agate_device *device, void *context) {
    struct bank *bank = context;
    uint64_t size = bank->buffer.size;
    gpu_buffer_destroy(device, &bank->buffer);
    if (bank->imported)
        munmap(bank->imported, size);
    free(bank);
}

/* On a software driver the device address is the imported pointer. A mapping of its own keeps that
 * apart from ours and from the next bank's, as it is on a GPU. */
static bool import(agate_device *device, const agate_memory *memory, const char *name,
                   struct bank *bank) {
    uint64_t size = bank_bytes(memory, bank->first, bank->end);
    bank->imported = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                          memory->fd, (off_t)(bank->first * CHUNK_BYTES));
    if (bank->imported == MAP_FAILED)
        return device_fail(device, AGATE_GUEST_FAULT, "cannot map %s: %s", name, strerror(errno));
    if (gpu_buffer_import(device, bank->imported, size, name, &bank->buffer))
        return true;
    munmap(bank->imported, size);
    return false;
}

static struct bank *create_bank(agate_device *device, const agate_memory *memory, size_t first,
                                size_t end) {
    char name[64];
    snprintf(name, sizeof name, "guest memory %u at 0x%" PRIx64, memory->index,
             first * CHUNK_BYTES);
    struct bank *bank = device_calloc(device, 1, sizeof *bank);
    if (!bank)
        return NULL;
    *bank = (struct bank){.first = first, .end = end};
    if (device->memory->mirror
            ? gpu_buffer_create(device, MEMORY_DEVICE, bank_bytes(memory, first, end), name,
                                &bank->buffer)
            : import(device, memory, name, bank))
        return bank;
    free(bank);
    return NULL;
}

static void place_chunk(struct chunk *chunk, struct bank *bank) {
    chunk->bank = bank;
    chunk->gpu = gpu_buffer_at(&bank->buffer, chunk->offset - bank->first * CHUNK_BYTES);
}

/* ---- Joining ---- */

static void copy_known_blocks(agate_device *device, const struct chunk *chunk,
                              struct gpu_range from) {
    for (uint64_t start = 0, end; start < chunk->size; start = end + BLOCK_BYTES) {
        for (end = start; end < chunk->size && chunk->blocks[end / BLOCK_BYTES].known;)
            end = min_u64(end + BLOCK_BYTES, chunk->size);
        if (end > start)
            device->vk.CmdCopyBuffer(
                recorder_commands(device), from.buffer, chunk->gpu.buffer, 1,
                &(VkBufferCopy){from.offset + start, chunk->gpu.offset + start, end - start});
    }
}

static bool invalidate_mappings(agate_device *device, const agate_memory *memory,
                                const struct bank *bank) {
    for (size_t i = 0; i < device->memory->mappings.count; i++) {
        const agate_mapping *range = &device->memory->mappings.items[i].range;
        if (range->memory == memory && range->offset < bank->end * CHUNK_BYTES &&
            range->offset + range->size > bank->first * CHUNK_BYTES &&
            !page_table_invalidate(device, range->address, range->size, true))
            return false;
    }
    return true;
}

/* Without room for the larger bank, the chunks stay as they are. */
static bool join(agate_device *device, agate_memory *memory, size_t first, size_t end) {
    device_speculate(true);
    struct bank *bank = create_bank(device, memory, first, end);
    device_speculate(false);
    if (!bank)
        return true;
    recorder_barrier(device);
    for (size_t i = first; i < end; i++) {
        struct chunk *chunk = memory->chunks[i];
        struct bank *old = chunk->bank;
        struct gpu_range from = chunk->gpu;
        place_chunk(chunk, bank);
        if (old && device->memory->mirror)
            copy_known_blocks(device, chunk, from);
        if (old && old->end == i + 1)
            recorder_release(device, destroy_bank, old);
    }
    /* Uploads go before their batch's commands, so none may share one with these copies. */
    bool flushed = recorder_flush(device);
    recorder_checkpoint(device);
    return flushed && invalidate_mappings(device, memory, bank);
}

static size_t end_of_bank(const agate_memory *memory, size_t chunk) {
    return memory->chunks[chunk]->bank ? memory->chunks[chunk]->bank->end : chunk + 1;
}

static bool join_range(agate_device *device, agate_memory *memory, size_t first, size_t end) {
    const struct vulkan *vk = &device->vk;
    /* The allocator adds a page, for alignment. */
    uint64_t largest =
        min_u64(LARGEST_BANK, min_u64(vk->properties13.maxBufferSize,
                                      vk->properties11.maxMemoryAllocationSize - PAGE_BYTES));
    for (size_t at = first, stop; at < end; at = stop) {
        size_t start = memory->chunks[at]->bank ? memory->chunks[at]->bank->first : at;
        stop = end_of_bank(memory, at);
        while (stop < end && bank_bytes(memory, start, end_of_bank(memory, stop)) <= largest)
            stop = end_of_bank(memory, stop);
        if (stop > end_of_bank(memory, at) && !join(device, memory, start, stop))
            return false;
    }
    return true;
}

bool banks_prepare(agate_device *device, agate_memory *memory, uint64_t offset, uint64_t size) {
    size_t first = offset / CHUNK_BYTES, end = chunk_count(offset + size);
    if (size >= LEAST_JOINED_MAPPING && !device_failed(device) &&
        !join_range(device, memory, first, end))
        return false;
    for (size_t i = first; i < end; i++) {
        if (memory->chunks[i]->bank)
            continue;
        struct bank *bank = create_bank(device, memory, i, i + 1);
        if (!bank)
            return false;
        place_chunk(memory->chunks[i], bank);
    }
    return true;
}

void banks_destroy(agate_device *device, agate_memory *memory) {
    for (size_t i = 0; i < chunk_count(memory->size); i++) {
        struct bank *bank = memory->chunks[i] ? memory->chunks[i]->bank : NULL;
        if (bank && bank->end == i + 1)
            destroy_bank(device, bank);
    }
}
