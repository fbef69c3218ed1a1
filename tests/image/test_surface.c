/* Surface layout and formats on the CPU. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/image/format.h"
#include "runtime/image/metadata.h"
#include "runtime/image/surface.h"

static struct surface make_surface(struct surface_shape shape) {
    struct surface surface;
    assert_true(surface_init(&surface, &shape));
    return surface;
}

static const struct surface_shape display_buffer = {.width = 1920,
                                                    .height = 1080,
                                                    .swizzle_mode = SWIZZLE_64KB_R_X,
                                                    .element_bytes = 4,
                                                    .levels = 1};

/* The place that display code running on the console gives this pixel. */
static void display_pixel_is_where_the_console_has_it(void **state) {
    (void)state;
    const struct surface surface = make_surface(display_buffer);
    assert_int_equal(surface_offset(&surface, 0, 15, 15, 0, 0), 4348);
    assert_int_equal(surface_size(&surface, 1), 15 * 9 * 65536);
}

static void check_one_place_each(const struct surface *surface, uint32_t slices) {
    const struct surface_shape *shape = &surface->shape;
    const uint64_t size = surface_size(surface, slices);
    uint8_t *taken = calloc(size / shape->element_bytes, 1);
    for (uint32_t level = 0; level < shape->levels; level++) {
        const uint32_t width = shape->width >> level;
        const uint32_t texels = width * (shape->height >> level);
        for (uint32_t i = 0; i < (texels * slices) << shape->log2_samples; i++) {
            const uint32_t sheet = i / texels;
            const uint64_t offset = surface_offset(surface, level, i % width, i % texels / width,
                                                   sheet % slices, sheet / slices);
            assert_true(offset < size && offset % shape->element_bytes == 0);
            assert_int_equal(taken[offset / shape->element_bytes]++, 0);
        }
    }
    free(taken);
}

static void no_two_elements_share_a_place(void **state) {
    (void)state;
    unsigned layouts = 0;
    for (uint32_t i = 0; i < SWIZZLE_MODE_COUNT * 5 * 5; i++) {
        const uint32_t kind = i % 5; /* 1 to 8 samples, or 3D. */
        const struct surface_shape shape = {
            .address = 0x4C000,
            .width = 150,
            .height = 140,
            .swizzle_mode = i / 25,
            .element_bytes = 1 << (i / 5 % 5),
            .levels = kind % 4 == 0 ? 8 : 1,
            .log2_samples = kind % 4,
            .volume = kind == 4,
        };
        struct surface surface;
        if (surface_init(&surface, &shape)) {
            check_one_place_each(&surface, 2);
            layouts++;
        }
    }
    /* 15 flat modes, 9 of them 3D too, and 2 with three sample counts; each in five sizes. */
    assert_int_equal(layouts, (15 + 9 + 6) * 5);
}

static void untiling_follows_the_offsets(void **state) {
    (void)state;
    enum {
        WIDTH = 1100,
        HEIGHT = 140
    };
    static const uint8_t modes[] = {SWIZZLE_LINEAR, SWIZZLE_4KB_D_X, SWIZZLE_64KB_R_X};
    for (size_t i = 0; i < sizeof modes; i++) {
        const struct surface surface = make_surface((struct surface_shape){.width = WIDTH,
                                                                           .height = HEIGHT,
                                                                           .swizzle_mode = modes[i],
                                                                           .element_bytes = 4,
                                                                           .levels = 8});
        const size_t words = surface_size(&surface, 2) / 4;
        uint32_t *tiled = calloc(words, 4);
        uint32_t *rows = calloc((size_t)WIDTH * HEIGHT, 4);
        for (uint32_t word = 0; word < words; word++)
            tiled[word] = 4 * word;
        for (uint32_t level = 0; level < 8; level++) {
            const uint32_t width = WIDTH >> level;
            surface_untile(&surface, level, 1, width, HEIGHT >> level, tiled, rows);
            for (uint32_t j = 0; j < width * (HEIGHT >> level); j++)
                assert_int_equal(rows[j],
                                 surface_offset(&surface, level, j % width, j / width, 1, 0));
        }
        free(tiled);
        free(rows);
    }
}

static void impossible_shapes_are_refused(void **state) {
    (void)state;
    struct surface_shape shapes[5];
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        shapes[i] = display_buffer;
    shapes[0].width = 0;
    shapes[1].height = SURFACE_MAX_EXTENT + 1;
    shapes[2].swizzle_mode = 3;
    shapes[3].element_bytes = 12;
    shapes[4].log2_samples = 4;
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_false(surface_exists(&shapes[i]));
}

/* A block of DCC covers 512x512 four-byte pixels, and one of CMASK or HTILE 1024x512. */
static void metadata_has_whole_blocks(void **state) {
    (void)state;
    const struct surface surface = make_surface(display_buffer);
    assert_int_equal(metadata_locate(&surface, METADATA_DCC, 0).slice_bytes, 4 * 3 * 4096);
    assert_int_equal(metadata_locate(&surface, METADATA_CMASK, 0).slice_bytes, 2 * 3 * 4096);
    assert_int_equal(metadata_locate(&surface, METADATA_HTILE_DEPTH, 0).slice_bytes, 2 * 3 * 32768);
}

static void descriptor_formats_have_their_names(void **state) {
    (void)state;
    static const struct {
        uint32_t code;
        VkFormat host;
    } formats[] = {
        {0, VK_FORMAT_UNDEFINED},
        {1, VK_FORMAT_R8_UNORM},
        {13, VK_FORMAT_R16_SFLOAT},
        {22, VK_FORMAT_R32_SFLOAT},
        {36, VK_FORMAT_B10G11R11_UFLOAT_PACK32},
        {54, VK_FORMAT_A2B10G10R10_UINT_PACK32},
        {56, VK_FORMAT_R8G8B8A8_UNORM},
        {77, VK_FORMAT_R32G32B32A32_SFLOAT},
        {78, VK_FORMAT_UNDEFINED},
        {130, VK_FORMAT_R8G8B8A8_SRGB},
        {170, VK_FORMAT_BC1_RGBA_SRGB_BLOCK},
        {180, VK_FORMAT_BC6H_SFLOAT_BLOCK},
        {183, VK_FORMAT_UNDEFINED},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        assert_int_equal(format_host(format_from_descriptor(formats[i].code)), formats[i].host);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(display_pixel_is_where_the_console_has_it),
        cmocka_unit_test(no_two_elements_share_a_place),
        cmocka_unit_test(untiling_follows_the_offsets),
        cmocka_unit_test(impossible_shapes_are_refused),
        cmocka_unit_test(metadata_has_whole_blocks),
        cmocka_unit_test(descriptor_formats_have_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
