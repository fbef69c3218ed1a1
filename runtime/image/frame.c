/* Reading a finished frame on the CPU. */
#include <inttypes.h>
#include <stdlib.h>

#include "agate/agate.h"
#include "runtime/image/surface.h"

agate_status agate_read_frame(agate_device *device, const agate_frame *frame, void *pixels,
                              agate_error *error) {
    const struct surface_shape shape = {
        .address = frame->address,
        .width = frame->width,
        .height = frame->height,
        .pitch = frame->swizzle_mode == SWIZZLE_LINEAR ? frame->pitch : 0,
        .swizzle_mode = frame->swizzle_mode,
        .element_bytes = 4,
        .levels = 1,
    };
    struct surface surface;
    if (frame->swizzle_mode >= SWIZZLE_MODE_COUNT || !surface_init(&surface, &shape))
        return agate_fail(error, AGATE_BAD_INPUT,
                          "the frame at 0x%" PRIx64
                          " (%ux%u, pitch %u, swizzle mode %u) has a layout that does not exist",
                          frame->address, frame->width, frame->height, frame->pitch,
                          frame->swizzle_mode);

    const size_t size = surface_size(&surface, 1);
    void *tiled = malloc(size);
    if (tiled == NULL)
        return agate_fail(error, AGATE_BAD_INPUT, "out of memory for a frame of %zu bytes", size);
    const agate_status status = agate_read(device, surface.base, tiled, size, error);
    if (status == AGATE_OK)
        surface_untile(&surface, 0, 0, frame->width, frame->height, tiled, pixels);
    free(tiled);
    return status;
}
