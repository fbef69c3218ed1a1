/* The command processor's own reads, writes and transfers, in the order of the stream. Each fails
 * the device if a range is not mapped for it. */
#ifndef AGATE_DRAW_ACCESS_H
#define AGATE_DRAW_ACCESS_H

#include "runtime/draw/context.h"

typedef struct access_place {
    uint64_t address;
    bool gds; /* `address` is an offset in the global data share. */
} access_place;

bool access_read(draw_context *context, uint64_t address, void *bytes, size_t size);
bool access_write(draw_context *context, access_place to, const void *bytes, size_t size);
bool access_fill(draw_context *context, access_place to, uint32_t word, uint64_t size);
bool access_copy(draw_context *context, access_place to, access_place from, uint64_t size);

#endif
