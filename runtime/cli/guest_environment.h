/* The environment that puts a program on one of Mesa's AMD drivers, over the stand-in device. */
#ifndef AGATE_CLI_GUEST_ENVIRONMENT_H
#define AGATE_CLI_GUEST_ENVIRONMENT_H

#include "cli.h"

#define STAND_IN_LIBRARY "libagate-amdgpu.so"
#define STAND_IN_MISSING "lib/agate/" STAND_IN_LIBRARY " is not installed beside this program"
#define RADV_MISSING "RADV is not installed (Debian's package is mesa-vulkan-drivers)"

/* In the order of --guest's words. */
typedef enum guest_driver {
    GUEST_RADEONSI,
    GUEST_RADV,
    GUEST_ZINK,
} guest_driver;

/* Starts from a copy of this process's. Free `variables` even after a failure. */
agate_status guest_environment_make(guest_driver driver, cli_list *variables, agate_error *error);
void guest_environment_set(cli_list *variables, const char *name, const char *value);
void guest_environment_free(cli_list *variables);

/* These return a path to free, or NULL if the thing is not installed. */
char *find_stand_in_folder(void);
char *find_radv_manifest(void);

#endif
