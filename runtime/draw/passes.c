#include "runtime/draw/passes.h"

#include <stdlib.h>

#include "runtime/draw/graphics.h"

enum {
    RECTANGLES = 4,
    EDGES = 2 * RECTANGLES + 2,
    LAST_EDGE = 0x7FFF
};

struct passes {
    draw_context *context;
    registers *regs;
    const draw_call *call;
    pass_function *draw;
    uint32_t drawn;
};

static bool draw_pass(struct passes *p) {
    /* Only the first pass may add to the stream-out buffers. */
    if (p->drawn++)
        registers_set(p->regs, REG_VGT_STRMOUT_CONFIG, REG(p->regs, VGT_STRMOUT_CONFIG) & ~0xFu);
    return p->draw(p->context, p->regs, p->call);
}

static bool faces_differ(const registers *regs) {
    return REG_FIELD(regs, PA_SU_SC_MODE_CNTL, POLY_MODE) &&
           !REG_FIELD(regs, PA_SU_SC_MODE_CNTL, CULL_FRONT) &&
           !REG_FIELD(regs, PA_SU_SC_MODE_CNTL, CULL_BACK) &&
           REG_FIELD(regs, PA_SU_SC_MODE_CNTL, POLYMODE_FRONT_PTYPE) !=
               REG_FIELD(regs, PA_SU_SC_MODE_CNTL, POLYMODE_BACK_PTYPE);
}

static bool draw_faces(struct passes *p) {
    if (!faces_differ(p->regs))
        return draw_pass(p);
    uint32_t mode = REG(p->regs, PA_SU_SC_MODE_CNTL);
    registers_set(p->regs, REG_PA_SU_SC_MODE_CNTL,
                  mode | field_make(PA_SU_SC_MODE_CNTL__CULL_FRONT, 1));
    bool drawn = draw_pass(p);
    registers_set(p->regs, REG_PA_SU_SC_MODE_CNTL,
                  mode | field_make(PA_SU_SC_MODE_CNTL__CULL_BACK, 1));
    /* Points, lines and rectangles have no faces, and have been drawn whole. */
    drawn = drawn && (p->context->graphics->drawn != SHAPE_TRIANGLES || draw_pass(p));
    registers_set(p->regs, REG_PA_SU_SC_MODE_CNTL, mode);
    return drawn;
}

static int compare_edges(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static int coordinate(uint32_t corner, uint32_t axis) {
    return (int)(corner >> 16 * axis & LAST_EDGE);
}

static bool rule_passes(uint32_t rule, const uint32_t *corners, int x, int y) {
    uint32_t inside = 0;
    for (size_t i = 0; i < RECTANGLES; i++)
        inside |=
            (uint32_t)(x >= coordinate(corners[2 * i], 0) &&
                       x < coordinate(corners[2 * i + 1], 0) &&
                       y >= coordinate(corners[2 * i], 1) && y < coordinate(corners[2 * i + 1], 1))
            << i;
    return rule >> inside & 1;
}

/* The rectangles' edges cut the plane into cells, and the rule is the same all over each. */
static bool draw_cells(struct passes *p, uint32_t rule, const uint32_t *corners) {
    int edges[2][EDGES] = {{0, LAST_EDGE}, {0, LAST_EDGE}};
    for (uint32_t axis = 0; axis < 2; axis++) {
        for (size_t i = 2; i < EDGES; i++)
            edges[axis][i] = coordinate(corners[i - 2], axis);
        qsort(edges[axis], EDGES, sizeof(int), compare_edges);
    }
    for (const int *y = edges[1]; y < edges[1] + EDGES - 1; y++) {
        for (const int *x = edges[0]; x < edges[0] + EDGES - 1; x++) {
            if (x[0] == x[1] || y[0] == y[1] || !rule_passes(rule, corners, x[0], y[0]))
                continue;
            registers_set(p->regs, REG_PA_SC_CLIPRECT_0_TL, (uint32_t)(y[0] << 16 | x[0]));
            registers_set(p->regs, REG_PA_SC_CLIPRECT_0_BR, (uint32_t)(y[1] << 16 | x[1]));
            if (!draw_faces(p))
                return false;
        }
    }
    return true;
}

static bool draw_clipped(struct passes *p, uint32_t rule) {
    uint32_t corners[2 * RECTANGLES];
    memcpy(corners, &REG(p->regs, PA_SC_CLIPRECT_0_TL), sizeof corners);
    registers_set(p->regs, REG_PA_SC_CLIPRECT_RULE, CLIP_RULE_INSIDE_FIRST);
    bool drawn = draw_cells(p, rule, corners);
    registers_set(p->regs, REG_PA_SC_CLIPRECT_RULE, rule);
    registers_set(p->regs, REG_PA_SC_CLIPRECT_0_TL, corners[0]);
    registers_set(p->regs, REG_PA_SC_CLIPRECT_0_BR, corners[1]);
    return drawn;
}

bool passes_draw(draw_context *context, registers *regs, const draw_call *call,
                 pass_function *draw) {
    struct passes p = {context, regs, call, draw, 0};
    uint32_t rule = REG_FIELD(regs, PA_SC_CLIPRECT_RULE, CLIP_RULE);
    uint32_t streams = REG(regs, VGT_STRMOUT_CONFIG);
    bool is_scissor = !rule || rule == CLIP_RULE_EVERYWHERE || rule == CLIP_RULE_INSIDE_FIRST;
    bool drawn = is_scissor ? draw_faces(&p) : draw_clipped(&p, rule);
    registers_set(regs, REG_VGT_STRMOUT_CONFIG, streams);
    return drawn;
}
