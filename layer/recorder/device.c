/* Making and ending a device, and telling tools that the recorder reads labels. */
#include <stdlib.h>

#include "layer/recorder/recorder.h"

#define NAME "VK_LAYER_AGATE_recorder"

static bool can_enable(const struct device *device, const char *extension) {
    /* All three extensions depend on what Vulkan 1.1 took in. */
    return device->base.instance->api_version >= VK_API_VERSION_1_1 &&
           layer_device_offers(&device->base, extension);
}

static VkResult create_with_extensions(struct device *device, VkDeviceCreateInfo info,
                                       const VkAllocationCallbacks *allocator, VkDevice *handle) {
    const struct {
        const char *name;
        bool *enabled;
    } wanted[] = {
        {VK_AMD_BUFFER_MARKER_EXTENSION_NAME, &device->has_markers},
        {VK_NV_DEVICE_DIAGNOSTIC_CHECKPOINTS_EXTENSION_NAME, &device->has_checkpoints},
        {VK_EXT_DEVICE_FAULT_EXTENSION_NAME, &device->has_fault_info},
    };
    const char **names = layer_copy_names(info.ppEnabledExtensionNames, info.enabledExtensionCount,
                                          LAYER_COUNT(wanted));
    if (!names)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < LAYER_COUNT(wanted); i++)
        if ((*wanted[i].enabled = can_enable(device, wanted[i].name)))
            layer_add_name(names, &info.enabledExtensionCount, wanted[i].name);
    info.ppEnabledExtensionNames = names;

    VkPhysicalDeviceFaultFeaturesEXT fault = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT,
        .pNext = (void *)info.pNext,
        .deviceFault = VK_TRUE};
    const VkPhysicalDeviceFaultFeaturesEXT *asked = layer_find_structure(info.pNext, fault.sType);
    if (asked)
        device->has_fault_info &= asked->deviceFault != VK_FALSE;
    else if (device->has_fault_info)
        info.pNext = &fault;
    VkResult result = device->base.CreateDevice(device->base.physical, &info, allocator, handle);
    free((void *)names);
    return result;
}

static void hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator) {
    struct device *device = layer_device_of(handle);
    watchdog_stop(device);
    submits_destroy(device);
    object_forget_all(device);
    breadcrumbs_destroy(device);
    pthread_rwlock_destroy(&device->objects_lock);
    pthread_mutex_destroy(&device->lock);
    layer_destroy_device(&device->base, allocator);
}

static VkResult set_up(struct device *device, const VkDeviceCreateInfo *info) {
#define LOAD(name) \
    device->name = (PFN_vk##name)device->base.GetDeviceProcAddr(device->base.handle, "vk" #name);
#define LOAD_ROW(name, ...) LOAD(name)
    RECORDER_FUNCTIONS(LOAD, LOAD_ROW)
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&device->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    pthread_rwlock_init(&device->objects_lock, NULL);
    TAILQ_INIT(&device->pending);
    VkResult result = breadcrumbs_create(device, info);
    return result == VK_SUCCESS && !watchdog_start(device) ? VK_ERROR_OUT_OF_HOST_MEMORY : result;
}

static VkResult hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDevice *handle) {
    struct device *device = layer_begin_device(sizeof *device, physical, info);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const struct layer_instance *instance = device->base.instance;
    instance->GetPhysicalDeviceProperties(physical, &device->properties);
    device->family_count = LAYER_COUNT(device->families);
    instance->GetPhysicalDeviceQueueFamilyProperties(physical, &device->family_count,
                                                     device->families);
    VkResult result = settings_read(device)
                          ? create_with_extensions(device, *info, allocator, handle)
                          : VK_ERROR_INITIALIZATION_FAILED;
    if (layer_finish_device(&device->base, result, handle) != VK_SUCCESS)
        return result;
    result = set_up(device, info);
    if (result != VK_SUCCESS)
        hook_DestroyDevice(*handle, allocator);
    return result;
}

static VkResult list_tools(PFN_vkGetPhysicalDeviceToolProperties next, VkPhysicalDevice physical,
                           uint32_t *count, VkPhysicalDeviceToolProperties *tools) {
    if (tools && *count == 0)
        return VK_INCOMPLETE;
    if (tools) {
        *tools = (VkPhysicalDeviceToolProperties){
            .sType = tools->sType,
            .pNext = tools->pNext,
            .name = "Agate recorder",
            .version = AGATE_LAYER_VERSION,
            .purposes = VK_TOOL_PURPOSE_TRACING_BIT | VK_TOOL_PURPOSE_DEBUG_MARKERS_BIT_EXT,
            .description = "Names the command that hung or lost the device",
            .layer = NAME,
        };
        --*count;
    }
    VkResult result = next(physical, count, tools ? tools + 1 : NULL);
    ++*count;
    return result;
}

static VkResult hook_GetPhysicalDeviceToolProperties(VkPhysicalDevice physical, uint32_t *count,
                                                     VkPhysicalDeviceToolProperties *tools) {
    return list_tools(layer_instance_of(physical)->GetPhysicalDeviceToolProperties, physical, count,
                      tools);
}

static VkResult hook_GetPhysicalDeviceToolPropertiesEXT(VkPhysicalDevice physical, uint32_t *count,
                                                        VkPhysicalDeviceToolProperties *tools) {
    return list_tools(layer_instance_of(physical)->GetPhysicalDeviceToolPropertiesEXT, physical,
                      count, tools);
}

/* clang-format off */
const struct layer this_layer = {
    .name = NAME,
    .instance_hooks = (const struct layer_hook[]){
        LAYER_HOOK(CreateDevice)
        LAYER_HOOK(GetPhysicalDeviceToolProperties)
        LAYER_HOOK(GetPhysicalDeviceToolPropertiesEXT)
        {0},
    },
    .device_hooks = {(const struct layer_hook[]){
        LAYER_HOOK(DestroyDevice)
        {0},
    }, object_hooks, command_hooks, submit_hooks},
};
/* clang-format on */
