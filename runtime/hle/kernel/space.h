/* The guest's address space, and the two pools of physical memory behind it. Functions that return
 * int give an errno value. Once the title runs, callers hold LOCK_DEVICE. */
#ifndef AGATE_HLE_SPACE_H
#define AGATE_HLE_SPACE_H

#include "ranges.h"

/* Homebrew shaders hard-code the high word of their tables' addresses, so the first mapping has to
 * land where the console puts it. */
#define GUEST_SPACE_START UINT64_C(0x200000000)
#define SYSTEM_AREA_START UINT64_C(0x7FFFFC000)
#define MODULE_AREA_START UINT64_C(0x800000000)
#define MODULE_AREA_END UINT64_C(0xC00000000)
#define MISSING_DATA_START MODULE_AREA_END /* A page for each missing import; never mapped. */
#define DRIVER_MEMORY_START UINT64_C(0xC80000000)
#define USER_AREA_START UINT64_C(0x1000000000)
#define GUEST_SPACE_END UINT64_C(0xFC00000000)

#define DIRECT_MEMORY_SIZE (UINT64_C(12) << 30)
#define FLEXIBLE_MEMORY_SIZE (UINT64_C(448) << 20)

extern range_list mappings;

agate_status space_reserve(agate_error *error);
agate_status space_start(agate_error *error);

/* Replaces what is there. A direct mapping says its offset; other kinds get fresh, zero pages. */
int space_map(range mapping);
void space_unmap(uint64_t start, uint64_t end);
void space_protect(range *mapping, int protection);

uint64_t space_flexible_bytes_left(void);

/* For the loader and the driver; these take the lock themselves. The first leaves the pages
 * writable until the second is called. `access` holds agate_access bits. */
int space_map_system(uint64_t address, uint64_t size, uint32_t access, const char *name);
int space_protect_system(uint64_t address, uint64_t size, uint32_t access, const char *name);

#endif
