/* Event queues: FreeBSD's kqueue under the console's names. */
#ifndef AGATE_HLE_EVENTS_H
#define AGATE_HLE_EVENTS_H

#include "hle/common.h"

enum {
    FILTER_USER = -11,
    FILTER_DISPLAY = -13,
    FILTER_GRAPHICS = -14,
};

typedef struct kernel_event {
    uint64_t ident;
    int16_t filter;
    uint16_t flags;
    uint32_t filter_flags;
    int64_t data;
    void *user;
} kernel_event;

#define ANY_IDENT UINT64_MAX

/* In a display event's data: how many events of its kind it stands for, up to 15. */
#define DISPLAY_COUNT_SHIFT 12
#define DISPLAY_COUNT_MASK 15

/* For the other libraries, which hold LOCK_STATE. The first two return an errno value. */
int events_subscribe(uint64_t queue, int16_t filter, uint64_t ident, void *user);
int events_unsubscribe(uint64_t queue, int16_t filter, uint64_t ident);

/* Tells every subscriber. With `merges`, the event replaces one of its kind that is still unread,
 * and the two display counts are added. */
void events_post(int16_t filter, uint64_t ident, int64_t data, bool merges);

int sceKernelCreateEqueue(uint64_t *queue, const char *name);
int sceKernelDeleteEqueue(uint64_t queue);
int sceKernelWaitEqueue(uint64_t queue, kernel_event *events, int capacity, int *count,
                        const uint32_t *microseconds);
int sceKernelAddUserEvent(uint64_t queue, int id);
int sceKernelAddUserEventEdge(uint64_t queue, int id);
int sceKernelTriggerUserEvent(uint64_t queue, int id, void *user);
uint64_t sceKernelGetEventId(const kernel_event *event);
int sceKernelGetEventFilter(const kernel_event *event);
int64_t sceKernelGetEventData(const kernel_event *event);
void *sceKernelGetEventUserData(const kernel_event *event);

#endif
