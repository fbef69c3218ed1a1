/* The three symbols that put the stand-in device under an unmodified libdrm. The device file is the
 * memfd, opened through /proc, so open and mmap need no replacement. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <xf86drm.h>

#include "client.h"

#define EXPORTED __attribute__((visibility("default")))

/* libdrm frees a device with one call, so all that it points to is in the same block. */
typedef struct device_record {
    drmDevice device;
    drmPciBusInfo bus;
    drmPciDeviceInfo identity;
    char *nodes[DRM_NODE_MAX];
    char path[32];
} device_record;

static int make_device(drmDevicePtr *device) {
    device_record *record = calloc(1, sizeof *record);
    if (!record)
        return -ENOMEM;
    snprintf(record->path, sizeof record->path, "/proc/self/fd/%d", server.file);
    record->nodes[DRM_NODE_RENDER] = record->path;
    record->identity =
        (drmPciDeviceInfo){.vendor_id = PCI_VENDOR_AMD, .device_id = PCI_DEVICE_NAVI10};
    record->device = (drmDevice){
        .nodes = record->nodes,
        .available_nodes = 1 << DRM_NODE_RENDER,
        .bustype = DRM_BUS_PCI,
        .businfo.pci = &record->bus,
        .deviceinfo.pci = &record->identity,
    };
    *device = &record->device;
    return 0;
}

/* Real GPUs are hidden, so that a guest cannot pass by drawing on one. */
EXPORTED int drmGetDevices2(uint32_t flags, drmDevicePtr devices[], int max_devices) {
    (void)flags;
    if (!client_connect() || (devices && max_devices < 1))
        return 0;
    int result = devices ? make_device(devices) : 0;
    return result ? result : 1;
}

EXPORTED int drmGetDevice2(int fd, uint32_t flags, drmDevicePtr *device) {
    (void)flags;
    return client_owns(fd) ? make_device(device) : -ENODEV;
}

static int wait_for_binary(struct drm_syncobj_wait *arguments) {
    struct drm_syncobj_timeline_wait wait = {
        .handles = arguments->handles,
        .timeout_nsec = arguments->timeout_nsec,
        .count_handles = arguments->count_handles,
        .flags = arguments->flags,
    };
    int result = syncobj_wait(&wait);
    arguments->first_signaled = wait.first_signaled;
    return result;
}

static int signal_binary(const struct drm_syncobj_array *arguments) {
    return syncobj_signal(&(struct drm_syncobj_timeline_array){
        .handles = arguments->handles, .count_handles = arguments->count_handles});
}

/* Only the number is matched: newer libdrm versions pass longer structures. */
#define CORE(name) _IOC_NR(DRM_IOCTL_##name)
#define AMDGPU(name) (DRM_COMMAND_BASE + DRM_AMDGPU_##name)

static int serve(unsigned number, void *arguments) {
    switch (number) {
    case CORE(VERSION): return get_version(arguments);
    case CORE(GET_CAP): return get_capability(arguments);
    case CORE(GET_CLIENT): ((struct drm_client *)arguments)->auth = 0; return 0;
    case CORE(GEM_CLOSE): return buffer_close(arguments);
    case CORE(SYNCOBJ_CREATE): return syncobj_create(arguments);
    case CORE(SYNCOBJ_DESTROY): return syncobj_destroy(arguments);
    case CORE(SYNCOBJ_HANDLE_TO_FD): return syncobj_export(arguments);
    case CORE(SYNCOBJ_FD_TO_HANDLE): return syncobj_import(arguments);
    case CORE(SYNCOBJ_WAIT): return wait_for_binary(arguments);
    case CORE(SYNCOBJ_RESET): return syncobj_reset(arguments);
    case CORE(SYNCOBJ_SIGNAL): return signal_binary(arguments);
    case CORE(SYNCOBJ_TIMELINE_WAIT): return syncobj_wait(arguments);
    case CORE(SYNCOBJ_QUERY): return syncobj_query(arguments);
    case CORE(SYNCOBJ_TRANSFER): return syncobj_transfer(arguments);
    case CORE(SYNCOBJ_TIMELINE_SIGNAL): return syncobj_signal(arguments);
    case AMDGPU(INFO): return get_info(arguments);
    case AMDGPU(GEM_CREATE): return buffer_create(arguments);
    case AMDGPU(GEM_MMAP): return buffer_get_offset(arguments);
    case AMDGPU(GEM_VA): return buffer_map(arguments);
    case AMDGPU(GEM_METADATA): return buffer_metadata(arguments);
    case AMDGPU(GEM_WAIT_IDLE): return buffer_wait_idle(arguments);
    case AMDGPU(CTX): return context_operate(arguments);
    case AMDGPU(CS): return submit_commands(arguments);
    case AMDGPU(WAIT_CS): return submit_wait(arguments);
    default: return -EINVAL;
    }
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
EXPORTED int ioctl(int fd, unsigned long code, ...) {
    va_list list;
    va_start(list, code);
    void *arguments = va_arg(list, void *);
    va_end(list);
    if (_IOC_TYPE(code) != DRM_IOCTL_BASE || !client_owns(fd))
        return (int)syscall(SYS_ioctl, fd, code, arguments);
    client_lock();
    int result = serve(_IOC_NR(code), arguments);
    client_unlock();
    if (result == 0)
        return 0;
    errno = -result;
    return -1;
}
