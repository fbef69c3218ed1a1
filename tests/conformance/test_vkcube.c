/* vkcube on RADV over Agate must draw what it draws on the host's driver. Needs an X display. */
#include <setjmp.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xcb/xcb.h>

#include <cmocka.h>

enum {
    CORNER = 100, /* Of vkcube's window. */
    EDGE = 500,
    ATTEMPTS = 8,
    PIXELS = EDGE * EDGE,
    ROUNDING = 2, /* The guest exports colours as halves, and filters round their weights. */
};

/* A window with no background keeps the pixels of a window that closes above it. */
static void open_backdrop(xcb_connection_t *display, const xcb_screen_t *screen,
                          xcb_window_t window) {
    xcb_create_window(display, XCB_COPY_FROM_PARENT, window, screen->root, CORNER, CORNER, EDGE,
                      EDGE, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0, NULL);
    assert_null(xcb_request_check(display, xcb_map_window_checked(display, window)));
}

static xcb_get_image_reply_t *last_frame_of(char *const *command) {
    xcb_connection_t *display = xcb_connect(NULL, NULL);
    assert_int_equal(xcb_connection_has_error(display), 0);
    const xcb_screen_t *screen = xcb_setup_roots_iterator(xcb_get_setup(display)).data;
    xcb_window_t backdrop = xcb_generate_id(display);
    open_backdrop(display, screen, backdrop);

    pid_t program;
    int status;
    assert_int_equal(posix_spawnp(&program, command[0], NULL, NULL, command, environ), 0);
    assert_int_equal(waitpid(program, &status, 0), program);
    assert_int_equal(status, 0);

    xcb_get_image_reply_t *frame =
        xcb_get_image_reply(display,
                            xcb_get_image(display, XCB_IMAGE_FORMAT_Z_PIXMAP, screen->root, CORNER,
                                          CORNER, EDGE, EDGE, ~0u),
                            NULL);
    assert_non_null(frame);
    assert_int_equal(xcb_get_image_data_length(frame), PIXELS * 4);
    assert_null(xcb_request_check(display, xcb_destroy_window_checked(display, backdrop)));
    xcb_disconnect(display);
    return frame;
}

static int distance(const uint8_t *a, const uint8_t *b) {
    int largest = 0;
    for (size_t channel = 0; channel < 3; channel++)
        if (abs(a[channel] - b[channel]) > largest)
            largest = abs(a[channel] - b[channel]);
    return largest;
}

static void the_cube_matches(void **memory_mode) {
    char *direct[] = {"vkcube", "--c", "9", NULL};
    char *translated[] = {
        AGATE_PROGRAM,          "exec",   "--guest", "radv", "--memory", *memory_mode,
        "--validate=core,sync", "vkcube", "--c",     "9",    NULL};
    xcb_get_image_reply_t *actual = last_frame_of(translated);
    size_t cube_pixels = 0, wrong_pixels = PIXELS;
    /* Newer drivers present on a thread, and may drop the last frames when vkcube ends. */
    for (int i = 0; i < ATTEMPTS && wrong_pixels > cube_pixels / 1000; i++) {
        xcb_get_image_reply_t *expected = last_frame_of(direct);
        const uint8_t *want = xcb_get_image_data(expected), *got = xcb_get_image_data(actual);
        cube_pixels = wrong_pixels = 0;
        for (size_t at = 0; at < PIXELS; at++) {
            cube_pixels += distance(want + 4 * at, want) > ROUNDING;
            wrong_pixels += distance(want + 4 * at, got + 4 * at) > ROUNDING;
        }
        free(expected);
    }
    print_message("%zu pixels of cube, %zu beyond rounding\n", cube_pixels, wrong_pixels);
    assert_in_range(cube_pixels, PIXELS / 10, PIXELS / 2);
    /* A vertex that rounds the other way moves a few samples across an edge or a texel. */
    assert_in_range(wrong_pixels, 0, cube_pixels / 1000);
    free(actual);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_cube_matches, "import"),
        cmocka_unit_test_prestate(the_cube_matches, "mirror"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
