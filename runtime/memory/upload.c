/* The mirror's way to the GPU. A page is compared with its clean copy, and what differs goes first
 * into the clean copy and from there to the GPU, so the two agree even while the CPU goes on
 * writing. */
#include <string.h>

#include "runtime/memory/pages.h"

/* Unless this batch has used the pages, they can change before it starts, which leaves rendering
 * unbroken. */
static VkCommandBuffer begin_transfer(agate_device *device, const struct pages *pages,
                                      bool *in_line) {
    *in_line = pages_used_now(device, pages);
    pages_note_use(device, pages);
    if (!*in_line)
        return recorder_prologue(device);
    recorder_barrier(device);
    return recorder_commands(device);
}

static void end_transfer(agate_device *device, bool in_line) {
    if (in_line)
        recorder_barrier(device);
}

static void clear_pages(agate_device *device, const struct pages *pages) {
    bool in_line;
    VkCommandBuffer commands = begin_transfer(device, pages, &in_line);
    for (uint64_t mask = pages->mask; mask;) {
        unsigned count, first = take_run(&mask, &count);
        device->vk.CmdFillBuffer(commands, pages->chunk->gpu.buffer, page_gpu_offset(pages, first),
                                 count * PAGE_BYTES, 0);
    }
    end_transfer(device, in_line);
}

/* The regions lead to offsets in the chunk. */
static void copy_regions(agate_device *device, const struct pages *pages, VkBuffer staging,
                         VkBufferCopy *regions, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        regions[i].dstOffset += pages->chunk->gpu.offset;
    bool in_line;
    VkCommandBuffer commands = begin_transfer(device, pages, &in_line);
    device->vk.CmdCopyBuffer(commands, staging, pages->chunk->gpu.buffer, count, regions);
    end_transfer(device, in_line);
}

static bool upload_whole(agate_device *device, const struct pages *pages) {
    struct chunk *chunk = pages->chunk;
    struct gpu_range staging;
    uint64_t total = (uint64_t)__builtin_popcountll(pages->mask) * PAGE_BYTES;
    if (!recorder_stage(device, MEMORY_UPLOAD, total, &staging))
        return false;
    VkBufferCopy regions[BLOCK_PAGES / 2];
    uint32_t region_count = 0;
    uint64_t staged = 0;
    for (uint64_t mask = pages->mask; mask;) {
        unsigned count, first = take_run(&mask, &count);
        uint64_t offset = page_offset(pages, first), size = count * PAGE_BYTES;
        memcpy(chunk->clean + offset, chunk->bytes + offset, size);
        memcpy((uint8_t *)staging.bytes + staged, chunk->clean + offset, size);
        regions[region_count++] = (VkBufferCopy){staging.offset + staged, offset, size};
        staged += size;
    }
    copy_regions(device, pages, staging.buffer, regions, region_count);
    device->uploaded_bytes += total;
    return true;
}

/* For one page in which the GPU has written bytes of its own. */
static bool upload_differences(agate_device *device, const struct pages *pages) {
    uint64_t offset = page_offset(pages, (unsigned)__builtin_ctzll(pages->mask));
    struct gpu_range staging;
    if (!recorder_stage(device, MEMORY_UPLOAD, PAGE_BYTES, &staging))
        return false;
    uint8_t now[PAGE_BYTES], *clean = pages->chunk->clean + offset;
    memcpy(now, pages->chunk->bytes + offset, PAGE_BYTES);
    memcpy(staging.bytes, now, PAGE_BYTES);
    VkBufferCopy regions[PAGE_BYTES / 2];
    uint32_t count = 0;
    for (uint64_t at = 0; at < PAGE_BYTES; at++) {
        uint64_t start = at;
        while (at < PAGE_BYTES && now[at] != clean[at])
            at++;
        if (start < at)
            regions[count++] = (VkBufferCopy){staging.offset + start, offset + start, at - start};
    }
    memcpy(clean, now, PAGE_BYTES);
    if (count)
        copy_regions(device, pages, staging.buffer, regions, count);
    device->uploaded_bytes += PAGE_BYTES;
    return true;
}

static uint64_t differing(const struct pages *pages) {
    uint64_t found = 0;
    for (uint64_t mask = pages->mask; mask;) {
        unsigned page = take_page(&mask);
        uint64_t offset = page_offset(pages, page);
        if (memcmp(pages->chunk->bytes + offset, pages->chunk->clean + offset, PAGE_BYTES) != 0)
            found |= page_mask(page, 1);
    }
    return found;
}

bool pages_upload(agate_device *device, struct pages *pages) {
    struct block *block = pages->block;
    struct pages filled = only(pages, pages_filled(pages));
    struct pages holes = only(pages, ~filled.mask & ~block->known);
    struct pages compared = only(&filled, block->known);
    struct pages changed = only(&filled, ~block->known | differing(&compared));
    pages->mask = holes.mask | changed.mask;

    /* A page on its way back will be merged against the clean copy that it left with. */
    if (changed.mask & block->returning && !recorder_wait(device, block->return_serial))
        return false;
    uint64_t gpu_wrote = block->known & (device->memory->wild_stores ? UINT64_MAX : block->dirty);
    block->known |= pages->mask;
    if (holes.mask)
        clear_pages(device, &holes);
    struct pages whole = only(&changed, ~gpu_wrote);
    if (whole.mask && !upload_whole(device, &whole))
        return false;
    for (uint64_t mask = changed.mask & gpu_wrote; mask;) {
        struct pages one = only(&changed, page_mask(take_page(&mask), 1));
        if (!upload_differences(device, &one))
            return false;
    }
    return true;
}
