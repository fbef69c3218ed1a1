/* Compute dispatches. */
#ifndef AGATE_DRAW_DISPATCH_H
#define AGATE_DRAW_DISPATCH_H

#include "runtime/draw/bindings.h"

/* The groups from `first` up to `end`. */
struct grid {
    uint32_t first[3];
    uint32_t end[3];
    uint32_t thread_limit[3];
};

static inline bool grid_is_empty(const struct grid *grid) {
    return grid->end[0] <= grid->first[0] || grid->end[1] <= grid->first[1] ||
           grid->end[2] <= grid->first[2];
}

/* `counts` are the packet's three dimensions; COMPUTE_DISPATCH_INITIATOR says what they count. */
bool dispatch_decode(agate_device *device, const registers *regs, const uint32_t counts[3],
                     stage_setup *setup, struct grid *grid);
bool dispatch_run(draw_context *context, registers *regs, struct work *work,
                  const uint32_t counts[3]);

/* After bindings_commit: records the groups from `first` up to `end`, in as many Vulkan dispatches
 * as the host's limits and spilled LDS ask for. It sets the block's `first_group`. */
bool dispatch_groups(draw_context *context, bound_stage *stage, const struct work *work,
                     const uint32_t first[3], const uint32_t end[3]);

#endif
