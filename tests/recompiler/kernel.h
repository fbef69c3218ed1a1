/* Launching the compute programs of one assembled file, which has one every 256 bytes.
 *
 * s[0:1] points at the output and s[2:3] at the input. s4 and s5 are arguments, s6 the group. */
#ifndef AGATE_TESTS_KERNEL_H
#define AGATE_TESTS_KERNEL_H

#include "tests/queue/guest.h"

typedef struct launch {
    unsigned program;
    uint32_t threads;
    uint32_t groups; /* Zero means one. */
    uint64_t input;
    uint32_t arguments[2];
    bool wave64;
    uint32_t lds_bytes;
    uint64_t entry; /* If set, code that is in guest memory already, in place of `program`. */
} launch;

void load_kernels(const char *path);

/* Emits the dispatch, and returns its output buffer: 16 bytes for each thread. */
uint64_t dispatch(guest *g, launch work);

void expect_ramp(guest *g, uint64_t output, uint32_t count, uint32_t first, uint32_t step);

#endif
