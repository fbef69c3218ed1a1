/* The disk cache, seen through the counts of what a device compiles. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"

#define CACHE_TEST(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

enum {
    SHADERS = 2,
    PIPELINES = 3
};

static int make_folder(void **state) {
    static char folder[32];
    snprintf(folder, sizeof folder, "cache-XXXXXX");
    *state = mkdtemp(folder);
    return !*state;
}

static glob_t list_files(const char *folder, const char *pattern) {
    char path[64];
    glob_t found;
    snprintf(path, sizeof path, "%s/%s", folder, pattern);
    assert_int_equal(glob(path, 0, NULL, &found), 0);
    return found;
}

static int remove_folder(void **state) {
    glob_t files = list_files(*state, "*");
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    return rmdir(*state);
}

static guest *open_guest(const char *folder) {
    return guest_create((agate_device_options){.cache_folder = folder});
}

/* Draws with a pipeline for each of three write masks, and ends the guest. */
static agate_stats draw_and_close(guest *g) {
    uint64_t target = bind_scene(g);
    for (uint32_t i = 0; i < PIPELINES; i++) {
        SET(g, CB_TARGET_MASK, 8 | 1 << i);
        draw_box(g, (float)i, 0, (float)i + 1, 1, 0, WHITE);
    }
    run(g);
    EXPECT_ROWS(g, target, "rgb.....");
    agate_stats stats;
    agate_device_stats(g->device, &stats);
    guest_destroy(g);
    return stats;
}

static uint64_t recompiled_by_a_run(const char *folder) {
    return draw_and_close(open_guest(folder)).shaders_recompiled;
}

static void a_second_run_recompiles_nothing(void **state) {
    agate_stats first = draw_and_close(open_guest(*state));
    assert_int_equal(first.shaders_recompiled, SHADERS);
    assert_int_equal(first.pipelines, PIPELINES);
    agate_stats second = draw_and_close(open_guest(*state));
    assert_int_equal(second.shaders_recompiled, 0);
    assert_int_equal(second.shaders_loaded, SHADERS);
}

static void workers_build_the_pipelines_that_came_next(void **state) {
    enum {
        LOOKS = 2000
    };
    draw_and_close(open_guest(*state));
    guest *g = open_guest(*state);
    bind_scene(g);
    SET(g, CB_TARGET_MASK, 9);
    draw_box(g, 0, 0, 1, 1, 0, WHITE);
    run(g);
    agate_stats stats = {0};
    for (int i = 0; i < LOOKS && stats.pipelines < PIPELINES; i++) {
        usleep(10000);
        agate_device_stats(g->device, &stats);
    }
    assert_int_equal(stats.pipelines, PIPELINES);
    assert_in_range(stats.pipelines_ahead, PIPELINES - 1, PIPELINES);
    assert_int_equal(draw_and_close(g).pipelines, PIPELINES);
}

/* A byte is changed in the first header, which is what another build's file looks like; in the last
 * pipeline; and in the first module. Then the file is cut short. */
static void a_damaged_cache_is_rebuilt(void **state) {
    static const long places[] = {8, -8, 200, 0};
    recompiled_by_a_run(*state);
    glob_t files = list_files(*state, "*.shaders");
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        FILE *file = fopen(files.gl_pathv[0], "r+b");
        assert_non_null(file);
        if (places[i]) {
            fseek(file, places[i], places[i] < 0 ? SEEK_END : SEEK_SET);
            int byte = fgetc(file);
            fseek(file, -1, SEEK_CUR);
            fputc(~byte, file);
        } else {
            assert_int_equal(ftruncate(fileno(file), 100), 0);
        }
        fclose(file);
        assert_int_equal(recompiled_by_a_run(*state) > 0, places[i] >= 0);
        assert_int_equal(recompiled_by_a_run(*state), 0);
    }
    globfree(&files);
}

/* Each device opens and locks the file for itself, as a process would. */
static void two_devices_share_a_cache(void **state) {
    guest *first = open_guest(*state), *second = open_guest(*state);
    assert_int_equal(draw_and_close(first).shaders_recompiled, SHADERS);
    assert_int_equal(draw_and_close(second).shaders_recompiled, SHADERS);
    assert_int_equal(recompiled_by_a_run(*state), 0);
}

static void other_options_get_other_modules(void **state) {
    recompiled_by_a_run(*state);
    guest *exact = guest_create((agate_device_options){.cache_folder = *state, .exact = true});
    assert_int_equal(draw_and_close(exact).shaders_recompiled, SHADERS);
    assert_int_equal(recompiled_by_a_run(*state), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CACHE_TEST(a_second_run_recompiles_nothing),
        CACHE_TEST(workers_build_the_pipelines_that_came_next),
        CACHE_TEST(a_damaged_cache_is_rebuilt),
        CACHE_TEST(two_devices_share_a_cache),
        CACHE_TEST(other_options_get_other_modules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
