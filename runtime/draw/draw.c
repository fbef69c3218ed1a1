/* Decides what a draw packet is, and records those whose vertex stage is a Vulkan vertex shader. */
#include "runtime/draw/draw.h"

#include "runtime/core/array.h"
#include "runtime/draw/graphics.h"
#include "runtime/draw/passes.h"
#include "runtime/draw/primitives.h"
#include "runtime/export/export.h"
#include "runtime/geometry/geometry.h"

static bool resolve(agate_device *device, const registers *regs) {
    struct colour_registers source = state_colour_registers(regs, 0);
    struct colour_registers destination = state_colour_registers(regs, 1);
    VkRect2D area;
    return state_scissor(device, regs, 0, (VkExtent2D){INT16_MAX, INT16_MAX}, &area) &&
           images_resolve(device, &source, &destination, area);
}

/* Host images are never compressed, and binding one applies its fast clear. */
static bool decompress(draw_context *context, const registers *regs) {
    struct colour_registers target = state_colour_registers(regs, 0);
    struct target_view view;
    if (!bindings_begin(context, 0) ||
        !images_bind_colour_target(context->device, &target, &view) || !bindings_commit(context))
        return false;
    images_end_work(context->device);
    return true;
}

static bool copy_depth(agate_device *device, const registers *regs, VkImageAspectFlags aspects) {
    struct depth_registers source = state_depth_registers(regs);
    struct colour_registers destination = state_colour_registers(regs, 0);
    return images_copy_depth(device, &source, aspects,
                             REG_FIELD(regs, DB_RENDER_CONTROL, COPY_SAMPLE), &destination);
}

static program_site *vertex_site(draw_context *context, const registers *regs, agate_stage stage) {
    struct graphics *g = context->graphics;
    const agate_linkage *linkage = graphics_linkage(context);
    if (g->vertex_site &&
        !memcmp(&programs_setup(g->vertex_site)->state.linkage, linkage, sizeof *linkage))
        return g->vertex_site;
    stage_setup setup;
    stage_decode_geometry(regs, stage, (uint32_t)min_u64(g->drawn, 3), &setup);
    setup.state.linkage = *linkage;
    return g->vertex_site = programs_site(context, &setup);
}

static bool record(draw_context *context, const registers *regs, const draw_call *call,
                   bound_stage *vertex) {
    const struct vulkan *vk = &context->device->vk;
    host_draw host;
    if (!primitives_prepare(context, regs, call, &host))
        return false;
    VkCommandBuffer commands =
        graphics_begin_draw(context, regs, call->origin, vertex, host.topology, host.restart);
    if (!commands)
        return false;
    uint32_t offset = REG(regs, GE_INDX_OFFSET);
    if (host.index_buffer)
        vk->CmdBindIndexBuffer(commands, host.index_buffer, host.index_offset, host.index_type);
    do {
        if (host.index_buffer)
            vk->CmdDrawIndexed(commands, host.count, call->instances, 0, (int32_t)offset, 0);
        else
            vk->CmdDraw(commands, host.count, call->instances, offset, 0);
    } while (graphics_draws_again(context, call->origin, vertex));
    graphics_end_draw(context, commands);
    return !context->device->options.export_folder ||
           export_draw(context, vertex, call, &host, offset);
}

static bool draw_primitives(draw_context *context, registers *regs, const draw_call *call) {
    call->origin->shader_count = 0;
    agate_stage stage = stage_last_before_pixels(regs);
    if ((stage != AGATE_STAGE_NGG_VS && stage != AGATE_STAGE_VS) || stage_streams_out(regs))
        return geometry_draw(context, regs, call);
    uint32_t type = REG_FIELD(regs, VGT_PRIMITIVE_TYPE, PRIM_TYPE);
    shape drawn = primitives_shape(type);
    if (!drawn)
        return device_fail(context->device, AGATE_GUEST_FAULT,
                           "VGT_PRIMITIVE_TYPE %u cannot be drawn by a vertex stage alone", type);
    if (!graphics_prepare(context, regs, call->origin, drawn))
        return false;
    program_site *site = vertex_site(context, regs, stage);
    bound_stage vertex;
    if (!site || !bindings_prepare_stage(context, regs, site, call->origin, &vertex))
        return false;
    if (vertex.program->info->host_stage == AGATE_HOST_VERTEX)
        return record(context, regs, call, &vertex);
    if (!bindings_commit(context))
        return false;
    images_end_work(context->device);
    call->origin->shader_count = 0;
    return geometry_draw(context, regs, call);
}

static VkImageAspectFlags copied_aspects(const registers *regs) {
    return (REG_FIELD(regs, DB_RENDER_CONTROL, DEPTH_COPY) ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
           (REG_FIELD(regs, DB_RENDER_CONTROL, STENCIL_COPY) ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

bool draw_runs_shaders(const registers *regs) {
    uint32_t mode = REG_FIELD(regs, CB_COLOR_CONTROL, MODE);
    return !copied_aspects(regs) && (mode == CB_MODE_DISABLE || mode == CB_MODE_NORMAL);
}

bool draw_run(draw_context *context, registers *regs, const draw_call *call) {
    if (!call->count || !call->instances ||
        REG_FIELD(regs, VGT_PRIMITIVE_TYPE, PRIM_TYPE) == PRIM_NONE)
        return true;
    context->stats.draws++;
    if (draw_runs_shaders(regs))
        return passes_draw(context, regs, call, draw_primitives);
    VkImageAspectFlags copied = copied_aspects(regs);
    if (copied)
        return copy_depth(context->device, regs, copied);
    switch (REG_FIELD(regs, CB_COLOR_CONTROL, MODE)) {
    case CB_MODE_RESOLVE: return resolve(context->device, regs);
    case CB_MODE_ELIMINATE_FAST_CLEAR:
    case CB_MODE_DECOMPRESS:
    case CB_MODE_FMASK_DECOMPRESS:
    case CB_MODE_DCC_DECOMPRESS: return decompress(context, regs);
    default:
        return device_fail(context->device, AGATE_GUEST_FAULT,
                           "CB_COLOR_CONTROL.MODE 7 is reserved");
    }
}
