/* The life of the thread that runs a device's queues. */
#ifndef AGATE_PM4_QUEUE_H
#define AGATE_PM4_QUEUE_H

#include "agate/agate.h"

bool scheduler_create(agate_device *device);

/* Call without the device's lock. Runs what has been submitted to its end. Accepts a scheduler that
 * is half made, or none. */
void scheduler_destroy(agate_device *device);

#endif
