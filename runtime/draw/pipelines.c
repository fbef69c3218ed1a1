#include "runtime/draw/pipelines.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <xxhash.h>

#include "runtime/core/array.h"
#include "runtime/core/crash.h"
#include "runtime/draw/bindings.h"
#include "runtime/draw/orders.h"

enum {
    MOST_WORKERS = 8,
    RECORDS_AHEAD = 48,
    CRASH_POLL_NANOSECONDS = 100 * 1000 * 1000,
};

struct entry {
    VkPipeline pipeline;
    struct order *order;               /* While it waits for a worker. */
    bool building;                     /* On a worker. */
    bool idle;                         /* It was unused at the last collection. */
    uint64_t modules[PIPELINE_STAGES]; /* Zero until the run has asked for it. */
};

struct pipelines {
    pipeline_builder builder;
    struct store *store;
    bool driver_data_stale;
    pthread_t workers[MOST_WORKERS];
    size_t worker_count;

    /* Guards what follows. Only the device's thread changes the map and an entry's `modules`, so it
     * may read those without. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct map entries;
    ARRAY(uint64_t) coming; /* Keys of entries. */
    size_t next_coming;
    size_t busy_workers;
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

/* A worker that has crashed in the driver signals nothing, so this also returns now and then. */
static void wait_for_change(struct pipelines *self) {
    struct timespec time = clock_deadline(CRASH_POLL_NANOSECONDS);
    pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &time);
}

void pipelines_stop(draw_context *context) {
    agate_device *device = context->device;
    struct pipelines *self = context->pipelines;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->changed);
    for (crash_check(device); self->busy_workers && !device->abandoned; crash_check(device))
        wait_for_change(self);
    pthread_mutex_unlock(&self->lock);
    while (self->worker_count) {
        pthread_t worker = self->workers[--self->worker_count];
        if (device->abandoned)
            pthread_detach(worker);
        else
            pthread_join(worker, NULL);
    }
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
    order_free(entry->order);
    device->vk.DestroyPipeline(device->vk.device, entry->pipeline, NULL);
    free(entry);
}

struct collection {
    agate_device *device;
    const struct map *modules;
};

static void *keep_if_whole(void *value, void *argument) {
    const struct collection *collection = argument;
    struct entry *entry = value;
    bool unused = !entry->modules[0] && !entry->order && !entry->building;
    bool gone = unused && entry->idle;
    entry->idle = unused;
    for (size_t i = 0; i < PIPELINE_STAGES; i++)
        gone |= entry->modules[i] && !map_find(collection->modules, entry->modules[i]);
    if (gone)
        recorder_release(collection->device, destroy_entry, entry);
    return gone ? NULL : entry;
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

static struct recipe make_recipe(const pipeline_state *state,
                                 const program *const stages[PIPELINE_STAGES]) {
    static const pipeline_state none;
    struct recipe recipe = {.state = state ? *state : none};
    for (size_t i = 0; i < PIPELINE_STAGES; i++)
        recipe.modules[i] = stages[i] ? stages[i]->spirv_hash : 0;
    return recipe;
}

/* ---- Building ahead ---- */

/* A pipeline that fails here is built again if the run needs it, and reported then. */
static void *work(void *argument) {
    struct pipelines *self = argument;
    device_speculate(true);
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        if (self->next_coming == self->coming.count) {
            self->next_coming = self->coming.count = 0;
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        struct entry *entry = map_find(&self->entries, self->coming.items[self->next_coming++]);
        struct order *order = entry ? entry->order : NULL;
        if (!order || device_failed(self->builder.device))
            continue;
        entry->order = NULL;
        entry->building = true;
        self->busy_workers++;
        pthread_mutex_unlock(&self->lock);
        VkPipeline pipeline = order_build(order, &self->builder, self->store);
        order_free(order);
        pthread_mutex_lock(&self->lock);
        entry->pipeline = pipeline;
        entry->building = false;
        self->busy_workers--;
        self->built_ahead += pipeline != VK_NULL_HANDLE;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* The device's thread mostly waits for them, so it needs no core of its own. */
static void start_workers(struct pipelines *self) {
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) ? 1 : (size_t)CPU_COUNT(&cores);
    size_t wanted = min_u64(count, MOST_WORKERS);
    while (self->worker_count < wanted &&
           pthread_create(&self->workers[self->worker_count], NULL, work, self) == 0)
        pthread_setname_np(self->workers[self->worker_count++], "agate pipelines");
}

/* For a key that has no entry. Takes the order over, and accepts NULL. */
static void place_order(struct pipelines *self, uint64_t key, struct order *order) {
    if (!order)
        return;
    pthread_mutex_lock(&self->lock);
    struct entry *entry =
        ARRAY_RESERVE(self->builder.device, self->coming) ? add_entry(self, key) : NULL;
    if (entry) {
        entry->order = order;
        self->coming.items[self->coming.count++] = key;
        pthread_cond_broadcast(&self->changed);
    } else {
        order_free(order);
    }
    pthread_mutex_unlock(&self->lock);
    if (!self->worker_count)
        start_workers(self);
}

void pipelines_look_ahead(draw_context *context, store_record *reached) {
    struct pipelines *self = context->pipelines;
    for (size_t i = 0; i < RECORDS_AHEAD && (reached = store_next(self->store, reached)); i++) {
        if (reached->kind != RECORD_PIPELINE || reached->taken)
            continue;
        reached->taken = true;
        if (!map_find(&self->entries, reached->name))
            place_order(self, reached->name, order_from_record(reached));
    }
}

void pipelines_order(draw_context *context, const pipeline_state *state,
                     const program *const stages[PIPELINE_STAGES], const struct work *origin) {
    struct recipe recipe = make_recipe(state, stages);
    uint64_t key = XXH3_64bits(&recipe, RECIPE_BYTES);
    if (!map_find(&context->pipelines->entries, key))
        place_order(context->pipelines, key, order_from_programs(&recipe, stages, origin));
}

uint64_t pipelines_built_ahead(draw_context *context) {
    struct pipelines *self = context->pipelines;
    pthread_mutex_lock(&self->lock);
    uint64_t count = self->built_ahead;
    pthread_mutex_unlock(&self->lock);
    return count;
}

/* ---- What the run needs now ---- */

/* NULL on failure. No worker has the entry, or will take it. */
static struct entry *take_entry(struct pipelines *self, uint64_t key) {
    agate_device *device = self->builder.device;
    pthread_mutex_lock(&self->lock);
    struct entry *entry = map_find(&self->entries, key);
    if (!entry)
        entry = add_entry(self, key);
    for (; entry && entry->building && !device_failed(device); crash_check(device))
        wait_for_change(self);
    if (entry && entry->building) {
        entry = NULL;
    } else if (entry) {
        order_free(entry->order);
        entry->order = NULL;
    }
    pthread_mutex_unlock(&self->lock);
    return entry;
}

static void use_first(draw_context *context, struct entry *entry, uint64_t key,
                      const struct recipe *recipe, const program *const stages[PIPELINE_STAGES]) {
    struct pipelines *self = context->pipelines;
    memcpy(entry->modules, recipe->modules, sizeof recipe->modules);
    store_record *stored = store_by_name(self->store, key);
    if (stored)
        pipelines_look_ahead(context, stored);
    else if (!context->device->options.replacement_folder)
        context->scout(context->scout_argument);
    if (!entry->pipeline) {
        const agate_shader_info *modules[PIPELINE_STAGES];
        for (size_t i = 0; i < PIPELINE_STAGES; i++)
            modules[i] = stages[i] ? stages[i]->info : NULL;
        entry->pipeline = pipeline_build(&self->builder, &recipe->state, modules);
        context->stats.pipelines++;
    }
    if (entry->pipeline && !stored) {
        store_add(self->store, RECORD_PIPELINE, key, key, recipe, RECIPE_BYTES);
        self->driver_data_stale = true;
    }
}

VkPipeline pipelines_graphics(draw_context *context, const pipeline_state *state,
                              const program *const stages[PIPELINE_STAGES]) {
    struct pipelines *self = context->pipelines;
    struct recipe recipe = make_recipe(state, stages);
    uint64_t key = XXH3_64bits(&recipe, RECIPE_BYTES);
    struct entry *entry = map_find(&self->entries, key);
    if (entry && entry->modules[0])
        return entry->pipeline;
    uint64_t start = clock_nanoseconds();
    entry = take_entry(self, key);
    if (entry)
        use_first(context, entry, key, &recipe, stages);
    context->stats.pipeline_nanoseconds += clock_nanoseconds() - start;
    return entry ? entry->pipeline : VK_NULL_HANDLE;
}

bool pipelines_compute(draw_context *context, program *p) {
    if (!p->compute)
        p->compute = pipelines_graphics(context, NULL, (const program *[PIPELINE_STAGES]){p});
    return p->compute;
}
