/* From the guest's paths to the host's. /app0 is the title's folder, read-only; the other mounts
 * are folders in its data folder. */
#ifndef AGATE_HLE_MOUNTS_H
#define AGATE_HLE_MOUNTS_H

#include <limits.h>

typedef enum mount_use {
    MOUNT_READ,
    MOUNT_WRITE, /* The last part of the path need not exist. */
} mount_use;

/* Returns an errno value. Neither ".." nor a symbolic link leads out of a mount. */
int mount_resolve(const char *guest_path, mount_use use, char host_path[PATH_MAX]);

#endif
