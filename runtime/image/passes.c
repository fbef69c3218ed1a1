/* The work that the render back ends do in place of drawing. */
#include <inttypes.h>

#include "runtime/image/targets.h"
#include "runtime/image/transfer.h"

static void clip_area(VkRect2D *area, const struct target *target) {
    const VkExtent3D extent = image_extent(target->image, target->part.levels.first);
    const uint64_t x = min_u64(area->offset.x, extent.width);
    const uint64_t y = min_u64(area->offset.y, extent.height);
    area->extent.width = min_u64(area->extent.width, extent.width - x);
    area->extent.height = min_u64(area->extent.height, extent.height - y);
}

static bool is_empty(VkRect2D area) {
    return area.extent.width == 0 || area.extent.height == 0;
}

static uint32_t common_slices(const struct target *a, const struct target *b) {
    return min_u64(interval_count(a->part.slices), interval_count(b->part.slices));
}

static struct part one_slice(const struct target *target, uint32_t index) {
    const uint32_t slice = target->part.slices.first + index;
    return (struct part){target->part.levels, {slice, slice + 1}};
}

static bool end_pass(agate_device *device, bool recorded) {
    recorder_end_rendering(device);
    recorder_end_label(device);
    images_end_work(device);
    recorder_barrier(device);
    return recorded;
}

static bool resolve_slice(agate_device *device, const struct target *source,
                          const struct target *destination, uint32_t index, VkRect2D area) {
    const bool averages = format_numeric(source->format) == AGATE_NUMERIC_FLOAT;
    const VkFormat format = averages ? source->view_format : source->image->key.format;
    const struct view_key source_key = {
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
        .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        .format = format,
        .aspects = VK_IMAGE_ASPECT_COLOR_BIT,
        .part = one_slice(source, index),
    };
    const struct view_key destination_key =
        image_attachment_key(destination->image, format, one_slice(destination, index));
    struct view from;
    struct view to;
    if (!image_view(device, source->image, &source_key, &from) ||
        !image_view(device, destination->image, &destination_key, &to))
        return false;

    const struct helper_target target = {to.view, format, VK_IMAGE_ASPECT_COLOR_BIT, 1, 1, area};
    VkCommandBuffer commands = helper_begin_drawing(
        device, averages ? HELPER_RESOLVE_FLOAT : HELPER_RESOLVE_BITS, &target);
    if (commands == VK_NULL_HANDLE)
        return false;
    const struct resolve_push push = {from.index,
                                      1U << source->image->key.shapes[PLANE_MAIN].log2_samples};
    helper_push(device, &push, sizeof push);
    device->vk.CmdDraw(commands, 3, 1, 0, 0);
    return true;
}

bool images_resolve(agate_device *device, const struct colour_registers *source,
                    const struct colour_registers *destination, VkRect2D area) {
    struct target from;
    struct target to;
    images_begin_work(device, 0);
    if (!target_use_colour(device, source, false, &from) ||
        !target_use_colour(device, destination, true, &to))
        return false;
    if (from.image == NULL || to.image == NULL || from.image->samples == 1 ||
        to.image->samples != 1 || from.image->key.format != to.image->key.format ||
        !format_equal(from.image->key.unpacked, to.image->key.unpacked))
        return device_fail(device, AGATE_GUEST_FAULT,
                           "a resolve from 0x%" PRIx64 " to 0x%" PRIx64 " needs a multisampled "
                           "target 0 and a single-sampled target 1 of the same format",
                           source->base, destination->base);
    clip_area(&area, &from);
    clip_area(&area, &to);
    if (is_empty(area))
        return true;

    bool recorded = true;
    recorder_barrier(device);
    recorder_begin_label(device, "resolve 0x%" PRIx64 " to 0x%" PRIx64, source->base,
                         destination->base);
    for (uint32_t i = 0; i < common_slices(&from, &to) && recorded; i++)
        recorded = resolve_slice(device, &from, &to, i, area);
    return end_pass(device, recorded);
}

/* The plane whose bits, as rows hold them, are those that the colour format wants. */
static const struct plane *copyable_plane(const struct target *from, VkImageAspectFlags aspects,
                                          const struct target *to) {
    if (from->image == NULL || to->image == NULL || image_key_unpacks(&to->image->key))
        return NULL;
    const bool stencil = aspects == VK_IMAGE_ASPECT_STENCIL_BIT;
    const struct plane *plane = &from->image->planes[stencil ? PLANE_STENCIL : PLANE_MAIN];
    if (plane->image == NULL)
        return NULL;
    if (stencil)
        return to->format.layout == LAYOUT_8 ? plane : NULL;
    const struct rows rows = rows_describe(plane, from->part.levels.first, from->part.slices);
    const uint32_t bits = rows.floats ? 32 : from->image->key.depth_bits;
    return format_depth_bits(to->format) == bits ? plane : NULL;
}

bool images_copy_depth(agate_device *device, const struct depth_registers *source,
                       VkImageAspectFlags aspects, uint32_t sample,
                       const struct colour_registers *destination) {
    struct target from;
    struct target to;
    images_begin_work(device, 0);
    if (!target_use_depth(device, source, 0, &from) ||
        !target_use_colour(device, destination, true, &to))
        return false;
    const struct plane *plane = copyable_plane(&from, aspects, &to);
    if (plane == NULL)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "copying the depth target at 0x%" PRIx64
                           " to a colour target of another format is not supported",
                           source->z_base);
    struct rows rows = rows_describe(plane, from.part.levels.first, from.part.slices);
    if (!rows_allocate(device, &rows))
        return false;

    recorder_barrier(device);
    recorder_begin_label(device, "copy the depth target at 0x%" PRIx64, source->z_base);
    bool recorded = rows_from_image(device, plane, &rows);
    recorder_barrier(device);
    /* A multisampled colour target takes one pass for each sample, so each copies them all. */
    const bool every_sample = to.image->samples > 1;
    const uint32_t first = every_sample ? 0 : sample % rows.samples;
    for (uint32_t i = 0; i < common_slices(&from, &to) && recorded; i++)
        recorded = plane_paint(device, &to.image->planes[PLANE_MAIN], to.part.levels.first,
                               to.part.slices.first + i, &rows, (i * rows.samples) + first,
                               every_sample ? rows.samples : 1);
    return end_pass(device, recorded);
}
