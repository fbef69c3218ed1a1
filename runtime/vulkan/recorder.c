/* Recording and submitting batches. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/core/work.h"
#include "runtime/vulkan/batches.h"

#define ALL_ACCESS (VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT)

static const VkMemoryBarrier2 full_barrier = {
    .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
    .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
    .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
    .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
    .dstAccessMask = ALL_ACCESS,
};

static const VkMemoryBarrier2 host_barrier = {
    .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
    .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
    .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
    .dstStageMask = VK_PIPELINE_STAGE_2_HOST_BIT,
    .dstAccessMask = VK_ACCESS_2_HOST_READ_BIT | VK_ACCESS_2_HOST_WRITE_BIT,
};

static struct batch *current_batch(const agate_device *device) {
    return &device->recorder.batches->ring[device->recorder.serial % BATCH_COUNT];
}

uint64_t recorder_last_used(const agate_device *device) {
    const struct batches *batches = device->recorder.batches;
    return device->recorder.serial - !(batches->has_commands || batches->has_prologue);
}

static void emit_barrier(agate_device *device, VkCommandBuffer commands,
                         const VkMemoryBarrier2 *memory, const VkImageMemoryBarrier2 *image) {
    VkDependencyInfo info = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                             .memoryBarrierCount = 1,
                             .pMemoryBarriers = memory,
                             .imageMemoryBarrierCount = image ? 1 : 0,
                             .pImageMemoryBarriers = image};
    device->vk.CmdPipelineBarrier2(commands, &info);
}

static bool begin_commands(agate_device *device, VkCommandBuffer commands) {
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (!vulkan_check(device, device->vk.BeginCommandBuffer(commands, &info),
                      "beginning a command buffer"))
        return false;
    emit_barrier(device, commands, &full_barrier, NULL);
    stopwatch_mark(device, commands,
                   commands == current_batch(device)->prologue ? STOPWATCH_PROLOGUE
                                                               : STOPWATCH_COMMANDS);
    return true;
}

static bool begin_batch(agate_device *device) {
    struct recorder *recorder = &device->recorder;
    recorder->serial++;
    recorder->barriers++;
    recorder->bindings++;
    recorder->batches->has_commands = recorder->batches->has_prologue = false;
    struct batch *batch = current_batch(device);
    return vulkan_check(device, device->vk.ResetCommandPool(device->vk.device, batch->pool, 0),
                        "resetting a command pool") &&
           begin_commands(device, batch->commands);
}

static bool create_batch(agate_device *device, struct batch *batch) {
    struct vulkan *vk = &device->vk;
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                    .queueFamilyIndex = vk->queue_family};
    if (!vulkan_check(device, vk->CreateCommandPool(vk->device, &pool, NULL, &batch->pool),
                      "creating a command pool"))
        return false;
    VkCommandBuffer buffers[2];
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = batch->pool,
                                        .commandBufferCount = COUNT_OF(buffers)};
    if (!vulkan_check(device, vk->AllocateCommandBuffers(vk->device, &info, buffers),
                      "allocating command buffers"))
        return false;
    batch->prologue = buffers[0];
    batch->commands = buffers[1];
    VULKAN_NAME(device, COMMAND_POOL, batch->pool, "batch");
    VULKAN_NAME(device, COMMAND_BUFFER, batch->prologue, "uploads");
    VULKAN_NAME(device, COMMAND_BUFFER, batch->commands, "guest work");
    return true;
}

bool recorder_create(agate_device *device) {
    struct vulkan *vk = &device->vk;
    struct batches *batches = device->recorder.batches = device_calloc(device, 1, sizeof *batches);
    if (!batches)
        return false;
    VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    if (!vulkan_check(device, vk->CreateSemaphore(vk->device, &info, NULL, &batches->timeline),
                      "creating the timeline semaphore"))
        return false;
    VULKAN_NAME(device, SEMAPHORE, batches->timeline, "finished batches");
    for (size_t i = 0; i < BATCH_COUNT; i++)
        if (!create_batch(device, &batches->ring[i]))
            return false;
    return transients_create(device) && stopwatch_create(device) && begin_batch(device);
}

void recorder_destroy(agate_device *device) {
    struct batches *batches = device->recorder.batches;
    if (!batches)
        return;
    for (size_t i = 0; i < BATCH_COUNT; i++)
        device->vk.DestroyCommandPool(device->vk.device, batches->ring[i].pool, NULL);
    transients_destroy(device);
    device->vk.DestroyQueryPool(device->vk.device, batches->stopwatch, NULL);
    device->vk.DestroySemaphore(device->vk.device, batches->timeline, NULL);
    free(batches->on_done.calls.items);
    free(batches);
    device->recorder.batches = NULL;
}

VkCommandBuffer recorder_current(agate_device *device) {
    device->recorder.batches->has_commands = true;
    return current_batch(device)->commands;
}

VkCommandBuffer recorder_commands(agate_device *device) {
    recorder_end_rendering(device);
    return recorder_current(device);
}

VkCommandBuffer recorder_helper_commands(agate_device *device) {
    device->recorder.bindings++;
    return recorder_commands(device);
}

VkCommandBuffer recorder_prologue(agate_device *device) {
    struct batches *batches = device->recorder.batches;
    VkCommandBuffer prologue = current_batch(device)->prologue;
    if (!batches->has_prologue && !begin_commands(device, prologue))
        return recorder_commands(device);
    batches->has_prologue = true;
    return prologue;
}

VkCommandBuffer recorder_begin_rendering(agate_device *device, const VkRenderingInfo *info) {
    VkCommandBuffer commands = recorder_commands(device);
    device->vk.CmdBeginRendering(commands, info);
    device->recorder.rendering = true;
    return commands;
}

void recorder_end_rendering(agate_device *device) {
    struct recorder *recorder = &device->recorder;
    if (!recorder->rendering)
        return;
    VkCommandBuffer commands = current_batch(device)->commands;
    if (recorder->before_end_rendering)
        recorder->before_end_rendering(device, commands);
    device->vk.CmdEndRendering(commands);
    recorder->rendering = false;
}

static void barrier(agate_device *device, const VkImageMemoryBarrier2 *image) {
    VkCommandBuffer commands = recorder_commands(device);
    emit_barrier(device, commands, &full_barrier, image);
    device->recorder.barriers++;
    work_leave_breadcrumb(device, commands);
}

void recorder_barrier(agate_device *device) {
    if (device->recorder.batches->has_commands)
        barrier(device, NULL);
    else
        device->recorder.barriers++;
}

void recorder_image_barrier(agate_device *device, VkImage image, VkImageAspectFlags aspects,
                            VkImageLayout from, VkImageLayout to) {
    VkImageMemoryBarrier2 transition = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
        .srcStageMask = full_barrier.srcStageMask,
        .srcAccessMask = full_barrier.srcAccessMask,
        .dstStageMask = full_barrier.dstStageMask,
        .dstAccessMask = full_barrier.dstAccessMask,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = {aspects, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS},
    };
    barrier(device, &transition);
}

void recorder_begin_label(agate_device *device, const char *format, ...) {
    if (!device->vk.labels)
        return;
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                  .pLabelName = text};
    device->vk.CmdBeginDebugUtilsLabelEXT(recorder_current(device), &label);
}

void recorder_end_label(agate_device *device) {
    if (device->vk.labels)
        device->vk.CmdEndDebugUtilsLabelEXT(recorder_current(device));
}

static bool submit(agate_device *device) {
    struct vulkan *vk = &device->vk;
    struct batches *batches = device->recorder.batches;
    emit_barrier(device, recorder_commands(device), &host_barrier, NULL);
    struct batch *batch = current_batch(device);
    stopwatch_mark(device, batch->commands, STOPWATCH_END);
    batch->had_prologue = batches->has_prologue;
    VkCommandBufferSubmitInfo buffers[] = {
        {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = batch->prologue},
        {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = batch->commands},
    };
    uint32_t first = batches->has_prologue ? 0 : 1;
    for (uint32_t i = first; i < COUNT_OF(buffers); i++)
        if (!vulkan_check(device, vk->EndCommandBuffer(buffers[i].commandBuffer),
                          "ending a command buffer"))
            return false;
    VkSemaphoreSubmitInfo signal = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                    .semaphore = batches->timeline,
                                    .value = device->recorder.serial,
                                    .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    VkSubmitInfo2 info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                          .commandBufferInfoCount = COUNT_OF(buffers) - first,
                          .pCommandBufferInfos = &buffers[first],
                          .signalSemaphoreInfoCount = 1,
                          .pSignalSemaphoreInfos = &signal};
    if (!recorder_busy(&device->recorder))
        watchdog_restart(&batches->watchdog);
    return vulkan_check(device, vk->QueueSubmit2(vk->queue, 1, &info, VK_NULL_HANDLE),
                        "submitting work");
}

bool recorder_flush(agate_device *device) {
    struct recorder *recorder = &device->recorder;
    if (recorder_last_used(device) == recorder->serial) {
        /* The next batch takes over a slot of the ring, which must be free first. */
        uint64_t next = recorder->serial + 1;
        if (recorder_wait(device, next > BATCH_COUNT ? next - BATCH_COUNT : 0)) {
            submit(device);
            begin_batch(device);
        }
    }
    return recorder_wait(device, recorder->completed);
}
