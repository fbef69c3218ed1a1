/* VK_LAYER_AGATE_guest: libagate on a program's own device.
 *
 * The runtime's calls go down the chain from here, so the layers below see the translated work. It
 * shares one queue with the program, and Vulkan leaves locking a queue to its users. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "layer/common/layer.h"

#include "agate/vulkan.h"

/* clang-format off */
#define SUBMIT_FUNCTIONS(X) \
    X(QueueBindSparse, (VkQueue queue, uint32_t count, const VkBindSparseInfo *binds, \
                        VkFence fence), (queue, count, binds, fence)) \
    X(QueuePresentKHR, (VkQueue queue, const VkPresentInfoKHR *info), (queue, info)) \
    X(QueueSubmit, (VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence), \
      (queue, count, submits, fence)) \
    X(QueueSubmit2, (VkQueue queue, uint32_t count, const VkSubmitInfo2 *submits, VkFence fence), \
      (queue, count, submits, fence)) \
    X(QueueSubmit2KHR, (VkQueue queue, uint32_t count, const VkSubmitInfo2 *submits, \
                        VkFence fence), (queue, count, submits, fence)) \
    X(QueueWaitIdle, (VkQueue queue), (queue))

#define LABEL_FUNCTIONS(X) \
    X(QueueBeginDebugUtilsLabelEXT, (VkQueue queue, const VkDebugUtilsLabelEXT *label), \
      (queue, label)) \
    X(QueueEndDebugUtilsLabelEXT, (VkQueue queue), (queue)) \
    X(QueueInsertDebugUtilsLabelEXT, (VkQueue queue, const VkDebugUtilsLabelEXT *label), \
      (queue, label))

#define OTHER_FUNCTIONS(X) \
    X(AllocateCommandBuffers) \
    X(DeviceWaitIdle) \
    X(GetDeviceQueue)
/* clang-format on */

#define MEMBER(name, parameters, arguments) LAYER_MEMBER(name)

struct device {
    struct layer_device base;
    agate_vulkan vulkan;
    agate_error unusable; /* Why the device was made as the program asked, and no more. */
    VkQueue shared_queue;
    pthread_mutex_t queue_lock;
    SUBMIT_FUNCTIONS(MEMBER)
    LABEL_FUNCTIONS(MEMBER)
    OTHER_FUNCTIONS(LAYER_MEMBER)
};

static struct device *enter_queue(VkQueue queue) {
    struct device *device = layer_device_of(queue);
    if (queue == device->shared_queue)
        pthread_mutex_lock(&device->queue_lock);
    return device;
}

static void leave_queue(struct device *device, VkQueue queue) {
    if (queue == device->shared_queue)
        pthread_mutex_unlock(&device->queue_lock);
}

#define LOCKED_SUBMIT(name, parameters, arguments)  \
    static VkResult hook_##name parameters {        \
        struct device *device = enter_queue(queue); \
        VkResult result = device->name arguments;   \
        leave_queue(device, queue);                 \
        return result;                              \
    }
SUBMIT_FUNCTIONS(LOCKED_SUBMIT)

#define LOCKED_LABEL(name, parameters, arguments)   \
    static void hook_##name parameters {            \
        struct device *device = enter_queue(queue); \
        if (device->name)                           \
            device->name arguments;                 \
        leave_queue(device, queue);                 \
    }
LABEL_FUNCTIONS(LOCKED_LABEL)

static VkResult hook_DeviceWaitIdle(VkDevice handle) {
    struct device *device = layer_device_of(handle);
    pthread_mutex_lock(&device->queue_lock);
    VkResult result = device->DeviceWaitIdle(handle);
    pthread_mutex_unlock(&device->queue_lock);
    return result;
}

/* ---- What the runtime calls in place of the loader ---- */

static VkResult allocate_own_commands(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                      VkCommandBuffer *buffers) {
    const struct device *device = layer_device_of(handle);
    VkResult result = device->AllocateCommandBuffers(handle, info, buffers);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; i++)
        result = device->base.set_loader_data(handle, buffers[i]);
    return result;
}

static PFN_vkVoidFunction get_device_function(VkDevice handle, const char *name) {
    if (strcmp(name, "vkAllocateCommandBuffers") == 0)
        return (PFN_vkVoidFunction)allocate_own_commands;
    const struct device *device = layer_device_of(handle);
    PFN_vkVoidFunction locked = layer_find_device_hook(name);
    return locked ? locked : device->base.GetDeviceProcAddr(handle, name);
}

static PFN_vkVoidFunction get_instance_function(VkInstance handle, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_function;
    return layer_next_instance_function(layer_instance_of(handle), name);
}

/* ---- What the program calls ---- */

static VkResult hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDevice *handle) {
    struct device *device = layer_begin_device(sizeof *device, physical, info);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    /* The loader passes its own record down in `*handle`, and expects it at the bottom. */
    device->vulkan = (agate_vulkan){.get_instance_proc_addr = get_instance_function,
                                    .instance = device->base.instance->handle,
                                    .physical_device = physical,
                                    .device = *handle};
    VkResult result = agate_vulkan_create_device(&device->vulkan, device->base.CreateDevice, info,
                                                 allocator, &device->unusable);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        result = device->base.CreateDevice(physical, info, allocator, handle);
    else if (result == VK_SUCCESS)
        *handle = device->vulkan.device;
    if (layer_finish_device(&device->base, result, handle) != VK_SUCCESS)
        return result;

#define LOAD(name) device->name = (PFN_vk##name)device->base.GetDeviceProcAddr(*handle, "vk" #name);
#define LOAD_ROW(name, parameters, arguments) LOAD(name)
    SUBMIT_FUNCTIONS(LOAD_ROW)
    LABEL_FUNCTIONS(LOAD_ROW)
    OTHER_FUNCTIONS(LOAD)
    pthread_mutex_init(&device->queue_lock, NULL);
    if (!device->unusable.status) {
        device->GetDeviceQueue(*handle, device->vulkan.queue_family, 0, &device->shared_queue);
        device->base.set_loader_data(*handle, device->shared_queue);
    }
    return VK_SUCCESS;
}

static void hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator) {
    struct device *device = layer_device_of(handle);
    pthread_mutex_destroy(&device->queue_lock);
    layer_destroy_device(&device->base, allocator);
}

static agate_status create_guest_device(VkDevice handle, const agate_device_options *options,
                                        agate_device **guest, agate_error *error) {
    const struct device *device = layer_device_of(handle);
    *guest = NULL;
    if (device->unusable.status)
        return agate_fail(error, device->unusable.status, "%s", device->unusable.message);
    return agate_vulkan_adopt_device(&device->vulkan, options, guest, error);
}

static PFN_vkVoidFunction find_own_function(const struct layer_device *device, const char *name) {
    static const char prefix[] = "vk_agate_";
    (void)device;
    if (strcmp(name, "vkCreateGuestDeviceAGATE") == 0)
        return (PFN_vkVoidFunction)create_guest_device;
    PFN_vkVoidFunction function = NULL;
    /* The search includes this library's dependencies, and libagate exports only its headers. */
    if (strncmp(name, prefix, sizeof prefix - 1) == 0)
        *(void **)&function = dlsym(RTLD_DEFAULT, name + strlen("vk_"));
    return function;
}

#define HOOK_ROW(name, parameters, arguments) LAYER_HOOK(name)

/* clang-format off */
const struct layer this_layer = {
    .name = "VK_LAYER_AGATE_guest",
    .instance_hooks = (const struct layer_hook[]){
        LAYER_HOOK(CreateDevice)
        {0},
    },
    .device_hooks = {(const struct layer_hook[]){
        SUBMIT_FUNCTIONS(HOOK_ROW)
        LABEL_FUNCTIONS(HOOK_ROW)
        LAYER_HOOK(DestroyDevice)
        LAYER_HOOK(DeviceWaitIdle)
        {0},
    }},
    .api_version = VK_API_VERSION_1_3,
    .instance_extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
    .find_own_function = find_own_function,
};
/* clang-format on */
