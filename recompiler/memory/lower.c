/* The pass that turns guest accesses into host ones, and each address space but buffers. */
#include "recompiler/memory/lower.h"

#include "recompiler/stages/stage.h"

enum {
    GDS_BYTES = 1 << 16,
    RESERVED_SHARED_BYTES = 16, /* For the barrier's own counter. */
    /* Offsets from a pointer that may reach further than this say too little about what is used. */
    LARGEST_POINTER_WINDOW = 1 << 20,
    POINTER_WINDOW_STEP = 1 << 12,
    RANGE_GRAIN = 64,
};

unsigned memory_uses(const ir_program *p, ir_value value) {
    const ir_instruction *v = ir_get(p, value);
    switch (v->op) {
    case IR_SCALAR_LOAD:
        return MEMORY_READS_GLOBAL |
               ((access_of(v).flags & ACCESS_COHERENT) ? 0 : MEMORY_SCALAR_READ);
    case IR_IMAGE_SAMPLE:
    case IR_IMAGE_READ: return MEMORY_READS_GLOBAL;
    case IR_IMAGE_WRITE: return MEMORY_READS_GLOBAL | MEMORY_WRITES_GLOBAL;
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC: break;
    default: return 0;
    }
    unsigned lds =
        (v->op != IR_STORE ? MEMORY_READS_LDS : 0) | (v->op != IR_LOAD ? MEMORY_WRITES_LDS : 0);
    unsigned global = (v->op != IR_STORE ? MEMORY_READS_GLOBAL : 0) |
                      (v->op != IR_LOAD ? MEMORY_WRITES_GLOBAL : 0);
    switch (access_of(v).space) {
    case SPACE_SCRATCH: return 0;
    case SPACE_LDS: return lds;
    case SPACE_GDS: return MEMORY_USES_GDS;
    case SPACE_FLAT: return global | (p->compilation->lds_bytes ? lds : 0);
    default: return global;
    }
}

/* ---- Helpers for all spaces ---- */

uint32_t lower_best_alignment(access a) {
    if (a.flags & ACCESS_FORMATTED)
        return WIDEST_ACCESS;
    if (a.space == SPACE_LDS || a.space == SPACE_SCRATCH)
        return a.size < 4 ? a.size : 4;
    return a.size == 12 ? WIDEST_ACCESS : a.size;
}

/* Of the sum of the address's first `count` parts and the instruction's offset. */
static uint32_t address_alignment(lowering *m, const request *q, uint32_t count) {
    uint32_t bytes = alignment_of((uint32_t)q->access.offset, lower_best_alignment(q->access));
    for (uint32_t i = 0; i < count; i++)
        bytes = alignments_known(&m->alignments, q->old[i], bytes);
    for (uint32_t i = 0; i < count; i++)
        alignments_rely(&m->alignments, q->old[i], bytes);
    return q->scalar && bytes < 4 ? 4 : bytes;
}

result lower_choose(lowering *m, ir_value condition, result a, result b) {
    for (int i = 0; i < 4; i++)
        a.words[i] = ir_select(m->to, condition, a.words[i], b.words[i]);
    return a;
}

ir_value lower_word(lowering *m, ir_value old, ir_value mapped) {
    term word = term_of(&m->predictor, old);
    ir_value slot =
        term_get(&m->predictor, word)->reads ? predict_word(&m->predictor, m->to, word) : IR_NONE;
    return slot ? slot : mapped;
}

term lower_field_term(lowering *m, const ir_value *old, descriptor_field field) {
    return term_field(&m->predictor, term_of(&m->predictor, old[field.word]), field);
}

ir_value lower_field(lowering *m, const ir_value *old, const ir_value *words,
                     descriptor_field field, uint32_t usual) {
    uint64_t mask = ((UINT64_C(1) << field.count) - 1) << field.offset;
    if (!(mask & ~ir_zero_bits(m->from, old[field.word])))
        return ir_u32(m->to, 0);
    uint64_t bits = (uint64_t)usual << field.offset;
    bool known = predict_bits(&m->predictor, term_of(&m->predictor, old[field.word]), mask, &bits);
    return known ? ir_u32(m->to, (uint32_t)(bits >> field.offset))
                 : ir_bits(m->to, words[field.word], field.offset, field.count);
}

/* ---- Global memory ---- */

void window_open(lowering *m, const request *q, window *w) {
    predictor *pr = &m->predictor;
    bool write = q->op != IR_LOAD;
    term address = w->address;
    term size = w->size;
    range_bounds bounds = w->bounds;
    m->compilation->shader->info.writes_memory |= write;
    w->skew = ir_u32(m->to, 0);
    if (w->alignment < 4 && term_is_exact(pr, address) && size) {
        term skew = term_opk(pr, IR_AND, address, 3);
        if (predict_alignment(pr, address, 0, 4) < 4) {
            w->skew = predict_word(pr, m->to, term_op(pr, IR_LOW, skew, TERM_NONE));
            address = term_op(pr, IR_SUB, address, skew);
            size = term_op(pr, IR_ADD, size, skew);
            bounds.least += 3;
        }
    }
    /* An atomic's cell is found by an index, so the base must be as aligned as the cell. */
    if (w->skew && size && (q->op != IR_ATOMIC || q->access.size == 4 || w->alignment >= 8))
        w->device_address = predict_range_address(pr, m->to, address, size, bounds, write);
    if (!w->device_address) {
        /* Rounding lets neighbouring accesses share a range. */
        uint64_t least = (w->bounds.least + RANGE_GRAIN - 1) / RANGE_GRAIN * RANGE_GRAIN;
        size = term_opk(pr, IR_ADD, w->size, w->bounds.tail);
        predict_range(pr, w->address, term_opk(pr, IR_UMAX, size, least), write);
    }
}

place window_place(lowering *m, const request *q, const window *w, ir_value offset) {
    ir_program *p = m->to;
    bool changes =
        q->scalar ? m->predictor.state->scalar_cache_changes : m->uses & MEMORY_WRITES_GLOBAL;
    place at = {.alignment = w->alignment};
    if ((q->access.flags & ACCESS_COHERENT) || (q->scalar && changes))
        at.host.sharing = SHARING_COHERENT;
    else if (!changes)
        at.host.sharing = SHARING_READ_ONLY;
    at.paged = !w->device_address;
    at.base = at.paged ? ir_add(p, w->base, ir_widen(p, offset)) : w->device_address;
    at.offset = at.paged ? IR_NONE : ir_add(p, offset, w->skew);
    return at;
}

static result lower_global(lowering *m, const request *q) {
    predictor *pr = &m->predictor;
    ir_program *p = m->to;
    ir_value offset = q->address[1];
    uint64_t constant = 0;
    if (ir_known(p, offset, &constant))
        offset = ir_u32(p, 0);
    /* Accesses at nearby constant offsets share a window. */
    int64_t start = q->access.offset + (int64_t)constant;
    uint32_t inside = (uint32_t)start % (start < 0 ? WIDEST_ACCESS : POINTER_WINDOW_STEP);
    uint64_t furthest = constant ? 0 : predict_maximum(pr, q->old[1]);
    window w = {.base = ir_opk(p, IR_ADD, q->address[0], (uint64_t)start),
                .alignment = address_alignment(m, q, 2)};
    if (q->access.space == SPACE_GLOBAL && !ir_get(m->from, q->old[0])->varies) {
        w.address = term_opk(pr, IR_ADD, term_of(pr, q->old[0]), (uint64_t)(start - inside));
        bool far = furthest > LARGEST_POINTER_WINDOW;
        bool moves = far && q->scalar && term_is_exact(pr, term_of(pr, q->old[1]));
        if (moves) {
            w.address = term_op(pr, IR_ADD, w.address, term_widen(pr, term_of(pr, q->old[1])));
            w.base = ir_add(p, w.base, ir_widen(p, offset));
            offset = ir_u32(p, 0);
        }
        w.size = far && !moves ? TERM_NONE : term_constant(pr, IR_B64, 0);
        w.bounds.least = inside + (moves ? 0 : furthest) + q->access.size;
    }
    window_open(m, q, &w);
    if (w.device_address)
        offset = ir_opk(p, IR_ADD, offset, inside);
    return place_perform(m, q, window_place(m, q, &w, offset), ir_bool(p, true));
}

/* s_buffer_load checks each word against the bound. */
static result lower_scalar_buffer(lowering *m, const request *q) {
    predictor *pr = &m->predictor;
    ir_program *p = m->to;
    uint32_t size = q->access.size;
    term bound = term_of(pr, q->old[2]);
    uint64_t reach = (uint64_t)predict_maximum(pr, q->old[1]) + size;
    window w = {.address = term_of(pr, q->old[0]),
                .base = q->address[0],
                .alignment = address_alignment(m, q, 2)};
    if (predict_at_least(pr, bound, reach)) {
        w.size = term_constant(pr, IR_B64, 0);
        w.bounds.least = reach;
        window_open(m, q, &w);
        return place_perform(m, q, window_place(m, q, &w, q->address[1]), ir_bool(p, true));
    }
    bool whole = size > 4 && w.alignment >= size && predict_alignment(pr, bound, 0, size) == size;
    request piece = *q;
    piece.access.size = (uint8_t)(whole ? size : 4);
    w.alignment = w.bounds.least = piece.access.size;
    w.size = term_widen(pr, bound);
    window_open(m, q, &w);
    ir_value limit = lower_word(m, q->old[2], q->address[2]);
    result r = {0};
    for (uint32_t at = 0; at < size; at += piece.access.size) {
        ir_value offset = ir_opk(p, IR_ADD, q->address[1], at);
        ir_value valid = ir_op2(p, IR_ULT, offset, limit);
        result part = place_perform(m, &piece, window_place(m, q, &w, offset), valid);
        memcpy(r.words + at / 4, part.words, piece.access.size);
    }
    return r;
}

/* ---- Scratch, LDS and GDS ---- */

static ir_value fits(lowering *m, ir_value offset, uint32_t size, uint32_t bytes) {
    return ir_opk(m->to, IR_ULT, offset, bytes >= size ? bytes - size + 1 : 0);
}

result lower_scratch(lowering *m, const request *q, ir_value offset, uint32_t alignment) {
    uint32_t words = (m->compilation->options.state.scratch_bytes + 3) / 4;
    place at = {.host = {.storage = STORAGE_PRIVATE, .words = words},
                .alignment = alignment,
                .base = ir_op0(m->to, IR_SLICE, 0),
                .offset = offset};
    return place_perform(m, q, at, fits(m, offset, q->access.size, words * 4));
}

static uint32_t lds_size(const lowering *m) {
    return (m->compilation->lds_bytes + WIDEST_ACCESS - 1) / WIDEST_ACCESS * WIDEST_ACCESS;
}

static ir_value spilled_lds(lowering *m) {
    ir_program *p = m->to;
    ir_value group = ir_op0(p, IR_GROUP_INPUT, IR_IN_GROUP_ID + 2);
    for (int axis = 1; axis >= 0; axis--) {
        group = ir_op2(p, IR_MUL, group, ir_op0(p, IR_GROUP_INPUT, IR_IN_GROUP_COUNT + axis));
        group = ir_add(p, group, ir_op0(p, IR_GROUP_INPUT, IR_IN_GROUP_ID + axis));
    }
    m->compilation->shader->info.spilled_lds_bytes = lds_size(m);
    return ir_add(p, ir_block_u64(p, offsetof(agate_shader_block, spilled_lds)),
                  ir_opk(p, IR_MUL, ir_widen(p, group), lds_size(m)));
}

/* Beyond the group's LDS, reads give zero and writes are dropped. */
static result lower_lds(lowering *m, const request *q, ir_value offset, uint32_t alignment) {
    ir_program *p = m->to;
    if (m->compilation->stage->host_stage != AGATE_HOST_COMPUTE)
        compilation_fail(m->compilation, AGATE_RECOMPILE_UNSUPPORTED, p->origin,
                         "LDS is used in a stage that has no shared memory on the host");
    place at = {.alignment = alignment, .offset = offset};
    at.host = m->spills_lds ? (host_access){.sharing = SHARING_COHERENT}
                            : (host_access){.storage = STORAGE_SHARED, .words = lds_size(m) / 4};
    at.base = m->spills_lds ? spilled_lds(m) : ir_u32(p, 0);
    offset_range reach = {.last = UINT32_MAX, .wraps = true};
    if (q->access.space == SPACE_LDS)
        reach = predict_offset_range(&m->predictor, q->old[0]);
    order_lds(m, q, reach.first, reach.last);
    bool inside = !reach.wraps && (uint64_t)reach.last + q->access.size <= lds_size(m);
    return place_perform(m, q, at,
                         inside ? ir_bool(p, true) : fits(m, offset, q->access.size, lds_size(m)));
}

/* M0 holds the size of the shader's part of GDS, and above that its start. */
static result lower_gds(lowering *m, const request *q) {
    ir_program *p = m->to;
    place at = {.host = {.sharing = SHARING_COHERENT},
                .alignment = alignment_of(4, address_alignment(m, q, 1)),
                .base = ir_block_u64(p, offsetof(agate_shader_block, gds))};
    ir_value start = ir_opk(p, IR_AND, ir_opk(p, IR_SHR, q->address[1], 16), ~3U);
    at.offset = ir_add(p, q->address[0], start);
    ir_value inside = ir_op2(p, IR_ULT, q->address[0], ir_bits(p, q->address[1], 0, 16));
    m->compilation->shader->info.writes_memory |= q->op != IR_LOAD;
    return place_perform(m, q, at,
                         ir_and(p, inside, fits(m, at.offset, q->access.size, GDS_BYTES)));
}

/* An aperture that the shader has no memory in counts as global memory, where it faults. */
static result lower_flat(lowering *m, const request *q) {
    ir_program *p = m->to;
    const compilation *c = m->compilation;
    ir_value high = ir_op1(p, IR_HIGH, q->address[0]);
    ir_value offset =
        ir_opk(p, IR_ADD, ir_op1(p, IR_LOW, q->address[0]), (uint32_t)q->access.offset);
    uint32_t alignment = address_alignment(m, q, 1);
    bool has_lds = c->lds_bytes && c->stage->host_stage == AGATE_HOST_COMPUTE;
    bool has_scratch = c->options.state.scratch_bytes && q->op != IR_ATOMIC;
    ir_value shared = ir_and(p, ir_opk(p, IR_EQ, high, APERTURE_SHARED), ir_bool(p, has_lds));
    ir_value private = ir_and(p, ir_opk(p, IR_EQ, high, APERTURE_PRIVATE), ir_bool(p, has_scratch));
    request part = *q;
    part.predicate = ir_and(p, q->predicate, ir_not(p, ir_or(p, shared, private)));
    result r = lower_global(m, &part);
    if (!ir_equals(p, shared, 0)) {
        part.predicate = ir_and(p, q->predicate, shared);
        r = lower_choose(m, shared, lower_lds(m, &part, offset, alignment), r);
    }
    if (!ir_equals(p, private, 0)) {
        part.predicate = ir_and(p, q->predicate, private);
        r = lower_choose(m, private, lower_scratch(m, &part, offset, alignment), r);
    }
    return r;
}

/* ---- The pass ---- */

static result lower_request(lowering *m, const request *q) {
    if (q->scalar && !ir_equals(m->to, q->address[2], UINT32_MAX))
        return lower_scalar_buffer(m, q);
    switch (q->access.space) {
    case SPACE_GLOBAL: return lower_global(m, q);
    case SPACE_FLAT: return lower_flat(m, q);
    case SPACE_SCRATCH: return lower_scratch(m, q, q->address[0], address_alignment(m, q, 1));
    case SPACE_LDS: return lower_lds(m, q, q->address[0], address_alignment(m, q, 1));
    case SPACE_GDS: return lower_gds(m, q);
    default: return lower_buffer(m, q);
    }
}

static ir_value lower_access(lowering *m, const ir_instruction *old, const ir_value *args) {
    bool scalar = old->op == IR_SCALAR_LOAD;
    request q = {
        .op = scalar ? IR_LOAD : (ir_op)old->op,
        .access = access_of(old),
        .predicate = scalar ? ir_bool(m->to, true) : args[0],
        .old = old->args + !scalar,
        .address = args + !scalar,
        .scalar = scalar,
    };
    q.data = q.address + address_arguments(q.access.space);
    result r = lower_request(m, &q);
    if (old->type == IR_VOID)
        return IR_NONE;
    return ir_vector(m->to, r.words, ir_components((ir_type)old->type));
}

static ir_value lower_value(ir_rewriter *r, const ir_instruction *old, const ir_value *args) {
    lowering *m = r->context;
    m->to = r->to;
    if (memory_uses(m->from, r->value) & MEMORY_WRITES_GLOBAL)
        order_global_write(m);
    switch (old->op) {
    case IR_SCALAR_LOAD:
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC: return lower_access(m, old, args);
    case IR_IMAGE_SAMPLE:
    case IR_IMAGE_READ:
    case IR_IMAGE_WRITE: return lower_image(m, old, args);

    case IR_CACHE_CONTROL:
        return m->communicates ? ir_op0(m->to, IR_HOST_MEMORY_BARRIER, old->imm) : IR_NONE;
    case IR_BARRIER: order_barrier(m); break;
    case IR_FENCE: order_release(m); break;
    default: break;
    }
    return ir_copy(r, old, args);
}

static void survey_access(lowering *m, ir_value value) {
    const ir_instruction *v = ir_get(m->from, value);
    access a = access_of(v);
    unsigned uses = memory_uses(m->from, value);
    bool atomic = v->op == IR_ATOMIC;
    m->communicates |=
        (uses & ~MEMORY_ANY_LDS) && v->op != IR_STORE && (atomic || (a.flags & ACCESS_COHERENT));
    /* Shared memory is an array of words, on which a 64-bit atomic cannot be made. */
    m->spills_lds |= atomic && a.size == 8 && (uses & MEMORY_ANY_LDS);
    const ir_value *parts = v->args + (v->op != IR_SCALAR_LOAD);
    uint32_t bytes = lower_best_alignment(a);
    alignments_want(&m->alignments, parts[0], bytes);
    if (a.space == SPACE_GLOBAL || a.space == SPACE_FLAT)
        alignments_want(&m->alignments, parts[1], bytes);
    for (uint32_t i = BUFFER_OFFSET; a.space == SPACE_BUFFER && i < BUFFER_ARGUMENTS; i++)
        alignments_want(&m->alignments, parts[i], bytes);
}

/* Returns whether there is anything to lower. */
static bool survey(lowering *m, ir_program *p) {
    const bool *live = ir_find_live(p);
    bool found = false;
    for (ir_value value = 1; value < p->count; value++) {
        const ir_instruction *v = ir_get(p, value);
        if (v->op < IR_SCALAR_LOAD || !live[value])
            continue;
        found = true;
        m->uses |= memory_uses(p, value);
        if (v->op <= IR_ATOMIC)
            survey_access(m, value);
        else if (v->op == IR_IMAGE_WRITE || v->op == IR_IMAGE_READ)
            lower_survey_image(m, v);
    }
    alignments_solve(&m->alignments);
    return found;
}

ir_program *memory_lower(ir_program *p, bool counts_arrivals) {
    compilation *c = p->compilation;
    lowering m = {.compilation = c, .from = p, .predictor = predictor_make(p)};
    m.alignments.pr = &m.predictor;

    m.spills_lds = lds_size(&m) + (counts_arrivals ? RESERVED_SHARED_BYTES : 0) >
                   c->options.host.shared_memory_bytes;
    if (survey(&m, p))
        p = ir_rewrite(p, lower_value, &m);
    predict_finish(p);
    return p;
}
