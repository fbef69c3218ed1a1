/* The hardware's geometry stage, whose program has a vertex half and a primitive half. An NGG
 * program exports what is drawn. A legacy one writes to the GS-VS ring, for a copy shader. */
#include <stdlib.h>
#include <string.h>

#include "runtime/geometry/pipeline.h"

enum {
    VGPR_PRIMITIVE = 2,
    VGPR_INVOCATION = 3,
    VGPR_VERTEX = 5,
    MAX_INPUT_VERTICES = 6,
};

enum {
    SGPR_GROUP = 0, /* NGG: the group's counts. Legacy: the wave's offset in the ring. */
    SGPR_WAVE = 1,
    SGPR_OFFCHIP_OFFSET = 2,
};

enum {
    RING_UNIT_WORDS = 64, /* Of VGT_GSVS_RING_SIZE. */
    RING_INTERLEAVE = 16, /* Threads whose words lie side by side. */
    MAX_LOG_BYTES = 16 << 20,
};

static bool has_program(const registers *regs) {
    return REG_FIELD(regs, VGT_SHADER_STAGES_EN, GS_EN);
}

static bool is_ngg(const pipeline *p) {
    return p->merged.setup.state.stage != AGATE_STAGE_GS;
}

static uint32_t most_emitted(const registers *regs) {
    return REG_FIELD(regs, VGT_GS_MAX_VERT_OUT, MAX_VERT_OUT);
}

shape merged_shape(const registers *regs, uint32_t stream) {
    static const uint16_t fields[STREAMS] = {
        VGT_GS_OUT_PRIM_TYPE__OUTPRIM_TYPE, VGT_GS_OUT_PRIM_TYPE__OUTPRIM_TYPE_1,
        VGT_GS_OUT_PRIM_TYPE__OUTPRIM_TYPE_2, VGT_GS_OUT_PRIM_TYPE__OUTPRIM_TYPE_3};
    if (!REG_FIELD(regs, VGT_GS_OUT_PRIM_TYPE, UNIQUE_TYPE_PER_STREAM))
        stream = 0;
    uint32_t type = field_get(REG(regs, VGT_GS_OUT_PRIM_TYPE), fields[stream]);
    return type < SHAPE_RECTANGLES ? (shape)(type + 1) : 0;
}

/* ---- Forming groups ---- */

static bool set_limits(pipeline *p) {
    const registers *regs = p->regs;
    merged_limits *limits = &p->limits;
    uint32_t threads = p->merged.layout.busy_threads;
    limits->instances = stage_geometry_instances(regs);
    /* A vertex program hands the primitive's number to the pixel shader through its vertices. */
    limits->reuses =
        has_program(regs) || !REG_FIELD(regs, VGT_PRIMITIVEID_EN, NGG_DISABLE_PROVOK_REUSE);

    uint32_t each = limits->instances.threads;
    if (each > threads)
        return device_fail(p->context->device, AGATE_GUEST_FAULT,
                           "one primitive needs %u threads, and a geometry group has %u", each,
                           threads);
    uint32_t vertices = REG_FIELD(regs, VGT_GS_ONCHIP_CNTL, ES_VERTS_PER_SUBGRP);
    uint32_t primitives = REG_FIELD(regs, VGT_GS_ONCHIP_CNTL, GS_PRIMS_PER_SUBGRP);
    limits->vertices = (uint32_t)min_u64(vertices ? vertices : threads, threads);
    limits->primitives = (uint32_t)min_u64(primitives ? primitives : threads, threads / each);
    return true;
}

static uint32_t wave_ring_words(const pipeline *p) {
    return REG_FIELD(p->regs, VGT_GSVS_RING_ITEMSIZE, ITEMSIZE) * p->merged.setup.state.wave_size;
}

/* With a geometry program, s2 counts what the group may export, and not what it was given. */
static void close_group(pipeline *p) {
    batch *b = &p->merged;
    for (uint32_t i = 0; i < b->vertex_count; i++)
        memcpy(batch_vgprs(b, b->groups, i) + VGPR_VERTEX, &b->vertices[i], sizeof(vertex));
    uint32_t vertices = b->vertex_count;
    uint32_t primitives = b->primitives;
    if (has_program(p->regs) && is_ngg(p)) {
        uint64_t factor = max_u64(REG_FIELD(p->regs, GE_NGG_SUBGRP_CNTL, PRIM_AMP_FACTOR), 1);
        vertices = b->primitives * most_emitted(p->regs);
        primitives = (uint32_t)min_u64(b->primitives * factor, b->layout.busy_threads);
    }
    batch_launch_merged(b, b->vertex_count, b->primitives);
    for (uint32_t i = 0; i < b->layout.waves; i++) {
        uint32_t *sgprs = batch_wave(b, b->groups, i)->sgprs.merged;
        uint32_t number = b->groups * b->layout.waves + i;
        sgprs[SGPR_OFFCHIP_OFFSET] = b->offchip_offset;
        if (is_ngg(p)) {
            sgprs[SGPR_GROUP] = (b->groups & 0xFFF) | vertices << 12 | primitives << 22;
        } else {
            sgprs[SGPR_GROUP] = number * wave_ring_words(p) * (uint32_t)sizeof(uint32_t);
            sgprs[SGPR_WAVE] |= (number & 0xFF) << 16;
        }
    }
    pipeline_count_shaded(p, b->vertex_count);
    p->counts[STATISTIC_GEOMETRY_INVOCATIONS] += has_program(p->regs) ? b->primitives : 0;
    batch_close(b);
}

/* A corner is its vertex's offset in LDS, in 16 bits; in pass-through, v0 is the export word. */
static void launch_primitive(pipeline *p, const primitive *input, const uint32_t *threads,
                             uint32_t invocation) {
    static const uint8_t pair_vgprs[MAX_INPUT_VERTICES / 2] = {0, 1, 4};
    batch *b = &p->merged;
    uint32_t *vgprs = batch_vgprs(b, b->groups, b->primitives++);
    uint32_t size = REG_FIELD(p->regs, VGT_ESGS_RING_ITEMSIZE, ITEMSIZE);
    bool passes = REG_FIELD(p->regs, VGT_SHADER_STAGES_EN, PRIMGEN_PASSTHRU_EN);
    for (uint32_t i = 0; i < input->count; i++) {
        if (passes && i < 3)
            vgprs[0] |= threads[i] << 10 * i;
        else
            vgprs[pair_vgprs[i / 2]] |= (threads[i] * size & 0xFFFF) << i % 2 * 16;
    }
    vgprs[VGPR_PRIMITIVE] = input->id;
    vgprs[VGPR_INVOCATION] = invocation;
}

static bool flush(pipeline *p) {
    return is_ngg(p) ? ngg_stage.flush(p) : legacy_geometry_stage.flush(p);
}

static bool next_group(pipeline *p) {
    close_group(p);
    return p->merged.groups < p->merged.capacity || flush(p);
}

static bool add_invocations(pipeline *p, const primitive *input, uint32_t first, uint32_t count) {
    batch *b = &p->merged;
    const merged_limits *limits = &p->limits;
    uint32_t threads[MAX_INPUT_VERTICES];
    if (!b->primitives || !batch_suits(b, input) ||
        !batch_place(b, input, limits->reuses, limits->vertices, threads)) {
        if ((b->primitives && !next_group(p)) || !batch_open(p, b, input))
            return false;
        batch_place(b, input, limits->reuses, MAX_INPUT_VERTICES, threads);
    }
    for (uint32_t i = 0; i < count; i++)
        launch_primitive(p, input, threads, first + i);
    bool full = count < limits->instances.count || b->primitives == limits->primitives * count ||
                b->vertex_count > limits->vertices;
    return !full || next_group(p);
}

static bool add(pipeline *p, const primitive *input) {
    uint32_t together = p->limits.instances.together;
    for (uint32_t first = 0; first < p->limits.instances.count; first += together)
        if (!add_invocations(p, input, first, together))
            return false;
    return true;
}

/* ---- NGG ---- */

static bool begin_ngg(pipeline *p) {
    batch_begin(p, &p->merged, stage_last_before_pixels(p->regs), UINT32_MAX);
    return set_limits(p);
}

static bool flush_ngg(pipeline *p) {
    batch *b = &p->merged;
    if (b->primitives)
        close_group(p);
    bool done = !b->groups || (batch_run(p, b, 0, NULL) && batch_draw(p, b, NULL, 0));
    b->groups = 0;
    return done;
}

const pipeline_stage ngg_stage = {begin_ngg, add, flush_ngg};

/* ---- Legacy ---- */

static uint32_t vertex_words(const registers *regs, uint32_t stream) {
    return field_get(regs->values[REG_VGT_GS_VERT_ITEMSIZE + stream],
                     VGT_GS_VERT_ITEMSIZE__ITEMSIZE);
}

static uint32_t log_words(const registers *regs) {
    uint32_t streams = 1;
    for (uint32_t stream = 1; stream < STREAMS; stream++)
        streams += vertex_words(regs, stream) != 0;
    return 1 + streams * most_emitted(regs);
}

static bool begin_legacy(pipeline *p) {
    batch *b = &p->merged;
    batch_begin(p, b, AGATE_STAGE_GS, UINT32_MAX);
    uint64_t group_words = max_u64((uint64_t)wave_ring_words(p) * b->layout.waves, 1);
    uint64_t groups = (uint64_t)REG(p->regs, VGT_GSVS_RING_SIZE) * RING_UNIT_WORDS / group_words;
    if (!groups && wave_ring_words(p))
        return device_fail(p->context->device, AGATE_GUEST_FAULT,
                           "VGT_GSVS_RING_SIZE %u is too small for one geometry group",
                           REG(p->regs, VGT_GSVS_RING_SIZE));
    uint64_t logs = MAX_LOG_BYTES / sizeof(uint32_t) / log_words(p->regs) / b->layout.threads;
    b->capacity = (uint32_t)max_u64(min_u64(b->capacity, min_u64(groups, logs)), 1);
    return set_limits(p) && legacy_vertex_stage.begin(p);
}

/* Where, in words, the ring has the first word of a thread's first vertex. */
static uint32_t ring_place(const pipeline *p, uint32_t thread, uint32_t stream) {
    const registers *regs = p->regs;
    const agate_geometry_layout *layout = &p->merged.layout;
    uint32_t size = p->merged.setup.state.wave_size;
    uint32_t wave = thread / layout->threads * layout->waves + thread % layout->threads / size;
    uint32_t lane = thread % layout->threads % size;
    uint32_t before = stream ? regs->values[REG_VGT_GSVS_RING_OFFSET_1 + stream - 1] : 0;
    uint32_t stride = vertex_words(regs, stream) * most_emitted(regs);
    return wave * wave_ring_words(p) + before * size + (lane - lane % RING_INTERLEAVE) * stride +
           lane % RING_INTERLEAVE;
}

/* Makes primitives of the strips that one thread emitted to one stream. */
static bool send_strips(pipeline *p, const uint32_t *log, uint32_t thread, uint32_t stream) {
    static const uint32_t strips[] = {[SHAPE_POINTS] = PRIM_POINT_LIST,
                                      [SHAPE_LINES] = PRIM_LINE_STRIP,
                                      [SHAPE_TRIANGLES] = PRIM_TRIANGLE_STRIP,
                                      [SHAPE_RECTANGLES] = PRIM_RECTANGLE_LIST};
    bool last = REG_FIELD(p->regs, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST);
    assembler a = {
        .type = strips[merged_shape(p->regs, stream)], .guest_last = last, .host_last = last};
    if (a.type == PRIM_NONE)
        return true;
    primitive out = {.stream = stream, .count = assembler_vertices(&a)};
    uint32_t count = (uint32_t)min_u64(log[0], log_words(p->regs) - 1);
    uint32_t emitted = 0;
    for (uint32_t i = 1; i <= count && emitted < most_emitted(p->regs); i++) {
        if ((log[i] & AGATE_LOG_STREAM_MASK) != stream)
            continue;
        uint32_t corners[3];
        a.out = corners;
        if (log[i] & AGATE_LOG_CUT)
            assembler_end(&a);
        assembler_add(&a, ring_place(p, thread, stream) + emitted++ * RING_INTERLEAVE);
        if (a.out == corners)
            continue;
        for (uint32_t corner = 0; corner < out.count; corner++)
            out.vertices[corner] = (vertex){.fetched.index = corners[corner]};
        p->counts[STATISTIC_GEOMETRY_PRIMITIVES]++;
        if (!legacy_vertex_stage.add(p, &out))
            return false;
    }
    return true;
}

static bool send_stream(pipeline *p, const uint32_t *logs, uint32_t stream) {
    const batch *b = &p->merged;
    uint32_t size = b->setup.state.wave_size;
    for (uint32_t thread = 0; thread < b->groups * b->layout.threads; thread++) {
        uint32_t in_group = thread % b->layout.threads;
        const agate_wave_launch *wave = batch_wave(b, thread / b->layout.threads, in_group / size);
        bool ran = in_group % size < (wave->sgprs.merged[SGPR_WAVE] >> 8 & 0xFF);
        if (ran && !send_strips(p, logs + (size_t)thread * log_words(p->regs), thread, stream))
            return false;
    }
    return true;
}

/* The copy shader must finish with the ring before another batch overwrites it. */
static bool flush_legacy(pipeline *p) {
    batch *b = &p->merged;
    if (b->primitives)
        close_group(p);
    if (!b->groups)
        return true;
    uint32_t *logs = NULL;
    bool done = batch_run(p, b, log_words(p->regs), &logs);
    for (uint32_t stream = 0; done && stream < STREAMS; stream++)
        done = send_stream(p, logs, stream);
    free(logs);
    b->groups = 0;
    return done && legacy_vertex_stage.flush(p);
}

const pipeline_stage legacy_geometry_stage = {begin_legacy, add, flush_legacy};
