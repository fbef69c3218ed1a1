/* One memory, seen as several images, as a buffer and by the CPU. */
#include <string.h>

#include "fixture.h"

enum {
    FORMAT_8_UINT = 5,
    FORMAT_32_UINT = 20,
    FORMAT_32_FLOAT = 22,
    FORMAT_BC1 = 169
};
enum {
    SIDE = 256,
    BLOCK = 65536
};

static struct plane *drawn_target(agate_device *device, uint64_t address, uint8_t byte) {
    const struct colour_registers target =
        colour_target(address, SIDE, LAYOUT_8_8_8_8, NUMBER_UNORM);
    struct plane *plane = use_colour(device, &target);
    host_fill(device, plane, byte);
    return plane;
}

static uint32_t guest_word(agate_device *device, uint64_t address) {
    uint32_t word = 0;
    guest_read(device, address, &word, sizeof word);
    return word;
}

static void formats_of_one_size_share_an_image(void **state) {
    const struct plane *drawn = drawn_target(*state, GUEST_BASE, 0x5A);
    const agate_resource words = texture(GUEST_BASE, SIDE, FORMAT_32_UINT, SWIZZLE_64KB_R_X);
    assert_ptr_equal(use_texture(*state, &words), drawn);
    assert_true(drawn->claim.active);
}

static void another_shape_sees_what_was_drawn(void **state) {
    const agate_resource blocks = texture(GUEST_BASE, SIDE, FORMAT_BC1, SWIZZLE_64KB_S);
    assert_int_equal(host_texel(*state, use_texture(*state, &blocks), 0, 9, 9, 0), 0);
    drawn_target(*state, GUEST_BASE, 0x5A);
    assert_int_equal(host_texel(*state, use_texture(*state, &blocks), 0, 9, 9, 0), 0x5A5A5A5A);
}

static void depth_and_stencil_are_sampled_in_place(void **state) {
    const struct depth_registers target = depth_target(SIDE);
    const struct image *image = use_depth(*state, &target)->image;
    const agate_resource depth = texture(target.z_base, SIDE, FORMAT_32_FLOAT, SWIZZLE_64KB_Z_X);
    const agate_resource stencil =
        texture(target.stencil_base, SIDE, FORMAT_8_UINT, SWIZZLE_64KB_Z_X);
    assert_ptr_equal(use_texture(*state, &depth), &image->planes[PLANE_MAIN]);
    assert_ptr_equal(use_texture(*state, &stencil), &image->planes[PLANE_STENCIL]);
}

static void a_buffer_write_joins_what_was_drawn(void **state) {
    drawn_target(*state, GUEST_BASE, 0x11);
    assert_true(memory_fill(*state, GUEST_BASE + 4348, 0x22222222, 4));
    const agate_resource words = texture(GUEST_BASE, SIDE, FORMAT_32_UINT, SWIZZLE_64KB_R_X);
    const struct plane *plane = use_texture(*state, &words);
    assert_int_equal(host_texel(*state, plane, 0, 15, 15, 0), 0x22222222);
    assert_int_equal(host_texel(*state, plane, 0, 14, 15, 0), 0x11111111);
}

static void the_cpu_reads_and_writes(void **state) {
    drawn_target(*state, GUEST_BASE, 0x11);
    guest_fill(*state, GUEST_BASE + BLOCK, 0x33333333, BLOCK);
    assert_int_equal(guest_word(*state, GUEST_BASE), 0x11111111);
    assert_int_equal(guest_word(*state, GUEST_BASE + BLOCK), 0x33333333);
    const agate_resource words = texture(GUEST_BASE, SIDE, FORMAT_32_UINT, SWIZZLE_64KB_R_X);
    assert_int_equal(host_texel(*state, use_texture(*state, &words), 0, 130, 3, 0), 0x33333333);
}

static void an_array_grows_and_keeps_its_layers(void **state) {
    drawn_target(*state, GUEST_BASE, 0x11);
    drawn_target(*state, GUEST_BASE + (4 * BLOCK), 0x22);
    agate_resource array = texture(GUEST_BASE, SIDE, FORMAT_32_UINT, SWIZZLE_64KB_R_X);
    array.words[3] |= 4U << 28; /* From a 2D image to an array of them. */
    array.words[4] = 1;
    const struct plane *plane = use_texture(*state, &array);
    assert_int_equal(host_texel(*state, plane, 0, 200, 200, 0), 0x11111111);
    assert_int_equal(host_texel(*state, plane, 0, 200, 200, 1), 0x22222222);
}

static void eviction_loses_nothing(void **state) {
    agate_device *device = *state;
    const uint64_t size = 4ULL * BLOCK;
    device->images->budget = 3 * size;
    for (uint8_t i = 0; i < 12; i++)
        drawn_target(device, GUEST_BASE + (i * size), i + 1);
    assert_in_range(device->images->images.count, 1, 4);
    for (uint32_t i = 0; i < 12; i++)
        assert_int_equal(guest_word(device, GUEST_BASE + (i * size) + 64), (i + 1) * 0x01010101U);
}

/* Prediction may offer any words as a descriptor. */
static void words_that_are_no_image_read_as_zero(void **state) {
    agate_resource resources[] = {
        {.kind = AGATE_RESOURCE_SAMPLED_IMAGE,
         .view_type = AGATE_VIEW_CUBE_ARRAY,
         .compares = true},
        {.kind = AGATE_RESOURCE_STORAGE_IMAGE, .view_type = AGATE_VIEW_3D, .written = true},
        {.kind = AGATE_RESOURCE_SAMPLED_IMAGE, .view_type = AGATE_VIEW_2D_MULTISAMPLE_ARRAY},
        texture(GUEST_BASE + GUEST_SIZE, SIDE, FORMAT_32_UINT, SWIZZLE_64KB_R_X),
        texture(GUEST_BASE, SIDE, FORMAT_32_UINT, 3),
    };
    guest_fill(*state, GUEST_BASE, UINT32_MAX, BLOCK);
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        assert_int_equal(host_texel(*state, use_texture(*state, &resources[i]), 0, 0, 0, 0), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACK_ENDS(formats_of_one_size_share_an_image),
        ON_BOTH_BACK_ENDS(another_shape_sees_what_was_drawn),
        ON_BOTH_BACK_ENDS(depth_and_stencil_are_sampled_in_place),
        ON_BOTH_BACK_ENDS(a_buffer_write_joins_what_was_drawn),
        ON_BOTH_BACK_ENDS(the_cpu_reads_and_writes),
        ON_BOTH_BACK_ENDS(an_array_grows_and_keeps_its_layers),
        ON_BOTH_BACK_ENDS(eviction_loses_nothing),
        ON_BOTH_BACK_ENDS(words_that_are_no_image_read_as_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
