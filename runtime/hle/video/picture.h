/* From a display buffer in guest memory to a picture. */
#ifndef AGATE_HLE_PICTURE_H
#define AGATE_HLE_PICTURE_H

#include "hle/common.h"

typedef struct pixel_format {
    uint64_t code;
    uint32_t channel_bits;
    bool blue_first;
} pixel_format;

typedef struct display_buffer {
    agate_frame frame;
    const pixel_format *format; /* NULL if the buffer is not registered, or to blank the screen. */
    int set;
} display_buffer;

/* NULL for a format that Agate cannot show. */
const pixel_format *pixel_format_find(uint64_t code);

/* Tells the device of a flip to the buffer. */
agate_status picture_end_frame(agate_device *device, const display_buffer *buffer,
                               agate_error *error);

/* Replaces the picture, whose size it may change. */
agate_status picture_read(agate_device *device, const display_buffer *buffer, hle_picture *picture,
                          agate_error *error);

#endif
