#include "painter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../sample/scene.h"

#define TURN 6.283185307179586
#define SUBPIXELS 256.0 /* Rasterisers snap vertices to this grid. */
#define EDGE_DOUBT (2 / SUBPIXELS)
#define DEPTH_DOUBT 4e-6

enum {
    U = 3, /* After the normal. */
    V,
    VARYING_COUNT,
};

typedef struct corner {
    double x, y, depth, inverse_w;
    double varyings[VARYING_COUNT];
} corner;

typedef struct canvas {
    painted_pixel *pixels;
    uint32_t width, height;
    moment now;
    object_name object;
    uint32_t texels[TEXTURE_EDGE][TEXTURE_EDGE];
    mesh shape;
    corner corners[MAX_VERTICES];
} canvas;

static vertex pool_vertex(const ripple *pool, uint32_t index) {
    uint32_t column = index % POOL_EDGE, row = index / POOL_EDGE;
    double x = pool->half_width * (2.0 * column / (POOL_EDGE - 1) - 1);
    double z = pool->half_width * (2.0 * row / (POOL_EDGE - 1) - 1);
    double distance = hypot(x, z), angle = TURN * (pool->frequency * distance - pool->phase);
    double slope = pool->height * TURN * pool->frequency * cos(angle);
    return (vertex){{(float)x, (float)(pool->height * sin(angle)), (float)z},
                    (float)(x / 2),
                    {(float)(-slope * x / distance), 1, (float)(-slope * z / distance)},
                    (float)(z / 2)};
}

static double dot(const float row[3], const double column[3]) {
    return row[0] * column[0] + row[1] * column[1] + row[2] * column[2];
}

static corner project(const canvas *on, const vertex *point, uint32_t instance) {
    const double position[3] = {point->position[0], point->position[1], point->position[2]};
    const double normal[3] = {point->normal[0], point->normal[1], point->normal[2]};
    corner made = {.varyings = {[U] = point->u, [V] = point->v}};
    double world[3], clip[4];
    for (int i = 0; i < 3; i++) {
        const float *row = on->now.placements[on->object][instance][i];
        world[i] = dot(row, position) + row[3];
        made.varyings[i] = dot(row, normal);
    }
    for (int i = 0; i < 4; i++)
        clip[i] = dot(on->now.camera[i], world) + on->now.camera[i][3];
    made.inverse_w = 1 / clip[3];
    made.x = (1 + clip[0] / clip[3]) * on->width / 2;
    made.y = (1 - clip[1] / clip[3]) * on->height / 2;
    made.depth = clip[2] / clip[3];
    return made;
}

static double filter(const canvas *on, double u, double v, int channel) {
    double x = u * TEXTURE_EDGE - 0.5, y = v * TEXTURE_EDGE - 0.5, sum = 0;
    for (int i = 0; i < 4; i++) {
        double column = floor(x) + (i & 1), row = floor(y) + (i >> 1);
        uint32_t texel =
            on->texels[(int)row & (TEXTURE_EDGE - 1)][(int)column & (TEXTURE_EDGE - 1)];
        sum += (1 - fabs(x - column)) * (1 - fabs(y - row)) * (texel >> 8 * channel & 0xFF);
    }
    return sum;
}

static void shade(const canvas *on, const corner *const corners[3], const double weights[3],
                  double colour[3]) {
    double varyings[VARYING_COUNT] = {0}, total = 0;
    for (int i = 0; i < 3; i++)
        total += weights[i] * corners[i]->inverse_w;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < VARYING_COUNT; j++)
            varyings[j] += weights[i] * corners[i]->inverse_w / total * corners[i]->varyings[j];
    const lighting *light = &on->now.light;
    double length = hypot(hypot(varyings[0], varyings[1]), varyings[2]);
    double brightness = light->ambient + fmax(dot(light->to_light, varyings) / length, 0);
    double highlight = light->gloss * pow(fmax(dot(light->half_way, varyings) / length, 0), 64);
    for (int i = 0; i < 3; i++)
        colour[i] =
            fmin(filter(on, varyings[U], varyings[V], i) * brightness + 255 * highlight, 255);
}

/* Twice the signed area of the triangle that an edge makes with a point. */
static double area(const corner *from, const corner *to, double x, double y) {
    return (to->x - from->x) * (y - from->y) - (to->y - from->y) * (x - from->x);
}

/* The same from corners on the rasteriser's grid. */
static void shade_snapped(const canvas *on, const corner *const corners[3], double x, double y,
                          double colour[3]) {
    corner snapped[3];
    for (int i = 0; i < 3; i++)
        snapped[i] = (corner){.x = rint(corners[i]->x * SUBPIXELS) / SUBPIXELS,
                              .y = rint(corners[i]->y * SUBPIXELS) / SUBPIXELS};
    double whole = area(&snapped[0], &snapped[1], snapped[2].x, snapped[2].y);
    if (whole == 0)
        return;
    double weights[3];
    for (int i = 0; i < 3; i++)
        weights[i] = area(&snapped[(i + 1) % 3], &snapped[(i + 2) % 3], x, y) / whole;
    shade(on, corners, weights, colour);
}

static void paint_pixel(const canvas *on, const corner *const corners[3], uint32_t x, uint32_t y) {
    double whole = area(corners[0], corners[1], corners[2]->x, corners[2]->y);
    double weights[3], inside = INFINITY, depth = 0, farthest = 0;
    for (int i = 0; i < 3; i++) {
        const corner *from = corners[(i + 1) % 3], *to = corners[(i + 2) % 3];
        weights[i] = area(from, to, x + 0.5, y + 0.5) / whole;
        inside = fmin(inside, weights[i] * fabs(whole) / hypot(to->x - from->x, to->y - from->y));
        depth += weights[i] * corners[i]->depth;
        farthest = fmax(farthest, corners[i]->depth);
    }
    depth = fmin(depth, farthest); /* Just outside a sliver, its plane is far from it. */
    painted_pixel *pixel = &on->pixels[(size_t)y * on->width + x];
    if (!(inside > -EDGE_DOUBT) || depth > pixel->depth + DEPTH_DOUBT)
        return;
    if (inside < EDGE_DOUBT || depth > pixel->depth - DEPTH_DOUBT)
        pixel->doubtful_depth = fmin(pixel->doubtful_depth, depth);
    if (inside >= 0 && depth < pixel->depth) {
        pixel->depth = depth;
        pixel->object = (int)on->object;
        shade(on, corners, weights, pixel->colour);
        memcpy(pixel->snapped_colour, pixel->colour, sizeof pixel->colour);
        shade_snapped(on, corners, x + 0.5, y + 0.5, pixel->snapped_colour);
    }
    pixel->in_doubt = pixel->doubtful_depth <= pixel->depth + DEPTH_DOUBT;
}

/* The whole scene lies between the near and the far plane, so nothing needs clipping. */
static void paint_triangle(const canvas *on, const uint16_t indices[3]) {
    const corner *const corners[3] = {&on->corners[indices[0]], &on->corners[indices[1]],
                                      &on->corners[indices[2]]};
    double left = on->width, top = on->height, right = 0, bottom = 0;
    for (int i = 0; i < 3; i++) {
        left = fmin(left, fmax(corners[i]->x - 1, 0));
        top = fmin(top, fmax(corners[i]->y - 1, 0));
        right = fmax(right, fmin(corners[i]->x + 1, on->width));
        bottom = fmax(bottom, fmin(corners[i]->y + 1, on->height));
    }
    for (uint32_t y = (uint32_t)top; y < (uint32_t)bottom; y++)
        for (uint32_t x = (uint32_t)left; x < (uint32_t)right; x++)
            paint_pixel(on, corners, x, y);
}

static void paint_object(canvas *on) {
    mesh *shape = &on->shape;
    scene_mesh(on->object, shape);
    for (uint32_t i = 0; on->object == POOL && i < shape->vertex_count; i++)
        shape->vertices[i] = pool_vertex(&on->now.pool, i);
    for (uint32_t y = 0; y < TEXTURE_EDGE; y++)
        for (uint32_t x = 0; x < TEXTURE_EDGE; x++)
            on->texels[y][x] = scene_texel(on->object, x, y);
    for (uint32_t instance = 0; instance < shape->instance_count; instance++) {
        for (uint32_t i = 0; i < shape->vertex_count; i++)
            on->corners[i] = project(on, &shape->vertices[i], instance);
        for (uint32_t i = 0; i < shape->index_count; i += 3)
            paint_triangle(on, &shape->indices[i]);
    }
}

painted_pixel *paint_scene(uint32_t frame, uint32_t width, uint32_t height) {
    static canvas on;
    on.pixels = calloc((size_t)width * height, sizeof *on.pixels);
    on.width = width;
    on.height = height;
    if (!on.pixels)
        abort();
    for (size_t i = 0; i < (size_t)width * height; i++)
        on.pixels[i] = (painted_pixel){
            .colour = {BACKGROUND & 0xFF, BACKGROUND >> 8 & 0xFF, BACKGROUND >> 16 & 0xFF},
            .snapped_colour = {BACKGROUND & 0xFF, BACKGROUND >> 8 & 0xFF, BACKGROUND >> 16 & 0xFF},
            .depth = 1,
            .doubtful_depth = INFINITY,
            .object = OBJECT_COUNT};
    scene_at(frame, 0, (float)width / (float)height, &on.now);
    for (on.object = 0; on.object < OBJECT_COUNT; on.object++)
        paint_object(&on);
    return on.pixels;
}
