#include "memory.h"

#include <stdio.h>
#include <string.h>

#include "errors.h"
#include "hle/process/process.h"
#include "space.h"

enum {
    MAP_AT_ADDRESS = 0x10,
    MAP_KEEP_EXISTING = 0x80,
    QUERY_NEXT = 1,
    SAME_TYPE = -1, /* Types choose caching on the console, and are only recorded here. */
};

_Static_assert(sizeof(mapping_info) == 72 && sizeof(batch_entry) == 32, "the guest's layouts");

static range_list allocations;

static int unlock_with(int failure) {
    process_unlock(LOCK_DEVICE);
    return kernel_result(failure);
}

static bool is_whole_pages(uint64_t start, uint64_t size) {
    return size && (start | size) % GUEST_PAGE == 0 && range_fits(start, size, INT64_MAX);
}

/* Zero for an alignment that is not allowed. */
static uint64_t page_alignment(uint64_t alignment) {
    if (alignment & (alignment - 1) || alignment > GUEST_SPACE_END)
        return 0;
    return alignment > GUEST_PAGE ? alignment : GUEST_PAGE;
}

/* ---- Direct memory ---- */

uint64_t sceKernelGetDirectMemorySize(void) {
    return DIRECT_MEMORY_SIZE;
}

static range search_bounds(int64_t from, int64_t to) {
    uint64_t end = (uint64_t)to < DIRECT_MEMORY_SIZE ? (uint64_t)to : DIRECT_MEMORY_SIZE;
    return (range){.start = (uint64_t)from, .end = align_down(end, GUEST_PAGE)};
}

int sceKernelAllocateDirectMemory(int64_t from, int64_t to, uint64_t size, uint64_t alignment,
                                  int type, uint64_t *offset) {
    if (from < 0 || to < 0 || !is_whole_pages(0, size) || !page_alignment(alignment) || !offset)
        return kernel_result(EINVAL);
    range found = search_bounds(from, to);
    process_lock(LOCK_DEVICE);
    if (!ranges_find_gap(&allocations, size, page_alignment(alignment), &found))
        return unlock_with(EAGAIN);
    ranges_insert(&allocations,
                  &(range){.start = found.start, .end = found.start + size, .type = type});
    *offset = found.start;
    return unlock_with(0);
}

int sceKernelAllocateMainDirectMemory(uint64_t size, uint64_t alignment, int type,
                                      uint64_t *offset) {
    return sceKernelAllocateDirectMemory(0, DIRECT_MEMORY_SIZE, size, alignment, type, offset);
}

/* The largest free range. */
int sceKernelAvailableDirectMemorySize(int64_t from, int64_t to, uint64_t alignment,
                                       uint64_t *offset, uint64_t *size) {
    if (from < 0 || to < 0 || !page_alignment(alignment) || !offset || !size)
        return kernel_result(EINVAL);
    *offset = *size = 0;
    process_lock(LOCK_DEVICE);
    for (range gap = search_bounds(from, to);
         ranges_find_gap(&allocations, *size + GUEST_PAGE, page_alignment(alignment), &gap);
         gap = search_bounds((int64_t)gap.end, to)) {
        *offset = gap.start;
        *size = gap.end - gap.start;
    }
    return unlock_with(*size ? 0 : ENOMEM);
}

/* Released memory also leaves the address space, wherever it is mapped. */
static void unmap_direct(uint64_t offset, uint64_t end) {
    for (const range *next = ranges_next(&mappings, 0); next;) {
        range mapping = *next;
        uint64_t mapping_end = mapping.offset + (mapping.end - mapping.start);
        uint64_t low = offset > mapping.offset ? offset : mapping.offset;
        uint64_t high = end < mapping_end ? end : mapping_end;
        if (mapping.kind == RANGE_DIRECT && low < high)
            space_unmap(mapping.start + low - mapping.offset,
                        mapping.start + high - mapping.offset);
        next = ranges_next(&mappings, mapping.end);
    }
}

static int release_direct(uint64_t offset, uint64_t size, bool checked) {
    if (!is_whole_pages(offset, size))
        return size ? kernel_result(EINVAL) : 0;
    process_lock(LOCK_DEVICE);
    if (checked && ranges_covered(&allocations, offset, offset + size) != size)
        return unlock_with(ENOENT);
    unmap_direct(offset, offset + size);
    ranges_remove(&allocations, ranges_isolate(&allocations, offset, offset + size));
    return unlock_with(0);
}

int sceKernelReleaseDirectMemory(uint64_t offset, uint64_t size) {
    return release_direct(offset, size, false);
}

int sceKernelCheckedReleaseDirectMemory(uint64_t offset, uint64_t size) {
    return release_direct(offset, size, true);
}

/* Copies the range that holds `position`, or with QUERY_NEXT the first one from there on. */
static int query(const range_list *list, uint64_t position, int flags, range *found) {
    process_lock(LOCK_DEVICE);
    const range *next = ranges_next(list, position);
    if (!next || (next->start > position && !(flags & QUERY_NEXT)))
        return unlock_with(EACCES);
    *found = *next;
    return unlock_with(0);
}

int sceKernelDirectMemoryQuery(uint64_t offset, int flags, direct_memory_info *info,
                               uint64_t info_size) {
    range found = {0};
    int result = !info || info_size < sizeof *info ? kernel_result(EINVAL)
                                                   : query(&allocations, offset, flags, &found);
    if (result == 0)
        *info = (direct_memory_info){found.start, found.end, found.type};
    return result;
}

/* ---- Mapping ---- */

static bool belongs_to_title(uint64_t start, uint64_t size) {
    return (start >= GUEST_SPACE_START && range_fits(start, size, SYSTEM_AREA_START)) ||
           (start >= USER_AREA_START && range_fits(start, size, GUEST_SPACE_END));
}

/* Without MAP_AT_ADDRESS, `*address` says where to start looking. */
static int choose_address(uint64_t *address, uint64_t size, int flags, uint64_t alignment) {
    if (flags & MAP_AT_ADDRESS) {
        if (*address % GUEST_PAGE || !belongs_to_title(*address, size))
            return EINVAL;
        bool taken = ranges_covered(&mappings, *address, *address + size) > 0;
        return taken && flags & MAP_KEEP_EXISTING ? ENOMEM : 0;
    }
    range areas[] = {{.start = GUEST_SPACE_START, .end = SYSTEM_AREA_START},
                     {.start = USER_AREA_START, .end = GUEST_SPACE_END}};
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        if (*address > areas[i].start && *address < GUEST_SPACE_END)
            areas[i].start = *address;
        if (ranges_find_gap(&mappings, size, alignment, &areas[i])) {
            *address = areas[i].start;
            return 0;
        }
    }
    return ENOMEM;
}

static int map(uint64_t *address, uint64_t size, int flags, uint64_t alignment, const char *name,
               range mapping) {
    if (!address || !is_whole_pages(mapping.offset, size) || !page_alignment(alignment))
        return kernel_result(EINVAL);
    if (snprintf(mapping.name, RANGE_NAME_SIZE, "%s", name ? name : "") >= RANGE_NAME_SIZE)
        return kernel_result(ENAMETOOLONG);
    mapping.start = *address;
    process_lock(LOCK_DEVICE);
    if (mapping.kind == RANGE_DIRECT) {
        if (ranges_covered(&allocations, mapping.offset, mapping.offset + size) != size)
            return unlock_with(EACCES);
        if (mapping.type == SAME_TYPE)
            mapping.type = ranges_next(&allocations, mapping.offset)->type;
    }
    int failure = choose_address(&mapping.start, size, flags, page_alignment(alignment));
    mapping.end = mapping.start + size;
    if (!failure && !(failure = space_map(mapping)))
        *address = mapping.start;
    return unlock_with(failure);
}

static range direct_mapping(uint64_t offset, int type, int protection) {
    return (range){.kind = RANGE_DIRECT, .offset = offset, .type = type, .protection = protection};
}

int sceKernelMapDirectMemory(uint64_t *address, uint64_t size, int protection, int flags,
                             uint64_t offset, uint64_t alignment) {
    return sceKernelMapNamedDirectMemory(address, size, protection, flags, offset, alignment, NULL);
}

int sceKernelMapNamedDirectMemory(uint64_t *address, uint64_t size, int protection, int flags,
                                  uint64_t offset, uint64_t alignment, const char *name) {
    return map(address, size, flags, alignment, name,
               direct_mapping(offset, SAME_TYPE, protection));
}

int sceKernelMapDirectMemory2(uint64_t *address, uint64_t size, int type, int protection, int flags,
                              uint64_t offset, uint64_t alignment) {
    return map(address, size, flags, alignment, NULL, direct_mapping(offset, type, protection));
}

int sceKernelMapFlexibleMemory(uint64_t *address, uint64_t size, int protection, int flags) {
    return sceKernelMapNamedFlexibleMemory(address, size, protection, flags, NULL);
}

int sceKernelMapNamedFlexibleMemory(uint64_t *address, uint64_t size, int protection, int flags,
                                    const char *name) {
    return map(address, size, flags, 0, name,
               (range){.kind = RANGE_FLEXIBLE, .protection = protection});
}

int sceKernelAvailableFlexibleMemorySize(uint64_t *size) {
    if (!size)
        return kernel_result(EINVAL);
    process_lock(LOCK_DEVICE);
    *size = space_flexible_bytes_left();
    return unlock_with(0);
}

int sceKernelReserveVirtualRange(uint64_t *address, uint64_t size, int flags, uint64_t alignment) {
    return map(address, size, flags, alignment, NULL, (range){.kind = RANGE_RESERVED});
}

int sceKernelMunmap(uint64_t address, uint64_t size) {
    size = align_up(size, GUEST_PAGE);
    if (!is_whole_pages(address, size) || !belongs_to_title(address, size))
        return kernel_result(EINVAL);
    process_lock(LOCK_DEVICE);
    space_unmap(address, address + size);
    return unlock_with(0);
}

int guest_munmap(uint64_t address, uint64_t size) {
    return (int)posix_result(sceKernelMunmap(address, size));
}

static int run_batch_entry(batch_entry entry, int flags) {
    enum {
        MAP_DIRECT,
        UNMAP,
        PROTECT,
        MAP_FLEXIBLE,
        TYPE_AND_PROTECT
    };
    switch (entry.operation) {
    case MAP_DIRECT:
        return sceKernelMapDirectMemory(&entry.address, entry.size, entry.protection, flags,
                                        entry.offset, 0);
    case UNMAP: return sceKernelMunmap(entry.address, entry.size);
    case PROTECT: return sceKernelMprotect(entry.address, entry.size, entry.protection);
    case MAP_FLEXIBLE:
        return sceKernelMapFlexibleMemory(&entry.address, entry.size, entry.protection, flags);
    case TYPE_AND_PROTECT:
        return sceKernelMtypeprotect(entry.address, entry.size, entry.type, entry.protection);
    default: return kernel_result(EINVAL);
    }
}

int sceKernelBatchMap2(const batch_entry *entries, int count, int *done, int flags) {
    int finished = 0, result = entries && count >= 0 ? 0 : kernel_result(EINVAL);
    while (result == 0 && finished < count)
        if ((result = run_batch_entry(entries[finished], flags)) == 0)
            finished++;
    if (done)
        *done = finished;
    return result;
}

int sceKernelBatchMap(const batch_entry *entries, int count, int *done) {
    return sceKernelBatchMap2(entries, count, done, MAP_AT_ADDRESS);
}

/* ---- Changing and asking about mappings ---- */

/* The mappings of every page that the bytes touch. False if one of those pages has none. */
static bool isolate_pages(uint64_t address, uint64_t size, range_span *span) {
    if (!range_fits(address, size, GUEST_SPACE_END))
        return false;
    uint64_t start = align_down(address, GUEST_PAGE), end = align_up(address + size, GUEST_PAGE);
    if (ranges_covered(&mappings, start, end) != end - start)
        return false;
    *span = ranges_isolate(&mappings, start, end);
    return true;
}

int sceKernelMtypeprotect(uint64_t address, uint64_t size, int type, int protection) {
    range_span span;
    process_lock(LOCK_DEVICE);
    if (!isolate_pages(address, size, &span))
        return unlock_with(EINVAL);
    for (size_t i = span.first; i < span.end; i++) {
        space_protect(&mappings.items[i], protection);
        if (type != SAME_TYPE)
            mappings.items[i].type = type;
    }
    return unlock_with(0);
}

int sceKernelMprotect(uint64_t address, uint64_t size, int protection) {
    return sceKernelMtypeprotect(address, size, SAME_TYPE, protection);
}

int sceKernelSetVirtualRangeName(uint64_t address, uint64_t size, const char *name) {
    if (!name || strlen(name) >= RANGE_NAME_SIZE)
        return kernel_result(name ? ENAMETOOLONG : EFAULT);
    range_span span;
    process_lock(LOCK_DEVICE);
    if (!isolate_pages(address, size, &span))
        return unlock_with(EINVAL);
    for (size_t i = span.first; i < span.end; i++)
        snprintf(mappings.items[i].name, RANGE_NAME_SIZE, "%s", name);
    return unlock_with(0);
}

int sceKernelVirtualQuery(uint64_t address, int flags, mapping_info *info, uint64_t info_size) {
    enum {
        IS_FLEXIBLE = 1,
        IS_DIRECT = 2,
        IS_COMMITTED = 16
    };
    range found = {0};
    int result = !info || info_size < sizeof *info ? kernel_result(EINVAL)
                                                   : query(&mappings, address, flags, &found);
    if (result != 0)
        return result;
    bool is_direct = found.kind == RANGE_DIRECT;
    *info = (mapping_info){.start = found.start,
                           .end = found.end,
                           .offset = is_direct ? found.offset : 0,
                           .protection = found.protection,
                           .type = found.type};
    if (found.kind != RANGE_RESERVED)
        info->flags = IS_COMMITTED | (is_direct ? IS_DIRECT : IS_FLEXIBLE);
    memcpy(info->name, found.name, sizeof info->name);
    return 0;
}

int sceKernelQueryMemoryProtection(uint64_t address, uint64_t *start, uint64_t *end,
                                   int *protection) {
    range found = {0};
    int result = query(&mappings, address, 0, &found);
    if (result == 0 && start)
        *start = found.start;
    if (result == 0 && end)
        *end = found.end;
    if (result == 0 && protection)
        *protection = found.protection;
    return result;
}
