/* The CPU reads and writes a drawn image through its own pointers. */
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "fixture.h"

enum {
    SIDE = 512,
    BYTES = 4 * SIDE * SIDE,
    LAST_WORD = BYTES / 4 - 1,
    FORMAT_32_UINT = 20,
    PAGE_FAULT_WRITE = 2
};

static agate_device *device;
static volatile unsigned faults;

static void on_fault(int number, siginfo_t *signal, void *context) {
    const greg_t code = ((ucontext_t *)context)->uc_mcontext.gregs[REG_ERR];
    (void)number;
    faults++;
    /* NOLINTNEXTLINE(bugprone-signal-handler): the fault is the test's own load or store. */
    if (!agate_resolve_fault(device, (uintptr_t)signal->si_addr, code & PAGE_FAULT_WRITE))
        abort();
}

static volatile uint32_t *map_here(agate_memory *memory) {
    uint8_t *room = mmap(NULL, 2 * BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(room, MAP_FAILED);
    const agate_mapping mapping = {.memory = memory,
                                   .address = align_up((uintptr_t)room, BYTES),
                                   .size = BYTES,
                                   .access = AGATE_ACCESS_ALL};
    assert_int_equal(agate_map(device, &mapping, NULL), AGATE_OK);
    return (void *)(uintptr_t)mapping.address;
}

static agate_memory *start(void **state) {
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    agate_memory *memory;
    device = *state;
    device->options.resolves_faults = true;
    faults = 0;
    assert_int_equal(sigaction(SIGSEGV, &action, NULL), 0);
    assert_int_equal(agate_memory_create(device, -1, BYTES, &memory, NULL), AGATE_OK);
    return memory;
}

static void draw_frame(const volatile uint32_t *words, uint8_t byte) {
    const struct colour_registers target =
        colour_target((uintptr_t)words, SIDE, LAYOUT_32, NUMBER_UINT);
    memory_new_epoch(device);
    host_fill(device, use_colour(device, &target), byte);
    assert_true(memory_finish(device));
}

static void only_a_frame_that_is_read_comes_back(void **state) {
    volatile uint32_t *words = map_here(start(state));
    draw_frame(words, 0x11);
    draw_frame(words, 0x22);
    assert_int_equal(device->read_back_bytes, 0);
    assert_int_equal(words[0], 0x22222222);
    assert_int_equal(words[1024], 0x22222222);
    assert_int_equal(faults, 1);
    assert_int_equal(words[LAST_WORD], 0x22222222);
    draw_frame(words, 0x33);
    assert_int_equal(words[LAST_WORD], 0x33333333);
}

static void a_target_that_is_cleared_by_a_fill_stays_on_the_gpu(void **state) {
    volatile uint32_t *words = map_here(start(state));
    const struct colour_registers target =
        colour_target((uintptr_t)words, SIDE, LAYOUT_32, NUMBER_UINT);
    draw_frame(words, 0x11);
    assert_true(memory_fill(device, (uintptr_t)words, 0x1234, BYTES));
    assert_int_equal(host_texel(device, use_colour(device, &target), 0, 9, 9, 0), 0x1234);
    assert_true(memory_finish(device));
    assert_int_equal(device->read_back_bytes, 0);
    assert_int_equal(words[LAST_WORD], 0x1234);

    draw_frame(words, 0x22);
    assert_true(memory_fill(device, (uintptr_t)words, 0x5678, BYTES - 4));
    assert_true(memory_finish(device));
    assert_int_equal(words[0], 0x5678);
    assert_int_equal(words[LAST_WORD], 0x22222222);
}

static void a_write_keeps_the_rest_of_its_page(void **state) {
    volatile uint32_t *words = map_here(start(state));
    draw_frame(words, 0x11);
    words[0] = 0;
    memory_new_epoch(device);
    const agate_resource image = texture((uintptr_t)words, SIDE, FORMAT_32_UINT, SWIZZLE_64KB_R_X);
    const struct plane *plane = use_texture(device, &image);
    assert_int_equal(host_texel(device, plane, 0, 0, 0, 0), 0);
    assert_int_equal(host_texel(device, plane, 0, 1, 0, 0), 0x11111111);
}

static void aliases_and_new_protections_fault_too(void **state) {
    agate_memory *memory = start(state);
    volatile uint32_t *words = map_here(memory);
    const volatile uint32_t *earlier = map_here(memory);
    draw_frame(words, 0x11);
    assert_int_equal(earlier[7], 0x11111111);
    draw_frame(words, 0x22);
    assert_int_equal(map_here(memory)[7], 0x22222222);
    draw_frame(words, 0x33);
    const uint32_t read_only = AGATE_ACCESS_ALL & ~AGATE_CPU_WRITE;
    assert_int_equal(agate_protect(device, (uintptr_t)words, BYTES, read_only, NULL), AGATE_OK);
    assert_false(agate_resolve_fault(device, (uintptr_t)words, true));
    assert_false(agate_resolve_fault(device, GUEST_BASE, false));
    assert_int_equal(words[7], 0x33333333);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACK_ENDS(only_a_frame_that_is_read_comes_back),
        ON_BOTH_BACK_ENDS(a_target_that_is_cleared_by_a_fill_stays_on_the_gpu),
        ON_BOTH_BACK_ENDS(a_write_keeps_the_rest_of_its_page),
        ON_BOTH_BACK_ENDS(aliases_and_new_protections_fault_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
