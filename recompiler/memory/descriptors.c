#include "recompiler/memory/descriptors.h"

#define WIDTHS(x, y, z, w) ((x) | (y) << 8 | (z) << 16 | (uint32_t)(w) << 24)

/* AMD's names list the channels from the top down: 2_10_10_10 has its two bits in W. */
const format_layout format_layouts[FORMAT_LAYOUT_COUNT] = {
    {0, FORMAT_UNORM, 0},
    {1, FORMAT_UNORM, WIDTHS(8, 0, 0, 0)},
    {7, FORMAT_UNORM, WIDTHS(16, 0, 0, 0)},
    {14, FORMAT_UNORM, WIDTHS(8, 8, 0, 0)},
    {20, FORMAT_UINT, WIDTHS(32, 0, 0, 0)},
    {23, FORMAT_UNORM, WIDTHS(16, 16, 0, 0)},
    {30, FORMAT_UNORM, WIDTHS(11, 11, 10, 0)},
    {37, FORMAT_UNORM, WIDTHS(10, 11, 11, 0)},
    {44, FORMAT_UNORM, WIDTHS(2, 10, 10, 10)},
    {50, FORMAT_UNORM, WIDTHS(10, 10, 10, 2)},
    {56, FORMAT_UNORM, WIDTHS(8, 8, 8, 8)},
    {62, FORMAT_UINT, WIDTHS(32, 32, 0, 0)},
    {65, FORMAT_UNORM, WIDTHS(16, 16, 16, 16)},
    {72, FORMAT_UINT, WIDTHS(32, 32, 32, 0)},
    {75, FORMAT_UINT, WIDTHS(32, 32, 32, 32)},
    {78, FORMAT_UNORM, 0},
};

const format_layout *format_layout_of(uint32_t format) {
    const format_layout *layout = &format_layouts[FORMAT_LAYOUT_COUNT - 1];
    while (format < layout->first)
        layout--;
    return layout;
}

uint32_t image_format_traits(uint32_t format) {
    if (format >= FORMAT_FIRST_FMASK && format <= FORMAT_LAST_FMASK)
        return IMAGE_FMASK | AGATE_NUMERIC_UINT;
    switch (format) {
    case FORMAT_8_24_UINT:
    case FORMAT_24_8_UINT:
    case FORMAT_X24_8_32_UINT:
    case FORMAT_GB_GR_UINT:
    case FORMAT_BG_RG_UINT: return AGATE_NUMERIC_UINT;
    case FORMAT_32_FLOAT_CLAMP:
    case FORMAT_8_24_UNORM: return IMAGE_CLAMPS_REFERENCE;
    case FORMAT_4_4_UNORM: return 1 << IMAGE_REVERSED_SHIFT;
    case FORMAT_5_6_5_UNORM:
    case FORMAT_1_5_5_5_UNORM: return 2 << IMAGE_REVERSED_SHIFT;
    case FORMAT_5_5_5_1_UNORM: return 3 << IMAGE_REVERSED_SHIFT;
    default: break;
    }
    const format_layout *layout = format_layout_of(format);
    switch (layout->widths ? format - layout->first + layout->numeric : FORMAT_FLOAT) {
    case FORMAT_UINT: return AGATE_NUMERIC_UINT;
    case FORMAT_SINT: return AGATE_NUMERIC_SINT;
    default: return AGATE_NUMERIC_FLOAT;
    }
}

static uint32_t get(uint32_t word, descriptor_field field) {
    return word >> field.offset & ((1U << field.count) - 1);
}

uint32_t image_traits(uint32_t word1) {
    return image_format_traits(get(word1, IMAGE_FORMAT));
}

uint32_t sampler_traits(uint32_t word0) {
    uint32_t traits = word0 & 1U << SAMPLER_UNNORMALIZED.offset;
    /* Each of those modes has its top bit set. */
    for (uint32_t shift = 0; (word0 & 0444) && shift < 9; shift += 3) {
        uint32_t mode = word0 >> shift & 7;
        if (mode == CLAMP_HALF_BORDER || mode == CLAMP_MIRROR_ONCE_HALF_BORDER ||
            mode == CLAMP_MIRROR_ONCE_BORDER)
            traits |= mode << shift;
    }
    return traits;
}

uint32_t sampler_border_word(uint32_t word1, uint32_t word3) {
    return get(word3, IMAGE_BORDER_SWIZZLE) | get(word1, IMAGE_FORMAT) << 8 |
           get(word3, IMAGE_SELECTORS) << 20;
}

bool image_descriptor_is_valid(const uint32_t *words) {
    return get(words[3], IMAGE_TYPE) >= IMAGE_TYPE_FIRST && get(words[1], IMAGE_FORMAT);
}
