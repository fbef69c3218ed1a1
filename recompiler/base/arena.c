#include "recompiler/base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "agate/recompiler.h"

enum {
    CHUNK_BYTES = 64 * 1024,
    LARGE_BYTES = CHUNK_BYTES / 4 /* Anything larger may get a chunk of its own. */
};

struct arena_chunk {
    struct arena_chunk *next;
    uint64_t bytes[];
};

static struct arena_chunk *checked(arena *a, struct arena_chunk *chunk) {
    if (!chunk) {
        longjmp(*a->on_exhaustion, AGATE_RECOMPILE_NO_MEMORY);
    }
    return chunk;
}

static void *add_chunk(arena *a, size_t size, bool zeroed) {
    size += sizeof(struct arena_chunk);
    struct arena_chunk *chunk = checked(a, zeroed ? calloc(1, size) : malloc(size));
    chunk->next = a->chunks;
    a->chunks = chunk;
    return chunk->bytes;
}

void *arena_take_new(arena *a, size_t size) {
    if (size > LARGE_BYTES) {
        return add_chunk(a, size, false);
    }
    a->next = (unsigned char *)add_chunk(a, CHUNK_BYTES, false) + size;
    a->left = CHUNK_BYTES - size;
    return a->next - size;
}

/* calloc leaves fresh pages untouched. */
void *arena_zeroed(arena *a, size_t count, size_t size) {
    size *= count;
    return size > LARGE_BYTES ? add_chunk(a, size, true) : memset(arena_take(a, size), 0, size);
}

static uint32_t grown_capacity(arena *a, uint32_t capacity, size_t needed) {
    size_t grown = capacity ? (size_t)capacity * 2 : 16;
    grown = grown < needed ? needed : grown;
    if (grown > UINT32_MAX) {
        longjmp(*a->on_exhaustion, AGATE_RECOMPILE_NO_MEMORY);
    }
    return (uint32_t)grown;
}

void *arena_reserve(arena *a, void *items, uint32_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity) {
        return items;
    }
    uint32_t grown = grown_capacity(a, *capacity, needed);
    void *copy = arena_take(a, grown * size);
    if (items) {
        memcpy(copy, items, *capacity * size);
    }
    *capacity = grown;
    return copy;
}

void *arena_resize(arena *a, void *items, uint32_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity) {
        return items;
    }
    /* Room that is never written costs nothing. */
    needed = needed > (size_t)*capacity * 4 ? needed : (size_t)*capacity * 4;
    if (*capacity * size <= CHUNK_BYTES) {
        return arena_reserve(a, items, capacity, needed, size);
    }
    struct arena_chunk **link = &a->chunks;
    while ((*link)->bytes != items) {
        link = &(*link)->next;
    }
    uint32_t grown = grown_capacity(a, *capacity, needed);
    *link = checked(a, realloc(*link, sizeof **link + grown * size));
    *capacity = grown;
    return (*link)->bytes;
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
