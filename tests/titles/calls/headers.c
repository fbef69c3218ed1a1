/* Register defaults, and creating, linking and fusing shaders. No code runs, so none is needed. */
#include "../support/shaders.h"
#include "jobs.h"

#define CODE ((const void *)0x10212345600)
#define OTHER_CODE ((const void *)0x200004000)

static uint32_t value_of(const record *records, uint32_t count, uint32_t offset) {
    for (; count && records->offset != offset; count--)
        records++;
    CHECK(count > 0);
    return records->value;
}

static uint32_t sh_value(const shader *program, uint32_t offset) {
    return value_of(program->sh, program->sh_count, offset);
}

static void colour_target_key(const register_defaults *table, uint32_t key_words) {
    static const uint16_t offsets[] = {0x318, 0x31B, 0x31C, 0x31D, 0x31E, 0x31F, 0x321, 0x323,
                                       0x324, 0x325, 0x390, 0x398, 0x3A0, 0x3A8, 0x3B0, 0x3B8};
    uint32_t key = 0;
    while (table->keys[key * key_words] != 0x38E92C91)
        CHECK(++key < table->key_count);
    uint32_t location = table->keys[key * key_words + 1];
    uint32_t slot = key_words == 2 ? location >> 2 : location >> 2 & 0xFF;
    CHECK((location & 3) == 0 && slot < 84);
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        EQUAL(table->groups[0][slot][i].offset, offsets[i]);
}

static void defaults(void) {
    static const record captured[] = {{0x00D, 0x40004000}, {0x082, 0x40004000}, {0x091, 0x40004000},
                                      {0x095, 0x40004000}, {0x1E0, 0x20010001}, {0x202, 0xCC0010}};
    const register_defaults *table = sceAgcGetRegisterDefaults2(8);
    const uint32_t *counts = table->record_counts;
    CHECK(counts[0] == 489 && counts[1] == 159 && counts[2] == 55 && counts[3] == 0);
    EQUAL(table->key_count, 127);
    for (size_t i = 0; i < COUNT_OF(captured); i++)
        EQUAL(value_of(table->groups[0][0], counts[0], captured[i].offset), captured[i].value);
    colour_target_key(table, 3);
    EQUAL(sceAgcGetRegisterDefaults2(13)->key_count, 137);
    CHECK(sceAgcGetRegisterDefaults2Internal(8)->key_count > 0);

    table = sceAgcGetRegisterDefaults();
    CHECK(table->key_count == 137 && !table->groups[3]);
    colour_target_key(table, 2);
}

static void creating(void) {
    shader *made = shader_make(&(shader_facts){.type = SHADER_PIXEL, .code = CODE});
    CHECK(made->code == CODE && !made->user_data && !made->outputs);
    EQUAL(made->specials, made + 1);
    CHECK(sh_value(made, 0x008) == 0x02123456 && sh_value(made, 0x009) == 1);

    /* What the address holds already is an offset into the code. */
    struct {
        shader header;
        record sh[2];
    } file = {{.magic = 0x34333231, .sh = (record *)0x40, .sh_count = 2}, {{0x20C, 2}, {0x20D, 0}}};
    shader bad = file.header;
    SUCCEEDS(sceAgcCreateShader(&made, &file, OTHER_CODE));
    CHECK(made == &file.header && file.sh[0].value == 0x2000042);
    bad.sh_count = 0;
    EQUAL(sceAgcCreateShader(&made, &bad, OTHER_CODE), AGC_ERROR(0x05));
}

static void linking(void) {
    const uint32_t flat = 1 << 22, default_one = 3u << 28;
    const shader *vertex =
        shader_make(&(shader_facts){.type = SHADER_GEOMETRY,
                                    .code = CODE,
                                    .stages = 0x12010,
                                    .ge_cntl = 0x10080,
                                    .semantics = {SEMANTIC(7, 0), SEMANTIC(9, 1)},
                                    .semantic_count = 2});
    const shader *pixel = shader_make(&(shader_facts){.type = SHADER_PIXEL,
                                                      .code = CODE,
                                                      .semantics = {9, 7 | flat, 8 | default_one},
                                                      .semantic_count = 3});
    record cx[34], uc[3], apart[34], uc_apart[3];
    SUCCEEDS(sceAgcLinkShaders(cx, uc, NULL, vertex, pixel, TRIANGLES));
    for (uint32_t i = 0; i < 32; i++) {
        static const uint32_t first[] = {1, 0x400, 0x320};
        EQUAL(cx[i].offset, 0x191 + i);
        EQUAL(cx[i].value, i < 3 ? first[i] : i);
    }
    SUCCEEDS(memcmp(cx + 32, (record[]){{0x2D5, 0x12010}, {0x29B, 2}}, 2 * sizeof *cx));
    SUCCEEDS(memcmp(uc, (record[]){{0x25B, 0x10080}, {0x262, 0}, {0x242, 4}}, sizeof uc));

    SUCCEEDS(sceAgcCreateInterpolantMapping(apart, vertex, pixel));
    SUCCEEDS(sceAgcCreatePrimState(apart + 32, uc_apart, NULL, vertex, TRIANGLES));
    CHECK(memcmp(apart, cx, sizeof cx) == 0 && memcmp(uc_apart, uc, sizeof uc) == 0);
    SUCCEEDS(sceAgcCreateInterpolantMapping_0100(apart, NULL, pixel));
    EQUAL(apart[0].value, 0x20);
    SUCCEEDS(sceAgcUpdatePrimState(cx + 32, uc, LINES));
    CHECK(cx[33].value == 1 && uc[2].value == LINES);
    SUCCEEDS(sceAgcUpdatePrimState(cx + 32, uc, RECTANGLES));
    EQUAL(cx[33].value, 3);
}

static void fusing(void) {
    const shader *front = shader_make(&(shader_facts){
        .type = SHADER_GEOMETRY_FRONT, .code = OTHER_CODE, .resources = {9, USER_SGPRS(6)}});
    const shader *back = shader_make(&(shader_facts){.type = SHADER_GEOMETRY_BACK,
                                                     .code = CODE,
                                                     .resources = {0xC0003, USER_SGPRS(2)},
                                                     .sh = {{0xC8, 0}, {0xC9, 0}}});
    shader fused;
    record scratch[6];
    size_t room[2];
    EQUAL(sceAgcFuseShaderHalves(&fused, back, front, scratch), AGC_ERROR(0x08));
    SUCCEEDS(sceAgcGetFusedShaderSize_0080(room, front, back));
    EQUAL(room[0], sizeof scratch);
    SUCCEEDS(sceAgcFuseShaderHalves_0200(&fused, front, back, scratch));
    CHECK(fused.type == SHADER_GEOMETRY && fused.sh == scratch && sh_value(back, 0xC8) == 0);
    CHECK(sh_value(&fused, 0xC8) == 0x2000040 && sh_value(&fused, 0x88) == 0x02123456);
    SUCCEEDS(sceAgcFuseShaderHalves(&fused, front, back, scratch));
    CHECK(sh_value(&fused, 0x8A) == 0xC0009 && sh_value(&fused, 0x8B) == USER_SGPRS(6));
}

void check_headers(void) {
    uint32_t state[2];
    SUCCEEDS(sceAgcInit_0090(state, 8));
    CHECK(!sceAgcGetIsTrinityMode());
    defaults();
    creating();
    linking();
    fusing();
}
