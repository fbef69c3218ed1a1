#include "space.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "hle/process/process.h"

/* Far more than a title may use, so that fragmentation never refuses a mapping. */
#define ANONYMOUS_POOL_SIZE (UINT64_C(20) << 30)
#define PRIVATE_PAGES (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

range_list mappings;

static agate_memory *direct_pool, *anonymous_pool;
static range_list anonymous_in_use;
static uint64_t anonymous_high_water; /* Pages from here on are still zero. */
static uint64_t flexible_bytes_used;

agate_status space_reserve(agate_error *error) {
    if (mmap(to_pointer(GUEST_SPACE_START), GUEST_SPACE_END - GUEST_SPACE_START, PROT_NONE,
             PRIVATE_PAGES | MAP_FIXED_NOREPLACE, -1, 0) != to_pointer(GUEST_SPACE_START))
        return agate_fail(error, AGATE_BAD_INPUT,
                          "cannot reserve the title's 1 TiB of addresses (%s); a limit on virtual "
                          "memory or AddressSanitizer can be in the way",
                          strerror(errno));
    return AGATE_OK;
}

agate_status space_start(agate_error *error) {
    agate_status status =
        agate_memory_create(process.device, -1, DIRECT_MEMORY_SIZE, &direct_pool, error);
    return status ? status
                  : agate_memory_create(process.device, -1, ANONYMOUS_POOL_SIZE, &anonymous_pool,
                                        error);
}

/* The guest's bits are agate_access bits, but titles pass write without read, and bits 7:6. */
static uint32_t access_of(int protection) {
    uint32_t access = (uint32_t)protection & (AGATE_ACCESS_ALL | AGATE_CPU_EXECUTE);
    return access | (access & (AGATE_CPU_WRITE | AGATE_CPU_EXECUTE) ? AGATE_CPU_READ : 0) |
           (access & AGATE_GPU_WRITE ? AGATE_GPU_READ : 0);
}

static void release(const range *mapping) {
    uint64_t size = mapping->end - mapping->start;
    agate_error error;
    if (mapping->kind == RANGE_CODE)
        mmap(to_pointer(mapping->start), size, PROT_NONE, PRIVATE_PAGES | MAP_FIXED, -1, 0);
    else if (mapping->kind != RANGE_RESERVED)
        process_check(agate_unmap(process.device, mapping->start, size, &error), &error);
    if (mapping->kind == RANGE_FLEXIBLE)
        flexible_bytes_used -= size;
    if (mapping->kind == RANGE_FLEXIBLE || mapping->kind == RANGE_SYSTEM)
        ranges_remove(&anonymous_in_use,
                      ranges_isolate(&anonymous_in_use, mapping->offset, mapping->offset + size));
}

void space_unmap(uint64_t start, uint64_t end) {
    range_span span = ranges_isolate(&mappings, start, end);
    for (size_t i = span.first; i < span.end; i++)
        release(&mappings.items[i]);
    ranges_remove(&mappings, span);
}

static int map_pool(agate_memory *pool, const range *mapping, uint32_t access) {
    agate_mapping request = {.memory = pool,
                             .offset = mapping->offset,
                             .address = mapping->start,
                             .size = mapping->end - mapping->start,
                             .access = access};
    agate_error error;
    if (agate_map(process.device, &request, &error) == AGATE_OK)
        return 0;
    process_end(error.status, error.message);
    return ENOMEM;
}

static int map_anonymous(range *mapping) {
    uint64_t size = mapping->end - mapping->start;
    range pages = {.end = ANONYMOUS_POOL_SIZE};
    if ((mapping->kind == RANGE_FLEXIBLE && size > space_flexible_bytes_left()) ||
        !ranges_find_gap(&anonymous_in_use, size, GUEST_PAGE, &pages))
        return ENOMEM;
    pages.end = pages.start + size;
    mapping->offset = pages.start;
    if (pages.start < anonymous_high_water) {
        if (map_pool(anonymous_pool, mapping, AGATE_ACCESS_ALL))
            return ENOMEM;
        uint64_t used = anonymous_high_water - pages.start;
        memset(to_pointer(mapping->start), 0, used < size ? used : size);
    }
    if (map_pool(anonymous_pool, mapping, access_of(mapping->protection)))
        return ENOMEM;
    ranges_insert(&anonymous_in_use, &pages);
    if (pages.end > anonymous_high_water)
        anonymous_high_water = pages.end;
    if (mapping->kind == RANGE_FLEXIBLE)
        flexible_bytes_used += size;
    return 0;
}

static int back(range *mapping) {
    switch (mapping->kind) {
    case RANGE_RESERVED: return 0;
    case RANGE_DIRECT: return map_pool(direct_pool, mapping, access_of(mapping->protection));
    /* The reservation's own private pages: a debugger cannot set breakpoints in shared ones. */
    case RANGE_CODE: space_protect(mapping, mapping->protection); return 0;
    default: return map_anonymous(mapping);
    }
}

int space_map(range mapping) {
    space_unmap(mapping.start, mapping.end);
    int failure = back(&mapping);
    if (!failure)
        ranges_insert(&mappings, &mapping);
    return failure;
}

void space_protect(range *mapping, int protection) {
    uint32_t access = access_of(protection);
    uint64_t size = mapping->end - mapping->start;
    agate_error error;
    mapping->protection = protection;
    if (mapping->kind == RANGE_CODE)
        mprotect(to_pointer(mapping->start), size, access & (PROT_READ | PROT_WRITE | PROT_EXEC));
    else if (mapping->kind != RANGE_RESERVED)
        process_check(agate_protect(process.device, mapping->start, size, access, &error), &error);
}

uint64_t space_flexible_bytes_left(void) {
    return FLEXIBLE_MEMORY_SIZE - flexible_bytes_used;
}

int space_map_system(uint64_t address, uint64_t size, uint32_t access, const char *name) {
    range mapping = {.start = address,
                     .end = address + size,
                     .kind = access & AGATE_CPU_EXECUTE ? RANGE_CODE : RANGE_SYSTEM,
                     .protection = (int)(access & ~(uint32_t)AGATE_CPU_EXECUTE) | AGATE_CPU_WRITE};
    snprintf(mapping.name, sizeof mapping.name, "%s", name);
    process_lock(LOCK_DEVICE);
    int failure = space_map(mapping);
    process_unlock(LOCK_DEVICE);
    return failure;
}

int space_protect_system(uint64_t address, uint64_t size, uint32_t access, const char *name) {
    (void)size;
    (void)name;
    process_lock(LOCK_DEVICE);
    space_protect(ranges_next(&mappings, address), (int)access);
    process_unlock(LOCK_DEVICE);
    return 0;
}
