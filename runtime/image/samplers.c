#include "runtime/image/samplers.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/image/cache.h"
#include "runtime/image/descriptor_fields.h"
#include "runtime/image/textures.h"

enum clamp {
    CLAMP_WRAP,
    CLAMP_MIRROR,
    CLAMP_LAST_TEXEL,
    CLAMP_MIRROR_ONCE_LAST_TEXEL,
    CLAMP_HALF_BORDER,
    CLAMP_MIRROR_ONCE_HALF_BORDER,
    CLAMP_BORDER,
    CLAMP_MIRROR_ONCE_BORDER,
};

enum {
    FILTER_LINEAR = 1,
    FILTER_ANISOTROPIC = 2
};
enum {
    MIP_FILTER_NONE,
    MIP_FILTER_POINT,
    MIP_FILTER_LINEAR
};
enum {
    BORDER_TRANSPARENT_BLACK,
    BORDER_OPAQUE_BLACK,
    BORDER_OPAQUE_WHITE,
    BORDER_FROM_TABLE
};

/* It can be compared as bytes. */
struct sampler_key {
    uint32_t words[4];
    uint32_t border[4];
    uint32_t compares;
    uint32_t integer;
    uint32_t image_word; /* Where the host has to be told how the view arranges the border. */
};

struct sampler {
    struct sampler_key key;
    VkSampler sampler;
    uint32_t index;
    struct sampler *next;
};

static bool uses_border(const uint32_t *words) {
    return descriptor_get(words, SAMPLER_CLAMP_X) >= CLAMP_HALF_BORDER ||
           descriptor_get(words, SAMPLER_CLAMP_Y) >= CLAMP_HALF_BORDER ||
           descriptor_get(words, SAMPLER_CLAMP_Z) >= CLAMP_HALF_BORDER;
}

/* Vulkan cannot stop half a texel into the border, nor mirror once into it. For those modes the
 * shader has mirrored and limited the coordinate. */
static VkSamplerAddressMode address_mode(const struct vulkan *vk, uint32_t clamp, bool linear) {
    switch (clamp) {
    case CLAMP_WRAP: return VK_SAMPLER_ADDRESS_MODE_REPEAT;
    case CLAMP_MIRROR: return VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
    case CLAMP_LAST_TEXEL: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    case CLAMP_BORDER:
    case CLAMP_MIRROR_ONCE_BORDER: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    case CLAMP_HALF_BORDER:
    case CLAMP_MIRROR_ONCE_HALF_BORDER:
        return linear ? VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER
                      : VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    default:
        return vk->features.v12.samplerMirrorClampToEdge
                   ? VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE
                   : VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
    }
}

static float clamp_float(float value, float low, float high) {
    const float raised = value < low ? low : value;
    return raised > high ? high : raised;
}

static void set_filters(const struct vulkan *vk, const struct sampler_key *key,
                        VkSamplerCreateInfo *info) {
    const uint32_t *words = key->words;
    const VkPhysicalDeviceLimits *limits = &vk->properties.limits;
    /* Integers are never filtered. */
    const uint32_t magnify = key->integer ? 0 : descriptor_get(words, SAMPLER_MAG_FILTER);
    const uint32_t minify = key->integer ? 0 : descriptor_get(words, SAMPLER_MIN_FILTER);
    const uint32_t mip_filter = descriptor_get(words, SAMPLER_MIP_FILTER);
    info->magFilter = magnify & FILTER_LINEAR ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    info->minFilter = minify & FILTER_LINEAR ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    if (mip_filter >= MIP_FILTER_LINEAR && !key->integer)
        info->mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR;

    const float ratio = (float)(1U << descriptor_get(words, SAMPLER_LOG2_ANISOTROPY));
    info->maxAnisotropy = clamp_float(ratio, 1, limits->maxSamplerAnisotropy);
    info->anisotropyEnable = ((magnify | minify) & FILTER_ANISOTROPIC) != 0 && ratio > 1 &&
                             vk->features.core.samplerAnisotropy;

    const int32_t bias = (int32_t)(descriptor_get(words, SAMPLER_LOD_BIAS) ^ 0x2000) - 0x2000;
    info->mipLodBias =
        clamp_float((float)bias / 256, -limits->maxSamplerLodBias, limits->maxSamplerLodBias);
    /* A limit of a quarter keeps to the base level, and still tells minifying from magnifying. */
    const float top = mip_filter == MIP_FILTER_NONE ? 0.25F : VK_LOD_CLAMP_NONE;
    info->maxLod = clamp_float((float)descriptor_get(words, SAMPLER_MAX_LOD) / 256, 0, top);
    info->minLod =
        clamp_float((float)descriptor_get(words, SAMPLER_MIN_LOD) / 256, 0, info->maxLod);
}

static bool has_custom_borders(const struct vulkan *vk) {
    return vk->features.custom_border.customBorderColors &&
           vk->features.custom_border.customBorderColorWithoutFormat;
}

static void fixed_border(uint32_t type, bool integer, uint32_t colour[4]) {
    const uint32_t one = integer ? 1 : 0x3F800000;
    for (uint32_t i = 0; i < 4; i++)
        colour[i] = type >= (i == 3 ? BORDER_OPAQUE_BLACK : BORDER_OPAQUE_WHITE) ? one : 0;
}

/* Vulkan's own colour where it has one that matches. */
static VkBorderColor border_colour(const struct sampler_key *key) {
    static const VkBorderColor colours[][2] = {
        [BORDER_TRANSPARENT_BLACK] = {VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
                                      VK_BORDER_COLOR_INT_TRANSPARENT_BLACK},
        [BORDER_OPAQUE_BLACK] = {VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK,
                                 VK_BORDER_COLOR_INT_OPAQUE_BLACK},
        [BORDER_OPAQUE_WHITE] = {VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE,
                                 VK_BORDER_COLOR_INT_OPAQUE_WHITE},
        [BORDER_FROM_TABLE] = {VK_BORDER_COLOR_FLOAT_CUSTOM_EXT, VK_BORDER_COLOR_INT_CUSTOM_EXT},
    };
    uint32_t type = BORDER_TRANSPARENT_BLACK;
    for (uint32_t colour[4]; type < BORDER_FROM_TABLE; type++) {
        fixed_border(type, key->integer, colour);
        if (memcmp(colour, key->border, sizeof colour) == 0)
            break;
    }
    return colours[type][key->integer];
}

static bool create_sampler(agate_device *device, struct sampler *made) {
    const struct vulkan *vk = &device->vk;
    const struct sampler_key *key = &made->key;
    const uint32_t *words = key->words;
    /* The hardware numbers comparisons and reductions as Vulkan does. */
    VkSamplerCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .compareEnable = key->compares,
        .compareOp = descriptor_get(words, SAMPLER_COMPARE),
        .borderColor = border_colour(key),
    };
    set_filters(vk, key, &info);
    const bool linear = info.magFilter == VK_FILTER_LINEAR || info.minFilter == VK_FILTER_LINEAR;
    info.addressModeU = address_mode(vk, descriptor_get(words, SAMPLER_CLAMP_X), linear);
    info.addressModeV = address_mode(vk, descriptor_get(words, SAMPLER_CLAMP_Y), linear);
    info.addressModeW = address_mode(vk, descriptor_get(words, SAMPLER_CLAMP_Z), linear);
    if (descriptor_get(words, SAMPLER_NO_CUBE_WRAP) &&
        vk->features.non_seamless_cube.nonSeamlessCubeMap)
        info.flags = VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT;

    VkSamplerReductionModeCreateInfo reduction = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO,
        .reductionMode = descriptor_get(words, SAMPLER_REDUCTION) % 3,
    };
    if (reduction.reductionMode != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE && !key->compares) {
        if (!vk->features.v12.samplerFilterMinmax)
            return device_fail(device, AGATE_GUEST_FAULT, "the host has no min or max filtering");
        info.pNext = &reduction;
    }
    VkSamplerCustomBorderColorCreateInfoEXT border = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT,
        .pNext = info.pNext,
    };
    if (info.borderColor >= VK_BORDER_COLOR_FLOAT_CUSTOM_EXT) {
        if (!has_custom_borders(vk))
            return device_fail(device, AGATE_GUEST_FAULT, "the host has no custom border colours");
        memcpy(&border.customBorderColor, key->border, sizeof key->border);
        info.pNext = &border;
    }
    const struct guest_format format = format_from_descriptor(key->image_word >> 8 & 0x1FF);
    const VkSamplerBorderColorComponentMappingCreateInfoEXT mapping = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT,
        .pNext = info.pNext,
        .components = texture_components(format, key->image_word >> 20),
        .srgb = format.number == NUMBER_SRGB,
    };
    if (key->image_word)
        info.pNext = &mapping;
    if (!vulkan_check(device, vk->CreateSampler(vk->device, &info, NULL, &made->sampler),
                      "creating a sampler"))
        return false;
    VULKAN_NAME(device, SAMPLER, made->sampler, "sampler %08x %08x %08x %08x", words[0], words[1],
                words[2], words[3]);
    return true;
}

/* The image's BC_SWIZZLE takes the border's RGBA to the channels of memory, and from there it is
 * selected like any texel. The recompiler passes that and the format in the fifth word. */
static void arrange_border(const uint32_t colour[4], uint32_t image_word, uint32_t border[4]) {
    static const uint8_t swizzles[8][4] = {
        {0, 1, 2, 3}, {0, 3, 1, 2}, {3, 2, 1, 0}, {3, 0, 1, 2}, {2, 1, 0, 3}, {1, 0, 3, 2},
    };
    const struct layout_info *layout =
        format_layout(format_from_descriptor(image_word >> 8 & 0x1FF));
    for (uint32_t channel = 0; channel < 4; channel++)
        border[layout->bytes != 0 ? layout->place[channel] : channel] =
            colour[swizzles[image_word & 7][channel]];
}

static struct sampler_key make_key(agate_device *device, const agate_resource *resource) {
    struct sampler_key key = {
        .compares = resource->compares,
        .integer = resource->numeric != AGATE_NUMERIC_FLOAT,
    };
    memcpy(key.words, resource->words, sizeof key.words);
    if (!uses_border(key.words))
        return key;

    uint32_t colour[4];
    const uint32_t type = descriptor_get(key.words, SAMPLER_BORDER_TYPE);
    const uint64_t address = device->images->border_colours +
                             (descriptor_get(key.words, SAMPLER_BORDER_INDEX) * sizeof colour);
    /* Predicted words may be no sampler at all, so an unmapped colour is black and no fault. */
    if (type != BORDER_FROM_TABLE)
        fixed_border(type, key.integer, colour);
    else if (!memory_read(device, address, colour, sizeof colour))
        return key;
    arrange_border(colour, resource->words[4], key.border);
    const VkPhysicalDeviceBorderColorSwizzleFeaturesEXT *host = &device->vk.features.border_swizzle;
    if (host->borderColorSwizzle && !host->borderColorSwizzleFromImage)
        key.image_word = resource->words[4];
    return key;
}

bool samplers_find(agate_device *device, const agate_resource *resource, uint32_t *index) {
    struct image_cache *cache = device->images;
    const struct sampler_key key = make_key(device, resource);
    struct sampler **bucket =
        &cache->samplers.buckets[XXH3_64bits(&key, sizeof key) % SAMPLER_BUCKETS];
    for (const struct sampler *known = *bucket; known != NULL; known = known->next) {
        if (memcmp(&known->key, &key, sizeof key) == 0) {
            *index = known->index;
            return true;
        }
    }

    struct sampler *made = device_calloc(device, 1, sizeof *made);
    if (made == NULL)
        return false;
    *made = (struct sampler){.key = key, .next = *bucket};
    if (create_sampler(device, made) &&
        heap_add(device, &cache->heap, AGATE_BINDING_SAMPLERS,
                 &(VkDescriptorImageInfo){.sampler = made->sampler}, &made->index)) {
        *bucket = made;
        *index = made->index;
        return true;
    }
    device->vk.DestroySampler(device->vk.device, made->sampler, NULL);
    free(made);
    return false;
}

void samplers_clear(agate_device *device) {
    struct image_cache *cache = device->images;
    for (size_t i = 0; i < SAMPLER_BUCKETS; i++) {
        while (cache->samplers.buckets[i] != NULL) {
            struct sampler *sampler = cache->samplers.buckets[i];
            cache->samplers.buckets[i] = sampler->next;
            heap_remove(&cache->heap, AGATE_BINDING_SAMPLERS, sampler->index);
            if (!device->abandoned)
                device->vk.DestroySampler(device->vk.device, sampler->sampler, NULL);
            free(sampler);
        }
    }
}

bool samplers_trim(agate_device *device) {
    if (!heap_crowded(&device->images->heap, AGATE_BINDING_SAMPLERS))
        return true;
    if (!recorder_wait(device, device->recorder.serial))
        return false;
    samplers_clear(device);
    return true;
}
