/* A stand-in for a colour target, with its components in the order of the export.
 *
 * Vulkan blends the fourth component as alpha, and cannot swizzle an attachment. A draw whose blend
 * depends on where alpha is gets a copy of its target to blend into, which is then copied back. */
#ifndef AGATE_IMAGE_STAND_IN_H
#define AGATE_IMAGE_STAND_IN_H

#include "runtime/image/targets.h"

/* All zero is unused. */
struct stand_in {
    struct target original;
    struct target copy;
    uint8_t swizzle[4]; /* As in the original's view. */
    uint8_t components;
};

/* After images_bind_colour_target has given `view`: makes that the stand-in's. */
bool stand_in_bind(agate_device *device, const struct colour_registers *registers,
                   struct stand_in *stand_in, struct target_view *view);

/* Before and after the draw, both between images_begin_work and images_end_work. */
bool stand_in_fill(agate_device *device, const struct stand_in *stand_in, VkRect2D area);
bool stand_in_return(agate_device *device, const struct stand_in *stand_in, VkRect2D area);

/* The GPU must be idle. */
void stand_in_destroy(agate_device *device, struct stand_in *stand_in);

#endif
