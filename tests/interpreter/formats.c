/* Buffer formats. Normalised numbers are converted by way of a float, and a missing channel is 0.
 */
#include "tests/interpreter/real.h"

typedef enum numeric {
    UNORM,
    SNORM,
    USCALED,
    SSCALED,
    UINT,
    SINT,
    FLOAT
} numeric;

typedef struct layout {
    unsigned first_format;
    numeric first_numeric;
    unsigned widths[4]; /* From x, which is in the lowest bits. */
} layout;

static const layout layouts[] = {
    {0, UNORM, {0}},
    {1, UNORM, {8}},
    {7, UNORM, {16}},
    {14, UNORM, {8, 8}},
    {20, UINT, {32}},
    {23, UNORM, {16, 16}},
    {30, UNORM, {11, 11, 10}},
    {37, UNORM, {10, 11, 11}},
    {44, UNORM, {2, 10, 10, 10}},
    {50, UNORM, {10, 10, 10, 2}},
    {56, UNORM, {8, 8, 8, 8}},
    {62, UINT, {32, 32}},
    {65, UNORM, {16, 16, 16, 16}},
    {72, UINT, {32, 32, 32}},
    {75, UINT, {32, 32, 32, 32}},
};

static const layout *layout_of(unsigned format) {
    const layout *found = layouts + sizeof layouts / sizeof *layouts - 1;
    while (found->first_format > format)
        found--;
    return found;
}

unsigned format_bytes(unsigned format) {
    const unsigned *widths = layout_of(format)->widths;
    return (widths[0] + widths[1] + widths[2] + widths[3]) / 8;
}

static number_type integer_type(numeric kind, unsigned width) {
    return (number_type){kind == SNORM || kind == SSCALED || kind == SINT ? 'i' : 'u', width};
}

/* The 10- and 11-bit floats are halves with no sign and a shorter fraction. */
static float_format stored_float(unsigned width) {
    return width >= 16 ? plain_format(width)
                       : (float_format){.bits = width + 1,
                                        .fraction_bits = width - 5,
                                        .bias = 15,
                                        .rounding = TOWARD_ZERO};
}

static uint64_t unpack(uint64_t stored, numeric kind, unsigned width, float_format to) {
    number_type type = integer_type(kind, width);
    real value = (real)as_integer(stored, type);
    switch (kind) {
    case UNORM:
    case SNORM: return from_real((float)fmaxl(value / (real)saturate(INT64_MAX, type), -1), to);
    case USCALED:
    case SSCALED: return from_real(value, to);
    case FLOAT: return width == to.bits ? stored : convert_float(stored, stored_float(width), to);
    default: return saturate(as_integer(stored, type), integer_type(kind, to.bits));
    }
}

static uint64_t pack(uint64_t value, numeric kind, unsigned width, float_format from) {
    number_type type = integer_type(kind, width);
    real number = to_real(value, from);
    if (kind == UINT || kind == SINT)
        return saturate(as_integer(value, integer_type(kind, from.bits)), type);
    if (kind == FLOAT && width < 16)
        return isnan(number)     ? low_bits(UINT64_MAX, width)
               : signbit(number) ? 0
                                 : from_real(number, stored_float(width));
    if (kind == FLOAT)
        return width == from.bits ? value : convert_float(value, from, stored_float(width));
    if (isnan(number))
        return 0;
    if (kind == UNORM || kind == SNORM)
        return saturate((integer)nearbyintf((float)fminl(fmaxl(number, -1), 1) *
                                            (float)saturate(INT64_MAX, type)),
                        type);
    return saturate((integer)fminl(fmaxl(number, -0x1p40L), 0x1p40L), type);
}

/* A component's place in the registers: D16 forms pack two to a register. */
static unsigned component_bit(const wave *w, unsigned component) {
    return mentions(w, "d16_hi") ? 16 : component * (mentions(w, "d16") ? 16 : 32);
}

void transfer_formatted(wave *w, const access *place, unsigned format, unsigned selectors,
                        unsigned lane) {
    const layout *shape = layout_of(format);
    numeric kind = shape->first_numeric + (format - shape->first_format);
    float_format in_register = plain_format(mentions(w, "d16") ? 16 : 32);
    unsigned count = (unsigned)strlen(strrchr(w->info->name, '_') + 1);
    bool loads = w->info->dst != ISA_NONE;
    /* By selector: zero, one, two that are reserved, then x, y, z and w. */
    uint64_t values[8] = {0, kind == UINT || kind == SINT ? 1 : from_real(1, in_register)};

    for (unsigned i = 0, low = 0; i < 4 && shape->widths[i]; low += shape->widths[i++]) {
        unsigned width = shape->widths[i];
        unsigned bytes = (low % 8 + width + 7) / 8;
        uint64_t stored = access_load(place, low / 8, bytes);
        values[4 + i] = unpack(low_bits(stored >> low % 8, width), kind, width, in_register);
        if (loads)
            continue;
        unsigned bit = component_bit(w, i);
        uint64_t given =
            i < count
                ? read_operand(w, w->instruction.memory.data + bit / 32, ISA_B32, lane) >> bit % 32
                : 0;
        stored &= ~(low_bits(UINT64_MAX, width) << low % 8);
        access_store(place, low / 8, bytes,
                     stored | pack(low_bits(given, in_register.bits), kind, width, in_register)
                                  << low % 8);
    }
    for (unsigned i = 0; loads && i < count; i++) {
        unsigned bit = component_bit(w, i);
        unsigned dst = w->instruction.dst + bit / 32;
        uint64_t mask = low_bits(UINT64_MAX, in_register.bits) << bit % 32;
        uint64_t kept = read_operand(w, dst, ISA_B32, lane) & ~mask;
        write_operand(w, dst, ISA_B32, lane,
                      kept | (values[selectors >> 3 * i & 7] << bit % 32 & mask));
    }
}
