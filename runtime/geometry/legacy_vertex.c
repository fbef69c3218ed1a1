/* The hardware's vertex stage, which runs a vertex, domain or copy shader in single waves. Its
 * shader does the stream-out stores itself, where its SGPRs tell it. */
#include <string.h>

#include "runtime/geometry/pipeline.h"

enum {
    STREAM_BUFFERS = 4
};

static bool streams_out(const registers *regs, uint32_t stream) {
    return REG(regs, VGT_STRMOUT_CONFIG) >> stream & 1;
}

static bool is_rasterised(const pipeline *p, uint32_t stream) {
    if (REG_FIELD(p->regs, VGT_STRMOUT_CONFIG, USE_RAST_STREAM_MASK))
        return p->rasterises &&
               (REG_FIELD(p->regs, VGT_STRMOUT_CONFIG, RAST_STREAM_MASK) >> stream & 1);
    return p->rasterises && REG_FIELD(p->regs, VGT_STRMOUT_CONFIG, RAST_STREAM) == stream;
}

/* `first` is the register of buffer 0. All count words. */
static uint32_t *buffer_register(const pipeline *p, uint32_t first, uint32_t buffer) {
    return &p->regs->values[first + buffer * REG_STREAM_OUT_STRIDE];
}

/* A primitive is written only if it fits whole in all of its stream's buffers. */
static bool reserve_stream_space(pipeline *p, const primitive *input) {
    uint32_t buffers = REG(p->regs, VGT_STRMOUT_BUFFER_CONFIG) >> STREAM_BUFFERS * input->stream;
    uint64_t ends[STREAM_BUFFERS];
    for (uint32_t i = 0; i < STREAM_BUFFERS; i++) {
        uint32_t stride = field_get(*buffer_register(p, REG_VGT_STRMOUT_VTX_STRIDE_0, i),
                                    VGT_STRMOUT_VTX_STRIDE_0__STRIDE);
        ends[i] = *buffer_register(p, REG_VGT_STRMOUT_BUFFER_OFFSET_0, i);
        if (!(buffers >> i & 1))
            continue;
        ends[i] += (uint64_t)stride * input->count;
        if (ends[i] > *buffer_register(p, REG_VGT_STRMOUT_BUFFER_SIZE_0, i))
            return false;
    }
    for (uint32_t i = 0; i < STREAM_BUFFERS; i++)
        *buffer_register(p, REG_VGT_STRMOUT_BUFFER_OFFSET_0, i) = (uint32_t)ends[i];
    return true;
}

static bool begin(pipeline *p) {
    batch_begin(p, &p->last, stage_last_before_pixels(p->regs), UINT32_MAX);
    p->indices.count = 0;
    p->stream_vertices = 0;
    return true;
}

static bool open_wave(pipeline *p, const primitive *first) {
    batch *b = &p->last;
    if (!batch_open(p, b, first))
        return false;
    agate_wave_launch *wave = batch_wave(b, b->groups, 0);
    for (uint32_t i = 0; i < STREAM_BUFFERS; i++)
        wave->sgprs.vertex.stream_offsets[i] =
            *buffer_register(p, REG_VGT_STRMOUT_BUFFER_OFFSET_0, i);
    return true;
}

static void close_wave(pipeline *p) {
    batch *b = &p->last;
    agate_wave_launch *wave = batch_wave(b, b->groups, 0);
    wave->lanes = b->vertex_count;
    wave->sgprs.vertex.stream_config = p->stream_vertices << 16 | b->stream << 24;
    wave->sgprs.vertex.offchip_offset = b->offchip_offset;
    memcpy(batch_vgprs(b, b->groups, 0), b->vertices, b->vertex_count * sizeof(vertex));
    p->stream_vertices = 0;
    if (b->setup.state.stage != AGATE_STAGE_GS_COPY)
        pipeline_count_shaded(p, b->vertex_count);
    batch_close(b);
}

static bool flush(pipeline *p) {
    batch *b = &p->last;
    if (b->primitives)
        close_wave(p);
    uint32_t count = (uint32_t)p->indices.count;
    bool done = !b->groups ||
                (batch_run(p, b, 0, NULL) && (!count || batch_draw(p, b, p->indices.items, count)));
    b->groups = 0;
    p->indices.count = 0;
    return done;
}

static bool add_indices(pipeline *p, const uint32_t *threads, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *index = ARRAY_PUSH(p->context->device, p->indices);
        if (!index)
            return false;
        *index =
            1 + p->last.groups * p->last.layout.threads + threads[(i + count - p->rotates) % count];
    }
    return true;
}

/* Streamed vertices are never shared, so that a thread's number is its vertex's place. */
static bool add(pipeline *p, const primitive *input) {
    batch *b = &p->last;
    bool streamed = streams_out(p->regs, input->stream);
    bool drawn = is_rasterised(p, input->stream);
    if (!streamed && REG_FIELD(p->regs, VGT_STRMOUT_CONFIG, EN_PRIMS_NEEDED_CNT))
        results_count_stream(p->context, input->stream, 1, 0);
    if (!streamed && !drawn && b->setup.state.stage == AGATE_STAGE_GS_COPY)
        return true;
    uint32_t threads[3];
    bool roomy = b->primitives < AGATE_MAX_GEOMETRY_THREADS;
    if (!b->primitives || !roomy || !batch_suits(b, input) ||
        !batch_place(b, input, !streamed, b->layout.busy_threads, threads)) {
        if (b->primitives)
            close_wave(p);
        if ((b->groups == b->capacity && !flush(p)) || !open_wave(p, input))
            return false;
        batch_place(b, input, !streamed, b->layout.busy_threads, threads);
    }
    b->primitives++;
    if (streamed) {
        bool fits = reserve_stream_space(p, input);
        p->stream_vertices += fits ? input->count : 0;
        results_count_stream(p->context, input->stream, 1, fits);
    }
    return !drawn || add_indices(p, threads, input->count);
}

const pipeline_stage legacy_vertex_stage = {begin, add, flush};
