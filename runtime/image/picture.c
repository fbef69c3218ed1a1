/* Reading frames and targets on the CPU. */
#include "runtime/image/picture.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agate/registers.h"
#include "runtime/core/array.h"
#include "runtime/image/targets.h"

/* One slice of one level. */
struct sheet {
    struct surface surface;
    uint32_t level;
    uint32_t slice;
    uint32_t width;
    uint32_t height;
};

agate_status frame_surface(const agate_frame *frame, struct surface *surface, agate_error *error) {
    const struct surface_shape shape = {
        .address = frame->address,
        .width = frame->width,
        .height = frame->height,
        .pitch = frame->swizzle_mode == SWIZZLE_LINEAR ? frame->pitch : 0,
        .swizzle_mode = frame->swizzle_mode,
        .element_bytes = 4,
        .levels = 1,
    };
    if (frame->swizzle_mode < SWIZZLE_MODE_COUNT && surface_init(surface, &shape))
        return AGATE_OK;
    return agate_fail(error, AGATE_BAD_INPUT,
                      "the frame at 0x%" PRIx64
                      " (%ux%u, pitch %u, swizzle mode %u) has a layout that does not exist",
                      frame->address, frame->width, frame->height, frame->pitch,
                      frame->swizzle_mode);
}

static agate_status read_elements(agate_device *device, const struct sheet *sheet, void *elements,
                                  agate_error *error) {
    const size_t size = surface_size(&sheet->surface, sheet->slice + 1);
    void *tiled = malloc(size);
    if (tiled == NULL)
        return agate_fail(error, AGATE_BAD_INPUT, "out of memory for an image of %zu bytes", size);
    const agate_status status = agate_read(device, sheet->surface.base, tiled, size, error);
    if (status == AGATE_OK)
        surface_untile(&sheet->surface, sheet->level, sheet->slice, sheet->width, sheet->height,
                       tiled, elements);
    free(tiled);
    return status;
}

agate_status agate_read_frame(agate_device *device, const agate_frame *frame, void *pixels,
                              agate_error *error) {
    struct sheet sheet = {.width = frame->width, .height = frame->height};
    const agate_status status = frame_surface(frame, &sheet.surface, error);
    return status ? status : read_elements(device, &sheet, pixels, error);
}

/* ---- Eight bits for each channel ---- */

/* Those of 10, 11 and 16 bits have five of exponent, and only the last a sign. */
static double float_value(uint32_t raw, uint32_t bits) {
    float single;
    memcpy(&single, &raw, sizeof single);
    if (bits == 32)
        return single;
    const int mantissa_bits = bits == 16 ? 10 : (int)bits - 5;
    const int exponent = (int)(raw >> mantissa_bits & 31);
    const double mantissa =
        (raw & ((1u << mantissa_bits) - 1)) + (exponent ? 1 << mantissa_bits : 0);
    return raw >> 15 ? 0 : ldexp(mantissa, (exponent ? exponent : 1) - 15 - mantissa_bits);
}

/* Values are shown as they are stored, clamped to what a picture can hold. */
static uint8_t channel_byte(uint32_t raw, uint32_t bits, enum number number) {
    const double largest = ldexp(1, (int)bits) - 1;
    const bool negative = raw >> (bits - 1);
    double value;
    switch (number) {
    case NUMBER_UNORM:
    case NUMBER_SRGB: value = raw / largest; break;
    case NUMBER_SNORM: value = negative ? 0 : raw / (largest / 2); break;
    case NUMBER_FLOAT: value = bits < 10 ? raw / largest : float_value(raw, bits); break;
    case NUMBER_SINT:
    case NUMBER_SSCALED: value = negative ? 0 : raw / 255.0; break;
    default: value = raw / 255.0; break;
    }
    return value > 0 ? (uint8_t)lround(fmin(value, 1) * 255) : 0;
}

static void convert(const uint8_t *element, struct guest_format format, uint32_t swap,
                    uint8_t *pixel) {
    const struct layout_info *layout = format_layout(format);
    const uint8_t *components = target_components(layout->channels, swap);
    uint8_t padded[24] = {0};
    memcpy(padded, element, layout->bytes);
    memset(pixel, 0, 4);
    for (uint32_t i = 0, place = 0; i < layout->channels; place += layout->bits[i++]) {
        uint64_t window;
        memcpy(&window, padded + place / 8, sizeof window);
        const uint32_t raw = (uint32_t)(window >> place % 8) & UINT32_MAX >> (32 - layout->bits[i]);
        pixel[components[i]] = channel_byte(raw, layout->bits[i], format.number);
    }
    if (layout->channels == 1)
        memset(pixel, pixel[components[0]], 3);
    pixel[3] = UINT8_MAX;
}

static agate_status make_picture(agate_device *device, const struct sheet *sheet,
                                 struct guest_format format, uint32_t swap, agate_picture *picture,
                                 agate_error *error) {
    const size_t count = (size_t)sheet->width * sheet->height;
    const size_t element_bytes = sheet->surface.shape.element_bytes;
    if (format_layout(format)->bytes != element_bytes)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "the image at 0x%" PRIx64 " cannot have format %u", sheet->surface.base,
                          format.layout);
    uint8_t *elements = malloc(count * element_bytes), *pixels = malloc(count * 4);
    const agate_status status =
        elements && pixels ? read_elements(device, sheet, elements, error)
                           : agate_fail(error, AGATE_BAD_INPUT, "out of memory for a picture");
    for (size_t i = 0; status == AGATE_OK && i < count; i++)
        convert(elements + i * element_bytes, format, swap, pixels + i * 4);
    free(elements);
    if (status == AGATE_OK)
        *picture = (agate_picture){pixels, sheet->width, sheet->height};
    else
        free(pixels);
    return status;
}

static struct guest_format colour_format(uint32_t info) {
    return (struct guest_format){field_get(info, CB_COLOR0_INFO__FORMAT),
                                 field_get(info, CB_COLOR0_INFO__NUMBER_TYPE)};
}

agate_status agate_read_picture(agate_device *device, const agate_frame *frame,
                                agate_picture *picture, agate_error *error) {
    *picture = (agate_picture){0};
    struct sheet sheet = {.width = frame->width, .height = frame->height};
    struct guest_format format = colour_format(frame->colour_info);
    if (format.layout == LAYOUT_INVALID)
        format.layout = LAYOUT_8_8_8_8;
    const uint32_t swap = field_get(frame->colour_info, CB_COLOR0_INFO__COMP_SWAP);
    const agate_status status = frame_surface(frame, &sheet.surface, error);
    return status ? status : make_picture(device, &sheet, format, swap, picture, error);
}

static agate_status picture_of_target(agate_device *device, struct surface_shape shape,
                                      struct part part, struct guest_format format, uint32_t swap,
                                      agate_picture *picture, agate_error *error) {
    *picture = (agate_picture){0};
    if (format.layout == LAYOUT_INVALID)
        return AGATE_OK;
    shape.element_bytes = format_layout(format)->bytes;
    struct sheet sheet = {.level = part.levels.first,
                          .slice = part.slices.first,
                          .width = max_u64(shape.width >> part.levels.first, 1),
                          .height = max_u64(shape.height >> part.levels.first, 1)};
    if (!shape.element_bytes || sheet.level >= shape.levels ||
        !surface_init(&sheet.surface, &shape))
        return agate_fail(error, AGATE_BAD_INPUT,
                          "the target at 0x%" PRIx64 " has a layout that does not exist",
                          shape.address);
    return make_picture(device, &sheet, format, swap, picture, error);
}

agate_status picture_of_colour_target(agate_device *device,
                                      const struct colour_registers *registers,
                                      agate_picture *picture, agate_error *error) {
    return picture_of_target(device, colour_shape(registers), colour_part(registers->view),
                             colour_format(registers->info),
                             field_get(registers->info, CB_COLOR0_INFO__COMP_SWAP), picture, error);
}

agate_status picture_of_depth_target(agate_device *device, const struct depth_registers *registers,
                                     agate_picture *picture, agate_error *error) {
    static const struct guest_format formats[] = {{LAYOUT_INVALID, 0},
                                                  {LAYOUT_16, NUMBER_UNORM},
                                                  {LAYOUT_8_24, NUMBER_UNORM},
                                                  {LAYOUT_32, NUMBER_FLOAT}};
    return picture_of_target(device, depth_shape(registers), depth_part(registers->view),
                             formats[field_get(registers->z_info, DB_Z_INFO__FORMAT)], 0, picture,
                             error);
}
