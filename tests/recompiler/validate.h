/* SPIRV-Tools' validator, as `spirv-val --target-env vulkan1.3` runs it. */
#ifndef AGATE_TESTS_VALIDATE_H
#define AGATE_TESTS_VALIDATE_H

#include "agate/recompiler.h"

/* False, with a message, if the shader's module is not valid. */
bool validate_module(const agate_shader_info *info, char *message, size_t size);

#endif
