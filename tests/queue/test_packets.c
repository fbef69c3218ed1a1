/* Packets that need no shader. Their words follow AMD's layouts and the console's captures. */
#include "guest.h"

enum {
    CHAIN = 1 << 20,
    CONTEXT_DWORD = 0xA000
};

static uint32_t read_context_register(guest *g, uint32_t reg) {
    uint64_t out = allocate(g, 4);
    EMIT(g, COPY_DATA, 5 << 8, CONTEXT_DWORD + reg - REG_BANK_CONTEXT, 0, ADDRESS(out));
    run(g);
    return peek(g, out);
}

static void registers_last_until_clear_state(void **state) {
    guest *g = *state;
    SET(g, CB_TARGET_MASK, 0x12345678, 0x9ABC);
    EMIT(g, CONTEXT_REG_RMW, REG_CB_TARGET_MASK - REG_BANK_CONTEXT, 0xFF00, 0xAAAAAAAA);
    run(g);
    assert_int_equal(read_context_register(g, REG_CB_TARGET_MASK), 0x1234AA78);
    assert_int_equal(read_context_register(g, REG_CB_SHADER_MASK), 0x9ABC);
    EMIT(g, CLEAR_STATE, 0);
    assert_int_equal(read_context_register(g, REG_CB_TARGET_MASK), 0xFFFFFFFF);
    assert_int_equal(read_context_register(g, REG_PA_SC_VPORT_ZMAX_0 + 30), 0x3F800000);
}

static void register_lists_are_read_when_they_run(void **state) {
    guest *g = *state;
    uint64_t list = upload_words(g, WORDS(0x105, 1, 0x800003FF, 2, 0x10000106, 3));
    emit_write(g, list + 4, 77);
    EMIT(g, LOAD_CONTEXT_REG_INDEX, ADDRESS(list), 0x80000000, 3);
    assert_int_equal(read_context_register(g, REG_CB_BLEND_RED), 77);
    assert_int_equal(read_context_register(g, REG_CB_BLEND_GREEN), 3);
    EMIT(g, LOAD_CONTEXT_REG_INDEX, ADDRESS(list + 12), 0x107, 2);
    assert_int_equal(read_context_register(g, REG_CB_BLEND_ALPHA), 0x10000106);
}

static void calls_return_and_chains_do_not(void **state) {
    guest *g = *state;
    uint64_t out = allocate(g, 16);
    emit_write(g, out, 1);
    agate_command_buffer last = take_buffer(g);
    g->words[g->count++] = PM4_FILLER;
    g->words[g->count++] = 0x80000000;
    EMIT(g, INDIRECT_BUFFER, ADDRESS(last.address), last.dwords | CHAIN);
    emit_write(g, out + 4, 2);
    agate_command_buffer called = take_buffer(g);
    EMIT(g, INDIRECT_BUFFER, ADDRESS(called.address), called.dwords);
    emit_write(g, out + 8, 3);
    run(g);
    assert_int_equal(peek(g, out), 1);
    assert_int_equal(peek(g, out + 4), 0);
    assert_int_equal(peek(g, out + 8), 3);
}

static void conditions_choose_what_runs(void **state) {
    guest *g = *state;
    uint64_t flags = upload_words(g, WORDS(0, 0, 9, 0));
    uint64_t out = allocate(g, 32);
    emit_write(g, out + 16, 10);
    agate_command_buffer then = take_buffer(g);
    emit_write(g, out + 16, 20);
    agate_command_buffer otherwise = take_buffer(g);
    for (uint64_t i = 0; i < 2; i++) {
        EMIT(g, COND_EXEC, ADDRESS(flags + 8 * i), 0, 5);
        emit_write(g, out + 4 * i, 1);
        EMIT(g, SET_PREDICATION, 3 << 16 | 1 << 8, ADDRESS(flags + 8 * i));
        *emit_write(g, out + 8 + 4 * i, 1) |= PM4_PREDICATED;
    }
    /* 9 < 5 is false. */
    EMIT(g, INDIRECT_BUFFER, 2 | 1 << 8, ADDRESS(flags + 8), 0xFF, 0, 5, 0, ADDRESS(then.address),
         then.dwords, ADDRESS(otherwise.address), otherwise.dwords);
    run(g);
    const uint32_t expected[] = {0, 1, 0, 1, 20};
    for (uint64_t i = 0; i < 5; i++)
        assert_int_equal(peek(g, out + 4 * i), expected[i]);
}

static void dma_fills_copies_and_reaches_gds(void **state) {
    guest *g = *state;
    uint64_t a = allocate(g, 64), b = allocate(g, 64);
    EMIT(g, DMA_DATA, 2u << 29, 0x44332211, 0, ADDRESS(a), 16);
    EMIT(g, DMA_DATA, 3u << 29 | 3 << 20, ADDRESS(a + 1), ADDRESS(b), 3);
    EMIT(g, DMA_DATA, 3u << 29 | 2 << 20, ADDRESS(a), ADDRESS(b + 4), 4);
    EMIT(g, DMA_DATA, 1 << 20, ADDRESS(a), 256, 0, 8);
    EMIT(g, DMA_DATA, 1u << 29, 260, 0, ADDRESS(b + 8), 8);
    run(g);
    assert_int_equal(peek64(g, a + 12), 0x44332211);
    assert_int_equal(peek64(g, b), 0x443322);
    assert_int_equal(peek64(g, b + 8), 0x44332211);
}

static void a_release_keeps_its_place_among_other_accesses(void **state) {
    guest *g = *state;
    uint64_t out = allocate(g, 16);
    emit_release(g, out, 5);
    emit_wait_equal(g, out, 5);
    EMIT(g, COPY_DATA, 1 | 5 << 8, ADDRESS(out), ADDRESS(out + 4));
    emit_release(g, out + 8, 6);
    emit_write(g, out + 8, 7);
    run(g);
    assert_int_equal(peek(g, out + 4), 5);
    assert_int_equal(peek(g, out + 8), 7);
}

static void queues_wait_for_each_other_and_for_the_cpu(void **state) {
    guest *g = *state;
    agate_queue *compute;
    assert_int_equal(agate_queue_create(g->device, AGATE_QUEUE_COMPUTE, &compute, NULL), AGATE_OK);
    uint64_t labels = allocate(g, 16);
    emit_release(g, labels, 1);
    emit_wait_equal(g, labels + 4, 2);
    emit_wait_equal(g, labels + 8, 3);
    emit_release(g, labels + 12, 4);
    uint64_t serial = submit(g, g->queue);
    emit_wait_equal(g, labels, 1);
    emit_release(g, labels + 4, 2);
    finish(compute, submit(g, compute));
    assert_int_equal(peek(g, labels + 12), 0);
    poke(g, labels + 8, 3);
    finish(g->queue, serial);
    assert_int_equal(peek(g, labels + 12), 4);
}

struct heard {
    guest *g;
    uint64_t label;
    uint32_t events[4];
    uint32_t count;
};

static void on_interrupt(void *context, uint32_t id) {
    struct heard *heard = context;
    heard->events[heard->count++] = id + peek(heard->g, heard->label + 4ull * id);
}

static void on_done(void *context, agate_status status) {
    struct heard *heard = context;
    heard->events[heard->count++] = 1000 + status;
}

static void interrupts_come_after_their_data(void **state) {
    guest *g = *state;
    struct heard heard = {.g = g, .label = allocate(g, 16)};
    for (uint32_t id = 1; id <= 3; id++)
        EMIT(g, RELEASE_MEM, 0x528, 1u << 29 | (id == 2 ? 3 : 2) << 24,
             ADDRESS(heard.label + 4ull * id), 100 * id, 0, id);
    agate_command_buffer buffer = take_buffer(g);
    agate_submit_info info = {&buffer, 1, on_interrupt, on_done, &heard};
    assert_int_equal(agate_submit(g->queue, &info, NULL, NULL), AGATE_OK);
    finish(g->queue, 1);
    assert_memory_equal(heard.events, ((uint32_t[]){101, 303, 1000, 0}), sizeof heard.events);
}

/* More than the list of results holds. */
static void timestamps_never_go_back(void **state) {
    enum {
        COUNT = 5000
    };
    guest *g = *state;
    uint64_t out = allocate(g, sizeof(uint64_t) * COUNT);
    for (uint64_t i = 0; i < COUNT; i++)
        EMIT(g, RELEASE_MEM, 0x528, 3u << 29, ADDRESS(out + 8 * i), 0, 0, 0);
    run(g);
    assert_true(peek64(g, out) > 0);
    for (uint64_t i = 1; i < COUNT; i++)
        assert_true(peek64(g, out + 8 * i) >= peek64(g, out + 8 * i - 8));
}

static void an_unknown_packet_is_named_with_its_address(void **state) {
    guest *g = *state;
    g->free = 0x200100000;
    EMIT(g, NOP, 0);
    emit(g, 0xEE, WORDS(0));
    RUN_FAILS(g, AGATE_GUEST_FAULT, "0xEE", "200100008");
}

static void a_packet_that_is_cut_off_is_refused(void **state) {
    guest *g = *state;
    emit_write(g, allocate(g, 4), 1);
    g->count--;
    RUN_FAILS(g, AGATE_GUEST_FAULT, "WRITE_DATA", "buffer ends");
}

static void a_wild_address_is_refused(void **state) {
    guest *g = *state;
    emit_release(g, 0x1000, 1);
    RUN_FAILS(g, AGATE_GUEST_FAULT, "RELEASE_MEM", "0x1000");
}

static void a_register_outside_its_bank_is_refused(void **state) {
    guest *g = *state;
    EMIT(g, SET_CONTEXT_REG, 0x3FF, 1, 2);
    RUN_FAILS(g, AGATE_GUEST_FAULT, "SET_CONTEXT_REG", "0x400");
}

static void endless_streams_are_hangs(void **state) {
    (void)state;
    guest *g = guest_create((agate_device_options){.timeout_seconds = 0.2});
    emit_wait_equal(g, allocate(g, 4), 1);
    RUN_FAILS(g, AGATE_HANG, "WAIT_REG_MEM", "== 0x1");
    guest_destroy(g);

    g = guest_create((agate_device_options){.timeout_seconds = 0.2});
    uint64_t own_address = allocate(g, 0);
    EMIT(g, INDIRECT_BUFFER, ADDRESS(own_address), 4 | CHAIN);
    RUN_FAILS(g, AGATE_HANG, "INDIRECT_BUFFER", "has not ended");
    guest_destroy(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(registers_last_until_clear_state),
        GUEST_TEST(register_lists_are_read_when_they_run),
        GUEST_TEST(calls_return_and_chains_do_not),
        GUEST_TEST(conditions_choose_what_runs),
        GUEST_TEST(dma_fills_copies_and_reaches_gds),
        GUEST_TEST(a_release_keeps_its_place_among_other_accesses),
        GUEST_TEST(queues_wait_for_each_other_and_for_the_cpu),
        GUEST_TEST(interrupts_come_after_their_data),
        GUEST_TEST(timestamps_never_go_back),
        GUEST_TEST(an_unknown_packet_is_named_with_its_address),
        GUEST_TEST(a_packet_that_is_cut_off_is_refused),
        GUEST_TEST(a_wild_address_is_refused),
        GUEST_TEST(a_register_outside_its_bank_is_refused),
        cmocka_unit_test(endless_streams_are_hangs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
