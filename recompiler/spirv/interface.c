#include "recompiler/spirv/interface.h"

#include "recompiler/spirv/emit.h"
#include "recompiler/stages/linkage.h"

enum {
    DEPTH_BEFORE_SHADER = 1 << 12 /* In DB_SHADER_CONTROL. */
};

struct interface_variables {
    uint32_t inputs[IR_IN_COUNT / 4];
    uint32_t varyings[AGATE_MAX_VARYINGS];
    uint32_t outputs[IR_OUT_COUNT / 4];
    uint32_t routing;
};

typedef enum shape {
    SHAPE_WORD,
    SHAPE_TRUTH,
    SHAPE_WORD_ARRAY,
    SHAPE_WORDS_3,
    SHAPE_FLOAT,
    SHAPE_FLOATS_2,
    SHAPE_FLOATS_4,
} shape;

typedef struct built_in_row {
    SpvBuiltIn name;
    shape shape;
} built_in_row;

static const built_in_row inputs[IR_IN_COUNT / 4] = {
    [IR_IN_GROUP_ID / 4] = {SpvBuiltInWorkgroupId, SHAPE_WORDS_3},
    [IR_IN_GROUP_COUNT / 4] = {SpvBuiltInNumWorkgroups, SHAPE_WORDS_3},
    [IR_IN_SUBGROUP_ID / 4] = {SpvBuiltInSubgroupId, SHAPE_WORD},
    [IR_IN_SUBGROUP_LANE / 4] = {SpvBuiltInSubgroupLocalInvocationId, SHAPE_WORD},
    [IR_IN_VERTEX_INDEX / 4] = {SpvBuiltInVertexIndex, SHAPE_WORD},
    [IR_IN_INSTANCE_INDEX / 4] = {SpvBuiltInInstanceIndex, SHAPE_WORD},
    [IR_IN_FRAG_COORD / 4] = {SpvBuiltInFragCoord, SHAPE_FLOATS_4},
    [IR_IN_FRONT_FACING / 4] = {SpvBuiltInFrontFacing, SHAPE_TRUTH},
    [IR_IN_HELPER / 4] = {SpvBuiltInHelperInvocation, SHAPE_TRUTH},
    [IR_IN_SAMPLE_ID / 4] = {SpvBuiltInSampleId, SHAPE_WORD},
    [IR_IN_SAMPLE_MASK / 4] = {SpvBuiltInSampleMask, SHAPE_WORD_ARRAY},
    [IR_IN_POINT_COORD / 4] = {SpvBuiltInPointCoord, SHAPE_FLOATS_2},
    [IR_IN_PRIMITIVE_ID / 4] = {SpvBuiltInPrimitiveId, SHAPE_WORD},
    [IR_IN_LAYER / 4] = {SpvBuiltInLayer, SHAPE_WORD},
};

static const built_in_row outputs[IR_OUT_CLIP_DISTANCE / 4] = {
    [IR_OUT_POSITION / 4] = {SpvBuiltInPosition, SHAPE_FLOATS_4},
    [IR_OUT_POINT_SIZE / 4] = {SpvBuiltInPointSize, SHAPE_FLOAT},
    [IR_OUT_LAYER / 4] = {SpvBuiltInLayer, SHAPE_WORD},
    [IR_OUT_VIEWPORT / 4] = {SpvBuiltInViewportIndex, SHAPE_WORD},
    [IR_OUT_DEPTH / 4] = {SpvBuiltInFragDepth, SHAPE_FLOAT},
    [IR_OUT_STENCIL / 4] = {SpvBuiltInFragStencilRefEXT, SHAPE_WORD},
    [IR_OUT_SAMPLE_MASK / 4] = {SpvBuiltInSampleMask, SHAPE_WORD_ARRAY},
};

static void enable_built_in(spirv_module *m, SpvBuiltIn built_in) {
    switch (built_in) {
    case SpvBuiltInSubgroupId:
    case SpvBuiltInSubgroupLocalInvocationId:
        spirv_capability(m, SpvCapabilityGroupNonUniform);
        break;
    case SpvBuiltInSampleId: spirv_capability(m, SpvCapabilitySampleRateShading); break;
    case SpvBuiltInPrimitiveId: spirv_capability(m, SpvCapabilityGeometry); break;
    case SpvBuiltInLayer: spirv_capability(m, SpvCapabilityShaderLayer); break;
    case SpvBuiltInViewportIndex: spirv_capability(m, SpvCapabilityShaderViewportIndex); break;
    case SpvBuiltInClipDistance: spirv_capability(m, SpvCapabilityClipDistance); break;
    case SpvBuiltInCullDistance: spirv_capability(m, SpvCapabilityCullDistance); break;
    case SpvBuiltInFragStencilRefEXT:
        spirv_capability(m, SpvCapabilityStencilExportEXT);
        spirv_extension(m, "SPV_EXT_shader_stencil_export");
        break;
    default: break;
    }
}

uint32_t interface_built_in(spirv_module *m, SpvStorageClass storage, uint32_t type,
                            SpvBuiltIn built_in) {
    uint32_t id = spirv_variable(m, storage, type, NULL);
    SPIRV_DECORATE(m, id, SpvDecorationBuiltIn, built_in);
    enable_built_in(m, built_in);
    return id;
}

uint32_t interface_location(spirv_module *m, SpvStorageClass storage, uint32_t type,
                            uint32_t location) {
    uint32_t id = spirv_variable(m, storage, type, NULL);
    SPIRV_DECORATE(m, id, SpvDecorationLocation, location);
    return id;
}

static uint32_t component_type(emitter *e, shape s) {
    return emit_type(e, s == SHAPE_TRUTH ? IR_BOOL : IR_B32,
                     s >= SHAPE_FLOAT ? EMIT_FLOAT : EMIT_UINT);
}

static uint32_t whole_type(emitter *e, shape s) {
    switch (s) {
    case SHAPE_WORD_ARRAY: return interface_array(&e->module, emit_word_type(e), 1);
    case SHAPE_WORDS_3: return emit_type(e, IR_V3, EMIT_UINT);
    case SHAPE_FLOATS_2: return emit_type(e, IR_V2, EMIT_FLOAT);
    case SHAPE_FLOATS_4: return emit_type(e, IR_V4, EMIT_FLOAT);
    default: return component_type(e, s);
    }
}

static uint32_t pointer_into(emitter *e, SpvStorageClass storage, uint32_t type, uint32_t variable,
                             uint32_t index) {
    uint32_t pointer = spirv_pointer_type(&e->module, storage, type);
    return SPIRV_VALUE(&e->module, SpvOpAccessChain, pointer, variable,
                       spirv_u32(&e->module, index));
}

static uint32_t component_pointer(emitter *e, SpvStorageClass storage, shape s, uint32_t variable,
                                  uint32_t index) {
    return s == SHAPE_WORD || s == SHAPE_TRUTH || s == SHAPE_FLOAT
               ? variable
               : pointer_into(e, storage, component_type(e, s), variable, index);
}

/* ---- Inputs ---- */

uint32_t emit_input(emitter *e, ir_input input) {
    spirv_module *m = &e->module;
    built_in_row row = inputs[input / 4];
    uint32_t *variable = &e->interface->inputs[input / 4];
    if (!*variable) {
        *variable = interface_built_in(m, SpvStorageClassInput, whole_type(e, row.shape), row.name);
        if (e->host_stage == AGATE_HOST_FRAGMENT && row.shape == SHAPE_WORD) {
            SPIRV_DECORATE(m, *variable, SpvDecorationFlat);
        }
        e->compilation->shader->info.per_sample |= input == IR_IN_SAMPLE_ID;
        e->compilation->shader->info.linkage.layer |= input == IR_IN_LAYER;
    }
    uint32_t pointer = component_pointer(e, SpvStorageClassInput, row.shape, *variable, input % 4);
    uint32_t id = SPIRV_VALUE(m, SpvOpLoad, component_type(e, row.shape), pointer);
    uint32_t word = emit_word_type(e);
    if (row.shape == SHAPE_TRUTH) {
        uint32_t one = spirv_u32(m, 1);
        return SPIRV_VALUE(m, SpvOpSelect, word, id, one, spirv_u32(m, 0));
    }
    return row.shape >= SHAPE_FLOAT ? SPIRV_VALUE(m, SpvOpBitcast, word, id) : id;
}

static void declare_varying(emitter *e, uint32_t location, unsigned mode) {
    spirv_module *m = &e->module;
    uint32_t id =
        interface_location(m, SpvStorageClassInput, whole_type(e, SHAPE_FLOATS_4), location);
    e->interface->varyings[location] = id;
    if (mode >= LINK_FLAT) {
        SPIRV_DECORATE(m, id, SpvDecorationFlat);
        return;
    }
    if (mode >= LINK_LINEAR) {
        SPIRV_DECORATE(m, id, SpvDecorationNoPerspective);
    }
    if (mode % LINK_LINEAR == LINK_CENTROID) {
        SPIRV_DECORATE(m, id, SpvDecorationCentroid);
    } else if (mode % LINK_LINEAR == LINK_SAMPLE) {
        SPIRV_DECORATE(m, id, SpvDecorationSample);
        spirv_capability(m, SpvCapabilitySampleRateShading);
        e->compilation->shader->info.per_sample = true;
    }
}

uint32_t emit_varying(emitter *e, uint32_t place) {
    uint32_t pointer = component_pointer(e, SpvStorageClassInput, SHAPE_FLOATS_4,
                                         e->interface->varyings[place / 4], place % 4);
    return SPIRV_VALUE(&e->module, SpvOpLoad, component_type(e, SHAPE_FLOAT), pointer);
}

/* ---- Outputs ---- */

static agate_numeric numeric_at(const emitter *e, uint32_t location) {
    for (uint32_t i = 0; i < AGATE_MAX_TARGETS && e->host_stage == AGATE_HOST_FRAGMENT; i++) {
        const agate_target *target = &e->compilation->options.state.targets[i];
        if (target->bound && target->location == location) {
            return (agate_numeric)target->numeric;
        }
    }
    return AGATE_NUMERIC_FLOAT;
}

static uint32_t numeric_type(emitter *e, agate_numeric numeric) {
    return numeric == AGATE_NUMERIC_SINT
               ? SPIRV_TYPE(&e->module, SpvOpTypeInt, 32, 1)
               : emit_type(e, IR_B32, numeric == AGATE_NUMERIC_UINT ? EMIT_UINT : EMIT_FLOAT);
}

/* `row` is a location, or the second source. */
static uint32_t location_variable(emitter *e, uint32_t row) {
    spirv_module *m = &e->module;
    uint32_t *variable = &e->interface->outputs[row];
    if (!*variable) {
        uint32_t location = row % AGATE_MAX_VARYINGS;
        uint32_t type = SPIRV_TYPE(m, SpvOpTypeVector, numeric_type(e, numeric_at(e, location)), 4);
        *variable = interface_location(m, SpvStorageClassOutput, type, location);
        if (row != location) {
            SPIRV_DECORATE(m, *variable, SpvDecorationIndex, 1);
        }
    }
    return *variable;
}

static void store_at_location(emitter *e, ir_output output, ir_value value) {
    agate_numeric numeric = numeric_at(e, output / 4 % AGATE_MAX_VARYINGS);
    uint32_t type = numeric_type(e, numeric);
    uint32_t id = emit_use(e, value, numeric == AGATE_NUMERIC_FLOAT ? EMIT_FLOAT : EMIT_UINT);
    if (numeric == AGATE_NUMERIC_SINT) {
        id = SPIRV_VALUE(&e->module, SpvOpBitcast, type, id);
    }
    uint32_t variable = location_variable(e, output / 4);
    SPIRV_DO(&e->module, SpvOpStore,
             pointer_into(e, SpvStorageClassOutput, type, variable, output % 4), id);
}

static uint32_t built_in_variable(emitter *e, ir_output output) {
    spirv_module *m = &e->module;
    built_in_row row = outputs[output / 4];
    uint32_t *variable = &e->interface->outputs[output / 4];
    if (!*variable) {
        *variable =
            interface_built_in(m, SpvStorageClassOutput, whole_type(e, row.shape), row.name);
        if (output == IR_OUT_DEPTH) {
            SPIRV_MODE(m, SpvExecutionModeDepthReplacing);
        } else if (output == IR_OUT_STENCIL) {
            SPIRV_MODE(m, SpvExecutionModeStencilRefReplacingEXT);
        }
    }
    return *variable;
}

/* A geometry stage cannot read the layer or the viewport, so the bridge finds them in the two words
 * of the location after the linkage's last. */
static void copy_for_bridge(emitter *e, ir_output output, ir_value value) {
    uint32_t location = e->compilation->options.state.linkage.count;
    uint32_t *variable = &e->interface->routing;
    if (location == AGATE_MAX_VARYINGS) {
        return;
    }
    if (!*variable) {
        *variable = interface_location(&e->module, SpvStorageClassOutput,
                                       emit_type(e, IR_V2, EMIT_UINT), location);
    }
    uint32_t pointer = pointer_into(e, SpvStorageClassOutput, emit_word_type(e), *variable,
                                    output == IR_OUT_VIEWPORT);
    SPIRV_DO(&e->module, SpvOpStore, pointer, emit_use(e, value, EMIT_UINT));
}

void emit_output(emitter *e, ir_output output, ir_value value) {
    if (output < IR_OUT_POSITION) {
        store_at_location(e, output, value);
        return;
    }
    if (output == IR_OUT_LAYER || output == IR_OUT_VIEWPORT) {
        copy_for_bridge(e, output, value);
    }
    shape s = SHAPE_FLOATS_4;
    uint32_t index = output % 4;
    uint32_t variable;
    if (output >= IR_OUT_CLIP_DISTANCE) {
        uint32_t first =
            output >= IR_OUT_CULL_DISTANCE ? IR_OUT_CULL_DISTANCE : IR_OUT_CLIP_DISTANCE;
        variable = e->interface->outputs[first / 4];
        index = output - first;
    } else {
        variable = built_in_variable(e, output);
        s = outputs[output / 4].shape;
    }
    uint32_t id = emit_use(e, value, s >= SHAPE_FLOAT ? EMIT_FLOAT : EMIT_UINT);
    SPIRV_DO(&e->module, SpvOpStore,
             component_pointer(e, SpvStorageClassOutput, s, variable, index), id);
}

/* ---- What must be there whether or not it is used ---- */

static void declare_distances(emitter *e, ir_output first, SpvBuiltIn name, uint32_t count) {
    if (count) {
        uint32_t type = interface_array(&e->module, component_type(e, SHAPE_FLOAT), count);
        e->interface->outputs[first / 4] =
            interface_built_in(&e->module, SpvStorageClassOutput, type, name);
    }
}

static void declare_vertex_outputs(emitter *e) {
    const agate_linkage *linkage = &e->compilation->options.state.linkage;
    const agate_vertex_outputs *written = &e->compilation->shader->info.outputs;
    /* Passes that draw the same vertices twice test their depths for equality. */
    SPIRV_DECORATE(&e->module, built_in_variable(e, IR_OUT_POSITION), SpvDecorationInvariant);
    declare_distances(e, IR_OUT_CLIP_DISTANCE, SpvBuiltInClipDistance, written->clip_distances);
    declare_distances(e, IR_OUT_CULL_DISTANCE, SpvBuiltInCullDistance, written->cull_distances);
    for (uint32_t i = 0; i < linkage->count; i++) {
        if (linkage->parameter[i] != LINK_BARYCENTRICS) {
            location_variable(e, i);
        }
    }
}

void emit_interface(emitter *e, uint32_t invocations) {
    spirv_module *m = &e->module;
    const agate_linkage *linkage = &e->compilation->shader->info.linkage;
    e->interface = ARENA_ARRAY(m->memory, struct interface_variables, 1);
    if (e->host_stage == AGATE_HOST_COMPUTE) {
        SPIRV_MODE(m, SpvExecutionModeLocalSize, invocations, 1, 1);
    } else if (e->host_stage == AGATE_HOST_VERTEX) {
        declare_vertex_outputs(e);
    } else {
        SPIRV_MODE(m, SpvExecutionModeOriginUpperLeft);
        if (e->compilation->options.state.db_shader_control & DEPTH_BEFORE_SHADER) {
            SPIRV_MODE(m, SpvExecutionModeEarlyFragmentTests);
        }
        for (uint32_t i = 0; i < linkage->count; i++) {
            declare_varying(e, i, linkage->mode[i]);
        }
    }
}
