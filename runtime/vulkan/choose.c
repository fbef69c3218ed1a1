/* Choosing the physical device. */
#include <stdio.h>
#include <string.h>

#include "runtime/core/array.h"
#include "runtime/vulkan/setup.h"
#include "runtime/vulkan/workarounds.h"

enum {
    MAX_DEVICES = 64,
    MAX_FAMILIES = 32
};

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

const char *vulkan_take_device(struct vulkan *vk, VkPhysicalDevice physical) {
    describe(vk, physical);
    return what_it_lacks(vk);
}

/* A real GPU first, and of two alike the one with the newer driver. Never zero. */
static uint64_t rank(const struct vulkan *vk) {
    VkPhysicalDeviceType type = vk->properties.deviceType;
    uint64_t class = type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU     ? 4
                     : type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ? 3
                     : type == VK_PHYSICAL_DEVICE_TYPE_CPU            ? 1
                                                                      : 2;
    return class << 32 | driver_version(vk);
}

struct candidates {
    VkPhysicalDevice list[MAX_DEVICES];
    uint32_t count;
    VkPhysicalDevice best;
    char found[800]; /* All of them, in words. */
};

static void survey(agate_device *device, struct candidates *all) {
    struct vulkan *vk = &device->vk;
    *all = (struct candidates){.count = MAX_DEVICES};
    if (vk->EnumeratePhysicalDevices(vk->instance, &all->count, all->list) < VK_SUCCESS)
        all->count = 0;
    uint64_t best_rank = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        describe(vk, all->list[i]);
        const char *lack = what_it_lacks(vk);
        size_t used = strlen(all->found);
        snprintf(all->found + used, sizeof all->found - used, "%s%.300s%s%s", used ? "; " : "",
                 vk->name, lack ? ", which lacks " : "", lack ? lack : "");
        bool matches = !device->options.device || strcasestr(vk->name, device->options.device);
        if (!lack && matches && rank(vk) > best_rank) {
            all->best = all->list[i];
            best_rank = rank(vk);
        }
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
    struct candidates all;
    survey(device, &all);
    if (!all.best)
        return fail_to_choose(device, all.found);
    return !vulkan_take_device(&device->vk, all.best);
}

agate_status agate_list_devices(agate_device_visitor *visit, void *context, agate_error *error) {
    agate_device *device = device_allocate(NULL);
    if (!device)
        return agate_fail(error, AGATE_BAD_INPUT, "out of memory");
    struct vulkan *vk = &device->vk;
    struct candidates all = {0};
    if (vulkan_create_instance(device))
        survey(device, &all);
    if (!all.count)
        fail_to_choose(device, "");
    for (uint32_t i = 0; i < all.count; i++) {
        describe(vk, all.list[i]);
        bool software = vk->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
        visit(context,
              &(agate_device_info){vk->name, what_it_lacks(vk), software, all.list[i] == all.best});
    }
    agate_status status = agate_device_status(device, error);
    agate_device_destroy(device);
    return status;
}
