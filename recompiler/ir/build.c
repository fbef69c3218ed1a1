/* Short ways to say what takes more than one operation. */
#include "recompiler/ir/ir.h"

ir_value ir_vector(ir_program *p, const ir_value *components, uint32_t count) {
    return count == 1 ? components[0]
                      : ir_make(p, IR_VECTOR, ir_vector_type(count), 0, components, count);
}

ir_value ir_extract(ir_program *p, ir_value vector, uint32_t component) {
    return ir_type_of(p, vector) == IR_B32 ? vector : ir_op1_imm(p, IR_EXTRACT, vector, component);
}

ir_value ir_bits(ir_program *p, ir_value word, uint32_t offset, uint32_t count) {
    return ir_op3(p, IR_UBFE, word, ir_u32(p, offset), ir_u32(p, count));
}

ir_value ir_signed_bits(ir_program *p, ir_value word, uint32_t offset, uint32_t count) {
    return ir_op3(p, IR_SBFE, word, ir_u32(p, offset), ir_u32(p, count));
}

ir_value ir_test_bit(ir_program *p, ir_value word, uint32_t bit) {
    return ir_not(p, ir_opk(p, IR_EQ, ir_opk(p, IR_AND, word, 1ULL << bit), 0));
}

ir_value ir_from_bool(ir_program *p, ir_value truth) {
    ir_value one = ir_u32(p, 1);
    return ir_select(p, truth, one, ir_u32(p, 0));
}

ir_value ir_widen(ir_program *p, ir_value word) {
    return ir_op2(p, IR_PACK, word, ir_u32(p, 0));
}

ir_value ir_shuffle(ir_program *p, ir_value value, ir_value lane, uint32_t reach) {
    reach = reach < p->wave_size ? reach : p->wave_size;
    return ir_make(p, IR_SHUFFLE, IR_VOID, reach, (ir_value[]){value, lane}, 2);
}

ir_value ir_block_u64(ir_program *p, size_t offset) {
    ir_value low = ir_op0(p, IR_BLOCK_WORD, offset);
    return ir_op2(p, IR_PACK, low, ir_op0(p, IR_BLOCK_WORD, offset + sizeof(uint32_t)));
}

ir_value ir_user_data(ir_program *p, uint32_t index) {
    return ir_op0(p, IR_BLOCK_WORD,
                  offsetof(agate_shader_block, user_data) + index * sizeof(uint32_t));
}

void ir_fault(ir_program *p, ir_value predicate, agate_fault_kind kind, ir_value detail) {
    ir_make(p, IR_FAULT, IR_VOID, kind, (ir_value[]){predicate, detail}, 2);
}
