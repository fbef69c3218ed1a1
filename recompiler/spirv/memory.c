/* The host's loads, stores and barriers, and the faults that they note. */
#include "recompiler/spirv/memory.h"

#include "recompiler/spirv/emit.h"

static const uint8_t element_bytes[ELEMENT_COUNT] = {1, 2, 4, 8, 8, 16};

/* The low bits of a noted site hold the agate_fault_kind; an instruction's offset has them free. */
enum {
    SITE_KIND_MASK = 3
};

static uint32_t use(emitter *e, ir_value value) {
    return emit_use(e, value, EMIT_UINT);
}

static memory_emitter *state_of(emitter *e) {
    if (e->memory)
        return e->memory;
    e->memory = ARENA_ARRAY(e->module.memory, memory_emitter, 1);
    for (ir_value value = 1; value < e->ir->count && !e->memory->fault_site; value++) {
        if (ir_is(e->ir, value, IR_NOTE_FAULT)) {
            e->memory->fault_site = emit_zeroed_local(e, IR_B32, "fault_site");
            e->memory->fault_address = emit_zeroed_local(e, IR_B64, "fault_address");
        }
    }
    return e->memory;
}

/* ---- Pointers ---- */

static element element_of(ir_type type, host_access host) {
    if (host.narrow)
        return host.narrow == 1 ? ELEMENT_BYTE : ELEMENT_SHORT;
    return type == IR_B32   ? ELEMENT_WORD
           : type == IR_B64 ? ELEMENT_LONG
           : type == IR_V2  ? ELEMENT_PAIR
                            : ELEMENT_QUAD;
}

static uint32_t element_type(emitter *e, element kind) {
    static const uint8_t types[] = {[ELEMENT_WORD] = IR_B32, IR_B64, IR_V2, IR_V4};
    if (kind >= ELEMENT_WORD)
        return emit_type(e, (ir_type)types[kind], EMIT_UINT);
    spirv_capability(&e->module, kind == ELEMENT_BYTE ? SpvCapabilityStorageBuffer8BitAccess
                                                      : SpvCapabilityStorageBuffer16BitAccess);
    return spirv_number_type(&e->module, false, element_bytes[kind] * 8U, 1);
}

static uint32_t array_pointer_type(emitter *e, element kind, host_sharing sharing) {
    spirv_module *m = &e->module;
    uint32_t *pointer = &state_of(e)->array_pointers[kind][sharing];
    if (*pointer)
        return *pointer;
    uint32_t held = element_type(e, kind);
    uint32_t array = spirv_new_type(m, SpvOpTypeRuntimeArray, &held, 1);
    uint32_t block = spirv_new_type(m, SpvOpTypeStruct, &array, 1);
    SPIRV_DECORATE(m, array, SpvDecorationArrayStride, element_bytes[kind]);
    SPIRV_DECORATE(m, block, SpvDecorationBlock);
    spirv_add(m, SPIRV_DECORATIONS, SpvOpMemberDecorate,
              SPIRV_WORDS(block, 0, SpvDecorationOffset, 0));
    if (sharing != SHARING_PLAIN)
        spirv_add(m, SPIRV_DECORATIONS, SpvOpMemberDecorate,
                  SPIRV_WORDS(block, 0,
                              sharing == SHARING_COHERENT ? SpvDecorationCoherent
                                                          : SpvDecorationNonWritable));
    return *pointer = spirv_pointer_type(m, SpvStorageClassPhysicalStorageBuffer, block);
}

/* Accesses from one base share its conversion to a pointer. */
static uint32_t array_at(emitter *e, uint32_t address, uint32_t type) {
    memory_emitter *state = state_of(e);
    uint32_t number = map_get(&state->array_numbers, map_pair(address, type));
    if (number && e->open_scopes.items[state->arrays.items[number - 1].scope])
        return state->arrays.items[number - 1].id;
    uint32_t id = SPIRV_VALUE(&e->module, SpvOpConvertUToPtr, type, address);
    *ARENA_PUSH(e->module.memory, state->arrays) = (device_array){id, e->scope};
    map_set(&state->array_numbers, e->module.memory, map_pair(address, type), state->arrays.count);
    return id;
}

/* Lavapipe 26 makes a uniform access in a loop even when no lane is active, at an address that no
 * lane computed. It does not when the address seems to differ between lanes. */
static uint32_t vary(emitter *e, uint32_t index) {
    spirv_module *m = &e->module;
    if (!e->compilation->options.host.vary_loop_addresses || !e->loop_depth)
        return index;
    return SPIRV_VALUE(m, SpvOpIAdd, emit_word_type(e), index, emit_varying_zero(e));
}

static uint32_t device_pointer(emitter *e, uint32_t address, element kind, host_sharing sharing,
                               uint32_t index) {
    spirv_module *m = &e->module;
    uint32_t array = array_at(e, address, array_pointer_type(e, kind, sharing));
    uint32_t type =
        spirv_pointer_type(m, SpvStorageClassPhysicalStorageBuffer, element_type(e, kind));
    index = vary(e, index);
    return SPIRV_VALUE(m, SpvOpAccessChain, type, array, spirv_u32(m, 0), index);
}

uint32_t emit_table_load(emitter *e, uint32_t address, element kind, uint32_t index) {
    uint32_t pointer = device_pointer(e, address, kind, SHARING_READ_ONLY, index);
    return SPIRV_VALUE(&e->module, SpvOpLoad, element_type(e, kind), pointer,
                       SpvMemoryAccessAlignedMask, element_bytes[kind]);
}

/* How many of a wave's lanes each invocation carries, as far as private storage shows. */
static uint32_t count_slices(const ir_program *p) {
    uint64_t highest = 0;
    for (ir_value value = 1; value < p->count; value++) {
        const ir_instruction *v = ir_get(p, value);
        bool writes = v->op == IR_HOST_STORE || v->op == IR_HOST_MERGE;
        uint64_t slice;
        if ((!writes && v->op != IR_HOST_PRIVATE_LOAD) ||
            host_access_of(v).storage != STORAGE_PRIVATE)
            continue;
        if (!ir_known(p, v->args[writes], &slice))
            slice = p->wave_size / p->compilation->options.host.subgroup_size - 1;
        highest = slice > highest ? slice : highest;
    }
    return (uint32_t)highest + 1;
}

static uint32_t array_type(emitter *e, uint32_t held, uint32_t length) {
    return SPIRV_TYPE(&e->module, SpvOpTypeArray, held, spirv_u32(&e->module, length));
}

static uint32_t cell_pointer(emitter *e, host_access host, element kind, const ir_value *cell) {
    spirv_module *m = &e->module;
    memory_emitter *state = state_of(e);
    uint32_t base = use(e, cell[0]);
    uint32_t index = use(e, cell[1]);
    if (host.storage == STORAGE_DEVICE)
        return device_pointer(e, base, kind, (host_sharing)host.sharing, index);
    uint32_t words = array_type(e, emit_word_type(e), host.words);
    if (host.storage == STORAGE_SHARED) {
        if (!state->shared_variable)
            state->shared_variable = spirv_variable(m, SpvStorageClassWorkgroup, words, "lds");
        return SPIRV_VALUE(m, SpvOpAccessChain,
                           spirv_pointer_type(m, SpvStorageClassWorkgroup, emit_word_type(e)),
                           state->shared_variable, index);
    }
    if (!state->private_variable)
        state->private_variable = spirv_variable(
            m, SpvStorageClassFunction, array_type(e, words, count_slices(e->ir)), "scratch");
    return SPIRV_VALUE(m, SpvOpAccessChain,
                       spirv_pointer_type(m, SpvStorageClassFunction, emit_word_type(e)),
                       state->private_variable, base, index);
}

/* ---- Accesses ---- */

static void emit_load(emitter *e, ir_value value) {
    const ir_instruction *v = ir_get(e->ir, value);
    host_access host = host_access_of(v);
    element kind = element_of((ir_type)v->type, host);
    const uint32_t operands[] = {
        cell_pointer(e, host, kind, v->args),
        SpvMemoryAccessAlignedMask |
            (host.sharing == SHARING_COHERENT ? SpvMemoryAccessVolatileMask : 0),
        element_bytes[kind]};
    emit_define(e, value, EMIT_UINT,
                spirv_value(&e->module, SpvOpLoad, element_type(e, kind), operands,
                            host.storage == STORAGE_DEVICE ? 3 : 1));
}

static SpvScope scope_of(host_access host) {
    return host.storage == STORAGE_DEVICE ? SpvScopeDevice : SpvScopeWorkgroup;
}

/* A bit that is set before and after is never seen clear, so lanes may race to write one value. */
static void merge_bits(emitter *e, host_access host, uint32_t pointer, uint32_t bits,
                       uint32_t mask) {
    spirv_module *m = &e->module;
    uint32_t word = emit_word_type(e);
    uint32_t kept =
        SPIRV_VALUE(m, SpvOpBitwiseOr, word, SPIRV_VALUE(m, SpvOpNot, word, mask), bits);
    uint32_t set = SPIRV_VALUE(m, SpvOpBitwiseAnd, word, bits, mask);
    emit_atomic(e, ATOMIC_AND, pointer, scope_of(host), word, 32, (uint32_t[]){kept, kept});
    emit_atomic(e, ATOMIC_OR, pointer, scope_of(host), word, 32, (uint32_t[]){set, set});
}

/* Without a branch, so that the driver can keep words at constant places in registers. */
static void store_private(emitter *e, uint32_t pointer, uint32_t bits, uint32_t mask,
                          uint32_t condition) {
    spirv_module *m = &e->module;
    uint32_t word = emit_word_type(e);
    uint32_t old = mask || condition ? SPIRV_VALUE(m, SpvOpLoad, word, pointer) : 0;
    if (mask) {
        uint32_t kept =
            SPIRV_VALUE(m, SpvOpBitwiseAnd, word, old, SPIRV_VALUE(m, SpvOpNot, word, mask));
        bits = SPIRV_VALUE(m, SpvOpBitwiseOr, word, kept,
                           SPIRV_VALUE(m, SpvOpBitwiseAnd, word, bits, mask));
    }
    if (condition)
        bits = SPIRV_VALUE(m, SpvOpSelect, word, condition, bits, old);
    SPIRV_DO(m, SpvOpStore, pointer, bits);
}

static void emit_stores(emitter *e, const ir_instruction *v) {
    spirv_module *m = &e->module;
    host_access host = host_access_of(v);
    bool merges = v->op == IR_HOST_MERGE;
    bool private = host.storage == STORAGE_PRIVATE;
    uint32_t condition = emit_predicate(e, v->args[0]);
    emit_branch branch = emit_if(e, private ? 0 : condition);
    for (const ir_value *unit = v->args + 1; unit < v->args + v->count; unit += merges ? 4 : 3) {
        element kind = element_of(ir_type_of(e->ir, unit[2]), host);
        uint32_t pointer = cell_pointer(e, host, kind, unit);
        uint32_t bits = use(e, unit[2]);
        uint32_t mask = merges ? use(e, unit[3]) : 0;
        if (host.narrow)
            bits = SPIRV_VALUE(m, SpvOpUConvert, element_type(e, kind), bits);
        if (private)
            store_private(e, pointer, bits, mask, condition);
        else if (merges)
            merge_bits(e, host, pointer, bits, mask);
        else if (host.storage == STORAGE_SHARED)
            SPIRV_DO(m, SpvOpStore, pointer, bits);
        else
            SPIRV_DO(m, SpvOpStore, pointer, bits, SpvMemoryAccessAlignedMask, element_bytes[kind]);
    }
    emit_end_if(e, branch);
}

static void emit_host_atomic(emitter *e, ir_value value) {
    const ir_instruction *v = ir_get(e->ir, value);
    host_access host = host_access_of(v);
    element kind = element_of((ir_type)v->type, host);
    uint32_t type = element_type(e, kind);
    emit_branch branch = emit_if(e, emit_predicate(e, v->args[0]));
    uint32_t pointer = cell_pointer(e, host, kind, v->args + 1);
    uint32_t a = use(e, v->args[3]);
    uint32_t old = emit_atomic(e, (atomic_operation)host.operation, pointer, scope_of(host), type,
                               element_bytes[kind] * 8U, (uint32_t[]){a, use(e, v->args[4])});
    emit_define(e, value, EMIT_UINT, emit_end_if_value(e, branch, type, old));
}

static void emit_barrier(emitter *e, cache_control control) {
    spirv_module *m = &e->module;
    bool group = control == CACHE_ACQUIRE_GROUP;
    if (group && e->host_stage != AGATE_HOST_COMPUTE)
        return;
    uint32_t scope = spirv_u32(m, group ? SpvScopeWorkgroup : SpvScopeDevice);
    SPIRV_DO(m, SpvOpMemoryBarrier, scope,
             spirv_u32(m, SpvMemorySemanticsAcquireReleaseMask |
                              SpvMemorySemanticsUniformMemoryMask |
                              SpvMemorySemanticsImageMemoryMask));
}

/* ---- Faults ---- */

/* The first fault is kept: later ones may only follow from the zeros that it read. */
static void note_fault(emitter *e, const ir_instruction *v) {
    spirv_module *m = &e->module;
    const memory_emitter *state = state_of(e);
    uint32_t word = emit_word_type(e);
    uint32_t wide = emit_type(e, IR_B64, EMIT_UINT);
    uint32_t truth = emit_type(e, IR_BOOL, EMIT_UINT);
    uint32_t site = SPIRV_VALUE(m, SpvOpLoad, word, state->fault_site);
    uint32_t address = SPIRV_VALUE(m, SpvOpLoad, wide, state->fault_address);
    uint32_t first = SPIRV_VALUE(m, SpvOpIEqual, truth, site, spirv_u32(m, 0));
    first = SPIRV_VALUE(m, SpvOpLogicalAnd, truth, first, use(e, v->args[0]));
    site = SPIRV_VALUE(m, SpvOpSelect, word, first,
                       spirv_u32(m, (uint32_t)v->origin | (uint32_t)v->imm), site);
    address = SPIRV_VALUE(m, SpvOpSelect, wide, first, use(e, v->args[1]), address);
    SPIRV_DO(m, SpvOpStore, state->fault_site, site);
    SPIRV_DO(m, SpvOpStore, state->fault_address, address);
}

void emit_memory_exit(emitter *e) {
    spirv_module *m = &e->module;
    const memory_emitter *state = state_of(e);
    if (!state->fault_site)
        return;
    uint32_t word = emit_word_type(e);
    uint32_t site = SPIRV_VALUE(m, SpvOpLoad, word, state->fault_site);
    emit_branch branch = emit_if(
        e, SPIRV_VALUE(m, SpvOpINotEqual, emit_type(e, IR_BOOL, EMIT_UINT), site, spirv_u32(m, 0)));
    uint32_t kind = SPIRV_VALUE(m, SpvOpBitwiseAnd, word, site, spirv_u32(m, SITE_KIND_MASK));
    uint32_t offset = SPIRV_VALUE(m, SpvOpBitwiseXor, word, site, kind);
    uint32_t address =
        SPIRV_VALUE(m, SpvOpLoad, emit_type(e, IR_B64, EMIT_UINT), state->fault_address);
    emit_fault_at(e, kind, offset, address, NULL);
    emit_end_if(e, branch);
}

void emit_memory(emitter *e, ir_value value) {
    const ir_instruction *v = ir_get(e->ir, value);
    state_of(e);
    switch (v->op) {
    case IR_HOST_LOAD:
    case IR_HOST_PRIVATE_LOAD:
    case IR_HOST_TABLE_LOAD: emit_load(e, value); break;
    case IR_HOST_STORE:
    case IR_HOST_MERGE: emit_stores(e, v); break;
    case IR_HOST_ATOMIC: emit_host_atomic(e, value); break;
    case IR_HOST_MEMORY_BARRIER: emit_barrier(e, (cache_control)v->imm); break;
    case IR_NOTE_FAULT: note_fault(e, v); break;
    case IR_FIND_DESCRIPTOR: emit_descriptor_search(e, value); break;
    default: emit_image(e, value); break;
    }
}
