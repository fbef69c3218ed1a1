/* Running Agate on a Vulkan device that belongs to the program.
 *
 * There are two ways. VK_LAYER_AGATE_guest needs no linking and no change to how the program makes
 * its device. The functions at the end are what that layer is made of. */
#ifndef AGATE_VULKAN_H
#define AGATE_VULKAN_H

#include <vulkan/vulkan_core.h>

#include "agate.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Through the layer, which AGATE_GUEST=1 turns on ---- */

/* From vkGetDeviceProcAddr, which gives NULL without the layer. It is agate_device_create for a
 * device that exists. Destroy the result before `device`. */
typedef agate_status(VKAPI_PTR *PFN_vkCreateGuestDeviceAGATE)(VkDevice device,
                                                              const agate_device_options *options,
                                                              agate_device **guest,
                                                              agate_error *error);

/* Any function of agate.h, with its own type. The loader passes on only names that start "vk". */
#define AGATE_LAYER_FUNCTION(get_device_proc_addr, device, name) \
    ((__typeof__(&(name)))(get_device_proc_addr)(device, "vk_" #name))

/* ---- Directly ---- */

typedef struct agate_vulkan {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance; /* Made for Vulkan 1.3 or later. */
    VkPhysicalDevice physical_device;
    /* Set by agate_vulkan_create_device. Agate submits to queue 0 of the family from a thread of
     * its own, so a program that also uses that queue must hand out, through
     * `get_instance_proc_addr`, a vkQueueSubmit2 that takes its lock. */
    VkDevice device;
    uint32_t queue_family;
} agate_vulkan;

/* Calls `create` with the features, extensions and queue that Agate needs added to `info`, whose
 * pNext chain may be relinked during the call. If the physical device cannot run Agate, it returns
 * VK_ERROR_INCOMPATIBLE_DRIVER without calling `create`, and `error` says why. */
AGATE_API VkResult agate_vulkan_create_device(agate_vulkan *vulkan, PFN_vkCreateDevice create,
                                              const VkDeviceCreateInfo *info,
                                              const VkAllocationCallbacks *allocator,
                                              agate_error *error);

/* The instance and its layers are the program's, so the options `device`, `validate` and
 * `renderdoc_path` are refused. One Vulkan device may carry several guests in turn. */
AGATE_API agate_status agate_vulkan_adopt_device(const agate_vulkan *vulkan,
                                                 const agate_device_options *options,
                                                 agate_device **device, agate_error *error);

#ifdef __cplusplus
}
#endif

#endif
