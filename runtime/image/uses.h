/* The images that the work being prepared reads and writes. */
#ifndef AGATE_IMAGE_USES_H
#define AGATE_IMAGE_USES_H

#include "runtime/image/cache.h"
#include "runtime/image/metadata.h"

/* Brings the part up to date, fast clears included, and notes the use. */
bool uses_add(agate_device *device, const struct image_use *use, const struct metadata *metadata);

/* Notes a use again that uses_add took in work that began at `since`. False, having done nothing,
 * if its image may be gone or out of date. */
bool uses_repeat(agate_device *device, const struct image_use *use, uint64_t since);

#endif
