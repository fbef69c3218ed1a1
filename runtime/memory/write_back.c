/* The way of GPU writes to the CPU. Imported pages only have to be waited for. The mirror copies
 * dirty pages back, and stores the bytes that differ from the clean copy, so that it never undoes
 * what the CPU has written elsewhere in a page. */
#include <stdlib.h>
#include <string.h>

#include "runtime/memory/pages.h"
#include "runtime/record/shadow.h"

struct homecoming {
    struct homecoming *next_spare;
    struct pages pages;
    const uint8_t *bytes; /* Mirror: the pages, packed. */
    uint64_t serial;
};

void pages_mark_dirty(agate_device *device, const struct pages *pages) {
    struct guest_memory *memory = device->memory;
    struct block *block = pages->block;
    block->dirty |= pages->mask;
    memory->writes++;
    pages_stamp(memory, pages);
    struct pages *entry = block->listed ? NULL : ARRAY_PUSH(device, memory->dirty_blocks);
    if (entry) {
        *entry = (struct pages){pages->chunk, block, UINT64_MAX};
        block->listed = true;
    }
}

static bool has_zero_byte(uint64_t word) {
    return (word - UINT64_C(0x0101010101010101)) & ~word & UINT64_C(0x8080808080808080);
}

void page_merge(uint8_t *page, const uint8_t *before, const uint8_t *after) {
    for (size_t at = 0; at < PAGE_BYTES; at += sizeof(uint64_t)) {
        uint64_t old, now;
        memcpy(&old, before + at, sizeof old);
        memcpy(&now, after + at, sizeof now);
        if (!has_zero_byte(old ^ now))
            memcpy(page + at, &now, sizeof now);
        else if (old != now)
            for (size_t i = at; i < at + sizeof now; i++)
                if (after[i] != before[i])
                    page[i] = after[i];
    }
}

static void merge(const struct pages *pages, const uint8_t *gpu) {
    for (uint64_t mask = pages->mask; mask; gpu += PAGE_BYTES) {
        uint64_t offset = page_offset(pages, take_page(&mask));
        uint8_t *clean = pages->chunk->clean + offset;
        if (memcmp(gpu, clean, PAGE_BYTES) != 0) {
            page_merge(pages->chunk->bytes + offset, clean, gpu);
            memcpy(clean, gpu, PAGE_BYTES);
        }
    }
}

static void arrive(agate_device *device, void *context) {
    struct homecoming *home = context;
    struct block *block = home->pages.block;
    if (!device_failed(device)) {
        struct pages watched = only(&home->pages, block->known);
        shadow_note_arrival(device, &home->pages, home->bytes);
        if (home->bytes)
            merge(&home->pages, home->bytes);
        else
            pages_rehash(&watched);
    }
    if (block->return_serial <= home->serial)
        block->returning = 0;
    home->next_spare = device->memory->spare_homecomings;
    device->memory->spare_homecomings = home;
}

static struct homecoming *take_spare(struct guest_memory *memory) {
    struct homecoming *home = memory->spare_homecomings;
    if (home)
        memory->spare_homecomings = home->next_spare;
    return home;
}

void write_back_destroy(struct guest_memory *memory) {
    while (memory->spare_homecomings)
        free(take_spare(memory));
}

static bool copy_out(agate_device *device, const struct pages *pages, const uint8_t **bytes) {
    struct gpu_range staging;
    uint64_t total = (uint64_t)__builtin_popcountll(pages->mask) * PAGE_BYTES;
    if (!recorder_stage(device, MEMORY_READBACK, total, &staging))
        return false;
    VkBufferCopy regions[BLOCK_PAGES / 2];
    uint32_t region_count = 0;
    VkDeviceSize at = staging.offset;
    for (uint64_t mask = pages->mask; mask;) {
        unsigned count, first = take_run(&mask, &count);
        regions[region_count++] =
            (VkBufferCopy){page_gpu_offset(pages, first), at, count * PAGE_BYTES};
        at += count * PAGE_BYTES;
    }
    device->vk.CmdCopyBuffer(recorder_commands(device), pages->chunk->gpu.buffer, staging.buffer,
                             region_count, regions);
    pages_note_use(device, pages);
    device->read_back_bytes += total;
    *bytes = staging.bytes;
    return true;
}

/* A series of these goes between two barriers; `started` says that the first is there. */
static bool send_home(agate_device *device, const struct pages *wanted, bool *started) {
    struct block *block = wanted->block;
    struct pages pages = only(wanted, block->dirty);
    if (!pages.mask)
        return true;
    const uint8_t *bytes = NULL;
    if (device->memory->mirror) {
        if (!*started)
            recorder_barrier(device);
        *started = true;
        if (!copy_out(device, &pages, &bytes))
            return false;
    }
    struct homecoming *home = take_spare(device->memory);
    if (!home && !(home = device_calloc(device, 1, sizeof *home)))
        return false;
    *home = (struct homecoming){NULL, pages, bytes, recorder_last_used(device)};
    block->dirty &= ~pages.mask;
    block->returning |= pages.mask;
    block->return_serial = home->serial;
    recorder_on_done(device, arrive, home);
    return true;
}

bool memory_write_back(agate_device *device) {
    struct guest_memory *memory = device->memory;
    if (!page_table_collect_stores(device) || !claims_settle_all(device, true) ||
        !claims_hide(device))
        return false;
    bool started = false;
    size_t kept = 0;
    for (size_t i = 0; i < memory->dirty_blocks.count; i++) {
        const struct pages all = memory->dirty_blocks.items[i];
        /* What lies under a drawn image can wait: the CPU faults there, and that fetches it. */
        bool may_wait = memory->mirror && !device->recording;
        struct pages due =
            only(&all, may_wait ? ~(all.block->hidden & all.block->claimed) : all.mask);
        if (!send_home(device, &due, &started))
            return false;
        all.block->listed = all.block->dirty;
        if (all.block->listed)
            memory->dirty_blocks.items[kept++] = all;
    }
    memory->dirty_blocks.count = kept;
    if (started)
        recorder_barrier(device);
    return true;
}

bool memory_finish(agate_device *device) {
    return memory_write_back(device) && recorder_wait(device, device->recorder.serial);
}

/* What a fetch has to wait for. */
struct fetch {
    bool started;
    bool must_wait;
    uint64_t serial;
};

static bool request_span(agate_device *device, struct span span, struct fetch *fetch) {
    for (struct pages pages; next_pages(&span, &pages);) {
        if (!((pages.block->dirty | pages.block->returning) & pages.mask))
            continue;
        if (!send_home(device, &pages, &fetch->started))
            return false;
        fetch->must_wait = true;
        fetch->serial = max_u64(fetch->serial, pages.block->return_serial);
    }
    return true;
}

bool span_fetch(agate_device *device, struct span span) {
    struct fetch fetch = {0};
    return page_table_collect_stores(device) && request_span(device, span, &fetch) &&
           (!fetch.must_wait || recorder_wait(device, fetch.serial));
}

bool range_fetch(agate_device *device, uint64_t address, uint64_t size) {
    if (!page_table_collect_stores(device))
        return false;
    struct fetch fetch = {0};
    struct span span;
    for (struct span_walk walk = walk_spans(device->memory, address, size);
         next_span(&walk, &span);)
        if (!request_span(device, span, &fetch))
            return false;
    return !fetch.must_wait || recorder_wait(device, fetch.serial);
}
