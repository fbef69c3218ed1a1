/* Which rows of manifests/workarounds.def apply to the chosen driver. */
#ifndef AGATE_VULKAN_WORKAROUNDS_H
#define AGATE_VULKAN_WORKAROUNDS_H

#include "runtime/vulkan/context.h"

enum workaround {
#define WORKAROUND(identifier, name, driver, first, fixed, fault) WORKAROUND_##identifier,
#include "manifests/workarounds.def"
#undef WORKAROUND
    WORKAROUND_COUNT,
};

/* Whether the driver needs it and the options allow it. */
bool workaround_active(const agate_device *device, enum workaround workaround);

/* Fails the device unless each name in the list, with commas between, is a row's. */
bool workarounds_exist(agate_device *device, const char *list);

/* As VK_MAKE_API_VERSION makes them. */
uint32_t driver_version(const struct vulkan *vk);

#endif
