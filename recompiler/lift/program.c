#include "recompiler/lift/program.h"

#include <inttypes.h>

#include "recompiler/ir/program.h"
#include "recompiler/lift/float_unit.h"
#include "recompiler/lift/graph.h"
#include "recompiler/lift/registers.h"
#include "recompiler/stages/entry.h"
#include "recompiler/stages/stage.h"

enum {
    VALUES_FOR_EACH_INSTRUCTION = 3
};

static bool is_interpolation(const lifter *l) {
    uint16_t opcode = l->instruction->opcode;
    return l->info->encoding == ISA_VINTRP || opcode == ISA_V_INTERP_P1LL_F16 ||
           opcode == ISA_V_INTERP_P1LV_F16 || opcode == ISA_V_INTERP_P2_F16;
}

void lift_by_stage(lifter *l, void (*hook)(lifter *l)) {
    if (!hook) {
        lift_unsupported(l, "it has no meaning in this stage");
    }
    hook(l);
}

static void check_decoded(lifter *l, const code_instruction *instruction) {
    if (instruction->status == ISA_CUT_OFF) {
        compilation_fail(l->compilation, AGATE_RECOMPILE_BAD_INPUT, instruction->offset,
                         "the code is cut off: control reaches bytes that cannot be read");
    }
    if (instruction->status == ISA_UNKNOWN) {
        compilation_fail(l->compilation, AGATE_RECOMPILE_UNSUPPORTED, instruction->offset,
                         "unknown opcode in the word 0x%08" PRIx32, instruction->words[0]);
    }
}

static ir_value lift_instruction(lifter *l, const code_instruction *instruction) {
    check_decoded(l, instruction);
    l->instruction = &instruction->decoded;
    l->info = &isa_opcodes[instruction->decoded.opcode];
    l->offset = l->ir->origin = instruction->offset;
    isa_encoding encoding = (isa_encoding)l->info->encoding;
    if (encoding == ISA_SOPP || (l->info->flags & (ISA_BRANCH | ISA_INDIRECT | ISA_PRIVILEGED))) {
        return lift_control(l, instruction);
    }
    if (encoding < ISA_SOPP) {
        lift_scalar(l);
    } else if (is_interpolation(l)) {
        lift_by_stage(l, l->compilation->stage->interpolate);
    } else if (encoding >= ISA_VOP1 && encoding <= ISA_VOP3P) {
        lift_vector(l);
    } else if (encoding == ISA_EXPORT) {
        lift_by_stage(l, l->compilation->stage->export_values);
    } else {
        lift_memory(l);
    }
    return IR_NONE;
}

/* Only a predicted jump target leads to this instruction, so it may be data. */
static ir_value lift_guess(lifter *l, const code_instruction *instruction) {
    if (instruction->status == ISA_DECODED) {
        jmp_buf give_up;
        if (!setjmp(give_up)) {
            l->give_up = &give_up;
            ir_value condition = lift_instruction(l, instruction);
            l->give_up = NULL;
            return condition;
        }
        l->give_up = NULL;
    }
    l->offset = l->ir->origin = instruction->offset;
    ir_value always = ir_bool(l->ir, true);
    ir_fault(l->ir, always, AGATE_FAULT_ILLEGAL, ir_u64(l->ir, instruction->words[0]));
    return always;
}

static ir_value lift_code(lifter *l, const code *program, uint32_t index) {
    const code_instruction *all = program->instructions.items;
    for (;; index = all[index].next) {
        ir_value condition = (all[index].guessed ? lift_guess : lift_instruction)(l, &all[index]);
        if (all[index].ends_block || all[all[index].next].leader) {
            return condition;
        }
    }
}

static ir_value jump_address(lifter *l) {
    ir_value low = lift_get(l, LIFT_JUMP_LO);
    return ir_op2(l->ir, IR_PACK, low, lift_get(l, LIFT_JUMP_HI));
}

static ir_value unfoldable_condition(ir_program *p) {
    return ir_test_bit(p, ir_op0(p, IR_WAVE_INPUT, IR_IN_SUBGROUP_ID), 0);
}

/* MODE starts as RSRC1's FLOAT_MODE, DX10_CLAMP, IEEE_MODE and FP16_OVFL. Each hardware stage has
 * the last at a different bit. */
static void set_float_mode(lifter *l) {
    const agate_shader_state *state = &l->compilation->options.state;
    uint32_t resources = state->pgm_rsrc1;
    unsigned overflow = state->stage == AGATE_STAGE_CS   ? 26
                        : state->stage == AGATE_STAGE_PS ? 29
                        : state->stage == AGATE_STAGE_HS ? 30
                                                         : 31;
    uint32_t mode = register_field(resources, 12, 8) |
                    register_field(resources, 21, 1) << MODE_DX10_CLAMP |
                    register_field(resources, 23, 1) << MODE_IEEE |
                    register_field(resources, overflow, 1) << MODE_FP16_OVERFLOW;
    lift_set(l, LIFT_MODE, ir_u32(l->ir, mode));
}

static ir_value lift_block(lifter *l, const code *program, const graph_block *block) {
    const stage *s = l->compilation->stage;
    ir_program *p = l->ir;
    switch (block->kind) {
    case GRAPH_ENTRY: set_float_mode(l); return s->enter(l);
    case GRAPH_CODE: return lift_code(l, program, block->instruction);
    case GRAPH_SKIP_CALL: return unfoldable_condition(p);
    case GRAPH_TEST_TARGET: {
        agate_shader *shader = l->compilation->shader;
        int64_t offset = program->instructions.items[block->target].offset;
        shader->pinned = true;
        return ir_opk(p, IR_EQ, jump_address(l), shader->code_address + (uint64_t)offset);
    }
    case GRAPH_UNLINKED: {
        ir_value always = ir_bool(p, true);
        ir_fault(p, always, AGATE_FAULT_UNLINKED_CALL, jump_address(l));
        break;
    }
    case GRAPH_EXIT:
        if (s->leave) {
            s->leave(l);
        }
        break;
    }
    return IR_NONE;
}

static void lift_graph(lifter *l, const code *program, const graph *g) {
    ir_program *p = l->ir;
    registers_reset(l);
    for (uint32_t index = 0; index < g->count; index++) {
        const graph_block *block = &g->blocks[index];
        p->blocks[index].heads_loop = block->heads_loop;
        if (index && !p->blocks[index].predecessors.count && !block->entered_sideways) {
            continue;
        }
        l->instruction = NULL;
        l->offset = p->origin = program->instructions.items[block->instruction].offset;
        ir_begin_block(p, index);
        registers_enter_block(l);
        ir_value condition = lift_block(l, program, block);
        if (l->registers->stale && index) {
            /* Go on everywhere, so that the next lifting knows every register. */
            condition = unfoldable_condition(p);
        }
        registers_leave_block(l);
        ir_end_block(p, condition, block->successors, block->successor_count);
    }
    registers_close_loops(l);
}

ir_program *lift_program(const code *program) {
    compilation *c = program->compilation;
    graph g = graph_build(program);
    uint32_t granule = c->options.state.wave_size == 32 ? 8 : 4;
    uint32_t allocated = ((c->options.state.pgm_rsrc1 & 63) + 1) * granule;
    lifter l = {
        .compilation = c,
        .wave_size = c->options.state.wave_size,
        .vgpr_count = c->options.state.pgm_rsrc1 && allocated < 256 ? allocated : 256,
        .registers = ARENA_ARRAY(&c->memory, register_file, 1),
    };
    for (;;) {
        l.ir = ir_create(c, g.count, program->instructions.count * VALUES_FOR_EACH_INSTRUCTION);
        l.ir->dominators = g.dominators;
        l.ir->single_lane = c->stage->host_stage == AGATE_HOST_VERTEX;
        lift_graph(&l, program, &g);
        if (!l.registers->stale) {
            l.ir->unsettled = g.has_loops;
            ir_prune(l.ir);
            return l.ir;
        }
        ir_release(l.ir);
    }
}
