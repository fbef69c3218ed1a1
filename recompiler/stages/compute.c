/* A compute shader's registers on entry. The host's group is a row of whole waves. */
#include "recompiler/memory/memory.h"
#include "recompiler/stages/entry.h"
#include "recompiler/stages/stage.h"

/* COMPUTE_PGM_RSRC2. */
enum {
    SCRATCH_EN = 1,
    TGID_X_EN = 1 << 7,
    TG_SIZE_EN = 1 << 10,
};

enum {
    LDS_UNIT_BYTES = 512,
    MOST_LDS_BYTES = 64 << 10,
    MOST_THREADS = 1024,
};

static void prepare(compilation *c) {
    agate_shader_state *state = &c->options.state;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t *size = &state->group_size[axis];
        *size = *size ? *size : 1;
        if (*size > MOST_THREADS || *size * c->group_threads > MOST_THREADS) {
            compilation_fail(c, AGATE_RECOMPILE_BAD_INPUT, 0,
                             "the work group has more than %d threads", MOST_THREADS);
        }
        c->group_threads *= *size;
    }
    c->lds_bytes = LDS_UNIT_BYTES * register_field(state->pgm_rsrc2, 15, 9);
    if (c->lds_bytes > MOST_LDS_BYTES) {
        compilation_fail(c, AGATE_RECOMPILE_BAD_INPUT, 0,
                         "the work group asks for %u bytes of LDS, and the hardware has %d",
                         c->lds_bytes, MOST_LDS_BYTES);
    }
}

static ir_value group_id(ir_program *p, uint32_t axis) {
    size_t first =
        offsetof(agate_shader_block, stage.compute.first_group) + axis * sizeof(uint32_t);
    ir_value id = ir_op0(p, IR_GROUP_INPUT, IR_IN_GROUP_ID + axis);
    return ir_add(p, id, ir_op0(p, IR_BLOCK_WORD, first));
}

/* The last group along an axis may be smaller, and its threads are packed just the same. */
static ir_value group_extent(ir_program *p, uint32_t axis) {
    const agate_shader_state *state = &p->compilation->options.state;
    uint32_t size = state->group_size[axis];
    if (!state->partial_groups || size == 1) {
        return ir_u32(p, size);
    }
    size_t limit =
        offsetof(agate_shader_block, stage.compute.thread_limit) + axis * sizeof(uint32_t);
    ir_value first = ir_opk(p, IR_MUL, group_id(p, axis), size);
    ir_value left = ir_op2(p, IR_SUB, ir_op0(p, IR_BLOCK_WORD, limit), first);
    return ir_opk(p, IR_UMAX, ir_opk(p, IR_UMIN, left, size), 1);
}

/* The number of waves, this one's number twice, and a flag for the first. */
static ir_value group_size_word(lifter *l, ir_value wave, ir_value threads) {
    ir_program *p = l->ir;
    ir_value waves = ir_opk(p, IR_UDIV, ir_opk(p, IR_ADD, threads, l->wave_size - 1), l->wave_size);
    ir_value word = ir_or(p, waves, ir_opk(p, IR_SHL, wave, 6));
    word = ir_or(p, word, ir_opk(p, IR_SHL, wave, 20));
    return ir_or(p, word, ir_opk(p, IR_SHL, ir_from_bool(p, ir_opk(p, IR_EQ, wave, 0)), 31));
}

static void set_scalars(lifter *l, ir_value wave, ir_value threads) {
    uint32_t resources = l->compilation->options.state.pgm_rsrc2;
    unsigned next = register_field(resources, 1, 5);
    for (unsigned i = 0; i < next; i++) {
        lift_set(l, i, ir_user_data(l->ir, i));
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (resources & (uint32_t)TGID_X_EN << axis) {
            lift_set(l, next++, group_id(l->ir, axis));
        }
    }
    if (resources & TG_SIZE_EN) {
        lift_set(l, next++, group_size_word(l, wave, threads));
    }
    if (resources & SCRATCH_EN) {
        lift_set(l, next, memory_scratch_wave_offset(l));
    }
}

static void set_thread_ids(lifter *l, ir_value thread, const ir_value *extents) {
    ir_program *p = l->ir;
    const agate_shader_state *state = &l->compilation->options.state;
    uint32_t above = l->compilation->group_threads;
    for (uint32_t axis = 0; axis < 3 && axis <= register_field(state->pgm_rsrc2, 11, 2); axis++) {
        above /= state->group_size[axis];
        ir_value rest = above > 1 ? ir_op2(p, IR_UDIV, thread, extents[axis]) : ir_u32(p, 0);
        ir_value id = ir_op2(p, IR_SUB, thread, ir_op2(p, IR_MUL, rest, extents[axis]));
        /* This changes no launched lane's id, and tells later passes its range. */
        lift_set(l, ISA_VGPR0 + axis,
                 ir_opk(p, IR_AND, id, (uint32_t)ir_smear(state->group_size[axis] - 1)));
        thread = rest;
    }
}

static ir_value enter(lifter *l) {
    ir_program *p = l->ir;
    uint32_t most = l->compilation->group_threads;
    ir_value extents[3];
    ir_value threads = ir_u32(p, 1);
    for (uint32_t axis = 0; axis < 3; axis++) {
        extents[axis] = group_extent(p, axis);
        threads = ir_op2(p, IR_MUL, threads, extents[axis]);
    }
    ir_value wave = most > l->wave_size ? ir_op0(p, IR_WAVE_ID, 0) : ir_u32(p, 0);
    ir_value first = ir_opk(p, IR_MUL, wave, l->wave_size);
    ir_value thread = ir_add(p, first, ir_op0(p, IR_LANE_ID, 0));
    set_scalars(l, wave, threads);
    set_thread_ids(l, thread, extents);

    bool fixed = ir_is(p, threads, IR_CONST);
    ir_value launched =
        fixed && most % l->wave_size == 0 ? ir_bool(p, true) : ir_op2(p, IR_ULT, thread, threads);
    lift_write_mask(l, ISA_EXEC_LO, ir_op1(p, IR_LAUNCHED, launched));
    return fixed || most <= l->wave_size ? ir_bool(p, true) : ir_op2(p, IR_ULT, first, threads);
}

const stage compute_stage = {.host_stage = AGATE_HOST_COMPUTE, .prepare = prepare, .enter = enter};
