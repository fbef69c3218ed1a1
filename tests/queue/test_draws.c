/* Primitives and fixed-function state. The pictures are worked out from the registers. */
#include "scene.h"

enum {
    FLAT = 1 << 10,
    LAST_PROVOKES = 1 << 19,
    CULL_BACK = 2,
    CLOCKWISE_IS_FRONT = 4,
    BLEND = 1 << 30,
    USER_DATA_BASE_VERTEX = REG_SPI_SHADER_USER_DATA_GS_0 + 4,
};

/* Four corners in strip order, in ring order, and with a vertex for adjacency after each. */
#define STRIP                                            \
    {0, 0, 0, RED}, {8, 0, 0, GREEN}, {0, 2, 0, BLUE}, { \
        8, 2, 0, WHITE                                   \
    }
#define RING                                             \
    {0, 0, 0, RED}, {8, 0, 0, GREEN}, {8, 2, 0, BLUE}, { \
        0, 2, 0, WHITE                                   \
    }
#define FAR {99, 99, 0, 0}
#define ADJACENT \
    {0, 0, 0, RED}, FAR, {8, 0, 0, GREEN}, FAR, {0, 2, 0, BLUE}, FAR, {8, 2, 0, WHITE}, FAR

/* Back faces are culled, so a triangle that is wound the wrong way leaves a hole. */
static void each_type_has_its_corners_and_provoking_vertex(void **state) {
    static const struct {
        uint32_t type, count;
        vertex vertices[8];
        const char *rows[2][2];
    } cases[] = {
        {PRIM_TRIANGLE_LIST, 4, {STRIP}, {{"rrrrrr..", "rr......"}, {"bbbbbb..", "bb......"}}},
        {PRIM_TRIANGLE_STRIP, 4, {STRIP}, {{"rrrrrrgg", "rrgggggg"}, {"bbbbbbww", "bbwwwwww"}}},
        {PRIM_TRIANGLE_FAN, 4, {RING}, {{"bbgggggg", "bbbbbbgg"}, {"wwbbbbbb", "wwwwwwbb"}}},
        {PRIM_QUAD_LIST, 4, {RING}, {{"rrrrrrrr", "rrrrrrrr"}, {"wwwwwwww", "wwwwwwww"}}},
        {PRIM_QUAD_STRIP, 4, {STRIP}, {{"rrrrrrrr", "rrrrrrrr"}, {"wwwwwwww", "wwwwwwww"}}},
        {PRIM_POLYGON, 4, {RING}, {{"rrrrrrrr", "rrrrrrrr"}, {"rrrrrrrr", "rrrrrrrr"}}},
        {PRIM_TRIANGLE_LIST_ADJACENCY,
         8,
         {ADJACENT},
         {{"rrrrrr..", "rr......"}, {"bbbbbb..", "bb......"}}},
        {PRIM_TRIANGLE_STRIP_ADJACENCY,
         8,
         {ADJACENT},
         {{"rrrrrrgg", "rrgggggg"}, {"bbbbbbww", "bbwwwwww"}}},
        {PRIM_RECTANGLE_LIST, 3, {STRIP}, {{"rrrrrrrr", "rrrrrrrr"}, {"bbbbbbbb", "bbbbbbbb"}}},
        {PRIM_RECTANGLE_2D, 3, {STRIP}, {{"rrrrrrrr", "rrrrrrrr"}, {"bbbbbbbb", "bbbbbbbb"}}},
        {PRIM_POINT_LIST,
         2,
         {{1.5f, .5f, 0, RED}, {6.5f, 1.5f, 0, BLUE}},
         {{".r......", "......b."}, {".r......", "......b."}}},
        {PRIM_LINE_LOOP,
         3,
         {{0, .5f, 0, RED}, {8, .5f, 0, GREEN}, {4, .5f, 0, BLUE}},
         {{"?bb??gg?", "........"}, {"?rr??bb?", "........"}}},
        {PRIM_LINE_LIST_ADJACENCY,
         4,
         {FAR, {0, 1.5f, 0, RED}, {8, 1.5f, 0, GREEN}, FAR},
         {{"........", "?rrrrrr?"}, {"........", "?gggggg?"}}},
    };
    guest *g = *state;
    bind_scene(g);
    SET(g, SPI_PS_INPUT_CNTL_0, FLAT);
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        uint64_t target = bind_target(g, 0, 0, 0);
        SET(g, PA_SU_SC_MODE_CNTL, CULL_BACK | CLOCKWISE_IS_FRONT | (i % 2 ? LAST_PROVOKES : 0));
        bind_vertices(g, cases[i / 2].vertices, 8);
        draw(g, cases[i / 2].type, cases[i / 2].count);
        run(g);
        expect_rows(
            g, target,
            (const char *const[]){cases[i / 2].rows[i % 2][0], cases[i / 2].rows[i % 2][1], NULL});
    }
}

static void two_boxes(guest *g) {
    VERTICES(g, {0, 0, 0, RED}, {2, 0, 0, RED}, {0, 1, 0, RED}, {2, 1, 0, RED}, {5, 0, 0, BLUE},
             {6, 0, 0, BLUE}, {5, 1, 0, BLUE}, {6, 1, 0, BLUE});
    SET(g, VGT_PRIMITIVE_TYPE, PRIM_TRIANGLE_STRIP);
}

static void any_index_restarts_at_any_width(void **state) {
    static const uint32_t sizes[] = {2, 4, 1};
    guest *g = *state;
    bind_scene(g);
    two_boxes(g);
    SET(g, GE_MULTI_PRIM_IB_RESET_EN, 1);
    for (uint32_t i = 0; i < 6; i++) {
        uint32_t restart = i % 2 ? 9 : UINT32_MAX;
        const uint32_t indices[] = {0, 1, 2, 3, restart, 4, 5, 6, 7};
        uint8_t bytes[sizeof indices];
        for (size_t k = 0; k < 9 * sizes[i / 2]; k++)
            bytes[k] = (uint8_t)(indices[k / sizes[i / 2]] >> 8 * (k % sizes[i / 2]));
        uint64_t buffer = upload(g, bytes, sizeof bytes);
        uint64_t target = bind_target(g, 0, 0, 0);
        SET(g, VGT_INDEX_TYPE, i / 2);
        SET(g, VGT_MULTI_PRIM_IB_RESET_INDX, restart);
        EMIT(g, DRAW_INDEX_2, 9, ADDRESS(buffer), 9, 0);
        run(g);
        EXPECT_ROWS(g, target, "rr...b..", "........");
    }
}

static void indirect_draws_put_their_base_vertex_in_user_data(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    two_boxes(g);
    set_registers(g, USER_DATA_BASE_VERTEX + 1, WORDS(float_bits(0.5f)));
    uint64_t indices = upload_words(g, WORDS(9, 0, 1, 2, 3));
    uint64_t arguments = upload_words(g, WORDS(4, 1, 1, 0, 0, 4, 2, 1, 4, 0, 4, 2, 1, 0, 0));
    uint64_t count = upload_words(g, WORDS(2));
    EMIT(g, INDEX_TYPE, 1);
    EMIT(g, INDEX_BASE, ADDRESS(indices));
    EMIT(g, INDEX_BUFFER_SIZE, 5);
    EMIT(g, SET_BASE, 1, ADDRESS(arguments));
    EMIT(g, DRAW_INDEX_INDIRECT_MULTI, 0, USER_DATA_BASE_VERTEX, 0x280, 1 << 30, 3, ADDRESS(count),
         20, 0);
    run(g);
    EXPECT_ROWS(g, target, "rr...b.b");
}

static void viewports_may_mirror_or_be_switched_off(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    SET(g, PA_CL_VPORT_XSCALE, float_bits(-4));
    draw_box(g, 0, 0, 3, 1, 0, RED);
    /* Positions of -1 to 3 are now pixels. */
    SET(g, PA_CL_CLIP_CNTL, 1 << 16, 0, 0x300);
    draw_box(g, 8, 8, 16, 12, 0, GREEN);
    run(g);
    EXPECT_ROWS(g, target, ".....rrr", ".gg.....", "........");
}

static void all_scissors_apply(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    SET(g, PA_SC_SCREEN_SCISSOR_TL, 1 << 16);
    SET(g, PA_SC_WINDOW_OFFSET, 2, 0, 8 << 16 | 8);
    SET(g, PA_SC_GENERIC_SCISSOR_BR, 8 << 16 | 6);
    SET(g, PA_SC_VPORT_SCISSOR_0_BR, 2 << 16 | 8);
    SET(g, PA_SC_MODE_CNTL_0, 2);
    draw_box(g, 0, 0, 8, 8, 0, RED);
    run(g);
    EXPECT_ROWS(g, target, "........", "..rrrr..", "........");
}

static void clip_rectangles_follow_their_rule(void **state) {
    enum {
        INSIDE_EXACTLY_ONE_OF_TWO = 0x6666
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    SET(g, PA_SC_CLIPRECT_RULE, INSIDE_EXACTLY_ONE_OF_TWO, 1, 2 << 16 | 4, 1 << 16 | 3,
        3 << 16 | 7);
    SET(g, CB_BLEND0_CONTROL, BLEND | 1 | 1 << 5 | 1 << 8);
    draw_box(g, 0, 0, 8, 8, 0, RED);
    run(g);
    EXPECT_ROWS(g, target, ".rrr....", ".rr.rrr.", "...rrrr.", "........");
}

static void each_face_has_its_polygon_mode(void **state) {
    enum {
        FRONT_FILLED_BACK_POINTS = 1 << 3 | 2 << 5
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    SET(g, PA_SU_SC_MODE_CNTL, CLOCKWISE_IS_FRONT | FRONT_FILLED_BACK_POINTS);
    draw_box(g, 0, 0, 3, 2, 0, RED);
    draw_box(g, 7.5f, 0.5f, 4.5f, 2.5f, 0, BLUE);
    run(g);
    EXPECT_ROWS(g, target, "rrr.b..b", "rrr.....", "....b..b");
}

static void blends_follow_the_component_order(void **state) {
    static const struct {
        uint32_t control, rop, mask, swap, before, after;
    } cases[] = {
        /* The source is r 200, g 100, b 0, a 51; the second source and the constant are 1, 0, 0, 1.
         */
        {BLEND | 4 | 5 << 8, 0xCC, 0xF, 0, 0x00640000, 0x0A501428},
        {BLEND | 4 | 5 << 8, 0xCC, 0xF, 1, 0x00000064, 0x0A281450},
        {BLEND | 1 | 4 << 5 | 1 << 8, 0xCC, 0xF, 0, 0xFFFFFFFF, 0xCCFF9B37},
        {BLEND | 13 | 14 << 8, 0xCC, 0xF, 1, 0x11223344, 0x33C83344},
        {BLEND | 13 | 14 << 8, 0xCC, 0xF, 2, 0x11223344, 0xC8223333},
        {BLEND | 15 | 16 << 8, 0xCC, 0xF, 0, 0x11223344, 0x332233C8},
        {BLEND | 1 << 29 | 1 | 1 << 24, 0xCC, 0xF, 0, 0x11223344, 0x110064C8},
        /* Alpha is the lowest byte: by the source's alpha, the target's, and the second source's.
         */
        {BLEND | 4 | 5 << 8, 0xCC, 0xF, 2, 0x00006400, 0x2814500A},
        {BLEND | 6, 0xCC, 0xF, 3, 0xFFFFFF33, 0x0014280A},
        {BLEND | 1 << 29 | 17 | 1 << 24, 0xCC, 0xF, 3, 0x11223344, 0x0064C844},
        {0, 0xCC, 0x9, 1, 0x11223344, 0x33C83344},
        {0, 0x66, 0xF, 0, 0xFF00FF00, 0xCC009BC8},
        {0, 0x44, 0xF, 0, 0xF0F0F0F0, 0x03000408},
    };
    guest *g = *state;
    bind_scene(g);
    SET(g, CB_BLEND_RED, float_bits(1), 0, 0, float_bits(1));
    SET(g, SPI_SHADER_USER_DATA_PS_0, float_bits(1), 0, 0, float_bits(1));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        uint64_t target = bind_target(g, 0, cases[i].before, cases[i].swap);
        SET(g, CB_BLEND0_CONTROL, cases[i].control);
        SET(g, CB_COLOR_CONTROL, cases[i].rop << 16 | 0x10);
        SET(g, CB_TARGET_MASK, cases[i].mask);
        draw_box(g, 0, 0, 8, 8, 0, 0x330064C8);
        run(g);
        expect_near(pixel(g, target, 3, 3), cases[i].after);
    }
}

static void targets_of_two_orders_share_the_blend_constant(void **state) {
    guest *g = *state;
    uint64_t plain = bind_scene(g), swapped = bind_target(g, 1, 0, 1);
    uint32_t one = float_bits(1);
    SET(g, CB_TARGET_MASK, 0xFF);
    SET(g, CB_BLEND_RED, one, 0, 0, one);
    SET(g, SPI_SHADER_USER_DATA_PS_0, one, one, one, one);
    SET(g, CB_BLEND0_CONTROL, BLEND | 13, BLEND | 13);
    draw_box(g, 0, 0, 4, 1, 0, WHITE);
    run(g);
    EXPECT_ROWS(g, plain, "rrrr....");
    EXPECT_ROWS(g, swapped, "bbbb....");
}

static void fixed_planes_and_a_lone_depth_plane_clip(void **state) {
    enum {
        FROM_ZERO = 1 << 19,
        NO_NEAR = 1 << 26,
        NO_FAR = 1 << 27
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    /* Planes 0 and 2 keep -0.5 <= x <= 0.75; plane 1 would keep nothing. */
    SET(g, PA_CL_UCP_0_X, float_bits(1), 0, 0, float_bits(0.5f), 0, 0, 0, float_bits(-1),
        float_bits(-1), 0, 0, float_bits(0.75f));
    SET(g, PA_CL_CLIP_CNTL, FROM_ZERO | 5);
    draw_box(g, 0, 0, 8, 1, 0, RED);
    for (uint32_t row = 1; row <= 2; row++) {
        float y = (float)row;
        SET(g, PA_CL_CLIP_CNTL, FROM_ZERO | (row == 1 ? NO_NEAR : NO_FAR));
        VERTICES(g, {0, y, -0.5f, BLUE}, {8, y, 1.5f, BLUE}, {0, y + 1, -0.5f, BLUE},
                 {8, y + 1, 1.5f, BLUE});
        draw(g, PRIM_TRIANGLE_STRIP, 4);
    }
    run(g);
    EXPECT_ROWS(g, target, "..rrrrr.", "bbbbbb..", "..bbbbbb");
}

static void depth_has_a_bias_and_bounds(void **state) {
    enum {
        ALWAYS_WRITE = 0x76,
        BOUNDS = 8,
        OFFSET_BOTH_FACES = 3 << 11,
        FLOAT_23_BITS = 0x1E9
    };
    guest *g = *state;
    if (!HOST_HAS(g, core.depthBounds))
        skip();
    uint64_t target = bind_scene(g);
    bind_depth(g);
    SET(g, DB_DEPTH_CONTROL, ALWAYS_WRITE);
    SET(g, CB_TARGET_MASK, 0);
    SET(g, PA_SU_SC_MODE_CNTL, OFFSET_BOTH_FACES);
    /* Depth rises by 1/16 a pixel, and the bias is two pixels' worth. */
    SET(g, PA_SU_POLY_OFFSET_DB_FMT_CNTL, FLOAT_23_BITS, 0, float_bits(32), 0, float_bits(32), 0);
    VERTICES(g, {0, 0, 0, 0}, {8, 0, 0.5f, 0}, {0, 1, 0, 0}, {8, 1, 0.5f, 0});
    draw(g, PRIM_TRIANGLE_STRIP, 4);
    SET(g, PA_SU_SC_MODE_CNTL, 0);
    SET(g, CB_TARGET_MASK, 0xF);
    SET(g, DB_DEPTH_CONTROL, BOUNDS);
    SET(g, DB_DEPTH_BOUNDS_MIN, float_bits(0.25f), float_bits(0.5f));
    draw_box(g, 0, 0, 8, 1, 0, RED);
    run(g);
    EXPECT_ROWS(g, target, "..rrrr..");
}

static void exports_skip_the_gaps_in_the_shader_mask(void **state) {
    guest *g = *state;
    uint64_t first = bind_scene(g);
    uint64_t third = bind_target(g, 2, 0, 0), last = bind_target(g, 7, 0, 0);
    SET(g, CB_TARGET_MASK, UINT32_MAX, 0xF0000F00);
    SET(g, SPI_SHADER_USER_DATA_PS_0, 0, float_bits(1), 0, float_bits(1));
    draw_box(g, 0, 0, 4, 1, 0, RED);
    run(g);
    EXPECT_ROWS(g, first, "........");
    EXPECT_ROWS(g, third, "rrrr....");
    EXPECT_ROWS(g, last, "gggg....");
}

static void depth_is_cleared_by_a_draw_and_tested(void **state) {
    enum {
        TEST_LESS_AND_WRITE = 0x16
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    bind_depth(g);
    SET(g, DB_DEPTH_CLEAR, float_bits(0.6f));
    SET(g, DB_RENDER_CONTROL, 1);
    draw_box(g, 0, 0, 7, 8, 0.1f, 0);
    SET(g, DB_RENDER_CONTROL, 0);
    SET(g, DB_DEPTH_CONTROL, TEST_LESS_AND_WRITE);
    draw_box(g, 0, 0, 8, 1, 0.7f, WHITE);
    draw_box(g, 1, 0, 8, 1, 0.5f, RED);
    /* In OpenGL's clip space, -0.5 is a depth of 0.25. */
    SET(g, PA_CL_CLIP_CNTL, 0);
    SET(g, PA_CL_VPORT_ZSCALE, float_bits(0.5f), float_bits(0.5f));
    draw_box(g, 3, 0, 5, 1, -0.5f, GREEN);
    draw_box(g, 4, 0, 6, 1, -0.25f, BLUE);
    draw_box(g, 0, 0, 8, 1, -1.5f, WHITE);
    run(g);
    EXPECT_ROWS(g, target, ".rrggbr.");
}

static void stencil_replaces_with_the_operand(void **state) {
    enum {
        ALWAYS = 0x701,
        EQUAL = 0x201,
        REPLACE_OP = 4 << 4,
        ADD_CLAMP = 5 << 4
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    bind_depth(g);
    SET(g, DB_DEPTH_CONTROL, ALWAYS);
    SET(g, DB_STENCIL_CONTROL, REPLACE_OP, 0x05FFFF09);
    draw_box(g, 1, 0, 5, 1, 0, RED);
    SET(g, DB_STENCIL_CONTROL, ADD_CLAMP, 0x01FFFF00);
    draw_box(g, 3, 0, 7, 1, 0, GREEN);
    SET(g, DB_DEPTH_CONTROL, EQUAL);
    SET(g, DB_STENCIL_CONTROL, 0, 0x01FFFF06);
    draw_box(g, 0, 0, 8, 1, 0, BLUE);
    run(g);
    EXPECT_ROWS(g, target, ".rrbbgg.");
}

static void occlusion_counts_samples_and_predicates_draws(void **state) {
    enum {
        ZPASS_DONE = 0x115,
        COUNTING = 0x11000102,
        IF_VISIBLE = 1 << 16 | 1 << 8
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    SET(g, DB_COUNT_CONTROL, COUNTING);
    uint64_t queries[2] = {allocate(g, 256), allocate(g, 256)};
    for (uint32_t i = 0; i < 2; i++) {
        EMIT(g, EVENT_WRITE, ZPASS_DONE, ADDRESS(queries[i]));
        draw_box(g, 0, 5, 3.0f * (float)i, 7, 0, WHITE);
        draw_box(g, 0, 7, (float)i, 8, 0, WHITE);
        EMIT(g, EVENT_WRITE, ZPASS_DONE, ADDRESS(queries[i] + 8));
        EMIT(g, SET_PREDICATION, IF_VISIBLE, ADDRESS(queries[i]));
        draw_box(g, (float)i, 0, (float)i + 1, 1, 0, RED);
        g->words[g->count - 3] |= PM4_PREDICATED;
    }
    run(g);
    uint64_t samples = 0;
    for (uint64_t backend = queries[1]; backend < queries[1] + 256; backend += 16) {
        assert_true((peek64(g, backend) & peek64(g, backend + 8)) >> 63);
        samples += peek64(g, backend + 8) - peek64(g, backend);
    }
    assert_int_equal(samples, 7);
    EXPECT_ROWS(g, target, ".r......");
}

static void a_sample_mask_may_differ_across_a_quad(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    SET(g, PA_SC_AA_MASK_X0Y0_X1Y0, 0x0000FFFF, 0xFFFF0000);
    draw_box(g, 0, 0, 8, 8, 0, RED);
    run(g);
    EXPECT_ROWS(g, target, "r.r.r.r.", ".r.r.r.r");
}

static void a_state_that_vulkan_lacks_is_named(void **state) {
    guest *g = *state;
    bind_scene(g);
    bind_depth(g);
    EMIT(g, NOP, PM4_PUSH_MARKER, 0x64616873, 0x776F);
    SET(g, DB_DEPTH_CONTROL, 0x701);
    SET(g, DB_STENCIL_CONTROL, 5 << 4, 0x03FFFF00);
    draw_box(g, 0, 0, 8, 8, 0, RED);
    RUN_FAILS(g, AGATE_GUEST_FAULT, "DRAW_INDEX_AUTO", "DB_STENCIL_CONTROL", "shadow");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(each_type_has_its_corners_and_provoking_vertex),
        GUEST_TEST(any_index_restarts_at_any_width),
        GUEST_TEST(indirect_draws_put_their_base_vertex_in_user_data),
        GUEST_TEST(viewports_may_mirror_or_be_switched_off),
        GUEST_TEST(all_scissors_apply),
        GUEST_TEST(clip_rectangles_follow_their_rule),
        GUEST_TEST(each_face_has_its_polygon_mode),
        GUEST_TEST(blends_follow_the_component_order),
        GUEST_TEST(targets_of_two_orders_share_the_blend_constant),
        GUEST_TEST(fixed_planes_and_a_lone_depth_plane_clip),
        GUEST_TEST(depth_has_a_bias_and_bounds),
        GUEST_TEST(exports_skip_the_gaps_in_the_shader_mask),
        GUEST_TEST(depth_is_cleared_by_a_draw_and_tested),
        GUEST_TEST(stencil_replaces_with_the_operand),
        GUEST_TEST(occlusion_counts_samples_and_predicates_draws),
        GUEST_TEST(a_sample_mask_may_differ_across_a_quad),
        GUEST_TEST(a_state_that_vulkan_lacks_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
