#include "runtime/draw/graphics.h"

#include <stdlib.h>

#include "runtime/draw/results.h"

enum {
    GROUPS_ON_VIEWS = GROUP_PIXEL_SHADER | GROUP_BLEND | GROUP_RASTER | GROUP_VIEWPORT
};

bool graphics_create(draw_context *context) {
    context->graphics = device_calloc(context->device, 1, sizeof *context->graphics);
    return context->graphics;
}

void graphics_destroy(draw_context *context) {
    for (size_t i = 0; context->graphics && i < AGATE_MAX_TARGETS; i++)
        stand_in_destroy(context->device, &context->graphics->stand_ins[i]);
    free(context->graphics);
}

void graphics_forget_programs(draw_context *context) {
    struct graphics *g = context->graphics;
    g->owner = NULL;
    g->pixel_site = g->vertex_site = NULL;
    g->pixel.program = NULL;
    memset(g->stages, 0, sizeof g->stages);
    g->bound = VK_NULL_HANDLE;
}

/* ---- Preparing ---- */

static bool update_view(struct target_view *kept, const struct target_view *view) {
    bool changed = kept->view != view->view || memcmp(kept->swizzle, view->swizzle, 4) != 0 ||
                   kept->format != view->format || kept->width != view->width ||
                   kept->height != view->height || kept->layers != view->layers ||
                   kept->guest_samples != view->guest_samples;
    if (changed)
        *kept = *view;
    return changed;
}

static bool bind_colour(draw_context *context, const registers *regs, uint32_t index,
                        struct target_view *view) {
    struct graphics *g = context->graphics;
    const struct colour_registers *target = &g->targets.colour[index];
    if (!images_bind_colour_target(context->device, target, view))
        return false;
    if (!state_blend_needs_order(regs, &g->targets, index, view))
        return true;
    g->stood_in |= 1u << index;
    return stand_in_bind(context->device, target, &g->stand_ins[index], view);
}

static bool bind_targets(draw_context *context, registers *regs) {
    agate_device *device = context->device;
    struct graphics *g = context->graphics;
    if (!regs->dirty && !g->stood_in && images_repeat_targets(device))
        return true;
    bool changed = false;
    g->stood_in = 0;
    uint32_t slots = g->targets.colour_used | ((1u << g->views.colour_count) - 1);
    for (uint32_t i = 0; slots >> i; i++) {
        struct target_view view = {0};
        if ((g->targets.colour_used >> i & 1) && !bind_colour(context, regs, i, &view))
            return false;
        changed |= update_view(&g->views.colour[i], &view);
    }
    struct target_view view = {0};
    if (g->targets.depth_used &&
        !images_bind_depth_target(device, &g->targets.depth, g->depth.written, &view))
        return false;
    changed |= update_view(&g->views.depth, &view);
    if (!g->stood_in)
        images_keep_targets(device);
    bool targetless = !g->views.colour_count && !g->views.depth.view;
    if (!changed && !(targetless && (regs->dirty & (GROUP_VIEWPORT | GROUP_TARGETS))))
        return true;
    g->views_changed = true;
    regs->dirty |= GROUPS_ON_VIEWS;
    if (!state_measure_views(device, regs, &g->views))
        return false;
    state_pipeline_views(&g->views, &g->pipeline);
    return true;
}

static bool decode_after_targets(draw_context *context, const registers *regs) {
    agate_device *device = context->device;
    struct graphics *g = context->graphics;
    uint32_t dirty = regs->dirty;
    if ((dirty & GROUP_BLEND) &&
        !state_blend(device, regs, &g->targets, &g->views, &g->pipeline.blend, g->blend_constants))
        return false;
    if ((dirty & GROUP_RASTER) &&
        !state_raster(device, regs, &g->views, g->drawn, &g->pipeline.raster, &g->raster))
        return false;
    if ((dirty & GROUP_VIEWPORT) && !state_viewports(device, regs, g->views.extent, &g->viewports))
        return false;
    if (dirty & (GROUP_PIXEL_SHADER | GROUP_RASTER)) {
        stage_setup setup;
        bool runs =
            !g->raster.discard && state_pixel_stage(regs, &g->targets, &g->views, g->drawn, &setup);
        g->pixel_site = runs ? programs_site(context, &setup) : NULL;
    }
    g->pipeline_stale |= (dirty & (GROUP_BLEND | GROUP_RASTER)) != 0;
    g->unsent |= dirty;
    return !device_failed(device);
}

bool graphics_prepare(draw_context *context, registers *regs, struct work *work, shape drawn) {
    struct graphics *g = context->graphics;
    if (g->owner != regs)
        regs->dirty = GROUP_ALL;
    if (g->drawn != drawn)
        regs->dirty |= GROUP_RASTER | GROUP_VERTEX_SHADER;
    g->owner = regs;
    g->drawn = drawn;
    if (regs->dirty & GROUP_TARGETS) {
        state_targets(regs, &g->targets);
        regs->dirty |= GROUP_BLEND | GROUP_PIXEL_SHADER;
    }
    if ((regs->dirty & GROUP_DEPTH_STENCIL) && !state_depth(context->device, regs, &g->depth))
        return false;
    if (!bindings_begin(context,
                        registers_address(regs, REG_TA_BC_BASE_ADDR, REG_TA_BC_BASE_ADDR_HI)) ||
        !bind_targets(context, regs) || (regs->dirty && !decode_after_targets(context, regs)))
        return false;
    if (regs->dirty & GROUP_VERTEX_SHADER)
        g->vertex_site = NULL;
    regs->dirty = 0;
    g->pixel.program = NULL;
    return !g->pixel_site || bindings_prepare_stage(context, regs, g->pixel_site, work, &g->pixel);
}

const agate_linkage *graphics_linkage(const draw_context *context) {
    static const agate_linkage none;
    const program *pixel = context->graphics->pixel.program;
    return pixel ? &pixel->info->linkage : &none;
}

/* ---- Recording ---- */

static void begin_rendering(agate_device *device, const attachments *views) {
    VkRenderingAttachmentInfo infos[AGATE_MAX_TARGETS + 1];
    VkRenderingAttachmentInfo *depth = &infos[views->colour_count];
    for (uint32_t i = 0; i <= views->colour_count; i++)
        infos[i] = (VkRenderingAttachmentInfo){
            .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
            .imageView = i < views->colour_count ? views->colour[i].view : views->depth.view,
            .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
            .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
            .storeOp = VK_ATTACHMENT_STORE_OP_STORE};
    VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea.extent = views->extent,
        .layerCount = views->layers,
        .colorAttachmentCount = views->colour_count,
        .pColorAttachments = infos,
        .pDepthAttachment = views->depth.aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? depth : NULL,
        .pStencilAttachment = views->depth.aspects & VK_IMAGE_ASPECT_STENCIL_BIT ? depth : NULL};
    recorder_begin_rendering(device, &info);
}

static void send_depth(const struct vulkan *vk, VkCommandBuffer commands,
                       const depth_state *state) {
    vk->CmdSetDepthTestEnable(commands, state->test);
    vk->CmdSetDepthWriteEnable(commands, state->write);
    vk->CmdSetDepthCompareOp(commands, state->compare);
    vk->CmdSetDepthBoundsTestEnable(commands, state->bounds_test);
    vk->CmdSetDepthBounds(commands, state->bounds[0], state->bounds[1]);
    vk->CmdSetStencilTestEnable(commands, state->stencil_test);
    for (uint32_t i = 0; i < 2; i++) {
        const VkStencilOpState *face = &state->faces[i];
        VkStencilFaceFlags which = i ? VK_STENCIL_FACE_BACK_BIT : VK_STENCIL_FACE_FRONT_BIT;
        vk->CmdSetStencilOp(commands, which, face->failOp, face->passOp, face->depthFailOp,
                            face->compareOp);
        vk->CmdSetStencilCompareMask(commands, which, face->compareMask);
        vk->CmdSetStencilWriteMask(commands, which, face->writeMask);
        vk->CmdSetStencilReference(commands, which, face->reference);
    }
}

static void send_dynamic_state(const struct vulkan *vk, VkCommandBuffer commands,
                               struct graphics *g) {
    if (g->unsent & GROUP_VIEWPORT) {
        vk->CmdSetViewportWithCount(commands, g->viewports.count, g->viewports.viewports);
        vk->CmdSetScissorWithCount(commands, g->viewports.count, g->viewports.scissors);
    }
    if (g->unsent & GROUP_RASTER) {
        const raster_dynamics *raster = &g->raster;
        vk->CmdSetRasterizerDiscardEnable(commands, raster->discard);
        vk->CmdSetCullMode(commands, raster->cull);
        vk->CmdSetFrontFace(commands, raster->front);
        vk->CmdSetLineWidth(commands, raster->line_width);
        vk->CmdSetDepthBiasEnable(commands, raster->bias_enable);
        vk->CmdSetDepthBias(commands, raster->bias_constant, raster->bias_clamp,
                            raster->bias_slope);
    }
    if (g->unsent & GROUP_DEPTH_STENCIL)
        send_depth(vk, commands, &g->depth);
    if (g->unsent & GROUP_BLEND)
        vk->CmdSetBlendConstants(commands, g->blend_constants);
    g->unsent = 0;
}

/* Sets `*changed` if another pipeline must be bound. */
static bool choose_pipeline(draw_context *context, const program *vertex, bool *changed) {
    struct graphics *g = context->graphics;
    const program *pixel = g->pixel.program;
    if (!g->pipeline_stale && g->stages[PIPELINE_VERTEX] == vertex &&
        g->stages[PIPELINE_PIXEL] == pixel)
        return true;
    g->stages[PIPELINE_VERTEX] = vertex;
    g->stages[PIPELINE_PIXEL] = pixel;
    g->stages[PIPELINE_BRIDGE] = NULL;
    agate_bridge_options bridge;
    if (state_bridge(&g->pipeline, g->drawn, vertex->info, graphics_linkage(context), &bridge) &&
        !(g->stages[PIPELINE_BRIDGE] = programs_bridge(context, &bridge)))
        return false;
    pipeline_state state = state_pipeline(&g->pipeline, g->drawn, pixel ? pixel->info : NULL);
    VkPipeline pipeline = pipelines_graphics(context, &state, g->stages);
    *changed |= pipeline != g->bound;
    g->bound = pipeline;
    g->pipeline_stale = false;
    return pipeline;
}

static void fill_blocks(struct graphics *g, const registers *regs, bound_stage *vertex) {
    agate_shader_block *block = &vertex->block;
    memcpy(block->stage.vertex.scale, g->viewports.scale, sizeof g->viewports.scale);
    memcpy(block->stage.vertex.offset, g->viewports.offset, sizeof g->viewports.offset);
    /* These hold half the size, in sixteenths. */
    block->stage.vertex.point_size = (float)REG_FIELD(regs, PA_SU_POINT_SIZE, HEIGHT) / 8;
    block->stage.vertex.point_size_min = (float)REG_FIELD(regs, PA_SU_POINT_MINMAX, MIN_SIZE) / 8;
    block->stage.vertex.point_size_max = (float)REG_FIELD(regs, PA_SU_POINT_MINMAX, MAX_SIZE) / 8;
    float planes[STAGE_MAX_CLIP_PLANES][4];
    memcpy(block->clip_planes, planes, stage_clip_planes(regs, planes) * sizeof *planes);
    block = &g->pixel.block;
    block->stage.pixel.quad_sample_mask[0] = REG(regs, PA_SC_AA_MASK_X0Y0_X1Y0);
    block->stage.pixel.quad_sample_mask[1] = REG(regs, PA_SC_AA_MASK_X0Y1_X1Y1);
    float centre = REG_FIELD(regs, PA_SU_VTX_CNTL, PIX_CENTER) ? 0 : -0.5f;
    block->stage.pixel.window_offset[0] = block->stage.pixel.window_offset[1] = centre;
}

/* The bits of the reference that the stencil test and its operations look at. */
static uint32_t stencil_bits_used(const depth_state *state) {
    uint32_t bits = 0;
    for (size_t i = 0; i < 2 && state->stencil_test; i++) {
        const VkStencilOpState *face = &state->faces[i];
        if (face->compareOp != VK_COMPARE_OP_ALWAYS && face->compareOp != VK_COMPARE_OP_NEVER)
            bits |= face->compareMask;
        if (face->passOp == VK_STENCIL_OP_REPLACE || face->failOp == VK_STENCIL_OP_REPLACE ||
            face->depthFailOp == VK_STENCIL_OP_REPLACE)
            bits |= face->writeMask;
    }
    return bits;
}

/* Without VK_EXT_shader_stencil_export, each reference that a pixel can export gets a pass. */
static bool plan_stencil_passes(draw_context *context) {
    struct graphics *g = context->graphics;
    const agate_shader_info *info = g->pixel.program ? g->pixel.program->info : NULL;
    uint32_t bits = info && info->sieves_stencil ? stencil_bits_used(&g->depth) : 0;
    g->pixel.block.stage.pixel.stencil_mask = g->pixel.block.stage.pixel.stencil = bits;
    return !bits || !info->writes_memory ||
           device_fail(context->device, AGATE_GUEST_FAULT,
                       "a pixel shader that writes memory and exports stencil needs "
                       "VK_EXT_shader_stencil_export");
}

static void send_stencil_pass(draw_context *context, VkCommandBuffer commands) {
    struct graphics *g = context->graphics;
    context->device->vk.CmdSetStencilReference(commands, VK_STENCIL_FACE_FRONT_AND_BACK,
                                               g->pixel.block.stage.pixel.stencil);
    g->unsent |= GROUP_DEPTH_STENCIL;
}

static bool copy_stand_ins(draw_context *context,
                           bool (*copy)(agate_device *, const struct stand_in *, VkRect2D)) {
    const struct graphics *g = context->graphics;
    if (!g->stood_in)
        return true;
    VkRect2D area =
        g->viewports.count == 1 ? g->viewports.scissors[0] : (VkRect2D){.extent = g->views.extent};
    for (uint32_t i = 0; g->stood_in >> i && area.extent.width; i++)
        if ((g->stood_in >> i & 1) && !copy(context->device, &g->stand_ins[i], area))
            return false;
    return true;
}

VkCommandBuffer graphics_begin_draw(draw_context *context, const registers *regs,
                                    const struct work *work, bound_stage *vertex,
                                    VkPrimitiveTopology topology, bool restart) {
    agate_device *device = context->device;
    const struct vulkan *vk = &device->vk;
    struct graphics *g = context->graphics;
    bool rebind = false;
    if (!choose_pipeline(context, vertex->program, &rebind) || !plan_stencil_passes(context) ||
        !copy_stand_ins(context, stand_in_fill))
        return NULL;
    if (g->views_changed || !device->recorder.rendering)
        recorder_barrier(device);
    g->views_changed = false;
    if (!bindings_commit(context))
        return NULL;
    if (!device->recorder.rendering)
        begin_rendering(device, &g->views);

    VkCommandBuffer commands = recorder_current(device);
    bool fresh = g->bindings != device->recorder.bindings;
    g->bindings = device->recorder.bindings;
    if (fresh || rebind)
        vk->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, g->bound);
    if (fresh || topology != g->topology || restart != g->restart) {
        vk->CmdSetPrimitiveTopology(commands, g->topology = topology);
        vk->CmdSetPrimitiveRestartEnable(commands, g->restart = restart);
    }
    if (fresh)
        g->unsent = GROUP_ALL;
    send_dynamic_state(vk, commands, g);
    if (g->pixel.block.stage.pixel.stencil_mask)
        send_stencil_pass(context, commands);
    fill_blocks(g, regs, vertex);
    if (!bindings_bind(context, VK_PIPELINE_BIND_POINT_GRAPHICS, vertex,
                       g->pixel.program ? &g->pixel : NULL))
        return NULL;
    results_begin_queries(context, commands,
                          REG_FIELD(regs, DB_COUNT_CONTROL, ZPASS_ENABLE) &&
                              !REG_FIELD(regs, DB_COUNT_CONTROL, ZPASS_INCREMENT_DISABLE));
    work_begin(device, work);
    return commands;
}

bool graphics_draws_again(draw_context *context, const struct work *work, bound_stage *vertex) {
    bound_stage *pixel = &context->graphics->pixel;
    uint32_t *stencil = &pixel->block.stage.pixel.stencil;
    if (!*stencil)
        return false;
    *stencil = (*stencil - 1) & pixel->block.stage.pixel.stencil_mask;
    send_stencil_pass(context, recorder_current(context->device));
    if (!bindings_bind(context, VK_PIPELINE_BIND_POINT_GRAPHICS, vertex, pixel))
        return false;
    work_end(context->device);
    work_begin(context->device, work);
    return true;
}

void graphics_end_draw(draw_context *context, VkCommandBuffer commands) {
    work_end(context->device);
    results_end_queries(context, commands);
    /* A failure has failed the device, which the parser sees. */
    (void)copy_stand_ins(context, stand_in_return);
    images_end_work(context->device);
}
