/* The words in which the GPU counts finished commands. */
#include <stdlib.h>

#include "layer/recorder/recorder.h"

enum {
    WORD_COUNT = 1 << 16,
    WORDS_SIZE = WORD_COUNT * sizeof(uint32_t),
};

static VkResult create_buffer(struct device *device, const VkDeviceCreateInfo *info) {
    uint32_t families[LAYER_COUNT(device->families)], count = 0;
    for (uint32_t family = 0; family < device->family_count; family++) {
        bool used = false;
        for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
            used |= info->pQueueCreateInfos[i].queueFamilyIndex == family;
        if (used)
            families[count++] = family;
    }
    VkBufferCreateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = WORDS_SIZE,
        .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode = count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = count,
        .pQueueFamilyIndices = families,
    };
    return device->CreateBuffer(device->base.handle, &buffer, NULL, &device->words_buffer);
}

/* Vulkan promises every buffer a coherent type, and lists plainer types first. */
static VkResult allocate_memory(struct device *device) {
    const VkMemoryPropertyFlags mapped =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties types;
    device->GetBufferMemoryRequirements(device->base.handle, device->words_buffer, &needs);
    device->base.instance->GetPhysicalDeviceMemoryProperties(device->base.physical, &types);
    for (uint32_t type = 0; type < types.memoryTypeCount; type++) {
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size,
                                     type};
        if (needs.memoryTypeBits >> type & 1 &&
            (types.memoryTypes[type].propertyFlags & mapped) == mapped)
            return device->AllocateMemory(device->base.handle, &info, NULL, &device->words_memory);
    }
    return VK_ERROR_INITIALIZATION_FAILED;
}

VkResult breadcrumbs_create(struct device *device, const VkDeviceCreateInfo *info) {
    VkDevice handle = device->base.handle;
    device->free_words = calloc(WORD_COUNT, sizeof *device->free_words);
    if (!device->free_words)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (int32_t word = WORD_COUNT; word--;)
        breadcrumb_return(device, word);
    VkResult result = create_buffer(device, info);
    if (result == VK_SUCCESS)
        result = allocate_memory(device);
    if (result == VK_SUCCESS)
        result = device->BindBufferMemory(handle, device->words_buffer, device->words_memory, 0);
    if (result == VK_SUCCESS)
        result = device->MapMemory(handle, device->words_memory, 0, WORDS_SIZE, 0,
                                   (void **)&device->words);
    return result;
}

void breadcrumbs_destroy(struct device *device) {
    device->DestroyBuffer(device->base.handle, device->words_buffer, NULL);
    device->FreeMemory(device->base.handle, device->words_memory, NULL);
    free(device->free_words);
}

int32_t breadcrumb_take(struct device *device) {
    pthread_mutex_lock(&device->lock);
    int32_t word =
        device->free_word_count ? device->free_words[--device->free_word_count] : NO_WORD;
    pthread_mutex_unlock(&device->lock);
    return word;
}

void breadcrumb_return(struct device *device, int32_t word) {
    pthread_mutex_lock(&device->lock);
    if (word != NO_WORD)
        device->free_words[device->free_word_count++] = word;
    pthread_mutex_unlock(&device->lock);
}

/* Without the first barrier a fill overtakes a hung draw. Without the second, the next command
 * could lose the device before the fill lands. */
static void fill(const struct device *device, VkCommandBuffer commands, VkDeviceSize offset,
                 uint32_t value) {
    VkBufferMemoryBarrier word = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .buffer = device->words_buffer,
        .offset = offset,
        .size = sizeof value,
    };
    device->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                               VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 1, &word, 0, NULL);
    device->CmdFillBuffer(commands, device->words_buffer, offset, sizeof value, value);
    word.dstAccessMask = VK_ACCESS_HOST_READ_BIT;
    device->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                               VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0,
                               0, NULL, 1, &word, 0, NULL);
}

bool breadcrumb_write(struct device *device, VkCommandBuffer commands, const struct log *log,
                      bool in_pass) {
    if (log->word == NO_WORD)
        return false;
    VkDeviceSize offset = (VkDeviceSize)log->word * sizeof(uint32_t);
    uint32_t value = log->count + 1;
    if (device->has_checkpoints)
        device->CmdSetCheckpointNV(commands, (void *)((uintptr_t)log->word << 32 | value));
    if (!in_pass)
        fill(device, commands, offset, value);
    else if (device->has_markers)
        device->CmdWriteBufferMarkerAMD(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                        device->words_buffer, offset, value);
    return !in_pass || device->has_markers;
}

bool log_started(const struct device *device, const struct log *log) {
    return log->word != NO_WORD && device->words[log->word];
}

uint32_t log_finished_commands(const struct device *device, const struct log *log, VkQueue queue) {
    if (!log_started(device, log))
        return 0;
    uint32_t value = device->words[log->word];
    VkCheckpointDataNV points[8];
    uint32_t count = queue && device->has_checkpoints ? LAYER_COUNT(points) : 0;
    for (uint32_t i = 0; i < count; i++)
        points[i] = (VkCheckpointDataNV){.sType = VK_STRUCTURE_TYPE_CHECKPOINT_DATA_NV};
    if (count)
        device->GetQueueCheckpointDataNV(queue, &count, points);
    for (uint32_t i = 0; i < count; i++) {
        uintptr_t marker = (uintptr_t)points[i].pCheckpointMarker;
        if (points[i].stage == VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT &&
            marker >> 32 == (uintptr_t)log->word && (uint32_t)marker > value)
            value = (uint32_t)marker;
    }
    return value - 1 < log->count ? value - 1 : log->count;
}
