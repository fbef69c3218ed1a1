/* Forms a stage's groups, runs them, and draws what they exported. */
#include <stdlib.h>
#include <string.h>

#include "runtime/draw/dispatch.h"
#include "runtime/draw/graphics.h"
#include "runtime/geometry/pipeline.h"
#include "runtime/image/images.h"

enum {
    WORD = sizeof(uint32_t),
    WAVE_WORDS = sizeof(agate_wave_launch) / WORD,
    PRIMITIVE_WORDS = 3,
};

void batch_begin(pipeline *p, batch *b, agate_stage stage, uint32_t capacity) {
    stage_decode_geometry(p->regs, stage, (uint32_t)min_u64(p->drawn, 3), &b->setup);
    if (stage != AGATE_STAGE_HS && stage != AGATE_STAGE_GS)
        b->setup.state.linkage = p->linkage;
    b->layout = agate_get_geometry_layout(&b->setup.state, &p->context->device->vk.host);
    uint32_t output_bytes = b->layout.threads * (b->layout.record_words + PRIMITIVE_WORDS) * WORD;
    /* One group's worth is left for record 0. */
    uint64_t room = min_u64(BATCH_LAUNCH_BYTES / WORD / b->layout.launch_words,
                            BATCH_OUTPUT_BYTES / output_bytes - 1);
    b->capacity = (uint32_t)min_u64(capacity, room);
    b->groups = b->primitives = b->vertex_count = 0;
}

/* ---- Groups ---- */

static uint32_t *launch_of(const batch *b, uint32_t group) {
    return b->launches.items + (size_t)group * b->layout.launch_words;
}

bool batch_open(pipeline *p, batch *b, const primitive *first) {
    if (b->primitives)
        return true;
    while (b->launches.capacity < (size_t)(b->groups + 1) * b->layout.launch_words)
        if (!array_grow(p->context->device, &b->launches.items, &b->launches.capacity, WORD))
            return false;
    memset(launch_of(b, b->groups), 0, (size_t)b->layout.launch_words * WORD);
    b->stream = first->stream;
    b->offchip_offset = first->offchip_offset;
    return true;
}

bool batch_suits(const batch *b, const primitive *input) {
    return !b->primitives ||
           (b->stream == input->stream && b->offchip_offset == input->offchip_offset);
}

agate_wave_launch *batch_wave(const batch *b, uint32_t group, uint32_t wave) {
    return (agate_wave_launch *)launch_of(b, group) + wave;
}

uint32_t *batch_vgprs(const batch *b, uint32_t group, uint32_t thread) {
    return launch_of(b, group) + b->layout.waves * WAVE_WORDS + thread * b->layout.launch_vgprs;
}

static uint8_t *recent_slot(batch *b, const vertex *v) {
    uint32_t hash = 0;
    for (size_t i = 0; i < VERTEX_WORDS; i++)
        hash = (hash ^ hash >> 15 ^ v->words[i]) * 0x9E3779B1u;
    return &b->recent[(hash >> 16) % REUSE_SLOTS];
}

bool batch_place(batch *b, const primitive *input, bool reuses, uint32_t limit, uint32_t *threads) {
    uint32_t count = b->vertex_count;
    for (uint32_t i = 0; i < input->count; i++) {
        const vertex *v = &input->vertices[i];
        uint8_t *slot = recent_slot(b, v);
        if (!reuses || *slot >= count || memcmp(&b->vertices[*slot], v, sizeof *v) != 0) {
            if (count == limit)
                return false;
            *slot = (uint8_t)count;
            b->vertices[count++] = *v;
        }
        threads[i] = *slot;
    }
    b->vertex_count = count;
    return true;
}

static uint32_t lanes_of(const batch *b, uint32_t threads, uint32_t wave) {
    uint32_t size = b->setup.state.wave_size;
    return (uint32_t)min_u64(size, max_u64(threads, wave * size) - wave * size);
}

void batch_launch_merged(batch *b, uint32_t first, uint32_t second) {
    for (uint32_t i = 0; i < b->layout.waves; i++)
        batch_wave(b, b->groups, i)->sgprs.merged[1] =
            lanes_of(b, first, i) | lanes_of(b, second, i) << 8;
}

void batch_close(batch *b) {
    b->groups++;
    b->primitives = b->vertex_count = 0;
}

/* ---- Running ---- */

static bool upload(agate_device *device, const uint32_t *words, size_t count,
                   struct gpu_range *space) {
    if (!recorder_allocate(device, MEMORY_UPLOAD, count * WORD, 16, space))
        return false;
    memcpy(space->bytes, words, count * WORD);
    return true;
}

/* The index list follows the records. */
static uint32_t indices_offset(const batch *b) {
    return (b->groups * b->layout.threads + 1) * b->layout.record_words;
}

static uint32_t index_count(const batch *b) {
    return b->groups * b->layout.threads * b->setup.state.primitive_vertices;
}

/* The last batch's draw may still be reading the buffer. */
static bool prepare_outputs(pipeline *p, const batch *b, struct gpu_range *outputs) {
    agate_device *device = p->context->device;
    if (!p->outputs.buffer && !gpu_buffer_create(device, MEMORY_DEVICE, BATCH_OUTPUT_BYTES,
                                                 "pre-pass vertices", &p->outputs))
        return false;
    *outputs = gpu_buffer_at(&p->outputs, 0);
    if (b != &p->merged)
        return true;
    recorder_barrier(device);
    device->vk.CmdFillBuffer(recorder_commands(device), p->outputs.buffer,
                             (VkDeviceSize)indices_offset(b) * WORD,
                             (VkDeviceSize)index_count(b) * WORD, 0);
    return true;
}

static bool read_log(agate_device *device, const void *bytes, size_t size, uint32_t **log) {
    if (!recorder_wait(device, device->recorder.serial))
        return false;
    *log = device_calloc(device, 1, size);
    if (*log)
        memcpy(*log, bytes, size);
    return *log;
}

bool batch_run(pipeline *p, batch *b, uint32_t log_words, uint32_t **log) {
    draw_context *context = p->context;
    agate_device *device = context->device;
    struct work *work = p->call->origin;
    size_t log_bytes = (size_t)b->groups * b->layout.threads * log_words * WORD;
    uint64_t borders = registers_address(p->regs, REG_TA_BC_BASE_ADDR, REG_TA_BC_BASE_ADDR_HI);
    program_site *site = programs_site(context, &b->setup);
    bound_stage stage;
    struct gpu_range launches;
    struct gpu_range outputs = {0};
    work->shader_count = 0;
    if (!site || !bindings_begin(context, borders) ||
        !bindings_prepare_stage(context, p->regs, site, work, &stage) ||
        !upload(device, b->launches.items, (size_t)b->groups * b->layout.launch_words, &launches))
        return false;
    if (log ? !recorder_allocate(device, MEMORY_READBACK, log_bytes, 16, &outputs)
            : b != &p->hull && !prepare_outputs(p, b, &outputs))
        return false;
    memset(&stage.block.stage, 0, sizeof stage.block.stage);
    stage.block.stage.geometry.launches = launches.address;
    stage.block.stage.geometry.outputs = outputs.address;
    stage.block.stage.geometry.indices = indices_offset(b);
    stage.block.stage.geometry.argument = log ? log_words : p->rotates;
    recorder_barrier(device);
    if (!bindings_commit(context) ||
        !dispatch_groups(context, &stage, work, (uint32_t[3]){0}, (uint32_t[]){b->groups, 1, 1}))
        return false;
    images_end_work(device);
    recorder_barrier(device);
    return !log || read_log(device, outputs.bytes, log_bytes, log);
}

bool batch_draw(pipeline *p, const batch *b, const uint32_t *indices, uint32_t count) {
    static const VkPrimitiveTopology lists[] = {VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
                                                VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
                                                VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    if (!p->rasterises)
        return true;
    draw_context *context = p->context;
    const struct vulkan *vk = &context->device->vk;
    struct work *work = p->call->origin;
    work->shader_count = 0;
    struct gpu_range list = gpu_buffer_at(&p->outputs, (VkDeviceSize)indices_offset(b) * WORD);
    bound_stage reader;
    reader.program = programs_record_reader(context, &b->setup.state);
    if (!reader.program || !graphics_prepare(context, p->regs, work, p->drawn) ||
        (indices && !upload(context->device, indices, count, &list)))
        return false;
    reader.shader_index = 0;
    memset(&reader.block, 0, offsetof(agate_shader_block, slots));
    reader.block.stage.geometry.outputs = p->outputs.address;
    VkPrimitiveTopology topology = lists[b->setup.state.primitive_vertices - 1];
    VkCommandBuffer commands =
        graphics_begin_draw(context, p->regs, work, &reader, topology, false);
    if (!commands)
        return false;
    vk->CmdBindIndexBuffer(commands, list.buffer, list.offset, VK_INDEX_TYPE_UINT32);
    do
        vk->CmdDrawIndexed(commands, indices ? count : index_count(b), 1, 0, 0, 0);
    while (graphics_draws_again(context, work, &reader));
    graphics_end_draw(context, commands);
    return true;
}
