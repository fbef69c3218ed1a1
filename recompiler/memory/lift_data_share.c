/* Lifting DS instructions: LDS, GDS, and the permutes that only borrow the crossbar. */
#include "recompiler/memory/lift.h"

/* Atomics are numbered by their operation, plus these. */
enum {
    DS_OPERATION = 31,
    DS_SECOND_ADDRESS = 128,
    DS_EXCHANGE = 13,
};

/* Permutes never leave a half of a wave64. */
enum {
    PERMUTE_REACH = 32
};

static guest_address address_at(lifter *l, ir_value offset, uint32_t bytes) {
    bool gds = l->instruction->memory.gds;
    return (guest_address){
        .access = {.space = gds ? SPACE_GDS : SPACE_LDS},
        .predicate = lift_exec(l),
        .parts = {ir_opk(l->ir, IR_ADD, offset, bytes), gds ? lift_get(l, ISA_M0) : IR_NONE},
    };
}

static ir_value address_register(lifter *l) {
    return lift_read(l, l->instruction->memory.address, ISA_B32);
}

static guest_address plain_address(lifter *l) {
    return address_at(l, address_register(l), (uint32_t)l->instruction->memory.offset);
}

/* ---- Loads and stores ---- */

static bool find_transfer(const lifter *l, transfer *how) {
    static const struct {
        uint16_t opcode;
        transfer how;
    } transfers[] = {
        {ISA_DS_READ_B32, {.size = 4}},
        {ISA_DS_READ_B64, {.size = 8}},
        {ISA_DS_READ_B96, {.size = 12}},
        {ISA_DS_READ_B128, {.size = 16}},
        {ISA_DS_WRITE_B32, {.size = 4, .store = true}},
        {ISA_DS_WRITE_B64, {.size = 8, .store = true}},
        {ISA_DS_WRITE_B96, {.size = 12, .store = true}},
        {ISA_DS_WRITE_B128, {.size = 16, .store = true}},
        {ISA_DS_WRITE_B8, {.size = 1, .store = true}},
        {ISA_DS_WRITE_B16, {.size = 2, .store = true}},
        {ISA_DS_WRITE_B8_D16_HI, {.size = 1, .store = true, .high = true}},
        {ISA_DS_WRITE_B16_D16_HI, {.size = 2, .store = true, .high = true}},
        {ISA_DS_READ_U8, {.size = 1}},
        {ISA_DS_READ_I8, {.size = 1, .sign_extends = true}},
        {ISA_DS_READ_U16, {.size = 2}},
        {ISA_DS_READ_I16, {.size = 2, .sign_extends = true}},
        {ISA_DS_READ_U8_D16, {.size = 1, .half = true}},
        {ISA_DS_READ_U8_D16_HI, {.size = 1, .half = true, .high = true}},
        {ISA_DS_READ_I8_D16, {.size = 1, .sign_extends = true, .half = true}},
        {ISA_DS_READ_I8_D16_HI, {.size = 1, .sign_extends = true, .half = true, .high = true}},
        {ISA_DS_READ_U16_D16, {.size = 2, .half = true}},
        {ISA_DS_READ_U16_D16_HI, {.size = 2, .half = true, .high = true}},
    };
    for (size_t i = 0; i < sizeof transfers / sizeof *transfers; i++) {
        *how = transfers[i].how;
        if (transfers[i].opcode == l->instruction->opcode)
            return true;
    }
    return false;
}

static bool strides_by_64(unsigned opcode) {
    return opcode == ISA_DS_READ2ST64_B32 || opcode == ISA_DS_READ2ST64_B64 ||
           opcode == ISA_DS_WRITE2ST64_B32 || opcode == ISA_DS_WRITE2ST64_B64 ||
           opcode == ISA_DS_WRXCHG2ST64_RTN_B32 || opcode == ISA_DS_WRXCHG2ST64_RTN_B64;
}

static void lift_pair(lifter *l) {
    const isa_instruction *in = l->instruction;
    bool loads = l->info->dst != ISA_NONE;
    bool stores = l->info->src[0] != ISA_NONE;
    bool wide = stores ? l->info->src[0] == ISA_B64 : l->info->dst == ISA_B128;
    uint32_t words = wide ? 2 : 1;
    uint32_t unit = words * 4 * (strides_by_64(in->opcode) ? 64 : 1);
    const uint32_t offsets[] = {in->memory.offset & 0xff, in->memory.offset >> 8 & 0xff};
    const unsigned data[] = {in->memory.data, in->memory.data1};
    ir_value results[2] = {IR_NONE};
    /* With equal offsets there is one access, which takes the first data. */
    uint32_t count = offsets[0] == offsets[1] ? 1 : 2;
    for (uint32_t i = 0; i < count; i++) {
        guest_address at = address_at(l, address_register(l), offsets[i] * unit);
        if (loads && stores) {
            ir_value value = lift_read(l, data[i], (isa_type)l->info->src[0]);
            results[i] = lift_atomic(l, &at, ATOMIC_SWAP, value, IR_NONE);
        } else if (loads) {
            results[i] = lift_load(l, &at, words * 4);
        } else {
            ir_value values[2];
            lift_read_words(l, data[i], words, values);
            lift_store(l, &at, words * 4, values);
        }
    }
    for (uint32_t i = 0; loads && i < 2; i++)
        lift_write(l, in->dst + i * words, results[i % count]);
}

static void lift_by_lane(lifter *l) {
    ir_program *p = l->ir;
    ir_value lane = ir_opk(p, IR_SHL, ir_op0(p, IR_LANE_ID, 0), 2);
    if (!l->instruction->memory.gds)
        lane = ir_add(p, lane, ir_bits(p, lift_get(l, ISA_M0), 0, 16));
    guest_address at = address_at(l, lane, (uint32_t)l->instruction->memory.offset);
    lift_transfer(l, &at, (transfer){.size = 4, .store = l->info->dst == ISA_NONE});
}

/* ---- Atomics ---- */

static atomic_operation operation_of(const lifter *l) {
    static const uint8_t operations[] = {
        ATOMIC_ADD,
        ATOMIC_SUB,
        ATOMIC_REVERSE_SUB,
        ATOMIC_INCREMENT,
        ATOMIC_DECREMENT,
        ATOMIC_SMIN,
        ATOMIC_SMAX,
        ATOMIC_UMIN,
        ATOMIC_UMAX,
        ATOMIC_AND,
        ATOMIC_OR,
        ATOMIC_XOR,
        ATOMIC_MASK_OR,
        [DS_EXCHANGE] = ATOMIC_SWAP,
        [16] = ATOMIC_COMPARE_SWAP,
        ATOMIC_FLOAT_COMPARE_SWAP,
        ATOMIC_FMIN,
        ATOMIC_FMAX,
        ATOMIC_WRAP,
        ATOMIC_FADD,
    };
    return (atomic_operation)operations[l->info->number & DS_OPERATION];
}

static void lift_plain_atomic(lifter *l) {
    const isa_instruction *in = l->instruction;
    isa_type type = (isa_type)l->info->src[0];
    atomic_operation operation = operation_of(l);
    guest_address at = plain_address(l);
    at.access.flags = l->info->dst == ISA_NONE ? ACCESS_NO_RESULT : 0;
    ir_value a = lift_read(l, in->memory.data, type);
    ir_value b = l->info->src[1] == ISA_NONE ? IR_NONE : lift_read(l, in->memory.data1, type);
    /* Unlike the other encodings, DS has the value to compare with first. */
    bool compares = operation == ATOMIC_COMPARE_SWAP || operation == ATOMIC_FLOAT_COMPARE_SWAP;
    ir_value old = lift_atomic(l, &at, operation, compares ? b : a, compares ? a : b);
    if (l->info->dst != ISA_NONE)
        lift_write(l, in->dst, old);
}

/* The operand comes from a second address, a signed number of words away. The top bit of the offset
 * says that the distance is in the address register's top 15 bits. */
static void lift_second_address(lifter *l) {
    ir_program *p = l->ir;
    uint32_t offset = (uint32_t)l->instruction->memory.offset;
    bool wide = l->info->number & 64;
    ir_value first = address_register(l);
    ir_value distance = ir_signed_bits(p, ir_u32(p, offset), 0, 15);
    if (offset & 0x8000) {
        distance = ir_opk(p, IR_SAR, first, 17);
        first = ir_bits(p, first, 0, 17);
    }
    guest_address from = address_at(l, ir_add(p, first, ir_opk(p, IR_SHL, distance, 2)), 0);
    guest_address to = address_at(l, first, 0);
    ir_value value = lift_load(l, &from, wide ? 8 : 4);
    if (wide)
        value = ir_op2(p, IR_PACK, ir_extract(p, value, 0), ir_extract(p, value, 1));
    lift_atomic(l, &to, operation_of(l), value, IR_NONE);
}

/* Each word is replaced if the top bit of its data is set, and without that bit. */
static void lift_conditional_exchange(lifter *l) {
    ir_program *p = l->ir;
    const isa_instruction *in = l->instruction;
    ir_value start = ir_opk(p, IR_AND, plain_address(l).parts[0], 0xfff8);
    ir_value words[2];
    lift_read_words(l, in->memory.data, 2, words);
    for (uint32_t i = 0; i < 2; i++) {
        guest_address at = address_at(l, start, 4 * i);
        ir_value mask = ir_opk(p, IR_SAR, words[i], 31);
        ir_value bits = ir_and(p, ir_bits(p, words[i], 0, 31), mask);
        lift_write(l, in->dst + i, lift_atomic(l, &at, ATOMIC_MASK_OR, mask, bits));
    }
}

/* One atomic for the wave, by its first active lane, whose result goes to every active lane. */
static void lift_wave_atomic(lifter *l, guest_address at, atomic_operation operation,
                             ir_value amount) {
    ir_program *p = l->ir;
    ir_value exec = at.predicate;
    ir_value lane = ir_op0(p, IR_LANE_ID, 0);
    at.predicate = ir_and(p, exec, ir_op2(p, IR_EQ, lane, ir_op2(p, IR_READ_FIRST, exec, lane)));
    ir_value old = lift_atomic(l, &at, operation, amount, IR_NONE);
    lift_write(l, l->instruction->dst, ir_op2(p, IR_READ_FIRST, exec, old));
}

static void lift_counter(lifter *l, atomic_operation operation) {
    ir_program *p = l->ir;
    const isa_memory_fields *fields = &l->instruction->memory;
    ir_value active = ir_u32(p, 0);
    for (uint32_t half = 0; half < l->wave_size / 32; half++)
        active = ir_add(p, active, ir_op1(p, IR_BIT_COUNT, lift_get(l, ISA_EXEC_LO + half)));
    ir_value start = fields->gds ? ir_u32(p, 0) : ir_bits(p, lift_get(l, ISA_M0), 0, 16);
    lift_wave_atomic(l, address_at(l, start, (uint32_t)fields->offset), operation, active);
}

/* Waves take their turns as they arrive: Vulkan cannot make one wait for an earlier one. The low
 * half of M0 is the wave's place in the order, not a size. */
static void lift_ordered_count(lifter *l) {
    enum {
        COUNTER_MASK = 0xfc,
        SWAPS = 1 << 12
    };
    ir_program *p = l->ir;
    uint32_t offset = (uint32_t)l->instruction->memory.offset;
    guest_address at = address_at(l, ir_u32(p, 0), offset & COUNTER_MASK);
    at.access.space = SPACE_GDS;
    at.parts[1] = ir_opk(p, IR_OR, lift_get(l, ISA_M0), 0xffff);
    lift_wave_atomic(l, at, offset & SWAPS ? ATOMIC_SWAP : ATOMIC_ADD, address_register(l));
}

/* ---- Permutes ---- */

/* An inactive lane reads as zero. */
static ir_value offered(lifter *l, unsigned operand) {
    return ir_select(l->ir, lift_exec(l), lift_read(l, operand, ISA_B32), ir_u32(l->ir, 0));
}

static ir_value swizzle_source(ir_program *p, uint32_t pattern, ir_value lane) {
    uint32_t low = pattern & 31;
    uint32_t middle = pattern >> 5 & 31;
    ir_value kept = ir_opk(p, IR_AND, lane, low);
    if (pattern >= 0xe000) {
        ir_value reversed = ir_opk(p, IR_SHR, ir_op1(p, IR_BIT_REVERSE, lane), 27);
        return ir_or(p, ir_op2(p, IR_SHR, reversed, ir_op1(p, IR_BIT_COUNT, ir_u32(p, low))), kept);
    }
    if (pattern >= 0xc000) {
        ir_value rotated = ir_opk(p, IR_ADD, lane, pattern & 0x400 ? 32 - middle : middle);
        return ir_or(p, ir_opk(p, IR_AND, rotated, low ^ 31), kept);
    }
    if (pattern >= 0x8000) {
        ir_value shift = ir_opk(p, IR_SHL, ir_opk(p, IR_AND, lane, 3), 1);
        ir_value in_quad = ir_op3(p, IR_UBFE, ir_u32(p, pattern & 0xff), shift, ir_u32(p, 2));
        return ir_or(p, ir_opk(p, IR_AND, lane, 28), in_quad);
    }
    return ir_opk(p, IR_XOR, ir_opk(p, IR_OR, kept, middle), pattern >> 10 & 31);
}

static void lift_swizzle(lifter *l) {
    ir_program *p = l->ir;
    uint32_t pattern = (uint32_t)l->instruction->memory.offset & 0xffff;
    uint32_t reach = 4;
    for (uint32_t lane = 0; lane < PERMUTE_REACH; lane++) {
        uint64_t source = ir_get(p, swizzle_source(p, pattern, ir_u32(p, lane)))->imm;
        while ((source ^ lane) >= reach)
            reach *= 2;
    }
    ir_value source = swizzle_source(p, pattern, ir_op0(p, IR_LANE_ID, 0));
    ir_value value = offered(l, l->instruction->memory.address);
    lift_write(l, l->instruction->dst, ir_shuffle(p, value, source, reach));
}

/* A ballot of the lane's own half of the wave. */
static ir_value half_ballot(lifter *l, ir_value truth) {
    ir_program *p = l->ir;
    ir_value low = ir_op1_imm(p, IR_BALLOT, truth, 0);
    if (l->wave_size == PERMUTE_REACH)
        return low;
    ir_value upper = ir_test_bit(p, ir_op0(p, IR_LANE_ID, 0), 5);
    return ir_select(p, upper, ir_op1_imm(p, IR_BALLOT, truth, 1), low);
}

/* Each lane finds who sends to it, a bit of the target at a time. The highest sender wins. */
static void lift_forward_permute(lifter *l) {
    ir_program *p = l->ir;
    ir_value target = plain_address(l).parts[0];
    ir_value senders = half_ballot(l, lift_exec(l));
    for (uint32_t bit = 0; bit < 5; bit++) {
        ir_value set = half_ballot(l, ir_and(p, lift_exec(l), ir_test_bit(p, target, bit + 2)));
        ir_value mine = ir_signed_bits(p, ir_op0(p, IR_LANE_ID, 0), bit, 1);
        senders = ir_and(p, senders, ir_not(p, ir_op2(p, IR_XOR, set, mine)));
    }
    ir_value value = ir_shuffle(p, offered(l, l->instruction->memory.data),
                                ir_op1(p, IR_FIND_MSB, senders), PERMUTE_REACH);
    lift_write(l, l->instruction->dst,
               ir_select(p, ir_opk(p, IR_EQ, senders, 0), ir_u32(p, 0), value));
}

static void lift_backward_permute(lifter *l) {
    ir_value source = ir_opk(l->ir, IR_SHR, plain_address(l).parts[0], 2);
    ir_value value = offered(l, l->instruction->memory.data);
    lift_write(l, l->instruction->dst, ir_shuffle(l->ir, value, source, PERMUTE_REACH));
}

void lift_data_share(lifter *l) {
    switch (l->instruction->opcode) {
    case ISA_DS_NOP: return;
    case ISA_DS_SWIZZLE_B32: lift_swizzle(l); return;
    case ISA_DS_PERMUTE_B32: lift_forward_permute(l); return;
    case ISA_DS_BPERMUTE_B32: lift_backward_permute(l); return;
    case ISA_DS_APPEND: lift_counter(l, ATOMIC_ADD); return;
    case ISA_DS_CONSUME: lift_counter(l, ATOMIC_SUB); return;
    case ISA_DS_ORDERED_COUNT: lift_ordered_count(l); return;
    case ISA_DS_CONDXCHG32_RTN_B64: lift_conditional_exchange(l); return;
    case ISA_DS_READ_ADDTID_B32:
    case ISA_DS_WRITE_ADDTID_B32: lift_by_lane(l); return;
    case ISA_DS_GWS_INIT:
    case ISA_DS_GWS_BARRIER:
    case ISA_DS_GWS_SEMA_BR:
    case ISA_DS_GWS_SEMA_P:
    case ISA_DS_GWS_SEMA_V:
    case ISA_DS_GWS_SEMA_RELEASE_ALL:
        lift_unsupported(l, "Vulkan cannot make one work group wait for another");
    default: break;
    }
    transfer how;
    if (find_transfer(l, &how)) {
        guest_address at = plain_address(l);
        lift_transfer(l, &at, how);
    } else if (l->info->flags & ISA_TWO_OFFSETS) {
        lift_pair(l);
    } else if (l->info->number >= DS_SECOND_ADDRESS) {
        lift_second_address(l);
    } else {
        lift_plain_atomic(l);
    }
}
