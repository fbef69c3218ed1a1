/* What agate_shader_predict says of ranges, and which draws it turns down. It needs no device. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "agate/recompiler.h"

enum program {
    RAW_BUFFER,
    TWO_BUFFERS,
    POINTERS,
    ATTRIBUTES
};

/* Addresses in the guest, whose memory is one run up to MAPPED. */
enum {
    TABLE = 0x1000,
    FIRST = 0x2000,
    SECOND = 0x3000,
    MAPPED = 0x4000,
};

/* Word 3 of a V#. */
enum {
    RAW = 3 << 28 | 22 << 12 | 07654,
    STRUCTURED = 1 << 28 | 07654,
    R32_FLOAT = 22 << 12,
    R16_UNORM = 7 << 12,
};

static uint8_t memory[MAPPED];
static const uint32_t user_data[AGATE_USER_DATA_WORDS] = {TABLE};

static bool is_mapped(void *context, uint64_t address, uint64_t size, bool write) {
    (void)context;
    (void)write;
    return address <= MAPPED && size <= MAPPED - address;
}

static bool read_guest(void *context, uint64_t address, void *bytes, size_t size) {
    return is_mapped(context, address, size, false) && memcpy(bytes, memory + address, size);
}

static void set_buffer(size_t index, uint32_t address, uint32_t stride, uint32_t records,
                       uint32_t last) {
    memcpy(memory + TABLE + 16 * index, (uint32_t[]){address, stride << 16, records, last}, 16);
}

static agate_recompile_options options_for(enum program program) {
    return (agate_recompile_options){
        .state = {.wave_size = 32, .pgm_rsrc2 = 2 << 1 | 1 << 7, .group_size = {32, 1, 1}},
        .guest = {0x100ull * program, user_data, read_guest, is_mapped, NULL}};
}

static agate_shader *recompile(agate_recompile_options options) {
    agate_shader *shader;
    agate_recompile_error error;
    if (agate_recompile(&options, &shader, &error))
        fail_msg("%s", error.message);
    return shader;
}

typedef struct answer {
    bool fits;
    agate_resource resources[16];
    size_t count;
} answer;

static void collect(void *context, const agate_resource *resource) {
    answer *a = context;
    assert_true(a->count < sizeof a->resources / sizeof *a->resources);
    if (resource->kind != AGATE_RESOURCE_WORD)
        a->resources[a->count++] = *resource;
}

static answer predict(const agate_shader *shader) {
    agate_guest guest = options_for(RAW_BUFFER).guest;
    answer a = {0};
    a.fits = agate_shader_predict(shader, &guest, collect, &a);
    assert_true(a.fits || !a.count);
    return a;
}

/* The only range at that address that is written, or the only one that is not. */
static agate_resource range_at(const answer *a, uint64_t address, bool written) {
    agate_resource found = {0};
    size_t count = 0;
    for (size_t i = 0; i < a->count; i++) {
        const agate_resource *r = &a->resources[i];
        if (r->kind == AGATE_RESOURCE_RANGE && r->address == address && r->written == written) {
            found = *r;
            count++;
        }
    }
    assert_int_equal(count, 1);
    return found;
}

static bool writes_anywhere(const answer *a) {
    for (size_t i = 0; i < a->count; i++)
        if (a->resources[i].kind == AGATE_RESOURCE_ANYWHERE && a->resources[i].written)
            return true;
    return false;
}

static void a_module_follows_its_buffer_while_the_guards_hold(void **state) {
    (void)state;
    set_buffer(0, FIRST, 0, 4096, RAW);
    agate_shader *shader = recompile(options_for(RAW_BUFFER));
    set_buffer(0, SECOND, 0, 512, RAW);
    answer a = predict(shader);
    assert_true(a.fits);
    assert_int_equal(range_at(&a, SECOND, false).size, 32 * 16);
    assert_int_equal(range_at(&a, SECOND, true).size, 31 * 16 + 4);
    assert_int_not_equal(range_at(&a, SECOND, true).slot, AGATE_NO_SLOT);

    static const uint32_t turned_down[][3] = {
        {SECOND + 4, 512, RAW},    /* Less aligned. */
        {SECOND, 496, RAW},        /* Too short for the last thread. */
        {MAPPED - 256, 512, RAW},  /* Not all mapped. */
        {SECOND, 512, STRUCTURED}, /* Checked another way. */
    };
    for (size_t i = 0; i < sizeof turned_down / sizeof *turned_down; i++) {
        set_buffer(0, turned_down[i][0], 0, turned_down[i][1], turned_down[i][2]);
        assert_false(predict(shader).fits);
        agate_shader *variant = recompile(options_for(RAW_BUFFER));
        assert_true(predict(variant).fits);
        agate_shader_free(variant);
    }
    agate_shader_free(shader);
}

static void without_a_draw_the_usual_case_is_guarded(void **state) {
    (void)state;
    agate_recompile_options options = options_for(RAW_BUFFER);
    options.guest.user_data = NULL;
    agate_shader *usual = recompile(options);
    options.assume_nothing = true;
    agate_shader *generic = recompile(options);
    set_buffer(0, FIRST, 0, 4096, RAW);
    assert_true(predict(usual).fits && predict(generic).fits);
    set_buffer(0, FIRST + 1, 0, 7, STRUCTURED);
    assert_false(predict(usual).fits);
    assert_true(predict(generic).fits);
    agate_shader_free(usual);
    agate_shader_free(generic);
}

static void a_phi_predicts_both_arms(void **state) {
    (void)state;
    set_buffer(0, FIRST, 0, 256, RAW);
    set_buffer(1, SECOND, 0, 512, RAW);
    agate_shader *shader = recompile(options_for(TWO_BUFFERS));
    answer a = predict(shader);
    assert_int_equal(range_at(&a, FIRST, true).size, 256);
    assert_int_equal(range_at(&a, SECOND, true).size, 512);
    assert_false(writes_anywhere(&a));
    agate_shader_free(shader);
}

static void a_pointer_in_each_lane_may_lead_anywhere(void **state) {
    (void)state;
    agate_shader *shader = recompile(options_for(POINTERS));
    answer a = predict(shader);
    assert_int_equal(range_at(&a, TABLE, false).size, 32 * 8);
    assert_true(writes_anywhere(&a));
    agate_shader_free(shader);
}

static void attributes_share_a_range_and_pin_their_format(void **state) {
    (void)state;
    set_buffer(0, FIRST, 24, 10, STRUCTURED | R32_FLOAT);
    set_buffer(1, SECOND, 0, 8, RAW);
    agate_shader *shader = recompile(options_for(ATTRIBUTES));
    set_buffer(0, FIRST, 16, 20, STRUCTURED | R32_FLOAT);
    answer a = predict(shader);
    assert_int_equal(range_at(&a, FIRST, false).size, 19 * 16 + 8 + 4);
    set_buffer(0, FIRST, 16, 20, STRUCTURED | R16_UNORM);
    assert_false(predict(shader).fits);
    agate_shader_free(shader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_follows_its_buffer_while_the_guards_hold),
        cmocka_unit_test(without_a_draw_the_usual_case_is_guarded),
        cmocka_unit_test(a_phi_predicts_both_arms),
        cmocka_unit_test(a_pointer_in_each_lane_may_lead_anywhere),
        cmocka_unit_test(attributes_share_a_range_and_pin_their_format),
    };
    FILE *file = fopen(RANGES, "rb");
    if (!file || !fread(memory, 1, TABLE, file))
        return 1;
    fclose(file);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
