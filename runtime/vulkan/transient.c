/* Space and objects that live until the GPU has finished with them. */
#include <stdlib.h>

#include "runtime/vulkan/batches.h"

enum {
    SLAB_SIZE = 4 << 20,
    LARGEST_IN_SLAB = 1 << 20,
    /* A batch is flushed when it holds this much, and waited for at four times that. */
    BATCH_BYTES = 64 << 20,
    BYTES_IN_FLIGHT = 4 * BATCH_BYTES,
    STAGING_SLABS = 16,
};

struct slab {
    struct slab *next;
    struct pool *pool;
    struct gpu_buffer buffer;
};

struct pool {
    struct slab *open;
    VkDeviceSize used;
    struct slab *spare;
};

/* Staging goes round a fixed ring, so copying gigabytes takes no more than the ring. */
struct staging {
    struct gpu_buffer slabs[STAGING_SLABS];
    uint64_t last_use[STAGING_SLABS];
    size_t open;
    VkDeviceSize used;
};

struct transients {
    struct pool pools[MEMORY_KIND_COUNT];
    struct staging staging[MEMORY_KIND_COUNT];
    ARRAY(struct deferred) released; /* Since the last checkpoint. */
    struct deferred_queue retiring;
    uint64_t counted_serial;
    VkDeviceSize batch_bytes;
    VkDeviceSize unwaited_bytes;
};

static const char *const names[MEMORY_KIND_COUNT] = {"scratch", "upload", "constants", "readback"};

bool transients_create(agate_device *device) {
    device->recorder.transients = device_calloc(device, 1, sizeof(struct transients));
    return device->recorder.transients;
}

static void destroy_slabs(agate_device *device, struct slab *slab) {
    while (slab) {
        struct slab *next = slab->next;
        gpu_buffer_destroy(device, &slab->buffer);
        free(slab);
        slab = next;
    }
}

static void retire_released(agate_device *device, uint64_t serial) {
    struct transients *transients = device->recorder.transients;
    for (size_t i = 0; i < transients->released.count; i++) {
        transients->released.items[i].serial = serial;
        deferred_push(device, &transients->retiring, transients->released.items[i]);
    }
    transients->released.count = 0;
}

void recorder_release_all(agate_device *device) {
    if (!device->recorder.transients)
        return;
    retire_released(device, UINT64_MAX);
    deferred_run(device, &device->recorder.transients->retiring, UINT64_MAX);
}

void transients_destroy(agate_device *device) {
    struct transients *transients = device->recorder.transients;
    if (!transients)
        return;
    recorder_release_all(device);
    for (size_t kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
        destroy_slabs(device, transients->pools[kind].open);
        destroy_slabs(device, transients->pools[kind].spare);
        for (size_t i = 0; i < STAGING_SLABS; i++)
            gpu_buffer_destroy(device, &transients->staging[kind].slabs[i]);
    }
    free(transients->released.items);
    free(transients->retiring.calls.items);
    free(transients);
    device->recorder.transients = NULL;
}

void recorder_release(agate_device *device, recorder_callback *release, void *context) {
    struct deferred *call = ARRAY_PUSH(device, device->recorder.transients->released);
    if (call)
        *call = (struct deferred){.call = release, .context = context};
}

static void count_bytes(agate_device *device, VkDeviceSize size) {
    struct transients *transients = device->recorder.transients;
    if (transients->counted_serial != device->recorder.serial)
        transients->batch_bytes = 0;
    if (!recorder_busy(&device->recorder))
        transients->unwaited_bytes = transients->batch_bytes;
    transients->counted_serial = device->recorder.serial;
    transients->batch_bytes += size;
    transients->unwaited_bytes += size;
}

static void destroy_buffer(agate_device *device, void *buffer) {
    gpu_buffer_destroy(device, buffer);
    free(buffer);
}

static void destroy_image(agate_device *device, void *image) {
    gpu_image_destroy(device, image);
    free(image);
}

void recorder_release_buffer(agate_device *device, struct gpu_buffer *buffer) {
    struct gpu_buffer *kept = device_calloc(device, 1, sizeof *kept);
    if (!kept)
        return;
    *kept = *buffer;
    *buffer = (struct gpu_buffer){0};
    count_bytes(device, kept->size);
    recorder_release(device, destroy_buffer, kept);
}

void recorder_release_image(agate_device *device, struct gpu_image *image) {
    struct gpu_image *kept = device_calloc(device, 1, sizeof *kept);
    if (!kept)
        return;
    *kept = *image;
    *image = (struct gpu_image){0};
    count_bytes(device, kept->allocation.size);
    recorder_release(device, destroy_image, kept);
}

static void recycle(agate_device *device, void *context) {
    (void)device;
    struct slab *slab = context;
    slab->next = slab->pool->spare;
    slab->pool->spare = slab;
}

static bool open_slab(agate_device *device, enum memory_kind kind) {
    struct pool *pool = &device->recorder.transients->pools[kind];
    struct slab *slab = pool->spare;
    if (slab) {
        pool->spare = slab->next;
    } else {
        slab = device_calloc(device, 1, sizeof *slab);
        if (!slab || !gpu_buffer_create(device, kind, SLAB_SIZE + RECORDER_SLACK, names[kind],
                                        &slab->buffer)) {
            free(slab);
            return false;
        }
    }
    if (pool->open) {
        count_bytes(device, SLAB_SIZE);
        recorder_release(device, recycle, pool->open);
    }
    slab->pool = pool;
    slab->next = NULL;
    pool->open = slab;
    pool->used = 0;
    return true;
}

bool recorder_allocate(agate_device *device, enum memory_kind kind, VkDeviceSize size,
                       VkDeviceSize alignment, struct gpu_range *range) {
    if (size > LARGEST_IN_SLAB) {
        struct gpu_buffer buffer;
        if (!gpu_buffer_create(device, kind, size + RECORDER_SLACK, names[kind], &buffer))
            return false;
        *range = gpu_buffer_at(&buffer, 0);
        recorder_release_buffer(device, &buffer);
        return true;
    }
    struct pool *pool = &device->recorder.transients->pools[kind];
    pool->used = align_up(pool->used, alignment);
    if ((!pool->open || pool->used + size > SLAB_SIZE) && !open_slab(device, kind))
        return false;
    *range = gpu_buffer_at(&pool->open->buffer, pool->used);
    pool->used += size;
    return true;
}

bool recorder_stage(agate_device *device, enum memory_kind kind, VkDeviceSize size,
                    struct gpu_range *range) {
    struct staging *staging = &device->recorder.transients->staging[kind];
    /* Starting over when all is idle keeps small programs in the first slab's first pages. */
    if (staging->last_use[staging->open] <= device->recorder.completed) {
        staging->open = 0;
        staging->used = 0;
    }
    if (staging->used + size > SLAB_SIZE) {
        staging->open = (staging->open + 1) % STAGING_SLABS;
        staging->used = 0;
        if (!recorder_wait(device, staging->last_use[staging->open]))
            return false;
    }
    struct gpu_buffer *slab = &staging->slabs[staging->open];
    if (!slab->buffer && !gpu_buffer_create(device, kind, SLAB_SIZE, "staging", slab))
        return false;
    *range = gpu_buffer_at(slab, staging->used);
    staging->used += align_up(size, 64);
    staging->last_use[staging->open] = device->recorder.serial;
    return true;
}

void recorder_checkpoint(agate_device *device) {
    struct recorder *recorder = &device->recorder;
    struct transients *transients = recorder->transients;
    if (transients->released.count) {
        retire_released(device, recorder_last_used(device));
        if (transients->unwaited_bytes > BYTES_IN_FLIGHT)
            recorder_wait(device, recorder->serial);
        else if (transients->counted_serial == recorder->serial &&
                 transients->batch_bytes > BATCH_BYTES)
            recorder_flush(device);
    }
    deferred_run(device, &transients->retiring, recorder->completed);
}
