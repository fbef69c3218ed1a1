/* A run from start to end. The calling thread is the display; the title has threads of its own. */
#include <string.h>

#include "calls.h"
#include "crash.h"
#include "hle/agc/driver.h"
#include "hle/kernel/space.h"
#include "hle/loader/link.h"
#include "hle/video/display.h"
#include "process.h"

agate_status hle_prepare(agate_error *error) {
    process_start_clock();
    crash_install();
    return space_reserve(error);
}

/* A validation error does not stop the title; it is reported at the end. */
static bool device_works(agate_error *error) {
    return agate_device_status(process.device, error) <= AGATE_WRONG_RESULT;
}

static agate_status start(agate_error *error) {
    agate_status status = space_start(error);
    if (status || (status = driver_start(error)) || (status = link_wanted_modules(error)) ||
        (status = thread_choose_tls(error)))
        return status;
    crash_guard_other_handlers();
    int failure = thread_start_main(link_start_title);
    if (failure)
        return agate_fail(error, AGATE_GUEST_FAULT, "cannot start the title's thread: %s",
                          strerror(failure));
    return AGATE_OK;
}

/* Frames in flight wait for buffers to leave the screen, so the display has to outlast them. */
static void drain(void) {
    process_lock(LOCK_DEVICE); /* A submit that began before the end is counted by now. */
    process_unlock(LOCK_DEVICE);
    while ((driver_is_busy() || display_has_flips()) && device_works(NULL))
        display_step();
    process_lock(LOCK_DEVICE);
    process.phase = PHASE_ENDED;
    process_unlock(LOCK_DEVICE);
}

agate_status hle_run(hle_title *title, agate_device *device, const hle_options *options,
                     hle_result *result, agate_error *error) {
    process.title = title;
    process.device = device;
    process.options = *options;
    *result = (hle_result){0};
    display_start(result);
    agate_status status = start(error);
    if (status != AGATE_OK)
        return status;

    while (process.phase == PHASE_RUNNING) {
        agate_error failure;
        display_step();
        if (!device_works(&failure))
            process_end(failure.status, failure.message);
    }
    /* Work that was cut short may never finish, which is no fault of the title's. */
    agate_status before_draining = agate_device_status(device, error);
    drain();
    status = process.exited ? agate_device_status(device, error) : before_draining;
    if (status > AGATE_WRONG_RESULT || process.outcome.status == AGATE_OK)
        return status;
    *error = process.outcome;
    return error->status;
}
