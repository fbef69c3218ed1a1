#include "runtime/draw/primitives.h"

#include "runtime/core/array.h"
#include "runtime/draw/access.h"
#include "runtime/draw/results.h"
#include "runtime/memory/memory.h"

enum {
    MAX_ASSEMBLED_INDICES = 1 << 25,
    CHUNK_INDICES = 1024
};

shape primitives_shape(uint32_t type) {
    return assembler_type(type)->drawn;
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

bool primitives_room(draw_context *context, const draw_call *call, const assembler *a,
                     size_t *bytes) {
    /* No vertex adds more than a triangle's worth, or with adjacency one more. */
    *bytes = (3u + a->adjacency) * sizeof(uint32_t) * call->count;
    return call->count <= MAX_ASSEMBLED_INDICES ||
           device_fail(context->device, AGATE_GUEST_FAULT,
                       "%u vertices of primitive type %u are over the limit of %d", call->count,
                       a->type, MAX_ASSEMBLED_INDICES);
}

bool primitives_assemble(draw_context *context, const registers *regs, const draw_call *call,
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
                assembler_end(a);
            else
                assembler_add(a, index);
        }
    }
    assembler_end(a);
    return true;
}

static bool assemble(draw_context *context, const registers *regs, const draw_call *call,
                     assembler *a, host_draw *out) {
    static const VkPrimitiveTopology lists[] = {
        [SHAPE_POINTS] = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
        [SHAPE_LINES] = VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
        [SHAPE_TRIANGLES] = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
        [SHAPE_RECTANGLES] = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    size_t room;
    if (!primitives_room(context, call, a, &room))
        return false;
    struct gpu_range space;
    if (!recorder_allocate(context->device, MEMORY_UPLOAD, room, sizeof(uint32_t), &space))
        return false;
    a->out = space.bytes;
    if (!primitives_assemble(context, regs, call, a))
        return false;
    *out = (host_draw){.topology = lists[assembler_type(a->type)->drawn],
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
    uint32_t number = REG_FIELD(regs, VGT_PRIMITIVE_TYPE, PRIM_TYPE);
    bool guest_last = REG_FIELD(regs, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST);
    bool host_last = guest_last && features->provoking_vertex.provokingVertexLast;
    const struct primitive_type *type = assembler_type(number);
    uint32_t restart_index = 0;
    bool restarts = primitives_restart_index(regs, call, &restart_index);
    bool host_restarts =
        restarts && restart_index == largest_index(call) &&
        (type->first != type->step || features->list_restart.primitiveTopologyListRestart);
    if (type->topology == NO_TOPOLOGY || guest_last != host_last || restarts != host_restarts ||
        (call->index_size && !host_reads_indices(features, call)))
        return assemble(
            context, regs, call,
            &(assembler){.type = number, .guest_last = guest_last, .host_last = host_last}, out);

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
