#include "runtime/draw/orders.h"

#include <stdlib.h>

#include "runtime/core/crash.h"

/* A record of the disk cache, or else a recipe and its shaders. */
struct order {
    const store_record *stored;
    struct recipe recipe;
    agate_shader *shaders[PIPELINE_STAGES];
    struct work origin;
};

struct order *order_from_record(const store_record *stored) {
    struct order *order = calloc(1, sizeof *order);
    if (order)
        order->stored = stored;
    return order;
}

static agate_shader *copy_shader(const agate_shader *shader) {
    agate_shader *copy = NULL;
    size_t size = agate_shader_save(shader, NULL, 0);
    void *bytes = malloc(size);
    if (bytes)
        agate_shader_load(bytes, agate_shader_save(shader, bytes, size), &copy);
    free(bytes);
    return copy;
}

struct order *order_from_programs(const struct recipe *recipe,
                                  const program *const stages[PIPELINE_STAGES],
                                  const struct work *origin) {
    struct order *order = calloc(1, sizeof *order);
    if (!order)
        return NULL;
    order->recipe = *recipe;
    order->origin = *origin;
    for (size_t i = 0; i < PIPELINE_STAGES; i++) {
        if (stages[i] && !(order->shaders[i] = copy_shader(stages[i]->shader))) {
            order_free(order);
            return NULL;
        }
    }
    return order;
}

static bool read_order(const struct store *store, struct order *order) {
    void *recipe = store_read(store, order->stored);
    bool whole = recipe && order->stored->size == RECIPE_BYTES;
    if (whole)
        memcpy(&order->recipe, recipe, RECIPE_BYTES);
    free(recipe);
    for (size_t i = 0; whole && i < PIPELINE_STAGES; i++) {
        if (!order->recipe.modules[i])
            continue;
        order->shaders[i] = programs_load(store, store_by_name(store, order->recipe.modules[i]));
        whole = order->shaders[i];
    }
    return whole;
}

VkPipeline order_build(struct order *order, const pipeline_builder *builder,
                       const struct store *store) {
    if (order->stored && !read_order(store, order))
        return VK_NULL_HANDLE;
    const agate_shader_info *modules[PIPELINE_STAGES];
    for (size_t i = 0; i < PIPELINE_STAGES; i++)
        modules[i] = order->shaders[i] ? agate_shader_get_info(order->shaders[i]) : NULL;
    crash_note_build(&order->origin);
    VkPipeline pipeline = pipeline_build(builder, &order->recipe.state, modules);
    crash_note_build(NULL);
    return pipeline;
}

void order_free(struct order *order) {
    for (size_t i = 0; order && i < PIPELINE_STAGES; i++)
        agate_shader_free(order->shaders[i]);
    free(order);
}
