#include "recompiler/base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "agate/recompiler.h"

enum {
    CHUNK_BYTES = 64 * 1024,
    ALIGNMENT = 8
};

struct arena_chunk {
    struct arena_chunk *next;
    uint64_t bytes[];
};

static void *add_chunk(arena *a, size_t size) {
    struct arena_chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk) {
        longjmp(*a->on_exhaustion, AGATE_RECOMPILE_NO_MEMORY);
    }
    chunk->next = a->chunks;
    a->chunks = chunk;
    return chunk->bytes;
}

void *arena_take(arena *a, size_t size) {
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > a->left || !a->next) {
        if (size > CHUNK_BYTES / 4) {
            return add_chunk(a, size);
        }
        a->next = add_chunk(a, CHUNK_BYTES);
        a->left = CHUNK_BYTES;
    }
    void *bytes = a->next;
    a->next += size;
    a->left -= size;
    return bytes;
}

void *arena_zeroed(arena *a, size_t count, size_t size) {
    return memset(arena_take(a, count * size), 0, count * size);
}

void *arena_reserve(arena *a, void *items, uint32_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity) {
        return items;
    }
    size_t grown = *capacity ? (size_t)*capacity * 2 : 16;
    grown = grown < needed ? needed : grown;
    if (grown > UINT32_MAX) {
        longjmp(*a->on_exhaustion, AGATE_RECOMPILE_NO_MEMORY);
    }
    void *copy = arena_take(a, grown * size);
    if (items) {
        memcpy(copy, items, *capacity * size);
    }
    *capacity = (uint32_t)grown;
    return copy;
}

void arena_release(arena *a) {
    while (a->chunks) {
        struct arena_chunk *next = a->chunks->next;
        free(a->chunks);
        a->chunks = next;
    }
    a->next = NULL;
    a->left = 0;
}
