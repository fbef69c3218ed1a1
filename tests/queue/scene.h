/* The state for drawing coloured vertices into small linear RGBA8 targets. */
#ifndef AGATE_TESTS_SCENE_H
#define AGATE_TESTS_SCENE_H

#include "guest.h"

enum {
    SCENE_SIZE = 8
};

/* Colours as they lie in memory. */
#define RED 0xFF0000FFu
#define GREEN 0xFF00FF00u
#define BLUE 0xFFFF0000u
#define WHITE 0xFFFFFFFFu

/* x and y are in pixels. */
typedef struct vertex {
    float x, y, z;
    uint32_t colour;
} vertex;

#define VERTICES(g, ...)                            \
    bind_vertices(g, (const vertex[]){__VA_ARGS__}, \
                  sizeof((vertex[]){__VA_ARGS__}) / sizeof(vertex))

/* The same for a program whose user data starts at another register. */
#define VERTICES_IN(g, user_data, ...)                            \
    bind_vertices_in(g, user_data, (const vertex[]){__VA_ARGS__}, \
                     sizeof((vertex[]){__VA_ARGS__}) / sizeof(vertex))

/* Sets everything up, and returns target 0. */
uint64_t bind_scene(guest *g);

/* Returns a new target that is all `colour`. `swap` is COMP_SWAP. */
uint64_t bind_target(guest *g, uint32_t index, uint32_t colour, uint32_t swap);

/* Depth and stencil, both zero. */
void bind_depth(guest *g);

/* It takes `user_words` of user data, and one of the inputs of SPI_PS_INPUT_ENA, or none. */
void bind_pixel_shader(guest *g, enum shader shader, uint32_t user_words, uint32_t input);

/* Makes a linear RGBA8 image of one texel, and its descriptor. */
void make_texture(guest *g, uint32_t colour, uint32_t descriptor[8]);

/* A square, linear image of 8-bit RGBA. */
void describe_texture(uint64_t address, uint32_t side, uint32_t descriptor[8]);

void bind_vertices(guest *g, const vertex *vertices, size_t count);
void bind_vertices_in(guest *g, uint32_t user_data, const vertex *vertices, size_t count);
void draw(guest *g, uint32_t type, uint32_t count);
void draw_box(guest *g, float left, float top, float right, float bottom, float z, uint32_t colour);

uint32_t pixel(guest *g, uint64_t target, uint32_t x, uint32_t y);

/* Each byte may be off by one. */
void expect_near(uint32_t seen, uint32_t expected);

/* Compares the top rows with text: r, g, b, w, or '.' for zero; '?' is not checked. */
#define EXPECT_ROWS(g, target, ...) expect_rows(g, target, (const char *const[]){__VA_ARGS__, NULL})
void expect_rows(guest *g, uint64_t target, const char *const *rows);

#endif
