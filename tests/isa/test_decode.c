/* What the comparison with LLVM's text cannot see. The words come from llvm-mc. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "agate/recompiler.h"
#include "recompiler/isa/isa.h"

static isa_instruction decode(uint32_t first, uint32_t second) {
    isa_instruction instruction;
    assert_int_equal(isa_decode((uint32_t[]){first, second}, 2, &instruction), ISA_DECODED);
    return instruction;
}

static void implicit_operands_are_explicit(void **state) {
    (void)state;
    assert_int_equal(decode(0x56020702, 0).src[2], ISA_VGPR0 + 1); /* v_fmac_f32 v1, v2, v3 */
    assert_int_equal(decode(0x7da40501, 0).sdst, ISA_EXEC_LO);     /* v_cmpx_eq_u32 v1, v2 */
    assert_int_equal(decode(0xb7850007, 0).src[0], 5);             /* s_addk_i32 s5, 7 */
    /* buffer_atomic_add v1, off, s[4:7], 0, without and with glc */
    assert_int_equal(decode(0xe0c80000, 0x80010100).dst, ISA_NO_OPERAND);
    assert_int_equal(decode(0xe0c84000, 0x80010100).dst, ISA_VGPR0 + 1);
}

static void constants_follow_their_type(void **state) {
    (void)state;
    static const struct {
        unsigned operand;
        isa_type type;
        uint64_t bits;
    } rows[] = {
        {193, ISA_B32, 0xffffffff},
        {193, ISA_B64, UINT64_MAX},
        {192, ISA_F32, 64},
        {242, ISA_F16, 0x3c00},
        {242, ISA_B32, 0x3f800000},
        {242, ISA_B64, 0x3ff0000000000000},
        {255, ISA_B64, 0x80000001},
        {255, ISA_I64, 0xffffffff80000001},
        {255, ISA_F64, 0x8000000100000000},
    };
    const isa_instruction instruction = {.literal = 0x80000001};
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        assert_true(isa_constant(&instruction, rows[i].operand, rows[i].type, &bits));
        assert_int_equal(bits, rows[i].bits);
    }
    assert_false(isa_constant(&instruction, ISA_SCC, ISA_B32, &bits));
}

static void bad_words_are_named(void **state) {
    (void)state;
    isa_instruction instruction;
    const uint32_t needs_literal = 0xbe8003ff;
    const uint32_t reserved_operand = 0xbe8003d1;
    assert_int_equal(isa_decode(&needs_literal, 1, &instruction), ISA_CUT_OFF);
    assert_int_equal(isa_decode(NULL, 0, &instruction), ISA_CUT_OFF);
    assert_int_equal(isa_decode(&reserved_operand, 1, &instruction), ISA_UNKNOWN);
    char text[32];
    assert_int_equal(agate_disassemble((uint32_t[]){0xffffffff}, 1, 32, text, sizeof text), 0);
    assert_string_equal(text, ".long 0xffffffff");
}

static void any_words_stay_inside_the_text_buffer(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (unsigned i = 0; i < 300000; i++) {
        uint32_t words[ISA_MAX_WORDS];
        for (unsigned j = 0; j < ISA_MAX_WORDS; j++) {
            seed = seed * 6364136223846793005u + 1442695040888963407u;
            words[j] = (uint32_t)(seed >> 32);
        }
        char text[129];
        size_t size = 1 + i % 128;
        size_t count = 1 + i % ISA_MAX_WORDS;
        memset(text, '#', sizeof text);
        assert_in_range(agate_disassemble(words, count, 64, text, size), 0, count);
        assert_non_null(memchr(text, 0, size));
        assert_int_equal(text[size], '#');
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(implicit_operands_are_explicit),
        cmocka_unit_test(constants_follow_their_type),
        cmocka_unit_test(bad_words_are_named),
        cmocka_unit_test(any_words_stay_inside_the_text_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
