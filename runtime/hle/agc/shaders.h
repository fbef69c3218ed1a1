/* Shader headers. The translator works from registers and code alone; a header only tells the
 * library which register records to hand back to the title. */
#ifndef AGATE_HLE_SHADERS_H
#define AGATE_HLE_SHADERS_H

#include "packets.h"

typedef enum shader_type {
    SHADER_COMPUTE,
    SHADER_PIXEL,
    SHADER_GEOMETRY, /* Vertex shaders too: all geometry is NGG. */
    SHADER_HULL,
    SHADER_GEOMETRY_FRONT,
    SHADER_HULL_FRONT,
    SHADER_GEOMETRY_BACK,
    SHADER_HULL_BACK,
    SHADER_FETCH,
} shader_type;

typedef struct shader_specials {
    register_record ge_cntl, stages;
    uint32_t dispatch_modifier;
    uint16_t user_data_start, user_data_end;
    uint64_t draw_modifier;
    register_record output_primitive, user_vgprs;
} shader_specials;

/* Where the shader expects its resources, for the title's own use. */
typedef struct user_data_layout {
    void *tables[5];
} user_data_layout;

/* In a title's files, each pointer is an offset from its own address, or zero. */
typedef struct shader_header {
    uint32_t magic, version;
    user_data_layout *user_data;
    uint64_t code;
    register_record *cx, *sh;
    shader_specials *specials;
    uint32_t *inputs, *outputs; /* Semantics. */
    uint32_t header_size, code_size, constants_size, target, input_count;
    uint16_t scratch_dwords, output_count, specials_size;
    uint8_t type, cx_count, sh_count;
} shader_header;

typedef struct size_and_alignment {
    uint64_t size, alignment;
} size_and_alignment;

int sceAgcCreateShader(shader_header **shader, shader_header *header, uint64_t code);
int sceAgcGetFusedShaderSize_0080(size_and_alignment *scratch, const shader_header *front,
                                  const shader_header *back);
int sceAgcFuseShaderHalves(shader_header *fused, const shader_header *front,
                           const shader_header *back, register_record *scratch);
int sceAgcFuseShaderHalves_0200(shader_header *fused, const shader_header *front,
                                const shader_header *back, register_record *scratch);
int sceAgcCreateInterpolantMapping(register_record *cx, const shader_header *geometry,
                                   const shader_header *pixel);
int sceAgcCreatePrimState(register_record *cx, register_record *uc, const shader_header *hull,
                          const shader_header *geometry, uint32_t primitive);
int sceAgcUpdatePrimState(register_record *cx, register_record *uc, uint32_t primitive);
int sceAgcLinkShaders(register_record *cx, register_record *uc, const shader_header *hull,
                      const shader_header *geometry, const shader_header *pixel,
                      uint32_t primitive);

#endif
