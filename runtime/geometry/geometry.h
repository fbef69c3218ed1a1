/* The geometry pre-pass: draws whose vertex work is no Vulkan vertex shader. */
#ifndef AGATE_GEOMETRY_GEOMETRY_H
#define AGATE_GEOMETRY_GEOMETRY_H

#include "runtime/draw/draw.h"
#include "runtime/state/graphics.h"

enum {
    GEOMETRY_MAX_STAGES = 3
};

/* What reaches the rasteriser, or zero; and the hardware stages before it, in order. Both also
 * hold for a draw that needs no pre-pass. */
shape geometry_shape(const registers *regs);
size_t geometry_stages(const registers *regs, agate_stage stages[GEOMETRY_MAX_STAGES]);

/* Runs the guest's stages as compute shaders, and draws what they export. */
bool geometry_draw(draw_context *context, registers *regs, const draw_call *call);

void geometry_destroy(draw_context *context);

#endif
