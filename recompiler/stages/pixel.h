/* The parts of the pixel stage. */
#ifndef AGATE_STAGES_PIXEL_H
#define AGATE_STAGES_PIXEL_H

#include "recompiler/lift/lift.h"

/* interpolation.c. */
void pixel_interpolate(lifter *l);
ir_program *pixel_link_inputs(ir_program *p);

/* pixel_exports.c. */
void pixel_reset_exports(lifter *l);
void pixel_export(lifter *l);
void pixel_write_outputs(lifter *l);

/* pixel.c. Whether the lane is a pixel of the primitive, not only a helper in its quad. */
ir_value pixel_is_covered(ir_program *p);

/* The pixel's column or row in the target. */
ir_value pixel_coordinate(ir_program *p, uint32_t axis);

#endif
