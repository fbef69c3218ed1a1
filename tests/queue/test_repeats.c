/* A draw reuses the images and ranges of those before it. Whatever changes them must still show. */
#include "scene.h"

enum {
    REPEATS = 3, /* Enough that the last finds everything ready. */
    LONG_BUFFER_BYTES = 1 << 20,
    LARGE_MEMORY_BYTES = 300 << 20,
    VERTEX_BYTES = 32,
    DMA_FROM_DATA = 2u << 29,
};

typedef void writer(guest *g, uint64_t address, uint32_t word);

static void by_packet(guest *g, uint64_t address, uint32_t word) {
    emit_write(g, address, word);
}

static void by_fill(guest *g, uint64_t address, uint32_t word) {
    EMIT(g, DMA_DATA, DMA_FROM_DATA, word, 0, ADDRESS(address), 4);
}

static void by_shader(guest *g, uint64_t address, uint32_t word) {
    emit_shader_write(g, g->shaders + 256ull * SHADER_STORE_SUM, address, word);
}

static void by_cpu(guest *g, uint64_t address, uint32_t word) {
    run(g);
    poke(g, address, word);
}

static writer *const writers[] = {by_packet, by_fill, by_shader, by_cpu};
static const uint32_t colours[] = {GREEN, BLUE, WHITE, RED};

static void draw_pixel(guest *g, uint32_t x) {
    for (int i = 0; i < REPEATS; i++)
        draw_box(g, (float)x, 0, (float)x + 1, 1, 0, WHITE);
}

/* Returns the address of its one texel. */
static uint64_t bind_texture(guest *g, uint32_t colour) {
    uint32_t descriptor[8];
    make_texture(g, colour, descriptor);
    bind_pixel_shader(g, SHADER_TEXEL, 8, 0);
    set_registers(g, REG_SPI_SHADER_USER_DATA_PS_0, descriptor, 8);
    return (uint64_t)descriptor[0] << 8;
}

static void a_texture_follows_its_memory(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    uint64_t texel = bind_texture(g, RED);
    draw_pixel(g, 0);
    for (uint32_t i = 0; i < 4; i++) {
        writers[i](g, texel, colours[i]);
        draw_pixel(g, 1 + i);
    }
    run(g);
    EXPECT_ROWS(g, target, "rgbwr...");
}

static void a_texture_follows_what_is_drawn_to_it(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    uint64_t texel = bind_texture(g, RED);
    draw_pixel(g, 0);
    SET(g, CB_COLOR0_BASE, LOW(texel >> 8));
    bind_pixel_shader(g, SHADER_PIXEL, 4, 0);
    draw_box(g, 0, 0, 1, 1, 0, BLUE);
    SET(g, CB_COLOR0_BASE, LOW(target >> 8));
    bind_pixel_shader(g, SHADER_TEXEL, 8, 0);
    draw_pixel(g, 1);
    run(g);
    EXPECT_ROWS(g, target, "rb......");
}

static void a_texture_follows_its_mapping(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    agate_mapping mapping = {.address = bind_texture(g, RED),
                             .size = AGATE_PAGE_SIZE,
                             .access = AGATE_ACCESS_ALL,
                             .gpu_address_only = true};
    draw_pixel(g, 0);
    run(g);
    assert_int_equal(agate_memory_create(g->device, -1, LARGE_MEMORY_BYTES, &mapping.memory, NULL),
                     AGATE_OK);
    assert_int_equal(agate_map(g->device, &mapping, NULL), AGATE_OK);
    poke(g, mapping.address, GREEN);
    draw_pixel(g, 1);
    run(g);
    /* A mapping of the whole memory moves the page to a larger bank. */
    agate_mapping whole = mapping;
    whole.address = UINT64_C(1) << 40;
    whole.size = LARGE_MEMORY_BYTES;
    assert_int_equal(agate_map(g->device, &whole, NULL), AGATE_OK);
    by_shader(g, whole.address, BLUE);
    draw_pixel(g, 2);
    run(g);
    EXPECT_ROWS(g, target, "rgb.....");
}

static void a_target_keeps_what_is_written_between_draws(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    for (uint32_t i = 0; i < 4; i++) {
        draw_pixel(g, 2 * i);
        writers[i](g, target + 8ull * i, colours[i]);
        draw_pixel(g, 2 * i + 1);
    }
    run(g);
    EXPECT_ROWS(g, target, "gwbwwwrw");
}

/* Each write moves the one point of the buffer a pixel to the right. */
static void a_long_buffer_follows_its_memory(void **state) {
    guest *g = *state;
    uint64_t target = bind_scene(g);
    VERTICES(g, {0.5f, 0.5f, 0, GREEN});
    uint64_t buffer = g->free - VERTEX_BYTES;
    allocate(g, LONG_BUFFER_BYTES);
    set_registers(g, REG_SPI_SHADER_USER_DATA_GS_0 + 2, WORDS(LONG_BUFFER_BYTES / VERTEX_BYTES));
    for (uint32_t i = 0; i <= 4; i++) {
        if (i)
            writers[i - 1](g, buffer, float_bits(((float)i + 0.5f) * 2 / SCENE_SIZE - 1));
        for (int repeat = 0; repeat < REPEATS; repeat++)
            draw(g, PRIM_POINT_LIST, 1);
    }
    run(g);
    EXPECT_ROWS(g, target, "ggggg...");
}

static int mirrored_setup(void **state) {
    *state = guest_create((agate_device_options){
        .validate = AGATE_VALIDATE_CORE | AGATE_VALIDATE_SYNC, .memory = AGATE_MEMORY_MIRROR});
    return 0;
}

#define BOTH_WAYS(test) \
    GUEST_TEST(test), cmocka_unit_test_setup_teardown(test, mirrored_setup, guest_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(a_texture_follows_its_memory),
        BOTH_WAYS(a_texture_follows_what_is_drawn_to_it),
        BOTH_WAYS(a_texture_follows_its_mapping),
        BOTH_WAYS(a_target_keeps_what_is_written_between_draws),
        BOTH_WAYS(a_long_buffer_follows_its_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
