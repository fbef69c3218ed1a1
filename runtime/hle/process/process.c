#include "process.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

guest_process process;

static pthread_mutex_t locks[LOCK_COUNT] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static uint64_t clock_origin;

/* A title can crash inside a system library, by passing it a bad pointer. */
static _Thread_local bool holds[LOCK_COUNT];

void process_lock(process_lock_name lock) {
    pthread_mutex_lock(&locks[lock]);
    holds[lock] = true;
    if (lock == LOCK_DEVICE && process.phase == PHASE_ENDED)
        process_park();
}

void process_unlock(process_lock_name lock) {
    holds[lock] = false;
    pthread_mutex_unlock(&locks[lock]);
}

static void unlock_all(void) {
    for (process_lock_name lock = 0; lock < LOCK_COUNT; lock++)
        if (holds[lock])
            process_unlock(lock);
}

int process_wait_with(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline) {
    if (deadline == NO_DEADLINE)
        return pthread_cond_wait(condition, mutex);
    deadline += clock_origin;
    struct timespec when = {(time_t)(deadline / NANOSECONDS), (long)(deadline % NANOSECONDS)};
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &when);
}

bool process_wait(pthread_cond_t *condition, uint64_t deadline) {
    return process_wait_with(condition, &locks[LOCK_STATE], deadline) != ETIMEDOUT;
}

uint64_t process_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec - clock_origin;
}

void process_start_clock(void) {
    clock_origin += process_nanoseconds();
    process.first_tsc = __rdtsc();
}

uint64_t process_deadline(const uint32_t *microseconds) {
    return microseconds ? process_nanoseconds() + *microseconds * UINT64_C(1000) : NO_DEADLINE;
}

static void record_outcome(agate_status status, const char *message, bool exited) {
    static atomic_flag recorded = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&recorded))
        return;
    agate_fail(&process.outcome, status, "%s", message);
    process.exited = exited;
    process.phase = PHASE_DRAINING;
}

void process_end(agate_status status, const char *message) {
    record_outcome(status, message, false);
}

void process_exit(int status) {
    char message[64] = "";
    if (status)
        snprintf(message, sizeof message, "the title exited with status %d", status);
    record_outcome(status ? AGATE_WRONG_RESULT : AGATE_OK, message, true);
    process_park();
}

void process_fail(agate_status status, const char *format, ...) {
    char message[sizeof process.outcome.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    process_end(status, message);
    process_park();
}

void process_park(void) {
    unlock_all();
    for (;;)
        pause();
}

void process_check(agate_status status, const agate_error *error) {
    if (status != AGATE_OK)
        process_fail(status, "%s", error->message);
}
