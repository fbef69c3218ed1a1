#include "likeness.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Whether each field is within 1/64 of its range, which is 4 steps of a byte. */
static bool channels_are_close(uint32_t a, uint32_t b, unsigned bits) {
    const uint32_t mask = (1u << bits) - 1;
    for (unsigned shift = 0; shift < 32; shift += bits) {
        int limit = 32 - shift < bits ? 0 : 1 << (bits - 6);
        if (abs((int)(a >> shift & mask) - (int)(b >> shift & mask)) > limit)
            return false;
    }
    return true;
}

/* Halves that are 16 steps apart differ by 1/64 at most. */
static bool halves_are_close(uint32_t a, uint32_t b) {
    return abs((int)(a & 0xFFFF) - (int)(b & 0xFFFF)) <= 16 &&
           abs((int)(a >> 16) - (int)(b >> 16)) <= 16;
}

/* Small integers read as denormals, and those of nearly all other words that hold counts, indices
 * or addresses as floats far from 1. None of them may differ. */
static bool floats_are_close(uint32_t a, uint32_t b) {
    float x, y;
    memcpy(&x, &a, sizeof x);
    memcpy(&y, &b, sizeof y);
    float size = fmaxf(fabsf(x), fabsf(y));
    return (a | b) << 1 == 0 ||
           (size > 0x1p-40f && size < 0x1p40f && fabsf(x - y) <= size * 0x1p-12f);
}

/* Pixels that were read back as floats keep the steps of their 8-bit target. */
static bool fractions_are_close(uint32_t a, uint32_t b) {
    float x, y;
    memcpy(&x, &a, sizeof x);
    memcpy(&y, &b, sizeof y);
    float size = fmaxf(fabsf(x), fabsf(y));
    return size > 0x1p-10f && size <= 1 && fabsf(x - y) <= 0x1p-6f;
}

static bool is_rounding(uint32_t a, uint32_t b, rounding allowed) {
    return (allowed >= ROUNDING_OF_FLOATS && floats_are_close(a, b)) ||
           (allowed == ROUNDING_OF_PIXELS &&
            (channels_are_close(a, b, 8) || channels_are_close(a, b, 10) ||
             halves_are_close(a, b) || fractions_are_close(a, b)));
}

size_t likeness_add(likeness *total, const uint32_t *recorded, const uint32_t *found, size_t count,
                    rounding allowed) {
    size_t first = count;
    total->checked += count;
    for (size_t i = 0; i < count; i++) {
        total->used += (recorded[i] | found[i]) != 0;
        if (recorded[i] == found[i])
            continue;
        bool rounded = is_rounding(recorded[i], found[i], allowed);
        *(rounded ? &total->rounded : &total->wrong) += 1;
        if (!rounded && first == count)
            first = i;
    }
    return first;
}

void likeness_merge(likeness *total, const likeness *part) {
    total->checked += part->checked;
    total->used += part->used;
    total->rounded += part->rounded;
    total->wrong += part->wrong;
}
