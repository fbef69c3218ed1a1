#include "recompiler/base/map.h"

struct map_entry {
    uint64_t key;
    uint32_t value;
};

static struct map_entry *find(const map *m, uint64_t key) {
    uint32_t index = (uint32_t)(((key ^ key >> 29) * 0x9e3779b97f4a7c15ULL) >> 32);
    for (;; index++) {
        struct map_entry *entry = &m->entries[index & (m->capacity - 1)];
        if (!entry->value || entry->key == key) {
            return entry;
        }
    }
}

uint32_t map_get(const map *m, uint64_t key) {
    return m->capacity ? find(m, key)->value : 0;
}

static void grow(map *m, arena *a) {
    map old = *m;
    m->capacity = old.capacity ? old.capacity * 2 : 64;
    m->entries = ARENA_ARRAY(a, struct map_entry, m->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].value) {
            *find(m, old.entries[i].key) = old.entries[i];
        }
    }
}

void map_set(map *m, arena *a, uint64_t key, uint32_t value) {
    if (m->count * 2 >= m->capacity) {
        grow(m, a);
    }
    struct map_entry *entry = find(m, key);
    m->count += !entry->value;
    *entry = (struct map_entry){key, value};
}
