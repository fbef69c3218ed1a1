/* VK_LAYER_AGATE_address_replay: bufferDeviceAddressCaptureReplay for software drivers.
 *
 * RenderDoc refuses device addresses unless a replay can have the same ones. On a software driver a
 * device address is the host pointer, so memory that is imported from a mapping at a chosen address
 * has that address. Other devices are left alone. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "layer/common/layer.h"

/* clang-format off */
#define DEVICE_FUNCTIONS(X) \
    X(AllocateMemory) \
    X(CreateBuffer) \
    X(FreeMemory)
/* clang-format on */

/* Far from where Linux puts programs, libraries and sanitizer shadows, and from a title's memory.
 * No address is used twice, since a replay makes all of a capture's memory at once. */
#define FIRST_ADDRESS ((uint64_t)0x2000 << 32)

enum {
    ALIGNMENT = 64 << 10
};

struct mapping {
    struct mapping *next;
    VkDeviceMemory memory;
    void *bytes;
    size_t size;
};

struct device {
    struct layer_device base;
    bool active;
    pthread_mutex_t lock;
    struct mapping *mappings;
    DEVICE_FUNCTIONS(LAYER_MEMBER)
};

static _Atomic uint64_t next_address = FIRST_ADDRESS;

static VkBool32 *find_replay_feature(const void *chain) {
    VkPhysicalDeviceVulkan12Features *core =
        layer_find_structure(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    VkPhysicalDeviceBufferDeviceAddressFeatures *alone = layer_find_structure(
        chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES);
    return core    ? &core->bufferDeviceAddressCaptureReplay
           : alone ? &alone->bufferDeviceAddressCaptureReplay
                   : NULL;
}

static bool is_software(VkPhysicalDevice physical) {
    VkPhysicalDeviceProperties properties;
    layer_instance_of(physical)->GetPhysicalDeviceProperties(physical, &properties);
    return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

/* A query, unlike a request, may hold both structures. */
static void claim_replay(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *features) {
    for (VkBaseOutStructure *node = features->pNext; node; node = node->pNext) {
        VkBool32 *replay = find_replay_feature(node);
        if (replay && is_software(physical))
            *replay = VK_TRUE;
    }
}

static void hook_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical,
                                            VkPhysicalDeviceFeatures2 *features) {
    layer_instance_of(physical)->GetPhysicalDeviceFeatures2(physical, features);
    claim_replay(physical, features);
}

static void hook_GetPhysicalDeviceFeatures2KHR(VkPhysicalDevice physical,
                                               VkPhysicalDeviceFeatures2 *features) {
    layer_instance_of(physical)->GetPhysicalDeviceFeatures2KHR(physical, features);
    claim_replay(physical, features);
}

static VkResult create_with_import(const struct device *device, VkDeviceCreateInfo info,
                                   const VkAllocationCallbacks *allocator, VkDevice *handle) {
    const char **names =
        layer_copy_names(info.ppEnabledExtensionNames, info.enabledExtensionCount, 1);
    if (!names)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    layer_add_name(names, &info.enabledExtensionCount, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
    info.ppEnabledExtensionNames = names;
    VkResult result = device->base.CreateDevice(device->base.physical, &info, allocator, handle);
    free((void *)names);
    return result;
}

static VkResult hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDevice *handle) {
    struct device *device = layer_begin_device(sizeof *device, physical, info);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkBool32 *replay = find_replay_feature(info->pNext);
    VkResult result;
    device->active = replay && *replay && is_software(physical);
    if (device->active) {
        *replay = VK_FALSE; /* The chain is RenderDoc's own copy. */
        result = create_with_import(device, *info, allocator, handle);
        *replay = VK_TRUE;
    } else {
        result = device->base.CreateDevice(physical, info, allocator, handle);
    }
    if (layer_finish_device(&device->base, result, handle) != VK_SUCCESS)
        return result;
#define LOAD(name) device->name = (PFN_vk##name)device->base.GetDeviceProcAddr(*handle, "vk" #name);
    DEVICE_FUNCTIONS(LOAD)
#undef LOAD
    pthread_mutex_init(&device->lock, NULL);
    return VK_SUCCESS;
}

static void free_mapping(struct mapping *mapping) {
    if (mapping)
        munmap(mapping->bytes, mapping->size);
    free(mapping);
}

static void hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator) {
    struct device *device = layer_device_of(handle);
    struct mapping *leaked = device->mappings;
    pthread_mutex_destroy(&device->lock);
    layer_destroy_device(&device->base, allocator);
    while (leaked) {
        struct mapping *next = leaked->next;
        free_mapping(leaked);
        leaked = next;
    }
}

/* `address` is zero unless this is a replay. */
static struct mapping *make_mapping(uint64_t address, size_t size) {
    if (!address)
        address = atomic_fetch_add(&next_address, size);
    void *bytes = mmap((void *)(uintptr_t)address, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    /* What a replay allocates for itself goes after what it has replayed. */
    uint64_t next = next_address;
    while (next < address + size &&
           !atomic_compare_exchange_weak(&next_address, &next, address + size))
        ;
    struct mapping *mapping = calloc(1, sizeof *mapping);
    if (mapping)
        *mapping = (struct mapping){.bytes = bytes, .size = size};
    else
        munmap(bytes, size);
    return mapping;
}

static VkResult hook_AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
                                    const VkAllocationCallbacks *allocator,
                                    VkDeviceMemory *memory) {
    struct device *device = layer_device_of(handle);
    const VkMemoryAllocateFlagsInfo *flags =
        layer_find_structure(info->pNext, VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
    if (!device->active || !flags ||
        !(flags->flags & VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_CAPTURE_REPLAY_BIT))
        return device->AllocateMemory(handle, info, allocator, memory);

    const VkMemoryOpaqueCaptureAddressAllocateInfo *replayed = layer_find_structure(
        info->pNext, VK_STRUCTURE_TYPE_MEMORY_OPAQUE_CAPTURE_ADDRESS_ALLOCATE_INFO);
    uint64_t address = replayed ? replayed->opaqueCaptureAddress : 0;
    size_t size = (info->allocationSize + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    struct mapping *mapping = make_mapping(address, size);
    if (!mapping)
        return address ? VK_ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;

    VkMemoryAllocateFlagsInfo plain = {.sType = flags->sType,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkImportMemoryHostPointerInfoEXT import = {
        .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
        .pNext = &plain,
        .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
        .pHostPointer = mapping->bytes};
    VkMemoryAllocateInfo imported = {info->sType, &import, size, info->memoryTypeIndex};
    VkResult result = device->AllocateMemory(handle, &imported, allocator, memory);
    if (result != VK_SUCCESS) {
        free_mapping(mapping);
        return result;
    }
    mapping->memory = *memory;
    pthread_mutex_lock(&device->lock);
    mapping->next = device->mappings;
    device->mappings = mapping;
    pthread_mutex_unlock(&device->lock);
    return VK_SUCCESS;
}

/* Call with the lock held. The link holds NULL if the memory is not ours. */
static struct mapping **find_mapping(struct device *device, VkDeviceMemory memory) {
    struct mapping **link = &device->mappings;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    return link;
}

static void hook_FreeMemory(VkDevice handle, VkDeviceMemory memory,
                            const VkAllocationCallbacks *allocator) {
    struct device *device = layer_device_of(handle);
    pthread_mutex_lock(&device->lock);
    struct mapping **link = find_mapping(device, memory), *mapping = *link;
    if (mapping)
        *link = mapping->next;
    pthread_mutex_unlock(&device->lock);
    device->FreeMemory(handle, memory, allocator);
    free_mapping(mapping);
}

static uint64_t get_memory_address(VkDevice handle,
                                   const VkDeviceMemoryOpaqueCaptureAddressInfo *info) {
    struct device *device = layer_device_of(handle);
    pthread_mutex_lock(&device->lock);
    const struct mapping *mapping = *find_mapping(device, info->memory);
    uint64_t address = mapping ? (uintptr_t)mapping->bytes : 0;
    pthread_mutex_unlock(&device->lock);
    return address;
}

/* A buffer's address follows from its memory's, so there is nothing to record. */
static uint64_t get_buffer_address(VkDevice handle, const VkBufferDeviceAddressInfo *info) {
    (void)handle, (void)info;
    return 0;
}

static VkResult hook_CreateBuffer(VkDevice handle, const VkBufferCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkBuffer *buffer) {
    const struct device *device = layer_device_of(handle);
    VkBufferCreateInfo plain = *info;
    if (device->active)
        plain.flags &= ~(VkBufferCreateFlags)VK_BUFFER_CREATE_DEVICE_ADDRESS_CAPTURE_REPLAY_BIT;
    return device->CreateBuffer(handle, &plain, allocator, buffer);
}

/* clang-format off */
static const struct layer_hook own_functions[] = {
    LAYER_HOOK_AS(GetBufferOpaqueCaptureAddress, get_buffer_address)
    LAYER_HOOK_AS(GetBufferOpaqueCaptureAddressKHR, get_buffer_address)
    LAYER_HOOK_AS(GetDeviceMemoryOpaqueCaptureAddress, get_memory_address)
    LAYER_HOOK_AS(GetDeviceMemoryOpaqueCaptureAddressKHR, get_memory_address)
    {0},
};
/* clang-format on */

static PFN_vkVoidFunction find_own_function(const struct layer_device *device, const char *name) {
    return ((const struct device *)device)->active ? layer_find_hook(own_functions, name) : NULL;
}

/* clang-format off */
const struct layer this_layer = {
    .name = "VK_LAYER_AGATE_address_replay",
    .instance_hooks = (const struct layer_hook[]){
        LAYER_HOOK(CreateDevice)
        LAYER_HOOK(GetPhysicalDeviceFeatures2)
        LAYER_HOOK(GetPhysicalDeviceFeatures2KHR)
        {0},
    },
    .device_hooks = {(const struct layer_hook[]){
        DEVICE_FUNCTIONS(LAYER_HOOK)
        LAYER_HOOK(DestroyDevice)
        {0},
    }},
    .find_own_function = find_own_function,
};
/* clang-format on */
