#include "clock.h"

#include <x86intrin.h>

#include "errors.h"
#include "hle/process/process.h"

static uint64_t tsc_frequency;

static int host_clock(int clock, clockid_t *host) {
    switch (clock) {
    case 0:  /* REALTIME */
    case 9:  /* REALTIME_PRECISE */
    case 10: /* REALTIME_FAST */
    case 13: /* SECOND */ *host = CLOCK_REALTIME; return 0;
    case 4:  /* MONOTONIC */
    case 5:  /* UPTIME */
    case 7:  /* UPTIME_PRECISE */
    case 8:  /* UPTIME_FAST */
    case 11: /* MONOTONIC_PRECISE */
    case 12: /* MONOTONIC_FAST */ *host = CLOCK_MONOTONIC; return 0;
    case 1: /* VIRTUAL */
    case 2: /* PROF */ *host = CLOCK_PROCESS_CPUTIME_ID; return 0;
    case 14: /* THREAD_CPUTIME_ID */ *host = CLOCK_THREAD_CPUTIME_ID; return 0;
    default: return EINVAL;
    }
}

int sceKernelClockGettime(int clock, struct timespec *time) {
    clockid_t host;
    struct timespec now;
    int failure = time ? host_clock(clock, &host) : EFAULT;
    if (failure || clock_gettime(host, &now) != 0)
        return kernel_result(failure ? failure : errno);
    *time = now;
    return 0;
}

int guest_clock_gettime(int clock, struct timespec *time) {
    return (int)posix_result(sceKernelClockGettime(clock, time));
}

int guest_gettimeofday(struct timeval *time) {
    struct timeval now;
    gettimeofday(&now, NULL);
    if (time)
        *time = now;
    return 0;
}

/* A guest thread takes no signals, so a sleep is never cut short and `left` is not written. */
int guest_nanosleep(const struct timespec *duration, struct timespec *left) {
    (void)left;
    struct timespec remaining = duration ? *duration : (struct timespec){0};
    int failure = duration ? EINTR : EFAULT;
    while (failure == EINTR)
        failure = clock_nanosleep(CLOCK_MONOTONIC, 0, &remaining, &remaining);
    return (int)posix_result(kernel_result(failure));
}

int sceKernelUsleep(uint32_t microseconds) {
    struct timespec duration = {microseconds / 1000000, microseconds % 1000000 * 1000L};
    return guest_nanosleep(&duration, NULL);
}

uint64_t sceKernelGetProcessTime(void) {
    return process_nanoseconds() / 1000;
}

uint64_t sceKernelGetProcessTimeCounter(void) {
    return __rdtsc() - process.first_tsc;
}

uint64_t sceKernelReadTsc(void) {
    return __rdtsc();
}

/* Both clocks have run since the start; the longer, the finer the measure. */
static void measure_tsc(void) {
    enum {
        LEAST_MICROSECONDS = 50000
    };
    if (sceKernelGetProcessTime() < LEAST_MICROSECONDS)
        sceKernelUsleep(LEAST_MICROSECONDS);
    double ticks = (double)sceKernelGetProcessTimeCounter();
    tsc_frequency = (uint64_t)(ticks * (double)NANOSECONDS / (double)process_nanoseconds());
}

uint64_t sceKernelGetTscFrequency(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure_tsc);
    return tsc_frequency;
}
