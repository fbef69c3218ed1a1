/* One IR value as SPIR-V instructions. */
#include "recompiler/spirv/emit.h"

enum {
    EXTENDED = 0x10000,
    LOG2_CLOCK_TICKS_A_WORK = 14,
    CLOCK_TICKS_A_READING = 16,
};

#define GLSL(name) (EXTENDED | GLSLstd450##name)
static const uint32_t instructions[IR_OP_COUNT] = {
#define IR_OP(name, result, signature, flags, spirv) spirv,
#include "recompiler/ir/ops.def"
#undef IR_OP
};
#undef GLSL

static emit_view view_named(char letter) {
    return letter == 'f' ? EMIT_FLOAT : EMIT_UINT;
}

static uint32_t logical(uint32_t op) {
    switch (op) {
    case SpvOpBitwiseAnd: return SpvOpLogicalAnd;
    case SpvOpBitwiseOr: return SpvOpLogicalOr;
    case SpvOpBitwiseXor: return SpvOpLogicalNotEqual;
    case SpvOpNot: return SpvOpLogicalNot;
    case SpvOpIEqual: return SpvOpLogicalEqual;
    default: return op;
    }
}

/* The hardware takes a count modulo the width, and SPIR-V leaves a larger one undefined. */
static uint32_t shift_count(emitter *e, const ir_instruction *v, uint32_t id) {
    uint32_t mask = v->type == IR_B64 ? 63 : 31;
    bool fits = (uint32_t)~ir_zero_bits(e->ir, v->args[1]) <= mask;
    return fits ? id : emit_word_op(e, SpvOpBitwiseAnd, id, mask);
}

/* Mesa does 64-bit logic and shifts with a constant on each half, and then joins the halves. */
static bool splits_in_driver(const emitter *e, const ir_instruction *v, uint32_t argument) {
    return e->compilation->options.host.avoids_joins && v->type == IR_B64 && v->op >= IR_AND &&
           v->op <= IR_SAR && ir_is(e->ir, v->args[argument], IR_CONST);
}

static void emit_from_table(emitter *e, ir_value value, const ir_instruction *v) {
    spirv_module *m = &e->module;
    const char *letter = ir_ops[v->op].signature;
    emit_view view = view_named(*letter);
    uint32_t op = instructions[v->op];
    uint32_t words[6] = {m->glsl, op & ~(uint32_t)EXTENDED};
    uint32_t *operands = words + 2;
    for (uint32_t i = 0; i < v->count; i++) {
        letter += letter[1] != '\0';
        operands[i] = emit_use(e, v->args[i], view_named(*letter));
        if (splits_in_driver(e, v, i)) {
            operands[i] = emit_hidden(e, ir_type_of(e->ir, v->args[i]), operands[i]);
        }
    }
    if (v->op == IR_SHL || v->op == IR_SHR || v->op == IR_SAR) {
        operands[1] = shift_count(e, v, operands[1]);
    } else if (ir_type_of(e->ir, v->args[0]) == IR_BOOL) {
        op = logical(op);
    }
    uint32_t type = emit_type(e, (ir_type)v->type, view);
    uint32_t id = op & EXTENDED ? spirv_value(m, SpvOpExtInst, type, words, v->count + 2)
                                : spirv_value(m, (SpvOp)op, type, operands, v->count);
    if (v->op == IR_FADD || v->op == IR_FSUB || v->op == IR_FMUL || v->op == IR_FMA) {
        SPIRV_DECORATE(m, id, SpvDecorationNoContraction);
    }
    emit_define(e, value, view, id);
}

/* Operations that only move bits do so in the view that needs the fewest casts. */
static void emit_move(emitter *e, ir_value value, const ir_instruction *v) {
    uint32_t first = v->op == IR_SELECT;
    int floats = 0;
    for (uint32_t i = first; i < v->count; i++) {
        if (!ir_is(e->ir, v->args[i], IR_CONST)) {
            floats += e->values[v->args[i]].view == EMIT_FLOAT ? 1 : -1;
        }
    }
    emit_view view = floats > 0 ? EMIT_FLOAT : EMIT_UINT;
    uint32_t operands[4] = {0, (uint32_t)v->imm};
    for (uint32_t i = 0; i < v->count; i++) {
        operands[i] = emit_use(e, v->args[i], i < first ? EMIT_UINT : view);
    }
    bool extracts = v->op == IR_EXTRACT;
    emit_define(e, value, view,
                spirv_value(&e->module,
                            extracts ? SpvOpCompositeExtract : (SpvOp)instructions[v->op],
                            emit_type(e, (ir_type)v->type, view), operands, v->count + extracts));
}

static uint32_t pair_of(emitter *e, const ir_instruction *v, emit_view view) {
    uint32_t low = emit_use(e, v->args[0], view);
    uint32_t high = emit_use(e, v->args[1], view);
    return SPIRV_VALUE(&e->module, SpvOpCompositeConstruct, emit_type(e, IR_V2, view), low, high);
}

static uint32_t word_of(emitter *e, uint32_t composite, uint32_t index) {
    return SPIRV_VALUE(&e->module, SpvOpCompositeExtract, emit_word_type(e), composite, index);
}

static uint32_t multiply_high(emitter *e, const ir_instruction *v) {
    spirv_module *m = &e->module;
    uint32_t a = emit_use(e, v->args[0], EMIT_UINT);
    uint32_t b = emit_use(e, v->args[1], EMIT_UINT);
    uint32_t both = SPIRV_TYPE(m, SpvOpTypeStruct, emit_word_type(e), emit_word_type(e));
    SpvOp op = v->op == IR_UMUL_HIGH ? SpvOpUMulExtended : SpvOpSMulExtended;
    return word_of(e, SPIRV_VALUE(m, op, both, a, b), 1);
}

static uint32_t unpack_half(emitter *e, const ir_instruction *v) {
    spirv_module *m = &e->module;
    uint32_t word = emit_use(e, v->args[0], EMIT_UINT);
    uint32_t pair = SPIRV_VALUE(m, SpvOpExtInst, emit_type(e, IR_V2, EMIT_FLOAT), m->glsl,
                                GLSLstd450UnpackHalf2x16, word);
    return SPIRV_VALUE(m, SpvOpCompositeExtract, emit_type(e, IR_B32, EMIT_FLOAT), pair,
                       (uint32_t)v->imm);
}

/* ---- The subgroup ---- */

static uint32_t subgroup_scope(emitter *e, SpvCapability capability) {
    spirv_capability(&e->module, capability);
    return spirv_u32(&e->module, SpvScopeSubgroup);
}

static uint32_t read_other_lane(emitter *e, const ir_instruction *v) {
    spirv_module *m = &e->module;
    uint32_t word = emit_word_type(e);
    uint32_t id = emit_use(e, v->args[0], EMIT_UINT);
    if (v->type == IR_BOOL) {
        uint32_t one = spirv_u32(m, 1);
        id = SPIRV_VALUE(m, SpvOpSelect, word, id, one, spirv_u32(m, 0));
    }
    if (v->op == IR_HOST_SHUFFLE) {
        uint32_t scope = subgroup_scope(e, SpvCapabilityGroupNonUniformShuffle);
        id = SPIRV_VALUE(m, SpvOpGroupNonUniformShuffle, word, scope, id,
                         emit_use(e, v->args[1], EMIT_UINT));
    } else {
        bool swaps = v->op == IR_HOST_QUAD_SWAP;
        uint32_t scope = subgroup_scope(e, SpvCapabilityGroupNonUniformQuad);
        id =
            SPIRV_VALUE(m, swaps ? SpvOpGroupNonUniformQuadSwap : SpvOpGroupNonUniformQuadBroadcast,
                        word, scope, id, spirv_u32(m, (uint32_t)v->imm - swaps));
    }
    return v->type == IR_BOOL ? emit_word_test(e, SpvOpINotEqual, id, 0) : id;
}

static uint32_t vote(emitter *e, const ir_instruction *v) {
    spirv_module *m = &e->module;
    uint32_t truth = emit_use(e, v->args[0], EMIT_UINT);
    if (v->op == IR_HOST_ANY) {
        uint32_t scope = subgroup_scope(e, SpvCapabilityGroupNonUniformVote);
        return SPIRV_VALUE(m, SpvOpGroupNonUniformAny, emit_bool_type(e), scope, truth);
    }
    uint32_t scope = subgroup_scope(e, SpvCapabilityGroupNonUniformBallot);
    uint32_t words =
        SPIRV_VALUE(m, SpvOpGroupNonUniformBallot, emit_type(e, IR_V4, EMIT_UINT), scope, truth);
    return word_of(e, words, (uint32_t)v->imm);
}

static uint32_t semantics_of(emitter *e, uint64_t fence) {
    uint32_t semantics = SpvMemorySemanticsAcquireReleaseMask;
    if (fence & IR_FENCE_LDS) {
        semantics |= SpvMemorySemanticsWorkgroupMemoryMask;
    }
    if ((fence & IR_FENCE_GLOBAL) || e->compilation->shader->info.spilled_lds_bytes) {
        semantics |= SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask;
    }
    return spirv_u32(&e->module, semantics);
}

void emit_control_barrier(emitter *e, uint64_t fence) {
    uint32_t scope = spirv_u32(&e->module, SpvScopeWorkgroup);
    SPIRV_DO(&e->module, SpvOpControlBarrier, scope, scope, semantics_of(e, fence));
}

/* Not a control barrier: lavapipe counts a subgroup's as one of the whole work group's. */
static void order_own_lanes(emitter *e, uint64_t fence) {
    uint32_t scope = spirv_u32(&e->module, SpvScopeSubgroup);
    SPIRV_DO(&e->module, SpvOpMemoryBarrier, scope, semantics_of(e, fence));
}

/* ---- The rest ---- */

static uint32_t read_clock(emitter *e) {
    spirv_module *m = &e->module;
    if (!e->clock) {
        e->clock = emit_zeroed_local(e, IR_B32, "clock");
    }
    uint32_t now =
        emit_word_op(e, SpvOpIAdd, SPIRV_VALUE(m, SpvOpLoad, emit_word_type(e), e->clock),
                     CLOCK_TICKS_A_READING);
    SPIRV_DO(m, SpvOpStore, e->clock, now);
    /* It also rises from one draw or dispatch to the next. */
    uint32_t type = emit_type(e, IR_B64, EMIT_UINT);
    uint32_t work = emit_block_word(e, offsetof(agate_shader_block, work_id));
    uint32_t start =
        SPIRV_VALUE(m, SpvOpShiftLeftLogical, type, SPIRV_VALUE(m, SpvOpUConvert, type, work),
                    spirv_u32(m, LOG2_CLOCK_TICKS_A_WORK));
    return SPIRV_VALUE(m, SpvOpIAdd, type, start, SPIRV_VALUE(m, SpvOpUConvert, type, now));
}

static void report_fault(emitter *e, const ir_instruction *v) {
    emit_branch branch = emit_if(e, emit_predicate(e, v->args[0]));
    uint32_t words[8];
    for (uint32_t i = 2; i < v->count; i++) {
        words[i - 2] = emit_use(e, v->args[i], EMIT_UINT);
    }
    emit_fault(e, (agate_fault_kind)v->imm, emit_use(e, v->args[1], EMIT_UINT),
               v->count > 2 ? words : NULL);
    emit_end_if(e, branch);
}

/* The id of the result as a uint, or zero if the operation is not one of these. */
static uint32_t make_word(emitter *e, const ir_instruction *v) {
    spirv_module *m = &e->module;
    switch (v->op) {
    case IR_UMUL_HIGH:
    case IR_SMUL_HIGH: return multiply_high(e, v);
    case IR_PACK: {
        uint32_t low = emit_use(e, v->args[0], EMIT_UINT);
        return emit_pack(e, low, emit_use(e, v->args[1], EMIT_UINT));
    }
    case IR_HIGH: {
        uint32_t both = emit_use(e, v->args[0], EMIT_UINT);
        return word_of(e, SPIRV_VALUE(m, SpvOpBitcast, emit_type(e, IR_V2, EMIT_UINT), both), 1);
    }
    case IR_PACK_HALVES: {
        uint32_t pair = pair_of(e, v, EMIT_FLOAT);
        return SPIRV_VALUE(m, SpvOpExtInst, emit_word_type(e), m->glsl, GLSLstd450PackHalf2x16,
                           pair);
    }
    case IR_HOST_BALLOT:
    case IR_HOST_ANY: return vote(e, v);
    case IR_HOST_SHUFFLE:
    case IR_HOST_QUAD_SWAP:
    case IR_HOST_QUAD_BROADCAST: return read_other_lane(e, v);
    case IR_BLOCK_WORD: return emit_block_word(e, (size_t)v->imm);
    case IR_GROUP_INPUT:
    case IR_WAVE_INPUT:
    case IR_INPUT: return emit_input(e, (ir_input)v->imm);
    case IR_CLOCK: return read_clock(e);
    default: return 0;
    }
}

static void emit_other(emitter *e, ir_value value, const ir_instruction *v) {
    switch (v->op) {
    case IR_UNPACK_HALF: emit_define(e, value, EMIT_FLOAT, unpack_half(e, v)); break;
    case IR_VARYING: emit_define(e, value, EMIT_FLOAT, emit_varying(e, (uint32_t)v->imm)); break;
    case IR_OUTPUT: emit_output(e, (ir_output)v->imm, v->args[1]); break;
    case IR_DISCARD: e->discard = v->args[0]; break;
    case IR_FAULT: report_fault(e, v); break;
    case IR_FENCE:
        if (e->host_stage == AGATE_HOST_COMPUTE) {
            order_own_lanes(e, v->imm);
        }
        break;
    case IR_BARRIER:
    case IR_INTERLOCK: break; /* control.c places these. */
    default:
        if (v->op < IR_FAULT) {
            compilation_fail(e->compilation, AGATE_RECOMPILE_UNSUPPORTED, v->origin,
                             "internal error: the IR operation %s was not lowered",
                             ir_ops[v->op].name);
        }
        emit_memory(e, value);
    }
}

void emit_value(emitter *e, ir_value value) {
    const ir_instruction *v = ir_get(e->ir, value);
    if (v->op == IR_SELECT || v->op == IR_VECTOR || v->op == IR_EXTRACT) {
        emit_move(e, value, v);
    } else if ((v->op == IR_TRUNC || v->op == IR_ROUND_EVEN) && v->type == IR_B64 &&
               e->compilation->options.host.misrounds_doubles) {
        emit_define(e, value, EMIT_FLOAT, emit_double_rounding(e, v));
    } else if (instructions[v->op]) {
        emit_from_table(e, value, v);
    } else {
        uint32_t id = make_word(e, v);
        if (id) {
            emit_define(e, value, EMIT_UINT, id);
        } else {
            emit_other(e, value, v);
        }
    }
}
