#include "runtime/draw/dispatch.h"

#include <inttypes.h>

#include "runtime/core/array.h"
#include "runtime/draw/pipelines.h"
#include "runtime/draw/results.h"
#include "runtime/export/export.h"
#include "runtime/image/images.h"

enum {
    MAX_GROUP_THREADS = 1024,
    SPILLED_LDS_BYTES = 32 << 20,
    MAX_PIECES = 1 << 16,
};

/* The most groups that one Vulkan dispatch may have along each axis. */
static void piece_size(const draw_context *context, const program *p, const uint32_t first[3],
                       const uint32_t end[3], uint32_t size[3]) {
    const uint32_t *limits = context->device->vk.properties.limits.maxComputeWorkGroupCount;
    uint32_t lds = p->info->spilled_lds_bytes;
    uint64_t room = lds ? SPILLED_LDS_BYTES / lds : UINT64_MAX;
    for (size_t i = 0; i < 3; i++) {
        size[i] = (uint32_t)min_u64(min_u64(end[i] - first[i], limits[i]), room);
        room /= size[i];
    }
}

static bool record_piece(draw_context *context, bound_stage *stage, const struct work *work,
                         const uint32_t counts[3]) {
    agate_device *device = context->device;
    /* All groups that spill use the same buffer. */
    if (stage->program->info->spilled_lds_bytes)
        recorder_barrier(device);
    VkCommandBuffer commands = recorder_commands(device);
    if (!bindings_bind(context, VK_PIPELINE_BIND_POINT_COMPUTE, stage, NULL))
        return false;
    device->vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, stage->program->compute);
    work_begin(device, work);
    device->vk.CmdDispatch(commands, counts[0], counts[1], counts[2]);
    work_end(device);
    return true;
}

bool dispatch_groups(draw_context *context, bound_stage *stage, const struct work *work,
                     const uint32_t first[3], const uint32_t end[3]) {
    agate_device *device = context->device;
    bool spills = stage->program->info->spilled_lds_bytes;
    if (!pipelines_compute(context, stage->program) ||
        (spills && !context->spilled_lds.buffer &&
         !gpu_buffer_create(device, MEMORY_DEVICE, SPILLED_LDS_BYTES, "spilled LDS",
                            &context->spilled_lds)))
        return false;
    stage->block.spilled_lds = context->spilled_lds.address;

    uint32_t size[3];
    uint64_t pieces[3];
    piece_size(context, stage->program, first, end, size);
    for (size_t i = 0; i < 3; i++)
        pieces[i] = min_u64((end[i] - first[i] - 1) / size[i] + 1, MAX_PIECES + 1);
    uint64_t total = pieces[0] * pieces[1] * pieces[2];
    if (total > MAX_PIECES)
        return device_fail(device, AGATE_GUEST_FAULT,
                           "%u x %u x %u groups need more than %d host dispatches",
                           end[0] - first[0], end[1] - first[1], end[2] - first[2], MAX_PIECES);
    for (uint64_t piece = 0; piece < total; piece++) {
        uint32_t counts[3];
        for (uint64_t i = 0, rest = piece; i < 3; rest /= pieces[i++]) {
            uint32_t start = first[i] + (uint32_t)(rest % pieces[i]) * size[i];
            stage->block.stage.compute.first_group[i] = start;
            counts[i] = (uint32_t)min_u64(size[i], end[i] - start);
        }
        if (!record_piece(context, stage, work, counts))
            return false;
    }
    /* The work's ranges were noted before the barriers above, and no longer guard its last piece.
     */
    if (spills)
        recorder_barrier(device);
    return true;
}

static void decode_grid(const registers *regs, const uint32_t counts[3], agate_shader_state *state,
                        struct grid *grid) {
    bool from_zero = REG_FIELD(regs, COMPUTE_DISPATCH_INITIATOR, FORCE_START_AT_000);
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t threads = regs->values[REG_COMPUTE_NUM_THREAD_X + i];
        uint32_t full =
            (uint32_t)max_u64(field_get(threads, COMPUTE_NUM_THREAD_X__NUM_THREAD_FULL), 1);
        uint32_t last = field_get(threads, COMPUTE_NUM_THREAD_X__NUM_THREAD_PARTIAL);
        grid->first[i] = from_zero ? 0 : regs->values[REG_COMPUTE_START_X + i];
        grid->end[i] = counts[i];
        if (REG_FIELD(regs, COMPUTE_DISPATCH_INITIATOR, USE_THREAD_DIMENSIONS)) {
            last = counts[i] % full;
            grid->end[i] = counts[i] / full + (last != 0);
        } else if (!REG_FIELD(regs, COMPUTE_DISPATCH_INITIATOR, PARTIAL_TG_EN)) {
            last = 0;
        }
        uint32_t missing = last && last < full ? full - last : 0;
        state->group_size[i] = full;
        state->partial_groups |= missing != 0;
        grid->thread_limit[i] = missing ? grid->end[i] * full - missing : UINT32_MAX;
    }
}

bool dispatch_decode(agate_device *device, const registers *regs, const uint32_t counts[3],
                     stage_setup *setup, struct grid *grid) {
    stage_decode(regs, AGATE_STAGE_CS, setup);
    decode_grid(regs, counts, &setup->state, grid);
    const uint32_t *size = setup->state.group_size;
    return grid_is_empty(grid) || (uint64_t)size[0] * size[1] * size[2] <= MAX_GROUP_THREADS ||
           device_fail(device, AGATE_GUEST_FAULT,
                       "a group of %u x %u x %u threads is over the hardware's limit of %d",
                       size[0], size[1], size[2], MAX_GROUP_THREADS);
}

bool dispatch_run(draw_context *context, registers *regs, struct work *work,
                  const uint32_t counts[3]) {
    agate_device *device = context->device;
    stage_setup setup;
    struct grid grid;
    if (!dispatch_decode(device, regs, counts, &setup, &grid))
        return false;
    if (grid_is_empty(&grid))
        return true;

    program_site *site = programs_site(context, &setup);
    bound_stage stage;
    memset(&stage.block.stage, 0, sizeof stage.block.stage);
    memcpy(stage.block.stage.compute.thread_limit, grid.thread_limit, sizeof grid.thread_limit);
    uint64_t borders = registers_address(regs, REG_TA_CS_BC_BASE_ADDR, REG_TA_CS_BC_BASE_ADDR_HI);
    if (!site || !bindings_begin(context, borders) ||
        !bindings_prepare_stage(context, regs, site, work, &stage) || !bindings_commit(context))
        return false;
    if (device->options.export_folder && !export_dispatch(context, &stage, grid.first, grid.end))
        return false;
    results_begin_queries(context, recorder_commands(device), false);
    bool recorded = dispatch_groups(context, &stage, work, grid.first, grid.end);
    results_end_queries(context, recorder_commands(device));
    images_end_work(device);
    context->stats.dispatches++;
    return recorded;
}
