/* The life of the thread that runs a device's queues. */
#ifndef AGATE_PM4_QUEUE_H
#define AGATE_PM4_QUEUE_H

#include "agate/agate.h"

bool scheduler_create(agate_device *device);

/* Both are called without the device's lock, and accept a scheduler that is half made, or none.
 * Stopping runs what has been submitted to its end; destroying comes once the GPU is idle. */
void scheduler_stop(agate_device *device);
void scheduler_destroy(agate_device *device);

#endif
