#include "shaders.h"

enum {
    LINKED_CX_RECORDS = 34,
    LINKED_UC_RECORDS = 3,
};

typedef struct shader_file {
    shader header;
    shader_specials specials;
    record cx[MAX_SHADER_RECORDS], sh[MAX_SHADER_RECORDS + 4];
    uint32_t semantics[4];
} shader_file;

/* By type: where the address and the resources go. A front half has no address of its own. */
static const struct {
    uint32_t address, resources;
} stage_registers[] = {
    [SHADER_COMPUTE] = {COMPUTE_PGM_LO, COMPUTE_PGM_RSRC1},
    [SHADER_PIXEL] = {SPI_SHADER_PGM_LO_PS, SPI_SHADER_PGM_RSRC1_PS},
    [SHADER_GEOMETRY] = {SPI_SHADER_PGM_LO_ES, SPI_SHADER_PGM_RSRC1_GS},
    [SHADER_HULL] = {SPI_SHADER_PGM_LO_LS, SPI_SHADER_PGM_RSRC1_HS},
    [SHADER_GEOMETRY_FRONT] = {0, SPI_SHADER_PGM_RSRC1_GS},
    [SHADER_HULL_FRONT] = {0, SPI_SHADER_PGM_RSRC1_HS},
    [SHADER_GEOMETRY_BACK] = {SPI_SHADER_PGM_LO_GS, SPI_SHADER_PGM_RSRC1_GS},
    [SHADER_HULL_BACK] = {SPI_SHADER_PGM_LO_HS, SPI_SHADER_PGM_RSRC1_HS},
};

static uint8_t copy_records(record *to, const record *from) {
    uint8_t count = 0;
    for (; count < MAX_SHADER_RECORDS && from[count].offset; count++)
        to[count] = from[count];
    return count;
}

static void add_pair(shader_file *file, uint32_t offset, uint32_t first, uint32_t second) {
    file->sh[file->header.sh_count++] = (record){offset, first};
    file->sh[file->header.sh_count++] = (record){offset + 1, second};
}

/* In a file, a pointer is the distance from its own address. */
static void point(void *field, const void *target) {
    int64_t distance = (const char *)target - (const char *)field;
    memcpy(field, &distance, sizeof distance);
}

shader *shader_make(const shader_facts *facts) {
    shader_file *file = gpu_allocate(sizeof *file);
    shader *header = &file->header;
    *header = (shader){.magic = 0x34333231,
                       .version = 0x18,
                       .header_size = sizeof *file,
                       .code_size = PROGRAM_BYTES,
                       .specials_size = sizeof file->specials,
                       .type = facts->type,
                       .cx_count = copy_records(file->cx, facts->cx),
                       .sh_count = copy_records(file->sh, facts->sh)};
    file->specials =
        (shader_specials){.ge_cntl = {GE_CNTL, facts->ge_cntl},
                          .stages = {VGT_SHADER_STAGES_EN, facts->stages},
                          .output_primitive = {VGT_GS_OUT_PRIM_TYPE, facts->output_primitive},
                          .user_vgprs = {GE_USER_VGPR_EN, 0}};
    if (stage_registers[facts->type].address)
        add_pair(file, stage_registers[facts->type].address, 0, 0);
    add_pair(file, stage_registers[facts->type].resources, facts->resources[0],
             facts->resources[1]);
    memcpy(file->semantics, facts->semantics, sizeof file->semantics);
    if (facts->type == SHADER_PIXEL)
        header->input_count = facts->semantic_count;
    else
        header->output_count = (uint16_t)facts->semantic_count;
    point(facts->type == SHADER_PIXEL ? &header->inputs : &header->outputs, file->semantics);
    point(&header->cx, file->cx);
    point(&header->sh, file->sh);
    point(&header->specials, &file->specials);

    shader *made;
    SUCCEEDS(sceAgcCreateShader(&made, header, facts->code));
    return made;
}

shader *shader_make_compute(const void *code, uint32_t user_sgprs, uint32_t width,
                            uint32_t height) {
    const uint32_t group_x_and_y = 3 << 7, thread_x_and_y = 1 << 11;
    return shader_make(&(shader_facts){
        .type = SHADER_COMPUTE,
        .code = code,
        .resources = {USUAL_RESOURCES, USER_SGPRS(user_sgprs) | group_x_and_y | thread_x_and_y},
        .sh = {{COMPUTE_NUM_THREAD_X, width},
               {COMPUTE_NUM_THREAD_Y, height},
               {COMPUTE_NUM_THREAD_Z, 1}}});
}

shader *shader_make_pixel(const void *code, uint32_t user_sgprs, uint32_t inputs) {
    const uint32_t perspective_centre = 2, half_floats = 4, early_depth = 1 << 4;
    return shader_make(&(shader_facts){.type = SHADER_PIXEL,
                                       .code = code,
                                       .resources = {USUAL_RESOURCES, USER_SGPRS(user_sgprs)},
                                       .cx = {{SPI_PS_INPUT_ENA, perspective_centre},
                                              {SPI_PS_INPUT_ADDR, perspective_centre},
                                              {SPI_PS_IN_CONTROL, inputs},
                                              {SPI_SHADER_COL_FORMAT, half_floats},
                                              {CB_SHADER_MASK, 0xF},
                                              {DB_SHADER_CONTROL, early_depth}},
                                       .semantics = {SEMANTIC(15, 0), SEMANTIC(16, 0)},
                                       .semantic_count = inputs});
}

shader *shader_make_vertex(const void *code, uint32_t user_sgprs, uint32_t outputs) {
    const uint32_t three_corners = 1 << 29, instance_id = 3 << 16, four_floats = 4;
    return shader_make(&(shader_facts){
        .type = SHADER_GEOMETRY,
        .code = code,
        .resources = {USUAL_RESOURCES | three_corners, USER_SGPRS(user_sgprs) | instance_id},
        .cx = {{SPI_VS_OUT_CONFIG, (outputs - 1) << 1},
               {SPI_SHADER_POS_FORMAT, four_floats},
               {VGT_GS_ONCHIP_CNTL, 64 | 64 << 11 | 64 << 22},
               {GE_MAX_OUTPUT_PER_SUBGROUP, 64},
               {GE_NGG_SUBGRP_CNTL, 1},
               {VGT_ESGS_RING_ITEMSIZE, 1}},
        .stages = STAGES_NGG | STAGES_VERTEX,
        .ge_cntl = 64 | 64 << 9,
        .semantics = {SEMANTIC(15, 0), SEMANTIC(16, 1)},
        .semantic_count = outputs});
}

void shader_bind(commands *to, const shader *program) {
    if (program->cx_count)
        sceAgcDcbSetCxRegistersIndirect(to, program->cx, program->cx_count);
    if (program->type == SHADER_COMPUTE) /* The form that a compute queue has too. */
        sceAgcCbSetShRegistersDirect(to, program->sh, program->sh_count);
    else
        sceAgcDcbSetShRegistersIndirect(to, program->sh, program->sh_count);
}

pipeline pipeline_link(const shader *hull, const shader *geometry, const shader *pixel,
                       uint32_t primitive) {
    pipeline linked = {hull, geometry, pixel, gpu_allocate(LINKED_CX_RECORDS * sizeof(record)),
                       gpu_allocate(LINKED_UC_RECORDS * sizeof(record))};
    SUCCEEDS(sceAgcLinkShaders(linked.cx, linked.uc, hull, geometry, pixel, primitive));
    return linked;
}

void pipeline_bind(commands *to, const pipeline *linked) {
    if (linked->hull)
        shader_bind(to, linked->hull);
    shader_bind(to, linked->geometry);
    shader_bind(to, linked->pixel);
    sceAgcDcbSetCxRegistersIndirect(to, linked->cx, LINKED_CX_RECORDS);
    sceAgcDcbSetUcRegistersIndirect(to, linked->uc, LINKED_UC_RECORDS);
}
