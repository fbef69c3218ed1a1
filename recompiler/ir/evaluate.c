/* Integer operations on known bits. */
#include "recompiler/ir/program.h"

static int64_t to_signed(uint64_t bits, ir_type type) {
    return type == IR_B32 ? (int32_t)(uint32_t)bits : (int64_t)bits;
}

static uint64_t low_mask(uint64_t count) {
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

static uint64_t extract_field(const uint64_t *args, bool sign) {
    uint64_t count = args[2] & 63;
    uint64_t field = args[0] >> (args[1] & 31) & low_mask(count);
    return sign && count && (field >> (count - 1)) ? field | ~low_mask(count) : field;
}

static uint32_t scan_bits(ir_op op, uint32_t word) {
    uint32_t result = op == IR_FIND_LSB || op == IR_FIND_MSB ? UINT32_MAX : 0;
    for (uint32_t bit = 0; bit < 32; bit++) {
        if (!(word >> bit & 1)) {
            continue;
        }
        switch (op) {
        case IR_BIT_COUNT: result++; break;
        case IR_BIT_REVERSE: result |= 1U << (31 - bit); break;
        case IR_FIND_MSB: result = bit; break;
        default: return bit;
        }
    }
    return result;
}

static uint32_t whole_quads(uint32_t word) {
    return ((word | word >> 1 | word >> 2 | word >> 3) & 0x11111111U) * 15;
}

static bool evaluate(ir_op op, ir_type type, const uint64_t *args, uint64_t *result) {
    uint64_t a = args[0];
    uint64_t width = type == IR_B64 ? 63 : 31;
    switch (op) {
    case IR_SELECT: *result = a ? args[1] : args[2]; break;
    case IR_AND: *result = a & args[1]; break;
    case IR_OR: *result = a | args[1]; break;
    case IR_XOR: *result = a ^ args[1]; break;
    case IR_NOT: *result = ~a; break;
    case IR_ADD: *result = a + args[1]; break;
    case IR_SUB: *result = a - args[1]; break;
    case IR_MUL: *result = a * args[1]; break;
    case IR_UDIV: *result = args[1] ? a / args[1] : 0; break;
    case IR_SHL: *result = a << (args[1] & width); break;
    case IR_SHR: *result = a >> (args[1] & width); break;
    case IR_SAR: *result = (uint64_t)(to_signed(a, type) >> (args[1] & width)); break;
    case IR_UMIN: *result = a < args[1] ? a : args[1]; break;
    case IR_UMAX: *result = a > args[1] ? a : args[1]; break;
    case IR_SMIN: *result = to_signed(a, type) < to_signed(args[1], type) ? a : args[1]; break;
    case IR_SMAX: *result = to_signed(a, type) > to_signed(args[1], type) ? a : args[1]; break;
    case IR_EQ: *result = a == args[1]; break;
    case IR_ULT: *result = a < args[1]; break;
    case IR_SLT: *result = to_signed(a, type) < to_signed(args[1], type); break;
    case IR_UMUL_HIGH: *result = a * args[1] >> 32; break;
    case IR_SMUL_HIGH:
        *result = (uint64_t)(to_signed(a, IR_B32) * to_signed(args[1], IR_B32)) >> 32;
        break;
    case IR_UBFE:
    case IR_SBFE: *result = extract_field(args, op == IR_SBFE); break;
    case IR_BIT_COUNT:
    case IR_BIT_REVERSE:
    case IR_FIND_LSB:
    case IR_FIND_MSB: *result = scan_bits(op, (uint32_t)a); break;
    case IR_PACK: *result = a | args[1] << 32; break;
    case IR_LOW: *result = a; break;
    case IR_HIGH: *result = a >> 32; break;
    case IR_NONZERO: *result = (a | args[1]) != 0; break;
    case IR_WHOLE_QUADS: *result = whole_quads((uint32_t)a); break;
    default: return false;
    }
    return true;
}

bool ir_evaluate(ir_op op, ir_type type, const uint64_t *args, uint64_t *result) {
    if (!evaluate(op, type, args, result)) {
        return false;
    }
    ir_type result_type = (ir_type)ir_ops[op].result;
    *result &= ir_all_ones(result_type == IR_SAME ? type : result_type);
    return true;
}

/* ---- Bits that are zero ---- */

/* The run of zeros at the bottom, and that at the top of `possible`, the bits that may be set. */
static uint64_t low_zeros(uint64_t possible) {
    return (possible - 1) & ~possible;
}

static uint64_t possible_sum(uint64_t a, uint64_t b) {
    if (!(a & b)) {
        return a | b;
    }
    return (a + b < a ? UINT64_MAX : ir_smear(a + b)) & ~low_zeros(a | b);
}

static uint64_t possible_product(uint64_t a, uint64_t b) {
    uint64_t aligned = (low_zeros(a) + 1) * (low_zeros(b) + 1) - 1;
    return ((a | b) >> 32 ? UINT64_MAX : ir_smear(a * b)) & ~aligned;
}

uint64_t ir_possible_bits(const ir_program *p, const ir_instruction *v) {
    uint64_t all = ir_all_ones((ir_type)v->type);
    uint64_t a = v->count > 0 ? ir_get(p, v->args[0])->possible : 0;
    uint64_t b = v->count > 1 ? ir_get(p, v->args[1])->possible : 0;
    switch (v->op) {
    case IR_LANE_ID: return p->wave_size - 1;
    case IR_COUNT_BELOW:
    case IR_BIT_COUNT: return 63;
    case IR_SHL:
    case IR_SHR:
    case IR_UBFE: {
        ir_value last = v->args[v->count - 1];
        if (ir_is(p, v->args[1], IR_CONST) && ir_is(p, last, IR_CONST)) {
            const uint64_t args[] = {a, b, ir_get(p, last)->imm};
            ir_evaluate((ir_op)v->op, (ir_type)v->type, args, &all);
        }
        return all;
    }
    case IR_SELECT: return b | ir_get(p, v->args[2])->possible;
    case IR_AND: return a & b;
    case IR_OR:
    case IR_XOR: return a | b;
    case IR_UMIN: return (a | b) & ir_smear(a) & ir_smear(b);
    case IR_ADD: return a == all ? all : possible_sum(a, b) & all;
    case IR_MUL: return possible_product(a, b) & all;
    case IR_PACK: return a | b << 32;
    case IR_LOW: return a & all;
    case IR_HIGH: return a >> 32;
    default: return all;
    }
}
