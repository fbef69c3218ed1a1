/* Reading and writing operands. */
#include "recompiler/lift/lift.h"
#include "recompiler/memory/memory.h"

static bool is_vgpr(unsigned operand) {
    return operand >= ISA_VGPR0;
}

static void check_range(lifter *l, unsigned operand, unsigned words) {
    unsigned end = is_vgpr(operand) ? LIFT_MODE : ISA_EXEC_HI + 1;
    if (operand + words > end) {
        lift_unsupported(l, "an operand is no register, or runs past the last one");
    }
}

ir_value lift_exec(lifter *l) {
    if (!l->exec) {
        l->exec = lift_read_mask(l, ISA_EXEC_LO);
    }
    return l->exec;
}

static ir_value read_register(lifter *l, unsigned reg) {
    ir_value value = lift_get(l, reg);
    if (is_vgpr(reg) && ir_is(l->ir, value, IR_SELECT)) {
        ir_value exec = lift_exec(l);
        return ir_arg(l->ir, value, 0) == exec ? ir_arg(l->ir, value, 1) : value;
    }
    return value;
}

static ir_value mask_is_zero(lifter *l, unsigned reg) {
    ir_value low = lift_get(l, reg);
    ir_value high = l->wave_size == 64 ? lift_get(l, reg + 1) : low;
    return ir_not(l->ir, ir_op2(l->ir, IR_NONZERO, low, high));
}

static ir_value read_special(lifter *l, unsigned operand, bool wide) {
    ir_program *p = l->ir;
    ir_value truth;
    switch (operand) {
    case ISA_SHARED_BASE:
    case ISA_SHARED_LIMIT:
    case ISA_PRIVATE_BASE:
    case ISA_PRIVATE_LIMIT: return ir_constant(p, wide ? IR_B64 : IR_B32, memory_aperture(operand));
    case ISA_NULL:
    case ISA_POPS_EXITING_WAVE_ID: truth = ir_bool(p, false); break;
    case ISA_VCCZ: truth = mask_is_zero(l, ISA_VCC_LO); break;
    case ISA_EXECZ: truth = mask_is_zero(l, ISA_EXEC_LO); break;
    case ISA_SCC: truth = lift_get(l, ISA_SCC); break;
    default: lift_unsupported(l, "it has a reserved or unsupported source operand");
    }
    return wide ? ir_widen(p, ir_from_bool(p, truth)) : ir_from_bool(p, truth);
}

ir_value lift_read(lifter *l, unsigned operand, isa_type type) {
    if (type == ISA_MASK) {
        type = l->wave_size == 64 ? ISA_I64 : ISA_B32;
    }
    bool wide = type == ISA_B64 || type == ISA_I64 || type == ISA_F64;
    if (operand == ISA_NULL || (operand > ISA_EXEC_HI && !is_vgpr(operand))) {
        uint64_t bits;
        return isa_constant(l->instruction, operand, type, &bits)
                   ? ir_constant(l->ir, wide ? IR_B64 : IR_B32, bits)
                   : read_special(l, operand, wide);
    }
    check_range(l, operand, wide ? 2 : 1);
    ir_value low = read_register(l, operand);
    return wide ? ir_op2(l->ir, IR_PACK, low, read_register(l, operand + 1)) : low;
}

void lift_write(lifter *l, unsigned operand, ir_value value) {
    ir_program *p = l->ir;
    ir_type type = ir_type_of(p, value);
    unsigned words = type == IR_B64 ? 2 : ir_components(type);
    if (operand == ISA_NULL) {
        return;
    }
    check_range(l, operand, words);
    for (unsigned i = 0; i < words; i++) {
        ir_value word =
            type == IR_B64 ? ir_op1(p, i ? IR_HIGH : IR_LOW, value) : ir_extract(p, value, i);
        if (is_vgpr(operand)) {
            ir_value exec = lift_exec(l);
            word = ir_select(p, exec, word, lift_get(l, operand + i));
        }
        lift_set(l, operand + i, word);
    }
}

/* An operation on the two words of a B64, or on a B32 twice. */
static ir_value on_words(ir_program *p, ir_op op, ir_value value) {
    if (ir_type_of(p, value) == IR_B32) {
        return ir_op2(p, op, value, value);
    }
    ir_value low = ir_op1(p, IR_LOW, value);
    return ir_op2(p, op, low, ir_op1(p, IR_HIGH, value));
}

ir_value lift_read_mask(lifter *l, unsigned operand) {
    if (is_vgpr(operand)) {
        lift_unsupported(l, "a lane mask must be scalar");
    }
    return on_words(l->ir, IR_LANE_BIT, lift_read(l, operand, ISA_MASK));
}

void lift_write_mask(lifter *l, unsigned operand, ir_value lanes) {
    if (operand == ISA_NULL) {
        return;
    }
    check_range(l, operand, l->wave_size / 32);
    for (unsigned half = 0; half < l->wave_size / 32; half++) {
        lift_set(l, operand + half, ir_op1_imm(l->ir, IR_BALLOT, lanes, half));
    }
}

ir_value lift_nonzero(lifter *l, ir_value value) {
    return on_words(l->ir, IR_NONZERO, value);
}

ir_value lift_next_address(lifter *l) {
    agate_shader *shader = l->compilation->shader;
    shader->pinned = true;
    return ir_u64(l->ir, shader->code_address + (uint64_t)(int64_t)l->offset +
                             4ULL * l->instruction->words);
}

void lift_unsupported(lifter *l, const char *reason) {
    if (l->give_up) {
        longjmp(*l->give_up, 1);
    }
    char text[128] = "the shader's entry or exit";
    if (l->instruction) {
        isa_format(l->instruction, l->wave_size, text, sizeof text);
    }
    compilation_fail(l->compilation, AGATE_RECOMPILE_UNSUPPORTED, l->offset, "%s: %s", text,
                     reason);
}
