/* The thread that notices a hang: a command buffer has started, and nothing moves. Work that has
 * not started may be waiting, quite properly, for the program to signal a semaphore. */
#include <signal.h>
#include <time.h>

#include "layer/recorder/recorder.h"

enum {
    LOOKS_A_SECOND = 20,
    SECOND = 1000 * 1000 * 1000
};

/* Returns whether anything is running; `progress` changes whenever the GPU gets further. */
static bool look(const struct device *device, uint64_t *progress) {
    const struct settings *settings = &device->settings;
    bool running = settings->injection && device->submitted >= settings->injected_submit;
    *progress = device->retired << 32;
    const struct submit *submit;
    TAILQ_FOREACH(submit, &device->pending, link) {
        for (uint32_t i = 0; i < submit->log_count; i++) {
            const struct log *log = submit->logs[i];
            uint32_t finished = log_finished_commands(device, log, VK_NULL_HANDLE);
            running |= log_started(device, log) && finished < log->count;
            *progress += finished;
        }
    }
    return running;
}

static void sleep_one_look(struct device *device) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_nsec += SECOND / LOOKS_A_SECOND;
    time.tv_sec += time.tv_nsec / SECOND;
    time.tv_nsec %= SECOND;
    pthread_cond_timedwait(&device->wake_watchdog, &device->lock, &time);
}

/* It counts looks rather than time, so that a process held in a debugger does not seem hung. */
static void *watch(void *argument) {
    struct device *device = argument;
    uint64_t before = 0, now, looks = 0;
    pthread_mutex_lock(&device->lock);
    while (device->watching && !device->lost) {
        if (submits_retire(device) == VK_ERROR_DEVICE_LOST)
            report_failure(device, FAILURE_LOSS, "vkGetFenceStatus");
        looks = look(device, &now) && now == before ? looks + 1 : 0;
        before = now;
        if ((double)looks > device->settings.timeout * LOOKS_A_SECOND)
            report_failure(device, FAILURE_HANG, NULL);
        sleep_one_look(device);
    }
    pthread_mutex_unlock(&device->lock);
    return NULL;
}

bool watchdog_start(struct device *device) {
    if (device->settings.timeout == 0)
        return true;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&device->wake_watchdog, &monotonic);
    pthread_condattr_destroy(&monotonic);
    /* The program's signals are for its own threads. */
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_mutex_lock(&device->lock);
    device->watching = pthread_create(&device->watchdog, NULL, watch, device) == 0;
    pthread_mutex_unlock(&device->lock);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return device->watching;
}

void watchdog_stop(struct device *device) {
    if (!device->watching)
        return;
    pthread_mutex_lock(&device->lock);
    device->watching = false;
    pthread_cond_signal(&device->wake_watchdog);
    pthread_mutex_unlock(&device->lock);
    pthread_join(device->watchdog, NULL);
    pthread_cond_destroy(&device->wake_watchdog);
}
