#include "events.h"

#include <stdlib.h>
#include <string.h>

#include "errors.h"
#include "hle/process/process.h"
#include "objects.h"

enum {
    EVENT_CLEARS = 0x20, /* EV_CLEAR: reading it takes it off the queue. */
    /* A title that subscribes and never reads must not use memory without end. Past this, an event
     * replaces an unread one of its kind. */
    MAX_UNREAD = 4096,
};

typedef struct event_list {
    kernel_event *items;
    size_t count;
} event_list;

typedef struct event_queue {
    kernel_object object;
    event_list subscriptions, unread;
} event_queue;

static void append(event_list *list, kernel_event event) {
    list->items = hle_resize(list->items, list->count + 1, sizeof event);
    list->items[list->count++] = event;
}

static void erase(event_list *list, kernel_event *event) {
    list->count--;
    memmove(event, event + 1, (size_t)(list->items + list->count - event) * sizeof *event);
}

/* The newest of that kind. */
static kernel_event *find(const event_list *list, int16_t filter, uint64_t ident) {
    for (size_t i = list->count; i-- > 0;)
        if (list->items[i].filter == filter && list->items[i].ident == ident)
            return &list->items[i];
    return NULL;
}

static int subscribe(uint64_t handle, kernel_event wanted) {
    event_queue *queue = object_find(OBJECT_EVENT_QUEUE, handle);
    if (!queue)
        return EBADF;
    kernel_event *earlier = find(&queue->subscriptions, wanted.filter, wanted.ident);
    if (earlier)
        *earlier = wanted;
    else
        append(&queue->subscriptions, wanted);
    return 0;
}

int events_subscribe(uint64_t queue, int16_t filter, uint64_t ident, void *user) {
    return subscribe(
        queue,
        (kernel_event){.ident = ident, .filter = filter, .flags = EVENT_CLEARS, .user = user});
}

int events_unsubscribe(uint64_t queue, int16_t filter, uint64_t ident) {
    event_queue *found = object_find(OBJECT_EVENT_QUEUE, queue);
    kernel_event *event = found ? find(&found->subscriptions, filter, ident) : NULL;
    if (!event)
        return found ? ENOENT : EBADF;
    erase(&found->subscriptions, event);
    while ((event = find(&found->unread, filter, ident)))
        erase(&found->unread, event);
    return 0;
}

static int64_t add_display_counts(int64_t data, int64_t earlier) {
    int64_t mask = DISPLAY_COUNT_MASK << DISPLAY_COUNT_SHIFT;
    int64_t sum = (data & mask) + (earlier & mask);
    return (data & ~mask) | (sum < mask ? sum : mask);
}

static void deliver(event_queue *queue, kernel_event event, bool merges) {
    kernel_event *earlier = merges || queue->unread.count >= MAX_UNREAD
                                ? find(&queue->unread, event.filter, event.ident)
                                : NULL;
    if (earlier && event.filter == FILTER_DISPLAY)
        event.data = add_display_counts(event.data, earlier->data);
    if (earlier)
        *earlier = event;
    else
        append(&queue->unread, event);
    pthread_cond_broadcast(&queue->object.changed);
}

void events_post(int16_t filter, uint64_t ident, int64_t data, bool merges) {
    size_t cursor = 0;
    for (event_queue *queue; (queue = object_next(OBJECT_EVENT_QUEUE, &cursor));) {
        for (size_t i = 0; i < queue->subscriptions.count; i++) {
            kernel_event event = queue->subscriptions.items[i];
            event.data = data;
            if (event.filter == filter && (ident == ANY_IDENT || event.ident == ident))
                deliver(queue, event, merges);
        }
    }
}

int sceKernelCreateEqueue(uint64_t *queue, const char *name) {
    if (!queue || !name)
        return kernel_result(EINVAL);
    process_lock(LOCK_STATE);
    object_create(OBJECT_EVENT_QUEUE, sizeof(event_queue), queue);
    return object_unlock_with(0);
}

int sceKernelDeleteEqueue(uint64_t queue) {
    process_lock(LOCK_STATE);
    event_queue *found = object_find(OBJECT_EVENT_QUEUE, queue);
    if (!found)
        return object_unlock_with(EBADF);
    free(found->subscriptions.items);
    free(found->unread.items);
    object_delete(queue);
    return object_unlock_with(0);
}

/* An event that does not clear goes to the back, so that it cannot starve the others. */
static int take(event_list *unread, kernel_event *events, int capacity) {
    int count = unread->count < (size_t)capacity ? (int)unread->count : capacity;
    for (int i = 0; i < count; i++) {
        events[i] = unread->items[0];
        erase(unread, unread->items);
        if (!(events[i].flags & EVENT_CLEARS))
            append(unread, events[i]);
    }
    return count;
}

int sceKernelWaitEqueue(uint64_t queue, kernel_event *events, int capacity, int *count,
                        const uint32_t *microseconds) {
    if (!events || !count || capacity < 1)
        return kernel_result(capacity < 1 ? EINVAL : EFAULT);
    *count = 0; /* Titles treat a timeout with a count as fatal. */
    uint64_t deadline = process_deadline(microseconds);
    process_lock(LOCK_STATE);
    event_queue *found = object_find(OBJECT_EVENT_QUEUE, queue);
    int failure = found ? 0 : EBADF;
    while (!failure && found->unread.count == 0)
        failure = object_wait(&found->object, deadline);
    if (!failure)
        *count = take(&found->unread, events, capacity);
    return object_unlock_with(failure == EACCES ? EBADF : failure);
}

static int add_user_event(uint64_t queue, int id, uint16_t flags) {
    process_lock(LOCK_STATE);
    return object_unlock_with(subscribe(
        queue, (kernel_event){.ident = (uint64_t)id, .filter = FILTER_USER, .flags = flags}));
}

int sceKernelAddUserEvent(uint64_t queue, int id) {
    return add_user_event(queue, id, 0);
}

int sceKernelAddUserEventEdge(uint64_t queue, int id) {
    return add_user_event(queue, id, EVENT_CLEARS);
}

int sceKernelTriggerUserEvent(uint64_t queue, int id, void *user) {
    process_lock(LOCK_STATE);
    event_queue *found = object_find(OBJECT_EVENT_QUEUE, queue);
    kernel_event *wanted = found ? find(&found->subscriptions, FILTER_USER, (uint64_t)id) : NULL;
    if (!wanted)
        return object_unlock_with(found ? ENOENT : EBADF);
    wanted->user = user;
    wanted->data = (int64_t)to_address(user);
    deliver(found, *wanted, true);
    return object_unlock_with(0);
}

uint64_t sceKernelGetEventId(const kernel_event *event) {
    return event->ident;
}

int sceKernelGetEventFilter(const kernel_event *event) {
    return event->filter;
}

int64_t sceKernelGetEventData(const kernel_event *event) {
    return event->data;
}

void *sceKernelGetEventUserData(const kernel_event *event) {
    return event->user;
}
