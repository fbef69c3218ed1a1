/* Guest images on the host: what draws and dispatches call.
 *
 * A guest image is tiled bytes in guest memory; its host twin is an uncompressed VkImage that is
 * brought up to date before each use and written back when something else wants the bytes. Host
 * images always stay in VK_IMAGE_LAYOUT_GENERAL.
 *
 * For each draw or dispatch:
 *
 *   images_begin_work
 *   images_bind, images_bind_colour_target, images_bind_depth_target ...
 *   images_commit_work
 *   bind the pipeline, both descriptor sets and the dynamic state; draw or dispatch
 *   images_end_work
 *
 * All but the last may record copies and barriers, which ends rendering and disturbs what is bound.
 * Hazards between uses of a host image are settled here, except between two renderings to it: the
 * caller puts a barrier before each. */
#ifndef AGATE_IMAGE_IMAGES_H
#define AGATE_IMAGE_IMAGES_H

#include "runtime/core/device.h"

bool image_cache_create(agate_device *device);

/* The GPU must be idle. Accepts a cache that is half made, or none. */
void image_cache_destroy(agate_device *device);

/* Set 0 of shader_abi.h. Both last as long as the device. */
VkDescriptorSetLayout images_heap_layout(const agate_device *device);
VkDescriptorSet images_heap_set(const agate_device *device);

/* ---- Descriptors ---- */

/* `border_colours` is the guest's table: TA_BC_BASE_ADDR, or TA_CS_BC_BASE_ADDR, as an address. */
void images_begin_work(agate_device *device, uint64_t border_colours);

/* Takes an image or sampler from agate_shader_predict. Stores its index in `slots[resource->slot]`,
 * or, with AGATE_NO_SLOT, enters it in this work's descriptor table. */
bool images_bind(agate_device *device, const agate_resource *resource, uint32_t *slots);

/* For the blocks of this work. */
struct descriptor_table {
    uint64_t address;
    uint32_t mask;
};

bool images_commit_work(agate_device *device, struct descriptor_table *table);

/* Straight after the command. Work that is given up before its command needs no ending. */
void images_end_work(agate_device *device);

/* ---- Targets ---- */

/* CB_COLORn_*. Addresses are in bytes, with their _EXT registers joined in. */
struct colour_registers {
    uint64_t base;
    uint64_t cmask;
    uint64_t dcc;
    uint32_t view;
    uint32_t info;
    uint32_t attrib;
    uint32_t attrib2;
    uint32_t attrib3;
    uint32_t clear_words[2];
};

/* DB_*. Addresses are in bytes, with their _HI registers joined in. */
struct depth_registers {
    uint64_t z_base; /* The READ bases. */
    uint64_t stencil_base;
    uint64_t htile;
    uint32_t z_info;
    uint32_t stencil_info;
    uint32_t view;
    uint32_t size_xy;
    uint32_t depth_clear;
    uint32_t stencil_clear;
};

struct target_view {
    VkImageView view; /* A 2D array of one level. VK_NULL_HANDLE: the registers bind nothing. */
    VkFormat format;
    VkImageAspectFlags aspects;
    /* The host's count, which is above the guest's where the host lacks that one. The host samples
     * from `guest_samples` on must then be masked off. */
    VkSampleCountFlagBits samples;
    uint32_t guest_samples;
    uint32_t width;
    uint32_t height;
    uint32_t layers;
    /* Colour only. Attachment component i takes exported component `swizzle[i]`, and likewise that
     * bit of the write mask and that blend constant. Where `swizzle[3]` is not 3, the exported
     * alpha is stored in another component, or nowhere. */
    uint8_t swizzle[4];
    uint8_t components; /* How many the attachment has. */
    agate_numeric numeric;
    bool blendable;
};

bool images_bind_colour_target(agate_device *device, const struct colour_registers *registers,
                               struct target_view *target);

/* `written` holds the aspects that the draw may change. */
bool images_bind_depth_target(agate_device *device, const struct depth_registers *registers,
                              VkImageAspectFlags written, struct target_view *target);

/* While speculating: all that binding would give but the view and its size. They touch no image,
 * and are false also if the registers bind nothing. */
bool images_describe_colour_target(agate_device *device, const struct colour_registers *registers,
                                   struct target_view *target);
bool images_describe_depth_target(agate_device *device, const struct depth_registers *registers,
                                  struct target_view *target);

/* Call when the work has bound its targets, once each, and nothing else. */
void images_keep_targets(agate_device *device);

/* Binds the kept targets again, with the views that they had. False if they must be bound anew. */
bool images_repeat_targets(agate_device *device);

/* The host's sample count for a guest's, as in `target_view`; for draws without targets. */
VkSampleCountFlagBits images_host_samples(const agate_device *device, uint32_t guest_samples);

/* ---- Draws that are not draws ----
 *
 * Binding a target applies the fast clears that its metadata asks for, and host images are never
 * compressed. So for CB_ELIMINATE_FAST_CLEAR, CB_FMASK_DECOMPRESS and CB_DCC_DECOMPRESS, bind
 * target 0 and draw nothing. A depth decompression is an ordinary draw. The calls below stand
 * alone, outside images_begin_work and images_end_work. */

/* CB_RESOLVE: from target 0 to target 1. `area` is clipped to both. */
bool images_resolve(agate_device *device, const struct colour_registers *source,
                    const struct colour_registers *destination, VkRect2D area);

/* DEPTH_COPY, STENCIL_COPY: one sample of the depth target goes to a colour target. */
bool images_copy_depth(agate_device *device, const struct depth_registers *source,
                       VkImageAspectFlags aspects, uint32_t sample,
                       const struct colour_registers *destination);

#endif
