/* The ten workloads: their shaders, sizes and inputs, and how their results are compared. */
#ifndef AGATE_BENCH_WORKLOADS_H
#define AGATE_BENCH_WORKLOADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A workload's sizes follow from `side`. At the large one a copy moves 256 MiB, past any cache. */
enum {
    SMALL_SIDE = 512,
    LARGE_SIDE = 4096,
    WORKLOAD_COUNT = 10,
    REPETITIONS = 9
};

enum content {
    CONTENT_WORDS,
    CONTENT_FLOATS,
    CONTENT_PIXELS, /* A square of RGBA8, which the shaders see as an image. */
};

struct code {
    const uint32_t *words;
    size_t bytes;
};

struct workload {
    const char *name;
    struct code shaders[2]; /* A compute shader alone, or a vertex and a fragment shader. */
    enum content source;
    enum content result;
    /* The sides of a square of 16-byte elements, or of pixels, as a divisor of `side`. */
    uint32_t source_divisor;
    uint32_t result_divisor;
    uint32_t group_divisor; /* Likewise the side of the square of groups. */
    bool mesh;              /* It draws the mesh, with a depth test. */
};

extern const struct workload workloads[WORKLOAD_COUNT];

struct vertex {
    float position[3];
    float normal[3];
    float coordinate[2];
};

/* Offsets in the one host-visible buffer through which a run takes and gives everything. It starts
 * with two 64-bit timestamps for each repetition. */
struct layout {
    size_t result;
    size_t result_bytes;
    size_t source;
    size_t source_bytes;
    size_t vertices; /* These two are in the source. */
    size_t indices;
    uint32_t index_count;
    size_t bytes;
};

struct layout workload_layout(const struct workload *workload, uint32_t side);

/* Fills `source_bytes`, the same each time. */
void workload_make_source(const struct workload *workload, uint32_t side, void *source);

/* Whether `actual` is as close to `expected` as two correct GPUs are. Otherwise it says why not. */
bool workload_results_agree(const struct workload *workload, size_t bytes, const void *expected,
                            const void *actual);

#endif
