#include "runtime/image/metadata.h"

#include <string.h>

#include "runtime/image/coherence.h"
#include "runtime/image/transfer.h"

/* Metadata comes in blocks of one size, each for a rectangle of the surface. */
struct metadata_block {
    uint32_t bytes;
    uint32_t log2_elements;
};

static struct metadata_block block_of(const struct surface_shape *shape, enum metadata_kind kind) {
    /* CMASK has four bits, and HTILE a word, for 8x8 pixels. */
    if (kind != METADATA_DCC)
        return (struct metadata_block){kind == METADATA_CMASK ? 4096 : 32768, 19};
    /* DCC has a byte for 256 bytes of at most two fragments. */
    return (struct metadata_block){4096, 20 - __builtin_ctz(shape->element_bytes) -
                                             (shape->log2_samples != 0)};
}

struct metadata_place metadata_locate(const struct surface *surface, enum metadata_kind kind,
                                      uint32_t level) {
    const struct surface_shape *shape = &surface->shape;
    const struct metadata_block block = block_of(shape, kind);
    /* As in the surface, the tail has the first block and larger levels follow. */
    struct metadata_place place = {.slice_bytes =
                                       surface->first_tail_level < shape->levels ? block.bytes : 0};
    for (uint32_t i = surface->first_tail_level; i-- > 0;) {
        if (i == level)
            place.offset = place.slice_bytes;
        place.slice_bytes += (uint64_t)block.bytes *
                             units_covering(shape->width, i + ((block.log2_elements + 1) / 2)) *
                             units_covering(shape->height, i + (block.log2_elements / 2));
    }
    return place;
}

static void describe_dcc_colours(const struct metadata *metadata, struct find_clears_push *push) {
    const struct layout_info *layout = format_layout(metadata->format);
    format_ones(metadata->format, push->ones);
    if (layout->channels != 3)
        format_channel_mask(metadata->format, metadata->alpha_is_last ? layout->channels - 1 : 0,
                            push->alpha);
}

/* One DCC code keeps the colour in the image's own first texel. */
static bool read_first_texels(agate_device *device, const struct plane *plane, uint32_t level,
                              struct interval slices, struct find_clears_push *push) {
    struct rows rows = rows_describe(plane, level, slices);
    rows.width = 1;
    rows.height = 1;
    if (!rows_allocate(device, &rows))
        return false;
    push->first_texels = rows.space.address;
    push->texel_stride = rows_sheet_bytes(&rows) * rows.samples;
    recorder_barrier(device);
    return rows_from_image(device, plane, &rows);
}

static bool order_clears(agate_device *device, const struct plane *plane,
                         const struct metadata *metadata, uint64_t base, struct part part,
                         VkDeviceAddress orders) {
    const uint32_t level = part.levels.first;
    const struct metadata_place place = metadata_locate(&plane->surface, metadata->kind, level);
    const uint32_t element_bytes = plane->surface.shape.element_bytes;
    const bool narrow = element_bytes < 4 && plane->aspect != VK_IMAGE_ASPECT_DEPTH_BIT;
    struct find_clears_push push = {
        .metadata = base + (part.slices.first * place.slice_bytes) + place.offset,
        .orders = orders,
        .slice_bytes = place.slice_bytes,
        .kind = metadata->kind,
        .has_register = metadata->has_register,
        .texel_mask = narrow ? (1U << (8 * element_bytes)) - 1 : UINT32_MAX,
    };
    memcpy(push.registered, metadata->value, sizeof push.registered);
    push.registered[0] &= push.texel_mask;
    format_describe_channels(plane->image->key.unpacked, push.channels);
    if (metadata->kind == METADATA_DCC) {
        describe_dcc_colours(metadata, &push);
        if (!read_first_texels(device, plane, level, part.slices, &push))
            return false;
    }

    const size_t uses = memory_begin_uses(device);
    const bool ready = memory_use(
        device, push.metadata, ((interval_count(part.slices) - 1) * place.slice_bytes) + 4, true);
    memory_commit_uses(device, uses);
    recorder_barrier(device);
    push.page_directory = guest_page_directory(device);
    return ready && helper_dispatch(device, HELPER_FIND_CLEARS, &push, sizeof push,
                                    (VkExtent3D){interval_count(part.slices), 1, 1});
}

static bool draw_clear(agate_device *device, const struct plane *plane,
                       const struct metadata *metadata, uint32_t level, uint32_t slice,
                       struct gpu_range order) {
    const struct vulkan *vk = &device->vk;
    struct helper_target target;
    if (!plane_target(device, plane, level, slice, &target))
        return false;
    VkCommandBuffer commands = helper_begin_drawing(device, plane_painter(plane), &target);
    if (commands == VK_NULL_HANDLE)
        return false;
    if (plane->aspect == VK_IMAGE_ASPECT_STENCIL_BIT) {
        vk->CmdSetStencilReference(commands, VK_STENCIL_FACE_FRONT_AND_BACK, metadata->value[0]);
        vk->CmdSetStencilWriteMask(commands, VK_STENCIL_FACE_FRONT_AND_BACK, UINT8_MAX);
    }
    const struct paint_push push = {.rows = order.address + offsetof(struct clear_order, value),
                                    .words = 4};
    helper_push(device, &push, sizeof push);
    vk->CmdDrawIndirect(commands, order.buffer, order.offset, 1, 0);
    recorder_end_rendering(device);
    return true;
}

static bool clear_level(agate_device *device, struct plane *plane, const struct metadata *metadata,
                        struct part part) {
    struct gpu_range order;
    if (!recorder_allocate(device, MEMORY_DEVICE,
                           interval_count(part.slices) * sizeof(struct clear_order),
                           sizeof(struct clear_order), &order) ||
        !order_clears(device, plane, metadata, plane->metadata.watch.address, part, order.address))
        return false;

    bool recorded = true;
    recorder_barrier(device);
    plane_begin_label(device, plane, "apply any fast clear to", part.levels);
    for (uint32_t slice = part.slices.first; slice < part.slices.end && recorded; slice++) {
        recorded = draw_clear(device, plane, metadata, part.levels.first, slice, order);
        order.offset += sizeof(struct clear_order);
        order.address += sizeof(struct clear_order);
    }
    recorder_end_label(device);
    recorder_barrier(device);
    plane_mark_written(device, plane, part);
    return recorded;
}

/* Forgets what was checked if the metadata has moved or changed. */
static void watch_metadata(agate_device *device, struct plane *plane,
                           const struct metadata *metadata) {
    struct metadata_watch *state = &plane->metadata;
    /* Like the surface's, the address has a pipe and bank XOR below its alignment. */
    const uint64_t alignment = block_of(&plane->surface.shape, metadata->kind).bytes;
    const uint64_t base = metadata->address & ~(alignment - 1);
    if (state->watch.address != base) {
        const struct metadata_place place = metadata_locate(&plane->surface, metadata->kind, 0);
        state->watch = (struct memory_watch){.address = base,
                                             .size = place.slice_bytes * plane->image->slices};
    }
    if (memory_changed(device, &state->watch)) {
        memset(state->checked, 0, sizeof state->checked);
        memory_watch_reset(device, &state->watch);
    }
}

/* Our own write to the metadata is no news to either plane of a depth target. */
static void ignore_own_write(agate_device *device, struct plane *plane) {
    for (int i = 0; i < PLANE_COUNT; i++) {
        struct memory_watch *watch = &plane->image->planes[i].metadata.watch;
        if (watch->address == plane->metadata.watch.address)
            memory_watch_reset(device, watch);
    }
}

bool metadata_apply(agate_device *device, struct plane *plane, const struct metadata *metadata,
                    struct part part) {
    struct image *image = plane->image;
    const struct surface *surface = &plane->surface;
    if (metadata->address == 0 || surface->swizzle.thick ||
        surface->swizzle.log2_block_bytes < 12 || image->key.block_texels != 1)
        return true;
    for (struct plane *other = image->planes; other < image->planes + PLANE_COUNT; other++) {
        if (other->image != NULL)
            watch_metadata(device, other, metadata);
    }

    /* The tail's levels share one block, which only the first of them can fast-clear. */
    const uint32_t end = min_u64(part.levels.end, surface->first_tail_level + 1);
    for (uint32_t level = part.levels.first; level < end; level++) {
        const struct interval slices = {part.slices.first,
                                        min_u64(part.slices.end, image_extent(image, level).depth)};
        struct interval *checked = &plane->metadata.checked[level];
        if (slices.first >= checked->first && slices.end <= checked->end)
            continue;
        if (!clear_level(device, plane, metadata, (struct part){{level, level + 1}, slices}))
            return false;
        ignore_own_write(device, plane);
        const bool touches = slices.first <= checked->end && checked->first <= slices.end;
        *checked = touches ? interval_join(*checked, slices) : slices;
    }
    return true;
}
