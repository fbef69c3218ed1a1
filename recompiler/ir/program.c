#include "recompiler/ir/program.h"

/* A shader at the instruction limit stays far below this, unless it is made to blow up. */
enum {
    MOST_VALUES = 1 << 24
};

const ir_op_info ir_ops[IR_OP_COUNT] = {
#define IR_OP(name, result, signature, flags, spirv) {#name, signature, IR_##result, flags},
#include "recompiler/ir/ops.def"
#undef IR_OP
};

ir_program *ir_create(compilation *c, uint32_t block_count, uint32_t expected) {
    ir_program *p = ARENA_ARRAY(&c->memory, ir_program, 1);
    p->compilation = c;
    p->memory.on_exhaustion = &c->failure;
    p->next = c->programs;
    c->programs = p;
    p->wave_size = c->options.state.wave_size;
    p->blocks = ARENA_ARRAY(&p->memory, ir_block, block_count);
    p->block_count = block_count;
    p->values = arena_reserve(&p->memory, NULL, &p->capacity, expected + 16, sizeof *p->values);
    p->values[p->count++] = (ir_instruction){.op = IR_CONST, .type = IR_VOID, .imm = 2};
    for (p->table_size = 64; p->table_size < expected * 2;) {
        p->table_size *= 2;
    }
    p->table = ARENA_ARRAY(&p->memory, ir_value, p->table_size);
    return p;
}

void ir_release(ir_program *p) {
    arena_release(&p->memory);
}

static void grow_values(ir_program *p) {
    if (p->count >= MOST_VALUES) {
        compilation_fail(p->compilation, AGATE_RECOMPILE_BAD_INPUT, 0,
                         "the shader needs more than %d IR values", MOST_VALUES);
    }
    p->values = arena_reserve(&p->memory, p->values, &p->capacity, p->count + 1, sizeof *p->values);
    if (p->inserted) {
        p->inserted = memcpy(ARENA_ARRAY(&p->memory, ir_value, p->capacity), p->inserted,
                             p->count * sizeof *p->inserted);
    }
}

static inline ir_value append(ir_program *p, ir_op op, ir_type type, uint32_t count) {
    if (p->count == p->capacity) {
        grow_values(p);
    }
    ir_value *args = arena_take(&p->memory, count * sizeof *args);
    p->made[op] = true;
    p->values[p->count] = (ir_instruction){
        .op = (uint8_t)op,
        .type = (uint8_t)type,
        .count = count,
        .args = args,
        .possible = UINT64_MAX,
        .origin = p->origin,
        .block = p->block,
    };
    return p->count++;
}

/* ---- Finding an equal value ---- */

static inline ir_value *find_slot(const ir_program *p, ir_op op, ir_type type, uint64_t imm,
                                  const ir_value *args, uint32_t count) {
    const uint64_t mix = 0x9e3779b97f4a7c15ULL;
    uint64_t hash = (imm ^ imm >> 32 ^ (uint64_t)op << 24) * mix;
    for (uint32_t i = count; i-- > 0;) {
        hash = (hash ^ args[i]) * mix;
    }
    for (uint32_t index = (uint32_t)(hash >> 36);; index++) {
        ir_value *slot = &p->table[index & (p->table_size - 1)];
        if (!*slot) {
            return slot;
        }
        const ir_instruction *old = &p->values[*slot];
        if (old->op == op && old->imm == imm && old->type == type && old->count == count) {
            uint32_t same = 0;
            while (same < count && old->args[same] == args[same]) {
                same++;
            }
            if (same == count) {
                return slot;
            }
        }
    }
}

static void grow_table(ir_program *p) {
    const ir_value *old = p->table;
    uint32_t old_size = p->table_size;
    p->table_size *= 4;
    p->table = ARENA_ARRAY(&p->memory, ir_value, p->table_size);
    for (uint32_t i = 0; i < old_size; i++) {
        if (old[i]) {
            const ir_instruction *v = &p->values[old[i]];
            *find_slot(p, (ir_op)v->op, (ir_type)v->type, v->imm, v->args, v->count) = old[i];
        }
    }
}

static inline void remember(ir_program *p, ir_value *slot, ir_value value) {
    p->table_count += !*slot;
    *slot = value;
    if (p->table_count * 2 >= p->table_size) {
        grow_table(p);
    }
}

static bool dominates_here(const ir_program *p, uint32_t block) {
    return block == p->block || block == 0 || tree_is_ancestor(p->dominators, block, p->block);
}

/* Code that is reached only when some lane is active often asks again. */
static bool branched_on_truth(const ir_program *p, ir_value any) {
    const ir_block *source = &p->blocks[p->values[any].block];
    if (source->successor_count != 2) {
        return false;
    }
    bool negated = ir_is(p, source->condition, IR_NOT) && ir_arg(p, source->condition, 0) == any;
    if (source->condition != any && !negated) {
        return false;
    }
    const ir_block *taken = &p->blocks[source->successors[negated]];
    return taken->live && !taken->heads_loop && taken->predecessors.count == 1 &&
           dominates_here(p, source->successors[negated]);
}

ir_value ir_constant(ir_program *p, ir_type type, uint64_t bits) {
    bits &= ir_all_ones(type);
    ir_value *slot = find_slot(p, IR_CONST, type, bits, NULL, 0);
    if (*slot) {
        return *slot;
    }
    ir_value value = append(p, IR_CONST, type, 0);
    p->values[value].imm = p->values[value].possible = bits;
    p->values[value].block = 0;
    remember(p, slot, value);
    return value;
}

static inline ir_value add_value(ir_program *p, ir_op op, ir_type type, uint64_t imm,
                                 const ir_value *args, uint32_t count) {
    ir_value value = append(p, op, type, count);
    ir_instruction *v = &p->values[value];
    bool varies = ir_ops[op].flags & (IR_VARIES | IR_MASKED);
    for (uint32_t i = 0; i < count; i++) {
        v->args[i] = args[i];
        varies |= p->values[args[i]].varies;
    }
    v->imm = imm;
    v->possible = type == IR_BOOL ? 1 : ir_possible_bits(p, v);
    v->varies = varies && !(ir_ops[op].flags & IR_UNIFORM);
    return value;
}

/* This runs for nearly every value in every pass, so the commonest go straight to their rules. */
static ir_value fold(ir_program *p, ir_op op, ir_type type, uint64_t imm, const ir_value *args,
                     uint32_t count) {
    if (count >= 1 && count <= 3 && ir_is(p, args[0], IR_CONST)) {
        ir_value constant = ir_fold_constants(p, op, type, args, count);
        if (constant) {
            return constant;
        }
    }
    switch (op) {
    case IR_SELECT: return ir_fold_select(p, args[0], args[1], args[2]);
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_NOT: return ir_fold_logic(p, op, type, args);
    case IR_ADD: return ir_fold_add(p, args[0], args[1]);
    case IR_EQ:
    case IR_ULT:
    case IR_SLT: return ir_fold_comparison(p, op, args[0], args[1]);
    default:
        return op >= IR_LANE_ID ? ir_fold_wave(p, op, imm, args)
                                : ir_fold_other(p, op, type, imm, args, count);
    }
}

ir_value ir_make(ir_program *p, ir_op op, ir_type type, uint64_t imm, const ir_value *args,
                 uint32_t count) {
    const ir_op_info *info = &ir_ops[op];
    if (info->result != IR_GIVEN) {
        type = info->result == IR_SAME ? ir_type_of(p, args[0]) : (ir_type)info->result;
    }
    if ((info->flags & IR_MASKED) && ir_equals(p, args[0], 0)) {
        return type == IR_VOID ? IR_NONE : ir_constant(p, type, 0);
    }
    ir_value *slot = NULL;
    ir_value sorted[2];
    if (!(info->flags & (IR_EFFECT | IR_READS))) {
        /* A constant goes second, and otherwise the older value first. */
        if ((info->flags & IR_COMMUTES) &&
            (ir_is(p, args[0], IR_CONST) || (args[0] > args[1] && !ir_is(p, args[1], IR_CONST)))) {
            sorted[0] = args[1];
            sorted[1] = args[0];
            args = sorted;
        }
        ir_value simpler = fold(p, op, type, imm, args, count);
        if (simpler) {
            return simpler;
        }
        slot = find_slot(p, op, type, imm, args, count);
        if (*slot && dominates_here(p, p->values[*slot].block)) {
            return op == IR_ANY && branched_on_truth(p, *slot) ? ir_bool(p, true) : *slot;
        }
    }
    ir_value value = add_value(p, op, type, imm, args, count);
    if (slot) {
        remember(p, slot, value);
    }
    return value;
}

/* ---- Blocks and phis ---- */

void ir_begin_block(ir_program *p, uint32_t block) {
    p->block = block;
    p->blocks[block].live = true;
    p->blocks[block].first = p->count;
}

void ir_end_block(ir_program *p, ir_value condition, const uint32_t *successors, uint32_t count) {
    ir_block *block = &p->blocks[p->block];
    if (count == 2 && ir_is(p, condition, IR_CONST)) {
        successors += ir_equals(p, condition, 0);
        count = 1;
        p->unsettled = true;
    }
    block->end = p->count;
    block->origin = p->origin;
    block->condition = count == 2 ? condition : IR_NONE;
    block->successor_count = (uint8_t)count;
    for (uint32_t slot = 0; slot < count; slot++) {
        ir_block *next = &p->blocks[successors[slot]];
        block->successors[slot] = successors[slot];
        block->arrival[slot] = next->predecessors.count;
        *ARENA_PUSH(&p->memory, next->predecessors) = (ir_edge){p->block, slot};
    }
}

ir_value ir_add_phi(ir_program *p, ir_type type, bool varies, uint32_t room) {
    ir_value phi = append(p, IR_PHI, type, room);
    p->values[phi].varies = varies;
    return phi;
}

ir_value ir_insert_after(ir_program *p, ir_value anchor, ir_op op, ir_type type, uint32_t count) {
    if (!p->inserted) {
        p->inserted = ARENA_ARRAY(&p->memory, ir_value, p->capacity);
    }
    p->block = p->values[anchor].block;
    p->origin = p->values[anchor].origin;
    ir_value value = append(p, op, type, count);
    p->values[value].varies = true;
    while (p->inserted[anchor]) {
        anchor = p->inserted[anchor];
    }
    p->inserted[anchor] = value;
    return value;
}

void ir_replace(ir_program *p, ir_value value, ir_op op, ir_value a, ir_value b) {
    ir_instruction *v = &p->values[value];
    p->made[op] = true;
    v->op = (uint8_t)op;
    v->count = b ? 2 : 1;
    v->args = arena_take(&p->memory, 2 * sizeof(ir_value));
    v->args[0] = a;
    v->args[1] = b;
    v->imm = 0;
}
