/* The instructions that Agate carries out for a processor that lacks them. They are given to the
 * emulator directly, so that this also tests it on a processor that has them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "hle/process/emulate.h"

static struct _libc_fpstate vectors;
static mcontext_t machine = {.fpregs = &vectors};

static void set_vector(int index, uint64_t low, uint64_t high) {
    memcpy(&vectors._xmm[index], (uint64_t[]){low, high}, sizeof vectors._xmm[index]);
}

static uint64_t low_half(int index) {
    uint64_t low;
    memcpy(&low, &vectors._xmm[index], sizeof low);
    return low;
}

static bool run(const char *bytes, size_t size) {
    static uint8_t code[16];
    machine.gregs[REG_RIP] = (greg_t)memcpy(code, bytes, size);
    bool done = emulate_instruction(&machine);
    assert_int_equal(machine.gregs[REG_RIP], (greg_t)code + (done ? (greg_t)size : 0));
    return done;
}

#define RUN(bytes) run(bytes, sizeof(bytes) - 1)

static void fields_are_extracted(void **state) {
    (void)state;
    set_vector(1, 0xFEDCBA9876543210, 0);
    assert_true(RUN("\x66\x0F\x78\xC1\x1B\x0B")); /* extrq xmm1, 27, 11 */
    assert_int_equal(low_half(1), 0x30ECA86);

    set_vector(9, 0xFEDCBA9876543210, 0);
    set_vector(2, 0xFFFFC4C8, 0);             /* Only six bits of each byte count: 8 bits at 4. */
    assert_true(RUN("\x66\x44\x0F\x79\xCA")); /* extrq xmm9, xmm2 */
    assert_int_equal(low_half(9), 0x21);

    set_vector(1, 0xFEDCBA9876543210, 0);
    assert_true(RUN("\x66\x0F\x78\xC1\x00\x00")); /* A length of zero is 64. */
    assert_int_equal(low_half(1), 0xFEDCBA9876543210);
}

static void fields_are_inserted(void **state) {
    (void)state;
    set_vector(0, UINT64_MAX, 0);
    set_vector(3, 0xFEDCBA9876543210, 0x3808);
    assert_true(RUN("\xF2\x0F\x78\xC3\x10\x0C")); /* insertq xmm0, xmm3, 16, 12 */
    assert_int_equal(low_half(0), 0xFFFFFFFFF3210FFF);
    assert_true(RUN("\xF2\x0F\x79\xC3")); /* insertq xmm0, xmm3: 8 bits at 56 */
    assert_int_equal(low_half(0), 0x10FFFFFFF3210FFF);
}

static void stores_reach_memory(void **state) {
    (void)state;
    static _Alignas(64) uint64_t memory[17];
    memset(memory, 0xEE, sizeof memory);
    set_vector(2, 0x1111111122222222, 0);
    machine.gregs[REG_RBX] = (greg_t)memory;
    machine.gregs[REG_R9] = 2;
    assert_true(RUN("\xF2\x42\x0F\x2B\x54\xCB\xF8")); /* movntsd [rbx + 8 r9 - 8], xmm2 */
    assert_true(RUN("\xF3\x0F\x2B\x13"));             /* movntss [rbx], xmm2 */
    assert_int_equal(memory[0], 0xEEEEEEEE22222222);
    assert_int_equal(memory[1], 0x1111111122222222);

    machine.gregs[REG_RAX] = (greg_t)&memory[10];
    assert_true(RUN("\x0F\x01\xFC")); /* clzero */
    assert_true(memory[7] && !memory[8] && !memory[15] && memory[16]);
}

static void other_instructions_are_left_to_crash(void **state) {
    (void)state;
    assert_true(RUN("\x0F\x01\xFA")); /* monitorx */
    assert_true(RUN("\x0F\x01\xFB")); /* mwaitx */
    assert_false(RUN("\x0F\x0B"));    /* ud2 */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_extracted),
        cmocka_unit_test(fields_are_inserted),
        cmocka_unit_test(stores_reach_memory),
        cmocka_unit_test(other_instructions_are_left_to_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
