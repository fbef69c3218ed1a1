/* What a geometry or hull program is given, against the OpenGL and Vulkan specifications' tables.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/draw/assembler.h"

/* Feeds 0 to `count` - 1, restarting before `restart`. */
static void check(assembler a, uint32_t count, uint32_t restart, const uint32_t *expected,
                  size_t bytes) {
    uint32_t list[64];
    a.out = list;
    for (uint32_t i = 0; i < count; i++) {
        if (i == restart)
            assembler_end(&a);
        assembler_add(&a, i);
    }
    assembler_end(&a);
    assert_int_equal((size_t)(a.out - list) * sizeof *list, bytes);
    assert_memory_equal(list, expected, bytes);
}

#define CHECK(a, count, restart, ...) \
    check(a, count, restart, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static void strips_keep_their_neighbours(void **state) {
    (void)state;
    assembler a = {.type = PRIM_TRIANGLE_STRIP_ADJACENCY, .adjacency = true};
    CHECK(a, 7, 0, 0, 1, 2, 5, 4, 3);
    CHECK(a, 10, 0, 0, 1, 2, 6, 4, 3, 2, 5, 6, 8, 4, 0, 4, 2, 6, 9, 8, 7);
    CHECK(a, 12, 6, 0, 1, 2, 5, 4, 3, 6, 7, 8, 11, 10, 9);
    a.guest_last = a.host_last = true;
    CHECK(a, 12, 0, 0, 1, 2, 6, 4, 3, 4, 0, 2, 5, 6, 8, 4, 2, 6, 10, 8, 7, 8, 4, 6, 9, 10, 11);
    a.type = PRIM_LINE_STRIP_ADJACENCY;
    CHECK(a, 5, 0, 0, 1, 2, 3, 1, 2, 3, 4);
    a.adjacency = false;
    CHECK(a, 5, 0, 1, 2, 2, 3);
}

static void incomplete_patches_are_dropped(void **state) {
    (void)state;
    assembler a = {.type = PRIM_PATCH, .patch_vertices = 4};
    CHECK(a, 11, 6, 0, 1, 2, 3, 6, 7, 8, 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strips_keep_their_neighbours),
        cmocka_unit_test(incomplete_patches_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
