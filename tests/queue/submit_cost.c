/* What a small submit that changes nothing costs, with little and with much memory mirrored. */
#include <stdio.h>
#include <stdlib.h>

#include "guest.h"
#include "runtime/core/device.h"
#include "runtime/memory/memory.h"

#define BULK UINT64_C(0x1000000000)

enum {
    SUBMITS = 2001,
    WAVE32 = 0x8001,
};

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* As if earlier frames had used every page. */
static void mirror(guest *g, uint64_t size) {
    agate_mapping bulk = {
        .address = BULK, .size = size, .access = AGATE_ACCESS_ALL, .gpu_address_only = true};
    assert_int_equal(agate_memory_create(g->device, -1, size, &bulk.memory, NULL), AGATE_OK);
    assert_int_equal(agate_map(g->device, &bulk, NULL), AGATE_OK);
    for (uint64_t at = 0; at < size; at += AGATE_PAGE_SIZE)
        poke(g, BULK + at, 1);
    device_lock(g->device);
    size_t uses = memory_begin_uses(g->device);
    assert_true(memory_use(g->device, BULK, size, false));
    memory_commit_uses(g->device, uses);
    assert_true(memory_finish(g->device));
    device_unlock(g->device);
}

static double median_microseconds(const char *device, uint64_t size) {
    guest *g =
        guest_create((agate_device_options){.device = device, .memory = AGATE_MEMORY_MIRROR});
    mirror(g, size);
    SET(g, COMPUTE_PGM_LO, LOW(g->shaders >> 8), LOW(g->shaders >> 40));
    SET(g, COMPUTE_PGM_RSRC1, 1, field_make(COMPUTE_PGM_RSRC2__USER_SGPR, 5));
    SET(g, COMPUTE_NUM_THREAD_X, 8, 1, 1);
    SET(g, COMPUTE_USER_DATA_0, ADDRESS(BULK), 256, 0x31016FAC, 7);
    EMIT(g, DISPATCH_DIRECT, 1, 1, 1, WAVE32);
    const agate_command_buffer buffer = take_buffer(g);
    const agate_submit_info info = {.buffers = &buffer, .buffer_count = 1};
    uint64_t times[SUBMITS], serial;
    agate_stats before, after;
    for (size_t i = 0; i < SUBMITS; i++) {
        uint64_t start = clock_nanoseconds();
        assert_int_equal(agate_submit(g->queue, &info, &serial, NULL), AGATE_OK);
        finish(g->queue, serial);
        times[i] = clock_nanoseconds() - start;
        agate_device_stats(g->device, i ? &after : &before);
    }
    assert_int_equal(peek(g, BULK + 4), 8);
    qsort(times, SUBMITS, sizeof *times, ascending);
    const uint64_t median = times[SUBMITS / 2];
    printf("%s, %llu MiB mirrored: %.1f us a submit, and %llu more bytes uploaded in all\n",
           agate_device_name(g->device), (unsigned long long)before.uploaded_bytes >> 20,
           (double)median / 1e3,
           (unsigned long long)(after.uploaded_bytes - before.uploaded_bytes));
    guest_destroy(g);
    return (double)median / 1e3;
}

int main(int count, char **arguments) {
    if (count > 2 || (count == 2 && *arguments[1] == '-')) {
        print_error("usage: submit_cost [PART OF A DEVICE'S NAME]\n");
        return 2;
    }
    double little = median_microseconds(arguments[1], UINT64_C(64) << 20);
    printf("ratio %.2f\n", median_microseconds(arguments[1], UINT64_C(8) << 30) / little);
    return 0;
}
