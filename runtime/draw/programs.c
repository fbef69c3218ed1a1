#include "runtime/draw/programs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "agate/geometry_abi.h"
#include "runtime/core/array.h"
#include "runtime/draw/map.h"
#include "runtime/draw/overrides.h"
#include "runtime/draw/pipelines.h"
#include "runtime/memory/memory.h"

/* Code starts on a multiple of this, so that many bytes can always be read. */
enum {
    CODE_ALIGNMENT = 256
};

/* A collection comes after this many new variants, or as many as the last one kept. Code that has
 * gone outlives one collection, in case it is only being moved. */
enum {
    VARIANTS_BETWEEN_COLLECTIONS = 1024
};

struct variant {
    struct variant *next;
    program *program;
    uint64_t checked;           /* Memory's clock before its code was last found current. */
    struct memory_watch code[]; /* One for each of the program's code ranges. */
};

struct program_site {
    stage_setup setup;
    struct variant *variants; /* The one last used is first. */
};

struct programs {
    struct map sites;
    /* Lists of programs: by state and first bytes of code, or by a bridge's options. */
    struct map families;
    XXH3_state_t *hasher;
    size_t new_variants;
    size_t kept_variants;
};

/* One call of programs_select. */
struct request {
    draw_context *context;
    program_site *site;
    agate_guest guest;
    agate_resource_visitor *visit;
    void *visit_context;
};

bool programs_create(draw_context *context) {
    context->programs = device_calloc(context->device, 1, sizeof *context->programs);
    if (!context->programs)
        return false;
    context->programs->hasher = XXH3_createState();
    return context->programs->hasher ||
           device_fail(context->device, AGATE_BAD_INPUT, "out of memory for the shader cache");
}

static void free_program(program *p) {
    if (p->record)
        p->record->taken = false;
    agate_shader_free(p->shader);
    overrides_free(p);
    free(p);
}

void programs_destroy(draw_context *context) {
    struct programs *programs = context->programs;
    if (!programs)
        return;
    for (size_t i = 0; i < programs->sites.capacity; i++) {
        program_site *site = programs->sites.entries[i].value;
        while (site && site->variants) {
            struct variant *variant = site->variants;
            site->variants = variant->next;
            free(variant);
        }
        free(site);
    }
    for (size_t i = 0; i < programs->families.capacity; i++) {
        for (program *p = programs->families.entries[i].value, *next; p; p = next) {
            next = p->next;
            free_program(p);
        }
    }
    free(programs->sites.entries);
    free(programs->families.entries);
    XXH3_freeState(programs->hasher);
    free(programs);
}

uint64_t programs_site_key(const stage_setup *setup) {
    return XXH3_64bits_withSeed(&setup->state, sizeof setup->state, setup->code_address);
}

program_site *programs_site(draw_context *context, const stage_setup *setup) {
    struct map *sites = &context->programs->sites;
    uint64_t key = programs_site_key(setup);
    program_site *site = map_find(sites, key);
    if (site)
        return site;
    site = device_calloc(context->device, 1, sizeof *site);
    if (!site || !map_put(context->device, sites, key, site)) {
        free(site);
        return NULL;
    }
    site->setup = *setup;
    return site;
}

const stage_setup *programs_setup(const program_site *site) {
    return &site->setup;
}

static uint32_t code_extent(const agate_shader_info *info) {
    enum {
        LONGEST_GAP = 4096 /* Padding, or code that this variant cannot reach. */
    };
    int64_t end = 0;
    for (uint32_t i = 0; i < info->code_range_count; i++) {
        const agate_code_range *range = &info->code_ranges[i];
        if (range->offset <= end + LONGEST_GAP && range->offset + (int64_t)range->size > end)
            end = range->offset + (int64_t)range->size;
    }
    return (uint32_t)min_u64((uint64_t)end, 20 * AGATE_MAX_SHADER_INSTRUCTIONS);
}

program programs_describe(agate_shader *shader) {
    const agate_shader_info *info = agate_shader_get_info(shader);
    return (program){.shader = shader,
                     .info = info,
                     .code_bytes = code_extent(info),
                     .spirv_hash = XXH3_64bits(info->spirv, info->spirv_words * 4)};
}

/* Takes the shader over. */
static program *add_program(draw_context *context, uint64_t family, agate_shader *shader) {
    struct map *families = &context->programs->families;
    program *others = map_find(families, family);
    program *made = device_calloc(context->device, 1, sizeof *made);
    if (!made || !map_put(context->device, families, family, made)) {
        free(made);
        agate_shader_free(shader);
        return NULL;
    }
    *made = programs_describe(shader);
    made->next = others;
    return made;
}

static program *add_and_save(draw_context *context, uint64_t family, agate_shader *shader) {
    program *made = add_program(context, family, shader);
    if (!made || !context->store)
        return made;
    size_t size = agate_shader_save(shader, NULL, 0);
    void *bytes = device_calloc(context->device, 1, size);
    if (!bytes)
        return NULL;
    agate_shader_save(shader, bytes, size);
    store_add(context->store, RECORD_SHADER, family, made->spirv_hash, bytes, size);
    free(bytes);
    return made;
}

agate_shader *programs_load(const struct store *store, const store_record *entry) {
    agate_shader *shader = NULL;
    void *bytes = entry && entry->kind == RECORD_SHADER ? store_read(store, entry) : NULL;
    if (bytes)
        agate_shader_load(bytes, entry->size, &shader);
    free(bytes);
    return shader;
}

/* Brings the family's next program in from the disk cache. NULL when there is no more. */
static program *load_another(draw_context *context, uint64_t family) {
    for (store_record *entry = store_by_key(context->store, family); entry;
         entry = entry->same_key) {
        agate_shader *shader = entry->taken ? NULL : programs_load(context->store, entry);
        entry->taken = true;
        if (!shader)
            continue;
        context->stats.shaders_loaded++;
        pipelines_look_ahead(context, entry);
        program *made = add_program(context, family, shader);
        if (made)
            made->record = entry;
        return made;
    }
    return NULL;
}

/* Whether guest memory holds the code that the program was made from. */
static bool code_matches(const struct request *request, const program *p) {
    XXH3_state_t *hasher = request->context->programs->hasher;
    XXH3_64bits_reset(hasher);
    for (uint32_t i = 0; i < p->info->code_range_count; i++) {
        const agate_code_range *range = &p->info->code_ranges[i];
        uint64_t address = request->guest.code_address + (uint64_t)range->offset;
        uint8_t bytes[4096];
        for (uint64_t done = 0; done < range->size; done += sizeof bytes) {
            size_t size = min_u64(sizeof bytes, range->size - done);
            if (!memory_read(request->context->device, address + done, bytes, size))
                return false;
            XXH3_64bits_update(hasher, bytes, size);
        }
    }
    return XXH3_64bits_digest(hasher) == p->info->hash;
}

static bool variant_current(const struct request *request, struct variant *variant) {
    agate_device *device = request->context->device;
    bool changed = false;
    variant->checked = memory_clock(device);
    for (uint32_t i = 0; i < variant->program->info->code_range_count; i++) {
        if (memory_changed(device, &variant->code[i])) {
            memory_watch_reset(device, &variant->code[i]);
            changed = true;
        }
    }
    return !changed || code_matches(request, variant->program);
}

static bool predict(const struct request *request, const program *p) {
    return agate_shader_predict(p->shader, &request->guest, request->visit, request->visit_context);
}

static program *find_at_site(const struct request *request) {
    struct variant **head = &request->site->variants;
    for (struct variant **link = head, *variant; (variant = *link);) {
        if (!memory_undisturbed(request->context->device, variant->checked) &&
            !variant_current(request, variant)) {
            *link = variant->next;
            free(variant);
        } else if (predict(request, variant->program)) {
            *link = variant->next;
            variant->next = *head;
            *head = variant;
            return variant->program;
        } else {
            link = &variant->next;
        }
    }
    return NULL;
}

static program *find_in_family(const struct request *request, uint64_t family) {
    for (program *p = map_find(&request->context->programs->families, family); p; p = p->next)
        if (code_matches(request, p) && predict(request, p))
            return p;
    for (program *p; (p = load_another(request->context, family));)
        if (code_matches(request, p) && predict(request, p))
            return p;
    return NULL;
}

static bool fail_shader(const struct request *request, const char *cause) {
    return device_fail(
        request->context->device, AGATE_GUEST_FAULT, "the %s shader at 0x%" PRIx64 ": %s",
        agate_stage_name(request->site->setup.state.stage), request->guest.code_address, cause);
}

agate_recompile_options programs_options(const agate_device *device,
                                         const agate_shader_state *state,
                                         const agate_guest *guest) {
    return (agate_recompile_options){.state = *state,
                                     .host = device->vk.host,
                                     .guest = *guest,
                                     .exact = device->options.exact,
                                     .wide_lanes = device->options.wide_lanes,
                                     .debug_info = device->options.debug_info,
                                     .no_loop_guard = device->options.no_guards};
}

static program *recompile(const struct request *request, uint64_t family) {
    draw_context *context = request->context;
    agate_device *device = context->device;
    agate_recompile_options options =
        programs_options(device, &request->site->setup.state, &request->guest);
    agate_shader *shader;
    agate_recompile_error error;
    uint64_t start = clock_nanoseconds() - device->recorder.waited;
    agate_recompile_status status = agate_recompile(&options, &shader, &error);
    context->stats.recompile_nanoseconds += clock_nanoseconds() - device->recorder.waited - start;
    if (status) {
        fail_shader(request, error.message);
        return NULL;
    }
    context->stats.shaders_recompiled++;
    program *made = add_and_save(context, family, shader);
    return made && overrides_apply(device, &options, made) ? made : NULL;
}

static program *find_or_make(const struct request *request) {
    /* The guest may be writing the descriptors that a module is specialised on. */
    enum {
        ATTEMPTS = 3
    };
    struct {
        agate_shader_state state;
        uint8_t code[CODE_ALIGNMENT];
    } key = {.state = request->site->setup.state};
    if (!memory_read(request->context->device, request->guest.code_address, key.code,
                     sizeof key.code)) {
        fail_shader(request, "its code is not mapped");
        return NULL;
    }
    uint64_t family = XXH3_64bits(&key, sizeof key);
    program *found = find_in_family(request, family);
    for (int i = 0; !found && i < ATTEMPTS; i++) {
        program *made = recompile(request, family);
        if (!made)
            return NULL;
        found = predict(request, made) ? made : NULL;
    }
    if (!found)
        fail_shader(request, "its descriptors keep changing while it is recompiled");
    return found;
}

program *programs_select(draw_context *context, program_site *site, const uint32_t *user_data,
                         agate_resource_visitor *visit, void *visit_context) {
    agate_device *device = context->device;
    const struct request request = {context, site,
                                    memory_guest(device, site->setup.code_address, user_data),
                                    visit, visit_context};
    program *found = find_at_site(&request);
    if (found)
        return found;
    found = find_or_make(&request);
    if (!found)
        return NULL;
    uint32_t count = found->info->code_range_count;
    struct variant *variant =
        device_calloc(device, 1, sizeof *variant + count * sizeof *variant->code);
    if (!variant)
        return NULL;
    variant->next = site->variants;
    variant->program = found;
    for (uint32_t i = 0; i < count; i++) {
        const agate_code_range *range = &found->info->code_ranges[i];
        variant->code[i].address = site->setup.code_address + (uint64_t)range->offset;
        variant->code[i].size = range->size;
    }
    site->variants = variant;
    found->idle = false;
    context->programs->new_variants++;
    return found;
}

const program *programs_guess(const draw_context *context, uint64_t site_key,
                              const agate_guest *guest) {
    const program_site *site = map_find(&context->programs->sites, site_key);
    for (const struct variant *variant = site ? site->variants : NULL; variant;
         variant = variant->next)
        if (agate_shader_predict(variant->program->shader, guest, NULL, NULL))
            return variant->program;
    return NULL;
}

/* ---- Collecting ---- */

static void *keep_current_variants(void *value, void *argument) {
    program_site *site = value;
    draw_context *context = argument;
    const struct request request = {.context = context,
                                    .guest.code_address = site->setup.code_address};
    for (struct variant **link = &site->variants, *variant; (variant = *link);) {
        if (variant_current(&request, variant)) {
            variant->program->idle = false;
            context->programs->kept_variants++;
            link = &variant->next;
        } else {
            *link = variant->next;
            free(variant);
        }
    }
    if (site->variants)
        return site;
    free(site);
    return NULL;
}

struct survivors {
    agate_device *device;
    struct map modules; /* By the hash of their SPIR-V. */
};

static void *keep_used_programs(void *value, void *argument) {
    struct survivors *survivors = argument;
    program *first = value;
    for (program **link = &first, *p; (p = *link);) {
        if (p->idle) {
            *link = p->next;
            free_program(p);
        } else {
            p->idle = !p->is_helper;
            map_put(survivors->device, &survivors->modules, p->spirv_hash, p);
            link = &p->next;
        }
    }
    return first;
}

bool programs_collect(draw_context *context) {
    agate_device *device = context->device;
    struct programs *programs = context->programs;
    if (programs->new_variants < max_u64(VARIANTS_BETWEEN_COLLECTIONS, programs->kept_variants))
        return false;
    programs->new_variants = programs->kept_variants = 0;
    struct survivors survivors = {.device = device};
    if (map_sift(device, &programs->sites, keep_current_variants, context) &&
        map_sift(device, &programs->families, keep_used_programs, &survivors) &&
        !device_failed(device))
        pipelines_collect(context, &survivors.modules);
    free(survivors.modules.entries);
    return true;
}

/* ---- Agate's own programs ---- */

static program *as_helper(program *p) {
    if (p)
        p->is_helper = true;
    return p;
}

program *programs_record_reader(draw_context *context, const agate_shader_state *state) {
    agate_device *device = context->device;
    /* Only what shapes the records and the outputs is kept, so that many programs share one. */
    agate_recompile_options options = {.state = {.pa_cl_vs_out_cntl = state->pa_cl_vs_out_cntl,
                                                 .pa_cl_vte_cntl = state->pa_cl_vte_cntl,
                                                 .primitive_vertices = state->primitive_vertices,
                                                 .transform_position = state->transform_position,
                                                 .clip_planes = state->clip_planes,
                                                 .linkage = state->linkage},
                                       .host = device->vk.host};
    uint64_t key = XXH3_64bits(&options.state, sizeof options.state);
    program *found = map_find(&context->programs->families, key);
    if (found)
        return found;
    agate_shader *shader;
    if (agate_make_record_reader(&options, &shader)) {
        device_fail(device, AGATE_GUEST_FAULT,
                    "the vertex shader that draws the pre-pass's vertices could not be made");
        return NULL;
    }
    return as_helper(add_program(context, key, shader));
}

program *programs_bridge(draw_context *context, const agate_bridge_options *options) {
    if (!context->device->vk.features.core.geometryShader) {
        device_fail(context->device, AGATE_GUEST_FAULT,
                    "it needs a geometry stage, which the host device lacks");
        return NULL;
    }
    uint64_t key = XXH3_64bits(options, sizeof *options);
    program *found = map_find(&context->programs->families, key);
    if (found || (found = load_another(context, key)))
        return as_helper(found);
    agate_shader *shader;
    if (agate_make_bridge(options, &shader)) {
        device_fail(context->device, AGATE_GUEST_FAULT,
                    "the geometry stage that completes its primitives could not be made");
        return NULL;
    }
    return as_helper(add_and_save(context, key, shader));
}
