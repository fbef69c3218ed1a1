/* What RADV makes of one job: its PM4, shaders and descriptors, at their addresses. The workload's
 * data is not in it, so it is small, and runs on a machine that has no Mesa.
 *
 * The file is the header, then the stored bytes of each region. It is a product of one build. */
#ifndef AGATE_BENCH_RECORDING_H
#define AGATE_BENCH_RECORDING_H

#include <stdio.h>

#include "agate/agate.h"
#include "workloads.h"

enum {
    RECORDING_MAX_REGIONS = 64,
    RECORDING_MAX_BUFFERS = 16
};

struct region {
    uint64_t address;
    uint64_t size;
    uint64_t stored; /* The bytes after these are zero. */
};

struct recording {
    uint64_t host_address;
    uint64_t host_bytes;
    double tick_nanoseconds;
    uint32_t region_count;
    uint32_t buffer_count;
    struct region regions[RECORDING_MAX_REGIONS];
    agate_command_buffer buffers[RECORDING_MAX_BUFFERS];
};

struct recording_name {
    const char *folder;
    const struct workload *workload;
    uint32_t side;
    uint32_t wave_size;
};

/* `contents` has a pointer for each region. */
void recording_save(const struct recording_name *name, const struct recording *recording,
                    const void *const *contents);

/* Maps and fills the device's memory. */
struct recording recording_load(const struct recording_name *name, agate_device *device);

#endif
