/* Lifting scalar memory, buffer, flat, global and scratch instructions. */
#include "recompiler/memory/lift.h"

#include "recompiler/predict/predict.h"

/* Opcode numbers, which these encodings assign in regular groups. */
enum {
    VECTOR_FIRST_UNTYPED = 8,
    VECTOR_FIRST_ATOMIC = 48,
    SCALAR_FIRST_ATOMIC = 64,
    ATOMIC_GROUP = 32,
    FORMAT_COMPONENTS = 3,
    MTBUF_D16 = 8,
    MUBUF_D16 = 128,
};

/* s_scratch_* counts its register offset in units of this many bytes. */
enum {
    SCALAR_SCRATCH_UNIT = 64
};

uint64_t memory_aperture(unsigned operand) {
    bool shared = operand == ISA_SHARED_BASE || operand == ISA_SHARED_LIMIT;
    bool limit = operand == ISA_SHARED_LIMIT || operand == ISA_PRIVATE_LIMIT;
    return map_pair(limit ? UINT32_MAX : 0, shared ? APERTURE_SHARED : APERTURE_PRIVATE);
}

/* Each lane's scratch is storage of its own, so every wave's starts at zero. */
ir_value memory_scratch_wave_offset(lifter *l) {
    return ir_u32(l->ir, 0);
}

/* ---- Making accesses ---- */

static uint32_t word_count(uint32_t size) {
    return (size + 3) / 4;
}

static ir_value make_access(lifter *l, ir_op op, ir_type type, const guest_address *at, access a,
                            const ir_value *data, uint32_t data_count) {
    ir_value args[1 + BUFFER_ARGUMENTS + 4] = {at->predicate};
    uint32_t count = address_arguments(a.space);
    memcpy(args + 1, at->parts, count * sizeof *args);
    for (uint32_t i = 0; i < data_count; i++)
        args[++count] = data[i];
    return ir_make(l->ir, op, type, access_imm(a), args, count + 1);
}

ir_value lift_load(lifter *l, const guest_address *at, uint32_t size) {
    access a = at->access;
    a.size = (uint8_t)size;
    return make_access(l, IR_LOAD, ir_vector_type(word_count(size)), at, a, NULL, 0);
}

void lift_store(lifter *l, const guest_address *at, uint32_t size, const ir_value *words) {
    access a = at->access;
    a.size = (uint8_t)size;
    make_access(l, IR_STORE, IR_VOID, at, a, words, word_count(size));
}

ir_value lift_atomic(lifter *l, const guest_address *at, atomic_operation operation, ir_value a,
                     ir_value b) {
    ir_type type = ir_type_of(l->ir, a);
    if (type == IR_B64 && !l->compilation->options.host.int64_atomics)
        lift_unsupported(l, "the host has no 64-bit atomics");
    access fields = at->access;
    fields.size = type == IR_B64 ? 8 : 4;
    fields.operation = (uint8_t)operation;
    return make_access(l, IR_ATOMIC, type, at, fields, (ir_value[]){a, b ? b : a}, 2);
}

void lift_read_words(lifter *l, unsigned operand, uint32_t count, ir_value *words) {
    for (uint32_t i = 0; i < count; i++)
        words[i] = lift_read(l, operand == ISA_NULL ? operand : operand + i, ISA_B32);
}

static void write_half(lifter *l, unsigned operand, ir_value value, bool high) {
    ir_program *p = l->ir;
    ir_value kept = ir_opk(p, IR_AND, lift_read(l, operand, ISA_B32), high ? 0xffff : 0xffff0000);
    value = high ? ir_opk(p, IR_SHL, value, 16) : ir_opk(p, IR_AND, value, 0xffff);
    lift_write(l, operand, ir_or(p, kept, value));
}

uint32_t lift_write_components(lifter *l, unsigned operand, const ir_value *components,
                               uint32_t count, bool d16) {
    for (uint32_t i = 0; i < count; i++) {
        if (!d16)
            lift_write(l, operand + i, components[i]);
        else if (i % 2)
            lift_write(l, operand + i / 2,
                       ir_or(l->ir, components[i - 1], ir_opk(l->ir, IR_SHL, components[i], 16)));
        else if (i + 1 == count)
            write_half(l, operand + i / 2, components[i], false);
    }
    return d16 ? (count + 1) / 2 : count;
}

void lift_read_components(lifter *l, unsigned operand, uint32_t count, bool d16,
                          ir_value *components) {
    for (uint32_t i = 0; i < count; i++) {
        ir_value word = lift_read(l, operand + (d16 ? i / 2 : i), ISA_B32);
        components[i] = d16 ? ir_bits(l->ir, word, i % 2 * 16, 16) : word;
    }
}

/* With the LDS bit, a load goes to M0 + offset + 4 * lane in LDS instead of to registers. */
static void forward_to_lds(lifter *l, ir_value value) {
    ir_program *p = l->ir;
    ir_value start = ir_bits(p, lift_get(l, ISA_M0), 0, 16);
    start = ir_opk(p, IR_ADD, start, (uint32_t)l->instruction->memory.offset);
    guest_address at = {.access = {.space = SPACE_LDS}, .predicate = lift_exec(l)};
    at.parts[0] = ir_add(p, ir_opk(p, IR_SHL, ir_op0(p, IR_LANE_ID, 0), 2), start);
    ir_value word = ir_extract(p, value, 0);
    lift_store(l, &at, 4, &word);
}

void lift_transfer(lifter *l, const guest_address *at, transfer how) {
    const isa_instruction *in = l->instruction;
    ir_program *p = l->ir;
    if (how.store) {
        ir_value words[4];
        lift_read_words(l, in->memory.data, word_count(how.size), words);
        words[0] = ir_opk(p, IR_SHR, words[0], how.high ? 16 : 0);
        lift_store(l, at, how.size, words);
        return;
    }
    ir_value value = lift_load(l, at, how.size);
    if (how.sign_extends)
        value = ir_signed_bits(p, value, 0, how.size * 8U);
    if (in->memory.lds)
        forward_to_lds(l, value);
    else if (how.half)
        write_half(l, in->dst, value, how.high);
    else
        lift_write(l, in->dst, value);
}

atomic_operation lift_atomic_operation(uint32_t index) {
    static const uint8_t operations[] = {
        ATOMIC_SWAP,      ATOMIC_COMPARE_SWAP, ATOMIC_ADD,
        ATOMIC_SUB,       ATOMIC_SUB,          ATOMIC_SMIN,
        ATOMIC_UMIN,      ATOMIC_SMAX,         ATOMIC_UMAX,
        ATOMIC_AND,       ATOMIC_OR,           ATOMIC_XOR,
        ATOMIC_INCREMENT, ATOMIC_DECREMENT,    ATOMIC_FLOAT_COMPARE_SWAP,
        ATOMIC_FMIN,      ATOMIC_FMAX,
    };
    return (atomic_operation)operations[index];
}

static ir_value make_atomic(lifter *l, const guest_address *at, uint32_t index) {
    isa_type type = (isa_type)l->info->dst;
    unsigned data = l->instruction->memory.data;
    ir_value a = lift_read(l, data, type);
    bool compares = l->info->src[0] != type;
    ir_value b = compares ? lift_read(l, data + (type == ISA_B64 ? 2 : 1), type) : IR_NONE;
    return lift_atomic(l, at, lift_atomic_operation(index % ATOMIC_GROUP), a, b);
}

/* ---- Scalar memory ---- */

static ir_value read_optional(lifter *l, unsigned operand) {
    return operand == ISA_NO_OPERAND ? ir_u32(l->ir, 0) : lift_read(l, operand, ISA_B32);
}

/* Gives the base, the offset and its bound. Each part of the address loses its two low bits. */
static void scalar_address(lifter *l, access *a, ir_value *args) {
    const isa_memory_fields *fields = &l->instruction->memory;
    ir_program *p = l->ir;
    bool buffer = l->info->src[2] == ISA_B128;
    bool scratch = l->info->number < SCALAR_FIRST_ATOMIC && l->info->number % 8 >= 5;
    ir_value words[4];
    lift_read_words(l, fields->base, buffer ? 4 : 2, words);
    ir_value high = buffer ? descriptor_read(p, words, BUFFER_BASE_HIGH) : words[1];
    args[0] = ir_op2(p, IR_PACK, ir_opk(p, IR_AND, words[0], ~3U), high);
    args[1] =
        ir_opk(p, IR_MUL, read_optional(l, fields->soffset), scratch ? SCALAR_SCRATCH_UNIT : 1);
    args[1] = ir_opk(p, IR_AND, args[1], ~3U);
    args[2] = ir_u32(p, UINT32_MAX);
    a->offset = fields->offset & ~3;
    if (buffer) {
        ir_value stride = ir_opk(p, IR_UMAX, descriptor_read(p, words, BUFFER_STRIDE), 1);
        args[1] = ir_opk(p, IR_ADD, args[1], (uint32_t)a->offset);
        args[2] = ir_op2(p, IR_MUL, words[BUFFER_RECORDS], stride);
        a->offset = 0;
    }
}

static void lift_scalar_load(lifter *l, access a, const ir_value *address) {
    ir_program *p = l->ir;
    uint32_t words = isa_type_words((isa_type)l->info->dst, l->wave_size);
    ir_value args[] = {address[0], address[1], address[2]};
    a.size = (uint8_t)(words < 4 ? words * 4 : 16);
    for (uint32_t done = 0; done < words; done += 4) {
        ir_type type = ir_vector_type(a.size / 4U);
        ir_value value = ir_make(p, IR_SCALAR_LOAD, type, access_imm(a), args, 3);
        if (l->instruction->dst != ISA_NULL)
            lift_write(l, l->instruction->dst + done, value);
        if (l->info->src[2] == ISA_B128)
            args[1] = ir_opk(p, IR_ADD, args[1], 16);
        else
            a.offset += 16;
    }
}

/* Lane 0 makes a scalar store or atomic for the wave. */
static void lift_scalar_write(lifter *l, access a, const ir_value *args) {
    ir_program *p = l->ir;
    const isa_instruction *in = l->instruction;
    ir_value zero = ir_u32(p, 0);
    ir_value first_lane = ir_op2(p, IR_EQ, ir_op0(p, IR_LANE_ID, 0), zero);
    bool atomic = l->info->flags & ISA_ATOMIC;
    uint32_t words = atomic ? 1 : isa_type_words((isa_type)l->info->src[0], l->wave_size);
    memory_state_of(l->compilation)->scalar_cache_changes = true;
    for (uint32_t i = 0; i < words; i++) {
        ir_value offset = ir_opk(p, IR_ADD, args[1], 4 * i);
        guest_address at = {.access = a, .parts = {args[0], offset}};
        at.predicate = ir_and(p, first_lane, ir_op2(p, IR_ULT, offset, args[2]));
        if (!atomic) {
            ir_value word = lift_read(l, in->memory.data + i, ISA_B32);
            lift_store(l, &at, 4, &word);
            continue;
        }
        /* Scalar atomics are numbered without the gap that the others have after SUB. */
        uint32_t index = l->info->number % ATOMIC_GROUP;
        ir_value old = make_atomic(l, &at, index + (index > 3));
        old = ir_select(p, at.predicate, old, ir_constant(p, ir_type_of(p, old), 0));
        bool wide = l->info->dst == ISA_B64;
        for (uint32_t half = 0; in->memory.glc && half <= wide; half++) {
            ir_value word = wide ? ir_op1(p, half ? IR_HIGH : IR_LOW, old) : old;
            lift_write(l, in->dst + half, ir_op2(p, IR_READ_LANE, word, zero));
        }
    }
}

static void lift_scalar_memory(lifter *l) {
    const isa_instruction *in = l->instruction;
    switch (in->opcode) {
    case ISA_S_MEMTIME:
    case ISA_S_MEMREALTIME: lift_write(l, in->dst, ir_op0(l->ir, IR_CLOCK, 0)); return;
    case ISA_S_GET_WAVEID_IN_WORKGROUP:
        lift_write(l, in->dst, ir_op0(l->ir, IR_WAVE_ID, 0));
        return;
    case ISA_S_GL1_INV:
    case ISA_S_DCACHE_INV: memory_state_of(l->compilation)->scalar_cache_changes = true; return;
    default: break;
    }
    /* The others without data are hints to caches that the host does not have. */
    if (l->info->dst == ISA_NONE && l->info->src[0] == ISA_NONE)
        return;
    access a = {.space = SPACE_GLOBAL, .flags = in->memory.glc ? ACCESS_COHERENT : 0};
    ir_value args[3];
    scalar_address(l, &a, args);
    if (l->info->src[0] == ISA_NONE)
        lift_scalar_load(l, a, args);
    else
        lift_scalar_write(l, a, args);
}

/* ---- Vector memory ---- */

static void lift_untyped(lifter *l, const guest_address *at) {
    static const transfer transfers[] = {
        [8] = {.size = 1},
        [9] = {.size = 1, .sign_extends = true},
        [10] = {.size = 2},
        [11] = {.size = 2, .sign_extends = true},
        [12] = {.size = 4},
        [13] = {.size = 8},
        [14] = {.size = 16},
        [15] = {.size = 12},
        [24] = {.size = 1, .store = true},
        [25] = {.size = 1, .store = true, .high = true},
        [26] = {.size = 2, .store = true},
        [27] = {.size = 2, .store = true, .high = true},
        [28] = {.size = 4, .store = true},
        [29] = {.size = 8, .store = true},
        [30] = {.size = 16, .store = true},
        [31] = {.size = 12, .store = true},
        [32] = {.size = 1, .half = true},
        [33] = {.size = 1, .half = true, .high = true},
        [34] = {.size = 1, .sign_extends = true, .half = true},
        [35] = {.size = 1, .sign_extends = true, .half = true, .high = true},
        [36] = {.size = 2, .half = true},
        [37] = {.size = 2, .half = true, .high = true},
    };
    if (!(l->info->flags & ISA_ATOMIC)) {
        lift_transfer(l, at, transfers[l->info->number]);
        return;
    }
    ir_value old = make_atomic(l, at, l->info->number - VECTOR_FIRST_ATOMIC);
    if (l->instruction->memory.glc)
        lift_write(l, l->instruction->dst, old);
}

static guest_address vector_address(lifter *l, address_space space) {
    const isa_memory_fields *fields = &l->instruction->memory;
    bool coherent = fields->glc || fields->dlc;
    return (guest_address){.access = {.space = space, .flags = coherent ? ACCESS_COHERENT : 0},
                           .predicate = lift_exec(l)};
}

static void lift_flat(lifter *l) {
    const isa_memory_fields *fields = &l->instruction->memory;
    ir_program *p = l->ir;
    uint8_t encoding = l->instruction->encoding;
    bool scalar_base = fields->base != ISA_NO_OPERAND && fields->base != ISA_NULL;
    guest_address at = vector_address(l, encoding == ISA_FLAT     ? SPACE_FLAT
                                         : encoding == ISA_GLOBAL ? SPACE_GLOBAL
                                                                  : SPACE_SCRATCH);
    if (encoding == ISA_SCRATCH) {
        ir_value offset = read_optional(l, scalar_base ? fields->base : fields->address);
        at.parts[0] = ir_opk(p, IR_ADD, offset, (uint32_t)fields->offset);
    } else {
        at.parts[0] = lift_read(l, scalar_base ? fields->base : fields->address, ISA_B64);
        at.parts[1] = read_optional(l, scalar_base ? fields->address : ISA_NO_OPERAND);
        at.access.offset = fields->offset;
    }
    lift_untyped(l, &at);
}

/* Returns how many registers a load wrote. */
static uint32_t lift_formatted(lifter *l, guest_address *at) {
    const isa_instruction *in = l->instruction;
    bool typed = in->encoding == ISA_MTBUF;
    bool high = in->opcode == ISA_BUFFER_LOAD_FORMAT_D16_HI_X ||
                in->opcode == ISA_BUFFER_STORE_FORMAT_D16_HI_X;
    bool d16 = high || (l->info->number & (typed ? MTBUF_D16 : MUBUF_D16));
    uint32_t count = high ? 1 : (l->info->number & FORMAT_COMPONENTS) + 1U;
    at->access.flags |= ACCESS_FORMATTED | (typed ? ACCESS_TYPED : 0) | (d16 ? ACCESS_D16 : 0);
    at->access.operation = typed ? in->memory.format : 0;
    ir_value components[4];
    if (l->info->dst == ISA_NONE) {
        lift_read_components(l, in->memory.data, high ? 2 : count, d16, components);
        lift_store(l, at, count * 4, components + high);
        return 0;
    }
    ir_value value = lift_load(l, at, count * 4);
    for (uint32_t i = 0; i < count; i++)
        components[i] = ir_extract(l->ir, value, i);
    if (in->memory.lds)
        forward_to_lds(l, value);
    else if (high)
        write_half(l, in->dst, value, true);
    else
        return lift_write_components(l, in->dst, components, count, d16);
    return 1;
}

static void lift_buffer(lifter *l) {
    const isa_instruction *in = l->instruction;
    const isa_memory_fields *fields = &in->memory;
    ir_program *p = l->ir;
    guest_address at = vector_address(l, SPACE_BUFFER);
    lift_read_words(l, fields->base, 4, at.parts);
    at.parts[BUFFER_INDEX] = read_optional(l, fields->idxen ? fields->address : ISA_NO_OPERAND);
    ir_value offset =
        read_optional(l, fields->offen ? fields->address + fields->idxen : ISA_NO_OPERAND);
    at.parts[BUFFER_OFFSET] = ir_opk(p, IR_ADD, offset, (uint32_t)fields->offset);
    at.parts[BUFFER_SCALAR_OFFSET] = read_optional(l, fields->soffset);

    uint32_t written = isa_type_words((isa_type)l->info->dst, l->wave_size);
    if (in->encoding == ISA_MTBUF || l->info->number < VECTOR_FIRST_UNTYPED ||
        l->info->number >= MUBUF_D16 || in->opcode == ISA_BUFFER_LOAD_FORMAT_D16_HI_X ||
        in->opcode == ISA_BUFFER_STORE_FORMAT_D16_HI_X)
        written = lift_formatted(l, &at);
    else
        lift_untyped(l, &at);
    /* No page is ever reported as not resident. */
    if (fields->tfe && !fields->lds && in->dst != ISA_NO_OPERAND)
        lift_write(l, in->dst + written, ir_u32(p, 0));
}

void lift_memory(lifter *l) {
    switch (l->instruction->opcode) {
    case ISA_BUFFER_GL0_INV: ir_op0(l->ir, IR_CACHE_CONTROL, CACHE_ACQUIRE_GROUP); return;
    case ISA_BUFFER_GL1_INV: ir_op0(l->ir, IR_CACHE_CONTROL, CACHE_ACQUIRE_DEVICE); return;

    case ISA_IMAGE_BVH_INTERSECT_RAY:
    case ISA_IMAGE_BVH64_INTERSECT_RAY: lift_ray_intersection(l); return;
    default: break;
    }
    switch (l->instruction->encoding) {
    case ISA_SMEM: lift_scalar_memory(l); break;
    case ISA_DS: lift_data_share(l); break;
    case ISA_MIMG: lift_image(l); break;
    case ISA_MUBUF:
    case ISA_MTBUF: lift_buffer(l); break;
    default: lift_flat(l); break;
    }
}
