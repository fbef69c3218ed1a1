/* Compilers that run out of SGPRs park them in the lanes of a VGPR, with v_writelane and v_readlane
 * at constant lanes. Reading them back is no reason for a wave to be wide, and a return address
 * must stay known, so each such read is traced back through writes and phis. */
#include "recompiler/passes/passes.h"

typedef struct parked {
    ir_value vgpr; /* A phi. */
    ir_value lane;
    ir_value scalar; /* The phi that stands for that lane of it. */
} parked;

typedef struct tracing {
    ir_program *p;
    map scalars; /* From a VGPR's value and a lane to what that lane holds. */
    ARENA_LIST(parked) phis;
    uint32_t budget;
} tracing;

static bool holds_scalars(const ir_program *p, const bool *written, ir_value value) {
    return ir_is(p, value, IR_PHI) && written[value];
}

/* Which values are, or are phis of, a WRITE_LANE. */
static bool *find_written(ir_program *p) {
    bool *written = ARENA_ARRAY(&p->memory, bool, p->count);
    for (bool changed = true; changed;) {
        changed = false;
        for (ir_value value = 1; value < p->count; value++) {
            const ir_instruction *v = ir_get(p, value);
            bool is = v->op == IR_WRITE_LANE;
            for (uint32_t i = 0; v->op == IR_PHI && i < v->count; i++) {
                is |= written[v->args[i]];
            }
            changed |= is != written[value];
            written[value] = is;
        }
    }
    return written;
}

static ir_value trace(tracing *t, const bool *written, ir_value vgpr, ir_value lane) {
    ir_program *p = t->p;
    uint64_t other;
    for (; t->budget && ir_is(p, vgpr, IR_WRITE_LANE) && ir_known(p, ir_arg(p, vgpr, 2), &other);
         t->budget--) {
        if ((other ^ ir_get(p, lane)->imm) % p->wave_size == 0) {
            return ir_arg(p, vgpr, 1);
        }
        vgpr = ir_arg(p, vgpr, 0);
    }
    if (!ir_get(p, vgpr)->varies) {
        return vgpr;
    }
    ir_value scalar = map_get(&t->scalars, map_pair(vgpr, lane));
    if (scalar) {
        return scalar;
    }
    if (t->budget && holds_scalars(p, written, vgpr)) {
        t->budget--;
        scalar = ir_insert_after(p, vgpr, IR_PHI, IR_B32, ir_get(p, vgpr)->count);
        *ARENA_PUSH(&p->memory, t->phis) = (parked){vgpr, lane, scalar};
    } else {
        scalar = ir_insert_after(p, vgpr, IR_READ_LANE, IR_B32, 2);
        p->values[scalar].args[0] = vgpr;
        p->values[scalar].args[1] = lane;
    }
    p->values[scalar].varies = false;
    map_set(&t->scalars, &p->memory, map_pair(vgpr, lane), scalar);
    return scalar;
}

ir_program *recover_spills(ir_program *p) {
    enum {
        STEPS_FOR_EACH_VALUE = 64
    };
    if (!p->made[IR_WRITE_LANE]) {
        return settle(p);
    }
    tracing t = {.p = p, .budget = p->count * STEPS_FOR_EACH_VALUE};
    const bool *written = NULL;
    bool traced = false;
    for (ir_value value = 1, end = p->count; value < end; value++) {
        if (!ir_is(p, value, IR_READ_LANE) || !ir_is(p, ir_arg(p, value, 1), IR_CONST)) {
            continue;
        }
        written = written ? written : find_written(p);
        if (written[ir_arg(p, value, 0)]) {
            ir_value scalar = trace(&t, written, ir_arg(p, value, 0), ir_arg(p, value, 1));
            ir_replace(p, value, IR_AND, scalar, scalar);
            traced = true;
        }
    }
    for (uint32_t i = 0; i < t.phis.count; i++) {
        parked phi = t.phis.items[i];
        for (uint32_t edge = 0; edge < ir_get(p, phi.vgpr)->count; edge++) {
            ir_value scalar = trace(&t, written, ir_arg(p, phi.vgpr, edge), phi.lane);
            p->values[phi.scalar].args[edge] = scalar;
        }
    }
    p->unsettled |= traced;
    return settle(p);
}
