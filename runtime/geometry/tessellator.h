/* The fixed-function tessellator. It places points as Direct3D 11 specifies, in 16.16 fixed point,
 * so that patches which share an edge factor share that edge's points exactly. */
#ifndef AGATE_GEOMETRY_TESSELLATOR_H
#define AGATE_GEOMETRY_TESSELLATOR_H

#include <stdbool.h>
#include <stdint.h>

/* These three have the values of VGT_TF_PARAM's fields. */
typedef enum tess_domain {
    TESS_ISOLINES,
    TESS_TRIANGLE,
    TESS_QUAD,
} tess_domain;

typedef enum tess_spacing {
    TESS_INTEGER,
    TESS_POWER_OF_TWO, /* The hull program does the rounding, so this is TESS_INTEGER. */
    TESS_FRACTIONAL_ODD,
    TESS_FRACTIONAL_EVEN,
} tess_spacing;

typedef enum tess_output {
    TESS_POINTS,
    TESS_LINES,
    TESS_CLOCKWISE, /* With v pointing down. */
    TESS_ANTICLOCKWISE,
} tess_output;

enum {
    TESS_ONE = 1 << 16,
    TESS_MAX_FACTOR = 64,
    TESS_MAX_FACTORS = 6,
    TESS_MAX_POINTS = (TESS_MAX_FACTOR + 1) * (TESS_MAX_FACTOR + 1),
    TESS_MAX_INDICES = 6 * TESS_MAX_FACTOR * TESS_MAX_FACTOR,
};

typedef struct tess_settings {
    tess_domain domain;
    tess_spacing spacing;
    tess_output output;
    float least, most; /* Factors are clamped to these, within 1 and TESS_MAX_FACTOR. */
} tess_settings;

typedef struct tess_point {
    uint32_t u, v;
} tess_point;

typedef struct tess_mesh {
    uint32_t point_count;
    uint32_t index_count;
    tess_point points[TESS_MAX_POINTS];
    uint16_t indices[TESS_MAX_INDICES];
} tess_mesh;

uint32_t tess_factor_count(tess_domain domain);
uint32_t tess_primitive_vertices(const tess_settings *settings);

/* `factors` are in the order of the factor ring: the edges, then the inside. Isolines have the
 * segments of a line first, then the number of lines. A culled patch gives an empty mesh. */
void tessellate(const tess_settings *settings, const float *factors, tess_mesh *mesh);

#endif
