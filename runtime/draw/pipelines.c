#include "runtime/draw/pipelines.h"

#include <stdlib.h>
#include <xxhash.h>

#include "runtime/core/array.h"
#include "runtime/draw/bindings.h"

enum {
    WORKERS = 2,
    RECORDS_AHEAD = 48
};

/* All that a pipeline is made from, as the disk cache keeps it. */
struct recipe {
    uint64_t modules[PIPELINE_STAGES]; /* Hashes of SPIR-V, or zero. */
    pipeline_state state;
};

/* The bytes of a recipe, less the padding at its end. */
enum {
    RECIPE_BYTES = offsetof(struct recipe, state) + sizeof(pipeline_state)
};

struct entry {
    VkPipeline pipeline;
    bool building;                     /* On a worker. */
    uint64_t modules[PIPELINE_STAGES]; /* Zero until the run has asked for it. */
};

struct pipelines {
    pipeline_builder builder;
    struct store *store;
    bool driver_data_stale;
    pthread_t workers[WORKERS];
    size_t worker_count;

    pthread_mutex_t lock; /* Guards what follows. */
    pthread_cond_t changed;
    struct map entries;
    ARRAY(const store_record *) coming;
    size_t next_coming;
    uint64_t built_ahead;
    bool stopping;
};

bool pipelines_create(draw_context *context) {
    agate_device *device = context->device;
    const struct vulkan *vk = &device->vk;
    struct pipelines *self = context->pipelines = device_calloc(device, 1, sizeof *self);
    if (!self)
        return false;
    self->builder = (pipeline_builder){.device = device, .layout = bindings_layout(context)};
    self->store = context->store;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    void *data = store_read_driver_data(self->store, &info.initialDataSize);
    info.pInitialData = data;
    VkResult result = vk->CreatePipelineCache(vk->device, &info, NULL, &self->builder.cache);
    free(data);
    if (!vulkan_check(device, result, "creating a pipeline cache"))
        return false;
    VULKAN_NAME(device, PIPELINE_CACHE, self->builder.cache, "guest pipelines");
    return true;
}

void pipelines_stop(draw_context *context) {
    struct pipelines *self = context->pipelines;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    while (self->worker_count)
        pthread_join(self->workers[--self->worker_count], NULL);
}

static void save_driver_data(const struct pipelines *self) {
    const struct vulkan *vk = &self->builder.device->vk;
    size_t size;
    if (vk->GetPipelineCacheData(vk->device, self->builder.cache, &size, NULL) != VK_SUCCESS)
        return;
    void *data = malloc(size);
    if (data &&
        vk->GetPipelineCacheData(vk->device, self->builder.cache, &size, data) == VK_SUCCESS)
        store_write_driver_data(self->store, data, size);
    free(data);
}

static void destroy_entry(agate_device *device, void *value) {
    struct entry *entry = value;
    device->vk.DestroyPipeline(device->vk.device, entry->pipeline, NULL);
    free(entry);
}

struct collection {
    agate_device *device;
    const struct map *modules;
};

static void *keep_if_whole(void *value, void *argument) {
    const struct collection *collection = argument;
    const struct entry *entry = value;
    for (size_t i = 0; i < PIPELINE_STAGES; i++) {
        if (entry->modules[i] && !map_find(collection->modules, entry->modules[i])) {
            recorder_release(collection->device, destroy_entry, value);
            return NULL;
        }
    }
    return value;
}

void pipelines_collect(draw_context *context, const struct map *modules) {
    struct pipelines *self = context->pipelines;
    pthread_mutex_lock(&self->lock);
    map_sift(context->device, &self->entries, keep_if_whole,
             &(struct collection){context->device, modules});
    pthread_mutex_unlock(&self->lock);
}

void pipelines_destroy(draw_context *context) {
    const struct vulkan *vk = &context->device->vk;
    struct pipelines *self = context->pipelines;
    if (!self)
        return;
    if (self->store && self->driver_data_stale)
        save_driver_data(self);
    for (size_t i = 0; i < self->entries.capacity; i++)
        if (self->entries.entries[i].value)
            destroy_entry(context->device, self->entries.entries[i].value);
    vk->DestroyPipelineCache(vk->device, self->builder.cache, NULL);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self->entries.entries);
    free(self->coming.items);
    free(self);
}

/* Under the lock. */
static struct entry *add_entry(struct pipelines *self, uint64_t key) {
    struct entry *entry = device_calloc(self->builder.device, 1, sizeof *entry);
    if (entry && map_put(self->builder.device, &self->entries, key, entry))
        return entry;
    free(entry);
    return NULL;
}

static VkPipeline build_from_disk(const struct pipelines *self, const store_record *stored) {
    struct recipe *recipe = store_read(self->store, stored);
    agate_shader *shaders[PIPELINE_STAGES] = {0};
    const agate_shader_info *modules[PIPELINE_STAGES] = {0};
    bool whole = recipe;
    for (size_t i = 0; whole && i < PIPELINE_STAGES; i++) {
        if (!recipe->modules[i])
            continue;
        shaders[i] = programs_load(self->store, store_by_name(self->store, recipe->modules[i]));
        whole = shaders[i];
        modules[i] = whole ? agate_shader_get_info(shaders[i]) : NULL;
    }
    VkPipeline pipeline =
        whole ? pipeline_build(&self->builder, &recipe->state, modules) : VK_NULL_HANDLE;
    for (size_t i = 0; i < PIPELINE_STAGES; i++)
        agate_shader_free(shaders[i]);
    free(recipe);
    return pipeline;
}

static void *work(void *argument) {
    struct pipelines *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        if (self->next_coming == self->coming.count) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        const store_record *stored = self->coming.items[self->next_coming++];
        struct entry *entry =
            map_find(&self->entries, stored->name) ? NULL : add_entry(self, stored->name);
        if (!entry)
            continue;
        entry->building = true;
        pthread_mutex_unlock(&self->lock);
        VkPipeline pipeline = build_from_disk(self, stored);
        pthread_mutex_lock(&self->lock);
        *entry = (struct entry){.pipeline = pipeline};
        self->built_ahead += pipeline != VK_NULL_HANDLE;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

void pipelines_look_ahead(draw_context *context, store_record *reached) {
    struct pipelines *self = context->pipelines;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < RECORDS_AHEAD && (reached = store_next(self->store, reached)); i++) {
        const store_record **place = reached->kind == RECORD_PIPELINE && !reached->taken
                                         ? ARRAY_PUSH(context->device, self->coming)
                                         : NULL;
        if (place) {
            *place = reached;
            reached->taken = true;
        }
    }
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    while (self->worker_count < WORKERS &&
           pthread_create(&self->workers[self->worker_count], NULL, work, self) == 0)
        pthread_setname_np(self->workers[self->worker_count++], "agate pipelines");
}

uint64_t pipelines_built_ahead(draw_context *context) {
    struct pipelines *self = context->pipelines;
    pthread_mutex_lock(&self->lock);
    uint64_t count = self->built_ahead;
    pthread_mutex_unlock(&self->lock);
    return count;
}

static VkPipeline build_now(draw_context *context, uint64_t key, const struct recipe *recipe,
                            program *const stages[PIPELINE_STAGES]) {
    struct pipelines *self = context->pipelines;
    const agate_shader_info *modules[PIPELINE_STAGES];
    for (size_t i = 0; i < PIPELINE_STAGES; i++)
        modules[i] = stages[i] ? stages[i]->info : NULL;
    VkPipeline pipeline = pipeline_build(&self->builder, &recipe->state, modules);
    context->stats.pipelines++;
    store_record *stored = store_by_name(self->store, key);
    if (stored) {
        pipelines_look_ahead(context, stored);
    } else if (pipeline) {
        store_add(self->store, RECORD_PIPELINE, key, key, recipe, RECIPE_BYTES);
        self->driver_data_stale = true;
    }
    return pipeline;
}

VkPipeline pipelines_graphics(draw_context *context, const pipeline_state *state,
                              program *const stages[PIPELINE_STAGES]) {
    struct pipelines *self = context->pipelines;
    struct recipe recipe = {.state = *state};
    for (size_t i = 0; i < PIPELINE_STAGES; i++)
        recipe.modules[i] = stages[i] ? stages[i]->spirv_hash : 0;
    uint64_t key = XXH3_64bits(&recipe, RECIPE_BYTES);

    pthread_mutex_lock(&self->lock);
    struct entry *entry = map_find(&self->entries, key);
    uint64_t start = entry && entry->pipeline ? 0 : clock_nanoseconds();
    if (!entry)
        entry = add_entry(self, key);
    while (entry && entry->building)
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
    /* No worker touches an entry that it did not add, or has finished. */
    if (entry)
        memcpy(entry->modules, recipe.modules, sizeof recipe.modules);
    if (entry && !entry->pipeline)
        entry->pipeline = build_now(context, key, &recipe, stages);
    if (start)
        context->stats.pipeline_nanoseconds += clock_nanoseconds() - start;
    return entry ? entry->pipeline : VK_NULL_HANDLE;
}

bool pipelines_compute(draw_context *context, program *p) {
    static const pipeline_state none;
    if (!p->compute)
        p->compute = pipelines_graphics(context, &none, (program *[PIPELINE_STAGES]){p});
    return p->compute;
}
