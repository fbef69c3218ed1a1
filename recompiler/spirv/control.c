/* The module's one function: the structurizer's steps as SPIR-V's constructs.
 *
 * A phi is a variable that each edge stores to, and so is a value that is used where its
 * definition no longer dominates once the graph is structured. Drivers turn them back into phis. */
#include "recompiler/spirv/emit.h"
#include "recompiler/stages/stage.h"

typedef struct construct {
    emit_branch branch;
    uint32_t other; /* The label of an if's second arm, or of a loop's continue target. */
    uint32_t header;
    uint32_t outer_loop;
    bool first_arm_left; /* By a jump, so that it does not reach the merge. */
    bool guards_repeats; /* A loop's guard is on each way back to its top, and not at the top. */
    int32_t origin;      /* What that guard reports. */
} construct;

typedef struct function {
    emitter *e;
    const structure *plan;
    const bool *live;
    uint32_t *phi_extents; /* For each block: how many of its first values hold all its phis. */
    uint32_t *repeats;     /* For each STEP_LOOP: how many steps go back to its top. */
    uint64_t barrier_fence;
    ARENA_LIST(construct) open;
    uint32_t loop;   /* The innermost, in `open`. */
    uint32_t target; /* Variables, or zero if not needed. */
    uint32_t resume;
    uint32_t dead_merge; /* The label of the last merge that neither arm reaches. */
    ARENA_LIST(uint32_t) arriving;
} function;

static bool is_live_phi(const function *f, ir_value value) {
    return f->live[value] && ir_is(f->e->ir, value, IR_PHI);
}

/* ---- Values that outlive their scope ---- */

typedef struct scopes {
    emitter *e;
    uint32_t *of_block;
    bool *closed;
} scopes;

static void note_use(const scopes *s, ir_value value) {
    const ir_instruction *v = ir_get(s->e->ir, value);
    if (v->op != IR_CONST && v->op != IR_PHI && s->closed[s->of_block[v->block]]) {
        s->e->values[value].outlives_scope = true;
    }
}

static void note_uses(const function *f, const scopes *s, const step *at) {
    const ir_program *p = f->e->ir;
    const ir_block *block = &p->blocks[at->block];
    const ir_block *users = at->kind == STEP_EDGE ? &p->blocks[block->successors[at->slot]] : block;
    note_use(s, block->condition);
    for (ir_value value = users->first; value < users->end; value++) {
        const ir_instruction *v = ir_get(p, value);
        if (at->kind == STEP_EDGE) {
            if (value >= users->first + f->phi_extents[users - p->blocks]) {
                return;
            }
            if (is_live_phi(f, value)) {
                note_use(s, v->args[block->arrival[at->slot]]);
            }
        } else if (f->live[value] && v->op != IR_PHI) {
            for (uint32_t i = 0; i < v->count; i++) {
                note_use(s, v->args[i]);
            }
        }
    }
}

static void find_escaping_values(const function *f) {
    arena *memory = f->e->module.memory;
    uint32_t count = f->plan->steps.count;
    scopes s = {f->e, ARENA_ARRAY(memory, uint32_t, f->e->ir->block_count),
                ARENA_ARRAY(memory, bool, count + 1)};
    uint32_t *outer = ARENA_ARRAY(memory, uint32_t, count + 1);
    uint32_t scope = 0;
    for (uint32_t i = 0; i < count; i++) {
        const step *at = &f->plan->steps.items[i];
        if (at->kind == STEP_ELSE || at->kind == STEP_END_IF || at->kind == STEP_END_LOOP) {
            s.closed[scope] = true;
            scope = outer[scope];
        }
        if (at->kind == STEP_BLOCK) {
            s.of_block[at->block] = scope;
        }
        if (at->kind == STEP_BLOCK || at->kind == STEP_EDGE) {
            note_uses(f, &s, at);
        } else if (at->kind != STEP_END_IF && at->kind != STEP_END_LOOP) {
            outer[i + 1] = scope;
            scope = i + 1;
        }
    }
}

/* ---- Constructs ---- */

static construct *push(function *f) {
    construct *made = ARENA_PUSH(f->e->module.memory, f->open);
    *made = (construct){0};
    return made;
}

static void store_number(function *f, uint32_t variable, uint32_t number) {
    SPIRV_DO(&f->e->module, SpvOpStore, variable, spirv_u32(&f->e->module, number));
}

static uint32_t load_word(function *f, uint32_t variable) {
    return SPIRV_VALUE(&f->e->module, SpvOpLoad, emit_word_type(f->e), variable);
}

static uint32_t target_is_within(function *f, const step *at) {
    uint32_t target = load_word(f, f->target);
    if (at->block == at->last) {
        return emit_word_test(f->e, SpvOpIEqual, target, at->block);
    }
    target = emit_word_op(f->e, SpvOpISub, target, at->block);
    return emit_word_test(f->e, SpvOpULessThanEqual, target, at->last - at->block);
}

static void begin_if(function *f, const step *at) {
    emitter *e = f->e;
    spirv_module *m = &e->module;
    uint32_t condition = emit_use(e, e->ir->blocks[at->block].condition, EMIT_UINT);
    uint32_t first = spirv_id(m);
    construct *made = push(f);
    made->other = spirv_id(m);
    made->branch = (emit_branch){.merge = spirv_id(m), .scope = emit_open_scope(e)};
    SPIRV_DO(m, SpvOpSelectionMerge, made->branch.merge, SpvSelectionControlMaskNone);
    SPIRV_DO(m, SpvOpBranchConditional, condition, first, made->other);
    spirv_label(m, first);
}

static bool control_gets_here(const function *f) {
    return f->e->module.label && f->e->module.label != f->dead_merge;
}

static void end_if(function *f) {
    construct top = f->open.items[--f->open.count];
    if (top.first_arm_left && !control_gets_here(f)) {
        f->dead_merge = top.branch.merge;
    }
    emit_end_if(f->e, top.branch);
}

static void begin_else(function *f) {
    construct *top = &f->open.items[f->open.count - 1];
    top->first_arm_left = !control_gets_here(f);
    emit_jump(f->e, top->branch.merge);
    emit_close_scope(f->e, top->branch.scope);
    emit_open_scope(f->e);
    spirv_label(&f->e->module, top->other);
}

static void begin_loop(function *f) {
    emitter *e = f->e;
    spirv_module *m = &e->module;
    construct *made = push(f);
    made->header = spirv_id(m);
    made->other = spirv_id(m);
    made->branch = (emit_branch){.merge = spirv_id(m), .scope = emit_open_scope(e)};
    made->outer_loop = f->loop;
    f->loop = f->open.count - 1;
    e->loop_depth++;
    uint32_t body = spirv_id(m);
    emit_jump(e, made->header);
    spirv_label(m, made->header);
    SPIRV_DO(m, SpvOpLoopMerge, made->branch.merge, made->other, SpvLoopControlMaskNone);
    emit_jump(e, body);
    spirv_label(m, body);
}

/* A guard on the way back costs a loop that leaves at once nothing, and a short one half as much as
 * a guard at the top does. But each way back needs a copy of it. */
static void guard_loop(function *f, const step *at) {
    enum {
        MOST_COPIES = 3
    };
    construct *loop = &f->open.items[f->loop];
    f->e->origin = loop->origin = f->e->ir->blocks[at->last].origin;
    loop->guards_repeats = f->repeats[at - f->plan->steps.items] <= MOST_COPIES;
    if (!loop->guards_repeats) {
        emit_loop_guard(f->e);
    }
}

static void jump(function *f, step_jump how) {
    if (how != JUMP_NONE) {
        const construct *loop = &f->open.items[f->loop];
        if (how == JUMP_CONTINUE && loop->guards_repeats && control_gets_here(f)) {
            f->e->origin = loop->origin;
            emit_loop_guard(f->e);
        }
        emit_jump(f->e, how == JUMP_BREAK ? loop->branch.merge : loop->other);
    }
}

/* Goes round again if `again`, an id, is true. Without one, it does `how`. */
static void end_loop(function *f, uint32_t again, step_jump how) {
    emitter *e = f->e;
    if (again) {
        emit_branch branch = emit_if(e, again);
        jump(f, JUMP_CONTINUE);
        emit_end_if(e, branch);
    }
    jump(f, again ? JUMP_BREAK : how);
    construct loop = f->open.items[--f->open.count];
    spirv_label(&e->module, loop.other);
    emit_jump(e, loop.header);
    emit_end_if(e, loop.branch);
    f->loop = loop.outer_loop;
    e->loop_depth--;
}

/* ---- Blocks and edges ---- */

static void write_block(function *f, uint32_t index) {
    emitter *e = f->e;
    const ir_block *block = &e->ir->blocks[index];
    for (ir_value value = block->first; value < block->end; value++) {
        const ir_instruction *v = ir_get(e->ir, value);
        if (!f->live[value] || v->op == IR_CONST) {
            continue;
        }
        e->origin = v->origin;
        if (e->lines) {
            emit_line(e);
        }
        if (v->op == IR_PHI) {
            emit_use(e, value, EMIT_UINT);
        } else if (v->op == IR_BARRIER && !f->resume) {
            emit_control_barrier(e, v->imm ? v->imm : IR_FENCE_LDS | f->barrier_fence);
        } else {
            emit_value(e, value);
        }
    }
}

/* One phi may be another's argument, so all are read before any is written. */
static void set_phis(function *f, uint32_t index, uint32_t arrival) {
    emitter *e = f->e;
    ir_value first = e->ir->blocks[index].first;
    ir_value end = first + f->phi_extents[index];
    f->arriving.count = 0;
    for (ir_value value = first; value < end; value++) {
        bool changes = is_live_phi(f, value) && ir_arg(e->ir, value, arrival) != value;
        uint32_t id = changes ? emit_use(e, ir_arg(e->ir, value, arrival), EMIT_UINT) : 0;
        *ARENA_PUSH(e->module.memory, f->arriving) = id;
    }
    for (ir_value value = first; value < end; value++) {
        if (f->arriving.items[value - first]) {
            SPIRV_DO(&e->module, SpvOpStore, emit_variable_of(e, value),
                     f->arriving.items[value - first]);
        }
    }
}

static void write_edge(function *f, const step *at) {
    const ir_program *p = f->e->ir;
    uint32_t to = p->blocks[at->block].successors[at->slot];
    set_phis(f, to, p->blocks[at->block].arrival[at->slot]);
    if (f->resume && block_ends_in_barrier(p, at->block)) {
        store_number(f, f->resume, to);
        to = p->block_count;
    }
    if (f->target && at->sets_target) {
        store_number(f, f->target, to);
    }
    jump(f, (step_jump)at->jump);
}

static void write_step(function *f, const step *at) {
    emitter *e = f->e;
    bool closes = at->kind == STEP_ELSE || at->kind == STEP_END_IF || at->kind == STEP_END_LOOP;
    if (!e->module.label && !closes) {
        spirv_label(&e->module, spirv_id(&e->module)); /* Nothing reaches it. */
    }
    switch ((step_kind)at->kind) {
    case STEP_BLOCK: write_block(f, at->block); break;
    case STEP_EDGE: write_edge(f, at); break;
    case STEP_IF: begin_if(f, at); break;
    case STEP_ELSE: begin_else(f); break;
    case STEP_GUARD: {
        emit_branch branch = emit_if(e, target_is_within(f, at));
        push(f)->branch = branch;
        break;
    }
    case STEP_END_IF: end_if(f); break;
    case STEP_LOOP:
        begin_loop(f);
        if (!e->compilation->options.no_loop_guard && !loop_is_short(e->ir, at->block, at->last)) {
            guard_loop(f, at);
        }
        break;
    case STEP_END_LOOP:
        end_loop(f, at->jump == JUMP_BY_TARGET && e->module.label ? target_is_within(f, at) : 0,
                 (step_jump)at->jump);
        break;
    }
}

static void write_steps(function *f) {
    for (uint32_t i = 0; i < f->plan->steps.count; i++) {
        write_step(f, &f->plan->steps.items[i]);
    }
}

/* s_barrier waits only for waves that have not ended, and any s_barrier meets any other. Vulkan's
 * must be reached by all, at one place. So each wave runs up to its next barrier and leaves the
 * steps; all meet here; and the ended ones keep coming until a round in which none is waiting. */
static void write_rounds(function *f) {
    emitter *e = f->e;
    spirv_module *m = &e->module;
    uint32_t word = emit_word_type(e);
    uint32_t ended = e->ir->block_count;
    uint32_t last_waited = spirv_variable(m, SpvStorageClassWorkgroup, word, "last_round_waited");
    uint32_t rounds = emit_zeroed_local(e, IR_B32, "round");
    uint32_t scope = spirv_u32(m, SpvScopeWorkgroup);
    uint32_t zero = spirv_u32(m, 0);
    f->resume = emit_zeroed_local(e, IR_B32, "resume");
    SPIRV_DO(m, SpvOpAtomicStore, last_waited, scope, zero, zero);
    emit_control_barrier(e, IR_FENCE_LDS);

    begin_loop(f);
    if (!e->compilation->options.no_loop_guard) {
        emit_loop_guard(e);
    }
    SPIRV_DO(m, SpvOpStore, f->target, load_word(f, f->resume));
    store_number(f, f->resume, ended);
    write_steps(f);
    uint32_t round = emit_word_op(e, SpvOpIAdd, load_word(f, rounds), 1);
    SPIRV_DO(m, SpvOpStore, rounds, round);
    emit_branch waits =
        emit_if(e, emit_word_test(e, SpvOpINotEqual, load_word(f, f->resume), ended));
    SPIRV_DO(m, SpvOpAtomicStore, last_waited, scope, zero, round);
    emit_end_if(e, waits);
    emit_control_barrier(e, IR_FENCE_LDS | f->barrier_fence);
    uint32_t latest = SPIRV_VALUE(m, SpvOpAtomicLoad, word, last_waited, scope, zero);
    emit_control_barrier(e, IR_FENCE_LDS);
    end_loop(f, SPIRV_VALUE(m, SpvOpIEqual, emit_bool_type(e), latest, round), JUMP_NONE);
}

/* ---- The function ---- */

static void count_repeats(function *f) {
    uint32_t count = f->plan->steps.count;
    f->repeats = ARENA_ARRAY(f->e->module.memory, uint32_t, count);
    uint32_t *outer = ARENA_ARRAY(f->e->module.memory, uint32_t, count);
    for (uint32_t i = 0, loop = 0; i < count; i++) {
        const step *at = &f->plan->steps.items[i];
        if (at->kind == STEP_LOOP) {
            outer[i] = loop;
            loop = i;
        }
        f->repeats[loop] += at->jump == JUMP_CONTINUE || at->jump == JUMP_BY_TARGET;
        loop = at->kind == STEP_END_LOOP ? outer[loop] : loop;
    }
}

/* Returns whether the shader has an ordered section. */
static bool survey(function *f) {
    emitter *e = f->e;
    const ir_program *p = e->ir;
    bool ordered = false;
    f->phi_extents = ARENA_ARRAY(e->module.memory, uint32_t, p->block_count);
    for (ir_value value = 1; value < p->count; value++) {
        const ir_instruction *v = ir_get(p, value);
        if (v->op == IR_PHI) {
            f->phi_extents[v->block] = value + 1 - p->blocks[v->block].first;
        }
        ordered |= v->op == IR_INTERLOCK;
    }
    f->barrier_fence = e->compilation->shader->info.writes_memory ? IR_FENCE_GLOBAL : 0;
    return ordered;
}

static void write_function(function *f, bool suspends) {
    emitter *e = f->e;
    spirv_module *m = &e->module;
    bool ordered = survey(f);
    if (f->plan->steps.count > 1) {
        find_escaping_values(f);
    }
    if (f->plan->has_loops) {
        count_repeats(f);
    }
    if (f->plan->uses_target || suspends) {
        f->target = emit_zeroed_local(e, IR_B32, "target");
    }
    if (ordered) {
        spirv_capability(m, SpvCapabilityFragmentShaderPixelInterlockEXT);
        spirv_extension(m, "SPV_EXT_fragment_shader_interlock");
        SPIRV_MODE(m, SpvExecutionModePixelInterlockOrderedEXT);
        spirv_add(m, SPIRV_CODE, SpvOpBeginInvocationInterlockEXT, NULL, 0);
    }
    if (suspends) {
        write_rounds(f);
    } else {
        write_steps(f);
    }
    if (ordered) {
        spirv_add(m, SPIRV_CODE, SpvOpEndInvocationInterlockEXT, NULL, 0);
    }
    emit_memory_exit(e);
    if (e->discard && !ir_equals(e->ir, e->discard, 0)) {
        emit_branch branch = emit_if(e, emit_use(e, e->discard, EMIT_UINT));
        emit_leave(e, SpvOpKill);
        emit_end_if(e, branch);
    }
    emit_leave(e, SpvOpReturn);
}

/* Without this a driver may assume that x * 0 is 0 and that x equals itself. */
static void keep_special_floats(emitter *e) {
    for (ir_type type = IR_B32; type <= IR_B64; type++) {
        if (e->types[EMIT_FLOAT][type]) {
            spirv_capability(&e->module, SpvCapabilitySignedZeroInfNanPreserve);
            SPIRV_MODE(&e->module, SpvExecutionModeSignedZeroInfNanPreserve,
                       type == IR_B64 ? 64 : 32);
        }
    }
}

void emit_module(ir_program *p, code *program, const lane_layout *layout, const structure *plan) {
    static const SpvExecutionModel models[] = {[AGATE_HOST_COMPUTE] = SpvExecutionModelGLCompute,
                                               [AGATE_HOST_VERTEX] = SpvExecutionModelVertex,
                                               [AGATE_HOST_FRAGMENT] = SpvExecutionModelFragment};
    compilation *c = p->compilation;
    agate_shader_info *info = &c->shader->info;
    emitter e = {.compilation = c,
                 .ir = p,
                 .host_stage = c->stage->host_stage,
                 .values = ARENA_ARRAY(&p->memory, emitted, p->count)};
    function f = {.e = &e, .plan = plan, .live = ir_find_live(p)};
    spirv_begin(&e.module, &p->memory);
    emit_open_scope(&e);
    if (c->options.debug_info) {
        emit_source(&e, program);
    }
    uint32_t waves = (c->group_threads + p->wave_size - 1) / p->wave_size;
    emit_interface(&e, waves * p->wave_size / layout->copies);
    write_function(&f, !layout->uniform_barriers);
    keep_special_floats(&e);
    info->spirv =
        spirv_finish(&e.module, models[e.host_stage], &c->shader->memory, &info->spirv_words);
}
