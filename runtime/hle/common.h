/* Small things that every part of the HLE core uses. */
#ifndef AGATE_HLE_COMMON_H
#define AGATE_HLE_COMMON_H

#include "hle.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define GUEST_PAGE 0x4000u

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t align_down(uint64_t value, uint64_t alignment) {
    return value & ~(alignment - 1);
}

/* Whether `size` bytes at `offset` lie inside `total`, whatever the three values are. */
static inline bool range_fits(uint64_t offset, uint64_t size, uint64_t total) {
    return offset <= total && size <= total - offset;
}

static inline void *to_pointer(uint64_t address) {
    return (void *)(uintptr_t)address;
}

static inline uint64_t to_address(const volatile void *pointer) {
    return (uintptr_t)pointer;
}

/* These end the program when memory runs out. New memory from the first is zero. */
void *hle_allocate(size_t count, size_t size);
void *hle_resize(void *items, size_t count, size_t size);
char *hle_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
