/* Growing arrays. */
#ifndef AGATE_CORE_ARRAY_H
#define AGATE_CORE_ARRAY_H

#include "agate/agate.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* All zero is empty; free `items` to end it. */
#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Makes room for one more item, or fails the device and is false. */
#define ARRAY_RESERVE(device, array)     \
    ((array).count < (array).capacity || \
     array_grow(device, (void *)&(array).items, &(array).capacity, sizeof *(array).items))

/* Appends an uninitialised item and returns it, or fails the device and returns NULL. */
#define ARRAY_PUSH(device, array) \
    (ARRAY_RESERVE(device, array) ? &(array).items[(array).count++] : NULL)

/* `items` is the address of the array's pointer. */
bool array_grow(agate_device *device, void *items, size_t *capacity, size_t item_size);

/* calloc that fails the device when it returns NULL. */
void *device_calloc(agate_device *device, size_t count, size_t size);

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

#endif
