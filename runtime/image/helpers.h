/* The runtime's own shaders for images, and their pipelines, which are made on first use. */
#ifndef AGATE_IMAGE_HELPERS_H
#define AGATE_IMAGE_HELPERS_H

#include "runtime/core/array.h"
#include "runtime/core/device.h"

enum helper {
    HELPER_UNTILE,
    HELPER_TILE,
    HELPER_FETCH_FLOAT,
    HELPER_FETCH_BITS,
    HELPER_FIND_CLEARS,
    /* These draw one triangle over the target. */
    HELPER_COPY_TEXELS,
    HELPER_COPY_SAMPLES,
    HELPER_PAINT_COLOUR,
    HELPER_PAINT_DEPTH,
    HELPER_PAINT_STENCIL,
    HELPER_RESOLVE_FLOAT,
    HELPER_RESOLVE_BITS,
    HELPER_COUNT,
};

/* The most coordinate bits that any swizzle uses; few enough for push constants. */
enum {
    TILE_X_BITS = 8,
    TILE_Y_BITS = 10,
    TILE_Z_BITS = 7,
    TILE_SAMPLE_BITS = 3
};

struct tile_push {
    uint64_t page_directory;
    uint64_t level_address; /* In the first slab. */
    uint64_t slab_bytes;
    uint64_t rows;
    uint64_t kept_pages;  /* If not zero, a bit for each page from `first_page` on: do not write. */
    uint16_t channels[4]; /* Of an unpacked image. */
    uint32_t first_page;
    uint32_t pitch;
    uint16_t width;
    uint16_t height;
    uint16_t first_slice;
    uint16_t origin; /* The offset in a block of the level's first element. */
    uint8_t log2_block[3];
    uint8_t log2_block_bytes; /* Zero if linear. */
    uint8_t guest_bytes;
    uint8_t row_bytes;
    uint8_t log2_samples_and_float_rows; /* Four bits each. */
    uint8_t unorm_bits;                  /* Of a fixed-point depth that the rows hold in a word. */
    uint16_t flips[TILE_X_BITS + TILE_Y_BITS + TILE_Z_BITS + TILE_SAMPLE_BITS];
};

struct fetch_push {
    uint64_t rows;
    uint32_t source;
    uint32_t width;
    uint32_t height;
    uint32_t samples;
    uint32_t words;
};

struct find_clears_push {
    uint32_t registered[4];
    uint32_t ones[4];
    uint32_t alpha[4];
    uint64_t page_directory;
    uint64_t metadata;
    uint64_t orders;
    uint64_t first_texels;
    uint16_t channels[4]; /* Of an unpacked image. */
    uint32_t texel_stride;
    uint32_t slice_bytes;
    uint32_t kind;
    uint32_t has_register;
    uint32_t texel_mask;
};

struct clear_order {
    VkDrawIndirectCommand draw;
    uint32_t value[4];
};

struct paint_push {
    uint64_t rows;
    uint32_t element_stride; /* Strides are in bytes. */
    uint32_t row_stride;
    uint32_t sample_stride;
    uint32_t last_sample;
    uint32_t words;
    uint32_t stencil_bit; /* Pixels without it are discarded. */
};

struct resolve_push {
    uint32_t source;
    uint32_t samples;
};

struct helper_pipeline {
    enum helper helper;
    VkFormat format;
    VkSampleCountFlagBits samples;
    VkPipeline pipeline;
};

struct helpers {
    VkPipelineLayout layout;
    ARRAY(struct helper_pipeline) pipelines;
};

bool helpers_create(agate_device *device, struct helpers *helpers, VkDescriptorSetLayout heap);
void helpers_destroy(agate_device *device, struct helpers *helpers);

/* For push constants; see memory_fill_block. */
uint64_t guest_page_directory(const agate_device *device);

/* Runs at least `threads` invocations. It adds no barrier. */
bool helper_dispatch(agate_device *device, enum helper helper, const void *push, uint32_t push_size,
                     VkExtent3D threads);

struct helper_target {
    VkImageView view;
    VkFormat format;
    VkImageAspectFlags aspects; /* Those to attach. */
    VkSampleCountFlagBits samples;
    uint32_t layers;
    VkRect2D area;
};

/* Begins rendering, with all bound and set but push constants and, for HELPER_PAINT_STENCIL, the
 * stencil reference and write mask. VK_NULL_HANDLE on failure. */
VkCommandBuffer helper_begin_drawing(agate_device *device, enum helper helper,
                                     const struct helper_target *target);

void helper_push(agate_device *device, const void *push, uint32_t push_size);

#endif
