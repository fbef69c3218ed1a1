/* Any bytes give a named error or a valid module. The last word also chooses the options. */
#include <spirv-tools/libspirv.h>
#include <string.h>

#include "fuzz.h"
#include "kernels/shader_state.h"

static void validate(const agate_shader_info *info) {
    static spv_context context;
    if (!context)
        context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_diagnostic problem = NULL;
    spv_result_t result = spvValidateBinary(context, info->spirv, info->spirv_words, &problem);
    require(result == SPV_SUCCESS, problem ? problem->error : "the module is valid");
}

static uint32_t take(uint32_t *choices, uint32_t count) {
    uint32_t taken = *choices % count;
    *choices /= count;
    return taken;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size -= size % 4;
    if (size == 0)
        return 0;
    uint32_t choices = data[size - 4] | data[size - 3] << 8;
    code_object object = {.image = memcpy(cli_allocate(size, 1), data, size),
                          .image_size = size,
                          .text = &(code_section){0, size},
                          .text_count = 1};
    shader_request request = {.stage = take(&choices, AGATE_STAGE_COUNT)};
    request.wave_size = 32u << take(&choices, 2);
    agate_recompile_options options = {.guest = code_object_as_guest(&object, 0)};
    options.host.subgroup_size = 64u >> take(&choices, 5);
    options.host.vertex_subgroups = take(&choices, 2);
    options.host.storage_8bit = options.host.int64_atomics = take(&choices, 2);
    options.host.fused_fma = options.host.vary_loop_addresses = take(&choices, 2);
    options.exact = take(&choices, 2);
    options.wide_lanes = take(&choices, 2);
    options.debug_info = take(&choices, 2);
    agate_error error;
    require(!shader_state_make(&request, &object, &options.state, &error), "defaults are valid");

    agate_shader *shader;
    agate_recompile_error problem = {0};
    if (agate_recompile(&options, &shader, &problem) == AGATE_RECOMPILE_OK) {
        validate(agate_shader_get_info(shader));
        agate_shader_free(shader);
    } else {
        require(problem.message[0], "a refusal has a message");
    }
    free(object.image);
    return 0;
}
