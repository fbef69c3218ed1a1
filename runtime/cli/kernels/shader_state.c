#include "kernels/shader_state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "agate/registers.h"
#include "options.h"
#include "suggest.h"

enum {
    DEFAULT_RSRC1 = 0x002C0000, /* 16- and 64-bit denormals kept, DX10 clamp. */
    DEFAULT_USER_SGPRS = 16,
    DEFAULT_THREADS = 64,
    DEFAULT_SCRATCH_BYTES = 2048,
    DEFAULT_LDS_GRANULES = 64,
    PERSPECTIVE_CENTER = 2,
    VIEWPORT_TRANSFORM = 0x43F,
    EXPORT_FP16_ABGR = 4,
    EXPORT_UINT16_ABGR = 7,
    EXPORT_SINT16_ABGR = 8,
    EXPORT_32_ABGR = 9,
};

typedef struct draft {
    agate_shader_state state;
    uint32_t dispatch_initiator;
    uint32_t tmpring_size;
} draft;

typedef struct named_register {
    const char *name;
    size_t offset;
    uint32_t copies; /* If not zero, the name is followed by _0, _1 and so on. */
} named_register;

#define STATE(field) offsetof(draft, state.field)
#define PROGRAM_REGISTERS(number, field)                                              \
    {"RSRC" #number, STATE(field), 0}, {"COMPUTE_PGM_RSRC" #number, STATE(field), 0}, \
        {"SPI_SHADER_PGM_RSRC" #number "_PS", STATE(field), 0},                       \
        {"SPI_SHADER_PGM_RSRC" #number "_VS", STATE(field), 0},                       \
        {"SPI_SHADER_PGM_RSRC" #number "_GS", STATE(field), 0},                       \
        {"SPI_SHADER_PGM_RSRC" #number "_HS", STATE(field), 0}

static const named_register registers[] = {
    PROGRAM_REGISTERS(1, pgm_rsrc1),
    PROGRAM_REGISTERS(2, pgm_rsrc2),
    {"COMPUTE_DISPATCH_INITIATOR", offsetof(draft, dispatch_initiator), 0},
    {"DISPATCH_INITIATOR", offsetof(draft, dispatch_initiator), 0},
    {"COMPUTE_TMPRING_SIZE", offsetof(draft, tmpring_size), 0},
    {"SPI_TMPRING_SIZE", offsetof(draft, tmpring_size), 0},
    {"COMPUTE_NUM_THREAD_X", STATE(group_size[0]), 0},
    {"COMPUTE_NUM_THREAD_Y", STATE(group_size[1]), 0},
    {"COMPUTE_NUM_THREAD_Z", STATE(group_size[2]), 0},
    {"SPI_PS_INPUT_ENA", STATE(spi_ps_input_ena), 0},
    {"SPI_PS_INPUT_ADDR", STATE(spi_ps_input_addr), 0},
    {"SPI_PS_INPUT_CNTL", STATE(spi_ps_input_cntl), AGATE_MAX_VARYINGS},
    {"SPI_PS_IN_CONTROL", STATE(spi_ps_in_control), 0},
    {"SPI_BARYC_CNTL", STATE(spi_baryc_cntl), 0},
    {"SPI_INTERP_CONTROL_0", STATE(spi_interp_control_0), 0},
    {"SPI_SHADER_COL_FORMAT", STATE(spi_shader_col_format), 0},
    {"SPI_SHADER_Z_FORMAT", STATE(spi_shader_z_format), 0},
    {"DB_SHADER_CONTROL", STATE(db_shader_control), 0},
    {"VGT_SHADER_STAGES_EN", STATE(vgt_shader_stages_en), 0},
    {"VGT_GS_ONCHIP_CNTL", STATE(vgt_gs_onchip_cntl), 0},
    {"VGT_LS_HS_CONFIG", STATE(vgt_ls_hs_config), 0},
    {"PA_CL_VS_OUT_CNTL", STATE(pa_cl_vs_out_cntl), 0},
    {"PA_CL_VTE_CNTL", STATE(pa_cl_vte_cntl), 0},
};

/* VGT_SHADER_STAGES_EN as Mesa sets it for each stage, and that register's wave32 bit. */
static const struct {
    uint32_t stages_enabled;
    uint32_t wave32;
} geometry_stages[AGATE_STAGE_COUNT] = {
    [AGATE_STAGE_NGG_VS] = {0x12010, 1 << 22},    [AGATE_STAGE_NGG_GS] = {0x12030, 1 << 22},
    [AGATE_STAGE_NGG_TES] = {0x1210D, 1 << 22},   [AGATE_STAGE_HS] = {0x1210D, 1 << 21},
    [AGATE_STAGE_VS] = {0x10000, 1 << 23},        [AGATE_STAGE_TES] = {0x10145, 1 << 23},
    [AGATE_STAGE_GS] = {0x100B0, 1 << 22},        [AGATE_STAGE_GS_COPY] = {0x100B0, 1 << 23},
    [AGATE_STAGE_VS_PROLOG] = {0x12010, 1 << 22},
};

/* Makes room for whatever looks like an export. A literal that does merely adds an unused output.
 */
static void accept_exports(const code_object *object, agate_shader_state *state) {
    enum {
        EXP_ENCODING = 0xF8000,
        TARGET_DEPTH = 8,
        FIRST_PARAMETER = 32,
        COMPRESSED = 1 << 10
    };
    const uint32_t *words = (const uint32_t *)(object->image + object->text->offset);
    uint32_t parameters = 0;
    for (size_t i = 0; i < object->text->size / 4; i++) {
        if (words[i] >> 13 != EXP_ENCODING >> 1 || !(words[i] & 0xF))
            continue;
        uint32_t target = words[i] >> 4 & 0x3F;
        if (state->stage != AGATE_STAGE_PS) {
            parameters |= target >= FIRST_PARAMETER ? 1u << (target - FIRST_PARAMETER) : 0;
        } else if (target == TARGET_DEPTH) {
            /* Depth, stencil and mask are x, y and z; DB_SHADER_CONTROL has them at 0, 1 and 8. */
            state->spi_shader_z_format = EXPORT_32_ABGR;
            state->db_shader_control |= (words[i] & 3) | (words[i] & 4) << 6;
        } else if (target < AGATE_MAX_TARGETS) {
            uint32_t format = words[i] & COMPRESSED ? EXPORT_FP16_ABGR : EXPORT_32_ABGR;
            state->spi_shader_col_format &= ~(0xFu << 4 * target);
            state->spi_shader_col_format |= format << 4 * target;
        }
    }
    for (uint32_t parameter = 0; parameter < AGATE_MAX_VARYINGS; parameter++)
        if (parameters >> parameter & 1)
            state->linkage.parameter[state->linkage.count++] = (uint8_t)parameter;
}

static void set_compute_defaults(const kernel *source, agate_shader_state *state) {
    for (size_t axis = 0; axis < 3; axis++) {
        uint32_t size = source ? source->group_size[axis] : 0;
        state->group_size[axis] = size ? size : axis == 0 ? DEFAULT_THREADS : 1;
    }
    if (source) {
        state->pgm_rsrc1 = source->descriptor.rsrc1;
        state->pgm_rsrc2 = kernel_rsrc2(source, source->descriptor.lds_bytes);
        state->scratch_bytes = source->descriptor.scratch_bytes;
        return;
    }
    state->pgm_rsrc2 |= field_make(COMPUTE_PGM_RSRC2__TGID_X_EN, 1) |
                        field_make(COMPUTE_PGM_RSRC2__TGID_Y_EN, 1) |
                        field_make(COMPUTE_PGM_RSRC2__TGID_Z_EN, 1) |
                        field_make(COMPUTE_PGM_RSRC2__TIDIG_COMP_CNT, 2) |
                        field_make(COMPUTE_PGM_RSRC2__LDS_SIZE, DEFAULT_LDS_GRANULES);
}

static void set_pixel_defaults(agate_shader_state *state) {
    state->spi_ps_input_ena = PERSPECTIVE_CENTER;
    state->spi_ps_in_control = AGATE_MAX_VARYINGS;
    for (uint32_t i = 0; i < AGATE_MAX_VARYINGS; i++)
        state->spi_ps_input_cntl[i] = i;
}

static void set_geometry_defaults(agate_shader_state *state) {
    state->vgt_shader_stages_en = geometry_stages[state->stage].stages_enabled;
    state->vgt_gs_onchip_cntl = 128 | 128 << 11 | 128 << 22; /* Vertices and primitives a group. */
    state->vgt_ls_hs_config = 16 | 3 << 8 | 3 << 14;         /* Sixteen triangle patches. */
    state->pa_cl_vte_cntl = VIEWPORT_TRANSFORM;
    state->primitive_vertices = 3;
}

static uint32_t *find_register(draft *self, const char *name, suggestion *search) {
    for (const named_register *entry = registers; entry < registers + CLI_COUNT(registers);
         entry++) {
        suggestion_offer(search, entry->name);
        size_t length = strlen(entry->name);
        if (strncasecmp(name, entry->name, length) != 0)
            continue;
        uint32_t copy = 0;
        if (entry->copies ? name[length] == '_' && parse_number(name + length + 1, 10, &copy) &&
                                copy < entry->copies
                          : name[length] == '\0')
            return (uint32_t *)((char *)self + entry->offset) + copy;
    }
    return NULL;
}

/* Register dumps show eight hexadecimal digits with no prefix, so that form is taken as it is. */
static agate_status assign_register(draft *self, const char *assignment, agate_error *error) {
    const char *text = strchr(assignment, '=');
    uint32_t value;
    if (!text || !parse_number(text + 1, strlen(text + 1) == 8 ? 16 : 10, &value))
        return agate_fail(error, AGATE_BAD_INPUT,
                          "--reg takes NAME=VALUE, with VALUE as 64, 0x40 or 00000040, not '%s'",
                          assignment);
    char *name = cli_format("%.*s", (int)(text - assignment), assignment);
    suggestion search = {.typed = name};
    uint32_t *field = find_register(self, name, &search);
    if (field)
        *field = value;
    agate_status status = field ? AGATE_OK : suggestion_refuse(&search, "register", error);
    free(name);
    return status;
}

/* Graphics stages keep a sixth bit of the count in RSRC2's bit 27. */
static agate_status set_user_sgprs(const char *text, agate_shader_state *state,
                                   agate_error *error) {
    bool compute = state->stage == AGATE_STAGE_CS;
    uint32_t most = compute ? 16 : 32;
    uint32_t count;
    if (!parse_number(text, 10, &count) || count > most)
        return agate_fail(error, AGATE_BAD_INPUT, "--user-sgprs takes 0 to %u here, not '%s'", most,
                          text);
    state->pgm_rsrc2 &= ~(field_make(COMPUTE_PGM_RSRC2__USER_SGPR, UINT32_MAX) | !compute << 27);
    state->pgm_rsrc2 |= field_make(COMPUTE_PGM_RSRC2__USER_SGPR, count) | (count >> 5) << 27;
    return AGATE_OK;
}

static void settle_wave_size(const shader_request *request, draft *self) {
    enum {
        PS_W32_EN = 1 << 15
    };
    agate_shader_state *state = &self->state;
    uint32_t *holder = &state->vgt_shader_stages_en;
    uint32_t bit = geometry_stages[state->stage].wave32;
    if (state->stage == AGATE_STAGE_CS) {
        holder = &self->dispatch_initiator;
        bit = field_make(COMPUTE_DISPATCH_INITIATOR__CS_W32_EN, 1);
    } else if (state->stage == AGATE_STAGE_PS) {
        holder = &state->spi_ps_in_control;
        bit = PS_W32_EN;
    }
    bool wave32 = *holder & bit || (request->kernel && kernel_wave_size(request->kernel) == 32);
    state->wave_size = request->wave_size ? request->wave_size : wave32 ? 32 : 64;
    *holder = state->wave_size == 32 ? *holder | bit : *holder & ~bit;
}

static void bind_targets(agate_shader_state *state) {
    for (uint32_t i = 0; i < AGATE_MAX_TARGETS; i++) {
        uint32_t format = state->spi_shader_col_format >> 4 * i & 0xF;
        agate_numeric numeric = format == EXPORT_UINT16_ABGR   ? AGATE_NUMERIC_UINT
                                : format == EXPORT_SINT16_ABGR ? AGATE_NUMERIC_SINT
                                                               : AGATE_NUMERIC_FLOAT;
        if (format)
            state->targets[i] = (agate_target){
                .bound = true, .location = i, .numeric = numeric, .swizzle = {0, 1, 2, 3}};
    }
}

static void derive_state(const shader_request *request, draft *self) {
    agate_shader_state *state = &self->state;
    settle_wave_size(request, self);
    for (size_t axis = 0; axis < 3; axis++)
        state->group_size[axis] =
            field_get(state->group_size[axis], COMPUTE_NUM_THREAD_X__NUM_THREAD_FULL);
    if (!state->spi_ps_input_addr)
        state->spi_ps_input_addr = state->spi_ps_input_ena;
    bind_targets(state);
    uint32_t wave_bytes = 1024 * field_get(self->tmpring_size, COMPUTE_TMPRING_SIZE__WAVESIZE);
    if (wave_bytes)
        state->scratch_bytes = wave_bytes / state->wave_size;
    else if (!request->kernel && field_get(state->pgm_rsrc2, COMPUTE_PGM_RSRC2__SCRATCH_EN))
        state->scratch_bytes = DEFAULT_SCRATCH_BYTES;
}

agate_status shader_state_make(const shader_request *request, const code_object *object,
                               agate_shader_state *state, agate_error *error) {
    draft self = {.state = {
                      .stage = request->stage,
                      .pgm_rsrc1 = DEFAULT_RSRC1,
                      .pgm_rsrc2 = field_make(COMPUTE_PGM_RSRC2__USER_SGPR, DEFAULT_USER_SGPRS),
                  }};
    if (request->stage == AGATE_STAGE_CS)
        set_compute_defaults(request->kernel, &self.state);
    else if (request->stage == AGATE_STAGE_PS)
        set_pixel_defaults(&self.state);
    else
        set_geometry_defaults(&self.state);
    if (request->stage != AGATE_STAGE_CS)
        accept_exports(object, &self.state);

    for (size_t i = 0; i < request->registers.count; i++)
        if (assign_register(&self, request->registers.items[i], error))
            return error->status;
    if (request->user_sgprs && set_user_sgprs(request->user_sgprs, &self.state, error))
        return error->status;
    derive_state(request, &self);
    *state = self.state;
    return AGATE_OK;
}
