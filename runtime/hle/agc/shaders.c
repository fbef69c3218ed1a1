#include "shaders.h"

#include <string.h>

#define HEADER_MAGIC 0x34333231u
#define INTERPOLANT_COUNT 32u

_Static_assert(sizeof(shader_header) == 0x60 && sizeof(shader_specials) == 0x30,
               "the guest's layouts");

/* Bits of VGT_SHADER_STAGES_EN. */
enum {
    STAGES_HULL = 1 << 2,
    STAGES_GEOMETRY = 1 << 5,
    STAGES_HULL_WAVE32 = 1 << 21,
    STAGES_GEOMETRY_WAVE32 = 1 << 22,
};

/* ---- Creating ---- */

static void make_absolute(void *field) {
    uint64_t value;
    memcpy(&value, field, sizeof value);
    if (value)
        value += to_address(field);
    memcpy(field, &value, sizeof value);
}

/* The first from `start` on, or NULL. */
static register_record *find_sh(const shader_header *shader, const register_record *start,
                                uint32_t offset) {
    for (size_t i = start ? (size_t)(start - shader->sh) : 0; shader->sh && i < shader->sh_count;
         i++)
        if (shader->sh[i].offset == offset)
            return &shader->sh[i];
    return NULL;
}

/* Zero for the types that have no address of their own. */
static uint32_t address_register(shader_type type) {
    switch (type) {
    case SHADER_COMPUTE: return SH_OFFSET(COMPUTE_PGM_LO);
    case SHADER_PIXEL: return SH_OFFSET(SPI_SHADER_PGM_LO_PS);
    case SHADER_GEOMETRY: return SH_OFFSET(SPI_SHADER_PGM_LO_ES);
    case SHADER_HULL: return SH_OFFSET(SPI_SHADER_PGM_LO_LS);
    case SHADER_GEOMETRY_BACK: return SH_OFFSET(SPI_SHADER_PGM_LO_GS);
    case SHADER_HULL_BACK: return SH_OFFSET(SPI_SHADER_PGM_LO_HS);
    default: return 0;
    }
}

/* With `adds`, what the register pair holds is the entry point's offset in the code. */
static int store_address(const shader_header *shader, uint64_t code, bool adds) {
    uint32_t offset = address_register(shader->type);
    if (!offset)
        return 0;
    register_record *low = find_sh(shader, NULL, offset), *high = find_sh(shader, NULL, offset + 1);
    if (!low || !high)
        return AGC_BAD_PROGRAM;
    if (adds)
        code += (uint64_t)low->value << 8 | (uint64_t)(high->value & 0xFF) << 40;
    low->value = (uint32_t)(code >> 8);
    high->value = (high->value & ~0xFFu) | bits_of(code, 40, 8);
    return 0;
}

int sceAgcCreateShader(shader_header **shader, shader_header *header, uint64_t code) {
    if (!shader || !header || !code)
        return AGC_BAD_ARGUMENT;
    if (header->magic != HEADER_MAGIC || header->type > SHADER_FETCH || code % 256)
        return AGC_BAD_PROGRAM;
    void *fields[] = {&header->user_data, &header->cx,     &header->sh,
                      &header->specials,  &header->inputs, &header->outputs};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        make_absolute(fields[i]);
    for (size_t i = 0; header->user_data && i < COUNT_OF(header->user_data->tables); i++)
        make_absolute(&header->user_data->tables[i]);
    header->code = code;
    int result = store_address(header, code, true);
    if (result == 0)
        *shader = header;
    return result;
}

/* ---- Fusing: the front half of a merged stage runs first, and jumps to the back half ---- */

typedef struct merged_stage {
    shader_type front, back, fused;
    uint32_t wave32;
    uint32_t checksum, resources1, resources2;
    uint32_t larger1[2], larger2[2]; /* Fields of those two that take the larger of the halves. */
    uint32_t front2;                 /* Bits of the second that are the front's. */
} merged_stage;

static const merged_stage merged_stages[] = {
    {.front = SHADER_GEOMETRY_FRONT,
     .back = SHADER_GEOMETRY_BACK,
     .fused = SHADER_GEOMETRY,
     .wave32 = STAGES_GEOMETRY_WAVE32,
     .checksum = 0x80,
     .resources1 = SH_OFFSET(SPI_SHADER_PGM_RSRC1_GS),
     .resources2 = SH_OFFSET(SPI_SHADER_PGM_RSRC2_GS),
     .larger1 = {0x3F, 3u << 29},       /* VGPRS, GS_VGPR_COMP_CNT */
     .larger2 = {0xFu << 28, 3u << 16}, /* SHARED_VGPR_CNT, ES_VGPR_COMP_CNT */
     .front2 = 0x0804003E},             /* USER_SGPR and its top bit, OC_LDS_EN */
    {.front = SHADER_HULL_FRONT,
     .back = SHADER_HULL_BACK,
     .fused = SHADER_HULL,
     .wave32 = STAGES_HULL_WAVE32,
     .checksum = 0x100,
     .resources1 = SH_OFFSET(SPI_SHADER_PGM_RSRC1_HS),
     .resources2 = SH_OFFSET(SPI_SHADER_PGM_RSRC2_HS),
     .larger1 = {0x3F, 3u << 28}, /* VGPRS, LS_VGPR_COMP_CNT */
     .larger2 = {0xFu << 28},
     .front2 = 0x0800003E},
};

/* NULL if the halves do not belong together. */
static const merged_stage *stage_of(const shader_header *front, const shader_header *back) {
    for (size_t i = 0; front && back && i < COUNT_OF(merged_stages); i++) {
        const merged_stage *stage = &merged_stages[i];
        if (front->type != stage->front || back->type != stage->back)
            continue;
        bool waves_differ =
            front->specials && back->specials &&
            (front->specials->stages.value ^ back->specials->stages.value) & stage->wave32;
        return waves_differ ? NULL : stage;
    }
    return NULL;
}

int sceAgcGetFusedShaderSize_0080(size_and_alignment *scratch, const shader_header *front,
                                  const shader_header *back) {
    if (!stage_of(front, back))
        return AGC_BAD_HALVES;
    *scratch = (size_and_alignment){back->sh_count * sizeof *back->sh, _Alignof(register_record)};
    return 0;
}

int sceAgcFuseShaderHalves_0200(shader_header *fused, const shader_header *front,
                                const shader_header *back, register_record *scratch) {
    const merged_stage *stage = stage_of(front, back);
    if (!stage || !back->sh)
        return AGC_BAD_HALVES;
    *fused = *back;
    fused->type = (uint8_t)stage->fused;
    fused->user_data = NULL;
    if (scratch)
        fused->sh = memcpy(scratch, back->sh, back->sh_count * sizeof *scratch);
    register_record *to = find_sh(fused, NULL, stage->checksum);
    for (const register_record *from = find_sh(front, NULL, stage->checksum); from && to;
         from = find_sh(front, from + 1, stage->checksum)) {
        to->value = from->value;
        to = find_sh(fused, to + 1, stage->checksum);
    }
    return store_address(fused, front->code, false);
}

static void merge_register(const shader_header *fused, const shader_header *front, uint32_t offset,
                           const uint32_t larger[2], uint32_t from_front) {
    register_record *to = find_sh(fused, NULL, offset);
    const register_record *from = find_sh(front, NULL, offset);
    if (!to || !from)
        return;
    for (int i = 0; i < 2; i++)
        if ((from->value & larger[i]) > (to->value & larger[i]))
            from_front |= larger[i];
    to->value = (to->value & ~from_front) | (from->value & from_front);
}

/* This form also merges the halves' register counts, and takes the front's user data. */
int sceAgcFuseShaderHalves(shader_header *fused, const shader_header *front,
                           const shader_header *back, register_record *scratch) {
    const merged_stage *stage = stage_of(front, back);
    int result = sceAgcFuseShaderHalves_0200(fused, front, back, scratch);
    if (result != 0)
        return result;
    merge_register(fused, front, stage->resources1, stage->larger1, 0);
    merge_register(fused, front, stage->resources2, stage->larger2, stage->front2);
    fused->user_data = front->user_data;
    return 0;
}

/* ---- Linking ---- */

/* A semantic has its id in bits 7:0, its slot in 15:8, and its two defaults in 29:28 and 31:30. */
enum {
    SEMANTIC_LOW_HALF = 1 << 20,
    SEMANTIC_HIGH_HALF = 1 << 21,
    SEMANTIC_FLAT = 1 << 22,
    SEMANTIC_CUSTOM = 1 << 24,
};

/* Bits of SPI_PS_INPUT_CNTL. */
enum {
    INPUT_USE_DEFAULT = 1 << 5,
    INPUT_FLAT = 1 << 10,
    INPUT_HALVES = 1 << 19,
    INPUT_USE_HIGH_DEFAULT = 1 << 20,
};

static const uint32_t *find_output(const shader_header *geometry, uint32_t input) {
    for (uint32_t i = 0; geometry && geometry->outputs && i < geometry->output_count; i++)
        if ((uint8_t)geometry->outputs[i] == (uint8_t)input)
            return &geometry->outputs[i];
    return NULL;
}

static uint32_t input_control(uint32_t input, const uint32_t *output) {
    uint32_t control = bits_at(input >> 28, 8, 2);
    if (output)
        control |=
            bits_of(*output, 8, 5) | (input & (SEMANTIC_FLAT | SEMANTIC_CUSTOM) ? INPUT_FLAT : 0);
    if (!(input & (SEMANTIC_LOW_HALF | SEMANTIC_HIGH_HALF)))
        return control | (!output || input & SEMANTIC_CUSTOM ? INPUT_USE_DEFAULT : 0);
    uint32_t shared = output ? input & *output : 0;
    return control | INPUT_HALVES | bits_at(input >> 30, 21, 2) | bits_at(input >> 20, 24, 2) |
           (shared & SEMANTIC_LOW_HALF ? 0 : INPUT_USE_DEFAULT) |
           (shared & SEMANTIC_HIGH_HALF ? 0 : INPUT_USE_HIGH_DEFAULT);
}

int sceAgcCreateInterpolantMapping(register_record *cx, const shader_header *geometry,
                                   const shader_header *pixel) {
    if (!cx)
        return AGC_BAD_ARGUMENT;
    for (uint32_t i = 0; i < INTERPOLANT_COUNT; i++) {
        cx[i] = (register_record){CX_OFFSET(SPI_PS_INPUT_CNTL_0) + i, i};
        if (pixel && pixel->inputs && i < pixel->input_count)
            cx[i].value = input_control(pixel->inputs[i], find_output(geometry, pixel->inputs[i]));
    }
    return 0;
}

/* The value of VGT_GS_OUT_PRIM_TYPE for primitives that no shader reshapes. */
static uint32_t output_primitive(uint32_t primitive) {
    switch (primitive) {
    case PRIM_POINT_LIST: return 0;
    case PRIM_LINE_LIST:
    case PRIM_LINE_STRIP:
    case PRIM_LINE_LIST_ADJACENCY:
    case PRIM_LINE_STRIP_ADJACENCY:
    case PRIM_LINE_LOOP: return 1;
    case PRIM_RECTANGLE_2D: return 3;
    case PRIM_RECTANGLE_LIST: return 4;
    default: return 2;
    }
}

int sceAgcCreatePrimState(register_record *cx, register_record *uc, const shader_header *hull,
                          const shader_header *geometry, uint32_t primitive) {
    if (!geometry || !geometry->specials || (hull && !hull->specials))
        return AGC_BAD_ARGUMENT;
    const shader_specials *last = geometry->specials, *first = hull ? hull->specials : last;
    if (cx) {
        uint32_t stages = last->stages.value | first->stages.value;
        cx[0] = (register_record){CX_OFFSET(VGT_SHADER_STAGES_EN), stages};
        cx[1] = (register_record){CX_OFFSET(VGT_GS_OUT_PRIM_TYPE), output_primitive(primitive)};
        if (stages & STAGES_GEOMETRY || hull)
            cx[1].value = (stages & STAGES_GEOMETRY ? last : first)->output_primitive.value;
    }
    if (uc) {
        uc[0] = last->ge_cntl;
        uc[1] = first->user_vgprs;
        uc[2] = (register_record){UC_OFFSET(VGT_PRIMITIVE_TYPE), primitive};
    }
    return 0;
}

int sceAgcUpdatePrimState(register_record *cx, register_record *uc, uint32_t primitive) {
    if (cx && !(cx[0].value & (STAGES_GEOMETRY | STAGES_HULL)))
        cx[1].value = (cx[1].value & ~7u) | output_primitive(primitive);
    if (uc)
        uc[2].value = (uc[2].value & ~0x1Fu) | primitive;
    return 0;
}

int sceAgcLinkShaders(register_record *cx, register_record *uc, const shader_header *hull,
                      const shader_header *geometry, const shader_header *pixel,
                      uint32_t primitive) {
    int result = sceAgcCreateInterpolantMapping(cx, geometry, pixel);
    return result ? result
                  : sceAgcCreatePrimState(cx + INTERPOLANT_COUNT, uc, hull, geometry, primitive);
}
