/* Input and output variables: what guest stages and the bridge share. */
#ifndef AGATE_SPIRV_INTERFACE_H
#define AGATE_SPIRV_INTERFACE_H

#include "recompiler/spirv/module.h"

/* Asks for the capability too. */
uint32_t interface_built_in(spirv_module *m, SpvStorageClass storage, uint32_t type,
                            SpvBuiltIn built_in);
uint32_t interface_location(spirv_module *m, SpvStorageClass storage, uint32_t type,
                            uint32_t location);

static inline uint32_t interface_array(spirv_module *m, uint32_t held, uint32_t length) {
    return SPIRV_TYPE(m, SpvOpTypeArray, held, spirv_u32(m, length));
}

#endif
