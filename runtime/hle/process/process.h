/* The running title: what its threads share, the locks that guard it, and how a run ends. */
#ifndef AGATE_HLE_PROCESS_H
#define AGATE_HLE_PROCESS_H

#include <pthread.h>
#include <stdatomic.h>

#include "hle/common.h"

typedef enum process_phase {
    PHASE_RUNNING,
    PHASE_DRAINING, /* The outcome is known. Submitted work finishes; new work is not taken. */
    PHASE_ENDED,    /* A guest thread that enters or leaves a system library stops for good. */
} process_phase;

typedef struct guest_process {
    hle_title *title;
    agate_device *device;
    hle_options options;
    uint64_t first_tsc; /* The time-stamp counter when process_nanoseconds was zero. */
    _Atomic process_phase phase;
    agate_error outcome; /* Set once the phase has left PHASE_RUNNING. */
    bool exited;         /* The title itself ended the run, by exiting. */
} guest_process;

extern guest_process process;

/* The device's callbacks take LOCK_STATE, so its holder must not call the device. LOCK_DEVICE is
 * held across the title's calls to the device, and is taken first. */
typedef enum process_lock_name {
    LOCK_DEVICE,
    LOCK_STATE,
    LOCK_COUNT,
} process_lock_name;

void process_lock(process_lock_name lock);
void process_unlock(process_lock_name lock);

#define NANOSECONDS UINT64_C(1000000000)
#define NO_DEADLINE UINT64_MAX

/* Gives up LOCK_STATE until the condition is signalled. False once the deadline, a value of
 * process_nanoseconds, has passed. */
bool process_wait(pthread_cond_t *condition, uint64_t deadline);

/* The same for any mutex; returns an errno value. */
int process_wait_with(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline);

/* Since hle_prepare. */
uint64_t process_nanoseconds(void);
void process_start_clock(void);

/* The deadline of a call whose timeout is optional and in microseconds. */
uint64_t process_deadline(const uint32_t *microseconds);

/* Records the outcome, unless there is one already, and has the run wind down. */
void process_end(agate_status status, const char *message);

/* These are for guest threads. They give up the thread's locks and never return. */
_Noreturn void process_exit(int status);
_Noreturn void process_fail(agate_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void process_park(void);

/* Stops the title with the device's message if a call to it has failed. */
void process_check(agate_status status, const agate_error *error);

#endif
