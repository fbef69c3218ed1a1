#include "runtime/image/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/image/cache.h"
#include "runtime/image/coherence.h"
#include "runtime/image/images.h"

enum {
    CUBE_FACES = 6
};

VkFormatFeatureFlags host_format_features(agate_device *device, VkFormat format) {
    struct image_cache *cache = device->images;
    if ((size_t)format < COUNT_OF(cache->format_features) && cache->format_features[format] != 0)
        return cache->format_features[format];
    VkFormatProperties properties;
    device->vk.GetPhysicalDeviceFormatProperties(device->vk.physical, format, &properties);
    if ((size_t)format < COUNT_OF(cache->format_features))
        cache->format_features[format] = properties.optimalTilingFeatures;
    return properties.optimalTilingFeatures;
}

VkSampleCountFlagBits images_host_samples(const agate_device *device, uint32_t guest_samples) {
    const VkPhysicalDeviceLimits *limits = &device->vk.properties.limits;
    const VkSampleCountFlags counts = limits->framebufferColorSampleCounts &
                                      limits->framebufferDepthSampleCounts &
                                      limits->framebufferStencilSampleCounts;
    const VkSampleCountFlags enough = counts & ~(guest_samples - 1);
    return enough != 0 ? enough & -enough : guest_samples;
}

/* ---- Keys ---- */

struct image_key image_key_for_colour(struct surface_shape shape, struct guest_format format) {
    struct image_key key = {
        .format = format_host(format_class(format)),
        .width = shape.width,
        .height = shape.height,
        .volume = shape.volume != 0,
        .block_texels = format_is_compressed(format) ? BC_BLOCK_TEXELS : 1,
    };
    shape.element_bytes = format_layout(format)->bytes;
    shape.width = (shape.width + key.block_texels - 1) / key.block_texels;
    shape.height = (shape.height + key.block_texels - 1) / key.block_texels;
    shape.width = units_covering(shape.width, format_is_subsampled(format));
    key.shapes[PLANE_MAIN] = shape;
    return key;
}

VkFormat image_key_view_as(agate_device *device, struct image_key *key, struct guest_format format,
                           VkFormatFeatureFlags features) {
    const VkFormat exact = format_host(format);
    if (exact != VK_FORMAT_UNDEFINED &&
        (host_format_features(device, exact) & features) == features)
        return exact;
    if (!format_can_unpack(format))
        return VK_FORMAT_UNDEFINED;
    key->unpacked = format;
    key->format = format_host(format_class(format_unpacked(format)));
    return format_host(format_unpacked(format));
}

/* Where the host lacks the guest's fixed-point format it has floats, and the tiler converts. */
static VkFormat host_depth_format(agate_device *device, uint32_t depth_bits, bool stencil) {
    const VkFormatFeatureFlags needed =
        VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT;
    const VkFormat floating = stencil ? VK_FORMAT_D32_SFLOAT_S8_UINT : VK_FORMAT_D32_SFLOAT;
    VkFormat exact = floating;
    if (depth_bits == 16)
        exact = stencil ? VK_FORMAT_D16_UNORM_S8_UINT : VK_FORMAT_D16_UNORM;
    else if (depth_bits == 24)
        exact = stencil ? VK_FORMAT_D24_UNORM_S8_UINT : VK_FORMAT_X8_D24_UNORM_PACK32;
    return (host_format_features(device, exact) & needed) == needed ? exact : floating;
}

struct image_key image_key_for_depth(agate_device *device, struct surface_shape shape,
                                     uint32_t depth_bits, const struct surface_shape *stencil) {
    struct image_key key = {
        .format = host_depth_format(device, depth_bits, stencil != NULL),
        .width = shape.width,
        .height = shape.height,
        .block_texels = 1,
        .depth_bits = depth_bits,
    };
    shape.element_bytes = depth_bits == 16 ? 2 : 4;
    if (depth_bits != 0)
        key.shapes[PLANE_MAIN] = shape;
    if (stencil != NULL)
        key.shapes[PLANE_STENCIL] = *stencil;
    return key;
}

static uint32_t chain_length(uint32_t extent) {
    return 32 - __builtin_clz(extent);
}

void image_key_reach_level(struct image_key *key, uint32_t level) {
    if (!key->volume && level >= chain_length(key->width | key->height))
        key->first_level = level;
}

/* ---- Images ---- */

static uint32_t minify(uint32_t extent, uint32_t level) {
    return max_u64(extent >> level, 1);
}

VkExtent3D image_extent(const struct image *image, uint32_t level) {
    return (VkExtent3D){minify(image->key.width, level), minify(image->key.height, level),
                        image->key.volume ? minify(image->slices, level) : image->slices};
}

static const struct surface_shape *first_shape(const struct image_key *key) {
    return &key->shapes[image_key_first_plane(key)];
}

static void describe(const struct image *image, char *text, size_t size) {
    const struct surface_shape *shape = first_shape(&image->key);
    (void)snprintf(text, size,
                   "image at 0x%" PRIx64 " (%ux%ux%u, %u-byte elements, swizzle mode %u, "
                   "levels %u, samples %u)",
                   shape->address, image->key.width, image->key.height, image->slices,
                   shape->element_bytes, shape->swizzle_mode, shape->levels,
                   1U << shape->log2_samples);
}

void plane_begin_label(agate_device *device, const struct plane *plane, const char *action,
                       struct interval levels) {
    char name[160] = "";
    char text[256] = "";
    if (device->vk.labels || device->options.trace) {
        describe(plane->image, name, sizeof name);
        (void)snprintf(text, sizeof text, "%s levels %u to %u of the %s%s", action, levels.first,
                       levels.end - 1,
                       plane->aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? "stencil of the " : "", name);
    }
    if (device->options.trace)
        device_log(device, AGATE_LOG_TRACE, "    %s", text);
    recorder_begin_label(device, "%s", text);
}

static bool init_planes(struct image *image) {
    const struct image_key *key = &image->key;
    const bool depth = key->depth_bits != 0 || key->shapes[PLANE_STENCIL].levels != 0;
    const VkImageAspectFlagBits aspects[PLANE_COUNT] = {
        depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_ASPECT_STENCIL_BIT};
    /* A stencil surface alone still gets a host format with depth. */
    image->aspects = aspects[PLANE_MAIN];
    for (int i = 0; i < PLANE_COUNT; i++) {
        if (key->shapes[i].levels == 0)
            continue;
        struct plane *plane = &image->planes[i];
        if (!surface_init(&plane->surface, &key->shapes[i]))
            return false;
        plane->image = image;
        plane->aspect = aspects[i];
        image->aspects |= aspects[i];
        plane_start_tracking(plane);
    }
    return true;
}

static VkImageUsageFlags choose_usage(agate_device *device, const struct image *image) {
    const VkFormatFeatureFlags features = host_format_features(device, image->key.format);
    VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                              VK_IMAGE_USAGE_SAMPLED_BIT;
    if (image->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
        return usage | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    if (features & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT)
        usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    if ((features & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) &&
        (image->samples == 1 ||
         (device->vk.features.core.shaderStorageImageMultisample &&
          (device->vk.properties.limits.storageImageSampleCounts & image->samples))))
        usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    return usage;
}

static VkImageCreateInfo creation_info(const struct vulkan *vk, const struct image *image) {
    const bool volume = image->key.volume;
    const VkExtent3D extent = image_extent(image, image->levels.first);
    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = volume ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
        .format = image->key.format,
        .extent = {extent.width, extent.height, volume ? extent.depth : 1},
        .mipLevels = interval_count(image->levels),
        .arrayLayers = volume ? 1 : extent.depth,
        .samples = image->samples,
        .usage = image->usage,
    };
    if (image->aspects == VK_IMAGE_ASPECT_COLOR_BIT)
        info.flags |= VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT;
    else if (image->samples > 1 && (vk->placeable_samples & image->samples))
        info.flags |= VK_IMAGE_CREATE_SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_BIT_EXT;
    if (volume && (image->usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT))
        info.flags |= VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT;
    if (extent.width == extent.height && info.arrayLayers >= CUBE_FACES && image->samples == 1)
        info.flags |= VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    return info;
}

static bool host_can_create(const struct vulkan *vk, const VkImageCreateInfo *info) {
    VkImageFormatProperties limits;
    return vk->GetPhysicalDeviceImageFormatProperties(vk->physical, info->format, info->imageType,
                                                      info->tiling, info->usage, info->flags,
                                                      &limits) == VK_SUCCESS &&
           info->extent.width <= limits.maxExtent.width &&
           info->extent.height <= limits.maxExtent.height &&
           info->extent.depth <= limits.maxExtent.depth && info->mipLevels <= limits.maxMipLevels &&
           info->arrayLayers <= limits.maxArrayLayers && (info->samples & limits.sampleCounts);
}

static bool create_host_image(agate_device *device, struct image *image) {
    char name[160];
    describe(image, name, sizeof name);
    if (!init_planes(image))
        return device_fail(device, AGATE_GUEST_FAULT, "the %s has a layout that does not exist",
                           name);
    image->usage = choose_usage(device, image);
    const VkImageCreateInfo info = creation_info(&device->vk, image);
    if (!host_can_create(&device->vk, &info))
        return device_fail(device, AGATE_GUEST_FAULT, "the %s is beyond the host's limits", name);
    if (!gpu_image_create(device, &info, name, &image->host))
        return false;
    recorder_image_barrier(device, image->host.image, image->aspects, VK_IMAGE_LAYOUT_UNDEFINED,
                           VK_IMAGE_LAYOUT_GENERAL);
    return true;
}

struct image *image_create(agate_device *device, const struct image_key *key, uint32_t slices) {
    struct image *image = device_calloc(device, 1, sizeof *image);
    if (image == NULL)
        return NULL;
    const struct surface_shape *shape = first_shape(key);
    const uint32_t chain = chain_length(key->width | key->height | (key->volume ? slices : 1));
    image->key = *key;
    image->slices = slices;
    image->levels.first = key->first_level;
    image->levels.end =
        key->first_level != 0 ? key->first_level + 1U : min_u64(shape->levels, chain);
    image->samples = images_host_samples(device, 1U << shape->log2_samples);
    if (create_host_image(device, image))
        return image;
    free(image);
    return NULL;
}

static uint32_t heap_binding(VkImageUsageFlags usage) {
    switch (usage) {
    case VK_IMAGE_USAGE_SAMPLED_BIT: return AGATE_BINDING_SAMPLED_IMAGES;
    case VK_IMAGE_USAGE_STORAGE_BIT: return AGATE_BINDING_STORAGE_IMAGES;
    default: return HEAP_BINDINGS;
    }
}

void image_destroy(agate_device *device, struct image *image) {
    if (!device->abandoned) {
        for (size_t i = 0; i < image->views.count; i++) {
            const struct view *view = &image->views.items[i];
            if (heap_binding(view->key.usage) != HEAP_BINDINGS)
                heap_remove(&device->images->heap, heap_binding(view->key.usage), view->index);
            device->vk.DestroyImageView(device->vk.device, view->view, NULL);
        }
        gpu_image_destroy(device, &image->host);
    }
    free(image->views.items);
    free(image);
}

/* ---- Views ---- */

static bool create_view(agate_device *device, const struct image *image, struct view *view) {
    const struct vulkan *vk = &device->vk;
    const struct view_key *key = &view->key;
    const struct interval levels = key->part.levels;
    const struct interval layers =
        key->type == VK_IMAGE_VIEW_TYPE_3D ? (struct interval){0, 1} : key->part.slices;
    const VkImageViewMinLodCreateInfoEXT min_lod = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_MIN_LOD_CREATE_INFO_EXT,
        .minLod =
            (float)min_u64(key->min_lod, 256ULL * (levels.end - 1 - image->levels.first)) / 256,
    };
    const VkImageViewUsageCreateInfo usage = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO,
        .pNext = key->min_lod != 0 && vk->features.min_lod.minLod ? &min_lod : NULL,
        .usage = key->usage,
    };
    const VkImageViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .pNext = &usage,
        .image = image->host.image,
        .viewType = key->type,
        .format = key->format,
        .components = key->components,
        .subresourceRange = {key->aspects, levels.first - image->levels.first,
                             interval_count(levels), layers.first, interval_count(layers)},
    };
    if (!vulkan_check(device, vk->CreateImageView(vk->device, &info, NULL, &view->view),
                      "creating an image view"))
        return false;
    VULKAN_NAME(device, IMAGE_VIEW, view->view, "view of 0x%" PRIx64 ", level %u, layer %u",
                first_shape(&image->key)->address, levels.first, layers.first);

    const VkDescriptorImageInfo descriptor = {.imageView = view->view,
                                              .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    const uint32_t binding = heap_binding(key->usage);
    if (binding == HEAP_BINDINGS ||
        heap_add(device, &device->images->heap, binding, &descriptor, &view->index))
        return true;
    vk->DestroyImageView(vk->device, view->view, NULL);
    return false;
}

struct view_key image_attachment_key(const struct image *image, VkFormat format, struct part part) {
    return (struct view_key){
        .usage = image->aspects == VK_IMAGE_ASPECT_COLOR_BIT
                     ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
                     : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
        .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        .format = format,
        .aspects = image->aspects,
        .part = part,
    };
}

bool image_view(agate_device *device, struct image *image, const struct view_key *key,
                struct view *view) {
    for (size_t i = 0; i < image->views.count; i++) {
        if (memcmp(&image->views.items[i].key, key, sizeof *key) == 0) {
            *view = image->views.items[i];
            return true;
        }
    }
    struct view *added = ARRAY_PUSH(device, image->views);
    if (added == NULL)
        return false;
    *added = (struct view){.key = *key};
    if (!create_view(device, image, added)) {
        image->views.count--;
        return false;
    }
    *view = *added;
    return true;
}
