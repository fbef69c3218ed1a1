/* Having RenderDoc capture the device's Vulkan work, through its in-application API. */
#ifndef AGATE_VULKAN_RENDERDOC_H
#define AGATE_VULKAN_RENDERDOC_H

#include "runtime/core/device.h"

/* Goes below RenderDoc, which cannot capture device addresses on lavapipe without it. */
#define ADDRESS_REPLAY_LAYER "VK_LAYER_AGATE_address_replay"

/* Whether RenderDoc is in this process, for whatever reason. */
bool renderdoc_is_loaded(void);

/* These do nothing without `renderdoc_path`. Call the first once the instance exists. */
bool renderdoc_attach(agate_device *device);
void renderdoc_begin(agate_device *device);

/* Writes the file, if a capture is open and the device can still be waited for. */
bool renderdoc_end(agate_device *device);

#endif
