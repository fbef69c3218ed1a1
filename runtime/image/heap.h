/* The one descriptor set that holds every image view and sampler: set 0 of shader_abi.h. */
#ifndef AGATE_IMAGE_HEAP_H
#define AGATE_IMAGE_HEAP_H

#include "runtime/core/device.h"

enum {
    HEAP_BINDINGS = 3
};

struct heap_array {
    uint32_t capacity;
    uint32_t fresh; /* Indices from here on have never been used. */
    uint32_t *freed;
    uint32_t freed_count;
};

struct heap {
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    struct heap_array arrays[HEAP_BINDINGS];
};

bool heap_create(agate_device *device, struct heap *heap);
void heap_destroy(agate_device *device, struct heap *heap);

/* Writes the descriptor to a free element of an AGATE_BINDING_ array. */
bool heap_add(agate_device *device, struct heap *heap, uint32_t binding,
              const VkDescriptorImageInfo *descriptor, uint32_t *index);

/* No unfinished work may use the element. */
void heap_remove(struct heap *heap, uint32_t binding, uint32_t index);

/* Whether over half of the array is in use. The rest is room for one draw. */
static inline bool heap_crowded(const struct heap *heap, uint32_t binding) {
    const struct heap_array *array = &heap->arrays[binding];
    return array->fresh - array->freed_count > array->capacity / 2;
}

#endif
