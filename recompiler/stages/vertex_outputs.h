/* From what a guest exports for a vertex to a host vertex shader's outputs. */
#ifndef AGATE_STAGES_VERTEX_OUTPUTS_H
#define AGATE_STAGES_VERTEX_OUTPUTS_H

#include "recompiler/lift/lift.h"

/* How many position exports PA_CL_VS_OUT_CNTL announces. */
uint32_t vertex_position_count(const agate_shader_state *state);

/* The first of the four stage registers that hold a position or parameter export. */
unsigned vertex_export_register(unsigned target);

/* Writes the outputs from those registers, and sets the shader's `outputs`. Where `absent` is true
 * the vertex is put outside the view instead. */
void vertex_write_outputs(lifter *l, ir_value absent);

#endif
