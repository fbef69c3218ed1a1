#include "runtime/draw/pipeline_builder.h"

#include <inttypes.h>

#include "runtime/core/array.h"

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

static bool make_stage(agate_device *device, const agate_shader_info *module,
                       VkPipelineShaderStageCreateInfo *stage) {
    device->module_words += module->spirv_words;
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
        .stage = kinds[module->host_stage].bit,
        .pName = "main"};
    VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = module->spirv_words * sizeof(uint32_t),
                                     .pCode = module->spirv};
    if (!vulkan_check(device,
                      device->vk.CreateShaderModule(device->vk.device, &info, NULL, &stage->module),
                      "creating a shader module"))
        return false;
    VULKAN_NAME(device, SHADER_MODULE, stage->module, "%s %016" PRIx64,
                kinds[module->host_stage].name, module->hash);
    return true;
}

static VkPipeline build_compute(const pipeline_builder *builder, const agate_shader_info *module) {
    agate_device *device = builder->device;
    const struct vulkan *vk = &device->vk;
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .layout = builder->layout};
    if (!make_stage(device, module, &info.stage))
        return VK_NULL_HANDLE;
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = module->subgroup_size};
    if (size.requiredSubgroupSize) {
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
        if (vk->properties13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT)
            info.stage.pNext = &size;
    }
    VkPipeline pipeline = VK_NULL_HANDLE;
    if (vulkan_check(
            device,
            vk->CreateComputePipelines(vk->device, builder->cache, 1, &info, NULL, &pipeline),
            "creating a compute pipeline"))
        VULKAN_NAME(device, PIPELINE, pipeline, "compute %016" PRIx64, module->hash);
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

struct sample_places {
    VkPipelineSampleLocationsStateCreateInfoEXT info;
    VkSampleLocationEXT locations[16];
};

static const void *describe_samples(const pipeline_state *state, struct sample_places *out) {
    if (!state->raster.places_samples)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(out->locations); i++) {
        uint8_t place = state->raster.sample_places[i];
        out->locations[i] =
            (VkSampleLocationEXT){(float)(place & 0xF) / 16, (float)(place >> 4) / 16};
    }
    out->info = (VkPipelineSampleLocationsStateCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT,
        .sampleLocationsEnable = VK_TRUE,
        .sampleLocationsInfo = {.sType = VK_STRUCTURE_TYPE_SAMPLE_LOCATIONS_INFO_EXT,
                                .sampleLocationsPerPixel = state->samples,
                                .sampleLocationGridSize = {1, 1},
                                .sampleLocationsCount = state->samples,
                                .pSampleLocations = out->locations}};
    return &out->info;
}

static VkPipeline link_graphics(const pipeline_builder *builder, const pipeline_state *state,
                                const VkPipelineShaderStageCreateInfo *stages, uint32_t count) {
    const struct vulkan *vk = &builder->device->vk;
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
    struct sample_places places;
    VkPipelineMultisampleStateCreateInfo multisample = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .pNext = describe_samples(state, &places),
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
                                         .layout = builder->layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    vulkan_check(builder->device,
                 vk->CreateGraphicsPipelines(vk->device, builder->cache, 1, &info, NULL, &pipeline),
                 "creating a graphics pipeline");
    return pipeline;
}

static VkPipeline build_graphics(const pipeline_builder *builder, const pipeline_state *state,
                                 const agate_shader_info *const modules[PIPELINE_STAGES]) {
    agate_device *device = builder->device;
    VkPipelineShaderStageCreateInfo stages[PIPELINE_STAGES];
    uint32_t count = 0;
    bool made = true;
    for (size_t i = 0; i < PIPELINE_STAGES && made; i++)
        if (modules[i])
            made = make_stage(device, modules[i], &stages[count++]);
    VkPipeline pipeline = made ? link_graphics(builder, state, stages, count) : VK_NULL_HANDLE;
    if (pipeline)
        VULKAN_NAME(device, PIPELINE, pipeline, "vertex %016" PRIx64 ", pixel %016" PRIx64,
                    modules[PIPELINE_VERTEX]->hash,
                    modules[PIPELINE_PIXEL] ? modules[PIPELINE_PIXEL]->hash : 0);
    while (count)
        device->vk.DestroyShaderModule(device->vk.device, stages[--count].module, NULL);
    return pipeline;
}

VkPipeline pipeline_build(const pipeline_builder *builder, const pipeline_state *state,
                          const agate_shader_info *const modules[PIPELINE_STAGES]) {
    return modules[0]->host_stage == AGATE_HOST_COMPUTE ? build_compute(builder, modules[0])
                                                        : build_graphics(builder, state, modules);
}
