/* Guests that fail in known ways, for test_failures.py. Software drivers only.
 *
 * It runs one, records it, and prints the address of the packet that is meant to fail. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/queue/scene.h"
#include "tests/recompiler/kernel.h"

enum program {
    RAMP,
    COUNT,
    LOAD,
    STORE,
    SUM_LIST,
    COUNT_IN_PIXEL
};

enum {
    DISPATCH_WORDS = 5,
    DRAW_WORDS = 3
};

#define WILD_ADDRESS UINT64_C(0x7700001000)

/* Each scenario returns where in the buffer its failing packet starts, in words. */
static uint32_t culprit_dispatch(guest *g, launch work) {
    dispatch(g, work);
    return g->count - DISPATCH_WORDS;
}

static void harmless_work(guest *g, uint32_t pairs) {
    for (uint32_t i = 0; i < pairs; i++) {
        dispatch(g, (launch){.program = RAMP, .threads = 32, .arguments = {i}});
        draw_box(g, (float)(i % 8), 0, (float)(i % 8 + 1), 8, 0, i % 2 ? RED : GREEN);
    }
}

static uint32_t fine(guest *g) {
    harmless_work(g, 3);
    return 0;
}

static uint32_t endless_compute(guest *g) {
    dispatch(g, (launch){.program = COUNT, .threads = 32, .arguments = {10, 2}});
    uint32_t at =
        culprit_dispatch(g, (launch){.program = COUNT, .threads = 32, .arguments = {11, 2}});
    harmless_work(g, 1);
    return at;
}

static uint32_t endless_pixel(guest *g) {
    enum {
        DRAWS = 1000,
        ENDLESS = 617
    };
    uint32_t at = 0;
    bind_pixel_shader(g, SHADER_PIXEL, 2, 0);
    SET(g, SPI_SHADER_PGM_LO_PS, LOW(upload_file(g, PROGRAMS) >> 8) + COUNT_IN_PIXEL);
    VERTICES(g, {0, 0, 0, 0}, {2, 0, 0, 0}, {0, 2, 0, 0});
    for (uint32_t i = 0; i < DRAWS; i++) {
        SET(g, SPI_SHADER_USER_DATA_PS_0, i == ENDLESS ? 11 : 10, 2);
        draw(g, PRIM_TRIANGLE_LIST, 3);
        at = i == ENDLESS ? g->count - DRAW_WORDS : at;
    }
    return at;
}

static uint32_t wild_read(guest *g) {
    return culprit_dispatch(g, (launch){.program = LOAD, .threads = 32, .input = WILD_ADDRESS});
}

static uint32_t wild_write(guest *g) {
    return culprit_dispatch(g, (launch){.program = STORE, .threads = 32, .input = WILD_ADDRESS});
}

/* An empty list: correct work, which lavapipe 26 crashes on without the workaround
 * vary-loop-addresses. */
static uint32_t linked_list(guest *g) {
    harmless_work(g, 70);
    uint64_t head = upload_words(g, WORDS(0, 0));
    uint32_t at = culprit_dispatch(g, (launch){.program = SUM_LIST, .threads = 32, .input = head});
    harmless_work(g, 40);
    return at;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        uint32_t (*build)(guest *g);
    } scenarios[] = {{"fine", fine},
                     {"endless-compute", endless_compute},
                     {"endless-pixel", endless_pixel},
                     {"wild-read", wild_read},
                     {"wild-write", wild_write},
                     {"linked-list", linked_list}};
    for (size_t i = 0; count == 3 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(arguments[1], scenarios[i].name) != 0)
            continue;
        load_kernels(PROGRAMS);
        guest *g = guest_create((agate_device_options){
            .device = "lavapipe", .capture_path = arguments[2], .timeout_seconds = 1});
        bind_scene(g);
        uint32_t at = scenarios[i].build(g);
        agate_command_buffer buffer = take_buffer(g);
        agate_submit_info info = {.buffers = &buffer, .buffer_count = 1};
        uint64_t serial;
        agate_status status = agate_submit(g->queue, &info, &serial, NULL);
        status = status ? status : agate_wait(g->queue, serial, NULL);
        status = status ? status : agate_finish_capture(g->device, NULL);
        const char *report = agate_device_report(g->device);
        printf("{\"packet\": \"0x%" PRIx64 "\", \"report\": %s}\n",
               buffer.address + at * sizeof(uint32_t), report ? report : "null");
        guest_destroy(g);
        fflush(stdout);
        if (status == AGATE_HANG)
            _Exit(AGATE_HANG);
        return (int)status;
    }
    fputs("usage: failure_scenarios NAME FILE.capture\n", stderr);
    return 2;
}
