/* The lock, the log and the first failure. */
#include "runtime/core/device.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "runtime/core/report.h"

static _Thread_local unsigned lock_depth;

void device_lock(agate_device *device) {
    pthread_mutex_lock(&device->lock);
    lock_depth++;
}

void device_unlock(agate_device *device) {
    lock_depth--;
    pthread_mutex_unlock(&device->lock);
}

bool device_lock_is_ours(void) {
    return lock_depth;
}

uint64_t clock_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

struct timespec clock_deadline(uint64_t nanoseconds) {
    uint64_t wake = clock_nanoseconds() + nanoseconds;
    return (struct timespec){(time_t)(wake / 1000000000), (long)(wake % 1000000000)};
}

void device_log(agate_device *device, agate_log_level level, const char *format, ...) {
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    if (device->options.log)
        device->options.log(device->options.log_context, level, message);
    else
        fprintf(stderr, "agate: %s\n", message);
    free(message);
}

void device_note_validation_error(agate_device *device, const char *id, const char *label,
                                  const char *message) {
    device_log(device, AGATE_LOG_ERROR, "validation: %s%s%s: %s", id, label ? " in " : "",
               label ? label : "", message);
    pthread_mutex_lock(&device->failure_lock);
    if (device->validation_error.status == AGATE_OK)
        agate_fail(&device->validation_error, AGATE_WRONG_RESULT, "validation reported %s", id);
    pthread_mutex_unlock(&device->failure_lock);
}

agate_status agate_device_status(agate_device *device, agate_error *error) {
    bool failed = device_failed(device);
    if (failed)
        report_publish(device);
    pthread_mutex_lock(&device->failure_lock);
    const agate_error *first = failed ? &device->failure : &device->validation_error;
    agate_status status = first->status;
    if (error && status != AGATE_OK)
        *error = *first;
    pthread_mutex_unlock(&device->failure_lock);
    return status;
}

const char *agate_device_name(const agate_device *device) {
    return device->vk.name;
}
