#include "runtime/image/heap.h"

#include <stdlib.h>

#include "runtime/core/array.h"

static const struct {
    VkDescriptorType type;
    uint32_t wanted;
    const char *name;
} bindings[HEAP_BINDINGS] = {
    [AGATE_BINDING_SAMPLED_IMAGES] = {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 32768, "sampled images"},
    [AGATE_BINDING_STORAGE_IMAGES] = {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 8192, "storage images"},
    [AGATE_BINDING_SAMPLERS] = {VK_DESCRIPTOR_TYPE_SAMPLER, 4000, "samplers"},
};

static uint32_t binding_limit(const struct vulkan *vk, uint32_t binding) {
    const VkPhysicalDeviceVulkan12Properties *limits = &vk->properties12;
    if (binding == AGATE_BINDING_SAMPLED_IMAGES)
        return limits->maxPerStageDescriptorUpdateAfterBindSampledImages;
    if (binding == AGATE_BINDING_STORAGE_IMAGES)
        return limits->maxPerStageDescriptorUpdateAfterBindStorageImages;
    return min_u64(limits->maxPerStageDescriptorUpdateAfterBindSamplers,
                   vk->properties.limits.maxSamplerAllocationCount);
}

static bool create_layout(agate_device *device, struct heap *heap) {
    VkDescriptorSetLayoutBinding layout_bindings[HEAP_BINDINGS];
    VkDescriptorBindingFlags flags[HEAP_BINDINGS];
    for (uint32_t i = 0; i < HEAP_BINDINGS; i++) {
        layout_bindings[i] = (VkDescriptorSetLayoutBinding){
            .binding = i,
            .descriptorType = bindings[i].type,
            .descriptorCount = heap->arrays[i].capacity,
            .stageFlags = VK_SHADER_STAGE_ALL,
        };
        flags[i] = VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
                   VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT |
                   VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;
    }
    const VkDescriptorSetLayoutBindingFlagsCreateInfo flags_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
        .bindingCount = HEAP_BINDINGS,
        .pBindingFlags = flags,
    };
    const VkDescriptorSetLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .pNext = &flags_info,
        .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT,
        .bindingCount = HEAP_BINDINGS,
        .pBindings = layout_bindings,
    };
    const struct vulkan *vk = &device->vk;
    return vulkan_check(device,
                        vk->CreateDescriptorSetLayout(vk->device, &info, NULL, &heap->layout),
                        "creating the descriptor heap's layout");
}

static bool create_set(agate_device *device, struct heap *heap) {
    const struct vulkan *vk = &device->vk;
    VkDescriptorPoolSize sizes[HEAP_BINDINGS];
    for (uint32_t i = 0; i < HEAP_BINDINGS; i++)
        sizes[i] = (VkDescriptorPoolSize){bindings[i].type, heap->arrays[i].capacity};
    const VkDescriptorPoolCreateInfo pool_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .flags = VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
        .maxSets = 1,
        .poolSizeCount = HEAP_BINDINGS,
        .pPoolSizes = sizes,
    };
    if (!vulkan_check(device, vk->CreateDescriptorPool(vk->device, &pool_info, NULL, &heap->pool),
                      "creating the descriptor heap's pool"))
        return false;
    const VkDescriptorSetAllocateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = heap->pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &heap->layout,
    };
    return vulkan_check(device, vk->AllocateDescriptorSets(vk->device, &set_info, &heap->set),
                        "allocating the descriptor heap");
}

bool heap_create(agate_device *device, struct heap *heap) {
    for (uint32_t i = 0; i < HEAP_BINDINGS; i++) {
        struct heap_array *array = &heap->arrays[i];
        array->capacity = min_u64(bindings[i].wanted, binding_limit(&device->vk, i));
        array->freed = device_calloc(device, array->capacity, sizeof *array->freed);
        if (array->freed == NULL)
            return false;
    }
    if (!create_layout(device, heap) || !create_set(device, heap))
        return false;
    VULKAN_NAME(device, DESCRIPTOR_SET_LAYOUT, heap->layout, "descriptor heap");
    VULKAN_NAME(device, DESCRIPTOR_POOL, heap->pool, "descriptor heap");
    VULKAN_NAME(device, DESCRIPTOR_SET, heap->set, "descriptor heap");
    return true;
}

void heap_destroy(agate_device *device, struct heap *heap) {
    const struct vulkan *vk = &device->vk;
    if (!device->abandoned) {
        vk->DestroyDescriptorPool(vk->device, heap->pool, NULL);
        vk->DestroyDescriptorSetLayout(vk->device, heap->layout, NULL);
    }
    for (uint32_t i = 0; i < HEAP_BINDINGS; i++)
        free(heap->arrays[i].freed);
}

bool heap_add(agate_device *device, struct heap *heap, uint32_t binding,
              const VkDescriptorImageInfo *descriptor, uint32_t *index) {
    struct heap_array *array = &heap->arrays[binding];
    if (array->freed_count == 0 && array->fresh == array->capacity)
        return device_fail(device, AGATE_GUEST_FAULT, "more than %u %s are in use at once",
                           array->capacity, bindings[binding].name);
    *index = array->freed_count > 0 ? array->freed[--array->freed_count] : array->fresh++;
    const VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = heap->set,
        .dstBinding = binding,
        .dstArrayElement = *index,
        .descriptorCount = 1,
        .descriptorType = bindings[binding].type,
        .pImageInfo = descriptor,
    };
    device->vk.UpdateDescriptorSets(device->vk.device, 1, &write, 0, NULL);
    return true;
}

void heap_remove(struct heap *heap, uint32_t binding, uint32_t index) {
    struct heap_array *array = &heap->arrays[binding];
    array->freed[array->freed_count++] = index;
}
