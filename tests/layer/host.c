#include "host.h"

#include <stdio.h>
#include <stdlib.h>

#include "spin_spirv.h"

#define FUNCTION(host, name) ((PFN_##name)vkGetInstanceProcAddr((host)->instance, #name))

void check(bool condition, const char *text) {
    if (condition)
        return;
    fprintf(stderr, "failed: %s\n", text);
    _Exit(1);
}

static void create_device(struct host *host, const void *features) {
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application,
                                     .enabledExtensionCount = 1,
                                     .ppEnabledExtensionNames = &extension};
    VK(vkCreateInstance(&instance, NULL, &host->instance));
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(host->instance, &count, &host->physical) >= 0 && count);
    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = features,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue};
    VK(vkCreateDevice(host->physical, &device, NULL, &host->device));
    vkGetDeviceQueue(host->device, 0, 0, &host->queue);
}

static void create_words(struct host *host) {
    VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                 .size = sizeof *host->words,
                                 .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VK(vkCreateBuffer(host->device, &buffer, NULL, &host->buffer));
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(host->physical, &types);
    VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .allocationSize = 4096};
    while (!(types.memoryTypes[memory.memoryTypeIndex].propertyFlags &
             VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        memory.memoryTypeIndex++;
    VK(vkAllocateMemory(host->device, &memory, NULL, &host->memory));
    VK(vkBindBufferMemory(host->device, host->buffer, host->memory, 0));
    VK(vkMapMemory(host->device, host->memory, 0, VK_WHOLE_SIZE, 0, (void **)&host->words));
    host->words->release = host->words->runs = 0;
}

static void create_set(struct host *host) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings =
            &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}};
    VK(vkCreateDescriptorSetLayout(host->device, &layout, NULL, &host->set_layout));
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    VK(vkCreateDescriptorPool(host->device, &pool, NULL, &host->descriptors));
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                       host->descriptors, 1, &host->set_layout};
    VK(vkAllocateDescriptorSets(host->device, &set, &host->set));
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = host->set,
                                  .descriptorCount = 1,
                                  .descriptorType = type,
                                  .pBufferInfo =
                                      &(VkDescriptorBufferInfo){host->buffer, 0, VK_WHOLE_SIZE}};
    vkUpdateDescriptorSets(host->device, 1, &write, 0, NULL);
}

static void name(const struct host *host, VkObjectType type, uint64_t handle, const char *text) {
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                          type, handle, text};
    VK(FUNCTION(host, vkSetDebugUtilsObjectNameEXT)(host->device, &info));
}

static void create_pipeline(struct host *host) {
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &host->set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 4}};
    VK(vkCreatePipelineLayout(host->device, &layout, NULL, &host->layout));
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                     sizeof spin_spirv, spin_spirv};
    VkComputePipelineCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = host->layout};
    VK(vkCreateShaderModule(host->device, &code, NULL, &pipeline.stage.module));
    name(host, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)pipeline.stage.module, "spin.comp");
    VK(vkCreateComputePipelines(host->device, VK_NULL_HANDLE, 1, &pipeline, NULL, &host->pipeline));
    name(host, VK_OBJECT_TYPE_PIPELINE, (uint64_t)host->pipeline, "spinner");
    vkDestroyShaderModule(host->device, pipeline.stage.module, NULL);
}

void host_create(struct host *host, const void *features) {
    create_device(host, features);
    create_words(host);
    create_set(host);
    create_pipeline(host);
}

void host_destroy(const struct host *host) {
    vkDestroyPipeline(host->device, host->pipeline, NULL);
    vkDestroyPipelineLayout(host->device, host->layout, NULL);
    vkDestroyDescriptorPool(host->device, host->descriptors, NULL);
    vkDestroyDescriptorSetLayout(host->device, host->set_layout, NULL);
    vkDestroyBuffer(host->device, host->buffer, NULL);
    vkFreeMemory(host->device, host->memory, NULL);
    vkDestroyDevice(host->device, NULL);
    vkDestroyInstance(host->instance, NULL);
}

VkCommandPool host_pool(const struct host *host) {
    VkCommandPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandPool pool;
    VK(vkCreateCommandPool(host->device, &info, NULL, &pool));
    return pool;
}

VkCommandBuffer host_begin(const struct host *host, VkCommandPool pool,
                           VkCommandBufferLevel level) {
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool,
                                        level, 1};
    VkCommandBuffer commands;
    VK(vkAllocateCommandBuffers(host->device, &info, &commands));
    VkCommandBufferInheritanceInfo inherited = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .pInheritanceInfo = &inherited};
    VK(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

void host_dispatch(const struct host *host, VkCommandBuffer commands, const char *label,
                   uint32_t groups, uint32_t spin) {
    VkDebugUtilsLabelEXT info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                 .pLabelName = label};
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT,
                               VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                                   VK_ACCESS_HOST_READ_BIT};
    FUNCTION(host, vkCmdBeginDebugUtilsLabelEXT)(commands, &info);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, host->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, host->layout, 0, 1,
                            &host->set, 0, NULL);
    vkCmdPushConstants(commands, host->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof spin, &spin);
    vkCmdDispatch(commands, groups, 1, 1);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
    FUNCTION(host, vkCmdEndDebugUtilsLabelEXT)(commands);
}

void host_submit(const struct host *host, VkCommandBuffer commands, VkSemaphore timeline) {
    VK(vkEndCommandBuffer(commands));
    VkTimelineSemaphoreSubmitInfo values = {.sType =
                                                VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            .waitSemaphoreValueCount = 1,
                                            .pWaitSemaphoreValues = &(uint64_t){1}};
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .pNext = timeline ? &values : NULL,
                         .waitSemaphoreCount = timeline ? 1 : 0,
                         .pWaitSemaphores = &timeline,
                         .pWaitDstStageMask =
                             &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
    VK(vkQueueSubmit(host->queue, 1, &info, VK_NULL_HANDLE));
}
