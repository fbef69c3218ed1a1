/* All of a draw from the rasteriser on, whatever makes its vertices:
 *
 *   graphics_prepare, which calls bindings_begin
 *   bindings_prepare_stage for a vertex module with graphics_linkage; indices ...
 *   graphics_begin_draw, which calls bindings_commit
 *   Vulkan draw commands, once and then while graphics_draws_again
 *   graphics_end_draw */
#ifndef AGATE_DRAW_GRAPHICS_H
#define AGATE_DRAW_GRAPHICS_H

#include "runtime/draw/bindings.h"
#include "runtime/draw/pipelines.h"
#include "runtime/image/stand_in.h"

/* Decoded state, kept from one draw to the next. */
struct graphics {
    const registers *owner;
    shape drawn;
    target_state targets;
    attachments views;
    struct stand_in stand_ins[AGATE_MAX_TARGETS];
    uint32_t stood_in; /* One bit for each target whose view is its stand-in's. */
    pipeline_state pipeline;
    raster_dynamics raster;
    depth_state depth;
    viewport_state viewports;
    float blend_constants[4];
    program_site *pixel_site;  /* NULL when no pixel shader runs. */
    program_site *vertex_site; /* Kept by draw.c. */
    bound_stage pixel;

    /* What the command buffer holds. */
    uint64_t bindings;
    uint32_t unsent; /* Groups of dynamic state. */
    bool pipeline_stale;
    bool views_changed;
    const program *stages[PIPELINE_STAGES];
    VkPipeline bound;
    VkPrimitiveTopology topology;
    bool restart;
};

bool graphics_create(draw_context *context);
void graphics_destroy(draw_context *context);

/* The sites, programs and pipeline of the last draw may be gone. */
void graphics_forget_programs(draw_context *context);

/* Binds the targets, decodes what is stale and prepares the pixel shader. */
bool graphics_prepare(draw_context *context, registers *regs, struct work *work, shape drawn);

/* What the pixel shader reads. */
const agate_linkage *graphics_linkage(const draw_context *context);

/* Fills in `vertex->block.stage.vertex`. NULL on failure. */
VkCommandBuffer graphics_begin_draw(draw_context *context, const registers *regs,
                                    const struct work *work, bound_stage *vertex,
                                    VkPrimitiveTopology topology, bool restart);
bool graphics_draws_again(draw_context *context, const struct work *work, bound_stage *vertex);
void graphics_end_draw(draw_context *context, VkCommandBuffer commands);

#endif
