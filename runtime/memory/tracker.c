/* Having the kernel report CPU writes: userfaultfd's asynchronous write protection, read and armed
 * again by PAGEMAP_SCAN (Linux 6.7). No thread handles a fault and no signal is raised, so
 * debuggers and system calls that write to guest memory work as ever. Where any of it is refused, a
 * memory is simply not `tracked`, and its pages are compared. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/memory/pages.h"

/* From the headers of Linux 6.7, which are newer than Debian 12's. */
enum {
    FEATURE_WP_SHMEM = 1 << 12,
    FEATURE_WP_UNPOPULATED = 1 << 13,
    FEATURE_WP_ASYNC = 1 << 15,
    SCAN_PROTECT_MATCHING = 1 << 0,
    SCAN_CHECK_WP_ASYNC = 1 << 1,
    CATEGORY_WRITTEN = 1 << 1,
};

struct scan_region {
    uint64_t start, end, categories;
};

struct scan_request {
    uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
    uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

#define SCAN_PAGEMAP _IOWR('f', 16, struct scan_request)

void tracker_open(struct guest_memory *memory) {
    memory->userfault = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    memory->pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    struct uffdio_api api = {
        .api = UFFD_API, .features = FEATURE_WP_SHMEM | FEATURE_WP_UNPOPULATED | FEATURE_WP_ASYNC};
    if (memory->userfault < 0 || memory->pagemap < 0 ||
        ioctl(memory->userfault, UFFDIO_API, &api) != 0)
        tracker_close(memory);
}

void tracker_close(struct guest_memory *memory) {
    if (memory->userfault >= 0)
        close(memory->userfault);
    if (memory->pagemap >= 0)
        close(memory->pagemap);
    memory->userfault = memory->pagemap = -1;
}

/* Pages start unprotected, which counts as written; the first scan of each protects it. */
void tracker_add(struct guest_memory *memory, const agate_mapping *mapping) {
    struct uffdio_register request = {.range = {mapping->address, mapping->size},
                                      .mode = UFFDIO_REGISTER_MODE_WP};
    if (mapping->memory->tracked && ioctl(memory->userfault, UFFDIO_REGISTER, &request) != 0)
        mapping->memory->tracked = false;
}

/* `span.address` is where this alias of the pages is. */
static bool scan_alias(struct guest_memory *memory, struct span span) {
    struct scan_region regions[128];
    struct scan_request request = {
        .size = sizeof request,
        .flags = SCAN_PROTECT_MATCHING | SCAN_CHECK_WP_ASYNC,
        .end = span.address + span.size,
        .walk_end = span.address,
        .regions = (uintptr_t)regions,
        .region_count = COUNT_OF(regions),
        .category_mask = CATEGORY_WRITTEN,
        .return_mask = CATEGORY_WRITTEN,
    };
    while (request.walk_end < request.end) {
        request.start = request.walk_end;
        int count = ioctl(memory->pagemap, SCAN_PAGEMAP, &request);
        if (count < 0)
            return false;
        for (int i = 0; i < count; i++) {
            struct span written = {.chunk = span.chunk,
                                   .offset = span.offset + (regions[i].start - span.address),
                                   .size = regions[i].end - regions[i].start};
            for (struct pages pages; next_pages(&written, &pages);)
                pages.block->suspect |= pages.mask;
        }
    }
    return true;
}

static void scan_aliases(struct guest_memory *memory, struct chunk *chunk, uint64_t start,
                         uint64_t end) {
    const struct span span = {.chunk = chunk, .offset = start, .size = end - start};
    size_t index = 0;
    for (struct span alias; chunk->memory->tracked && next_alias(memory, span, &index, &alias);)
        chunk->memory->tracked = scan_alias(memory, alias);
}

/* Whole blocks are scanned, once in an epoch, and a run of them in one system call. */
void tracker_scan(struct guest_memory *memory, struct span span) {
    struct block *blocks = span.chunk->blocks;
    uint64_t end = (span.offset + span.size - 1) / BLOCK_BYTES + 1;
    for (uint64_t block = span.offset / BLOCK_BYTES; block < end; block++) {
        uint64_t first = block;
        for (; block < end && blocks[block].scan_epoch != memory->epoch; block++)
            blocks[block].scan_epoch = memory->epoch;
        if (first < block)
            scan_aliases(memory, span.chunk, first * BLOCK_BYTES, block * BLOCK_BYTES);
    }
}
