/* State that one Vulkan draw cannot express, drawn as several that each can: clip rectangles, and a
 * polygon mode for each face. The passes differ only in registers, which are put back afterwards.
 */
#ifndef AGATE_DRAW_PASSES_H
#define AGATE_DRAW_PASSES_H

#include "runtime/draw/draw.h"

typedef bool pass_function(draw_context *context, registers *regs, const draw_call *call);

bool passes_draw(draw_context *context, registers *regs, const draw_call *call,
                 pass_function *draw);

#endif
