/* Chooses a draw's chain of stages, and feeds it the assembled primitives. */
#include "runtime/geometry/geometry.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/draw/graphics.h"
#include "runtime/draw/primitives.h"
#include "runtime/geometry/pipeline.h"
#include "runtime/image/images.h"

enum {
    MAX_VERTICES = 1 << 28 /* Of all instances together. */
};

void geometry_destroy(draw_context *context) {
    pipeline *p = context->geometry;
    if (!p)
        return;
    free(p->hull.launches.items);
    free(p->merged.launches.items);
    free(p->last.launches.items);
    free(p->indices.items);
    free(p->mesh);
    gpu_buffer_destroy(context->device, &p->outputs);
    free(p);
}

static bool check(const pipeline *p, const assembler *a) {
    agate_device *device = p->context->device;
    uint64_t vertices = (uint64_t)p->call->count * p->call->instances;
    if (vertices > MAX_VERTICES)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "%" PRIu64 " vertices are over the geometry pre-pass's limit of %d",
                           vertices, MAX_VERTICES);
    if (REG_FIELD(p->regs, VGT_SHADER_STAGES_EN, GS_FAST_LAUNCH))
        return device_fail(device, AGATE_GUEST_FAULT,
                           "VGT_SHADER_STAGES_EN.GS_FAST_LAUNCH is not supported");
    if (!REG_FIELD(p->regs, VGT_SHADER_STAGES_EN, HS_EN) && !primitives_shape(a->type))
        return device_fail(device, AGATE_GUEST_FAULT,
                           "VGT_PRIMITIVE_TYPE %u cannot be drawn without a hull stage", a->type);
    return p->drawn ||
           device_fail(device, AGATE_GUEST_FAULT, "VGT_GS_OUT_PRIM_TYPE 0x%08X names no primitive",
                       REG(p->regs, VGT_GS_OUT_PRIM_TYPE));
}

/* The last stage keeps only the exports that the pixel shader reads. */
static bool look_at_rasteriser(pipeline *p) {
    draw_context *context = p->context;
    if (!graphics_prepare(context, p->regs, p->call->origin, p->drawn) || !bindings_commit(context))
        return false;
    images_end_work(context->device);
    p->linkage = *graphics_linkage(context);
    p->rasterises = !context->graphics->raster.discard;
    p->rotates = REG_FIELD(p->regs, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST) &&
                 !context->device->vk.features.provoking_vertex.provokingVertexLast &&
                 p->drawn != SHAPE_RECTANGLES;
    return true;
}

/* The triangles of one quad or polygon share its number. */
static uint32_t primitive_id(const assembler *a, uint32_t number) {
    if (a->patch_vertices)
        return number;
    if (a->type == PRIM_QUAD_LIST || a->type == PRIM_QUAD_STRIP)
        return number / 2;
    return a->type == PRIM_POLYGON ? 0 : number;
}

static bool send_instance(pipeline *p, const pipeline_stage *first, const assembler *a,
                          const uint32_t *indices, uint32_t instance) {
    bool numbers_vertices =
        first == &legacy_vertex_stage && REG_FIELD(p->regs, VGT_PRIMITIVEID_EN, PRIMITIVEID_EN);
    primitive out = {.count = assembler_vertices(a)};
    for (uint32_t number = 0; indices < a->out; number++) {
        out.id = primitive_id(a, number);
        for (uint32_t i = 0; i < out.count; i++)
            out.vertices[i] = (vertex){.fetched = {*indices++ + REG(p->regs, GE_INDX_OFFSET), 0,
                                                   numbers_vertices ? out.id : 0, instance}};
        p->counts[STATISTIC_INPUT_PRIMITIVES]++;
        if (!first->add(p, &out))
            return false;
    }
    return true;
}

static bool send_draw(pipeline *p, const pipeline_stage *first, assembler *a) {
    size_t room;
    if (!primitives_room(p->context, p->call, a, &room))
        return false;
    uint32_t *indices = a->out = device_calloc(p->context->device, 1, room);
    bool sent = indices && primitives_assemble(p->context, p->regs, p->call, a);
    for (uint32_t instance = 0; sent && instance < p->call->instances; instance++)
        sent = send_instance(p, first, a, indices, instance);
    free(indices);
    return sent && first->flush(p);
}

shape geometry_shape(const registers *regs) {
    if (REG_FIELD(regs, VGT_SHADER_STAGES_EN, GS_EN))
        return merged_shape(regs, 0);
    return REG_FIELD(regs, VGT_SHADER_STAGES_EN, HS_EN)
               ? hull_shape(regs)
               : primitives_shape(REG_FIELD(regs, VGT_PRIMITIVE_TYPE, PRIM_TYPE));
}

size_t geometry_stages(const registers *regs, agate_stage stages[GEOMETRY_MAX_STAGES]) {
    size_t count = 0;
    if (REG_FIELD(regs, VGT_SHADER_STAGES_EN, HS_EN))
        stages[count++] = AGATE_STAGE_HS;
    if (REG_FIELD(regs, VGT_SHADER_STAGES_EN, GS_EN) &&
        !REG_FIELD(regs, VGT_SHADER_STAGES_EN, PRIMGEN_EN))
        stages[count++] = AGATE_STAGE_GS;
    stages[count++] = stage_last_before_pixels(regs);
    return count;
}

bool geometry_draw(draw_context *context, registers *regs, const draw_call *call) {
    if (!context->geometry)
        context->geometry = device_calloc(context->device, 1, sizeof *context->geometry);
    pipeline *p = context->geometry;
    if (!p)
        return false;
    bool tessellates = REG_FIELD(regs, VGT_SHADER_STAGES_EN, HS_EN);
    bool has_geometry = REG_FIELD(regs, VGT_SHADER_STAGES_EN, GS_EN);
    bool last = REG_FIELD(regs, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST);
    assembler a = {.type = REG_FIELD(regs, VGT_PRIMITIVE_TYPE, PRIM_TYPE),
                   .guest_last = last,
                   .host_last = last,
                   .adjacency = has_geometry,
                   .patch_vertices =
                       tessellates ? REG_FIELD(regs, VGT_LS_HS_CONFIG, HS_NUM_INPUT_CP) : 0};
    p->context = context;
    p->regs = regs;
    p->call = call;
    p->drawn = geometry_shape(regs);
    p->after_hull = REG_FIELD(regs, VGT_SHADER_STAGES_EN, PRIMGEN_EN) ? &ngg_stage
                    : has_geometry                                    ? &legacy_geometry_stage
                                                                      : &legacy_vertex_stage;
    memset(p->counts, 0, sizeof p->counts);
    p->counts[STATISTIC_INPUT_VERTICES] = (uint64_t)call->count * call->instances;
    results_begin_prepass(context);
    return check(p, &a) && look_at_rasteriser(p) && (!tessellates || hull_stage.begin(p)) &&
           p->after_hull->begin(p) && send_draw(p, tessellates ? &hull_stage : p->after_hull, &a) &&
           results_end_prepass(context, p->counts);
}
