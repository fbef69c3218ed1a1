#include "client.h"

void *handle_create(handle_table *table, size_t size, uint32_t *handle) {
    uint32_t index = table->first_free;
    while (index < table->capacity && table->objects[index])
        index++;
    if (index == table->capacity) {
        uint32_t capacity = 2 * table->capacity + 64;
        void **objects = reallocarray(table->objects, capacity, sizeof *objects);
        if (!objects)
            return NULL;
        memset(objects + index, 0, (capacity - index) * sizeof *objects);
        table->objects = objects;
        table->capacity = capacity;
    }
    table->first_free = index;
    *handle = index + 1;
    return table->objects[index] = calloc(1, size);
}

void *handle_find(const handle_table *table, uint32_t handle) {
    return handle - 1 < table->capacity ? table->objects[handle - 1] : NULL;
}

void handle_destroy(handle_table *table, uint32_t handle) {
    free(table->objects[handle - 1]);
    table->objects[handle - 1] = NULL;
    if (handle - 1 < table->first_free)
        table->first_free = handle - 1;
}
