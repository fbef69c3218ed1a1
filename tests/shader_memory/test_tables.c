/* Image descriptors that reach a shader by ways that the prediction must follow, or report. */
#include "tests/recompiler/kernel.h"
#include "tests/shader_memory/probe.h"

enum program {
    INDEX_THROUGH_LDS,
    INDEX_WRITTEN_BY_THE_SHADER,
    SUM_IN_A_LOOP,
    DESCRIPTOR_IN_VECTORS,
    COPY_ENTRY,
    ADDRESS_THROUGH_LDS,
};

/* The entries named hold an image of one texel, 1000 more than their number, and a sampler of their
 * own. The others are null. */
static uint64_t make_heap(guest *g, const uint32_t *entries, size_t count) {
    uint64_t heap = allocate(g, (entries[count - 1] + 1) * sizeof(descriptors));
    for (size_t i = 0; i < count; i++) {
        descriptors entry = {.sampler = {0, (uint32_t)i << 12}};
        texture t = {TYPE_2D, R32_UINT, .side = 1};
        texture_create(g, &t, entry.image);
        poke(g, t.surface.base, 1000 + entries[i]);
        agate_error error;
        assert_int_equal(
            agate_write(g->device, heap + entries[i] * sizeof entry, &entry, sizeof entry, &error),
            AGATE_OK);
    }
    return heap;
}

static void expect_texel(guest *g, enum program program, uint64_t heap, uint32_t argument,
                         uint32_t texel) {
    uint64_t output = dispatch(
        g, (launch){program, 32, .input = heap, .arguments = {argument}, .lds_bytes = 512});
    run(g);
    expect_ramp(g, output, 32, texel, 0);
}

static void an_index_may_reach_far_into_a_heap_with_gaps(void **state) {
    uint64_t heap = make_heap(*state, WORDS(1, 3000, 6000, 9000));
    poke(*state, heap + 2 * sizeof(descriptors), 0x12345678); /* Neither null nor an image. */
    expect_texel(*state, INDEX_THROUGH_LDS, heap, 9000, 10000);
    expect_texel(*state, INDEX_THROUGH_LDS, heap, 1, 1001);
    expect_texel(*state, INDEX_THROUGH_LDS, heap, 5, 0);
}

static void a_shader_may_write_its_own_index(void **state) {
    expect_texel(*state, INDEX_WRITTEN_BY_THE_SHADER, make_heap(*state, WORDS(0, 7)), 7, 1007);
}

static void a_loop_walks_a_table(void **state) {
    expect_texel(*state, SUM_IN_A_LOOP, make_heap(*state, WORDS(0, 1, 2, 3)), 3, 3003);
}

static void a_descriptor_may_come_from_a_vector_load(void **state) {
    uint64_t heap = make_heap(*state, WORDS(0, 2));
    expect_texel(*state, DESCRIPTOR_IN_VECTORS, heap, 2 * sizeof(descriptors), 1002);
}

static void an_earlier_dispatch_may_write_the_table(void **state) {
    uint64_t heap = make_heap(*state, WORDS(0, 5));
    dispatch(*state, (launch){COPY_ENTRY, 16, .input = heap, .arguments = {5}});
    expect_texel(*state, SUM_IN_A_LOOP, heap, 1, 1005);
}

static void a_descriptor_that_was_not_foreseen_is_reported(void **state) {
    uint64_t heap = make_heap(*state, WORDS(0));
    dispatch(*state, (launch){ADDRESS_THROUGH_LDS, 32, .input = heap, .lds_bytes = 512});
    RUN_FAILS(*state, AGATE_GUEST_FAULT, "not foreseen", "image_load");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(an_index_may_reach_far_into_a_heap_with_gaps),
        GUEST_TEST(a_shader_may_write_its_own_index),
        GUEST_TEST(a_loop_walks_a_table),
        GUEST_TEST(a_descriptor_may_come_from_a_vector_load),
        GUEST_TEST(an_earlier_dispatch_may_write_the_table),
        GUEST_TEST(a_descriptor_that_was_not_foreseen_is_reported),
    };
    load_kernels(TABLES);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
