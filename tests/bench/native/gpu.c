#include "gpu.h"

#include <string.h>

#include "process.h"

enum {
    MAX_DEVICES = 32
};

void gpu_check(VkResult result, const char *call) {
    if (result < VK_SUCCESS)
        die("%s gave %d", call, result);
}

static void choose_device(struct gpu *gpu, VkInstance instance, const char *description) {
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, devices));
    for (uint32_t i = 0; i < count; i++) {
        gpu->physical = devices[i];
        vkGetPhysicalDeviceProperties(gpu->physical, &gpu->properties);
        if (description == NULL || strstr(description, gpu->properties.deviceName) != NULL)
            return;
    }
    die("there is no Vulkan device for %s", description ? description : "the recording");
}

void gpu_open(struct gpu *gpu, const char *description) {
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    choose_device(gpu, instance, description);

    VkPhysicalDeviceVulkan13Features features13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .synchronization2 = true,
        .dynamicRendering = true,
    };
    const VkPhysicalDeviceVulkan12Features features12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &features13,
        .bufferDeviceAddress = true,
    };
    const VkPhysicalDeviceFeatures features = {.shaderInt64 = true};
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = &features12,
                                     .pEnabledFeatures = &features,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue};
    CHECK(vkCreateDevice(gpu->physical, &info, NULL, &gpu->device));
    vkGetDeviceQueue(gpu->device, 0, 0, &gpu->queue);
}

static VkDeviceMemory allocate(struct gpu *gpu, const VkMemoryRequirements *needs,
                               VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &types);
    uint32_t type = 0;
    while (!(needs->memoryTypeBits >> type & 1) ||
           (types.memoryTypes[type].propertyFlags & wanted) != wanted) {
        if (++type == types.memoryTypeCount)
            die("the device has no memory with the properties 0x%x", wanted);
    }
    const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                             .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs->size,
                                       type};
    VkDeviceMemory memory;
    gpu->allocating = true;
    CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
    gpu->allocating = false;
    return memory;
}

VkBuffer gpu_buffer(struct gpu *gpu, VkDeviceSize size, VkBufferUsageFlags usage, void **mapped) {
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = usage | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    const VkMemoryPropertyFlags host = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                       VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                       VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    VkBuffer buffer;
    VkMemoryRequirements needs;
    CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer));
    vkGetBufferMemoryRequirements(gpu->device, buffer, &needs);
    VkDeviceMemory memory =
        allocate(gpu, &needs, mapped ? host : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    CHECK(vkBindBufferMemory(gpu->device, buffer, memory, 0));
    if (mapped)
        CHECK(vkMapMemory(gpu->device, memory, 0, VK_WHOLE_SIZE, 0, mapped));
    return buffer;
}

struct gpu_image gpu_image(struct gpu *gpu, uint32_t side, VkFormat format,
                           VkImageUsageFlags usage) {
    const bool depth = usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {side, side, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = 1,
        .usage = usage,
    };
    struct gpu_image made = {
        .range = {depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkMemoryRequirements needs;
    CHECK(vkCreateImage(gpu->device, &info, NULL, &made.image));
    vkGetImageMemoryRequirements(gpu->device, made.image, &needs);
    CHECK(vkBindImageMemory(gpu->device, made.image,
                            allocate(gpu, &needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
    const VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = made.image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = format,
        .subresourceRange = made.range,
    };
    CHECK(vkCreateImageView(gpu->device, &view, NULL, &made.view));
    return made;
}
