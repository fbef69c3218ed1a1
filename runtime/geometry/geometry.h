/* The geometry pre-pass: draws whose vertex work is no Vulkan vertex shader. */
#ifndef AGATE_GEOMETRY_GEOMETRY_H
#define AGATE_GEOMETRY_GEOMETRY_H

#include "runtime/draw/draw.h"

/* Runs the guest's stages as compute shaders, and draws what they export. */
bool geometry_draw(draw_context *context, registers *regs, const draw_call *call);

void geometry_destroy(draw_context *context);

#endif
