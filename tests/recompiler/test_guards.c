/* Which loops get a guard. One that lacks it must be certain to end soon. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "agate/recompiler.h"

/* Scalar operands. The counter is s4, and s5 is user data. */
enum {
    COUNTER = 4,
    UNKNOWN = 5,
    OUTER_COUNTER = 6,
    CODE_WORDS = 16,
};
#define NUMBER(n) ((n) >= 0 ? 128 + (n) : 192 - (n))

/* SOPC's opcodes. */
enum {
    GT_I32 = 2,
    LT_I32 = 4,
    EQ_U32 = 6,
    LG_U32 = 7,
    GE_U32 = 9,
    LT_U32 = 10,
};

#define MOVE(to, from) (0xBE800300u | (to) << 16 | (from))
#define ADD(to, operand) (0x80000000u | (to) << 16 | (operand) << 8 | (to))
#define COMPARE(op, a, b) (0xBF000000u | (op) << 16 | (b) << 8 | (a))
#define BRANCH(words) (0xBF820000u | (uint16_t)(words))
#define BRANCH_IF(words) (0xBF850000u | (uint16_t)(words))
#define WORK 0x3A000004u /* v_xor_b32 v0, s4, v0 */
#define STORE_AND_END 0xE0700000u, 0x80000000u, 0xBF810000u

static bool read_code(void *context, uint64_t address, void *bytes, size_t size) {
    if (address + size > CODE_WORDS * sizeof(uint32_t))
        return false;
    memcpy(bytes, (const char *)context + address, size);
    return true;
}

/* Nothing else in these programs adds with a carry. */
static int count_guards(uint32_t code[CODE_WORDS]) {
    enum {
        HEADER_WORDS = 5,
        OP_ADD_CARRY = 149
    };
    agate_recompile_options options = {
        .state = {.stage = AGATE_STAGE_CS, .group_size = {32}, .pgm_rsrc2 = 8 << 1},
        .guest = {.read = read_code, .context = code}};
    agate_shader *shader;
    agate_recompile_error error;
    if (agate_recompile(&options, &shader, &error))
        fail_msg("%s", error.message);
    const agate_shader_info *info = agate_shader_get_info(shader);
    int guards = 0;
    for (size_t at = HEADER_WORDS; at < info->spirv_words; at += info->spirv[at] >> 16)
        guards += (info->spirv[at] & 0xFFFF) == OP_ADD_CARRY;
    agate_shader_free(shader);
    return guards;
}

static int guards_testing_last(uint32_t start, uint32_t stride, uint32_t stay, uint32_t limit) {
    return count_guards((uint32_t[CODE_WORDS]){MOVE(COUNTER, start), WORK, ADD(COUNTER, stride),
                                               COMPARE(stay, COUNTER, limit), BRANCH_IF(-4),
                                               STORE_AND_END});
}

static int guards_testing_first(uint32_t start, uint32_t stride, uint32_t leave, uint32_t limit) {
    return count_guards((uint32_t[CODE_WORDS]){MOVE(COUNTER, start), COMPARE(leave, COUNTER, limit),
                                               BRANCH_IF(3), WORK, ADD(COUNTER, stride), BRANCH(-5),
                                               STORE_AND_END});
}

static void a_short_count_needs_no_guard(void **state) {
    (void)state;
    assert_int_equal(guards_testing_first(NUMBER(0), NUMBER(1), GE_U32, NUMBER(16)), 0);
    assert_int_equal(guards_testing_first(NUMBER(8), NUMBER(-2), EQ_U32, NUMBER(0)), 0);
    assert_int_equal(guards_testing_last(NUMBER(0), NUMBER(1), LT_U32, NUMBER(64)), 0);
    assert_int_equal(guards_testing_last(NUMBER(-3), NUMBER(1), LT_I32, NUMBER(4)), 0);
    assert_int_equal(guards_testing_last(NUMBER(9), NUMBER(-1), GT_I32, NUMBER(0)), 0);
}

static void any_other_count_has_one(void **state) {
    (void)state;
    assert_int_equal(guards_testing_last(NUMBER(0), NUMBER(2), LG_U32, NUMBER(7)), 1);
    assert_int_equal(guards_testing_first(NUMBER(1), NUMBER(2), EQ_U32, NUMBER(8)), 1);
    assert_int_equal(guards_testing_last(NUMBER(0), NUMBER(1), GT_I32, NUMBER(-1)), 1);
    assert_int_equal(guards_testing_last(NUMBER(0), NUMBER(1), LT_U32, NUMBER(-1)), 1);
    assert_int_equal(guards_testing_last(NUMBER(0), NUMBER(1), LT_U32, UNKNOWN), 1);
    assert_int_equal(guards_testing_last(NUMBER(0), UNKNOWN, LT_U32, NUMBER(4)), 1);
    assert_int_equal(guards_testing_last(UNKNOWN, NUMBER(1), LG_U32, NUMBER(4)), 1);
}

/* Short loops multiply when they nest. */
static void an_outer_loop_has_one(void **state) {
    (void)state;
    uint32_t code[CODE_WORDS] = {MOVE(OUTER_COUNTER, NUMBER(0)),
                                 MOVE(COUNTER, NUMBER(0)),
                                 WORK,
                                 ADD(COUNTER, NUMBER(1)),
                                 COMPARE(LT_U32, COUNTER, NUMBER(3)),
                                 BRANCH_IF(-4),
                                 ADD(OUTER_COUNTER, NUMBER(1)),
                                 COMPARE(LT_U32, OUTER_COUNTER, NUMBER(3)),
                                 BRANCH_IF(-8),
                                 STORE_AND_END};
    assert_int_equal(count_guards(code), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_count_needs_no_guard),
        cmocka_unit_test(any_other_count_has_one),
        cmocka_unit_test(an_outer_loop_has_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
