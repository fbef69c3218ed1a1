/* Colour and depth targets, from their registers. */
#ifndef AGATE_IMAGE_TARGETS_H
#define AGATE_IMAGE_TARGETS_H

#include "runtime/image/image.h"
#include "runtime/image/images.h"

struct target {
    struct image *image; /* NULL if the registers bind nothing. */
    struct part part;
    struct guest_format format; /* Of a colour target. */
    VkFormat view_format;
};

/* The shapes have no element size. */
struct surface_shape colour_shape(const struct colour_registers *registers);
struct surface_shape depth_shape(const struct depth_registers *registers);
struct part colour_part(uint32_t view);
struct part depth_part(uint32_t view);

/* The exported component that each channel of memory takes, for that COMP_SWAP. */
const uint8_t *target_components(uint32_t channels, uint32_t swap);

/* These add the target to the work being prepared. */
bool target_use_colour(agate_device *device, const struct colour_registers *registers, bool written,
                       struct target *target);
bool target_use_depth(agate_device *device, const struct depth_registers *registers,
                      VkImageAspectFlags written, struct target *target);

#endif
