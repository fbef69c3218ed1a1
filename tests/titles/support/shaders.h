/* AGC shader headers, in the form that a title's files hold them, and linking. */
#ifndef TITLE_SHADERS_H
#define TITLE_SHADERS_H

#include "gpu.h"

#define MAX_SHADER_RECORDS 8
#define PROGRAM_BYTES 1024

/* Bits of VGT_SHADER_STAGES_EN. */
enum {
    STAGES_TESSELLATION = 0x10D, /* LS, HS, ES as the domain shader, and DYNAMIC_HS. */
    STAGES_VERTEX = 0x10,
    STAGES_GEOMETRY = 0x20,
    STAGES_NGG = 0x12000,
};

/* What a shader compiler would know. Lists end at an offset of zero. */
typedef struct shader_facts {
    uint8_t type;
    const void *code;
    uint32_t resources[2]; /* PGM_RSRC1 and PGM_RSRC2. */
    record cx[MAX_SHADER_RECORDS], sh[MAX_SHADER_RECORDS];
    uint32_t stages, ge_cntl, output_primitive;
    uint32_t semantics[4], semantic_count; /* A pixel shader's inputs, or another's outputs. */
} shader_facts;

typedef struct pipeline {
    const shader *hull, *geometry, *pixel;
    record *cx, *uc;
} pipeline;

/* The title's shaders.s, which has a program at every multiple of PROGRAM_BYTES. */
const void *shader_code(uint32_t index);

/* PGM_RSRC1 for up to 32 VGPRs in wave64, or 64 in wave32, with 32-bit denormals flushed. */
#define USUAL_RESOURCES 0xC0007u
#define USER_SGPRS(count) ((count) << 1)
#define SEMANTIC(id, slot) ((id) | (slot) << 8 | 4 << 16)

shader *shader_make(const shader_facts *facts);
shader *shader_make_compute(const void *code, uint32_t user_sgprs, uint32_t width, uint32_t height);

/* Wave64; inputs are interpolated at the centre, and one colour is exported as half floats. */
shader *shader_make_pixel(const void *code, uint32_t user_sgprs, uint32_t inputs);

/* Wave64, with the instance id, in groups of one wave. */
shader *shader_make_vertex(const void *code, uint32_t user_sgprs, uint32_t outputs);

void shader_bind(commands *to, const shader *program);

pipeline pipeline_link(const shader *hull, const shader *geometry, const shader *pixel,
                       uint32_t primitive);
void pipeline_bind(commands *to, const pipeline *linked);

#endif
