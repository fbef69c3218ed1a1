#include "scene.h"

#include <string.h>

enum {
    PITCH_BYTES = 256,
    NGG_PASS_THROUGH_WAVE32 = 0x2412010,
    FORMAT_8_8_8_8 = 10,
    EXPORT_32_ABGR = 9,
    SWIZZLE_64KB_Z_X = 24,
    MAX_VERTICES = 16,
};

uint64_t bind_target(guest *g, uint32_t index, uint32_t colour, uint32_t swap) {
    uint32_t pixels[SCENE_SIZE * PITCH_BYTES / 4];
    for (size_t i = 0; i < sizeof pixels / sizeof *pixels; i++)
        pixels[i] = colour;
    uint64_t target = upload(g, pixels, sizeof pixels);
    uint32_t step = index * REG_COLOR_STRIDE;
    set_registers(g, REG_CB_COLOR0_BASE + step, WORDS(LOW(target >> 8)));
    set_registers(g, REG_CB_COLOR0_INFO + step,
                  WORDS(field_make(CB_COLOR0_INFO__FORMAT, FORMAT_8_8_8_8) |
                        field_make(CB_COLOR0_INFO__COMP_SWAP, swap)));
    set_registers(g, REG_CB_COLOR0_ATTRIB2 + index,
                  WORDS((SCENE_SIZE - 1) << 14 | (SCENE_SIZE - 1)));
    set_registers(g, REG_CB_COLOR0_ATTRIB3 + index,
                  WORDS(field_make(CB_COLOR0_ATTRIB3__RESOURCE_TYPE, 1)));
    return target;
}

void bind_depth(guest *g) {
    uint32_t depth = LOW(allocate(g, 0x10000) >> 8);
    uint32_t stencil = LOW(allocate(g, 0x10000) >> 8);
    SET(g, DB_Z_INFO, 3 | SWIZZLE_64KB_Z_X << 4, 1 | SWIZZLE_64KB_Z_X << 4, depth, stencil, depth,
        stencil);
    SET(g, DB_DEPTH_SIZE_XY, (SCENE_SIZE - 1) << 16 | (SCENE_SIZE - 1));
}

void bind_pixel_shader(guest *g, enum shader shader, uint32_t user_words, uint32_t input) {
    enum {
        CENTRE = 2,
        WAVE32 = 1 << 15
    };
    SET(g, SPI_SHADER_PGM_LO_PS, LOW(g->shaders >> 8) + shader, 0, 1, user_words << 1);
    SET(g, SPI_PS_INPUT_ENA, CENTRE | input, CENTRE | input, 1,
        1 | (shader == SHADER_VOTE ? 0 : WAVE32));
}

void describe_texture(uint64_t address, uint32_t side, uint32_t descriptor[8]) {
    uint32_t last = side - 1;
    memcpy(descriptor,
           (uint32_t[8]){LOW(address >> 8), 56 << 20 | last << 30,
                         1u << 31 | last << 14 | last >> 2, 0x90000FAC},
           8 * sizeof *descriptor);
}

void make_texture(guest *g, uint32_t colour, uint32_t descriptor[8]) {
    describe_texture(upload_words(g, &colour, 1), 1, descriptor);
}

uint64_t bind_scene(guest *g) {
    uint32_t half = float_bits(SCENE_SIZE / 2.0f);
    SET(g, SPI_SHADER_PGM_LO_ES, LOW(g->shaders >> 8) + SHADER_VERTEX, 0);
    SET(g, SPI_SHADER_PGM_RSRC1_GS, 1, 6 << 1 | 3 << 16);
    SET(g, VGT_SHADER_STAGES_EN, NGG_PASS_THROUGH_WAVE32);
    SET(g, VGT_GS_ONCHIP_CNTL, 32 | 32 << 11 | 32u << 22);
    SET(g, SPI_SHADER_POS_FORMAT, 4);
    bind_pixel_shader(g, SHADER_PIXEL, 4, 0);
    SET(g, SPI_SHADER_COL_FORMAT, EXPORT_32_ABGR * 0x11);
    SET(g, CB_TARGET_MASK, 0xF, 0xFF);
    SET(g, CB_COLOR_CONTROL, 0xCC0010);
    SET(g, PA_CL_CLIP_CNTL, 1 << 19, 0, 0x43F);
    SET(g, PA_CL_VPORT_XSCALE, half, half, half, half, float_bits(1), 0);
    SET(g, PA_SU_POINT_SIZE, 0x80008, 0xFFFF0000, 8);
    return bind_target(g, 0, 0, 0);
}

void bind_vertices_in(guest *g, uint32_t user_data, const vertex *vertices, size_t count) {
    float records[MAX_VERTICES][8];
    assert_in_range(count, 1, MAX_VERTICES);
    for (size_t i = 0; i < count; i++) {
        records[i][0] = vertices[i].x * 2 / SCENE_SIZE - 1;
        records[i][1] = vertices[i].y * 2 / SCENE_SIZE - 1;
        records[i][2] = vertices[i].z;
        records[i][3] = 1;
        for (size_t c = 0; c < 4; c++)
            records[i][4 + c] = (float)(vertices[i].colour >> 8 * c & 0xFF) / 255;
    }
    uint64_t buffer = upload(g, records, count * sizeof *records);
    set_registers(
        g, user_data,
        WORDS(LOW(buffer), HIGH(buffer) | sizeof *records << 16, (uint32_t)count, 0x11016FAC));
}

void bind_vertices(guest *g, const vertex *vertices, size_t count) {
    bind_vertices_in(g, REG_SPI_SHADER_USER_DATA_GS_0, vertices, count);
}

void draw(guest *g, uint32_t type, uint32_t count) {
    SET(g, VGT_PRIMITIVE_TYPE, type);
    EMIT(g, DRAW_INDEX_AUTO, count, 2);
}

void draw_box(guest *g, float left, float top, float right, float bottom, float z,
              uint32_t colour) {
    VERTICES(g, {left, top, z, colour}, {right, top, z, colour}, {left, bottom, z, colour},
             {right, bottom, z, colour});
    draw(g, PRIM_TRIANGLE_STRIP, 4);
}

uint32_t pixel(guest *g, uint64_t target, uint32_t x, uint32_t y) {
    return peek(g, target + (uint64_t)y * PITCH_BYTES + x * sizeof(uint32_t));
}

void expect_near(uint32_t seen, uint32_t expected) {
    for (uint32_t shift = 0; shift < 32; shift += 8)
        assert_in_range((seen >> shift & 0xFF) + 1, expected >> shift & 0xFF,
                        (expected >> shift & 0xFF) + 2);
}

void expect_rows(guest *g, uint64_t target, const char *const *rows) {
    static const uint32_t colours[] = {0, RED, GREEN, BLUE, WHITE};
    for (uint32_t y = 0; rows[y]; y++) {
        char seen[SCENE_SIZE + 1] = "########";
        for (uint32_t x = 0; x < SCENE_SIZE; x++) {
            for (size_t i = 0; i < sizeof colours / sizeof *colours; i++)
                if (pixel(g, target, x, y) == colours[i])
                    seen[x] = ".rgbw"[i];
            if (rows[y][x] == '?')
                seen[x] = '?';
        }
        if (strcmp(seen, rows[y]) != 0)
            fail_msg("row %u is %s, not %s", y, seen, rows[y]);
    }
}
