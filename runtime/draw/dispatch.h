/* Compute dispatches. */
#ifndef AGATE_DRAW_DISPATCH_H
#define AGATE_DRAW_DISPATCH_H

#include "runtime/draw/bindings.h"

/* `counts` are the packet's three dimensions; COMPUTE_DISPATCH_INITIATOR says what they count. */
bool dispatch_run(draw_context *context, registers *regs, struct work *work,
                  const uint32_t counts[3]);

/* After bindings_commit: records the groups from `first` up to `end`, in as many Vulkan dispatches
 * as the host's limits and spilled LDS ask for. It sets the block's `first_group`. */
bool dispatch_groups(draw_context *context, bound_stage *stage, const struct work *work,
                     const uint32_t first[3], const uint32_t end[3]);

#endif
