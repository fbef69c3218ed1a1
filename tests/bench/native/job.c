#include "job.h"

#include "pipeline.h"

enum {
    MESH_INSTANCES = 4
};

struct builder {
    struct gpu *gpu;
    const struct workload *workload;
    uint32_t side;
    struct layout layout;
    struct pipeline pipeline;
    VkCommandBuffer commands;
    VkBuffer host;
    VkBuffer source;
    VkBuffer result;
    struct gpu_image picture;
    struct gpu_image depth;
};

static bool draws(const struct builder *b) {
    return b->pipeline.point == VK_PIPELINE_BIND_POINT_GRAPHICS;
}

/* Everything before everything, with a change of layout if there is an image. */
static void barrier(const struct builder *b, const struct gpu_image *image, VkImageLayout from,
                    VkImageLayout to) {
    const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkAccessFlags access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, access,
                                    access | VK_ACCESS_HOST_READ_BIT};
    VkImageMemoryBarrier change = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                   .srcAccessMask = access,
                                   .dstAccessMask = access,
                                   .oldLayout = from,
                                   .newLayout = to};
    if (image != NULL) {
        change.image = image->image;
        change.subresourceRange = image->range;
    }
    vkCmdPipelineBarrier(b->commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0,
                         NULL, image != NULL, &change);
}

static void memory_barrier(const struct builder *b) {
    barrier(b, NULL, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_UNDEFINED);
}

static VkImageLayout picture_layout(const struct builder *b) {
    return draws(b) ? VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL : VK_IMAGE_LAYOUT_GENERAL;
}

static VkBufferImageCopy whole_image(const struct builder *b, size_t offset) {
    return (VkBufferImageCopy){.bufferOffset = offset,
                               .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                               .imageExtent = {b->side, b->side, 1}};
}

static void load_texture(const struct builder *b) {
    const struct gpu_image texture =
        gpu_image(b->gpu, b->side, PICTURE_FORMAT,
                  VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    const VkSamplerCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                      .magFilter = VK_FILTER_LINEAR,
                                      .minFilter = VK_FILTER_LINEAR,
                                      .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                      .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};
    VkDescriptorImageInfo descriptor = {.imageView = texture.view,
                                        .imageLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    CHECK(vkCreateSampler(b->gpu->device, &info, NULL, &descriptor.sampler));
    pipeline_set(b->gpu, &b->pipeline, BINDING_TEXTURE, NULL, &descriptor);

    const VkBufferImageCopy region = whole_image(b, b->layout.source);
    barrier(b, &texture, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdCopyBufferToImage(b->commands, b->host, texture.image,
                           VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
    barrier(b, &texture, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, descriptor.imageLayout);
}

static VkBuffer bound_buffer(const struct builder *b, enum binding binding, size_t size) {
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                     VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                                     VK_BUFFER_USAGE_INDEX_BUFFER_BIT;
    const VkDescriptorBufferInfo descriptor = {gpu_buffer(b->gpu, size, usage, NULL), 0, size};
    pipeline_set(b->gpu, &b->pipeline, binding, &descriptor, NULL);
    return descriptor.buffer;
}

static void load(struct builder *b) {
    b->source = bound_buffer(b, BINDING_SOURCE, b->layout.source_bytes);
    vkCmdCopyBuffer(b->commands, b->host, b->source, 1,
                    &(VkBufferCopy){b->layout.source, 0, b->layout.source_bytes});
    if (b->workload->source == CONTENT_PIXELS)
        load_texture(b);
    if (b->workload->result != CONTENT_PIXELS) {
        b->result = bound_buffer(b, BINDING_RESULT, b->layout.result_bytes);
        vkCmdFillBuffer(b->commands, b->result, 0, VK_WHOLE_SIZE, 0);
        return;
    }
    const VkImageUsageFlags usage =
        draws(b) ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : VK_IMAGE_USAGE_STORAGE_BIT;
    b->picture =
        gpu_image(b->gpu, b->side, PICTURE_FORMAT, usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    barrier(b, &b->picture, VK_IMAGE_LAYOUT_UNDEFINED, picture_layout(b));
    if (!draws(b))
        pipeline_set(b->gpu, &b->pipeline, BINDING_PICTURE, NULL,
                     &(VkDescriptorImageInfo){NULL, b->picture.view, picture_layout(b)});
    if (b->workload->mesh) {
        b->depth =
            gpu_image(b->gpu, b->side, DEPTH_FORMAT, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
        barrier(b, &b->depth, VK_IMAGE_LAYOUT_UNDEFINED, picture_layout(b));
    }
}

static void bind(const struct builder *b) {
    const struct pipeline *pipeline = &b->pipeline;
    vkCmdBindPipeline(b->commands, pipeline->point, pipeline->pipeline);
    vkCmdBindDescriptorSets(b->commands, pipeline->point, pipeline->layout, 0, 1, &pipeline->set, 0,
                            NULL);
    vkCmdPushConstants(b->commands, pipeline->layout, VK_SHADER_STAGE_ALL, 0, sizeof b->side,
                       &b->side);
    if (b->workload->mesh) {
        vkCmdBindVertexBuffers(b->commands, 0, 1, &b->source, &(VkDeviceSize){b->layout.vertices});
        vkCmdBindIndexBuffer(b->commands, b->source, b->layout.indices, VK_INDEX_TYPE_UINT32);
    }
}

static void begin_rendering(const struct builder *b, VkAttachmentLoadOp load_op) {
    const VkRenderingAttachmentInfo colour = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                              .imageView = b->picture.view,
                                              .imageLayout = picture_layout(b),
                                              .loadOp = load_op};
    VkRenderingAttachmentInfo depth = colour;
    depth.imageView = b->depth.view;
    depth.clearValue.depthStencil.depth = 1;
    const VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  .renderArea.extent = {b->side, b->side},
                                  .layerCount = 1,
                                  .colorAttachmentCount = 1,
                                  .pColorAttachments = &colour,
                                  .pDepthAttachment = &depth};
    vkCmdBeginRendering(b->commands, &info);
}

static void work(const struct builder *b) {
    if (!draws(b)) {
        const uint32_t groups = b->side / b->workload->group_divisor;
        vkCmdDispatch(b->commands, groups, groups, 1);
        return;
    }
    /* Without this, lavapipe takes the first timestamp again as it starts each tile. */
    vkCmdPipelineBarrier(b->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
    begin_rendering(b, VK_ATTACHMENT_LOAD_OP_LOAD);
    if (b->workload->mesh)
        vkCmdDrawIndexed(b->commands, b->layout.index_count, MESH_INSTANCES, 0, 0, 0);
    else
        vkCmdDraw(b->commands, 3, 1, 0, 0);
    vkCmdEndRendering(b->commands);
}

static void repeat(const struct builder *b) {
    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = 2 * REPETITIONS};
    VkQueryPool clock;
    CHECK(vkCreateQueryPool(b->gpu->device, &info, NULL, &clock));
    vkCmdResetQueryPool(b->commands, clock, 0, info.queryCount);
    bind(b);
    for (uint32_t i = 0; i < REPETITIONS; i++) {
        if (b->workload->mesh) {
            memory_barrier(b);
            begin_rendering(b, VK_ATTACHMENT_LOAD_OP_CLEAR);
            vkCmdEndRendering(b->commands);
        }
        memory_barrier(b);
        vkCmdWriteTimestamp(b->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, 2 * i);
        work(b);
        vkCmdWriteTimestamp(b->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, 2 * i + 1);
    }
    memory_barrier(b);
    vkCmdCopyQueryPoolResults(b->commands, clock, 0, info.queryCount, b->host, 0, sizeof(uint64_t),
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

static void save(const struct builder *b) {
    if (b->workload->result == CONTENT_PIXELS) {
        const VkBufferImageCopy region = whole_image(b, b->layout.result);
        barrier(b, &b->picture, picture_layout(b), VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
        vkCmdCopyImageToBuffer(b->commands, b->picture.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                               b->host, 1, &region);
    } else {
        vkCmdCopyBuffer(b->commands, b->result, b->host, 1,
                        &(VkBufferCopy){0, b->layout.result, b->layout.result_bytes});
    }
    memory_barrier(b);
}

static VkCommandBuffer begin_commands(VkDevice device) {
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkCreateCommandPool(device, &pool, NULL, &info.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

struct job job_create(struct gpu *gpu, const struct workload *workload, uint32_t side) {
    struct builder b = {
        .gpu = gpu,
        .workload = workload,
        .side = side,
        .layout = workload_layout(workload, side),
        .pipeline = pipeline_create(gpu, workload, side),
        .commands = begin_commands(gpu->device),
    };
    void *bytes;
    b.host = gpu_buffer(gpu, b.layout.bytes, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, &bytes);
    load(&b);
    repeat(&b);
    save(&b);
    CHECK(vkEndCommandBuffer(b.commands));
    const VkBufferDeviceAddressInfo host = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                            .buffer = b.host};
    return (struct job){b.commands, bytes, vkGetBufferDeviceAddress(gpu->device, &host)};
}

void job_run(const struct gpu *gpu, const struct job *job) {
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &job->commands};
    CHECK(vkQueueSubmit(gpu->queue, 1, &info, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(gpu->queue));
}
