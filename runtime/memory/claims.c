/* Ranges whose newest contents are in a host image. */
#include "runtime/memory/pages.h"

void memory_claim(agate_device *device, struct memory_claim *claim) {
    struct guest_memory *memory = device->memory;
    if (claim->active)
        return;
    struct span span;
    for (struct span_walk walk = walk_spans(memory, claim->address, claim->size);
         next_span(&walk, &span);) {
        struct claimed_span *entry = ARRAY_PUSH(device, memory->claims);
        if (!entry)
            return;
        *entry = (struct claimed_span){claim, span};
        claim->active = true;
        for (struct pages pages; next_pages(&span, &pages);) {
            pages.block->claimed |= pages.mask;
            pages.block->claims++;
            pages_disturb(memory, &pages);
        }
    }
}

void memory_drop_claim(agate_device *device, struct memory_claim *claim) {
    struct guest_memory *memory = device->memory;
    if (!claim->active)
        return;
    claim->active = false;
    size_t kept = 0;
    for (size_t i = 0; i < memory->claims.count; i++) {
        struct claimed_span entry = memory->claims.items[i];
        if (entry.claim != claim) {
            memory->claims.items[kept++] = entry;
            continue;
        }
        for (struct pages pages; next_pages(&entry.span, &pages);)
            if (--pages.block->claims == 0)
                pages.block->claimed = 0;
    }
    memory->claims.count = kept;
}

uint64_t claims_covering(const struct guest_memory *memory, const struct pages *pages) {
    uint64_t covered = 0;
    for (size_t i = 0; (pages->block->claimed & pages->mask) && i < memory->claims.count; i++) {
        struct span span = memory->claims.items[i].span;
        for (struct pages claimed; span.chunk == pages->chunk && next_pages(&span, &claimed);)
            if (claimed.block == pages->block)
                covered |= claimed.mask;
    }
    return covered & pages->mask;
}

typedef bool claim_test(const struct claimed_span *entry, const void *context);

/* A write-back may drop other claims, so the search starts again after each. */
static bool settle_where(agate_device *device, claim_test *test, const void *context) {
    struct guest_memory *memory = device->memory;
    for (size_t i = 0; i < memory->claims.count && !device_failed(device);) {
        struct memory_claim *claim = memory->claims.items[i].claim;
        if (!test(&memory->claims.items[i++], context))
            continue;
        memory_drop_claim(device, claim);
        claim->write_back(device, claim);
        i = 0;
    }
    return !device_failed(device);
}

static bool shares_bytes(const struct claimed_span *entry, const void *context) {
    const struct claimed_span *other = context;
    return entry->claim != other->claim && entry->span.chunk == other->span.chunk &&
           entry->span.offset < other->span.offset + other->span.size &&
           other->span.offset < entry->span.offset + entry->span.size;
}

bool claims_settle_span(agate_device *device, struct span span, const struct memory_claim *except) {
    struct claimed_span wanted = {(struct memory_claim *)except, span};
    for (struct pages pages; next_pages(&span, &pages);)
        if (pages.block->claimed & pages.mask)
            return settle_where(device, shares_bytes, &wanted);
    return true;
}

bool memory_settle(agate_device *device, uint64_t address, uint64_t size,
                   const struct memory_claim *except) {
    struct span span;
    for (struct span_walk walk = walk_spans(device->memory, address, size);
         next_span(&walk, &span);)
        if (!claims_settle_span(device, span, except))
            return false;
    return true;
}

bool claims_discard(agate_device *device, uint64_t address, uint64_t size) {
    struct guest_memory *memory = device->memory;
    bool found = false;
    for (size_t i = 0; i < memory->claims.count;) {
        struct memory_claim *claim = memory->claims.items[i++].claim;
        if (claim->size > size || claim->address - address > size - claim->size)
            continue;
        memory_drop_claim(device, claim);
        claim->discard(claim);
        found = true;
        i = 0;
    }
    return found;
}

static bool is_eager_enough(const struct claimed_span *entry, const void *eager_only) {
    return entry->claim->eager || !*(const bool *)eager_only;
}

bool claims_settle_all(agate_device *device, bool eager_only) {
    return settle_where(device, is_eager_enough, &eager_only);
}

static bool shares_addresses(const struct claimed_span *entry, const void *context) {
    const struct address_range *range = context;
    uint64_t start = entry->claim->address % ADDRESS_LIMIT;
    return start < range->end && range->start < start + entry->claim->size;
}

bool claims_settle_addresses(agate_device *device, uint64_t address, uint64_t size) {
    return settle_where(device, shares_addresses, &(struct address_range){address, address + size});
}
