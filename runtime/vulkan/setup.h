/* The steps of vulkan_create, in order. */
#ifndef AGATE_VULKAN_SETUP_H
#define AGATE_VULKAN_SETUP_H

#include "runtime/core/device.h"

/* Loads the loader, and fills in the instance and its functions. */
bool vulkan_create_instance(agate_device *device);
void vulkan_destroy_instance(agate_device *device);

/* Fills in the physical device, its name, its properties and the queue family. */
bool vulkan_choose_device(agate_device *device);

/* Fills in the logical device and `features`. */
bool vulkan_create_device(agate_device *device);

/* The first thing that the runtime needs and the device lacks, or NULL. */
const char *vulkan_missing_feature(const struct vulkan *vk, VkPhysicalDevice physical);

bool vulkan_lists_extension(const VkExtensionProperties *list, uint32_t count, const char *name);

#endif
