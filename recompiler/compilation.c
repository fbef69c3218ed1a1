#include "recompiler/compilation.h"

#include <stdarg.h>
#include <stdio.h>

void compilation_fail(compilation *c, agate_recompile_status status, int32_t offset,
                      const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(c->error->message, sizeof c->error->message, format, arguments);
    va_end(arguments);
    c->error->address = c->options.guest.code_address + (uint64_t)(int64_t)offset;
    longjmp(c->failure, (int)status);
}
