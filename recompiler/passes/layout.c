/* Narrow or wide: whether any lane can tell that it runs apart from the rest of its wave. */
#include "recompiler/memory/memory.h"
#include "recompiler/passes/passes.h"
#include "recompiler/stages/stage.h"

enum {
    QUAD = 4
};

static bool reads_far_lane(const ir_instruction *v, uint32_t width) {
    return v->op == IR_READ_LANE || (v->op == IR_SHUFFLE && v->imm > width);
}

static bool needs_ballot(const ir_instruction *v) {
    return v->op == IR_BALLOT || v->op == IR_READ_FIRST;
}

/* The first value that needs the whole of a compute wave in one subgroup, or IR_NONE. */
static ir_value find_whole_wave_use(ir_program *p, const bool *live, uint32_t width) {
    unsigned uses = 0;
    ir_value fence = IR_NONE;
    bool has_barrier = false;
    for (ir_value value = 1; value < p->count; value++) {
        const ir_instruction *v = ir_get(p, value);
        if (!live[value]) {
            continue;
        }
        uses |= memory_uses(p, value);
        /* Lanes of one wave see one another's LDS writes without a barrier. */
        if (reads_far_lane(v, width) || needs_ballot(v) || (uses & MEMORY_WHOLE_WAVE) ||
            ((uses & MEMORY_READS_LDS) && (uses & MEMORY_WRITES_LDS))) {
            return value;
        }
        fence = v->op == IR_FENCE && (v->imm & IR_FENCE_GLOBAL) ? value : fence;
        has_barrier |= v->op == IR_BARRIER;
    }
    /* Compilers leave out the barrier, but not its fence, when a group is one wave. */
    if (fence && !has_barrier) {
        return fence;
    }
    ir_value culprit = IR_NONE;
    return votes_can_be_local(p, live, &culprit) ? IR_NONE : culprit;
}

/* Whether there are votes, and nothing else needs the lanes together. Atomics count against that,
 * since a lock that one lane holds may be waited for by the next. */
static bool meets_only_to_vote(const ir_program *p, const bool *live) {
    bool votes = false;
    for (ir_value value = 1; value < p->count; value++) {
        if (!live[value]) {
            continue;
        }
        ir_op op = (ir_op)ir_get(p, value)->op;
        if (op == IR_ANY) {
            votes = true;
        } else if ((ir_ops[op].flags & IR_CROSS_LANE) || op == IR_ATOMIC || op == IR_IMAGE_WRITE ||
                   op == IR_FENCE || op == IR_BARRIER || op == IR_CACHE_CONTROL) {
            return false;
        }
    }
    return votes;
}

static ir_value lay_out_compute(ir_program *p, lane_layout *layout) {
    bool is_cut = layout->width < p->wave_size;
    if (!is_cut && !p->made[IR_ANY]) {
        return IR_NONE;
    }
    const bool *live = ir_find_live(p);
    bool independent = p->made[IR_ANY] && meets_only_to_vote(p, live);
    ir_value culprit =
        is_cut || independent ? find_whole_wave_use(p, live, layout->width) : IR_NONE;
    layout->own_branches = independent && !culprit;
    return is_cut ? culprit : IR_NONE;
}

/* A pixel wave may be partly filled, so any set of whole quads is one. Only a quad is certain to be
 * there, and lavapipe leaves helper lanes out of ballots, so lanes are counted within a quad. */
static ir_value lay_out_pixels(ir_program *p, const bool *live, lane_layout *layout) {
    layout->quads = p->compilation->options.host.subgroup_size > p->wave_size;
    for (ir_value value = 1; value < p->count; value++) {
        if (live[value] && reads_far_lane(ir_get(p, value), QUAD)) {
            return value;
        }
        layout->quads |= live[value] && needs_ballot(ir_get(p, value));
    }
    return IR_NONE;
}

lane_layout choose_layout(ir_program *p) {
    compilation *c = p->compilation;
    agate_shader_info *info = &c->shader->info;
    uint32_t subgroup = c->options.host.subgroup_size;
    lane_layout layout = {
        .width = subgroup < p->wave_size ? subgroup : p->wave_size,
        .copies = 1,
        .uniform_barriers = true,
    };
    ir_value culprit = IR_NONE;
    bool wide = c->options.wide_lanes;
    switch (c->stage->host_stage) {
    case AGATE_HOST_COMPUTE:
        info->subgroup_size = layout.width;
        culprit = wide ? IR_NONE : lay_out_compute(p, &layout);
        layout.uniform_barriers = c->group_threads <= p->wave_size || barriers_are_uniform(p);
        break;
    case AGATE_HOST_FRAGMENT:
        culprit = lay_out_pixels(p, ir_find_live(p), &layout);
        layout.quads |= wide || culprit;
        layout.width = layout.quads ? QUAD : layout.width;
        break;
    default:
        layout.width = 1;
        wide = false;
        break;
    }
    info->wide = wide || culprit;
    info->wide_address =
        culprit ? c->shader->code_address + (uint64_t)(int64_t)ir_get(p, culprit)->origin : 0;
    layout.copies = info->wide ? p->wave_size / layout.width : 1;
    return layout;
}
