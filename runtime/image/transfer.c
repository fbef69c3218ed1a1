#include "runtime/image/transfer.h"

#include <string.h>

enum {
    STENCIL_BITS = 8,
    LARGEST_ELEMENT = 16
};

static bool holds_floats(VkFormat format) {
    return format == VK_FORMAT_D32_SFLOAT || format == VK_FORMAT_D32_SFLOAT_S8_UINT;
}

struct rows rows_describe(const struct plane *plane, uint32_t level, struct interval slices) {
    const struct image *image = plane->image;
    const struct surface_shape *shape = &plane->surface.shape;
    const VkExtent3D extent = image_extent(image, level);
    const uint32_t block = image->key.block_texels;
    const bool by_shader = image->samples > 1;
    struct rows rows = {
        .level = level,
        .slices = slices,
        .width = (extent.width + block - 1) / block,
        .height = (extent.height + block - 1) / block,
        .samples = 1U << shape->log2_samples,
        .element_bytes = shape->element_bytes == 12 || image_key_unpacks(&image->key)
                             ? LARGEST_ELEMENT
                             : shape->element_bytes,
        .floats = plane->aspect == VK_IMAGE_ASPECT_DEPTH_BIT &&
                  (by_shader || holds_floats(image->key.format)),
    };
    if (by_shader || rows.floats)
        rows.element_bytes = max_u64(rows.element_bytes, 4);
    return rows;
}

bool rows_allocate(agate_device *device, struct rows *rows) {
    const uint64_t size = rows_sheet_bytes(rows) * rows->samples * interval_count(rows->slices);
    return recorder_allocate(device, MEMORY_DEVICE, size, LARGEST_ELEMENT, &rows->space);
}

/* ---- Between rows and guest memory ---- */

static void pack_flips(const struct swizzle *swizzle, uint16_t *flips) {
    static const size_t bits[AXIS_COUNT] = {TILE_X_BITS, TILE_Y_BITS, TILE_Z_BITS,
                                            TILE_SAMPLE_BITS};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        memcpy(flips, swizzle->flips[axis], bits[axis] * sizeof *flips);
        flips += bits[axis];
    }
}

static bool run_tiler(agate_device *device, enum helper direction, const struct plane *plane,
                      const struct rows *rows, struct kept_pages kept) {
    const struct surface *surface = &plane->surface;
    const struct surface_level *level = &surface->levels[rows->level];
    const uint32_t depth_bits =
        plane->aspect == VK_IMAGE_ASPECT_DEPTH_BIT ? plane->image->key.depth_bits : 0;
    struct tile_push push = {
        .page_directory = guest_page_directory(device),
        .level_address = surface->base + level->offset,
        .slab_bytes = surface->slab_bytes,
        .rows = rows->space.address,
        .kept_pages = kept.bits,
        .first_page = (uint32_t)(surface->base >> AGATE_PAGE_SHIFT),
        .pitch = level->pitch,
        .width = rows->width,
        .height = rows->height,
        .first_slice = rows->slices.first,
        .origin = surface_offset(surface, rows->level, 0, 0, 0, 0) - level->offset,
        .log2_block_bytes = surface->swizzle.log2_block_bytes,
        .guest_bytes = surface->shape.element_bytes,
        .row_bytes = rows->element_bytes,
        .log2_samples_and_float_rows = surface->shape.log2_samples | rows->floats << 4,
        .unorm_bits = depth_bits != 32 && rows->element_bytes == 4 ? depth_bits : 0,
    };
    memcpy(push.log2_block, surface->swizzle.log2_block, sizeof push.log2_block);
    format_describe_channels(plane->image->key.unpacked, push.channels);
    pack_flips(&surface->swizzle, push.flips);
    const VkExtent3D threads = {rows_row_bytes(rows) / 4, rows->height,
                                interval_count(rows->slices) * rows->samples};
    return helper_dispatch(device, direction, &push, sizeof push, threads);
}

bool rows_from_guest(agate_device *device, const struct plane *plane, const struct rows *rows) {
    return run_tiler(device, HELPER_UNTILE, plane, rows, (struct kept_pages){0});
}

bool rows_to_guest(agate_device *device, const struct plane *plane, const struct rows *rows,
                   struct kept_pages kept) {
    return run_tiler(device, HELPER_TILE, plane, rows, kept);
}

/* ---- Between rows and host images ---- */

static VkBufferImageCopy copy_region(const struct plane *plane, const struct rows *rows) {
    const struct image *image = plane->image;
    const VkExtent3D extent = image_extent(image, rows->level);
    const uint64_t block = image->key.block_texels;
    const struct interval layers = image->key.volume ? (struct interval){0, 1} : rows->slices;
    const struct interval depth = image->key.volume ? rows->slices : (struct interval){0, 1};
    return (VkBufferImageCopy){
        .bufferOffset = rows->space.offset,
        .bufferRowLength = rows_row_bytes(rows) / rows->element_bytes * block,
        .bufferImageHeight = rows->height * block,
        .imageSubresource = {plane->aspect, rows->level - image->levels.first, layers.first,
                             interval_count(layers)},
        .imageOffset.z = (int32_t)depth.first,
        .imageExtent = {min_u64(extent.width, rows->width * block),
                        min_u64(extent.height, rows->height * block), interval_count(depth)},
    };
}

static bool fetch_samples(agate_device *device, const struct plane *plane,
                          const struct rows *rows) {
    const struct view_key key = {
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
        .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        .format = plane->image->key.format,
        .aspects = plane->aspect,
        .part = {{0, 1}, rows->slices},
    };
    struct view view;
    if (!image_view(device, plane->image, &key, &view))
        return false;
    const struct fetch_push push = {
        .rows = rows->space.address,
        .source = view.index,
        .width = rows->width,
        .height = rows->height,
        .samples = rows->samples,
        .words = rows->element_bytes / 4,
    };
    const VkExtent3D threads = {rows->width, rows->height,
                                interval_count(rows->slices) * rows->samples};
    return helper_dispatch(device, rows->floats ? HELPER_FETCH_FLOAT : HELPER_FETCH_BITS, &push,
                           sizeof push, threads);
}

bool rows_from_image(agate_device *device, const struct plane *plane, const struct rows *rows) {
    if (plane->image->samples > 1)
        return fetch_samples(device, plane, rows);
    const VkBufferImageCopy region = copy_region(plane, rows);
    device->vk.CmdCopyImageToBuffer(recorder_commands(device), plane->image->host.image,
                                    VK_IMAGE_LAYOUT_GENERAL, rows->space.buffer, 1, &region);
    return true;
}

bool plane_target(agate_device *device, const struct plane *plane, uint32_t level, uint32_t slice,
                  struct helper_target *target) {
    struct image *image = plane->image;
    const struct part part = {{level, level + 1}, {slice, slice + 1}};
    const struct view_key key = image_attachment_key(image, image->key.format, part);
    struct view view;
    if (!image_view(device, image, &key, &view))
        return false;
    const VkExtent3D extent = image_extent(image, level);
    *target = (struct helper_target){
        .view = view.view,
        .format = key.format,
        .aspects = plane->aspect,
        .samples = image->samples,
        .layers = 1,
        .area.extent = {extent.width, extent.height},
    };
    return true;
}

enum helper plane_painter(const struct plane *plane) {
    if (plane->aspect == VK_IMAGE_ASPECT_COLOR_BIT)
        return HELPER_PAINT_COLOUR;
    return plane->aspect == VK_IMAGE_ASPECT_DEPTH_BIT ? HELPER_PAINT_DEPTH : HELPER_PAINT_STENCIL;
}

bool plane_paint(agate_device *device, const struct plane *plane, uint32_t level, uint32_t slice,
                 const struct rows *rows, uint32_t first_sheet, uint32_t sheets) {
    const struct vulkan *vk = &device->vk;
    struct helper_target target;
    if (!plane_target(device, plane, level, slice, &target))
        return false;
    target.area.extent.width = min_u64(target.area.extent.width, rows->width);
    target.area.extent.height = min_u64(target.area.extent.height, rows->height);
    VkCommandBuffer commands = helper_begin_drawing(device, plane_painter(plane), &target);
    if (commands == VK_NULL_HANDLE)
        return false;

    struct paint_push push = {
        .rows = rows->space.address + (first_sheet * rows_sheet_bytes(rows)),
        .element_stride = rows->element_bytes,
        .row_stride = rows_row_bytes(rows),
        .sample_stride = rows_sheet_bytes(rows),
        .last_sample = sheets - 1,
        .words = (rows->element_bytes + 3) / 4,
    };
    /* Stencil takes a pass that zeroes it, and then one that sets each bit. */
    const bool stencil = plane->aspect == VK_IMAGE_ASPECT_STENCIL_BIT;
    for (uint32_t pass = 0; pass <= (stencil ? STENCIL_BITS : 0); pass++) {
        push.stencil_bit = (1U << pass) >> 1;
        if (stencil) {
            vk->CmdSetStencilReference(commands, VK_STENCIL_FACE_FRONT_AND_BACK, push.stencil_bit);
            vk->CmdSetStencilWriteMask(commands, VK_STENCIL_FACE_FRONT_AND_BACK,
                                       pass == 0 ? UINT8_MAX : push.stencil_bit);
        }
        helper_push(device, &push, sizeof push);
        vk->CmdDraw(commands, 3, 1, 0, 0);
    }
    recorder_end_rendering(device);
    return true;
}

bool rows_to_image(agate_device *device, const struct plane *plane, const struct rows *rows) {
    if (plane->image->samples == 1) {
        const VkBufferImageCopy region = copy_region(plane, rows);
        device->vk.CmdCopyBufferToImage(recorder_commands(device), rows->space.buffer,
                                        plane->image->host.image, VK_IMAGE_LAYOUT_GENERAL, 1,
                                        &region);
        return true;
    }
    for (uint32_t i = 0; i < interval_count(rows->slices); i++) {
        if (!plane_paint(device, plane, rows->level, rows->slices.first + i, rows,
                         i * rows->samples, rows->samples))
            return false;
    }
    return true;
}
