/* It leaves a picture drawn by the CPU on the screen: ten-bit red grows with x, and green with y.
 */
#include "../support/gpu.h"
#include "../system/video_out.h"
#include "jobs.h"

enum {
    WIDTH = 200,
    HEIGHT = 130,
};

static int port;
static kernel_handle queue;

static void open_port(void) {
    uint32_t options[16], status[12];
    EQUAL(sceVideoOutSetFlipRate(0x4E100100, 0), VIDEO_ERROR(0x0B));
    port = sceVideoOutOpen(SYSTEM_USER, 0, 0, NULL);
    CHECK(port > 0 && sceVideoOutOpen(SYSTEM_USER, 0, 0, NULL) < 0);
    SUCCEEDS(sceVideoOutInitializeOutputOptions(options));
    EQUAL(sceVideoOutIsOutputSupported(port, 1, options, NULL, 0), 1);
    EQUAL(sceVideoOutIsOutputSupported(port, 15, options, NULL, 0), 0);
    SUCCEEDS(sceVideoOutConfigureOutput(port, 1, options, NULL, 0));
    CHECK(sceVideoOutConfigureOutput(port, 15, options, NULL, 0) < 0);
    SUCCEEDS(sceVideoOutGetOutputStatus(port, status));
    EQUAL(status[2], 3); /* 59.94 Hz. */
    SUCCEEDS(sceVideoOutSetWindowModeMargins(port, 0, 0));
    SUCCEEDS(sceKernelCreateEqueue(&queue, "display"));
}

static int register_as(int set, int first, const display_buffer *buffers, uint64_t format,
                       uint32_t tiling) {
    buffer_attributes how;
    sceVideoOutSetBufferAttribute2(&how, format, tiling, WIDTH, HEIGHT, 0, 0, 0x1234);
    CHECK(how.words[1] == tiling && how.words[3] == WIDTH && how.words[4] == HEIGHT);
    CHECK(how.words[9] == format >> 32 && how.words[10] == 0x1234);
    return sceVideoOutRegisterBuffers2(port, set, first, buffers, 2, &how, 0, NULL);
}

static void register_buffers(void) {
    surface picture = surface_make(WIDTH, HEIGHT);
    for (uint32_t y = 0; y < HEIGHT; y++)
        for (uint32_t x = 0; x < WIDTH; x++)
            *surface_pixel(&picture, x, y) = 4 * x << 20 | 4 * y << 10 | 0x3FF;
    const display_buffer buffers[] = {{.data = picture.memory},
                                      {.data = surface_make(WIDTH, HEIGHT).memory}};
    EQUAL(register_as(0, 0, buffers, 5, DISPLAY_TILED), VIDEO_ERROR(0x03));
    EQUAL(register_as(0, 0, buffers, DISPLAY_BGRA8, 2), VIDEO_ERROR(0x07));
    EQUAL(register_as(0, 15, buffers, DISPLAY_BGRA8, DISPLAY_TILED), VIDEO_ERROR(0x01));
    EQUAL(register_as(0, 0, NULL, DISPLAY_BGRA8, DISPLAY_TILED), VIDEO_ERROR(0x02));
    SUCCEEDS(register_as(0, 0, buffers, DISPLAY_BGRA8, DISPLAY_TILED));
    CHECK(register_as(1, 1, buffers, DISPLAY_RGB10, DISPLAY_LINEAR) < 0);
    SUCCEEDS(register_as(1, 2, buffers, DISPLAY_RGB10, DISPLAY_LINEAR));
    SUCCEEDS(sceVideoOutUnregisterBuffers(port, 1));
    EQUAL(sceVideoOutSubmitFlip(port, 2, FLIP_AT_REFRESH, 0), VIDEO_ERROR(0x0A));
}

static int64_t next_event(int id) {
    kernel_event event;
    int count;
    int64_t data;
    SUCCEEDS(sceKernelWaitEqueue(queue, &event, 1, &count, NULL));
    CHECK(event.filter == -13 && event.user == &port && sceVideoOutGetEventCount(&event) >= 1);
    EQUAL(sceVideoOutGetEventId(&event), id);
    SUCCEEDS(sceVideoOutGetEventData(&event, &data));
    return data;
}

static uint64_t refreshes(void) {
    uint64_t status[5];
    SUCCEEDS(sceVideoOutGetVblankStatus(port, status));
    return status[0];
}

static void pacing(void) {
    SUCCEEDS(sceVideoOutAddVblankEvent(queue, port, &port));
    int64_t first = next_event(1);
    CHECK(next_event(1) > first);
    SUCCEEDS(sceVideoOutDeleteVblankEvent(queue, port));

    uint64_t start = sceKernelGetProcessTime(), before = refreshes();
    SUCCEEDS(sceVideoOutWaitVblank(port));
    CHECK(refreshes() > before);

    /* At every second refresh, four flips span six refreshes. Each keeps its own argument. */
    static const int64_t arguments[] = {-5, 0x7FFF12345678, 0, 9};
    SUCCEEDS(sceVideoOutAddFlipEvent(queue, port, &port));
    SUCCEEDS(sceVideoOutSetFlipRate(port, 1));
    for (int i = 0; i < 4; i++)
        SUCCEEDS(sceVideoOutSubmitFlip(port, i % 2, FLIP_AT_REFRESH, arguments[i]));
    for (int i = 0; i < 4; i++)
        EQUAL(next_event(0), arguments[i]);
    CHECK(refreshes() - before >= 7 && sceKernelGetProcessTime() - start > 5 * 16683);
    SUCCEEDS(sceVideoOutSetFlipRate(port, 0));

    flip_status status;
    SUCCEEDS(sceVideoOutGetFlipStatus(port, &status));
    CHECK(status.count == 4 && status.argument == 9 && status.current_buffer == 1);
    CHECK(status.pending == 0 && sceVideoOutIsFlipPending(port) == 0);
}

/* Buffer 1 is on the screen, so work that waits for it runs only once another has replaced it. */
static void waiting_for_the_screen(void) {
    commands buffer = commands_make(256);
    volatile uint32_t *label = gpu_allocate(4);
    SUCCEEDS(sceAgcDriverWaitUntilSafeForRendering(&buffer.cursor, 32, 0, port, 1));
    commands_signal(&buffer, label, 1);
    sceAgcDcbSetFlip(&buffer, port, 1, FLIP_AT_REFRESH, 11);
    commands_submit(&buffer);
    SUCCEEDS(sceVideoOutWaitVblank(port));
    SUCCEEDS(sceVideoOutWaitVblank(port));
    CHECK(*label == 0 && sceVideoOutIsFlipPending(port) > 0);
    SUCCEEDS(sceVideoOutSubmitFlip(port, -1, FLIP_AT_REFRESH, 10));
    EQUAL(next_event(0), 10);
    EQUAL(next_event(0), 11);
    EQUAL(*label, 1);
}

void check_video(void) {
    open_port();
    register_buffers();
    pacing();
    waiting_for_the_screen();

    buffer_attributes how;
    sceVideoOutSetBufferAttribute2(&how, DISPLAY_BGR10, DISPLAY_TILED, WIDTH, HEIGHT, 0, 0, 0);
    SUCCEEDS(sceVideoOutSubmitChangeBufferAttribute2(port, 0, &how, NULL));
    SUCCEEDS(sceVideoOutDeleteFlipEvent(queue, port));
    SUCCEEDS(sceVideoOutSubmitFlip(port, 0, FLIP_AT_REFRESH, 12));
    EQUAL(sceVideoOutUnregisterBuffers(port, 0), VIDEO_ERROR(0x09));
    SUCCEEDS(sceVideoOutClose(port));
    EQUAL(sceVideoOutWaitVblank(port), VIDEO_ERROR(0x0B));
}
