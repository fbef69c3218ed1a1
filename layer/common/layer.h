/* What every layer of ours shares: the loader's interface, and a record of each instance and
 * device.
 *
 * A layer defines `this_layer`, and hooks vkCreateDevice and vkDestroyDevice itself. */
#ifndef AGATE_LAYER_H
#define AGATE_LAYER_H

#define VK_NO_PROTOTYPES
#include <stdbool.h>
#include <vulkan/vk_layer.h>

#define LAYER_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* clang-format off */
/* These are fetched while the instance is being made. Later, the last layer of a chain is given the
 * chain's first function instead of the driver's. */
#define LAYER_INSTANCE_FUNCTIONS(X) \
    X(DestroyInstance) \
    X(EnumerateDeviceExtensionProperties) \
    X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceFeatures2KHR) \
    X(GetPhysicalDeviceFormatProperties) \
    X(GetPhysicalDeviceFormatProperties2) \
    X(GetPhysicalDeviceImageFormatProperties) \
    X(GetPhysicalDeviceImageFormatProperties2) \
    X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceProperties) \
    X(GetPhysicalDeviceProperties2) \
    X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceToolProperties) \
    X(GetPhysicalDeviceToolPropertiesEXT)
/* clang-format on */

#define LAYER_MEMBER(name) PFN_vk##name name;

/* The loader gives an instance and its physical devices one key, and likewise a device, its queues
 * and its command buffers. */
struct layer_record {
    struct layer_record *next;
    const void *key;
};

struct layer_instance {
    struct layer_record record;
    VkInstance handle;
    uint32_t api_version;
    char engine[64];
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    LAYER_INSTANCE_FUNCTIONS(LAYER_MEMBER)
};

/* The first member of a layer's own structure for a device. */
struct layer_device {
    struct layer_record record;
    VkDevice handle;
    VkPhysicalDevice physical;
    struct layer_instance *instance;
    PFN_vkCreateDevice CreateDevice;
    PFN_vkDestroyDevice DestroyDevice;
    PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
    /* Must be called on a queue or command buffer that the layer gets for itself. */
    PFN_vkSetDeviceLoaderData set_loader_data;
};

/* A hook is offered only where the next layer has a function of that name. NULL ends a table.
 * The loader answers for VK_EXT_debug_utils where a driver does not, so the device may lack those.
 */
struct layer_hook {
    const char *name;
    PFN_vkVoidFunction function;
};

/* The conditional has the compiler check the hook's type. */
#define LAYER_HOOK_AS(name, function) \
    {"vk" #name, (PFN_vkVoidFunction)(1 ? (function) : (PFN_vk##name)0)},
#define LAYER_HOOK(name) LAYER_HOOK_AS(name, hook_##name)

struct layer {
    const char *name;
    const struct layer_hook *instance_hooks;
    const struct layer_hook *device_hooks[4];
    /* Optional: the least Vulkan version and one extension that the instance is made with. */
    uint32_t api_version;
    const char *instance_extension;
    /* Optional: the layer's own device functions. */
    PFN_vkVoidFunction (*find_own_function)(const struct layer_device *device, const char *name);
};

extern const struct layer this_layer;

/* From any dispatchable handle. */
struct layer_instance *layer_instance_of(const void *handle);
void *layer_device_of(const void *handle);

PFN_vkVoidFunction layer_find_hook(const struct layer_hook *hooks, const char *name);
PFN_vkVoidFunction layer_find_device_hook(const char *name);
PFN_vkVoidFunction layer_next_instance_function(const struct layer_instance *instance,
                                                const char *name);

/* Making a device: begin, which returns a zeroed structure of `size` bytes or NULL; then call its
 * CreateDevice; then finish, which frees the structure unless `result` is success. */
void *layer_begin_device(size_t size, VkPhysicalDevice physical, const VkDeviceCreateInfo *info);
VkResult layer_finish_device(struct layer_device *device, VkResult result, const VkDevice *handle);

/* Destroys the device and frees its structure. */
void layer_destroy_device(struct layer_device *device, const VkAllocationCallbacks *allocator);

bool layer_device_offers(const struct layer_device *device, const char *extension);

/* The first structure of that type in a pNext chain, or NULL. */
void *layer_find_structure(const void *chain, VkStructureType type);

/* A copy of a list of names with room for `extra` more, which the caller frees; or NULL. */
const char **layer_copy_names(const char *const *names, uint32_t count, uint32_t extra);

/* Appends the name unless it is there. */
void layer_add_name(const char **names, uint32_t *count, const char *name);

void layer_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
