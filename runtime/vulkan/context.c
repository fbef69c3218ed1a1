#include "runtime/vulkan/context.h"

#include <stdarg.h>
#include <stdio.h>

#include "runtime/core/array.h"
#include "runtime/core/work.h"
#include "runtime/vulkan/renderdoc.h"
#include "runtime/vulkan/setup.h"
#include "runtime/vulkan/workarounds.h"

static const char *explain(VkResult result) {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "out of device memory";
    case VK_ERROR_OUT_OF_POOL_MEMORY: return "out of descriptor pool memory";
    case VK_ERROR_TOO_MANY_OBJECTS: return "too many objects";
    case VK_ERROR_INITIALIZATION_FAILED: return "initialization failed";
    case VK_ERROR_EXTENSION_NOT_PRESENT: return "an extension is missing";
    case VK_ERROR_FEATURE_NOT_PRESENT: return "a feature is missing";
    case VK_ERROR_FORMAT_NOT_SUPPORTED: return "the format is not supported";
    case VK_ERROR_INVALID_EXTERNAL_HANDLE: return "the driver cannot use that memory";
    default: return "the driver refused";
    }
}

bool vulkan_check(agate_device *device, VkResult result, const char *what) {
    if (result == VK_SUCCESS)
        return true;
    if (result == VK_ERROR_DEVICE_LOST) {
        device_lock(device);
        work_report_loss(device);
        device_unlock(device);
        return false;
    }
    return device_fail(device, device->vk.queue ? AGATE_GUEST_FAULT : AGATE_BAD_INPUT,
                       "%s: %s (VkResult %d)", what, explain(result), result);
}

void vulkan_name(agate_device *device, VkObjectType type, uint64_t handle, const char *format,
                 ...) {
    if (!device->vk.labels || !handle)
        return;
    char name[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    VkDebugUtilsObjectNameInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
        .objectType = type,
        .objectHandle = handle,
        .pObjectName = name,
    };
    device->vk.SetDebugUtilsObjectNameEXT(device->vk.device, &info);
}

/* Formatting a label costs more than the rest of a small draw, so it is done only for a reader. */
static bool someone_reads_labels(const agate_device *device) {
    uint32_t tools = 0;
    if (device->vk.GetPhysicalDeviceToolProperties)
        device->vk.GetPhysicalDeviceToolProperties(device->vk.physical, &tools, NULL);
    return device->vk.SetDebugUtilsObjectNameEXT && (tools || device->options.debug_info);
}

/* Every GPU fuses. Of the software drivers measured, only lavapipe 26 does. */
static bool fuses_fma(const struct vulkan *vk) {
    if (vk->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
        return true;
    return vk->properties12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE &&
           driver_version(vk) >= VK_MAKE_API_VERSION(0, 26, 2, 0);
}

/* GPUs keep f64 denormals. Lavapipe sets the CPU to flush every width: from version 26 always, and
 * before that in pixel shaders. */
static bool flushes_doubles(const struct vulkan *vk) {
    return vk->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static void describe_host(agate_device *device) {
    struct vulkan *vk = &device->vk;
    const struct vulkan_features *features = &vk->features;
    vk->host = (agate_host){
        .subgroup_size = (uint32_t)min_u64(vk->properties11.subgroupSize, 64),
        .shared_memory_bytes = vk->properties.limits.maxComputeSharedMemorySize,
        .vertex_subgroups = vk->properties11.subgroupSupportedStages & VK_SHADER_STAGE_VERTEX_BIT,
        .fused_fma = fuses_fma(vk),
        .flushes_doubles = flushes_doubles(vk),
        .storage_8bit =
            features->v12.storageBuffer8BitAccess && features->v11.storageBuffer16BitAccess,
        .int64_atomics =
            features->v12.shaderBufferInt64Atomics && features->v12.shaderSharedInt64Atomics,
        .pixel_interlock = features->interlock.fragmentShaderPixelInterlock,
        .stencil_export = features->stencil_export,
        .vary_loop_addresses = workaround_active(device, WORKAROUND_VARY_LOOP_ADDRESSES),
        .lacks_min_lod = !features->core.shaderResourceMinLod,
        .misrounds_doubles = workaround_active(device, WORKAROUND_ROUND_DOUBLES),
        .avoids_joins =
            vk->properties11.subgroupSize > 8 && workaround_active(device, WORKAROUND_AVOID_JOINS),
    };
}

static void query_import_alignment(struct vulkan *vk) {
    VkPhysicalDeviceExternalMemoryHostPropertiesEXT host = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &host};
    vk->GetPhysicalDeviceProperties2(vk->physical, &properties);
    vk->import_alignment = host.minImportedHostPointerAlignment;
}

/* Guests place samples on a grid of sixteenths, and move them between draws. */
static void query_sample_locations(struct vulkan *vk) {
    VkPhysicalDeviceSampleLocationsPropertiesEXT places = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SAMPLE_LOCATIONS_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &places};
    vk->GetPhysicalDeviceProperties2(vk->physical, &properties);
    if (places.variableSampleLocations && places.sampleLocationSubPixelBits >= 4)
        vk->placeable_samples = places.sampleLocationSampleCounts;
}

bool vulkan_create(agate_device *device, const agate_vulkan *program) {
    struct vulkan *vk = &device->vk;
    if (program ? !vulkan_adopt(device, program)
                : !vulkan_create_instance(device) || !renderdoc_attach(device) ||
                      !vulkan_choose_device(device) || !vulkan_create_device(device))
        return false;
#define LOAD(name) vk->name = (PFN_vk##name)vk->GetDeviceProcAddr(vk->device, "vk" #name);
    VULKAN_DEVICE_FUNCTIONS(LOAD)
#undef LOAD
    vk->GetDeviceQueue(vk->device, vk->queue_family, 0, &vk->queue);
    vk->labels = someone_reads_labels(device);
    if (vk->features.external_memory_host)
        query_import_alignment(vk);
    if (vk->features.sample_locations)
        query_sample_locations(vk);
    describe_host(device);
    VULKAN_NAME(device, QUEUE, vk->queue, "guest queues");
    return allocator_create(device);
}

void vulkan_destroy(agate_device *device) {
    allocator_destroy(device);
    if (device->vk.borrowed)
        return;
    if (device->vk.device)
        device->vk.DestroyDevice(device->vk.device, NULL);
    vulkan_destroy_instance(device);
}
