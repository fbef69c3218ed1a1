/* Kernel objects that a title names by handle and can wait on. Callers hold LOCK_STATE. */
#ifndef AGATE_HLE_OBJECTS_H
#define AGATE_HLE_OBJECTS_H

#include <pthread.h>

#include "hle/common.h"

typedef enum object_kind {
    OBJECT_EVENT_QUEUE,
    OBJECT_SEMAPHORE,
    OBJECT_EVENT_FLAG,
} object_kind;

/* The first member of each kind's own struct. */
typedef struct kernel_object {
    object_kind kind;
    pthread_cond_t changed;
    uint32_t waiters;
    bool deleted;
} kernel_object;

/* Zero-filled. A handle is never zero and never used twice. */
void *object_create(object_kind kind, size_t size, uint64_t *handle);

/* NULL unless the handle names a live object of that kind. */
void *object_find(object_kind kind, uint64_t handle);

/* Steps through the live objects of a kind, from a `cursor` of zero. */
void *object_next(object_kind kind, size_t *cursor);

/* Wakes its waiters; the last of them frees it. */
void object_delete(uint64_t handle);

/* Zero once the object has changed, ETIMEDOUT, or EACCES if it is gone. */
int object_wait(kernel_object *object, uint64_t deadline);

/* Releases LOCK_STATE and converts an errno value, to end a kernel call. */
int object_unlock_with(int failure);

#endif
