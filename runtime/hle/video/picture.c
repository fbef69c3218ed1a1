#include "picture.h"

#include "agate/registers.h"

#define OPAQUE 0xFF000000u

/* Values are shown as they are stored: they are encoded for the display already. */
static const pixel_format formats[] = {
    {0x8000000000000000, 8, true},
    {0x8000000022000000, 8, false},
    {0x8100000000000000, 10, true},
    {0x8100000022000000, 10, false},
};

const pixel_format *pixel_format_find(uint64_t code) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].code == code)
            return &formats[i];
    return NULL;
}

/* Keeps the top eight bits of each channel. */
static void convert(uint32_t *pixels, size_t count, const pixel_format *format) {
    uint32_t bits = format->channel_bits, first = bits - 8, third = 3 * bits - 8;
    uint32_t red = format->blue_first ? third : first, blue = format->blue_first ? first : third;
    for (size_t i = 0; i < count; i++)
        pixels[i] = (pixels[i] >> red & 0xFF) | (pixels[i] >> (2 * bits - 8) & 0xFF) << 8 |
                    (pixels[i] >> blue & 0xFF) << 16 | OPAQUE;
}

static uint32_t *resize(hle_picture *picture, uint32_t width, uint32_t height) {
    if (width != picture->width || height != picture->height)
        *picture =
            (hle_picture){hle_resize(picture->pixels, (size_t)width * height, 4), width, height};
    return (uint32_t *)picture->pixels;
}

static void blank(hle_picture *picture) {
    uint32_t *pixels = picture->pixels ? (uint32_t *)picture->pixels : resize(picture, 1920, 1080);
    for (size_t i = 0; i < (size_t)picture->width * picture->height; i++)
        pixels[i] = OPAQUE;
}

agate_status picture_read(agate_device *device, const display_buffer *buffer, hle_picture *picture,
                          agate_error *error) {
    if (!buffer->format) {
        blank(picture);
        return AGATE_OK;
    }
    uint32_t *pixels = resize(picture, buffer->frame.width, buffer->frame.height);
    agate_status status = agate_read_frame(device, &buffer->frame, pixels, error);
    if (status == AGATE_OK)
        convert(pixels, (size_t)picture->width * picture->height, buffer->format);
    return status;
}

agate_status picture_end_frame(agate_device *device, const display_buffer *buffer,
                               agate_error *error) {
    enum {
        COLOR_2_10_10_10 = 9,
        COLOR_8_8_8_8 = 10,
    };
    if (!buffer->format)
        return agate_end_frame(device, NULL, error);
    agate_frame frame = buffer->frame;
    frame.colour_info =
        field_make(CB_COLOR0_INFO__FORMAT,
                   buffer->format->channel_bits == 8 ? COLOR_8_8_8_8 : COLOR_2_10_10_10) |
        field_make(CB_COLOR0_INFO__COMP_SWAP, buffer->format->blue_first);
    return agate_end_frame(device, &frame, error);
}
