#include "runtime/image/targets.h"

#include <inttypes.h>

#include "agate/registers.h"
#include "runtime/image/uses.h"

enum {
    RESOURCE_3D = 2
};
enum swap {
    SWAP_STANDARD,
    SWAP_ALTERNATE,
    SWAP_STANDARD_REVERSED,
    SWAP_ALTERNATE_REVERSED
};
enum {
    RED,
    GREEN,
    BLUE,
    ALPHA
};

/* The exported component that each channel of memory takes, by channel count and COMP_SWAP. */
static const uint8_t swaps[4][4][4] = {
    {{RED}, {GREEN}, {BLUE}, {ALPHA}},
    {{RED, GREEN}, {RED, ALPHA}, {GREEN, RED}, {ALPHA, RED}},
    {{RED, GREEN, BLUE}, {RED, GREEN, ALPHA}, {BLUE, GREEN, RED}, {ALPHA, GREEN, RED}},
    {{RED, GREEN, BLUE, ALPHA},
     {BLUE, GREEN, RED, ALPHA},
     {ALPHA, BLUE, GREEN, RED},
     {ALPHA, RED, GREEN, BLUE}},
};

static struct part viewed_part(uint32_t level, uint32_t first_slice, uint32_t last_slice) {
    return (struct part){{level, level + 1}, {first_slice, max_u64(first_slice, last_slice) + 1}};
}

const uint8_t *target_components(uint32_t channels, uint32_t swap) {
    return swaps[channels - 1][swap];
}

struct part colour_part(uint32_t view) {
    return viewed_part(field_get(view, CB_COLOR0_VIEW__MIP_LEVEL),
                       field_get(view, CB_COLOR0_VIEW__SLICE_START),
                       field_get(view, CB_COLOR0_VIEW__SLICE_MAX));
}

static bool check_level(agate_device *device, const struct surface_shape *shape, uint32_t level) {
    if (level < shape->levels)
        return true;
    return device_fail(device, AGATE_GUEST_FAULT,
                       "the target at 0x%" PRIx64 " views level %u, but its last is %u",
                       shape->address, level, shape->levels - 1U);
}

static struct metadata colour_metadata(const struct colour_registers *registers,
                                       struct guest_format format) {
    const struct layout_info *layout = format_layout(format);
    const enum swap swap = field_get(registers->info, CB_COLOR0_INFO__COMP_SWAP);
    const uint32_t *words = registers->clear_words;
    /* The two words cannot hold 16 bytes, so there red, green and blue share the first. */
    struct metadata metadata = {
        .has_register = true,
        .value = {words[0], words[layout->bytes == 16 ? 0 : 1], words[0], words[1]},
        .format = format,
        .alpha_is_last = swap <= SWAP_ALTERNATE,
    };
    if (field_get(registers->info, CB_COLOR0_INFO__DCC_ENABLE)) {
        metadata.kind = METADATA_DCC;
        metadata.address = registers->dcc;
    } else if (field_get(registers->info, CB_COLOR0_INFO__FAST_CLEAR)) {
        metadata.kind = METADATA_CMASK;
        metadata.address = registers->cmask;
    }
    return metadata;
}

struct surface_shape colour_shape(const struct colour_registers *registers) {
    struct surface_shape shape = {
        .address = registers->base,
        .width = field_get(registers->attrib2, CB_COLOR0_ATTRIB2__MIP0_WIDTH) + 1,
        .height = field_get(registers->attrib2, CB_COLOR0_ATTRIB2__MIP0_HEIGHT) + 1,
        .swizzle_mode = field_get(registers->attrib3, CB_COLOR0_ATTRIB3__COLOR_SW_MODE),
        .levels = field_get(registers->attrib2, CB_COLOR0_ATTRIB2__MAX_MIP) + 1,
        .log2_samples = field_get(registers->attrib, CB_COLOR0_ATTRIB__NUM_FRAGMENTS),
        .volume = field_get(registers->attrib3, CB_COLOR0_ATTRIB3__RESOURCE_TYPE) == RESOURCE_3D,
    };
    if (shape.swizzle_mode == SWIZZLE_LINEAR &&
        field_get(registers->info, CB_COLOR0_INFO__LINEAR_GENERAL))
        shape.pitch = shape.width;
    return shape;
}

static bool choose_colour_view(agate_device *device, struct image_key *key, struct target *target) {
    const struct guest_format format = target->format;
    /* A resolve also reads a target as a texture. */
    target->view_format = image_key_view_as(device, key, format,
                                            VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT |
                                                VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT);
    if (target->view_format != VK_FORMAT_UNDEFINED && format.layout != LAYOUT_32_32_32)
        return true;
    return device_fail(device, AGATE_GUEST_FAULT,
                       "the colour target at 0x%" PRIx64
                       " has format %u with number type %u, which is not supported",
                       key->shapes[PLANE_MAIN].address, format.layout, format.number);
}

/* If the registers bind nothing, the target gets no `view_format` and there is no request. */
static bool request_colour(agate_device *device, const struct colour_registers *registers,
                           struct target *target, struct image_request *request) {
    *target = (struct target){
        .part = colour_part(registers->view),
        .format = {field_get(registers->info, CB_COLOR0_INFO__FORMAT),
                   field_get(registers->info, CB_COLOR0_INFO__NUMBER_TYPE)},
    };
    if (target->format.layout == LAYOUT_INVALID)
        return true;
    const struct surface_shape shape = colour_shape(registers);
    const uint32_t level = target->part.levels.first;
    *request = (struct image_request){
        .key = image_key_for_colour(shape, target->format),
        .slices = field_get(registers->attrib3, CB_COLOR0_ATTRIB3__MIP0_DEPTH) + 1,
        .part = target->part,
    };
    if (!choose_colour_view(device, &request->key, target) || !check_level(device, &shape, level))
        return false;

    const uint32_t shift = shape.volume ? level : 0;
    const bool chain_reaches =
        !shape.volume || (shape.width | shape.height | request->slices) >> level;
    if (!chain_reaches || max_u64(request->slices >> shift, 1) < target->part.slices.end)
        request->slices = target->part.slices.end << shift;
    image_key_reach_level(&request->key, level);
    return true;
}

bool target_use_colour(agate_device *device, const struct colour_registers *registers, bool written,
                       struct target *target) {
    struct image_request request;
    if (!request_colour(device, registers, target, &request))
        return false;
    if (target->view_format == VK_FORMAT_UNDEFINED)
        return true;
    const struct image_use use = {.plane = cache_find(device, &request),
                                  .part = target->part,
                                  .attachment = true,
                                  .written = written};
    if (use.plane == NULL)
        return false;
    target->image = use.plane->image;
    const struct metadata metadata = colour_metadata(registers, target->format);
    return uses_add(device, &use, &metadata);
}

static struct metadata depth_metadata(const struct depth_registers *registers, int plane) {
    const bool stencil = plane == PLANE_STENCIL;
    if (!field_get(registers->z_info, DB_Z_INFO__TILE_SURFACE_ENABLE) ||
        (stencil && field_get(registers->stencil_info, DB_STENCIL_INFO__TILE_STENCIL_DISABLE)))
        return (struct metadata){0};
    return (struct metadata){
        .address = registers->htile,
        .kind = stencil ? METADATA_HTILE_STENCIL : METADATA_HTILE_DEPTH,
        .has_register = true,
        .value = {stencil ? registers->stencil_clear & UINT8_MAX : registers->depth_clear},
    };
}

struct part depth_part(uint32_t view) {
    return viewed_part(field_get(view, DB_DEPTH_VIEW__MIPID),
                       field_get(view, DB_DEPTH_VIEW__SLICE_START_HI) << 11 |
                           field_get(view, DB_DEPTH_VIEW__SLICE_START),
                       field_get(view, DB_DEPTH_VIEW__SLICE_MAX_HI) << 11 |
                           field_get(view, DB_DEPTH_VIEW__SLICE_MAX));
}

struct surface_shape depth_shape(const struct depth_registers *registers) {
    return (struct surface_shape){
        .address = registers->z_base,
        .width = field_get(registers->size_xy, DB_DEPTH_SIZE_XY__X_MAX) + 1,
        .height = field_get(registers->size_xy, DB_DEPTH_SIZE_XY__Y_MAX) + 1,
        .swizzle_mode = field_get(registers->z_info, DB_Z_INFO__SW_MODE),
        .levels = field_get(registers->z_info, DB_Z_INFO__MAXMIP) + 1,
        .log2_samples = field_get(registers->z_info, DB_Z_INFO__NUM_SAMPLES),
    };
}

static bool request_depth(agate_device *device, const struct depth_registers *registers,
                          struct target *target, struct image_request *request) {
    static const uint8_t bits_of_format[] = {0, 16, 24, 32};
    const uint32_t depth_bits = bits_of_format[field_get(registers->z_info, DB_Z_INFO__FORMAT)];
    const bool has_stencil = field_get(registers->stencil_info, DB_STENCIL_INFO__FORMAT);
    *target = (struct target){.part = depth_part(registers->view)};
    if (depth_bits == 0 && !has_stencil)
        return true;

    const struct surface_shape shape = depth_shape(registers);
    struct surface_shape stencil = shape;
    stencil.address = registers->stencil_base;
    stencil.swizzle_mode = field_get(registers->stencil_info, DB_STENCIL_INFO__SW_MODE);
    stencil.element_bytes = 1;
    *request = (struct image_request){
        .key = image_key_for_depth(device, shape, depth_bits, has_stencil ? &stencil : NULL),
        .slices = target->part.slices.end,
        .part = target->part,
    };
    target->view_format = request->key.format;
    image_key_reach_level(&request->key, target->part.levels.first);
    return check_level(device, &shape, target->part.levels.first);
}

bool target_use_depth(agate_device *device, const struct depth_registers *registers,
                      VkImageAspectFlags written, struct target *target) {
    struct image_request request;
    if (!request_depth(device, registers, target, &request))
        return false;
    if (target->view_format == VK_FORMAT_UNDEFINED)
        return true;
    const struct plane *found = cache_find(device, &request);
    if (found == NULL)
        return false;

    target->image = found->image;
    for (int i = 0; i < PLANE_COUNT; i++) {
        struct plane *plane = &target->image->planes[i];
        const struct image_use use = {.plane = plane,
                                      .part = target->part,
                                      .attachment = true,
                                      .written = (written & plane->aspect) != 0};
        const struct metadata metadata = depth_metadata(registers, i);
        if (plane->image != NULL && !uses_add(device, &use, &metadata))
            return false;
    }
    return true;
}

/* ---- Views ---- */

static struct target_view describe(const agate_device *device, const struct target *target,
                                   const struct image_key *key) {
    const int first = image_key_first_plane(key);
    const uint32_t samples = 1U << key->shapes[first].log2_samples;
    VkImageAspectFlags aspects = VK_IMAGE_ASPECT_COLOR_BIT;
    if (target->format.layout == LAYOUT_INVALID)
        aspects = (first == PLANE_MAIN ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
                  (key->shapes[PLANE_STENCIL].levels != 0 ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
    return (struct target_view){
        .format = target->view_format,
        .aspects = aspects,
        .samples = images_host_samples(device, samples),
        .guest_samples = samples,
        .layers = interval_count(target->part.slices),
        .swizzle = {RED, GREEN, BLUE, ALPHA},
    };
}

static void describe_colour(agate_device *device, const struct colour_registers *registers,
                            struct guest_format format, struct target_view *view) {
    const struct layout_info *layout = format_layout(format);
    const uint8_t *swap =
        swaps[layout->channels - 1][field_get(registers->info, CB_COLOR0_INFO__COMP_SWAP)];
    for (uint32_t channel = 0; channel < layout->channels; channel++)
        view->swizzle[layout->place[channel]] = swap[channel];
    view->components = layout->channels;
    view->numeric = format_numeric(format);
    view->blendable = (host_format_features(device, view->format) &
                       VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT) != 0;
}

static bool view_target(agate_device *device, const struct target *target,
                        struct target_view *result) {
    struct image *image = target->image;
    const struct view_key key = image_attachment_key(image, target->view_format, target->part);
    struct view view;
    if (!image_view(device, image, &key, &view))
        return false;
    const VkExtent3D extent = image_extent(image, target->part.levels.first);
    *result = describe(device, target, &image->key);
    result->view = view.view;
    result->width = extent.width;
    result->height = extent.height;
    return true;
}

bool images_bind_colour_target(agate_device *device, const struct colour_registers *registers,
                               struct target_view *target) {
    struct target found;
    *target = (struct target_view){0};
    if (!target_use_colour(device, registers, true, &found))
        return false;
    if (found.image == NULL)
        return true;
    if (!view_target(device, &found, target))
        return false;
    describe_colour(device, registers, found.format, target);
    return true;
}

bool images_bind_depth_target(agate_device *device, const struct depth_registers *registers,
                              VkImageAspectFlags written, struct target_view *target) {
    struct target found;
    *target = (struct target_view){0};
    return target_use_depth(device, registers, written, &found) &&
           (found.image == NULL || view_target(device, &found, target));
}

bool images_describe_colour_target(agate_device *device, const struct colour_registers *registers,
                                   struct target_view *target) {
    struct target found;
    struct image_request request;
    if (!request_colour(device, registers, &found, &request) ||
        found.view_format == VK_FORMAT_UNDEFINED)
        return false;
    *target = describe(device, &found, &request.key);
    describe_colour(device, registers, found.format, target);
    return true;
}

bool images_describe_depth_target(agate_device *device, const struct depth_registers *registers,
                                  struct target_view *target) {
    struct target found;
    struct image_request request;
    if (!request_depth(device, registers, &found, &request) ||
        found.view_format == VK_FORMAT_UNDEFINED)
        return false;
    *target = describe(device, &found, &request.key);
    return true;
}
