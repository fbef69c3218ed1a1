#include "runtime/core/array.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/core/device.h"

bool array_grow(agate_device *device, void *items, size_t *capacity, size_t item_size) {
    void *old;
    memcpy(&old, items, sizeof old);
    size_t count = *capacity ? 2 * *capacity : 16;
    void *grown = reallocarray(old, count, item_size);
    if (!grown)
        return device_fail(device, AGATE_GUEST_FAULT, "out of memory");
    memcpy(items, &grown, sizeof grown);
    *capacity = count;
    return true;
}

void *device_calloc(agate_device *device, size_t count, size_t size) {
    void *bytes = calloc(count, size);
    if (!bytes)
        device_fail(device, AGATE_GUEST_FAULT, "out of memory");
    return bytes;
}
