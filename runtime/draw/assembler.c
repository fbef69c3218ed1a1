#include "runtime/draw/assembler.h"

#include "runtime/core/array.h"

static const struct primitive_type types[] = {
    [PRIM_POINT_LIST] = {SHAPE_POINTS, VK_PRIMITIVE_TOPOLOGY_POINT_LIST, 1, 1},
    [PRIM_LINE_LIST] = {SHAPE_LINES, VK_PRIMITIVE_TOPOLOGY_LINE_LIST, 2, 2},
    [PRIM_LINE_STRIP] = {SHAPE_LINES, VK_PRIMITIVE_TOPOLOGY_LINE_STRIP, 2, 1},
    [PRIM_TRIANGLE_LIST] = {SHAPE_TRIANGLES, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, 3, 3},
    [PRIM_TRIANGLE_FAN] = {SHAPE_TRIANGLES, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, 3, 1},
    [PRIM_TRIANGLE_STRIP] = {SHAPE_TRIANGLES, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, 3, 1},
    [PRIM_RECTANGLE_2D] = {SHAPE_RECTANGLES, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, 3, 3},
    [PRIM_LINE_LIST_ADJACENCY] = {SHAPE_LINES, NO_TOPOLOGY, 4, 4},
    [PRIM_LINE_STRIP_ADJACENCY] = {SHAPE_LINES, NO_TOPOLOGY, 4, 1},
    [PRIM_TRIANGLE_LIST_ADJACENCY] = {SHAPE_TRIANGLES, NO_TOPOLOGY, 6, 6},
    [PRIM_TRIANGLE_STRIP_ADJACENCY] = {SHAPE_TRIANGLES, NO_TOPOLOGY, 6, 2},
    [PRIM_RECTANGLE_LIST] = {SHAPE_RECTANGLES, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, 3, 3},
    [PRIM_LINE_LOOP] = {SHAPE_LINES, NO_TOPOLOGY, 2, 1},
    [PRIM_QUAD_LIST] = {SHAPE_TRIANGLES, NO_TOPOLOGY, 4, 4},
    [PRIM_QUAD_STRIP] = {SHAPE_TRIANGLES, NO_TOPOLOGY, 4, 2},
    [PRIM_POLYGON] = {SHAPE_TRIANGLES, NO_TOPOLOGY, 3, 1},
};

const struct primitive_type *assembler_type(uint32_t type) {
    return &types[type < COUNT_OF(types) ? type : PRIM_NONE];
}

static uint32_t ago(const assembler *a, uint32_t steps) {
    return a->history[(a->seen - 1 - steps) % ASSEMBLER_HISTORY];
}

static void emit_line(assembler *a, uint32_t from, uint32_t to) {
    bool reverse = a->guest_last != a->host_last;
    *a->out++ = reverse ? to : from;
    *a->out++ = reverse ? from : to;
}

/* Rotates the corners until the one that provokes is where the host expects it. */
static void emit_triangle(assembler *a, uint32_t first, uint32_t second, uint32_t third,
                          uint32_t provoking) {
    const uint32_t corners[3] = {first, second, third};
    for (uint32_t i = 0; i < 3; i++)
        *a->out++ = corners[(provoking + a->host_last + i) % 3];
}

static void emit_quad(assembler *a, const uint32_t corners[4], uint32_t provoking) {
    for (uint32_t i = 1; i <= 2; i++)
        emit_triangle(a, corners[provoking], corners[(provoking + i) % 4],
                      corners[(provoking + i + 1) % 4], 0);
}

/* The corners are `spacing` apart, the newest `skip` ago. Every second triangle is turned over. */
static void emit_strip(assembler *a, uint32_t number, uint32_t skip, uint32_t spacing) {
    uint32_t odd = number & 1;
    emit_triangle(a, ago(a, skip + (2 - odd) * spacing), ago(a, skip + (1 + odd) * spacing),
                  ago(a, skip), a->guest_last ? 2 : odd);
}

static void emit(assembler *a, uint32_t number) {
    bool last = a->guest_last;
    switch (a->type) {
    case PRIM_POINT_LIST: *a->out++ = ago(a, 0); break;
    case PRIM_LINE_LIST:
    case PRIM_LINE_STRIP:
    case PRIM_LINE_LOOP: emit_line(a, ago(a, 1), ago(a, 0)); break;
    case PRIM_LINE_LIST_ADJACENCY:
    case PRIM_LINE_STRIP_ADJACENCY: emit_line(a, ago(a, 2), ago(a, 1)); break;
    case PRIM_TRIANGLE_LIST: emit_strip(a, 0, 0, 1); break;
    case PRIM_TRIANGLE_STRIP: emit_strip(a, number, 0, 1); break;
    case PRIM_TRIANGLE_LIST_ADJACENCY: emit_strip(a, 0, 1, 2); break;
    case PRIM_TRIANGLE_STRIP_ADJACENCY: emit_strip(a, number, 1, 2); break;
    case PRIM_TRIANGLE_FAN: emit_triangle(a, a->origin, ago(a, 1), ago(a, 0), last ? 2 : 1); break;
    case PRIM_POLYGON: emit_triangle(a, a->origin, ago(a, 1), ago(a, 0), 0); break;
    case PRIM_QUAD_LIST:
        emit_quad(a, (uint32_t[]){ago(a, 3), ago(a, 2), ago(a, 1), ago(a, 0)}, last ? 3 : 0);
        break;
    case PRIM_QUAD_STRIP:
        emit_quad(a, (uint32_t[]){ago(a, 3), ago(a, 2), ago(a, 0), ago(a, 1)}, last ? 2 : 0);
        break;
    default: /* A rectangle's corners keep their order. */
        emit_triangle(a, ago(a, 2), ago(a, 1), ago(a, 0), a->host_last ? 2 : 0);
    }
}

static void emit_newest(assembler *a, uint32_t count) {
    while (count-- > 0)
        *a->out++ = ago(a, count);
}

/* Each triangle is written as if it ended the strip, and mended when another follows. */
static void emit_strip_with_neighbours(assembler *a, uint32_t number) {
    static const uint8_t steps[3][6] = {{5, 7, 3, 0, 1, 2}, {3, 7, 5, 2, 1, 0}, {5, 2, 1, 0, 3, 7}};
    if (number)
        a->out[number % 2 == 0 && a->guest_last ? -1 : -3] = ago(a, 1);
    const uint8_t *order = steps[number % 2 == 0 ? 0 : a->guest_last ? 1 : 2];
    for (uint32_t i = 0; i < 6; i++)
        *a->out++ = ago(a, !number && i == 1 ? 4 : order[i]);
}

static bool keeps_neighbours(const assembler *a) {
    return a->adjacency && a->type >= PRIM_LINE_LIST_ADJACENCY &&
           a->type <= PRIM_TRIANGLE_STRIP_ADJACENCY;
}

uint32_t assembler_vertices(const assembler *a) {
    if (a->patch_vertices)
        return a->patch_vertices;
    const struct primitive_type *type = assembler_type(a->type);
    return keeps_neighbours(a) ? type->first : (uint32_t)min_u64(type->drawn, 3);
}

void assembler_add(assembler *a, uint32_t index) {
    const struct primitive_type *type = assembler_type(a->type);
    uint32_t first = a->patch_vertices ? a->patch_vertices : type->first;
    uint32_t step = a->patch_vertices ? a->patch_vertices : type->step;
    if (!a->seen)
        a->origin = index;
    a->history[a->seen++ % ASSEMBLER_HISTORY] = index;
    if (a->seen < first || (a->seen - first) % step != 0)
        return;
    uint32_t number = (a->seen - first) / step;
    if (!a->patch_vertices && !keeps_neighbours(a))
        emit(a, number);
    else if (!a->patch_vertices && a->type == PRIM_TRIANGLE_STRIP_ADJACENCY)
        emit_strip_with_neighbours(a, number);
    else
        emit_newest(a, first);
}

void assembler_end(assembler *a) {
    if (a->type == PRIM_LINE_LOOP && a->seen > 1 && !a->patch_vertices)
        emit_line(a, ago(a, 0), a->origin);
    a->seen = 0;
}
