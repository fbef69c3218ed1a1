/* Simplifications of the operations that see a whole wave. */
#include "recompiler/ir/program.h"

/* A function saves up to a wave of scalars in one VGPR. */
enum {
    LONGEST_SPILL_CHAIN = 64
};

static bool varies(const ir_program *p, ir_value value) {
    return ir_get(p, value)->varies;
}

/* The lanes that `low` and `high` are the ballot of, or IR_NONE. */
static ir_value balloted(const ir_program *p, ir_value low, ir_value high) {
    if (!ir_is(p, low, IR_BALLOT) || !ir_is(p, high, IR_BALLOT) || ir_get(p, low)->imm != 0 ||
        ir_get(p, high)->imm != (p->wave_size == 64) || ir_arg(p, low, 0) != ir_arg(p, high, 0)) {
        return IR_NONE;
    }
    return ir_arg(p, low, 0);
}

static ir_value fold_ballot(ir_program *p, ir_value lanes, uint64_t half) {
    if (ir_equals(p, lanes, 0)) {
        return ir_u32(p, 0);
    }
    if (!ir_is(p, lanes, IR_CONST)) {
        return IR_NONE;
    }
    return ir_u32(p, p->single_lane ? !half : UINT32_MAX);
}

/* Compilers switch on the first n lanes with s_bfm, which makes (1 << n) - 1. */
static ir_value first_lanes(ir_program *p, ir_value low, ir_value high) {
    ir_value mask = ir_is(p, low, IR_LOW) ? ir_arg(p, low, 0) : low;
    ir_type type = ir_type_of(p, mask);
    bool whole =
        p->wave_size == 32 ? low == high : ir_is(p, high, IR_HIGH) && ir_arg(p, high, 0) == mask;
    if (!whole || !ir_is(p, mask, IR_ADD) || !ir_equals(p, ir_arg(p, mask, 1), ir_all_ones(type))) {
        return IR_NONE;
    }
    ir_value power = ir_arg(p, mask, 0);
    if (!ir_is(p, power, IR_SHL) || !ir_equals(p, ir_arg(p, power, 0), 1)) {
        return IR_NONE;
    }
    ir_value count = ir_opk(p, IR_AND, ir_arg(p, power, 1), type == IR_B64 ? 63 : 31);
    return ir_op2(p, IR_ULT, ir_op0(p, IR_LANE_ID, 0), count);
}

static ir_value fold_lane_bit(ir_program *p, ir_value low, ir_value high) {
    if (low == high && (ir_equals(p, low, 0) || ir_equals(p, low, UINT32_MAX))) {
        return ir_bool(p, !ir_equals(p, low, 0));
    }
    if (p->single_lane && ir_is(p, low, IR_CONST)) {
        return ir_test_bit(p, low, 0);
    }
    ir_value lanes = balloted(p, low, high);
    return lanes ? lanes : first_lanes(p, low, high);
}

static ir_value fold_any(ir_program *p, ir_value lanes) {
    if (!varies(p, lanes)) {
        return lanes;
    }
    if (ir_is(p, lanes, IR_LAUNCHED)) {
        return ir_bool(p, true);
    }
    if (ir_is(p, lanes, IR_QUAD_ANY)) {
        return ir_op1(p, IR_ANY, ir_arg(p, lanes, 0));
    }
    /* Compilers branch on a uniform condition by ANDing it with EXEC. */
    for (uint32_t i = 0; i < 2 && ir_is(p, lanes, IR_AND); i++) {
        ir_value uniform = ir_arg(p, lanes, i);
        ir_value rest = ir_arg(p, lanes, !i);
        if (!varies(p, uniform) && !(ir_is(p, rest, IR_AND) && (!varies(p, ir_arg(p, rest, 0)) ||
                                                                !varies(p, ir_arg(p, rest, 1))))) {
            return ir_and(p, uniform, ir_op1(p, IR_ANY, rest));
        }
    }
    return IR_NONE;
}

static ir_value fold_read_first(ir_program *p, ir_value exec, ir_value value) {
    if (!varies(p, value)) {
        return value;
    }
    /* With no lane active the hardware reads lane 0, which compilers never count on. */
    if (ir_is(p, value, IR_SELECT) && ir_arg(p, value, 0) == exec &&
        (!p->compilation->options.exact || ir_equals(p, ir_op1(p, IR_ANY, exec), 1))) {
        return ir_op2(p, IR_READ_FIRST, exec, ir_arg(p, value, 1));
    }
    return IR_NONE;
}

static ir_value fold_read_lane(ir_program *p, ir_value value, ir_value lane) {
    uint64_t wanted;
    uint64_t written;
    if (!varies(p, value)) {
        return value;
    }
    if (!ir_known(p, lane, &wanted)) {
        return IR_NONE;
    }
    for (int i = 0; i < LONGEST_SPILL_CHAIN && ir_is(p, value, IR_WRITE_LANE) &&
                    ir_known(p, ir_arg(p, value, 2), &written);
         i++) {
        if ((written ^ wanted) % p->wave_size == 0) {
            return ir_arg(p, value, 1);
        }
        value = ir_arg(p, value, 0);
    }
    return varies(p, value) ? IR_NONE : value;
}

static ir_value fold_count_below(ir_program *p, ir_value word, uint64_t half) {
    if (p->single_lane || ir_equals(p, word, 0) || (half && p->wave_size == 32)) {
        return ir_u32(p, 0);
    }
    return p->wave_size == 32 && ir_equals(p, word, UINT32_MAX) ? ir_op0(p, IR_LANE_ID, 0)
                                                                : IR_NONE;
}

ir_value ir_fold_wave(ir_program *p, ir_op op, uint64_t imm, const ir_value *args) {
    switch (op) {
    case IR_LANE_ID: return p->single_lane ? ir_u32(p, 0) : IR_NONE;
    case IR_LAUNCHED: return varies(p, args[0]) ? IR_NONE : ir_bool(p, true);
    case IR_BALLOT: return fold_ballot(p, args[0], imm);
    case IR_LANE_BIT: return fold_lane_bit(p, args[0], args[1]);
    case IR_NONZERO: {
        ir_value lanes = balloted(p, args[0], args[1]);
        return lanes ? ir_op1(p, IR_ANY, lanes) : IR_NONE;
    }
    case IR_WHOLE_QUADS:
        return ir_is(p, args[0], IR_BALLOT)
                   ? ir_op1_imm(p, IR_BALLOT, ir_op1(p, IR_QUAD_ANY, ir_arg(p, args[0], 0)),
                                ir_get(p, args[0])->imm)
                   : IR_NONE;
    case IR_ANY: return fold_any(p, args[0]);
    case IR_QUAD_ANY:
        if (ir_is(p, args[0], IR_LAUNCHED) && ir_get(p, args[0])->imm) {
            return ir_bool(p, true);
        }
        return !varies(p, args[0]) || ir_is(p, args[0], IR_QUAD_ANY) ? args[0] : IR_NONE;
    case IR_COUNT_BELOW: return fold_count_below(p, args[0], imm);
    case IR_READ_FIRST: return fold_read_first(p, args[0], args[1]);
    case IR_READ_LANE: return fold_read_lane(p, args[0], args[1]);
    case IR_SHUFFLE:
    case IR_HOST_SHUFFLE:
    case IR_HOST_QUAD_SWAP:
    case IR_HOST_QUAD_BROADCAST:
    case IR_HOST_ANY: return varies(p, args[0]) ? IR_NONE : args[0];
    case IR_HOST_BALLOT: return ir_equals(p, args[0], 0) ? ir_u32(p, 0) : IR_NONE;
    default: return IR_NONE;
    }
}
