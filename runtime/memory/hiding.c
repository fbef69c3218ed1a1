/* Writing images back on a fault.
 *
 * After a fence the CPU may read what was drawn, but it seldom does, and tiling every target back
 * would cost a copy of each in every frame. So the pages that an image has claimed are made
 * inaccessible, at every alias, and stay so from frame to frame until the CPU touches one. */
#include <sys/mman.h>

#include "runtime/memory/pages.h"

static bool protect_aliases(struct guest_memory *memory, struct pages pages, bool hide) {
    bool changed = true;
    while (pages.mask) {
        unsigned count, first = take_run(&pages.mask, &count);
        const struct span run = {
            .chunk = pages.chunk, .offset = page_offset(&pages, first), .size = count * PAGE_BYTES};
        size_t index = 0;
        for (struct span alias; next_alias(memory, run, &index, &alias);)
            changed &=
                mprotect((void *)(uintptr_t)alias.address, alias.size,
                         hide ? PROT_NONE : cpu_protection(alias.mapping->range.access)) == 0;
    }
    return changed;
}

bool claims_hide(agate_device *device) {
    struct guest_memory *memory = device->memory;
    for (size_t i = 0; device->options.resolves_faults && i < memory->claims.count; i++) {
        struct span span = memory->claims.items[i].span;
        for (struct pages pages; next_pages(&span, &pages);) {
            const struct pages shown = only(&pages, ~pages.block->hidden);
            pages.block->hidden |= pages.mask;
            if (!protect_aliases(memory, shown, true))
                return device_fail(device, AGATE_BAD_INPUT,
                                   "cannot protect the pages of an image: too many mappings");
        }
    }
    return true;
}

bool range_hide_again(agate_device *device, uint64_t address, uint64_t size) {
    struct guest_memory *memory = device->memory;
    bool hidden = true;
    struct span span;
    for (struct span_walk walk = walk_spans(memory, address, size);
         device->options.resolves_faults && next_span(&walk, &span);)
        for (struct pages pages; next_pages(&span, &pages);)
            hidden &= protect_aliases(memory, only(&pages, pages.block->hidden), true);
    return hidden;
}

/* The whole run of hidden pages in the block is shown, since the CPU will go on to the next. */
static bool show(agate_device *device, struct span page) {
    struct pages pages;
    struct span run = page;
    if (!next_pages(&page, &pages) || !(pages.block->hidden & pages.mask))
        return true; /* Another thread was first. */
    const uint64_t touched = pages.mask;
    unsigned first = 0, count = 0;
    for (uint64_t rest = pages.block->hidden; !count || !(page_mask(first, count) & touched);)
        first = take_run(&rest, &count);
    pages.mask = page_mask(first, count);
    run.offset = page_offset(&pages, first);
    run.size = count * PAGE_BYTES;

    /* After a failure nothing more will be written, so the bytes are as good as they get. */
    if (!device_failed(device) && claims_settle_span(device, run, NULL))
        (void)span_fetch(device, run);
    pages.block->hidden &= ~pages.mask;
    return protect_aliases(device->memory, pages, false);
}

bool agate_resolve_fault(agate_device *device, uint64_t address, bool write) {
    const uint32_t allowing = write ? AGATE_CPU_WRITE : AGATE_CPU_READ;
    device_lock(device);
    struct span_walk walk = walk_spans(device->memory, address, 1);
    struct span page;
    const bool resolved = address < ADDRESS_LIMIT && next_span(&walk, &page) &&
                          !page.mapping->range.gpu_address_only &&
                          (page.mapping->range.access & allowing) && show(device, page);
    device_unlock(device);
    return resolved;
}
