/* The steps of vulkan_create, in order. */
#ifndef AGATE_VULKAN_SETUP_H
#define AGATE_VULKAN_SETUP_H

#include "runtime/core/device.h"

/* Loads the loader, and fills in the instance and its functions. */
bool vulkan_create_instance(agate_device *device);
void vulkan_destroy_instance(agate_device *device);
void vulkan_load_instance_functions(struct vulkan *vk);

/* Fills in the physical device, its name, its properties and the queue family. */
bool vulkan_choose_device(agate_device *device);

/* Fills in the logical device and `features`. */
bool vulkan_create_device(agate_device *device);

/* Stands for all three steps. */
bool vulkan_adopt(agate_device *device, const agate_vulkan *vulkan);

/* As vulkan_choose_device with no choice. Returns what the device lacks, or NULL. */
const char *vulkan_take_device(struct vulkan *vk, VkPhysicalDevice physical);

enum {
    VULKAN_MOST_EXTENSIONS = 64
};

/* Fills in `features`, and the names of the extensions to enable. */
bool vulkan_select_features(agate_device *device, const char **names, uint32_t *name_count);

/* How many VkBool32 an extension's structure in `features` holds, counting its padding. */
size_t vulkan_extension_flag_count(VkStructureType type);

VkDeviceQueueCreateInfo vulkan_queue_request(const struct vulkan *vk);

/* The first thing that the runtime needs and the device lacks, or NULL. */
const char *vulkan_missing_feature(const struct vulkan *vk, VkPhysicalDevice physical);

bool vulkan_lists_extension(const VkExtensionProperties *list, uint32_t count, const char *name);

#endif
