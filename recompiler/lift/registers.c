#include "recompiler/lift/registers.h"

#include "recompiler/ir/program.h"

struct saved_registers {
    ir_value *values; /* At the block's end, in the order of `carried`. */
    uint32_t count;
    uint32_t phi_count; /* A loop header starts with one phi for each of this many. */
};

static ir_type type_of(unsigned reg) {
    return reg == ISA_SCC || reg == LIFT_STAGE_FLAG ? IR_BOOL : IR_B32;
}

static ir_value or_zero(lifter *l, unsigned reg, ir_value value) {
    return value ? value : ir_constant(l->ir, type_of(reg), 0);
}

static void check_register(lifter *l, unsigned reg) {
    if (reg >= LIFT_REGISTER_COUNT) {
        lift_unsupported(l, "it names a register that does not exist");
    }
}

ir_value lift_get(lifter *l, unsigned reg) {
    check_register(l, reg);
    return or_zero(l, reg, l->registers->values[reg]);
}

void lift_set(lifter *l, unsigned reg, ir_value value) {
    register_file *file = l->registers;
    check_register(l, reg);
    if (reg == ISA_NULL) {
        return;
    }
    if (ir_type_of(l->ir, value) != type_of(reg)) {
        lift_unsupported(l, "its destination cannot be written");
    }
    if (reg == ISA_EXEC_LO || reg == ISA_EXEC_HI) {
        l->exec = IR_NONE;
    }
    file->values[reg] = value;
    if (l->ir->block == 0) {
        file->on_entry[reg] = value;
    } else if (!file->is_carried[reg]) {
        file->is_carried[reg] = true;
        file->carried[file->carried_count++] = (uint16_t)reg;
        file->stale |= file->passed_header;
    }
}

void registers_reset(lifter *l) {
    register_file *file = l->registers;
    memset(file->values, 0, sizeof file->values);
    memset(file->on_entry, 0, sizeof file->on_entry);
    file->saved = ARENA_ARRAY(&l->ir->memory, struct saved_registers, l->ir->block_count);
    file->passed_header = false;
    file->stale = false;
}

/* IR_NONE for a register that nothing has written. */
static ir_value leaving(const register_file *file, uint32_t block, uint32_t slot) {
    const struct saved_registers *saved = &file->saved[block];
    return slot < saved->count ? saved->values[slot] : file->on_entry[file->carried[slot]];
}

static void fill_phi(lifter *l, ir_value phi, uint32_t slot) {
    ir_program *p = l->ir;
    const ir_block *block = &p->blocks[p->values[phi].block];
    ir_value *args = arena_take(&p->memory, block->predecessors.count * sizeof *args);
    bool varies = false;
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        args[i] = or_zero(l, l->registers->carried[slot],
                          leaving(l->registers, block->predecessors.items[i].block, slot));
        varies |= ir_get(p, args[i])->varies;
    }
    p->values[phi].args = args;
    p->values[phi].count = block->predecessors.count;
    p->values[phi].varies |= varies;
}

static ir_value join(lifter *l, const ir_block *block, uint32_t slot) {
    const register_file *file = l->registers;
    ir_value first = leaving(file, block->predecessors.items[0].block, slot);
    for (uint32_t i = 1; i < block->predecessors.count; i++) {
        if (leaving(file, block->predecessors.items[i].block, slot) != first) {
            ir_value phi = ir_add_phi(l->ir, type_of(file->carried[slot]), false, 0);
            fill_phi(l, phi, slot);
            return phi;
        }
    }
    return first;
}

void registers_enter_block(lifter *l) {
    register_file *file = l->registers;
    ir_program *p = l->ir;
    const ir_block *block = &p->blocks[p->block];
    l->exec = IR_NONE;
    if (p->block == 0) {
        return;
    }
    for (uint32_t slot = 0; slot < file->carried_count; slot++) {
        unsigned reg = file->carried[slot];
        bool per_lane = (reg >= ISA_VGPR0 && reg < LIFT_MODE) || reg >= LIFT_STAGE_VECTORS;
        file->values[reg] =
            block->heads_loop ? ir_add_phi(p, type_of(reg), per_lane, 0) : join(l, block, slot);
    }
    if (block->heads_loop) {
        file->passed_header = true;
        file->saved[p->block].phi_count = file->carried_count;
    }
}

void registers_leave_block(lifter *l) {
    const register_file *file = l->registers;
    struct saved_registers *saved = &file->saved[l->ir->block];
    saved->count = file->carried_count;
    saved->values = arena_take(&l->ir->memory, saved->count * sizeof(ir_value));
    for (uint32_t slot = 0; slot < saved->count; slot++) {
        saved->values[slot] = file->values[file->carried[slot]];
    }
}

void registers_close_loops(lifter *l) {
    for (uint32_t block = 0; block < l->ir->block_count; block++) {
        for (uint32_t slot = 0; slot < l->registers->saved[block].phi_count; slot++) {
            fill_phi(l, l->ir->blocks[block].first + slot, slot);
        }
    }
}
