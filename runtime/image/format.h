/* Guest image formats, and the host formats that have the same bits. */
#ifndef AGATE_IMAGE_FORMAT_H
#define AGATE_IMAGE_FORMAT_H

#include "runtime/core/device.h"

/* How channels share an element. The hardware's names list them from the top bit down, so X is the
 * last. Up to LAYOUT_X24_8_32 the values are those of CB_COLOR_INFO.FORMAT. */
enum layout {
    LAYOUT_INVALID = 0,
    LAYOUT_8 = 1,
    LAYOUT_16 = 2,
    LAYOUT_8_8 = 3,
    LAYOUT_32 = 4,
    LAYOUT_16_16 = 5,
    LAYOUT_10_11_11 = 6,
    LAYOUT_11_11_10 = 7,
    LAYOUT_10_10_10_2 = 8,
    LAYOUT_2_10_10_10 = 9,
    LAYOUT_8_8_8_8 = 10,
    LAYOUT_32_32 = 11,
    LAYOUT_16_16_16_16 = 12,
    LAYOUT_32_32_32 = 13,
    LAYOUT_32_32_32_32 = 14,
    LAYOUT_5_6_5 = 16,
    LAYOUT_1_5_5_5 = 17,
    LAYOUT_5_5_5_1 = 18,
    LAYOUT_4_4_4_4 = 19,
    LAYOUT_8_24 = 20,
    LAYOUT_24_8 = 21,
    LAYOUT_X24_8_32 = 22,
    LAYOUT_4_4 = 32,
    LAYOUT_5_9_9_9,
    LAYOUT_GB_GR, /* Two texels, which share their red and blue. */
    LAYOUT_BG_RG,
    LAYOUT_FMASK,
    LAYOUT_BC1,
    LAYOUT_BC2,
    LAYOUT_BC3,
    LAYOUT_BC4,
    LAYOUT_BC5,
    LAYOUT_BC6,
    LAYOUT_BC7,
    LAYOUT_COUNT,
};

/* CB_COLOR_INFO.NUMBER_TYPE. BC6's unsigned and signed floats count as UNORM and SNORM. */
enum number {
    NUMBER_UNORM,
    NUMBER_SNORM,
    NUMBER_USCALED,
    NUMBER_SSCALED,
    NUMBER_UINT,
    NUMBER_SINT,
    NUMBER_SRGB,
    NUMBER_FLOAT,
    NUMBER_COUNT,
};

struct guest_format {
    uint8_t layout;
    uint8_t number;
};

struct layout_info {
    uint8_t bytes; /* Zero if Agate does not know the layout. */
    uint8_t channels;
    uint8_t bits[4];  /* From X up. */
    uint8_t place[4]; /* The host component that holds each channel. */
    VkFormat host[NUMBER_COUNT];
};

enum {
    BC_BLOCK_TEXELS = 4
};

/* From an image descriptor's FORMAT field; LAYOUT_INVALID if it is unknown. */
struct guest_format format_from_descriptor(uint32_t code);

const struct layout_info *format_layout(struct guest_format format);

static inline bool format_is_compressed(struct guest_format format) {
    return format.layout >= LAYOUT_BC1;
}

static inline bool format_is_subsampled(struct guest_format format) {
    return format.layout == LAYOUT_GB_GR || format.layout == LAYOUT_BG_RG;
}

static inline bool format_equal(struct guest_format a, struct guest_format b) {
    return a.layout == b.layout && a.number == b.number;
}

agate_numeric format_numeric(struct guest_format format);

/* 16, 24 or 32 for the formats that a depth buffer is read as; otherwise zero. */
uint32_t format_depth_bits(struct guest_format format);

/* VK_FORMAT_UNDEFINED if Vulkan has none. */
VkFormat format_host(struct guest_format format);

/* What images are created as, so that any format of the same class can view them: the unsigned
 * integer format of the element's size, or a compressed format's first variant. */
struct guest_format format_class(struct guest_format format);

/* Whether the tiler can widen each channel to a word, for a format that the host lacks. */
bool format_can_unpack(struct guest_format format);

/* What those four words are then. */
struct guest_format format_unpacked(struct guest_format format);

/* Where each of them is in an element, for channels.glsl. All zero for LAYOUT_INVALID. */
void format_describe_channels(struct guest_format format, uint16_t channels[4]);

/* An element whose channels all hold one, or the largest integer, and a mask of one channel. */
void format_ones(struct guest_format format, uint32_t element[4]);
void format_channel_mask(struct guest_format format, uint32_t channel, uint32_t element[4]);

#endif
