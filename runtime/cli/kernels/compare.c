/* Comparing a buffer with what a case expects of it. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "kernels/case_file.h"

enum {
    SHOWN_DIFFERENCES = 4
};

static uint64_t masked_element(const case_argument *argument, const uint8_t *bytes, size_t offset,
                               size_t size) {
    uint64_t element = 0;
    for (size_t i = offset + size; i-- > offset;)
        element = element << 8 |
                  (bytes[i] & (i < argument->mask.size ? argument->mask.bytes[i] : UINT8_MAX));
    return element;
}

static bool floats_match(uint64_t a, uint64_t b, size_t bytes, uint64_t ulp) {
    uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
    uint64_t infinity = bytes == 2 ? 0x7C00 : bytes == 4 ? 0x7F800000 : UINT64_C(0x7FF) << 52;
    uint64_t size_a = a & ~sign, size_b = b & ~sign;
    if (size_a > infinity || size_b > infinity)
        return size_a > infinity && size_b > infinity;
    /* The two zeros are one step apart, so that no allowance means the same bits. */
    if ((a ^ b) & sign)
        return size_a + size_b < ulp;
    return MAX(size_a, size_b) - MIN(size_a, size_b) <= ulp;
}

agate_status case_argument_check(const case_argument *argument, const uint8_t *actual,
                                 agate_error *error) {
    size_t step = argument->float_bytes ? argument->float_bytes : 4;
    size_t differences = 0;
    char shown[SHOWN_DIFFERENCES * 96] = "";
    int length = 0;
    for (size_t offset = 0; offset < argument->expect.size; offset += step) {
        size_t size = MIN(step, argument->expect.size - offset);
        uint64_t got = masked_element(argument, actual, offset, size);
        uint64_t want = masked_element(argument, argument->expect.bytes, offset, size);
        if (got == want ||
            (size == argument->float_bytes && floats_match(got, want, size, argument->ulp)))
            continue;
        if (differences++ < SHOWN_DIFFERENCES)
            length += snprintf(shown + length, sizeof shown - (size_t)length,
                               "\n    at byte %zu: got 0x%0*" PRIx64 ", expected 0x%0*" PRIx64,
                               offset, (int)size * 2, got, (int)size * 2, want);
    }
    if (differences == 0)
        return AGATE_OK;
    return agate_fail(error, AGATE_WRONG_RESULT, "%zu of %zu %zu-byte elements differ%s",
                      differences, howmany(argument->expect.size, step), step, shown);
}
