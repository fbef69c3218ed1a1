/* All that a worker needs to build one pipeline, sharing nothing with the device's thread. */
#ifndef AGATE_DRAW_ORDERS_H
#define AGATE_DRAW_ORDERS_H

#include "runtime/draw/pipeline_builder.h"
#include "runtime/draw/programs.h"

/* All that a pipeline is made from, as the disk cache keeps it. */
struct recipe {
    uint64_t modules[PIPELINE_STAGES]; /* Hashes of SPIR-V, or zero. */
    pipeline_state state;
};

/* The bytes of a recipe, less the padding at its end. */
enum {
    RECIPE_BYTES = offsetof(struct recipe, state) + sizeof(pipeline_state)
};

struct order;

/* NULL when memory runs out. The first is read from disk when it is built; the second copies. */
struct order *order_from_record(const store_record *stored);
struct order *order_from_programs(const struct recipe *recipe,
                                  const program *const stages[PIPELINE_STAGES],
                                  const struct work *origin);

/* Any thread may call it. VK_NULL_HANDLE on failure. */
VkPipeline order_build(struct order *order, const pipeline_builder *builder,
                       const struct store *store);

/* Accepts NULL. */
void order_free(struct order *order);

#endif
