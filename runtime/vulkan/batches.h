/* What the files of the recorder share. */
#ifndef AGATE_VULKAN_BATCHES_H
#define AGATE_VULKAN_BATCHES_H

#include "runtime/core/array.h"
#include "runtime/core/device.h"

enum {
    BATCH_COUNT = 8
};

struct batch {
    VkCommandPool pool;
    VkCommandBuffer prologue;
    VkCommandBuffer commands;
    bool had_prologue; /* When it was submitted. */
};

struct deferred {
    uint64_t serial;
    recorder_callback *call;
    void *context;
};

/* In the order of their serials. */
struct deferred_queue {
    ARRAY(struct deferred) calls;
    size_t first;
};

struct watchdog {
    uint64_t counted;   /* Nanoseconds that the oldest unfinished batch has surely run. */
    uint64_t waited;    /* Nanoseconds that it has been watched. */
    uint64_t last_look; /* The time. */
    uint64_t last_beat; /* The time at which a guest loop was last seen running. */
};

struct batches {
    VkSemaphore timeline;
    struct batch ring[BATCH_COUNT]; /* By serial. */
    bool has_prologue;
    bool has_commands;
    struct deferred_queue on_done;
    struct watchdog watchdog;
    VkQueryPool stopwatch; /* Null if the device has no timestamps. */
};

bool deferred_push(agate_device *device, struct deferred_queue *queue, struct deferred call);

/* Makes the calls up to that serial. */
void deferred_run(agate_device *device, struct deferred_queue *queue, uint64_t serial);

bool transients_create(agate_device *device);
void transients_destroy(agate_device *device);

/* Times batches on the GPU. */
enum stopwatch_mark {
    STOPWATCH_PROLOGUE,
    STOPWATCH_COMMANDS,
    STOPWATCH_END,
    STOPWATCH_MARKS
};
bool stopwatch_create(agate_device *device);
void stopwatch_mark(agate_device *device, VkCommandBuffer commands, enum stopwatch_mark mark);

/* Adds a batch that has finished to `gpu_time`. */
void stopwatch_read(agate_device *device, uint64_t serial);

/* A new batch has become the oldest unfinished one. */
void watchdog_restart(struct watchdog *watchdog);

/* Call often while that batch is unfinished. True when it has run out of time. */
bool watchdog_expired(agate_device *device, struct watchdog *watchdog);

#endif
