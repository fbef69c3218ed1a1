#include "pipeline.h"

static const VkDescriptorType types[BINDING_COUNT] = {
    [BINDING_SOURCE] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    [BINDING_RESULT] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    [BINDING_TEXTURE] = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    [BINDING_PICTURE] = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
};

static void create_layout_and_set(VkDevice device, struct pipeline *made) {
    VkDescriptorSetLayoutBinding bindings[BINDING_COUNT];
    VkDescriptorPoolSize sizes[BINDING_COUNT];
    for (uint32_t i = 0; i < BINDING_COUNT; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){i, types[i], 1, VK_SHADER_STAGE_ALL, NULL};
        sizes[i] = (VkDescriptorPoolSize){types[i], 1};
    }
    const VkDescriptorSetLayoutCreateInfo set_layout_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = BINDING_COUNT,
        .pBindings = bindings};
    VkDescriptorSetLayout set_layout;
    CHECK(vkCreateDescriptorSetLayout(device, &set_layout_info, NULL, &set_layout));

    const VkDescriptorPoolCreateInfo pool_info = {.sType =
                                                      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                  .maxSets = 1,
                                                  .poolSizeCount = BINDING_COUNT,
                                                  .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo set_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &set_layout};
    CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &set_info.descriptorPool));
    CHECK(vkAllocateDescriptorSets(device, &set_info, &made->set));

    const VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, sizeof(uint32_t)}};
    CHECK(vkCreatePipelineLayout(device, &info, NULL, &made->layout));
}

static VkPipelineShaderStageCreateInfo stage(VkDevice device, VkShaderStageFlagBits kind,
                                             struct code code) {
    const VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = code.bytes,
                                           .pCode = code.words};
    VkPipelineShaderStageCreateInfo made = {.sType =
                                                VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                            .stage = kind,
                                            .pName = "main"};
    CHECK(vkCreateShaderModule(device, &info, NULL, &made.module));
    return made;
}

static void create_graphics(VkDevice device, const struct workload *workload, uint32_t side,
                            struct pipeline *made) {
    static const VkVertexInputAttributeDescription attributes[] = {
        {0, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(struct vertex, position)},
        {1, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(struct vertex, normal)},
        {2, 0, VK_FORMAT_R32G32_SFLOAT, offsetof(struct vertex, coordinate)},
    };
    const VkPipelineShaderStageCreateInfo stages[] = {
        stage(device, VK_SHADER_STAGE_VERTEX_BIT, workload->shaders[0]),
        stage(device, VK_SHADER_STAGE_FRAGMENT_BIT, workload->shaders[1])};
    const VkPipelineRenderingCreateInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &(VkFormat){PICTURE_FORMAT},
        .depthAttachmentFormat = workload->mesh ? DEPTH_FORMAT : VK_FORMAT_UNDEFINED};
    const VkPipelineVertexInputStateCreateInfo input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = workload->mesh,
        .pVertexBindingDescriptions =
            &(VkVertexInputBindingDescription){.stride = sizeof(struct vertex)},
        .vertexAttributeDescriptionCount = workload->mesh ? 3 : 0,
        .pVertexAttributeDescriptions = attributes};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &(VkViewport){0, 0, (float)side, (float)side, 0, 1},
        .scissorCount = 1,
        .pScissors = &(VkRect2D){.extent = {side, side}}};
    const VkPipelineRasterizationStateCreateInfo raster = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo multisample = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = 1};
    const VkPipelineDepthStencilStateCreateInfo depth = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = workload->mesh,
        .depthWriteEnable = workload->mesh,
        .depthCompareOp = VK_COMPARE_OP_LESS};
    const VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xF}};
    const VkGraphicsPipelineCreateInfo info = {.sType =
                                                   VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                               .pNext = &rendering,
                                               .stageCount = 2,
                                               .pStages = stages,
                                               .pVertexInputState = &input,
                                               .pInputAssemblyState = &assembly,
                                               .pViewportState = &viewport,
                                               .pRasterizationState = &raster,
                                               .pMultisampleState = &multisample,
                                               .pDepthStencilState = &depth,
                                               .pColorBlendState = &blend,
                                               .layout = made->layout};
    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &made->pipeline));
}

struct pipeline pipeline_create(const struct gpu *gpu, const struct workload *workload,
                                uint32_t side) {
    struct pipeline made = {.point = VK_PIPELINE_BIND_POINT_GRAPHICS};
    create_layout_and_set(gpu->device, &made);
    if (workload->shaders[1].words != NULL) {
        create_graphics(gpu->device, workload, side, &made);
        return made;
    }
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = stage(gpu->device, VK_SHADER_STAGE_COMPUTE_BIT, workload->shaders[0]),
        .layout = made.layout};
    made.point = VK_PIPELINE_BIND_POINT_COMPUTE;
    CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &made.pipeline));
    return made;
}

void pipeline_set(const struct gpu *gpu, const struct pipeline *pipeline, enum binding binding,
                  const VkDescriptorBufferInfo *buffer, const VkDescriptorImageInfo *image) {
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = pipeline->set,
                                        .dstBinding = binding,
                                        .descriptorCount = 1,
                                        .descriptorType = types[binding],
                                        .pImageInfo = image,
                                        .pBufferInfo = buffer};
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
}
