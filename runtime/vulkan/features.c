/* What the runtime asks of a device. Only features that it uses are enabled, because a RenderDoc
 * capture opens only where every enabled feature exists. */
#include <stddef.h>
#include <stdlib.h>

#include "runtime/core/array.h"
#include "runtime/vulkan/setup.h"

struct feature {
    const char *name;
    size_t offset;
    bool required;
};

#define NEED(group, name) {#name, offsetof(struct vulkan_features, group.name), true}
#define WANT(group, name) {#name, offsetof(struct vulkan_features, group.name), false}

static const struct feature features[] = {
    NEED(core, shaderInt64),
    NEED(core, fragmentStoresAndAtomics),
    NEED(core, vertexPipelineStoresAndAtomics),
    NEED(core, shaderSampledImageArrayDynamicIndexing),
    NEED(core, shaderStorageImageArrayDynamicIndexing),
    NEED(v12, bufferDeviceAddress),
    NEED(v12, runtimeDescriptorArray),
    NEED(v12, descriptorBindingPartiallyBound),
    NEED(v12, descriptorBindingSampledImageUpdateAfterBind),
    NEED(v12, descriptorBindingStorageImageUpdateAfterBind),
    NEED(v12, descriptorBindingUpdateUnusedWhilePending),
    NEED(v12, timelineSemaphore),
    NEED(v13, dynamicRendering),
    NEED(v13, synchronization2),
    NEED(v13, subgroupSizeControl),
    NEED(v13, computeFullSubgroups),
    NEED(v13, shaderDemoteToHelperInvocation),
    NEED(v13, maintenance4),

    WANT(core, alphaToOne),
    WANT(core, depthBiasClamp),
    WANT(core, depthBounds),
    WANT(core, depthClamp),
    WANT(core, drawIndirectFirstInstance),
    WANT(core, dualSrcBlend),
    WANT(core, fillModeNonSolid),
    WANT(core, fullDrawIndexUint32),
    WANT(core, geometryShader),
    WANT(core, imageCubeArray),
    WANT(core, independentBlend),
    WANT(core, largePoints),
    WANT(core, logicOp),
    WANT(core, multiDrawIndirect),
    WANT(core, multiViewport),
    WANT(core, occlusionQueryPrecise),
    WANT(core, pipelineStatisticsQuery),
    WANT(core, sampleRateShading),
    WANT(core, samplerAnisotropy),
    WANT(core, shaderClipDistance),
    WANT(core, shaderCullDistance),
    WANT(core, shaderFloat64),
    WANT(core, shaderImageGatherExtended),
    WANT(core, shaderInt16),
    WANT(core, shaderResourceMinLod),
    WANT(core, shaderStorageImageExtendedFormats),
    WANT(core, shaderStorageImageMultisample),
    WANT(core, shaderStorageImageReadWithoutFormat),
    WANT(core, shaderStorageImageWriteWithoutFormat),
    WANT(core, shaderTessellationAndGeometryPointSize),
    WANT(core, textureCompressionBC),
    WANT(core, wideLines),
    WANT(v11, shaderDrawParameters),
    WANT(v11, storageBuffer16BitAccess),
    WANT(v12, descriptorIndexing),
    WANT(v12, drawIndirectCount),
    WANT(v12, hostQueryReset),
    WANT(v12, samplerFilterMinmax),
    WANT(v12, samplerMirrorClampToEdge),
    WANT(v12, scalarBlockLayout),
    WANT(v12, separateDepthStencilLayouts),
    WANT(v12, shaderBufferInt64Atomics),
    WANT(v12, shaderFloat16),
    WANT(v12, shaderInt8),
    WANT(v12, shaderOutputLayer),
    WANT(v12, shaderOutputViewportIndex),
    WANT(v12, shaderSampledImageArrayNonUniformIndexing),
    WANT(v12, shaderSharedInt64Atomics),
    WANT(v12, shaderStorageImageArrayNonUniformIndexing),
    WANT(v12, shaderSubgroupExtendedTypes),
    WANT(v12, storageBuffer8BitAccess),
    WANT(v12, subgroupBroadcastDynamicId),
    WANT(v12, uniformBufferStandardLayout),
    WANT(v13, robustImageAccess),
    WANT(v13, shaderTerminateInvocation),
    WANT(v13, shaderZeroInitializeWorkgroupMemory),
    WANT(border_swizzle, borderColorSwizzle),
    WANT(border_swizzle, borderColorSwizzleFromImage),
    WANT(custom_border, customBorderColors),
    WANT(custom_border, customBorderColorWithoutFormat),
    WANT(depth_clip, depthClipEnable),
    WANT(depth_clip_control, depthClipControl),
    WANT(index_uint8, indexTypeUint8),
    WANT(interlock, fragmentShaderPixelInterlock),
    WANT(lines, bresenhamLines),
    WANT(lines, rectangularLines),
    WANT(lines, stippledBresenhamLines),
    WANT(lines, stippledRectangularLines),
    WANT(list_restart, primitiveTopologyListRestart),
    WANT(min_lod, minLod),
    WANT(non_seamless_cube, nonSeamlessCubeMap),
    WANT(provoking_vertex, provokingVertexLast),
    WANT(robustness2, nullDescriptor),
    WANT(robustness2, robustImageAccess2),
};

struct extension {
    const char *name;
    size_t offset; /* Of its structure, or else of its bool. */
    size_t size;
    VkStructureType type; /* Zero without a structure. */
};

#define WITH_FEATURES(name, member, type)                                  \
    {VK_##name##_EXTENSION_NAME, offsetof(struct vulkan_features, member), \
     sizeof(((struct vulkan_features *)0)->member), VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type}
#define PLAIN(name, member) \
    {VK_##name##_EXTENSION_NAME, offsetof(struct vulkan_features, member), 0, 0}

static const struct extension extensions[] = {
    WITH_FEATURES(EXT_BORDER_COLOR_SWIZZLE, border_swizzle, BORDER_COLOR_SWIZZLE_FEATURES_EXT),
    WITH_FEATURES(EXT_CUSTOM_BORDER_COLOR, custom_border, CUSTOM_BORDER_COLOR_FEATURES_EXT),
    WITH_FEATURES(EXT_DEPTH_CLIP_CONTROL, depth_clip_control, DEPTH_CLIP_CONTROL_FEATURES_EXT),
    WITH_FEATURES(EXT_DEPTH_CLIP_ENABLE, depth_clip, DEPTH_CLIP_ENABLE_FEATURES_EXT),
    WITH_FEATURES(EXT_FRAGMENT_SHADER_INTERLOCK, interlock, FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT),
    WITH_FEATURES(EXT_IMAGE_VIEW_MIN_LOD, min_lod, IMAGE_VIEW_MIN_LOD_FEATURES_EXT),
    WITH_FEATURES(EXT_INDEX_TYPE_UINT8, index_uint8, INDEX_TYPE_UINT8_FEATURES_EXT),
    WITH_FEATURES(EXT_LINE_RASTERIZATION, lines, LINE_RASTERIZATION_FEATURES_EXT),
    WITH_FEATURES(EXT_NON_SEAMLESS_CUBE_MAP, non_seamless_cube, NON_SEAMLESS_CUBE_MAP_FEATURES_EXT),
    WITH_FEATURES(EXT_PRIMITIVE_TOPOLOGY_LIST_RESTART, list_restart,
                  PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT),
    WITH_FEATURES(EXT_PROVOKING_VERTEX, provoking_vertex, PROVOKING_VERTEX_FEATURES_EXT),
    WITH_FEATURES(EXT_ROBUSTNESS_2, robustness2, ROBUSTNESS_2_FEATURES_EXT),
    PLAIN(AMD_BUFFER_MARKER, buffer_marker),
    PLAIN(EXT_DEPTH_RANGE_UNRESTRICTED, depth_range_unrestricted),
    PLAIN(EXT_EXTERNAL_MEMORY_HOST, external_memory_host),
    PLAIN(EXT_SAMPLE_LOCATIONS, sample_locations),
    PLAIN(EXT_SHADER_STENCIL_EXPORT, stencil_export),
    PLAIN(KHR_PUSH_DESCRIPTOR, push_descriptor),
};

_Static_assert(COUNT_OF(extensions) <= VULKAN_MOST_EXTENSIONS, "too many extensions");

static void *member(struct vulkan_features *set, size_t offset) {
    return (char *)set + offset;
}

static VkBool32 *flag(struct vulkan_features *set, const struct feature *feature) {
    return member(set, feature->offset);
}

static void start_chain(struct vulkan_features *set) {
    *set = (struct vulkan_features){
        .v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &set->v12},
        .v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &set->v13},
        .v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES},
    };
}

static void add_extension(struct vulkan_features *set, const struct extension *extension) {
    if (!extension->type) {
        *(bool *)member(set, extension->offset) = true;
        return;
    }
    VkBaseOutStructure *structure = member(set, extension->offset);
    structure->sType = extension->type;
    structure->pNext = set->v13.pNext;
    set->v13.pNext = structure;
}

static void query(const struct vulkan *vk, VkPhysicalDevice physical, struct vulkan_features *set) {
    VkPhysicalDeviceFeatures2 head = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                      .pNext = &set->v11};
    vk->GetPhysicalDeviceFeatures2(physical, &head);
    set->core = head.features;
}

const char *vulkan_missing_feature(const struct vulkan *vk, VkPhysicalDevice physical) {
    struct vulkan_features supported;
    start_chain(&supported);
    query(vk, physical, &supported);
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].required && !*flag(&supported, &features[i]))
            return features[i].name;
    return NULL;
}

size_t vulkan_extension_flag_count(VkStructureType type) {
    size_t i = 0;
    while (extensions[i].type != type)
        i++;
    return (extensions[i].size - sizeof(VkBaseOutStructure)) / sizeof(VkBool32);
}

VkDeviceQueueCreateInfo vulkan_queue_request(const struct vulkan *vk) {
    static const float priority = 1;
    return (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = vk->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
}

bool vulkan_select_features(agate_device *device, const char **names, uint32_t *name_count) {
    struct vulkan *vk = &device->vk;
    uint32_t count = 0;
    vk->EnumerateDeviceExtensionProperties(vk->physical, NULL, &count, NULL);
    VkExtensionProperties *offered = device_calloc(device, count + 1, sizeof *offered);
    if (!offered)
        return false;
    vk->EnumerateDeviceExtensionProperties(vk->physical, NULL, &count, offered);

    struct vulkan_features supported;
    start_chain(&supported);
    start_chain(&vk->features);
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (vulkan_lists_extension(offered, count, extensions[i].name)) {
            add_extension(&supported, &extensions[i]);
            add_extension(&vk->features, &extensions[i]);
            names[(*name_count)++] = extensions[i].name;
        }
    }
    free(offered);
    query(vk, vk->physical, &supported);
    for (size_t i = 0; i < COUNT_OF(features); i++)
        *flag(&vk->features, &features[i]) = *flag(&supported, &features[i]);
    return true;
}

bool vulkan_create_device(agate_device *device) {
    struct vulkan *vk = &device->vk;
    const char *names[COUNT_OF(extensions)];
    VkDeviceQueueCreateInfo queue = vulkan_queue_request(vk);
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &vk->features.v11,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .ppEnabledExtensionNames = names,
                               .pEnabledFeatures = &vk->features.core};
    VkDevice created;
    if (!vulkan_select_features(device, names, &info.enabledExtensionCount) ||
        !vulkan_check(device, vk->CreateDevice(vk->physical, &info, NULL, &created),
                      "creating the Vulkan device"))
        return false;
    vk->device = created;
    return true;
}
