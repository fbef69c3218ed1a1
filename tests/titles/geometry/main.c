/* A geometry draw and a tessellation draw, each from two halves that the library fuses. The title
 * reads the render target back and checks every pixel. */
#include "../support/shaders.h"

enum {
    EDGE = 128,
    FOUR_FLOATS = 4,
    ALL_INPUTS = 3 << 16,
    RING_BYTES = 0x8000,
};

#define CLEAR 0x55555555u
#define THREE_CORNERS (1u << 29)

/* In clip space. The last number is the geometry draw's red, or the tessellation factor. */
typedef struct square {
    float x, y, half_edge, extra;
} square;

/* Red, green and blue from 0 to 1, at a place in a square from its top left corner. */
typedef void colouring(const square *shape, float u, float v, float colour[3]);

static surface target;
static commands buffer;

static square square_at(uint32_t left, uint32_t top, uint32_t edge, float extra) {
    float half = (float)edge / EDGE;
    return (square){(float)left * 2 / EDGE - 1 + half, 1 - (float)top * 2 / EDGE - half, half,
                    extra};
}

static void check_pixel(uint32_t x, uint32_t y, const square *squares, size_t count,
                        colouring *paint) {
    uint32_t seen = *surface_pixel(&target, x, y);
    while (count--) { /* The last to cover it shows. */
        const square *shape = &squares[count];
        float u = (((float)x + 0.5f) * 2 / EDGE - 1 - shape->x) / shape->half_edge / 2 + 0.5f;
        float v = (((float)y + 0.5f) * 2 / EDGE - 1 + shape->y) / shape->half_edge / 2 + 0.5f;
        if (!(u > 0 && u < 1 && v > 0 && v < 1))
            continue;
        float colour[3];
        paint(shape, u, v, colour);
        for (int i = 0; i < 3; i++)
            if (__builtin_fabsf((float)(seen >> 8 * i & 0xFF) - 255 * colour[i]) > 1)
                EQUAL(x << 24 | y << 16 | (seen >> 8 * i & 0xFF),
                      x << 24 | y << 16 | (uint32_t)(255 * colour[i]));
        return;
    }
    EQUAL(seen, CLEAR);
}

static void draw_and_check(const pipeline *program, const square *squares, size_t count,
                           colouring *paint) {
    surface_fill(&buffer, &target, CLEAR);
    bind_colour(&buffer, &target);
    pipeline_bind(&buffer, program);
    sceAgcDcbDrawIndexAuto(&buffer, (uint32_t)count, 0);
    commands_finish(&buffer);
    for (uint32_t y = 0; y < EDGE; y++)
        for (uint32_t x = 0; x < EDGE; x++)
            check_pixel(x, y, squares, count, paint);
}

static const shader *fuse(const shader_facts *front, const shader_facts *back) {
    const shader *first = shader_make(front), *second = shader_make(back);
    shader *fused = gpu_allocate(sizeof *fused);
    size_t room[2];
    SUCCEEDS(sceAgcGetFusedShaderSize_0080(room, first, second));
    SUCCEEDS(sceAgcFuseShaderHalves(fused, first, second, gpu_allocate(room[0])));
    return fused;
}

static void paint_point(const square *shape, float u, float v, float colour[3]) {
    colour[0] = shape->extra;
    colour[1] = u;
    colour[2] = v;
}

/* Forty overlapping squares take three groups, so their order shows too. */
static void expand_points(const shader *pixel) {
    enum {
        COUNT = 40,
        IN_GROUP = 16,
        LDS_UNITS = 3 << 19
    };
    const shader *geometry = fuse(
        &(shader_facts){.type = SHADER_GEOMETRY_FRONT,
                        .code = shader_code(1),
                        .resources = {USUAL_RESOURCES, USER_SGPRS(4)}},
        &(shader_facts){.type = SHADER_GEOMETRY_BACK,
                        .code = shader_code(2),
                        .resources = {USUAL_RESOURCES, LDS_UNITS},
                        .sh = {{SPI_SHADER_PGM_LO_ES, 0}, {SPI_SHADER_PGM_LO_ES + 1, 0}},
                        .cx = {{SPI_SHADER_POS_FORMAT, FOUR_FLOATS},
                               {VGT_GS_ONCHIP_CNTL, IN_GROUP | IN_GROUP << 11 | IN_GROUP << 22},
                               {GE_MAX_OUTPUT_PER_SUBGROUP, 4 * IN_GROUP},
                               {GE_NGG_SUBGRP_CNTL, 4},
                               {VGT_GS_MAX_VERT_OUT, 4},
                               {VGT_ESGS_RING_ITEMSIZE, 4}},
                        .stages = STAGES_NGG | STAGES_VERTEX | STAGES_GEOMETRY,
                        .ge_cntl = IN_GROUP | IN_GROUP << 9,
                        .output_primitive = 2,
                        .semantics = {SEMANTIC(15, 0)},
                        .semantic_count = 1});
    square *squares = gpu_allocate(COUNT * sizeof *squares);
    for (uint32_t i = 0; i < COUNT; i++)
        squares[i] = square_at(i * 37 % 96, i * 23 % 96, i % 5 * 8, (float)i / COUNT);
    buffer_descriptor points = describe_buffer(squares, sizeof *squares, COUNT);
    SET_USER_DATA(&buffer, SPI_SHADER_USER_DATA_GS, points);
    pipeline program = pipeline_link(NULL, geometry, pixel, POINTS);
    draw_and_check(&program, squares, COUNT, paint_point);
}

/* With the same factor on every edge, each triangle lies between two neighbouring columns. */
static void paint_patch(const square *shape, float u, float v, float colour[3]) {
    float left = (float)(int)(u * shape->extra) / shape->extra, right = left + 1 / shape->extra;
    colour[0] = left * left + (u - left) * (left + right);
    colour[1] = v;
    colour[2] = 0;
}

static buffer_descriptor describe_bytes(const void *memory, uint32_t size) {
    buffer_descriptor bytes = describe_buffer(memory, 0, size);
    bytes.words[3] |= 3 << 28; /* Check the offset against the size. */
    return bytes;
}

static void tessellate_patches(const shader *pixel) {
    enum {
        COUNT = 4,
        IN_GROUP = 3,
        LDS_UNITS = 1 << 18,
        QUADS_TO_TRIANGLES = 2 | 2 << 5
    };
    const shader *hull =
        fuse(&(shader_facts){.type = SHADER_HULL_FRONT,
                             .code = shader_code(3),
                             .resources = {USUAL_RESOURCES | 1 << 28, USER_SGPRS(12)}},
             &(shader_facts){.type = SHADER_HULL_BACK,
                             .code = shader_code(4),
                             .resources = {USUAL_RESOURCES, LDS_UNITS},
                             .sh = {{SPI_SHADER_PGM_LO_LS, 0}, {SPI_SHADER_PGM_LO_LS + 1, 0}},
                             .cx = {{VGT_LS_HS_CONFIG, IN_GROUP | 1 << 8 | 1 << 14},
                                    {VGT_TF_PARAM, QUADS_TO_TRIANGLES},
                                    {VGT_HOS_MAX_TESS_LEVEL, float_bits(64)}},
                             .stages = STAGES_TESSELLATION,
                             .output_primitive = 2});
    const uint32_t off_chip = 1 << 18;
    const shader *domain = shader_make(&(shader_facts){
        .type = SHADER_GEOMETRY,
        .code = shader_code(5),
        .resources = {USUAL_RESOURCES | THREE_CORNERS, USER_SGPRS(4) | ALL_INPUTS | off_chip},
        .cx = {{SPI_SHADER_POS_FORMAT, FOUR_FLOATS},
               {VGT_GS_ONCHIP_CNTL, 64 | 64 << 11 | 64 << 22},
               {GE_MAX_OUTPUT_PER_SUBGROUP, 64},
               {GE_NGG_SUBGRP_CNTL, 1},
               {VGT_ESGS_RING_ITEMSIZE, 1}},
        .stages = STAGES_NGG,
        .ge_cntl = IN_GROUP,
        .semantics = {SEMANTIC(15, 0)},
        .semantic_count = 1});

    const square patches[COUNT] = {square_at(0, 0, 64, 1), square_at(64, 0, 64, 2),
                                   square_at(0, 64, 48, 3), square_at(64, 64, 64, 8)};
    void *factors = gpu_allocate(RING_BYTES);
    const buffer_descriptor user_data[] = {
        describe_buffer(gpu_copy(patches, sizeof patches), sizeof *patches, COUNT),
        describe_bytes(factors, RING_BYTES), describe_bytes(gpu_allocate(RING_BYTES), RING_BYTES)};
    SUCCEEDS(sceAgcDriverSetTFRing(factors, RING_BYTES));
    SET_USER_DATA(&buffer, SPI_SHADER_USER_DATA_HS, user_data);
    SET_USER_DATA(&buffer, SPI_SHADER_USER_DATA_GS, user_data[2]);
    pipeline program = pipeline_link(hull, domain, pixel, PATCHES);
    draw_and_check(&program, patches, COUNT, paint_patch);
}

static const shader *start(void) {
    target = surface_make(EDGE, EDGE);
    buffer = commands_make(1024);
    return shader_make_pixel(shader_code(0), 0, 1);
}

static void geometry(void) {
    expand_points(start());
}

static void tessellation(void) {
    tessellate_patches(start());
}

int main(int count, char **arguments) {
    static const job jobs[] = {{"geometry", geometry}, {"tessellation", tessellation}};
    return run_job(jobs, COUNT_OF(jobs), count, arguments);
}
