#include "scene.h"

#define TURN 6.2831853f

static float sine(float radians) {
    return __builtin_sinf(radians);
}

static float cosine(float radians) {
    return __builtin_cosf(radians);
}

/* ---- Meshes ---- */

/* Joins the next `columns` by `rows` vertices into quads. */
static vertex *add_grid(mesh *made, uint32_t columns, uint32_t rows) {
    uint32_t first = made->vertex_count;
    const uint32_t corners[] = {0, 1, columns, 1, columns + 1, columns};
    for (uint32_t row = 0; row + 1 < rows; row++)
        for (uint32_t column = 0; column + 1 < columns; column++)
            for (int i = 0; i < 6; i++)
                made->indices[made->index_count++] =
                    (uint16_t)(first + row * columns + column + corners[i]);
    made->vertex_count += columns * rows;
    return &made->vertices[first];
}

static void make_ring(mesh *made) {
    const uint32_t along = 64, across = 24;
    const float radius = 1.25f, thickness = 0.45f;
    vertex *next = add_grid(made, along + 1, across + 1);
    for (uint32_t j = 0; j <= across; j++) {
        for (uint32_t i = 0; i <= along; i++) {
            float u = (float)i / (float)along, v = (float)j / (float)across;
            float x = cosine(TURN * u), z = sine(TURN * u);
            float out = cosine(TURN * v), up = sine(TURN * v), reach = radius + thickness * out;
            *next++ =
                (vertex){{reach * x, thickness * up, reach * z}, 2 * u, {out * x, up, out * z}, v};
        }
    }
}

static void make_cube(mesh *made) {
    const float half_edge = 0.36f;
    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        float side = face % 2 ? 1 : -1;
        vertex *next = add_grid(made, 2, 2);
        for (int corner = 0; corner < 4; corner++, next++) {
            *next = (vertex){.u = corner & 1 ? 1 : 0, .v = corner & 2 ? 1 : 0};
            next->normal[axis] = side;
            next->position[axis] = side * half_edge;
            next->position[(axis + 1) % 3] = (2 * next->u - 1) * half_edge;
            next->position[(axis + 2) % 3] = (2 * next->v - 1) * half_edge;
        }
    }
}

void scene_mesh(object_name object, mesh *made) {
    made->vertex_count = made->index_count = 0;
    made->instance_count = object == CUBES ? MAX_INSTANCES : 1;
    if (object == RING)
        make_ring(made);
    else if (object == CUBES)
        make_cube(made);
    else
        add_grid(made, POOL_EDGE, POOL_EDGE);
}

/* ---- Textures, which repeat without a seam ---- */

/* Fades from each of three colours to the next, and back to the first at a whole number. */
static uint32_t band(const uint32_t colours[3], float position) {
    float scaled = 3 * (position + 16), share = scaled - (float)(int)scaled;
    uint32_t from = colours[(int)scaled % 3], to = colours[((int)scaled + 1) % 3];
    uint32_t texel = 0xFF000000;
    for (int shift = 0; shift < 24; shift += 8)
        texel |= (uint32_t)((float)(from >> shift & 0xFF) * (1 - share) +
                            (float)(to >> shift & 0xFF) * share)
                 << shift;
    return texel;
}

uint32_t scene_texel(object_name object, uint32_t x, uint32_t y) {
    static const uint32_t colours[OBJECT_COUNT][3] = {[RING] = {0x1C38A8, 0x3C88D8, 0xB8D0E0},
                                                      [CUBES] = {0x80284C, 0xC070A0, 0xE0C8D0},
                                                      [POOL] = {0x785818, 0x886C20, 0x987C30}};
    float u = ((float)x + 0.5f) / TEXTURE_EDGE, v = ((float)y + 0.5f) / TEXTURE_EDGE;
    float wobble = sine(TURN * (2 * u + v)) * 0.3f + sine(TURN * (5 * u - 2 * v)) * 0.1f;
    if (object == RING)
        return band(colours[RING], 4 * v + 2 * u + wobble);
    if (object == CUBES)
        return band(colours[CUBES],
                    6 * __builtin_sqrtf((u - 0.4f) * (u - 0.4f) + (v - 0.55f) * (v - 0.55f)) +
                        wobble / 2);
    float checker = 12 * sine(2 * TURN * u) * sine(2 * TURN * v);
    return band(colours[POOL], (1 + (checker > 1 ? 1 : checker < -1 ? -1 : checker)) / 3);
}

/* ---- Motion ---- */

/* Tilts about x, turns about y, and then moves. */
static void place(float rows[3][4], float tilt, float turn, float x, float y, float z) {
    float st = sine(tilt), ct = cosine(tilt), sy = sine(turn), cy = cosine(turn);
    const float made[3][4] = {
        {cy, sy * st, sy * ct, x}, {0, ct, -st, y}, {-sy, cy * st, cy * ct, z}};
    for (int i = 0; i < 12; i++)
        rows[i / 4][i % 4] = made[i / 4][i % 4];
}

static void normalise(float vector[3]) {
    float length =
        __builtin_sqrtf(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
    for (int i = 0; i < 3; i++)
        vector[i] /= length;
}

static void aim_camera(moment *now, float orbit, float aspect) {
    const float pitch = 0.55f, distance = 9.5f, zoom = 2.9f, near = 1, far = 30, rise = 0.25f;
    float axes[3][4]; /* Its columns point right, up and back at the eye. */
    place(axes, -pitch, orbit, 0, 0, 0);
    for (int i = 0; i < 4; i++) {
        float depth = i < 3 ? -axes[i][2] : distance;
        now->camera[0][i] = i < 3 ? axes[i][0] * zoom / aspect : 0;
        now->camera[1][i] = (i < 3 ? axes[i][1] : rise) * zoom;
        now->camera[2][i] = (i < 3 ? depth : depth - near) * far / (far - near);
        now->camera[3][i] = depth;
    }
    now->light = (lighting){.to_light = {-0.35f, 0.85f, 0.2f}, .ambient = 0.25f, .gloss = 0.45f};
    normalise(now->light.to_light);
    for (int i = 0; i < 3; i++)
        now->light.half_way[i] = now->light.to_light[i] + axes[i][2];
    normalise(now->light.half_way);
}

void scene_at(uint32_t frame, float orbit, float aspect, moment *now) {
    /* Every motion repeats within a minute, which keeps the angles small and exact. */
    float turns = (float)(frame % 3600) / 3600;
    aim_camera(now, 0.5f + orbit, aspect);
    now->pool = (ripple){(float)(frame % 90) / 90, 0.07f, 0.8f, 3.4f};
    place(now->placements[POOL][0], 0, 0, 0, 0, 0);
    place(now->placements[RING][0], 0.95f, TURN * 6 * turns + 0.6f, 0, 0.75f, 0);
    for (int i = 0; i < MAX_INSTANCES; i++) {
        float angle = TURN * ((float)i / MAX_INSTANCES - 3 * turns);
        place(now->placements[CUBES][i], TURN * 12 * turns + (float)i, 2 * angle,
              2.6f * cosine(angle), 0.3f + 0.2f * sine(3 * angle), 2.6f * sine(angle));
    }
}
