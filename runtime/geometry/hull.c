/* The merged vertex and hull program, and the tessellator behind it. */
#include <stdlib.h>
#include <string.h>

#include "runtime/draw/access.h"
#include "runtime/geometry/pipeline.h"
#include "runtime/geometry/tessellator.h"

enum {
    VGPR_PATCH,
    VGPR_PLACE, /* The patch in its group, and from bit 8 the output control point. */
    VGPR_VERTEX,
    VGPR_THREAD,
    VGPR_INSTANCE = 5,
};

enum {
    SGPR_OFFCHIP_OFFSET = 0,
    SGPR_FACTOR_OFFSET = 2,
    LARGEST_OFFCHIP_BUFFER = 32 << 10,
};

static float float_register(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static tess_settings settings_of(const registers *regs) {
    return (tess_settings){.domain = REG_FIELD(regs, VGT_TF_PARAM, TYPE),
                           .spacing = REG_FIELD(regs, VGT_TF_PARAM, PARTITIONING),
                           .output = REG_FIELD(regs, VGT_TF_PARAM, TOPOLOGY),
                           .least = float_register(REG(regs, VGT_HOS_MIN_TESS_LEVEL)),
                           .most = float_register(REG(regs, VGT_HOS_MAX_TESS_LEVEL))};
}

shape hull_shape(const registers *regs) {
    tess_settings settings = settings_of(regs);
    return (shape)tess_primitive_vertices(&settings);
}

static uint32_t output_points(const registers *regs) {
    return REG_FIELD(regs, VGT_LS_HS_CONFIG, HS_NUM_OUTPUT_CP);
}

static uint32_t group_factor_words(const pipeline *p) {
    return p->group_patches * tess_factor_count(REG_FIELD(p->regs, VGT_TF_PARAM, TYPE));
}

/* Each group of a batch has its own part of the factor ring, and its own off-chip buffer. */
static bool begin(pipeline *p) {
    agate_device *device = p->context->device;
    const registers *regs = p->regs;
    tess_settings settings = settings_of(regs);
    if (settings.domain > TESS_QUAD || settings.spacing > TESS_FRACTIONAL_EVEN ||
        settings.output > TESS_ANTICLOCKWISE ||
        (settings.output == TESS_LINES && settings.domain != TESS_ISOLINES))
        return device_fail(device, AGATE_GUEST_FAULT, "VGT_TF_PARAM 0x%08X is no tessellator mode",
                           REG(regs, VGT_TF_PARAM));
    uint32_t inputs = REG_FIELD(regs, VGT_LS_HS_CONFIG, HS_NUM_INPUT_CP);
    uint32_t patches = REG_FIELD(regs, VGT_LS_HS_CONFIG, NUM_PATCHES);
    uint64_t points = max_u64(inputs, output_points(regs));
    if (!inputs || !patches || points > ASSEMBLER_HISTORY ||
        points * patches > AGATE_MAX_GEOMETRY_THREADS)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "VGT_LS_HS_CONFIG 0x%08X describes no hull group that can exist",
                           REG(regs, VGT_LS_HS_CONFIG));
    batch *b = &p->hull;
    batch_begin(p, b, AGATE_STAGE_HS, REG_FIELD(regs, VGT_HS_OFFCHIP_PARAM, OFFCHIP_BUFFERING) + 1);
    p->group_patches = (uint32_t)min_u64(patches, b->layout.busy_threads / points);
    uint32_t groups = REG_FIELD(regs, VGT_TF_RING_SIZE, SIZE) / group_factor_words(p);
    if (!groups)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "VGT_TF_RING_SIZE is %u words, and one hull group needs %u",
                           REG_FIELD(regs, VGT_TF_RING_SIZE, SIZE), group_factor_words(p));
    b->capacity = (uint32_t)min_u64(b->capacity, groups);
    if (!p->mesh)
        p->mesh = device_calloc(device, 1, sizeof *p->mesh);
    return p->mesh;
}

static void close_group(pipeline *p) {
    batch *b = &p->hull;
    uint32_t granularity = REG_FIELD(p->regs, VGT_HS_OFFCHIP_PARAM, OFFCHIP_GRANULARITY);
    batch_launch_merged(b, b->vertex_count, b->primitives * output_points(p->regs));
    /* A patch has at most 32 points, so the group is one wave. */
    uint32_t *sgprs = batch_wave(b, b->groups, 0)->sgprs.merged;
    sgprs[SGPR_OFFCHIP_OFFSET] = b->groups * (LARGEST_OFFCHIP_BUFFER >> granularity);
    sgprs[SGPR_FACTOR_OFFSET] = b->groups * group_factor_words(p) * (uint32_t)sizeof(float);
    p->counts[STATISTIC_VERTICES_SHADED] += b->vertex_count;
    p->counts[STATISTIC_PATCHES] += b->primitives;
    batch_close(b);
}

static bool send_mesh(pipeline *p, primitive *out, uint32_t patch_in_group) {
    const tess_mesh *mesh = p->mesh;
    for (uint32_t i = 0; i < mesh->index_count; i++) {
        tess_point at = mesh->points[mesh->indices[i]];
        out->vertices[i % out->count] = (vertex){
            .domain = {(float)at.u / TESS_ONE, (float)at.v / TESS_ONE, patch_in_group, out->id}};
        if ((i + 1) % out->count == 0 && !p->after_hull->add(p, out))
            return false;
    }
    return true;
}

static bool tessellate_batch(pipeline *p, const float *factors, uint32_t patches) {
    const batch *b = &p->hull;
    tess_settings settings = settings_of(p->regs);
    uint32_t count = tess_factor_count(settings.domain);
    primitive out = {.count = tess_primitive_vertices(&settings)};
    for (uint32_t i = 0; i < patches; i++, factors += count) {
        uint32_t group = i / p->group_patches;
        uint32_t patch = i % p->group_patches;
        if (!i || memcmp(factors, factors - count, count * sizeof *factors) != 0)
            tessellate(&settings, factors, p->mesh);
        out.id = batch_vgprs(b, group, patch * output_points(p->regs))[VGPR_PATCH];
        out.offchip_offset = batch_wave(b, group, 0)->sgprs.merged[SGPR_OFFCHIP_OFFSET];
        if (!send_mesh(p, &out, patch))
            return false;
    }
    return true;
}

/* The next stage must finish with the off-chip buffers before another batch overwrites them. */
static bool flush(pipeline *p) {
    batch *b = &p->hull;
    uint32_t patches = b->groups * p->group_patches + b->primitives;
    if (b->primitives)
        close_group(p);
    if (!patches)
        return true;
    size_t count = (size_t)patches * tess_factor_count(settings_of(p->regs).domain);
    uint64_t ring = registers_address(p->regs, REG_VGT_TF_MEMORY_BASE, REG_VGT_TF_MEMORY_BASE_HI);
    float *factors = device_calloc(p->context->device, count, sizeof *factors);
    bool done = factors && batch_run(p, b, 0, NULL) &&
                access_read(p->context, ring, factors, count * sizeof *factors) &&
                tessellate_batch(p, factors, patches) && p->after_hull->flush(p);
    free(factors);
    b->groups = 0;
    return done;
}

static bool add(pipeline *p, const primitive *input) {
    batch *b = &p->hull;
    if (!batch_open(p, b, input))
        return false;
    for (uint32_t i = 0; i < input->count; i++) {
        uint32_t *vgprs = batch_vgprs(b, b->groups, b->vertex_count);
        vgprs[VGPR_VERTEX] = input->vertices[i].fetched.index;
        vgprs[VGPR_INSTANCE] = input->vertices[i].fetched.instance;
        vgprs[VGPR_THREAD] = b->vertex_count++;
    }
    for (uint32_t i = 0; i < output_points(p->regs); i++) {
        uint32_t *vgprs = batch_vgprs(b, b->groups, b->primitives * output_points(p->regs) + i);
        vgprs[VGPR_PATCH] = input->id;
        vgprs[VGPR_PLACE] = b->primitives | i << 8;
    }
    if (++b->primitives == p->group_patches)
        close_group(p);
    return b->groups < b->capacity || flush(p);
}

const pipeline_stage hull_stage = {begin, add, flush};
