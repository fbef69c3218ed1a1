#include "layer/common/layer.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_rwlock_t records_lock = PTHREAD_RWLOCK_INITIALIZER;
static struct layer_record *records;

static const void *key_of(const void *handle) {
    return *(const void *const *)handle;
}

static void *find_record(const void *handle) {
    pthread_rwlock_rdlock(&records_lock);
    struct layer_record *record = records;
    while (record && record->key != key_of(handle))
        record = record->next;
    pthread_rwlock_unlock(&records_lock);
    return record;
}

static void add_record(struct layer_record *record, const void *handle) {
    pthread_rwlock_wrlock(&records_lock);
    *record = (struct layer_record){records, key_of(handle)};
    records = record;
    pthread_rwlock_unlock(&records_lock);
}

static void remove_record(const struct layer_record *record) {
    pthread_rwlock_wrlock(&records_lock);
    struct layer_record **link = &records;
    while (*link != record)
        link = &(*link)->next;
    *link = record->next;
    pthread_rwlock_unlock(&records_lock);
}

struct layer_instance *layer_instance_of(const void *handle) {
    return find_record(handle);
}

void *layer_device_of(const void *handle) {
    return find_record(handle);
}

void layer_log(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fprintf(stderr, "%s: ", this_layer.name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}

void *layer_find_structure(const void *chain, VkStructureType type) {
    const VkBaseInStructure *node = chain;
    while (node && node->sType != type)
        node = node->pNext;
    return (void *)node;
}

const char **layer_copy_names(const char *const *names, uint32_t count, uint32_t extra) {
    const char **copy = calloc((size_t)count + extra, sizeof *copy);
    for (uint32_t i = 0; copy && i < count; i++)
        copy[i] = names[i];
    return copy;
}

void layer_add_name(const char **names, uint32_t *count, const char *name) {
    for (uint32_t i = 0; i < *count; i++)
        if (strcmp(names[i], name) == 0)
            return;
    names[(*count)++] = name;
}

/* The loader's structures for instances and for devices begin alike. */
static void *find_loader_info(const void *chain, VkStructureType type, VkLayerFunction function) {
    VkLayerDeviceCreateInfo *info = layer_find_structure(chain, type);
    while (info && info->function != function)
        info = layer_find_structure(info->pNext, type);
    return info;
}

static VkResult create_next_instance(struct layer_instance *instance, VkInstanceCreateInfo info,
                                     const VkAllocationCallbacks *allocator, VkInstance *handle) {
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO};
    if (info.pApplicationInfo)
        application = *info.pApplicationInfo;
    if (application.apiVersion < this_layer.api_version) {
        application.apiVersion = this_layer.api_version;
        info.pApplicationInfo = &application;
    }
    instance->api_version = application.apiVersion;
    if (application.pEngineName)
        snprintf(instance->engine, sizeof instance->engine, "%s", application.pEngineName);

    const char **names =
        layer_copy_names(info.ppEnabledExtensionNames, info.enabledExtensionCount, 1);
    if (!names)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (this_layer.instance_extension)
        layer_add_name(names, &info.enabledExtensionCount, this_layer.instance_extension);
    info.ppEnabledExtensionNames = names;
    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)instance->GetInstanceProcAddr(NULL, "vkCreateInstance");
    VkResult result = create(&info, allocator, handle);
    free((void *)names);
    return result;
}

static VkResult hook_CreateInstance(const VkInstanceCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkInstance *handle) {
    VkLayerInstanceCreateInfo *link = find_loader_info(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    struct layer_instance *instance = calloc(1, sizeof *instance);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->GetInstanceProcAddr = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = create_next_instance(instance, *info, allocator, handle);
    if (result != VK_SUCCESS) {
        free(instance);
        return result;
    }
    instance->handle = *handle;
#define LOAD(name) \
    instance->name = (PFN_vk##name)instance->GetInstanceProcAddr(*handle, "vk" #name);
    LAYER_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
    add_record(&instance->record, *handle);
    return VK_SUCCESS;
}

static void hook_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    struct layer_instance *instance = layer_instance_of(handle);
    remove_record(&instance->record);
    instance->DestroyInstance(handle, allocator);
    free(instance);
}

void *layer_begin_device(size_t size, VkPhysicalDevice physical, const VkDeviceCreateInfo *info) {
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *link = find_loader_info(info->pNext, type, VK_LAYER_LINK_INFO);
    VkLayerDeviceCreateInfo *data = find_loader_info(info->pNext, type, VK_LOADER_DATA_CALLBACK);
    struct layer_device *device = link && data ? calloc(1, size) : NULL;
    if (!device)
        return NULL;
    const VkLayerDeviceLink *next = link->u.pLayerInfo;
    link->u.pLayerInfo = next->pNext;
    device->physical = physical;
    device->instance = layer_instance_of(physical);
    device->CreateDevice = (PFN_vkCreateDevice)next->pfnNextGetInstanceProcAddr(
        device->instance->handle, "vkCreateDevice");
    device->GetDeviceProcAddr = next->pfnNextGetDeviceProcAddr;
    device->set_loader_data = data->u.pfnSetDeviceLoaderData;
    return device;
}

VkResult layer_finish_device(struct layer_device *device, VkResult result, const VkDevice *handle) {
    if (result != VK_SUCCESS) {
        free(device);
        return result;
    }
    device->handle = *handle;
    device->DestroyDevice =
        (PFN_vkDestroyDevice)device->GetDeviceProcAddr(*handle, "vkDestroyDevice");
    add_record(&device->record, *handle);
    return VK_SUCCESS;
}

void layer_destroy_device(struct layer_device *device, const VkAllocationCallbacks *allocator) {
    remove_record(&device->record);
    device->DestroyDevice(device->handle, allocator);
    free(device);
}

bool layer_device_offers(const struct layer_device *device, const char *extension) {
    PFN_vkEnumerateDeviceExtensionProperties enumerate =
        device->instance->EnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    enumerate(device->physical, NULL, &count, NULL);
    VkExtensionProperties *list = calloc(count + 1, sizeof *list);
    bool found = false;
    if (list && enumerate(device->physical, NULL, &count, list) >= VK_SUCCESS)
        for (uint32_t i = 0; i < count; i++)
            found |= strcmp(list[i].extensionName, extension) == 0;
    free(list);
    return found;
}

PFN_vkVoidFunction layer_find_hook(const struct layer_hook *hooks, const char *name) {
    while (hooks->name && strcmp(hooks->name, name) != 0)
        hooks++;
    return hooks->function;
}

PFN_vkVoidFunction layer_find_device_hook(const char *name) {
    PFN_vkVoidFunction hook = NULL;
    for (size_t i = 0; !hook && i < LAYER_COUNT(this_layer.device_hooks); i++)
        if (this_layer.device_hooks[i])
            hook = layer_find_hook(this_layer.device_hooks[i], name);
    return hook;
}

PFN_vkVoidFunction layer_next_instance_function(const struct layer_instance *instance,
                                                const char *name) {
#define MATCH(function)                    \
    if (strcmp(name, "vk" #function) == 0) \
        return (PFN_vkVoidFunction)instance->function;
    LAYER_INSTANCE_FUNCTIONS(MATCH)
#undef MATCH
    return instance->GetInstanceProcAddr(instance->handle, name);
}

static PFN_vkVoidFunction hook_GetDeviceProcAddr(VkDevice handle, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)hook_GetDeviceProcAddr;
    const struct layer_device *device = layer_device_of(handle);
    PFN_vkVoidFunction own =
        this_layer.find_own_function ? this_layer.find_own_function(device, name) : NULL;
    if (own)
        return own;
    PFN_vkVoidFunction next = device->GetDeviceProcAddr(handle, name);
    PFN_vkVoidFunction hook = layer_find_device_hook(name);
    return next && hook ? hook : next;
}

static PFN_vkVoidFunction hook_GetInstanceProcAddr(VkInstance handle, const char *name) {
    /* clang-format off */
    static const struct layer_hook always[] = {
        LAYER_HOOK(CreateInstance)
        LAYER_HOOK(DestroyInstance)
        LAYER_HOOK(GetDeviceProcAddr)
        LAYER_HOOK(GetInstanceProcAddr)
        {0},
    };
    /* clang-format on */
    PFN_vkVoidFunction hook = layer_find_hook(always, name);
    if (hook)
        return hook;
    hook = layer_find_hook(this_layer.instance_hooks, name);
    /* The loader asks here for the device functions of instance extensions. */
    if (!hook)
        hook = layer_find_device_hook(name);
    /* Some layers ask for vkCreateDevice with no instance. */
    const struct layer_instance *instance = handle ? layer_instance_of(handle) : NULL;
    if (!instance)
        return hook;
    PFN_vkVoidFunction next = layer_next_instance_function(instance, name);
    return next && hook ? hook : next;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    if (pVersionStruct->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = hook_GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = hook_GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
