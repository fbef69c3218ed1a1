/* Vulkan's loader and RenderDoc are configured only through the environment. */
#ifndef AGATE_CLI_HOST_ENVIRONMENT_H
#define AGATE_CLI_HOST_ENVIRONMENT_H

#include "cli.h"

/* Lets the loader find the layers beside this program, and turns RenderDoc's on if the options ask
 * for it. Call before any thread starts. */
void host_environment_prepare(const agate_device_options *options);

#endif
