/* Memory that is released all at once. */
#ifndef AGATE_BASE_ARENA_H
#define AGATE_BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

typedef struct arena {
    struct arena_chunk *chunks;
    unsigned char *next;
    size_t left;
    jmp_buf
        *on_exhaustion; /* Taken with AGATE_RECOMPILE_NO_MEMORY, so no caller checks for NULL. */
} arena;

/* For arena_take, when the current chunk has no room. */
void *arena_take_new(arena *a, size_t size);

/* Uninitialised, and aligned to 8 bytes. */
static inline void *arena_take(arena *a, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (size >= a->left) {
        return arena_take_new(a, size);
    }
    a->left -= size;
    a->next += size;
    return a->next - size;
}

void *arena_zeroed(arena *a, size_t count, size_t size);

/* Returns `items`, or a larger copy of it, with room for `needed` items. */
void *arena_reserve(arena *a, void *items, uint32_t *capacity, size_t needed, size_t size);

/* The same, but the old `items` are no longer readable: a large array is not copied. */
void *arena_resize(arena *a, void *items, uint32_t *capacity, size_t needed, size_t size);

/* The arena may be used again. */
void arena_release(arena *a);

#define ARENA_ARRAY(a, type, count) ((type *)arena_zeroed((a), (count), sizeof(type)))

/* A growing array that starts zeroed. ARENA_PUSH yields the new, uninitialised last item. */
#define ARENA_LIST(type)   \
    struct {               \
        type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }
#define ARENA_PUSH(a, list)                                                                  \
    ((void)((list).count == (list).capacity &&                                               \
            ((list).items = arena_reserve((a), (list).items, &(list).capacity,               \
                                          (size_t)(list).count + 1, sizeof *(list).items))), \
     &(list).items[(list).count++])

#endif
