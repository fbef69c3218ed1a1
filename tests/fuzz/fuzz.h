/* A fuzz target is a C file here that defines this function, and aborts on a wrong result. */
#ifndef AGATE_TESTS_FUZZ_H
#define AGATE_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "agate/agate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(int condition, const char *claim) {
    if (!condition) {
        fprintf(stderr, "broken: %s\n", claim);
        abort();
    }
}

/* A folder that lasts as long as the process, and is then removed with all that it holds. */
const char *fuzz_folder(void);

/* Writes the one scratch file in that folder, and returns its path. */
const char *fuzz_file(const void *bytes, size_t size);

/* Silent, and quick to call work hung. Make one for each input, so that a finding repeats. */
agate_device *fuzz_device(void);

/* Gives what the target returns: -1, which keeps the input out of the corpus, if its work is still
 * running. The driver cannot stop a dispatch of billions of threads. */
int fuzz_end_device(agate_device *device);

#endif
