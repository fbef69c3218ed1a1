/* Interpolation. The hardware hands a shader barycentrics and each attribute's corners, and the
 * shader does the arithmetic. Where that is the usual arithmetic, the host does it instead. */
#include "recompiler/ir/program.h"
#include "recompiler/lift/float_unit.h"
#include "recompiler/stages/entry.h"
#include "recompiler/stages/linkage.h"
#include "recompiler/stages/pixel.h"

/* SPI_PS_INPUT_CNTL_n. An offset with NO_PARAMETER reads a default, unless the attribute is flat:
 * then its corners come as they are, without the first being taken from the others. */
enum {
    PARAMETER_MASK = 31,
    NO_PARAMETER = 32,
    FLAT_SHADE = 1 << 10,
    PT_SPRITE_TEX = 1 << 17,
};

/* SPI_INTERP_CONTROL_0, and the values of its four PNT_SPRITE_OVRD fields. */
enum {
    PNT_SPRITE_ENA = 2,
    PNT_SPRITE_TOP_1 = 1 << 14,
};
enum sprite_source {
    SPRITE_ZERO,
    SPRITE_ONE,
    SPRITE_S,
    SPRITE_T,
};

/* The operand of v_interp_mov_f32. */
typedef enum coefficient {
    P10,
    P20,
    P0,
} coefficient;

enum {
    MODE_SHIFT = 8
};

/* A place is attribute * 4 + channel. */
static uint32_t control_of(const ir_program *p, uint64_t place) {
    return p->compilation->options.state.spi_ps_input_cntl[place / 4 % AGATE_MAX_VARYINGS];
}

static ir_value attribute(ir_program *p, uint64_t place, uint64_t mode) {
    return ir_op0(p, IR_ATTRIBUTE, place | mode << MODE_SHIFT);
}

static ir_value sprite_value(ir_program *p, uint32_t channel) {
    uint32_t control = p->compilation->options.state.spi_interp_control_0;
    uint32_t source = register_field(control, 2 + 3 * channel, 3);
    if (source < SPRITE_S) {
        return ir_f32(p, (float)source);
    }
    if (source > SPRITE_T || !(control & PNT_SPRITE_ENA)) {
        return IR_NONE;
    }
    ir_value place = ir_op0(p, IR_INPUT, IR_IN_POINT_COORD + source - SPRITE_S);
    return source == SPRITE_T && (control & PNT_SPRITE_TOP_1)
               ? ir_op2(p, IR_FSUB, ir_f32(p, 1), place)
               : place;
}

/* What the place holds whatever the barycentrics are, or IR_NONE if it depends on them. */
static ir_value fixed_value(ir_program *p, uint32_t place) {
    const agate_shader_state *state = &p->compilation->options.state;
    uint32_t control = control_of(p, place);
    bool sprite = (control & PT_SPRITE_TEX) && state->draws_points &&
                  (state->spi_interp_control_0 & PNT_SPRITE_ENA);
    ir_value value = sprite ? sprite_value(p, place % 4) : IR_NONE;
    if (value) {
        return value;
    }
    switch (control & (NO_PARAMETER | FLAT_SHADE)) {
    case FLAT_SHADE: return attribute(p, place, LINK_FLAT);
    /* DEFAULT_VAL: one bit for w, and one for x, y and z. */
    case NO_PARAMETER: return ir_f32(p, (float)register_field(control, place % 4 == 3 ? 8 : 9, 1));
    default: return IR_NONE;
    }
}

/* `half` is 0 or 1 for an attribute of two packed halves, and otherwise -1. */
static ir_value number_in(ir_program *p, ir_value word, int half) {
    return half < 0 ? word : ir_op1_imm(p, IR_UNPACK_HALF, word, (uint64_t)half);
}

static ir_value coefficient_of(ir_program *p, uint32_t place, coefficient which, int half) {
    ir_value fixed = fixed_value(p, place);
    if (fixed) {
        bool packed = ir_is(p, fixed, IR_ATTRIBUTE);
        return which == P0 ? number_in(p, fixed, packed ? half : -1) : ir_u32(p, 0);
    }
    ir_value first = number_in(p, attribute(p, place, LINK_CORNER), half);
    if (which == P0) {
        return first;
    }
    ir_value corner = number_in(p, attribute(p, place, LINK_CORNER + 1U + which), half);
    return control_of(p, place) & FLAT_SHADE ? corner : ir_op2(p, IR_FSUB, corner, first);
}

static ir_value step_along(ir_program *p, uint32_t place, coefficient which, int half,
                           ir_value weight, ir_value start) {
    ir_value slope = coefficient_of(p, place, which, half);
    return ir_equals(p, slope, 0) ? start : ir_op3(p, IR_FMA, slope, weight, start);
}

static ir_value float_source(lifter *l, unsigned index, int half) {
    const isa_alu_fields *alu = &l->instruction->alu;
    ir_value value = lift_read(l, l->instruction->src[index], half < 0 ? ISA_F32 : ISA_B32);
    value = number_in(l->ir, value, half);
    value = alu->abs >> index & 1 ? ir_op1(l->ir, IR_FABS, value) : value;
    return alu->neg >> index & 1 ? ir_op1(l->ir, IR_FNEG, value) : value;
}

static ir_value interpolate(lifter *l, uint32_t place) {
    ir_program *p = l->ir;
    const isa_instruction *instruction = l->instruction;
    int half = instruction->alu.high;
    if (instruction->opcode == ISA_V_INTERP_MOV_F32) {
        if (instruction->alu.parameter > P0) {
            lift_unsupported(l, "it names no coefficient");
        }
        return coefficient_of(p, place, (coefficient)instruction->alu.parameter, -1);
    }
    ir_value args[2] = {float_source(l, 0, -1)};
    ir_value fixed = fixed_value(p, place);
    switch (instruction->opcode) {
    case ISA_V_INTERP_P1_F32: return fixed ? fixed : ir_op1_imm(p, IR_INTERP_P1, args[0], place);
    case ISA_V_INTERP_P2_F32:
        args[1] = float_source(l, 2, -1);
        return fixed ? args[1] : ir_make(p, IR_INTERP_P2, IR_VOID, place, args, 2);
    case ISA_V_INTERP_P1LL_F16:
        return step_along(p, place, P10, half, args[0], coefficient_of(p, place, P0, half));
    case ISA_V_INTERP_P1LV_F16:
        return step_along(p, place, P10, half, args[0], float_source(l, 2, half));
    default: return step_along(p, place, P20, half, args[0], float_source(l, 2, -1));
    }
}

void pixel_interpolate(lifter *l) {
    ir_program *p = l->ir;
    const isa_alu_fields *alu = &l->instruction->alu;
    if (alu->attribute >= AGATE_MAX_VARYINGS) {
        lift_unsupported(l, "there are 32 attributes");
    }
    ir_value value = interpolate(l, alu->attribute * 4U + alu->channel);
    if (alu->omod || alu->clamp) {
        float_unit unit = float_unit_for(l, ISA_F32);
        value = float_output_modifiers(&unit, value, alu->omod, alu->clamp);
    }
    if (l->instruction->opcode == ISA_V_INTERP_P2_F16) {
        ir_value kept = ir_opk(p, IR_AND, lift_get(l, l->instruction->dst), 0xffff0000);
        value = ir_or(p, kept, ir_op2(p, IR_PACK_HALVES, value, ir_u32(p, 0)));
    }
    lift_write(l, l->instruction->dst, value);
}

/* ---- From attributes to locations ---- */

static void find_usual_interpolation(ir_program *p) {
    for (ir_value value = 1; value < p->count; value++) {
        ir_instruction *second = &p->values[value];
        if (second->op != IR_INTERP_P2 || !ir_is(p, second->args[1], IR_INTERP_P1)) {
            continue;
        }
        const ir_instruction *first = ir_get(p, second->args[1]);
        const ir_instruction *i = ir_get(p, first->args[0]);
        const ir_instruction *j = ir_get(p, second->args[0]);
        if (first->imm == second->imm && i->op == IR_BARYCENTRIC && j->op == IR_BARYCENTRIC &&
            i->imm % 2 == 0 && j->imm == i->imm + 1 && !(control_of(p, first->imm) & FLAT_SHADE)) {
            second->op = IR_ATTRIBUTE;
            second->imm |= i->imm / 2 << MODE_SHIFT;
            second->count = 0;
        }
    }
}

static ir_value varying(ir_program *p, uint32_t parameter, uint32_t mode, uint64_t component) {
    agate_linkage *linkage = &p->compilation->shader->info.linkage;
    uint64_t location = 0;
    while (location < linkage->count &&
           (linkage->parameter[location] != parameter || linkage->mode[location] != mode)) {
        location++;
    }
    if (location == AGATE_MAX_VARYINGS) {
        compilation_fail(p->compilation, AGATE_RECOMPILE_UNSUPPORTED, p->origin,
                         "the shader reads its attributes in more ways than the host's %d "
                         "locations hold",
                         AGATE_MAX_VARYINGS);
    }
    linkage->count += location == linkage->count;
    linkage->parameter[location] = (uint8_t)parameter;
    linkage->mode[location] = (uint8_t)mode;
    linkage->corners |= parameter == LINK_BARYCENTRICS || mode >= LINK_CORNER;
    return ir_op0(p, IR_VARYING, location * 4 + component);
}

static ir_value spell_out(ir_rewriter *r, const ir_instruction *old, const ir_value *args) {
    ir_program *p = r->to;
    uint32_t place = (uint32_t)old->imm;
    switch (old->op) {
    case IR_INTERP_P1:
        return step_along(p, place, P10, -1, args[0], coefficient_of(p, place, P0, -1));
    case IR_INTERP_P2: return step_along(p, place, P20, -1, args[0], args[1]);
    default: return ir_copy(r, old, args);
    }
}

static bool uses_corners(ir_program *p) {
    const bool *live = ir_find_live(p);
    for (ir_value value = 1; value < p->count; value++) {
        if (live[value] && (ir_is(p, value, IR_INTERP_P1) || ir_is(p, value, IR_INTERP_P2))) {
            return true;
        }
    }
    return false;
}

/* A colour that is packed to halves only to be exported keeps its precision instead. */
static ir_value unpacked_output(ir_rewriter *r, const ir_instruction *old, const ir_value *args) {
    const ir_program *p = r->to;
    ir_value value = args[1];
    if (ir_is(p, value, IR_UNPACK_HALF) && ir_is(p, ir_arg(p, value, 0), IR_PACK_HALVES)) {
        value = ir_arg(p, ir_arg(p, value, 0), (uint32_t)ir_get(p, value)->imm);
    }
    return ir_copy(r, old, (ir_value[]){args[0], value});
}

static ir_value locate(ir_rewriter *r, const ir_instruction *old, const ir_value *args) {
    uint32_t imm = (uint32_t)old->imm;
    switch (old->op) {
    case IR_BARYCENTRIC: return varying(r->to, LINK_BARYCENTRICS, imm / 2, imm % 2);
    case IR_ATTRIBUTE:
        return varying(r->to, control_of(r->to, imm) & PARAMETER_MASK, imm >> MODE_SHIFT, imm % 4);
    case IR_OUTPUT: return unpacked_output(r, old, args);
    default: return ir_copy(r, old, args);
    }
}

ir_program *pixel_link_inputs(ir_program *p) {
    find_usual_interpolation(p);
    if (uses_corners(p)) {
        p = ir_rewrite(p, spell_out, NULL);
    }
    return ir_rewrite(p, locate, NULL);
}
