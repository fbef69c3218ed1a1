/* Primitive types, and index lists for the draws that Vulkan cannot assemble itself. */
#ifndef AGATE_DRAW_PRIMITIVES_H
#define AGATE_DRAW_PRIMITIVES_H

#include "runtime/draw/assembler.h"
#include "runtime/draw/draw.h"

/* A Vulkan draw. */
typedef struct host_draw {
    VkPrimitiveTopology topology;
    bool restart;
    uint32_t count;
    VkBuffer index_buffer; /* VK_NULL_HANDLE for a draw without indices. */
    VkDeviceSize index_offset;
    VkIndexType index_type;
} host_draw;

/* What VGT_PRIMITIVE_TYPE gives without a geometry or hull stage; zero if it gives nothing. */
shape primitives_shape(uint32_t type);

/* The index that restarts a primitive in this draw; false if none does. */
bool primitives_restart_index(const registers *regs, const draw_call *call, uint32_t *index);

/* Feeds one instance to the assembler, whose `out` must have the room that primitives_room gave. */
bool primitives_room(draw_context *context, const draw_call *call, const assembler *a,
                     size_t *bytes);
bool primitives_assemble(draw_context *context, const registers *regs, const draw_call *call,
                         assembler *a);

/* Call between bindings_begin and bindings_commit. */
bool primitives_prepare(draw_context *context, const registers *regs, const draw_call *call,
                        host_draw *out);

#endif
