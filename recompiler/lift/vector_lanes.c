/* Vector instructions that move data between lanes or registers. */
#include "recompiler/lift/vector.h"

enum {
    DPP_ROW_SHL = 0x100,
    DPP_ROW_SHR = 0x110,
    DPP_ROW_ROR = 0x120,
    DPP_ROW_MIRROR = 0x140,
    DPP_ROW_HALF_MIRROR = 0x141,
    DPP_ROW_SHARE = 0x150,
    DPP_ROW_XMASK = 0x160,
};

/* Where each lane reads from. */
typedef struct route {
    ir_value lane;
    uint32_t reach;
    ir_value in_range; /* IR_NONE for always. */
} route;

static ir_value lane_id(ir_program *p) {
    return ir_op0(p, IR_LANE_ID, 0);
}

static route xor_route(ir_program *p, unsigned mask) {
    uint32_t reach = mask < 4 ? 4 : mask < 8 ? 8 : 16;
    return (route){ir_opk(p, IR_XOR, lane_id(p), mask), reach, IR_NONE};
}

/* `table` has an entry of `bits` bits for each lane of a group. Broadcasts and swaps keep their
 * simple form, for which hosts have quad operations. */
static route table_route(ir_program *p, uint32_t table, unsigned bits) {
    unsigned count = 1u << bits;
    unsigned first = table & (count - 1);
    bool broadcasts = true;
    bool swaps = true;
    bool within_quads = true;
    for (unsigned i = 0; i < count; i++) {
        unsigned source = table >> i * bits & (count - 1);
        broadcasts &= source == first;
        swaps &= source == (first ^ i);
        within_quads &= source / 4 == i / 4;
    }
    if (broadcasts)
        return (route){ir_u32(p, first), count, IR_NONE};
    if (swaps)
        return xor_route(p, first);
    ir_value offset = ir_opk(p, IR_MUL, ir_opk(p, IR_AND, lane_id(p), count - 1), bits);
    return (route){ir_op2(p, IR_SHR, ir_u32(p, table), offset), within_quads ? 4 : count, IR_NONE};
}

static route shift_route(ir_program *p, int32_t distance) {
    ir_value lane = ir_opk(p, IR_ADD, ir_opk(p, IR_AND, lane_id(p), 15), (uint32_t)distance);
    return (route){lane, 16, ir_opk(p, IR_ULT, lane, 16)};
}

static route dpp16_route(lifter *l, uint32_t control) {
    ir_program *p = l->ir;
    unsigned n = control & 15;
    if (control < DPP_ROW_SHL)
        return table_route(p, control, 2);
    if (control == DPP_ROW_MIRROR || control == DPP_ROW_HALF_MIRROR)
        return xor_route(p, control == DPP_ROW_MIRROR ? 15 : 7);
    switch (control - n) {
    case DPP_ROW_SHL: return shift_route(p, (int32_t)n);
    case DPP_ROW_SHR: return shift_route(p, -(int32_t)n);
    case DPP_ROW_ROR: return (route){ir_opk(p, IR_SUB, lane_id(p), n), 16, IR_NONE};
    case DPP_ROW_SHARE: return (route){ir_u32(p, n), 16, IR_NONE};
    case DPP_ROW_XMASK: return xor_route(p, n);
    default: lift_unsupported(l, "gfx10 has no such DPP control");
    }
}

static void restrict_lanes(ir_program *p, ir_value *lanes, ir_value condition) {
    if (!ir_equals(p, condition, 1))
        *lanes = *lanes ? ir_and(p, *lanes, condition) : condition;
}

/* A source lane that is out of range or inactive reads as zero, or else disables the write. */
static ir_value follow(lifter *l, route r, ir_value source, bool fetch_inactive, bool reads_zero,
                       ir_value *enabled) {
    ir_program *p = l->ir;
    ir_value value = ir_shuffle(p, source, r.lane, r.reach);
    ir_value valid = r.in_range;
    if (!fetch_inactive)
        restrict_lanes(p, &valid, ir_shuffle(p, lift_exec(l), r.lane, r.reach));
    if (valid && reads_zero)
        return ir_select(p, valid, value, ir_u32(p, 0));
    if (valid)
        restrict_lanes(p, enabled, valid);
    return value;
}

/* `mask` has a bit for each value of the two bits of the lane number from `shift`. */
static void apply_mask(ir_program *p, unsigned mask, unsigned shift, ir_value *enabled) {
    if (mask == 15)
        return;
    ir_value index = ir_bits(p, lane_id(p), shift, 2);
    restrict_lanes(p, enabled, ir_test_bit(p, ir_op2(p, IR_SHR, ir_u32(p, mask), index), 0));
}

ir_value vector_read_dpp(lifter *l, ir_value source, ir_value *enabled) {
    const isa_alu_fields *alu = &l->instruction->alu;
    if (alu->extension == ISA_DPP8)
        return follow(l, table_route(l->ir, alu->dpp_ctrl, 3), source, alu->fetch_inactive, true,
                      enabled);
    apply_mask(l->ir, l->wave_size == 32 ? alu->row_mask | 12u : alu->row_mask, 4, enabled);
    apply_mask(l->ir, alu->bank_mask, 2, enabled);
    return follow(l, dpp16_route(l, alu->dpp_ctrl), source, alu->fetch_inactive, alu->bound_ctrl,
                  enabled);
}

static ir_value all_lanes(lifter *l, unsigned operand) {
    return operand >= ISA_VGPR0 ? lift_get(l, operand) : lift_read(l, operand, ISA_B32);
}

static ir_value source(vector *v, unsigned index) {
    return all_lanes(v->l, v->l->instruction->src[index]);
}

/* A lane number or table comes from the scalar unit. */
static ir_value uniform_source(vector *v, unsigned index) {
    unsigned operand = v->l->instruction->src[index];
    if (operand >= ISA_VGPR0 || operand == ISA_LDS_DIRECT)
        lift_unsupported(v->l, "that source must be a scalar");
    return source(v, index);
}

/* `op` is 16 to read the other row. op_sel holds DPP's fetch-inactive and bound-control bits. */
static ir_value permute_row(vector *v) {
    lifter *l = v->l;
    ir_program *p = v->p;
    const isa_instruction *in = l->instruction;
    ir_value lane = lane_id(p);
    ir_value low = uniform_source(v, 1);
    ir_value high = uniform_source(v, 2);
    ir_value table = ir_select(p, ir_test_bit(p, lane, 3), high, low);
    ir_value entry = ir_opk(p, IR_AND, ir_op2(p, IR_SHR, table, ir_opk(p, IR_SHL, lane, 2)), 15);
    ir_value other_row = ir_opk(p, IR_AND, ir_not(p, lane), v->rule->op);
    route r = {ir_or(p, other_row, entry), 16u + v->rule->op, IR_NONE};
    ir_value enabled = IR_NONE;
    ir_value value = follow(l, r, source(v, 0), in->alu.op_sel & 1, in->alu.op_sel & 2, &enabled);
    if (enabled)
        value = ir_select(p, enabled, value, lift_read(l, in->dst, ISA_B32));
    lift_write(l, in->dst, value);
    return IR_NONE;
}

static ir_value read_first_lane(vector *v) {
    ir_value exec = lift_exec(v->l);
    lift_write(v->l, v->l->instruction->dst, ir_op2(v->p, IR_READ_FIRST, exec, source(v, 0)));
    return IR_NONE;
}

static ir_value read_lane(vector *v) {
    ir_value lane = uniform_source(v, 1);
    lift_write(v->l, v->l->instruction->dst, ir_op2(v->p, IR_READ_LANE, source(v, 0), lane));
    return IR_NONE;
}

/* It ignores EXEC. */
static ir_value write_lane(vector *v) {
    unsigned dst = v->l->instruction->dst;
    ir_value value = uniform_source(v, 0);
    ir_value lane = uniform_source(v, 1);
    lift_set(v->l, dst, ir_op3(v->p, IR_WRITE_LANE, lift_get(v->l, dst), value, lane));
    return IR_NONE;
}

/* `op` is 1 for the high word. */
static ir_value count_below(vector *v) {
    if (v->rule->op && v->l->wave_size == 32)
        return v->src[1];
    return ir_add(v->p, ir_op1_imm(v->p, IR_COUNT_BELOW, v->src[0], v->rule->op), v->src[1]);
}

/* ---- Between registers ---- */

static ir_value relative_index(lifter *l, unsigned operand, unsigned flags, bool is_result) {
    if (operand < ISA_VGPR0)
        lift_unsupported(l, "M0 can index only a VGPR");
    ir_value m0 = lift_get(l, ISA_M0);
    return flags & VECTOR_SPLIT_M0 ? ir_bits(l->ir, m0, is_result ? 16 : 0, 10) : m0;
}

/* A source past the wave's allocation reads v0. */
ir_value vector_read_relative(lifter *l, unsigned operand, unsigned flags, bool is_result) {
    ir_value index = relative_index(l, operand, flags, is_result);
    return lift_read_indexed(l, operand, ISA_VGPR0 + l->vgpr_count, index, ISA_VGPR0);
}

void vector_write_relative(lifter *l, unsigned operand, unsigned flags, bool is_result,
                           ir_value value) {
    ir_value index = relative_index(l, operand, flags, is_result);
    lift_write_indexed(l, operand, ISA_VGPR0 + l->vgpr_count, index, value);
}

static ir_value swap(vector *v) {
    const isa_instruction *in = v->l->instruction;
    if (in->src[0] < ISA_VGPR0)
        lift_unsupported(v->l, "it can swap only VGPRs");
    ir_value first = lift_read(v->l, in->src[0], ISA_B32);
    lift_write(v->l, in->src[0], lift_read(v->l, in->dst, ISA_B32));
    lift_write(v->l, in->dst, first);
    return IR_NONE;
}

static ir_value swap_relative(vector *v) {
    const isa_instruction *in = v->l->instruction;
    ir_value first = vector_read_relative(v->l, in->src[0], VECTOR_SPLIT_M0, false);
    ir_value second = vector_read_relative(v->l, in->dst, VECTOR_SPLIT_M0, true);
    vector_write_relative(v->l, in->src[0], VECTOR_SPLIT_M0, false, second);
    vector_write_relative(v->l, in->dst, VECTOR_SPLIT_M0, true, first);
    return IR_NONE;
}

static ir_value nothing(vector *v) {
    (void)v;
    return IR_NONE;
}

const vector_rule vector_lane_rules[ISA_OPCODE_COUNT] = {
    [ISA_V_PERMLANE16_B32] = {permute_row, VECTOR_RAW, 0, 0},
    [ISA_V_PERMLANEX16_B32] = {permute_row, VECTOR_RAW, 16, 0},
    [ISA_V_READFIRSTLANE_B32] = {read_first_lane, VECTOR_RAW, 0, 0},
    [ISA_V_READLANE_B32] = {read_lane, VECTOR_RAW, 0, 0},
    [ISA_V_WRITELANE_B32] = {write_lane, VECTOR_RAW, 0, 0},
    [ISA_V_MBCNT_LO_U32_B32] = {count_below, 0, 0, 0},
    [ISA_V_MBCNT_HI_U32_B32] = {count_below, 0, 1, 0},
    [ISA_V_SWAP_B32] = {swap, VECTOR_RAW, 0, 0},
    [ISA_V_SWAPREL_B32] = {swap_relative, VECTOR_RAW, 0, 0},
    [ISA_V_NOP] = {nothing, VECTOR_RAW, 0, 0},
    [ISA_V_PIPEFLUSH] = {nothing, VECTOR_RAW, 0, 0},
    [ISA_V_CLREXCP] = {nothing, VECTOR_RAW, 0, 0},
};
