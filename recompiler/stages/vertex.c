/* A guest vertex program as a host vertex shader.
 *
 * An NGG program works on a whole group, and finds its lanes' roles by counting. Here it is run as
 * a group of one vertex and one primitive, so that the counting folds away. That is its meaning if
 * it then exports the primitive it was given, and shares nothing with other threads. */
#include "recompiler/memory/memory.h"
#include "recompiler/passes/passes.h"
#include "recompiler/stages/entry.h"
#include "recompiler/stages/exports.h"
#include "recompiler/stages/prepass.h"
#include "recompiler/stages/vertex_outputs.h"

enum {
    PRIMGEN_PASSTHRU_EN = 1 << 25, /* Of VGT_SHADER_STAGES_EN. */
    ALL_EDGE_FLAGS = 7 << 8,
    ONE_OF_EACH_IN_GROUP = 1 << 12 | 1 << 22,
    ONE_OF_EACH_IN_ONE_WAVE = 1 | 1 << 8 | 1 << 28,
    ONE_OF_EACH_REQUESTED = 1 | 1 << 12,
};

/* No real output: it stands wherever the program may be doing more than a vertex shader can. */
enum {
    OUT_OBJECTION = IR_OUT_COUNT
};

static void object_if(ir_program *p, ir_value condition) {
    ir_make(p, IR_OUTPUT, IR_VOID, OUT_OBJECTION, (ir_value[]){condition, ir_u32(p, 0)}, 2);
}

static void prepare(compilation *c) {
    c->group_threads = 1;
    c->lds_bytes = 0;
}

/* ---- Entry ---- */

/* Corner i is thread i. `step` is the distance between them in the word. */
static uint32_t corners_in_order(uint32_t count, uint32_t step) {
    uint32_t word = 0;
    for (uint32_t i = 0; i < count; i++)
        word |= i << step * i;
    return word;
}

static void set_vgpr(lifter *l, unsigned number, ir_value value) {
    lift_set(l, ISA_VGPR0 + number, value);
}

static void set_vertex_vgprs(lifter *l, unsigned first) {
    set_vgpr(l, first, ir_op0(l->ir, IR_INPUT, IR_IN_VERTEX_INDEX));
    set_vgpr(l, first + 3, ir_op0(l->ir, IR_INPUT, IR_IN_INSTANCE_INDEX));
}

static void enter_ngg(lifter *l) {
    ir_program *p = l->ir;
    const agate_shader_state *state = &l->compilation->options.state;
    stage_set_merged_sgprs(l);
    lift_set(l, 2, ir_u32(p, ONE_OF_EACH_IN_GROUP));
    lift_set(l, 3, ir_u32(p, ONE_OF_EACH_IN_ONE_WAVE));
    if (state->vgt_shader_stages_en & PRIMGEN_PASSTHRU_EN) {
        set_vgpr(l, 0, ir_u32(p, corners_in_order(3, PRIMITIVE_CORNER_STEP)));
    } else {
        set_vgpr(l, 0, ir_u32(p, corners_in_order(2, 16)));
        set_vgpr(l, 1, ir_u32(p, 2));
    }
    set_vgpr(l, 3, ir_u32(p, ALL_EDGE_FLAGS));
    set_vertex_vgprs(l, 5);
}

static void enter_legacy(lifter *l) {
    uint32_t resources = l->compilation->options.state.pgm_rsrc2;
    object_if(l->ir, ir_bool(l->ir, resources & (VS_SO_EN | VS_OC_LDS_EN)));
    unsigned next = stage_set_user_sgprs(l, 0);
    if (resources & VS_SCRATCH_EN)
        lift_set(l, next, memory_scratch_wave_offset(l));
    set_vertex_vgprs(l, 0);
}

static ir_value enter(lifter *l) {
    ir_program *p = l->ir;
    const agate_shader_state *state = &l->compilation->options.state;
    object_if(p, ir_bool(p, state->needs_prepass));
    if (stage_is_merged(state))
        enter_ngg(l);
    else
        enter_legacy(l);
    set_vgpr(l, 2, ir_op0(p, IR_INPUT, IR_IN_PRIMITIVE_ID));
    lift_write_mask(l, ISA_EXEC_LO, ir_bool(p, true));
    return ir_bool(p, true);
}

/* ---- Exports ---- */

/* Edge flags are left out of the comparison. */
static void export_primitive(lifter *l) {
    ir_program *p = l->ir;
    uint32_t count = primitive_corners(&l->compilation->options.state);
    uint32_t compared = 1u << PRIMITIVE_NULL_BIT;
    for (uint32_t i = 0; i < count; i++)
        compared |= ((1u << PRIMITIVE_CORNER_BITS) - 1) << PRIMITIVE_CORNER_STEP * i;
    ir_value word = ir_opk(p, IR_AND, export_component(l, 0), compared);
    ir_value same = ir_opk(p, IR_EQ, word, corners_in_order(count, PRIMITIVE_CORNER_STEP));
    object_if(p, ir_not(p, ir_and(p, lift_exec(l), same)));
}

static void export_values(lifter *l) {
    const isa_export_fields *exp = &l->instruction->exp;
    if (exp->target == EXPORT_NULL)
        return;
    if (exp->target < EXPORT_POSITION)
        lift_unsupported(l, "this stage has no such export");
    if (exp->target == EXPORT_PRIMITIVE) {
        export_primitive(l);
        return;
    }
    for (unsigned i = 0; i < 4; i++) {
        if (!(exp->enable >> i & 1))
            continue;
        unsigned reg = vertex_export_register(exp->target) + i;
        ir_value value = export_component(l, i);
        ir_value exec = lift_exec(l);
        lift_set(l, reg, ir_select(l->ir, exec, value, lift_get(l, reg)));
    }
}

/* A group asks for room for what it will export: M0 has the vertices, and from bit 12 the
 * primitives. */
static void send_message(lifter *l) {
    ir_program *p = l->ir;
    unsigned kind = l->instruction->simm16 & MESSAGE_KIND_MASK;
    if (kind == MESSAGE_GS_ALLOC_REQ)
        object_if(p, ir_not(p, ir_opk(p, IR_EQ, lift_get(l, ISA_M0), ONE_OF_EACH_REQUESTED)));
    else if (kind != MESSAGE_GS_DONE)
        object_if(p, ir_bool(p, true));
}

static void leave(lifter *l) {
    vertex_write_outputs(l, ir_bool(l->ir, false));
}

/* ---- Whether it is a vertex shader ---- */

/* A store counts too: the host runs a vertex any number of times, and each run would repeat what
 * the program does once for a primitive or a group. */
static bool is_obstacle(const ir_program *p, ir_value value) {
    const ir_instruction *v = ir_get(p, value);
    switch (v->op) {
    case IR_OUTPUT: return v->imm == OUT_OBJECTION;
    case IR_INPUT: return v->imm == IR_IN_PRIMITIVE_ID;
    case IR_READ_LANE:
    case IR_SHUFFLE: return true;
    default:
        return memory_uses(p, value) &
               (MEMORY_READS_LDS | MEMORY_WRITES_LDS | MEMORY_USES_GDS | MEMORY_WRITES_GLOBAL);
    }
}

/* The conditions that obstacles depend on, and their values in this draw. */
typedef struct assumptions {
    ir_program *p;
    bool *asked;
    bool *known;
    bool *truth;
    bool any;
} assumptions;

static void assume(assumptions *a, ir_value condition) {
    uint64_t bits;
    if (a->asked[condition] || ir_is(a->p, condition, IR_CONST) || ir_get(a->p, condition)->varies)
        return;
    a->asked[condition] = true;
    if (predict_assume(a->p, condition, &bits)) {
        a->known[condition] = a->any = true;
        a->truth[condition] = bits != 0;
    }
}

static ir_value apply_assumptions(ir_rewriter *r, const ir_instruction *old, const ir_value *args) {
    const assumptions *a = r->context;
    return a->known[r->value] ? ir_bool(r->to, a->truth[r->value]) : ir_copy(r, old, args);
}

/* Returns whether there is an obstacle. Only tests that decide whether one is reached are assumed,
 * as each costs a variant of the shader for each way it goes. */
static bool assume_guards(assumptions *a) {
    ir_program *p = a->p;
    const bool *live = ir_find_live(p);
    bool *leads_there = ARENA_ARRAY(&p->memory, bool, p->block_count);
    for (ir_value value = 1; value < p->count; value++) {
        if (!live[value] || !is_obstacle(p, value))
            continue;
        const ir_instruction *v = ir_get(p, value);
        leads_there[v->block] = true;
        if (ir_ops[v->op].flags & IR_MASKED)
            assume(a, v->args[0]);
    }
    for (uint32_t index = p->block_count - 1; index; index--) {
        const ir_block *block = &p->blocks[index];
        if (!leads_there[index])
            continue;
        leads_there[p->dominators[index].parent] = true;
        if (block->predecessors.count == 1)
            assume(a, p->blocks[block->predecessors.items[0].block].condition);
    }
    return leads_there[0];
}

/* Drivers put queries and culling behind tests of user data. */
static ir_program *finish(ir_program *p) {
    enum {
        MOST_ROUNDS = 3
    };
    for (int round = 0;; round++) {
        assumptions a = {.p = p,
                         .asked = ARENA_ARRAY(&p->memory, bool, p->count),
                         .known = ARENA_ARRAY(&p->memory, bool, p->count),
                         .truth = ARENA_ARRAY(&p->memory, bool, p->count)};
        if (!assume_guards(&a))
            return p;
        if (!a.any || round == MOST_ROUNDS)
            return NULL;
        p = settle(ir_rewrite(p, apply_assumptions, &a));
    }
}

const stage vertex_stage = {
    .host_stage = AGATE_HOST_VERTEX,
    .prepare = prepare,
    .enter = enter,
    .leave = leave,
    .export_values = export_values,
    .send_message = send_message,
    .finish = finish,
    .fallback = &prepass_stage,
};
