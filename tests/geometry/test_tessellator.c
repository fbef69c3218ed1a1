/* The tessellator against what the OpenGL and Vulkan specifications require of any. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "runtime/geometry/tessellator.h"

static tess_mesh mesh;

static void run(tess_domain domain, tess_spacing spacing, tess_output output,
                const float *factors) {
    tessellate(&(tess_settings){domain, spacing, output, 0, 64}, factors, &mesh);
}

static int64_t doubled_area(uint32_t first) {
    tess_point a = mesh.points[mesh.indices[first]];
    tess_point b = mesh.points[mesh.indices[first + 1]];
    tess_point c = mesh.points[mesh.indices[first + 2]];
    return ((int64_t)b.u - a.u) * ((int64_t)c.v - a.v) -
           ((int64_t)b.v - a.v) * ((int64_t)c.u - a.u);
}

static uint32_t segments(tess_spacing spacing, float factor) {
    uint32_t whole =
        (uint32_t)ceilf(fminf(fmaxf(factor, 1), spacing == TESS_FRACTIONAL_ODD ? 63 : 64));
    return spacing == TESS_FRACTIONAL_ODD ? whole | 1
           : spacing == TESS_INTEGER      ? whole
                                          : whole + whole % 2;
}

static float random_factor(uint32_t *seed) {
    *seed = *seed * 1664525 + 1013904223;
    uint32_t bits = *seed >> 8;
    return bits % 4 == 0 ? 1 : (float)(bits / 4 % (bits % 4 == 1 ? 1100 : 100) + 1) / 16;
}

/* The triangles cover the domain once, and by Euler's formula leave no point out. */
static void surfaces_are_covered_once(void **state) {
    (void)state;
    uint32_t seed = 1;
    for (uint32_t i = 0; i < 6000; i++) {
        static const tess_spacing spacings[] = {TESS_INTEGER, TESS_FRACTIONAL_ODD,
                                                TESS_FRACTIONAL_EVEN};
        bool quad = i % 2;
        bool reversed = i / 6 % 2;
        tess_spacing spacing = spacings[i % 3];
        float factors[TESS_MAX_FACTORS];
        uint32_t boundary = 0;
        for (uint32_t f = 0; f < TESS_MAX_FACTORS; f++) {
            factors[f] = random_factor(&seed);
            boundary += f < 3u + quad ? segments(spacing, factors[f]) : 0;
        }
        run(quad ? TESS_QUAD : TESS_TRIANGLE, spacing,
            reversed ? TESS_ANTICLOCKWISE : TESS_CLOCKWISE, factors);
        int64_t total = 0;
        for (uint32_t first = 0; first < mesh.index_count; first += 3) {
            int64_t area = reversed ? -doubled_area(first) : doubled_area(first);
            assert_true(area >= -2 * TESS_ONE); /* A sliver may turn over by one rounding. */
            total += area;
        }
        assert_int_equal(total, (int64_t)TESS_ONE * TESS_ONE * (1 + quad));
        assert_int_equal(mesh.index_count / 3, 2 * mesh.point_count - boundary - 2);
    }
}

static void even_factors_give_the_specified_counts(void **state) {
    (void)state;
    run(TESS_QUAD, TESS_INTEGER, TESS_CLOCKWISE, (float[]){64, 64, 64, 64, 64, 64});
    assert_int_equal(mesh.index_count, 3 * 2 * 64 * 64);
    run(TESS_QUAD, TESS_INTEGER, TESS_POINTS, (float[]){3, 5, 3, 5, 5, 3});
    assert_int_equal(mesh.index_count, 6 * 4);
    run(TESS_TRIANGLE, TESS_INTEGER, TESS_CLOCKWISE, (float[]){5, 5, 5, 5});
    assert_int_equal(mesh.index_count, 3 * 37);
    run(TESS_TRIANGLE, TESS_INTEGER, TESS_CLOCKWISE, (float[]){1, 1, 1, 1});
    assert_int_equal(mesh.index_count, 3);
    run(TESS_TRIANGLE, TESS_INTEGER, TESS_CLOCKWISE, (float[]){1, 1, 2, 1});
    assert_int_equal(mesh.index_count, 3 * 4);
}

static void isolines_leave_out_the_last_line(void **state) {
    (void)state;
    run(TESS_ISOLINES, TESS_INTEGER, TESS_LINES, (float[]){4, 1.5f});
    assert_int_equal(mesh.index_count, 2 * 4 * 2);
    for (uint32_t i = 0; i < mesh.point_count; i++) {
        assert_int_equal(mesh.points[i].u, i % 5 * TESS_ONE / 4);
        assert_int_equal(mesh.points[i].v, i / 5 * TESS_ONE / 2);
    }
}

/* All segments but two are equal, and those two are shorter and mirror each other. */
static void fractional_edges_are_symmetric(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 2 * 62 * 8; i++) {
        tess_spacing spacing = i % 2 ? TESS_FRACTIONAL_ODD : TESS_FRACTIONAL_EVEN;
        float factor = 2 + (float)(i >> 1) / 8;
        run(TESS_ISOLINES, spacing, TESS_LINES, (float[]){factor, 1});
        uint32_t count = mesh.point_count - 1;
        assert_int_equal(count, segments(spacing, factor));
        int longest = 0;
        int lengths[TESS_MAX_FACTOR];
        for (uint32_t s = 0; s < count; s++) {
            assert_int_equal(mesh.points[s].u, TESS_ONE - mesh.points[count - s].u);
            lengths[s] = (int)mesh.points[s + 1].u - (int)mesh.points[s].u;
            assert_true(lengths[s] > 0);
            longest = lengths[s] > longest ? lengths[s] : longest;
        }
        uint32_t short_ones = 0;
        for (uint32_t s = 0; s < count; s++)
            short_ones += longest - lengths[s] > TESS_MAX_FACTOR;
        assert_true(short_ones == 0 || short_ones == 2);
    }
}

static void only_an_edge_factor_culls(void **state) {
    (void)state;
    run(TESS_QUAD, TESS_INTEGER, TESS_CLOCKWISE, (float[]){2, 2, 2, 0, 2, 2});
    assert_int_equal(mesh.index_count, 0);
    run(TESS_TRIANGLE, TESS_INTEGER, TESS_POINTS, (float[]){NAN, 2, 2, 2});
    assert_int_equal(mesh.index_count, 0);
    run(TESS_QUAD, TESS_INTEGER, TESS_CLOCKWISE, (float[]){1, 1, 1, 1, -3, NAN});
    assert_int_equal(mesh.index_count, 6);
    run(TESS_QUAD, TESS_INTEGER, TESS_POINTS, (float[]){INFINITY, 1e9f, 65, 64, INFINITY, 99});
    assert_int_equal(mesh.index_count, 65 * 65);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(surfaces_are_covered_once),
        cmocka_unit_test(even_factors_give_the_specified_counts),
        cmocka_unit_test(isolines_leave_out_the_last_line),
        cmocka_unit_test(fractional_edges_are_symmetric),
        cmocka_unit_test(only_an_edge_factor_culls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
