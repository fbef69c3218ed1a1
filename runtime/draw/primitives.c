#include "runtime/draw/primitives.h"

#include "runtime/core/array.h"
#include "runtime/draw/access.h"
#include "runtime/draw/results.h"
#include "runtime/memory/memory.h"

enum {
    MAX_ASSEMBLED_INDICES = 1 << 25,
    CHUNK_INDICES = 1024,
    HISTORY = 8
};

#define NO_TOPOLOGY VK_PRIMITIVE_TOPOLOGY_MAX_ENUM

/* A primitive is complete after `first` vertices, and another after each `step` more. */
static const struct primitive_type {
    shape drawn;
    VkPrimitiveTopology topology;
    uint8_t first;
    uint8_t step;
} types[] = {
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

/* Turns a stream of indices into a list of points, lines or triangles. */
typedef struct assembler {
    uint32_t type;
    bool guest_last; /* Which vertex provokes, on each side. */
    bool host_last;
    uint32_t seen; /* Since the last restart. */
    uint32_t origin;
    uint32_t history[HISTORY];
    uint32_t *out;
} assembler;

shape primitives_shape(uint32_t type) {
    return type < COUNT_OF(types) ? types[type].drawn : 0;
}

static uint32_t ago(const assembler *a, uint32_t steps) {
    return a->history[(a->seen - 1 - steps) % HISTORY];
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

static void add_index(assembler *a, uint32_t index) {
    const struct primitive_type *type = &types[a->type];
    if (!a->seen)
        a->origin = index;
    a->history[a->seen++ % HISTORY] = index;
    if (a->seen >= type->first && (a->seen - type->first) % type->step == 0)
        emit(a, (a->seen - type->first) / type->step);
}

static void end_primitive(assembler *a) {
    if (a->type == PRIM_LINE_LOOP && a->seen > 1)
        emit_line(a, ago(a, 0), a->origin);
    a->seen = 0;
}

static uint32_t largest_index(const draw_call *call) {
    return UINT32_MAX >> (32 - 8 * call->index_size);
}

bool primitives_restart_index(const registers *regs, const draw_call *call, uint32_t *index) {
    if (!call->index_size || !REG_FIELD(regs, GE_MULTI_PRIM_IB_RESET_EN, RESET_EN))
        return false;
    *index = REG(regs, VGT_MULTI_PRIM_IB_RESET_INDX);
    if (!REG_FIELD(regs, GE_MULTI_PRIM_IB_RESET_EN, MATCH_ALL_BITS))
        *index &= largest_index(call);
    return *index <= largest_index(call);
}

static bool feed(draw_context *context, const registers *regs, const draw_call *call,
                 assembler *a) {
    uint32_t restart_index = 0;
    bool restarts = primitives_restart_index(regs, call, &restart_index);
    size_t size = call->index_size;
    for (uint32_t start = 0; start < call->count; start += CHUNK_INDICES) {
        uint8_t bytes[CHUNK_INDICES * sizeof(uint32_t)];
        uint32_t count = (uint32_t)min_u64(CHUNK_INDICES, call->count - start);
        size_t present = min_u64(count, max_u64(call->index_capacity, start) - start);
        if (present && !access_read(context, call->indices + start * size, bytes, present * size))
            return false;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = size ? 0 : start + i;
            if (i < present)
                memcpy(&index, bytes + i * size, size);
            if (restarts && index == restart_index)
                end_primitive(a);
            else
                add_index(a, index);
        }
    }
    end_primitive(a);
    return true;
}

static bool assemble(draw_context *context, const registers *regs, const draw_call *call,
                     assembler *a, host_draw *out) {
    static const VkPrimitiveTopology lists[] = {
        [SHAPE_POINTS] = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
        [SHAPE_LINES] = VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
        [SHAPE_TRIANGLES] = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
        [SHAPE_RECTANGLES] = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    if (call->count > MAX_ASSEMBLED_INDICES)
        return device_fail(context->device, AGATE_GUEST_FAULT,
                           "%u vertices of primitive type %u are over the limit of %d", call->count,
                           a->type, MAX_ASSEMBLED_INDICES);
    /* No vertex adds more than a triangle's worth. */
    struct gpu_range space;
    if (!recorder_allocate(context->device, MEMORY_UPLOAD, 3 * sizeof(uint32_t) * call->count,
                           sizeof(uint32_t), &space))
        return false;
    a->out = space.bytes;
    if (!feed(context, regs, call, a))
        return false;
    *out = (host_draw){.topology = lists[types[a->type].drawn],
                       .count = (uint32_t)(a->out - (uint32_t *)space.bytes),
                       .index_buffer = space.buffer,
                       .index_offset = space.offset,
                       .index_type = VK_INDEX_TYPE_UINT32};
    return true;
}

static bool host_reads_indices(const struct vulkan_features *features, const draw_call *call) {
    return call->count <= call->index_capacity && call->indices % call->index_size == 0 &&
           (call->index_size > 1 || features->index_uint8.indexTypeUint8);
}

bool primitives_prepare(draw_context *context, const registers *regs, const draw_call *call,
                        host_draw *out) {
    const struct vulkan_features *features = &context->device->vk.features;
    assembler a = {.type = REG_FIELD(regs, VGT_PRIMITIVE_TYPE, PRIM_TYPE),
                   .guest_last = REG_FIELD(regs, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST)};
    a.host_last = a.guest_last && features->provoking_vertex.provokingVertexLast;
    const struct primitive_type *type = &types[a.type];
    uint32_t restart_index = 0;
    bool restarts = primitives_restart_index(regs, call, &restart_index);
    bool host_restarts =
        restarts && restart_index == largest_index(call) &&
        (type->first != type->step || features->list_restart.primitiveTopologyListRestart);
    if (type->topology == NO_TOPOLOGY || a.guest_last != a.host_last || restarts != host_restarts ||
        (call->index_size && !host_reads_indices(features, call)))
        return assemble(context, regs, call, &a, out);

    *out = (host_draw){.topology = type->topology, .restart = restarts, .count = call->count};
    if (!call->index_size)
        return true;
    struct gpu_range range;
    uint64_t bytes = (uint64_t)call->count * call->index_size;
    if (!results_settle(context, call->indices, bytes) ||
        !memory_gather(context->device, call->indices, bytes, &range))
        return false;
    out->index_buffer = range.buffer;
    out->index_offset = range.offset;
    out->index_type = call->index_size == 4   ? VK_INDEX_TYPE_UINT32
                      : call->index_size == 2 ? VK_INDEX_TYPE_UINT16
                                              : VK_INDEX_TYPE_UINT8_EXT;
    return true;
}
