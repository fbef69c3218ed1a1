/* Accesses through a buffer descriptor (V#). The same code serves a descriptor that is known before
 * the draw and one that is not: where its fields are constants, what does not apply folds away. */
#include "recompiler/memory/lower.h"

typedef struct buffer {
    lowering *m;
    const request *q;
    ir_value swizzle; /* BOOL. */
    ir_value index_stride_log2;
    ir_value bounds;
    ir_value records;
    ir_value stride;
    ir_value index;
    ir_value scalar_offset;
    uint32_t size;  /* Of the access; the most it can be, if the format is not known. */
    uint32_t piece; /* How much of it is moved at once. */
    bool inside;    /* It is known to be in bounds. */
    window window;
} buffer;

static ir_value field(const buffer *b, descriptor_field which, uint32_t usual) {
    return lower_field(b->m, b->q->old, b->q->address, which, usual);
}

static ir_value flag(const buffer *b, descriptor_field which) {
    return ir_test_bit(b->m->to, field(b, which, 0), 0);
}

static term argument_term(const buffer *b, uint32_t argument) {
    return term_of(&b->m->predictor, b->q->old[argument]);
}

static uint32_t argument_maximum(const buffer *b, uint32_t argument) {
    return predict_maximum(&b->m->predictor, b->q->old[argument]);
}

static bool is_indexed(const buffer *b) {
    return !ir_equals(b->m->to, b->index, 0);
}

static bool has_bounds(const buffer *b, enum buffer_bounds bounds) {
    return ir_equals(b->m->to, b->bounds, bounds);
}

static uint32_t field_alignment(const buffer *b, uint32_t word, uint32_t offset, uint32_t bytes) {
    return predict_alignment(&b->m->predictor, argument_term(b, word), offset, bytes);
}

static uint32_t find_alignment(const buffer *b, uint32_t bytes) {
    static const uint8_t parts[] = {0, BUFFER_OFFSET, BUFFER_SCALAR_OFFSET};
    alignments *a = &b->m->alignments;
    for (size_t i = 0; i < sizeof parts; i++)
        bytes = alignments_known(a, b->q->old[parts[i]], bytes);
    if (is_indexed(b))
        bytes = field_alignment(b, BUFFER_STRIDE.word, BUFFER_STRIDE.offset, bytes);
    for (size_t i = 0; i < sizeof parts; i++)
        alignments_rely(a, b->q->old[parts[i]], bytes);
    return bytes;
}

/* An untyped access is checked a word at a time, unless that cannot give a different answer. */
static bool moves_whole(const buffer *b) {
    if (b->size <= 4 || b->q->op == IR_ATOMIC)
        return true;
    if (!ir_equals(b->m->to, b->swizzle, 0))
        return false;
    if (b->inside || (b->q->access.flags & ACCESS_FORMATTED) || has_bounds(b, BOUNDS_INDEX) ||
        has_bounds(b, BOUNDS_EMPTY))
        return true;
    uint32_t aligned = b->window.alignment;
    return has_bounds(b, BOUNDS_RAW) && aligned >= b->size &&
           field_alignment(b, BUFFER_RECORDS, 0, aligned) == aligned;
}

/* How far from the base an access that passes the bounds check can reach, less `*tail`. Accesses
 * that differ only in that can share a range. */
static term find_extent(const buffer *b, uint64_t *tail) {
    predictor *pr = &b->m->predictor;
    term records = term_widen(pr, argument_term(b, BUFFER_RECORDS));
    if (has_bounds(b, BOUNDS_RAW)) {
        /* Only the first byte of a piece is checked. */
        uint32_t grain = alignment_of(b->piece, b->window.alignment);
        *tail = b->piece - grain;
        if (field_alignment(b, BUFFER_RECORDS, 0, grain) == grain)
            return records;
        return term_opk(pr, IR_AND, term_opk(pr, IR_ADD, records, grain - 1), -(uint64_t)grain);
    }
    if (!ir_equals(b->m->to, b->swizzle, 0) || !ir_is(b->m->to, b->bounds, IR_CONST) ||
        (is_indexed(b) && has_bounds(b, BOUNDS_EMPTY)))
        return TERM_NONE;
    term stride = term_widen(pr, lower_field_term(b->m, b->q->old, BUFFER_STRIDE));
    term scalar = argument_term(b, BUFFER_SCALAR_OFFSET);
    if (!term_is_exact(pr, scalar))
        scalar = term_constant(pr, IR_B32, argument_maximum(b, BUFFER_SCALAR_OFFSET));
    term extent = term_widen(pr, scalar);
    uint32_t furthest = argument_maximum(b, BUFFER_OFFSET);
    *tail = b->size;
    if (has_bounds(b, BOUNDS_INDEX_AND_OFFSET) &&
        !ir_is(b->m->from, b->q->old[BUFFER_OFFSET], IR_CONST))
        extent = term_op(pr, IR_ADD, term_opk(pr, IR_UMIN, stride, furthest), extent);
    else
        *tail += furthest;
    if (!is_indexed(b))
        return extent;
    term last = term_opk(pr, IR_SUB, term_opk(pr, IR_UMAX, records, 1), 1);
    return term_op(pr, IR_ADD, term_op(pr, IR_MUL, last, stride), extent);
}

static void open_buffer(buffer *b, bool size_is_known) {
    lowering *m = b->m;
    predictor *pr = &m->predictor;
    ir_program *p = m->to;
    const request *q = b->q;
    window *w = &b->window;
    b->bounds = field(b, BUFFER_BOUNDS, is_indexed(b) ? BOUNDS_INDEX : BOUNDS_RAW);
    b->records = lower_word(m, q->old[BUFFER_RECORDS], q->address[BUFFER_RECORDS]);
    b->stride = ir_bits(p, lower_word(m, q->old[1], q->address[1]), BUFFER_STRIDE.offset,
                        BUFFER_STRIDE.count);
    b->scalar_offset = q->address[BUFFER_SCALAR_OFFSET];
    if (!has_bounds(b, BOUNDS_RAW))
        b->scalar_offset = lower_word(m, q->old[BUFFER_SCALAR_OFFSET], b->scalar_offset);
    w->address = term_op(pr, IR_PACK, argument_term(b, 0),
                         lower_field_term(b->m, b->q->old, BUFFER_BASE_HIGH));
    w->base =
        ir_op2(p, IR_PACK, q->address[0], ir_bits(p, q->address[1], 0, BUFFER_BASE_HIGH.count));
    bool linear = ir_equals(p, b->swizzle, 0);
    uint32_t best = lower_best_alignment((access){.size = (uint8_t)b->size});
    w->alignment = size_is_known ? find_alignment(b, linear ? best : alignment_of(4, best)) : 1;
    uint64_t reach = (uint64_t)argument_maximum(b, BUFFER_OFFSET) +
                     argument_maximum(b, BUFFER_SCALAR_OFFSET) + b->size;
    b->inside = linear && !is_indexed(b) && has_bounds(b, BOUNDS_RAW) &&
                predict_at_least(pr, argument_term(b, BUFFER_RECORDS), reach);
    b->piece = size_is_known && moves_whole(b) ? b->size : 4;
    w->size = b->inside ? term_constant(pr, IR_B64, 0) : find_extent(b, &w->bounds.tail);
    w->bounds.least = b->inside ? reach : b->piece;
    window_open(m, q, w);
}

/* A swizzled buffer interleaves the words of 8, 16, 32 or 64 records. */
static ir_value byte_position(const buffer *b, ir_value offset) {
    ir_program *p = b->m->to;
    ir_value linear = ir_add(p, ir_op2(p, IR_MUL, b->stride, b->index), offset);
    if (ir_equals(p, b->swizzle, 0))
        return linear;
    ir_value shift = b->index_stride_log2;
    ir_value row = ir_op2(p, IR_MUL, ir_op2(p, IR_SHR, b->index, shift), b->stride);
    row = ir_op2(p, IR_SHL, ir_add(p, row, ir_opk(p, IR_AND, offset, ~3U)), shift);
    ir_value column = ir_opk(p, IR_SHL, ir_and(p, b->index, low_mask(p, shift)), 2);
    column = ir_add(p, column, ir_opk(p, IR_AND, offset, 3));
    return ir_select(p, b->swizzle, ir_add(p, row, column), linear);
}

/* The scalar offset counts only in the raw check, where it shortens the buffer. */
static ir_value in_bounds(const buffer *b, ir_value offset, ir_value position) {
    ir_program *p = b->m->to;
    if (b->inside)
        return ir_bool(p, true);
    ir_value room = b->records;
    if (!ir_equals(p, b->scalar_offset, 0))
        room = ir_op2(p, IR_SUB, ir_op2(p, IR_UMAX, room, b->scalar_offset), b->scalar_offset);
    ir_value valid = ir_op2(p, IR_ULT, position, room);
    if (has_bounds(b, BOUNDS_RAW))
        return valid;
    ir_value unchecked = ir_opk(p, IR_EQ, b->bounds, BOUNDS_EMPTY);
    ir_value record =
        ir_op2(p, IR_ULT, ir_select(p, unchecked, ir_u32(p, 0), b->index), b->records);
    ir_value any_offset = ir_not(p, ir_opk(p, IR_EQ, b->bounds, BOUNDS_INDEX_AND_OFFSET));
    record = ir_and(p, record, ir_or(p, any_offset, ir_op2(p, IR_ULT, offset, b->stride)));
    return ir_select(p, ir_opk(p, IR_EQ, b->bounds, BOUNDS_RAW), valid, record);
}

/* `bytes` is the size of a formatted element, which is checked as a whole, or IR_NONE. */
static result move(buffer *b, const ir_value *data, ir_value bytes) {
    ir_program *p = b->m->to;
    uint64_t known = b->q->access.size;
    bool size_is_known = !bytes || ir_known(p, bytes, &known);
    b->size = size_is_known ? (uint32_t)known : WIDEST_ACCESS;
    ir_value zero = ir_u32(p, 0);
    result r = {{zero, zero, zero, zero}};
    if (!b->size)
        return r;
    open_buffer(b, size_is_known);
    request piece = *b->q;
    piece.access.size = (uint8_t)b->piece;
    ir_value valid = IR_NONE;
    for (uint32_t at = 0; at < b->size; at += b->piece) {
        ir_value offset = ir_opk(p, IR_ADD, b->q->address[BUFFER_OFFSET], at);
        ir_value position = byte_position(b, offset);
        /* The raw check is also what keeps a piece inside the predicted range. */
        if (!at || !bytes || has_bounds(b, BOUNDS_RAW))
            valid = in_bounds(b, offset, position);
        if (!size_is_known) {
            valid = ir_and(p, valid, ir_op2(p, IR_ULT, ir_u32(p, at), bytes));
            piece.length = ir_opk(p, IR_UMIN, ir_opk(p, IR_UMAX, bytes, 1), 4);
        }
        piece.data = data + at / 4;
        place where = window_place(b->m, &piece, &b->window, ir_add(p, position, b->scalar_offset));
        where.alignment = alignment_of(at, where.alignment);
        result part = place_perform(b->m, &piece, where, valid);
        for (uint32_t i = 0; i * 4 < b->piece; i++)
            r.words[at / 4 + i] = part.words[i];
    }
    return r;
}

static result move_formatted(buffer *b) {
    ir_program *p = b->m->to;
    const request *q = b->q;
    bool typed = q->access.flags & ACCESS_TYPED;
    bool d16 = q->access.flags & ACCESS_D16;
    uint32_t count = q->access.size / 4U;
    format f = format_decode(p, typed ? ir_u32(p, q->access.operation)
                                      : field(b, BUFFER_FORMAT, FORMAT_32_32_32_32_FLOAT));
    ir_value selectors =
        typed ? ir_u32(p, SELECT_IDENTITY) : field(b, BUFFER_SELECTORS, SELECT_IDENTITY);
    ir_value numeric = ir_select(p, ir_opk(p, IR_EQ, f.numeric, FORMAT_SINT),
                                 ir_u32(p, AGATE_NUMERIC_SINT), ir_u32(p, AGATE_NUMERIC_FLOAT));
    numeric = ir_select(p, ir_opk(p, IR_EQ, f.numeric, FORMAT_UINT), ir_u32(p, AGATE_NUMERIC_UINT),
                        numeric);
    ir_value channels[4];
    result r = {0};
    if (q->op == IR_STORE) {
        ir_value components[4];
        for (uint32_t i = 0; i < count; i++)
            components[i] = d16 ? format_widen(p, numeric, q->data[i]) : q->data[i];
        for (uint32_t i = 0; i < 4; i++)
            channels[i] = format_unselect(p, selectors, i, components, count);
        format_pack(p, f, channels, r.words);
        return move(b, r.words, f.bytes);
    }
    r = move(b, r.words, f.bytes);
    format_unpack(p, f, r.words, channels);
    ir_value is_integer = ir_not(p, ir_opk(p, IR_EQ, numeric, AGATE_NUMERIC_FLOAT));
    for (uint32_t i = 0; i < count; i++) {
        r.words[i] = format_select(p, selectors, i, channels, is_integer);
        r.words[i] = d16 ? format_narrow(p, numeric, r.words[i]) : r.words[i];
    }
    return r;
}

/* The scalar offset counts the bytes of the whole wave. */
static result move_scratch(const buffer *b, const request *q) {
    ir_program *p = b->m->to;
    alignments *a = &b->m->alignments;
    uint32_t alignment = alignments_known(a, q->old[BUFFER_OFFSET], 4);
    alignments_rely(a, q->old[BUFFER_OFFSET], alignment);
    ir_value start = ir_op2(p, IR_SHR, q->address[BUFFER_SCALAR_OFFSET], b->index_stride_log2);
    ir_value offset = ir_add(p, ir_opk(p, IR_AND, start, ~3U), q->address[BUFFER_OFFSET]);
    return lower_scratch(b->m, q, offset, alignment);
}

result lower_buffer(lowering *m, const request *q) {
    ir_program *p = m->to;
    request part = *q;
    buffer b = {.m = m, .q = &part};
    b.swizzle = flag(&b, BUFFER_SWIZZLE);
    if (!ir_equals(p, b.swizzle, 0))
        b.index_stride_log2 = ir_opk(p, IR_ADD, field(&b, BUFFER_INDEX_STRIDE, 0), 3);
    ir_value add_lane = flag(&b, BUFFER_ADD_TID);
    b.index = q->address[BUFFER_INDEX];
    if (!ir_equals(p, add_lane, 0))
        b.index =
            ir_add(p, b.index, ir_select(p, add_lane, ir_op0(p, IR_LANE_ID, 0), ir_u32(p, 0)));

    /* A swizzled buffer that adds the lane number is how code reaches its scratch. */
    bool formatted = q->access.flags & ACCESS_FORMATTED;
    ir_value scratch =
        ir_bool(p, m->compilation->options.state.scratch_bytes && !formatted &&
                       q->op != IR_ATOMIC && ir_equals(p, q->address[BUFFER_INDEX], 0));
    scratch = ir_and(p, scratch, ir_and(p, b.swizzle, add_lane));
    if (ir_equals(p, scratch, 1))
        return move_scratch(&b, q);
    part.predicate = ir_and(p, q->predicate, ir_not(p, scratch));
    result r = formatted ? move_formatted(&b) : move(&b, q->data, IR_NONE);
    if (ir_equals(p, scratch, 0))
        return r;
    part.predicate = ir_and(p, q->predicate, scratch);
    return lower_choose(m, scratch, move_scratch(&b, &part), r);
}
