/* The table through which shaders translate addresses, as shader_abi.h lays it out. One buffer
 * holds the directory, then a table of unmapped pages that every empty GiB shares, then a table for
 * each GiB that has ever had a mapping. */
#include <stdlib.h>
#include <string.h>

#include "runtime/memory/pages.h"

#define TABLE_SPAN (UINT64_C(1) << AGATE_DIRECTORY_SHIFT)
#define TABLE_BYTES (AGATE_TABLE_ENTRIES * sizeof(uint64_t))
#define DIRECTORY_BYTES (AGATE_DIRECTORY_ENTRIES * sizeof(uint32_t))
#define UNMAPPED_TABLE (DIRECTORY_BYTES / sizeof(uint64_t))

enum {
    MAX_TABLES = 1000, /* Keeps the buffer under 2 GiB. */
    PIECE_PAGES = 32768,
};

/* Of the table's first entry. */
static uint64_t table_index(size_t table) {
    return UNMAPPED_TABLE + (table + 1) * AGATE_TABLE_ENTRIES;
}

/* `tables.count` if its GiB has none. */
static size_t find_table(const struct page_table *table, uint64_t address) {
    size_t i = 0;
    while (i < table->tables.count && (table->tables.items[i].start ^ address) >= TABLE_SPAN)
        i++;
    return i;
}

static uint64_t entry_index(const struct page_table *table, uint64_t address) {
    return table_index(find_table(table, address)) + address % TABLE_SPAN / PAGE_BYTES;
}

void page_table_destroy(agate_device *device) {
    struct page_table *table = &device->memory->table;
    gpu_buffer_destroy(device, &table->entries);
    gpu_buffer_destroy(device, &table->dirty);
    gpu_buffer_destroy(device, &table->zeros);
    free(table->tables.items);
    free(table->outdated.items);
}

static bool cover(agate_device *device, struct address_range range) {
    struct page_table *table = &device->memory->table;
    size_t index = find_table(table, range.start);
    if (index == MAX_TABLES)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "guest mappings are spread over more than %d separate GiB", MAX_TABLES);
    if (index == table->tables.count) {
        if (!ARRAY_RESERVE(device, table->tables))
            return false;
        table->tables.items[table->tables.count++] = range;
    }
    struct address_range *extent = &table->tables.items[index];
    extent->start = min_u64(extent->start, range.start);
    extent->end = max_u64(extent->end, range.end);
    return true;
}

bool page_table_invalidate(agate_device *device, uint64_t address, uint64_t size, bool mapped) {
    struct page_table *table = &device->memory->table;
    for (uint64_t end = address + size; address < end;) {
        struct address_range piece = {address, min_u64(end, align_up(address + 1, TABLE_SPAN))};
        if ((mapped && !cover(device, piece)) || !ARRAY_RESERVE(device, table->outdated))
            return false;
        table->outdated.items[table->outdated.count++] = piece;
        address = piece.end;
    }
    return true;
}

static uint64_t unmapped_entry(const struct page_table *table) {
    return table->zeros.address | AGATE_PAGE_NO_READ | AGATE_PAGE_NO_WRITE;
}

static void make_entries(struct guest_memory *memory, uint64_t address, uint64_t count,
                         uint64_t *entries) {
    for (uint64_t i = 0; i < count; i++)
        entries[i] = unmapped_entry(&memory->table);
    struct span span;
    for (struct span_walk walk = walk_spans(memory, address, count * PAGE_BYTES);
         next_span(&walk, &span);) {
        uint32_t access = span.mapping->range.access;
        if (!(access & (AGATE_GPU_READ | AGATE_GPU_WRITE)))
            continue;
        uint64_t flags = (access & AGATE_GPU_READ ? 0 : AGATE_PAGE_NO_READ) |
                         (access & AGATE_GPU_WRITE ? 0 : AGATE_PAGE_NO_WRITE);
        uint64_t *entry = &entries[(span.address - address) / PAGE_BYTES];
        for (uint64_t at = 0; at < span.size; at += PAGE_BYTES)
            *entry++ = (span_on_gpu(&span).address + at) | flags;
    }
}

static void copy_into_table(agate_device *device, VkBuffer from, VkDeviceSize offset,
                            uint64_t index, VkDeviceSize size) {
    device->vk.CmdCopyBuffer(recorder_commands(device), from, device->memory->table.entries.buffer,
                             1, &(VkBufferCopy){offset, index * sizeof(uint64_t), size});
}

static bool write_entries(agate_device *device, struct address_range range) {
    while (range.start < range.end) {
        uint64_t count = min_u64((range.end - range.start) / PAGE_BYTES, PIECE_PAGES);
        struct gpu_range staging;
        if (!recorder_stage(device, MEMORY_UPLOAD, count * sizeof(uint64_t), &staging))
            return false;
        make_entries(device->memory, range.start, count, staging.bytes);
        copy_into_table(device, staging.buffer, staging.offset,
                        entry_index(&device->memory->table, range.start), count * sizeof(uint64_t));
        range.start += count * PAGE_BYTES;
    }
    return true;
}

static bool write_unmapped_table(agate_device *device) {
    struct gpu_range staging;
    if (!recorder_stage(device, MEMORY_UPLOAD, PIECE_PAGES * sizeof(uint64_t), &staging))
        return false;
    for (size_t i = 0; i < PIECE_PAGES; i++)
        ((uint64_t *)staging.bytes)[i] = unmapped_entry(&device->memory->table);
    for (uint64_t first = 0; first < AGATE_TABLE_ENTRIES; first += PIECE_PAGES)
        copy_into_table(device, staging.buffer, staging.offset, UNMAPPED_TABLE + first,
                        PIECE_PAGES * sizeof(uint64_t));
    return true;
}

/* Work already recorded keeps the old buffers. */
static bool start_over(agate_device *device) {
    struct page_table *table = &device->memory->table;
    if (!page_table_collect_stores(device))
        return false;
    if (table->entries.buffer) {
        recorder_release_buffer(device, &table->entries);
        recorder_release_buffer(device, &table->dirty);
    } else if (gpu_buffer_create(device, MEMORY_DEVICE, 2 * PAGE_BYTES, "unmapped page",
                                 &table->zeros)) {
        device->vk.CmdFillBuffer(recorder_commands(device), table->zeros.buffer, 0, VK_WHOLE_SIZE,
                                 0);
    }
    table->capacity = min_u64(2 * table->tables.count + 2, MAX_TABLES);
    table->built = table->outdated.count = 0;
    uint64_t entries = table_index(table->capacity);
    if (device_failed(device) ||
        !gpu_buffer_create(device, MEMORY_DEVICE, entries * sizeof(uint64_t), "page table",
                           &table->entries) ||
        !gpu_buffer_create(device, MEMORY_DEVICE, entries * sizeof(uint32_t), "dirty pages",
                           &table->dirty))
        return false;
    device->vk.CmdFillBuffer(recorder_commands(device), table->entries.buffer, 0, DIRECTORY_BYTES,
                             UNMAPPED_TABLE);
    for (size_t i = 0; i < table->tables.count; i++) {
        struct address_range extent = table->tables.items[i];
        if (!page_table_invalidate(device, extent.start, extent.end - extent.start, false))
            return false;
    }
    return write_unmapped_table(device);
}

static void build_table(agate_device *device, size_t number) {
    struct page_table *table = &device->memory->table;
    VkCommandBuffer commands = recorder_commands(device);
    uint64_t index = table_index(number);
    uint64_t slot = table->tables.items[number].start / TABLE_SPAN;
    copy_into_table(device, table->entries.buffer, DIRECTORY_BYTES, index, TABLE_BYTES);
    device->vk.CmdFillBuffer(commands, table->entries.buffer, slot * sizeof(uint32_t),
                             sizeof(uint32_t), (uint32_t)index);
    device->vk.CmdFillBuffer(commands, table->dirty.buffer, index * sizeof(uint32_t),
                             AGATE_TABLE_ENTRIES * sizeof(uint32_t), 0);
}

static int by_start(const void *a, const void *b) {
    uint64_t first = ((const struct address_range *)a)->start;
    uint64_t second = ((const struct address_range *)b)->start;
    return (first > second) - (first < second);
}

/* No entry is written twice, as two copies to one place would need a barrier between them. */
static bool write_outdated(agate_device *device) {
    struct page_table *table = &device->memory->table;
    if (table->outdated.count)
        qsort(table->outdated.items, table->outdated.count, sizeof(struct address_range), by_start);
    uint64_t done = 0;
    for (size_t i = 0; i < table->outdated.count; i++) {
        struct address_range range = table->outdated.items[i];
        range.start = max_u64(range.start, done);
        done = max_u64(done, range.end);
        if (!write_entries(device, range))
            return false;
    }
    table->outdated.count = 0;
    return true;
}

bool page_table_update(agate_device *device) {
    struct page_table *table = &device->memory->table;
    if (table->entries.buffer && !table->outdated.count)
        return true;
    if ((!table->entries.buffer || table->tables.count > table->capacity) && !start_over(device))
        return false;
    recorder_barrier(device);
    if (table->built < table->tables.count) {
        while (table->built < table->tables.count)
            build_table(device, table->built++);
        recorder_barrier(device);
    }
    bool written = write_outdated(device);
    recorder_barrier(device);
    return written;
}

void memory_fill_block(const agate_device *device, agate_shader_block *block) {
    block->page_directory = device->memory->table.entries.address;
    block->dirty_pages = device->memory->table.dirty.address;
}

/* ---- Dirty flags ---- */

struct flags_read {
    struct address_range range;
    const uint32_t *flags;
};

static void mark_flagged(agate_device *device, void *context) {
    struct flags_read *read = context;
    struct span span;
    struct span_walk walk =
        walk_spans(device->memory, read->range.start, read->range.end - read->range.start);
    while (!device_failed(device) && next_span(&walk, &span)) {
        const uint32_t *flag = &read->flags[(span.address - read->range.start) / PAGE_BYTES];
        for (struct pages pages; next_pages(&span, &pages);) {
            static const uint32_t none[BLOCK_PAGES];
            size_t count = (size_t)__builtin_popcountll(pages.mask);
            if (memcmp(flag, none, count * sizeof *flag) == 0) {
                flag += count;
                continue;
            }
            uint64_t hit = 0;
            for (uint64_t mask = pages.mask; mask; flag++)
                hit |= (uint64_t)(*flag != 0) << take_page(&mask);
            /* A flag may be left over from a page that was mapped here before. */
            pages.mask = device->memory->mirror ? hit & pages.block->known : hit;
            if (pages.mask)
                pages_mark_dirty(device, &pages);
        }
    }
    free(read);
}

static bool read_flags(agate_device *device, VkBufferCopy region, struct address_range range) {
    struct gpu_range staging;
    if (!recorder_stage(device, MEMORY_READBACK, region.size, &staging))
        return false;
    struct flags_read *read = device_calloc(device, 1, sizeof *read);
    if (!read)
        return false;
    *read = (struct flags_read){range, staging.bytes};
    region.dstOffset = staging.offset;
    device->vk.CmdCopyBuffer(recorder_commands(device), device->memory->table.dirty.buffer,
                             staging.buffer, 1, &region);
    recorder_on_done(device, mark_flagged, read);
    return true;
}

static VkBufferCopy flags_of(const struct page_table *table, size_t number) {
    struct address_range extent = table->tables.items[number];
    return (VkBufferCopy){.srcOffset = entry_index(table, extent.start) * sizeof(uint32_t),
                          .size = (extent.end - extent.start) / PAGE_BYTES * sizeof(uint32_t)};
}

bool page_table_collect_stores(agate_device *device) {
    struct page_table *table = &device->memory->table;
    if (!device->memory->wild_stores)
        return true;
    recorder_barrier(device);
    for (size_t i = 0; i < table->built; i++)
        if (!read_flags(device, flags_of(table, i), table->tables.items[i]))
            return false;
    recorder_barrier(device);
    for (size_t i = 0; i < table->built; i++)
        device->vk.CmdFillBuffer(recorder_commands(device), table->dirty.buffer,
                                 flags_of(table, i).srcOffset, flags_of(table, i).size, 0);
    device->memory->wild_stores = false;
    return recorder_wait(device, device->recorder.serial);
}
