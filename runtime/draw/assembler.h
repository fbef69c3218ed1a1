/* Turns a stream of indices into a list of points, lines, triangles or patches. */
#ifndef AGATE_DRAW_ASSEMBLER_H
#define AGATE_DRAW_ASSEMBLER_H

#include "runtime/state/graphics.h"

#define NO_TOPOLOGY VK_PRIMITIVE_TOPOLOGY_MAX_ENUM

enum {
    ASSEMBLER_HISTORY = 32 /* The largest patch. */
};

/* A primitive is complete after `first` vertices, and another after each `step` more. */
struct primitive_type {
    shape drawn;
    VkPrimitiveTopology topology;
    uint8_t first;
    uint8_t step;
};

typedef struct assembler {
    uint32_t type;
    bool guest_last; /* Which vertex provokes, on each side. */
    bool host_last;
    bool adjacency;          /* Neighbours stay, in the order that a geometry program reads. */
    uint32_t patch_vertices; /* Not zero: the type is ignored, and patches are made. */
    uint32_t seen;           /* Since the last restart. */
    uint32_t origin;
    uint32_t history[ASSEMBLER_HISTORY];
    uint32_t *out;
} assembler;

/* Its `drawn` is zero for a type that cannot be drawn. */
const struct primitive_type *assembler_type(uint32_t type);

/* How many indices each primitive of the list has. */
uint32_t assembler_vertices(const assembler *a);

void assembler_add(assembler *a, uint32_t index);

/* At a restart, and after the last index. */
void assembler_end(assembler *a);

#endif
