/* A plain Vulkan program's device, with one compute pipeline. Any failure ends the process. */
#ifndef AGATE_TESTS_HOST_H
#define AGATE_TESTS_HOST_H

#include <stdbool.h>
#include <vulkan/vulkan.h>

#define CHECK(condition) check(condition, #condition)
#define VK(call) check((call) == VK_SUCCESS, #call)

struct host {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkBuffer buffer;
    VkDeviceMemory memory;
    volatile struct {
        uint32_t release, runs;
    } *words;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptors;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
};

void check(bool condition, const char *text);

/* `features` is the pNext chain of the device. */
void host_create(struct host *host, const void *features);
void host_destroy(const struct host *host);

VkCommandPool host_pool(const struct host *host);
VkCommandBuffer host_begin(const struct host *host, VkCommandPool pool, VkCommandBufferLevel level);

/* Each group adds one to `runs`; with `spin`, only once `release` is set. */
void host_dispatch(const struct host *host, VkCommandBuffer commands, const char *label,
                   uint32_t groups, uint32_t spin);

/* Ends the commands and submits them after `timeline`, if not NULL, has reached 1. */
void host_submit(const struct host *host, VkCommandBuffer commands, VkSemaphore timeline);

#endif
