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
void scePthreadYield(void);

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

/* The POSIX forms return a bare errno value. */
int guest_pthread_create(guest_thread **thread, thread_attributes *const *attributes,
                         uint64_t entry, uint64_t argument);
int guest_pthread_join(guest_thread *thread, uint64_t *result);
int guest_pthread_mutex_lock(guest_mutex *mutex);
int guest_pthread_mutex_unlock(guest_mutex *mutex);

#endif
