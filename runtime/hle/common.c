#include "common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void *require(void *memory) {
    if (!memory) {
        fputs("agate: out of memory\n", stderr);
        _Exit(AGATE_GUEST_FAULT);
    }
    return memory;
}

void *hle_allocate(size_t count, size_t size) {
    return require(calloc(count ? count : 1, size));
}

void *hle_resize(void *items, size_t count, size_t size) {
    return require(reallocarray(items, count ? count : 1, size));
}

char *hle_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return require(length < 0 ? NULL : text);
}
