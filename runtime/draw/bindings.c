#include "runtime/draw/bindings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/array.h"
#include "runtime/draw/results.h"
#include "runtime/export/export.h"
#include "runtime/image/images.h"
#include "runtime/memory/memory.h"

enum {
    BLOCKS = 2,
    BLOCK_ALIGNMENT = 256, /* The largest that Vulkan lets a uniform buffer ask for. */
    SETS_IN_POOL = 64,
};

_Static_assert(sizeof(agate_shader_block) <= RECORDER_SLACK, "a whole block must fit any offset");

/* Blocks lie in upload buffers, each of which gets one set of dynamic uniform buffers. */
struct block_set {
    VkBuffer buffer;
    VkDescriptorSet set;
};

struct bindings {
    VkDescriptorSetLayout block_layout;
    VkPipelineLayout layout;
    ARRAY(VkDescriptorPool) pools;
    ARRAY(struct block_set) sets;
    size_t last_set;
    uint64_t heap_bound[2]; /* For each bind point, the recorder's `bindings` at the time. */

    size_t uses;
    struct descriptor_table table;
};

struct visit {
    draw_context *context;
    uint32_t *slots;
};

bool bindings_create(draw_context *context) {
    agate_device *device = context->device;
    const struct vulkan *vk = &device->vk;
    struct bindings *self = context->bindings = device_calloc(device, 1, sizeof *self);
    if (!self)
        return false;
    self->heap_bound[0] = self->heap_bound[1] = UINT64_MAX;
    const VkDescriptorSetLayoutBinding blocks[BLOCKS] = {
        {AGATE_BINDING_MAIN_BLOCK, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1,
         VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_VERTEX_BIT, NULL},
        {AGATE_BINDING_PIXEL_BLOCK, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1,
         VK_SHADER_STAGE_FRAGMENT_BIT, NULL}};
    VkDescriptorSetLayoutCreateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = BLOCKS,
        .pBindings = blocks};
    if (!vulkan_check(
            device, vk->CreateDescriptorSetLayout(vk->device, &set_info, NULL, &self->block_layout),
            "creating a descriptor set layout"))
        return false;
    VkDescriptorSetLayout sets[] = {
        [AGATE_SET_HEAP] = images_heap_layout(device), [AGATE_SET_BLOCKS] = self->block_layout};
    VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = COUNT_OF(sets),
                                       .pSetLayouts = sets};
    if (!vulkan_check(device, vk->CreatePipelineLayout(vk->device, &info, NULL, &self->layout),
                      "creating a pipeline layout"))
        return false;
    VULKAN_NAME(device, DESCRIPTOR_SET_LAYOUT, self->block_layout, "shader blocks");
    VULKAN_NAME(device, PIPELINE_LAYOUT, self->layout, "guest pipelines");
    return true;
}

void bindings_destroy(draw_context *context) {
    const struct vulkan *vk = &context->device->vk;
    struct bindings *self = context->bindings;
    if (!self)
        return;
    for (size_t i = 0; i < self->pools.count; i++)
        vk->DestroyDescriptorPool(vk->device, self->pools.items[i], NULL);
    vk->DestroyPipelineLayout(vk->device, self->layout, NULL);
    vk->DestroyDescriptorSetLayout(vk->device, self->block_layout, NULL);
    free(self->pools.items);
    free(self->sets.items);
    free(self);
}

VkPipelineLayout bindings_layout(const draw_context *context) {
    return context->bindings->layout;
}

bool bindings_begin(draw_context *context, uint64_t border_colours) {
    if (context->device->options.export_folder && !export_begin(context->device))
        return false;
    recorder_checkpoint(context->device);
    if (!results_reserve(context))
        return false;
    context->bindings->uses = memory_begin_uses(context->device);
    images_begin_work(context->device, border_colours);
    return true;
}

static void use_range(const struct visit *visit, const agate_resource *resource) {
    agate_device *device = visit->context->device;
    struct gpu_range range;
    if (!results_settle(visit->context, resource->address, resource->size))
        return;
    if (resource->slot == AGATE_NO_SLOT)
        memory_use(device, resource->address, resource->size, resource->written);
    else if (memory_use_located(device, resource->address, resource->size, resource->written,
                                &range))
        memcpy(&visit->slots[resource->slot], &range.address, sizeof range.address);
    else
        device_fail(device, AGATE_GUEST_FAULT,
                    "the %" PRIu64 " bytes at 0x%" PRIx64 " are no longer one mapped range",
                    resource->size, resource->address);
}

static void use_resource(void *context, const agate_resource *resource) {
    const struct visit *visit = context;
    agate_device *device = visit->context->device;
    if (device_failed(device))
        return;
    if (resource->kind == AGATE_RESOURCE_WORD)
        visit->slots[resource->slot] = resource->words[0];
    else if (resource->kind == AGATE_RESOURCE_RANGE)
        use_range(visit, resource);
    else if (resource->kind != AGATE_RESOURCE_ANYWHERE)
        images_bind(device, resource, visit->slots);
    else if (results_settle_anywhere(visit->context))
        memory_use_anywhere(device, resource->written);
}

bool bindings_prepare_stage(draw_context *context, const registers *regs, program_site *site,
                            struct work *work, bound_stage *stage) {
    const stage_setup *setup = programs_setup(site);
    agate_shader_block *block = &stage->block;
    stage_user_data(regs, setup->state.stage, block->user_data);
    struct visit visit = {context, block->slots};
    stage->program = programs_select(context, site, block->user_data, use_resource, &visit);
    if (!stage->program || device_failed(context->device))
        return false;
    block->code_address = setup->code_address;
    block->spilled_lds = 0;
    stage->shader_index = work->shader_count++;
    work->shaders[stage->shader_index] = programs_work_shader(stage->program, setup);
    return true;
}

bool bindings_commit(draw_context *context) {
    if (!images_commit_work(context->device, &context->bindings->table))
        return false;
    memory_commit_uses(context->device, context->bindings->uses);
    return !device_failed(context->device);
}

static bool add_pool(draw_context *context) {
    agate_device *device = context->device;
    VkDescriptorPool *pool = ARRAY_PUSH(device, context->bindings->pools);
    if (!pool)
        return false;
    *pool = VK_NULL_HANDLE;
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, BLOCKS * SETS_IN_POOL};
    VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = SETS_IN_POOL,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &size};
    if (!vulkan_check(device, device->vk.CreateDescriptorPool(device->vk.device, &info, NULL, pool),
                      "creating a descriptor pool"))
        return false;
    VULKAN_NAME(device, DESCRIPTOR_POOL, *pool, "shader blocks");
    return true;
}

static bool add_set(draw_context *context, VkBuffer buffer) {
    agate_device *device = context->device;
    const struct vulkan *vk = &device->vk;
    struct bindings *self = context->bindings;
    if (self->sets.count % SETS_IN_POOL == 0 && !add_pool(context))
        return false;
    struct block_set *entry = ARRAY_PUSH(device, self->sets);
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = self->pools.items[self->pools.count - 1],
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &self->block_layout};
    if (!entry || !vulkan_check(device, vk->AllocateDescriptorSets(vk->device, &info, &entry->set),
                                "allocating a descriptor set"))
        return false;
    entry->buffer = buffer;
    VULKAN_NAME(device, DESCRIPTOR_SET, entry->set, "shader blocks %zu", self->sets.count);
    VkDescriptorBufferInfo block = {buffer, 0, sizeof(agate_shader_block)};
    for (uint32_t binding = 0; binding < BLOCKS; binding++) {
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = entry->set,
                                      .dstBinding = binding,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
                                      .pBufferInfo = &block};
        vk->UpdateDescriptorSets(vk->device, 1, &write, 0, NULL);
    }
    return true;
}

static bool choose_set(draw_context *context, VkBuffer buffer) {
    struct bindings *self = context->bindings;
    if (self->sets.count && self->sets.items[self->last_set].buffer == buffer)
        return true;
    for (self->last_set = 0; self->last_set < self->sets.count; self->last_set++)
        if (self->sets.items[self->last_set].buffer == buffer)
            return true;
    return add_set(context, buffer);
}

static uint32_t block_size(const bound_stage *stage) {
    return stage ? (uint32_t)align_up(stage->program->info->block_bytes, BLOCK_ALIGNMENT) : 0;
}

static void upload_block(draw_context *context, bound_stage *stage, void *to) {
    agate_device *device = context->device;
    agate_shader_block *block = &stage->block;
    memory_fill_block(device, block);
    block->fault_record = work_fault_record(device);
    block->descriptor_table = context->bindings->table.address;
    block->descriptor_mask = context->bindings->table.mask;
    block->gds = context->gds.address;
    block->work_id = work_next_id(device) + stage->shader_index;
    block->zero = 0;
    memcpy(to, block, stage->program->info->block_bytes);
}

bool bindings_bind(draw_context *context, VkPipelineBindPoint point, bound_stage *main,
                   bound_stage *pixel) {
    agate_device *device = context->device;
    struct bindings *self = context->bindings;
    struct gpu_range space;
    if (!recorder_allocate(device, MEMORY_CONSTANT, block_size(main) + block_size(pixel),
                           BLOCK_ALIGNMENT, &space) ||
        !choose_set(context, space.buffer))
        return false;
    uint32_t offsets[BLOCKS] = {(uint32_t)space.offset, (uint32_t)space.offset};
    upload_block(context, main, space.bytes);
    if (pixel) {
        upload_block(context, pixel, (char *)space.bytes + block_size(main));
        offsets[AGATE_BINDING_PIXEL_BLOCK] += block_size(main);
    }
    VkCommandBuffer commands = recorder_current(device);
    const VkDescriptorSet sets[] = {images_heap_set(device), self->sets.items[self->last_set].set};
    uint32_t first = self->heap_bound[point] == device->recorder.bindings ? AGATE_SET_BLOCKS : 0;
    self->heap_bound[point] = device->recorder.bindings;
    device->vk.CmdBindDescriptorSets(commands, point, self->layout, first, COUNT_OF(sets) - first,
                                     sets + first, BLOCKS, offsets);
    return true;
}
