/* Formats that Vulkan lacks, which the tiler unpacks to a word for each channel. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

enum {
    SIDE = 64,
    BLOCK = 65536,
    FORMAT_10_10_10_2_UNORM = 44,
    FORMAT_10_10_10_2_SINT = 49,
    FORMAT_X24_8_32_FLOAT = 146,
    FORMAT_GB_GR_UNORM = 147,
    FORMAT_BG_RG_UNORM = 151,
};

static void read_texel(agate_device *device, const struct plane *plane, uint32_t x, void *texel) {
    assert_true(image_key_unpacks(&plane->image->key));
    const struct rows rows = host_read(device, plane, 0);
    memcpy(texel, rows_element(&rows, rows.space.bytes, x, 5, 0), 16);
}

static void expect_floats(agate_device *device, const struct plane *plane, uint32_t x,
                          const float expected[4]) {
    float texel[4];
    read_texel(device, plane, x, texel);
    for (int i = 0; i < 4; i++)
        assert_float_equal(texel[i], expected[i], 1e-5);
}

static const struct plane *filled(agate_device *device, uint32_t format, uint32_t word) {
    const agate_resource resource = texture(GUEST_BASE, SIDE, format, SWIZZLE_64KB_R_X);
    guest_fill(device, GUEST_BASE, word, BLOCK);
    return use_texture(device, &resource);
}

static void channels_become_numbers(void **state) {
    static const struct {
        uint32_t format;
        uint32_t word;
        float expected[4];
    } cases[] = {
        {30, 0xFFC00001, {1.0F / 2047, 0, 1, 1}},            /* 10_11_11_UNORM */
        {33, 0x803FF805, {5, -1, -512, 1}},                  /* 10_11_11_SSCALED */
        {43, 0x800F01C0, {0.5F, 1, 2, 1}},                   /* 11_11_10_FLOAT */
        {44, 0xFFC00556, {2.0F / 3, 1.0F / 3, 0, 1}},        /* 10_10_10_2_UNORM */
        {45, 0x7FE00006, {-1, 1.0F / 511, -1, 1}},           /* 10_10_10_2_SNORM */
        {46, 0x0100300B, {3, 2, 3, 4}},                      /* 10_10_10_2_USCALED */
        {143, 0x80000000, {0, 8388608.0F / 16777215, 0, 1}}, /* 24_8_UNORM */
        {150, 0xFFBC0AFF, {1, 0.0030353F, 0.5028865F, 1}},   /* GB_GR_SRGB */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_floats(*state, filled(*state, cases[i].format, cases[i].word), 8, cases[i].expected);

    int32_t texel[4];
    read_texel(*state, filled(*state, FORMAT_10_10_10_2_SINT, 0x7FE00006), 8, texel);
    assert_memory_equal(texel, ((int32_t[]){-2, 1, -512, 511}), sizeof texel);
    read_texel(*state, filled(*state, FORMAT_X24_8_32_FLOAT, 0x3F000042), 8, texel);
    assert_memory_equal(texel, ((int32_t[]){0x3F000042, 0x42}), 8);
}

static void two_texels_share_red_and_blue(void **state) {
    const struct plane *plane = filled(*state, FORMAT_GB_GR_UNORM, 0x663300FF);
    expect_floats(*state, plane, 62, (float[]){1, 0, 0.2F, 1});
    expect_floats(*state, plane, 63, (float[]){1, 0.4F, 0.2F, 1});
    plane = filled(*state, FORMAT_BG_RG_UNORM, 0x663300FF);
    expect_floats(*state, plane, 0, (float[]){0, 1, 0.4F, 1});
    expect_floats(*state, plane, 1, (float[]){0, 0.2F, 0.4F, 1});
}

static void every_format_of_the_table_can_be_sampled(void **state) {
    unsigned checked = 0;
    for (uint32_t code = 1; code < 256; code++) {
        const struct guest_format format = format_from_descriptor(code);
        if (format_layout(format)->bytes == 0)
            continue;
        agate_resource resource = texture(GUEST_BASE, SIDE, code, SWIZZLE_LINEAR);
        assert_int_equal(use_texture(*state, &resource)->surface.base, GUEST_BASE);
        resource.kind = AGATE_RESOURCE_STORAGE_IMAGE;
        if (format_can_unpack(format) && !format_is_subsampled(format))
            assert_int_equal(use_texture(*state, &resource)->surface.base, GUEST_BASE);
        checked++;
    }
    /* 1 to 77, 128 to 154 but for 6E4 and the two of one bit, and 169 to 182. */
    assert_int_equal(checked, 77 + 24 + 14);
}

static void unpacking_and_packing_change_no_bit(void **state) {
    static const struct guest_format formats[] = {
        {LAYOUT_10_10_10_2, NUMBER_UNORM}, {LAYOUT_10_10_10_2, NUMBER_SSCALED},
        {LAYOUT_11_11_10, NUMBER_UINT},    {LAYOUT_10_11_11, NUMBER_SINT},
        {LAYOUT_8_24, NUMBER_UNORM},       {LAYOUT_24_8, NUMBER_UINT},
    };
    uint8_t after[BLOCK];
    for (uint32_t i = 0; i < COUNT_OF(formats); i++) {
        const struct colour_registers target =
            colour_target(GUEST_BASE, 2 * SIDE, formats[i].layout, formats[i].number);
        uint8_t *before = noise(BLOCK, i);
        guest_write(*state, GUEST_BASE, before, BLOCK);
        assert_true(use_colour(*state, &target)->claim.active);
        guest_read(*state, GUEST_BASE, after, BLOCK);
        assert_memory_equal(before, after, BLOCK);
        free(before);
    }
}

static void what_is_drawn_is_rounded_and_clamped(void **state) {
    const struct colour_registers target =
        colour_target(GUEST_BASE, SIDE, LAYOUT_10_10_10_2, NUMBER_UNORM);
    float(*drawn)[4] = calloc((size_t)SIDE * SIDE, sizeof *drawn);
    for (int i = 0; i < SIDE * SIDE; i++)
        memcpy(drawn[i], (float[]){0.6F, -3, NAN, 7}, sizeof *drawn);
    host_write(*state, use_colour(*state, &target), 0, (const uint8_t *)drawn);
    free(drawn);

    const agate_resource resource =
        texture(GUEST_BASE, SIDE, FORMAT_10_10_10_2_UNORM, SWIZZLE_64KB_R_X);
    expect_floats(*state, use_texture(*state, &resource), 9, (float[]){2.0F / 3, 0, 0, 1});
    uint32_t word = 0;
    guest_read(*state, GUEST_BASE, &word, sizeof word);
    assert_int_equal(word, 0xFFC00002);
}

static void a_fast_clear_is_unpacked_too(void **state) {
    struct colour_registers target =
        colour_target(GUEST_BASE, SIDE, LAYOUT_10_10_10_2, NUMBER_UNORM);
    target.info |= field_make(CB_COLOR0_INFO__DCC_ENABLE, 1);
    target.dcc = GUEST_BASE + BLOCK;
    target.clear_words[0] = 0xFFC00556;
    guest_fill(*state, target.dcc, 0x20202020, AGATE_PAGE_SIZE);
    expect_floats(*state, use_colour(*state, &target), 9, (float[]){2.0F / 3, 1.0F / 3, 0, 1});
    guest_fill(*state, target.dcc, 0x80808080, AGATE_PAGE_SIZE);
    expect_floats(*state, use_colour(*state, &target), 9, (float[]){1, 1, 1, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACK_ENDS(channels_become_numbers),
        ON_BOTH_BACK_ENDS(two_texels_share_red_and_blue),
        ON_BOTH_BACK_ENDS(every_format_of_the_table_can_be_sampled),
        ON_BOTH_BACK_ENDS(unpacking_and_packing_change_no_bit),
        ON_BOTH_BACK_ENDS(what_is_drawn_is_rounded_and_clamped),
        ON_BOTH_BACK_ENDS(a_fast_clear_is_unpacked_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
