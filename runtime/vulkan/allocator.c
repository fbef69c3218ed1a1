/* First-fit suballocation. Buffers and images never share a block, so bufferImageGranularity does
 * not come into it. */
#include "runtime/vulkan/allocator.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/core/array.h"
#include "runtime/core/device.h"

enum {
    BLOCK_SIZE = 64 << 20,
    ADDRESS_ALIGNMENT = 4096
};

static const VkBufferUsageFlags buffer_usage =
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
    VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
    VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
    VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;

struct gap {
    VkDeviceSize start;
    VkDeviceSize end;
};

struct allocator_block {
    struct allocator_block *next;
    VkDeviceMemory memory;
    char *bytes;
    uint32_t type;
    enum memory_kind kind;
    bool images;
    bool shared;       /* Otherwise it holds one object, and goes with it. */
    VkDeviceSize skew; /* Its device address, modulo ADDRESS_ALIGNMENT. */
    size_t users;
    ARRAY(struct gap) gaps; /* Sorted, and never adjacent. */
};

struct allocator {
    struct allocator_block *blocks;
};

struct request {
    VkMemoryRequirements needs;
    enum memory_kind kind;
    bool image;
    void *imported;
};

/* Drivers list memory types with the plainest first, so the first match is the one to take. */
static uint32_t find_type(const struct vulkan *vk, uint32_t allowed, enum memory_kind kind) {
    enum {
        MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    };
    static const VkMemoryPropertyFlags choices[MEMORY_KIND_COUNT][2] = {
        [MEMORY_DEVICE] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
        [MEMORY_UPLOAD] = {MAPPED, MAPPED},
        [MEMORY_CONSTANT] = {MAPPED | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, MAPPED},
        [MEMORY_READBACK] = {MAPPED | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, MAPPED},
    };
    for (size_t choice = 0; choice < 2; choice++) {
        VkMemoryPropertyFlags wanted = choices[kind][choice];
        /* Without a resizable BAR, all programs share 256 MiB of mapped device memory. */
        VkDeviceSize least_heap = kind == MEMORY_CONSTANT && !choice ? UINT64_C(1) << 30 : 0;
        for (uint32_t type = 0; type < vk->memory_properties.memoryTypeCount; type++) {
            const VkMemoryType *offer = &vk->memory_properties.memoryTypes[type];
            if (allowed >> type & 1 && (offer->propertyFlags & wanted) == wanted &&
                vk->memory_properties.memoryHeaps[offer->heapIndex].size >= least_heap)
                return type;
        }
    }
    return UINT32_MAX;
}

static bool create_buffer(agate_device *device, VkDeviceSize size, bool imported,
                          VkBuffer *buffer) {
    VkExternalMemoryBufferCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
        .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT};
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .pNext = imported ? &external : NULL,
                               .size = size,
                               .usage = buffer_usage};
    return vulkan_check(device, device->vk.CreateBuffer(device->vk.device, &info, NULL, buffer),
                        "creating a buffer");
}

static bool bind_buffer(agate_device *device, VkBuffer buffer, VkDeviceMemory memory,
                        VkDeviceSize offset, VkDeviceAddress *address) {
    struct vulkan *vk = &device->vk;
    if (!vulkan_check(device, vk->BindBufferMemory(vk->device, buffer, memory, offset),
                      "binding a buffer's memory"))
        return false;
    VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                      .buffer = buffer};
    *address = vk->GetBufferDeviceAddress(vk->device, &info);
    return true;
}

/* Page table entries keep flags in an address's low bits, and Vulkan promises only a buffer's own
 * alignment. A small buffer shows where the block lies. */
static bool measure_skew(agate_device *device, struct allocator_block *block) {
    VkBuffer probe = VK_NULL_HANDLE;
    VkDeviceAddress address = 0;
    bool measured = create_buffer(device, 256, false, &probe) &&
                    bind_buffer(device, probe, block->memory, 0, &address);
    device->vk.DestroyBuffer(device->vk.device, probe, NULL);
    block->skew = address % ADDRESS_ALIGNMENT;
    return measured;
}

static void destroy_block(agate_device *device, struct allocator_block *block) {
    struct allocator_block **link = &device->vk.allocator->blocks;
    while (*link != block)
        link = &(*link)->next;
    *link = block->next;
    device->vk.FreeMemory(device->vk.device, block->memory, NULL);
    free(block->gaps.items);
    free(block);
}

static bool back_block(agate_device *device, struct allocator_block *block, VkDeviceSize size,
                       void *imported) {
    struct vulkan *vk = &device->vk;
    VkImportMemoryHostPointerInfoEXT import = {
        .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
        .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
        .pHostPointer = imported};
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .pNext = imported ? &import : NULL,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .pNext = block->images ? NULL : &flags,
                                 .allocationSize = size,
                                 .memoryTypeIndex = block->type};
    if (!vulkan_check(device, vk->AllocateMemory(vk->device, &info, NULL, &block->memory),
                      imported ? "importing guest memory (the mirror does without)"
                               : "allocating device memory"))
        return false;
    VULKAN_NAME(device, DEVICE_MEMORY, block->memory, "%s, %llu KiB",
                block->images ? "images" : "buffers", (unsigned long long)size >> 10);
    block->bytes = imported;
    if (imported || block->images)
        return true;
    return measure_skew(device, block) &&
           (block->kind == MEMORY_DEVICE ||
            vulkan_check(device,
                         vk->MapMemory(vk->device, block->memory, 0, VK_WHOLE_SIZE, 0,
                                       (void **)&block->bytes),
                         "mapping device memory"));
}

static struct allocator_block *create_block(agate_device *device, const struct request *request,
                                            uint32_t type) {
    struct allocator_block *block = device_calloc(device, 1, sizeof *block);
    if (!block)
        return NULL;
    *block = (struct allocator_block){
        .next = device->vk.allocator->blocks,
        .type = type,
        .kind = request->kind,
        .images = request->image,
        .shared = !request->imported && request->needs.size <= BLOCK_SIZE / 2,
    };
    device->vk.allocator->blocks = block;
    VkDeviceSize size = block->shared ? BLOCK_SIZE : request->needs.size;
    if (!block->shared && !request->imported)
        size += ADDRESS_ALIGNMENT;
    struct gap *gap = ARRAY_PUSH(device, block->gaps);
    if (!gap || !back_block(device, block, size, request->imported)) {
        destroy_block(device, block);
        return NULL;
    }
    *gap = (struct gap){0, size};
    return block;
}

static void remove_gap(struct allocator_block *block, size_t index) {
    struct gap *gaps = block->gaps.items;
    memmove(&gaps[index], &gaps[index + 1], (--block->gaps.count - index) * sizeof *gaps);
}

/* The padding before an object belongs to its allocation, so a gap never splits. */
static bool carve(struct allocator_block *block, const struct request *request,
                  struct allocation *allocation, VkDeviceSize *offset) {
    VkDeviceSize alignment = max_u64(request->needs.alignment, ADDRESS_ALIGNMENT);
    for (size_t i = 0; i < block->gaps.count; i++) {
        struct gap *gap = &block->gaps.items[i];
        *offset = align_up(gap->start + block->skew, alignment) - block->skew;
        VkDeviceSize end = *offset + request->needs.size;
        if (end > gap->end)
            continue;
        *allocation = (struct allocation){block, gap->start, end - gap->start};
        gap->start = end;
        if (gap->start == gap->end)
            remove_gap(block, i);
        block->users++;
        return true;
    }
    return false;
}

static bool allocate(agate_device *device, const struct request *request,
                     struct allocation *allocation, VkDeviceSize *offset) {
    uint32_t type = find_type(&device->vk, request->needs.memoryTypeBits, request->kind);
    if (type == UINT32_MAX)
        return device_fail(device, AGATE_BAD_INPUT, "%s has no memory type for %s", device->vk.name,
                           request->imported ? "imported memory; use the mirror" : "a resource");
    struct allocator_block *block = request->imported ? NULL : device->vk.allocator->blocks;
    for (; block; block = block->next)
        if (block->shared && block->type == type && block->kind == request->kind &&
            block->images == request->image && carve(block, request, allocation, offset))
            return true;
    block = create_block(device, request, type);
    return block && carve(block, request, allocation, offset);
}

static void add_gap(agate_device *device, struct allocator_block *block, struct gap freed) {
    size_t at = 0;
    while (at < block->gaps.count && block->gaps.items[at].end < freed.start)
        at++;
    while (at < block->gaps.count && block->gaps.items[at].start <= freed.end) {
        freed.start = min_u64(freed.start, block->gaps.items[at].start);
        freed.end = max_u64(freed.end, block->gaps.items[at].end);
        remove_gap(block, at);
    }
    if (!ARRAY_RESERVE(device, block->gaps))
        return;
    struct gap *gaps = block->gaps.items;
    memmove(&gaps[at + 1], &gaps[at], (block->gaps.count++ - at) * sizeof *gaps);
    gaps[at] = freed;
}

static void release(agate_device *device, const struct allocation *allocation) {
    struct allocator_block *block = allocation->block;
    if (!block)
        return;
    /* The newest block stays when empty, so that one object coming and going allocates nothing. */
    if (--block->users == 0 && (!block->shared || block != device->vk.allocator->blocks))
        destroy_block(device, block);
    else
        add_gap(device, block,
                (struct gap){allocation->offset, allocation->offset + allocation->size});
}

static bool make_buffer(agate_device *device, struct request *request, uint32_t allowed_types,
                        const char *name, struct gpu_buffer *buffer) {
    VkDeviceSize offset = 0;
    bool made = create_buffer(device, buffer->size, request->imported, &buffer->buffer);
    if (made) {
        device->vk.GetBufferMemoryRequirements(device->vk.device, buffer->buffer, &request->needs);
        request->needs.memoryTypeBits &= allowed_types;
        made = allocate(device, request, &buffer->allocation, &offset) &&
               bind_buffer(device, buffer->buffer, buffer->allocation.block->memory, offset,
                           &buffer->address);
    }
    if (!made) {
        gpu_buffer_destroy(device, buffer);
        return false;
    }
    char *bytes = buffer->allocation.block->bytes;
    buffer->bytes = bytes ? bytes + offset : NULL;
    VULKAN_NAME(device, BUFFER, buffer->buffer, "%s", name);
    return true;
}

bool gpu_buffer_create(agate_device *device, enum memory_kind kind, VkDeviceSize size,
                       const char *name, struct gpu_buffer *buffer) {
    *buffer = (struct gpu_buffer){.size = size};
    return make_buffer(device, &(struct request){.kind = kind}, UINT32_MAX, name, buffer);
}

bool gpu_buffer_import(agate_device *device, void *bytes, VkDeviceSize size, const char *name,
                       struct gpu_buffer *buffer) {
    struct vulkan *vk = &device->vk;
    *buffer = (struct gpu_buffer){0};
    VkMemoryHostPointerPropertiesEXT host = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
    VkResult result = vk->GetMemoryHostPointerPropertiesEXT(
        vk->device, VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT, bytes, &host);
    if (!vulkan_check(device, result, "importing guest memory (the mirror does without)"))
        return false;
    buffer->size = size;
    struct request request = {.kind = MEMORY_READBACK, .imported = bytes};
    return make_buffer(device, &request, host.memoryTypeBits, name, buffer);
}

bool gpu_image_create(agate_device *device, const VkImageCreateInfo *info, const char *name,
                      struct gpu_image *image) {
    struct vulkan *vk = &device->vk;
    *image = (struct gpu_image){0};
    if (!vulkan_check(device, vk->CreateImage(vk->device, info, NULL, &image->image),
                      "creating an image"))
        return false;
    struct request request = {.kind = MEMORY_DEVICE, .image = true};
    vk->GetImageMemoryRequirements(vk->device, image->image, &request.needs);
    VkDeviceSize offset = 0;
    if (!allocate(device, &request, &image->allocation, &offset) ||
        !vulkan_check(
            device,
            vk->BindImageMemory(vk->device, image->image, image->allocation.block->memory, offset),
            "binding an image's memory")) {
        gpu_image_destroy(device, image);
        return false;
    }
    VULKAN_NAME(device, IMAGE, image->image, "%s", name);
    return true;
}

void gpu_buffer_destroy(agate_device *device, struct gpu_buffer *buffer) {
    if (buffer->buffer)
        device->vk.DestroyBuffer(device->vk.device, buffer->buffer, NULL);
    release(device, &buffer->allocation);
    *buffer = (struct gpu_buffer){0};
}

void gpu_image_destroy(agate_device *device, struct gpu_image *image) {
    if (image->image)
        device->vk.DestroyImage(device->vk.device, image->image, NULL);
    release(device, &image->allocation);
    *image = (struct gpu_image){0};
}

bool allocator_create(agate_device *device) {
    device->vk.allocator = device_calloc(device, 1, sizeof *device->vk.allocator);
    return device->vk.allocator;
}

void allocator_destroy(agate_device *device) {
    while (device->vk.allocator && device->vk.allocator->blocks)
        destroy_block(device, device->vk.allocator->blocks);
    free(device->vk.allocator);
    device->vk.allocator = NULL;
}
