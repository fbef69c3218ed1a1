/* The vertex shader that draws the pre-pass's records: a program that does nothing, and whose
 * exports are already made when it starts. */
#include "recompiler/memory/access.h"
#include "recompiler/recompile.h"
#include "recompiler/stages/exports.h"
#include "recompiler/stages/prepass.h"
#include "recompiler/stages/vertex_outputs.h"

static void prepare(compilation *c) {
    c->group_threads = 1;
}

static ir_value record_number(ir_program *p) {
    return ir_op0(p, IR_INPUT, IR_IN_VERTEX_INDEX);
}

static ir_value enter(lifter *l) {
    ir_program *p = l->ir;
    const agate_recompile_options *options = &l->compilation->options;
    agate_geometry_layout layout = agate_get_geometry_layout(&options->state, &options->host);
    ir_value records = ir_block_u64(p, offsetof(agate_shader_block, stage.geometry.outputs));
    ir_value first = ir_opk(p, IR_MUL, record_number(p), layout.record_words / 4);
    uint64_t how = host_access_imm((host_access){.sharing = SHARING_READ_ONLY});
    for (unsigned target = EXPORT_POSITION; target < EXPORT_PARAMETER + AGATE_MAX_VARYINGS;
         target++) {
        uint32_t slot;
        if (!prepass_record_slot(&layout, target, &slot))
            continue;
        ir_value cell[] = {records, ir_opk(p, IR_ADD, first, slot)};
        ir_value vector = ir_make(p, IR_HOST_TABLE_LOAD, IR_V4, how, cell, 2);
        for (unsigned i = 0; i < 4; i++)
            lift_set(l, vertex_export_register(target) + i, ir_extract(p, vector, i));
    }
    return ir_bool(p, true);
}

static void leave(lifter *l) {
    vertex_write_outputs(l, ir_opk(l->ir, IR_EQ, record_number(l->ir), 0));
}

static bool read_empty_program(void *context, uint64_t address, void *bytes, size_t size) {
    static const uint8_t s_endpgm[] = {0x00, 0x00, 0x81, 0xBF};
    (void)context;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = s_endpgm[(address + i) % sizeof s_endpgm];
    return true;
}

agate_recompile_status agate_make_record_reader(const agate_recompile_options *options,
                                                agate_shader **shader) {
    static const stage reader = {
        .host_stage = AGATE_HOST_VERTEX, .prepare = prepare, .enter = enter, .leave = leave};
    agate_recompile_options own = {
        .state = options->state, .host = options->host, .guest.read = read_empty_program};
    own.state.stage = AGATE_STAGE_VS;
    own.state.wave_size = 32;
    agate_recompile_error error;
    return recompile_as(&reader, &own, shader, &error);
}
