#include "objects.h"

#include <stdlib.h>

#include "errors.h"
#include "hle/process/process.h"

/* A handle holds a serial number above one more than the index of its slot. */
typedef struct object_slot {
    kernel_object *object;
    uint64_t handle;
} object_slot;

static object_slot *slots;
static uint32_t slot_count;
static uint64_t serial;

void *object_create(object_kind kind, size_t size, uint64_t *handle) {
    uint32_t index = 0;
    while (index < slot_count && slots[index].object)
        index++;
    if (index == slot_count)
        slots = hle_resize(slots, ++slot_count, sizeof *slots);
    kernel_object *object = hle_allocate(1, size);
    object->kind = kind;
    pthread_cond_init(&object->changed, NULL);
    slots[index] = (object_slot){object, ++serial << 32 | (index + 1)};
    *handle = slots[index].handle;
    return object;
}

void *object_find(object_kind kind, uint64_t handle) {
    uint32_t index = (uint32_t)handle - 1;
    if (index >= slot_count || slots[index].handle != handle || slots[index].object->kind != kind)
        return NULL;
    return slots[index].object;
}

void *object_next(object_kind kind, size_t *cursor) {
    while (*cursor < slot_count) {
        kernel_object *object = slots[(*cursor)++].object;
        if (object && object->kind == kind)
            return object;
    }
    return NULL;
}

static void free_if_unused(kernel_object *object) {
    if (object->waiters)
        return;
    pthread_cond_destroy(&object->changed);
    free(object);
}

void object_delete(uint64_t handle) {
    object_slot *slot = &slots[(uint32_t)handle - 1];
    slot->object->deleted = true;
    pthread_cond_broadcast(&slot->object->changed);
    free_if_unused(slot->object);
    *slot = (object_slot){0};
}

int object_wait(kernel_object *object, uint64_t deadline) {
    object->waiters++;
    bool woken = process_wait(&object->changed, deadline);
    object->waiters--;
    if (!object->deleted)
        return woken ? 0 : ETIMEDOUT;
    free_if_unused(object);
    return EACCES;
}

int object_unlock_with(int failure) {
    process_unlock(LOCK_STATE);
    return kernel_result(failure);
}
