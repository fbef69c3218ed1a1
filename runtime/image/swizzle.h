/* Swizzle modes: where an element lies inside a block of a tiled surface.
 *
 * Every address bit is an XOR of coordinate bits, so a mode is a table of masks that the CPU and
 * the GPU both evaluate. The layouts are those of 16 pipes with a 256-byte interleave and no RB+
 * (GB_ADDR_CONFIG 0x00100044), which is the console's. */
#ifndef AGATE_IMAGE_SWIZZLE_H
#define AGATE_IMAGE_SWIZZLE_H

#include <stdbool.h>
#include <stdint.h>

enum swizzle_mode {
    SWIZZLE_LINEAR = 0,
    SWIZZLE_256B_S = 1,
    SWIZZLE_256B_D = 2,
    SWIZZLE_4KB_S = 5,
    SWIZZLE_4KB_D = 6,
    SWIZZLE_64KB_S = 9,
    SWIZZLE_64KB_D = 10,
    SWIZZLE_64KB_S_T = 17,
    SWIZZLE_64KB_D_T = 18,
    SWIZZLE_4KB_S_X = 21,
    SWIZZLE_4KB_D_X = 22,
    SWIZZLE_64KB_Z_X = 24,
    SWIZZLE_64KB_S_X = 25,
    SWIZZLE_64KB_D_X = 26,
    SWIZZLE_64KB_R_X = 27,
    SWIZZLE_MODE_COUNT = 32,
};

enum axis {
    AXIS_X,
    AXIS_Y,
    AXIS_Z,
    AXIS_SAMPLE,
    AXIS_COUNT
};

/* No mode looks at a coordinate bit above these. */
enum {
    SWIZZLE_COORDINATE_BITS = 10
};

struct swizzle {
    /* The address bits that each bit of each coordinate flips. */
    uint16_t flips[AXIS_COUNT][SWIZZLE_COORDINATE_BITS];
    uint8_t log2_block_bytes;
    uint8_t log2_block[3]; /* In elements. */
    uint8_t log2_micro[3]; /* The elements in a block's first 256 bytes. */
    bool thick;            /* A block spans several slices. */
    bool xors_base;        /* The base address's bits below the block size XOR every offset. */
};

/* Both are false if the hardware has no such tiled layout. */
bool swizzle_exists(uint32_t mode, bool volume, uint32_t log2_element_bytes, uint32_t log2_samples);
bool swizzle_describe(uint32_t mode, bool volume, uint32_t log2_element_bytes,
                      uint32_t log2_samples, struct swizzle *swizzle);

/* One coordinate's share of the offset in a block; the shares combine by XOR. */
uint32_t swizzle_offset(const struct swizzle *swizzle, enum axis axis, uint32_t coordinate);

#endif
