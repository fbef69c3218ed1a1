/* A pixel shader's registers on entry. */
#include "recompiler/stages/pixel.h"

#include "recompiler/memory/memory.h"
#include "recompiler/stages/entry.h"
#include "recompiler/stages/exports.h"
#include "recompiler/stages/linkage.h"
#include "recompiler/stages/stage.h"

/* The bits of SPI_PS_INPUT_ENA and _ADDR, in the order of their VGPRs. */
typedef enum pixel_input {
    PERSPECTIVE_SAMPLE,
    PERSPECTIVE_CENTER,
    PERSPECTIVE_CENTROID,
    PERSPECTIVE_PULL_MODEL,
    LINEAR_SAMPLE,
    LINEAR_CENTER,
    LINEAR_CENTROID,
    LINE_STIPPLE,
    POSITION_X,
    POSITION_Y,
    POSITION_Z,
    POSITION_W,
    FRONT_FACE,
    ANCILLARY,
    SAMPLE_COVERAGE,
    POSITION_FIXED_POINT,
    INPUT_COUNT,
} pixel_input;

enum {
    SCRATCH_EN = 1, /* SPI_SHADER_PGM_RSRC2_PS. */
    LOAD_COLLISION_WAVEID = 1 << 25,
    POS_FLOAT_ULC = 1 << 20, /* SPI_BARYC_CNTL. */
    FRONT_FACE_ALL_BITS = 1 << 24,
    POSITION_AT_SAMPLE = 2,
    PRIMITIVE_ORDERED_PIXEL_SHADER = 1 << 16, /* DB_SHADER_CONTROL. */
    MESSAGE_ORDERED_PS_DONE = 7,
};

static const agate_shader_state *state_of(const ir_program *p) {
    return &p->compilation->options.state;
}

static ir_value input(ir_program *p, uint32_t which) {
    return ir_op0(p, IR_INPUT, which);
}

ir_value pixel_is_covered(ir_program *p) {
    return ir_op1_imm(p, IR_LAUNCHED, ir_opk(p, IR_EQ, input(p, IR_IN_HELPER), 0), 1);
}

ir_value pixel_coordinate(ir_program *p, uint32_t axis) {
    return ir_op1(p, IR_F_TO_U32, input(p, IR_IN_FRAG_COORD + axis));
}

static ir_value barycentric(ir_program *p, pixel_input which, uint32_t component) {
    static const uint8_t places[] = {LINK_SAMPLE, LINK_CENTER, LINK_CENTROID};
    uint32_t place = state_of(p)->log2_samples ? places[which % LINEAR_SAMPLE] : LINK_CENTER;
    uint64_t mode = place + (which >= LINEAR_SAMPLE ? LINK_LINEAR : 0);
    return ir_op0(p, IR_BARYCENTRIC, mode * 2 + component);
}

/* i / w, j / w and 1 / w, which are linear on the screen. */
static ir_value pull_model(ir_program *p, uint32_t component) {
    ir_value inverse_w = input(p, IR_IN_FRAG_COORD + 3);
    return component == 2
               ? inverse_w
               : ir_op2(p, IR_FMUL, barycentric(p, PERSPECTIVE_CENTER, component), inverse_w);
}

/* The host gives the sample's position whenever it shades each sample. */
static ir_value window_position(ir_program *p, uint32_t axis) {
    const agate_shader_state *state = state_of(p);
    ir_value place = input(p, IR_IN_FRAG_COORD + axis);
    if (state->spi_baryc_cntl & POS_FLOAT_ULC) {
        place = ir_op1(p, IR_FLOOR, place);
    } else if (state->log2_samples &&
               register_field(state->spi_baryc_cntl, 16, 2) != POSITION_AT_SAMPLE) {
        place = ir_op1(p, IR_FLOOR, place);
        place = ir_op2(p, IR_FADD, place, ir_f32(p, 0.5F));
    }
    size_t offset = offsetof(agate_shader_block, stage.pixel.window_offset) + axis * sizeof(float);
    return ir_op2(p, IR_FADD, place, ir_op0(p, IR_BLOCK_WORD, offset));
}

static ir_value front_face(ir_program *p) {
    ir_value front = input(p, IR_IN_FRONT_FACING);
    if (state_of(p)->spi_baryc_cntl & FRONT_FACE_ALL_BITS) {
        return front;
    }
    ir_value back = ir_opk(p, IR_EQ, front, 0);
    ir_value negative = ir_f32(p, -1);
    return ir_select(p, back, negative, ir_f32(p, 1));
}

/* The sample is in bits 8 to 11, and the target's layer in 16 to 28. */
static ir_value ancillary(ir_program *p) {
    ir_value layer = ir_opk(p, IR_SHL, ir_opk(p, IR_AND, input(p, IR_IN_LAYER), 0x1fff), 16);
    if (!state_of(p)->log2_samples) {
        return layer;
    }
    return ir_or(p, layer, ir_opk(p, IR_SHL, ir_opk(p, IR_AND, input(p, IR_IN_SAMPLE_ID), 15), 8));
}

static ir_value input_word(ir_program *p, pixel_input which, uint32_t component) {
    switch (which) {
    case PERSPECTIVE_PULL_MODEL: return pull_model(p, component);
    case LINE_STIPPLE: return ir_u32(p, 0); /* The host's rasteriser does the stippling. */
    case POSITION_X:
    case POSITION_Y: return window_position(p, which - POSITION_X);
    case POSITION_Z: return input(p, IR_IN_FRAG_COORD + 2);
    case POSITION_W: {
        ir_value one = ir_f32(p, 1);
        return ir_op2(p, IR_FDIV, one, input(p, IR_IN_FRAG_COORD + 3));
    }
    case FRONT_FACE: return front_face(p);
    case ANCILLARY: return ancillary(p);
    case SAMPLE_COVERAGE: return input(p, IR_IN_SAMPLE_MASK);
    case POSITION_FIXED_POINT: {
        ir_value x = ir_opk(p, IR_AND, ir_op1(p, IR_F_TO_U32, window_position(p, 0)), 0xffff);
        return ir_or(p, x, ir_opk(p, IR_SHL, ir_op1(p, IR_F_TO_U32, window_position(p, 1)), 16));
    }
    default: return barycentric(p, which, component);
    }
}

/* _ADDR lays the VGPRs out, and _ENA says which of them are filled. */
static void set_vectors(lifter *l) {
    const agate_shader_state *state = state_of(l->ir);
    unsigned next = ISA_VGPR0;
    for (pixel_input which = 0; which < INPUT_COUNT; which++) {
        uint32_t words = which == PERSPECTIVE_PULL_MODEL ? 3 : which < LINE_STIPPLE ? 2 : 1;
        for (uint32_t i = 0; i < words && (state->spi_ps_input_addr >> which & 1); i++, next++) {
            if (state->spi_ps_input_ena >> which & 1) {
                lift_set(l, next, input_word(l->ir, which, i));
            }
        }
    }
}

/* The primitive mask and the word of colliding waves stay zero: one primitive, and no overlap,
 * since the host's interlock holds the whole shader. */
static ir_value enter(lifter *l) {
    ir_program *p = l->ir;
    const agate_shader_state *state = state_of(p);
    unsigned next = stage_set_user_sgprs(l, 0) + 1;
    next += (state->pgm_rsrc2 & LOAD_COLLISION_WAVEID) != 0;
    if (state->pgm_rsrc2 & SCRATCH_EN) {
        lift_set(l, next, memory_scratch_wave_offset(l));
    }
    if (state->db_shader_control & PRIMITIVE_ORDERED_PIXEL_SHADER) {
        if (!l->compilation->options.host.pixel_interlock) {
            lift_unsupported(l, "an ordered pixel shader needs VK_EXT_fragment_shader_interlock");
        }
        ir_op0(p, IR_INTERLOCK, 0);
    }
    set_vectors(l);
    lift_write_mask(l, ISA_EXEC_LO, pixel_is_covered(p));
    pixel_reset_exports(l);
    return ir_bool(p, true);
}

static void send_message(lifter *l) {
    if ((l->instruction->simm16 & MESSAGE_KIND_MASK) != MESSAGE_ORDERED_PS_DONE) {
        lift_unsupported(l, "this stage has no such message");
    }
}

const stage pixel_stage = {
    .host_stage = AGATE_HOST_FRAGMENT,
    .enter = enter,
    .leave = pixel_write_outputs,
    .export_values = pixel_export,
    .send_message = send_message,
    .interpolate = pixel_interpolate,
    .finish = pixel_link_inputs,
};
