/* A driver that crashes the process, as a software driver does where a GPU would be lost. */
#ifndef AGATE_CORE_CRASH_H
#define AGATE_CORE_CRASH_H

#include "runtime/core/work.h"

/* With `catch_crashes`, the newest device takes the process's crash signals until it ends. */
void crash_watch(agate_device *device);
void crash_unwatch(agate_device *device);

/* This thread is building the pipeline of that work, until it passes NULL. A work from the disk
 * cache has no `packet`. */
void crash_note_build(const struct work *work);

/* Fails the device if a driver's thread has crashed. */
void crash_check(agate_device *device);

#endif
