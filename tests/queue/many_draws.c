/* A frame of draws that each change their user data and one texture, for draw_cost.py to count. */
#include <stdlib.h>

#include "scene.h"

enum {
    TEXTURES = 64
};

int main(int count, char **arguments) {
    long draws = count == 3 ? strtol(arguments[1], NULL, 10) : 0;
    long frames = count == 3 ? strtol(arguments[2], NULL, 10) : 0;
    if (draws < 1 || frames < 1) {
        print_error("usage: many_draws DRAWS FRAMES\n");
        return 2;
    }
    guest *g = guest_create((agate_device_options){.timeout_seconds = 600});
    uint32_t textures[TEXTURES][8];
    for (uint32_t i = 0; i < TEXTURES; i++)
        make_texture(g, RED + (i << 8), textures[i]);
    uint64_t target = bind_scene(g);
    bind_pixel_shader(g, SHADER_TEXEL, 8, 0);
    VERTICES(g, {0, 0, 0, 0}, {2, 0, 0, 0}, {0, 2, 0, 0});
    SET(g, VGT_PRIMITIVE_TYPE, PRIM_TRIANGLE_LIST);
    run(g);
    for (long i = 0; i < draws; i++) {
        set_registers(g, REG_SPI_SHADER_USER_DATA_PS_0, textures[i % TEXTURES], 8);
        set_registers(g, REG_SPI_SHADER_USER_DATA_GS_0 + 5, WORDS(float_bits((float)i)));
        EMIT(g, DRAW_INDEX_AUTO, 3, 2);
    }
    agate_command_buffer buffer = take_buffer(g);
    agate_submit_info info = {.buffers = &buffer, .buffer_count = 1};
    for (long frame = 0; frame < frames; frame++) {
        uint64_t serial;
        assert_int_equal(agate_submit(g->queue, &info, &serial, NULL), AGATE_OK);
        finish(g->queue, serial);
    }
    assert_int_equal(pixel(g, target, 0, 0), RED + ((uint32_t)(draws - 1) % TEXTURES << 8));
    guest_destroy(g);
    return 0;
}
