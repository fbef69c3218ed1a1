/* Surfaces as the CPU shows them to people. */
#ifndef AGATE_IMAGE_PICTURE_H
#define AGATE_IMAGE_PICTURE_H

#include "runtime/image/images.h"
#include "runtime/image/surface.h"

agate_status frame_surface(const agate_frame *frame, struct surface *surface, agate_error *error);

/* The level and first slice that the registers select, and their first sample. */
agate_status picture_of_colour_target(agate_device *device,
                                      const struct colour_registers *registers,
                                      agate_picture *picture, agate_error *error);
agate_status picture_of_depth_target(agate_device *device, const struct depth_registers *registers,
                                     agate_picture *picture, agate_error *error);

#endif
