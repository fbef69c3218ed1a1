#include "runtime/image/format.h"

#include <string.h>

#include "runtime/core/array.h"

/* clang-format off */
#define IN_ORDER {0, 1, 2, 3}
#define FIXED(name, pack) \
    [NUMBER_UNORM] = VK_FORMAT_##name##_UNORM##pack, \
    [NUMBER_SNORM] = VK_FORMAT_##name##_SNORM##pack, \
    [NUMBER_USCALED] = VK_FORMAT_##name##_USCALED##pack, \
    [NUMBER_SSCALED] = VK_FORMAT_##name##_SSCALED##pack, \
    [NUMBER_UINT] = VK_FORMAT_##name##_UINT##pack, \
    [NUMBER_SINT] = VK_FORMAT_##name##_SINT##pack
#define BYTES(name) {FIXED(name, ), [NUMBER_SRGB] = VK_FORMAT_##name##_SRGB}
#define HALVES(name) {FIXED(name, ), [NUMBER_FLOAT] = VK_FORMAT_##name##_SFLOAT}
#define WORDS(name) { \
    [NUMBER_UINT] = VK_FORMAT_##name##_UINT, \
    [NUMBER_SINT] = VK_FORMAT_##name##_SINT, \
    [NUMBER_FLOAT] = VK_FORMAT_##name##_SFLOAT}
#define BLOCKS(name, second) { \
    [NUMBER_UNORM] = VK_FORMAT_##name##_UNORM_BLOCK, \
    [NUMBER_##second] = VK_FORMAT_##name##_##second##_BLOCK}

/* Of the packed host formats that would do, each row has the one most widely supported. Hosts do
 * not sample 12-byte texels, so the tiler pads those to 16. */
static const struct layout_info layouts[LAYOUT_COUNT] = {
    [LAYOUT_8]           = {1,  1, {8},              IN_ORDER,     BYTES(R8)},
    [LAYOUT_8_8]         = {2,  2, {8, 8},           IN_ORDER,     BYTES(R8G8)},
    [LAYOUT_8_8_8_8]     = {4,  4, {8, 8, 8, 8},     IN_ORDER,     BYTES(R8G8B8A8)},
    [LAYOUT_16]          = {2,  1, {16},             IN_ORDER,     HALVES(R16)},
    [LAYOUT_16_16]       = {4,  2, {16, 16},         IN_ORDER,     HALVES(R16G16)},
    [LAYOUT_16_16_16_16] = {8,  4, {16, 16, 16, 16}, IN_ORDER,     HALVES(R16G16B16A16)},
    [LAYOUT_32]          = {4,  1, {32},             IN_ORDER,     WORDS(R32)},
    [LAYOUT_32_32]       = {8,  2, {32, 32},         IN_ORDER,     WORDS(R32G32)},
    [LAYOUT_32_32_32]    = {12, 3, {32, 32, 32},     IN_ORDER,     WORDS(R32G32B32A32)},
    [LAYOUT_32_32_32_32] = {16, 4, {32, 32, 32, 32}, IN_ORDER,     WORDS(R32G32B32A32)},
    [LAYOUT_2_10_10_10]  = {4,  4, {10, 10, 10, 2},  IN_ORDER,     {FIXED(A2B10G10R10, _PACK32)}},
    [LAYOUT_10_10_10_2]  = {4,  4, {2, 10, 10, 10},  IN_ORDER,     {0}},
    [LAYOUT_11_11_10]    = {4,  3, {10, 11, 11},     IN_ORDER,     {0}},
    [LAYOUT_10_11_11]    = {4,  3, {11, 11, 10},     IN_ORDER,
                            {[NUMBER_FLOAT] = VK_FORMAT_B10G11R11_UFLOAT_PACK32}},
    [LAYOUT_5_9_9_9]     = {4,  3, {9, 9, 9},        IN_ORDER,
                            {[NUMBER_FLOAT] = VK_FORMAT_E5B9G9R9_UFLOAT_PACK32}},
    [LAYOUT_5_6_5]       = {2,  3, {5, 6, 5},        {2, 1, 0, 3}, {VK_FORMAT_R5G6B5_UNORM_PACK16}},
    [LAYOUT_1_5_5_5]     = {2,  4, {5, 5, 5, 1},     {2, 1, 0, 3}, {VK_FORMAT_A1R5G5B5_UNORM_PACK16}},
    [LAYOUT_5_5_5_1]     = {2,  4, {1, 5, 5, 5},     {3, 2, 1, 0}, {VK_FORMAT_R5G5B5A1_UNORM_PACK16}},
    [LAYOUT_4_4_4_4]     = {2,  4, {4, 4, 4, 4},     IN_ORDER,     {VK_FORMAT_A4B4G4R4_UNORM_PACK16}},
    [LAYOUT_4_4]         = {1,  2, {4, 4},           {1, 0, 2, 3}, {VK_FORMAT_R4G4_UNORM_PACK8}},
    [LAYOUT_8_24]        = {4,  2, {24, 8},          IN_ORDER,     {0}},
    [LAYOUT_24_8]        = {4,  2, {8, 24},          IN_ORDER,     {0}},
    [LAYOUT_X24_8_32]    = {8,  2, {32, 8},          IN_ORDER,     {0}},
    [LAYOUT_GB_GR]       = {4,  3, {8, 8, 8},        IN_ORDER,     {0}},
    [LAYOUT_BG_RG]       = {4,  3, {8, 8, 8},        IN_ORDER,     {0}},
    [LAYOUT_BC1]         = {8,  4, {0},              IN_ORDER,     BLOCKS(BC1_RGBA, SRGB)},
    [LAYOUT_BC2]         = {16, 4, {0},              IN_ORDER,     BLOCKS(BC2, SRGB)},
    [LAYOUT_BC3]         = {16, 4, {0},              IN_ORDER,     BLOCKS(BC3, SRGB)},
    [LAYOUT_BC4]         = {8,  1, {0},              IN_ORDER,     BLOCKS(BC4, SNORM)},
    [LAYOUT_BC5]         = {16, 2, {0},              IN_ORDER,     BLOCKS(BC5, SNORM)},
    [LAYOUT_BC6]         = {16, 3, {0},              IN_ORDER,
                            {VK_FORMAT_BC6H_UFLOAT_BLOCK, VK_FORMAT_BC6H_SFLOAT_BLOCK}},
    [LAYOUT_BC7]         = {16, 4, {0},              IN_ORDER,     BLOCKS(BC7, SRGB)},
};
/* clang-format on */

/* Descriptor formats come in runs of one layout, whose number types ascend. */
enum {
    UNORM = 1 << NUMBER_UNORM,
    SNORM = 1 << NUMBER_SNORM,
    SRGB = 1 << NUMBER_SRGB,
    FLOAT = 1 << NUMBER_FLOAT,
    UINT = 1 << NUMBER_UINT,
    INTEGERS = UINT | 1 << NUMBER_SINT,
    FIXED_POINT = UNORM | SNORM | 1 << NUMBER_USCALED | 1 << NUMBER_SSCALED | INTEGERS,
    FIRST_FMASK = 156,
    LAST_FMASK = 168,
};

static const struct format_run {
    uint8_t first;
    uint8_t layout;
    uint8_t numbers;
} runs[] = {
    {1, LAYOUT_8, FIXED_POINT},
    {7, LAYOUT_16, FIXED_POINT | FLOAT},
    {14, LAYOUT_8_8, FIXED_POINT},
    {20, LAYOUT_32, INTEGERS | FLOAT},
    {23, LAYOUT_16_16, FIXED_POINT | FLOAT},
    {30, LAYOUT_10_11_11, FIXED_POINT | FLOAT},
    {37, LAYOUT_11_11_10, FIXED_POINT | FLOAT},
    {44, LAYOUT_10_10_10_2, FIXED_POINT},
    {50, LAYOUT_2_10_10_10, FIXED_POINT},
    {56, LAYOUT_8_8_8_8, FIXED_POINT},
    {62, LAYOUT_32_32, INTEGERS | FLOAT},
    {65, LAYOUT_16_16_16_16, FIXED_POINT | FLOAT},
    {72, LAYOUT_32_32_32, INTEGERS | FLOAT},
    {75, LAYOUT_32_32_32_32, INTEGERS | FLOAT},
    {128, LAYOUT_8, SRGB},
    {129, LAYOUT_8_8, SRGB},
    {130, LAYOUT_8_8_8_8, SRGB},
    {132, LAYOUT_5_9_9_9, FLOAT},
    {133, LAYOUT_5_6_5, UNORM},
    {134, LAYOUT_1_5_5_5, UNORM},
    {135, LAYOUT_5_5_5_1, UNORM},
    {136, LAYOUT_4_4_4_4, UNORM},
    {137, LAYOUT_4_4, UNORM},
    {140, LAYOUT_32, FLOAT}, /* 32_FLOAT_CLAMP; the shader clamps what it compares. */
    {141, LAYOUT_8_24, UNORM | UINT},
    {143, LAYOUT_24_8, UNORM | UINT},
    {145, LAYOUT_X24_8_32, UINT | FLOAT},
    {147, LAYOUT_GB_GR, UNORM | SNORM | UINT | SRGB},
    {151, LAYOUT_BG_RG, UNORM | SNORM | UINT | SRGB},
    {169, LAYOUT_BC1, UNORM | SRGB},
    {171, LAYOUT_BC2, UNORM | SRGB},
    {173, LAYOUT_BC3, UNORM | SRGB},
    {175, LAYOUT_BC4, UNORM | SNORM},
    {177, LAYOUT_BC5, UNORM | SNORM},
    {179, LAYOUT_BC6, UNORM | SNORM},
    {181, LAYOUT_BC7, UNORM | SRGB},
};

_Static_assert(COUNT_OF(runs) <= 64, "the search below takes six steps");

struct guest_format format_from_descriptor(uint32_t code) {
    if (code >= FIRST_FMASK && code <= LAST_FMASK)
        return (struct guest_format){LAYOUT_FMASK, NUMBER_UINT};
    size_t run = 0;
    for (size_t step = 32; step > 0; step /= 2) {
        if (run + step < COUNT_OF(runs) && runs[run + step].first <= code)
            run += step;
    }
    uint32_t next = runs[run].first;
    for (uint32_t number = 0; number < NUMBER_COUNT; number++) {
        if ((runs[run].numbers >> number & 1) != 0 && next++ == code)
            return (struct guest_format){runs[run].layout, number};
    }
    return (struct guest_format){LAYOUT_INVALID, NUMBER_UNORM};
}

const struct layout_info *format_layout(struct guest_format format) {
    return &layouts[format.layout];
}

agate_numeric format_numeric(struct guest_format format) {
    if (format.number == NUMBER_UINT)
        return AGATE_NUMERIC_UINT;
    return format.number == NUMBER_SINT ? AGATE_NUMERIC_SINT : AGATE_NUMERIC_FLOAT;
}

uint32_t format_depth_bits(struct guest_format format) {
    const bool fixed = format.layout == LAYOUT_16 || format.layout == LAYOUT_8_24;
    const bool depth = fixed ? format.number == NUMBER_UNORM
                             : format.layout == LAYOUT_32 && format.number == NUMBER_FLOAT;
    return depth ? layouts[format.layout].bits[0] : 0;
}

VkFormat format_host(struct guest_format format) {
    return layouts[format.layout].host[format.number];
}

struct guest_format format_class(struct guest_format format) {
    if (format_is_compressed(format))
        return (struct guest_format){format.layout, NUMBER_UNORM};
    switch (layouts[format.layout].bytes) {
    case 1: return (struct guest_format){LAYOUT_8, NUMBER_UINT};
    case 2: return (struct guest_format){LAYOUT_16, NUMBER_UINT};
    case 4: return (struct guest_format){LAYOUT_32, NUMBER_UINT};
    case 8: return (struct guest_format){LAYOUT_32_32, NUMBER_UINT};
    default: return (struct guest_format){LAYOUT_32_32_32_32, NUMBER_UINT};
    }
}

bool format_can_unpack(struct guest_format format) {
    if (format_is_compressed(format) || format.layout == LAYOUT_5_9_9_9 ||
        layouts[format.layout].bytes > 8)
        return false;
    for (size_t run = 0; run < COUNT_OF(runs); run++) {
        if (runs[run].layout == format.layout && (runs[run].numbers >> format.number & 1) != 0)
            return true;
    }
    return false;
}

struct guest_format format_unpacked(struct guest_format format) {
    const bool integer = format_numeric(format) != AGATE_NUMERIC_FLOAT;
    return (struct guest_format){LAYOUT_32_32_32_32, integer ? format.number : NUMBER_FLOAT};
}

/* In a subsampled format, that of the first texel. */
static uint32_t channel_position(struct guest_format format, uint32_t channel) {
    static const uint8_t green_first[] = {8, 0, 24};
    if (format.layout == LAYOUT_BG_RG)
        return green_first[channel];
    uint32_t position = 0;
    for (uint32_t i = 0; i < channel; i++)
        position += layouts[format.layout].bits[i];
    return position;
}

static enum number channel_number(struct guest_format format, uint32_t channel) {
    const bool has_stencil = format.layout >= LAYOUT_8_24 && format.layout <= LAYOUT_X24_8_32;
    if (has_stencil && layouts[format.layout].bits[channel] == 8)
        return NUMBER_UINT;
    return format.number == NUMBER_SRGB && channel == 3 ? NUMBER_UNORM : format.number;
}

void format_describe_channels(struct guest_format format, uint16_t channels[4]) {
    const struct layout_info *layout = format_layout(format);
    memset(channels, 0, 4 * sizeof channels[0]);
    for (uint32_t i = 0; i < layout->channels; i++)
        channels[layout->place[i]] = channel_position(format, i) | layout->bits[i] << 6 |
                                     channel_number(format, i) << 12 |
                                     format_is_subsampled(format) << 15;
}

static void put_channel(struct guest_format format, uint32_t channel, uint32_t value,
                        uint32_t element[4]) {
    const uint32_t position = channel_position(format, channel);
    element[position / 32] |= value << (position % 32);
}

static uint32_t channel_one(uint32_t bits, enum number number) {
    const uint32_t all = UINT32_MAX >> (32 - bits);
    switch (number) {
    case NUMBER_SNORM:
    case NUMBER_SINT: return all >> 1;
    case NUMBER_USCALED:
    case NUMBER_SSCALED: return 1;
    case NUMBER_FLOAT:
        /* The small floats have an exponent of 5 bits, and only the half has a sign. */
        return bits == 32 ? 0x3F800000 : 15U << (bits == 16 ? 10 : bits - 5);
    default: return all;
    }
}

void format_ones(struct guest_format format, uint32_t element[4]) {
    const struct layout_info *layout = format_layout(format);
    memset(element, 0, 4 * sizeof element[0]);
    for (uint32_t i = 0; i < layout->channels; i++)
        put_channel(format, i, channel_one(layout->bits[i], channel_number(format, i)), element);
}

void format_channel_mask(struct guest_format format, uint32_t channel, uint32_t element[4]) {
    const struct layout_info *layout = format_layout(format);
    memset(element, 0, 4 * sizeof element[0]);
    put_channel(format, channel, channel_one(layout->bits[channel], NUMBER_UINT), element);
}
