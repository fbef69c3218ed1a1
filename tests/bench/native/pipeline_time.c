/* Times the driver's compiler on compute modules that have one uniform block, as Agate's do. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "files.h"
#include "gpu.h"
#include "process.h"

static VkPipelineLayout make_layout(VkDevice device) {
    const VkDescriptorSetLayoutBinding block = {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1,
                                                VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    const VkDescriptorSetLayoutCreateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings = &block};
    VkDescriptorSetLayout set;
    CHECK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set));
    const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = 2,
                                             .pSetLayouts = (VkDescriptorSetLayout[]){set, set}};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(device, &info, NULL, &layout));
    return layout;
}

static double seconds_to_build(const char *path) {
    file_bytes file;
    agate_error error;
    if (file_read(path, 64 << 20, &file, &error))
        die("%s", error.message);
    struct gpu gpu = {0};
    gpu_open(&gpu, NULL);
    const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = file.size,
                                             .pCode = (const void *)file.bytes};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = make_layout(gpu.device)};
    VkPipeline pipeline;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    CHECK(vkCreateShaderModule(gpu.device, &module, NULL, &info.stage.module));
    CHECK(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    clock_gettime(CLOCK_MONOTONIC, &end);
    double seconds =
        (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
    printf("%s on %s: %.3f s\n", path, gpu.properties.deviceName, seconds);
    free(file.bytes);
    return seconds;
}

int main(int count, char **arguments) {
    if (count != 3)
        die("usage: bench_pipeline BASELINE.spv OTHER.spv");
    /* Each driver's own switch, for a cold start. */
    setenv("__GL_SHADER_DISK_CACHE", "0", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    double baseline = seconds_to_build(arguments[1]);
    printf("ratio %.2f\n", seconds_to_build(arguments[2]) / baseline);
    return 0;
}
