/* What the files of guest memory share: the state of physical pages, and walks over it.
 *
 * A memory is a file. It is cut into chunks, each made when it is first mapped, and a chunk into
 * blocks of 64 pages, so that a state is one bit in a word. Adjacent chunks may share a bank, which
 * is one Vulkan buffer. */
#ifndef AGATE_MEMORY_PAGES_H
#define AGATE_MEMORY_PAGES_H

#include "runtime/core/array.h"
#include "runtime/memory/memory.h"

#define PAGE_BYTES ((uint64_t)AGATE_PAGE_SIZE)
#define BLOCK_PAGES 64u
#define BLOCK_BYTES (BLOCK_PAGES * PAGE_BYTES)
#define CHUNK_BYTES (UINT64_C(256) << 20)
#define ADDRESS_LIMIT (UINT64_C(1) << 48)

/* Masks that come with a number count only while that number is current. */
struct block {
    uint64_t epoch;
    uint64_t examined;   /* For CPU writes, in that epoch. */
    uint64_t watched;    /* By a memory_watch, in that epoch. */
    uint64_t read_epoch; /* When the command processor last read it. */
    uint64_t scan_epoch;
    uint64_t suspect; /* The kernel or we have seen a write that has not been examined. */
    uint64_t known;   /* Mirror: the GPU's and the clean copy exist. Import: the hash does. */
    uint64_t filled;  /* Not a hole in the file. Touching a hole would allocate it. */

    uint64_t dirty;     /* Written by recorded work, with no write-back recorded. */
    uint64_t returning; /* Its write-back has been recorded, and ends with `return_serial`. */
    uint64_t return_serial;

    uint64_t use_serial;
    uint64_t used;      /* By that batch. */
    uint64_t in_flight; /* By that batch, or earlier ones that were unfinished then. */
    uint64_t barrier;
    uint64_t read; /* Since that barrier. */
    uint64_t written;

    uint64_t claimed; /* May hold stale bits while `claims` is not zero. */
    uint64_t hidden;  /* The CPU faults on them. */
    uint32_t claims;
    bool listed;    /* In `dirty_blocks`. */
    uint64_t stamp; /* The greatest of its pages'. */
};

struct chunk {
    agate_memory *memory;
    uint64_t offset; /* In the memory. */
    uint64_t size;
    uint8_t *bytes; /* The guest's, through our own mapping. */
    /* Mirror: what the GPU's copy holds, but for GPU writes that have not come back. */
    uint8_t *clean;
    struct bank *bank;
    struct gpu_range gpu; /* Its first byte there. A new mapping may move it. */
    struct block *blocks;
    uint64_t *stamps; /* When each page last changed. */
    uint64_t *hashes; /* Import: of each known page. */
    struct recorded_chunk *recorded;
};

struct agate_memory {
    agate_memory *next;
    uint32_t index;
    int fd;
    uint64_t size;
    uint8_t *bytes;
    bool tracked; /* The kernel reports every write that is not ours. */
    struct chunk *chunks[];
};

struct mapping {
    agate_mapping range;
    uint64_t stamp;
};

/* Bytes that are adjacent at their address and in one chunk. */
struct span {
    struct chunk *chunk;
    uint64_t offset; /* In the chunk. */
    uint64_t size;
    uint64_t address;
    const struct mapping *mapping;
};

/* Some pages of one block. */
struct pages {
    struct chunk *chunk;
    struct block *block;
    uint64_t mask;
};

struct use {
    struct span span; /* Without a chunk: anywhere. */
    bool write;
};

/* A long span that is read by one command after another, as a shared vertex buffer is. Walking its
 * blocks each time would make a draw's cost grow with its buffers. */
struct long_read {
    struct chunk *chunk;
    uint64_t offset;
    uint64_t size;
    uint64_t prepared; /* The memory's `writes` when it was last brought up to date... */
    uint64_t marked;   /* ...and when it was last marked as read, after that barrier. */
    uint64_t barrier;
};

enum {
    LOG2_LONG_READS = 6
};

/* A page that the CPU can read as it is, while the memory's `writes` stay the same. */
struct quiet_page {
    uint64_t address;
    const uint8_t *bytes;
    uint64_t writes;
};

struct claimed_span {
    struct memory_claim *claim;
    struct span span;
};

struct address_range {
    uint64_t start;
    uint64_t end;
};

struct page_table {
    struct gpu_buffer entries;
    struct gpu_buffer dirty;
    size_t capacity;                      /* In tables, besides that of unmapped pages. */
    ARRAY(struct address_range) tables;   /* What has ever been mapped in each one's GiB. */
    size_t built;                         /* How many of them the GPU has. */
    ARRAY(struct address_range) outdated; /* Entries to write before the next work. */
    struct gpu_buffer zeros;
};

struct guest_memory {
    bool mirror;
    int userfault; /* These two are -1 where the kernel cannot track writes. */
    int pagemap;
    agate_memory *memories;
    ARRAY(struct mapping) mappings; /* Sorted by address. */
    size_t last_hit;

    uint64_t epoch;
    uint64_t clock; /* Grows with each epoch and each change. */
    /* The clock at the last epoch, change of mappings, or write or claim to a watched page. */
    uint64_t disturbed;
    uint64_t writes; /* Grows then too, and with a write or claim to any other page. */
    struct quiet_page last_read;
    ARRAY(struct use) uses;
    struct long_read long_reads[1 << LOG2_LONG_READS];
    ARRAY(struct pages) dirty_blocks;
    struct homecoming *spare_homecomings; /* Kept by write_back.c. */
    ARRAY(struct claimed_span) claims;

    /* Accesses that could be anywhere. */
    bool wild_stores; /* The page table's dirty flags have not been read since one. */
    uint64_t wild_serial;
    uint64_t wild_epoch; /* All that is mapped was examined then, and nothing has been since. */
    uint64_t wild_read_barrier;
    uint64_t wild_write_barrier;
    uint64_t any_read_barrier;
    uint64_t any_write_barrier;

    struct page_table table;
};

static inline size_t chunk_count(uint64_t size) {
    return (size + CHUNK_BYTES - 1) / CHUNK_BYTES;
}

/* ---- Walks ---- */

struct span_walk {
    const struct mapping *next;
    const struct mapping *last;
    uint64_t address;
    uint64_t end;
};

size_t mapping_search(struct guest_memory *memory, uint64_t address);

/* The index of the first mapping that ends after the address. */
static inline size_t mapping_find(struct guest_memory *memory, uint64_t address) {
    const struct mapping *all = memory->mappings.items;
    size_t hit = memory->last_hit;
    if (hit < memory->mappings.count && address - all[hit].range.address < all[hit].range.size)
        return hit;
    return mapping_search(memory, address);
}

/* Nearly every range is one span, which spares it a walk. False for any other. */
static inline bool whole_span(struct guest_memory *memory, uint64_t address, uint64_t size,
                              struct span *span) {
    size_t index = mapping_find(memory, address);
    if (index == memory->mappings.count)
        return false;
    const struct mapping *mapping = &memory->mappings.items[index];
    uint64_t inside = address - mapping->range.address;
    uint64_t physical = mapping->range.offset + inside;
    uint64_t offset = physical % CHUNK_BYTES;
    if (inside >= mapping->range.size || size - 1 >= mapping->range.size - inside ||
        size > CHUNK_BYTES - offset)
        return false;
    *span = (struct span){mapping->range.memory->chunks[physical / CHUNK_BYTES], offset, size,
                          address, mapping};
    return true;
}

static inline struct span_walk walk_spans(struct guest_memory *memory, uint64_t address,
                                          uint64_t size) {
    address %= ADDRESS_LIMIT;
    const struct mapping *all = memory->mappings.items;
    if (!all)
        return (struct span_walk){0};
    return (struct span_walk){all + mapping_find(memory, address), all + memory->mappings.count,
                              address, address + min_u64(size, ADDRESS_LIMIT - address)};
}

/* Skips what is unmapped. */
static inline bool next_span(struct span_walk *walk, struct span *span) {
    if (walk->next == walk->last || walk->address >= walk->end ||
        walk->next->range.address >= walk->end)
        return false;
    const agate_mapping *range = &walk->next->range;
    uint64_t address = max_u64(walk->address, range->address);
    uint64_t physical = range->offset + (address - range->address);
    uint64_t offset = physical % CHUNK_BYTES;
    uint64_t mapping_end = range->address + range->size;
    uint64_t size = min_u64(min_u64(walk->end, mapping_end) - address, CHUNK_BYTES - offset);
    *span = (struct span){range->memory->chunks[physical / CHUNK_BYTES], offset, size, address,
                          walk->next};
    walk->address = address + size;
    walk->next += walk->address == mapping_end;
    return true;
}

static inline struct gpu_range span_on_gpu(const struct span *span) {
    const struct gpu_range *start = &span->chunk->gpu;
    return (struct gpu_range){start->buffer, start->offset + span->offset,
                              start->address + span->offset, NULL};
}

/* `count` is from 1 to 64 - `first`. */
static inline uint64_t page_mask(unsigned first, unsigned count) {
    return UINT64_MAX >> (BLOCK_PAGES - count) << first;
}

/* Takes the pages of the first block off the span. */
static inline bool next_pages(struct span *rest, struct pages *pages) {
    if (!rest->size)
        return false;
    uint64_t inside = rest->offset % BLOCK_BYTES;
    uint64_t size = min_u64(rest->size, BLOCK_BYTES - inside);
    unsigned first = (unsigned)(inside / PAGE_BYTES);
    unsigned last = (unsigned)((inside + size - 1) / PAGE_BYTES);
    *pages = (struct pages){rest->chunk, &rest->chunk->blocks[rest->offset / BLOCK_BYTES],
                            page_mask(first, last - first + 1)};
    rest->offset += size;
    rest->size -= size;
    return true;
}

/* Takes the lowest page off a mask that is not zero. */
static inline unsigned take_page(uint64_t *mask) {
    unsigned page = (unsigned)__builtin_ctzll(*mask);
    *mask &= *mask - 1;
    return page;
}

/* Takes the lowest run of pages off a mask that is not zero, and returns its first. */
static inline unsigned take_run(uint64_t *mask, unsigned *count) {
    unsigned first = (unsigned)__builtin_ctzll(*mask);
    uint64_t after = ~(*mask >> first);
    *count = after ? (unsigned)__builtin_ctzll(after) : BLOCK_PAGES;
    *mask &= ~page_mask(first, *count);
    return first;
}

/* Of a page of the block, in its chunk. */
static inline uint64_t page_offset(const struct pages *pages, unsigned page) {
    return (uint64_t)(pages->block - pages->chunk->blocks) * BLOCK_BYTES + page * PAGE_BYTES;
}

/* The same in its bank. */
static inline VkDeviceSize page_gpu_offset(const struct pages *pages, unsigned page) {
    return pages->chunk->gpu.offset + page_offset(pages, page);
}

static inline struct pages only(const struct pages *pages, uint64_t mask) {
    return (struct pages){pages->chunk, pages->block, pages->mask & mask};
}

static inline uint64_t unexamined(const struct guest_memory *memory, const struct pages *pages) {
    return pages->block->epoch == memory->epoch ? pages->mask & ~pages->block->examined
                                                : pages->mask;
}

static inline void memory_disturb(struct guest_memory *memory) {
    memory->disturbed = ++memory->clock;
    memory->writes++;
}

/* The pages' newest contents are now elsewhere, or different. */
static inline void pages_disturb(struct guest_memory *memory, const struct pages *pages) {
    memory->writes++;
    if (pages->block->watched & pages->mask)
        memory_disturb(memory);
}

/* ---- mappings.c ---- */

/* Whether every byte is mapped with all of the `access` bits. */
bool mappings_cover(struct guest_memory *memory, uint64_t address, uint64_t size, uint32_t access);

/* The next part of the span's pages that this process has mapped, with its address there. `index`
 * starts at zero. */
bool next_alias(const struct guest_memory *memory, struct span span, size_t *index,
                struct span *alias);

/* PROT_ bits for agate_access bits. */
int cpu_protection(uint32_t access);

/* ---- chunks.c ---- */

bool chunks_prepare(agate_device *device, agate_memory *memory, uint64_t offset, uint64_t size);

/* Returns those of the pages that are not holes in the file. */
uint64_t pages_filled(const struct pages *pages);

/* ---- banks.c ---- */

/* For chunks that exist. */
bool banks_prepare(agate_device *device, agate_memory *memory, uint64_t offset, uint64_t size);
void banks_destroy(agate_device *device, agate_memory *memory);

/* ---- tracker.c ---- */

void tracker_open(struct guest_memory *memory);
void tracker_close(struct guest_memory *memory);

/* For a new mapping in this process. */
void tracker_add(struct guest_memory *memory, const agate_mapping *mapping);

/* Moves what the kernel has seen, through any alias, into `suspect`. */
void tracker_scan(struct guest_memory *memory, struct span span);

/* ---- changes.c ---- */

/* Examines the pages for CPU writes, unless that has been done in this epoch. The mirror uploads
 * what has changed. */
bool span_examine(agate_device *device, struct span span);

/* We are writing the guest's bytes, which the kernel does not report. */
void span_note_cpu_write(struct guest_memory *memory, struct span span);

void pages_stamp(struct guest_memory *memory, const struct pages *pages);

/* Import: takes the pages' contents as unchanged. */
void pages_rehash(const struct pages *pages);

/* ---- upload.c ---- */

/* Brings the GPU's copy up to date, and returns in `pages` those that had changed. */
bool pages_upload(agate_device *device, struct pages *pages);

/* ---- write_back.c ---- */

void write_back_destroy(struct guest_memory *memory);

/* Stores those bytes of `after` that differ from `before`, and touches no other. */
void page_merge(uint8_t *page, const uint8_t *before, const uint8_t *after);

void pages_mark_dirty(agate_device *device, const struct pages *pages);

/* Waits until the guest's bytes hold all that recorded work writes in the range. */
bool range_fetch(agate_device *device, uint64_t address, uint64_t size);
bool span_fetch(agate_device *device, struct span span);

/* ---- uses.c ---- */

void pages_note_use(agate_device *device, const struct pages *pages);

/* Whether the batch being recorded, or any unfinished batch, may touch the pages. */
bool pages_used_now(const agate_device *device, const struct pages *pages);
bool pages_in_flight(const agate_device *device, const struct pages *pages);

/* ---- claims.c ---- */

uint64_t claims_covering(const struct guest_memory *memory, const struct pages *pages);
bool claims_settle_span(agate_device *device, struct span span, const struct memory_claim *except);

/* Drops those that lie wholly at the addresses. Returns whether there were any. */
bool claims_discard(agate_device *device, uint64_t address, uint64_t size);

/* All claims, or only the eager ones. */
bool claims_settle_all(agate_device *device, bool eager_only);

/* Those that reach into the addresses, even through a hole. */
bool claims_settle_addresses(agate_device *device, uint64_t address, uint64_t size);

/* ---- hiding.c ---- */

/* Before a fence: makes the CPU fault on every claimed page, if the owner resolves faults. */
bool claims_hide(agate_device *device);

/* After the range was mapped or protected. False if the system refuses. */
bool range_hide_again(agate_device *device, uint64_t address, uint64_t size);

/* ---- page_table.c ---- */

void page_table_destroy(agate_device *device);

/* The range's mappings have changed. */
bool page_table_invalidate(agate_device *device, uint64_t address, uint64_t size, bool mapped);

bool page_table_update(agate_device *device);

/* After wild stores: waits for them, and marks the pages that they hit. */
bool page_table_collect_stores(agate_device *device);

#endif
