/* A hash map from 64-bit keys to non-zero 32-bit values. It starts zeroed. */
#ifndef AGATE_BASE_MAP_H
#define AGATE_BASE_MAP_H

#include "recompiler/base/arena.h"

typedef struct map {
    struct map_entry *entries;
    uint32_t capacity;
    uint32_t count;
} map;

/* Zero if the key is absent. */
uint32_t map_get(const map *m, uint64_t key);
void map_set(map *m, arena *a, uint64_t key, uint32_t value);

static inline uint64_t map_pair(uint32_t low, uint32_t high) {
    return (uint64_t)high << 32 | low;
}

#endif
