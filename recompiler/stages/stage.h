/* What differs between shader stages: the registers on entry, exports and messages. */
#ifndef AGATE_STAGES_STAGE_H
#define AGATE_STAGES_STAGE_H

#include "recompiler/lift/lift.h"

/* A hook that is NULL makes its instruction an error, or does nothing. */
typedef struct stage {
    agate_host_stage host_stage;
    /* Checks the state, and sets the compilation's `group_threads`, `lds_bytes`, `stage_state`. */
    void (*prepare)(compilation *c);
    /* Sets the registers, EXEC too. Returns a uniform BOOL: whether this wave exists. */
    ir_value (*enter)(lifter *l);
    void (*leave)(lifter *l);
    void (*export_values)(lifter *l);
    void (*send_message)(lifter *l);
    void (*interpolate)(lifter *l);
    /* Runs on the simplified program, before memory is lowered. NULL from it means that this way of
     * running the stage does not suit the shader, and `fallback` is tried. */
    ir_program *(*finish)(ir_program *p);
    const struct stage *fallback;
} stage;

extern const stage compute_stage;
extern const stage pixel_stage;
extern const stage vertex_stage;

#endif
