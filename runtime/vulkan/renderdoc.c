#include "runtime/vulkan/renderdoc.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wstrict-prototypes"
#include <renderdoc_app.h>

static RENDERDOC_API_1_4_0 *find_api(void) {
    void *library = dlopen("librenderdoc.so", RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        return NULL;
    pRENDERDOC_GetAPI get;
    *(void **)&get = dlsym(library, "RENDERDOC_GetAPI");
    void *api = NULL;
    if (get)
        get(eRENDERDOC_API_Version_1_4_0, &api);
    return api; /* The library stays open, since the table is in it. */
}

bool renderdoc_is_loaded(void) {
    return find_api();
}

static RENDERDOC_DevicePointer key_of(const agate_device *device) {
    return RENDERDOC_DEVICEPOINTER_FROM_VKINSTANCE(device->vk.instance);
}

/* Finding out at the end would lose the whole run. */
static bool check_writable(agate_device *device, const char *path) {
    bool existed = access(path, F_OK) == 0;
    FILE *file = fopen(path, "ab");
    if (!file)
        return device_fail(device, AGATE_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    fclose(file);
    if (!existed)
        remove(path);
    return true;
}

bool renderdoc_attach(agate_device *device) {
    const char *path = device->options.renderdoc_path;
    if (!path)
        return true;
    RENDERDOC_API_1_4_0 *api = device->vk.renderdoc = find_api();
    if (!api)
        return device_fail(device, AGATE_BAD_INPUT,
                           "RenderDoc's layer did not load: it must be installed (Debian's package "
                           "is renderdoccmd), and ENABLE_VULKAN_RENDERDOC_CAPTURE=1 must be set");
    /* RenderDoc takes over the validation layer's messages, and by default drops them. */
    api->SetCaptureOptionU32(eRENDERDOC_Option_DebugOutputMute, 0);
    return check_writable(device, path);
}

void renderdoc_begin(agate_device *device) {
    RENDERDOC_API_1_4_0 *api = device->vk.renderdoc;
    if (!api || device->vk.renderdoc_open)
        return;
    api->SetCaptureFilePathTemplate(device->options.renderdoc_path);
    api->StartFrameCapture(key_of(device), NULL);
    device->vk.renderdoc_open = true;
}

static bool fail_to_write(agate_device *device, const char *cause) {
    device_log(device, AGATE_LOG_ERROR, "%s was not written: %s", device->options.renderdoc_path,
               cause);
    return false;
}

bool renderdoc_end(agate_device *device) {
    RENDERDOC_API_1_4_0 *api = device->vk.renderdoc;
    if (!device->vk.renderdoc_open)
        return true;
    device->vk.renderdoc_open = false;
    if (device->abandoned)
        return fail_to_write(device, "RenderDoc cannot finish on a hung or lost device");
    /* RenderDoc adds a suffix to the name that it is given. */
    char written[PATH_MAX];
    uint32_t length = 0;
    if (!api->EndFrameCapture(key_of(device), NULL) ||
        !api->GetCapture(api->GetNumCaptures() - 1, NULL, &length, NULL) || length > sizeof written)
        return fail_to_write(device, "RenderDoc could not capture; its log is in /tmp/RenderDoc");
    api->GetCapture(api->GetNumCaptures() - 1, written, NULL, NULL);
    return rename(written, device->options.renderdoc_path) == 0 ||
           fail_to_write(device, strerror(errno));
}

agate_status agate_renderdoc_mark(agate_device *device, bool begin, agate_error *error) {
    const char *path = device->options.renderdoc_path;
    if (!path)
        return agate_fail(error, AGATE_BAD_INPUT, "no file was named for RenderDoc's capture");
    device_lock(device);
    recorder_wait(device, device->recorder.serial);
    bool done = begin || renderdoc_end(device);
    if (begin)
        renderdoc_begin(device);
    device_unlock(device);
    return done ? AGATE_OK : agate_fail(error, AGATE_BAD_INPUT, "%s was not written", path);
}
