/* Ray intersection, with rays along z whose answers can be read off the coordinates. */
#include <math.h>
#include <string.h>

#include "tests/shader_memory/probe.h"

/* A pointer is the node's offset in units of 8 bytes, plus its type. */
enum {
    BOX32 = 0 + 5,
    BOX16 = 16 + 4,
    TRIANGLES = 24,
    BARYCENTRICS = 1 << 24,
};
#define NONE UINT32_MAX
#define SORTS (1u << 31)

static probe make_tree(guest *g) {
    /* Around the z axis at 8 and at 2, beside it, and behind the origin. */
    static const float boxes[4][6] = {
        {-1, -1, 8, 1, 1, 9}, {-1, -1, 2, 1, 1, 3}, {2, -1, 4, 4, 1, 5}, {-1, -1, -3, 1, 1, -2}};
    /* A square at z = 5, as triangles 0 and 1. */
    static const float vertices[4][3] = {{0, 0, 5}, {4, 0, 5}, {0, 4, 5}, {4, 4, 5}};
    uint32_t words[64] = {[63] = 9 | 2 << 8 | 0 << 10};
    for (uint32_t i = 0; i < 4; i++)
        words[i] = words[32 + i] = 100 + i;
    memcpy(words + 4, boxes, sizeof boxes);
    for (uint32_t i = 0; i < 24; i++)
        words[36 + i / 2] |= half_bits(boxes[i / 6][i % 6]) << i % 2 * 16;
    memcpy(words + 48, vertices, sizeof vertices);
    uint64_t address = upload(g, words, sizeof words);
    return (probe){.own.image = {LOW(address >> 8), SORTS, 3, BARYCENTRICS | 8u << 28}};
}

static void aim(probe *p, uint32_t lane, uint32_t node, float extent, float x, float y) {
    const float ray[] = {extent, x, y, 0, 0, 0, 1, INFINITY, INFINITY, 1};
    p->lanes[lane].address[0] = node;
    memcpy(p->lanes[lane].address + 1, ray, sizeof ray);
}

static void expect_children(const probe *p, uint32_t lane, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(p->lanes[lane].data[i], i < count ? words[i] : NONE);
}

static void boxes_come_back_nearest_first(void **state) {
    probe p = make_tree(*state);
    aim(&p, 0, BOX32, 100, 0, 0);
    aim(&p, 1, BOX16, 100, 3, 0);
    aim(&p, 2, BOX16, 5, 0, 0);
    aim(&p, 3, 32 + 5, 100, 0, 0); /* Past the descriptor's size. */
    probe_run(*state, &p, "image_bvh_intersect_ray", "");
    expect_children(&p, 0, WORDS(101, 100));
    expect_children(&p, 1, WORDS(102));
    expect_children(&p, 2, WORDS(101));
    expect_children(&p, 3, WORDS(NONE));
    p.own.image[1] = 0;
    probe_run(*state, &p, "image_bvh_intersect_ray", "");
    expect_children(&p, 0, WORDS(100, 101));
}

static void expect_hit(const probe *p, uint32_t lane, float distance, float i, float j) {
    const uint32_t *data = p->lanes[lane].data;
    assert_float_equal(bits_float(data[0]) / bits_float(data[1]), distance, 1e-5);
    assert_float_equal(bits_float(data[2]) / bits_float(data[1]), i, 1e-5);
    assert_float_equal(bits_float(data[3]) / bits_float(data[1]), j, 1e-5);
}

static void triangles_give_a_distance_and_barycentrics(void **state) {
    probe p = make_tree(*state);
    aim(&p, 0, TRIANGLES, 100, 1, 2);
    aim(&p, 1, TRIANGLES, 100, 3.5F, 3);
    aim(&p, 2, TRIANGLES + 1, 100, 3.5F, 3);
    probe_run(*state, &p, "image_bvh_intersect_ray", "");
    expect_hit(&p, 0, 5, 0.25F, 0.5F);
    assert_int_equal(p.lanes[1].data[0], float_bits(INFINITY));
    /* Its corners are vertices 1, 3 and 2, and the id asks for the weights of the last and first.
     */
    expect_hit(&p, 2, 5, 0.125F, 0.25F);

    p.own.image[3] &= ~(uint32_t)BARYCENTRICS;
    probe_run(*state, &p, "image_bvh_intersect_ray", "");
    assert_int_equal(p.lanes[0].data[3], 1);
    assert_int_equal(p.lanes[1].data[3], 0);
}

static void pointers_may_be_wide_and_directions_halves(void **state) {
    probe p = make_tree(*state);
    aim(&p, 0, BOX32, 100, 3, 0);
    memcpy(p.lanes[0].address + 5, (uint32_t[]){0, 0x7c003c00, 0x3c007c00}, 12);
    probe_run(*state, &p, "image_bvh_intersect_ray", "a16");
    expect_children(&p, 0, WORDS(102));

    /* As RADV does: no base, the largest size, and the whole address in the pointer. */
    uint64_t pointer = ((uint64_t)p.own.image[0] << 5) + TRIANGLES;
    memcpy(p.own.image, (uint32_t[]){0, 0, UINT32_MAX, p.own.image[3] | 0x3ff}, 16);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        aim(&p, lane, HIGH(pointer), 100, 1, 1);
        memmove(p.lanes[lane].address + 1, p.lanes[lane].address, 44);
        p.lanes[lane].address[0] = LOW(pointer);
    }
    probe_run(*state, &p, "image_bvh64_intersect_ray", "");
    expect_hit(&p, 3, 5, 0.25F, 0.25F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(boxes_come_back_nearest_first),
        GUEST_TEST(triangles_give_a_distance_and_barycentrics),
        GUEST_TEST(pointers_may_be_wide_and_directions_halves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
