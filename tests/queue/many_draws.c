/* A frame of draws that each change their user data and one texture, for draw_cost.py to count. */
#include <stdlib.h>
#include <string.h>

#include "scene.h"

enum {
    TEXTURES = 64,
    TEXTURE_SIDE = 128,
    VERTEX_BUFFER_BYTES = 8 << 20,
    TABLE_WORDS = 16,
};

static uint32_t colour_of(long draw) {
    return RED + ((uint32_t)(draw % TEXTURES) << 8);
}

static void move_instances(guest *g, long draw) {
    set_registers(g, REG_SPI_SHADER_USER_DATA_GS_0 + 5, WORDS(float_bits((float)draw)));
}

/* Textures of one texel, whose descriptors are in user data. */
static void emit_small(guest *g, long draws) {
    uint32_t textures[TEXTURES][8];
    for (long i = 0; i < TEXTURES; i++)
        make_texture(g, colour_of(i), textures[i]);
    bind_pixel_shader(g, SHADER_TEXEL, 8, 0);
    for (long i = 0; i < draws; i++) {
        set_registers(g, REG_SPI_SHADER_USER_DATA_PS_0, textures[i % TEXTURES], 8);
        move_instances(g, i);
        EMIT(g, DRAW_INDEX_AUTO, 3, 2);
    }
}

/* As a game draws: with indices, a depth test, a large vertex buffer, and a texture and a sampler
 * from a table in memory. */
static void emit_full(guest *g, long draws) {
    static uint32_t texels[TEXTURE_SIDE * TEXTURE_SIDE];
    uint32_t tables[TEXTURES][TABLE_WORDS] = {0};
    for (long i = 0; i < TEXTURES; i++) {
        for (size_t j = 0; j < sizeof texels / sizeof *texels; j++)
            texels[j] = colour_of(i);
        describe_texture(upload(g, texels, sizeof texels), TEXTURE_SIDE, tables[i]);
    }
    uint64_t table = upload(g, tables, sizeof tables);
    uint64_t indices = upload_words(g, WORDS(0 | 1 << 16, 2));
    /* This lies straight after the three vertices, and their buffer grows to reach its end. */
    VERTICES(g, {0, 0, 0, 0}, {2, 0, 0, 0}, {0, 2, 0, 0});
    allocate(g, VERTEX_BUFFER_BYTES);
    set_registers(g, REG_SPI_SHADER_USER_DATA_GS_0 + 2, WORDS(VERTEX_BUFFER_BYTES / 32));
    bind_depth(g);
    SET(g, DB_DEPTH_CONTROL,
        field_make(DB_DEPTH_CONTROL__Z_ENABLE, 1) |
            field_make(DB_DEPTH_CONTROL__Z_WRITE_ENABLE, 1) |
            field_make(DB_DEPTH_CONTROL__ZFUNC, VK_COMPARE_OP_LESS_OR_EQUAL));
    bind_pixel_shader(g, SHADER_SAMPLE, 2, 0);
    for (long i = 0; i < draws; i++) {
        uint64_t entry = table + (uint64_t)(i % TEXTURES) * sizeof *tables;
        SET(g, SPI_SHADER_USER_DATA_PS_0, ADDRESS(entry));
        move_instances(g, i);
        EMIT(g, DRAW_INDEX_2, 3, ADDRESS(indices), 3, 0);
    }
}

int main(int count, char **arguments) {
    bool full = count == 4 && strcmp(arguments[1], "full") == 0;
    bool small = count == 4 && strcmp(arguments[1], "small") == 0;
    long draws = full || small ? strtol(arguments[2], NULL, 10) : 0;
    long frames = full || small ? strtol(arguments[3], NULL, 10) : 0;
    if (draws < 1 || frames < 1) {
        print_error("usage: many_draws small|full DRAWS FRAMES\n");
        return 2;
    }
    guest *g = guest_create((agate_device_options){.timeout_seconds = 600});
    uint64_t target = bind_scene(g);
    VERTICES(g, {0, 0, 0, 0}, {2, 0, 0, 0}, {0, 2, 0, 0});
    SET(g, VGT_PRIMITIVE_TYPE, PRIM_TRIANGLE_LIST);
    run(g);
    (full ? emit_full : emit_small)(g, draws);
    agate_command_buffer buffer = take_buffer(g);
    agate_submit_info info = {.buffers = &buffer, .buffer_count = 1};
    for (long frame = 0; frame < frames; frame++) {
        uint64_t serial;
        assert_int_equal(agate_submit(g->queue, &info, &serial, NULL), AGATE_OK);
        finish(g->queue, serial);
    }
    assert_int_equal(pixel(g, target, 0, 0), colour_of(draws - 1));
    guest_destroy(g);
    return 0;
}
