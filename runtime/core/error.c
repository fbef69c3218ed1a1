#include "runtime/core/error.h"

#include <stdarg.h>
#include <stdio.h>

agate_status agate_fail(agate_error *error, agate_status status, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
        error->status = status;
    }
    return status;
}
