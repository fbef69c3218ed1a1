/* Guest image descriptors as views in the heap. */
#ifndef AGATE_IMAGE_TEXTURES_H
#define AGATE_IMAGE_TEXTURES_H

#include "runtime/core/device.h"
#include "runtime/image/format.h"

/* What a view needs for a descriptor's four DST_SELs. */
VkComponentMapping texture_components(struct guest_format format, uint32_t selects);

/* False if texture_bind would refuse the format. */
bool texture_is_supported(agate_device *device, const agate_resource *resource);

/* Adds the image to the work being prepared. Words that describe no image in mapped memory give
 * one that reads as zero. */
bool texture_bind(agate_device *device, const agate_resource *resource, uint32_t *index);

#endif
