#include "runtime/image/coherence.h"

#include <string.h>

#include "runtime/image/cache.h"
#include "runtime/image/transfer.h"

/* Offsets from a surface's base. */
struct byte_range {
    uint64_t start;
    uint64_t end;
};

/* From the first to the last byte of the given slices of each level. */
static struct byte_range bytes_of(const struct plane *plane, const struct interval *slices,
                                  struct interval levels) {
    const struct surface *surface = &plane->surface;
    const uint32_t log2_depth = surface->swizzle.log2_block[AXIS_Z];
    struct byte_range range = {UINT64_MAX, 0};
    for (uint32_t i = levels.first; i < levels.end; i++) {
        if (interval_count(slices[i]) == 0)
            continue;
        const struct surface_level *level = &surface->levels[i];
        const uint64_t first_slab = (slices[i].first >> log2_depth) * surface->slab_bytes;
        const uint64_t last_slab = ((slices[i].end - 1) >> log2_depth) * surface->slab_bytes;
        range.start = min_u64(range.start, first_slab + level->offset);
        range.end = max_u64(range.end, last_slab + level->offset + level->size);
    }
    return range;
}

static bool is_empty(struct byte_range range) {
    return range.start >= range.end;
}

static void mark_stale(struct plane *plane, struct byte_range changed) {
    const struct surface *surface = &plane->surface;
    const uint32_t log2_depth = surface->swizzle.log2_block[AXIS_Z];
    const uint64_t slab = surface->slab_bytes;
    for (uint32_t i = plane->image->levels.first; i < plane->image->levels.end; i++) {
        const struct surface_level *level = &surface->levels[i];
        /* The slabs whose copy of this level ends after the start, and starts before the end. */
        const uint64_t first = (changed.start + slab - (level->offset + level->size)) / slab;
        const uint64_t end = (changed.end + slab - 1 - level->offset) / slab;
        const struct interval slices = {
            first << log2_depth, min_u64(end << log2_depth, image_extent(plane->image, i).depth)};
        if (slices.first < slices.end)
            plane->stale[i] = interval_join(plane->stale[i], slices);
    }
}

/* Pages that the range shares with its neighbours are left out: those may be what changed them. */
static void keep_whole_pages(const struct plane *plane, struct byte_range range, uint32_t *bits) {
    const uint64_t lead = plane->surface.base % AGATE_PAGE_SIZE;
    const uint64_t end = (lead + range.end) / AGATE_PAGE_SIZE;
    for (uint64_t page = align_up(lead + range.start, AGATE_PAGE_SIZE) / AGATE_PAGE_SIZE;
         page < end; page++)
        bits[page / 32] |= 1U << (page % 32);
}

/* After memory_changed. `kept_bits` may be NULL. */
static void note_changes(agate_device *device, struct plane *plane, uint32_t *kept_bits) {
    const struct memory_watch *watch = &plane->watch;
    for (struct byte_range run = {0}; run.end < watch->size;) {
        bool changed = false;
        run.start = run.end;
        run.end += memory_changed_run(device, watch, watch->address + run.start, &changed);
        if (changed)
            mark_stale(plane, run);
        if (changed && kept_bits != NULL)
            keep_whole_pages(plane, run, kept_bits);
    }
}

/* Guest memory changes under a written image when the guest has given the memory a new use. The
 * newer bytes win. */
static bool find_kept_pages(agate_device *device, struct plane *plane, struct kept_pages *kept) {
    if (!memory_changed(device, &plane->watch))
        return true;
    const size_t size = align_up((plane->watch.size / AGATE_PAGE_SIZE) + 2, 32) / 8;
    struct gpu_range bits;
    if (!recorder_allocate(device, MEMORY_READBACK, size, 4, &bits))
        return false;
    memset(bits.bytes, 0, size);
    note_changes(device, plane, bits.bytes);
    kept->bits = bits.address;
    return true;
}

static bool use_guest_bytes(agate_device *device, const struct plane *plane,
                            struct byte_range range, bool write) {
    const size_t uses = memory_begin_uses(device);
    const bool ready =
        memory_use(device, plane->surface.base + range.start, range.end - range.start, write);
    memory_commit_uses(device, uses);
    return ready;
}

/* Makes rows for each level that has slices in `spans`, and empties those spans. */
static bool take_rows(agate_device *device, const struct plane *plane, struct interval *spans,
                      struct interval levels, struct rows *rows, size_t *count) {
    for (uint32_t level = levels.first; level < levels.end; level++) {
        if (interval_count(spans[level]) == 0)
            continue;
        rows[*count] = rows_describe(plane, level, spans[level]);
        spans[level] = (struct interval){0};
        if (!rows_allocate(device, &rows[(*count)++]))
            return false;
    }
    return true;
}

bool plane_write_back(agate_device *device, struct plane *plane) {
    const struct interval levels = plane->image->levels;
    const struct byte_range range = bytes_of(plane, plane->dirty, levels);
    memory_drop_claim(device, &plane->claim);
    if (is_empty(range))
        return true;

    struct rows rows[SURFACE_MAX_LEVELS];
    size_t count = 0;
    struct kept_pages kept = {0};
    /* An unpacked image holds whatever was written to it, but must read as its format would. */
    if (image_key_unpacks(&plane->image->key)) {
        for (uint32_t level = levels.first; level < levels.end; level++)
            plane->stale[level] = interval_join(plane->stale[level], plane->dirty[level]);
    }
    if (!take_rows(device, plane, plane->dirty, levels, rows, &count) ||
        !find_kept_pages(device, plane, &kept) || !use_guest_bytes(device, plane, range, true))
        return false;

    bool recorded = true;
    recorder_barrier(device);
    plane_begin_label(device, plane, "write back",
                      (struct interval){rows[0].level, rows[count - 1].level + 1});
    for (size_t i = 0; i < count; i++)
        recorded &= rows_from_image(device, plane, &rows[i]);
    recorder_barrier(device);
    for (size_t i = 0; i < count; i++)
        recorded &= rows_to_guest(device, plane, &rows[i], kept);
    recorder_end_label(device);
    recorder_barrier(device);
    memory_watch_reset(device, &plane->watch);
    return recorded;
}

static void give_up_claim(agate_device *device, struct memory_claim *claim) {
    /* A failure has failed the device, which the caller sees. */
    (void)plane_write_back(device, claim->context);
}

static void forget_writes(struct memory_claim *claim) {
    struct plane *plane = claim->context;
    memset(plane->dirty, 0, sizeof plane->dirty);
}

void plane_start_tracking(struct plane *plane) {
    plane->watch = (struct memory_watch){
        .address = plane->surface.base,
        .size = surface_size(&plane->surface, plane->image->slices),
    };
    plane->claim = (struct memory_claim){
        /* The CPU is likely to read a linear image, and one with small blocks shares its pages. */
        .eager = plane->surface.swizzle.log2_block_bytes < AGATE_PAGE_SHIFT,
        .write_back = give_up_claim,
        .discard = forget_writes,
        .context = plane,
    };
    mark_stale(plane, (struct byte_range){0, plane->watch.size});
}

static bool upload(agate_device *device, struct plane *plane, struct interval levels) {
    const struct byte_range range = bytes_of(plane, plane->stale, levels);
    if (is_empty(range))
        return true;
    struct rows rows[SURFACE_MAX_LEVELS];
    size_t count = 0;
    if (!take_rows(device, plane, plane->stale, levels, rows, &count) ||
        !use_guest_bytes(device, plane, range, false))
        return false;

    bool recorded = true;
    recorder_end_rendering(device);
    plane_begin_label(device, plane, "upload",
                      (struct interval){rows[0].level, rows[count - 1].level + 1});
    for (size_t i = 0; i < count; i++)
        recorded &= rows_from_guest(device, plane, &rows[i]);
    recorder_barrier(device);
    for (size_t i = 0; i < count; i++)
        recorded &= rows_to_image(device, plane, &rows[i]);
    recorder_end_label(device);
    recorder_barrier(device);
    return recorded;
}

bool plane_refresh(agate_device *device, struct plane *plane, struct interval levels) {
    if (!memory_settle(device, plane->watch.address, plane->watch.size, &plane->claim))
        return false;
    if (memory_changed(device, &plane->watch)) {
        if (plane->claim.active) {
            if (!plane_write_back(device, plane))
                return false;
        } else {
            note_changes(device, plane, NULL);
            memory_watch_reset(device, &plane->watch);
        }
    }
    return upload(device, plane, levels);
}

void plane_mark_written(agate_device *device, struct plane *plane, struct part part) {
    struct image *image = plane->image;
    image->written = ++device->images->clock;
    bool grew = false;
    for (uint32_t level = part.levels.first; level < part.levels.end; level++) {
        const uint32_t depth = image_extent(image, level).depth;
        const struct interval slices = {min_u64(part.slices.first, depth),
                                        min_u64(part.slices.end, depth)};
        const struct interval joined = interval_join(plane->dirty[level], slices);
        grew |= interval_count(joined) != interval_count(plane->dirty[level]);
        plane->dirty[level] = joined;
    }
    if (!grew)
        return;
    const struct byte_range range = bytes_of(plane, plane->dirty, image->levels);
    memory_drop_claim(device, &plane->claim);
    plane->claim.address = plane->surface.base + range.start;
    plane->claim.size = range.end - range.start;
    memory_claim(device, &plane->claim);
}
