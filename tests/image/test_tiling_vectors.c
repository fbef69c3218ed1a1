/* Checks surface layout against a table of addresses computed by AMD's AddrLib. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "runtime/image/surface.h"

enum column {
    MODE,
    DIMENSIONS,
    BYTES,
    WIDTH,
    HEIGHT,
    SLICES,
    LEVELS,
    SIZE,
    LEVEL,
    X,
    Y,
    SLICE,
    OFFSET,
    COLUMNS,
};

static void check_row(char *line, unsigned number) {
    uint64_t row[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        row[i] = strtoull(line, &line, 10);

    const struct surface_shape shape = {
        .width = row[WIDTH],
        .height = row[HEIGHT],
        .swizzle_mode = row[MODE],
        .element_bytes = row[BYTES],
        .levels = row[LEVELS],
        .volume = row[DIMENSIONS] == 3,
    };
    struct surface surface;
    if (!surface_init(&surface, &shape))
        fail_msg("line %u: the shape was refused", number);
    const uint64_t size = surface_size(&surface, row[SLICES]);
    const uint64_t offset = surface_offset(&surface, row[LEVEL], row[X], row[Y], row[SLICE], 0);
    if (size != row[SIZE] || offset != row[OFFSET])
        fail_msg("line %u: size %" PRIu64 ", offset %" PRIu64, number, size, offset);
}

static void every_vector_holds(void **state) {
    FILE *table = *state;
    char line[256];
    unsigned number = 1;
    assert_non_null(fgets(line, sizeof line, table));
    while (fgets(line, sizeof line, table) != NULL)
        check_row(line, ++number);
    assert_true(number > 1);
    print_message("%u vectors\n", number - 1);
}

int main(void) {
    FILE *table = fopen(VECTORS, "r");
    if (table == NULL) {
        puts("skipped: there is no table of tiling vectors");
        return 77;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(every_vector_holds, table)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    (void)fclose(table);
    return failures;
}
