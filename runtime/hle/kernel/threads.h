/* Threads, mutexes and condition variables. As in FreeBSD, each is a pointer to the library's own
 * object, and a null mutex or condition is made when first used. */
#ifndef AGATE_HLE_THREADS_H
#define AGATE_HLE_THREADS_H

#include "hle/process/thread.h"

typedef struct thread_attributes {
    size_t stack_size;
} thread_attributes;

typedef struct mutex_attributes {
    int host_type;
} mutex_attributes;

typedef void *_Atomic guest_mutex;
typedef void *_Atomic guest_condition;

int scePthreadAttrInit(thread_attributes **attributes);
int scePthreadAttrDestroy(thread_attributes **attributes);
int scePthreadAttrSetstacksize(thread_attributes **attributes, size_t size);
int scePthreadCreate(guest_thread **thread, thread_attributes *const *attributes, uint64_t entry,
                     uint64_t argument, const char *name);
int scePthreadJoin(guest_thread *thread, uint64_t *result);
_Noreturn void scePthreadExit(uint64_t result);
guest_thread *scePthreadSelf(void);
int scePthreadSetaffinity(guest_thread *thread, uint64_t cores);
int scePthreadDetach(guest_thread *thread);

int scePthreadMutexattrInit(mutex_attributes **attributes);
int scePthreadMutexattrDestroy(mutex_attributes **attributes);
int scePthreadMutexattrSettype(mutex_attributes **attributes, int type);
int scePthreadMutexInit(guest_mutex *mutex, mutex_attributes *const *attributes, const char *name);
int scePthreadMutexDestroy(guest_mutex *mutex);
int scePthreadMutexLock(guest_mutex *mutex);
int scePthreadMutexTrylock(guest_mutex *mutex);
int scePthreadMutexUnlock(guest_mutex *mutex);

int scePthreadCondInit(guest_condition *condition, const void *attributes, const char *name);
int scePthreadCondDestroy(guest_condition *condition);
int scePthreadCondSignal(guest_condition *condition);
int scePthreadCondBroadcast(guest_condition *condition);
int scePthreadCondWait(guest_condition *condition, guest_mutex *mutex);
int scePthreadCondTimedwait(guest_condition *condition, guest_mutex *mutex, uint32_t microseconds);

/* The POSIX forms return a bare errno value. FORM(name, original, parameters, its arguments) */
/* clang-format off */
#define POSIX_THREAD_FUNCTIONS(FORM)                                                               \
    FORM(pthread_create, scePthreadCreate,                                                         \
         (guest_thread **thread, thread_attributes *const *how, uint64_t entry, uint64_t argument),\
         (thread, how, entry, argument, NULL))                                                     \
    FORM(pthread_join, scePthreadJoin,                                                             \
         (guest_thread *thread, uint64_t *result), (thread, result))                               \
    FORM(pthread_detach, scePthreadDetach, (guest_thread *thread), (thread))                       \
    FORM(pthread_attr_init, scePthreadAttrInit, (thread_attributes **how), (how))                  \
    FORM(pthread_attr_destroy, scePthreadAttrDestroy, (thread_attributes **how), (how))            \
    FORM(pthread_attr_setstacksize, scePthreadAttrSetstacksize,                                    \
         (thread_attributes **how, size_t size), (how, size))                                      \
    FORM(pthread_mutexattr_init, scePthreadMutexattrInit, (mutex_attributes **how), (how))         \
    FORM(pthread_mutexattr_destroy, scePthreadMutexattrDestroy, (mutex_attributes **how), (how))   \
    FORM(pthread_mutexattr_settype, scePthreadMutexattrSettype,                                    \
         (mutex_attributes **how, int type), (how, type))                                          \
    FORM(pthread_mutex_init, scePthreadMutexInit,                                                  \
         (guest_mutex *mutex, mutex_attributes *const *how), (mutex, how, NULL))                   \
    FORM(pthread_mutex_destroy, scePthreadMutexDestroy, (guest_mutex *mutex), (mutex))             \
    FORM(pthread_mutex_lock, scePthreadMutexLock, (guest_mutex *mutex), (mutex))                   \
    FORM(pthread_mutex_trylock, scePthreadMutexTrylock, (guest_mutex *mutex), (mutex))             \
    FORM(pthread_mutex_unlock, scePthreadMutexUnlock, (guest_mutex *mutex), (mutex))               \
    FORM(pthread_cond_init, scePthreadCondInit,                                                    \
         (guest_condition *condition), (condition, NULL, NULL))                                    \
    FORM(pthread_cond_destroy, scePthreadCondDestroy, (guest_condition *condition), (condition))   \
    FORM(pthread_cond_signal, scePthreadCondSignal, (guest_condition *condition), (condition))     \
    FORM(pthread_cond_broadcast, scePthreadCondBroadcast,                                          \
         (guest_condition *condition), (condition))                                                \
    FORM(pthread_cond_wait, scePthreadCondWait,                                                    \
         (guest_condition *condition, guest_mutex *mutex), (condition, mutex))
/* clang-format on */

#define DECLARE_POSIX_FORM(name, original, parameters, arguments) int guest_##name parameters;
POSIX_THREAD_FUNCTIONS(DECLARE_POSIX_FORM)

int guest_pthread_cond_timedwait(guest_condition *condition, guest_mutex *mutex,
                                 const struct timespec *deadline);

#endif
