/* The sample's scene as plain data: a ring and cubes of agate, half sunk in a rippling pool. It
 * calls no system library, so that a test can draw the same scene by other means. */
#ifndef TITLE_SCENE_H
#define TITLE_SCENE_H

#include <stdint.h>

enum {
    POOL_EDGE = 64, /* Vertices; the compute shader has this number built in. */
    MAX_VERTICES = POOL_EDGE * POOL_EDGE,
    MAX_INSTANCES = 6,
    TEXTURE_EDGE = 256,
};

#define BACKGROUND 0xFF2A1A14u /* Red is the lowest byte, here and in texels. */

typedef enum object_name {
    RING,
    CUBES,
    POOL, /* Drawn last, so that only the depth test keeps it from covering the others. */
    OBJECT_COUNT,
} object_name;

typedef struct vertex {
    float position[3], u, normal[3], v;
} vertex;

typedef struct mesh {
    vertex vertices[MAX_VERTICES]; /* The pool's are left to the compute shader. */
    uint16_t indices[6 * MAX_VERTICES];
    uint32_t vertex_count, index_count, instance_count;
} mesh;

/* The pool spans x and z, with y = height * sin(2 pi (frequency * distance - phase)), and the
 * texture coordinates (x / 2, z / 2). */
typedef struct ripple {
    float phase, height, frequency, half_width;
} ripple;

/* colour = texel * (ambient + normal . to_light) + gloss * (normal . half_way) ^ 64 */
typedef struct lighting {
    float to_light[3], ambient, half_way[3], gloss;
} lighting;

/* Matrices are rows that multiply a column. */
typedef struct moment {
    float camera[4][4];
    float placements[OBJECT_COUNT][MAX_INSTANCES][3][4];
    lighting light;
    ripple pool;
} moment;

void scene_mesh(object_name object, mesh *made);
uint32_t scene_texel(object_name object, uint32_t x, uint32_t y);

/* `orbit` turns the camera about the pool's centre, in radians. */
void scene_at(uint32_t frame, float orbit, float aspect, moment *now);

#endif
