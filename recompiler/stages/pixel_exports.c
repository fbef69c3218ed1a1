/* A pixel shader's exports. They wait in registers of their own, and become outputs at the exit. */
#include "recompiler/lift/float_unit.h"
#include "recompiler/stages/entry.h"
#include "recompiler/stages/exports.h"
#include "recompiler/stages/pixel.h"

/* SPI_SHADER_COL_FORMAT and SPI_SHADER_Z_FORMAT. */
enum export_format {
    FORMAT_ZERO,
    FORMAT_32_R,
    FORMAT_32_GR,
    FORMAT_32_AR,
    FORMAT_FP16,
    FORMAT_UNORM16,
    FORMAT_SNORM16,
    FORMAT_UINT16,
    FORMAT_SINT16,
    FORMAT_32_ABGR,
};

/* DB_SHADER_CONTROL. */
enum {
    Z_EXPORT_ENABLE = 1,
    STENCIL_TEST_VAL_EXPORT_ENABLE = 2,
    MASK_EXPORT_ENABLE = 1 << 8,
};

/* The pixels that the last export with the valid-mask bit left alive. */
#define ALIVE LIFT_STAGE_FLAG

static const agate_shader_state *state_of(const lifter *l) {
    return &l->compilation->options.state;
}

static unsigned held(unsigned target, unsigned component) {
    return LIFT_STAGE_VECTORS + 4 * target + component;
}

static unsigned format_of(const lifter *l, unsigned target) {
    return target == EXPORT_DEPTH
               ? state_of(l)->spi_shader_z_format & 15
               : register_field(state_of(l)->spi_shader_col_format, 4 * target, 4);
}

static ir_value export_half(lifter *l, unsigned format, unsigned index) {
    ir_program *p = l->ir;
    ir_value word = lift_read(l, l->instruction->exp.src[index / 2], ISA_B32);
    uint32_t offset = 16 * (index % 2);
    switch (format) {
    case FORMAT_UINT16: return ir_bits(p, word, offset, 16);
    case FORMAT_SINT16: return ir_signed_bits(p, word, offset, 16);
    case FORMAT_UNORM16:
        return float_opk(p, IR_FDIV, ir_op1(p, IR_U_TO_F32, ir_bits(p, word, offset, 16)), 65535);
    case FORMAT_SNORM16: {
        ir_value number = ir_op1(p, IR_S_TO_F32, ir_signed_bits(p, word, offset, 16));
        return float_opk(p, IR_FMAX, float_opk(p, IR_FDIV, number, 32767), -1);
    }
    default: return ir_op1_imm(p, IR_UNPACK_HALF, word, index % 2);
    }
}

void pixel_reset_exports(lifter *l) {
    lift_set(l, ALIVE, pixel_is_covered(l->ir));
}

void pixel_export(lifter *l) {
    const isa_export_fields *exp = &l->instruction->exp;
    if (exp->target > EXPORT_NULL) {
        lift_unsupported(l, "this stage has no such export");
    }
    ir_value exec = lift_exec(l);
    if (exp->valid_mask) {
        lift_set(l, ALIVE, exec);
    }
    for (unsigned i = 0; i < 4 && exp->target != EXPORT_NULL; i++) {
        if (exp->enable >> (exp->compressed ? i & 2 : i) & (exp->compressed ? 3 : 1)) {
            ir_value value = exp->compressed ? export_half(l, format_of(l, exp->target), i)
                                             : lift_read(l, exp->src[i], ISA_B32);
            unsigned reg = held(exp->target, i);
            /* Lanes outside the valid mask are killed, so what they hold does not matter. */
            lift_set(l, reg,
                     exp->valid_mask ? value : ir_select(l->ir, exec, value, lift_get(l, reg)));
        }
    }
}

static void output(lifter *l, uint32_t place, ir_value value) {
    ir_make(l->ir, IR_OUTPUT, IR_VOID, place, (ir_value[]){lift_get(l, ALIVE), value}, 2);
}

static ir_value exported(lifter *l, unsigned target, unsigned component) {
    return lift_get(l, held(target, component));
}

/* On this generation 32_AR has its alpha in the second channel. */
static ir_value colour(lifter *l, unsigned target, unsigned component) {
    unsigned format = format_of(l, target);
    unsigned channels = format == FORMAT_32_GR ? 2 : format <= FORMAT_32_AR ? 1 : 4;
    if (component < channels || (component == 3 && format == FORMAT_32_AR)) {
        return exported(l, target, component < channels ? component : 1);
    }
    bool is_float = state_of(l)->targets[target].numeric == AGATE_NUMERIC_FLOAT;
    return component == 3 && is_float ? ir_f32(l->ir, 1) : ir_u32(l->ir, component == 3);
}

static void write_colours(lifter *l) {
    for (unsigned i = 0; i < AGATE_MAX_TARGETS; i++) {
        const agate_target *target = &state_of(l)->targets[i];
        if (!target->bound || format_of(l, i) == FORMAT_ZERO) {
            continue;
        }
        unsigned location = target->location % AGATE_MAX_TARGETS;
        uint32_t first = target->index ? IR_OUT_SECOND_SOURCE : IR_OUT_LOCATION + 4 * location;
        for (unsigned c = 0; c < 4; c++) {
            output(l, first + c, colour(l, i, target->swizzle[c] % 4));
        }
        l->compilation->shader->info.written_targets |= (uint8_t)(1U << location);
    }
}

/* PA_SC_AA_MASK has 16 bits for each pixel of a quad. */
static ir_value mask_in_quad(ir_program *p) {
    size_t offset = offsetof(agate_shader_block, stage.pixel.quad_sample_mask);
    ir_value lower = ir_test_bit(p, pixel_coordinate(p, 1), 0);
    ir_value upper_row = ir_op0(p, IR_BLOCK_WORD, offset);
    ir_value row =
        ir_select(p, lower, ir_op0(p, IR_BLOCK_WORD, offset + sizeof(uint32_t)), upper_row);
    return ir_op2(p, IR_SHR, row, ir_opk(p, IR_SHL, pixel_coordinate(p, 0), 4));
}

static void write_stencil(lifter *l, ir_value reference) {
    ir_program *p = l->ir;
    if (l->compilation->options.host.stencil_export) {
        output(l, IR_OUT_STENCIL, reference);
        return;
    }
    ir_value mask =
        ir_op0(p, IR_BLOCK_WORD, offsetof(agate_shader_block, stage.pixel.stencil_mask));
    ir_value wanted = ir_op0(p, IR_BLOCK_WORD, offsetof(agate_shader_block, stage.pixel.stencil));
    ir_value matches = ir_op2(p, IR_EQ, ir_and(p, reference, mask), wanted);
    lift_set(l, ALIVE, ir_and(p, lift_get(l, ALIVE), matches));
    l->compilation->shader->info.sieves_stencil = true;
}

/* Depth, stencil and the sample mask are channels 0 to 2 in the 16-bit format too. */
static void write_depth(lifter *l) {
    ir_program *p = l->ir;
    const agate_shader_state *state = state_of(l);
    uint32_t enabled = format_of(l, EXPORT_DEPTH) ? state->db_shader_control : 0;
    if (enabled & Z_EXPORT_ENABLE) {
        output(l, IR_OUT_DEPTH, exported(l, EXPORT_DEPTH, 0));
    }
    if (enabled & STENCIL_TEST_VAL_EXPORT_ENABLE) {
        write_stencil(l, ir_opk(p, IR_AND, exported(l, EXPORT_DEPTH, 1), 0xff));
    }
    ir_value mask = enabled & MASK_EXPORT_ENABLE ? exported(l, EXPORT_DEPTH, 2) : IR_NONE;
    if (state->quad_sample_mask) {
        mask = mask ? ir_and(p, mask, mask_in_quad(p)) : mask_in_quad(p);
    }
    if (mask) {
        output(l, IR_OUT_SAMPLE_MASK, mask);
    }
}

void pixel_write_outputs(lifter *l) {
    ir_program *p = l->ir;
    write_colours(l);
    write_depth(l);
    ir_value killed = ir_not(p, lift_get(l, ALIVE));
    ir_op1(p, IR_DISCARD, ir_and(p, pixel_is_covered(p), killed));
}
