/* The fields of buffer (V#), image (T#) and sampler (S#) descriptors that shaders decode. */
#ifndef AGATE_MEMORY_DESCRIPTORS_H
#define AGATE_MEMORY_DESCRIPTORS_H

#include "agate/recompiler.h"

typedef struct descriptor_field {
    uint8_t word;
    uint8_t offset;
    uint8_t count;
} descriptor_field;

#define BUFFER_BASE_HIGH ((descriptor_field){1, 0, 16})
#define BUFFER_STRIDE ((descriptor_field){1, 16, 14})
#define BUFFER_SWIZZLE ((descriptor_field){1, 31, 1})
#define BUFFER_SELECTORS ((descriptor_field){3, 0, 12})
#define BUFFER_FORMAT ((descriptor_field){3, 12, 7})
#define BUFFER_INDEX_STRIDE ((descriptor_field){3, 21, 2})
#define BUFFER_ADD_TID ((descriptor_field){3, 23, 1})
#define BUFFER_BOUNDS ((descriptor_field){3, 28, 2})

#define IMAGE_FORMAT ((descriptor_field){1, 20, 9})
#define IMAGE_WIDTH_LOW ((descriptor_field){1, 30, 2})
#define IMAGE_WIDTH_HIGH ((descriptor_field){2, 0, 12})
#define IMAGE_HEIGHT ((descriptor_field){2, 14, 14})
#define IMAGE_SELECTORS ((descriptor_field){3, 0, 12})
#define IMAGE_BASE_LEVEL ((descriptor_field){3, 12, 4})
#define IMAGE_LAST_LEVEL ((descriptor_field){3, 16, 4})
#define IMAGE_TYPE ((descriptor_field){3, 28, 4})
#define IMAGE_DEPTH ((descriptor_field){4, 0, 13})
#define IMAGE_BASE_ARRAY ((descriptor_field){4, 16, 13})

#define IMAGE_BORDER_SWIZZLE ((descriptor_field){3, 25, 3})

#define SAMPLER_UNNORMALIZED ((descriptor_field){0, 15, 1})
#define SAMPLER_MIP_FILTER ((descriptor_field){2, 26, 2})

#define BVH_BASE_HIGH ((descriptor_field){1, 0, 8})
#define BVH_BOX_GROWTH ((descriptor_field){1, 23, 8})
#define BVH_SORTS_BOXES ((descriptor_field){1, 31, 1})
#define BVH_SIZE_HIGH ((descriptor_field){3, 0, 10})
#define BVH_RETURNS_BARYCENTRICS ((descriptor_field){3, 24, 1})

/* OOB_SELECT. */
enum buffer_bounds {
    BOUNDS_INDEX_AND_OFFSET,
    BOUNDS_INDEX,
    BOUNDS_EMPTY,
    BOUNDS_RAW,
};

/* Each DST_SEL has three bits. */
enum selector {
    SELECT_ZERO = 0,
    SELECT_ONE = 1,
    SELECT_X = 4,
    SELECT_IDENTITY = 07654,
};

/* An instruction's DIM. A T#'s TYPE is the same plus IMAGE_TYPE_FIRST. */
typedef enum image_dimension {
    IMAGE_1D,
    IMAGE_2D,
    IMAGE_3D,
    IMAGE_CUBE,
    IMAGE_1D_ARRAY,
    IMAGE_2D_ARRAY,
    IMAGE_2D_MSAA,
    IMAGE_2D_MSAA_ARRAY,
    IMAGE_TYPE_FIRST,
} image_dimension;

/* How many coordinates name a place in one layer or face. */
static inline uint32_t image_axes(unsigned dimension) {
    if (dimension == IMAGE_1D || dimension == IMAGE_1D_ARRAY)
        return 1;
    return dimension == IMAGE_3D ? 3 : 2;
}

static inline bool image_has_layers(unsigned dimension) {
    return dimension >= IMAGE_CUBE && dimension != IMAGE_2D_MSAA;
}

/* All of a T#'s format that decides which host instructions read it. */
enum image_trait {
    IMAGE_NUMERIC_MASK = 3, /* agate_numeric of the host view. */
    IMAGE_FMASK = 4,
    IMAGE_CLAMPS_REFERENCE = 8, /* A depth comparison takes its reference into 0 to 1. */
    /* The view has the first 2, 3 or 4 channels in reverse; this field holds that less one. */
    IMAGE_REVERSED_SHIFT = 4,
    IMAGE_TRAIT_BITS = 6,
};

enum {
    IMAGE_TRAIT_FORMATS = 192 /* Later formats have no traits. */
};

uint32_t image_format_traits(uint32_t format);
uint32_t image_traits(uint32_t word1);

/* The CLAMP_X, _Y and _Z modes that Vulkan lacks, and that the shader therefore applies. */
enum sampler_clamp {
    CLAMP_HALF_BORDER = 4,
    CLAMP_MIRROR_ONCE_HALF_BORDER = 5,
    CLAMP_MIRROR_ONCE_BORDER = 7,
};

/* The first word of an S#, with only those modes and FORCE_UNNORMALIZED left in it. */
uint32_t sampler_traits(uint32_t word0);

/* The fifth word of a sampler (see agate_resource), from two words of its image. */
uint32_t sampler_border_word(uint32_t word1, uint32_t word3);

bool image_descriptor_is_valid(const uint32_t *words);

/* The order in which the formats of one layout are numbered. */
typedef enum format_numeric {
    FORMAT_UNORM,
    FORMAT_SNORM,
    FORMAT_USCALED,
    FORMAT_SSCALED,
    FORMAT_UINT,
    FORMAT_SINT,
    FORMAT_FLOAT,
    FORMAT_NUMERIC_COUNT,
} format_numeric;

enum format_number {
    FORMAT_8_UINT = 5,
    FORMAT_16_UINT = 11,
    FORMAT_32_UINT = 20,
    FORMAT_32_32_UINT = 62,
    FORMAT_32_32_32_UINT = 72,
    FORMAT_32_32_32_32_UINT = 75,
    FORMAT_32_32_32_32_FLOAT = 77,
    FORMAT_8_SRGB = 128,
    FORMAT_8_8_SRGB = 129,
    FORMAT_5_6_5_UNORM = 133,
    FORMAT_1_5_5_5_UNORM = 134,
    FORMAT_5_5_5_1_UNORM = 135,
    FORMAT_4_4_4_4_UNORM = 136,
    FORMAT_4_4_UNORM = 137,
    FORMAT_32_FLOAT_CLAMP = 140,
    FORMAT_8_24_UNORM = 141,
    FORMAT_8_24_UINT = 142,
    FORMAT_24_8_UINT = 144,
    FORMAT_X24_8_32_UINT = 145,
    FORMAT_GB_GR_UINT = 149,
    FORMAT_BG_RG_UINT = 153,
    FORMAT_FIRST_FMASK = 156,
    FORMAT_LAST_FMASK = 168,
};

typedef struct format_layout {
    uint8_t first;   /* Its first format. */
    uint8_t numeric; /* The format_numeric of that one. */
    uint32_t widths; /* In bits, one byte for each channel. Zero if the format is invalid. */
} format_layout;

enum {
    FORMAT_LAYOUT_COUNT = 16
};

/* The buffer formats, in order. */
extern const format_layout format_layouts[FORMAT_LAYOUT_COUNT];

const format_layout *format_layout_of(uint32_t format);

#endif
