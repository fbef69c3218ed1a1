#include "recompiler/stages/entry.h"

#include "recompiler/memory/memory.h"

enum {
    SGPR_RING_ADDRESS = 0,
    SGPR_SCRATCH_OFFSET = 5,
    SGPR_SECOND_HALF = 6,
    SGPR_USER_DATA = 8,
};

/* RSRC2 keeps the count's sixth bit, USER_SGPR_MSB, apart from the rest. */
unsigned stage_set_user_sgprs(lifter *l, unsigned first) {
    uint32_t resources = l->compilation->options.state.pgm_rsrc2;
    uint32_t count = register_field(resources, 27, 1) ? 32 : register_field(resources, 1, 5);
    for (uint32_t i = 0; i < count; i++)
        lift_set(l, first + i, ir_user_data(l->ir, i));
    return first + count;
}

bool stage_is_merged(const agate_shader_state *state) {
    switch (state->stage) {
    case AGATE_STAGE_VS:
    case AGATE_STAGE_TES:
    case AGATE_STAGE_GS_COPY: return false;
    /* A prolog runs wherever its vertex shader does: LS_EN, HS_EN, ES_EN and GS_EN tell. */
    case AGATE_STAGE_VS_PROLOG: return register_field(state->vgt_shader_stages_en, 0, 6) != 0;
    default: return true;
    }
}

void stage_set_merged_sgprs(lifter *l) {
    for (unsigned i = 0; i < 2; i++) {
        lift_set(l, SGPR_RING_ADDRESS + i, ir_user_data(l->ir, AGATE_USER_DATA_RING_ADDRESS + i));
        lift_set(l, SGPR_SECOND_HALF + i, ir_user_data(l->ir, AGATE_USER_DATA_SECOND_HALF + i));
    }
    lift_set(l, SGPR_SCRATCH_OFFSET, memory_scratch_wave_offset(l));
    stage_set_user_sgprs(l, SGPR_USER_DATA);
}
