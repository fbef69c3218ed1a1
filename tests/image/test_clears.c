/* Fast clears through metadata, and the passes that stand in for draws. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

#define METADATA (GUEST_BASE + (GUEST_SIZE / 4 * 3))

enum {
    SIDE = 256,
    COLOUR_BLOCK = 4096,
    HTILE_BLOCK = 32768,
    FORMAT_32_FLOAT = 22
};
enum {
    FLOAT_ONE = 0x3F800000,
    FLOAT_HALF = 0x3F000000
};

static struct colour_registers dcc_target(enum layout layout, enum number number) {
    struct colour_registers target = colour_target(GUEST_BASE, SIDE, layout, number);
    target.info |= field_make(CB_COLOR0_INFO__DCC_ENABLE, 1);
    target.dcc = METADATA;
    target.clear_words[0] = 0x12345678;
    return target;
}

static uint32_t far_texel(agate_device *device, const struct plane *plane) {
    return host_texel(device, plane, 0, SIDE - 1, SIDE - 1, 0);
}

static void dcc_codes_give_their_colours(void **state) {
    static const struct {
        enum layout layout;
        enum number number;
        uint32_t swap;
        uint8_t code;
        uint32_t expected;
    } cases[] = {
        {LAYOUT_8_8_8_8, NUMBER_UNORM, 0, 0x40, 0xFF000000},
        {LAYOUT_8_8_8_8, NUMBER_UNORM, 0, 0x80, 0x00FFFFFF},
        {LAYOUT_8_8_8_8, NUMBER_UNORM, 0, 0x00, 0},
        {LAYOUT_8_8_8_8, NUMBER_UNORM, 2, 0x40, 0x000000FF},
        {LAYOUT_8_8_8_8, NUMBER_SNORM, 0, 0xC0, 0x7F7F7F7F},
        {LAYOUT_8_8_8_8, NUMBER_UNORM, 0, 0x20, 0x12345678},
        {LAYOUT_8_8_8_8, NUMBER_UNORM, 0, 0xFF, 0x12345678},
        {LAYOUT_16_16, NUMBER_FLOAT, 0, 0xC0, 0x3C003C00},
        {LAYOUT_10_11_11, NUMBER_FLOAT, 0, 0x80, 0x781E03C0},
        {LAYOUT_16, NUMBER_UINT, 0, 0x20, 0x5678},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct colour_registers target = dcc_target(cases[i].layout, cases[i].number);
        target.info |= field_make(CB_COLOR0_INFO__COMP_SWAP, cases[i].swap);
        guest_fill(*state, METADATA, cases[i].code * 0x01010101U, COLOUR_BLOCK);
        assert_int_equal(far_texel(*state, use_colour(*state, &target)), cases[i].expected);
    }
}

static void dcc_can_keep_the_colour_in_a_texel(void **state) {
    const struct colour_registers target = dcc_target(LAYOUT_8_8_8_8, NUMBER_UNORM);
    guest_fill(*state, METADATA, 0x10101010, COLOUR_BLOCK);
    guest_fill(*state, GUEST_BASE, 0xA1B2C3D4, 4);
    assert_int_equal(far_texel(*state, use_colour(*state, &target)), 0xA1B2C3D4);
}

static void each_fill_clears_once(void **state) {
    struct colour_registers target = colour_target(GUEST_BASE, SIDE, LAYOUT_32, NUMBER_UINT);
    target.info |= field_make(CB_COLOR0_INFO__FAST_CLEAR, 1);
    target.cmask = METADATA;
    for (uint32_t frame = 1; frame <= 2; frame++) {
        target.clear_words[0] = frame;
        assert_true(memory_fill(*state, METADATA, 0, COLOUR_BLOCK));
        struct plane *plane = use_colour(*state, &target);
        assert_int_equal(far_texel(*state, plane), frame);
        host_fill(*state, plane, 0x77);
        assert_true(memory_fill(*state, METADATA + 64, 0, 4));
        assert_int_equal(far_texel(*state, use_colour(*state, &target)), 0x77777777);
    }
}

static void only_the_filled_level_and_layer_clear(void **state) {
    struct colour_registers target = dcc_target(LAYOUT_8_8_8_8, NUMBER_UNORM);
    target.attrib2 |= field_make(CB_COLOR0_ATTRIB2__MAX_MIP, 8);
    target.attrib3 |= field_make(CB_COLOR0_ATTRIB3__MIP0_DEPTH, 1);
    /* Each layer has a block for the tail, one for level 1, and one for level 0. */
    guest_fill(*state, METADATA, UINT32_MAX, 6ULL * COLOUR_BLOCK);
    guest_fill(*state, METADATA + (4ULL * COLOUR_BLOCK), 0xC0C0C0C0, COLOUR_BLOCK);
    for (uint32_t level = 0; level < 3; level++) {
        target.view =
            field_make(CB_COLOR0_VIEW__SLICE_MAX, 1) | field_make(CB_COLOR0_VIEW__MIP_LEVEL, level);
        const struct plane *plane = use_colour(*state, &target);
        assert_int_equal(host_texel(*state, plane, level, 5, 5, 0), 0);
        assert_int_equal(host_texel(*state, plane, level, 5, 5, 1), level == 1 ? UINT32_MAX : 0);
    }
}

static void htile_clears_depth_and_stencil_apart(void **state) {
    struct depth_registers target = depth_target(SIDE);
    target.z_info |= field_make(DB_Z_INFO__TILE_SURFACE_ENABLE, 1);
    target.htile = METADATA;
    target.depth_clear = FLOAT_HALF;
    target.stencil_clear = 0x42;
    guest_fill(*state, METADATA, 0x800003F0, HTILE_BLOCK);
    const struct plane *planes = use_depth(*state, &target);
    assert_int_equal(far_texel(*state, &planes[PLANE_MAIN]), FLOAT_HALF);
    assert_int_equal(far_texel(*state, &planes[PLANE_STENCIL]), 0);

    target.depth_clear = 0;
    guest_fill(*state, METADATA, 0xFFFFF0FF, HTILE_BLOCK);
    use_depth(*state, &target);
    assert_int_equal(far_texel(*state, &planes[PLANE_MAIN]), FLOAT_HALF);
    assert_int_equal(far_texel(*state, &planes[PLANE_STENCIL]), 0x42);
}

static void a_texture_sees_an_htile_clear(void **state) {
    agate_resource depth = texture(GUEST_BASE, SIDE, FORMAT_32_FLOAT, SWIZZLE_64KB_Z_X);
    depth.words[6] = 1U << 21;
    depth.words[7] = METADATA >> 16;
    guest_fill(*state, METADATA, 0xFFFFFFF0, HTILE_BLOCK);
    assert_int_equal(far_texel(*state, use_texture(*state, &depth)), FLOAT_ONE);
}

static void depth_copies_to_colour(void **state) {
    const struct depth_registers depth = depth_target(SIDE);
    const struct colour_registers colour = colour_target(METADATA, SIDE, LAYOUT_32, NUMBER_FLOAT);
    /* The second block holds the top right quarter. */
    guest_fill(*state, GUEST_BASE + 65536, FLOAT_HALF, 65536);
    assert_true(images_copy_depth(*state, &depth, VK_IMAGE_ASPECT_DEPTH_BIT, 0, &colour));
    const struct plane *plane = use_colour(*state, &colour);
    assert_int_equal(host_texel(*state, plane, 0, 127, 7, 0), 0);
    assert_int_equal(host_texel(*state, plane, 0, 128, 7, 0), FLOAT_HALF);
}

/* With two samples this also covers a host that has only four. */
static void a_resolve_averages_the_samples(void **state) {
    for (uint32_t log2_samples = 1; log2_samples <= 2; log2_samples++) {
        struct colour_registers source =
            colour_target(GUEST_BASE, SIDE, LAYOUT_8_8_8_8, NUMBER_UNORM);
        source.attrib = field_make(CB_COLOR0_ATTRIB__NUM_FRAGMENTS, log2_samples);
        const struct colour_registers destination =
            colour_target(METADATA, SIDE, LAYOUT_8_8_8_8, NUMBER_UNORM);
        const size_t sheet = 4ULL * SIDE * SIDE;
        uint8_t *samples = calloc(4, sheet);
        host_write(*state, use_colour(*state, &source), 0, memset(samples, 0x80, sheet));
        free(samples);
        assert_true(images_resolve(*state, &source, &destination, (VkRect2D){{0}, {SIDE, SIDE}}));
        assert_int_equal(far_texel(*state, use_colour(*state, &destination)),
                         0x80808080 >> log2_samples);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACK_ENDS(dcc_codes_give_their_colours),
        ON_BOTH_BACK_ENDS(dcc_can_keep_the_colour_in_a_texel),
        ON_BOTH_BACK_ENDS(each_fill_clears_once),
        ON_BOTH_BACK_ENDS(only_the_filled_level_and_layer_clear),
        ON_BOTH_BACK_ENDS(htile_clears_depth_and_stencil_apart),
        ON_BOTH_BACK_ENDS(a_texture_sees_an_htile_clear),
        ON_BOTH_BACK_ENDS(depth_copies_to_colour),
        ON_BOTH_BACK_ENDS(a_resolve_averages_the_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
