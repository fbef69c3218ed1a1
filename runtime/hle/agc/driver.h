/* libSceAgcDriver: the queues. */
#ifndef AGATE_HLE_DRIVER_H
#define AGATE_HLE_DRIVER_H

#include "hle/common.h"

/* Maps the memory that holds the display's labels and the driver's own commands. */
agate_status driver_start(agate_error *error);

/* Whether a submit has yet to finish. */
bool driver_is_busy(void);

#endif
