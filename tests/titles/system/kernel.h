/* libkernel, as a title sees it. */
#ifndef TITLE_KERNEL_H
#define TITLE_KERNEL_H

#include "libc.h"

#define PAGE 0x4000ul

/* FreeBSD's numbers. */
enum {
    EPERM = 1,
    ENOENT = 2,
    ESRCH = 3,
    EBADF = 9,
    EDEADLK = 11,
    ENOMEM = 12,
    EACCES = 13,
    EBUSY = 16,
    EEXIST = 17,
    EINVAL = 22,
    EROFS = 30,
    EAGAIN = 35,
    ENETDOWN = 50,
    ETIMEDOUT = 60,
};

#define KERNEL_ERROR(number) ((int)(0x80020000u + (number)))

int *__error(void);
_Noreturn void _exit(int status);
int pause(void);
int sceKernelDebugOutText(int channel, const char *text);
int sceKernelLoadStartModule(const char *path, size_t size, const void *arguments, uint32_t flags,
                             const void *options, int *result);
int sceKernelDlsym(int module, const char *name, void **address);
void *sceKernelGetProcParam(void);

/* ---- Memory ---- */

enum {
    CPU_READ = 1,
    CPU_WRITE = 2,
    CPU_AND_GPU = 0x33,
    MAP_FIXED = 0x10,
    MAP_NO_OVERWRITE = 0x80,
};

typedef struct batch_entry {
    void *address;
    int64_t offset;
    size_t size;
    uint8_t protection, type;
    uint32_t operation;
} batch_entry;

typedef struct mapping_info {
    char *start, *end;
    int64_t offset;
    int protection, type;
    uint8_t flags;
    char name[32];
} mapping_info;

typedef struct direct_info {
    int64_t start, end;
    int type;
} direct_info;

size_t sceKernelGetDirectMemorySize(void);
int sceKernelAllocateDirectMemory(int64_t from, int64_t to, size_t size, size_t alignment, int type,
                                  int64_t *offset);
int sceKernelAllocateMainDirectMemory(size_t size, size_t alignment, int type, int64_t *offset);
int sceKernelAvailableDirectMemorySize(int64_t from, int64_t to, size_t alignment, int64_t *offset,
                                       size_t *size);
int sceKernelReleaseDirectMemory(int64_t offset, size_t size);
int sceKernelCheckedReleaseDirectMemory(int64_t offset, size_t size);
int sceKernelDirectMemoryQuery(int64_t offset, int flags, direct_info *info, size_t size);
int sceKernelMapDirectMemory(char **address, size_t size, int protection, int flags, int64_t offset,
                             size_t alignment);
int sceKernelMapNamedDirectMemory(char **address, size_t size, int protection, int flags,
                                  int64_t offset, size_t alignment, const char *name);
int sceKernelMapDirectMemory2(char **address, size_t size, int type, int protection, int flags,
                              int64_t offset, size_t alignment);
int sceKernelMapFlexibleMemory(char **address, size_t size, int protection, int flags);
int sceKernelMapNamedFlexibleMemory(char **address, size_t size, int protection, int flags,
                                    const char *name);
int sceKernelMapNamedSystemFlexibleMemory(char **address, size_t size, int protection, int flags,
                                          const char *name);
int munmap(void *address, size_t size);
int sceKernelAvailableFlexibleMemorySize(size_t *size);
int sceKernelReserveVirtualRange(char **address, size_t size, int flags, size_t alignment);
int sceKernelMunmap(void *address, size_t size);
int sceKernelBatchMap(const batch_entry *entries, int count, int *done);
int sceKernelBatchMap2(const batch_entry *entries, int count, int *done, int flags);
int sceKernelMprotect(void *address, size_t size, int protection);
int sceKernelMtypeprotect(void *address, size_t size, int type, int protection);
int sceKernelSetVirtualRangeName(void *address, size_t size, const char *name);
int sceKernelVirtualQuery(const void *address, int flags, mapping_info *info, size_t size);
int sceKernelQueryMemoryProtection(void *address, char **start, char **end, int *protection);

/* ---- Events, semaphores and event flags ---- */

typedef uint64_t kernel_handle;

typedef struct kernel_event {
    uint64_t ident;
    int16_t filter;
    uint16_t flags;
    uint32_t filter_flags;
    int64_t data;
    void *user;
} kernel_event;

int sceKernelCreateEqueue(kernel_handle *queue, const char *name);
int sceKernelDeleteEqueue(kernel_handle queue);
int sceKernelWaitEqueue(kernel_handle queue, kernel_event *events, int capacity, int *count,
                        uint32_t *microseconds);
int sceKernelAddUserEvent(kernel_handle queue, int id);
int sceKernelAddUserEventEdge(kernel_handle queue, int id);
int sceKernelTriggerUserEvent(kernel_handle queue, int id, void *user);
uint64_t sceKernelGetEventId(const kernel_event *event);
int sceKernelGetEventFilter(const kernel_event *event);
int64_t sceKernelGetEventData(const kernel_event *event);
void *sceKernelGetEventUserData(const kernel_event *event);

int sceKernelCreateSema(kernel_handle *semaphore, const char *name, uint32_t attributes, int count,
                        int maximum, const void *options);
int sceKernelDeleteSema(kernel_handle semaphore);
int sceKernelSignalSema(kernel_handle semaphore, int count);
int sceKernelWaitSema(kernel_handle semaphore, int count, uint32_t *microseconds);
int sceKernelCreateEventFlag(kernel_handle *flag, const char *name, uint32_t attributes,
                             uint64_t bits, const void *options);
int sceKernelDeleteEventFlag(kernel_handle flag);
int sceKernelSetEventFlag(kernel_handle flag, uint64_t bits);
int sceKernelWaitEventFlag(kernel_handle flag, uint64_t bits, uint32_t mode, uint64_t *seen,
                           uint32_t *microseconds);

/* ---- Threads ---- */

typedef struct opaque_thread *thread;
typedef struct opaque_attributes *attributes;
typedef struct opaque_mutex *mutex;
typedef struct opaque_condition *condition;
typedef void *thread_entry(void *argument);

int scePthreadAttrInit(attributes *made);
int scePthreadAttrDestroy(attributes *made);
int scePthreadAttrSetstacksize(attributes *made, size_t size);
int scePthreadCreate(thread *made, const attributes *how, thread_entry *entry, void *argument,
                     const char *name);
int scePthreadJoin(thread other, void **result);
_Noreturn void scePthreadExit(void *result);
thread scePthreadSelf(void);
int scePthreadSetaffinity(thread which, uint64_t cores);
void scePthreadYield(void);
int scePthreadMutexattrInit(attributes *made);
int scePthreadMutexattrDestroy(attributes *made);
int scePthreadMutexattrSettype(attributes *made, int type);
int scePthreadMutexInit(mutex *lock, const attributes *how, const char *name);
int scePthreadMutexDestroy(mutex *lock);
int scePthreadMutexLock(mutex *lock);
int scePthreadMutexTrylock(mutex *lock);
int scePthreadMutexUnlock(mutex *lock);
int scePthreadCondInit(condition *made, const attributes *how, const char *name);
int scePthreadCondDestroy(condition *made);
int scePthreadCondSignal(condition *changed);
int scePthreadCondBroadcast(condition *changed);
int scePthreadCondWait(condition *changed, mutex *lock);
int scePthreadCondTimedwait(condition *changed, mutex *lock, uint32_t microseconds);
int scePthreadDetach(thread other);

/* ---- Time ---- */

typedef struct time_value {
    int64_t seconds, nanoseconds;
} time_value;

int sceKernelClockGettime(int clock, time_value *time);
int clock_gettime(int clock, time_value *time);
int gettimeofday(int64_t seconds_and_microseconds[2], void *zone);
int nanosleep(const time_value *duration, time_value *left);
int sceKernelUsleep(uint32_t microseconds);
int usleep(uint32_t microseconds);
uint64_t sceKernelGetProcessTime(void);
uint64_t sceKernelGetProcessTimeCounter(void);
uint64_t sceKernelGetProcessTimeCounterFrequency(void);
uint64_t sceKernelReadTsc(void);
uint64_t sceKernelGetTscFrequency(void);

/* ---- POSIX threads ---- */

int pthread_attr_init(attributes *made);
int pthread_attr_destroy(attributes *made);
int pthread_attr_setstacksize(attributes *made, size_t size);
int pthread_create(thread *made, const attributes *how, thread_entry *entry, void *argument);
int pthread_join(thread other, void **result);
int pthread_detach(thread other);
_Noreturn void pthread_exit(void *result);
thread pthread_self(void);
int sched_yield(void);
int pthread_mutexattr_init(attributes *made);
int pthread_mutexattr_destroy(attributes *made);
int pthread_mutexattr_settype(attributes *made, int type);
int pthread_mutex_init(mutex *lock, const attributes *how);
int pthread_mutex_destroy(mutex *lock);
int pthread_mutex_lock(mutex *lock);
int pthread_mutex_trylock(mutex *lock);
int pthread_mutex_unlock(mutex *lock);
int pthread_cond_init(condition *made, const attributes *how);
int pthread_cond_destroy(condition *made);
int pthread_cond_signal(condition *changed);
int pthread_cond_broadcast(condition *changed);
int pthread_cond_wait(condition *changed, mutex *lock);
int pthread_cond_timedwait(condition *changed, mutex *lock, const time_value *deadline);
int pthread_once(int state[4], void (*function)(void));
int pthread_key_create(int *key, void (*destructor)(void *));
int pthread_key_delete(int key);
int pthread_setspecific(int key, const void *value);
void *pthread_getspecific(int key);

/* ---- Files ---- */

enum {
    O_RDONLY = 0,
    O_WRONLY = 1,
    O_RDWR = 2,
    O_APPEND = 8,
    O_CREAT = 0x200,
    O_TRUNC = 0x400,
    O_EXCL = 0x800,
};

typedef struct file_facts {
    uint32_t device, inode;
    uint16_t mode, links;
    uint32_t user, group, special_device;
    time_value accessed, modified, changed;
    int64_t size;
    uint8_t rest[40];
} file_facts;

int sceKernelOpen(const char *path, int flags, uint16_t mode);
int sceKernelClose(int file);
int64_t sceKernelRead(int file, void *bytes, size_t size);
int64_t sceKernelPread(int file, void *bytes, size_t size, int64_t offset);
int64_t sceKernelWrite(int file, const void *bytes, size_t size);
int64_t sceKernelLseek(int file, int64_t offset, int origin);
int sceKernelStat(const char *path, file_facts *facts);
int sceKernelFstat(int file, file_facts *facts);
int sceKernelMkdir(const char *path, uint16_t mode);
int sceKernelUnlink(const char *path);
int open(const char *path, int flags, ...);
int close(int file);
int64_t read(int file, void *bytes, size_t size);
int64_t write(int file, const void *bytes, size_t size);
int64_t lseek(int file, int64_t offset, int origin);

#endif
