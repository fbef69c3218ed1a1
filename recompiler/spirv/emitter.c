/* The ids of types and values, the scopes in which they hold, and branches around a few of them. */
#include "recompiler/spirv/emit.h"

uint32_t emit_type(emitter *e, ir_type type, emit_view view) {
    uint32_t *id = &e->types[view][type];
    if (!*id) {
        *id = type == IR_BOOL ? spirv_type(&e->module, SpvOpTypeBool, NULL, 0)
                              : spirv_number_type(&e->module, view == EMIT_FLOAT,
                                                  type == IR_B64 ? 64 : 32, ir_components(type));
    }
    return *id;
}

uint32_t emit_open_scope(emitter *e) {
    uint32_t outer = e->scope;
    e->scope = e->open_scopes.count;
    *ARENA_PUSH(e->module.memory, e->open_scopes) = true;
    return outer;
}

void emit_close_scope(emitter *e, uint32_t outer) {
    e->open_scopes.items[e->scope] = false;
    e->scope = outer;
}

/* ---- Values ---- */

static uint32_t constant_id(emitter *e, const ir_instruction *v, emit_view view) {
    uint32_t type = emit_type(e, (ir_type)v->type, view);
    const uint32_t words[] = {(uint32_t)v->imm, (uint32_t)(v->imm >> 32)};
    if (v->type == IR_BOOL) {
        return spirv_constant(&e->module, v->imm ? SpvOpConstantTrue : SpvOpConstantFalse, type,
                              NULL, 0);
    }
    return v->type >= IR_V2
               ? spirv_constant(&e->module, SpvOpConstantNull, type, NULL, 0)
               : spirv_constant(&e->module, SpvOpConstant, type, words, v->type == IR_B64 ? 2 : 1);
}

uint32_t emit_variable_of(emitter *e, ir_value value) {
    emitted *made = &e->values[value];
    if (!made->variable) {
        made->variable = spirv_variable(&e->module, SpvStorageClassFunction,
                                        emit_type(e, ir_type_of(e->ir, value), EMIT_UINT), NULL);
    }
    return made->variable;
}

uint32_t emit_zeroed_local(emitter *e, ir_type type, const char *name) {
    spirv_module *m = &e->module;
    uint32_t held = emit_type(e, type, EMIT_UINT);
    uint32_t pointer = spirv_pointer_type(m, SpvStorageClassFunction, held);
    uint32_t zero = spirv_constant(m, SpvOpConstantNull, held, NULL, 0);
    uint32_t id = spirv_id(m);
    spirv_add(m, SPIRV_LOCALS, SpvOpVariable,
              SPIRV_WORDS(pointer, id, SpvStorageClassFunction, zero));
    spirv_name(m, id, name);
    return id;
}

static bool is_at_hand(const emitter *e, const emitted *made, emit_view view) {
    return made->id[view] && e->open_scopes.items[made->scope[view]];
}

static uint32_t keep(emitter *e, emitted *made, emit_view view, uint32_t id) {
    made->scope[view] = e->scope;
    return made->id[view] = id;
}

uint32_t emit_use(emitter *e, ir_value value, emit_view view) {
    emitted *made = &e->values[value];
    if (is_at_hand(e, made, view)) {
        return made->id[view];
    }
    const ir_instruction *v = ir_get(e->ir, value);
    if (v->op == IR_CONST) {
        return made->id[view] = constant_id(e, v, view);
    }
    emit_view other = view == EMIT_UINT ? EMIT_FLOAT : EMIT_UINT;
    if (!is_at_hand(e, made, other)) {
        uint32_t type = emit_type(e, (ir_type)v->type, EMIT_UINT);
        uint32_t id = SPIRV_VALUE(&e->module, SpvOpLoad, type, emit_variable_of(e, value));
        keep(e, made, EMIT_UINT, id);
        if (view == EMIT_UINT) {
            return id;
        }
    }
    uint32_t type = emit_type(e, (ir_type)v->type, view);
    return keep(e, made, view, SPIRV_VALUE(&e->module, SpvOpBitcast, type, made->id[other]));
}

void emit_define(emitter *e, ir_value value, emit_view view, uint32_t id) {
    emitted *made = &e->values[value];
    made->view = (uint8_t)view;
    keep(e, made, view, id);
    if (made->outlives_scope) {
        uint32_t bits = emit_use(e, value, EMIT_UINT);
        SPIRV_DO(&e->module, SpvOpStore, emit_variable_of(e, value), bits);
    }
}

/* ---- The block ---- */

/* An array of words would have a stride of 16 in a uniform buffer, so it is one of uvec4. */
static void declare_block(emitter *e) {
    spirv_module *m = &e->module;
    uint32_t bytes = e->compilation->shader->info.block_bytes;
    uint32_t row = emit_type(e, IR_V4, EMIT_UINT);
    uint32_t rows =
        spirv_new_type(m, SpvOpTypeArray, SPIRV_WORDS(row, spirv_u32(m, (bytes + 15) / 16)));
    uint32_t block = spirv_new_type(m, SpvOpTypeStruct, &rows, 1);
    SPIRV_DECORATE(m, rows, SpvDecorationArrayStride, 16);
    SPIRV_DECORATE(m, block, SpvDecorationBlock);
    spirv_add(m, SPIRV_DECORATIONS, SpvOpMemberDecorate,
              SPIRV_WORDS(block, 0, SpvDecorationOffset, 0));
    e->block_variable = spirv_variable(m, SpvStorageClassUniform, block, "agate_shader_block");
    SPIRV_DECORATE(m, e->block_variable, SpvDecorationDescriptorSet, AGATE_SET_BLOCKS);
    SPIRV_DECORATE(m, e->block_variable, SpvDecorationBinding,
                   e->host_stage == AGATE_HOST_FRAGMENT ? AGATE_BINDING_PIXEL_BLOCK
                                                        : AGATE_BINDING_MAIN_BLOCK);
}

uint32_t emit_block_word(emitter *e, size_t offset) {
    spirv_module *m = &e->module;
    if (!e->block_variable) {
        declare_block(e);
    }
    uint32_t word = emit_word_type(e);
    uint32_t type = spirv_pointer_type(m, SpvStorageClassUniform, word);
    uint32_t member = spirv_u32(m, 0);
    uint32_t row = spirv_u32(m, (uint32_t)(offset / 16));
    uint32_t column = spirv_u32(m, (uint32_t)(offset / 4 % 4));
    return SPIRV_VALUE(
        m, SpvOpLoad, word,
        SPIRV_VALUE(m, SpvOpAccessChain, type, e->block_variable, member, row, column));
}

uint32_t emit_hidden(emitter *e, ir_type kind, uint32_t id) {
    uint32_t type = emit_type(e, kind, EMIT_UINT);
    uint32_t zero = emit_block_word(e, offsetof(agate_shader_block, zero));
    if (kind == IR_B64) {
        zero = SPIRV_VALUE(&e->module, SpvOpUConvert, type, zero);
    }
    return SPIRV_VALUE(&e->module, SpvOpIAdd, type, id, zero);
}

uint32_t emit_pack(emitter *e, uint32_t low, uint32_t high) {
    spirv_module *m = &e->module;
    uint32_t type = emit_type(e, IR_B64, EMIT_UINT);
    if (!e->compilation->options.host.avoids_joins) {
        uint32_t pair_type = emit_type(e, IR_V2, EMIT_UINT);
        uint32_t pair = SPIRV_VALUE(m, SpvOpCompositeConstruct, pair_type, low, high);
        return SPIRV_VALUE(m, SpvOpBitcast, type, pair);
    }
    low = SPIRV_VALUE(m, SpvOpUConvert, type, low);
    high = SPIRV_VALUE(m, SpvOpUConvert, type, high);
    high =
        SPIRV_VALUE(m, SpvOpShiftLeftLogical, type, high, emit_hidden(e, IR_B32, spirv_u32(m, 32)));
    return SPIRV_VALUE(m, SpvOpIAdd, type, low, high);
}

uint32_t emit_block_u64(emitter *e, size_t offset) {
    uint32_t low = emit_block_word(e, offset);
    return emit_pack(e, low, emit_block_word(e, offset + sizeof(uint32_t)));
}

/* ---- Branches ---- */

uint32_t emit_predicate(emitter *e, ir_value predicate) {
    return ir_equals(e->ir, predicate, 1) ? 0 : emit_use(e, predicate, EMIT_UINT);
}

emit_branch emit_if(emitter *e, uint32_t condition) {
    spirv_module *m = &e->module;
    if (!condition) {
        return (emit_branch){0};
    }
    emit_branch branch = {.merge = spirv_id(m), .before = m->label, .scope = emit_open_scope(e)};
    uint32_t taken = spirv_id(m);
    SPIRV_DO(m, SpvOpSelectionMerge, branch.merge, SpvSelectionControlMaskNone);
    SPIRV_DO(m, SpvOpBranchConditional, condition, taken, branch.merge);
    spirv_label(m, taken);
    return branch;
}

void emit_end_if(emitter *e, emit_branch branch) {
    if (branch.merge) {
        emit_jump(e, branch.merge);
        spirv_label(&e->module, branch.merge);
        emit_close_scope(e, branch.scope);
    }
}

uint32_t emit_end_if_value(emitter *e, emit_branch branch, uint32_t type, uint32_t id) {
    spirv_module *m = &e->module;
    uint32_t taken = m->label;
    if (!branch.merge) {
        return id;
    }
    emit_end_if(e, branch);
    uint32_t zero = spirv_constant(m, SpvOpConstantNull, type, NULL, 0);
    return SPIRV_VALUE(m, SpvOpPhi, type, id, taken, zero, branch.before);
}

void emit_jump(emitter *e, uint32_t label) {
    if (e->module.label) {
        SPIRV_DO(&e->module, SpvOpBranch, label);
    }
    e->module.label = 0;
}

void emit_leave(emitter *e, SpvOp op) {
    spirv_add(&e->module, SPIRV_CODE, op, NULL, 0);
    e->module.label = 0;
}
