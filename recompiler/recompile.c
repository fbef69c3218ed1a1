/* The passes, in order. */
#include "recompiler/recompile.h"

#include <stdio.h>
#include <stdlib.h>

#include "recompiler/lift/program.h"
#include "recompiler/memory/memory.h"
#include "recompiler/spirv/emit.h"
#include "recompiler/stages/bridge.h"
#include "recompiler/stages/prepass.h"

enum {
    DEFAULT_SUBGROUP_SIZE = 32,
    DEFAULT_SHARED_MEMORY_BYTES = 32 << 10,
    MOST_PASSES = 16,
    /* Each round links one more level of calls. Deeper ones are left to fault if they are made. */
    MOST_LINK_ROUNDS = 64,
};

typedef struct run {
    compilation compilation;
    const stage *first; /* NULL for a bridge. */
    agate_pass_stats *passes;
    uint64_t mark;
} run;

/* A pass that runs again adds to its time. */
static void finished(run *r, const char *name, size_t size) {
    compilation *c = &r->compilation;
    uint32_t *count = &c->shader->info.pass_count;
    uint32_t index = 0;
    while (index < *count && r->passes[index].name != name) {
        index++;
    }
    *count += index == *count;
    uint64_t now = c->options.clock ? c->options.clock() : 0;
    r->passes[index] =
        (agate_pass_stats){name, r->passes[index].nanoseconds + now - r->mark, (uint32_t)size};
    r->mark = now;
}

static ir_program *after(run *r, const char *name, ir_program *p) {
    finished(r, name, p->count);
    if (r->compilation.options.print_ir) {
        ir_print(p, name);
    }
    return p;
}

static ir_program *lift_and_link(run *r, code *program) {
    for (int round = 0;; round++) {
        ir_program *p = after(r, "lift", settle(lift_program(program)));
        p = after(r, "spills", recover_spills(p));
        p = after(r, "masks", recover_masks(p));
        program->sealed = round >= MOST_LINK_ROUNDS;
        if (!link_jumps(p, program)) {
            return p;
        }
        ir_release(p);
    }
}

/* False if the stage's way of running does not suit the shader. */
static bool translate_as(run *r, code *program, const stage *s) {
    compilation *c = &r->compilation;
    agate_shader_info *info = &c->shader->info;
    *info = (agate_shader_info){
        .host_stage = s->host_stage, .passes = r->passes, .pass_count = info->pass_count};
    c->stage = s;
    c->memory_state = NULL;
    c->group_threads = 1;
    c->lds_bytes = 0;
    if (s->prepare) {
        s->prepare(c);
    }
    ir_program *p = lift_and_link(r, program);
    weaken_fences(p);
    lane_layout layout = choose_layout(p);
    p = after(r, "selects", drop_selects(p));
    if (s->finish) {
        p = s->finish(p);
        if (!p) {
            return false;
        }
        p = after(r, "stage", settle(p));
    }
    p = after(r, "memory", memory_lower(p, !layout.uniform_barriers));
    p = after(r, "lanes", lower_lanes(p, &layout));
    structure plan = structure_program(p, !layout.uniform_barriers);
    finished(r, "structure", plan.steps.count);
    info->has_loops = plan.has_loops || !layout.uniform_barriers;
    code_describe(program);
    emit_module(p, program, &layout, &plan);
    finished(r, "spirv", info->spirv_words);
    return true;
}

static void check(compilation *c, bool holds, const char *rule) {
    if (!holds) {
        compilation_fail(c, AGATE_RECOMPILE_BAD_INPUT, 0, "%s", rule);
    }
}

static void settle_options(compilation *c) {
    agate_host *host = &c->options.host;
    agate_shader_state *state = &c->options.state;
    state->wave_size = state->wave_size ? state->wave_size : 64;
    host->subgroup_size = host->subgroup_size ? host->subgroup_size : DEFAULT_SUBGROUP_SIZE;
    if (!host->shared_memory_bytes) {
        host->shared_memory_bytes = DEFAULT_SHARED_MEMORY_BYTES;
    }
    uint32_t subgroup = host->subgroup_size;
    check(c, state->stage < AGATE_STAGE_COUNT, "the stage is not one of agate_stage");
    check(c, state->wave_size == 32 || state->wave_size == 64, "the wave size must be 32 or 64");
    check(c, subgroup >= 4 && subgroup <= 64 && !(subgroup & (subgroup - 1)),
          "the subgroup size must be 4, 8, 16, 32 or 64");
    check(c, state->linkage.count <= AGATE_MAX_VARYINGS, "the linkage has more than 32 locations");
    check(c, c->options.guest.read, "there is no function to read the code with");
}

static void translate(run *r) {
    compilation *c = &r->compilation;
    settle_options(c);
    c->shader->code_address = c->options.guest.code_address;
    r->passes = ARENA_ARRAY(&c->shader->memory, agate_pass_stats, MOST_PASSES);
    r->mark = c->options.clock ? c->options.clock() : 0;
    code *program = code_decode(c);
    finished(r, "decode", program->instructions.count - 1);
    const stage *s = r->first;
    while (!translate_as(r, program, s)) {
        s = s->fallback;
    }
}

/* `bridge` is NULL for a guest's shader. The run is the caller's, so that longjmp keeps it. */
static agate_recompile_status attempt(run *r, const agate_bridge_options *bridge) {
    compilation *c = &r->compilation;
    c->memory.on_exhaustion = c->shader->memory.on_exhaustion = &c->failure;
    switch (setjmp(c->failure)) {
    case AGATE_RECOMPILE_OK: break;
    case AGATE_RECOMPILE_BAD_INPUT: return AGATE_RECOMPILE_BAD_INPUT;
    case AGATE_RECOMPILE_UNSUPPORTED: return AGATE_RECOMPILE_UNSUPPORTED;
    default: return AGATE_RECOMPILE_NO_MEMORY;
    }
    if (bridge) {
        bridge_write(c, bridge);
    } else {
        translate(r);
    }
    return AGATE_RECOMPILE_OK;
}

static agate_recompile_status make(run *r, const agate_bridge_options *bridge,
                                   agate_shader **shader) {
    compilation *c = &r->compilation;
    *c->error = (agate_recompile_error){c->options.guest.code_address, ""};
    c->shader = calloc(1, sizeof *c->shader);
    agate_recompile_status status = c->shader ? attempt(r, bridge) : AGATE_RECOMPILE_NO_MEMORY;
    for (ir_program *p = c->programs; p; p = p->next) {
        ir_release(p);
    }
    arena_release(&c->memory);
    if (status == AGATE_RECOMPILE_NO_MEMORY) {
        snprintf(c->error->message, sizeof c->error->message, "out of memory");
    }
    if (status == AGATE_RECOMPILE_OK) {
        c->shader->memory.on_exhaustion = NULL;
    } else {
        agate_shader_free(c->shader);
        c->shader = NULL;
    }
    *shader = c->shader;
    return status;
}

agate_recompile_status recompile_as(const stage *first, const agate_recompile_options *options,
                                    agate_shader **shader, agate_recompile_error *error) {
    agate_recompile_error ignored;
    run r = {.compilation = {.options = *options, .error = error ? error : &ignored},
             .first = first};
    return make(&r, NULL, shader);
}

static const stage *first_way_to_run(uint32_t guest_stage) {
    switch (guest_stage) {
    case AGATE_STAGE_CS: return &compute_stage;
    case AGATE_STAGE_PS: return &pixel_stage;
    case AGATE_STAGE_NGG_VS:
    case AGATE_STAGE_VS:
    case AGATE_STAGE_VS_PROLOG: return &vertex_stage;
    default: return &prepass_stage;
    }
}

agate_recompile_status agate_recompile(const agate_recompile_options *options,
                                       agate_shader **shader, agate_recompile_error *error) {
    return recompile_as(first_way_to_run(options->state.stage), options, shader, error);
}

agate_recompile_status agate_make_bridge(const agate_bridge_options *options,
                                         agate_shader **shader) {
    agate_recompile_error ignored;
    run r = {.compilation = {.error = &ignored}};
    return make(&r, options, shader);
}

void agate_shader_free(agate_shader *shader) {
    if (shader) {
        arena_release(&shader->memory);
        free(shader);
    }
}

const agate_shader_info *agate_shader_get_info(const agate_shader *shader) {
    return &shader->info;
}
