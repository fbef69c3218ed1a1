/* Shader shapes that users of other translators reported as miscompiled or refused. */
#include <math.h>
#include <string.h>

#include <spirv/unified1/spirv.h>

#include "agate/recompiler.h"
#include "tests/device/layer_age.h"
#include "tests/recompiler/kernel.h"

enum program {
    LOAD_POINTERS,
    ADD_AND_WAIT,
    CHOOSE_BUFFER,
    LOOP_BOUND,
    COUNT_LANES,
    APPEND,
    BRANCH_ON_VCC,
    CALL_TABLE,
    CONVERT_HALVES
};

enum {
    HALVES = 65536,
    MOST_LOADS = 20
};

static void loads_of_one_wave_go_different_ways(void **state) {
    guest *g = *state;
    uint8_t bytes[8192];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * 7 + i / 256);
    uint64_t data = upload(g, bytes, sizeof bytes);
    uint64_t pointers[32];
    for (unsigned lane = 0; lane < 32; lane++)
        pointers[lane] = data + 4080 + lane; /* Every alignment, and across a page boundary. */
    uint64_t output =
        dispatch(g, (launch){LOAD_POINTERS, 32, .input = upload(g, pointers, sizeof pointers)});
    run(g);
    for (unsigned lane = 0; lane < 32; lane++) {
        uint32_t loaded = peek(g, output + 4ull * lane);
        assert_memory_equal(&loaded, bytes + 4080 + lane, 4);
    }
    pointers[13] = 0x7654321000;
    dispatch(g, (launch){LOAD_POINTERS, 32, .input = upload(g, pointers, sizeof pointers)});
    RUN_FAILS(g, AGATE_GUEST_FAULT, "0x7654321000", "global_load_dword");
}

typedef uint32_t load_chain[2 * MOST_LOADS + 3];

static bool read_code(void *code, uint64_t address, void *bytes, size_t size) {
    if (address > sizeof(load_chain) || size > sizeof(load_chain) - address)
        return false;
    memcpy(bytes, (const char *)code + address, size);
    return true;
}

/* The branches and calls in a program of `loads` dependent loads. */
static unsigned count_control_flow(size_t loads) {
    load_chain code = {0};
    const uint32_t load[] = {0xdc348000, 0x007d0000}; /* global_load_dwordx2 v[0:1], v[0:1], off */
    const uint32_t store_and_end[] = {0xdc708000, 0x00000100, 0xbf810000};
    for (size_t i = 0; i < loads; i++)
        memcpy(code + 2 * i, load, sizeof load);
    memcpy(code + 2 * loads, store_and_end, sizeof store_and_end);
    agate_recompile_options options = {
        .state = {.wave_size = 32,
                  .pgm_rsrc2 = field_make(COMPUTE_PGM_RSRC2__USER_SGPR, 2),
                  .group_size = {32, 1, 1}},
        .guest = {.read = read_code, .context = code}};
    agate_shader *shader = NULL;
    agate_recompile_error error;
    assert_int_equal(agate_recompile(&options, &shader, &error), AGATE_RECOMPILE_OK);
    const agate_shader_info *info = agate_shader_get_info(shader);
    unsigned count = 0;
    for (size_t i = 5; i < info->spirv_words; i += info->spirv[i] >> 16) {
        SpvOp op = info->spirv[i] & 0xffff;
        count += op == SpvOpFunctionCall || op == SpvOpBranchConditional || op == SpvOpSwitch;
    }
    agate_shader_free(shader);
    return count;
}

static void a_load_adds_no_branch_or_call(void **state) {
    (void)state;
    assert_int_equal(count_control_flow(MOST_LOADS), count_control_flow(2));
}

static void atomics_are_seen_after_a_barrier(void **state) {
    guest *g = *state;
    uint64_t output =
        dispatch(g, (launch){ADD_AND_WAIT, 256, .input = allocate(g, 4), .arguments = {2}});
    run(g);
    expect_ramp(g, output, 256, 256 << 16 | 512, 0);
}

static void atomics_are_seen_under_gpu_assisted_validation(void **state) {
    (void)state;
    if (validation_layer_is_old("GPU-assisted validation"))
        skip();
    void *g =
        guest_create((agate_device_options){.validate = AGATE_VALIDATE_CORE | AGATE_VALIDATE_GPU});
    atomics_are_seen_after_a_barrier(&g);
    guest_destroy(g);
}

static void a_branch_chooses_the_descriptor(void **state) {
    guest *g = *state;
    agate_mapping fixed = {.address = 0x7770000000,
                           .size = AGATE_PAGE_SIZE,
                           .access = AGATE_ACCESS_ALL,
                           .gpu_address_only = true};
    assert_int_equal(agate_memory_create(g->device, -1, fixed.size, &fixed.memory, NULL), AGATE_OK);
    assert_int_equal(agate_map(g->device, &fixed, NULL), AGATE_OK);
    uint64_t other = allocate(g, 128);
    for (uint32_t i = 0; i < 32; i++) {
        assert_int_equal(
            agate_write(g->device, fixed.address + 4ull * i, &(uint32_t){100 + i}, 4, NULL),
            AGATE_OK);
        poke(g, other + 4ull * i, 500 + i);
    }
    uint64_t outputs[2];
    for (uint32_t loaded = 0; loaded < 2; loaded++)
        outputs[loaded] =
            dispatch(g, (launch){CHOOSE_BUFFER, 32,
                                 .input = upload_words(
                                     g, WORDS(loaded, 0, 0, 0, ADDRESS(other), 128, 0x31016fac))});
    run(g);
    expect_ramp(g, outputs[0], 16, 100, 1);
    expect_ramp(g, outputs[0] + 64, 16, 0, 0);
    expect_ramp(g, outputs[1], 32, 500, 1);
}

static void a_loop_bound_is_loaded_at_a_computed_offset(void **state) {
    guest *g = *state;
    const uint32_t bounds[] = {0, 5, 300};
    for (uint32_t i = 0; i < 3; i++) {
        uint64_t output = dispatch(
            g, (launch){LOOP_BOUND, 32,
                        .input = upload_words(g, WORDS(1 + i, bounds[0], bounds[1], bounds[2]))});
        run(g);
        expect_ramp(g, output, 32, bounds[i] * (bounds[i] - 1) / 2, bounds[i]);
    }
}

static void mbcnt_counts_64_lanes(void **state) {
    guest *g = *state;
    uint64_t output = dispatch(g, (launch){COUNT_LANES, 128, .wave64 = true});
    run(g);
    expect_ramp(g, output, 64, 0, 1);
    expect_ramp(g, output + 256, 64, 0, 1);
}

static void an_append_writes_each_slot_once(void **state) {
    enum {
        THREADS = 200,
        SKIPPED_BITS = 5
    };
    guest *g = *state;
    uint64_t counter = allocate(g, 4);
    uint64_t output = dispatch(g, (launch){APPEND, THREADS, .input = counter,
                                           .arguments = {SKIPPED_BITS}, .wave64 = true});
    run(g);
    assert_int_equal(peek(g, counter), THREADS / 4);
    unsigned seen[THREADS + 1] = {0};
    for (uint32_t slot = 0; slot < THREADS / 4; slot++) {
        assert_in_range(peek(g, output + 4ull * slot), 1, THREADS);
        seen[peek(g, output + 4ull * slot)]++;
    }
    for (uint32_t thread = 0; thread < THREADS; thread++)
        assert_int_equal(seen[thread + 1], !(thread & SKIPPED_BITS));
    expect_ramp(g, output + THREADS, THREADS * 3 / 4, 0, 0);
}

static void one_lane_sets_vcc_for_the_wave(void **state) {
    guest *g = *state;
    uint64_t output = dispatch(g, (launch){BRANCH_ON_VCC, 64, .arguments = {29, 77}});
    run(g);
    expect_ramp(g, output, 32, 1077, 0);
    expect_ramp(g, output + 128, 32, 77, 0);
}

static void calls_go_through_a_table(void **state) {
    guest *g = *state;
    for (uint32_t i = 0; i < 4; i++) {
        uint64_t output =
            dispatch(g, (launch){CALL_TABLE, 32, .input = upload_words(g, WORDS(i / 2)),
                                 .arguments = {!(i % 2)}});
        run(g);
        expect_ramp(g, output, 32, 10 + 10 * i, 1);
    }
    dispatch(g, (launch){CALL_TABLE, 32, .input = upload_words(g, WORDS(2))});
    RUN_FAILS(g, AGATE_GUEST_FAULT, "s_swappc_b64");
}

/* Outside IEEE mode a NaN keeps its payload, signalling or not. */
static uint32_t widen(uint32_t half) {
    int exponent = (int)(half >> 10 & 31);
    uint32_t fraction = half & 0x3ff;
    uint32_t magnitude = exponent == 31 ? 0x7f800000 | fraction << 13
                         : exponent ? float_bits(ldexpf((float)(1024 + fraction), exponent - 25))
                                    : float_bits(ldexpf((float)fraction, -24));
    return half >> 15 << 31 | magnitude;
}

static void every_half_converts_bit_for_bit(void **state) {
    (void)state;
    static uint32_t results[HALVES][4];
    guest *g = guest_create((agate_device_options){.exact = true});
    uint64_t output = dispatch(g, (launch){CONVERT_HALVES, 256, .groups = HALVES / 256});
    run(g);
    assert_int_equal(agate_read(g->device, output, results, sizeof results, NULL), AGATE_OK);
    guest_destroy(g);
    for (uint32_t half = 0; half < HALVES; half++) {
        assert_int_equal(results[half][0], widen(half));
        assert_int_equal(results[half][1], widen(half));
        assert_int_equal(results[half][2], widen(half & 0xff));
        assert_int_equal(results[half][3], widen(half >> 8));
    }
}

/* With an argument it runs only the test that loads through an unmapped address, which is for
 * software drivers. */
int main(int count, char **arguments) {
    (void)arguments;
    const struct CMUnitTest tests[] = {
        GUEST_TEST(loads_of_one_wave_go_different_ways),
        cmocka_unit_test(a_load_adds_no_branch_or_call),
        GUEST_TEST(atomics_are_seen_after_a_barrier),
        GUEST_TEST(a_branch_chooses_the_descriptor),
        GUEST_TEST(a_loop_bound_is_loaded_at_a_computed_offset),
        GUEST_TEST(mbcnt_counts_64_lanes),
        GUEST_TEST(an_append_writes_each_slot_once),
        GUEST_TEST(one_lane_sets_vcc_for_the_wave),
        GUEST_TEST(calls_go_through_a_table),
        cmocka_unit_test(every_half_converts_bit_for_bit),
        cmocka_unit_test(atomics_are_seen_under_gpu_assisted_validation),
    };
    (count > 1 ? cmocka_set_test_filter : cmocka_set_skip_filter)("loads_of_one_wave_*");
    load_kernels(PROGRAMS);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
