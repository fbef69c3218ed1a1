#include "runtime/image/textures.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/image/descriptor_fields.h"
#include "runtime/image/uses.h"

enum {
    CUBE_FACES = 6,
    SELECT_ONE = 1,
    SELECT_X = 4
};

/* A descriptor, decoded for the way that a shader uses it. */
struct texture {
    const agate_resource *resource;
    bool null;
    struct guest_format format;
    struct surface_shape shape; /* In texels. */
    struct image_request request;
    VkFormat view_format; /* For a colour image. VK_FORMAT_UNDEFINED: not supported. */
};

static uint32_t field(const struct texture *texture, enum image_field name) {
    return descriptor_get(texture->resource->words, name);
}

static bool is_storage(const struct texture *texture) {
    return texture->resource->kind == AGATE_RESOURCE_STORAGE_IMAGE;
}

static void decode_shape(struct texture *texture) {
    const enum image_type type = field(texture, IMAGE_TYPE);
    const bool multisampled = type >= IMAGE_2D_MULTISAMPLE;
    const bool one_row = type == IMAGE_1D || type == IMAGE_1D_ARRAY;
    texture->shape = (struct surface_shape){
        .address = ((uint64_t)field(texture, IMAGE_ADDRESS_HIGH) << 40) |
                   ((uint64_t)field(texture, IMAGE_ADDRESS_LOW) << 8),
        .width = (field(texture, IMAGE_WIDTH_HIGH) << 2 | field(texture, IMAGE_WIDTH_LOW)) + 1,
        .height = one_row ? 1 : field(texture, IMAGE_HEIGHT) + 1,
        .swizzle_mode = field(texture, IMAGE_SWIZZLE_MODE),
        .levels = multisampled ? 1 : field(texture, IMAGE_MAX_LEVEL) + 1,
        .log2_samples = multisampled ? field(texture, IMAGE_LAST_LEVEL) : 0,
        .volume = type == IMAGE_3D,
    };
}

static void decode_part(struct texture *texture) {
    struct image_request *request = &texture->request;
    const enum image_type type = field(texture, IMAGE_TYPE);
    const agate_view_type view_type = texture->resource->view_type;
    const uint32_t top = texture->shape.levels - 1U;
    const uint32_t first_level = min_u64(field(texture, IMAGE_BASE_LEVEL), top);
    const uint32_t last_level =
        min_u64(max_u64(field(texture, IMAGE_LAST_LEVEL), first_level), top);
    request->part.levels = (struct interval){first_level, last_level + 1};

    const uint32_t slices = field(texture, IMAGE_DEPTH) + 1;
    if (view_type == AGATE_VIEW_3D) {
        request->exact_slices = !field(texture, IMAGE_SLICES_OF_LEVEL);
        request->slices = request->exact_slices ? slices : slices << first_level;
        request->part.slices = (struct interval){0, slices};
        return;
    }
    const bool whole_volume = type == IMAGE_3D && !field(texture, IMAGE_SLICES_OF_LEVEL);
    const bool layered = type == IMAGE_3D || (type >= IMAGE_CUBE && type != IMAGE_2D_MULTISAMPLE);
    const uint32_t first = whole_volume ? 0 : field(texture, IMAGE_BASE_SLICE);
    uint32_t count = layered && slices > first ? slices - first : 1;
    if (view_type == AGATE_VIEW_CUBE_ARRAY)
        count = max_u64(count - (count % CUBE_FACES), CUBE_FACES);
    request->part.slices = (struct interval){first, first + count};
    request->slices = first + count;
}

/* One texel at address zero, where nothing is mapped: it reads as zero and is never written back.
 */
static void make_null(struct texture *texture) {
    static const uint8_t numbers[] = {
        [AGATE_NUMERIC_FLOAT] = NUMBER_FLOAT,
        [AGATE_NUMERIC_UINT] = NUMBER_UINT,
        [AGATE_NUMERIC_SINT] = NUMBER_SINT,
    };
    const agate_resource *resource = texture->resource;
    const uint32_t slices = resource->view_type == AGATE_VIEW_CUBE_ARRAY ? CUBE_FACES : 1;
    texture->null = true;
    texture->format = (struct guest_format){LAYOUT_32, numbers[resource->numeric]};
    texture->shape = (struct surface_shape){
        .width = 1,
        .height = 1,
        .swizzle_mode = SWIZZLE_64KB_R_X,
        .levels = 1,
        .log2_samples = resource->view_type == AGATE_VIEW_2D_MULTISAMPLE_ARRAY,
    };
    texture->request = (struct image_request){.slices = slices, .part = {{0, 1}, {0, slices}}};
}

static bool fits_view(const struct texture *texture) {
    const agate_view_type view_type = texture->resource->view_type;
    const struct surface_shape *shape = &texture->shape;
    if ((view_type == AGATE_VIEW_2D_MULTISAMPLE_ARRAY) != (shape->log2_samples != 0))
        return false;
    if (view_type == AGATE_VIEW_3D && texture->request.exact_slices)
        return (shape->width | shape->height | texture->request.slices) >>
                   texture->request.part.levels.first !=
               0;
    return view_type != AGATE_VIEW_CUBE_ARRAY || shape->width == shape->height;
}

/* A shader may ask for another numeric class than the format's, and convert for itself: it then
 * gets the integers of a scaled format, and the raw bits of any other. */
static struct guest_format viewed_format(const struct texture *texture) {
    const struct guest_format none = {LAYOUT_INVALID, NUMBER_UNORM};
    const agate_numeric numeric = texture->resource->numeric;
    const uint8_t integer = numeric == AGATE_NUMERIC_SINT ? NUMBER_SINT : NUMBER_UINT;
    struct guest_format format = texture->format;
    if (is_storage(texture) && format_is_subsampled(format))
        return none;
    if (texture->resource->atomic)
        return format_layout(format)->bytes == 4 ? (struct guest_format){LAYOUT_32, integer} : none;
    if (numeric == format_numeric(format)) {
        if (is_storage(texture) && format.number == NUMBER_SRGB)
            format.number = NUMBER_UNORM;
        return format;
    }
    if (numeric == AGATE_NUMERIC_FLOAT || format_is_compressed(format) ||
        format_layout(format)->bytes == 0)
        return none;
    if (format.number >= NUMBER_USCALED && format.number <= NUMBER_SINT)
        return (struct guest_format){format.layout, integer};
    return integer == NUMBER_UINT && !format_is_subsampled(format) ? format_class(format) : none;
}

static VkFormatFeatureFlags needed_features(const struct texture *texture) {
    if (is_storage(texture))
        return VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT;
    return VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT;
}

static void choose_image(agate_device *device, struct texture *texture) {
    const agate_resource *resource = texture->resource;
    struct image_request *request = &texture->request;
    const bool volume = resource->view_type == AGATE_VIEW_3D;
    const bool natural =
        !is_storage(texture) && resource->numeric == format_numeric(texture->format);
    const uint32_t depth_bits = natural && !volume ? format_depth_bits(texture->format) : 0;
    /* Hosts compare only depth formats, and have no colour format of 24 bits. */
    if (depth_bits == 24 || (depth_bits != 0 && resource->compares)) {
        request->key = image_key_for_depth(device, texture->shape, depth_bits, NULL);
        texture->view_format = request->key.format;
    } else {
        request->key = image_key_for_colour(texture->shape, texture->format);
        texture->view_format = image_key_view_as(device, &request->key, viewed_format(texture),
                                                 needed_features(texture));
    }
    request->key.volume = volume;
    if (natural)
        request->texture_format = texture->format;
    image_key_reach_level(&request->key, request->part.levels.first);
}

/* Prediction follows both arms of a branch and whole tables, so the words may be anything. */
static bool is_an_image(agate_device *device, const struct texture *texture) {
    if (field(texture, IMAGE_TYPE) < IMAGE_1D || field(texture, IMAGE_FORMAT) == 0 ||
        !fits_view(texture))
        return false;
    const struct image_key key = image_key_for_colour(texture->shape, texture->format);
    if (format_layout(texture->format)->bytes != 0 && !surface_exists(&key.shapes[PLANE_MAIN]))
        return false;
    const uint32_t mode = texture->shape.swizzle_mode;
    const bool sparse = mode == SWIZZLE_64KB_S_T || mode == SWIZZLE_64KB_D_T;
    return sparse || memory_mapped(device, texture->shape.address, 1, false);
}

static struct texture decode(agate_device *device, const agate_resource *resource) {
    struct texture texture = {.resource = resource};
    texture.format = format_from_descriptor(field(&texture, IMAGE_FORMAT));
    decode_shape(&texture);
    decode_part(&texture);
    /* The shader answers for FMASK itself, with the identity. */
    if (texture.format.layout == LAYOUT_FMASK || !is_an_image(device, &texture))
        make_null(&texture);
    choose_image(device, &texture);
    return texture;
}

/* Decoding depends on nothing but the descriptor, its use, and whether its address is mapped. */
struct decoded_texture {
    agate_resource resource;
    struct texture texture;
    /* What binding it came to, and when that work began. */
    struct image_use use;
    uint32_t index;
    uint64_t bound;
};

static bool same_use(const agate_resource *a, const agate_resource *b) {
    return memcmp(a->words, b->words, sizeof a->words) == 0 && a->kind == b->kind &&
           a->written == b->written && a->atomic == b->atomic && a->compares == b->compares &&
           a->view_type == b->view_type && a->numeric == b->numeric;
}

/* The entry where the descriptor belongs, which may hold another. NULL on failure. */
static struct decoded_texture *entry_for(agate_device *device, const agate_resource *resource) {
    enum {
        LOG2_KEPT = 12
    };
    struct image_cache *cache = device->images;
    if (cache->decoded == NULL &&
        !(cache->decoded = device_calloc(device, 1U << LOG2_KEPT, sizeof *cache->decoded)))
        return NULL;
    const uint32_t golden_ratio = 0x9E3779B9;
    return &cache->decoded[(resource->words[0] + resource->words[3]) * golden_ratio >>
                           (32 - LOG2_KEPT)];
}

static const struct texture *decode_once(agate_device *device, const agate_resource *resource,
                                         struct decoded_texture *kept) {
    if (kept->texture.resource == NULL || kept->texture.null ||
        !same_use(&kept->resource, resource) ||
        !memory_mapped(device, kept->texture.shape.address, 1, false)) {
        kept->resource = *resource;
        kept->texture = decode(device, &kept->resource);
        kept->bound = 0;
    }
    return &kept->texture;
}

bool texture_is_supported(agate_device *device, const agate_resource *resource) {
    struct decoded_texture *kept = entry_for(device, resource);
    return kept != NULL && decode_once(device, resource, kept)->view_format != VK_FORMAT_UNDEFINED;
}

static VkComponentSwizzle select_component(const struct layout_info *layout, uint32_t select) {
    if (select == SELECT_ONE)
        return VK_COMPONENT_SWIZZLE_ONE;
    if (select < SELECT_X)
        return VK_COMPONENT_SWIZZLE_ZERO;
    const uint32_t channel = select - SELECT_X;
    if (channel >= layout->channels)
        return channel == 3 ? VK_COMPONENT_SWIZZLE_ONE : VK_COMPONENT_SWIZZLE_ZERO;
    return VK_COMPONENT_SWIZZLE_R + layout->place[channel];
}

VkComponentMapping texture_components(struct guest_format format, uint32_t selects) {
    const struct layout_info *layout = format_layout(format);
    return (VkComponentMapping){
        select_component(layout, selects & 7), select_component(layout, selects >> 3 & 7),
        select_component(layout, selects >> 6 & 7), select_component(layout, selects >> 9 & 7)};
}

/* A null image gives zero for every channel of memory. */
static uint32_t used_selects(const struct texture *texture) {
    uint32_t selects = field(texture, IMAGE_SELECTS);
    for (uint32_t shift = 0; texture->null && shift < 12; shift += 3)
        if ((selects >> shift & 7) != SELECT_ONE)
            selects &= ~(7U << shift);
    return selects;
}

static struct view_key choose_view(const struct texture *texture, const struct plane *plane) {
    static const VkImageViewType types[] = {
        [AGATE_VIEW_2D_ARRAY] = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        [AGATE_VIEW_3D] = VK_IMAGE_VIEW_TYPE_3D,
        [AGATE_VIEW_CUBE_ARRAY] = VK_IMAGE_VIEW_TYPE_CUBE_ARRAY,
        [AGATE_VIEW_2D_MULTISAMPLE_ARRAY] = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
    };
    const bool colour = plane->aspect == VK_IMAGE_ASPECT_COLOR_BIT;
    struct view_key key = {
        .usage = is_storage(texture) ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT,
        .type = types[texture->resource->view_type],
        .format = colour ? texture->view_format : plane->image->key.format,
        .aspects = plane->aspect,
        .part = texture->request.part,
    };
    struct interval *levels = &key.part.levels;
    levels->end =
        is_storage(texture) ? levels->first + 1 : min_u64(levels->end, plane->image->levels.end);
    if (is_storage(texture))
        return key;
    key.min_lod = texture->null ? 0 : field(texture, IMAGE_MIN_LOD);
    if (!colour || viewed_format(texture).layout == texture->format.layout)
        key.components = texture_components(texture->format, used_selects(texture));
    return key;
}

static struct metadata decode_metadata(const struct texture *texture, const struct plane *plane) {
    if (texture->null || !field(texture, IMAGE_COMPRESSED))
        return (struct metadata){0};
    struct metadata metadata = {
        .address = ((uint64_t)field(texture, IMAGE_METADATA_HIGH) << 16) |
                   (field(texture, IMAGE_METADATA_LOW) << 8),
        .kind = METADATA_DCC,
        .format = texture->format,
        .alpha_is_last = field(texture, IMAGE_ALPHA_IS_LAST),
    };
    if (plane->surface.shape.swizzle_mode == SWIZZLE_64KB_Z_X)
        metadata.kind =
            texture->format.layout == LAYOUT_8 ? METADATA_HTILE_STENCIL : METADATA_HTILE_DEPTH;
    return metadata;
}

static bool bind_anew(agate_device *device, const agate_resource *resource,
                      struct decoded_texture *kept) {
    const struct texture *texture = decode_once(device, resource, kept);
    if (texture->view_format == VK_FORMAT_UNDEFINED)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "the image at 0x%" PRIx64
                           " has format %u, which is not supported for %s",
                           texture->shape.address, field(texture, IMAGE_FORMAT),
                           is_storage(texture) ? "storage" : "sampling");
    struct plane *plane = cache_find(device, &texture->request);
    if (plane == NULL)
        return false;
    const struct view_key key = choose_view(texture, plane);
    if ((plane->image->usage & key.usage) == 0)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "the host cannot store to the multisampled image at 0x%" PRIx64,
                           texture->shape.address);

    const struct metadata metadata = decode_metadata(texture, plane);
    const struct image_use use = {
        .plane = plane,
        .part = key.part,
        .written = (resource->written || resource->atomic) && !texture->null,
    };
    struct view view;
    if (!uses_add(device, &use, &metadata) || !image_view(device, plane->image, &key, &view))
        return false;
    kept->use = use;
    kept->index = view.index;
    kept->bound = device->images->work_began;
    return true;
}

bool texture_bind(agate_device *device, const agate_resource *resource, uint32_t *index) {
    struct decoded_texture *kept = entry_for(device, resource);
    if (kept == NULL)
        return false;
    const bool repeated =
        same_use(&kept->resource, resource) && uses_repeat(device, &kept->use, kept->bound);
    if (!repeated && !bind_anew(device, resource, kept))
        return false;
    *index = kept->index;
    return true;
}
