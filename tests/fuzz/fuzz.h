/* A fuzz target is a C file here that defines this function, and aborts on a wrong result. */
#ifndef AGATE_TESTS_FUZZ_H
#define AGATE_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(int condition, const char *claim) {
    if (!condition) {
        fprintf(stderr, "broken: %s\n", claim);
        abort();
    }
}

#endif
