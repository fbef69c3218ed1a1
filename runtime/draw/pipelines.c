#include "runtime/draw/pipelines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "runtime/core/array.h"
#include "runtime/draw/bindings.h"
#include "runtime/draw/map.h"

struct pipelines {
    struct map made;
    VkPipelineCache cache;
};

static const VkDynamicState dynamic_states[] = {
    VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT,
    VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT,
    VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY,
    VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE,
    VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE,
    VK_DYNAMIC_STATE_CULL_MODE,
    VK_DYNAMIC_STATE_FRONT_FACE,
    VK_DYNAMIC_STATE_LINE_WIDTH,
    VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE,
    VK_DYNAMIC_STATE_DEPTH_BIAS,
    VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE,
    VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE,
    VK_DYNAMIC_STATE_DEPTH_COMPARE_OP,
    VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE,
    VK_DYNAMIC_STATE_DEPTH_BOUNDS,
    VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE,
    VK_DYNAMIC_STATE_STENCIL_OP,
    VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK,
    VK_DYNAMIC_STATE_STENCIL_WRITE_MASK,
    VK_DYNAMIC_STATE_STENCIL_REFERENCE,
    VK_DYNAMIC_STATE_BLEND_CONSTANTS,
};

bool pipelines_create(draw_context *context) {
    agate_device *device = context->device;
    struct pipelines *self = context->pipelines = device_calloc(device, 1, sizeof *self);
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    if (!self ||
        !vulkan_check(device,
                      device->vk.CreatePipelineCache(device->vk.device, &info, NULL, &self->cache),
                      "creating a pipeline cache"))
        return false;
    VULKAN_NAME(device, PIPELINE_CACHE, self->cache, "guest pipelines");
    return true;
}

void pipelines_destroy(draw_context *context) {
    const struct vulkan *vk = &context->device->vk;
    struct pipelines *self = context->pipelines;
    if (!self)
        return;
    for (size_t i = 0; i < self->made.capacity; i++)
        vk->DestroyPipeline(vk->device, self->made.entries[i].value, NULL);
    vk->DestroyPipelineCache(vk->device, self->cache, NULL);
    free(self->made.entries);
    free(self);
}

static bool make_stage(agate_device *device, const program *p,
                       VkPipelineShaderStageCreateInfo *stage) {
    static const struct {
        VkShaderStageFlagBits bit;
        const char *name;
    } kinds[] = {
        [AGATE_HOST_COMPUTE] = {VK_SHADER_STAGE_COMPUTE_BIT, "compute"},
        [AGATE_HOST_VERTEX] = {VK_SHADER_STAGE_VERTEX_BIT, "vertex"},
        [AGATE_HOST_GEOMETRY] = {VK_SHADER_STAGE_GEOMETRY_BIT, "bridge"},
        [AGATE_HOST_FRAGMENT] = {VK_SHADER_STAGE_FRAGMENT_BIT, "pixel"},
    };
    *stage = (VkPipelineShaderStageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = kinds[p->info->host_stage].bit,
        .pName = "main"};
    VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = p->info->spirv_words * sizeof(uint32_t),
                                     .pCode = p->info->spirv};
    if (!vulkan_check(device,
                      device->vk.CreateShaderModule(device->vk.device, &info, NULL, &stage->module),
                      "creating a shader module"))
        return false;
    VULKAN_NAME(device, SHADER_MODULE, stage->module, "%s %016" PRIx64,
                kinds[p->info->host_stage].name, p->info->hash);
    return true;
}

static VkPipeline build_compute(draw_context *context, const program *p) {
    agate_device *device = context->device;
    const struct vulkan *vk = &device->vk;
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .layout = bindings_layout(context)};
    if (!make_stage(device, p, &info.stage))
        return VK_NULL_HANDLE;
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = p->info->subgroup_size};
    if (size.requiredSubgroupSize) {
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
        if (vk->properties13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT)
            info.stage.pNext = &size;
    }
    VkPipeline pipeline = VK_NULL_HANDLE;
    if (vulkan_check(device,
                     vk->CreateComputePipelines(vk->device, context->pipelines->cache, 1, &info,
                                                NULL, &pipeline),
                     "creating a compute pipeline"))
        VULKAN_NAME(device, PIPELINE, pipeline, "compute %016" PRIx64, p->info->hash);
    vk->DestroyShaderModule(vk->device, info.stage.module, NULL);
    return pipeline;
}

struct rasterisation {
    VkPipelineRasterizationStateCreateInfo info;
    VkPipelineRasterizationDepthClipStateCreateInfoEXT clip;
    VkPipelineRasterizationProvokingVertexStateCreateInfoEXT provoking;
    VkPipelineRasterizationLineStateCreateInfoEXT lines;
};

static void describe_rasterisation(const struct vulkan *vk, const raster_state *state,
                                   struct rasterisation *out) {
    const void *next = NULL;
    if (vk->features.depth_clip.depthClipEnable) {
        out->clip = (VkPipelineRasterizationDepthClipStateCreateInfoEXT){
            VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT, next, 0,
            state->depth_clip};
        next = &out->clip;
    }
    if (state->last_vertex_provokes) {
        out->provoking = (VkPipelineRasterizationProvokingVertexStateCreateInfoEXT){
            VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT, next,
            VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT};
        next = &out->provoking;
    }
    if (state->line_mode != VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT) {
        out->lines = (VkPipelineRasterizationLineStateCreateInfoEXT){
            VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT,
            next,
            state->line_mode,
            state->stipple_factor != 0,
            state->stipple_factor,
            (uint16_t)state->stipple_pattern};
        next = &out->lines;
    }
    out->info = (VkPipelineRasterizationStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .pNext = next,
        .depthClampEnable = state->depth_clamp,
        .polygonMode = state->polygon_mode};
}

static VkPipeline link_graphics(draw_context *context, const pipeline_state *state,
                                const VkPipelineShaderStageCreateInfo *stages, uint32_t count) {
    const struct vulkan *vk = &context->device->vk;
    VkPipelineRenderingCreateInfo rendering = {.sType =
                                                   VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               .colorAttachmentCount = state->colour_count,
                                               .pColorAttachmentFormats = state->colour_formats,
                                               .depthAttachmentFormat = state->depth_format,
                                               .stencilAttachmentFormat = state->stencil_format};
    /* Guest shaders fetch their own vertices. */
    VkPipelineVertexInputStateCreateInfo input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = state->topology_class};
    VkPipelineViewportStateCreateInfo viewports = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO};
    struct rasterisation rasterisation;
    describe_rasterisation(vk, &state->raster, &rasterisation);
    VkPipelineMultisampleStateCreateInfo multisample = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = state->samples,
        .sampleShadingEnable = state->raster.shaded_samples > 1,
        .minSampleShading = (float)state->raster.shaded_samples / (float)state->samples,
        .pSampleMask = &state->raster.sample_mask,
        .alphaToCoverageEnable = state->raster.alpha_to_coverage};
    VkPipelineDepthStencilStateCreateInfo depth = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
    VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .logicOpEnable = state->blend.logic_enable,
        .logicOp = state->blend.logic,
        .attachmentCount = state->colour_count,
        .pAttachments = state->blend.targets};
    VkPipelineDynamicStateCreateInfo dynamic = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
        .dynamicStateCount = COUNT_OF(dynamic_states),
        .pDynamicStates = dynamic_states};
    VkGraphicsPipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         .pNext = &rendering,
                                         .stageCount = count,
                                         .pStages = stages,
                                         .pVertexInputState = &input,
                                         .pInputAssemblyState = &assembly,
                                         .pViewportState = &viewports,
                                         .pRasterizationState = &rasterisation.info,
                                         .pMultisampleState = &multisample,
                                         .pDepthStencilState = &depth,
                                         .pColorBlendState = &blend,
                                         .pDynamicState = &dynamic,
                                         .layout = bindings_layout(context)};
    VkPipeline pipeline = VK_NULL_HANDLE;
    vulkan_check(context->device,
                 vk->CreateGraphicsPipelines(vk->device, context->pipelines->cache, 1, &info, NULL,
                                             &pipeline),
                 "creating a graphics pipeline");
    return pipeline;
}

static VkPipeline build_graphics(draw_context *context, const pipeline_state *state,
                                 program *const programs[PIPELINE_STAGES]) {
    agate_device *device = context->device;
    VkPipelineShaderStageCreateInfo stages[PIPELINE_STAGES];
    uint32_t count = 0;
    bool made = true;
    for (size_t i = 0; i < PIPELINE_STAGES && made; i++)
        if (programs[i])
            made = make_stage(device, programs[i], &stages[count++]);
    VkPipeline pipeline = made ? link_graphics(context, state, stages, count) : VK_NULL_HANDLE;
    if (pipeline)
        VULKAN_NAME(device, PIPELINE, pipeline, "vertex %016" PRIx64 ", pixel %016" PRIx64,
                    programs[PIPELINE_VERTEX]->info->hash,
                    programs[PIPELINE_PIXEL] ? programs[PIPELINE_PIXEL]->info->hash : 0);
    while (count)
        device->vk.DestroyShaderModule(device->vk.device, stages[--count].module, NULL);
    return pipeline;
}

static VkPipeline keep(draw_context *context, uint64_t key, VkPipeline pipeline, uint64_t start) {
    agate_device *device = context->device;
    context->stats.pipeline_nanoseconds += clock_nanoseconds() - start;
    context->stats.pipelines++;
    if (pipeline && map_put(device, &context->pipelines->made, key, pipeline))
        return pipeline;
    device->vk.DestroyPipeline(device->vk.device, pipeline, NULL);
    return VK_NULL_HANDLE;
}

bool pipelines_compute(draw_context *context, program *p) {
    if (!p->compute)
        p->compute = map_get(&context->pipelines->made, p->spirv_hash);
    if (!p->compute) {
        uint64_t start = clock_nanoseconds();
        p->compute = keep(context, p->spirv_hash, build_compute(context, p), start);
    }
    return p->compute;
}

VkPipeline pipelines_graphics(draw_context *context, const pipeline_state *state,
                              program *const stages[PIPELINE_STAGES]) {
    uint64_t modules[PIPELINE_STAGES];
    for (size_t i = 0; i < PIPELINE_STAGES; i++)
        modules[i] = stages[i] ? stages[i]->spirv_hash : 0;
    uint64_t key = XXH3_64bits_withSeed(modules, sizeof modules, XXH3_64bits(state, sizeof *state));
    VkPipeline found = map_get(&context->pipelines->made, key);
    if (found)
        return found;
    uint64_t start = clock_nanoseconds();
    return keep(context, key, build_graphics(context, state, stages), start);
}
