#include "runtime/vulkan/workarounds.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/core/device.h"

#define VERSION(major, minor) VK_MAKE_API_VERSION(0, major, minor, 0)
#define NOT_FIXED UINT32_MAX

static const struct {
    const char *name;
    VkDriverId driver;
    uint32_t first;
    uint32_t fixed;
    const char *fault;
} table[] = {
#define WORKAROUND(identifier, name, driver, first, fixed, fault) \
    {name, driver, first, fixed, fault},
#include "manifests/workarounds.def"
#undef WORKAROUND
};

/* Older lavapipes report driverVersion 0.0.1, and the real one only as "Mesa 25.0.7 (...)". */
uint32_t driver_version(const struct vulkan *vk) {
    static const char mesa[] = "Mesa ";
    const char *info = vk->properties12.driverInfo;
    if (strncmp(info, mesa, sizeof mesa - 1) != 0)
        return vk->properties.driverVersion;
    char *end;
    uint32_t major = (uint32_t)strtoul(info + sizeof mesa - 1, &end, 10);
    uint32_t minor = *end == '.' ? (uint32_t)strtoul(end + 1, NULL, 10) : 0;
    return VERSION(major, minor);
}

static bool needed(const struct vulkan *vk, size_t row) {
    uint32_t version = driver_version(vk);
    return vk->properties12.driverID == table[row].driver && version >= table[row].first &&
           version < table[row].fixed;
}

static bool is_listed(const char *list, const char *name) {
    for (size_t length; list && *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

bool workarounds_exist(agate_device *device, const char *list) {
    size_t names = 1;
    for (const char *c = list; *c; c++)
        names += *c == ',';
    for (size_t row = 0; row < WORKAROUND_COUNT; row++)
        names -= is_listed(list, table[row].name);
    return !names ||
           device_fail(device, AGATE_BAD_INPUT,
                       "\"%s\" is not a list of workarounds; `agate doctor` shows their names",
                       list);
}

bool workaround_active(const agate_device *device, enum workaround workaround) {
    const agate_device_options *options = &device->options;
    bool skipped = is_listed(options->skipped_workaround, table[workaround].name);
    return needed(&device->vk, workaround) && !options->no_workarounds && !skipped;
}

bool agate_device_workaround(const agate_device *device, size_t index,
                             agate_workaround *workaround) {
    for (size_t row = 0; row < WORKAROUND_COUNT; row++) {
        if (needed(&device->vk, row) && index-- == 0) {
            *workaround = (agate_workaround){table[row].name, table[row].fault,
                                             workaround_active(device, (enum workaround)row)};
            return true;
        }
    }
    return false;
}
