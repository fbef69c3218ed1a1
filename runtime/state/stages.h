/* Shader stages, decoded from registers. */
#ifndef AGATE_STATE_STAGES_H
#define AGATE_STATE_STAGES_H

#include "agate/recompiler.h"
#include "runtime/state/registers.h"

/* One hardware stage. */
typedef struct stage_setup {
    uint64_t code_address;
    agate_shader_state state;
} stage_setup;

/* The address, resource registers, wave size and scratch of a stage. The rest of `state` is zero.
 */
void stage_decode(const registers *regs, agate_stage stage, stage_setup *setup);

void stage_user_data(const registers *regs, agate_stage stage,
                     uint32_t user_data[AGATE_USER_DATA_WORDS]);

/* The stage whose exports reach the rasteriser. */
agate_stage stage_last_before_pixels(const registers *regs);

/* The fixed-function planes that clip positions. Returns how many there are. */
enum {
    STAGE_MAX_CLIP_PLANES = AGATE_MAX_CLIP_PLANES + 1
};
uint32_t stage_clip_planes(const registers *regs, float planes[STAGE_MAX_CLIP_PLANES][4]);

/* stage_decode, with the registers that steer geometry. The caller adds the linkage. */
void stage_decode_geometry(const registers *regs, agate_stage stage, uint32_t primitive_vertices,
                           stage_setup *setup);

/* What the geometry stage runs for each input primitive. */
typedef struct stage_instances {
    uint32_t count;
    uint32_t together; /* In one group: all of them, or one. */
    uint32_t threads;  /* That those need, for themselves and for what they export. */
} stage_instances;

stage_instances stage_geometry_instances(const registers *regs);

/* Whether any stream is enabled, if only so that its primitives are counted. */
bool stage_streams_out(const registers *regs);

#endif
