/* DRM synchronization objects, binary and timeline. */
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "client.h"

/* As long as the kernel waits for a fence to be submitted. */
#define SUBMIT_WAIT_NANOSECONDS INT64_C(5000000000)

typedef struct point {
    uint64_t value;
    fence fence; /* Includes those of the points before it. */
} point;

/* The points in order, from the last one known to be reached. With none it has no fence. */
typedef struct syncobj {
    point *points;
    size_t count;
} syncobj;

static handle_table syncobjs;

int syncobj_set_fence(uint32_t handle, uint64_t value, fence signal) {
    syncobj *object = handle_find(&syncobjs, handle);
    if (!object)
        return -ENOENT;
    point *points = reallocarray(object->points, object->count + 1, sizeof *points);
    if (!points)
        return -ENOMEM;
    size_t count = value ? object->count : 0;
    if (count) {
        fence_merge(&signal, points[count - 1].fence);
        value = MAX(value, points[count - 1].value);
    }
    points[count++] = (point){value, signal};
    size_t passed = 0;
    while (passed + 1 < count && fence_is_signalled(points[passed + 1].fence))
        passed++;
    memmove(points, points + passed, (count - passed) * sizeof *points);
    *object = (syncobj){points, count - passed};
    announce_change(server.state);
    return 0;
}

static const fence *find_fence(uint32_t handle, uint64_t value) {
    const syncobj *object = handle_find(&syncobjs, handle);
    if (!object || object->count == 0)
        return NULL;
    for (size_t i = value ? 0 : object->count - 1; i < object->count; i++)
        if (object->points[i].value >= value)
            return &object->points[i].fence;
    return NULL;
}

int syncobj_create(struct drm_syncobj_create *arguments) {
    if (!handle_create(&syncobjs, sizeof(syncobj), &arguments->handle))
        return -ENOMEM;
    bool signalled = arguments->flags & DRM_SYNCOBJ_CREATE_SIGNALED;
    return signalled ? syncobj_set_fence(arguments->handle, 0, (fence){0}) : 0;
}

int syncobj_destroy(const struct drm_syncobj_destroy *arguments) {
    syncobj *object = handle_find(&syncobjs, arguments->handle);
    if (!object)
        return -EINVAL;
    free(object->points);
    handle_destroy(&syncobjs, arguments->handle);
    return 0;
}

int syncobj_reset(const struct drm_syncobj_array *arguments) {
    const uint32_t *handles = USER_POINTER(arguments->handles);
    for (uint32_t i = 0; i < arguments->count_handles; i++) {
        syncobj *object = handle_find(&syncobjs, handles[i]);
        if (!object)
            return -ENOENT;
        object->count = 0;
    }
    return 0;
}

int syncobj_signal(const struct drm_syncobj_timeline_array *arguments) {
    const uint32_t *handles = USER_POINTER(arguments->handles);
    const uint64_t *values = USER_POINTER(arguments->points);
    int result = 0;
    for (uint32_t i = 0; !result && i < arguments->count_handles; i++)
        result = syncobj_set_fence(handles[i], values ? values[i] : 0, (fence){0});
    return result;
}

int syncobj_query(const struct drm_syncobj_timeline_array *arguments) {
    const uint32_t *handles = USER_POINTER(arguments->handles);
    uint64_t *values = USER_POINTER(arguments->points);
    bool any = arguments->flags & DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED;
    for (uint32_t i = 0; i < arguments->count_handles; i++) {
        const syncobj *object = handle_find(&syncobjs, handles[i]);
        if (!object)
            return -ENOENT;
        values[i] = 0;
        for (size_t k = 0; k < object->count; k++)
            if (any || fence_is_signalled(object->points[k].fence))
                values[i] = object->points[k].value;
    }
    return 0;
}

static const fence *awaited_fence(const struct drm_syncobj_timeline_wait *wait, uint32_t index) {
    const uint32_t *handles = USER_POINTER(wait->handles);
    const uint64_t *values = USER_POINTER(wait->points);
    return find_fence(handles[index], values ? values[index] : 0);
}

static bool wait_is_over(void *context) {
    struct drm_syncobj_timeline_wait *wait = context;
    bool any_fence = wait->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE;
    uint32_t ready = 0;
    for (uint32_t i = 0; i < wait->count_handles; i++) {
        const fence *found = awaited_fence(wait, i);
        if (found && (any_fence || fence_is_signalled(*found)) && ready++ == 0)
            wait->first_signaled = i;
    }
    return wait->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? ready == wait->count_handles : ready > 0;
}

int syncobj_wait(struct drm_syncobj_timeline_wait *arguments) {
    const uint32_t *handles = USER_POINTER(arguments->handles);
    bool patient = arguments->flags &
                   (DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE);
    for (uint32_t i = 0; i < arguments->count_handles; i++) {
        if (!handle_find(&syncobjs, handles[i]))
            return -ENOENT;
        if (!patient && !awaited_fence(arguments, i))
            return -EINVAL;
    }
    return client_wait(wait_is_over, arguments, arguments->timeout_nsec) ? 0 : -ETIME;
}

int syncobj_get_fence(uint32_t handle, uint64_t value, uint32_t flags, fence *result) {
    struct drm_syncobj_timeline_wait wait = {
        .handles = (uintptr_t)&handle,
        .points = (uintptr_t)&value,
        .count_handles = 1,
        .flags = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE,
    };
    if (flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT)
        client_wait(wait_is_over, &wait, monotonic_nanoseconds() + SUBMIT_WAIT_NANOSECONDS);
    const fence *found = find_fence(handle, value);
    if (!found)
        return -EINVAL;
    *result = *found;
    return 0;
}

int syncobj_transfer(const struct drm_syncobj_transfer *arguments) {
    fence moved;
    int result =
        syncobj_get_fence(arguments->src_handle, arguments->src_point, arguments->flags, &moved);
    return result ? result : syncobj_set_fence(arguments->dst_handle, arguments->dst_point, moved);
}

/* A sync file is readable once signalled, so both directions wait and pass on a finished one. */
int syncobj_export(struct drm_syncobj_handle *arguments) {
    fence exported;
    if (!(arguments->flags & DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE) ||
        syncobj_get_fence(arguments->handle, 0, 0, &exported) != 0)
        return -EINVAL;
    fence_wait(exported, NO_DEADLINE);
    arguments->fd = eventfd(1, EFD_CLOEXEC);
    return arguments->fd < 0 ? -errno : 0;
}

int syncobj_import(const struct drm_syncobj_handle *arguments) {
    if (!(arguments->flags & DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE) || arguments->fd < 0)
        return -EINVAL;
    struct pollfd file = {.fd = arguments->fd, .events = POLLIN};
    if (poll(&file, 1, -1) < 0)
        return -errno;
    return file.revents & POLLIN ? syncobj_set_fence(arguments->handle, 0, (fence){0}) : -EINVAL;
}
