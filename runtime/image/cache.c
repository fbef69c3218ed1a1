#include "runtime/image/cache.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/image/coherence.h"
#include "runtime/image/images.h"

/* Half of the largest device-local heap; guest memory's mirror needs the rest. */
static uint64_t default_budget(const VkPhysicalDeviceMemoryProperties *memory) {
    uint64_t largest = 0;
    for (uint32_t i = 0; i < memory->memoryHeapCount; i++) {
        if (memory->memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            largest = max_u64(largest, memory->memoryHeaps[i].size);
    }
    return largest / 2;
}

bool image_cache_create(agate_device *device) {
    struct image_cache *cache = device_calloc(device, 1, sizeof *cache);
    device->images = cache;
    if (cache == NULL)
        return false;
    cache->budget = default_budget(&device->vk.memory_properties);
    if (!gpu_buffer_create(device, MEMORY_UPLOAD, sizeof(agate_descriptor_entry),
                           "empty descriptor table", &cache->empty_table))
        return false;
    memset(cache->empty_table.bytes, 0, sizeof(agate_descriptor_entry));
    return heap_create(device, &cache->heap) &&
           helpers_create(device, &cache->helpers, cache->heap.layout);
}

void image_cache_destroy(agate_device *device) {
    struct image_cache *cache = device->images;
    if (cache == NULL)
        return;
    for (size_t i = 0; i < cache->images.count; i++) {
        struct image *image = cache->images.items[i];
        for (int plane = 0; plane < PLANE_COUNT; plane++)
            memory_drop_claim(device, &image->planes[plane].claim);
        image_destroy(device, image);
    }
    samplers_clear(device);
    helpers_destroy(device, &cache->helpers);
    heap_destroy(device, &cache->heap);
    gpu_buffer_destroy(device, &cache->empty_table);
    free((void *)cache->images.items);
    free(cache->decoded);
    free(cache->uses.items);
    free(cache->table_entries.items);
    free(cache);
    device->images = NULL;
}

VkDescriptorSetLayout images_heap_layout(const agate_device *device) {
    return device->images->heap.layout;
}

VkDescriptorSet images_heap_set(const agate_device *device) {
    return device->images->heap.set;
}

/* ---- Finding ---- */

static struct plane **bucket_of(struct image_cache *cache, uint64_t address) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return &cache->buckets[(address * golden_ratio) >> (64 - LOG2_PLANE_BUCKETS)];
}

static bool stands_in(const struct plane *plane, const struct image_request *request) {
    const struct image_key *wanted = &request->key;
    const struct image_key *key = &plane->image->key;
    const struct guest_format stencil = {LAYOUT_8, NUMBER_UINT};
    if (plane->aspect == VK_IMAGE_ASPECT_COLOR_BIT || wanted->volume ||
        wanted->first_level != key->first_level ||
        memcmp(&plane->surface.shape, &wanted->shapes[PLANE_MAIN], sizeof wanted->shapes[0]) != 0)
        return false;
    return plane->aspect == VK_IMAGE_ASPECT_STENCIL_BIT
               ? format_equal(request->texture_format, stencil)
               : format_depth_bits(request->texture_format) == key->depth_bits;
}

static bool serves(const struct plane *plane, const struct image_request *request) {
    const struct image *image = plane->image;
    const bool same = plane == &image->planes[image_key_first_plane(&request->key)] &&
                      memcmp(&image->key, &request->key, sizeof image->key) == 0;
    if (!same && !stands_in(plane, request))
        return false;
    const uint32_t level = request->part.levels.first;
    if (request->exact_slices)
        return image->slices == request->slices;
    return level < image->levels.end &&
           image_extent(image, level).depth >= request->part.slices.end;
}

static struct plane *add_image(agate_device *device, const struct image_request *request) {
    struct image_cache *cache = device->images;
    struct image **slot = ARRAY_PUSH(device, cache->images);
    if (slot == NULL)
        return NULL;
    struct image *image = image_create(device, &request->key, request->slices);
    if (image == NULL) {
        cache->images.count--;
        return NULL;
    }
    *slot = image;
    image->written = ++cache->clock;
    cache->bytes += image->host.allocation.size;
    for (struct plane *plane = image->planes; plane < image->planes + PLANE_COUNT; plane++) {
        if (plane->image != NULL) {
            struct plane **bucket = bucket_of(cache, plane->surface.shape.address);
            plane->next_in_bucket = *bucket;
            *bucket = plane;
        }
    }
    return &image->planes[image_key_first_plane(&image->key)];
}

struct plane *cache_find(agate_device *device, const struct image_request *request) {
    struct image_cache *cache = device->images;
    const uint64_t address = request->key.shapes[image_key_first_plane(&request->key)].address;
    /* Any that serves would be right, but the one written last needs no copy. */
    struct plane *best = NULL;
    for (struct plane *plane = *bucket_of(cache, address); plane; plane = plane->next_in_bucket) {
        if (serves(plane, request) && (!best || plane->image->written > best->image->written))
            best = plane;
    }
    if (best == NULL)
        best = add_image(device, request);
    if (best != NULL)
        best->image->used = ++cache->clock;
    return best;
}

/* ---- Evicting ---- */

static bool retire(agate_device *device, struct image *image) {
    struct image_cache *cache = device->images;
    bool saved = true;
    for (struct plane *plane = image->planes; plane < image->planes + PLANE_COUNT; plane++) {
        if (plane->image == NULL)
            continue;
        saved &= plane_write_back(device, plane);
        struct plane **link = bucket_of(cache, plane->surface.shape.address);
        while (*link != plane)
            link = &(*link)->next_in_bucket;
        *link = plane->next_in_bucket;
    }
    cache->bytes -= image->host.allocation.size;
    return saved;
}

static int newest_first(const void *a, const void *b) {
    const uint64_t left = (*(struct image *const *)a)->used;
    const uint64_t right = (*(struct image *const *)b)->used;
    return (left < right) - (left > right);
}

bool cache_trim(agate_device *device) {
    struct image_cache *cache = device->images;
    const bool crowded = heap_crowded(&cache->heap, AGATE_BINDING_SAMPLED_IMAGES) ||
                         heap_crowded(&cache->heap, AGATE_BINDING_STORAGE_IMAGES);
    if (cache->bytes <= cache->budget && !crowded)
        return true;

    /* Evicting waits for the GPU, so it goes well past the limit to be rare. */
    const size_t count = cache->images.count;
    const size_t most_kept = crowded ? count / 2 : count;
    qsort((void *)cache->images.items, count, sizeof(struct image *), newest_first);
    bool saved = true;
    while (cache->images.count > most_kept || cache->bytes > cache->budget / 4 * 3)
        saved &= retire(device, cache->images.items[--cache->images.count]);
    saved &= recorder_wait(device, device->recorder.serial);
    for (size_t i = cache->images.count; i < count; i++)
        image_destroy(device, cache->images.items[i]);
    cache->evicted = memory_clock(device);
    return saved;
}
