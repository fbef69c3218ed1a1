/* Any stage before the rasteriser, as a compute shader. agate/geometry_abi.h has the contract. */
#include "recompiler/stages/prepass.h"

#include "recompiler/memory/access.h"
#include "recompiler/memory/memory.h"
#include "recompiler/stages/entry.h"
#include "recompiler/stages/exports.h"
#include "recompiler/stages/vertex_outputs.h"

enum {
    WAVE_WORDS = sizeof(agate_wave_launch) / sizeof(uint32_t),
    LDS_UNIT_BYTES = 512,
};

/* Of a legacy geometry program's thread. */
enum {
    EMITTED = LIFT_STAGE_VECTORS,
    CUT_STREAMS,
};

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static uint32_t ones_in(uint32_t word) {
    uint32_t count = 0;
    for (; word; word &= word - 1)
        count++;
    return count;
}

static bool is_hull(const agate_shader_state *state) {
    return state->stage == AGATE_STAGE_HS;
}

/* ---- Layout ---- */

static uint32_t threads_needed(const agate_shader_state *state) {
    uint32_t config = state->vgt_ls_hs_config;
    uint32_t onchip = state->vgt_gs_onchip_cntl;
    if (state->primitive_threads)
        return state->primitive_threads;
    if (!stage_is_merged(state))
        return state->wave_size;
    if (is_hull(state))
        return register_field(config, 0, 8) *
               larger(register_field(config, 8, 6), register_field(config, 14, 6));
    if (state->stage == AGATE_STAGE_NGG_GS)
        return AGATE_MAX_GEOMETRY_THREADS;
    return larger(register_field(onchip, 0, 11),
                  larger(register_field(onchip, 11, 11), register_field(onchip, 22, 10)));
}

/* A wave that is much wider than the subgroup is made of many copies of the code, which software
 * drivers compile very slowly. So its counts are kept to a few bits, and it is then plain to the
 * passes that most copies do nothing. */
static agate_geometry_layout size_groups(const agate_shader_state *state, const agate_host *host) {
    uint32_t wave_size = state->wave_size == 32 ? 32 : 64;
    uint32_t needed = threads_needed(state);
    if (!needed || needed > AGATE_MAX_GEOMETRY_THREADS)
        needed = AGATE_MAX_GEOMETRY_THREADS;
    if (host->subgroup_size && host->subgroup_size < 32) {
        uint32_t few = host->subgroup_size;
        while (few <= needed)
            few *= 2;
        if (few < wave_size)
            return (agate_geometry_layout){.waves = 1, .threads = few, .busy_threads = few - 1};
    }
    uint32_t waves = (needed + wave_size - 1) / wave_size;
    return (agate_geometry_layout){
        .waves = waves, .threads = waves * wave_size, .busy_threads = waves * wave_size};
}

static bool is_partly_used(const agate_geometry_layout *layout) {
    return layout->busy_threads < layout->threads;
}

agate_geometry_layout agate_get_geometry_layout(const agate_shader_state *state,
                                                const agate_host *host) {
    agate_geometry_layout layout = size_groups(state, host);
    layout.launch_vgprs = is_hull(state) ? 6 : stage_is_merged(state) ? 9 : 4;
    layout.launch_words = layout.waves * WAVE_WORDS + layout.threads * layout.launch_vgprs;
    layout.positions = (1u << vertex_position_count(state)) - 1;
    for (uint32_t i = 0; i < state->linkage.count && i < AGATE_MAX_VARYINGS; i++)
        if (state->linkage.parameter[i] < AGATE_MAX_VARYINGS)
            layout.parameters |= 1u << state->linkage.parameter[i];
    layout.record_words = 4 * (ones_in(layout.positions) + ones_in(layout.parameters));
    return layout;
}

bool prepass_record_slot(const agate_geometry_layout *layout, unsigned target, uint32_t *slot) {
    bool parameter = target >= EXPORT_PARAMETER;
    uint32_t index = target - (parameter ? EXPORT_PARAMETER : EXPORT_POSITION);
    uint32_t kept = parameter ? layout->parameters : layout->positions;
    if (index >= 32 || !(kept >> index & 1))
        return false;
    *slot = (parameter ? ones_in(layout->positions) : 0) + ones_in(kept & ((1u << index) - 1));
    return true;
}

static void prepare(compilation *c) {
    const agate_shader_state *state = &c->options.state;
    agate_geometry_layout *layout = ARENA_ARRAY(&c->memory, agate_geometry_layout, 1);
    *layout = agate_get_geometry_layout(state, &c->options.host);
    c->stage_state = layout;
    c->group_threads = layout->waves * state->wave_size;
    c->options.wide_lanes |= is_partly_used(layout);
    if (stage_is_merged(state))
        c->lds_bytes = LDS_UNIT_BYTES * (is_hull(state) ? register_field(state->pgm_rsrc2, 18, 9)
                                                        : register_field(state->pgm_rsrc2, 19, 8));
}

/* ---- Buffers ---- */

static const agate_geometry_layout *layout_of(const lifter *l) {
    return l->compilation->stage_state;
}

static ir_value block_word(ir_program *p, size_t offset) {
    return ir_op0(p, IR_BLOCK_WORD, offset);
}

static ir_value group_number(ir_program *p) {
    ir_value first = block_word(p, offsetof(agate_shader_block, stage.compute.first_group));
    return ir_add(p, first, ir_op0(p, IR_GROUP_INPUT, IR_IN_GROUP_ID));
}

static ir_value wave_in_group(lifter *l) {
    return layout_of(l)->waves > 1 ? ir_op0(l->ir, IR_WAVE_ID, 0) : ir_u32(l->ir, 0);
}

static ir_value thread_in_group(lifter *l) {
    ir_program *p = l->ir;
    ir_value first = ir_opk(p, IR_MUL, wave_in_group(l), l->wave_size);
    return ir_add(p, first, ir_op0(p, IR_LANE_ID, 0));
}

static ir_value has_slot(lifter *l) {
    return is_partly_used(layout_of(l))
               ? ir_opk(l->ir, IR_ULT, thread_in_group(l), layout_of(l)->threads)
               : ir_bool(l->ir, true);
}

static ir_value exporting_lanes(lifter *l) {
    ir_value exec = lift_exec(l);
    return ir_and(l->ir, exec, has_slot(l));
}

static ir_value first_thread_of_group(lifter *l) {
    return ir_opk(l->ir, IR_MUL, group_number(l->ir), layout_of(l)->threads);
}

static ir_value thread_in_batch(lifter *l) {
    ir_value first = first_thread_of_group(l);
    return ir_add(l->ir, first, thread_in_group(l));
}

static ir_value launch_word(lifter *l, ir_value first, uint32_t word) {
    ir_program *p = l->ir;
    ir_value index = ir_opk(p, IR_MUL, group_number(p), layout_of(l)->launch_words);
    ir_value cell[] = {ir_block_u64(p, offsetof(agate_shader_block, stage.geometry.launches)),
                       ir_opk(p, IR_ADD, ir_add(p, index, first), word)};
    uint64_t how = host_access_imm((host_access){.sharing = SHARING_READ_ONLY});
    return ir_make(p, IR_HOST_TABLE_LOAD, IR_B32, how, cell, 2);
}

/* `offset` is in agate_wave_launch. */
static ir_value wave_word(lifter *l, size_t offset) {
    ir_value first = ir_opk(l->ir, IR_MUL, wave_in_group(l), WAVE_WORDS);
    return launch_word(l, first, (uint32_t)(offset / sizeof(uint32_t)));
}

/* `index` counts values of the size of `value`. */
static void store_output(ir_program *p, ir_value predicate, ir_value index, ir_value value) {
    ir_value outputs = ir_block_u64(p, offsetof(agate_shader_block, stage.geometry.outputs));
    ir_make(p, IR_HOST_STORE, IR_VOID, host_access_imm((host_access){0}),
            (ir_value[]){predicate, outputs, index, value}, 4);
}

static ir_value argument(ir_program *p) {
    return block_word(p, offsetof(agate_shader_block, stage.geometry.argument));
}

/* ---- Entry ---- */

/* The bits that a count of threads can have, in a field of that width. */
static uint32_t count_bits(const lifter *l, unsigned width) {
    return is_partly_used(layout_of(l)) ? layout_of(l)->busy_threads : (1u << width) - 1;
}

static ir_value merged_word(lifter *l, unsigned sgpr) {
    return wave_word(l, offsetof(agate_wave_launch, sgprs.merged) + (sgpr - 2) * sizeof(uint32_t));
}

/* What is known of s2 and s3 is put in the code, so that the program's own tests of them fold. */
static void set_merged_sgprs(lifter *l) {
    ir_program *p = l->ir;
    const agate_shader_state *state = &l->compilation->options.state;
    stage_set_merged_sgprs(l);
    ir_value group = merged_word(l, 2);
    if (!is_hull(state) && state->stage != AGATE_STAGE_GS)
        group = ir_opk(p, IR_AND, group, 0xFFF | count_bits(l, 9) << 12 | count_bits(l, 9) << 22);
    lift_set(l, 2, group);
    ir_value wave = ir_opk(p, IR_AND, merged_word(l, 3), count_bits(l, 8) * 0x101 | 0xFF << 16);
    wave = ir_or(p, wave, ir_opk(p, IR_SHL, wave_in_group(l), 24));
    lift_set(l, 3, ir_opk(p, IR_OR, wave, layout_of(l)->waves << 28));
    lift_set(l, 4, merged_word(l, 4));
}

/* SPI_SHADER_PGM_RSRC2_VS enables each of those that follow the user data. */
static void set_vertex_sgprs(lifter *l) {
    static const struct {
        uint32_t enable;
        size_t offset;
    } system[] = {
        {VS_SO_EN | VS_OC_LDS_EN, offsetof(agate_wave_launch, sgprs.vertex.stream_config)},
        {VS_SO_EN, offsetof(agate_wave_launch, sgprs.vertex.stream_index)},
        {VS_SO_BASE0_EN, offsetof(agate_wave_launch, sgprs.vertex.stream_offsets[0])},
        {VS_SO_BASE0_EN << 1, offsetof(agate_wave_launch, sgprs.vertex.stream_offsets[1])},
        {VS_SO_BASE0_EN << 2, offsetof(agate_wave_launch, sgprs.vertex.stream_offsets[2])},
        {VS_SO_BASE0_EN << 3, offsetof(agate_wave_launch, sgprs.vertex.stream_offsets[3])},
        {VS_OC_LDS_EN, offsetof(agate_wave_launch, sgprs.vertex.offchip_offset)},
    };
    uint32_t resources = l->compilation->options.state.pgm_rsrc2;
    unsigned next = stage_set_user_sgprs(l, 0);
    for (size_t i = 0; i < sizeof system / sizeof *system; i++)
        if (resources & system[i].enable)
            lift_set(l, next++, wave_word(l, system[i].offset));
    if (resources & VS_SCRATCH_EN)
        lift_set(l, next, memory_scratch_wave_offset(l));
}

static ir_value enter(lifter *l) {
    ir_program *p = l->ir;
    const agate_geometry_layout *layout = layout_of(l);
    ir_value thread = thread_in_group(l);
    ir_value slotted = has_slot(l);
    thread = ir_select(p, slotted, thread, ir_u32(p, 0));
    ir_value first = ir_opk(p, IR_MUL, thread, layout->launch_vgprs);
    for (uint32_t i = 0; i < layout->launch_vgprs; i++)
        lift_set(l, ISA_VGPR0 + i, launch_word(l, first, layout->waves * WAVE_WORDS + i));

    if (stage_is_merged(&l->compilation->options.state)) {
        set_merged_sgprs(l);
        lift_write_mask(l, ISA_EXEC_LO, ir_bool(p, true));
    } else {
        set_vertex_sgprs(l);
        ir_value lanes = wave_word(l, offsetof(agate_wave_launch, lanes));
        lanes = ir_opk(p, IR_AND, lanes, count_bits(l, 8));
        lift_write_mask(l, ISA_EXEC_LO, ir_op2(p, IR_ULT, ir_op0(p, IR_LANE_ID, 0), lanes));
    }
    return ir_bool(p, true);
}

/* ---- Exports ---- */

static void export_primitive(lifter *l, ir_value word) {
    ir_program *p = l->ir;
    uint32_t count = primitive_corners(&l->compilation->options.state);
    ir_value kept =
        ir_and(p, exporting_lanes(l), ir_not(p, ir_test_bit(p, word, PRIMITIVE_NULL_BIT)));
    ir_value corners[3];
    for (uint32_t i = 0; i < count; i++) {
        corners[i] = ir_bits(p, word, PRIMITIVE_CORNER_STEP * i, PRIMITIVE_CORNER_BITS);
        kept = ir_and(p, kept, ir_opk(p, IR_ULT, corners[i], layout_of(l)->threads));
    }
    ir_value first_record = ir_opk(p, IR_ADD, first_thread_of_group(l), 1);
    ir_value place = ir_opk(p, IR_MUL, thread_in_batch(l), count);
    place = ir_add(p, place, block_word(p, offsetof(agate_shader_block, stage.geometry.indices)));
    ir_value in_order = ir_opk(p, IR_EQ, argument(p), 0);
    for (uint32_t i = 0; i < count; i++) {
        ir_value corner = ir_select(p, in_order, corners[i], corners[(i + count - 1) % count]);
        store_output(p, kept, ir_opk(p, IR_ADD, place, i), ir_add(p, first_record, corner));
    }
}

static void export_vector(lifter *l, uint32_t slot) {
    ir_program *p = l->ir;
    const isa_export_fields *exp = &l->instruction->exp;
    ir_value components[4];
    for (unsigned i = 0; i < 4; i++)
        components[i] = exp->enable >> i & 1 ? export_component(l, i) : IR_NONE;
    ir_value record = ir_opk(p, IR_ADD, thread_in_batch(l), 1);
    ir_value place =
        ir_opk(p, IR_ADD, ir_opk(p, IR_MUL, record, layout_of(l)->record_words / 4), slot);
    if (exp->enable == 15) {
        store_output(p, exporting_lanes(l), place, ir_vector(p, components, 4));
        return;
    }
    for (unsigned i = 0; i < 4; i++)
        if (components[i])
            store_output(p, exporting_lanes(l), ir_opk(p, IR_ADD, ir_opk(p, IR_MUL, place, 4), i),
                         components[i]);
}

static void export_values(lifter *l) {
    const agate_shader_state *state = &l->compilation->options.state;
    const isa_export_fields *exp = &l->instruction->exp;
    uint32_t slot;
    if (exp->target == EXPORT_NULL)
        return;
    if (is_hull(state) || state->stage == AGATE_STAGE_GS || exp->target < EXPORT_POSITION ||
        (exp->target == EXPORT_PRIMITIVE && !stage_is_merged(state)))
        lift_unsupported(l, "this stage has no such export");
    if (exp->target == EXPORT_PRIMITIVE)
        export_primitive(l, lift_read(l, exp->src[0], ISA_B32));
    else if (prepass_record_slot(layout_of(l), exp->target, &slot))
        export_vector(l, slot);
}

/* ---- Messages ---- */

static ir_value log_start(lifter *l) {
    ir_value thread = thread_in_batch(l);
    return ir_op2(l->ir, IR_MUL, thread, argument(l->ir));
}

static void update(lifter *l, unsigned reg, ir_value predicate, ir_value value) {
    lift_set(l, reg, ir_select(l->ir, predicate, value, lift_get(l, reg)));
}

static void emit_vertex(lifter *l, unsigned stream) {
    ir_program *p = l->ir;
    ir_value cuts = lift_get(l, CUT_STREAMS);
    ir_value count = ir_opk(p, IR_ADD, lift_get(l, EMITTED), 1);
    ir_value logged = ir_and(p, exporting_lanes(l), ir_op2(p, IR_ULT, count, argument(p)));
    ir_value cut = ir_opk(p, IR_MUL, ir_bits(p, cuts, stream, 1), AGATE_LOG_CUT);
    store_output(p, logged, ir_add(p, log_start(l), count), ir_opk(p, IR_OR, cut, stream));
    update(l, EMITTED, logged, count);
    update(l, CUT_STREAMS, logged, ir_opk(p, IR_AND, cuts, ~(1u << stream)));
}

/* Every thread has its slots from the start, so an NGG group's request for them needs no answer. */
static void send_message(lifter *l) {
    enum {
        OP_CUT = 1 << 4,
        OP_EMIT = 1 << 5
    };
    unsigned message = l->instruction->simm16;
    unsigned kind = message & MESSAGE_KIND_MASK;
    unsigned stream = message >> 8 & 3;
    bool legacy = l->compilation->options.state.stage == AGATE_STAGE_GS;
    if (kind == MESSAGE_GS_ALLOC_REQ || (kind == MESSAGE_GS_DONE && !legacy))
        return;
    if (!legacy || (kind != MESSAGE_GS && kind != MESSAGE_GS_DONE))
        lift_unsupported(l, "this stage has no such message");
    if (message & OP_EMIT)
        emit_vertex(l, stream);
    if (message & OP_CUT) {
        ir_value cuts = ir_opk(l->ir, IR_OR, lift_get(l, CUT_STREAMS), 1u << stream);
        update(l, CUT_STREAMS, exporting_lanes(l), cuts);
    }
}

static void leave(lifter *l) {
    if (l->compilation->options.state.stage == AGATE_STAGE_GS)
        store_output(l->ir, has_slot(l), log_start(l), lift_get(l, EMITTED));
}

const stage prepass_stage = {
    .host_stage = AGATE_HOST_COMPUTE,
    .prepare = prepare,
    .enter = enter,
    .leave = leave,
    .export_values = export_values,
    .send_message = send_message,
};
