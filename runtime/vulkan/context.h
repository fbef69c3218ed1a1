/* The Vulkan instance and device. Nothing here changes after creation but the allocator, so any
 * thread may use it: `device->vk.CreateImage(device->vk.device, ...)`. */
#ifndef AGATE_VULKAN_CONTEXT_H
#define AGATE_VULKAN_CONTEXT_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "agate/agate.h"
#include "agate/recompiler.h"
#include "agate/vulkan.h"
#include "runtime/vulkan/functions.h"

/* What is enabled on the device. features.c lists what is asked for. */
struct vulkan_features {
    VkPhysicalDeviceFeatures core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;

    /* An extension's structure stays zero where the device lacks it. */
    VkPhysicalDeviceBorderColorSwizzleFeaturesEXT border_swizzle;
    VkPhysicalDeviceCustomBorderColorFeaturesEXT custom_border;
    VkPhysicalDeviceDepthClipControlFeaturesEXT depth_clip_control;
    VkPhysicalDeviceDepthClipEnableFeaturesEXT depth_clip;
    VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT interlock;
    VkPhysicalDeviceImageViewMinLodFeaturesEXT min_lod;
    VkPhysicalDeviceIndexTypeUint8FeaturesEXT index_uint8;
    VkPhysicalDeviceLineRasterizationFeaturesEXT lines;
    VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT non_seamless_cube;
    VkPhysicalDevicePrimitiveTopologyListRestartFeaturesEXT list_restart;
    VkPhysicalDeviceProvokingVertexFeaturesEXT provoking_vertex;
    VkPhysicalDeviceRobustness2FeaturesEXT robustness2;

    /* Extensions without a structure. */
    bool depth_range_unrestricted;
    bool external_memory_host;
    bool push_descriptor;
    bool sample_locations;
    bool stencil_export;
    bool buffer_marker;
};

struct vulkan {
    void *loader;
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue; /* Graphics and compute. Only the recorder submits to it. */
    uint32_t queue_family;
    uint32_t timestamp_bits;
    bool labels;   /* A layer or tool is there to read names and labels. */
    bool borrowed; /* The instance and device are the program's own. */
    void *renderdoc;
    bool renderdoc_open;

    char name[3 * VK_MAX_DESCRIPTION_SIZE + 8];
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceVulkan11Properties properties11;
    VkPhysicalDeviceVulkan12Properties properties12;
    VkPhysicalDeviceVulkan13Properties properties13;
    VkPhysicalDeviceMemoryProperties memory_properties;
    VkDeviceSize import_alignment;
    VkSampleCountFlags placeable_samples; /* The counts whose sample locations can be chosen. */
    struct vulkan_features features;
    agate_host host; /* For the recompiler, workarounds included. */
    struct allocator *allocator;

    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define VULKAN_MEMBER(name) PFN_vk##name name;
    VULKAN_INSTANCE_FUNCTIONS(VULKAN_MEMBER)
    VULKAN_DEVICE_FUNCTIONS(VULKAN_MEMBER)
#undef VULKAN_MEMBER
};

/* `program` is NULL unless the program has made the device. */
bool vulkan_create(agate_device *device, const agate_vulkan *program);

/* Accepts one that is half made. */
void vulkan_destroy(agate_device *device);

/* True for VK_SUCCESS. Otherwise fails the device; `what` reads "creating an image". */
bool vulkan_check(agate_device *device, VkResult result, const char *what);

/* Gives an object its debug name. */
#define VULKAN_NAME(device, type, handle, ...) \
    vulkan_name(device, VK_OBJECT_TYPE_##type, (uint64_t)(handle), __VA_ARGS__)

void vulkan_name(agate_device *device, VkObjectType type, uint64_t handle, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
