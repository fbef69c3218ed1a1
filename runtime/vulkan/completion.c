/* Waiting for batches, and what happens when they finish or do not. */
#include <string.h>

#include "runtime/core/crash.h"
#include "runtime/core/work.h"
#include "runtime/vulkan/batches.h"

enum {
    LOOK_NANOSECONDS = 20 * 1000 * 1000,
    /* How long guest loops get to notice the abort word. */
    STOP_NANOSECONDS = 1000 * 1000 * 1000,
};

bool deferred_push(agate_device *device, struct deferred_queue *queue, struct deferred call) {
    if (queue->first > queue->calls.count / 2) {
        queue->calls.count -= queue->first;
        memmove(queue->calls.items, queue->calls.items + queue->first,
                queue->calls.count * sizeof call);
        queue->first = 0;
    }
    struct deferred *slot = ARRAY_PUSH(device, queue->calls);
    if (slot)
        *slot = call;
    return slot;
}

void deferred_run(agate_device *device, struct deferred_queue *queue, uint64_t serial) {
    while (queue->first < queue->calls.count && queue->calls.items[queue->first].serial <= serial) {
        struct deferred next = queue->calls.items[queue->first++];
        next.call(device, next.context);
    }
}

void recorder_on_done(agate_device *device, recorder_callback *done, void *context) {
    struct deferred call = {recorder_last_used(device), done, context};
    if (!deferred_push(device, &device->recorder.batches->on_done, call))
        done(device, context);
}

static VkResult wait_for_timeline(agate_device *device, uint64_t serial, uint64_t nanoseconds) {
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &device->recorder.batches->timeline,
                                .pValues = &serial};
    return device->vk.WaitSemaphores(device->vk.device, &info, nanoseconds);
}

/* Tells guest loops to stop. If the device stays busy even so, nothing may wait for it again. */
static void stop_all_work(agate_device *device) {
    work_abort(device);
    if (wait_for_timeline(device, device->recorder.serial - 1, STOP_NANOSECONDS) != VK_SUCCESS)
        device->abandoned = true;
}

static void look_at_timeline(agate_device *device) {
    struct recorder *recorder = &device->recorder;
    struct batches *batches = recorder->batches;
    uint64_t reached = 0;
    VkResult result =
        device->vk.GetSemaphoreCounterValue(device->vk.device, batches->timeline, &reached);
    /* Some drivers show a lost device as a timeline that has jumped to its end. */
    if (result == VK_SUCCESS && reached >= recorder->serial)
        result = VK_ERROR_DEVICE_LOST;
    if (!vulkan_check(device, result, "reading the timeline"))
        return;
    /* A fault record is whole only when no shader can still be writing it. */
    bool faulted = work_has_fault(device);
    if (faulted && reached + 1 < recorder->serial)
        reached = recorder->completed;
    if (reached > recorder->completed) {
        if (!work_retire(device, reached, faulted))
            return;
        while (recorder->completed < reached)
            stopwatch_read(device, ++recorder->completed);
        watchdog_restart(&batches->watchdog);
    } else if (watchdog_expired(device, &batches->watchdog)) {
        stop_all_work(device);
        work_report_hang(device);
    }
}

static bool make_progress(agate_device *device, VkResult waited) {
    struct recorder *recorder = &device->recorder;
    if (waited != VK_TIMEOUT)
        vulkan_check(device, waited, "waiting for work");
    if (recorder_busy(recorder) || atomic_load(&device->crashed_build))
        crash_check(device);
    if (!device_failed(device) && recorder_busy(recorder))
        look_at_timeline(device);
    deferred_run(device, &recorder->batches->on_done,
                 device_failed(device) ? UINT64_MAX : recorder->completed);
    return !device_failed(device);
}

/* With a fault pending nothing completes until everything has. */
static uint64_t next_to_wait_for(const agate_device *device) {
    return work_has_fault(device) ? device->recorder.serial - 1 : device->recorder.completed + 1;
}

bool recorder_wait(agate_device *device, uint64_t serial) {
    struct recorder *recorder = &device->recorder;
    if (serial >= recorder->serial) {
        recorder_flush(device);
        serial = recorder->serial - 1;
    }
    VkResult waited = VK_SUCCESS;
    while (make_progress(device, waited) && recorder->completed < serial) {
        uint64_t start = clock_nanoseconds();
        waited = wait_for_timeline(device, next_to_wait_for(device), LOOK_NANOSECONDS);
        recorder->waited += clock_nanoseconds() - start;
    }
    return !device_failed(device);
}

void recorder_poll(agate_device *device, uint64_t nanoseconds) {
    device_lock(device);
    bool busy = recorder_busy(&device->recorder) && !device_failed(device);
    uint64_t serial = next_to_wait_for(device);
    device_unlock(device);
    VkResult waited = VK_SUCCESS;
    if (busy)
        waited = wait_for_timeline(device, serial, min_u64(nanoseconds, LOOK_NANOSECONDS));
    device_lock(device);
    make_progress(device, waited);
    device_unlock(device);
}

void recorder_drain(agate_device *device) {
    if (!device->recorder.serial || recorder_wait(device, device->recorder.serial))
        return;
    if (!device->abandoned && recorder_busy(&device->recorder))
        stop_all_work(device);
}
