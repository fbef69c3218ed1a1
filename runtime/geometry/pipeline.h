/* One draw on its way through the pre-pass.
 *
 * Primitives flow down a chain of stages. Each stage packs them into the hardware's groups, and
 * runs a batch of groups when it has no room for more:
 *
 *   indices -> [hull -> tessellator] -> NGG program ------------------------> draw
 *                                    -> [geometry program] -> vertex stage -> draw, stream-out
 *
 * Every batch is passed on whole before the next starts, so primitives keep their order. */
#ifndef AGATE_GEOMETRY_PIPELINE_H
#define AGATE_GEOMETRY_PIPELINE_H

#include "agate/geometry_abi.h"
#include "runtime/core/array.h"
#include "runtime/draw/assembler.h"
#include "runtime/draw/bindings.h"
#include "runtime/draw/draw.h"
#include "runtime/draw/results.h"

enum {
    STREAMS = 4,
    VERTEX_WORDS = 4,
    REUSE_SLOTS = 512,
    BATCH_LAUNCH_BYTES = 8 << 20,
    BATCH_OUTPUT_BYTES = 32 << 20,
};

/* What makes a vertex: the four VGPRs that its thread starts with. */
typedef union vertex {
    uint32_t words[VERTEX_WORDS];
    struct {
        uint32_t index; /* For a copy shader, the place in the GS-VS ring. */
        uint32_t unused;
        uint32_t primitive;
        uint32_t instance;
    } fetched;
    struct {
        float u, v;
        uint32_t patch_in_group;
        uint32_t patch;
    } domain;
} vertex;

typedef struct primitive {
    uint32_t id;
    uint32_t stream;
    uint32_t offchip_offset; /* After tessellation: where its hull group's outputs are. */
    uint32_t count;
    vertex vertices[ASSEMBLER_HISTORY];
} primitive;

/* The groups of one hardware stage that are yet to run. */
typedef struct batch {
    stage_setup setup;
    agate_geometry_layout layout;
    uint32_t capacity; /* In groups. */
    uint32_t groups;   /* Those that are complete. The next is open if it has a primitive. */
    ARRAY(uint32_t) launches;

    /* The open group. */
    uint32_t primitives;
    uint32_t vertex_count;
    uint32_t stream;
    uint32_t offchip_offset;
    vertex vertices[AGATE_MAX_GEOMETRY_THREADS];
    uint8_t recent[REUSE_SLOTS]; /* By hash: a vertex that may be an equal one. */
} batch;

typedef struct pipeline pipeline;

/* `flush` runs what is waiting, and may pass primitives to the next stage. */
typedef struct pipeline_stage {
    bool (*begin)(pipeline *p);
    bool (*add)(pipeline *p, const primitive *input);
    bool (*flush)(pipeline *p);
} pipeline_stage;

extern const pipeline_stage hull_stage;
extern const pipeline_stage ngg_stage;
extern const pipeline_stage legacy_geometry_stage;
extern const pipeline_stage legacy_vertex_stage;

/* How the merged geometry stage fills its groups. */
typedef struct merged_limits {
    uint32_t vertices;
    uint32_t primitives;
    stage_instances instances;
    bool reuses; /* Primitives share vertices. */
} merged_limits;

/* It is kept from draw to draw for its buffers. */
struct pipeline {
    draw_context *context;
    registers *regs;
    const draw_call *call;
    const pipeline_stage *after_hull;
    shape drawn;
    bool rasterises;
    bool rotates; /* The host cannot let the last vertex provoke, as the guest wants. */
    agate_linkage linkage;
    uint64_t counts[STATISTICS];

    batch hull;
    batch merged;
    batch last;
    uint32_t group_patches;
    merged_limits limits;
    ARRAY(uint32_t) indices;  /* For the legacy vertex stage's draw. */
    uint32_t stream_vertices; /* Those of its open wave that are streamed out. */
    struct tess_mesh *mesh;
    struct gpu_buffer outputs;
};

/* ---- batch.c ---- */

/* A batch has at most `capacity` groups, and fewer if its launches or outputs would be too big. */
void batch_begin(pipeline *p, batch *b, agate_stage stage, uint32_t capacity);

/* Call before adding a primitive: it makes the open group's launch, all zero. */
bool batch_open(pipeline *p, batch *b, const primitive *first);

/* Whether the primitive's wave-wide inputs are those of the open group. */
bool batch_suits(const batch *b, const primitive *input);

/* These take a group up to and including the open one. */
agate_wave_launch *batch_wave(const batch *b, uint32_t group, uint32_t wave);
uint32_t *batch_vgprs(const batch *b, uint32_t group, uint32_t thread);

/* Gives each of the primitive's vertices a thread of the open group, sharing equal ones if it
 * `reuses`. False, having changed nothing, if the group would have more than `limit`. */
bool batch_place(batch *b, const primitive *input, bool reuses, uint32_t limit, uint32_t *threads);

/* Sets the open group's s3, for a merged program whose halves have that many threads. */
void batch_launch_merged(batch *b, uint32_t first, uint32_t second);

void batch_close(batch *b);

/* Runs the complete groups. `log`, if not NULL, asks for a legacy geometry program's logs of
 * `log_words` for each thread: the caller frees them. */
bool batch_run(pipeline *p, batch *b, uint32_t log_words, uint32_t **log);

/* Draws the records of the groups that have run, by `indices` or else by their own. */
bool batch_draw(pipeline *p, const batch *b, const uint32_t *indices, uint32_t count);

/* ---- Others ---- */

/* Counts vertices that the stage after the hull shades. */
static inline void pipeline_count_shaded(pipeline *p, uint32_t vertices) {
    bool tessellated = REG_FIELD(p->regs, VGT_SHADER_STAGES_EN, HS_EN);
    p->counts[tessellated ? STATISTIC_DOMAIN_INVOCATIONS : STATISTIC_VERTICES_SHADED] += vertices;
}

/* What leaves the tessellator, and a geometry program's stream. */
shape hull_shape(const registers *regs);
shape merged_shape(const registers *regs, uint32_t stream);

#endif
