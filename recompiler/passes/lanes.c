/* From the guest's wave to the host's invocations. In a wide wave every value that varies is made
 * once for each lane that an invocation carries: copy k of invocation i is lane k * width + i. */
#include "recompiler/passes/passes.h"
#include "recompiler/stages/stage.h"

static const lane_layout *layout_of(const ir_rewriter *r) {
    return r->context;
}

static agate_host_stage host_stage(const ir_rewriter *r) {
    return r->to->compilation->stage->host_stage;
}

/* A narrow compute wave is spread over several subgroups. */
static uint32_t subgroups_in_wave(const ir_rewriter *r) {
    const lane_layout *layout = layout_of(r);
    return host_stage(r) == AGATE_HOST_COMPUTE ? r->to->wave_size / layout->width / layout->copies
                                               : 1;
}

static ir_value invocation(ir_rewriter *r) {
    return ir_opk(r->to, IR_AND, ir_op0(r->to, IR_INPUT, IR_IN_SUBGROUP_LANE),
                  layout_of(r)->width - 1);
}

static ir_value lane_id(ir_rewriter *r) {
    ir_program *p = r->to;
    ir_value subgroup = ir_op0(p, IR_WAVE_INPUT, IR_IN_SUBGROUP_ID);
    ir_value slice =
        ir_opk(p, IR_ADD, ir_opk(p, IR_AND, subgroup, subgroups_in_wave(r) - 1), r->copy);
    ir_value first = ir_opk(p, IR_MUL, slice, layout_of(r)->width);
    return ir_or(p, first, invocation(r));
}

static ir_value in_low_half(ir_rewriter *r) {
    if (subgroups_in_wave(r) == 1 && layout_of(r)->width <= 32) {
        return ir_bool(r->to, r->copy * layout_of(r)->width < 32);
    }
    return ir_opk(r->to, IR_ULT, lane_id(r), 32);
}

static ir_value quad_any(ir_rewriter *r, ir_value lanes) {
    for (uint32_t step = 1; step <= 2 && layout_of(r)->width > 1; step++) {
        lanes = ir_or(r->to, lanes, ir_op1_imm(r->to, IR_HOST_QUAD_SWAP, lanes, step));
    }
    return lanes;
}

static ir_value any(ir_rewriter *r, ir_value old) {
    const lane_layout *layout = layout_of(r);
    ir_value lanes = ir_mapped_copy(r, old, 0);
    for (uint32_t copy = 1; copy < layout->copies; copy++) {
        lanes = ir_or(r->to, lanes, ir_mapped_copy(r, old, copy));
    }
    /* Helper lanes may be left out of a vote, but every quad has a lane that is not. */
    if (host_stage(r) == AGATE_HOST_FRAGMENT) {
        lanes = quad_any(r, lanes);
    }
    bool is_alone = layout->quads || layout->width == 1 || layout->own_branches;
    return is_alone ? lanes : ir_op1(r->to, IR_HOST_ANY, lanes);
}

/* One bit for each of the invocations that work together. */
static ir_value host_ballot(ir_rewriter *r, ir_value lanes, uint32_t word) {
    ir_program *p = r->to;
    if (!layout_of(r)->quads && layout_of(r)->width > 1) {
        return ir_op1_imm(p, IR_HOST_BALLOT, lanes, word);
    }
    ir_value bit = ir_from_bool(p, lanes);
    return quad_any(r, ir_op2(p, IR_SHL, bit, invocation(r)));
}

static ir_value ballot(ir_rewriter *r, ir_value old, uint32_t half) {
    const lane_layout *layout = layout_of(r);
    ir_program *p = r->to;
    if (layout->width == 64) {
        return host_ballot(r, ir_mapped_copy(r, old, 0), half);
    }
    ir_value word = ir_u32(p, 0);
    for (uint32_t copy = 0; copy < layout->copies; copy++) {
        uint32_t first = copy * layout->width;
        if (first / 32 == half) {
            ir_value bits = host_ballot(r, ir_mapped_copy(r, old, copy), 0);
            word = ir_or(p, word, ir_opk(p, IR_SHL, bits, first % 32));
        }
    }
    return word;
}

/* Reads the invocation at `place` in this one's aligned group of `reach`. */
static ir_value read_neighbour(ir_rewriter *r, ir_value value, ir_value place, uint32_t reach) {
    ir_program *p = r->to;
    if (layout_of(r)->width == 1) {
        return value;
    }
    place = ir_opk(p, IR_AND, place, reach - 1);
    if (reach < p->compilation->options.host.subgroup_size) {
        ir_value own = ir_op0(p, IR_INPUT, IR_IN_SUBGROUP_LANE);
        place = ir_or(p, place, ir_opk(p, IR_AND, own, ~(reach - 1)));
    }
    return ir_op2(p, IR_HOST_SHUFFLE, value, place);
}

/* Whether bits of `lane` above those that name an invocation choose that one of `count` copies. */
static ir_value names_copy(ir_rewriter *r, ir_value lane, uint32_t copy, uint32_t count) {
    uint64_t width = layout_of(r)->width;
    return ir_opk(r->to, IR_EQ, ir_opk(r->to, IR_AND, lane, (count - 1) * width), copy * width);
}

static ir_value read_lane(ir_rewriter *r, ir_value old, ir_value lane) {
    const lane_layout *layout = layout_of(r);
    ir_value value = ir_mapped_copy(r, old, 0);
    for (uint32_t copy = 1; copy < layout->copies; copy++) {
        ir_value chosen = names_copy(r, lane, copy, layout->copies);
        value = ir_select(r->to, chosen, ir_mapped_copy(r, old, copy), value);
    }
    return read_neighbour(r, value, lane, layout->width);
}

/* With no lane active the hardware reads lane 0. */
static ir_value first_active_lane(ir_rewriter *r, ir_value old_exec) {
    ir_program *p = r->to;
    ir_value lane = ir_u32(p, 0);
    for (uint32_t half = p->wave_size / 32; half-- > 0;) {
        ir_value word = ballot(r, old_exec, half);
        ir_value found = ir_opk(p, IR_ADD, ir_op1(p, IR_FIND_LSB, word), 32ULL * half);
        lane = ir_select(p, ir_opk(p, IR_EQ, word, 0), lane, found);
    }
    return lane;
}

static ir_value shuffle(ir_rewriter *r, ir_value old, ir_value lane, uint32_t reach) {
    uint32_t width = layout_of(r)->width;
    uint32_t count = reach / width;
    if (count <= 1 || layout_of(r)->copies == 1) {
        return read_neighbour(r, ir_mapped(r, old), lane, reach < width ? reach : width);
    }
    uint32_t first = r->copy / count * count;
    ir_value result = IR_NONE;
    for (uint32_t i = 0; i < count; i++) {
        ir_value value = read_neighbour(r, ir_mapped_copy(r, old, first + i), lane, width);
        result = i ? ir_select(r->to, names_copy(r, lane, i, count), value, result) : value;
    }
    return result;
}

static ir_value count_below(ir_rewriter *r, ir_value word, bool high) {
    ir_program *p = r->to;
    ir_value all = ir_u32(p, UINT32_MAX);
    ir_value below = ir_not(p, ir_op2(p, IR_SHL, all, lane_id(r)));
    ir_value low = in_low_half(r);
    ir_value mask = high ? ir_select(p, low, ir_u32(p, 0), below) : ir_select(p, low, below, all);
    return ir_op1(p, IR_BIT_COUNT, ir_and(p, word, mask));
}

static ir_value lane_bit(ir_rewriter *r, ir_value low, ir_value high) {
    ir_value word = ir_select(r->to, in_low_half(r), low, high);
    return ir_test_bit(r->to, ir_op2(r->to, IR_SHR, word, lane_id(r)), 0);
}

static bool copy_is_launched(const ir_rewriter *r) {
    return r->copy * layout_of(r)->width < r->to->compilation->group_threads;
}

static ir_value lower(ir_rewriter *r, const ir_instruction *old, const ir_value *args) {
    ir_program *p = r->to;
    switch (old->op) {
    case IR_LANE_ID: return lane_id(r);
    case IR_SLICE: return ir_u32(p, r->copy);
    case IR_WAVE_ID:
        return ir_opk(p, IR_UDIV, ir_op0(p, IR_WAVE_INPUT, IR_IN_SUBGROUP_ID),
                      subgroups_in_wave(r));
    case IR_LAUNCHED: return copy_is_launched(r) ? args[0] : ir_bool(p, false);
    case IR_BALLOT: return ballot(r, old->args[0], (uint32_t)old->imm);
    case IR_LANE_BIT: return lane_bit(r, args[0], args[1]);
    case IR_ANY: return any(r, old->args[0]);
    case IR_QUAD_ANY: return quad_any(r, args[0]);
    case IR_COUNT_BELOW: return count_below(r, args[0], old->imm);
    case IR_READ_FIRST: return read_lane(r, old->args[1], first_active_lane(r, old->args[0]));
    case IR_READ_LANE: return read_lane(r, old->args[0], args[1]);
    case IR_WRITE_LANE: {
        ir_value lane = ir_opk(p, IR_AND, args[2], p->wave_size - 1);
        return ir_select(p, ir_op2(p, IR_EQ, lane_id(r), lane), args[1], args[0]);
    }
    case IR_SHUFFLE: return shuffle(r, old->args[0], args[1], (uint32_t)old->imm);
    case IR_OUTPUT:
    case IR_DISCARD: return r->copy ? IR_NONE : ir_copy(r, old, args);
    default: return ir_copy(r, old, args);
    }
}

ir_program *lower_lanes(ir_program *p, const lane_layout *layout) {
    lane_layout context = *layout;
    p = ir_rewrite_copies(p, lower, &context, layout->copies);
    /* Lanes that were never launched leave phis that nothing changes. */
    if (layout->copies > 1 && p->block_count > 3) {
        clear_idle_masks(p);
        p->unsettled = true;
    }
    return settle(p);
}
