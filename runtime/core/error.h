/* Filling in an agate_error. */
#ifndef AGATE_CORE_ERROR_H
#define AGATE_CORE_ERROR_H

#include "agate/agate.h"

/* Returns `status`, so that a failure is one statement. `error` may be NULL. */
agate_status error_set(agate_error *error, agate_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
