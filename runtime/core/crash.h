/* A driver that crashes the process, as a software driver does where a GPU would be lost. */
#ifndef AGATE_CORE_CRASH_H
#define AGATE_CORE_CRASH_H

#include "runtime/core/device.h"

/* With `catch_crashes`, the newest device takes the process's crash signals until it ends. */
void crash_watch(agate_device *device);
void crash_unwatch(agate_device *device);

/* Fails the device if a driver's thread has crashed. */
void crash_check(agate_device *device);

#endif
