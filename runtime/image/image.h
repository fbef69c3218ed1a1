/* A host image, its views, and what it knows of the guest memory behind it. */
#ifndef AGATE_IMAGE_IMAGE_H
#define AGATE_IMAGE_IMAGE_H

#include "runtime/core/array.h"
#include "runtime/image/format.h"
#include "runtime/image/surface.h"
#include "runtime/memory/memory.h"

/* The guest keeps stencil in a surface of its own. */
enum {
    PLANE_MAIN,
    PLANE_STENCIL,
    PLANE_COUNT
};

/* Levels or slices, from `first` up to but without `end`. */
struct interval {
    uint32_t first;
    uint32_t end;
};

static inline uint32_t interval_count(struct interval span) {
    return span.end - span.first;
}

static inline struct interval interval_join(struct interval a, struct interval b) {
    if (interval_count(a) == 0 || interval_count(b) == 0)
        return interval_count(a) == 0 ? b : a;
    return (struct interval){min_u64(a.first, b.first), max_u64(a.end, b.end)};
}

/* Levels count as the guest's do. */
struct part {
    struct interval levels;
    struct interval slices;
};

/* What tells host images apart, but for their slice count. It can be compared as bytes. */
struct image_key {
    struct surface_shape shapes[PLANE_COUNT]; /* All zero where there is no such plane. */
    VkFormat format;
    uint32_t width; /* Of the guest's level 0, in texels. */
    uint32_t height;
    /* Not zero only for a level past the end of Vulkan's chain, which gets an image to itself. */
    uint8_t first_level;
    bool volume; /* The host image is 3D. */
    uint8_t block_texels;
    uint8_t depth_bits; /* The guest's 16, 24 or 32, or zero. */
    /* If set, the host image has a word for each channel of this format. */
    struct guest_format unpacked;
    uint8_t unused[6];
};

/* A stencil surface alone has no main plane. */
static inline int image_key_first_plane(const struct image_key *key) {
    return key->shapes[PLANE_MAIN].levels != 0 ? PLANE_MAIN : PLANE_STENCIL;
}

static inline bool image_key_unpacks(const struct image_key *key) {
    return key->unpacked.layout != LAYOUT_INVALID;
}

/* Which parts of a plane have had their metadata looked at since it last changed. */
struct metadata_watch {
    struct memory_watch watch;
    struct interval checked[SURFACE_MAX_LEVELS];
};

struct plane {
    struct image *image; /* NULL if the image has no such plane. */
    struct plane *next_in_bucket;
    VkImageAspectFlagBits aspect;
    struct surface surface;
    struct memory_watch watch;
    struct memory_claim claim;
    /* For each level, the slices that are newer in guest memory, and those newer on the host. */
    struct interval stale[SURFACE_MAX_LEVELS];
    struct interval dirty[SURFACE_MAX_LEVELS];
    struct metadata_watch metadata;
};

/* It can be compared as bytes. */
struct view_key {
    VkImageUsageFlags usage; /* One bit. */
    VkImageViewType type;
    VkFormat format;
    VkImageAspectFlags aspects;
    struct part part;
    VkComponentMapping components;
    uint32_t min_lod; /* In 256ths. */
};

struct view {
    struct view_key key;
    VkImageView view;
    uint32_t index; /* In the heap, unless it is an attachment. */
};

struct image {
    struct image_key key;
    uint32_t slices; /* Layers, or the depth of level 0. */
    struct interval levels;
    VkSampleCountFlagBits samples;
    VkImageAspectFlags aspects;
    VkImageUsageFlags usage;
    struct gpu_image host;
    struct plane planes[PLANE_COUNT];
    ARRAY(struct view) views;

    uint64_t used;    /* The cache's clock at the last use... */
    uint64_t written; /* ...and at the last write, or creation. */
    /* The recorder's barrier count at the last access of each kind. */
    uint64_t shader_read;
    uint64_t shader_write;
    uint64_t attachment_read;
    uint64_t attachment_write;
};

/* NULL on failure. Its contents are stale. */
struct image *image_create(agate_device *device, const struct image_key *key, uint32_t slices);

/* No unfinished work may use it. */
void image_destroy(agate_device *device, struct image *image);

/* A key for one colour or depth plane, whose shape is given in texels. */
struct image_key image_key_for_colour(struct surface_shape shape, struct guest_format format);
struct image_key image_key_for_depth(agate_device *device, struct surface_shape shape,
                                     uint32_t depth_bits, const struct surface_shape *stencil);

/* The format of a view that reads a colour image as `format` and has the features, or
 * VK_FORMAT_UNDEFINED. Where the host has no such format, the key becomes an unpacked image's. */
VkFormat image_key_view_as(agate_device *device, struct image_key *key, struct guest_format format,
                           VkFormatFeatureFlags features);

/* Makes the key that of an image that holds `level`. */
void image_key_reach_level(struct image_key *key, uint32_t level);

/* In texels; the depth is the number of slices. */
VkExtent3D image_extent(const struct image *image, uint32_t level);

struct view_key image_attachment_key(const struct image *image, VkFormat format, struct part part);

/* Makes the view if it is new. The result is a copy. */
bool image_view(agate_device *device, struct image *image, const struct view_key *key,
                struct view *view);

/* Begins a label such as "upload levels 0 to 3 of the image at ...", which a trace also shows. */
void plane_begin_label(agate_device *device, const struct plane *plane, const char *action,
                       struct interval levels);

/* What the host can do with images of the format. */
VkFormatFeatureFlags host_format_features(agate_device *device, VkFormat format);

#endif
