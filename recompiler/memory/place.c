/* Loads, stores and atomics of any size and alignment, from the host's aligned ones. Translation
 * has no branch: every entry of the page table is safe to read through. */
#include "recompiler/memory/lower.h"

enum {
    PAGE_BYTES = 1 << AGATE_PAGE_SHIFT,
    DIRECTORY_BITS = 48 - AGATE_DIRECTORY_SHIFT,
    MOST_STORE_ARGUMENTS = 1 + 4 * 3,
};

/* The bytes of one access, after translation. They lie in two pages at most. */
typedef struct span {
    ir_program *p;
    host_access host;
    uint32_t alignment;
    bool crosses;
    ir_value bases[2];
    ir_value offset;    /* From the first base. */
    ir_value last;      /* The access's size less one. */
    ir_value predicate; /* Where a write may be made. */
} span;

typedef struct argument_list {
    ir_value items[MOST_STORE_ARGUMENTS];
    uint32_t count;
} argument_list;

/* ---- Translation ---- */

static ir_value load_table(ir_program *p, ir_type type, ir_value index) {
    ir_value directory = ir_block_u64(p, offsetof(agate_shader_block, page_directory));
    uint64_t imm = host_access_imm((host_access){.sharing = SHARING_READ_ONLY});
    return ir_make(p, IR_HOST_TABLE_LOAD, type, imm, (ir_value[]){directory, index}, 2);
}

static ir_value entry_index(ir_program *p, ir_value address) {
    ir_value gibibyte = ir_op1(p, IR_LOW, ir_opk(p, IR_SHR, address, AGATE_DIRECTORY_SHIFT));
    ir_value table = load_table(p, IR_B32, ir_bits(p, gibibyte, 0, DIRECTORY_BITS));
    return ir_add(p, table,
                  ir_bits(p, ir_op1(p, IR_LOW, address), AGATE_PAGE_SHIFT,
                          AGATE_DIRECTORY_SHIFT - AGATE_PAGE_SHIFT));
}

static void append(argument_list *list, const ir_value *items, uint32_t count) {
    memcpy(list->items + list->count, items, count * sizeof *items);
    list->count += count;
}

static void emit_list(ir_program *p, ir_op op, host_access host, const argument_list *list) {
    if (list->count > 1)
        ir_make(p, op, IR_VOID, host_access_imm(host), list->items, list->count);
}

static void translate(span *s, ir_value address, bool write) {
    ir_program *p = s->p;
    argument_list marks = {.count = 1};
    ir_value flags = ir_u32(p, 0);
    for (int page = 0; page <= s->crosses; page++) {
        ir_value index = entry_index(p, page ? ir_add(p, address, ir_widen(p, s->last)) : address);
        ir_value entry = load_table(p, IR_B64, index);
        s->bases[page] = ir_opk(p, IR_AND, entry, ~(uint64_t)(PAGE_BYTES - 1));
        flags = ir_or(p, flags, ir_op1(p, IR_LOW, entry));
        if (write) {
            ir_value dirty = ir_block_u64(p, offsetof(agate_shader_block, dirty_pages));
            append(&marks, (ir_value[]){dirty, index, ir_u32(p, 1)}, 3);
        }
    }
    /* Even an address that breaks a guard's promise stays inside its page. */
    s->offset = ir_opk(p, IR_AND, ir_op1(p, IR_LOW, address), PAGE_BYTES - s->alignment);
    flags = ir_opk(p, IR_AND, flags, write ? AGATE_PAGE_NO_WRITE : AGATE_PAGE_NO_READ);
    ir_value allowed = ir_opk(p, IR_EQ, flags, 0);
    ir_value faults = ir_and(p, s->predicate, ir_not(p, allowed));
    ir_make(p, IR_NOTE_FAULT, IR_VOID, write ? AGATE_FAULT_WRITE : AGATE_FAULT_READ,
            (ir_value[]){faults, address}, 2);
    if (write) {
        marks.items[0] = s->predicate = ir_and(p, s->predicate, allowed);
        emit_list(p, IR_HOST_STORE, (host_access){0}, &marks);
    }
}

/* Drivers fold a constant index into the instruction, but not one that is behind a shift. */
static ir_value divide(ir_program *p, ir_value offset, uint32_t bytes) {
    uint64_t constant = 0;
    if (ir_is(p, offset, IR_ADD) && ir_known(p, ir_arg(p, offset, 1), &constant) &&
        constant <= INT32_MAX && constant % bytes == 0 &&
        ir_zero_bits(p, ir_arg(p, offset, 0)) >> 31 & 1)
        offset = ir_arg(p, offset, 0);
    else
        constant = 0;
    uint64_t shift;
    bool scaled = ir_is(p, offset, IR_SHL) && ir_known(p, ir_arg(p, offset, 1), &shift) &&
                  1U << shift >= bytes &&
                  !((uint32_t)~ir_zero_bits(p, ir_arg(p, offset, 0)) >> (32 - shift));
    ir_value index = scaled ? ir_opk(p, IR_MUL, ir_arg(p, offset, 0), (1U << shift) / bytes)
                            : ir_opk(p, IR_UDIV, offset, bytes);
    return ir_opk(p, IR_ADD, index, constant / bytes);
}

/* The base and index of the aligned unit of `bytes` that holds the access's byte `at`. */
static void find_cell(const span *s, ir_value at, uint32_t bytes, ir_value *cell) {
    ir_program *p = s->p;
    ir_value offset = ir_add(p, s->offset, at);
    cell[0] = s->bases[0];
    if (s->crosses && !ir_equals(p, at, 0)) {
        cell[0] = ir_select(p, ir_opk(p, IR_ULT, offset, PAGE_BYTES), s->bases[0], s->bases[1]);
        offset = ir_opk(p, IR_AND, offset, PAGE_BYTES - 1);
    }
    uint64_t constant;
    /* Neighbours share one shift, which also lets the driver see that they are neighbours. */
    if (!s->crosses && ir_known(p, at, &constant) && constant % bytes == 0)
        cell[1] = ir_opk(p, IR_ADD, divide(p, s->offset, bytes), constant / bytes);
    else
        cell[1] = ir_opk(p, IR_UDIV, offset, bytes);
}

/* How many of the `left` words to move at once. Only device memory has vectors. */
static uint32_t piece_words(const span *s, uint32_t left) {
    uint32_t most = s->host.storage == STORAGE_DEVICE ? s->alignment / 4 : 1;
    return left >= 4 && most >= 4 ? 4 : left >= 2 && most >= 2 ? 2 : 1;
}

static ir_value bit_position(const span *s) {
    return ir_opk(s->p, IR_SHL, ir_opk(s->p, IR_AND, s->offset, 3), 3);
}

/* Shifts by 32 - `count`, where a count of zero leaves nothing. */
static ir_value shift_back(ir_program *p, ir_op op, ir_value word, ir_value count) {
    return ir_op2(p, op, ir_opk(p, op, word, 1), ir_opk(p, IR_XOR, count, 31));
}

/* ---- Loads ---- */

static ir_value load_unit(const span *s, ir_value at, uint32_t words) {
    ir_value cell[2];
    find_cell(s, at, words * 4, cell);
    ir_op op = s->host.storage == STORAGE_PRIVATE ? IR_HOST_PRIVATE_LOAD : IR_HOST_LOAD;
    return ir_make(s->p, op, ir_vector_type(words), host_access_imm(s->host), cell, 2);
}

static result load_aligned(const span *s, uint32_t count) {
    result r = {0};
    for (uint32_t done = 0; done < count;) {
        uint32_t words = piece_words(s, count == 3 && s->alignment == 16 ? 4 : count - done);
        ir_value unit = load_unit(s, ir_u32(s->p, done * 4), words);
        for (uint32_t i = 0; i < words && done < count; i++)
            r.words[done++] = ir_extract(s->p, unit, i);
    }
    return r;
}

static result load(const span *s, uint32_t size) {
    ir_program *p = s->p;
    uint32_t count = (size + 3) / 4;
    result r = {0};
    if (s->alignment >= 4) {
        r = load_aligned(s, count);
    } else {
        ir_value shift = bit_position(s);
        ir_value low = load_unit(s, ir_u32(p, 0), 1);
        r.words[0] = ir_op2(p, IR_SHR, low, shift);
        for (uint32_t i = 0; size > s->alignment && i < count; i++) {
            ir_value high = load_unit(s, i + 1 < count ? ir_u32(p, 4 * i + 4) : s->last, 1);
            r.words[i] =
                ir_or(p, ir_op2(p, IR_SHR, low, shift), shift_back(p, IR_SHL, high, shift));
            low = high;
        }
    }
    if (size < 4)
        r.words[0] = ir_bits(p, r.words[0], 0, size * 8);
    return r;
}

/* ---- Stores ---- */

static void add_unit(const span *s, argument_list *list, ir_value at, uint32_t bytes,
                     ir_value value) {
    ir_value unit[3] = {[2] = value};
    find_cell(s, at, bytes, unit);
    append(list, unit, 3);
}

static void store_aligned(const span *s, const ir_value *words, uint32_t count) {
    argument_list list = {{s->predicate}, 1};
    for (uint32_t done = 0; done < count;) {
        uint32_t piece = piece_words(s, count - done);
        add_unit(s, &list, ir_u32(s->p, done * 4), piece * 4, ir_vector(s->p, words + done, piece));
        done += piece;
    }
    emit_list(s->p, IR_HOST_STORE, s->host, &list);
}

static void store_narrow(const span *s, ir_value word, uint32_t size) {
    host_access host = s->host;
    host.narrow = (uint8_t)(s->alignment < size ? s->alignment : size);
    argument_list list = {{s->predicate}, 1};
    for (uint32_t at = 0; at < size; at += host.narrow)
        add_unit(s, &list, ir_u32(s->p, at), host.narrow, ir_opk(s->p, IR_SHR, word, at * 8));
    emit_list(s->p, IR_HOST_STORE, host, &list);
}

/* Words that are only partly covered are merged, so that other lanes may own their other bytes. */
static void store_unaligned(const span *s, const ir_value *words, uint32_t size) {
    ir_program *p = s->p;
    uint32_t count = (size + 3) / 4;
    ir_value zero = ir_u32(p, 0);
    ir_value shift = s->alignment >= 4 ? zero : bit_position(s);
    ir_value mask = ir_u32(p, UINT32_MAX);
    if (count == 1)
        mask = low_mask(p, ir_opk(p, IR_SHL, ir_opk(p, IR_ADD, s->last, 1), 3));
    argument_list merges = {{s->predicate}, 1};
    if (ir_equals(p, mask, UINT32_MAX)) {
        ir_value aligned = ir_opk(p, IR_EQ, shift, 0);
        argument_list first = {{ir_and(p, s->predicate, aligned)}, 1};
        add_unit(s, &first, zero, 4, words[0]);
        emit_list(p, IR_HOST_STORE, s->host, &first);
        merges.items[0] = ir_and(p, s->predicate, ir_not(p, aligned));
    }
    argument_list middle = {{s->predicate}, 1};
    for (uint32_t i = 1; i < count; i++)
        add_unit(s, &middle, ir_u32(p, 4 * i), 4,
                 ir_or(p, ir_op2(p, IR_SHL, words[i], shift),
                       shift_back(p, IR_SHR, words[i - 1], shift)));
    emit_list(p, IR_HOST_STORE, s->host, &middle);
    add_unit(s, &merges, zero, 4, ir_op2(p, IR_SHL, words[0], shift));
    merges.items[merges.count++] = ir_op2(p, IR_SHL, mask, shift);
    if (size > s->alignment) {
        add_unit(s, &merges, s->last, 4, shift_back(p, IR_SHR, words[count - 1], shift));
        merges.items[merges.count++] = shift_back(p, IR_SHR, mask, shift);
    }
    emit_list(p, IR_HOST_MERGE, s->host, &merges);
}

static void store(const lowering *m, const span *s, const ir_value *words, uint32_t size) {
    if (size >= 4 && s->alignment >= 4)
        store_aligned(s, words, size / 4);
    else if (size < 4 && s->host.storage == STORAGE_DEVICE &&
             m->compilation->options.host.storage_8bit)
        store_narrow(s, words[0], size);
    else
        store_unaligned(s, words, size);
}

static ir_value atomic(const span *s, const request *q) {
    host_access host = s->host;
    host.operation = q->access.operation;
    ir_value args[] = {s->predicate, IR_NONE, IR_NONE, q->data[0], q->data[1]};
    find_cell(s, ir_u32(s->p, 0), q->access.size, args + 1);
    return ir_make(s->p, IR_HOST_ATOMIC, ir_type_of(s->p, q->data[0]), host_access_imm(host), args,
                   5);
}

result place_perform(lowering *m, const request *q, place at, ir_value valid) {
    ir_program *p = m->to;
    uint32_t size = q->access.size;
    ir_value zero = ir_u32(p, 0);
    span s = {
        .p = p,
        .host = at.host,
        .alignment = q->op == IR_ATOMIC ? size : at.alignment,
        .bases = {at.base},
        .offset = at.offset,
        .last = q->length ? ir_opk(p, IR_ADD, q->length, UINT32_MAX) : ir_u32(p, size - 1),
        .predicate = ir_and(p, q->predicate, valid),
    };
    result r = {{zero, zero, zero, zero}};
    if (q->op == IR_ATOMIC)
        r.words[0] = ir_constant(p, ir_type_of(p, q->data[0]), 0);
    if (ir_equals(p, s.predicate, 0))
        return r;
    if (q->length)
        s.alignment = 1;
    if (at.paged) {
        s.crosses = s.alignment < size;
        translate(&s, at.base, q->op != IR_LOAD);
    } else if (q->op == IR_LOAD || at.host.storage == STORAGE_PRIVATE) {
        s.offset = ir_select(p, valid, s.offset, zero);
    }
    if (q->op == IR_STORE) {
        store(m, &s, q->data, size);
    } else if (q->op == IR_ATOMIC) {
        r.words[0] = atomic(&s, q);
    } else {
        result loaded = load(&s, size);
        for (uint32_t i = 0; i * 4 < size; i++)
            r.words[i] = ir_select(p, valid, loaded.words[i], zero);
    }
    return r;
}
