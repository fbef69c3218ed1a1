/* Event queues, semaphores and event flags. */
#include "../system/kernel.h"
#include "jobs.h"

static kernel_handle shared;

static int poll_queue(kernel_event *events, int capacity) {
    int count = -1, result = sceKernelWaitEqueue(shared, events, capacity, &count, &(uint32_t){0});
    EQUAL(result, count ? 0 : KERNEL_ERROR(ETIMEDOUT));
    return count;
}

static thread start(thread_entry *entry) {
    thread started;
    SUCCEEDS(scePthreadCreate(&started, NULL, entry, NULL, "helper"));
    return started;
}

static int finish(thread started) {
    void *result;
    SUCCEEDS(scePthreadJoin(started, &result));
    return (int)(intptr_t)result;
}

static void *wait_for_event(void *unused) {
    (void)unused;
    kernel_event event;
    int count;
    SUCCEEDS(sceKernelWaitEqueue(shared, &event, 1, &count, NULL));
    return event.user;
}

static void queues(void) {
    kernel_event events[4];
    SUCCEEDS(sceKernelCreateEqueue(&shared, "queue"));
    CHECK(shared != 0);
    EQUAL(poll_queue(events, 4), 0);
    EQUAL(sceKernelTriggerUserEvent(shared, 5, NULL), KERNEL_ERROR(ENOENT));

    SUCCEEDS(sceKernelAddUserEventEdge(shared, 5));
    thread waiter = start(wait_for_event);
    SUCCEEDS(sceKernelTriggerUserEvent(shared, 5, (void *)77));
    EQUAL(finish(waiter), 77);
    EQUAL(poll_queue(events, 4), 0);

    /* An event without an edge stays on. */
    SUCCEEDS(sceKernelAddUserEvent(shared, 6));
    SUCCEEDS(sceKernelTriggerUserEvent(shared, 6, events));
    SUCCEEDS(sceKernelTriggerUserEvent(shared, 5, NULL));
    EQUAL(poll_queue(events, 4), 2);
    EQUAL(poll_queue(events, 4), 1);
    EQUAL(sceKernelGetEventId(events), 6);
    EQUAL(sceKernelGetEventFilter(events), -11);
    EQUAL(sceKernelGetEventUserData(events), events);
    EQUAL(sceKernelGetEventData(&(kernel_event){.data = -3}), -3);

    SUCCEEDS(sceKernelDeleteEqueue(shared));
    EQUAL(sceKernelDeleteEqueue(shared), KERNEL_ERROR(EBADF));
}

static void *take_three(void *unused) {
    (void)unused;
    return (void *)(intptr_t)sceKernelWaitSema(shared, 3, NULL);
}

static void semaphores(void) {
    uint32_t timeout = 2000;
    EQUAL(sceKernelCreateSema(&shared, "semaphore", 1, 5, 4, NULL), KERNEL_ERROR(EINVAL));
    SUCCEEDS(sceKernelCreateSema(&shared, "semaphore", 1, 1, 4, NULL));
    EQUAL(sceKernelWaitSema(shared, 2, &timeout), KERNEL_ERROR(ETIMEDOUT));
    EQUAL(timeout, 0);
    EQUAL(sceKernelSignalSema(shared, 4), KERNEL_ERROR(EINVAL));
    thread waiter = start(take_three);
    SUCCEEDS(sceKernelSignalSema(shared, 3));
    SUCCEEDS(finish(waiter));
    SUCCEEDS(sceKernelWaitSema(shared, 1, &timeout));

    /* Deleting it ends a wait, with an error that depends on whether the wait had begun. */
    waiter = start(take_three);
    sceKernelUsleep(2000);
    SUCCEEDS(sceKernelDeleteSema(shared));
    int result = finish(waiter);
    CHECK(result == KERNEL_ERROR(EACCES) || result == KERNEL_ERROR(ESRCH));
}

enum {
    ALL = 1,
    ANY = 2,
    CLEAR_ALL = 0x10,
    CLEAR_THOSE = 0x20,
};

static void *wait_for_both(void *unused) {
    (void)unused;
    uint64_t seen;
    SUCCEEDS(sceKernelWaitEventFlag(shared, 0x30, ALL | CLEAR_THOSE, &seen, NULL));
    return (void *)seen;
}

static void flags(void) {
    uint64_t seen;
    SUCCEEDS(sceKernelCreateEventFlag(&shared, "flag", 0x20, 1, NULL));
    thread waiter = start(wait_for_both);
    SUCCEEDS(sceKernelSetEventFlag(shared, 0x10));
    EQUAL(sceKernelWaitEventFlag(shared, 3, ALL, &seen, &(uint32_t){1000}),
          KERNEL_ERROR(ETIMEDOUT));
    SUCCEEDS(sceKernelSetEventFlag(shared, 0x20));
    EQUAL(finish(waiter), 0x31);
    SUCCEEDS(sceKernelWaitEventFlag(shared, 3, ANY | CLEAR_ALL, &seen, NULL));
    EQUAL(seen, 1);
    EQUAL(sceKernelWaitEventFlag(shared, 1, ANY, &seen, &(uint32_t){0}), KERNEL_ERROR(ETIMEDOUT));
    SUCCEEDS(sceKernelDeleteEventFlag(shared));
    EQUAL(sceKernelSetEventFlag(shared, 1), KERNEL_ERROR(ESRCH));
}

void check_events(void) {
    queues();
    semaphores();
    flags();
}
