/* Copies between guest memory and host images, by way of packed rows in a scratch buffer:
 *
 *   guest surface  <-- tiler -->  rows  <-- transfer commands, or shaders if multisampled --> image
 */
#ifndef AGATE_IMAGE_TRANSFER_H
#define AGATE_IMAGE_TRANSFER_H

#include "runtime/image/helpers.h"
#include "runtime/image/image.h"

/* Slices of one level: a sheet of rows for each sample of each slice. Rows are whole words. */
struct rows {
    uint32_t level;
    struct interval slices;
    uint32_t width; /* In elements. */
    uint32_t height;
    uint32_t samples;
    uint32_t element_bytes;
    bool floats; /* Depth is held as floats, whatever the guest's format. */
    struct gpu_range space;
};

static inline uint32_t rows_row_bytes(const struct rows *rows) {
    return align_up((uint64_t)rows->width * rows->element_bytes, 4);
}

static inline uint64_t rows_sheet_bytes(const struct rows *rows) {
    return (uint64_t)rows_row_bytes(rows) * rows->height;
}

/* Describes the whole of those slices; shrink the width and height to take only their corner. */
struct rows rows_describe(const struct plane *plane, uint32_t level, struct interval slices);
bool rows_allocate(agate_device *device, struct rows *rows);

/* None of the copies adds a barrier. */
bool rows_from_image(agate_device *device, const struct plane *plane, const struct rows *rows);
bool rows_to_image(agate_device *device, const struct plane *plane, const struct rows *rows);

/* Pages that a write to guest memory must leave alone, one bit each from the plane's first. */
struct kept_pages {
    VkDeviceAddress bits; /* Zero for none. */
};

/* The caller declares the use of guest memory. */
bool rows_from_guest(agate_device *device, const struct plane *plane, const struct rows *rows);
bool rows_to_guest(agate_device *device, const struct plane *plane, const struct rows *rows,
                   struct kept_pages kept);

/* One slice of a plane as a target for the paint shaders: colour is seen as raw bits. */
bool plane_target(agate_device *device, const struct plane *plane, uint32_t level, uint32_t slice,
                  struct helper_target *target);
enum helper plane_painter(const struct plane *plane);

/* Draws one sheet, or one for each sample, into a slice. */
bool plane_paint(agate_device *device, const struct plane *plane, uint32_t level, uint32_t slice,
                 const struct rows *rows, uint32_t first_sheet, uint32_t sheets);

#endif
