/* How long batches take on the GPU. */
#include "runtime/vulkan/batches.h"

static uint32_t first_query(uint64_t serial) {
    return serial % BATCH_COUNT * STOPWATCH_MARKS;
}

bool stopwatch_create(agate_device *device) {
    const struct vulkan *vk = &device->vk;
    VkQueryPool *pool = &device->recorder.batches->stopwatch;
    if (!vk->timestamp_bits)
        return true;
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = BATCH_COUNT * STOPWATCH_MARKS};
    if (!vulkan_check(device, vk->CreateQueryPool(vk->device, &info, NULL, pool),
                      "creating a query pool"))
        return false;
    VULKAN_NAME(device, QUERY_POOL, *pool, "batch times");
    vk->ResetQueryPool(vk->device, *pool, 0, info.queryCount);
    return true;
}

void stopwatch_mark(agate_device *device, VkCommandBuffer commands, enum stopwatch_mark mark) {
    VkQueryPool pool = device->recorder.batches->stopwatch;
    if (pool)
        device->vk.CmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, pool,
                                      first_query(device->recorder.serial) + mark);
}

void stopwatch_read(agate_device *device, uint64_t serial) {
    const struct vulkan *vk = &device->vk;
    const struct batches *batches = device->recorder.batches;
    if (!batches->stopwatch)
        return;
    uint32_t first =
        batches->ring[serial % BATCH_COUNT].had_prologue ? STOPWATCH_PROLOGUE : STOPWATCH_COMMANDS;
    uint64_t ticks[STOPWATCH_MARKS];
    uint32_t count = STOPWATCH_MARKS - first;
    if (vk->GetQueryPoolResults(vk->device, batches->stopwatch, first_query(serial) + first, count,
                                count * sizeof *ticks, ticks + first, sizeof *ticks,
                                VK_QUERY_RESULT_64_BIT) == VK_SUCCESS) {
        uint64_t taken =
            (ticks[STOPWATCH_END] - ticks[first]) & UINT64_MAX >> (64 - vk->timestamp_bits);
        device->recorder.gpu_time +=
            (uint64_t)((double)taken * vk->properties.limits.timestampPeriod);
    }
    vk->ResetQueryPool(vk->device, batches->stopwatch, first_query(serial), STOPWATCH_MARKS);
}
