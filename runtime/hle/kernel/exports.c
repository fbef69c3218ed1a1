/* libkernel's table. */
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "errors.h"
#include "events.h"
#include "files.h"
#include "hle/loader/link.h"
#include "hle/process/calls.h"
#include "hle/process/process.h"
#include "memory.h"
#include "signalling.h"
#include "thread_keys.h"
#include "threads.h"

/* It holds a terminator and a line end, at which a runaway string copy stops. */
static const uint64_t stack_guard = 0x5A3C96E1FF0A0D00;

static void stack_check_failed(void) {
    call_fail("the title's stack protector found a buffer overrun");
}

static int sceKernelDebugOutText(int channel, const char *text) {
    (void)channel;
    int64_t written = sceKernelWrite(STDOUT_FILENO, text, text ? strlen(text) : 0);
    return written < 0 ? (int)written : 0;
}

static void exit_at_once(int status) {
    process_exit(status);
}

#define EXPORT_POSIX_FORM(name, ...) EXPORT_AS(name, guest_##name),

const library_export kernel_exports[] = {
    EXPORT_AS(__error, guest_errno_location),
    EXPORT_AS(__stack_chk_fail, stack_check_failed),
    EXPORT_DATA(__stack_chk_guard, stack_guard),
    EXPORT_AS(__tls_get_addr, guest_tls_get_addr),
    EXPORT_AS(_exit, exit_at_once),
    EXPORT_AS(pause, process_park), /* No signal ever reaches a guest thread. */
    EXPORT(sceKernelDebugOutText),

    EXPORT(sceKernelLoadStartModule),
    EXPORT(sceKernelDlsym),
    EXPORT(sceKernelGetProcParam),

    EXPORT(sceKernelGetDirectMemorySize),
    EXPORT(sceKernelAllocateDirectMemory),
    EXPORT(sceKernelAllocateMainDirectMemory),
    EXPORT(sceKernelAvailableDirectMemorySize),
    EXPORT(sceKernelReleaseDirectMemory),
    EXPORT(sceKernelCheckedReleaseDirectMemory),
    EXPORT(sceKernelDirectMemoryQuery),
    EXPORT(sceKernelMapDirectMemory),
    EXPORT(sceKernelMapNamedDirectMemory),
    EXPORT(sceKernelMapDirectMemory2),
    EXPORT(sceKernelMapFlexibleMemory),
    EXPORT(sceKernelMapNamedFlexibleMemory),
    EXPORT_AS(sceKernelMapNamedSystemFlexibleMemory, sceKernelMapNamedFlexibleMemory),
    EXPORT(sceKernelAvailableFlexibleMemorySize),
    EXPORT(sceKernelReserveVirtualRange),
    EXPORT(sceKernelMunmap),
    EXPORT_AS(munmap, guest_munmap),
    EXPORT(sceKernelBatchMap),
    EXPORT(sceKernelBatchMap2),
    EXPORT(sceKernelMprotect),
    EXPORT(sceKernelMtypeprotect),
    EXPORT(sceKernelSetVirtualRangeName),
    EXPORT(sceKernelVirtualQuery),
    EXPORT(sceKernelQueryMemoryProtection),

    EXPORT(sceKernelCreateEqueue),
    EXPORT(sceKernelDeleteEqueue),
    EXPORT(sceKernelWaitEqueue),
    EXPORT(sceKernelAddUserEvent),
    EXPORT(sceKernelAddUserEventEdge),
    EXPORT(sceKernelTriggerUserEvent),
    EXPORT(sceKernelGetEventId),
    EXPORT(sceKernelGetEventFilter),
    EXPORT(sceKernelGetEventData),
    EXPORT(sceKernelGetEventUserData),

    EXPORT(sceKernelCreateSema),
    EXPORT(sceKernelDeleteSema),
    EXPORT(sceKernelSignalSema),
    EXPORT(sceKernelWaitSema),
    EXPORT(sceKernelCreateEventFlag),
    EXPORT(sceKernelDeleteEventFlag),
    EXPORT(sceKernelSetEventFlag),
    EXPORT(sceKernelWaitEventFlag),

    EXPORT(scePthreadAttrInit),
    EXPORT(scePthreadAttrDestroy),
    EXPORT(scePthreadAttrSetstacksize),
    EXPORT(scePthreadCreate),
    EXPORT(scePthreadJoin),
    EXPORT(scePthreadExit),
    EXPORT(scePthreadSelf),
    EXPORT(scePthreadSetaffinity),
    EXPORT_AS(scePthreadYield, sched_yield),
    EXPORT(sched_yield),
    EXPORT(scePthreadMutexattrInit),
    EXPORT(scePthreadMutexattrDestroy),
    EXPORT(scePthreadMutexattrSettype),
    EXPORT(scePthreadMutexInit),
    EXPORT(scePthreadMutexDestroy),
    EXPORT(scePthreadMutexLock),
    EXPORT(scePthreadMutexTrylock),
    EXPORT(scePthreadMutexUnlock),
    EXPORT(scePthreadCondInit),
    EXPORT(scePthreadCondDestroy),
    EXPORT(scePthreadCondSignal),
    EXPORT(scePthreadCondBroadcast),
    EXPORT(scePthreadCondWait),
    EXPORT(scePthreadCondTimedwait),
    EXPORT(scePthreadDetach),
    EXPORT_AS(pthread_self, scePthreadSelf),
    EXPORT_AS(pthread_exit, scePthreadExit),
    POSIX_THREAD_FUNCTIONS(EXPORT_POSIX_FORM) /* Each ends with a comma. */
    EXPORT_AS(pthread_cond_timedwait, guest_pthread_cond_timedwait),
    EXPORT_AS(pthread_once, guest_pthread_once),
    EXPORT_AS(pthread_key_create, guest_pthread_key_create),
    EXPORT_AS(pthread_key_delete, guest_pthread_key_delete),
    EXPORT_AS(pthread_getspecific, guest_pthread_getspecific),
    EXPORT_AS(pthread_setspecific, guest_pthread_setspecific),

    EXPORT(sceKernelClockGettime),
    EXPORT_AS(clock_gettime, guest_clock_gettime),
    EXPORT_AS(gettimeofday, guest_gettimeofday),
    EXPORT_AS(nanosleep, guest_nanosleep),
    EXPORT(sceKernelUsleep),
    EXPORT(sceKernelGetProcessTime),
    EXPORT(sceKernelGetProcessTimeCounter),
    EXPORT(sceKernelReadTsc),
    EXPORT(sceKernelGetTscFrequency),
    EXPORT_AS(sceKernelGetProcessTimeCounterFrequency, sceKernelGetTscFrequency),
    EXPORT_AS(usleep, sceKernelUsleep),

    EXPORT(sceKernelOpen),
    EXPORT(sceKernelClose),
    EXPORT(sceKernelRead),
    EXPORT(sceKernelPread),
    EXPORT(sceKernelWrite),
    EXPORT(sceKernelLseek),
    EXPORT(sceKernelStat),
    EXPORT(sceKernelFstat),
    EXPORT(sceKernelMkdir),
    EXPORT(sceKernelUnlink),
    EXPORT_AS(open, guest_open),
    EXPORT_AS(close, guest_close),
    EXPORT_AS(read, guest_read),
    EXPORT_AS(write, guest_write),
    EXPORT_AS(lseek, guest_lseek),
    {0},
};
