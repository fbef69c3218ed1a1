/* The one stream of Vulkan commands, cut into batches that a timeline semaphore numbers.
 *
 * Every batch starts with a full barrier and ends with one that makes its writes visible to the
 * host. Any call into guest memory or the image cache may end rendering or flush, so prepare all
 * that a command needs first, then fetch the command buffer and bind. */
#ifndef AGATE_VULKAN_RECORDER_H
#define AGATE_VULKAN_RECORDER_H

#include "runtime/vulkan/allocator.h"

typedef void recorder_callback(agate_device *device, void *context);

struct recorder {
    uint64_t serial;    /* Of the batch being recorded, from 1. */
    uint64_t completed; /* Batches up to this one have finished and their callbacks have run. */
    uint64_t barriers;  /* Grows with every full barrier and every batch. */
    uint64_t bindings;  /* Grows when pipelines, sets and dynamic state must be bound again. */
    uint64_t waited;    /* Nanoseconds spent in recorder_wait. */
    uint64_t gpu_time;  /* Nanoseconds that finished batches took. */
    bool rendering;
    /* If set, called while rendering is still open, to end queries. */
    void (*before_end_rendering)(agate_device *device, VkCommandBuffer commands);
    struct batches *batches;
    struct transients *transients;
};

bool recorder_create(agate_device *device);

/* Ending takes three steps. The first leaves the GPU idle or the device abandoned, and the second
 * makes every call that recorder_release has put off. */
void recorder_drain(agate_device *device);
void recorder_release_all(agate_device *device);
void recorder_destroy(agate_device *device);

/* ---- Commands. After a failure these still take commands, which never run. ---- */

/* The command buffer, outside rendering. */
VkCommandBuffer recorder_commands(agate_device *device);

/* The same, for the runtime's own shaders: it notes that the caller will disturb the bindings. */
VkCommandBuffer recorder_helper_commands(agate_device *device);

/* The command buffer, leaving rendering as it is. */
VkCommandBuffer recorder_current(agate_device *device);

/* Commands that run before all others of this batch, with a full barrier after them. */
VkCommandBuffer recorder_prologue(agate_device *device);

/* Ends any rendering first. It adds no barrier. */
VkCommandBuffer recorder_begin_rendering(agate_device *device, const VkRenderingInfo *info);
void recorder_end_rendering(agate_device *device);

/* All earlier commands and writes before all later ones; ends rendering. */
void recorder_barrier(agate_device *device);

/* A full barrier that also changes the layout of a whole image. */
void recorder_image_barrier(agate_device *device, VkImage image, VkImageAspectFlags aspects,
                            VkImageLayout from, VkImageLayout to);

/* No flush may come between the two. They do nothing unless `vk.labels`. */
void recorder_begin_label(agate_device *device, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void recorder_end_label(agate_device *device);

/* ---- Lifetimes ---- */

/* Space that lasts, across flushes, until the work recorded before the next recorder_checkpoint has
 * finished and its callbacks have run. `alignment` is a power of two up to 4 KiB. The buffer goes
 * on for at least RECORDER_SLACK bytes after the space, so a uniform binding of that fixed size
 * fits. Buffers of requests up to 1 MiB live as long as the device. */
enum {
    RECORDER_SLACK = 4096
};
bool recorder_allocate(agate_device *device, enum memory_kind kind, VkDeviceSize size,
                       VkDeviceSize alignment, struct gpu_range *range);

/* Space for one copy that is recorded before anything else happens. It may flush and wait, and the
 * space lasts until the callbacks of the copy's batch have run. */
enum {
    RECORDER_LARGEST_STAGE = 1 << 20
};
bool recorder_stage(agate_device *device, enum memory_kind kind, VkDeviceSize size,
                    struct gpu_range *range);

/* Calls `release` at the time when space allocated now would be reclaimed. */
void recorder_release(agate_device *device, recorder_callback *release, void *context);

/* These take the object over and zero the caller's. */
void recorder_release_buffer(agate_device *device, struct gpu_buffer *buffer);
void recorder_release_image(agate_device *device, struct gpu_image *image);

/* Call between draws and dispatches, holding no space that is yet to be used. Reclaims space, and
 * flushes when the batch has grown large. Cheap. */
void recorder_checkpoint(agate_device *device);

/* ---- Running ---- */

/* Calls `done`, in order and under the lock, on whichever thread sees that everything recorded so
 * far has finished, or that the device has failed. It must not record, flush or wait; in guest
 * memory it may use memory_store alone. */
void recorder_on_done(agate_device *device, recorder_callback *done, void *context);

/* Submits what has been recorded, if anything has. */
bool recorder_flush(agate_device *device);

/* Waits for a batch, flushing if it is the current one, and runs callbacks. The watchdog bounds it.
 * False if the device has failed, for any reason. */
bool recorder_wait(agate_device *device, uint64_t serial);

/* The newest batch that holds a command. */
uint64_t recorder_last_used(const agate_device *device);

/* Whether submitted batches are unfinished. */
static inline bool recorder_busy(const struct recorder *recorder) {
    return recorder->completed + 1 < recorder->serial;
}

/* Call WITHOUT the lock. Waits up to `nanoseconds` for the oldest unfinished batch, then takes the
 * lock to run callbacks and the watchdog. */
void recorder_poll(agate_device *device, uint64_t nanoseconds);

#endif
