/* Recompiled shaders, found by where their code lies and by what it is.
 *
 * A site is a code address with the state that it runs under. It has a variant for each set of
 * facts, such as formats, that a module was specialised on. */
#ifndef AGATE_DRAW_PROGRAMS_H
#define AGATE_DRAW_PROGRAMS_H

#include "runtime/draw/context.h"
#include "runtime/draw/store.h"
#include "runtime/state/stages.h"

/* Programs and sites last until programs_collect returns true. */
typedef struct program {
    struct program *next;
    agate_shader *shader;
    const agate_shader_info *info;
    uint64_t spirv_hash;
    uint32_t code_bytes; /* From the entry point on, without functions that lie far from it. */
    struct override *override;
    store_record *record; /* If it came from the disk cache. */
    bool is_helper;       /* Agate's own, with no guest code. */
    bool idle;            /* No site has had it since the last collection. */
    VkPipeline compute;   /* Kept by pipelines_compute. */
} program;

static inline struct work_shader programs_work_shader(const program *p, const stage_setup *setup) {
    return (struct work_shader){p->info->hash, setup->code_address, p->code_bytes,
                                (uint8_t)setup->state.stage, (uint8_t)setup->state.wave_size};
}

typedef struct program_site program_site;

bool programs_create(draw_context *context);
void programs_destroy(draw_context *context);

/* Now and then frees the sites, programs and pipelines whose code has left guest memory, and
 * returns true. Call it between packets. */
bool programs_collect(draw_context *context);

/* NULL on failure. */
program_site *programs_site(draw_context *context, const stage_setup *setup);

const stage_setup *programs_setup(const program_site *site);

/* The variant that fits this user data and memory, recompiled if there is none. All that it can
 * touch has been visited. NULL on failure. */
program *programs_select(draw_context *context, program_site *site, const uint32_t *user_data,
                         agate_resource_visitor *visit, void *visit_context);

/* For forecasts: a variant that the site has, and that fits. Its code may have changed. */
const program *programs_guess(const draw_context *context, uint64_t site_key,
                              const agate_guest *guest);
uint64_t programs_site_key(const stage_setup *setup);
agate_recompile_options programs_options(const agate_device *device,
                                         const agate_shader_state *state, const agate_guest *guest);

/* A program that is in no list. */
program programs_describe(agate_shader *shader);

/* Any thread may call it. NULL, without failing the device, if the record is damaged. */
agate_shader *programs_load(const struct store *store, const store_record *entry);

/* NULL on failure. */
program *programs_record_reader(draw_context *context, const agate_shader_state *state);
program *programs_bridge(draw_context *context, const agate_bridge_options *options);

#endif
