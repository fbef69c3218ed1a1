/* Making and ending a device. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/core/array.h"
#include "runtime/core/crash.h"
#include "runtime/core/report.h"
#include "runtime/image/images.h"
#include "runtime/memory/memory.h"
#include "runtime/pm4/queue.h"
#include "runtime/record/journal.h"
#include "runtime/record/recording.h"
#include "runtime/vulkan/renderdoc.h"
#include "runtime/vulkan/workarounds.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 10,
    STRING_COUNT = 9,
};

struct strings {
    const char **each[STRING_COUNT];
};

static struct strings strings_of(agate_device_options *options) {
    return (struct strings){{&options->device, &options->skipped_workaround, &options->cache_folder,
                             &options->capture_path, &options->renderdoc_path,
                             &options->failure_folder, &options->dump_folder,
                             &options->replacement_folder, &options->export_folder}};
}

static bool adopt_options(agate_device *device, const agate_device_options *given) {
    const uint32_t all_modes = AGATE_VALIDATE_CORE | AGATE_VALIDATE_SYNC | AGATE_VALIDATE_GPU;
    agate_device_options *options = &device->options;
    if (given)
        *options = *given;
    struct strings strings = strings_of(options);
    for (size_t i = 0; i < STRING_COUNT; i++)
        if (*strings.each[i] && !(*strings.each[i] = strdup(*strings.each[i])))
            device_fail(device, AGATE_BAD_INPUT, "out of memory");
    if (options->validate & ~all_modes || (unsigned)options->memory > AGATE_MEMORY_MIRROR)
        return device_fail(device, AGATE_BAD_INPUT, "no such validation or memory mode");
    if (isnan(options->timeout_seconds) || options->timeout_seconds < 0)
        return device_fail(device, AGATE_BAD_INPUT, "the timeout is not a positive number");
    if (options->timeout_seconds == 0)
        options->timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    /* The cache holds shaders as they are by default, and one found there is not made again. */
    if (options->dump_folder || options->replacement_folder || options->no_guards) {
        free((void *)options->cache_folder);
        options->cache_folder = NULL;
    }
    struct stat folder;
    if (options->replacement_folder &&
        (stat(options->replacement_folder, &folder) != 0 || !S_ISDIR(folder.st_mode)))
        return device_fail(device, AGATE_BAD_INPUT, "%s: no such folder of shaders",
                           options->replacement_folder);
    if (options->skipped_workaround && !workarounds_exist(device, options->skipped_workaround))
        return false;
    options->debug_info |= options->validate || options->renderdoc_path;
    return !device_failed(device);
}

agate_device *device_allocate(const agate_device_options *options) {
    agate_device *device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&device->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    pthread_mutex_init(&device->failure_lock, NULL);
    adopt_options(device, options);
    return device;
}

static agate_status create(const agate_vulkan *program, const agate_device_options *options,
                           agate_device **device, agate_error *error) {
    *device = NULL;
    agate_device *made = device_allocate(options);
    if (!made)
        return agate_fail(error, AGATE_BAD_INPUT, "out of memory");
    device_lock(made);
    bool whole = !device_failed(made) && vulkan_create(made, program) && work_create(made) &&
                 recorder_create(made) && memory_create(made) && image_cache_create(made) &&
                 journal_create(made) && scheduler_create(made) && recording_create(made);
    if (whole && !made->options.renderdoc_waits)
        renderdoc_begin(made);
    device_unlock(made);
    if (whole) {
        crash_watch(made);
        *device = made;
        return AGATE_OK;
    }
    agate_status status = agate_device_status(made, error);
    agate_device_destroy(made);
    return status;
}

agate_status agate_device_create(const agate_device_options *options, agate_device **device,
                                 agate_error *error) {
    return create(NULL, options, device, error);
}

agate_status agate_vulkan_adopt_device(const agate_vulkan *vulkan,
                                       const agate_device_options *options, agate_device **device,
                                       agate_error *error) {
    return create(vulkan, options, device, error);
}

void agate_device_destroy(agate_device *device) {
    if (!device)
        return;
    scheduler_stop(device);
    device_lock(device);
    recorder_drain(device);
    agate_error error;
    if (!device_failed(device) && agate_finish_capture(device, &error))
        device_log(device, AGATE_LOG_ERROR, "%s", error.message);
    report_publish(device);
    renderdoc_end(device);
    device_unlock(device);
    /* The GPU may still be using any of it, and a driver's thread may still call the log. */
    if (device->abandoned)
        return;
    crash_unwatch(device);
    recorder_release_all(device);
    journal_destroy(device);
    scheduler_destroy(device);
    image_cache_destroy(device);
    memory_destroy(device);
    recorder_destroy(device);
    work_destroy(device);
    vulkan_destroy(device);
    struct strings strings = strings_of(&device->options);
    for (size_t i = 0; i < STRING_COUNT; i++)
        free((void *)*strings.each[i]);
    json_decref(device->findings);
    free(device->report);
    pthread_mutex_destroy(&device->failure_lock);
    pthread_mutex_destroy(&device->lock);
    free(device);
}
