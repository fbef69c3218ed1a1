#include "runtime/record/shadow.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Keeps a capture that nobody asked for to a second or two. */
    MAX_PAGES_AFTERWARDS = 1 << 18,
};

struct shadow {
    uint8_t bytes[PAGE_BYTES];
    uint64_t unrepeatable[PAGE_BYTES / 64]; /* A bit for each byte. */
};

struct shadow_block {
    uint64_t epoch;
    uint64_t examined;                 /* In that epoch. */
    uint64_t written;                  /* Since the last results. */
    struct shadow *pages[BLOCK_PAGES]; /* NULL is all zeros. */
};

struct recorded_chunk {
    bool has_results;
    struct shadow_block blocks[CHUNK_BYTES / BLOCK_BYTES];
};

static const struct shadow blank;

/* The chunks that exist, of every memory. */
struct chunk_walk {
    agate_memory *memory;
    uint64_t index;
};

static struct chunk *next_chunk(struct chunk_walk *walk) {
    for (; walk->memory; *walk = (struct chunk_walk){walk->memory->next, 0}) {
        while (walk->index * CHUNK_BYTES < walk->memory->size)
            if (walk->memory->chunks[walk->index++])
                return walk->memory->chunks[walk->index - 1];
    }
    return NULL;
}

static struct span whole(struct chunk *chunk) {
    return (struct span){.chunk = chunk, .size = chunk->size};
}

/* NULL on failure. */
static struct shadow_block *block_of(agate_device *device, const struct pages *pages) {
    struct chunk *chunk = pages->chunk;
    if (!chunk->recorded && !(chunk->recorded = device_calloc(device, 1, sizeof *chunk->recorded)))
        return NULL;
    return &chunk->recorded->blocks[pages->block - chunk->blocks];
}

static const struct shadow *peek(const struct shadow_block *block, unsigned page) {
    return block->pages[page] ? block->pages[page] : &blank;
}

static struct shadow *own(agate_device *device, struct shadow_block *block, unsigned page) {
    if (!block->pages[page])
        block->pages[page] = device_calloc(device, 1, sizeof blank);
    return block->pages[page];
}

void shadow_destroy(agate_device *device) {
    struct chunk_walk walk = {device->memory->memories, 0};
    for (struct chunk *chunk; (chunk = next_chunk(&walk));) {
        for (size_t i = 0; chunk->recorded && i < COUNT_OF(chunk->recorded->blocks); i++)
            for (size_t page = 0; page < BLOCK_PAGES; page++)
                free(chunk->recorded->blocks[i].pages[page]);
        free(chunk->recorded);
        chunk->recorded = NULL;
    }
}

/* ---- Mappings ---- */

static void write_memory(capture_writer *writer, const agate_memory *memory) {
    capture_add(writer, &(capture_record){CAPTURE_MEMORY, .memory.size = memory->size});
}

static bool gpu_can_use(const agate_mapping *range) {
    return range->access & (AGATE_GPU_READ | AGATE_GPU_WRITE);
}

static void write_mapping(capture_writer *writer, const agate_mapping *range) {
    capture_add(
        writer,
        &(capture_record){CAPTURE_MAP, .map = {range->address, range->size, range->memory->index,
                                               range->offset, (range->access & AGATE_GPU_READ) != 0,
                                               (range->access & AGATE_GPU_WRITE) != 0}});
}

void shadow_write_layout(agate_device *device, capture_writer *writer) {
    const struct guest_memory *all = device->memory;
    for (uint32_t index = 0; all->memories && index <= all->memories->index; index++)
        for (const agate_memory *memory = all->memories; memory; memory = memory->next)
            if (memory->index == index)
                write_memory(writer, memory);
    for (size_t i = 0; i < all->mappings.count; i++)
        write_mapping(writer, &all->mappings.items[i].range);
}

void shadow_note_memory(agate_device *device, const agate_memory *memory) {
    if (device->recording)
        write_memory(device->capture, memory);
}

void shadow_note_mapping(agate_device *device, const agate_mapping *mapping) {
    if (device->recording)
        write_mapping(device->capture, mapping);
}

void shadow_note_unmapping(agate_device *device, uint64_t address, uint64_t size) {
    if (device->recording && size)
        capture_add(device->capture,
                    &(capture_record){CAPTURE_UNMAP, .map = {.address = address, .size = size}});
}

/* ---- The CPU's writes ---- */

/* `offset` is in the chunk, and `page` holds the whole page around it. */
static capture_bytes part_of(capture_writer *writer, const struct chunk *chunk, uint64_t offset,
                             uint64_t size, const uint8_t *page) {
    return (capture_bytes){.memory = chunk->memory->index,
                           .offset = chunk->offset + offset,
                           .size = size,
                           .page = capture_add_page(writer, page)};
}

static void examine_page(agate_device *device, const struct pages *pages,
                         struct shadow_block *block, unsigned page) {
    uint64_t offset = page_offset(pages, page);
    if (memcmp(pages->chunk->bytes + offset, peek(block, page)->bytes, PAGE_BYTES) == 0)
        return;
    struct shadow *shadow = own(device, block, page);
    uint8_t now[PAGE_BYTES]; /* The CPU may still be writing. */
    memcpy(now, pages->chunk->bytes + offset, PAGE_BYTES);
    size_t first = 0, end = PAGE_BYTES;
    while (shadow && first < end && now[first] == shadow->bytes[first])
        first++;
    while (shadow && first < end && now[end - 1] == shadow->bytes[end - 1])
        end--;
    if (!shadow || first == end)
        return;
    memcpy(shadow->bytes, now, PAGE_BYTES);
    for (size_t i = first; i < end; i++)
        shadow->unrepeatable[i / 64] &= ~(UINT64_C(1) << i % 64);
    capture_add(
        device->capture,
        &(capture_record){CAPTURE_WRITE, .bytes = part_of(device->capture, pages->chunk,
                                                          offset + first, end - first, now)});
}

void shadow_examine(agate_device *device, struct span span) {
    struct shadow_block *block;
    for (struct pages pages;
         device->recording && next_pages(&span, &pages) && (block = block_of(device, &pages));) {
        if (block->epoch != device->memory->epoch)
            block->examined = 0;
        block->epoch = device->memory->epoch;
        /* In a page that the GPU is writing, its bytes would be taken for the CPU's. */
        uint64_t busy = device->memory->mirror ? 0 : pages.block->dirty | pages.block->returning;
        pages.mask &= ~block->examined & ~busy;
        block->examined |= pages.mask;
        for (uint64_t mask = pages_filled(&pages); mask;)
            examine_page(device, &pages, block, take_page(&mask));
    }
}

void shadow_examine_range(agate_device *device, uint64_t address, uint64_t size) {
    if (!device->recording)
        return;
    struct span span;
    for (struct span_walk walk = walk_spans(device->memory, address, size);
         next_span(&walk, &span);)
        if (gpu_can_use(&span.mapping->range))
            shadow_examine(device, span);
}

static bool used_since(const agate_device *device, const struct block *block, uint64_t epoch,
                       uint64_t batch) {
    return device->memory->wild_serial >= batch || block->use_serial >= batch ||
           block->epoch >= epoch || block->read_epoch >= epoch;
}

/* With no writer it only counts. */
static uint64_t visit_used_pages(agate_device *device, capture_writer *writer, uint64_t epoch,
                                 uint64_t batch) {
    uint64_t count = 0;
    struct span span;
    for (struct span_walk walk = walk_spans(device->memory, 0, ADDRESS_LIMIT);
         count <= MAX_PAGES_AFTERWARDS && next_span(&walk, &span);) {
        for (struct pages pages; gpu_can_use(&span.mapping->range) && next_pages(&span, &pages);) {
            uint64_t mask =
                used_since(device, pages.block, epoch, batch) ? pages_filled(&pages) : 0;
            count += (uint64_t)__builtin_popcountll(mask);
            while (writer && mask) {
                uint64_t offset = page_offset(&pages, take_page(&mask));
                uint8_t now[PAGE_BYTES];
                memcpy(now, span.chunk->bytes + offset, PAGE_BYTES);
                capture_bytes bytes = part_of(writer, span.chunk, offset, PAGE_BYTES, now);
                if (bytes.page)
                    capture_add(writer, &(capture_record){CAPTURE_WRITE, .bytes = bytes});
            }
        }
    }
    return count;
}

bool shadow_write_used_pages(agate_device *device, capture_writer *writer, uint64_t epoch,
                             uint64_t batch) {
    if (visit_used_pages(device, NULL, epoch, batch) > MAX_PAGES_AFTERWARDS)
        return false;
    visit_used_pages(device, writer, epoch, batch);
    return true;
}

/* ---- The GPU's writes ---- */

static void store_in_page(agate_device *device, struct span span, bool repeatable) {
    size_t first = span.offset % PAGE_BYTES, size = span.size;
    const uint8_t *bytes = span.chunk->bytes + span.offset;
    struct pages pages;
    struct shadow_block *block = next_pages(&span, &pages) ? block_of(device, &pages) : NULL;
    struct shadow *shadow =
        block ? own(device, block, (unsigned)__builtin_ctzll(pages.mask)) : NULL;
    if (shadow && repeatable) {
        memcpy(shadow->bytes + first, bytes, size);
        block->written |= pages.mask;
        pages.chunk->recorded->has_results = true;
    }
    /* The shadow keeps its old bytes, so the new ones are recorded as the CPU's if work uses them.
     */
    for (size_t i = first; shadow && !repeatable && i < first + size; i++)
        shadow->unrepeatable[i / 64] |= UINT64_C(1) << i % 64;
}

void shadow_note_store(agate_device *device, struct span span, bool repeatable) {
    for (uint64_t end = span.offset + span.size; device->recording && span.offset < end;
         span.offset += span.size) {
        span.size = min_u64(end, align_up(span.offset + 1, PAGE_BYTES)) - span.offset;
        store_in_page(device, span, repeatable);
    }
}

void shadow_note_arrival(agate_device *device, const struct pages *pages, const uint8_t *gpu) {
    struct shadow_block *block = device->recording ? block_of(device, pages) : NULL;
    if (!block)
        return;
    block->written |= pages->mask;
    pages->chunk->recorded->has_results = true;
    for (uint64_t mask = gpu ? pages->mask : pages_filled(pages), i = 0; mask; i++) {
        unsigned page = take_page(&mask);
        uint64_t offset = page_offset(pages, page);
        const uint8_t *after = gpu ? gpu + i * PAGE_BYTES : pages->chunk->bytes + offset;
        const uint8_t *before = gpu ? pages->chunk->clean + offset : peek(block, page)->bytes;
        struct shadow *shadow = memcmp(before, after, PAGE_BYTES) ? own(device, block, page) : NULL;
        if (shadow)
            page_merge(shadow->bytes, before, after);
    }
}

/* Any of its addresses will do. `hint` is the mapping that gave the last. */
static bool find_address(const struct guest_memory *memory, const struct chunk *chunk,
                         uint64_t offset, size_t *hint, uint64_t *address) {
    for (size_t tried = 0; tried < memory->mappings.count; tried++) {
        const agate_mapping *range = &memory->mappings.items[*hint].range;
        uint64_t inside = chunk->offset + offset - range->offset;
        *address = range->address + inside;
        if (range->memory == chunk->memory && inside < range->size)
            return true;
        *hint = (*hint + 1) % memory->mappings.count;
    }
    return false;
}

static void write_result(agate_device *device, const struct chunk *chunk, uint64_t offset,
                         uint64_t address, const struct shadow *shadow) {
    bool plain = memcmp(shadow->unrepeatable, blank.unrepeatable, sizeof blank.unrepeatable) == 0;
    for (size_t first = 0, end; first < PAGE_BYTES; first = end + 1) {
        end = plain ? PAGE_BYTES : first;
        while (end < PAGE_BYTES && !(shadow->unrepeatable[end / 64] >> end % 64 & 1))
            end++;
        if (first == end)
            continue;
        capture_bytes bytes =
            part_of(device->capture, chunk, offset + first, end - first, shadow->bytes);
        bytes.address = address + first;
        bytes.flags = device->has_drawn ? CAPTURE_DRAWN : 0;
        capture_add(device->capture, &(capture_record){CAPTURE_RESULT, .bytes = bytes});
    }
}

void shadow_write_results(agate_device *device) {
    size_t hint = 0;
    struct chunk_walk walk = {device->memory->memories, 0};
    for (struct chunk *chunk; (chunk = next_chunk(&walk));) {
        if (!chunk->recorded || !chunk->recorded->has_results)
            continue;
        chunk->recorded->has_results = false;
        struct span span = whole(chunk);
        for (struct pages pages; next_pages(&span, &pages);) {
            struct shadow_block *block = block_of(device, &pages);
            /* A replay would read the image that lies over a page, so such a page waits. */
            uint64_t ready = block->written;
            block->written = ready ? ready & claims_covering(device->memory, &pages) : 0;
            chunk->recorded->has_results |= block->written != 0;
            for (ready &= ~block->written; ready;) {
                unsigned page = take_page(&ready);
                uint64_t offset = page_offset(&pages, page), address;
                if (find_address(device->memory, chunk, offset, &hint, &address))
                    write_result(device, chunk, offset, address, peek(block, page));
            }
        }
    }
}
