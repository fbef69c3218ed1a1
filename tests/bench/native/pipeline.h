/* A workload's pipeline, with the bindings of shaders/common.glsl. */
#ifndef AGATE_BENCH_PIPELINE_H
#define AGATE_BENCH_PIPELINE_H

#include "gpu.h"
#include "workloads.h"

#define PICTURE_FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define DEPTH_FORMAT VK_FORMAT_D32_SFLOAT

enum binding {
    BINDING_SOURCE,
    BINDING_RESULT,
    BINDING_TEXTURE,
    BINDING_PICTURE,
    BINDING_COUNT
};

struct pipeline {
    VkPipelineBindPoint point;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkDescriptorSet set;
};

struct pipeline pipeline_create(const struct gpu *gpu, const struct workload *workload,
                                uint32_t side);

/* One of `buffer` and `image` is NULL. */
void pipeline_set(const struct gpu *gpu, const struct pipeline *pipeline, enum binding binding,
                  const VkDescriptorBufferInfo *buffer, const VkDescriptorImageInfo *image);

#endif
