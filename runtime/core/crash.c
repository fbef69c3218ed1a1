/* A driver's own thread that crashes is held in the handler, and the device fails on its own thread
 * as if it were lost. So is a worker that builds pipelines. Any other thread of ours cannot be
 * held, since others wait for it. It writes the report from the handler, which may not work after a
 * crash but loses nothing by trying, and then the process dies as it would have. */
#include "runtime/core/crash.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "runtime/core/array.h"
#include "runtime/core/report.h"
#include "runtime/record/journal.h"

enum {
    NOTICE_MILLISECONDS = 1000,
    REPORT_SECONDS = 20,
};

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static struct sigaction earlier[NSIG];
static agate_device *_Atomic watched;
static _Thread_local const struct work *built_ahead;

void crash_check(agate_device *device) {
    int number = atomic_load(&device->crash_signal);
    if (!number || device->abandoned)
        return;
    const struct work *build = atomic_load(&device->crashed_build);
    char cause[100];
    snprintf(cause, sizeof cause, "the driver crashed with SIG%s%s", sigabbrev_np(number),
             build ? " while it built a pipeline ahead" : "");
    device->abandoned = true;
    const struct work *work = build && build->packet ? build : NULL;
    if (build)
        report_incident(device, &(struct incident){.status = AGATE_HANG,
                                                   .kind = "crash",
                                                   .cause = cause,
                                                   .work = work,
                                                   .first_unfinished = work});
    else
        work_report_unfinished(device, "crash", cause);
}

/* Nobody looks while no work is unfinished, and then the crash was not the work's. A worker's is
 * looked for as long as a submit runs. */
static bool is_noticed(agate_device *device, int number) {
    if (built_ahead)
        atomic_store(&device->crashed_build, built_ahead);
    atomic_store(&device->crash_signal, number);
    for (int i = 0; i < NOTICE_MILLISECONDS * REPORT_SECONDS && !device_failed(device); i++) {
        if (i > NOTICE_MILLISECONDS && !built_ahead && !recorder_busy(&device->recorder))
            break;
        usleep(1000);
    }
    return device_failed(device);
}

void crash_note_build(const struct work *work) {
    built_ahead = work;
}

static void report_from_handler(agate_device *device, int number) {
    alarm(REPORT_SECONDS);
    agate_error error;
    device_fail(device, AGATE_HANG, "the process crashed with SIG%s, in Agate or in the driver",
                sigabbrev_np(number));
    device->gpu_at_fault = true;
    journal_abandon_turn(device);
    agate_device_status(device, &error);
    device_log(device, AGATE_LOG_ERROR, "%s", error.message);
}

static void on_crash(int number, siginfo_t *signal, void *context) {
    (void)context;
    agate_device *device = atomic_load(&watched);
    bool sent = signal->si_code <= 0;
    if (device && (!sent || signal->si_pid == getpid())) {
        if (device_lock_is_ours() && atomic_exchange(&watched, NULL))
            report_from_handler(device, number);
        else if (gettid() != getpid() && is_noticed(device, number))
            for (;;)
                pause();
    }
    sigaction(number, &earlier[number], NULL);
    if (sent)
        raise(number);
}

void crash_watch(agate_device *device) {
    static atomic_flag installed = ATOMIC_FLAG_INIT;
    if (!device->options.catch_crashes)
        return;
    atomic_store(&watched, device);
    const struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (!atomic_flag_test_and_set(&installed))
        for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
            sigaction(crash_signals[i], &action, &earlier[crash_signals[i]]);
}

void crash_unwatch(agate_device *device) {
    atomic_compare_exchange_strong(&watched, &device, NULL);
}
