#include "runtime/geometry/tessellator.h"

#include <math.h>

/* Where one factor cuts the unit interval. */
typedef struct division {
    uint32_t segments;
    uint32_t at[TESS_MAX_FACTOR + 1];
} division;

/* A run of mesh points, each with its place along the edge that it follows. */
typedef struct side {
    uint32_t count;
    uint16_t points[TESS_MAX_FACTOR + 1];
    uint32_t along[TESS_MAX_FACTOR + 1];
} side;

uint32_t tess_factor_count(tess_domain domain) {
    return 2 * ((uint32_t)domain + 1);
}

uint32_t tess_primitive_vertices(const tess_settings *settings) {
    return settings->output == TESS_POINTS ? 1 : settings->domain == TESS_ISOLINES ? 2 : 3;
}

/* ---- One dimension ---- */

/* In fixed point. A NaN becomes the least. */
static uint32_t clamp_factor(const tess_settings *settings, tess_spacing spacing, float factor) {
    float least = spacing == TESS_FRACTIONAL_EVEN ? 2 : 1;
    float most = spacing == TESS_FRACTIONAL_ODD ? TESS_MAX_FACTOR - 1 : TESS_MAX_FACTOR;
    factor = fminf(fmaxf(factor, settings->least), settings->most);
    factor = fminf(fmaxf(factor, least), most);
    return (uint32_t)lrintf((spacing < TESS_FRACTIONAL_ODD ? ceilf(factor) : factor) * TESS_ONE);
}

static uint32_t without_top_bit(uint32_t value) {
    uint32_t top = 1;
    while (top <= value / 2)
        top *= 2;
    return value & ~top;
}

static uint32_t share(uint32_t segments) {
    return (TESS_ONE + segments / 2) / segments;
}

/* A fractional factor blends the even divisions below and above it. Each half of the finer one has
 * one more point, which grows out of the point that `split` names. */
static void divide(tess_spacing spacing, uint32_t factor, division *d) {
    uint32_t odd =
        spacing < TESS_FRACTIONAL_ODD ? factor / TESS_ONE % 2 : spacing == TESS_FRACTIONAL_ODD;
    uint32_t half = (factor + 1) / 2 + odd * TESS_ONE / 2;
    uint32_t coarse = half / TESS_ONE;
    uint32_t fine = (half + TESS_ONE - 1) / TESS_ONE;
    uint64_t blend = half % TESS_ONE;
    uint32_t split = coarse == fine  ? fine
                     : coarse == odd ? 0
                                     : 2 * without_top_bit(coarse - odd) + 1;
    d->segments = 2 * fine - odd;
    d->at[fine] = TESS_ONE / 2;
    for (uint32_t i = 0; i < fine; i++) {
        uint64_t from = (uint64_t)(i - (i > split)) * share(2 * coarse - odd);
        uint64_t to = (uint64_t)i * share(d->segments);
        d->at[i] = (uint32_t)((from * (TESS_ONE - blend) + to * blend + TESS_ONE / 2) / TESS_ONE);
        d->at[d->segments - i] = TESS_ONE - d->at[i];
    }
}

/* Once a patch is divided at all it has an inside, so a factor of 1 counts as just above. */
static void divide_inside(tess_spacing spacing, uint32_t factor, division *d) {
    if (factor == TESS_ONE)
        factor += spacing == TESS_FRACTIONAL_ODD ? 1 : TESS_ONE;
    divide(spacing, factor, d);
}

/* ---- Building the mesh ---- */

static uint16_t add_point(tess_mesh *mesh, uint32_t u, uint32_t v) {
    mesh->points[mesh->point_count] = (tess_point){u, v};
    return (uint16_t)mesh->point_count++;
}

static void add_triangle(tess_mesh *mesh, uint16_t a, uint16_t b, uint16_t c) {
    mesh->indices[mesh->index_count++] = a;
    mesh->indices[mesh->index_count++] = b;
    mesh->indices[mesh->index_count++] = c;
}

static void extend(side *s, uint16_t point, uint32_t along) {
    s->points[s->count] = point;
    s->along[s->count++] = along;
}

/* Fills the band between two sides, always taking the segment whose middle comes first. */
static void stitch(tess_mesh *mesh, const side *outer, const side *inner) {
    uint32_t o = 0;
    uint32_t i = 0;
    while (o + 1 < outer->count || i + 1 < inner->count) {
        bool takes_outer = i + 1 == inner->count;
        if (!takes_outer && o + 1 < outer->count) {
            uint32_t middle = outer->along[o] + outer->along[o + 1];
            uint32_t other = inner->along[i] + inner->along[i + 1];
            takes_outer = middle < other || (middle == other && middle > TESS_ONE);
        }
        if (takes_outer)
            add_triangle(mesh, outer->points[o], outer->points[o + 1], inner->points[i]);
        else
            add_triangle(mesh, outer->points[o], inner->points[i + 1], inner->points[i]);
        o += takes_outer;
        i += !takes_outer;
    }
}

/* Edges run clockwise from (0, 1), the first one down u = 0. */
static tess_point on_edge(tess_domain domain, uint32_t edge, uint32_t along) {
    uint32_t rest = TESS_ONE - along;
    if (edge < 2)
        return edge ? (tess_point){along, 0} : (tess_point){0, rest};
    if (domain == TESS_TRIANGLE)
        return (tess_point){rest, along};
    return edge == 2 ? (tess_point){TESS_ONE, along} : (tess_point){rest, TESS_ONE};
}

/* Each side ends at the point that starts the next. */
static void close_ring(side *sides, uint32_t count, uint32_t along) {
    for (uint32_t edge = 0; edge < count; edge++)
        extend(&sides[edge], sides[(edge + 1) % count].points[0], along);
}

static void outer_ring(const tess_settings *settings, const uint32_t *factors, uint32_t edges,
                       tess_mesh *mesh, side *sides) {
    for (uint32_t edge = 0; edge < edges; edge++) {
        division d;
        divide(settings->spacing, factors[edge], &d);
        sides[edge].count = 0;
        for (uint32_t i = 0; i < d.segments; i++) {
            tess_point at = on_edge(settings->domain, edge, d.at[i]);
            extend(&sides[edge], add_point(mesh, at.u, at.v), d.at[i]);
        }
    }
    close_ring(sides, edges, TESS_ONE);
}

/* ---- Triangles: concentric rings ---- */

static void triangle_ring(const division *d, uint32_t ring, tess_mesh *mesh, side sides[3]) {
    sides[0].count = sides[1].count = sides[2].count = 0;
    if (2 * ring == d->segments) {
        uint16_t centre = add_point(mesh, TESS_ONE / 3, TESS_ONE / 3);
        for (uint32_t edge = 0; edge < 3; edge++)
            extend(&sides[edge], centre, TESS_ONE / 2);
        return;
    }
    uint32_t inset = (2 * d->at[ring] + 1) / 3;
    uint32_t shift = (inset + 1) / 2;
    for (uint32_t edge = 0; edge < 3; edge++) {
        for (uint32_t i = ring; i < d->segments - ring; i++) {
            uint32_t ahead = d->at[i] - shift;
            uint32_t behind = TESS_ONE - inset - ahead;
            const tess_point at[] = {{inset, behind}, {ahead, inset}, {behind, ahead}};
            extend(&sides[edge], add_point(mesh, at[edge].u, at[edge].v), d->at[i]);
        }
    }
    close_ring(sides, 3, d->at[d->segments - ring]);
}

static void fill_triangle(tess_spacing spacing, uint32_t factor, tess_mesh *mesh, side outer[3]) {
    division d;
    divide_inside(spacing, factor, &d);
    for (uint32_t ring = 1; 2 * ring <= d.segments; ring++) {
        side inner[3];
        triangle_ring(&d, ring, mesh, inner);
        for (uint32_t edge = 0; edge < 3; edge++) {
            stitch(mesh, &outer[edge], &inner[edge]);
            outer[edge] = inner[edge];
        }
    }
    if (d.segments % 2)
        add_triangle(mesh, outer[0].points[0], outer[1].points[0], outer[2].points[0]);
}

/* ---- Quads: a grid inside one ring ---- */

static void fill_quad(tess_spacing spacing, const uint32_t factors[2], tess_mesh *mesh,
                      const side outer[4]) {
    division u;
    division v;
    divide_inside(spacing, factors[0], &u);
    divide_inside(spacing, factors[1], &v);
    uint16_t grid[TESS_MAX_FACTOR][TESS_MAX_FACTOR];
    for (uint32_t y = 1; y < v.segments; y++)
        for (uint32_t x = 1; x < u.segments; x++)
            grid[y][x] = add_point(mesh, u.at[x], v.at[y]);

    for (uint32_t edge = 0; edge < 4; edge++) {
        const division *d = edge % 2 ? &u : &v;
        side inner = {0};
        for (uint32_t i = 1; i < d->segments; i++) {
            const uint32_t x[] = {1, i, u.segments - 1, u.segments - i};
            const uint32_t y[] = {v.segments - i, 1, i, v.segments - 1};
            extend(&inner, grid[y[edge]][x[edge]], d->at[i]);
        }
        stitch(mesh, &outer[edge], &inner);
    }
    for (uint32_t y = 1; y + 1 < v.segments; y++) {
        for (uint32_t x = 1; x + 1 < u.segments; x++) {
            /* Diagonals point at the centre. */
            const uint16_t c[] = {grid[y][x], grid[y][x + 1], grid[y + 1][x + 1], grid[y + 1][x]};
            uint32_t first = (2 * x + 1 < u.segments) != (2 * y + 1 < v.segments);
            add_triangle(mesh, c[first], c[first + 1], c[first + 2]);
            add_triangle(mesh, c[first], c[first + 2], c[(first + 3) % 4]);
        }
    }
}

static void make_surface(const tess_settings *settings, const float *factors, tess_mesh *mesh) {
    uint32_t edges = settings->domain == TESS_QUAD ? 4 : 3;
    uint32_t fixed[TESS_MAX_FACTORS];
    bool divided = false;
    for (uint32_t i = 0; i < tess_factor_count(settings->domain); i++) {
        fixed[i] = clamp_factor(settings, settings->spacing, factors[i]);
        divided |= fixed[i] > TESS_ONE;
    }
    side outer[4];
    outer_ring(settings, fixed, edges, mesh, outer);
    if (!divided && edges == 3) {
        add_triangle(mesh, 0, 1, 2);
    } else if (!divided) {
        add_triangle(mesh, 1, 2, 0);
        add_triangle(mesh, 2, 3, 0);
    } else if (edges == 3) {
        fill_triangle(settings->spacing, fixed[3], mesh, outer);
    } else {
        fill_quad(settings->spacing, fixed + 4, mesh, outer);
    }
    for (uint32_t i = 0; settings->output == TESS_ANTICLOCKWISE && i < mesh->index_count; i += 3) {
        uint16_t second = mesh->indices[i + 1];
        mesh->indices[i + 1] = mesh->indices[i + 2];
        mesh->indices[i + 2] = second;
    }
}

/* The lines are always evenly spaced, and there is none at v = 1. */
static void make_isolines(const tess_settings *settings, const float *factors, tess_mesh *mesh) {
    division u;
    division v;
    divide(settings->spacing, clamp_factor(settings, settings->spacing, factors[0]), &u);
    divide(TESS_INTEGER, clamp_factor(settings, TESS_INTEGER, factors[1]), &v);
    for (uint32_t line = 0; line < v.segments; line++) {
        add_point(mesh, 0, v.at[line]);
        for (uint32_t i = 1; i <= u.segments; i++) {
            uint16_t point = add_point(mesh, u.at[i], v.at[line]);
            mesh->indices[mesh->index_count++] = point - 1;
            mesh->indices[mesh->index_count++] = point;
        }
    }
}

void tessellate(const tess_settings *settings, const float *factors, tess_mesh *mesh) {
    mesh->point_count = mesh->index_count = 0;
    for (uint32_t edge = 0; edge < (uint32_t)settings->domain + 2; edge++)
        if (!(factors[edge] > 0))
            return;
    if (settings->domain == TESS_ISOLINES)
        make_isolines(settings, factors, mesh);
    else
        make_surface(settings, factors, mesh);
    if (settings->output != TESS_POINTS)
        return;
    for (mesh->index_count = 0; mesh->index_count < mesh->point_count; mesh->index_count++)
        mesh->indices[mesh->index_count] = (uint16_t)mesh->index_count;
}
