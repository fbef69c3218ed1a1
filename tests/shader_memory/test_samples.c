/* Samples and gathers. Every texel holds its own place, so a result shows where it came from. */
#include <stdio.h>
#include <string.h>

#include "tests/shader_memory/probe.h"

enum {
    SIDE = 32,
    /* The words of an S#. */
    COMPARE_EQUAL = 2 << 12,
    UNNORMALIZED = 1 << 15,
    ALL_LEVELS = 0xfff << 12,
    NEAREST_LEVEL = 1 << 26,
    LINEAR = 1 << 20 | 1 << 22,
};

static uint32_t mark(uint32_t level, uint32_t x, uint32_t y, uint32_t slice) {
    return float_bits((float)(1 + x + (y << 5) + (level << 10) + (slice << 13)) / (1 << 18));
}

static probe marked_texture(guest *g, texture t) {
    probe p = {.own.sampler = {COMPARE_EQUAL, ALL_LEVELS, NEAREST_LEVEL}};
    t.format = R32_FLOAT;
    texture_create(g, &t, p.own.image);
    for (uint32_t level = 0; level < t.levels; level++)
        for (uint32_t slice = 0; slice < t.slices; slice++)
            for (uint32_t y = 0; y < t.surface.shape.height >> level; y++)
                for (uint32_t x = 0; x < t.side >> level; x++)
                    poke(g, texel_address(&t, level, x, y, slice, 0), mark(level, x, y, slice));
    return p;
}

static void set_floats(probe *p, uint32_t lane, const float *values, size_t count) {
    memcpy(p->lanes[lane].address, values, count * sizeof *values);
}

#define FLOATS(...) (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float)

/* ---- Every opcode ---- */

static bool has(const char *mnemonic, const char *suffix) {
    char name[64];
    char part[16];
    snprintf(name, sizeof name, "%s_", mnemonic);
    snprintf(part, sizeof part, "_%s_", suffix);
    return strstr(name, part);
}

/* Lanes are one texel of level 0 apart. The bias, the gradients, the level and the clamp that
 * set_address gives each ask for a level of their own. */
static uint32_t expected_level(const char *name) {
    if (has(name, "cl") || has(name, "l"))
        return 3;
    return has(name, "d") || has(name, "cd") ? 2 : has(name, "b");
}

/* In texels of level 0; a quarter off any centre or edge, so that rounding does not matter. */
static float position(uint32_t lane, uint32_t axis) {
    return axis ? 17.25F + (float)(lane >> 1) : 9.25F + (float)(lane & 1);
}

/* The texel at (dx, dy) from the one that is sampled, or from the first that is gathered. */
static uint32_t expected_texel(const char *name, uint32_t lane, int dx, int dy) {
    uint32_t level = expected_level(name);
    float before = strstr(name, "gather") ? 0.5F : 0;
    int x = (int)(position(lane, 0) / (float)(1 << level) - before) + dx + (has(name, "o") ? 1 : 0);
    int y = (int)(position(lane, 1) / (float)(1 << level) - before) + dy - (has(name, "o") ? 1 : 0);
    uint32_t last = (SIDE >> level) - 1;
    return mark(level, (uint32_t)x & last, (uint32_t)y & last, 0);
}

/* In the order of AMD's table: offsets, bias, reference, gradients, coordinates, level or clamp. */
static void set_address(const char *name, uint32_t lane, uint32_t *word) {
    float step = 4.0F / SIDE;
    if (has(name, "o"))
        *word++ = 1 | 0x3f << 8;
    if (has(name, "b"))
        *word++ = float_bits(1);
    if (has(name, "c"))
        *word++ = lane == 3 ? 0 : expected_texel(name, lane, 0, 0);
    if (has(name, "g16")) {
        *word++ = half_bits(step);
        *word++ = half_bits(step) << 16;
    } else if (has(name, "d") || has(name, "cd")) {
        for (int i = 0; i < 4; i++)
            *word++ = i % 3 ? 0 : float_bits(step);
    }
    *word++ = float_bits(position(lane, 0) / SIDE);
    *word++ = float_bits(position(lane, 1) / SIDE);
    *word = float_bits(3);
}

static uint32_t expected_component(const char *name, uint32_t lane, uint32_t i) {
    static const int square[4][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    uint32_t one = float_bits(1);
    if (!strcmp(name, "image_gather4h"))
        return expected_texel(name, lane, (int)i - 1, 0);
    if (strstr(name, "gather"))
        return has(name, "c") ? one * (i == 3 && lane != 3)
                              : expected_texel(name, lane, square[i][0], square[i][1]);
    return has(name, "c") ? one * (lane != 3) : expected_texel(name, lane, 0, 0);
}

static void every_opcode_reads_the_texels_that_its_address_names(void **state) {
    probe p = marked_texture(*state, (texture){TYPE_2D, .side = SIDE, .levels = 5});
    p.own.image[3] = (p.own.image[3] & ~07777u) | 04444;
    uint32_t count = 0;
    uint32_t wrong = 0;
    bool clamps = HOST_HAS((guest *)*state, core.shaderResourceMinLod);
    for (const char *text; !strstr(text = probe_text(count), "1D"); count++) {
        char name[48];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(text, " "), text);
        if (!clamps && strstr(name, "_cl"))
            continue;
        for (uint32_t lane = 0; lane < LANES; lane++)
            set_address(name, lane, p.lanes[lane].address);
        probe_run(*state, &p, name, "");
        for (uint32_t i = 0; i < 4 * LANES; i++) {
            uint32_t expected = expected_component(name, i / 4, i % 4);
            if (p.lanes[i / 4].data[i % 4] == expected)
                continue;
            print_error("%s, lane %u, component %u: %#x, not %#x\n", name, i / 4, i % 4,
                        p.lanes[i / 4].data[i % 4], expected);
            wrong++;
            break;
        }
    }
    assert_int_equal(wrong, 0);
    assert_int_equal(count, 81);
}

/* ---- Dimensions ---- */

static void rows_layers_and_volumes(void **state) {
    probe p = marked_texture(*state, (texture){TYPE_1D, .side = 8});
    set_floats(&p, 0, FLOATS(5.5F / 8));
    probe_run(*state, &p, "image_sample_lz", "1D");
    assert_int_equal(p.lanes[0].data[0], mark(0, 5, 0, 0));

    p = marked_texture(*state, (texture){TYPE_1D_ARRAY, .side = 8, .slices = 3});
    set_floats(&p, 0, FLOATS(5.5F / 8, 2));
    probe_run(*state, &p, "image_sample_lz", "1D_ARRAY");
    assert_int_equal(p.lanes[0].data[0], mark(0, 5, 0, 2));

    p = marked_texture(*state, (texture){TYPE_2D_ARRAY, .side = 8, .slices = 4});
    p.own.image[4] |= 1 << 16; /* BASE_ARRAY */
    set_floats(&p, 0, FLOATS(5.5F / 8, 3.5F / 8, 2));
    probe_run(*state, &p, "image_sample_lz", "2D_ARRAY");
    assert_int_equal(p.lanes[0].data[0], mark(0, 5, 3, 3));

    p = marked_texture(*state, (texture){TYPE_3D, .side = 8, .slices = 4, .levels = 2});
    set_floats(&p, 0, FLOATS(5.5F / 8, 3.5F / 8, 2.5F / 4));
    probe_run(*state, &p, "image_sample_lz", "3D");
    assert_int_equal(p.lanes[0].data[0], mark(0, 5, 3, 2));
    set_floats(&p, 0, FLOATS(0, 0, 0, 0, 0, 0.5F, 5.5F / 8, 3.5F / 8, 2.5F / 4));
    probe_run(*state, &p, "image_sample_d", "3D");
    assert_int_equal(p.lanes[0].data[0], mark(1, 2, 1, 1));
}

/* Coordinates on a face run from 1 to 2, and a cube's faces start at 8 times its layer. */
static void every_face_of_a_cube_array(void **state) {
    probe p = marked_texture(*state, (texture){TYPE_CUBE, .side = 8, .slices = 12, .levels = 2});
    for (uint32_t slice = 0; slice < 12; slice++) {
        uint32_t face = slice % 6 + slice / 6 * 8;
        for (uint32_t lane = 0; lane < LANES; lane++)
            set_floats(&p, lane,
                       FLOATS(1 + (1.5F + 2 * (float)lane) / 8, 1 + 2.5F / 8, (float)face));
        probe_run(*state, &p, "image_sample_lz", "CUBE");
        for (uint32_t lane = 0; lane < LANES; lane++)
            assert_int_equal(p.lanes[lane].data[0], mark(0, 1 + 2 * lane, 2, slice));
        set_floats(&p, 0, FLOATS(0.25F, 0, 0, 0.25F, 1 + 4.5F / 8, 1 + 2.5F / 8, (float)face));
        probe_run(*state, &p, "image_sample_d", "CUBE");
        assert_int_equal(p.lanes[0].data[0], mark(1, 2, 1, slice));
    }
}

/* ---- Modifiers ---- */

static void coordinates_may_be_texels_halves_or_scattered(void **state) {
    probe p = marked_texture(*state, (texture){TYPE_2D, .side = 8, .levels = 2});
    p.lanes[0].address[0] = half_bits(5.5F / 8) | half_bits(2.5F / 8) << 16;
    p.lanes[0].address[1] = half_bits(1);
    probe_run(*state, &p, "image_sample_l", "a16");
    assert_int_equal(p.lanes[0].data[0], mark(1, 2, 1, 0));

    set_floats(&p, 0, FLOATS([4] = 7.5F / 8, [1] = 0.5F / 8, [12] = 1));
    probe_run(*state, &p, "image_sample_l", "[v12, v9, v20]");
    assert_int_equal(p.lanes[0].data[0], mark(1, 3, 0, 0));

    set_floats(&p, 0, FLOATS(6.5F, 3.5F));
    probe_run(*state, &p, "image_sample_lz", "unorm");
    assert_int_equal(p.lanes[0].data[0], mark(0, 6, 3, 0));
    p.own.sampler[0] = UNNORMALIZED;
    probe_run(*state, &p, "image_sample_lz", "");
    assert_int_equal(p.lanes[0].data[0], mark(0, 6, 3, 0));
}

static probe one_colour(guest *g, uint32_t format, uint32_t texel) {
    probe p = {0};
    texture t = {TYPE_2D, format, .side = 1};
    texture_create(g, &t, p.own.image);
    poke(g, t.surface.base, texel);
    return p;
}

static void results_are_packed_by_dmask_and_d16(void **state) {
    probe p = one_colour(*state, RGBA8_UNORM, 0xff00ff00);
    memset(p.lanes[0].data, 0x77, sizeof p.lanes[0].data);
    probe_run(*state, &p, "image_sample_lz", "d16");
    assert_memory_equal(p.lanes[0].data, ((uint32_t[]){0x3c000000, 0x77773c00, 0x77777777}), 12);
    probe_run(*state, &p, "image_sample_lz", "tfe");
    assert_memory_equal(p.lanes[0].data, ((uint32_t[]){0, float_bits(1), 0, 0x77777777}), 16);
}

static void the_level_of_detail_is_given_clamped_and_not(void **state) {
    probe p = marked_texture(*state, (texture){TYPE_2D, .side = SIDE, .levels = 2});
    for (uint32_t lane = 0; lane < LANES; lane++)
        set_floats(&p, lane, FLOATS((float)(lane & 1) * 8 / SIDE, (float)(lane >> 1) / SIDE));
    probe_run(*state, &p, "image_get_lod", "");
    assert_float_equal(bits_float(p.lanes[2].data[0]), 1, 0.01);
    assert_float_equal(bits_float(p.lanes[2].data[1]), 3, 0.01);
}

/* A white texel and a black border, at -0.5, 1.25, 3 and -3. */
static void clamp_modes_that_vulkan_lacks(void **state) {
    static const float places[LANES] = {-0.5F, 1.25F, 3, -3};
    static const struct {
        uint32_t mode;
        float white[LANES];
    } cases[] = {{4, {0.5F, 0.5F, 0.5F, 0.5F}}, {5, {1, 0.5F, 0.5F, 0.5F}}, {7, {1, 0.25F, 0, 0}}};
    probe p = one_colour(*state, RGBA8_UNORM, UINT32_MAX);
    p.own.sampler[2] = LINEAR;
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        p.own.sampler[0] = cases[i / 2].mode;
        p.table[0] = p.own;
        p.from_table = i % 2;
        for (uint32_t lane = 0; lane < LANES; lane++)
            set_floats(&p, lane, FLOATS(places[lane], 0.5F));
        probe_run(*state, &p, "image_sample_lz", "");
        for (uint32_t lane = 0; lane < LANES; lane++)
            assert_float_equal(bits_float(p.lanes[lane].data[0]), cases[i / 2].white[lane], 0.01);
    }
}

/* ---- Descriptors that are not known before the dispatch ---- */

static void a_table_may_mix_numeric_classes_and_nulls(void **state) {
    probe p = {.from_table = true};
    p.table[0] = one_colour(*state, R32_FLOAT, float_bits(2.5F)).own;
    p.table[1].image[3] = 01000; /* No image, with W selecting one. */
    p.table[2] = one_colour(*state, R32_SINT, (uint32_t)-7).own;
    p.table[3] = one_colour(*state, R32_UINT, 0xfedcba98).own;
    for (uint32_t lane = 0; lane < LANES; lane++)
        p.lanes[lane].address[INDEX_WORD] = 3 - lane;
    const uint32_t expected[LANES][4] = {{0xfedcba98, 0, 0, 1},
                                         {(uint32_t)-7, 0, 0, 1},
                                         {0, 0, 0, float_bits(1)},
                                         {float_bits(2.5F), 0, 0, float_bits(1)}};
    for (int load = 0; load < 2; load++) {
        probe_run(*state, &p, load ? "image_load" : "image_sample_lz", "");
        for (uint32_t lane = 0; lane < LANES; lane++)
            assert_memory_equal(p.lanes[lane].data, expected[lane], 16);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(every_opcode_reads_the_texels_that_its_address_names),
        GUEST_TEST(rows_layers_and_volumes),
        GUEST_TEST(every_face_of_a_cube_array),
        GUEST_TEST(coordinates_may_be_texels_halves_or_scattered),
        GUEST_TEST(results_are_packed_by_dmask_and_d16),
        GUEST_TEST(the_level_of_detail_is_given_clamped_and_not),
        GUEST_TEST(clamp_modes_that_vulkan_lacks),
        GUEST_TEST(a_table_may_mix_numeric_classes_and_nulls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
