#include "runtime/image/stand_in.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/image/helpers.h"

/* Four components that are each as precise as the original's widest. */
static struct guest_format widened(struct guest_format format) {
    const uint8_t *bits = format_layout(format)->bits;
    const uint32_t widest = max_u64(max_u64(bits[0], bits[1]), bits[2]);
    format.layout = widest <= 8    ? LAYOUT_8_8_8_8
                    : widest <= 16 ? LAYOUT_16_16_16_16
                                   : LAYOUT_32_32_32_32;
    return format;
}

static void release_image(agate_device *device, void *image) {
    image_destroy(device, image);
}

static bool make_copy(agate_device *device, struct stand_in *stand_in,
                      const struct target_view *view) {
    struct target *copy = &stand_in->copy;
    const struct surface_shape shape = {
        .width = view->width,
        .height = view->height,
        .levels = 1,
        .swizzle_mode = stand_in->original.image->key.shapes[PLANE_MAIN].swizzle_mode,
        .log2_samples = (uint8_t)__builtin_ctz(view->guest_samples),
    };
    copy->format = widened(stand_in->original.format);
    copy->part = (struct part){{0, 1}, {0, view->layers}};
    const struct image_key key = image_key_for_colour(shape, copy->format);
    if (copy->image && copy->image->slices == view->layers &&
        memcmp(&copy->image->key, &key, sizeof key) == 0)
        return true;
    if (copy->image)
        recorder_release(device, release_image, copy->image);
    copy->image = image_create(device, &key, view->layers);
    return copy->image;
}

bool stand_in_bind(agate_device *device, const struct colour_registers *registers,
                   struct stand_in *stand_in, struct target_view *view) {
    if (!target_use_colour(device, registers, true, &stand_in->original))
        return false;
    if (stand_in->original.image->key.volume)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "this blend is not supported for the component order of the 3D target "
                           "at 0x%" PRIx64,
                           registers->base);
    if (!make_copy(device, stand_in, view))
        return false;
    const struct target *copy = &stand_in->copy;
    const struct view_key key =
        image_attachment_key(copy->image, format_host(copy->format), copy->part);
    struct view attachment;
    if (!image_view(device, copy->image, &key, &attachment))
        return false;
    memcpy(stand_in->swizzle, view->swizzle, sizeof view->swizzle);
    stand_in->components = view->components;
    memcpy(view->swizzle, (uint8_t[]){0, 1, 2, 3}, sizeof view->swizzle);
    view->components = 4;
    view->view = attachment.view;
    view->format = key.format;
    return true;
}

static struct part one_slice(const struct target *target, uint32_t index) {
    const uint32_t slice = target->part.slices.first + index;
    return (struct part){target->part.levels, {slice, slice + 1}};
}

static bool copy_slices(agate_device *device, const struct target *from, const struct target *to,
                        const VkComponentSwizzle order[4], VkRect2D area) {
    const VkSampleCountFlagBits samples = to->image->samples;
    recorder_barrier(device);
    for (uint32_t i = 0; i < interval_count(to->part.slices); i++) {
        const struct view_key source_key = {
            .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
            .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
            .format = format_host(from->format),
            .aspects = VK_IMAGE_ASPECT_COLOR_BIT,
            .part = one_slice(from, i),
            .components = {order[0], order[1], order[2], order[3]},
        };
        const struct view_key key =
            image_attachment_key(to->image, format_host(to->format), one_slice(to, i));
        struct view source;
        struct view destination;
        if (!image_view(device, from->image, &source_key, &source) ||
            !image_view(device, to->image, &key, &destination))
            return false;
        const struct helper_target target = {.view = destination.view,
                                             .format = key.format,
                                             .aspects = key.aspects,
                                             .samples = samples,
                                             .layers = 1,
                                             .area = area};
        VkCommandBuffer commands = helper_begin_drawing(
            device, samples > 1 ? HELPER_COPY_SAMPLES : HELPER_COPY_TEXELS, &target);
        if (commands == VK_NULL_HANDLE)
            return false;
        helper_push(device, &source.index, sizeof source.index);
        device->vk.CmdDraw(commands, 3, 1, 0, 0);
    }
    recorder_barrier(device);
    return true;
}

bool stand_in_fill(agate_device *device, const struct stand_in *stand_in, VkRect2D area) {
    VkComponentSwizzle order[4] = {VK_COMPONENT_SWIZZLE_ZERO, VK_COMPONENT_SWIZZLE_ZERO,
                                   VK_COMPONENT_SWIZZLE_ZERO, VK_COMPONENT_SWIZZLE_ONE};
    for (uint32_t i = 0; i < stand_in->components; i++)
        order[stand_in->swizzle[i]] = VK_COMPONENT_SWIZZLE_R + i;
    return copy_slices(device, &stand_in->original, &stand_in->copy, order, area);
}

bool stand_in_return(agate_device *device, const struct stand_in *stand_in, VkRect2D area) {
    VkComponentSwizzle order[4];
    for (uint32_t i = 0; i < 4; i++)
        order[i] = VK_COMPONENT_SWIZZLE_R + stand_in->swizzle[i];
    return copy_slices(device, &stand_in->copy, &stand_in->original, order, area);
}

void stand_in_destroy(agate_device *device, struct stand_in *stand_in) {
    if (stand_in->copy.image)
        image_destroy(device, stand_in->copy.image);
}
