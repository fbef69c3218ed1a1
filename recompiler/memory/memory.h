/* What the rest of the recompiler asks of memory/ and predict/. */
#ifndef AGATE_MEMORY_MEMORY_H
#define AGATE_MEMORY_MEMORY_H

#include "recompiler/lift/lift.h"

/* What src_shared_base, src_shared_limit, src_private_base or src_private_limit reads as. */
uint64_t memory_aperture(unsigned operand);

/* The wave's scratch offset, for the SGPR that receives it on entry. */
ir_value memory_scratch_wave_offset(lifter *l);

enum memory_use {
    MEMORY_READS_LDS = 1,
    MEMORY_WRITES_LDS = 2,
    MEMORY_ANY_LDS = MEMORY_READS_LDS | MEMORY_WRITES_LDS,
    MEMORY_USES_GDS = 4,
    MEMORY_READS_GLOBAL = 8,
    MEMORY_WRITES_GLOBAL = 16,
    MEMORY_SCALAR_READ = 32, /* Equal arguments give all waves of a group the same result. */
    MEMORY_WHOLE_WAVE = 64,  /* It must be done once for the wave, not once for each subgroup. */
};

/* memory_use bits of any value that memory_lower has not yet seen; zero if it is no access. */
unsigned memory_uses(const ir_program *p, ir_value value);

/* If a uniform value can be worked out from user data and memory before the draw, gives what it is
 * now, and makes agate_shader_predict turn down a draw in which it differs. */
bool predict_assume(ir_program *p, ir_value value, uint64_t *bits);

/* Calls `visit` with each address that the two words can hold, as far as constants, phis, selects,
 * user data and tables in memory tell. False if there may be others. */
bool predict_targets(ir_program *p, ir_value low, ir_value high,
                     void (*visit)(void *context, uint64_t address), void *context);

/* Turns guest accesses into host ones, and sets the shader's `prediction`, `block_bytes`,
 * `spilled_lds_bytes` and `writes_memory`. It runs before passes/lanes.c, so it may use the guest's
 * wave operations, but not LANE_BIT of a BALLOT, NONZERO or WHOLE_QUADS. With `counts_arrivals`,
 * the barriers need a word of shared memory. */
ir_program *memory_lower(ir_program *p, bool counts_arrivals);

#endif
