/* Instructions and control flow that the random programs leave out. */
#include "tests/recompiler/kernel.h"

enum program {
    SUBVECTOR_LOOP,
    USE_GDS,
    READ_CLOCKS,
    LOAD_TO_LDS,
    FIBONACCI,
    END_BEFORE_BARRIER,
    WATERFALL,
    ASK_DEBUGGER,
    TRAP,
    RETURN_FROM_TRAP,
    WAIT_FOR_GROUPS,
    JUMP_NEAR_DATA,
    JUMP_NEAR_BAD_CODE,
};

static uint64_t run_kernel(guest *g, launch work) {
    uint64_t output = dispatch(g, work);
    run(g);
    return output;
}

static void a_subvector_loop_runs_each_half(void **state) {
    uint64_t output = run_kernel(*state, (launch){SUBVECTOR_LOOP, 64, .wave64 = true});
    expect_ramp(*state, output, 32, 1, 0);
    expect_ramp(*state, output + 128, 32, 2, 0);
}

static void gds_takes_atomics_and_ordered_counts(void **state) {
    uint64_t output = run_kernel(*state, (launch){USE_GDS, .threads = 32});
    expect_ramp(*state, output, 32, 164 << 16 | 171, 0);
}

static void waves_know_their_number_and_the_time(void **state) {
    uint64_t output = run_kernel(*state, (launch){READ_CLOCKS, .threads = 96});
    for (uint32_t wave = 0; wave < 3; wave++)
        expect_ramp(*state, output + 128ull * wave, 32, 200 + wave, 0);
}

static uint64_t upload_ramp(guest *g, uint32_t first) {
    uint32_t words[32];
    for (uint32_t i = 0; i < 32; i++)
        words[i] = first + i;
    return upload(g, words, sizeof words);
}

static void a_buffer_load_can_go_to_lds(void **state) {
    guest *g = *state;
    launch work = {LOAD_TO_LDS, 32, .input = upload_ramp(g, 500), .lds_bytes = 512};
    expect_ramp(g, run_kernel(g, work), 32, 531, UINT32_MAX);
}

static void a_function_may_call_itself(void **state) {
    uint64_t output = run_kernel(*state, (launch){FIBONACCI, 32, .arguments = {12}});
    expect_ramp(*state, output, 32, 144, 1);
}

static void waves_of_the_largest_group_may_end_before_a_barrier(void **state) {
    uint64_t output = run_kernel(*state, (launch){END_BEFORE_BARRIER, 1024, .lds_bytes = 65536});
    for (uint32_t first = 0; first < 1024; first += 64) {
        expect_ramp(*state, output + 4ull * first, 32, 1023 - first, UINT32_MAX);
        expect_ramp(*state, output + 4ull * first + 128, 32, 0, 0);
    }
}

static void a_waterfall_gives_each_lane_its_descriptor(void **state) {
    guest *g = *state;
    uint32_t input[64 + 3 * 4] = {0};
    for (uint32_t lane = 0; lane < 32; lane++)
        input[lane] = lane % 3;
    for (uint32_t i = 0; i < 3; i++) {
        uint64_t buffer = upload_ramp(g, 1000 * i);
        const uint32_t descriptor[] = {ADDRESS(buffer), 128, 0x31016fac};
        for (uint32_t word = 0; word < 4; word++)
            input[64 + 4 * i + word] = descriptor[word];
    }
    uint64_t output =
        run_kernel(g, (launch){WATERFALL, 32, .input = upload(g, input, sizeof input)});
    for (uint32_t lane = 0; lane < 32; lane++)
        assert_int_equal(peek(g, output + 4ull * lane), lane % 3 * 1000 + lane);
}

static void no_debugger_is_attached(void **state) {
    expect_ramp(*state, run_kernel(*state, (launch){ASK_DEBUGGER, .threads = 32}), 32, 2, 0);
}

static void a_trap_is_a_fault(void **state) {
    dispatch(*state, (launch){TRAP, .threads = 32});
    RUN_FAILS(*state, AGATE_GUEST_FAULT, "s_trap");
}

static void a_trap_handlers_opcode_is_refused_by_name(void **state) {
    dispatch(*state, (launch){RETURN_FROM_TRAP, .threads = 32});
    RUN_FAILS(*state, AGATE_GUEST_FAULT, "s_rfe_b64", "no meaning");
}

static void global_wave_sync_is_refused_by_name(void **state) {
    dispatch(*state, (launch){WAIT_FOR_GROUPS, .threads = 32});
    RUN_FAILS(*state, AGATE_GUEST_FAULT, "ds_gws_barrier");
}

static void data_among_jump_targets_faults_only_when_it_runs(void **state) {
    guest *g = *state;
    expect_ramp(g, run_kernel(g, (launch){JUMP_NEAR_DATA, .threads = 32}), 32, 7, 0);
    dispatch(g, (launch){JUMP_NEAR_DATA, .threads = 32, .arguments = {8}});
    RUN_FAILS(g, AGATE_GUEST_FAULT, "0xff800000 is no instruction");
}

static void bad_code_among_jump_targets_faults_only_when_it_runs(void **state) {
    guest *g = *state;
    expect_ramp(g, run_kernel(g, (launch){JUMP_NEAR_BAD_CODE, .threads = 32}), 32, 7, 0);
    dispatch(g, (launch){JUMP_NEAR_BAD_CODE, .threads = 32, .arguments = {0x30}});
    RUN_FAILS(g, AGATE_GUEST_FAULT, "ds_gws_barrier", "is not supported");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(a_subvector_loop_runs_each_half),
        GUEST_TEST(gds_takes_atomics_and_ordered_counts),
        GUEST_TEST(waves_know_their_number_and_the_time),
        GUEST_TEST(a_buffer_load_can_go_to_lds),
        GUEST_TEST(a_function_may_call_itself),
        GUEST_TEST(waves_of_the_largest_group_may_end_before_a_barrier),
        GUEST_TEST(a_waterfall_gives_each_lane_its_descriptor),
        GUEST_TEST(no_debugger_is_attached),
        GUEST_TEST(data_among_jump_targets_faults_only_when_it_runs),
        GUEST_TEST(bad_code_among_jump_targets_faults_only_when_it_runs),
        GUEST_TEST(a_trap_is_a_fault),
        GUEST_TEST(a_trap_handlers_opcode_is_refused_by_name),
        GUEST_TEST(global_wave_sync_is_refused_by_name),
    };
    load_kernels(PROGRAMS);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
