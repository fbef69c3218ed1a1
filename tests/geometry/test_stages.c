/* Each way of making geometry, with the programs of programs.s. The pictures are worked out from
 * those programs and the registers. */
#include "scene.h"

/* Addresses, in the 256 bytes that program registers count. */
enum program {
    CULLING = 0,
    GEOMETRY = 2,
    HULL = 4,
    NGG_DOMAIN = 6,
    LEGACY_DOMAIN = 8,
    ALL_EXPORTS = 10,
    STREAMING = 12,
    LEGACY_GEOMETRY = 14,
    COPY = 18,
};

/* VGT_SHADER_STAGES_EN, with every stage in wave32. */
enum {
    STAGES_NGG_VERTEX = 0xE12010,
    STAGES_NGG_GEOMETRY = 0xE12030,
    STAGES_NGG_DOMAIN = 0xE1210D,
    STAGES_LEGACY_VERTEX = 0xE10000,
    STAGES_LEGACY_DOMAIN = 0xE10145,
    STAGES_LEGACY_GEOMETRY = 0xE100B0,
};

enum {
    RSRC1 = 3, /* 32 VGPRs. */
    RAW_BUFFER = 0x31016FAC,
    INSTANCE_STEP = REG_SPI_SHADER_USER_DATA_GS_0 + 5,
    DROPPED = REG_SPI_SHADER_USER_DATA_GS_0 + 6,
    SIDE = REG_SPI_SHADER_USER_DATA_GS_0 + 7,
    INVOCATION_STEP = REG_SPI_SHADER_USER_DATA_GS_0 + 4,
};

enum output_type {
    OUT_POINTS,
    OUT_LINES,
    OUT_TRIANGLES,
};

static uint32_t pixels(float count) {
    return float_bits(count * 2 / SCENE_SIZE);
}

static uint32_t address_of(guest *g, enum program which) {
    return LOW(upload_file(g, PROGRAMS) >> 8) + which;
}

static void bind_geometry_program(guest *g, enum program which, uint32_t stages) {
    SET(g, VGT_SHADER_STAGES_EN, stages);
    SET(g, SPI_SHADER_PGM_LO_ES, address_of(g, which), 0);
    SET(g, SPI_SHADER_PGM_RSRC1_GS, RSRC1, 12 << 1 | 16 << 19);
    SET(g, VGT_ESGS_RING_ITEMSIZE, 1);
}

static void bind_vertex_program(guest *g, enum program which, uint32_t stages, uint32_t enables) {
    SET(g, VGT_SHADER_STAGES_EN, stages);
    SET(g, SPI_SHADER_PGM_LO_VS, address_of(g, which), 0, RSRC1, 8 << 1 | enables);
}

static void set_buffer(guest *g, uint32_t first, uint64_t address, uint32_t bytes) {
    set_registers(g, first, WORDS(ADDRESS(address), bytes, RAW_BUFFER));
}

/* ---- NGG vertex programs ---- */

static void bind_column(guest *g) {
    VERTICES(g, {.5f, .5f, 0, GREEN}, {.5f, 1.5f, 0, RED}, {.5f, 2.5f, 0, BLUE},
             {.5f, 3.5f, 0, WHITE}, {.5f, 4.5f, 0, GREEN}, {.5f, 5.5f, 0, GREEN},
             {.5f, 6.5f, 0, RED}, {.5f, 7.5f, 0, BLUE});
}

/* Groups of 48 make two waves, and then a group that is not full. */
static void culling_follows_its_switch_in_user_data(void **state) {
    guest *g = *state;
    bind_scene(g);
    bind_geometry_program(g, CULLING, STAGES_NGG_VERTEX);
    SET(g, VGT_GS_ONCHIP_CNTL, 48 | 48 << 11 | 48u << 22);
    set_registers(g, INSTANCE_STEP, WORDS(pixels(1)));
    EMIT(g, NUM_INSTANCES, 7);
    bind_column(g);
    for (uint32_t round = 0; round < 4; round++) {
        uint64_t target = bind_target(g, 0, 0, 0);
        bool culls = round % 2;
        set_registers(g, DROPPED, WORDS(culls));
        draw(g, PRIM_POINT_LIST, 8);
        run(g);
        const char *red = culls ? "........" : "rrrrrrr.";
        EXPECT_ROWS(g, target, "ggggggg.", red, "bbbbbbb.", culls ? "........" : "wwwwwww.",
                    "ggggggg.", "ggggggg.", red, "bbbbbbb.");
    }
}

static void culled_triangles_leave_the_rest_in_order(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    bind_geometry_program(g, CULLING, STAGES_NGG_VERTEX);
    SET(g, VGT_GS_ONCHIP_CNTL, 4 | 2 << 11 | 2u << 22);
    set_registers(g, DROPPED, WORDS(1));
    VERTICES(g, {0, 0, 0, GREEN}, {99, 0, 0, GREEN}, {0, 99, 0, GREEN}, {0, 0, 0, RED},
             {99, 0, 0, RED}, {0, 99, 0, RED}, {3, 1, 0, BLUE}, {99, 1, 0, BLUE}, {3, 99, 0, BLUE});
    draw(g, PRIM_TRIANGLE_LIST, 9);
    run(g);
    EXPECT_ROWS(g, target, "gggggggg", "gggbbbbb", "gggbbbbb");
}

/* ---- Geometry programs ---- */

static uint64_t bind_amplifier(guest *g, enum output_type type, uint32_t dropped) {
    uint64_t target = bind_scene(g);
    bind_geometry_program(g, GEOMETRY, STAGES_NGG_GEOMETRY);
    SET(g, VGT_ESGS_RING_ITEMSIZE, 8);
    SET(g, VGT_GS_MAX_VERT_OUT, 4);
    SET(g, GE_NGG_SUBGRP_CNTL, 4);
    SET(g, VGT_GS_OUT_PRIM_TYPE, type);
    set_registers(g, DROPPED, WORDS(dropped, pixels(2)));
    return target;
}

static void a_geometry_program_makes_triangles(void **state) {
    guest *g = *state;
    uint64_t target = bind_amplifier(g, OUT_TRIANGLES, 0xC);
    VERTICES(g, {0, 0, 0, RED}, {1, 1, 0, GREEN}, {5, 0, 0, BLUE});
    draw(g, PRIM_POINT_LIST, 3);
    run(g);
    EXPECT_ROWS(g, target, "rr...bb.", "rgg..bb.", ".gg.....", "........");
}

static void a_geometry_program_makes_lines(void **state) {
    guest *g = *state;
    uint64_t target = bind_amplifier(g, OUT_LINES, 0xA);
    set_registers(g, SIDE, WORDS(pixels(4)));
    VERTICES(g, {0, .5f, 0, RED}, {4, 1.5f, 0, GREEN});
    draw(g, PRIM_POINT_LIST, 2);
    run(g);
    EXPECT_ROWS(g, target, "rrrr....", "....gggg", "........", "........", "rrrr....", "....gggg");
}

static void a_geometry_program_makes_points(void **state) {
    guest *g = *state;
    uint64_t target = bind_amplifier(g, OUT_POINTS, 2);
    VERTICES(g, {.5f, .5f, 0, RED}, {5.5f, 1.5f, 0, BLUE});
    draw(g, PRIM_POINT_LIST, 2);
    run(g);
    EXPECT_ROWS(g, target, "r.......", ".....b..", "r.r.....", ".....b.b");
}

/* Twelve invocations export 48 vertices, from more waves than the input needs. */
static void a_geometry_program_has_invocations(void **state) {
    guest *g = *state;
    bind_amplifier(g, OUT_TRIANGLES, 0xC);
    set_registers(g, INVOCATION_STEP, WORDS(pixels(2), pixels(4), 0xC, pixels(1)));
    EMIT(g, NUM_INSTANCES, 2);
    VERTICES(g, {0, 0, 0, RED}, {2, 1, 0, GREEN});
    for (uint32_t separate = 0; separate < 2; separate++) {
        uint64_t target = bind_target(g, 0, 0, 0);
        SET(g, VGT_GS_INSTANCE_CNT, 1 | 3 << 2 | separate << 31);
        draw(g, PRIM_POINT_LIST, 2);
        run(g);
        EXPECT_ROWS(g, target, "r...r...", "..g...g.", "r...r...", "..g...g.", "r...r...",
                    "..g...g.", "........");
    }
}

/* The ring holds one wave, and a group two primitives, so the third needs another batch. */
static void a_legacy_geometry_program_cuts_its_strips(void **state) {
    enum {
        THREAD_BYTES = 256,
        RING_BYTES = 32 * THREAD_BYTES,
        SWIZZLED_BY_THREAD = 0x21A16FAC,
    };
    guest *g = *state;
    uint64_t target = bind_scene(g);
    uint64_t ring = allocate(g, RING_BYTES);
    bind_geometry_program(g, LEGACY_GEOMETRY, STAGES_LEGACY_GEOMETRY);
    bind_vertex_program(g, COPY, STAGES_LEGACY_GEOMETRY, 0);
    SET(g, VGT_GS_ONCHIP_CNTL, 32 | 2 << 11 | 2u << 22);
    SET(g, VGT_ESGS_RING_ITEMSIZE, 8, THREAD_BYTES / 4);
    SET(g, VGT_GS_VERT_ITEMSIZE, 8);
    SET(g, VGT_GS_MAX_VERT_OUT, 8);
    SET(g, VGT_GS_OUT_PRIM_TYPE, OUT_TRIANGLES);
    SET(g, VGT_GSVS_RING_SIZE, RING_BYTES / 256);
    set_registers(g, INVOCATION_STEP,
                  WORDS(pixels(4), 0, 0, pixels(2), LOW(ring),
                        HIGH(ring) | THREAD_BYTES << 16 | 1u << 31, 32, SWIZZLED_BY_THREAD));
    set_buffer(g, REG_SPI_SHADER_USER_DATA_VS_0, ring, RING_BYTES);
    VERTICES(g, {0, 0, 0, RED}, {3, 0, 0, GREEN}, {4, 1, 0, BLUE});
    draw(g, PRIM_POINT_LIST, 3);
    run(g);
    EXPECT_ROWS(g, target, "rr.gg...", "rr.gbb..", "....bb..", "........", "rr.gg...", "rr.gbb..",
                "....bb..", "........");
}

/* ---- Tessellation ---- */

enum {
    QUAD_POINTS = 2,
    QUAD_TRIANGLES = 2 | 2 << 5,
    HULL_FACTOR = REG_SPI_SHADER_USER_DATA_HS_0 + 16,
};

/* Two patches to a group and two groups to a batch. */
static uint64_t bind_tessellation(guest *g, uint32_t stages, uint32_t mode, float side) {
    enum {
        OFFCHIP_BYTES = 64 << 10,
        FACTOR_BYTES = 4096,
        OC_LDS_EN = 1 << 7,
    };
    uint64_t target = bind_scene(g);
    uint64_t offchip = allocate(g, OFFCHIP_BYTES);
    uint64_t factors = allocate(g, FACTOR_BYTES);
    bind_geometry_program(g, NGG_DOMAIN, stages);
    bind_vertex_program(g, LEGACY_DOMAIN, stages, OC_LDS_EN);
    SET(g, SPI_SHADER_PGM_LO_LS, address_of(g, HULL), 0);
    SET(g, SPI_SHADER_PGM_RSRC1_HS, RSRC1, 17 << 1);
    SET(g, VGT_LS_HS_CONFIG, 2 | 1 << 8 | 1 << 14);
    SET(g, VGT_TF_PARAM, mode);
    SET(g, VGT_HOS_MAX_TESS_LEVEL, float_bits(64), 0);
    SET(g, VGT_TF_RING_SIZE, FACTOR_BYTES / 4, 1, LOW(factors >> 8));
    set_buffer(g, REG_SPI_SHADER_USER_DATA_HS_0 + 4, offchip, OFFCHIP_BYTES);
    set_buffer(g, REG_SPI_SHADER_USER_DATA_HS_0 + 8, factors, FACTOR_BYTES);
    set_buffer(g, REG_SPI_SHADER_USER_DATA_GS_0, offchip, OFFCHIP_BYTES);
    set_buffer(g, REG_SPI_SHADER_USER_DATA_VS_0, offchip, OFFCHIP_BYTES);
    set_registers(g, SIDE, WORDS(pixels(side)));
    set_registers(g, REG_SPI_SHADER_USER_DATA_VS_0 + 7, WORDS(pixels(side)));
    return target;
}

static void each_patch_finds_its_own_outputs(void **state) {
    static const uint32_t stages[] = {STAGES_NGG_DOMAIN, STAGES_LEGACY_DOMAIN};
    guest *g = *state;
    for (size_t i = 0; i < 2; i++) {
        uint64_t target = bind_tessellation(g, stages[i], QUAD_TRIANGLES, 2);
        set_registers(g, HULL_FACTOR, WORDS(float_bits(7)));
        VERTICES_IN(g, REG_SPI_SHADER_USER_DATA_HS_0, {0, 0, 0, RED}, {2, 0, 0, GREEN},
                    {4, 0, 0, BLUE}, {6, 0, 0, WHITE}, {1, 1, 0, BLUE});
        draw(g, PRIM_PATCH, 5);
        run(g);
        EXPECT_ROWS(g, target, "rrggbbww", "rbbgbbww", ".bb.....", "........");
    }
}

static void factors_divide_a_patch_or_drop_it(void **state) {
    static const struct {
        float factor;
        const char *edge, *middle, *third;
    } cases[] = {{1, "g.....g.", "........", "........"},
                 {1.5f, "g..g..g.", "g..g..g.", "........"},
                 {3, "g.g.g.g.", "........", "g.g.g.g."},
                 {0, "........", "........", "........"}};
    guest *g = *state;
    bind_tessellation(g, STAGES_NGG_DOMAIN, QUAD_POINTS, 6);
    VERTICES_IN(g, REG_SPI_SHADER_USER_DATA_HS_0, {.5f, .5f, 0, GREEN});
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        uint64_t target = bind_target(g, 0, 0, 0);
        set_registers(g, HULL_FACTOR, WORDS(float_bits(cases[i].factor)));
        draw(g, PRIM_PATCH, 1);
        run(g);
        EXPECT_ROWS(g, target, cases[i].edge, "........", cases[i].third, cases[i].middle,
                    cases[i].third, "........", cases[i].edge, "........");
    }
}

/* ---- Stream-out ---- */

static void stream_out_takes_whole_primitives_while_they_fit(void **state) {
    enum {
        SO_BASE0_AND_SO_EN = 1 << 8 | 1 << 12,
        START_AT_OFFSET = 0,
        STORE_FILLED_SIZE = 1 | 3 << 1,
    };
    static const uint32_t expected[] = {0, 0, 0, 1, 1, 2, 2, 3, 0, 1, 0, 0};
    guest *g = *state;
    uint64_t target = bind_scene(g);
    uint64_t stream = allocate(g, 64);
    uint64_t filled = allocate(g, 4);
    bind_vertex_program(g, STREAMING, STAGES_LEGACY_VERTEX, SO_BASE0_AND_SO_EN);
    set_buffer(g, REG_SPI_SHADER_USER_DATA_VS_0 + 4, stream, 64);
    SET(g, VGT_STRMOUT_CONFIG, 1, 1);
    SET(g, VGT_STRMOUT_BUFFER_SIZE_0, 11, 1);
    EMIT(g, STRMOUT_BUFFER_UPDATE, START_AT_OFFSET, 0, 0, 2, 0);
    VERTICES_IN(g, REG_SPI_SHADER_USER_DATA_VS_0, {0, .5f, 0, GREEN}, {2, .5f, 0, GREEN},
                {4, .5f, 0, GREEN}, {6, .5f, 0, GREEN});
    draw(g, PRIM_LINE_STRIP, 4);
    draw(g, PRIM_LINE_STRIP, 4);
    EMIT(g, STRMOUT_BUFFER_UPDATE, STORE_FILLED_SIZE, ADDRESS(filled), 0, 0);
    run(g);
    EXPECT_ROWS(g, target, "gggggg..", "........");
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        assert_int_equal(peek(g, stream + 4 * i), expected[i]);
    assert_int_equal(peek(g, filled), 40);
}

/* ---- Position exports ---- */

enum {
    CLIPS_AT_X = 1 << 1,
    CLIPS_AT_Y = 1 << 4,
    CULLS_AT_X = CLIPS_AT_X << 8,
    EXPORTS_SIZE = 1 << 16,
    EXPORTS_LAYER = 1 << 18,
    EXPORTS_VIEWPORT = 1 << 19,
    ALL_VECTORS = 7 << 21,
};

/* Each of these tests runs twice: counting a stream's primitives takes a draw to the pre-pass. */
static uint64_t bind_exporter(guest *g, bool in_prepass, uint32_t control) {
    uint64_t target = bind_scene(g);
    bind_vertex_program(g, ALL_EXPORTS, STAGES_LEGACY_VERTEX, 0);
    SET(g, VGT_STRMOUT_CONFIG, in_prepass, 0);
    SET(g, SPI_SHADER_POS_FORMAT, 0x4444);
    SET(g, PA_CL_VS_OUT_CNTL, ALL_VECTORS | control);
    return target;
}

static void draw_strip(guest *g, float left, float top, float right, float bottom,
                       uint32_t colour) {
    VERTICES_IN(g, REG_SPI_SHADER_USER_DATA_VS_0, {left, top, 0, colour}, {right, top, 0, colour},
                {left, bottom, 0, colour}, {right, bottom, 0, colour});
    draw(g, PRIM_TRIANGLE_STRIP, 4);
}

static void only_enabled_distances_clip_and_cull(void **state) {
    guest *g = *state;
    for (int in_prepass = 0; in_prepass < 2; in_prepass++) {
        uint64_t target = bind_exporter(g, in_prepass, CULLS_AT_X);
        draw_strip(g, 0, 0, 3, 1, RED);
        draw_strip(g, 2, 1, 6, 2, GREEN);
        SET(g, PA_CL_VS_OUT_CNTL, ALL_VECTORS | CLIPS_AT_X | CULLS_AT_X | CLIPS_AT_Y);
        draw_strip(g, 0, 2, 7, 5, BLUE);
        run(g);
        EXPECT_ROWS(g, target, "........", "..gggg..", "........", "........", "....bbb.",
                    "........");
    }
}

static void an_exported_point_size_is_clamped(void **state) {
    guest *g = *state;
    for (int in_prepass = 0; in_prepass < 2; in_prepass++) {
        uint64_t target = bind_exporter(g, in_prepass, EXPORTS_SIZE);
        SET(g, PA_SU_POINT_MINMAX, 8 | 32 << 16);
        set_registers(g, REG_SPI_SHADER_USER_DATA_VS_0 + 4, WORDS(float_bits(2)));
        VERTICES_IN(g, REG_SPI_SHADER_USER_DATA_VS_0, {1, 1, 0, RED});
        draw(g, PRIM_POINT_LIST, 1);
        set_registers(g, REG_SPI_SHADER_USER_DATA_VS_0 + 4, WORDS(float_bits(30)));
        VERTICES_IN(g, REG_SPI_SHADER_USER_DATA_VS_0, {5, 2, 0, BLUE});
        draw(g, PRIM_POINT_LIST, 1);
        run(g);
        EXPECT_ROWS(g, target, "rr.bbbb.", "rr.bbbb.", "...bbbb.", "...bbbb.", "........");
    }
}

static void layer_and_viewport_share_a_word(void **state) {
    enum {
        LAYER_BYTES = SCENE_SIZE * 256
    };
    guest *g = *state;
    for (int in_prepass = 0; in_prepass < 2; in_prepass++) {
        uint64_t target = bind_exporter(g, in_prepass, EXPORTS_LAYER | EXPORTS_VIEWPORT);
        SET(g, CB_COLOR0_VIEW, field_make(CB_COLOR0_VIEW__SLICE_MAX, 1));
        SET(g, CB_COLOR0_ATTRIB3, 1 | field_make(CB_COLOR0_ATTRIB3__RESOURCE_TYPE, 1));
        set_registers(
            g, REG_PA_CL_VPORT_XSCALE + 3 * REG_VIEWPORT_STRIDE,
            WORDS(float_bits(2), float_bits(6), float_bits(1), float_bits(1), float_bits(1), 0));
        set_registers(g, REG_SPI_SHADER_USER_DATA_VS_0 + 5, WORDS(1));
        draw_strip(g, 0, 0, 2, 1, RED);
        set_registers(g, REG_SPI_SHADER_USER_DATA_VS_0 + 5, WORDS(3 << 16));
        draw_strip(g, 0, 0, 8, 8, GREEN);
        run(g);
        EXPECT_ROWS(g, target, "....gggg", "....gggg", "........");
        EXPECT_ROWS(g, target + LAYER_BYTES, "rr......", "........");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(culling_follows_its_switch_in_user_data),
        GUEST_TEST(culled_triangles_leave_the_rest_in_order),
        GUEST_TEST(a_geometry_program_makes_triangles),
        GUEST_TEST(a_geometry_program_makes_lines),
        GUEST_TEST(a_geometry_program_makes_points),
        GUEST_TEST(a_geometry_program_has_invocations),
        GUEST_TEST(a_legacy_geometry_program_cuts_its_strips),
        GUEST_TEST(each_patch_finds_its_own_outputs),
        GUEST_TEST(factors_divide_a_patch_or_drop_it),
        GUEST_TEST(stream_out_takes_whole_primitives_while_they_fit),
        GUEST_TEST(only_enabled_distances_clip_and_cull),
        GUEST_TEST(an_exported_point_size_is_clamped),
        GUEST_TEST(layer_and_viewport_share_a_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
