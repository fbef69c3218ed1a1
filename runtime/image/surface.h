/* The layout of a guest surface in memory.
 *
 * A surface is a run of slices (for a thick swizzle, of slabs as deep as a block). Each holds the
 * whole mip chain, smallest level first. The levels that fit half a block share the first block,
 * the mip tail. So the number of slices changes a surface's size, but no element's place. */
#ifndef AGATE_IMAGE_SURFACE_H
#define AGATE_IMAGE_SURFACE_H

#include <stddef.h>

#include "runtime/image/swizzle.h"

enum {
    SURFACE_MAX_LEVELS = 16,
    SURFACE_MAX_EXTENT = 16384,
    SURFACE_MAX_SLICES = 8192
};

/* It has no padding, so it can be compared as bytes. */
struct surface_shape {
    uint64_t address; /* As in a descriptor: with the pipe and bank XOR in its low bits. */
    uint32_t width;   /* In elements: texels, or the blocks of a compressed format. */
    uint32_t height;
    uint32_t pitch; /* Of a linear surface with one level, in elements; 0 for the usual one. */
    uint8_t swizzle_mode;
    uint8_t element_bytes;
    uint8_t levels;
    uint8_t log2_samples;
    uint32_t volume; /* Not zero: 3D. */
    uint32_t unused;
};

struct surface_level {
    uint64_t offset; /* In a slab. */
    uint64_t size;   /* In a slab; the tail's levels each count its whole block. */
    uint32_t pitch;  /* The bytes in a row of blocks, or of elements if linear. */
    uint32_t tail_x; /* Where the level starts in the tail's block. */
    uint32_t tail_y;
};

struct surface {
    struct surface_shape shape;
    struct swizzle swizzle; /* Zero if linear. */
    uint64_t base;
    uint32_t base_xor;
    uint32_t first_tail_level; /* `shape.levels` if there is no tail. */
    uint64_t slab_bytes;
    struct surface_level levels[SURFACE_MAX_LEVELS];
};

/* Both are false if the hardware has no such layout. */
bool surface_exists(const struct surface_shape *shape);
bool surface_init(struct surface *surface, const struct surface_shape *shape);

/* The bytes that the first `slices` slices occupy. */
uint64_t surface_size(const struct surface *surface, uint32_t slices);

/* From `surface->base`. */
uint64_t surface_offset(const struct surface *surface, uint32_t level, uint32_t x, uint32_t y,
                        uint32_t slice, uint32_t sample);

/* Copies the first `width` by `height` elements of a slice into packed rows. `tiled` is the memory
 * at `surface->base`. */
void surface_untile(const struct surface *surface, uint32_t level, uint32_t slice, uint32_t width,
                    uint32_t height, const void *tiled, void *rows);

/* How many units of `1 << log2_unit` cover `count`. */
static inline uint32_t units_covering(uint32_t count, uint32_t log2_unit) {
    return (count + (1U << log2_unit) - 1) >> log2_unit;
}

#endif
