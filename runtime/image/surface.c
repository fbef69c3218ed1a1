#include "runtime/image/surface.h"

#include <string.h>

enum {
    LINEAR_ROW_ALIGNMENT = 256,
    LOG2_MICRO_BYTES = 8
};

/* Room is made for levels whose sizes round up, although their visible sizes round down. */
static uint32_t level_room(uint32_t extent, uint32_t level) {
    return units_covering(extent, level);
}

static void lay_out_linear(struct surface *surface) {
    const struct surface_shape *shape = &surface->shape;
    /* The lowest set bit, so that rows of 12-byte elements also hold whole elements. */
    const uint32_t unit = LINEAR_ROW_ALIGNMENT / (shape->element_bytes & -shape->element_bytes);
    for (uint32_t i = shape->levels; i-- > 0;) {
        const uint32_t aligned = (level_room(shape->width, i) + unit - 1) / unit * unit;
        struct surface_level *level = &surface->levels[i];
        level->offset = surface->slab_bytes;
        level->pitch = (shape->pitch != 0 ? shape->pitch : aligned) * shape->element_bytes;
        level->size = (uint64_t)level->pitch * level_room(shape->height, i);
        surface->slab_bytes += level->size;
    }
}

static uint32_t tail_capacity(const struct swizzle *swizzle) {
    const uint32_t bits = swizzle->log2_block_bytes;
    const uint32_t flat_bits = swizzle->thick ? bits - ((bits - LOG2_MICRO_BYTES) / 3) : bits;
    return flat_bits <= 11 ? 1 + (1U << (flat_bits - 9)) : flat_bits - 4;
}

static uint32_t find_tail(const struct surface *surface) {
    const struct surface_shape *shape = &surface->shape;
    const struct swizzle *swizzle = &surface->swizzle;
    if (shape->levels == 1 || swizzle->log2_block_bytes == LOG2_MICRO_BYTES)
        return shape->levels;

    /* The tail's first level takes the half of the block that its top address bit selects. */
    const bool halves_height = swizzle->thick && swizzle->log2_block_bytes == 12;
    const uint32_t width = 1U << (swizzle->log2_block[AXIS_X] - !halves_height);
    const uint32_t height = 1U << (swizzle->log2_block[AXIS_Y] - halves_height);
    uint32_t level = 0;
    while (level < shape->levels &&
           (level_room(shape->width, level) > width || level_room(shape->height, level) > height ||
            shape->levels - level > tail_capacity(swizzle)))
        level++;
    return level;
}

/* The tail's slots lie along a Z curve of micro blocks: the last seven take one micro block each,
 * and every one before them doubles. */
static void place_in_tail(const struct swizzle *swizzle, uint32_t position,
                          struct surface_level *level) {
    const uint32_t slot = tail_capacity(swizzle) - 1 - position;
    const uint32_t micro_block = slot > 6 ? 1U << (slot - 4) : slot;
    for (uint32_t bit = 0; bit < 4; bit++) {
        level->tail_y |= ((micro_block >> (2 * bit)) & 1) << (bit + swizzle->log2_micro[AXIS_Y]);
        level->tail_x |= ((micro_block >> (2 * bit + 1)) & 1)
                         << (bit + swizzle->log2_micro[AXIS_X]);
    }
}

static void lay_out_tiled(struct surface *surface) {
    const struct surface_shape *shape = &surface->shape;
    const struct swizzle *swizzle = &surface->swizzle;
    const uint32_t block_bytes = 1U << swizzle->log2_block_bytes;

    surface->base_xor = swizzle->xors_base ? shape->address & (block_bytes - 1) : 0;
    surface->base -= surface->base_xor;
    surface->first_tail_level = find_tail(surface);
    for (uint32_t i = surface->first_tail_level; i < shape->levels; i++) {
        surface->levels[i] = (struct surface_level){.size = block_bytes, .pitch = block_bytes};
        place_in_tail(swizzle, i - surface->first_tail_level, &surface->levels[i]);
        surface->slab_bytes = block_bytes;
    }
    for (uint32_t i = surface->first_tail_level; i-- > 0;) {
        struct surface_level *level = &surface->levels[i];
        level->offset = surface->slab_bytes;
        level->pitch =
            units_covering(level_room(shape->width, i), swizzle->log2_block[AXIS_X]) * block_bytes;
        level->size = (uint64_t)level->pitch *
                      units_covering(level_room(shape->height, i), swizzle->log2_block[AXIS_Y]);
        surface->slab_bytes += level->size;
    }
}

static bool shape_is_possible(const struct surface_shape *shape) {
    return shape->width - 1 < SURFACE_MAX_EXTENT && shape->height - 1 < SURFACE_MAX_EXTENT &&
           shape->levels >= 1 && shape->levels <= SURFACE_MAX_LEVELS && shape->element_bytes != 0 &&
           (shape->log2_samples == 0 || shape->levels == 1) &&
           (shape->pitch == 0 || (shape->pitch >= shape->width && shape->levels == 1 &&
                                  shape->pitch <= SURFACE_MAX_EXTENT));
}

bool surface_exists(const struct surface_shape *shape) {
    if (!shape_is_possible(shape))
        return false;
    if (shape->swizzle_mode == SWIZZLE_LINEAR)
        return shape->log2_samples == 0;
    const uint32_t log2_bytes = (uint32_t)__builtin_ctz(shape->element_bytes);
    return shape->element_bytes == 1U << log2_bytes &&
           swizzle_exists(shape->swizzle_mode, shape->volume != 0, log2_bytes, shape->log2_samples);
}

bool surface_init(struct surface *surface, const struct surface_shape *shape) {
    *surface = (struct surface){
        .shape = *shape,
        .base = shape->address,
        .first_tail_level = shape->levels,
    };
    if (!surface_exists(shape))
        return false;
    if (shape->swizzle_mode == SWIZZLE_LINEAR) {
        lay_out_linear(surface);
        return true;
    }
    swizzle_describe(shape->swizzle_mode, shape->volume != 0, __builtin_ctz(shape->element_bytes),
                     shape->log2_samples, &surface->swizzle);
    lay_out_tiled(surface);
    return true;
}

uint64_t surface_size(const struct surface *surface, uint32_t slices) {
    return surface->slab_bytes * units_covering(slices, surface->swizzle.log2_block[AXIS_Z]);
}

uint64_t surface_offset(const struct surface *surface, uint32_t level, uint32_t x, uint32_t y,
                        uint32_t slice, uint32_t sample) {
    const struct swizzle *swizzle = &surface->swizzle;
    const struct surface_level *place = &surface->levels[level];
    const uint64_t row = ((slice >> swizzle->log2_block[AXIS_Z]) * surface->slab_bytes) +
                         place->offset +
                         ((uint64_t)(y >> swizzle->log2_block[AXIS_Y]) * place->pitch);
    if (surface->shape.swizzle_mode == SWIZZLE_LINEAR)
        return row + ((uint64_t)x * surface->shape.element_bytes);

    const uint32_t inside = swizzle_offset(swizzle, AXIS_X, x + place->tail_x) ^
                            swizzle_offset(swizzle, AXIS_Y, y + place->tail_y) ^
                            swizzle_offset(swizzle, AXIS_Z, slice) ^
                            swizzle_offset(swizzle, AXIS_SAMPLE, sample) ^ surface->base_xor;
    return row + ((uint64_t)(x >> swizzle->log2_block[AXIS_X]) << swizzle->log2_block_bytes) +
           inside;
}

void surface_untile(const struct surface *surface, uint32_t level, uint32_t slice, uint32_t width,
                    uint32_t height, const void *tiled, void *rows) {
    const struct swizzle *swizzle = &surface->swizzle;
    const size_t element_bytes = surface->shape.element_bytes;
    const uint64_t block_mask = (1U << swizzle->log2_block_bytes) - 1;
    uint16_t columns[1 << SWIZZLE_COORDINATE_BITS];
    const uint32_t period = sizeof columns / sizeof columns[0];
    for (uint32_t x = 0; x < period; x++)
        columns[x] = (uint16_t)swizzle_offset(swizzle, AXIS_X, x);

    for (uint32_t y = 0; y < height; y++) {
        const uint64_t start = surface_offset(surface, level, 0, y, slice, 0);
        const uint8_t *blocks = (const uint8_t *)tiled + (start & ~block_mask);
        uint8_t *row = (uint8_t *)rows + (element_bytes * width * y);
        if (surface->shape.swizzle_mode == SWIZZLE_LINEAR) {
            memcpy(row, blocks, width * element_bytes);
            continue;
        }
        /* A level in the tail starts at a multiple of its size, so adding x is an XOR too. */
        for (uint32_t x = 0; x < width; x++) {
            const size_t block = (size_t)(x >> swizzle->log2_block[AXIS_X])
                                 << swizzle->log2_block_bytes;
            memcpy(row + (x * element_bytes),
                   blocks + block + ((start & block_mask) ^ columns[x % period]), element_bytes);
        }
    }
}
