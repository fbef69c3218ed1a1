#include "signalling.h"

#include "errors.h"
#include "hle/process/process.h"
#include "objects.h"

typedef struct semaphore {
    kernel_object object;
    int count, maximum;
} semaphore;

/* Setting bits settles at once whom they wake, so that no later clear can take a wake-up back. */
typedef struct flag_waiter {
    struct flag_waiter *next;
    uint64_t bits, seen;
    uint32_t mode;
    bool satisfied;
} flag_waiter;

typedef struct event_flag {
    kernel_object object;
    uint64_t bits;
    bool many_waiters;
    flag_waiter *waiters; /* Oldest first. */
} event_flag;

enum {
    FLAG_MANY_WAITERS = 0x20,
    WAIT_FOR_ALL = 0x01,
    WAIT_FOR_ANY = 0x02,
    THEN_CLEAR_ALL = 0x10,
    THEN_CLEAR_THOSE = 0x20,
};

static int finish_wait(int failure, uint64_t deadline, uint32_t *microseconds) {
    uint64_t now = process_nanoseconds();
    if (microseconds)
        *microseconds = deadline > now ? (uint32_t)((deadline - now) / 1000) : 0;
    return object_unlock_with(failure);
}

static int delete_object(object_kind kind, uint64_t handle) {
    process_lock(LOCK_STATE);
    if (!object_find(kind, handle))
        return object_unlock_with(ESRCH);
    object_delete(handle);
    return object_unlock_with(0);
}

/* The attributes choose the order of waiters; here the host's scheduler does. */
int sceKernelCreateSema(uint64_t *handle, const char *name, uint32_t attributes, int count,
                        int maximum, const void *options) {
    if (!handle || !name || attributes > 2 || count < 0 || maximum < 1 || count > maximum ||
        options)
        return kernel_result(EINVAL);
    process_lock(LOCK_STATE);
    semaphore *created = object_create(OBJECT_SEMAPHORE, sizeof *created, handle);
    created->count = count;
    created->maximum = maximum;
    return object_unlock_with(0);
}

int sceKernelDeleteSema(uint64_t handle) {
    return delete_object(OBJECT_SEMAPHORE, handle);
}

int sceKernelSignalSema(uint64_t handle, int count) {
    process_lock(LOCK_STATE);
    semaphore *found = object_find(OBJECT_SEMAPHORE, handle);
    if (!found || count < 1 || count > found->maximum - found->count)
        return object_unlock_with(found ? EINVAL : ESRCH);
    found->count += count;
    pthread_cond_broadcast(&found->object.changed);
    return object_unlock_with(0);
}

int sceKernelWaitSema(uint64_t handle, int count, uint32_t *microseconds) {
    uint64_t deadline = process_deadline(microseconds);
    process_lock(LOCK_STATE);
    semaphore *found = object_find(OBJECT_SEMAPHORE, handle);
    if (!found || count < 1 || count > found->maximum)
        return object_unlock_with(found ? EINVAL : ESRCH);
    int failure = 0;
    while (!failure && found->count < count)
        failure = object_wait(&found->object, deadline);
    if (!failure)
        found->count -= count;
    return finish_wait(failure, deadline, microseconds);
}

int sceKernelCreateEventFlag(uint64_t *handle, const char *name, uint32_t attributes, uint64_t bits,
                             const void *options) {
    if (!handle || !name || attributes & ~0x33u || options)
        return kernel_result(EINVAL);
    process_lock(LOCK_STATE);
    event_flag *created = object_create(OBJECT_EVENT_FLAG, sizeof *created, handle);
    created->bits = bits;
    created->many_waiters = attributes & FLAG_MANY_WAITERS;
    return object_unlock_with(0);
}

int sceKernelDeleteEventFlag(uint64_t handle) {
    return delete_object(OBJECT_EVENT_FLAG, handle);
}

static void satisfy_waiters(event_flag *flag) {
    for (flag_waiter *waiter = flag->waiters; waiter; waiter = waiter->next) {
        uint64_t present = flag->bits & waiter->bits;
        if (waiter->satisfied)
            continue;
        waiter->seen = flag->bits;
        waiter->satisfied = waiter->mode & WAIT_FOR_ALL ? present == waiter->bits : present != 0;
        if (waiter->satisfied && waiter->mode & (THEN_CLEAR_ALL | THEN_CLEAR_THOSE))
            flag->bits &= waiter->mode & THEN_CLEAR_ALL ? 0 : ~waiter->bits;
    }
    pthread_cond_broadcast(&flag->object.changed);
}

int sceKernelSetEventFlag(uint64_t handle, uint64_t bits) {
    process_lock(LOCK_STATE);
    event_flag *flag = object_find(OBJECT_EVENT_FLAG, handle);
    if (!flag)
        return object_unlock_with(ESRCH);
    flag->bits |= bits;
    satisfy_waiters(flag);
    return object_unlock_with(0);
}

static flag_waiter **link_to(event_flag *flag, const flag_waiter *waiter) {
    flag_waiter **link = &flag->waiters;
    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

int sceKernelWaitEventFlag(uint64_t handle, uint64_t bits, uint32_t mode, uint64_t *seen,
                           uint32_t *microseconds) {
    uint32_t condition = mode & 0xF;
    if (!bits || (condition != WAIT_FOR_ALL && condition != WAIT_FOR_ANY))
        return kernel_result(EINVAL);
    uint64_t deadline = process_deadline(microseconds);
    process_lock(LOCK_STATE);
    event_flag *flag = object_find(OBJECT_EVENT_FLAG, handle);
    if (!flag || (flag->waiters && !flag->many_waiters))
        return object_unlock_with(flag ? EPERM : ESRCH);

    flag_waiter waiter = {.bits = bits, .mode = mode};
    *link_to(flag, NULL) = &waiter;
    satisfy_waiters(flag);
    int failure = 0;
    while (!failure && !waiter.satisfied)
        failure = object_wait(&flag->object, deadline);
    if (failure != EACCES)
        *link_to(flag, &waiter) = waiter.next;
    if (seen)
        *seen = waiter.seen;
    return finish_wait(waiter.satisfied ? 0 : failure, deadline, microseconds);
}
