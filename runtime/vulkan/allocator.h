/* Buffers and images, carved out of large device memory allocations. */
#ifndef AGATE_VULKAN_ALLOCATOR_H
#define AGATE_VULKAN_ALLOCATOR_H

#include "runtime/vulkan/context.h"

enum memory_kind {
    MEMORY_DEVICE,   /* Device-local and never mapped. */
    MEMORY_UPLOAD,   /* Mapped and coherent; the CPU should only write it. */
    MEMORY_CONSTANT, /* The same, but device-local if it can be: shaders read it in place. */
    MEMORY_READBACK, /* Mapped, coherent and, where possible, cached. */
    MEMORY_KIND_COUNT,
};

struct allocation {
    struct allocator_block *block;
    VkDeviceSize offset;
    VkDeviceSize size;
};

/* Usable for transfers, indices, indirect arguments, uniforms, storage and by device address. */
struct gpu_buffer {
    VkBuffer buffer;
    VkDeviceSize size;
    VkDeviceAddress address; /* A multiple of 4 KiB. */
    void *bytes;             /* NULL for MEMORY_DEVICE. */
    struct allocation allocation;
};

/* Part of a buffer. */
struct gpu_range {
    VkBuffer buffer;
    VkDeviceSize offset;
    VkDeviceAddress address; /* Of the byte at `offset`, as is `bytes`. */
    void *bytes;
};

struct gpu_image {
    VkImage image;
    struct allocation allocation;
};

/* Contents start undefined. On failure the result is all zero. */
bool gpu_buffer_create(agate_device *device, enum memory_kind kind, VkDeviceSize size,
                       const char *name, struct gpu_buffer *buffer);
bool gpu_image_create(agate_device *device, const VkImageCreateInfo *info, const char *name,
                      struct gpu_image *image);

/* A buffer over the caller's own pages, which must outlive it. */
bool gpu_buffer_import(agate_device *device, void *bytes, VkDeviceSize size, const char *name,
                       struct gpu_buffer *buffer);

/* At once, and accepting all zero. See recorder_release for what the GPU may still use. */
void gpu_buffer_destroy(agate_device *device, struct gpu_buffer *buffer);
void gpu_image_destroy(agate_device *device, struct gpu_image *image);

static inline struct gpu_range gpu_buffer_at(const struct gpu_buffer *buffer, VkDeviceSize offset) {
    return (struct gpu_range){buffer->buffer, offset, buffer->address + offset,
                              buffer->bytes ? (char *)buffer->bytes + offset : NULL};
}

bool allocator_create(agate_device *device);
void allocator_destroy(agate_device *device);

#endif
