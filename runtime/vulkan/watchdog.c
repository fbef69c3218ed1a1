/* Deciding that a batch has hung.
 *
 * A GPU's driver compiles when a pipeline is made, so all the time that a batch takes there is
 * running time. Lavapipe compiles inside the batch, for tens of seconds if the shader is large. So
 * on a software device time counts only while a guest loop is seen polling the abort word, and
 * anything else is given as long as compiling all modules so far could take. */
#include "runtime/core/array.h"
#include "runtime/core/work.h"
#include "runtime/vulkan/batches.h"

enum {
    /* A longer gap between two looks says nothing of what happened in it. */
    LONGEST_STEP_NANOSECONDS = 500 * 1000 * 1000,
    /* Far slower than lavapipe is, and Agate's own helper shaders are in the least. */
    WORDS_COMPILED_A_SECOND = 50,
    LEAST_COMPILATION_SECONDS = 30,
    MOST_COMPILATION_SECONDS = 600,
};

static uint64_t compilation_seconds(const agate_device *device) {
    if (device->options.validate & AGATE_VALIDATE_GPU)
        return MOST_COMPILATION_SECONDS;
    return min_u64(LEAST_COMPILATION_SECONDS + device->module_words / WORDS_COMPILED_A_SECOND,
                   MOST_COMPILATION_SECONDS);
}

void watchdog_restart(struct watchdog *watchdog) {
    uint64_t now = clock_nanoseconds();
    *watchdog = (struct watchdog){.last_look = now, .last_beat = now};
}

bool watchdog_expired(agate_device *device, struct watchdog *watchdog) {
    uint64_t now = clock_nanoseconds();
    watchdog->waited += min_u64(now - watchdog->last_look, LONGEST_STEP_NANOSECONDS);
    watchdog->last_look = now;
    if (work_take_heartbeat(device)) {
        watchdog->counted += min_u64(now - watchdog->last_beat, LONGEST_STEP_NANOSECONDS);
        watchdog->last_beat = now;
    }
    double timeout = device->options.timeout_seconds;
    double waited = (double)watchdog->waited * 1e-9;
    if (device->vk.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
        return waited > timeout;
    return (double)watchdog->counted * 1e-9 > timeout ||
           waited > timeout + (double)compilation_seconds(device);
}
