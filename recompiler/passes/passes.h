/* The passes between lifting and SPIR-V, in the order they run. One that returns a program may have
 * released the one it was given. */
#ifndef AGATE_PASSES_PASSES_H
#define AGATE_PASSES_PASSES_H

#include "recompiler/ir/program.h"
#include "recompiler/lift/code.h"

/* Rewrites until no more branches fold. */
ir_program *settle(ir_program *p);

/* Turns scalars that were parked in a VGPR's lanes back into scalars, across phis. */
ir_program *recover_spills(ir_program *p);

/* Turns lane masks that pass through phis and logic back into booleans. */
ir_program *recover_masks(ir_program *p);

/* Links the targets that indirect jumps turn out to have. True if the shader must be lifted again;
 * otherwise the program is left without its JUMP marks. */
bool link_jumps(ir_program *p, code *program);

/* Removes the global fences that no write precedes, and marks such barriers as for LDS alone. */
void weaken_fences(ir_program *p);

/* How a guest wave lies on the host. */
typedef struct lane_layout {
    uint32_t width;    /* Invocations that work together: a subgroup, a quad, or one. */
    uint32_t copies;   /* Guest lanes in each of them. */
    bool quads;        /* The wave is one quad of a larger subgroup. */
    bool own_branches; /* Each invocation branches on its own lane, with no vote. */
    bool uniform_barriers;
} lane_layout;

/* Also sets the shader's `wide`, `wide_address` and `subgroup_size`. */
lane_layout choose_layout(ir_program *p);

/* Whether each subgroup of a wave may branch on its own lanes alone. If not, `culprit` is a vote
 * for which that could not be shown. */
bool votes_can_be_local(ir_program *p, const bool *live, ir_value *culprit);

/* Whether all waves of a group certainly meet the same barriers in the same order. */
bool barriers_are_uniform(ir_program *p);

/* Removes the selects on EXEC whose inactive lanes nothing looks at. */
ir_program *drop_selects(ir_program *p);

/* Empties the boolean phis that can never be true, for the next rewrite to remove. */
void clear_idle_masks(ir_program *p);

/* Replaces the guest's wave by the host's subgroup. */
ir_program *lower_lanes(ir_program *p, const lane_layout *layout);

#endif
