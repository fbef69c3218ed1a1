/* The registers on entry that several graphics stages have in common. */
#ifndef AGATE_STAGES_ENTRY_H
#define AGATE_STAGES_ENTRY_H

#include "recompiler/lift/lift.h"

/* SPI_SHADER_PGM_RSRC2_VS. Each asks for SGPRs after the user data. */
enum {
    VS_SCRATCH_EN = 1,
    VS_OC_LDS_EN = 1 << 7,
    VS_SO_BASE0_EN = 1 << 8,
    VS_SO_EN = 1 << 12,
};

static inline uint32_t register_field(uint32_t word, unsigned offset, unsigned count) {
    return word >> offset & ((1u << count) - 1);
}

/* Fills as many SGPRs from `first` on as RSRC2 asks for, and returns the one after them. */
unsigned stage_set_user_sgprs(lifter *l, unsigned first);

/* Whether a stage before the rasteriser runs in the hardware's hull or geometry slot, in groups
 * with LDS, and not in its vertex slot. */
bool stage_is_merged(const agate_shader_state *state);

/* Sets all that such a program finds in its SGPRs, but for s2 to s4, which describe its wave. */
void stage_set_merged_sgprs(lifter *l);

#endif
