/* libkernel's table. */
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
    EXPORT(sceKernelAvailableFlexibleMemorySize),
    EXPORT(sceKernelReserveVirtualRange),
    EXPORT(sceKernelMunmap),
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
    EXPORT(scePthreadYield),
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
    EXPORT_AS(pthread_create, guest_pthread_create),
    EXPORT_AS(pthread_join, guest_pthread_join),
    EXPORT_AS(pthread_mutex_lock, guest_pthread_mutex_lock),
    EXPORT_AS(pthread_mutex_unlock, guest_pthread_mutex_unlock),

    EXPORT(sceKernelClockGettime),
    EXPORT_AS(clock_gettime, guest_clock_gettime),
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
