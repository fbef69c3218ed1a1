#include "runtime/draw/map.h"

#include <stdlib.h>

#include "runtime/core/array.h"

static struct map_entry *probe(const struct map *map, uint64_t hash) {
    size_t index = hash & (map->capacity - 1);
    while (map->entries[index].value && map->entries[index].hash != hash)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

void *map_find(const struct map *map, uint64_t hash) {
    return map->capacity ? probe(map, hash)->value : NULL;
}

static bool grow(agate_device *device, struct map *map) {
    struct map larger = {.capacity = map->capacity ? 2 * map->capacity : 64, .count = map->count};
    larger.entries = device_calloc(device, larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            *probe(&larger, map->entries[i].hash) = map->entries[i];
    free(map->entries);
    *map = larger;
    return true;
}

bool map_put(agate_device *device, struct map *map, uint64_t hash, void *value) {
    if (2 * map->count >= map->capacity && !grow(device, map))
        return false;
    struct map_entry *entry = probe(map, hash);
    map->count += !entry->value;
    *entry = (struct map_entry){hash, value};
    return true;
}

bool map_sift(agate_device *device, struct map *map, map_filter *filter, void *context) {
    if (!map->count)
        return true;
    struct map kept = {.capacity = map->capacity};
    kept.entries = device_calloc(device, kept.capacity, sizeof *kept.entries);
    if (!kept.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        struct map_entry entry = map->entries[i];
        if (entry.value && (entry.value = filter(entry.value, context))) {
            *probe(&kept, entry.hash) = entry;
            kept.count++;
        }
    }
    free(map->entries);
    *map = kept;
    return true;
}
