/* Which targets a draw uses, and the pixel stage that feeds them. */
#include "runtime/state/graphics.h"

enum {
    BLEND_SRC1_FIRST = 15,
    BLEND_SRC1_LAST = 18
};

struct colour_registers state_colour_registers(const registers *regs, uint32_t target) {
    uint32_t step = target * REG_COLOR_STRIDE;
    const uint32_t *values = regs->values;
    return (struct colour_registers){
        .base = registers_address(regs, REG_CB_COLOR0_BASE + step, REG_CB_COLOR0_BASE_EXT + target),
        .cmask = registers_address(regs, REG_CB_COLOR0_CMASK + step,
                                   REG_CB_COLOR0_CMASK_BASE_EXT + target),
        .dcc = registers_address(regs, REG_CB_COLOR0_DCC_BASE + step,
                                 REG_CB_COLOR0_DCC_BASE_EXT + target),
        .view = values[REG_CB_COLOR0_VIEW + step],
        .info = values[REG_CB_COLOR0_INFO + step],
        .attrib = values[REG_CB_COLOR0_ATTRIB + step],
        .attrib2 = values[REG_CB_COLOR0_ATTRIB2 + target],
        .attrib3 = values[REG_CB_COLOR0_ATTRIB3 + target],
        .clear_words = {values[REG_CB_COLOR0_CLEAR_WORD0 + step],
                        values[REG_CB_COLOR0_CLEAR_WORD1 + step]}};
}

struct depth_registers state_depth_registers(const registers *regs) {
    return (struct depth_registers){
        .z_base = registers_address(regs, REG_DB_Z_READ_BASE, REG_DB_Z_READ_BASE_HI),
        .stencil_base =
            registers_address(regs, REG_DB_STENCIL_READ_BASE, REG_DB_STENCIL_READ_BASE_HI),
        .htile = registers_address(regs, REG_DB_HTILE_DATA_BASE, REG_DB_HTILE_DATA_BASE_HI),
        .z_info = REG(regs, DB_Z_INFO),
        .stencil_info = REG(regs, DB_STENCIL_INFO),
        .view = REG(regs, DB_DEPTH_VIEW),
        .size_xy = REG(regs, DB_DEPTH_SIZE_XY),
        .depth_clear = REG(regs, DB_DEPTH_CLEAR),
        .stencil_clear = REG(regs, DB_STENCIL_CLEAR)};
}

static uint32_t nibble(uint32_t value, uint32_t index) {
    return value >> 4 * index & 0xF;
}

/* Exports have no gaps: each goes to the next target that CB_SHADER_MASK names. */
static void decode_colour(const registers *regs, target_state *state) {
    uint32_t shader_mask = REG(regs, CB_SHADER_MASK);
    state->dual_source =
        state_blend_uses(REG(regs, CB_BLEND0_CONTROL), BLEND_SRC1_FIRST, BLEND_SRC1_LAST);
    uint32_t export = 0;
    for (uint32_t i = 0; i < (state->dual_source ? 1 : AGATE_MAX_TARGETS); i++) {
        if (!nibble(shader_mask, i))
            continue;
        while (export < AGATE_MAX_TARGETS && !nibble(REG(regs, SPI_SHADER_COL_FORMAT), export))
            export ++;
        if (export == AGATE_MAX_TARGETS)
            break;
        state->exports[i] = (uint8_t)export ++;
        uint32_t mask = nibble(shader_mask & REG(regs, CB_TARGET_MASK), i);
        state->colour[i] = state_colour_registers(regs, i);
        if (mask && field_get(state->colour[i].info, CB_COLOR0_INFO__FORMAT)) {
            state->colour_used |= 1u << i;
            state->write_mask |= mask << 4 * i;
        }
    }
}

void state_targets(const registers *regs, target_state *state) {
    state->colour_used = state->write_mask = state->depth_used = 0;
    state->dual_source = false;
    if (REG_FIELD(regs, CB_COLOR_CONTROL, MODE) != CB_MODE_DISABLE)
        decode_colour(regs, state);
    state->depth = state_depth_registers(regs);
    if (REG_FIELD(regs, DB_Z_INFO, FORMAT) &&
        (REG_FIELD(regs, DB_DEPTH_CONTROL, Z_ENABLE) ||
         REG_FIELD(regs, DB_DEPTH_CONTROL, DEPTH_BOUNDS_ENABLE) ||
         REG_FIELD(regs, DB_RENDER_CONTROL, DEPTH_CLEAR_ENABLE)))
        state->depth_used |= VK_IMAGE_ASPECT_DEPTH_BIT;
    if (REG_FIELD(regs, DB_STENCIL_INFO, FORMAT) &&
        (REG_FIELD(regs, DB_DEPTH_CONTROL, STENCIL_ENABLE) ||
         REG_FIELD(regs, DB_RENDER_CONTROL, STENCIL_CLEAR_ENABLE)))
        state->depth_used |= VK_IMAGE_ASPECT_STENCIL_BIT;
    /* A decompress pass tests nothing, but binding its target applies any fast clear. */
    if (!state->colour_used && REG_FIELD(regs, DB_Z_INFO, TILE_SURFACE_ENABLE) &&
        (REG_FIELD(regs, DB_RENDER_CONTROL, DEPTH_COMPRESS_DISABLE) ||
         REG_FIELD(regs, DB_RENDER_CONTROL, STENCIL_COMPRESS_DISABLE) ||
         REG_FIELD(regs, DB_RENDER_CONTROL, DECOMPRESS_ENABLE)))
        state->depth_used |= VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
}

static bool pixel_shader_runs(const registers *regs, const target_state *targets) {
    static const uint32_t reasons[] = {DB_SHADER_CONTROL__Z_EXPORT_ENABLE,
                                       DB_SHADER_CONTROL__STENCIL_TEST_VAL_EXPORT_ENABLE,
                                       DB_SHADER_CONTROL__STENCIL_OP_VAL_EXPORT_ENABLE,
                                       DB_SHADER_CONTROL__KILL_ENABLE,
                                       DB_SHADER_CONTROL__MASK_EXPORT_ENABLE,
                                       DB_SHADER_CONTROL__EXEC_ON_HIER_FAIL,
                                       DB_SHADER_CONTROL__EXEC_ON_NOOP};
    bool runs = targets->colour_used || REG_FIELD(regs, DB_ALPHA_TO_MASK, ALPHA_TO_MASK_ENABLE);
    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++)
        runs |= field_get(REG(regs, DB_SHADER_CONTROL), reasons[i]);
    return runs;
}

static agate_target route(const struct target_view *view, uint32_t location, uint32_t index) {
    agate_target target = {
        true, (uint8_t)location, (uint8_t)index, (uint8_t)view->numeric, {0, 1, 2, 3}};
    /* A component that the attachment lacks still carries alpha to the blender. */
    memcpy(target.swizzle, view->swizzle, view->components);
    return target;
}

bool state_pixel_stage(const registers *regs, const target_state *targets, const attachments *views,
                       shape drawn, stage_setup *setup) {
    stage_decode(regs, AGATE_STAGE_PS, setup);
    if (!setup->code_address ||
        !(pixel_shader_runs(regs, targets) || state_mask_varies(regs, views)))
        return false;
    agate_shader_state *state = &setup->state;
    state->spi_ps_input_ena = REG(regs, SPI_PS_INPUT_ENA);
    state->spi_ps_input_addr = REG(regs, SPI_PS_INPUT_ADDR);
    state->spi_ps_in_control = REG(regs, SPI_PS_IN_CONTROL);
    state->spi_baryc_cntl = REG(regs, SPI_BARYC_CNTL);
    state->spi_interp_control_0 = REG(regs, SPI_INTERP_CONTROL_0);
    state->spi_shader_col_format = REG(regs, SPI_SHADER_COL_FORMAT);
    state->spi_shader_z_format = REG(regs, SPI_SHADER_Z_FORMAT);
    state->db_shader_control = REG(regs, DB_SHADER_CONTROL);
    for (uint32_t i = 0; i < REG_FIELD(regs, SPI_PS_IN_CONTROL, NUM_INTERP) && i < 32; i++)
        state->spi_ps_input_cntl[i] = regs->values[REG_SPI_PS_INPUT_CNTL_0 + i];
    state->log2_samples = (uint32_t)__builtin_ctz(views->guest_samples);
    state->quad_sample_mask = state_mask_varies(regs, views);
    state->draws_points = drawn == SHAPE_POINTS;
    for (uint32_t i = 0; i < views->colour_count; i++)
        if (views->colour[i].format)
            state->targets[targets->exports[i]] = route(&views->colour[i], i, 0);
    if (views->colour[0].format && targets->dual_source &&
        targets->exports[0] + 1 < AGATE_MAX_TARGETS)
        state->targets[targets->exports[0] + 1] = route(&views->colour[0], 0, 1);
    /* Coverage comes from the alpha at location 0, whether or not a target is there. */
    if (!views->colour[0].format && !state->targets[0].bound &&
        REG_FIELD(regs, DB_ALPHA_TO_MASK, ALPHA_TO_MASK_ENABLE))
        state->targets[0] = route(&views->colour[0], 0, 0);
    return true;
}
