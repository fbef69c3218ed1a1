/* Image loads, stores, atomics and queries. */
#include <string.h>

#include "tests/shader_memory/probe.h"

enum {
    BGRA = 07456,
    FMASK8_S4_F4 = 161
};

/* Lane n names the texel (n, 1), and then `third`. */
static probe along_a_row(guest *g, texture *t, uint32_t third) {
    probe p = {0};
    texture_create(g, t, p.own.image);
    for (uint32_t lane = 0; lane < LANES; lane++)
        memcpy(p.lanes[lane].address, (uint32_t[]){lane, 1, third}, 12);
    return p;
}

static void set_data(probe *p, uint32_t lane, const uint32_t *words, size_t count) {
    memcpy(p->lanes[lane].data, words, count * sizeof *words);
}

static void expect_data(const probe *p, uint32_t lane, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_int_equal(p->lanes[lane].data[i], words[i]);
}

static void components_pass_through_dst_sel_both_ways(void **state) {
    texture t = {TYPE_2D, RGBA8_UNORM, .side = 4};
    probe p = along_a_row(*state, &t, 0);
    p.own.image[3] = (p.own.image[3] & ~07777u) | BGRA;
    for (int from_table = 0; from_table < 2; from_table++) {
        p.table[0] = p.own;
        p.from_table = from_table;
        set_data(&p, 2, WORDS(float_bits(1), float_bits(0.2F), float_bits(-3), float_bits(0.6F)));
        probe_run(*state, &p, "image_store", "");
        assert_int_equal(peek(*state, texel_address(&t, 0, 2, 1, 0, 0)), 0x99ff3300);
        poke(*state, texel_address(&t, 0, 2, 1, 0, 0), 0x000000ff);
        probe_run(*state, &p, "image_load", "");
        expect_data(&p, 2, WORDS(0, 0, float_bits(1), 0));
    }
    set_data(&p, 0, WORDS(0x3c00, 0x3c000000));
    probe_run(*state, &p, "image_store", "d16");
    assert_int_equal(peek(*state, texel_address(&t, 0, 0, 1, 0, 0)), 0xffff0000);
}

static void each_lane_stores_to_its_own_level(void **state) {
    texture t = {TYPE_2D, R32_UINT, .side = 16, .levels = 3};
    probe p = along_a_row(*state, &t, 0);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        p.lanes[lane].address[2] = lane;
        p.lanes[lane].data[0] = 100 + lane;
    }
    probe_run(*state, &p, "image_store_mip", "");
    for (uint32_t level = 0; level < 3; level++)
        for (uint32_t x = 0; x < LANES; x++)
            assert_int_equal(peek(*state, texel_address(&t, level, x, 1, 0, 0)),
                             x == level ? 100 + x : 0);
    probe_run(*state, &p, "image_load_mip", "");
    for (uint32_t lane = 0; lane < 3; lane++)
        expect_data(&p, lane, WORDS(100 + lane, 0, 0, 1));
}

static void packed_accesses_convert_nothing(void **state) {
    static const char *const names[2][3] = {
        {"image_store_pck", "image_load_pck", "image_load_pck_sgn"},
        {"image_store_mip_pck", "image_load_mip_pck", "image_load_mip_pck_sgn"}};
    texture t = {TYPE_2D, R16_UNORM, .side = 8, .levels = 2};
    probe p = along_a_row(*state, &t, 1);
    for (uint32_t level = 0; level < 2; level++) {
        p.lanes[0].data[0] = 0x12348001 + level;
        p.lanes[1].data[0] = 0x7654;
        probe_run(*state, &p, names[level][0], "");
        assert_int_equal(peek(*state, texel_address(&t, level, 0, 1, 0, 0)), 0x76548001 + level);
        probe_run(*state, &p, names[level][1], "");
        expect_data(&p, 0, WORDS(0x8001 + level));
        probe_run(*state, &p, names[level][2], "");
        expect_data(&p, 0, WORDS(0xffff8001 + level));
    }
}

static void a_volume_has_three_coordinates(void **state) {
    texture t = {TYPE_3D, R32_SINT, .side = 4, .slices = 4};
    probe p = along_a_row(*state, &t, 2);
    p.lanes[3].data[0] = (uint32_t)-9;
    probe_run(*state, &p, "image_store", "3D");
    assert_int_equal(peek(*state, texel_address(&t, 0, 3, 1, 2, 0)), (uint32_t)-9);
    poke(*state, texel_address(&t, 0, 1, 1, 2, 0), 44);
    probe_run(*state, &p, "image_load", "3D");
    expect_data(&p, 1, WORDS(44));
}

static void samples_are_apart_and_fmask_is_the_identity(void **state) {
    texture t = {TYPE_2D_MSAA, R32_UINT, .side = 4, .log2_samples = 2};
    probe p = along_a_row(*state, &t, 0);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        memcpy(p.lanes[lane].address, (uint32_t[]){2, 1, lane}, 12);
        p.lanes[lane].data[0] = 50 + lane;
    }
    probe_run(*state, &p, "image_store", "MSAA");
    p.lanes[0].address[2] = 2;
    probe_run(*state, &p, "image_load", "MSAA");
    expect_data(&p, 0, WORDS(52));
    probe_run(*state, &p, "image_msaa_load", "");
    expect_data(&p, 0, WORDS(50, 51, 52, 53));

    t = (texture){TYPE_2D, FMASK8_S4_F4, .side = 4};
    p = along_a_row(*state, &t, 0);
    probe_run(*state, &p, "image_load", "");
    assert_int_equal(p.lanes[1].data[0] & 0xffff, 0x3210);
}

static void sizes_come_from_the_descriptor(void **state) {
    texture t = {TYPE_2D_ARRAY, R32_UINT, .side = 20, .slices = 7, .levels = 5};
    probe p = along_a_row(*state, &t, 0);
    p.own.image[3] |= 1 << 12; /* BASE_LEVEL */
    p.own.image[4] |= 2 << 16; /* BASE_ARRAY */
    probe_run(*state, &p, "image_get_resinfo", "");
    expect_data(&p, 0, WORDS(10, 10, 5, 4));
    expect_data(&p, 2, WORDS(2, 2, 5, 4));
    memset(p.own.image, 0, sizeof p.own.image);
    probe_run(*state, &p, "image_get_resinfo", "");
    expect_data(&p, 0, WORDS(0, 0, 0, 0));
}

/* Lanes 0 and 1 find 6 and -2 in memory, as integers or floats, and send 5 and, to compare, 6. */
static void every_atomic_returns_the_old_texel_and_leaves_the_new(void **state) {
    static const struct {
        const char *name;
        int after[2];
        bool floats;
    } cases[] = {
        {"image_atomic_swap", {5, 5}, false},  {"image_atomic_cmpswap", {5, -2}, false},
        {"image_atomic_add", {11, 3}, false},  {"image_atomic_sub", {1, -7}, false},
        {"image_atomic_smin", {5, -2}, false}, {"image_atomic_umin", {5, 5}, false},
        {"image_atomic_smax", {6, 5}, false},  {"image_atomic_umax", {6, -2}, false},
        {"image_atomic_and", {4, 4}, false},   {"image_atomic_or", {7, -1}, false},
        {"image_atomic_xor", {3, -5}, false},  {"image_atomic_inc", {0, 0}, false},
        {"image_atomic_dec", {5, 5}, false},   {"image_atomic_fcmpswap", {5, -2}, true},
        {"image_atomic_fmin", {5, -2}, true},  {"image_atomic_fmax", {6, 5}, true},
    };
    static const int before[2] = {6, -2};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
#define BITS(number) (cases[i].floats ? float_bits((float)(number)) : (uint32_t)(number))
        texture t = {TYPE_2D, cases[i].floats ? R32_FLOAT : R32_UINT, .side = 4};
        probe p = along_a_row(*state, &t, 0);
        for (uint32_t lane = 0; lane < 2; lane++) {
            poke(*state, texel_address(&t, 0, lane, 1, 0, 0), BITS(before[lane]));
            set_data(&p, lane, WORDS(BITS(5), BITS(6)));
        }
        probe_run(*state, &p, cases[i].name, "");
        for (uint32_t lane = 0; lane < 2; lane++) {
            expect_data(&p, lane, WORDS(BITS(before[lane])));
            assert_int_equal(peek(*state, texel_address(&t, 0, lane, 1, 0, 0)),
                             BITS(cases[i].after[lane]));
        }
    }
}

/* All four lanes meet at one texel. */
static void increment_and_decrement_count_every_lane(void **state) {
    texture t = {TYPE_2D, R32_UINT, .side = 4};
    probe p = along_a_row(*state, &t, 0);
    for (int down = 0; down < 2; down++) {
        for (uint32_t lane = 0; lane < LANES; lane++) {
            p.lanes[lane].address[0] = 0;
            p.lanes[lane].data[0] = down ? 9 : 2;
        }
        probe_run(*state, &p, down ? "image_atomic_dec" : "image_atomic_inc", "");
        assert_int_equal(peek(*state, texel_address(&t, 0, 0, 1, 0, 0)), down ? 7 : 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(components_pass_through_dst_sel_both_ways),
        GUEST_TEST(each_lane_stores_to_its_own_level),
        GUEST_TEST(packed_accesses_convert_nothing),
        GUEST_TEST(a_volume_has_three_coordinates),
        GUEST_TEST(samples_are_apart_and_fmask_is_the_identity),
        GUEST_TEST(sizes_come_from_the_descriptor),
        GUEST_TEST(every_atomic_returns_the_old_texel_and_leaves_the_new),
        GUEST_TEST(increment_and_decrement_count_every_lane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
