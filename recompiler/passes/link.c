#include "recompiler/memory/memory.h"
#include "recompiler/passes/passes.h"

typedef struct linking {
    code *program;
    uint32_t jump;
    bool grew;
} linking;

static void link_target(void *context, uint64_t address) {
    linking *l = context;
    l->grew |= code_link(l->program, l->jump, address);
}

/* A return address that went through memory cannot be followed, but some call must have made it. */
static void link_return_sites(linking *l) {
    const code *program = l->program;
    for (uint32_t i = 0; i < program->return_sites.count; i++) {
        int64_t offset = program->instructions.items[program->return_sites.items[i]].offset;
        link_target(l, program->compilation->shader->code_address + (uint64_t)offset);
    }
}

bool link_jumps(ir_program *p, code *program) {
    if (!program->jumps.count) {
        return false;
    }
    linking l = {.program = program};
    for (ir_value value = 1; value < p->count; value++) {
        if (!ir_is(p, value, IR_JUMP)) {
            continue;
        }
        l.jump = (uint32_t)ir_get(p, value)->imm;
        bool is_call = program->instructions.items[program->jumps.items[l.jump].instruction].next;
        if (!predict_targets(p, ir_arg(p, value, 0), ir_arg(p, value, 1), link_target, &l) &&
            !is_call) {
            link_return_sites(&l);
        }
        p->values[value] = p->values[IR_NONE];
    }
    if (!l.grew && program->calls_may_skip) {
        program->calls_may_skip = false;
        return program->return_sites.count != 0;
    }
    return l.grew;
}
