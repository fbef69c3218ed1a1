/* Filling in an agate_error. */
#ifndef AGATE_CORE_ERROR_H
#define AGATE_CORE_ERROR_H

#include "agate/agate.h"

#define error_set agate_fail

#endif
