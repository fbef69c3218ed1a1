/* Running on a program's own Vulkan device. */
#include <stdlib.h>
#include <string.h>

#include "agate/vulkan.h"
#include "runtime/core/array.h"
#include "runtime/vulkan/setup.h"

/* Vulkan forbids these beside the structure of the version that took them in, where their members
 * lie in the same order. */
#define PROMOTED(type, group, first, count)                      \
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type##_FEATURES, count, \
     offsetof(struct vulkan_features, group.first)}

static const struct promotion {
    VkStructureType type;
    size_t count;
    size_t offset;
} promotions[] = {
    PROMOTED(VULKAN_1_1, v11, storageBuffer16BitAccess, 12),
    PROMOTED(16BIT_STORAGE, v11, storageBuffer16BitAccess, 4),
    PROMOTED(MULTIVIEW, v11, multiview, 3),
    PROMOTED(VARIABLE_POINTERS, v11, variablePointersStorageBuffer, 2),
    PROMOTED(PROTECTED_MEMORY, v11, protectedMemory, 1),
    PROMOTED(SAMPLER_YCBCR_CONVERSION, v11, samplerYcbcrConversion, 1),
    PROMOTED(SHADER_DRAW_PARAMETERS, v11, shaderDrawParameters, 1),
    PROMOTED(VULKAN_1_2, v12, samplerMirrorClampToEdge, 47),
    PROMOTED(8BIT_STORAGE, v12, storageBuffer8BitAccess, 3),
    PROMOTED(SHADER_ATOMIC_INT64, v12, shaderBufferInt64Atomics, 2),
    PROMOTED(SHADER_FLOAT16_INT8, v12, shaderFloat16, 2),
    PROMOTED(DESCRIPTOR_INDEXING, v12, shaderInputAttachmentArrayDynamicIndexing, 20),
    PROMOTED(SCALAR_BLOCK_LAYOUT, v12, scalarBlockLayout, 1),
    PROMOTED(IMAGELESS_FRAMEBUFFER, v12, imagelessFramebuffer, 1),
    PROMOTED(UNIFORM_BUFFER_STANDARD_LAYOUT, v12, uniformBufferStandardLayout, 1),
    PROMOTED(SHADER_SUBGROUP_EXTENDED_TYPES, v12, shaderSubgroupExtendedTypes, 1),
    PROMOTED(SEPARATE_DEPTH_STENCIL_LAYOUTS, v12, separateDepthStencilLayouts, 1),
    PROMOTED(HOST_QUERY_RESET, v12, hostQueryReset, 1),
    PROMOTED(TIMELINE_SEMAPHORE, v12, timelineSemaphore, 1),
    PROMOTED(BUFFER_DEVICE_ADDRESS, v12, bufferDeviceAddress, 3),
    PROMOTED(VULKAN_MEMORY_MODEL, v12, vulkanMemoryModel, 3),
    PROMOTED(VULKAN_1_3, v13, robustImageAccess, 15),
    PROMOTED(IMAGE_ROBUSTNESS, v13, robustImageAccess, 1),
    PROMOTED(INLINE_UNIFORM_BLOCK, v13, inlineUniformBlock, 2),
    PROMOTED(PIPELINE_CREATION_CACHE_CONTROL, v13, pipelineCreationCacheControl, 1),
    PROMOTED(PRIVATE_DATA, v13, privateData, 1),
    PROMOTED(SHADER_DEMOTE_TO_HELPER_INVOCATION, v13, shaderDemoteToHelperInvocation, 1),
    PROMOTED(SHADER_TERMINATE_INVOCATION, v13, shaderTerminateInvocation, 1),
    PROMOTED(SUBGROUP_SIZE_CONTROL, v13, subgroupSizeControl, 2),
    PROMOTED(SYNCHRONIZATION_2, v13, synchronization2, 1),
    PROMOTED(TEXTURE_COMPRESSION_ASTC_HDR, v13, textureCompressionASTC_HDR, 1),
    PROMOTED(ZERO_INITIALIZE_WORKGROUP_MEMORY, v13, shaderZeroInitializeWorkgroupMemory, 1),
    PROMOTED(DYNAMIC_RENDERING, v13, dynamicRendering, 1),
    PROMOTED(SHADER_INTEGER_DOT_PRODUCT, v13, shaderIntegerDotProduct, 1),
    PROMOTED(MAINTENANCE_4, v13, maintenance4, 1),
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
     sizeof(VkPhysicalDeviceFeatures) / sizeof(VkBool32), offsetof(struct vulkan_features, core)},
};

static void add_flags(void *to, const void *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((VkBool32 *)to)[i] |= ((const VkBool32 *)from)[i];
}

/* If `node` speaks of features that `ours` has a place for, moves them there. */
static bool absorb(struct vulkan_features *ours, const VkBaseOutStructure *node) {
    for (size_t i = 0; i < COUNT_OF(promotions); i++) {
        if (promotions[i].type == node->sType) {
            add_flags((char *)ours + promotions[i].offset, node + 1, promotions[i].count);
            return true;
        }
    }
    for (VkBaseOutStructure *own = ours->v13.pNext; own; own = own->pNext) {
        if (own->sType == node->sType) {
            add_flags(own + 1, node + 1, vulkan_extension_flag_count(own->sType));
            return true;
        }
    }
    return false;
}

/* A structure that we do not know cannot be copied, so its link is changed and put back. */
struct link {
    VkBaseOutStructure *node;
    VkBaseOutStructure *next;
};

struct merged {
    VkDeviceCreateInfo info;
    const char **names;
    VkDeviceQueueCreateInfo *queues;
    ARRAY(struct link) changed;
};

static bool merge_features(agate_device *device, const VkDeviceCreateInfo *given,
                           struct merged *merged) {
    struct vulkan_features *ours = &device->vk.features;
    if (given->pEnabledFeatures)
        add_flags(&ours->core, given->pEnabledFeatures, sizeof ours->core / sizeof(VkBool32));
    VkBaseOutStructure head = {.pNext = (VkBaseOutStructure *)given->pNext};
    for (VkBaseOutStructure *kept = &head; kept; kept = kept->pNext) {
        VkBaseOutStructure *next = kept->pNext;
        while (next && absorb(ours, next))
            next = next->pNext;
        if (next == kept->pNext)
            continue;
        if (kept != &head) {
            struct link *link = ARRAY_PUSH(device, merged->changed);
            if (!link)
                return false;
            *link = (struct link){kept, kept->pNext};
        }
        kept->pNext = next;
    }
    VkBaseOutStructure *last = (VkBaseOutStructure *)&ours->v13;
    while (last->pNext)
        last = last->pNext;
    last->pNext = head.pNext;
    merged->info.pNext = &ours->v11;
    merged->info.pEnabledFeatures = &ours->core;
    return true;
}

static bool merge_extensions(agate_device *device, const VkDeviceCreateInfo *given,
                             struct merged *merged) {
    const char **names = merged->names =
        device_calloc(device, given->enabledExtensionCount + VULKAN_MOST_EXTENSIONS, sizeof *names);
    uint32_t ours = 0;
    if (!names || !vulkan_select_features(device, names, &ours))
        return false;
    uint32_t count = ours;
    for (uint32_t i = 0; i < given->enabledExtensionCount; i++) {
        uint32_t at = 0;
        while (at < ours && strcmp(names[at], given->ppEnabledExtensionNames[i]) != 0)
            at++;
        if (at == ours)
            names[count++] = given->ppEnabledExtensionNames[i];
    }
    merged->info.enabledExtensionCount = count;
    merged->info.ppEnabledExtensionNames = names;
    return true;
}

static bool merge_queues(agate_device *device, const VkDeviceCreateInfo *given,
                         struct merged *merged) {
    uint32_t count = given->queueCreateInfoCount;
    for (uint32_t i = 0; i < count; i++)
        if (given->pQueueCreateInfos[i].queueFamilyIndex == device->vk.queue_family &&
            !given->pQueueCreateInfos[i].flags)
            return true;
    merged->queues = device_calloc(device, count + 1, sizeof *merged->queues);
    if (!merged->queues)
        return false;
    for (uint32_t i = 0; i < count; i++)
        merged->queues[i] = given->pQueueCreateInfos[i];
    merged->queues[count] = vulkan_queue_request(&device->vk);
    merged->info.queueCreateInfoCount = count + 1;
    merged->info.pQueueCreateInfos = merged->queues;
    return true;
}

static bool borrow_instance(agate_device *device, const agate_vulkan *vulkan) {
    struct vulkan *vk = &device->vk;
    vk->borrowed = true;
    vk->GetInstanceProcAddr = vulkan->get_instance_proc_addr;
    vk->instance = vulkan->instance;
    vulkan_load_instance_functions(vk);
    const char *lack = vulkan_take_device(vk, vulkan->physical_device);
    return !lack || device_fail(device, AGATE_BAD_INPUT, "%s lacks %s", vk->name, lack);
}

VkResult agate_vulkan_create_device(agate_vulkan *vulkan, PFN_vkCreateDevice create,
                                    const VkDeviceCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, agate_error *error) {
    agate_device *device = device_allocate(NULL);
    if (!device) {
        agate_fail(error, AGATE_BAD_INPUT, "out of memory");
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    struct merged merged = {.info = *info};
    VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (!borrow_instance(device, vulkan)) {
        result = VK_ERROR_INCOMPATIBLE_DRIVER;
    } else if (merge_extensions(device, info, &merged) && merge_features(device, info, &merged) &&
               merge_queues(device, info, &merged)) {
        vulkan->queue_family = device->vk.queue_family;
        result = create(vulkan->physical_device, &merged.info, allocator, &vulkan->device);
        if (result != VK_SUCCESS)
            device_fail(device, AGATE_BAD_INPUT, "creating the device failed (VkResult %d)",
                        result);
    }
    for (size_t i = 0; i < merged.changed.count; i++)
        merged.changed.items[i].node->pNext = merged.changed.items[i].next;
    free(merged.changed.items);
    free(merged.queues);
    free((void *)merged.names);
    agate_device_status(device, error);
    agate_device_destroy(device);
    return result;
}

bool vulkan_adopt(agate_device *device, const agate_vulkan *vulkan) {
    struct vulkan *vk = &device->vk;
    const agate_device_options *options = &device->options;
    if (options->device || options->validate || options->renderdoc_path)
        return device_fail(device, AGATE_BAD_INPUT,
                           "on a program's own device, the program chooses the driver and layers");
    const char *names[VULKAN_MOST_EXTENSIONS];
    uint32_t count = 0;
    if (!borrow_instance(device, vulkan) || !vulkan_select_features(device, names, &count))
        return false;
    vk->device = vulkan->device;
    /* Asked of the instance, these would start again from the top of the chain of layers. They are
     * NULL if the instance lacks VK_EXT_debug_utils. */
#define LOAD(name) vk->name = (PFN_vk##name)vk->GetDeviceProcAddr(vk->device, "vk" #name)
    LOAD(CmdBeginDebugUtilsLabelEXT);
    LOAD(CmdEndDebugUtilsLabelEXT);
    LOAD(SetDebugUtilsObjectNameEXT);
#undef LOAD
    return true;
}
