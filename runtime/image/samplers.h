/* Guest sampler descriptors as Vulkan samplers in the heap. */
#ifndef AGATE_IMAGE_SAMPLERS_H
#define AGATE_IMAGE_SAMPLERS_H

#include "runtime/core/device.h"

enum {
    SAMPLER_BUCKETS = 1024
};

struct samplers {
    struct sampler *buckets[SAMPLER_BUCKETS];
};

bool samplers_find(agate_device *device, const agate_resource *resource, uint32_t *index);

/* Destroys all samplers. No unfinished work may use them. */
void samplers_clear(agate_device *device);

/* Starts afresh, waiting for the GPU, if few more samplers would fit. */
bool samplers_trim(agate_device *device);

#endif
