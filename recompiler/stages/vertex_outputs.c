#include "recompiler/stages/vertex_outputs.h"

#include "recompiler/stages/entry.h"
#include "recompiler/stages/exports.h"

/* PA_CL_VS_OUT_CNTL. Its low two bytes enable the clip and the cull distances. */
enum {
    USE_VTX_POINT_SIZE = 1 << 16,
    USE_VTX_RENDER_TARGET_INDX = 1 << 18,
    USE_VTX_VIEWPORT_INDX = 1 << 19,
    USE_VTX_KILL_FLAG = 1 << 20,
    VS_OUT_MISC_VEC_ENA = 1 << 21,
    VS_OUT_CCDIST0_VEC_ENA = 1 << 22,
    VS_OUT_CCDIST1_VEC_ENA = 1 << 23,
};

/* PA_CL_VTE_CNTL. */
enum {
    VTX_XY_FMT = 1 << 8,
    VTX_Z_FMT = 1 << 9,
    VTX_W0_FMT = 1 << 10,
};

enum {
    DISTANCES = 8
};

/* The position comes first, and then those of the other vectors that are enabled, with no gaps. */
static uint32_t positions_before(const agate_shader_state *state, uint32_t vector) {
    uint32_t count = 1;
    for (uint32_t bit = VS_OUT_MISC_VEC_ENA; bit < vector; bit <<= 1)
        count += (state->pa_cl_vs_out_cntl & bit) != 0;
    return count;
}

uint32_t vertex_position_count(const agate_shader_state *state) {
    return positions_before(state, VS_OUT_CCDIST1_VEC_ENA << 1);
}

unsigned vertex_export_register(unsigned target) {
    return LIFT_STAGE_VECTORS + 4 * (target - EXPORT_POSITION);
}

static ir_value exported(lifter *l, unsigned target, unsigned component) {
    return lift_get(l, vertex_export_register(target) + component);
}

/* `vector` is its enable bit. IR_NONE if that is clear. */
static ir_value optional_component(lifter *l, uint32_t vector, unsigned component) {
    const agate_shader_state *state = &l->compilation->options.state;
    return state->pa_cl_vs_out_cntl & vector
               ? exported(l, EXPORT_POSITION + positions_before(state, vector), component)
               : IR_NONE;
}

static void output(ir_program *p, uint32_t which, ir_value value) {
    ir_make(p, IR_OUTPUT, IR_VOID, which, (ir_value[]){ir_bool(p, true), value}, 2);
}

static ir_value block_float(ir_program *p, size_t offset, uint32_t index) {
    return ir_op0(p, IR_BLOCK_WORD, offset + index * sizeof(float));
}

/* The host always divides by w, so a coordinate that is already divided is multiplied back. */
static void write_position(lifter *l, ir_value absent) {
    ir_program *p = l->ir;
    const agate_shader_state *state = &l->compilation->options.state;
    ir_value w = exported(l, EXPORT_POSITION, 3);
    if (!(state->pa_cl_vte_cntl & VTX_W0_FMT))
        w = ir_op2(p, IR_FDIV, ir_f32(p, 1), w);
    for (uint32_t axis = 0; axis < 3; axis++) {
        ir_value value = exported(l, EXPORT_POSITION, axis);
        if (state->pa_cl_vte_cntl & (axis < 2 ? VTX_XY_FMT : VTX_Z_FMT))
            value = ir_op2(p, IR_FMUL, value, w);
        if (state->transform_position) {
            ir_value scale = block_float(p, offsetof(agate_shader_block, stage.vertex.scale), axis);
            value = ir_op2(p, IR_FMUL, value, scale);
            ir_value offset =
                block_float(p, offsetof(agate_shader_block, stage.vertex.offset), axis);
            value = ir_op2(p, IR_FADD, value, ir_op2(p, IR_FMUL, w, offset));
        }
        output(p, IR_OUT_POSITION + axis, ir_select(p, absent, ir_f32(p, 2), value));
    }
    output(p, IR_OUT_POSITION + 3, ir_select(p, absent, ir_f32(p, -1), w));
}

static void write_point_size(lifter *l) {
    ir_program *p = l->ir;
    ir_value size = optional_component(l, VS_OUT_MISC_VEC_ENA, 0);
    if (size && (l->compilation->options.state.pa_cl_vs_out_cntl & USE_VTX_POINT_SIZE)) {
        size_t least = offsetof(agate_shader_block, stage.vertex.point_size_min);
        size_t most = offsetof(agate_shader_block, stage.vertex.point_size_max);
        size = ir_op2(p, IR_FMAX, size, block_float(p, least, 0));
        size = ir_op2(p, IR_FMIN, size, block_float(p, most, 0));
    } else {
        size = block_float(p, offsetof(agate_shader_block, stage.vertex.point_size), 0);
    }
    output(p, IR_OUT_POINT_SIZE, size);
    l->compilation->shader->info.outputs.point_size = true;
}

/* Since GFX9 the two share the z of the miscellaneous vector. */
static void write_layer_and_viewport(lifter *l) {
    ir_program *p = l->ir;
    uint32_t control = l->compilation->options.state.pa_cl_vs_out_cntl;
    agate_vertex_outputs *outputs = &l->compilation->shader->info.outputs;
    ir_value word = optional_component(l, VS_OUT_MISC_VEC_ENA, 2);
    outputs->layer = word && (control & USE_VTX_RENDER_TARGET_INDX);
    outputs->viewport = word && (control & USE_VTX_VIEWPORT_INDX);
    if (outputs->layer)
        output(p, IR_OUT_LAYER, ir_bits(p, word, 0, 13));
    if (outputs->viewport)
        output(p, IR_OUT_VIEWPORT, ir_bits(p, word, 16, 4));
}

static ir_value distance_to_plane(lifter *l, uint32_t plane) {
    ir_program *p = l->ir;
    ir_value sum = IR_NONE;
    for (uint32_t i = 0; i < 4; i++) {
        ir_value factor = block_float(p, offsetof(agate_shader_block, clip_planes), 4 * plane + i);
        ir_value term = ir_op2(p, IR_FMUL, exported(l, EXPORT_POSITION, i), factor);
        sum = sum ? ir_op2(p, IR_FADD, sum, term) : term;
    }
    return sum;
}

/* Each of the eight may clip, cull or both. What clips also culls, so it is given once. */
static void write_distances(lifter *l) {
    const agate_shader_state *state = &l->compilation->options.state;
    uint8_t clips = 0;
    uint8_t culls = 0;
    for (uint32_t i = 0; i < DISTANCES; i++) {
        ir_value distance = optional_component(l, VS_OUT_CCDIST0_VEC_ENA << i / 4, i % 4);
        if (distance && register_field(state->pa_cl_vs_out_cntl, i, 1))
            output(l->ir, IR_OUT_CLIP_DISTANCE + clips++, distance);
        else if (distance && register_field(state->pa_cl_vs_out_cntl, DISTANCES + i, 1))
            output(l->ir, IR_OUT_CULL_DISTANCE + culls++, distance);
    }
    if (state->clip_planes > AGATE_MAX_CLIP_PLANES ||
        clips + culls + state->clip_planes > DISTANCES)
        lift_unsupported(l, "it has more clip planes and distances than the host's eight");
    for (uint32_t plane = 0; plane < state->clip_planes; plane++)
        output(l->ir, IR_OUT_CLIP_DISTANCE + clips++, distance_to_plane(l, plane));
    l->compilation->shader->info.outputs.clip_distances = clips;
    l->compilation->shader->info.outputs.cull_distances = culls;
}

static void write_varyings(lifter *l) {
    const agate_linkage *linkage = &l->compilation->options.state.linkage;
    for (uint32_t location = 0; location < linkage->count && location < AGATE_MAX_VARYINGS;
         location++) {
        uint32_t parameter = linkage->parameter[location];
        for (uint32_t i = 0; i < 4; i++)
            output(l->ir, IR_OUT_LOCATION + 4 * location + i,
                   parameter < AGATE_MAX_VARYINGS ? exported(l, EXPORT_PARAMETER + parameter, i)
                                                  : ir_u32(l->ir, 0));
    }
}

void vertex_write_outputs(lifter *l, ir_value absent) {
    if (l->compilation->options.state.pa_cl_vs_out_cntl & USE_VTX_KILL_FLAG)
        lift_unsupported(l, "PA_CL_VS_OUT_CNTL.USE_VTX_KILL_FLAG is not supported");
    write_position(l, absent);
    write_point_size(l);
    write_layer_and_viewport(l);
    write_distances(l);
    write_varyings(l);
}
