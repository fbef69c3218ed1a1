#include "runtime/image/uses.h"

#include <string.h>

#include "runtime/image/coherence.h"
#include "runtime/image/images.h"
#include "runtime/image/textures.h"

void images_begin_work(agate_device *device, uint64_t border_colours) {
    struct image_cache *cache = device->images;
    cache->border_colours = border_colours;
    cache->uses.count = 0;
    cache->targets.pending = false;
    cache->table_entries.count = 0;
    /* A failure has failed the device, which the calls that follow report. */
    (void)(cache_trim(device) && samplers_trim(device));
    cache->work_began = memory_clock(device);
}

static inline bool push_use(agate_device *device, const struct image_use *use) {
    struct image_use *added = ARRAY_PUSH(device, device->images->uses);
    if (added != NULL)
        *added = *use;
    return added != NULL;
}

/* What was written to an unpacked image is rounded on its way through guest memory. */
static bool rounds(const struct image_use *use) {
    return image_key_unpacks(&use->plane->image->key) && !use->attachment;
}

bool uses_add(agate_device *device, const struct image_use *use, const struct metadata *metadata) {
    return (!rounds(use) || plane_write_back(device, use->plane)) &&
           plane_refresh(device, use->plane, use->part.levels) &&
           metadata_apply(device, use->plane, metadata, use->part) && push_use(device, use);
}

static bool still_holds(const agate_device *device, uint64_t since) {
    return since > device->images->evicted && memory_undisturbed(device, since);
}

bool uses_repeat(agate_device *device, const struct image_use *use, uint64_t since) {
    if (!still_holds(device, since) || rounds(use))
        return false;
    use->plane->image->used = ++device->images->clock;
    return push_use(device, use);
}

void images_keep_targets(agate_device *device) {
    struct image_cache *cache = device->images;
    cache->targets.since = 0;
    cache->targets.pending = true;
    cache->targets.count = cache->uses.count;
    for (size_t i = 0; i < cache->uses.count; i++) {
        cache->targets.uses[i] = cache->uses.items[i];
        cache->targets.uses[i].repeated = true;
    }
}

bool images_repeat_targets(agate_device *device) {
    struct image_cache *cache = device->images;
    if (!still_holds(device, cache->targets.since))
        return false;
    /* The list has held them before, so it has room. */
    cache->uses.count = cache->targets.count;
    for (size_t i = 0; i < cache->targets.count; i++) {
        cache->uses.items[i] = cache->targets.uses[i];
        cache->uses.items[i].plane->image->used = ++cache->clock;
    }
    return true;
}

bool images_bind(agate_device *device, const agate_resource *resource, uint32_t *slots) {
    const bool sampler = resource->kind == AGATE_RESOURCE_SAMPLER;
    bool (*find)(agate_device *, const agate_resource *, uint32_t *) =
        sampler ? samplers_find : texture_bind;
    if (resource->slot != AGATE_NO_SLOT)
        return find(device, resource, &slots[resource->slot]);

    /* Should the shader use an entry that is left out, it reports the miss. */
    if (!sampler && !texture_is_supported(device, resource))
        return true;
    agate_descriptor_entry entry = {.key = agate_descriptor_key(resource)};
    memcpy(entry.words, resource->words, sizeof entry.words);
    if (!find(device, resource, &entry.index))
        return false;
    agate_descriptor_entry *added = ARRAY_PUSH(device, device->images->table_entries);
    if (added != NULL)
        *added = entry;
    return added != NULL;
}

/* Each draw has a table of its own, so no entry changes under work that is still running. */
static bool build_table(agate_device *device, struct descriptor_table *table) {
    struct image_cache *cache = device->images;
    const size_t count = cache->table_entries.count;
    size_t size = 1;
    while (size < 2 * count)
        size *= 2;
    struct gpu_range space;
    if (!recorder_allocate(device, MEMORY_READBACK, size * sizeof(agate_descriptor_entry), 16,
                           &space))
        return false;
    agate_descriptor_entry *entries = memset(space.bytes, 0, size * sizeof *entries);
    *table = (struct descriptor_table){space.address, size - 1};

    const size_t key_bytes = offsetof(agate_descriptor_entry, index);
    for (size_t i = 0; i < count; i++) {
        const agate_descriptor_entry *entry = &cache->table_entries.items[i];
        uint32_t place = agate_descriptor_hash(entry->words, entry->key) & table->mask;
        while (entries[place].key != 0 && memcmp(&entries[place], entry, key_bytes) != 0)
            place = (place + 1) & table->mask;
        entries[place] = *entry;
    }
    return true;
}

/* Draws to one attachment are ordered by Vulkan; every other pair with a write needs a barrier. */
static bool has_hazard(const struct image_use *use, uint64_t now) {
    const struct image *image = use->plane->image;
    if (image->shader_write == now || (use->written && image->shader_read == now))
        return true;
    return !use->attachment &&
           (image->attachment_write == now || (use->written && image->attachment_read == now));
}

bool images_commit_work(agate_device *device, struct descriptor_table *table) {
    const struct image_cache *cache = device->images;
    *table = (struct descriptor_table){cache->empty_table.address, 0};
    if (cache->table_entries.count != 0 && !build_table(device, table))
        return false;
    for (size_t i = 0; i < cache->uses.count; i++) {
        if (has_hazard(&cache->uses.items[i], device->recorder.barriers)) {
            recorder_barrier(device);
            break;
        }
    }
    return !device_failed(device);
}

void images_end_work(agate_device *device) {
    struct image_cache *cache = device->images;
    const uint64_t now = device->recorder.barriers;
    for (size_t i = 0; i < cache->uses.count; i++) {
        const struct image_use *use = &cache->uses.items[i];
        struct image *image = use->plane->image;
        if (use->attachment)
            *(use->written ? &image->attachment_write : &image->attachment_read) = now;
        else
            *(use->written ? &image->shader_write : &image->shader_read) = now;
        if (use->written && use->repeated && memory_undisturbed(device, cache->targets.since))
            image->written = ++cache->clock;
        else if (use->written)
            plane_mark_written(device, use->plane, use->part);
    }
    cache->uses.count = 0;
    if (cache->targets.pending)
        cache->targets.since = cache->work_began;
}
