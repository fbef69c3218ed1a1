/* Registers that an instruction does not name directly: those indexed by M0, and the wave's own. */
#include "recompiler/lift/integer.h"

/* An index is a chain of selects, with no link for a register that it cannot reach. */
static ir_value picks(ir_program *p, ir_value index, unsigned distance) {
    if (ir_zero_bits(p, index) & distance)
        return ir_bool(p, false);
    return ir_opk(p, IR_EQ, index, distance);
}

ir_value lift_read_indexed(lifter *l, unsigned first, unsigned end, ir_value index,
                           unsigned fallback) {
    ir_value value = lift_get(l, fallback);
    for (unsigned reg = first; reg < end; reg++) {
        ir_value picked = picks(l->ir, index, reg - first);
        if (!ir_equals(l->ir, picked, 0))
            value = ir_select(l->ir, picked, lift_get(l, reg), value);
    }
    return value;
}

void lift_write_indexed(lifter *l, unsigned first, unsigned end, ir_value index, ir_value value) {
    for (unsigned reg = first; reg < end; reg++) {
        ir_value picked = picks(l->ir, index, reg - first);
        if (!ir_equals(l->ir, picked, 0))
            lift_write(l, reg, ir_select(l->ir, picked, value, lift_read(l, reg, ISA_B32)));
    }
}

enum {
    HW_MODE = 1,
    HW_STATUS = 2,
    HW_TRAPSTS = 3,
    HW_ID = 4,
    HW_GPR_ALLOC = 5,
    HW_LDS_ALLOC = 6,
    HW_IB_STS = 7,
    HW_SH_MEM_BASES = 15,
    HW_FLAT_SCR_LO = 20,
    HW_FLAT_SCR_HI = 21,
    HW_XNACK_MASK = 22,
    HW_ID1 = 23,
    HW_ID2 = 24,
    HW_POPS_PACKER = 25,
    HW_SHADER_CYCLES = 29,
};

typedef struct hardware_field {
    unsigned id, offset, count;
} hardware_field;

static hardware_field named_field(const lifter *l) {
    unsigned bits = l->instruction->simm16;
    hardware_field field = {bits & 63, bits >> 6 & 31, (bits >> 11) + 1};
    if (field.offset + field.count > 32)
        field.count = 32 - field.offset;
    return field;
}

static ir_value status_register(lifter *l) {
    enum {
        EXECZ = 9,
        VCCZ = 10,
        VALID = 16
    };
    ir_program *p = l->ir;
    ir_value status = ir_opk(p, IR_OR, lift_read(l, ISA_SCC, ISA_B32), 1u << VALID);
    status = integer_insert(p, status, lift_read(l, ISA_EXECZ, ISA_B32), EXECZ, 1);
    return integer_insert(p, status, lift_read(l, ISA_VCCZ, ISA_B32), VCCZ, 1);
}

static ir_value aperture(lifter *l, unsigned operand) {
    return ir_opk(l->ir, IR_SHR, ir_op1(l->ir, IR_HIGH, lift_read(l, operand, ISA_B64)), 16);
}

static ir_value whole_register(lifter *l, unsigned id) {
    ir_program *p = l->ir;
    switch (id) {
    case HW_MODE: return lift_get(l, LIFT_MODE);
    case HW_STATUS: return status_register(l);
    case HW_FLAT_SCR_LO: return lift_get(l, LIFT_FLAT_SCRATCH_LO);
    case HW_FLAT_SCR_HI: return lift_get(l, LIFT_FLAT_SCRATCH_HI);
    case HW_SHADER_CYCLES: return ir_bits(p, ir_op1(p, IR_LOW, ir_op0(p, IR_CLOCK, 0)), 0, 20);
    case HW_SH_MEM_BASES: {
        ir_value low = aperture(l, ISA_PRIVATE_BASE);
        return integer_pack_halves(p, low, aperture(l, ISA_SHARED_BASE));
    }
    /* Allocations start at 0. Their sizes are in 4 VGPRs less one, and in 256 bytes. */
    case HW_GPR_ALLOC: return ir_u32(p, (l->vgpr_count ? (l->vgpr_count - 1) / 4 : 0) << 8);
    case HW_LDS_ALLOC: return ir_u32(p, (l->compilation->lds_bytes + 255) / 256 << 12);
    /* No exception is recorded, no access is outstanding, and every wave is in the first slot. */
    case HW_TRAPSTS:
    case HW_IB_STS:
    case HW_XNACK_MASK:
    case HW_POPS_PACKER:
    case HW_ID:
    case HW_ID1:
    case HW_ID2: return ir_u32(p, 0);
    default: lift_unsupported(l, "only a trap handler can read that hardware register");
    }
}

ir_value lift_get_hardware_register(lifter *l) {
    hardware_field field = named_field(l);
    return ir_bits(l->ir, whole_register(l, field.id), field.offset, field.count);
}

void lift_set_hardware_register(lifter *l, ir_value value) {
    hardware_field field = named_field(l);
    unsigned reg;
    switch (field.id) {
    case HW_MODE: reg = LIFT_MODE; break;
    case HW_FLAT_SCR_LO: reg = LIFT_FLAT_SCRATCH_LO; break;
    case HW_FLAT_SCR_HI: reg = LIFT_FLAT_SCRATCH_HI; break;
    /* Exception flags, page-fault replay and the choice of a packer change no result. */
    case HW_TRAPSTS:
    case HW_XNACK_MASK:
    case HW_POPS_PACKER: return;
    default: lift_unsupported(l, "a user shader cannot write that hardware register");
    }
    lift_set(l, reg, integer_insert(l->ir, lift_get(l, reg), value, field.offset, field.count));
}
