/* Following submits, noticing a lost device, and pretending to lose one. */
#include <stdlib.h>

#include "layer/recorder/recorder.h"

enum {
    SETTLE_NANOSECONDS = 500 * 1000 * 1000
};

static VkResult notice(struct device *device, VkResult result, const char *where) {
    if (result == VK_ERROR_DEVICE_LOST)
        report_failure(device, FAILURE_LOSS, where);
    return result;
}

static void free_submit(struct device *device, struct submit *submit) {
    TAILQ_REMOVE(&device->pending, submit, link);
    for (uint32_t i = 0; i < submit->log_count; i++) {
        submit->logs[i]->submits--;
        object_release(device, submit->logs[i]);
    }
    device->DestroyFence(device->base.handle, submit->fence, NULL);
    free(submit);
}

VkResult submits_retire(struct device *device) {
    for (struct submit *submit = TAILQ_FIRST(&device->pending), *next; submit; submit = next) {
        next = TAILQ_NEXT(submit, link);
        VkResult result = submit->fence ? device->GetFenceStatus(device->base.handle, submit->fence)
                                        : VK_NOT_READY;
        if (result < VK_SUCCESS)
            return result;
        if (result == VK_SUCCESS) {
            free_submit(device, submit);
            device->retired++;
        }
    }
    return VK_SUCCESS;
}

/* Our fences signal a little after the program's. */
static void settle(struct device *device) {
    const struct submit *submit;
    TAILQ_FOREACH(submit, &device->pending, link) {
        if (submit->fence && device->WaitForFences(device->base.handle, 1, &submit->fence, VK_TRUE,
                                                   SETTLE_NANOSECONDS) != VK_SUCCESS)
            break;
    }
    submits_retire(device);
}

void submits_destroy(struct device *device) {
    settle(device);
    while (!TAILQ_EMPTY(&device->pending))
        free_submit(device, TAILQ_FIRST(&device->pending));
}

static struct submit *new_submit(VkQueue queue, size_t buffer_count) {
    struct submit *submit = calloc(1, sizeof *submit + buffer_count * sizeof(struct log *));
    if (submit)
        submit->queue = queue;
    return submit;
}

static void add_buffer(struct device *device, struct submit *submit, VkCommandBuffer commands) {
    struct log *log = command_buffer_log(device, commands);
    if (log && log->count)
        submit->logs[submit->log_count++] = object_hold(log);
}

static void list_as_pending(struct device *device, struct submit *submit) {
    for (uint32_t i = 0; i < submit->log_count; i++) {
        struct log *log = submit->logs[i];
        if (log->word != NO_WORD && (!log->simultaneous || !log->submits))
            device->words[log->word] = 0;
        log->submits++;
    }
    TAILQ_INSERT_TAIL(&device->pending, submit, link);
}

/* Returns whether the driver is to have the submit; if not, `result` is the program's answer. */
static bool begin_submit(struct device *device, struct submit *submit, const char *where,
                         VkResult *result) {
    const struct settings *settings = &device->settings;
    pthread_mutex_lock(&device->lock);
    submit->number = ++device->submitted;
    bool injected = settings->injection && submit->number >= settings->injected_submit;
    if (injected)
        settle(device);
    else
        notice(device, submits_retire(device), where);
    list_as_pending(device, submit);
    if (injected && settings->injection == INJECT_LOSS)
        report_failure(device, FAILURE_INJECTED_LOSS, where);
    bool lost = device->lost;
    if (lost)
        free_submit(device, submit);
    pthread_mutex_unlock(&device->lock);
    *result = lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    return !lost && !injected;
}

/* An empty submit signals its fence when all before it on the queue have finished. */
static VkResult end_submit(struct device *device, struct submit *submit, const char *where,
                           VkResult result) {
    VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence = VK_NULL_HANDLE;
    VkResult followed = result;
    if (followed == VK_SUCCESS)
        followed = device->CreateFence(device->base.handle, &info, NULL, &fence);
    if (followed == VK_SUCCESS)
        followed = device->QueueSubmit(submit->queue, 0, NULL, fence);
    notice(device, followed, where);
    pthread_mutex_lock(&device->lock);
    submit->fence = fence;
    if (followed != VK_SUCCESS)
        free_submit(device, submit);
    pthread_mutex_unlock(&device->lock);
    return result;
}

static VkResult hook_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                                 VkFence fence) {
    struct device *device = layer_device_of(queue);
    size_t buffers = 0;
    for (uint32_t i = 0; i < count; i++)
        buffers += infos[i].commandBufferCount;
    struct submit *submit = new_submit(queue, buffers);
    if (!submit)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < infos[i].commandBufferCount; k++)
            add_buffer(device, submit, infos[i].pCommandBuffers[k]);
    VkResult result;
    if (!begin_submit(device, submit, "vkQueueSubmit", &result))
        return result;
    return end_submit(device, submit, "vkQueueSubmit",
                      device->QueueSubmit(queue, count, infos, fence));
}

static VkResult hook_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos,
                                  VkFence fence) {
    struct device *device = layer_device_of(queue);
    size_t buffers = 0;
    for (uint32_t i = 0; i < count; i++)
        buffers += infos[i].commandBufferInfoCount;
    struct submit *submit = new_submit(queue, buffers);
    if (!submit)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < infos[i].commandBufferInfoCount; k++)
            add_buffer(device, submit, infos[i].pCommandBufferInfos[k].commandBuffer);
    VkResult result;
    if (!begin_submit(device, submit, "vkQueueSubmit2", &result))
        return result;
    PFN_vkQueueSubmit2 next =
        device->QueueSubmit2KHR ? device->QueueSubmit2KHR : device->QueueSubmit2;
    return end_submit(device, submit, "vkQueueSubmit2", next(queue, count, infos, fence));
}

#define hook_QueueSubmit2KHR hook_QueueSubmit2

#define WAIT(name, parameters, arguments)                          \
    static VkResult hook_##name parameters {                       \
        struct device *device = layer_device_of(owner);            \
        if (device->lost)                                          \
            return VK_ERROR_DEVICE_LOST;                           \
        return notice(device, device->name arguments, "vk" #name); \
    }
WAITS(WAIT)

const struct layer_hook submit_hooks[] = {SUBMIT_FUNCTIONS(LAYER_HOOK) WAITS(RECORDER_ROW_HOOK){0}};
