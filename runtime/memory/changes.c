/* Finding the pages that have changed. */
#include <xxhash.h>

#include "runtime/memory/pages.h"
#include "runtime/record/shadow.h"

void memory_new_epoch(agate_device *device) {
    device->memory->epoch++;
    memory_disturb(device->memory);
}

uint64_t memory_epoch(const agate_device *device) {
    return device->memory->epoch;
}

void pages_stamp(struct guest_memory *memory, const struct pages *pages) {
    if (!pages->mask)
        return;
    uint64_t *stamps = &pages->chunk->stamps[page_offset(pages, 0) / PAGE_BYTES];
    /* Not pages_disturb: finding a change is no new write, and most draws find one. */
    if (pages->block->watched & pages->mask)
        memory_disturb(memory);
    pages->block->stamp = ++memory->clock;
    for (uint64_t mask = pages->mask; mask;)
        stamps[take_page(&mask)] = memory->clock;
}

void span_note_cpu_write(struct guest_memory *memory, struct span span) {
    for (struct pages pages; next_pages(&span, &pages);) {
        pages.block->suspect |= pages.mask;
        pages.block->examined &= ~pages.mask;
        pages_disturb(memory, &pages);
    }
    memory->wild_epoch = 0;
}

/* Returns the pages whose hashes were different. */
static uint64_t rehash(const struct pages *pages) {
    static const uint8_t zeros[PAGE_BYTES];
    uint64_t filled = pages_filled(pages), changed = 0;
    uint64_t hole = filled == pages->mask ? 0 : XXH3_64bits(zeros, sizeof zeros);
    for (uint64_t mask = pages->mask; mask;) {
        unsigned page = take_page(&mask);
        uint64_t offset = page_offset(pages, page);
        uint64_t hash =
            filled >> page & 1 ? XXH3_64bits(pages->chunk->bytes + offset, PAGE_BYTES) : hole;
        uint64_t *kept = &pages->chunk->hashes[offset / PAGE_BYTES];
        changed |= (uint64_t)(*kept != hash) << page;
        *kept = hash;
    }
    return changed;
}

void pages_rehash(const struct pages *pages) {
    (void)rehash(pages);
}

/* Leaves in `pages` those that have changed. One that the GPU is writing cannot be told from its
 * hash: it was stamped when that work was recorded, and is hashed when the work has finished. */
static void compare_hashes(struct pages *pages) {
    struct block *block = pages->block;
    struct pages quiet = only(pages, ~(block->dirty | block->returning));
    uint64_t fresh = pages->mask & ~block->known;
    block->known |= fresh;
    pages->mask = rehash(&quiet) | fresh;
}

static bool examine(agate_device *device, struct pages pages) {
    struct guest_memory *memory = device->memory;
    struct block *block = pages.block;
    pages.mask = unexamined(memory, &pages);
    if (block->epoch != memory->epoch)
        block->examined = block->watched = 0;
    block->examined |= pages.mask;
    block->epoch = memory->epoch;
    if (pages.chunk->memory->tracked)
        pages.mask &= block->suspect | ~block->known;
    block->suspect &= ~pages.mask;
    if (!pages.mask)
        return true;
    if (!memory->mirror)
        compare_hashes(&pages);
    else if (!pages_upload(device, &pages))
        return false;
    pages_stamp(memory, &pages);
    return true;
}

bool span_examine(agate_device *device, struct span span) {
    struct guest_memory *memory = device->memory;
    uint64_t start = 0;
    struct span rest = span;
    for (struct pages pages; next_pages(&rest, &pages);) {
        if (!unexamined(memory, &pages))
            continue;
        if (!start) {
            start = clock_nanoseconds() - device->recorder.waited;
            if (span.chunk->memory->tracked)
                tracker_scan(memory, span);
        }
        if (!examine(device, pages))
            return false;
    }
    if (start)
        device->upload_nanoseconds += clock_nanoseconds() - device->recorder.waited - start;
    return true;
}

static bool examine_watch(agate_device *device, const struct memory_watch *watch) {
    shadow_examine_range(device, watch->address, watch->size);
    struct span span;
    for (struct span_walk walk = walk_spans(device->memory, watch->address, watch->size);
         next_span(&walk, &span);) {
        if (!span_examine(device, span))
            return false;
        for (struct pages pages; next_pages(&span, &pages);)
            pages.block->watched |= pages.mask;
    }
    return true;
}

static bool span_changed(struct span span, uint64_t stamp) {
    if (span.mapping->stamp > stamp)
        return true;
    for (struct pages pages; next_pages(&span, &pages);)
        while (pages.block->stamp > stamp && pages.mask)
            if (span.chunk->stamps[page_offset(&pages, take_page(&pages.mask)) / PAGE_BYTES] >
                stamp)
                return true;
    return false;
}

uint64_t memory_clock(const agate_device *device) {
    return device->memory->clock;
}

bool memory_undisturbed(const agate_device *device, uint64_t since) {
    return since >= device->memory->disturbed && !device->memory->wild_stores;
}

static bool look_for_changes(agate_device *device, struct memory_watch *watch) {
    struct guest_memory *memory = device->memory;
    if (!page_table_collect_stores(device) || !examine_watch(device, watch) || !watch->stamp)
        return true;
    struct span span;
    for (struct span_walk walk = walk_spans(memory, watch->address, watch->size);
         next_span(&walk, &span);)
        if (span_changed(span, watch->stamp))
            return true;
    watch->checked = memory->clock;
    return false;
}

bool memory_changed(agate_device *device, struct memory_watch *watch) {
    return !memory_undisturbed(device, watch->checked) && look_for_changes(device, watch);
}

void memory_watch_reset(agate_device *device, struct memory_watch *watch) {
    if (examine_watch(device, watch))
        watch->stamp = watch->checked = device->memory->clock;
}

uint64_t memory_changed_run(agate_device *device, const struct memory_watch *watch,
                            uint64_t address, bool *changed) {
    uint64_t end = watch->address + watch->size;
    *changed = false;
    for (uint64_t at = address; at < end; at = align_up(at + 1, PAGE_BYTES)) {
        struct span_walk walk = walk_spans(device->memory, at, 1);
        struct span span;
        bool here = !watch->stamp || (next_span(&walk, &span) && span_changed(span, watch->stamp));
        if (at == address)
            *changed = here;
        else if (here != *changed)
            return at - address;
    }
    return end - address;
}
