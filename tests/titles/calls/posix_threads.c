/* The POSIX forms of the thread calls. The `threads` title has the console's own. */
#include "../system/kernel.h"
#include "jobs.h"

enum {
    WORKERS = 3,
    RECURSIVE = 2,
};

static mutex lock;
static condition changed;
static int once[4], initialised, key, destroyed;

static void destroy_value(void *value) {
    CHECK(value == pthread_self() && !pthread_getspecific(key));
    SUCCEEDS(pthread_mutex_lock(&lock));
    SUCCEEDS(++destroyed % 2 ? pthread_cond_signal(&changed) : pthread_cond_broadcast(&changed));
    SUCCEEDS(pthread_mutex_unlock(&lock));
}

static void initialise(void) {
    SUCCEEDS(sched_yield());
    SUCCEEDS(pthread_key_create(&key, destroy_value));
    initialised++;
}

static void *work(void *exits) {
    SUCCEEDS(pthread_once(once, initialise));
    CHECK(initialised == 1 && !pthread_getspecific(key));
    SUCCEEDS(pthread_setspecific(key, pthread_self()));
    EQUAL(pthread_getspecific(key), scePthreadSelf());
    if (exits)
        pthread_exit(NULL);
    return NULL;
}

static void make_objects(void) {
    attributes how;
    SUCCEEDS(pthread_mutexattr_init(&how));
    EQUAL(pthread_mutexattr_settype(&how, 9), EINVAL);
    SUCCEEDS(pthread_mutexattr_settype(&how, RECURSIVE));
    SUCCEEDS(pthread_mutex_init(&lock, &how));
    SUCCEEDS(pthread_mutexattr_destroy(&how));
    SUCCEEDS(pthread_cond_init(&changed, NULL));
}

void check_posix_threads(void) {
    attributes how;
    make_objects();
    SUCCEEDS(pthread_attr_init(&how));
    SUCCEEDS(pthread_attr_setstacksize(&how, 1 << 20));
    for (intptr_t i = 0; i < WORKERS; i++) {
        thread worker;
        SUCCEEDS(pthread_create(&worker, &how, work, (void *)(i % 2)));
        SUCCEEDS(i ? pthread_detach(worker) : scePthreadDetach(worker));
    }
    SUCCEEDS(pthread_attr_destroy(&how));
    SUCCEEDS(pthread_mutex_lock(&lock));
    while (destroyed < WORKERS)
        SUCCEEDS(pthread_cond_wait(&changed, &lock));

    time_value deadline, now;
    SUCCEEDS(clock_gettime(0, &deadline));
    deadline.nanoseconds = deadline.nanoseconds / 1000000 * 1000000 + 999999;
    EQUAL(pthread_cond_timedwait(&changed, &lock, &deadline), ETIMEDOUT);
    SUCCEEDS(clock_gettime(0, &now));
    CHECK(now.seconds > deadline.seconds || now.nanoseconds >= deadline.nanoseconds);
    SUCCEEDS(pthread_mutex_trylock(&lock));
    EQUAL(pthread_mutex_destroy(&lock), EBUSY);
    SUCCEEDS(pthread_cond_destroy(&changed));

    /* A key that is made again starts empty. */
    SUCCEEDS(pthread_setspecific(key, &now));
    SUCCEEDS(pthread_key_delete(key));
    EQUAL(pthread_setspecific(key, &now), EINVAL);
    SUCCEEDS(pthread_key_create(&key, NULL));
    CHECK(!pthread_getspecific(key));
}
