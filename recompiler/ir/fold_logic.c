/* Simplifications of AND, OR, XOR and NOT. Their main work is to see that EXEC, after the sequences
 * that compilers make for an if and an else, is again what it was. */
#include "recompiler/ir/program.h"

/* The argument of `value`, an `op`, that is not `part`; IR_NONE if it has no such argument. */
static ir_value other_part(const ir_program *p, ir_value value, ir_op op, ir_value part) {
    if (!ir_is(p, value, op)) {
        return IR_NONE;
    }
    const ir_value *args = ir_get(p, value)->args;
    return args[0] == part ? args[1] : args[1] == part ? args[0] : IR_NONE;
}

static bool opposite(const ir_program *p, ir_value a, ir_value b) {
    return (ir_is(p, a, IR_NOT) && ir_arg(p, a, 0) == b) ||
           (ir_is(p, b, IR_NOT) && ir_arg(p, b, 0) == a);
}

static ir_value with_constant(ir_program *p, ir_op op, ir_type type, ir_value a, ir_value b) {
    uint64_t bits = ir_get(p, b)->imm;
    if (bits == 0) {
        return op == IR_AND ? b : a;
    }
    if (bits == ir_all_ones(type)) {
        return op == IR_AND ? a : op == IR_OR ? b : ir_not(p, a);
    }
    if (ir_is(p, a, op) && ir_is(p, ir_arg(p, a, 1), IR_CONST)) {
        return ir_op2(p, op, ir_arg(p, a, 0), ir_op2(p, op, ir_arg(p, a, 1), b));
    }
    if (op == IR_AND) {
        uint64_t possible = ~ir_zero_bits(p, a) & ir_all_ones(type);
        return !(possible & bits) ? ir_constant(p, type, 0) : !(possible & ~bits) ? a : IR_NONE;
    }
    return IR_NONE;
}

/* It looks only a few levels deep, so it takes constant time. */
static bool has_conjunct(const ir_program *p, ir_value whole, ir_value part) {
    enum {
        MOST_PARTS = 15
    };
    ir_value parts[MOST_PARTS] = {whole};
    for (uint32_t next = 0, count = 1; next < count; next++) {
        if (parts[next] == part) {
            return true;
        }
        if (parts[next] > part && ir_is(p, parts[next], IR_AND) && count + 2 <= MOST_PARTS) {
            parts[count++] = ir_arg(p, parts[next], 0);
            parts[count++] = ir_arg(p, parts[next], 1);
        }
    }
    return false;
}

bool ir_implies(const ir_program *p, ir_value a, ir_value b) {
    return has_conjunct(p, a, b) || (ir_is(p, b, IR_AND) && has_conjunct(p, a, ir_arg(p, b, 0)) &&
                                     has_conjunct(p, a, ir_arg(p, b, 1)));
}

/* Rules in which `b` is made from `a`. */
static ir_value absorb(ir_program *p, ir_op op, ir_value a, ir_value b) {
    ir_value in_and = other_part(p, b, IR_AND, a);
    ir_value in_or = other_part(p, b, IR_OR, a);
    if (op == IR_XOR) {
        return in_and ? ir_and(p, a, ir_not(p, in_and)) : other_part(p, b, IR_XOR, a);
    }
    if (in_and || in_or) {
        return (op == IR_AND) == (in_and != IR_NONE) ? b : a;
    }
    if (ir_type_of(p, a) == IR_BOOL && ir_is(p, b, IR_AND) && has_conjunct(p, b, a)) {
        return op == IR_AND ? b : a;
    }
    if (op == IR_AND && ir_is(p, b, IR_NOT)) {
        ir_value rest = other_part(p, ir_arg(p, b, 0), IR_AND, a);
        return rest ? ir_and(p, a, ir_not(p, rest)) : IR_NONE;
    }
    return IR_NONE;
}

/* The two sides of a branch: (m & c) with (m & ~c). */
static ir_value join_sides(ir_program *p, ir_op op, ir_type type, ir_value a, ir_value b) {
    if (!ir_is(p, a, IR_AND)) {
        return IR_NONE;
    }
    for (uint32_t i = 0; i < 2; i++) {
        ir_value shared = ir_arg(p, a, i);
        ir_value rest = other_part(p, b, IR_AND, shared);
        if (rest && opposite(p, rest, ir_arg(p, a, !i))) {
            return op == IR_AND ? ir_constant(p, type, 0) : shared;
        }
    }
    return IR_NONE;
}

ir_value ir_fold_logic(ir_program *p, ir_op op, ir_type type, const ir_value *args) {
    ir_value a = args[0];
    uint64_t half = ir_get(p, a)->imm;
    if (op == IR_NOT) {
        if (ir_is(p, a, IR_BALLOT)) {
            return ir_op1_imm(p, IR_BALLOT, ir_not(p, ir_arg(p, a, 0)), half);
        }
        return ir_is(p, a, IR_NOT) ? ir_arg(p, a, 0) : IR_NONE;
    }
    ir_value b = args[1];
    if (ir_is(p, b, IR_CONST)) {
        return with_constant(p, op, type, a, b);
    }
    if (a == b) {
        return op == IR_XOR ? ir_constant(p, type, 0) : a;
    }
    if (opposite(p, a, b)) {
        return ir_constant(p, type, op == IR_AND ? 0 : UINT64_MAX);
    }
    if (ir_is(p, a, IR_BALLOT) && ir_is(p, b, IR_BALLOT) && ir_get(p, b)->imm == half) {
        return ir_op1_imm(p, IR_BALLOT, ir_op2(p, op, ir_arg(p, a, 0), ir_arg(p, b, 0)), half);
    }
    ir_value simpler = absorb(p, op, a, b);
    return simpler ? simpler : join_sides(p, op, type, a, b);
}
