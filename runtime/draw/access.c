#include "runtime/draw/access.h"

#include <inttypes.h>

#include "runtime/draw/results.h"
#include "runtime/memory/memory.h"

static bool fail_unmapped(draw_context *context, uint64_t address, uint64_t size, bool write) {
    const char *verb = write ? "write" : "read";
    return device_fail(context->device, AGATE_GUEST_FAULT,
                       "it %ss %" PRIu64 " bytes at 0x%" PRIx64 ", which the GPU may not %s", verb,
                       size, address, verb);
}

static bool prepare(draw_context *context, access_place place, uint64_t size, bool write) {
    if (!place.gds)
        return memory_mapped(context->device, place.address, size, write)
                   ? results_settle(context, place.address, size)
                   : fail_unmapped(context, place.address, size, write);
    if (place.address + size > GDS_BYTES || (place.address | size) % 4)
        return device_fail(context->device, AGATE_GUEST_FAULT,
                           "%" PRIu64 " bytes at 0x%" PRIx64 " are not whole words inside GDS",
                           size, place.address);
    return true;
}

/* Nothing tracks who uses GDS, so a transfer has a barrier on each side. */
static VkCommandBuffer after_barrier(agate_device *device) {
    recorder_barrier(device);
    return recorder_commands(device);
}

bool access_read(draw_context *context, uint64_t address, void *bytes, size_t size) {
    return results_read(context, address, bytes, size) ||
           fail_unmapped(context, address, size, false);
}

bool access_write(draw_context *context, access_place to, const void *bytes, size_t size) {
    agate_device *device = context->device;
    if (!size)
        return true;
    if (!prepare(context, to, size, true))
        return false;
    if (!to.gds)
        return memory_write(device, to.address, bytes, size);
    device->vk.CmdUpdateBuffer(after_barrier(device), context->gds.buffer, to.address, size, bytes);
    recorder_barrier(device);
    return true;
}

bool access_fill(draw_context *context, access_place to, uint32_t word, uint64_t size) {
    agate_device *device = context->device;
    if (!prepare(context, to, size, true))
        return false;
    if (!to.gds)
        return memory_fill(device, to.address, word, size);
    device->vk.CmdFillBuffer(after_barrier(device), context->gds.buffer, to.address, size, word);
    recorder_barrier(device);
    return true;
}

bool access_copy(draw_context *context, access_place to, access_place from, uint64_t size) {
    agate_device *device = context->device;
    if (!size)
        return true;
    if (!prepare(context, from, size, false) || !prepare(context, to, size, true))
        return false;
    if (to.gds && from.gds)
        return device_fail(device, AGATE_GUEST_FAULT, "a copy within GDS is not supported");
    if (to.gds)
        return memory_copy_to_buffer(device, gpu_buffer_at(&context->gds, to.address), from.address,
                                     size);
    if (from.gds)
        return memory_copy_from_buffer(device, to.address,
                                       gpu_buffer_at(&context->gds, from.address), size);
    /* Drivers prefetch by copying a range onto itself. */
    return to.address == from.address || memory_copy(device, to.address, from.address, size);
}
