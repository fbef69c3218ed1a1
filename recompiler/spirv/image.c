/* The host's image instructions, and the search of the descriptor table. */
#include "recompiler/spirv/emit.h"
#include "recompiler/spirv/memory.h"

typedef struct image_emitter {
    emitter *e;
    spirv_module *m;
    host_image host;
    const ir_value *args;
    uint32_t image_type;
    uint32_t texel_type;
    uint32_t words[12]; /* The operands of the instruction. */
    uint32_t count;
    uint32_t mask_at; /* Where its image operand mask is, or zero. */
} image_emitter;

static uint32_t signed_type(spirv_module *m, uint32_t components) {
    uint32_t scalar = SPIRV_TYPE(m, SpvOpTypeInt, 32, 1);
    return components == 1 ? scalar : SPIRV_TYPE(m, SpvOpTypeVector, scalar, components);
}

static emit_view texel_view(host_image host) {
    return host.numeric == AGATE_NUMERIC_FLOAT ? EMIT_FLOAT : EMIT_UINT;
}

static uint32_t numeric_type(const image_emitter *im, uint32_t components) {
    return im->host.numeric == AGATE_NUMERIC_SINT
               ? signed_type(im->m, components)
               : emit_type(im->e, ir_vector_type(components), texel_view(im->host));
}

static bool is_multisampled(host_image host) {
    return host.view == AGATE_VIEW_2D_MULTISAMPLE_ARRAY;
}

/* ---- Descriptors ---- */

static uint32_t declare_image_type(const image_emitter *im) {
    host_image host = im->host;
    SpvDim dimension = host.view == AGATE_VIEW_3D           ? SpvDim3D
                       : host.view == AGATE_VIEW_CUBE_ARRAY ? SpvDimCube
                                                            : SpvDim2D;
    if (dimension == SpvDimCube)
        spirv_capability(im->m, SpvCapabilitySampledCubeArray);
    if (host.storage && is_multisampled(host)) {
        spirv_capability(im->m, SpvCapabilityStorageImageMultisample);
        spirv_capability(im->m, SpvCapabilityImageMSArray);
    }
    uint32_t number = numeric_type(im, 1);
    return SPIRV_TYPE(im->m, SpvOpTypeImage, number, dimension, 0, dimension != SpvDim3D,
                      is_multisampled(host), host.storage ? 2 : 1,
                      host.action == IMAGE_ACTION_ATOMIC ? SpvImageFormatR32ui
                                                         : SpvImageFormatUnknown);
}

static uint32_t heap_variable(const image_emitter *im, uint32_t type, uint32_t binding) {
    static const char *const names[] = {"sampled_images", "storage_images", "samplers"};
    spirv_module *m = im->m;
    bool coherent = im->host.flags & IMAGE_COHERENT;
    uint32_t variable = map_get(&im->e->memory->heaps, map_pair(type, coherent));
    if (variable)
        return variable;
    spirv_capability(m, SpvCapabilityRuntimeDescriptorArray);
    variable = spirv_variable(m, SpvStorageClassUniformConstant,
                              SPIRV_TYPE(m, SpvOpTypeRuntimeArray, type), names[binding]);
    SPIRV_DECORATE(m, variable, SpvDecorationDescriptorSet, AGATE_SET_HEAP);
    SPIRV_DECORATE(m, variable, SpvDecorationBinding, binding);
    if (coherent)
        SPIRV_DECORATE(m, variable, SpvDecorationCoherent);
    /* Views of different types may be of one image. */
    if (im->host.storage)
        SPIRV_DECORATE(m, variable, SpvDecorationAliased);
    map_set(&im->e->memory->heaps, m->memory, map_pair(type, coherent), variable);
    return variable;
}

/* An index that is uniform in a wave is still not uniform in Vulkan's sense. */
static uint32_t mark(const image_emitter *im, uint32_t id) {
    if (im->host.non_uniform) {
        spirv_capability(im->m, SpvCapabilityShaderNonUniform);
        spirv_capability(im->m, im->host.storage
                                    ? SpvCapabilityStorageImageArrayNonUniformIndexing
                                    : SpvCapabilitySampledImageArrayNonUniformIndexing);
        SPIRV_DECORATE(im->m, id, SpvDecorationNonUniform);
    }
    return id;
}

static uint32_t heap_pointer(const image_emitter *im, uint32_t type, uint32_t binding,
                             uint32_t argument) {
    uint32_t variable = heap_variable(im, type, binding);
    uint32_t index = emit_use(im->e, im->args[argument], EMIT_UINT);
    if (im->host.non_uniform)
        index = mark(im, SPIRV_VALUE(im->m, SpvOpCopyObject, emit_word_type(im->e), index));
    uint32_t pointer = spirv_pointer_type(im->m, SpvStorageClassUniformConstant, type);
    return mark(im, SPIRV_VALUE(im->m, SpvOpAccessChain, pointer, variable, index));
}

static uint32_t image_pointer(const image_emitter *im) {
    return heap_pointer(im, im->image_type,
                        im->host.storage ? AGATE_BINDING_STORAGE_IMAGES
                                         : AGATE_BINDING_SAMPLED_IMAGES,
                        HOST_IMAGE_INDEX);
}

static uint32_t load_image(const image_emitter *im) {
    return mark(im, SPIRV_VALUE(im->m, SpvOpLoad, im->image_type, image_pointer(im)));
}

static uint32_t load_sampled_image(const image_emitter *im) {
    spirv_module *m = im->m;
    uint32_t image = load_image(im);
    uint32_t type = spirv_type(m, SpvOpTypeSampler, NULL, 0);
    uint32_t pointer = heap_pointer(im, type, AGATE_BINDING_SAMPLERS, HOST_IMAGE_SAMPLER);
    uint32_t sampler = mark(im, SPIRV_VALUE(m, SpvOpLoad, type, pointer));
    uint32_t pair = SPIRV_TYPE(m, SpvOpTypeSampledImage, im->image_type);
    return mark(im, SPIRV_VALUE(m, SpvOpSampledImage, pair, image, sampler));
}

/* ---- Operands ---- */

static void add_word(image_emitter *im, uint32_t word) {
    im->words[im->count++] = word;
}

static void add_argument(image_emitter *im, uint32_t argument, emit_view view) {
    add_word(im, emit_use(im->e, im->args[argument], view));
}

/* They must be added in the order of their bits. */
static void open_operand(image_emitter *im, SpvImageOperandsMask bit) {
    if (!im->mask_at) {
        im->mask_at = im->count;
        add_word(im, 0);
    }
    im->words[im->mask_at] |= bit;
}

static void add_offsets(image_emitter *im) {
    const ir_program *p = im->e->ir;
    const ir_instruction *v = ir_get(p, im->args[HOST_IMAGE_OFFSETS]);
    if (v->op == IR_CONST)
        return;
    uint32_t count = ir_components((ir_type)v->type);
    uint32_t parts[3];
    bool constant = v->op == IR_VECTOR;
    for (uint32_t i = 0; constant && i < count; i++) {
        constant = ir_is(p, v->args[i], IR_CONST);
        parts[i] = spirv_constant(im->m, SpvOpConstant, signed_type(im->m, 1),
                                  SPIRV_WORDS(constant ? (uint32_t)ir_get(p, v->args[i])->imm : 0));
    }
    uint32_t type = signed_type(im->m, count);
    open_operand(im, constant ? SpvImageOperandsConstOffsetMask : SpvImageOperandsOffsetMask);
    if (constant) {
        add_word(im, spirv_constant(im->m, SpvOpConstantComposite, type, parts, count));
        return;
    }
    spirv_capability(im->m, SpvCapabilityImageGatherExtended);
    uint32_t offsets = emit_use(im->e, im->args[HOST_IMAGE_OFFSETS], EMIT_UINT);
    add_word(im, SPIRV_VALUE(im->m, SpvOpBitcast, type, offsets));
}

static void add_lod(image_emitter *im) {
    image_lod lod = (image_lod)im->host.lod;
    if (lod == LOD_GRADIENTS) {
        open_operand(im, SpvImageOperandsGradMask);
        add_argument(im, HOST_IMAGE_GRADIENT_X, EMIT_FLOAT);
        add_argument(im, HOST_IMAGE_GRADIENT_Y, EMIT_FLOAT);
    } else if (lod != LOD_IMPLICIT) {
        open_operand(im, lod == LOD_BIASED ? SpvImageOperandsBiasMask : SpvImageOperandsLodMask);
        add_argument(im, HOST_IMAGE_LOD, EMIT_FLOAT);
    }
}

static uint32_t finish(const image_emitter *im, SpvOp op, uint32_t type) {
    return spirv_value(im->m, op, type, im->words, im->count);
}

/* ---- Instructions; each returns four components ---- */

static uint32_t emit_filtered(image_emitter *im) {
    spirv_module *m = im->m;
    host_image host = im->host;
    bool compares = host.flags & IMAGE_COMPARES;
    add_word(im, load_sampled_image(im));
    add_argument(im, HOST_IMAGE_COORDINATES, EMIT_FLOAT);
    if (host.action == IMAGE_ACTION_QUERY_LOD) {
        spirv_capability(m, SpvCapabilityImageQuery);
        uint32_t pair = emit_type(im->e, IR_V2, EMIT_FLOAT);
        uint32_t lods = finish(im, SpvOpImageQueryLod, pair);
        uint32_t zeros = spirv_constant(m, SpvOpConstantNull, pair, NULL, 0);
        return SPIRV_VALUE(m, SpvOpCompositeConstruct, im->texel_type, lods, zeros);
    }
    if (compares)
        add_argument(im, HOST_IMAGE_REFERENCE, EMIT_FLOAT);
    if (host.action == IMAGE_ACTION_GATHER) {
        if (!compares)
            add_word(im, spirv_u32(m, host.operation));
        add_offsets(im);
        return finish(im, compares ? SpvOpImageDrefGather : SpvOpImageGather, im->texel_type);
    }
    add_lod(im);
    add_offsets(im);
    if (host.flags & IMAGE_CLAMPS_LOD) {
        if (im->e->compilation->options.host.lacks_min_lod)
            compilation_fail(im->e->compilation, AGATE_RECOMPILE_UNSUPPORTED, im->e->origin,
                             "a sample that clamps its level needs shaderResourceMinLod");
        spirv_capability(m, SpvCapabilityMinLod);
        open_operand(im, SpvImageOperandsMinLodMask);
        add_argument(im, HOST_IMAGE_LOD_CLAMP, EMIT_FLOAT);
    }
    bool implicit = host.lod == LOD_IMPLICIT || host.lod == LOD_BIASED;
    if (!compares)
        return finish(im, implicit ? SpvOpImageSampleImplicitLod : SpvOpImageSampleExplicitLod,
                      im->texel_type);
    uint32_t passed =
        finish(im, implicit ? SpvOpImageSampleDrefImplicitLod : SpvOpImageSampleDrefExplicitLod,
               numeric_type(im, 1));
    return SPIRV_VALUE(m, SpvOpCompositeConstruct, im->texel_type, passed, passed, passed, passed);
}

static void add_level_or_sample(image_emitter *im) {
    if (im->host.storage && !is_multisampled(im->host))
        return;
    open_operand(im,
                 is_multisampled(im->host) ? SpvImageOperandsSampleMask : SpvImageOperandsLodMask);
    add_argument(im, HOST_IMAGE_LOD, EMIT_UINT);
}

static uint32_t emit_texel_load(image_emitter *im) {
    add_word(im, load_image(im));
    add_argument(im, HOST_IMAGE_COORDINATES, EMIT_UINT);
    add_level_or_sample(im);
    if (im->host.storage)
        spirv_capability(im->m, SpvCapabilityStorageImageReadWithoutFormat);
    return finish(im, im->host.storage ? SpvOpImageRead : SpvOpImageFetch, im->texel_type);
}

static void emit_texel_store(image_emitter *im) {
    uint32_t texel = emit_use(im->e, im->args[HOST_IMAGE_DATA], texel_view(im->host));
    if (im->host.numeric == AGATE_NUMERIC_SINT)
        texel = SPIRV_VALUE(im->m, SpvOpBitcast, im->texel_type, texel);
    add_word(im, load_image(im));
    add_argument(im, HOST_IMAGE_COORDINATES, EMIT_UINT);
    add_word(im, texel);
    add_level_or_sample(im);
    spirv_capability(im->m, SpvCapabilityStorageImageWriteWithoutFormat);
    spirv_add(im->m, SPIRV_CODE, SpvOpImageWrite, im->words, im->count);
}

static uint32_t emit_texel_atomic(image_emitter *im) {
    uint32_t word = emit_word_type(im->e);
    add_word(im, image_pointer(im));
    add_argument(im, HOST_IMAGE_COORDINATES, EMIT_UINT);
    add_argument(im, HOST_IMAGE_LOD, EMIT_UINT);
    uint32_t pointer = mark(im, finish(im, SpvOpImageTexelPointer,
                                       spirv_pointer_type(im->m, SpvStorageClassImage, word)));
    uint32_t data[2];
    for (int i = 0; i < 2; i++)
        data[i] = emit_use(im->e, im->args[HOST_IMAGE_DATA + i], EMIT_UINT);
    uint32_t old = emit_atomic(im->e, (atomic_operation)im->host.operation, pointer, SpvScopeDevice,
                               word, 32, data);
    return SPIRV_VALUE(im->m, SpvOpCompositeConstruct, im->texel_type, old, old, old, old);
}

void emit_image(emitter *e, ir_value value) {
    const ir_instruction *v = ir_get(e->ir, value);
    image_emitter im = {.e = e, .m = &e->module, .host = host_image_of(v), .args = v->args};
    bool query = im.host.action == IMAGE_ACTION_QUERY_LOD;
    emit_view view = query ? EMIT_FLOAT : texel_view(im.host);
    uint32_t type = emit_type(e, IR_V4, view);
    im.image_type = declare_image_type(&im);
    im.texel_type = query ? type : numeric_type(&im, 4);
    emit_branch branch = emit_if(e, emit_predicate(e, v->args[HOST_IMAGE_PREDICATE]));
    if (im.host.action == IMAGE_ACTION_STORE) {
        emit_texel_store(&im);
        emit_end_if(e, branch);
        return;
    }
    uint32_t texel = im.host.action == IMAGE_ACTION_ATOMIC ? emit_texel_atomic(&im)
                     : im.host.action == IMAGE_ACTION_LOAD ? emit_texel_load(&im)
                                                           : emit_filtered(&im);
    if (im.texel_type != type)
        texel = SPIRV_VALUE(im.m, SpvOpBitcast, type, texel);
    emit_define(e, value, view, emit_end_if_value(e, branch, type, texel));
}

/* ---- The descriptor table ---- */

void emit_descriptor_search(emitter *e, ir_value value) {
    enum {
        ENTRY_QUADS = sizeof(agate_descriptor_entry) / 16
    };
    spirv_module *m = &e->module;
    const ir_value *args = ir_get(e->ir, value)->args;
    uint32_t word = emit_word_type(e);
    uint32_t truth = emit_type(e, IR_BOOL, EMIT_UINT);
    uint32_t given[10]; /* The key, the hash and the words. */
    for (int i = 0; i < 10; i++)
        given[i] = emit_use(e, args[i], EMIT_UINT);
    uint32_t table = emit_block_u64(e, offsetof(agate_shader_block, descriptor_table));
    uint32_t mask = emit_block_word(e, offsetof(agate_shader_block, descriptor_mask));

    uint32_t before = m->label;
    uint32_t loop = spirv_id(m);
    uint32_t merge = spirv_id(m);
    uint32_t next = spirv_id(m);
    SPIRV_DO(m, SpvOpBranch, loop);
    spirv_label(m, loop);
    e->loop_depth++;
    uint32_t place = SPIRV_VALUE(m, SpvOpPhi, word, given[1], before, next, loop);
    SPIRV_DO(m, SpvOpIAdd, word, next, place, spirv_u32(m, 1));
    uint32_t first = SPIRV_VALUE(m, SpvOpBitwiseAnd, word, place, mask);
    first = SPIRV_VALUE(m, SpvOpIMul, word, first, spirv_u32(m, ENTRY_QUADS));
    uint32_t quads[ENTRY_QUADS];
    for (uint32_t i = 0; i < ENTRY_QUADS; i++)
        quads[i] = emit_table_load(e, table, ELEMENT_QUAD,
                                   SPIRV_VALUE(m, SpvOpIAdd, word, first, spirv_u32(m, i)));
    uint32_t key = SPIRV_VALUE(m, SpvOpCompositeExtract, word, quads[2], 0);
    uint32_t index = SPIRV_VALUE(m, SpvOpCompositeExtract, word, quads[2], 1);
    uint32_t found = SPIRV_VALUE(m, SpvOpIEqual, truth, key, given[0]);
    for (size_t i = 0; i < 2; i++) {
        uint32_t wanted = spirv_value(m, SpvOpCompositeConstruct, emit_type(e, IR_V4, EMIT_UINT),
                                      given + 2 + 4 * i, 4);
        uint32_t equal =
            SPIRV_VALUE(m, SpvOpIEqual, SPIRV_TYPE(m, SpvOpTypeVector, truth, 4), quads[i], wanted);
        found =
            SPIRV_VALUE(m, SpvOpLogicalAnd, truth, found, SPIRV_VALUE(m, SpvOpAll, truth, equal));
    }
    uint32_t is_free = SPIRV_VALUE(m, SpvOpIEqual, truth, key, spirv_u32(m, 0));
    uint32_t done = SPIRV_VALUE(m, SpvOpLogicalOr, truth, found, is_free);
    index = SPIRV_VALUE(m, SpvOpSelect, word, found, index, spirv_u32(m, UINT32_MAX));
    SPIRV_DO(m, SpvOpLoopMerge, merge, loop, SpvLoopControlMaskNone);
    SPIRV_DO(m, SpvOpBranchConditional, done, merge, loop);
    spirv_label(m, merge);
    e->loop_depth--;
    emit_define(e, value, EMIT_UINT, index);
}
