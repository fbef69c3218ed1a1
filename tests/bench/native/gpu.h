/* A plain Vulkan device, and its buffers and images. They last as long as the process. */
#ifndef AGATE_BENCH_GPU_H
#define AGATE_BENCH_GPU_H

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

#define CHECK(call) gpu_check(call, #call)

void gpu_check(VkResult result, const char *call);

struct gpu {
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkDevice device;
    VkQueue queue; /* Of family 0, which has graphics and compute on every driver. */
    bool
        allocating; /* Inside vkAllocateMemory, so that a recorder can tell whose memory is made. */
};

/* Opens the first device whose name is part of `description`, or the first of all for NULL. */
void gpu_open(struct gpu *gpu, const char *description);

/* Device-local, unless `mapped` asks for the CPU's pointer. */
VkBuffer gpu_buffer(struct gpu *gpu, VkDeviceSize size, VkBufferUsageFlags usage, void **mapped);

struct gpu_image {
    VkImage image;
    VkImageView view;
    VkImageSubresourceRange range;
};

struct gpu_image gpu_image(struct gpu *gpu, uint32_t side, VkFormat format,
                           VkImageUsageFlags usage);

#endif
