/* One command buffer that does all of a workload, whichever driver is underneath: it loads the
 * source from the host buffer, repeats the work between timestamps, and saves those and the result.
 */
#ifndef AGATE_BENCH_JOB_H
#define AGATE_BENCH_JOB_H

#include "gpu.h"
#include "workloads.h"

struct job {
    VkCommandBuffer commands;
    uint8_t *host_bytes; /* As workload_layout says. */
    VkDeviceAddress host_address;
};

struct job job_create(struct gpu *gpu, const struct workload *workload, uint32_t side);

/* Submits it and waits. */
void job_run(const struct gpu *gpu, const struct job *job);

#endif
