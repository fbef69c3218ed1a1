#include "threads.h"

#include <stdio.h>
#include <stdlib.h>

#include "errors.h"
#include "hle/process/calls.h"
#include "hle/process/process.h"
#include "thread_keys.h"

#define DEFAULT_STACK_SIZE (1u << 20)

/* ---- Threads ---- */

int scePthreadAttrInit(thread_attributes **attributes) {
    *attributes = hle_allocate(1, sizeof **attributes);
    (*attributes)->stack_size = DEFAULT_STACK_SIZE;
    return 0;
}

int scePthreadAttrDestroy(thread_attributes **attributes) {
    if (!attributes || !*attributes)
        return kernel_result(EINVAL);
    free(*attributes);
    *attributes = NULL;
    return 0;
}

int scePthreadAttrSetstacksize(thread_attributes **attributes, size_t size) {
    if (!attributes || !*attributes || size < GUEST_PAGE || size > UINT32_MAX)
        return kernel_result(EINVAL);
    (*attributes)->stack_size = size;
    return 0;
}

static void run_entry(void) {
    current_thread->result = call_guest(current_thread->entry, current_thread->argument, 0, 0);
    thread_keys_run_destructors();
}

int scePthreadCreate(guest_thread **thread, thread_attributes *const *attributes, uint64_t entry,
                     uint64_t argument, const char *name) {
    if (!thread || !entry)
        return kernel_result(EINVAL);
    guest_thread *created = *thread = hle_allocate(1, sizeof *created);
    snprintf(created->name, sizeof created->name, "%s", name ? name : "unnamed");
    created->body = run_entry;
    created->entry = entry;
    created->argument = argument;
    int failure = thread_start(created, attributes && *attributes ? (*attributes)->stack_size
                                                                  : DEFAULT_STACK_SIZE);
    if (failure)
        free(created);
    return kernel_result(failure);
}

int scePthreadJoin(guest_thread *thread, uint64_t *result) {
    int failure = thread ? pthread_join(thread->host, NULL) : EINVAL;
    if (failure)
        return kernel_result(failure);
    if (result)
        *result = thread->result;
    thread_release(thread);
    return 0;
}

int scePthreadDetach(guest_thread *thread) {
    int failure = thread ? pthread_detach(thread->host) : EINVAL;
    if (!failure)
        thread_release(thread);
    return kernel_result(failure);
}

/* Not pthread_exit, which would unwind through guest frames that the host knows nothing of. */
void scePthreadExit(uint64_t result) {
    current_thread->result = result;
    thread_keys_run_destructors();
    longjmp(current_thread->finish, 1);
}

guest_thread *scePthreadSelf(void) {
    return current_thread;
}

/* The console's core numbers mean nothing here, so the host places the thread. */
int scePthreadSetaffinity(guest_thread *thread, uint64_t cores) {
    return kernel_result(!thread ? ESRCH : !cores ? EINVAL : 0);
}

/* ---- Mutexes ---- */

/* FreeBSD's values for the pointer, other than an object's address. */
enum {
    UNMADE = 0,
    UNMADE_ADAPTIVE = 1,
    DESTROYED = 2,
};

static void *make_mutex(int host_type) {
    pthread_mutex_t *mutex = hle_allocate(1, sizeof *mutex);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, host_type);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return mutex;
}

static void *make_default_mutex(void) {
    return make_mutex(PTHREAD_MUTEX_ERRORCHECK);
}

/* NULL if the object has been destroyed. Threads may race to make it. */
static void *object_behind(void *_Atomic *slot, void *(*make)(void)) {
    void *object = slot ? *slot : to_pointer(DESTROYED);
    if (to_address(object) <= UNMADE_ADAPTIVE) {
        void *made = make();
        if (atomic_compare_exchange_strong(slot, &object, made))
            return made;
        free(made);
    }
    return to_address(object) == DESTROYED ? NULL : object;
}

static int finish_destroying(void *_Atomic *slot, int result) {
    if (result == 0)
        free(atomic_exchange(slot, to_pointer(DESTROYED)));
    return result;
}

static int on_mutex(guest_mutex *mutex, int (*operation)(pthread_mutex_t *)) {
    pthread_mutex_t *host = object_behind(mutex, make_default_mutex);
    return kernel_result(host ? operation(host) : EINVAL);
}

int scePthreadMutexattrInit(mutex_attributes **attributes) {
    *attributes = hle_allocate(1, sizeof **attributes);
    (*attributes)->host_type = PTHREAD_MUTEX_ERRORCHECK;
    return 0;
}

int scePthreadMutexattrDestroy(mutex_attributes **attributes) {
    if (!attributes || !*attributes)
        return kernel_result(EINVAL);
    free(*attributes);
    *attributes = NULL;
    return 0;
}

/* The last type is FreeBSD's adaptive mutex, which checks for errors too. */
int scePthreadMutexattrSettype(mutex_attributes **attributes, int type) {
    static const int host_types[] = {PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_RECURSIVE,
                                     PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ERRORCHECK};
    if (!attributes || !*attributes || type < 1 || type > (int)COUNT_OF(host_types))
        return kernel_result(EINVAL);
    (*attributes)->host_type = host_types[type - 1];
    return 0;
}

int scePthreadMutexInit(guest_mutex *mutex, mutex_attributes *const *attributes, const char *name) {
    (void)name;
    if (!mutex)
        return kernel_result(EINVAL);
    *mutex =
        attributes && *attributes ? make_mutex((*attributes)->host_type) : make_default_mutex();
    return 0;
}

int scePthreadMutexDestroy(guest_mutex *mutex) {
    return finish_destroying(mutex, on_mutex(mutex, pthread_mutex_destroy));
}

int scePthreadMutexLock(guest_mutex *mutex) {
    return on_mutex(mutex, pthread_mutex_lock);
}

int scePthreadMutexTrylock(guest_mutex *mutex) {
    return on_mutex(mutex, pthread_mutex_trylock);
}

int scePthreadMutexUnlock(guest_mutex *mutex) {
    return on_mutex(mutex, pthread_mutex_unlock);
}

/* ---- Condition variables ---- */

static void *make_condition(void) {
    pthread_cond_t *condition = hle_allocate(1, sizeof *condition);
    pthread_cond_init(condition, NULL);
    return condition;
}

static int on_condition(guest_condition *condition, int (*operation)(pthread_cond_t *)) {
    pthread_cond_t *host = object_behind(condition, make_condition);
    return kernel_result(host ? operation(host) : EINVAL);
}

int scePthreadCondInit(guest_condition *condition, const void *attributes, const char *name) {
    (void)attributes;
    (void)name;
    if (!condition)
        return kernel_result(EINVAL);
    *condition = make_condition();
    return 0;
}

int scePthreadCondDestroy(guest_condition *condition) {
    return finish_destroying(condition, on_condition(condition, pthread_cond_destroy));
}

int scePthreadCondSignal(guest_condition *condition) {
    return on_condition(condition, pthread_cond_signal);
}

int scePthreadCondBroadcast(guest_condition *condition) {
    return on_condition(condition, pthread_cond_broadcast);
}

static int wait_until(guest_condition *condition, guest_mutex *mutex, uint64_t deadline) {
    pthread_cond_t *host_condition = object_behind(condition, make_condition);
    pthread_mutex_t *host_mutex = object_behind(mutex, make_default_mutex);
    return kernel_result(host_condition && host_mutex
                             ? process_wait_with(host_condition, host_mutex, deadline)
                             : EINVAL);
}

int scePthreadCondWait(guest_condition *condition, guest_mutex *mutex) {
    return wait_until(condition, mutex, NO_DEADLINE);
}

int scePthreadCondTimedwait(guest_condition *condition, guest_mutex *mutex, uint32_t microseconds) {
    return wait_until(condition, mutex, process_deadline(&microseconds));
}

/* ---- The POSIX forms ---- */

static int bare_errno(int result) {
    return result & 0xFFFF;
}

#define POSIX_FORM(name, original, parameters, arguments) \
    int guest_##name parameters {                         \
        return bare_errno(original arguments);            \
    }
POSIX_THREAD_FUNCTIONS(POSIX_FORM)

/* The deadline is a time of day. */
int guest_pthread_cond_timedwait(guest_condition *condition, guest_mutex *mutex,
                                 const struct timespec *deadline) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double wait =
        difftime(deadline->tv_sec, now.tv_sec) * 1e9 + (double)(deadline->tv_nsec - now.tv_nsec);
    return bare_errno(wait_until(
        condition, mutex,
        wait > 1e18 ? NO_DEADLINE : process_nanoseconds() + (wait > 0 ? (uint64_t)wait : 0)));
}
