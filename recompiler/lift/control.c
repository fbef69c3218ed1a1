/* Program control: SOPP, jumps and calls. */
#include "recompiler/lift/program.h"
#include "recompiler/stages/stage.h"

enum {
    MODE_ROUND_SHIFT = 0,
    MODE_DENORM_SHIFT = 4
};

static ir_value mask_is_set(lifter *l, unsigned operand) {
    return lift_nonzero(l, lift_read(l, operand, ISA_MASK));
}

static void set_mode_field(lifter *l, unsigned shift) {
    ir_value kept = ir_opk(l->ir, IR_AND, lift_get(l, LIFT_MODE), ~(15U << shift));
    lift_set(l, LIFT_MODE, ir_opk(l->ir, IR_OR, kept, (l->instruction->simm16 & 15U) << shift));
}

static void jump_indirectly(lifter *l, uint32_t site) {
    ir_program *p = l->ir;
    ir_value address = lift_read(l, l->instruction->src[0], ISA_B64);
    ir_value words[2];
    words[0] = ir_op1(p, IR_LOW, address);
    words[1] = ir_op1(p, IR_HIGH, address);
    if (ir_get(p, address)->varies) {
        lift_unsupported(l, "its target must be scalar");
    }
    ir_make(p, IR_JUMP, IR_VOID, site, words, 2);
    lift_set(l, LIFT_JUMP_LO, words[0]);
    lift_set(l, LIFT_JUMP_HI, words[1]);
}

/* A subvector loop runs its body for the low half of a wave64 and then for the high half, keeping
 * the other half's EXEC in its register (RDNA ISA, S_SUBVECTOR_LOOP_BEGIN and _END). */
static ir_value step_subvector_loop(lifter *l, bool begin) {
    ir_program *p = l->ir;
    ir_value zero = ir_u32(p, 0);
    ir_value low = lift_get(l, ISA_EXEC_LO);
    ir_value high = lift_get(l, ISA_EXEC_HI);
    ir_value saved = lift_read(l, l->instruction->src[0], ISA_B32);
    ir_value no_low = ir_op2(p, IR_EQ, low, zero);
    ir_value no_high = ir_op2(p, IR_EQ, high, zero);
    if (begin) {
        ir_value skip = ir_and(p, no_low, no_high);
        lift_write(l, l->instruction->dst,
                   ir_select(p, skip, saved, ir_select(p, no_low, low, high)));
        lift_set(l, ISA_EXEC_HI, ir_select(p, no_low, high, zero));
        return skip;
    }
    ir_value more = ir_not(p, ir_op2(p, IR_EQ, saved, zero));
    ir_value again = ir_and(p, no_high, more);
    lift_set(l, ISA_EXEC_LO, ir_select(p, no_high, ir_select(p, more, zero, low), saved));
    lift_set(l, ISA_EXEC_HI, ir_select(p, again, saved, high));
    lift_write(l, l->instruction->dst, ir_select(p, again, low, saved));
    return again;
}

static ir_value branch_condition(lifter *l) {
    ir_program *p = l->ir;
    switch (l->instruction->opcode) {
    case ISA_S_CBRANCH_SCC0: return ir_not(p, lift_get(l, ISA_SCC));
    case ISA_S_CBRANCH_SCC1: return lift_get(l, ISA_SCC);
    case ISA_S_CBRANCH_VCCZ: return ir_not(p, mask_is_set(l, ISA_VCC_LO));
    case ISA_S_CBRANCH_VCCNZ: return mask_is_set(l, ISA_VCC_LO);
    case ISA_S_CBRANCH_EXECZ: return ir_not(p, mask_is_set(l, ISA_EXEC_LO));
    case ISA_S_CBRANCH_EXECNZ: return mask_is_set(l, ISA_EXEC_LO);
    case ISA_S_SUBVECTOR_LOOP_BEGIN: return step_subvector_loop(l, true);
    case ISA_S_SUBVECTOR_LOOP_END: return step_subvector_loop(l, false);
    default: return ir_bool(p, false); /* The rest ask whether a debugger is attached. */
    }
}

static void lift_straight(lifter *l) {
    ir_program *p = l->ir;
    const stage *s = l->compilation->stage;
    switch (l->instruction->opcode) {
    case ISA_S_BARRIER:
        if (s->host_stage == AGATE_HOST_COMPUTE) {
            ir_op0(p, IR_BARRIER, 0);
        }
        break;
    case ISA_S_TRAP:
    case ISA_S_SETHALT: {
        ir_value always = ir_bool(p, true);
        ir_fault(p, always, AGATE_FAULT_TRAP, ir_u64(p, l->instruction->simm16));
        break;
    }
    case ISA_S_SENDMSG: lift_by_stage(l, s->send_message); break;
    case ISA_S_ROUND_MODE: set_mode_field(l, MODE_ROUND_SHIFT); break;
    case ISA_S_DENORM_MODE: set_mode_field(l, MODE_DENORM_SHIFT); break;
    case ISA_S_CODE_END: lift_unsupported(l, "control runs past the end of the shader");
    default:
        /* What is left waits, hints or traces. Every access here is complete when it is made. */
        if (l->info->flags & ISA_PRIVILEGED) {
            lift_unsupported(l, "it has no meaning in a user shader");
        }
    }
}

ir_value lift_control(lifter *l, const code_instruction *instruction) {
    uint32_t flags = l->info->flags;
    if (flags & ISA_CONDITIONAL) {
        return branch_condition(l);
    }
    if (flags & ISA_INDIRECT) {
        jump_indirectly(l, instruction->target);
    }
    if (flags & ISA_CALL) {
        lift_write(l, l->instruction->dst, lift_next_address(l));
    } else {
        lift_straight(l);
    }
    return IR_NONE;
}
