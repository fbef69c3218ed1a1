/* Gives a shader what it needs: its variant, its memory and images, and its block.
 *
 *   bindings_begin
 *   bindings_prepare_stage for each stage; targets, indices ...
 *   bindings_commit
 *   bindings_bind, and the command */
#ifndef AGATE_DRAW_BINDINGS_H
#define AGATE_DRAW_BINDINGS_H

#include "runtime/draw/programs.h"

/* One stage of one draw or dispatch. The caller fills in `block.stage`. */
typedef struct bound_stage {
    program *program;
    uint32_t shader_index; /* In the work's list of shaders. */
    agate_shader_block block;
} bound_stage;

bool bindings_create(draw_context *context);
void bindings_destroy(draw_context *context);

/* The one layout of every guest pipeline. */
VkPipelineLayout bindings_layout(const draw_context *context);

bool bindings_begin(draw_context *context, uint64_t border_colours);

/* Also adds the shader to `work`. */
bool bindings_prepare_stage(draw_context *context, const registers *regs, program_site *site,
                            struct work *work, bound_stage *stage);

/* Places the barriers that the work needs. Nothing may touch guest memory after it. */
bool bindings_commit(draw_context *context);

/* Uploads the blocks and binds both sets, for the next work_begin. `pixel` may be NULL. It leaves
 * rendering as it is. */
bool bindings_bind(draw_context *context, VkPipelineBindPoint point, bound_stage *main,
                   bound_stage *pixel);

#endif
