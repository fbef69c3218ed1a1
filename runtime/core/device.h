/* The device: what every part of the runtime hangs from.
 *
 * One recursive lock guards all of it. Internal functions expect it held unless they say otherwise.
 * Those that return bool have called device_fail before they return false, again unless they say
 * otherwise. */
#ifndef AGATE_CORE_DEVICE_H
#define AGATE_CORE_DEVICE_H

#include <pthread.h>
#include <stdatomic.h>

#include "agate/agate.h"
#include "runtime/vulkan/context.h"
#include "runtime/vulkan/recorder.h"

struct agate_device {
    agate_device_options options; /* With defaults filled in; it owns the strings. */
    pthread_mutex_t lock;

    pthread_mutex_t failure_lock; /* Guards the two errors alone, so any thread may fail. */
    atomic_bool failed;
    agate_error failure;
    struct json_t *findings; /* Of `failure`. */
    char *report;            /* The same as text, once `published`. */
    atomic_bool published;
    atomic_int crash_signal; /* That of a driver's thread. */
    /* What that thread was building ahead, if anything. */
    const struct work *_Atomic crashed_build;
    bool gpu_at_fault; /* The failure came from running work, not from parsing it. */
    agate_error validation_error;
    bool abandoned; /* Hung or lost: waiting for the Vulkan device or destroying it could block. */

    uint64_t uploaded_bytes; /* By the mirror. */
    uint64_t read_back_bytes;
    atomic_uint_fast64_t module_words; /* Of all SPIR-V that guest pipelines were made from. */
    uint64_t upload_nanoseconds;

    struct vulkan vk;
    struct recorder recorder;
    struct guest_memory *memory;
    struct work_log *work;
    struct journal *journal;
    struct capture_writer *capture; /* That of `capture_path`, until it is finished. */
    bool recording;                 /* Its first frame has come. */
    bool has_drawn;
    uint64_t frames;
    struct image_cache *images;
    struct scheduler *scheduler;
    const struct work *origin; /* The packet that the device's thread is running, or NULL. */
};

/* A device with its options and nothing else, which has failed if they are bad. */
agate_device *device_allocate(const agate_device_options *options);

void device_lock(agate_device *device);
void device_unlock(agate_device *device);

/* These need no lock. */

/* Whether this thread holds the lock of any device. */
bool device_lock_is_ours(void);

void device_log(agate_device *device, agate_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Keeps the first failure; from then on nothing more is sent to the GPU. Returns false, so that a
 * failure is one statement. */
bool device_fail(agate_device *device, agate_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* While this thread speculates, on work that may never run, its calls of device_fail do nothing. */
void device_speculate(bool speculating);

/* Work goes on, but the device's status becomes AGATE_WRONG_RESULT. `label` may be NULL. */
void device_note_validation_error(agate_device *device, const char *id, const char *label,
                                  const char *message);

static inline bool device_failed(const agate_device *device) {
    return atomic_load(&device->failed);
}

/* Monotonic. */
uint64_t clock_nanoseconds(void);

/* That far from now on the same clock, for a timed wait. */
struct timespec clock_deadline(uint64_t nanoseconds);

#endif
