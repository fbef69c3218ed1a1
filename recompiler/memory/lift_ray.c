/* image_bvh_intersect_ray: one ray against one node, in plain arithmetic. The layout of nodes is
 * the one that AMD's open drivers build for this instruction. */
#include <math.h>

#include "recompiler/memory/lift.h"

/* The low bits of a node pointer. Those below NODE_BOX16 name one of a node's triangles. */
enum {
    NODE_BOX16 = 4,
    NODE_BOX32 = 5,
    NODE_TYPE_BITS = 3,
};

enum {
    SMALL_NODE_WORDS = 16,
    BOX32_WORDS = 28,
    FIRST_BOX_WORD = 4,
    TRIANGLE_ID_WORD = 15,
};

typedef struct ray {
    ir_program *p;
    ir_value descriptor[4];
    ir_value type;
    ir_value node[BOX32_WORDS];
    ir_value extent;
    ir_value origin[3];
    ir_value direction[3];
    ir_value inverse[3];
} ray;

static ir_value times(const ray *r, ir_value a, ir_value b) {
    return ir_op2(r->p, IR_FMUL, a, b);
}

static ir_value minus(const ray *r, ir_value a, ir_value b) {
    return ir_op2(r->p, IR_FSUB, a, b);
}

static ir_value flag(const ray *r, descriptor_field field) {
    return ir_test_bit(r->p, r->descriptor[field.word], field.offset);
}

/* ---- Boxes ---- */

/* Each box is its lowest corner and then its highest. */
static ir_value box_number(const ray *r, uint32_t index) {
    ir_value half =
        ir_op1_imm(r->p, IR_UNPACK_HALF, r->node[FIRST_BOX_WORD + index / 2], index % 2);
    return ir_select(r->p, ir_opk(r->p, IR_EQ, r->type, NODE_BOX16), half,
                     r->node[FIRST_BOX_WORD + index]);
}

/* Returns whether the ray meets the box; `entry` is where. A NaN marks a box that is not in use. */
static ir_value meet_box(const ray *r, uint32_t box, ir_value *entry) {
    ir_program *p = r->p;
    ir_value zero = ir_u32(p, 0);
    ir_value exit = r->extent;
    *entry = zero;
    for (uint32_t axis = 0; axis < 3; axis++) {
        ir_value at[2];
        for (uint32_t side = 0; side < 2; side++) {
            ir_value plane = box_number(r, 6 * box + 3 * side + axis);
            at[side] = times(r, minus(r, plane, r->origin[axis]), r->inverse[axis]);
        }
        ir_value backward = ir_op2(p, IR_FLT, r->inverse[axis], zero);
        *entry = ir_op2(p, IR_FMAX, *entry, ir_select(p, backward, at[1], at[0]));
        exit = ir_op2(p, IR_FMIN, exit, ir_select(p, backward, at[0], at[1]));
    }
    ir_value ulps = ir_op1(p, IR_U_TO_F32, descriptor_read(p, r->descriptor, BVH_BOX_GROWTH));
    ir_value growth = ir_op3(p, IR_FMA, ulps, ir_f32(p, 0x1p-24F), ir_f32(p, 1.0F));
    return ir_and(p, ir_op2(p, IR_FLE, *entry, times(r, exit, growth)),
                  ir_not(p, ir_op1(p, IR_IS_NAN, box_number(r, 6 * box))));
}

static void swap_if(ir_program *p, ir_value condition, ir_value *values, const uint8_t *pair) {
    ir_value first = ir_select(p, condition, values[pair[1]], values[pair[0]]);
    values[pair[1]] = ir_select(p, condition, values[pair[0]], values[pair[1]]);
    values[pair[0]] = first;
}

/* The children that are met, nearest first if the descriptor asks; all ones for the others. */
static void meet_boxes(const ray *r, ir_value *children) {
    static const uint8_t network[][2] = {{0, 2}, {1, 3}, {0, 1}, {2, 3}, {1, 2}};
    ir_program *p = r->p;
    ir_value none = ir_u32(p, UINT32_MAX);
    ir_value keys[4];
    for (uint32_t box = 0; box < 4; box++) {
        ir_value entry;
        ir_value met = meet_box(r, box, &entry);
        children[box] = ir_select(p, met, r->node[box], none);
        /* Distances are not negative, so their bits are in the same order. */
        keys[box] = ir_select(p, ir_op2(p, IR_EQ, children[box], none), none,
                              ir_opk(p, IR_AND, entry, INT32_MAX));
    }
    for (size_t i = 0; i < sizeof network / sizeof *network; i++) {
        ir_value swaps = ir_op2(p, IR_ULT, keys[network[i][1]], keys[network[i][0]]);
        swaps = ir_and(p, swaps, flag(r, BVH_SORTS_BOXES));
        swap_if(p, swaps, keys, network[i]);
        swap_if(p, swaps, children, network[i]);
    }
}

/* ---- Triangles ---- */

/* The node's five vertices make up to four triangles. The result is relative to the origin. */
static void find_corner(const ray *r, uint32_t corner, ir_value *xyz) {
    static const uint8_t vertices[NODE_BOX16][3] = {{0, 1, 2}, {1, 3, 2}, {2, 3, 4}, {2, 4, 0}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        ir_value value = r->node[3 * corner + axis];
        for (uint32_t type = 1; type < NODE_BOX16; type++)
            value = ir_select(r->p, ir_opk(r->p, IR_EQ, r->type, type),
                              r->node[3 * vertices[type][corner] + axis], value);
        xyz[axis] = minus(r, value, r->origin[axis]);
    }
}

/* a . (b x c). Exchanging b and c negates it exactly, so no ray slips between two triangles. */
static ir_value volume(const ray *r, const ir_value *a, const ir_value *b, const ir_value *c) {
    ir_value sum = IR_NONE;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t u = (axis + 1) % 3;
        uint32_t v = (axis + 2) % 3;
        ir_value part = times(r, a[axis], minus(r, times(r, b[u], c[v]), times(r, b[v], c[u])));
        sum = sum ? ir_op2(r->p, IR_FADD, sum, part) : part;
    }
    return sum;
}

/* The distance as a fraction, whose denominator is positive for a front face; then two barycentrics
 * over that denominator, or the triangle's id and whether it was hit. */
static void meet_triangle(const ray *r, ir_value *results) {
    ir_program *p = r->p;
    ir_value zero = ir_u32(p, 0);
    ir_value corners[3][3];
    for (uint32_t i = 0; i < 3; i++)
        find_corner(r, i, corners[i]);
    ir_value weights[3];
    ir_value none_below = ir_bool(p, true);
    ir_value none_above = none_below;
    for (uint32_t i = 0; i < 3; i++) {
        weights[i] = volume(r, r->direction, corners[(i + 2) % 3], corners[(i + 1) % 3]);
        none_below = ir_and(p, none_below, ir_op2(p, IR_FLE, zero, weights[i]));
        none_above = ir_and(p, none_above, ir_op2(p, IR_FLE, weights[i], zero));
    }
    ir_value edges[2][3];
    for (uint32_t i = 0; i < 6; i++)
        edges[i / 3][i % 3] = minus(r, corners[1 + i / 3][i % 3], corners[0][i % 3]);
    ir_value distance = volume(r, corners[0], edges[1], edges[0]);
    ir_value whole = ir_op2(p, IR_FADD, ir_op2(p, IR_FADD, weights[0], weights[1]), weights[2]);
    ir_value ahead = ir_select(p, none_below, ir_op2(p, IR_FLE, zero, distance),
                               ir_op2(p, IR_FLE, distance, zero));
    ir_value hit = ir_and(p, ir_op2(p, IR_XOR, none_below, none_above), ahead);
    results[0] = ir_select(p, hit, distance, ir_f32(p, INFINITY));
    results[1] = ir_select(p, hit, whole, ir_f32(p, 1.0F));

    /* Each triangle has a byte of the id, which says what corners the barycentrics belong to. */
    ir_value id = r->node[TRIANGLE_ID_WORD];
    ir_value order = ir_op2(p, IR_SHR, id, ir_opk(p, IR_SHL, r->type, 3));
    for (uint32_t i = 0; i < 2; i++) {
        ir_value corner = ir_bits(p, order, 2 * i, 2);
        ir_value weight = ir_select(p, ir_opk(p, IR_EQ, corner, 1), weights[1], weights[2]);
        weight = ir_select(p, ir_opk(p, IR_EQ, corner, 0), weights[0], weight);
        results[2 + i] = ir_select(p, flag(r, BVH_RETURNS_BARYCENTRICS), weight,
                                   i ? ir_from_bool(p, hit) : ir_add(p, id, r->type));
    }
}

/* ---- The instruction ---- */

static ir_value address_word(lifter *l, uint32_t index) {
    return lift_read(l, lift_image_address(l, index), ISA_B32);
}

static void read_ray(lifter *l, ray *r, uint32_t first) {
    bool half = l->instruction->memory.a16;
    r->extent = address_word(l, first);
    for (uint32_t axis = 0; axis < 3; axis++)
        r->origin[axis] = address_word(l, first + 1 + axis);
    for (uint32_t i = 0; i < 6; i++) {
        ir_value word = address_word(l, first + 4 + (half ? i / 2 : i));
        (i < 3 ? r->direction : r->inverse)[i % 3] =
            half ? ir_op1_imm(r->p, IR_UNPACK_HALF, word, i % 2) : word;
    }
}

/* Returns whether the pointer names a node that the instruction can test. */
static ir_value read_node(lifter *l, ray *r, ir_value pointer) {
    ir_program *p = r->p;
    const ir_value *words = r->descriptor;
    r->type = ir_bits(p, ir_op1(p, IR_LOW, pointer), 0, NODE_TYPE_BITS);
    ir_value index = ir_opk(p, IR_SHR, pointer, NODE_TYPE_BITS);
    ir_value last = ir_op2(p, IR_PACK, words[2], descriptor_read(p, words, BVH_SIZE_HIGH));
    ir_value exists = ir_and(p, ir_not(p, ir_op2(p, IR_ULT, last, index)),
                             ir_opk(p, IR_ULT, r->type, NODE_BOX32 + 1));
    ir_value base = ir_op2(p, IR_PACK, words[0], descriptor_read(p, words, BVH_BASE_HIGH));
    guest_address at = {
        .access = {.space = SPACE_GLOBAL},
        .predicate = ir_and(p, lift_exec(l), exists),
        .parts = {ir_add(p, ir_opk(p, IR_SHL, base, 8), ir_opk(p, IR_SHL, index, 6)), ir_u32(p, 0)},
    };
    for (uint32_t word = 0; word < BOX32_WORDS; word += 4) {
        if (word == SMALL_NODE_WORDS)
            at.predicate = ir_and(p, at.predicate, ir_opk(p, IR_EQ, r->type, NODE_BOX32));
        at.access.offset = (int32_t)word * 4;
        ir_value four = lift_load(l, &at, 16);
        for (uint32_t i = 0; i < 4; i++)
            r->node[word + i] = ir_extract(p, four, i);
    }
    return exists;
}

void lift_ray_intersection(lifter *l) {
    ir_program *p = l->ir;
    ray r = {.p = p};
    bool wide = l->instruction->opcode == ISA_IMAGE_BVH64_INTERSECT_RAY;
    lift_read_words(l, l->instruction->memory.base, 4, r.descriptor);
    ir_value low = address_word(l, 0);
    ir_value pointer = ir_op2(p, IR_PACK, low, wide ? address_word(l, 1) : ir_u32(p, 0));
    read_ray(l, &r, 1U + wide);
    ir_value exists = read_node(l, &r, pointer);
    ir_value children[4];
    ir_value triangle[4];
    meet_boxes(&r, children);
    meet_triangle(&r, triangle);
    for (unsigned i = 0; i < 4; i++) {
        ir_value word =
            ir_select(p, ir_opk(p, IR_ULT, r.type, NODE_BOX16), triangle[i], children[i]);
        lift_write(l, l->instruction->dst + i, ir_select(p, exists, word, ir_u32(p, UINT32_MAX)));
    }
}
