#include "runtime/image/swizzle.h"

#include <string.h>

enum {
    ELEMENT_SIZES = 5,
    MICRO_BITS = 8,
    PIPE_BITS = 4,
    ORDER_BITS = 20
};

enum family {
    FAMILY_NONE,
    FAMILY_STANDARD,
    FAMILY_DISPLAY,
    FAMILY_DEPTH,
    FAMILY_RENDER
};

/* What else is XORed into the four pipe bits. A sparse (_T) mode uses only the block's own bits. */
enum mixing {
    MIX_NONE,
    MIX_IN_BLOCK,
    MIX_ALL
};

static const struct mode {
    enum family family;
    uint8_t log2_block_bytes;
    enum mixing mixing;
} modes[SWIZZLE_MODE_COUNT] = {
    [SWIZZLE_256B_S] = {FAMILY_STANDARD, 8, MIX_NONE},
    [SWIZZLE_256B_D] = {FAMILY_DISPLAY, 8, MIX_NONE},
    [SWIZZLE_4KB_S] = {FAMILY_STANDARD, 12, MIX_NONE},
    [SWIZZLE_4KB_D] = {FAMILY_DISPLAY, 12, MIX_NONE},
    [SWIZZLE_64KB_S] = {FAMILY_STANDARD, 16, MIX_NONE},
    [SWIZZLE_64KB_D] = {FAMILY_DISPLAY, 16, MIX_NONE},
    [SWIZZLE_64KB_S_T] = {FAMILY_STANDARD, 16, MIX_IN_BLOCK},
    [SWIZZLE_64KB_D_T] = {FAMILY_DISPLAY, 16, MIX_IN_BLOCK},
    [SWIZZLE_4KB_S_X] = {FAMILY_STANDARD, 12, MIX_ALL},
    [SWIZZLE_4KB_D_X] = {FAMILY_DISPLAY, 12, MIX_ALL},
    [SWIZZLE_64KB_Z_X] = {FAMILY_DEPTH, 16, MIX_ALL},
    [SWIZZLE_64KB_S_X] = {FAMILY_STANDARD, 16, MIX_ALL},
    [SWIZZLE_64KB_D_X] = {FAMILY_DISPLAY, 16, MIX_ALL},
    [SWIZZLE_64KB_R_X] = {FAMILY_RENDER, 16, MIX_ALL},
};

/* An equation lists the address bits upwards from the element's own bytes. A word is one address
 * bit: the XOR of the coordinate bits that it names, with `s` for the sample number. Each table has
 * a row for elements of 1, 2, 4, 8 and 16 bytes. */

/* The regular modes are an order of plain bits, whose pipe bits are then mixed by one rule. */
static const char *const standard_order[ELEMENT_SIZES] = {
    "x0 x1 x2 x3 y0 y1 y2 y3  y4 x4 y5 x5  y6 x6 y7 x7",
    "   x0 x1 x2 y0 y1 y2 x3  y3 x4 y4 x5  y5 x6 y6 x7",
    "      x0 x1 y0 y1 y2 x2  y3 x3 y4 x4  y5 x5 y6 x6",
    "         x0 y0 y1 x1 x2  y2 x3 y3 x4  y4 x5 y5 x6",
    "            y0 y1 x0 x1  y2 x2 y3 x3  y4 x4 y5 x5",
};

static const char *const display_order[ELEMENT_SIZES] = {
    "x0 x1 x2 y1 y0 y2 x3 y3  y4 x4 y5 x5  y6 x6 y7 x7",
    "   x0 x1 x2 y0 y1 y2 x3  y3 x4 y4 x5  y5 x6 y6 x7",
    "      x0 x1 y0 y1 y2 x2  y3 x3 y4 x4  y5 x5 y6 x6",
    "         x0 y0 x1 x2 y1  y2 x3 y3 x4  y4 x5 y5 x6",
    "            x0 y0 x1 y1  y2 x2 y3 x3  y4 x4 y5 x5",
};

/* The last four bits lie outside any block, and serve only for mixing. */
static const char *const volume_order[ELEMENT_SIZES] = {
    "x0 x1 z0 y0 z1 y1 x2 z2  y2 x3 z3 y3  x4 z4 y4 x5  z5 y5 x6 z6",
    "   x0 z0 y0 z1 y1 x1 z2  y2 x2 z3 y3  x3 z4 y4 x4  z5 y5 x5 z6",
    "      x0 y0 z0 y1 x1 z1  y2 x2 z2 y3  x3 z3 y4 x4  z4 y5 x5 z5",
    "         x0 z0 y0 x1 z1  y1 x2 z2 y2  x3 z3 y3 x4  z4 y4 x5 z5",
    "            z0 y0 x0 z1  y1 x1 z2 y2  x2 z3 y3 x3  z4 y4 x4 z5",
};

/* The modes that the render back ends prefer follow no such rule. */
static const char *const display_volume_equation[ELEMENT_SIZES] = {
    "x0 x1 z0 y0 y1 z1 x2 z2  x3y3 x4y4   x6y5y2 x5y6    z3 y3 x4 z4",
    "   x0 z0 y0 x1 z1 y1 z2  x3y3 x4y4   x6y5z3 x5y6y2  x2 z4 y3 x4",
    "      x0 y0 x1 z0 y1 z1  x3y3 x4y4   x6y5z2 x5y6y2  x2 z3 y3 x4",
    "         x0 y0 z0 x1 z1  x3y3 x4y4   x6y5z2 x5y6y1  x2 z3 y2 x3",
    "            x0 z0 y0 z1  x3y3 x4y4x1 x6y5z2 x5y6y1  x2 z3 y2 x3",
};

/* For 1, 2, 4 and 8 samples. */
static const char *const render_equation[4][ELEMENT_SIZES] = {
    {
        "x0 x1 x2 y1 y0 y2 x3 y4  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y6 x6 y7 x7",
        "   x0 x1 x2 y0 y1 y2 x3  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y4 x6 y6 x7",
        "      x0 x1 y0 y1 y2 x2  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y3 x4 y6 x6",
        "         x0 y0 x1 x2 y1  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y2 x3 y4 x6",
        "            x0 y0 x1 y1  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y2 x2 y3 x4",
    },
    {
        "x0 x1 x2 y1 y0 y2 x3 y4  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y6 x6 y7 s0y8",
        "   x0 x1 x2 y0 y1 y2 x3  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y4 x6 y6 s0y7",
        "      x0 x1 y0 y1 y2 x2  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y3 x4 y6 s0y7",
        "         x0 y0 x1 x2 y1  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y2 x3 y4 s0y6",
        "            x0 y0 x1 y1  x3y3z2 x4y4z1 x6y5z0 x5y6s0  y2 x2 y3 x4",
    },
    {
        "x0 x1 x2 y1 y0 y2 x3 y4  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y6 x6 s0y7 s1y8",
        "   x0 x1 x2 y0 y1 y2 x3  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y4 x6 s0y6 s1y7",
        "      x0 x1 y0 y1 y2 x2  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y3 x4 s0y6 s1y7",
        "         x0 y0 x1 x2 y1  x3y3z2 x4y4z1 x6y5s1 x5y6z0  y2 x3 y4   s0y6",
        "            x0 y0 x1 y1  x3y3z1 x4y4z0 x6y5s1 x5y6s0  y2 x2 y3   x4",
    },
    {
        "x0 x1 x2 y1 y0 y2 x3 y4  x3y3z2 x4y4z1 x6y5z0 x5y6z3  y6 s0y7 s1y8 s2y9",
        "   x0 x1 x2 y0 y1 y2 x3  x3y3z2 x4y4z1 x6y5z0 x5y6z3  y4 s0y6 s1y7 s2y8",
        "      x0 x1 y0 y1 y2 x2  x3y3z2 x4y4z1 x6y5z0 x5y6s2  y3 x4   s0y6 s1y7",
        "         x0 y0 x1 x2 y1  x3y3z1 x4y4z0 x6y5s2 x5y6s1  y2 x3   y4   s0y6",
        "            x0 y0 x1 y1  x3y3z1 x4y4z0 x6y5s2 x5y6s1  x2 y2   x3   s0y6",
    },
};

static const char *const depth_equation[4][ELEMENT_SIZES] = {
    {
        "x0 y0 x1 y1 x2 y2 x3 y4  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y6 x6 y7 x7",
        "   x0 y0 x1 y1 x2 y2 x3  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y4 x6 y6 x7",
        "      x0 y0 x1 y1 x2 y2  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y3 x4 y6 x6",
        "         x0 y0 x1 y1 x2  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y2 x3 y4 x6",
        "            x0 y0 x1 y1  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y2 x2 y3 x4",
    },
    {
        "s0 x0 y0 x1 y1 x2 y2 x3  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y4 y6 x6 y7",
        "   s0 x0 y0 x1 y1 x2 y2  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y3 x4 y6 x6",
        "      s0 x0 y0 x1 y1 x2  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y3 x4 y6 y2y7",
        "         s0 x0 y0 x1 y1  x3y3z3 x4y4z2 x6y5z1 x5y6z0  x2 y3 x4 y2y6",
        "            s0 x0 y0 x1  x3y3z2 x4y4z1 x6y5z0 x5y6y2  y1 x3 y4 x2y6",
    },
    {
        "s0 s1 x0 y0 x1 y1 x2 y2  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y3 x4 y6   x6",
        "   s0 s1 x0 y0 x1 y1 x2  x3y3z3 x4y4z2 x6y5z1 x5y6z0  x3 y4 x6   y2y6",
        "      s0 s1 x0 y0 x1 y1  x3y3z3 x4y4z2 x6y5z1 x5y6z0  y3 x4 y2y6 x2y7",
        "         s0 s1 x0 y0 x1  x3y3z2 x4y4z1 x6y5y2 x5y6z0  y3 x4 y1y6 x2y7",
        "            s0 s1 x0 y0  x3y3z1 x4y4z0 x6y5y2 x5y6x1  y3 x4 y1y6 x2y7",
    },
    {
        "s0 s1 s2 x0 y0 x1 y1 x2  x3y3z2 x4y4z1 x6y5z0 x5y6z3  y3 x4   y6   y2y7",
        "   s0 s1 s2 x0 y0 x1 y1  x3y3z2 x4y4z1 x6y5z0 x5y6z3  y3 x4   y2y6 x2y7",
        "      s0 s1 s2 x0 y0 x1  x3y3z2 x4y4z1 x6y5z0 x5y6y2  x3 y4   x2y6 y1y7",
        "         s0 s1 s2 x0 y0  x3y3z1 x4y4z0 x6y5y2 x5y6x1  y3 x4   y1y6 x2y7",
        "            s0 s1 s2 x0  x3y3z1 x4y4z0 x6y5y0 x5y6x1  x3 y1y6 x2y7 y2y8",
    },
};

/* For each address bit, the bits of each coordinate that are XORed into it. */
struct equation {
    uint16_t terms[ORDER_BITS][AXIS_COUNT];
};

static struct equation parse_equation(const char *text, uint32_t first_bit) {
    static const char axis_names[] = "xyzs";
    struct equation equation = {0};
    for (uint32_t bit = first_bit; *text != '\0'; bit++) {
        for (text += strspn(text, " "); *text != ' ' && *text != '\0'; text += 2)
            equation.terms[bit][strchr(axis_names, text[0]) - axis_names] |= 1U << (text[1] - '0');
    }
    return equation;
}

static void mix_bit(struct equation *equation, uint32_t into, uint32_t from) {
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        equation->terms[into][axis] ^= equation->terms[from][axis];
}

/* The lowest pipe bit takes the highest bits of the order, and so on inwards. */
static void mix_pipes(struct equation *equation, const struct mode *mode, bool thick) {
    const uint32_t taken = thick ? 2 : 1;
    for (uint32_t pipe = 0; pipe < PIPE_BITS; pipe++) {
        const uint32_t first = MICRO_BITS + PIPE_BITS + (taken * (PIPE_BITS - 1 - pipe));
        for (uint32_t from = first; from < first + taken; from++) {
            if (mode->mixing == MIX_ALL || from < mode->log2_block_bytes)
                mix_bit(equation, MICRO_BITS + pipe, from);
        }
        if (mode->mixing == MIX_ALL && !thick)
            equation->terms[MICRO_BITS + pipe][AXIS_Z] = 1U << (PIPE_BITS - 1 - pipe);
    }
}

/* How far the first `bits` address bits of an order reach along each axis. */
static void measure_order(const struct equation *order, uint32_t bits, uint8_t log2_extent[3]) {
    for (uint32_t bit = 0; bit < bits; bit++) {
        for (int axis = AXIS_X; axis <= AXIS_Z; axis++)
            log2_extent[axis] += order->terms[bit][axis] != 0;
    }
}

bool swizzle_exists(uint32_t mode_number, bool volume, uint32_t log2_element_bytes,
                    uint32_t log2_samples) {
    if (mode_number >= SWIZZLE_MODE_COUNT || log2_element_bytes >= ELEMENT_SIZES)
        return false;
    const struct mode *mode = &modes[mode_number];
    if (mode->family == FAMILY_NONE || log2_samples > 3)
        return false;
    if (log2_samples > 0)
        return !volume && (mode->family == FAMILY_DEPTH || mode->family == FAMILY_RENDER);
    if (volume && mode->family == FAMILY_DISPLAY)
        return mode == &modes[SWIZZLE_64KB_D_X];
    return !volume || mode->log2_block_bytes > MICRO_BITS;
}

static struct equation mode_equation(const struct mode *mode, bool thick, uint32_t size,
                                     uint32_t log2_samples) {
    if (mode->family == FAMILY_RENDER)
        return parse_equation(render_equation[log2_samples][size], size);
    if (mode->family == FAMILY_DEPTH)
        return parse_equation(depth_equation[log2_samples][size], size);
    if (mode->family == FAMILY_DISPLAY && thick)
        return parse_equation(display_volume_equation[size], size);

    const char *const *flat_order = mode->family == FAMILY_DISPLAY ? display_order : standard_order;
    struct equation equation = parse_equation((thick ? volume_order : flat_order)[size], size);
    if (mode->mixing != MIX_NONE)
        mix_pipes(&equation, mode, thick);
    return equation;
}

bool swizzle_describe(uint32_t mode_number, bool volume, uint32_t log2_element_bytes,
                      uint32_t log2_samples, struct swizzle *swizzle) {
    if (!swizzle_exists(mode_number, volume, log2_element_bytes, log2_samples))
        return false;

    const struct mode *mode = &modes[mode_number];
    const bool thick =
        volume && (mode->family == FAMILY_STANDARD || mode->family == FAMILY_DISPLAY);
    *swizzle = (struct swizzle){
        .log2_block_bytes = mode->log2_block_bytes,
        .thick = thick,
        .xors_base = mode->mixing != MIX_NONE,
    };

    /* All families have the standard blocks' shape. Samples halve the width, then the height. */
    const struct equation order = parse_equation(
        (thick ? volume_order : standard_order)[log2_element_bytes], log2_element_bytes);
    measure_order(&order, MICRO_BITS, swizzle->log2_micro);
    measure_order(&order, mode->log2_block_bytes, swizzle->log2_block);
    swizzle->log2_block[AXIS_X] -= (log2_samples + 1) / 2;
    swizzle->log2_block[AXIS_Y] -= log2_samples / 2;

    const struct equation equation = mode_equation(mode, thick, log2_element_bytes, log2_samples);
    for (uint32_t bit = 0; bit < mode->log2_block_bytes; bit++) {
        for (int axis = 0; axis < AXIS_COUNT; axis++) {
            for (int i = 0; i < SWIZZLE_COORDINATE_BITS; i++)
                swizzle->flips[axis][i] |= ((equation.terms[bit][axis] >> i) & 1U) << bit;
        }
    }
    return true;
}

uint32_t swizzle_offset(const struct swizzle *swizzle, enum axis axis, uint32_t coordinate) {
    uint32_t offset = 0;
    for (int i = 0; i < SWIZZLE_COORDINATE_BITS; i++)
        offset ^= (coordinate >> i) & 1U ? swizzle->flips[axis][i] : 0;
    return offset;
}
