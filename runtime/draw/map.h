/* A table from 64-bit hashes to pointers. All zero is empty. */
#ifndef AGATE_DRAW_MAP_H
#define AGATE_DRAW_MAP_H

#include "agate/agate.h"

struct map_entry {
    uint64_t hash;
    void *value; /* NULL marks a free entry. */
};

struct map {
    struct map_entry *entries;
    size_t capacity;
    size_t count;
};

void *map_find(const struct map *map, uint64_t hash);

/* Adds or replaces. `value` is not NULL. */
bool map_put(agate_device *device, struct map *map, uint64_t hash, void *value);

/* Replaces each value by what `filter` gives, and removes those for which that is NULL. */
typedef void *map_filter(void *value, void *context);
bool map_sift(agate_device *device, struct map *map, map_filter *filter, void *context);

#endif
