/* The GPU's tiler agrees with the CPU's, in both directions. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

enum {
    SLICES = 3
};

/* Visits every element of a level: copies it from the rows into the surface's bytes. */
static void tile_on_cpu(const struct plane *plane, const struct rows *rows, const void *bytes,
                        uint8_t *tiled) {
    for (uint32_t sheet = 0; sheet < rows->slices.end * rows->samples; sheet++) {
        for (uint32_t i = 0; i < rows->width * rows->height; i++) {
            const uint32_t x = i % rows->width;
            const uint32_t y = i / rows->width;
            memcpy(tiled + surface_offset(&plane->surface, rows->level, x, y, sheet / rows->samples,
                                          sheet % rows->samples),
                   rows_element(rows, bytes, x, y, sheet), plane->surface.shape.element_bytes);
        }
    }
}

static void expect_same(const struct plane *plane, const char *direction, const void *a,
                        const void *b) {
    const struct surface_shape *shape = &plane->surface.shape;
    if (memcmp(a, b, plane->watch.size) != 0)
        fail_msg("%s: mode %u, %u bytes, %u samples, volume %u", direction, shape->swizzle_mode,
                 shape->element_bytes, 1U << shape->log2_samples, shape->volume);
}

static void check_both_ways(agate_device *device, struct plane *plane) {
    const size_t size = plane->watch.size;
    const struct interval levels = plane->image->levels;
    uint8_t *guest = noise(size, 1);
    uint8_t *expected = noise(size, 1);
    guest_write(device, plane->surface.base, guest, size);
    assert_true(plane_refresh(device, plane, levels));
    for (uint32_t level = 0; level < levels.end; level++) {
        const struct rows rows = host_read(device, plane, level);
        tile_on_cpu(plane, &rows, rows.space.bytes, expected);
    }
    expect_same(plane, "upload", guest, expected);

    for (uint32_t level = 0; level < levels.end; level++) {
        const struct interval slices = {0, image_extent(plane->image, level).depth};
        const struct rows rows = rows_describe(plane, level, slices);
        uint8_t *drawn = noise(rows_sheet_bytes(&rows) * rows.samples * slices.end, 2 + level);
        /* Rows give a multisampled element a whole word, whose spare bytes hold zero. */
        for (size_t i = 0; i < rows_sheet_bytes(&rows) * rows.samples * slices.end; i++)
            drawn[i] *= i % rows.element_bytes < plane->surface.shape.element_bytes;
        host_write(device, plane, level, drawn);
        tile_on_cpu(plane, &rows, drawn, expected);
        free(drawn);
    }
    guest_read(device, plane->surface.base, guest, size);
    expect_same(plane, "write-back", guest, expected);
    free(guest);
    free(expected);
    recorder_checkpoint(device);
}

static struct plane *find(agate_device *device, struct image_key key, uint32_t slices) {
    const struct image_request request = {.key = key, .slices = slices, .exact_slices = true};
    struct plane *plane = cache_find(device, &request);
    assert_non_null(plane);
    return plane;
}

/* Does nothing for a layout that the hardware or the host lacks. */
static bool check_colour(agate_device *device, struct surface_shape shape, enum layout layout,
                         uint32_t slices) {
    const struct image_key key = image_key_for_colour(shape, (struct guest_format){layout, 0});
    const uint32_t samples = images_host_samples(device, 1U << shape.log2_samples);
    if (!surface_exists(&key.shapes[PLANE_MAIN]) ||
        (device->vk.properties.limits.framebufferColorSampleCounts & samples) == 0)
        return false;
    check_both_ways(device, find(device, key, slices));
    return true;
}

static const enum layout sizes[] = {LAYOUT_8, LAYOUT_16, LAYOUT_32, LAYOUT_32_32,
                                    LAYOUT_32_32_32_32};

static void every_mode_with_mips(void **state) {
    unsigned checked = 0;
    for (uint32_t i = 0; i < SWIZZLE_MODE_COUNT * COUNT_OF(sizes) * 2; i++) {
        const bool volume = i % 2;
        const size_t size = i / 2 % COUNT_OF(sizes);
        const struct surface_shape shape = {
            .address = GUEST_BASE + 0x4300,
            .width = (volume ? 70 : 270) >> (size / 2),
            .height = (volume ? 37 : 260) >> (size / 2),
            .swizzle_mode = i / 2 / COUNT_OF(sizes),
            .levels = 5,
            .volume = volume,
        };
        checked += check_colour(*state, shape, sizes[size], volume ? 35 >> (size / 2) : 2);
    }
    assert_int_equal(checked, (15 + 9) * COUNT_OF(sizes));
}

static void multisampled_colour(void **state) {
    unsigned checked = 0;
    for (uint32_t i = 0; i < 3 * COUNT_OF(sizes); i++) {
        const struct surface_shape shape = {.address = GUEST_BASE,
                                            .width = 131,
                                            .height = 67,
                                            .swizzle_mode = SWIZZLE_64KB_R_X,
                                            .levels = 1,
                                            .log2_samples = 1 + (i % 3)};
        checked += check_colour(*state, shape, sizes[i / 3], 2);
    }
    assert_true(checked >= 2 * COUNT_OF(sizes));
}

static void compressed_and_padded_texels(void **state) {
    struct surface_shape shape = {.address = GUEST_BASE, .width = 90, .height = 37, .levels = 7};
    assert_true(check_colour(*state, shape, LAYOUT_32_32_32, SLICES));
    shape.swizzle_mode = SWIZZLE_4KB_S;
    assert_true(check_colour(*state, shape, LAYOUT_BC1, SLICES));
    assert_true(check_colour(*state, shape, LAYOUT_BC7, SLICES));
}

static struct image *depth_image(agate_device *device, uint32_t bits, uint32_t log2_samples) {
    const struct surface_shape shape = {.address = GUEST_BASE,
                                        .width = 131,
                                        .height = 67,
                                        .swizzle_mode = SWIZZLE_64KB_Z_X,
                                        .levels = 1,
                                        .log2_samples = log2_samples};
    struct surface_shape stencil = shape;
    stencil.address += GUEST_SIZE / 2;
    stencil.element_bytes = 1;
    return find(device, image_key_for_depth(device, shape, bits, &stencil), 2)->image;
}

static void stencil_both_ways(void **state) {
    for (uint32_t log2_samples = 0; log2_samples <= 2; log2_samples++)
        check_both_ways(*state, &depth_image(*state, 32, log2_samples)->planes[PLANE_STENCIL]);
}

/* Samples of 24 bits pass through the host's own conversions to and from float. */
static void expect_words_within_one(const void *a, const void *b, size_t size) {
    for (size_t i = 0; i < size / 4; i++)
        assert_in_range(((const uint32_t *)a)[i] - ((const uint32_t *)b)[i] + 1, 0, 2);
}

/* Whatever format the host keeps depth in, every guest value comes back. */
static void depth_survives_the_host(void **state) {
    agate_device *device = *state;
    for (uint32_t i = 0; i < 6; i++) {
        const uint32_t bits = 16 + (8 * (i / 2));
        struct plane *plane = &depth_image(device, bits, 2 * (i % 2))->planes[PLANE_MAIN];
        const size_t size = plane->watch.size;
        uint8_t *before = noise(size, i);
        uint8_t *after = malloc(size);
        for (size_t top = 3; bits > 16 && top < size; top += 4)
            before[top] = bits == 24 ? 0 : 0x3E;
        guest_write(device, GUEST_BASE, before, size);
        assert_true(plane_refresh(device, plane, plane->image->levels));
        plane_mark_written(device, plane, (struct part){{0, 1}, {0, 2}});
        guest_read(device, GUEST_BASE, after, size);
        if (bits == 24 && plane->image->samples > 1)
            expect_words_within_one(before, after, size);
        else
            expect_same(plane, "depth", before, after);
        free(before);
        free(after);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACK_ENDS(every_mode_with_mips),         ON_BOTH_BACK_ENDS(multisampled_colour),
        ON_BOTH_BACK_ENDS(compressed_and_padded_texels), ON_BOTH_BACK_ENDS(stencil_both_ways),
        ON_BOTH_BACK_ENDS(depth_survives_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
