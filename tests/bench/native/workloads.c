#include "workloads.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Generated from shaders/ at build time. */
#include "blur_comp.h"
#include "branches_comp.h"
#include "copy_comp.h"
#include "histogram_comp.h"
#include "lit_frag.h"
#include "lit_vert.h"
#include "matrix_comp.h"
#include "particles_comp.h"
#include "post_frag.h"
#include "post_vert.h"
#include "reduction_comp.h"
#include "scan_comp.h"

enum {
    ALIGNMENT = 4096,
    PIXELS_PER_CELL = 16 /* Along one side of a cell of the mesh. */
};

/* clang-format off */
#define CODE(name) {name, sizeof name}

const struct workload workloads[WORKLOAD_COUNT] = {
    {"copy",      {CODE(copy_comp)},                  CONTENT_WORDS,  CONTENT_WORDS,  1, 1,  16, false},
    {"reduction", {CODE(reduction_comp)},             CONTENT_WORDS,  CONTENT_WORDS,  1, 64, 32, false},
    {"scan",      {CODE(scan_comp)},                  CONTENT_WORDS,  CONTENT_WORDS,  1, 1,  16, false},
    {"matrix",    {CODE(matrix_comp)},                CONTENT_FLOATS, CONTENT_FLOATS, 4, 8,  64, false},
    {"blur",      {CODE(blur_comp)},                  CONTENT_PIXELS, CONTENT_PIXELS, 1, 1,  16, false},
    {"histogram", {CODE(histogram_comp)},             CONTENT_WORDS,  CONTENT_WORDS,  1, 64, 32, false},
    {"particles", {CODE(particles_comp)},             CONTENT_FLOATS, CONTENT_FLOATS, 1, 1,  32, false},
    {"lit",       {CODE(lit_vert), CODE(lit_frag)},   CONTENT_PIXELS, CONTENT_PIXELS, 1, 1,  0,  true},
    {"post",      {CODE(post_vert), CODE(post_frag)}, CONTENT_PIXELS, CONTENT_PIXELS, 1, 1,  0,  false},
    {"branches",  {CODE(branches_comp)},              CONTENT_WORDS,  CONTENT_WORDS,  2, 4,  32, false},
};
/* clang-format on */

static size_t aligned(size_t bytes) {
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static size_t square_bytes(enum content content, size_t side) {
    return side * side * (content == CONTENT_PIXELS ? 4 : 16);
}

struct layout workload_layout(const struct workload *workload, uint32_t side) {
    struct layout layout = {
        .result = aligned(sizeof(uint64_t[REPETITIONS][2])),
        .result_bytes = square_bytes(workload->result, side / workload->result_divisor),
        .source_bytes = square_bytes(workload->source, side / workload->source_divisor),
    };
    layout.source = layout.result + aligned(layout.result_bytes);
    if (workload->mesh) {
        const size_t cells = side / PIXELS_PER_CELL;
        layout.vertices = layout.source_bytes;
        layout.indices = layout.vertices + (cells + 1) * (cells + 1) * sizeof(struct vertex);
        layout.index_count = 6 * cells * cells;
        layout.source_bytes = layout.indices + layout.index_count * sizeof(uint32_t);
    }
    layout.bytes = layout.source + layout.source_bytes;
    return layout;
}

/* ---- Sources ---- */

static uint32_t random_word(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 32;
}

/* Ramps, so that filters of different precision still agree. */
static void make_pixels(uint8_t *pixels, uint32_t side) {
    for (uint32_t y = 0; y < side; y++) {
        for (uint32_t x = 0; x < side; x++) {
            for (uint32_t i = 0; i < 4; i++)
                *pixels++ = abs((int)((x * (i + 1) + y * (5 - i)) % 510) - 255);
        }
    }
}

static void make_mesh(struct vertex *vertices, uint32_t *indices, uint32_t cells) {
    for (uint32_t row = 0; row <= cells; row++) {
        for (uint32_t column = 0; column <= cells; column++) {
            const float u = (float)column / (float)cells;
            const float v = (float)row / (float)cells;
            *vertices++ = (struct vertex){
                {2 * u - 1, 2 * v - 1, 0.03F * (sinf(20 * u) + sinf(14 * v))},
                {0.3F * cosf(20 * u), 0.21F * cosf(14 * v), -1},
                {u, v},
            };
            const uint32_t at = row * (cells + 1) + column;
            const uint32_t below = at + cells + 1;
            const uint32_t corners[] = {at, at + 1, below, below, at + 1, below + 1};
            for (size_t i = 0; i < 6 && row < cells && column < cells; i++)
                *indices++ = corners[i];
        }
    }
}

void workload_make_source(const struct workload *workload, uint32_t side, void *source) {
    const struct layout layout = workload_layout(workload, side);
    uint64_t state = 1;
    if (workload->source == CONTENT_PIXELS)
        make_pixels(source, side);
    for (size_t i = 0; workload->source == CONTENT_WORDS && i < layout.source_bytes / 4; i++)
        ((uint32_t *)source)[i] = random_word(&state);
    for (size_t i = 0; workload->source == CONTENT_FLOATS && i < layout.source_bytes / 4; i++)
        ((float *)source)[i] = (float)(random_word(&state) >> 8) * 0x1p-24F;
    if (workload->mesh)
        make_mesh((void *)((char *)source + layout.vertices),
                  (void *)((char *)source + layout.indices), side / PIXELS_PER_CELL);
}

/* ---- Results ---- */

static bool words_agree(enum content content, uint32_t expected, uint32_t actual) {
    if (content == CONTENT_FLOATS) {
        float values[2];
        memcpy(values, (uint32_t[]){expected, actual}, sizeof values);
        return fabsf(values[0] - values[1]) <= 1e-4F * (1 + fabsf(values[0]));
    }
    /* RDNA exports an 8-bit colour as a half, rounded towards zero. */
    const int tolerance = content == CONTENT_PIXELS ? 2 : 0;
    for (int shift = 0; shift < 32; shift += 8) {
        if (abs((int)(expected >> shift & 255) - (int)(actual >> shift & 255)) > tolerance)
            return false;
    }
    return true;
}

bool workload_results_agree(const struct workload *workload, size_t bytes, const void *expected,
                            const void *actual) {
    const uint32_t *wanted = expected;
    const uint32_t *found = actual;
    const size_t count = bytes / 4;
    size_t wrong = 0;
    size_t first_wrong = 0;
    bool varied = false;
    for (size_t i = 0; i < count; i++) {
        varied |= wanted[i] != wanted[0];
        if (!words_agree(workload->result, wanted[i], found[i]) && wrong++ == 0)
            first_wrong = i;
    }
    if (!varied) {
        fprintf(stderr, "%s: the direct run gave one value everywhere\n", workload->name);
        return false;
    }
    /* A vertex that rounds the other way moves a few pixels across an edge. */
    if (wrong <= (workload->mesh ? count / 2000 : 0))
        return true;
    fprintf(stderr, "%s: %zu of %zu words differ; word %zu is %08x, and %08x when run directly\n",
            workload->name, wrong, count, first_wrong, found[first_wrong], wanted[first_wrong]);
    return false;
}
