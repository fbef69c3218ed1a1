/* Time. The guest's timespec is the host's; its clock numbers are FreeBSD's. */
#ifndef AGATE_HLE_CLOCK_H
#define AGATE_HLE_CLOCK_H

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

int sceKernelClockGettime(int clock, struct timespec *time);
int guest_clock_gettime(int clock, struct timespec *time);
int guest_gettimeofday(struct timeval *time);
int guest_nanosleep(const struct timespec *duration, struct timespec *left);
int sceKernelUsleep(uint32_t microseconds);

/* Microseconds since the title started. */
uint64_t sceKernelGetProcessTime(void);
uint64_t sceKernelGetProcessTimeCounter(void);
uint64_t sceKernelReadTsc(void);

/* Of both counters. It is the rate of this processor's RDTSC, which titles also use inline. */
uint64_t sceKernelGetTscFrequency(void);

#endif
