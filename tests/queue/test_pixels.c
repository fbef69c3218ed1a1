/* What a pixel shader is given, what it may export, and how its lanes work together. */
#include <math.h>

#include "scene.h"

enum {
    FRONT_FACE = 1 << 12,
    ANCILLARY = 1 << 13,
    FIXED_POSITION = 1 << 15, /* x, and y in the high half. */
    CLOCKWISE_IS_FRONT = 4,
    EXPORT_32_ABGR = 9,
    EXPORTS_DEPTH = 1,
    EXPORTS_STENCIL = 2,
    KILLS = 1 << 6,
    EXPORTS_MASK = 1 << 8,
    QUARTER = 0x40404040,
};

/* A target that keeps the bits of the exported red. */
static uint64_t bind_words(guest *g, uint32_t index) {
    enum {
        R32_UINT = 4 << 2 | 4 << 8
    };
    uint64_t target = bind_target(g, index, 0, 0);
    set_registers(g, REG_CB_COLOR0_INFO + index * REG_COLOR_STRIDE, WORDS(R32_UINT));
    return target;
}

/* Target 0 gets four samples, in the standard places. */
static void bind_samples(guest *g) {
    enum {
        SWIZZLE_64KB_R_X = 27
    };
    bind_target(g, 0, 0, 0);
    SET(g, CB_COLOR0_BASE, LOW(allocate(g, 0x10000) >> 8));
    SET(g, CB_COLOR0_ATTRIB, 2 << 12 | 2 << 15);
    SET(g, CB_COLOR0_ATTRIB3, 1 << 24 | SWIZZLE_64KB_R_X << 14);
    SET(g, PA_SC_AA_CONFIG, 2 | 2 << 20);
    SET(g, PA_SC_MODE_CNTL_0, 1);
    SET(g, PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0_0, 0x622AE6AE);
}

/* The average of the samples in the first pixel. */
static uint32_t resolved(guest *g) {
    uint64_t target = bind_target(g, 1, 0, 0);
    SET(g, CB_COLOR_CONTROL, 0xCC0000 | CB_MODE_RESOLVE << 4);
    draw_box(g, 0, 0, 8, 8, 0, 0);
    SET(g, CB_COLOR_CONTROL, 0xCC0000 | CB_MODE_NORMAL << 4);
    run(g);
    return pixel(g, target, 0, 0);
}

static void bind_depth_exports(guest *g, uint32_t control, const uint32_t values[4]) {
    bind_pixel_shader(g, SHADER_DEPTH_EXPORTS, 4, FIXED_POSITION);
    set_registers(g, REG_SPI_SHADER_USER_DATA_PS_0, values, 4);
    SET(g, SPI_SHADER_Z_FORMAT, EXPORT_32_ABGR);
    SET(g, DB_SHADER_CONTROL, control);
}

static void the_front_face_has_two_encodings(void **state) {
    guest *g = *state;
    bind_scene(g);
    bind_pixel_shader(g, SHADER_SHOW_INPUT, 0, FRONT_FACE);
    SET(g, PA_SU_SC_MODE_CNTL, CLOCKWISE_IS_FRONT);
    for (uint32_t all_bits = 0; all_bits < 2; all_bits++) {
        uint64_t target = bind_words(g, 0);
        SET(g, SPI_BARYC_CNTL, all_bits << 24);
        draw_box(g, 0, 0, 1, 1, 0, 0);
        draw_box(g, 2, 0, 1, 1, 0, 0);
        run(g);
        assert_int_equal(pixel(g, target, 0, 0), all_bits ? 1 : float_bits(1));
        assert_int_equal(pixel(g, target, 1, 0), all_bits ? 0 : float_bits(-1));
    }
}

static void eight_targets_get_their_own_exports(void **state) {
    guest *g = *state;
    uint64_t targets[8];
    bind_scene(g);
    for (uint32_t i = 0; i < 8; i++)
        targets[i] = bind_words(g, i);
    bind_pixel_shader(g, SHADER_EIGHT_TARGETS, 0, 0);
    SET(g, SPI_SHADER_COL_FORMAT, 0x11111111);
    SET(g, CB_TARGET_MASK, UINT32_MAX, UINT32_MAX);
    draw_box(g, 0, 0, 8, 8, 0, 0);
    run(g);
    for (uint32_t i = 0; i < 8; i++)
        assert_int_equal(pixel(g, targets[i], i, i), i + 1);
}

static void samples_are_covered_where_the_registers_put_them(void **state) {
    guest *g = *state;
    bind_scene(g);
    bind_samples(g);
    draw_box(g, 0, 0, 0.5f, 1, 0, WHITE);
    expect_near(resolved(g), 2 * (uint32_t)QUARTER);
    if (!HOST_HAS(g, sample_locations))
        skip();
    /* Three are now in the left half. */
    bind_samples(g);
    SET(g, PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0_0, 0x622AECAE);
    draw_box(g, 0, 0, 0.5f, 1, 0, WHITE);
    expect_near(resolved(g), 3 * (uint32_t)QUARTER);
    /* Without multisampling, the centre decides. */
    bind_samples(g);
    SET(g, PA_SC_MODE_CNTL_0, 0);
    draw_box(g, 0, 0, 0.5625f, 1, 0, WHITE);
    expect_near(resolved(g), WHITE);
}

static void each_sample_is_shaded_with_its_number(void **state) {
    guest *g = *state;
    bind_scene(g);
    bind_samples(g);
    bind_pixel_shader(g, SHADER_ONE_SAMPLE, 1, ANCILLARY);
    SET(g, SPI_SHADER_USER_DATA_PS_0, 2);
    SET(g, DB_EQAA, 2 << 4);
    SET(g, PA_SC_MODE_CNTL_1, 1 << 16);
    draw_box(g, 0, 0, 8, 8, 0, 0);
    expect_near(resolved(g), QUARTER);
}

static void alpha_and_an_exported_mask_give_coverage(void **state) {
    guest *g = *state;
    bind_scene(g);
    bind_samples(g);
    SET(g, DB_ALPHA_TO_MASK, 1);
    draw_box(g, 0, 0, 8, 8, 0, 0x800000FF);
    /* Hosts may dither. */
    assert_in_range(resolved(g) & 0xFF, 0x3F, 0xC0);
    SET(g, DB_ALPHA_TO_MASK, 0);
    bind_samples(g);
    bind_depth_exports(g, EXPORTS_MASK, (uint32_t[]){0, 0, 0xD, 0});
    draw_box(g, 0, 0, 8, 8, 0, 0);
    expect_near(resolved(g), 3 * (uint32_t)QUARTER);
}

static void pixels_that_live_export_their_depth(void **state) {
    enum {
        ALWAYS_WRITE = 0x76,
        GREATER = 0x42
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    bind_depth(g);
    SET(g, DB_DEPTH_CONTROL, ALWAYS_WRITE);
    bind_depth_exports(g, EXPORTS_DEPTH | KILLS, (uint32_t[]){float_bits(0.75f), 0, 0, 2});
    draw_box(g, 0, 0, 8, 2, 0, 0);
    bind_pixel_shader(g, SHADER_PIXEL, 4, 0);
    SET(g, DB_SHADER_CONTROL, 0);
    SET(g, DB_DEPTH_CONTROL, GREATER);
    draw_box(g, 0, 1, 8, 2, 0.5f, RED);
    run(g);
    EXPECT_ROWS(g, target, "ww..ww..", "wwrrwwrr");
}

static void pixels_export_their_stencil_reference(void **state) {
    enum {
        ALWAYS = 0x701,
        EQUAL = 0x201,
        REPLACE_TEST = 3 << 4
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    bind_depth(g);
    SET(g, DB_DEPTH_CONTROL, ALWAYS);
    SET(g, DB_STENCIL_CONTROL, REPLACE_TEST, 0x00FFFF07);
    bind_depth_exports(g, EXPORTS_STENCIL, (uint32_t[]){0, 0xA5, 0, 0});
    draw_box(g, 0, 0, 4, 1, 0, 0);
    SET(g, DB_STENCIL_CONTROL, REPLACE_TEST, 0x000FFF07);
    bind_depth_exports(g, EXPORTS_STENCIL, (uint32_t[]){0, 0x3C, 0, 0});
    draw_box(g, 2, 0, 6, 1, 0, 0);
    bind_pixel_shader(g, SHADER_PIXEL, 4, 0);
    SET(g, DB_SHADER_CONTROL, 0);
    SET(g, DB_DEPTH_CONTROL, EQUAL);
    const uint32_t references[] = {0xA5, 0xAC, 0x0C}, colours[] = {RED, GREEN, BLUE};
    for (size_t i = 0; i < 3; i++) {
        SET(g, DB_STENCIL_CONTROL, 0, 0x0000FF00 | references[i]);
        draw_box(g, 0, 0, 8, 1, 0, colours[i]);
    }
    run(g);
    EXPECT_ROWS(g, target, "rrggbb..");
}

static void a_lone_pixel_has_its_helpers(void **state) {
    guest *g = *state;
    bind_scene(g);
    uint64_t target = bind_words(g, 0);
    bind_pixel_shader(g, SHADER_QUAD_SUM, 0, FIXED_POSITION);
    draw_box(g, 3, 4, 4, 5, 0, 0);
    run(g);
    assert_int_equal(pixel(g, target, 3, 4), (4 + 4 + 5 + 5) << 16 | (2 + 3 + 2 + 3));
    assert_int_equal(pixel(g, target, 2, 4), 0);
}

/* Which quads share a wave is up to the rasteriser, but a quad is never split. */
static void a_wave64_votes_for_one_pixel(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    bind_pixel_shader(g, SHADER_VOTE, 1, FIXED_POSITION);
    VERTICES(g, {0, 0, 0, 0}, {16, 0, 0, 0}, {0, 16, 0, 0});
    SET(g, SPI_SHADER_USER_DATA_PS_0, 1 << 16 | 5);
    draw(g, PRIM_TRIANGLE_LIST, 3);
    uint64_t untouched = bind_target(g, 0, RED, 0);
    SET(g, SPI_SHADER_USER_DATA_PS_0, 99);
    draw(g, PRIM_TRIANGLE_LIST, 3);
    run(g);
    EXPECT_ROWS(g, target, "????ww??", "????ww??");
    EXPECT_ROWS(g, untouched, "........", "........");
}

static void a_branch_picks_constants_or_a_loaded_descriptor(void **state) {
    guest *g = *state;
    uint32_t descriptor[8];
    uint64_t target = bind_scene(g);
    g->free = 0x200800000;
    make_texture(g, RED, descriptor);
    make_texture(g, BLUE, descriptor);
    uint64_t table = upload_words(g, descriptor, 8);
    bind_pixel_shader(g, SHADER_CHOSEN_IMAGE, 3, 0);
    for (uint32_t i = 0; i < 3; i++) {
        SET(g, SPI_SHADER_USER_DATA_PS_0, ADDRESS(table), i % 2);
        draw_box(g, (float)i, 0, (float)i + 1, 1, 0, 0);
    }
    run(g);
    EXPECT_ROWS(g, target, "rbr.....");
}

static void each_lane_picks_its_texture_in_a_waterfall(void **state) {
    static const uint32_t colours[] = {RED, GREEN, BLUE, WHITE};
    guest *g = *state;
    uint32_t descriptors[4][8];
    uint64_t target = bind_scene(g);
    for (size_t i = 0; i < 4; i++)
        make_texture(g, colours[i], descriptors[i]);
    uint64_t table = upload(g, descriptors, sizeof descriptors);
    bind_pixel_shader(g, SHADER_WATERFALL, 2, FIXED_POSITION);
    SET(g, SPI_SHADER_USER_DATA_PS_0, ADDRESS(table));
    draw_box(g, 1, 0, 8, 2, 0, 0);
    run(g);
    EXPECT_ROWS(g, target, ".gbwrgbw", ".gbwrgbw");
}

static void ordered_sections_follow_the_primitives(void **state) {
    enum {
        FLAT = 1 << 10,
        LOADS_COLLISION_WAVE = 1 << 25,
        ORDERED = 1 << 16 | 1 << 10
    };
    guest *g = *state;
    if (!HOST_HAS(g, interlock.fragmentShaderPixelInterlock))
        skip();
    bind_scene(g);
    uint64_t words = allocate(g, 32);
    bind_pixel_shader(g, SHADER_ORDERED, 4, FIXED_POSITION);
    SET(g, SPI_SHADER_PGM_RSRC2_PS, 4 << 1 | LOADS_COLLISION_WAVE);
    SET(g, SPI_PS_INPUT_CNTL_0, FLAT);
    SET(g, DB_SHADER_CONTROL, ORDERED);
    SET(g, SPI_SHADER_USER_DATA_PS_0, ADDRESS(words), 32, 0x31016FAC);
    SET(g, PA_SC_SCREEN_SCISSOR_BR, 1 << 16 | 8);
    vertex corners[12];
    for (uint32_t i = 0; i < 12; i++)
        corners[i] = (vertex){i % 3 == 1 ? 16 : 0, i % 3 == 2 ? 8 : 0, 0, i / 3 + 1};
    bind_vertices(g, corners, 12);
    draw(g, PRIM_TRIANGLE_LIST, 12);
    run(g);
    for (uint64_t x = 0; x < 8; x++)
        assert_int_equal(peek(g, words + 4 * x), 0x01020304);
}

static void halves_are_interpolated(void **state) {
    enum {
        TWO_HALVES = 1 << 19 | 3 << 24
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    bind_pixel_shader(g, SHADER_HALF_INTERPOLATION, 0, 0);
    SET(g, SPI_PS_INPUT_CNTL_0, TWO_HALVES);
    VERTICES(g, {0, 0, 0, 0}, {32, 0, 0, RED}, {0, 64, 0, RED});
    draw(g, PRIM_TRIANGLE_LIST, 3);
    run(g);
    /* The high half of the float 1 is the half 1.875. */
    for (uint32_t y = 0; y < SCENE_SIZE; y++) {
        for (uint32_t x = 0; x < SCENE_SIZE; x++) {
            double red = 1.875 * ((x + 0.5) / 32 + (y + 0.5) / 64);
            expect_near(pixel(g, target, x, y),
                        (uint32_t)lround(255 * red) | (uint32_t)lround(255 * (red + 0.25)) << 8);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(the_front_face_has_two_encodings),
        GUEST_TEST(eight_targets_get_their_own_exports),
        GUEST_TEST(samples_are_covered_where_the_registers_put_them),
        GUEST_TEST(each_sample_is_shaded_with_its_number),
        GUEST_TEST(alpha_and_an_exported_mask_give_coverage),
        GUEST_TEST(pixels_that_live_export_their_depth),
        GUEST_TEST(pixels_export_their_stencil_reference),
        GUEST_TEST(a_lone_pixel_has_its_helpers),
        GUEST_TEST(a_wave64_votes_for_one_pixel),
        GUEST_TEST(a_branch_picks_constants_or_a_loaded_descriptor),
        GUEST_TEST(each_lane_picks_its_texture_in_a_waterfall),
        GUEST_TEST(halves_are_interpolated),
        GUEST_TEST(ordered_sections_follow_the_primitives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
