#include "tests/recompiler/validate.h"

#include <spirv-tools/libspirv.h>
#include <stdio.h>

bool validate_module(const agate_shader_info *info, char *message, size_t size) {
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_validator_options options = spvValidatorOptionsCreate();
    spv_const_binary_t binary = {info->spirv, info->spirv_words};
    spv_diagnostic diagnostic = NULL;
    /* Naming every id for a message takes longer than validating. */
    spvValidatorOptionsSetFriendlyNames(options, false);
    bool valid = spvValidateWithOptions(context, options, &binary, &diagnostic) == SPV_SUCCESS;
    if (!valid)
        snprintf(message, size, "invalid SPIR-V: %s", diagnostic ? diagnostic->error : "");
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return valid;
}
