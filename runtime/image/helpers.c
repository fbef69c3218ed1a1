#include "runtime/image/helpers.h"

#include <stdlib.h>

#include "runtime/image/cache.h"

/* Generated from shaders/ at build time. */
#include "copy_samples_spirv.h"
#include "copy_texels_spirv.h"
#include "cover_spirv.h"
#include "fetch_bits_spirv.h"
#include "fetch_float_spirv.h"
#include "find_clears_spirv.h"
#include "paint_colour_spirv.h"
#include "paint_depth_spirv.h"
#include "paint_stencil_spirv.h"
#include "resolve_bits_spirv.h"
#include "resolve_float_spirv.h"
#include "tile_spirv.h"
#include "untile_spirv.h"

enum {
    PUSH_BYTES = 128
};

_Static_assert(sizeof(struct tile_push) <= PUSH_BYTES, "Vulkan promises no more push constants");

struct helper_shader {
    const char *name;
    const uint32_t *code;
    size_t size;
    VkExtent2D group;
};

#define SHADER(name) #name, name##_spirv, sizeof name##_spirv

static const struct helper_shader cover_shader = {SHADER(cover), {0}};
static const struct helper_shader shaders[HELPER_COUNT] = {
    [HELPER_UNTILE] = {SHADER(untile), {32, 4}},
    [HELPER_TILE] = {SHADER(tile), {32, 4}},
    [HELPER_FETCH_FLOAT] = {SHADER(fetch_float), {32, 4}},
    [HELPER_FETCH_BITS] = {SHADER(fetch_bits), {32, 4}},
    [HELPER_FIND_CLEARS] = {SHADER(find_clears), {1, 1}},
    [HELPER_COPY_TEXELS] = {SHADER(copy_texels), {0}},
    [HELPER_COPY_SAMPLES] = {SHADER(copy_samples), {0}},
    [HELPER_PAINT_COLOUR] = {SHADER(paint_colour), {0}},
    [HELPER_PAINT_DEPTH] = {SHADER(paint_depth), {0}},
    [HELPER_PAINT_STENCIL] = {SHADER(paint_stencil), {0}},
    [HELPER_RESOLVE_FLOAT] = {SHADER(resolve_float), {0}},
    [HELPER_RESOLVE_BITS] = {SHADER(resolve_bits), {0}},
};

bool helpers_create(agate_device *device, struct helpers *helpers, VkDescriptorSetLayout heap) {
    const struct vulkan *vk = &device->vk;
    const VkPushConstantRange push = {.stageFlags = VK_SHADER_STAGE_ALL, .size = PUSH_BYTES};
    const VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &heap,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &push,
    };
    if (!vulkan_check(device, vk->CreatePipelineLayout(vk->device, &info, NULL, &helpers->layout),
                      "creating the image shaders' layout"))
        return false;
    VULKAN_NAME(device, PIPELINE_LAYOUT, helpers->layout, "image shaders");
    return true;
}

void helpers_destroy(agate_device *device, struct helpers *helpers) {
    const struct vulkan *vk = &device->vk;
    if (!device->abandoned) {
        for (size_t i = 0; i < helpers->pipelines.count; i++)
            vk->DestroyPipeline(vk->device, helpers->pipelines.items[i].pipeline, NULL);
        vk->DestroyPipelineLayout(vk->device, helpers->layout, NULL);
    }
    free(helpers->pipelines.items);
}

static bool create_stage(agate_device *device, const struct helper_shader *shader,
                         VkShaderStageFlagBits kind, VkPipelineShaderStageCreateInfo *stage) {
    const struct vulkan *vk = &device->vk;
    const VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = shader->size,
        .pCode = shader->code,
    };
    *stage = (VkPipelineShaderStageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = kind,
        .pName = "main",
    };
    if (!vulkan_check(device, vk->CreateShaderModule(vk->device, &info, NULL, &stage->module),
                      "creating an image shader"))
        return false;
    VULKAN_NAME(device, SHADER_MODULE, stage->module, "%s", shader->name);
    return true;
}

static bool create_compute(agate_device *device, struct helper_pipeline *made) {
    const struct vulkan *vk = &device->vk;
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .layout = device->images->helpers.layout,
    };
    if (!create_stage(device, &shaders[made->helper], VK_SHADER_STAGE_COMPUTE_BIT, &info.stage))
        return false;
    const VkResult result =
        vk->CreateComputePipelines(vk->device, VK_NULL_HANDLE, 1, &info, NULL, &made->pipeline);
    vk->DestroyShaderModule(vk->device, info.stage.module, NULL);
    return vulkan_check(device, result, "creating an image shader's pipeline");
}

static VkResult link_graphics(agate_device *device, const VkPipelineShaderStageCreateInfo stages[2],
                              struct helper_pipeline *made) {
    const bool depth = made->helper == HELPER_PAINT_DEPTH;
    const bool stencil = made->helper == HELPER_PAINT_STENCIL;
    const uint32_t colours = !depth && !stencil;
    const VkStencilOpState replace = {.passOp = VK_STENCIL_OP_REPLACE,
                                      .compareOp = VK_COMPARE_OP_ALWAYS};
    static const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                                             VK_DYNAMIC_STATE_STENCIL_REFERENCE,
                                             VK_DYNAMIC_STATE_STENCIL_WRITE_MASK};
    const VkPipelineRenderingCreateInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
        .colorAttachmentCount = colours,
        .pColorAttachmentFormats = &made->format,
        .depthAttachmentFormat = depth ? made->format : VK_FORMAT_UNDEFINED,
        .stencilAttachmentFormat = stencil ? made->format : VK_FORMAT_UNDEFINED,
    };
    const VkPipelineVertexInputStateCreateInfo vertex_input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .scissorCount = 1};
    const VkPipelineRasterizationStateCreateInfo raster = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo multisample = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = made->samples};
    const VkPipelineDepthStencilStateCreateInfo depth_stencil = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = depth,
        .depthWriteEnable = depth,
        .depthCompareOp = VK_COMPARE_OP_ALWAYS,
        .stencilTestEnable = stencil,
        .front = replace,
        .back = replace};
    const VkPipelineColorBlendAttachmentState overwrite = {.colorWriteMask = 0xF};
    const VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = colours,
        .pAttachments = &overwrite};
    const VkPipelineDynamicStateCreateInfo dynamic_state = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
        .dynamicStateCount = stencil ? 4 : 2,
        .pDynamicStates = dynamic};
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &rendering,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &vertex_input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &raster,
        .pMultisampleState = &multisample,
        .pDepthStencilState = &depth_stencil,
        .pColorBlendState = &blend,
        .pDynamicState = &dynamic_state,
        .layout = device->images->helpers.layout,
    };
    return device->vk.CreateGraphicsPipelines(device->vk.device, VK_NULL_HANDLE, 1, &info, NULL,
                                              &made->pipeline);
}

static bool create_graphics(agate_device *device, struct helper_pipeline *made) {
    VkPipelineShaderStageCreateInfo stages[2] = {0};
    const bool linked =
        create_stage(device, &cover_shader, VK_SHADER_STAGE_VERTEX_BIT, &stages[0]) &&
        create_stage(device, &shaders[made->helper], VK_SHADER_STAGE_FRAGMENT_BIT, &stages[1]) &&
        vulkan_check(device, link_graphics(device, stages, made),
                     "creating an image shader's pipeline");
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        device->vk.DestroyShaderModule(device->vk.device, stages[i].module, NULL);
    return linked;
}

static VkPipeline find_pipeline(agate_device *device, struct helper_pipeline wanted) {
    struct helpers *helpers = &device->images->helpers;
    for (size_t i = 0; i < helpers->pipelines.count; i++) {
        const struct helper_pipeline *known = &helpers->pipelines.items[i];
        if (known->helper == wanted.helper && known->format == wanted.format &&
            known->samples == wanted.samples)
            return known->pipeline;
    }
    struct helper_pipeline *made = ARRAY_PUSH(device, helpers->pipelines);
    if (made == NULL)
        return VK_NULL_HANDLE;
    *made = wanted;
    if (!(made->format == VK_FORMAT_UNDEFINED ? create_compute : create_graphics)(device, made))
        return VK_NULL_HANDLE;
    VULKAN_NAME(device, PIPELINE, made->pipeline, "%s", shaders[made->helper].name);
    return made->pipeline;
}

static VkCommandBuffer bind(agate_device *device, VkPipelineBindPoint point,
                            struct helper_pipeline wanted) {
    const struct image_cache *cache = device->images;
    VkPipeline pipeline = find_pipeline(device, wanted);
    if (pipeline == VK_NULL_HANDLE)
        return VK_NULL_HANDLE;
    VkCommandBuffer commands = recorder_helper_commands(device);
    device->vk.CmdBindPipeline(commands, point, pipeline);
    device->vk.CmdBindDescriptorSets(commands, point, cache->helpers.layout, AGATE_SET_HEAP, 1,
                                     &cache->heap.set, 0, NULL);
    return commands;
}

uint64_t guest_page_directory(const agate_device *device) {
    agate_shader_block block;
    memory_fill_block(device, &block);
    return block.page_directory;
}

void helper_push(agate_device *device, const void *push, uint32_t push_size) {
    device->vk.CmdPushConstants(recorder_current(device), device->images->helpers.layout,
                                VK_SHADER_STAGE_ALL, 0, push_size, push);
}

bool helper_dispatch(agate_device *device, enum helper helper, const void *push, uint32_t push_size,
                     VkExtent3D threads) {
    VkCommandBuffer commands =
        bind(device, VK_PIPELINE_BIND_POINT_COMPUTE, (struct helper_pipeline){.helper = helper});
    if (commands == VK_NULL_HANDLE)
        return false;
    const VkExtent2D group = shaders[helper].group;
    helper_push(device, push, push_size);
    device->vk.CmdDispatch(commands, (threads.width + group.width - 1) / group.width,
                           (threads.height + group.height - 1) / group.height, threads.depth);
    return true;
}

static VkCommandBuffer begin_rendering(agate_device *device, const struct helper_target *target) {
    const VkRenderingAttachmentInfo attachment = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = target->view,
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
        .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
        .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
    };
    const VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea = target->area,
        .layerCount = target->layers,
        .colorAttachmentCount = target->aspects == VK_IMAGE_ASPECT_COLOR_BIT,
        .pColorAttachments = &attachment,
        .pDepthAttachment = target->aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? &attachment : NULL,
        .pStencilAttachment = target->aspects & VK_IMAGE_ASPECT_STENCIL_BIT ? &attachment : NULL,
    };
    return recorder_begin_rendering(device, &info);
}

VkCommandBuffer helper_begin_drawing(agate_device *device, enum helper helper,
                                     const struct helper_target *target) {
    const struct helper_pipeline wanted = {helper, target->format, target->samples, VK_NULL_HANDLE};
    if (bind(device, VK_PIPELINE_BIND_POINT_GRAPHICS, wanted) == VK_NULL_HANDLE)
        return VK_NULL_HANDLE;
    const VkRect2D *area = &target->area;
    const VkViewport viewport = {
        .x = (float)area->offset.x,
        .y = (float)area->offset.y,
        .width = (float)area->extent.width,
        .height = (float)area->extent.height,
        .maxDepth = 1,
    };
    VkCommandBuffer commands = begin_rendering(device, target);
    device->vk.CmdSetViewport(commands, 0, 1, &viewport);
    device->vk.CmdSetScissor(commands, 0, 1, area);
    return commands;
}
