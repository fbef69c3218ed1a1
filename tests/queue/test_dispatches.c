/* The grid of a dispatch, and which code it runs. */
#include <stdio.h>
#include <stdlib.h>

#include "guest.h"

enum {
    ROW = 32,
    ROWS = 8,
    WAVE32 = 0x8001,
    PARTIAL = 2,
    FROM_ZERO = 4,
    IN_THREADS = 0x20
};

static void bind_code(guest *g, uint64_t code) {
    SET(g, COMPUTE_PGM_LO, LOW(code >> 8), LOW(code >> 40));
}

/* Returns the buffer that the threads store to. */
static uint64_t bind(guest *g, enum shader shader, uint32_t operand) {
    uint64_t out = allocate(g, sizeof(uint32_t) * ROW * ROWS);
    bind_code(g, g->shaders + 256ull * shader);
    SET(g, COMPUTE_PGM_RSRC1, 1,
        field_make(COMPUTE_PGM_RSRC2__USER_SGPR, 5) | field_make(COMPUTE_PGM_RSRC2__TGID_X_EN, 1) |
            field_make(COMPUTE_PGM_RSRC2__TGID_Y_EN, 1) |
            field_make(COMPUTE_PGM_RSRC2__TIDIG_COMP_CNT, 1));
    SET(g, COMPUTE_NUM_THREAD_X, 8 | 3 << 16, 2 | 1 << 16, 1);
    SET(g, COMPUTE_USER_DATA_0, ADDRESS(out), 4 * ROW * ROWS, 0x31016FAC, operand);
    return out;
}

static void expect_threads(guest *g, uint64_t out, uint32_t left, uint32_t right, uint32_t bottom) {
    for (uint32_t i = 0; i < ROW * ROWS; i++) {
        bool ran = i % ROW >= left && i % ROW < right && i / ROW < bottom;
        assert_int_equal(peek(g, out + 4ull * i), ran ? 1000 + i : 0);
    }
}

static void the_initiator_shapes_the_grid(void **state) {
    guest *g = *state;
    SET(g, COMPUTE_START_X, 1, 0, 0);
    uint64_t whole = bind(g, SHADER_STORE_SUM, 1000);
    EMIT(g, DISPATCH_DIRECT, 3, 2, 1, WAVE32 | FROM_ZERO);
    uint64_t started = bind(g, SHADER_STORE_SUM, 1000);
    EMIT(g, DISPATCH_DIRECT, 3, 2, 1, WAVE32);
    uint64_t partial = bind(g, SHADER_STORE_SUM, 1000);
    EMIT(g, DISPATCH_DIRECT, 3, 2, 1, WAVE32 | FROM_ZERO | PARTIAL);
    uint64_t threads = bind(g, SHADER_STORE_SUM, 1000);
    EMIT(g, DISPATCH_DIRECT, 13, 5, 1, WAVE32 | FROM_ZERO | IN_THREADS);
    uint64_t empty = bind(g, SHADER_STORE_SUM, 1000);
    EMIT(g, DISPATCH_DIRECT, 3, 0, 1, WAVE32 | FROM_ZERO);
    run(g);
    expect_threads(g, whole, 0, 24, 4);
    expect_threads(g, started, 8, 24, 4);
    expect_threads(g, partial, 0, 19, 3);
    expect_threads(g, threads, 0, 13, 5);
    expect_threads(g, empty, 0, 0, 0);
}

static void indirect_arguments_may_come_from_a_shader(void **state) {
    guest *g = *state;
    uint64_t arguments = bind(g, SHADER_STORE_SUM, 0);
    EMIT(g, DISPATCH_DIRECT, 1, 1, 1, WAVE32);
    uint64_t out = bind(g, SHADER_STORE_SUM, 1000);
    *EMIT(g, SET_BASE, 1, ADDRESS(arguments)) |= 2;
    EMIT(g, DISPATCH_INDIRECT, 8, WAVE32);
    run(g);
    expect_threads(g, out, 0, 16, 6);
}

static void new_code_at_an_old_address_is_noticed(void **state) {
    guest *g = *state;
    uint64_t code = allocate(g, 256);
    const enum shader order[] = {SHADER_STORE_SUM, SHADER_STORE_PRODUCT, SHADER_STORE_SUM};
    for (size_t i = 0; i < 3; i++) {
        uint64_t out = bind(g, order[i], 7);
        EMIT(g, DMA_DATA, 0, ADDRESS(g->shaders + 256ull * order[i]), ADDRESS(code), 256);
        bind_code(g, code);
        EMIT(g, DISPATCH_DIRECT, 1, 1, 1, WAVE32);
        run(g);
        assert_int_equal(peek(g, out + 20), order[i] == SHADER_STORE_SUM ? 12 : 35);
    }
    agate_stats stats;
    agate_device_stats(g->device, &stats);
    assert_int_equal(stats.shaders_recompiled, 2);
}

static uint64_t shaders_recompiled(guest *g) {
    agate_stats stats;
    agate_device_stats(g->device, &stats);
    return stats.shaders_recompiled;
}

static uint32_t run_copy_at(guest *g, enum shader shader, uint64_t out, uint64_t code) {
    EMIT(g, DMA_DATA, 0, ADDRESS(g->shaders + 256ull * shader), ADDRESS(code), 256);
    bind_code(g, code);
    EMIT(g, DISPATCH_DIRECT, 1, 1, 1, WAVE32);
    run(g);
    return peek(g, out + 20);
}

static void only_code_that_has_gone_is_forgotten(void **state) {
    enum {
        ROUNDS = 3,
        PLACES = 1100 /* Enough for a collection. */
    };
    guest *g = *state;
    uint64_t out = bind(g, SHADER_STORE_SUM, 7);
    uint64_t code = allocate(g, 256ull * ROUNDS * PLACES);
    assert_int_equal(run_copy_at(g, SHADER_STORE_PRODUCT, out, code), 35);
    for (uint64_t i = 0; i < (uint64_t)ROUNDS * PLACES; i++) {
        EMIT(g, DMA_DATA, 0, ADDRESS(g->shaders), ADDRESS(code + 256 * i), 256);
        bind_code(g, code + 256 * i);
        EMIT(g, DISPATCH_DIRECT, 1, 1, 1, WAVE32);
        if ((i + 1) % PLACES == 0)
            run(g);
    }
    assert_int_equal(run_copy_at(g, SHADER_STORE_SUM, out, code), 12);
    assert_int_equal(shaders_recompiled(g), 2);
    assert_int_equal(run_copy_at(g, SHADER_STORE_PRODUCT, out, code), 35);
    assert_int_equal(shaders_recompiled(g), 3);
}

static void unmapped_code_is_refused(void **state) {
    guest *g = *state;
    bind(g, SHADER_STORE_SUM, 0);
    bind_code(g, 0x7700);
    EMIT(g, DISPATCH_DIRECT, 1, 1, 1, WAVE32);
    RUN_FAILS(g, AGATE_GUEST_FAULT, "DISPATCH_DIRECT", "cs", "0x7700");
}

static void an_oversized_group_is_refused(void **state) {
    guest *g = *state;
    bind(g, SHADER_STORE_SUM, 0);
    SET(g, COMPUTE_NUM_THREAD_X, 1024, 2, 1);
    EMIT(g, DISPATCH_DIRECT, 1, 1, 1, WAVE32);
    RUN_FAILS(g, AGATE_GUEST_FAULT, "1024 x 2 x 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(the_initiator_shapes_the_grid),
        GUEST_TEST(indirect_arguments_may_come_from_a_shader),
        GUEST_TEST(new_code_at_an_old_address_is_noticed),
        GUEST_TEST(only_code_that_has_gone_is_forgotten),
        GUEST_TEST(unmapped_code_is_refused),
        GUEST_TEST(an_oversized_group_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
