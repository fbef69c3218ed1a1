/* Threads, their locks, thread-local data through fs, and two modules. */
#include "../support/gpu.h"
#include "modules/counter.h"

enum {
    WORKERS = 4,
    ROUNDS = 2000,
    RECURSIVE = 2,
};

static _Thread_local int own_number = 7;
static _Thread_local _Alignas(32) char own_bytes[200];

static mutex lock; /* Null is FreeBSD's static initialiser. */
static condition changed;
static int total, waiting;
static bool released;

static int by_own_number(const void *left, const void *right) {
    return (*(const int *)left - *(const int *)right) * own_number;
}

static void check_own_data(int number) {
    CHECK(own_number == 7 && own_bytes[199] == 0 && (uintptr_t)own_bytes % 32 == 0);
    char **self;
    __asm__("movq %%fs:0, %0" : "=r"(self));
    CHECK(*self == (char *)self && (uintptr_t)((char *)self - own_bytes) < 512);
    own_number = -number;
    own_bytes[199] = (char)number;
    *__error() = number;

    /* A callback runs with the guest's fs again. */
    int values[] = {1, 3, 2};
    qsort(values, COUNT_OF(values), sizeof *values, by_own_number);
    EQUAL(values[0], 3);
}

static void *work(void *argument) {
    int number = (int)(intptr_t)argument;
    check_own_data(number);
    SUCCEEDS(scePthreadMutexLock(&lock));
    waiting++;
    SUCCEEDS(scePthreadCondBroadcast(&changed));
    while (!released)
        SUCCEEDS(scePthreadCondWait(&changed, &lock));
    SUCCEEDS(scePthreadCondSignal(&changed));
    SUCCEEDS(scePthreadMutexUnlock(&lock));

    for (int i = 0; i < ROUNDS; i++) {
        SUCCEEDS(pthread_mutex_lock(&lock));
        int before = total;
        if (i % 64 == 0)
            scePthreadYield();
        total = before + 1;
        SUCCEEDS(pthread_mutex_unlock(&lock));
        EQUAL(counter_next(), 1000 + i);
    }
    CHECK(own_number == -number && own_bytes[199] == number && *__error() == number);
    if (number % 2)
        scePthreadExit(scePthreadSelf());
    return scePthreadSelf();
}

static void run_workers(void) {
    thread workers[WORKERS];
    attributes how;
    SUCCEEDS(scePthreadCondInit(&changed, NULL, "changed"));
    SUCCEEDS(scePthreadAttrInit(&how));
    EQUAL(scePthreadAttrSetstacksize(&how, 100), KERNEL_ERROR(EINVAL));
    SUCCEEDS(scePthreadAttrSetstacksize(&how, 4 * PAGE));
    SUCCEEDS(pthread_create(&workers[0], NULL, work, (void *)1));
    for (intptr_t i = 1; i < WORKERS; i++)
        SUCCEEDS(scePthreadCreate(&workers[i], &how, work, (void *)(i + 1), "worker"));
    SUCCEEDS(scePthreadAttrDestroy(&how));
    SUCCEEDS(scePthreadSetaffinity(workers[0], 3));

    SUCCEEDS(scePthreadMutexLock(&lock));
    while (waiting < WORKERS)
        SUCCEEDS(scePthreadCondWait(&changed, &lock));
    released = true;
    SUCCEEDS(scePthreadCondSignal(&changed));
    SUCCEEDS(scePthreadMutexUnlock(&lock));
    for (int i = 0; i < WORKERS; i++) {
        void *result;
        SUCCEEDS(i ? scePthreadJoin(workers[i], &result) : pthread_join(workers[i], &result));
        EQUAL(result, workers[i]);
    }
    CHECK(total == WORKERS * ROUNDS && own_number == 7 && counter_next() == 1000);
}

static void *try_lock(void *other) {
    return (void *)(intptr_t)scePthreadMutexTrylock(other);
}

static void check_lock_errors(void) {
    EQUAL(pthread_mutex_unlock(&lock), EPERM);
    SUCCEEDS(scePthreadMutexTrylock(&lock));
    EQUAL(scePthreadMutexLock(&lock), KERNEL_ERROR(EDEADLK));
    EQUAL(scePthreadMutexDestroy(&lock), KERNEL_ERROR(EBUSY));
    EQUAL(scePthreadCondTimedwait(&changed, &lock, 1000), KERNEL_ERROR(ETIMEDOUT));
    SUCCEEDS(scePthreadMutexUnlock(&lock));
    SUCCEEDS(scePthreadMutexDestroy(&lock));
    EQUAL(scePthreadMutexLock(&lock), KERNEL_ERROR(EINVAL));
    SUCCEEDS(scePthreadCondDestroy(&changed));

    attributes how;
    thread other;
    void *result;
    SUCCEEDS(scePthreadMutexattrInit(&how));
    EQUAL(scePthreadMutexattrSettype(&how, 0), KERNEL_ERROR(EINVAL));
    SUCCEEDS(scePthreadMutexattrSettype(&how, RECURSIVE));
    SUCCEEDS(scePthreadMutexInit(&lock, &how, "recursive"));
    SUCCEEDS(scePthreadMutexattrDestroy(&how));
    SUCCEEDS(scePthreadMutexLock(&lock));
    SUCCEEDS(scePthreadMutexLock(&lock));
    SUCCEEDS(scePthreadMutexUnlock(&lock));
    SUCCEEDS(pthread_create(&other, NULL, try_lock, &lock));
    SUCCEEDS(pthread_join(other, &result));
    EQUAL(result, KERNEL_ERROR(EBUSY));
}

static void check_modules(void) {
    void *greeting;
    EQUAL(counter_data, 42);
    counter_data++;
    EQUAL(sceKernelLoadStartModule("/app0/absent.prx", 0, NULL, 0, NULL, NULL),
          KERNEL_ERROR(ENOENT));
    int plugin = sceKernelLoadStartModule("/app0/extras/libplugin.prx", 0, NULL, 0, NULL, NULL);
    CHECK(plugin > 0);
    EQUAL(sceKernelLoadStartModule("/app0/extras/libplugin.prx", 0, NULL, 0, NULL, NULL), plugin);
    EQUAL(sceKernelDlsym(plugin, "plugin_absent", &greeting), KERNEL_ERROR(ESRCH));
    SUCCEEDS(sceKernelDlsym(plugin, "plugin_greeting", &greeting));
    SUCCEEDS(strcmp(((const char *(*)(void))greeting)(), "plugin saw 43"));
}

/* The compiler uses these for this target, and Intel's processors lack them. */
static void check_sse4a(void) {
    typedef long long halves __attribute__((vector_size(16)));
    volatile halves field = {0x123456789ABCDEF0, 0};
    EQUAL(__builtin_ia32_extrqi(field, 12, 8)[0], 0xCDE);
    EQUAL(__builtin_ia32_insertqi(field, (halves){0x55}, 8, 56)[0], 0x553456789ABCDEF0);
}

int main(int count, char **arguments) {
    CHECK(count == 1 && strcmp(arguments[0], "/app0/eboot.bin") == 0 && !arguments[1]);
    run_workers();
    check_lock_errors();
    check_modules();
    check_sse4a();
    puts("threads: passed");
    return 0;
}
