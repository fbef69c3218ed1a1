#include "runtime/state/stages.h"

#include "runtime/core/array.h"

enum {
    VS_STAGE_DOMAIN = 1,
    VS_STAGE_COPY = 2,
    SCRATCH_UNIT_BYTES = 1024,
    COMPUTE_USER_WORDS = 16,
    GRAPHICS_USER_WORDS = 32,
};

/* Where a hardware stage keeps things. A merged stage starts at the address of its first half and
 * takes everything else from its second. */
typedef struct stage_registers {
    uint16_t program;
    uint16_t resources;
    uint16_t user_data;
    uint16_t ring_address;
    uint16_t scratch;
    uint16_t wave32_register;
    uint16_t wave32_field;
} stage_registers;

static const stage_registers *registers_of(agate_stage stage) {
    static const stage_registers compute = {REG_COMPUTE_PGM_LO,
                                            REG_COMPUTE_PGM_RSRC1,
                                            REG_COMPUTE_USER_DATA_0,
                                            0,
                                            REG_COMPUTE_TMPRING_SIZE,
                                            REG_COMPUTE_DISPATCH_INITIATOR,
                                            COMPUTE_DISPATCH_INITIATOR__CS_W32_EN};
    static const stage_registers pixel = {
        REG_SPI_SHADER_PGM_LO_PS, REG_SPI_SHADER_PGM_RSRC1_PS, REG_SPI_SHADER_USER_DATA_PS_0, 0,
        REG_SPI_TMPRING_SIZE,     REG_SPI_PS_IN_CONTROL,       SPI_PS_IN_CONTROL__PS_W32_EN};
    static const stage_registers vertex = {
        REG_SPI_SHADER_PGM_LO_VS, REG_SPI_SHADER_PGM_RSRC1_VS, REG_SPI_SHADER_USER_DATA_VS_0,  0,
        REG_SPI_TMPRING_SIZE,     REG_VGT_SHADER_STAGES_EN,    VGT_SHADER_STAGES_EN__VS_W32_EN};
    static const stage_registers geometry = {
        REG_SPI_SHADER_PGM_LO_ES,       REG_SPI_SHADER_PGM_RSRC1_GS,
        REG_SPI_SHADER_USER_DATA_GS_0,  REG_SPI_SHADER_USER_DATA_ADDR_LO_GS,
        REG_SPI_TMPRING_SIZE,           REG_VGT_SHADER_STAGES_EN,
        VGT_SHADER_STAGES_EN__GS_W32_EN};
    static const stage_registers hull = {
        REG_SPI_SHADER_PGM_LO_LS,       REG_SPI_SHADER_PGM_RSRC1_HS,
        REG_SPI_SHADER_USER_DATA_HS_0,  REG_SPI_SHADER_USER_DATA_ADDR_LO_HS,
        REG_SPI_TMPRING_SIZE,           REG_VGT_SHADER_STAGES_EN,
        VGT_SHADER_STAGES_EN__HS_W32_EN};
    switch (stage) {
    case AGATE_STAGE_CS: return &compute;
    case AGATE_STAGE_PS: return &pixel;
    case AGATE_STAGE_HS: return &hull;
    case AGATE_STAGE_VS:
    case AGATE_STAGE_TES:
    case AGATE_STAGE_GS_COPY: return &vertex;
    default: return &geometry;
    }
}

void stage_decode(const registers *regs, agate_stage stage, stage_setup *setup) {
    const stage_registers *where = registers_of(stage);
    memset(setup, 0, sizeof *setup);
    setup->code_address = registers_address(regs, where->program, where->program + 1);
    agate_shader_state *state = &setup->state;
    state->stage = stage;
    state->wave_size =
        field_get(regs->values[where->wave32_register], where->wave32_field) ? 32 : 64;
    state->pgm_rsrc1 = regs->values[where->resources];
    state->pgm_rsrc2 = regs->values[where->resources + 1];
    if (field_get(state->pgm_rsrc2, COMPUTE_PGM_RSRC2__SCRATCH_EN))
        state->scratch_bytes = field_get(regs->values[where->scratch], SPI_TMPRING_SIZE__WAVESIZE) *
                               SCRATCH_UNIT_BYTES / state->wave_size;
}

void stage_user_data(const registers *regs, agate_stage stage,
                     uint32_t user_data[AGATE_USER_DATA_WORDS]) {
    const stage_registers *where = registers_of(stage);
    /* Copies of a constant size are a few moves. */
    memcpy(user_data, &regs->values[where->user_data], GRAPHICS_USER_WORDS * sizeof *user_data);
    memset(user_data + GRAPHICS_USER_WORDS, 0,
           (AGATE_USER_DATA_WORDS - GRAPHICS_USER_WORDS) * sizeof *user_data);
    if (stage == AGATE_STAGE_CS)
        memset(user_data + COMPUTE_USER_WORDS, 0,
               (GRAPHICS_USER_WORDS - COMPUTE_USER_WORDS) * sizeof *user_data);
    if (!where->ring_address)
        return;
    memcpy(user_data + AGATE_USER_DATA_RING_ADDRESS, &regs->values[where->ring_address],
           2 * sizeof *user_data);
    /* The second half's own PGM_LO and PGM_HI lie just before its resources. */
    uint64_t second_half = registers_address(regs, where->resources - 2u, where->resources - 1u);
    memcpy(user_data + AGATE_USER_DATA_SECOND_HALF, &second_half, sizeof second_half);
}

agate_stage stage_last_before_pixels(const registers *regs) {
    if (!REG_FIELD(regs, VGT_SHADER_STAGES_EN, PRIMGEN_EN)) {
        uint32_t role = REG_FIELD(regs, VGT_SHADER_STAGES_EN, VS_EN);
        return role == VS_STAGE_COPY     ? AGATE_STAGE_GS_COPY
               : role == VS_STAGE_DOMAIN ? AGATE_STAGE_TES
                                         : AGATE_STAGE_VS;
    }
    if (REG_FIELD(regs, VGT_SHADER_STAGES_EN, GS_EN))
        return AGATE_STAGE_NGG_GS;
    return REG_FIELD(regs, VGT_SHADER_STAGES_EN, HS_EN) ? AGATE_STAGE_NGG_TES : AGATE_STAGE_NGG_VS;
}

/* The planes' own equations apply only to a shader that exports no distances. Vulkan clips at both
 * depth planes or at neither, so one that clips alone joins these. */
uint32_t stage_clip_planes(const registers *regs, float planes[STAGE_MAX_CLIP_PLANES][4]) {
    enum {
        USER_PLANES = 0x3F,
        DISTANCE_ENABLES = 0xFFFF
    };
    uint32_t control = REG(regs, PA_CL_CLIP_CNTL);
    if (field_get(control, PA_CL_CLIP_CNTL__CLIP_DISABLE))
        return 0;
    uint32_t count = 0;
    uint32_t enabled = REG(regs, PA_CL_VS_OUT_CNTL) & DISTANCE_ENABLES ? 0 : control & USER_PLANES;
    for (uint32_t i = 0; enabled >> i; i++)
        if (enabled >> i & 1)
            memcpy(planes[count++], &regs->values[REG_PA_CL_UCP_0_X + 4 * i], sizeof *planes);
    bool near = !field_get(control, PA_CL_CLIP_CNTL__ZCLIP_NEAR_DISABLE);
    bool far = !field_get(control, PA_CL_CLIP_CNTL__ZCLIP_FAR_DISABLE);
    bool from_zero = field_get(control, PA_CL_CLIP_CNTL__DX_CLIP_SPACE_DEF);
    if (near != far)
        memcpy(planes[count++], (float[]){0, 0, near ? 1 : -1, near && from_zero ? 0 : 1},
               sizeof *planes);
    return count;
}

bool stage_streams_out(const registers *regs) {
    return REG(regs, VGT_STRMOUT_CONFIG) & 0xF;
}

stage_instances stage_geometry_instances(const registers *regs) {
    if (!REG_FIELD(regs, VGT_SHADER_STAGES_EN, GS_EN))
        return (stage_instances){1, 1, 1};
    bool ngg = REG_FIELD(regs, VGT_SHADER_STAGES_EN, PRIMGEN_EN);
    bool instanced = REG_FIELD(regs, VGT_GS_INSTANCE_CNT, ENABLE);
    uint32_t count =
        instanced ? (uint32_t)max_u64(REG_FIELD(regs, VGT_GS_INSTANCE_CNT, CNT), 1) : 1;
    bool separate = ngg && REG_FIELD(regs, VGT_GS_INSTANCE_CNT, EN_MAX_VERT_OUT_PER_GS_INSTANCE);
    stage_instances result = {count, separate ? 1 : count, separate ? 1 : count};
    /* An NGG thread exports one vertex at most. */
    if (ngg)
        result.threads *= (uint32_t)max_u64(REG_FIELD(regs, VGT_GS_MAX_VERT_OUT, MAX_VERT_OUT), 1);
    return result;
}

static uint32_t primitive_threads(const registers *regs, agate_stage stage) {
    enum {
        TRIANGLE = 3,
        TRIANGLE_WITH_NEIGHBOURS = 6
    };
    if (stage == AGATE_STAGE_HS)
        return (uint32_t)max_u64(REG_FIELD(regs, VGT_LS_HS_CONFIG, HS_NUM_INPUT_CP),
                                 REG_FIELD(regs, VGT_LS_HS_CONFIG, HS_NUM_OUTPUT_CP));
    if (stage == AGATE_STAGE_GS || stage == AGATE_STAGE_NGG_GS)
        return (uint32_t)max_u64(stage_geometry_instances(regs).threads, TRIANGLE_WITH_NEIGHBOURS);
    return TRIANGLE;
}

void stage_decode_geometry(const registers *regs, agate_stage stage, uint32_t primitive_vertices,
                           stage_setup *setup) {
    stage_decode(regs, stage, setup);
    agate_shader_state *state = &setup->state;
    state->vgt_shader_stages_en = REG(regs, VGT_SHADER_STAGES_EN);
    state->vgt_gs_onchip_cntl = REG(regs, VGT_GS_ONCHIP_CNTL);
    if (REG_FIELD(regs, VGT_SHADER_STAGES_EN, HS_EN))
        state->vgt_ls_hs_config = REG(regs, VGT_LS_HS_CONFIG);
    state->pa_cl_vs_out_cntl = REG(regs, PA_CL_VS_OUT_CNTL);
    state->pa_cl_vte_cntl = REG(regs, PA_CL_VTE_CNTL);
    state->primitive_vertices = primitive_vertices;
    state->transform_position = 1;
    state->primitive_threads = primitive_threads(regs, stage);
    state->needs_prepass = stage_streams_out(regs);
    float planes[STAGE_MAX_CLIP_PLANES][4];
    state->clip_planes = stage_clip_planes(regs, planes);
}
