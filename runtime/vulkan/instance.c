/* The loader, the instance and the validation layer. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/array.h"
#include "runtime/vulkan/renderdoc.h"
#include "runtime/vulkan/setup.h"

static const char *const validation_layer = "VK_LAYER_KHRONOS_validation";

/* VK_EXT_layer_settings, which is newer than Debian 12's headers. */
enum {
    STRUCTURE_TYPE_LAYER_SETTINGS = 1000496000,
    LAYER_SETTING_BOOL32 = 0
};

struct layer_setting {
    const char *layer;
    const char *name;
    int32_t type;
    uint32_t count;
    const void *values;
};

struct layer_settings {
    int32_t type;
    const void *next;
    uint32_t count;
    const struct layer_setting *settings;
};

struct validation {
    struct layer_setting items[8];
    struct layer_settings settings;
    VkValidationFeaturesEXT features;
};

bool vulkan_lists_extension(const VkExtensionProperties *list, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(list[i].extensionName, name) == 0)
            return true;
    return false;
}

static VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                 VkDebugUtilsMessageTypeFlagsEXT types,
                                                 const VkDebugUtilsMessengerCallbackDataEXT *data,
                                                 void *context) {
    agate_device *device = context;
    /* The loader also talks here, about drivers that it passes over. */
    if (!(types & VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT))
        return VK_FALSE;
    const char *id = data->pMessageIdName ? data->pMessageIdName : "";
    /* Ours do not nest. */
    const char *label = data->cmdBufLabelCount ? data->pCmdBufLabels[0].pLabelName : NULL;
    if (severity & VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT)
        device_note_validation_error(device, id, label, data->pMessage);
    else if (device->vk.device) /* Until then the layer only comments on its own settings. */
        device_log(device, AGATE_LOG_WARNING, "validation: %s: %s", id, data->pMessage);
    return VK_FALSE;
}

/* `layer` is NULL for the loader's and drivers' own extensions. */
static bool offers(agate_device *device, const char *layer, const char *extension) {
    PFN_vkEnumerateInstanceExtensionProperties enumerate =
        (PFN_vkEnumerateInstanceExtensionProperties)device->vk.GetInstanceProcAddr(
            NULL, "vkEnumerateInstanceExtensionProperties");
    VkExtensionProperties list[128];
    uint32_t count = COUNT_OF(list);
    return enumerate(layer, &count, list) >= VK_SUCCESS &&
           vulkan_lists_extension(list, count, extension);
}

static void set(struct validation *validation, const char *name, bool value) {
    static const VkBool32 values[] = {VK_FALSE, VK_TRUE};
    validation->items[validation->settings.count++] =
        (struct layer_setting){validation_layer, name, LAYER_SETTING_BOOL32, 1, &values[value]};
}

static const void *configure_layer(struct validation *validation, uint32_t modes) {
    validation->settings = (struct layer_settings){.type = STRUCTURE_TYPE_LAYER_SETTINGS,
                                                   .settings = validation->items};
    set(validation, "validate_core", modes & AGATE_VALIDATE_CORE);
    set(validation, "validate_sync", modes & AGATE_VALIDATE_SYNC);
    set(validation, "syncval_shader_accesses_heuristic", modes & AGATE_VALIDATE_SYNC);
    set(validation, "gpuav_enable", modes & AGATE_VALIDATE_GPU);
    /* Otherwise the bad access still happens, and usually ends the process before its report. */
    set(validation, "gpuav_safe_mode", modes & AGATE_VALIDATE_GPU);
    return &validation->settings;
}

static const void *configure_old_layer(struct validation *validation, uint32_t modes) {
    static const VkValidationFeatureEnableEXT sync =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    validation->features = (VkValidationFeaturesEXT){
        .sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
        .enabledValidationFeatureCount = modes & AGATE_VALIDATE_SYNC ? 1 : 0,
        .pEnabledValidationFeatures = &sync,
    };
    return &validation->features;
}

static bool request_validation(agate_device *device, struct validation *validation,
                               VkInstanceCreateInfo *info) {
    uint32_t modes = device->options.validate;
    if (!offers(device, validation_layer, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME))
        return device_fail(device, AGATE_BAD_INPUT, "validation needs %s, which is not installed",
                           validation_layer);
    if (offers(device, validation_layer, "VK_EXT_layer_settings")) {
        info->pNext = configure_layer(validation, modes);
        return true;
    }
    if (modes & AGATE_VALIDATE_GPU)
        return device_fail(device, AGATE_BAD_INPUT,
                           "the installed %s is too old for GPU-assisted validation: it stalls on "
                           "timeline semaphores",
                           validation_layer);
    info->pNext = configure_old_layer(validation, modes);
    return true;
}

static bool open_loader(agate_device *device) {
    struct vulkan *vk = &device->vk;
    /* Never unloaded: drivers leave threads and exit handlers behind. */
    vk->loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (vk->loader)
        *(void **)&vk->GetInstanceProcAddr = dlsym(vk->loader, "vkGetInstanceProcAddr");
    return vk->GetInstanceProcAddr ||
           device_fail(device, AGATE_BAD_INPUT, "cannot load the Vulkan loader: %s", dlerror());
}

static VkDebugUtilsMessengerCreateInfoEXT describe_messenger(agate_device *device) {
    return (VkDebugUtilsMessengerCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_message,
        .pUserData = device,
    };
}

static bool create_messenger(agate_device *device) {
    struct vulkan *vk = &device->vk;
    VkDebugUtilsMessengerCreateInfoEXT info = describe_messenger(device);
    return vulkan_check(device,
                        vk->CreateDebugUtilsMessengerEXT(vk->instance, &info, NULL, &vk->messenger),
                        "creating the debug messenger");
}

static bool is_installed(const struct vulkan *vk, const char *layer) {
    PFN_vkEnumerateInstanceExtensionProperties enumerate =
        (PFN_vkEnumerateInstanceExtensionProperties)vk->GetInstanceProcAddr(
            NULL, "vkEnumerateInstanceExtensionProperties");
    uint32_t count;
    return enumerate(layer, &count, NULL) == VK_SUCCESS;
}

void vulkan_load_instance_functions(struct vulkan *vk) {
#define LOAD(name) vk->name = (PFN_vk##name)vk->GetInstanceProcAddr(vk->instance, "vk" #name);
    VULKAN_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
}

bool vulkan_create_instance(agate_device *device) {
    struct vulkan *vk = &device->vk;
    if (!open_loader(device))
        return false;
    static const char *const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME; /* The loader's own. */
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pEngineName = "Agate",
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = &extension};
    struct validation validation;
    if (device->options.validate && !request_validation(device, &validation, &info))
        return false;
    /* Without a messenger for its own creation, the layer prints to standard output. */
    VkDebugUtilsMessengerCreateInfoEXT first_messenger = describe_messenger(device);
    first_messenger.pNext = info.pNext;
    info.pNext = &first_messenger;
    const char *layers[2];
    info.ppEnabledLayerNames = layers;
    if (device->options.validate)
        layers[info.enabledLayerCount++] = validation_layer;
    if ((device->options.renderdoc_path || renderdoc_is_loaded()) &&
        is_installed(vk, ADDRESS_REPLAY_LAYER))
        layers[info.enabledLayerCount++] = ADDRESS_REPLAY_LAYER;

    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)vk->GetInstanceProcAddr(NULL, "vkCreateInstance");
    VkResult result = create(&info, NULL, &vk->instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return device_fail(device, AGATE_BAD_INPUT,
                           "no Vulkan driver was found; `agate doctor` shows what is installed");
    if (result == VK_ERROR_LAYER_NOT_PRESENT && info.enabledLayerCount)
        return device_fail(device, AGATE_BAD_INPUT,
                           "%s is installed but did not load; VK_LOADER_DEBUG=error shows why",
                           layers[0]);
    if (!vulkan_check(device, result, "creating the Vulkan instance"))
        return false;
    vulkan_load_instance_functions(vk);
    return create_messenger(device);
}

void vulkan_destroy_instance(agate_device *device) {
    struct vulkan *vk = &device->vk;
    if (vk->messenger)
        vk->DestroyDebugUtilsMessengerEXT(vk->instance, vk->messenger, NULL);
    if (vk->instance)
        vk->DestroyInstance(vk->instance, NULL);
    if (vk->loader)
        dlclose(vk->loader);
    vk->messenger = VK_NULL_HANDLE;
    vk->instance = VK_NULL_HANDLE;
    vk->loader = NULL;
}
