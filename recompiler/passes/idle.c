/* A lane that enters a loop switched off stays off, as EXEC only ever gets back lanes that it had.
 * Folding cannot see that through the loop's phis. Here every mask is taken to be empty until
 * something shows that it may not be. */
#include "recompiler/passes/passes.h"

/* Each sweep settles one more level of nested loops. */
enum {
    MOST_SWEEPS = 8
};

static bool may_be_true(const ir_instruction *v, const bool *lit) {
    switch (v->op) {
    case IR_CONST: return v->imm != 0;
    case IR_AND: return lit[v->args[0]] && lit[v->args[1]];
    case IR_OR:
    case IR_XOR:
    case IR_SELECT:
    case IR_PHI:
        for (uint32_t i = v->op == IR_SELECT; i < v->count; i++)
            if (lit[v->args[i]])
                return true;
        return false;
    default: return true;
    }
}

static bool sweep(const ir_program *p, bool *lit) {
    bool changed = false;
    for (ir_value value = 1; value < p->count; value++)
        if (!lit[value] && ir_type_of(p, value) == IR_BOOL && may_be_true(ir_get(p, value), lit))
            changed = lit[value] = true;
    return changed;
}

void clear_idle_masks(ir_program *p) {
    ir_value off = ir_bool(p, false);
    bool *lit = ARENA_ARRAY(&p->memory, bool, p->count);
    for (int sweeps = 0; sweep(p, lit);)
        if (++sweeps == MOST_SWEEPS)
            return;
    for (ir_value value = 1; value < p->count; value++) {
        ir_instruction *phi = &p->values[value];
        if (phi->op != IR_PHI || phi->type != IR_BOOL || lit[value])
            continue;
        for (uint32_t i = 0; i < phi->count; i++)
            phi->args[i] = off;
        p->unsettled = true;
    }
}
