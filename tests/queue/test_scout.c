/* Pipelines that workers build because the command stream shows them coming. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "scene.h"

enum {
    LOOKS = 2000,
    BLEND_FACTOR_INVALID = 31,
};

static agate_stats stats_of(guest *g) {
    agate_stats stats;
    agate_device_stats(g->device, &stats);
    return stats;
}

/* Holds the parser at a wait until `count` pipelines have been built ahead, and then lets it go. */
static void run_when_built(guest *g, uint64_t gate, uint64_t count) {
    uint64_t serial = submit(g, g->queue);
    for (int i = 0; i < LOOKS && stats_of(g).pipelines_ahead < count; i++)
        usleep(10000);
    poke(g, gate, 1);
    finish(g->queue, serial);
    assert_int_equal(stats_of(g).pipelines_ahead, count);
}

/* A draw that has to compile, and a wait for the word that is returned. */
static uint64_t draw_and_wait(guest *g) {
    uint64_t gate = allocate(g, 4);
    draw_box(g, 0, 0, 1, 1, 0, WHITE);
    emit_wait_equal(g, gate, 1);
    return gate;
}

/* Returns the address of the one word that it stores, which is `operand`. */
static uint64_t dispatch(guest *g, uint64_t code, uint32_t operand) {
    uint64_t out = allocate(g, 4);
    emit_shader_write(g, code, out, operand);
    return out;
}

static void later_draws_and_dispatches_find_their_pipelines_built(void **state) {
    guest *g = *state;
    uint32_t texture[8];
    make_texture(g, BLUE, texture);
    bind_pixel_shader(g, SHADER_TEXEL, 8, 0);
    set_registers(g, REG_SPI_SHADER_USER_DATA_PS_0, texture, 8);
    draw_box(g, 3, 0, 4, 1, 0, WHITE);
    agate_command_buffer called = take_buffer(g);

    uint64_t target = bind_scene(g);
    uint64_t gate = draw_and_wait(g);
    SET(g, CB_TARGET_MASK, 9);
    draw_box(g, 1, 0, 2, 1, 0, WHITE);
    SET(g, CB_TARGET_MASK, 0xF);
    VERTICES(g, {2, 0, 0, GREEN}, {3, 0, 0, GREEN}, {2, 1, 0, GREEN});
    draw(g, PRIM_RECTANGLE_LIST, 3);
    uint64_t out = dispatch(g, g->shaders, 77);
    bind_depth(g);
    SET(g, DB_DEPTH_CONTROL,
        field_make(DB_DEPTH_CONTROL__Z_ENABLE, 1) |
            field_make(DB_DEPTH_CONTROL__ZFUNC, VK_COMPARE_OP_ALWAYS));
    EMIT(g, INDIRECT_BUFFER, ADDRESS(called.address), called.dwords);
    run_when_built(g, gate, 4);
    assert_int_equal(stats_of(g).pipelines, 5);
    assert_int_equal(peek(g, out), 77);
    EXPECT_ROWS(g, target, "wrgb....");
}

/* Stream-out sends the draw through the pre-pass: one compute and one graphics pipeline. */
static void the_pre_pass_finds_its_pipelines_built(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    uint64_t gate = draw_and_wait(g);
    SET(g, VGT_STRMOUT_CONFIG, 1);
    draw_box(g, 1, 0, 2, 1, 0, GREEN);
    run_when_built(g, gate, 2);
    assert_int_equal(stats_of(g).pipelines, 3);
    EXPECT_ROWS(g, target, "wg......");
}

/* The scout takes conditions as met. What it finds behind this one would stop the device. */
static void what_never_runs_cannot_fail(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    uint64_t gate = draw_and_wait(g);
    uint32_t *condition = EMIT(g, COND_EXEC, ADDRESS(allocate(g, 4)), 0, 0);
    uint32_t start = g->count;
    dispatch(g, 0x100000, 0);
    dispatch(g, allocate(g, 4 << 20), 0);
    SET(g, CB_BLEND0_CONTROL, field_make(CB_BLEND0_CONTROL__ENABLE, 1) | BLEND_FACTOR_INVALID);
    draw_box(g, 1, 0, 2, 1, 0, WHITE);
    g->words[g->count++] = 0x12345678;
    condition[4] = g->count - start;
    draw_box(g, 2, 0, 3, 1, 0, GREEN);
    run_when_built(g, gate, 0);
    EXPECT_ROWS(g, target, "w.g.....");
}

static void code_that_changes_after_the_scout_runs_as_changed(void **state) {
    guest *g = *state;
    uint64_t code = allocate(g, 256);
    EMIT(g, DMA_DATA, 0, ADDRESS(g->shaders + 256ull * SHADER_STORE_PRODUCT), ADDRESS(code), 256);
    bind_scene(g);
    uint64_t gate = draw_and_wait(g);
    EMIT(g, DMA_DATA, 0, ADDRESS(g->shaders + 256ull * SHADER_STORE_SUM), ADDRESS(code), 256);
    uint64_t out = dispatch(g, code, 77);
    run_when_built(g, gate, 1);
    assert_int_equal(peek(g, out), 77);
}

static PFN_vkCreateComputePipelines create_pipelines;

/* Only a worker builds a pipeline without the lock. */
static VkResult crash_on_worker(VkDevice device, VkPipelineCache cache, uint32_t count,
                                const VkComputePipelineCreateInfo *infos,
                                const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    if (!device_lock_is_ours())
        raise(SIGABRT);
    return create_pipelines(device, cache, count, infos, allocator, pipelines);
}

/* Its device is abandoned, and keeps the process's crash signals, so it runs alone. */
static void a_crash_on_a_worker_names_the_packet(void **state) {
    (void)state;
    static guest *g;
    g = guest_create((agate_device_options){.catch_crashes = true});
    create_pipelines = g->device->vk.CreateComputePipelines;
    g->device->vk.CreateComputePipelines = crash_on_worker;
    bind_scene(g);
    draw_and_wait(g);
    dispatch(g, g->shaders, 0);
    RUN_FAILS(g, AGATE_HANG, "DISPATCH_DIRECT at", "SIGABRT", "cs shader");
    agate_device_destroy(g->device);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(later_draws_and_dispatches_find_their_pipelines_built),
        GUEST_TEST(the_pre_pass_finds_its_pipelines_built),
        GUEST_TEST(what_never_runs_cannot_fail),
        GUEST_TEST(code_that_changes_after_the_scout_runs_as_changed),
    };
    const struct CMUnitTest crashes[] = {cmocka_unit_test(a_crash_on_a_worker_names_the_packet)};
    if (count < 2 || strcmp(arguments[1], "crash") != 0)
        return cmocka_run_group_tests(tests, NULL, NULL);
    int failed = cmocka_run_group_tests(crashes, NULL, NULL);
    /* The abandoned device's driver may still be compiling, so no exit handler may run. */
    fflush(NULL);
    _exit(failed);
}
