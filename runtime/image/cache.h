/* All host images, found by guest address and evicted by age. */
#ifndef AGATE_IMAGE_CACHE_H
#define AGATE_IMAGE_CACHE_H

#include "runtime/image/heap.h"
#include "runtime/image/helpers.h"
#include "runtime/image/image.h"
#include "runtime/image/samplers.h"

enum {
    LOG2_PLANE_BUCKETS = 12
};

/* One image's part in the work being prepared. */
struct image_use {
    struct plane *plane;
    struct part part;
    bool attachment;
    bool written;
    bool repeated; /* Its plane already counts as written there. */
};

struct image_cache {
    struct heap heap;
    struct helpers helpers;
    struct samplers samplers;
    VkFormatFeatureFlags format_features[VK_FORMAT_BC7_SRGB_BLOCK + 1]; /* Zero until asked. */

    ARRAY(struct image *) images;
    struct plane *buckets[1 << LOG2_PLANE_BUCKETS];
    uint64_t clock;
    uint64_t bytes;
    uint64_t budget;

    struct decoded_texture *decoded; /* Kept by textures.c. */

    /* Readings of memory's clock. What was bound in work that began at some time can be used again
     * as it is, while memory is undisturbed and nothing has been evicted. */
    uint64_t work_began;
    uint64_t evicted;
    struct {
        uint64_t since;
        bool pending; /* They count as kept once their work has ended, and marked them written. */
        size_t count;
        struct image_use uses[AGATE_MAX_TARGETS + PLANE_COUNT];
    } targets;

    struct gpu_buffer empty_table;
    uint64_t border_colours;
    ARRAY(struct image_use) uses;
    ARRAY(agate_descriptor_entry) table_entries;
};

struct image_request {
    struct image_key key;
    uint32_t slices; /* What a new image gets. */
    /* An existing image must have exactly those, as a 3D image does whose coordinates scale with
     * its depth. Otherwise it need only hold `part`. */
    bool exact_slices;
    struct part part;
    /* The depth or stencil plane of a depth target may stand in, if it reads as this format. */
    struct guest_format texture_format;
};

/* The first plane of the image, or the plane that stands in. NULL on failure. */
struct plane *cache_find(agate_device *device, const struct image_request *request);

/* Evicts images while the cache is over its budget. None may be in use by work being prepared. */
bool cache_trim(agate_device *device);

#endif
