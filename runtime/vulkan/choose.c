/* Choosing the physical device. */
#include <stdio.h>
#include <string.h>

#include "runtime/core/array.h"
#include "runtime/vulkan/setup.h"

enum { MAX_DEVICES = 64, MAX_FAMILIES = 32 };

static void describe(struct vulkan *vk, VkPhysicalDevice physical) {
    vk->physical = physical;
    vk->GetPhysicalDeviceProperties(physical, &vk->properties);
    if (vk->properties.apiVersion < VK_API_VERSION_1_3) {
        snprintf(vk->name, sizeof vk->name, "%s", vk->properties.deviceName);
        return;
    }
    vk->properties13 = (VkPhysicalDeviceVulkan13Properties){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
    vk->properties12 = (VkPhysicalDeviceVulkan12Properties){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
        .pNext = &vk->properties13};
    vk->properties11 = (VkPhysicalDeviceVulkan11Properties){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
        .pNext = &vk->properties12};
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &vk->properties11};
    vk->GetPhysicalDeviceProperties2(physical, &properties);
    vk->GetPhysicalDeviceMemoryProperties(physical, &vk->memory_properties);
    /* Mesa's Vulkan driver for llvmpipe goes by a name that it never reports. */
    bool lavapipe = vk->properties12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
    snprintf(vk->name, sizeof vk->name, "%s, %s %s", vk->properties.deviceName,
             lavapipe ? "lavapipe" : vk->properties12.driverName, vk->properties12.driverInfo);
}

static bool find_queue_family(struct vulkan *vk) {
    const VkQueueFlags wanted = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vk->GetPhysicalDeviceQueueFamilyProperties(vk->physical, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if ((families[i].queueFlags & wanted) == wanted) {
            vk->queue_family = i;
            vk->timestamp_bits = families[i].timestampValidBits;
            return true;
        }
    }
    return false;
}

/* Of the device that was described last. */
static const char *what_it_lacks(struct vulkan *vk) {
    if (vk->properties.apiVersion < VK_API_VERSION_1_3)
        return "Vulkan 1.3";
    if (!find_queue_family(vk))
        return "a graphics queue";
    return vulkan_missing_feature(vk, vk->physical);
}

static int rank(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return 4;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return 3;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return 1;
    default: return 2;
    }
}

static bool fail_to_choose(agate_device *device, const char *found) {
    const char *wanted = device->options.device;
    if (!*found)
        return device_fail(device, AGATE_BAD_INPUT,
                           "no Vulkan driver has a device; `agate doctor` shows what is installed");
    if (wanted)
        return device_fail(device, AGATE_BAD_INPUT,
                           "no usable Vulkan device matches \"%s\"; found: %s", wanted, found);
    return device_fail(device, AGATE_BAD_INPUT, "no Vulkan device is usable; found: %s", found);
}

bool vulkan_choose_device(agate_device *device) {
    struct vulkan *vk = &device->vk;
    const agate_device_options *options = &device->options;
    VkPhysicalDevice list[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    if (vk->EnumeratePhysicalDevices(vk->instance, &count, list) < VK_SUCCESS)
        count = 0;

    VkPhysicalDevice best = VK_NULL_HANDLE;
    int best_rank = 0;
    char found[800] = "";
    for (uint32_t i = 0; i < count; i++) {
        describe(vk, list[i]);
        if (options->excluded_vendor && vk->properties.vendorID == options->excluded_vendor)
            continue;
        const char *lack = what_it_lacks(vk);
        size_t used = strlen(found);
        snprintf(found + used, sizeof found - used, "%s%.300s%s%s", used ? "; " : "", vk->name,
                 lack ? ", which lacks " : "", lack ? lack : "");
        bool matches = !options->device || strcasestr(vk->name, options->device);
        if (!lack && matches && rank(vk->properties.deviceType) > best_rank) {
            best = list[i];
            best_rank = rank(vk->properties.deviceType);
        }
    }
    if (!best)
        return fail_to_choose(device, found);
    describe(vk, best);
    return find_queue_family(vk);
}
