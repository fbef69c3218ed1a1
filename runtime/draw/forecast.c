#include "runtime/draw/forecast.h"

#include <stdlib.h>

#include "runtime/core/array.h"
#include "runtime/draw/dispatch.h"
#include "runtime/draw/pipelines.h"
#include "runtime/geometry/geometry.h"
#include "runtime/memory/memory.h"

enum {
    /* The draw that is waiting for its own pipeline waits for these too. */
    MOST_RECOMPILES = 256,
    /* Where code is yet to be written, a shader runs on through zeros, which are instructions. */
    MOST_BYTES_READ = 256 << 10,
};

/* One variant of a site. Without a shader it marks a site that could not be recompiled. */
struct guess {
    struct guess *next;
    program program;
};

struct forecast {
    draw_context *context;
    struct map sites; /* Lists of guesses. */
    uint32_t recompiles;
    struct work work;    /* The packet at hand and its shaders so far, for a report. */
    uint64_t bytes_read; /* For the stage at hand. */
};

forecast *forecast_create(draw_context *context) {
    forecast *self = device_calloc(context->device, 1, sizeof *self);
    if (self)
        self->context = context;
    return self;
}

void forecast_destroy(forecast *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->sites.capacity; i++) {
        for (struct guess *guess = self->sites.entries[i].value, *next; guess; guess = next) {
            next = guess->next;
            agate_shader_free(guess->program.shader);
            free(guess);
        }
    }
    free(self->sites.entries);
    free(self);
}

/* ---- Shaders ---- */

static bool has_read_too_much(const forecast *self) {
    return self->bytes_read > MOST_BYTES_READ;
}

static bool peek(void *context, uint64_t address, void *bytes, size_t size) {
    forecast *self = context;
    self->bytes_read += size;
    return !has_read_too_much(self) && memory_read_now(self->context->device, address, bytes, size);
}

static bool is_contiguous(void *context, uint64_t address, uint64_t size, bool write) {
    const forecast *self = context;
    return memory_contiguous(self->context->device, address, size, write);
}

static const program *recompile(forecast *self, uint64_t key, const stage_setup *setup,
                                const agate_guest *guest) {
    agate_device *device = self->context->device;
    struct guess *others = map_find(&self->sites, key);
    struct guess *made = device_calloc(device, 1, sizeof *made);
    if (!made || !map_put(device, &self->sites, key, made)) {
        free(made);
        return NULL;
    }
    made->next = others;
    self->recompiles++;
    agate_recompile_options options = programs_options(device, &setup->state, guest);
    agate_shader *shader;
    agate_recompile_error error;
    if (agate_recompile(&options, &shader, &error))
        return NULL;
    if (has_read_too_much(self)) {
        agate_shader_free(shader);
        return NULL;
    }
    made->program = programs_describe(shader);
    return &made->program;
}

static const program *find_or_recompile(forecast *self, const registers *regs,
                                        const stage_setup *setup) {
    uint32_t user_data[AGATE_USER_DATA_WORDS];
    stage_user_data(regs, setup->state.stage, user_data);
    const agate_guest guest = {setup->code_address, user_data, peek, is_contiguous, self};
    self->bytes_read = 0;
    uint64_t key = programs_site_key(setup);
    const program *known = programs_guess(self->context, key, &guest);
    if (known)
        return known;
    for (const struct guess *guess = map_find(&self->sites, key); guess; guess = guess->next) {
        if (!guess->program.shader)
            return NULL;
        if (agate_shader_predict(guess->program.shader, &guest, NULL, NULL))
            return &guess->program;
    }
    return recompile(self, key, setup, &guest);
}

static const program *guess_program(forecast *self, const registers *regs,
                                    const stage_setup *setup) {
    const program *found = find_or_recompile(self, regs, setup);
    if (found)
        self->work.shaders[self->work.shader_count++] = programs_work_shader(found, setup);
    return found;
}

/* ---- Pipelines ---- */

/* A draw as far as its pixel shader. */
struct rasteriser {
    shape drawn;
    pipeline_state state;
    bool discards;
    const program *pixel;
    agate_linkage linkage;
};

static bool describe_views(agate_device *device, const registers *regs, const target_state *targets,
                           attachments *views) {
    for (uint32_t i = 0; i < AGATE_MAX_TARGETS; i++)
        if ((targets->colour_used >> i & 1) &&
            (!images_describe_colour_target(device, &targets->colour[i], &views->colour[i]) ||
             state_blend_needs_order(regs, targets, i, &views->colour[i])))
            return false;
    return (!targets->depth_used ||
            images_describe_depth_target(device, &targets->depth, &views->depth)) &&
           state_measure_views(device, regs, views);
}

static bool guess_rasteriser(forecast *self, const registers *regs, struct rasteriser *out) {
    agate_device *device = self->context->device;
    target_state targets;
    attachments views = {0};
    float constants[4];
    raster_dynamics dynamics;
    state_targets(regs, &targets);
    if (!describe_views(device, regs, &targets, &views) ||
        !state_blend(device, regs, &targets, &views, &out->state.blend, constants) ||
        !state_raster(device, regs, &views, out->drawn, &out->state.raster, &dynamics))
        return false;
    state_pipeline_views(&views, &out->state);
    out->discards = dynamics.discard;
    stage_setup setup;
    if (out->discards || !state_pixel_stage(regs, &targets, &views, out->drawn, &setup))
        return true;
    out->pixel = guess_program(self, regs, &setup);
    if (out->pixel)
        out->linkage = out->pixel->info->linkage;
    return out->pixel;
}

static void order_graphics(forecast *self, const struct rasteriser *r, const program *vertex) {
    const program *stages[PIPELINE_STAGES] = {
        [PIPELINE_VERTEX] = vertex, [PIPELINE_PIXEL] = r->pixel};
    agate_bridge_options bridge;
    if (state_bridge(&r->state, r->drawn, vertex->info, &r->linkage, &bridge) &&
        !(stages[PIPELINE_BRIDGE] = programs_bridge(self->context, &bridge)))
        return;
    pipeline_state state = state_pipeline(&r->state, r->drawn, r->pixel ? r->pixel->info : NULL);
    pipelines_order(self->context, &state, stages, &self->work);
}

static void order_compute(forecast *self, const program *p) {
    pipelines_order(self->context, NULL, (const program *[PIPELINE_STAGES]){p}, &self->work);
}

static void guess_draw(forecast *self, const registers *regs) {
    struct rasteriser r = {.drawn = geometry_shape(regs)};
    if (!r.drawn || !guess_rasteriser(self, regs, &r))
        return;
    agate_stage stages[GEOMETRY_MAX_STAGES];
    size_t count = geometry_stages(regs, stages);
    stage_setup setup;
    const program *last = NULL;
    for (size_t i = 0; i < count; i++) {
        stage_decode_geometry(regs, stages[i], (uint32_t)min_u64(r.drawn, 3), &setup);
        if (i == count - 1)
            setup.state.linkage = r.linkage;
        if (!(last = guess_program(self, regs, &setup)))
            return;
        if (last->info->host_stage == AGATE_HOST_COMPUTE)
            order_compute(self, last);
    }
    if (last && last->info->host_stage == AGATE_HOST_COMPUTE)
        last = r.discards ? NULL : programs_record_reader(self->context, &setup.state);
    if (last)
        order_graphics(self, &r, last);
}

bool forecast_draw(forecast *self, registers *regs, const struct work *origin) {
    /* With the same state, another variant is too rare to look for. */
    if ((regs->dirty & ~GROUP_COMPUTE_SHADER) && draw_runs_shaders(regs)) {
        self->work = *origin;
        guess_draw(self, regs);
        regs->dirty = 0;
    }
    return self->recompiles < MOST_RECOMPILES;
}

bool forecast_dispatch(forecast *self, const registers *regs, const struct work *origin,
                       const uint32_t counts[3]) {
    stage_setup setup;
    struct grid grid;
    self->work = *origin;
    const program *p =
        dispatch_decode(self->context->device, regs, counts, &setup, &grid) && !grid_is_empty(&grid)
            ? guess_program(self, regs, &setup)
            : NULL;
    if (p)
        order_compute(self, p);
    return self->recompiles < MOST_RECOMPILES;
}
