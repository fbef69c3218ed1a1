/* A layer has no caller to pass it options, so it reads the environment, once for each device. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "layer/recorder/recorder.h"

enum {
    GPU_TIMEOUT = 10,
    SOFTWARE_TIMEOUT = 60, /* Lavapipe compiles shaders inside the submit. */
};

static const char *read_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool refuse(const char *name, const char *takes) {
    layer_log("%s takes %s, not '%s'", name, takes, getenv(name));
    return false;
}

static bool read_injection(struct settings *settings) {
    static const char name[] = "AGATE_RECORDER_INJECT";
    const char *text = read_variable(name);
    if (!text)
        return true;
    const size_t length = strlen("lost:");
    settings->injection = strncmp(text, "lost:", length) == 0   ? INJECT_LOSS
                          : strncmp(text, "hang:", length) == 0 ? INJECT_HANG
                                                                : INJECT_NOTHING;
    if (settings->injection && !text[length + strspn(text + length, "0123456789")])
        settings->injected_submit = strtoull(text + length, NULL, 10);
    return settings->injected_submit || refuse(name, "lost:N or hang:N, for a submit from 1");
}

static bool read_timeout(struct settings *settings) {
    static const char name[] = "AGATE_RECORDER_TIMEOUT";
    const char *text = read_variable(name);
    if (!text)
        return true;
    char *end;
    settings->timeout = strtod(text, &end);
    return (!*end && isfinite(settings->timeout) && settings->timeout >= 0) ||
           refuse(name, "a number of seconds");
}

static bool read_ending(struct settings *settings) {
    static const char name[] = "AGATE_RECORDER_THEN";
    const char *text = read_variable(name);
    if (!text)
        return true;
    settings->exit = strcmp(text, "exit") == 0;
    return settings->exit || strcmp(text, "continue") == 0 || refuse(name, "exit or continue");
}

bool settings_read(struct device *device) {
    struct settings *settings = &device->settings;
    if (!read_injection(settings))
        return false;
    /* Our own runtime has a better watchdog, and a report and a capture still to write. */
    bool under_runtime = strcmp(device->base.instance->engine, "Agate") == 0;
    bool software = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    settings->timeout = settings->injection == INJECT_HANG ? GPU_TIMEOUT
                        : under_runtime                    ? 0
                        : software                         ? SOFTWARE_TIMEOUT
                                                           : GPU_TIMEOUT;
    settings->exit = !under_runtime;
    settings->folder = read_variable("AGATE_RECORDER_FOLDER");
    return read_timeout(settings) && read_ending(settings);
}
