/* A geometry shader that passes a primitive on, doing what the host's rasteriser cannot. */
#include "recompiler/stages/bridge.h"

#include "recompiler/spirv/interface.h"
#include "recompiler/stages/linkage.h"

enum {
    MOST_CHANNELS = AGATE_MAX_VARYINGS + 6,
    EVERY_VERTEX = -1,
};

/* One output variable, and the input array that it is made from. */
typedef struct channel {
    uint32_t input; /* Zero for barycentrics. */
    uint32_t output;
    uint32_t type;
    int vertex;      /* The one whose value all take, or EVERY_VERTEX. */
    uint32_t length; /* Of an array of floats, or zero. */
    int word;        /* Which of an input's two routing words it is, or -1. */
} channel;

typedef struct bridge {
    spirv_module module;
    uint32_t vertices;
    uint32_t word;
    uint32_t number;
    uint32_t row;
    channel channels[MOST_CHANNELS];
    uint32_t count;
} bridge;

static channel *add_channel(bridge *b, uint32_t type, int vertex) {
    b->channels[b->count] = (channel){.type = type, .vertex = vertex, .word = -1};
    return &b->channels[b->count++];
}

static void add_built_in(bridge *b, SpvBuiltIn name, uint32_t held, uint32_t length) {
    spirv_module *m = &b->module;
    channel *made = add_channel(b, length ? interface_array(m, held, length) : held, EVERY_VERTEX);
    made->length = length;
    made->input = interface_built_in(m, SpvStorageClassInput,
                                     interface_array(m, made->type, b->vertices), name);
    made->output = interface_built_in(m, SpvStorageClassOutput, made->type, name);
}

static void add_locations(bridge *b, const agate_linkage *linkage, int provoking) {
    spirv_module *m = &b->module;
    for (uint32_t i = 0; i < linkage->count && i < AGATE_MAX_VARYINGS; i++) {
        int mode = linkage->mode[i];
        int vertex = mode == LINK_FLAT  ? provoking
                     : mode < LINK_FLAT ? EVERY_VERTEX
                                        : mode - LINK_CORNER;
        channel *made = add_channel(b, b->row, vertex < (int)b->vertices ? vertex : 0);
        made->output = interface_location(m, SpvStorageClassOutput, b->row, i);
        if (linkage->parameter[i] != LINK_BARYCENTRICS) {
            made->input = interface_location(m, SpvStorageClassInput,
                                             interface_array(m, b->row, b->vertices), i);
        }
    }
}

static void add_routing(bridge *b, const agate_bridge_options *options, int provoking) {
    spirv_module *m = &b->module;
    const bool written[] = {options->outputs.layer, options->outputs.viewport};
    if ((!written[0] && !written[1]) || options->linkage.count >= AGATE_MAX_VARYINGS) {
        return;
    }
    uint32_t pairs = interface_array(m, spirv_number_type(m, false, 32, 2), b->vertices);
    uint32_t input = interface_location(m, SpvStorageClassInput, pairs, options->linkage.count);
    for (int word = 0; word < 2; word++) {
        if (written[word]) {
            channel *made = add_channel(b, b->word, provoking);
            made->input = input;
            made->word = word;
            made->output = interface_built_in(m, SpvStorageClassOutput, b->word,
                                              word ? SpvBuiltInViewportIndex : SpvBuiltInLayer);
        }
    }
}

static void declare(bridge *b, const agate_bridge_options *options) {
    int provoking = options->last_vertex_provokes ? (int)b->vertices - 1 : 0;
    add_built_in(b, SpvBuiltInPosition, b->row, 0);
    if (b->vertices == 1 && options->outputs.point_size) {
        spirv_capability(&b->module, SpvCapabilityGeometryPointSize);
        add_built_in(b, SpvBuiltInPointSize, b->number, 0);
    }
    if (options->outputs.clip_distances) {
        add_built_in(b, SpvBuiltInClipDistance, b->number, options->outputs.clip_distances);
    }
    if (options->outputs.cull_distances) {
        add_built_in(b, SpvBuiltInCullDistance, b->number, options->outputs.cull_distances);
    }
    add_locations(b, &options->linkage, provoking);
    add_routing(b, options, provoking);
}

/* `vertex` is an id. */
static uint32_t value_at(bridge *b, const channel *c, uint32_t vertex) {
    spirv_module *m = &b->module;
    vertex = c->vertex == EVERY_VERTEX ? vertex : spirv_u32(m, (uint32_t)c->vertex);
    if (c->input) {
        uint32_t pointer = spirv_pointer_type(m, SpvStorageClassInput, c->type);
        const uint32_t path[] = {c->input, vertex, spirv_u32(m, c->word > 0)};
        return SPIRV_VALUE(m, SpvOpLoad, c->type,
                           spirv_value(m, SpvOpAccessChain, pointer, path, c->word < 0 ? 2 : 3));
    }
    uint32_t i = SPIRV_VALUE(m, SpvOpBitwiseAnd, b->word, vertex, spirv_u32(m, 1));
    uint32_t j = SPIRV_VALUE(m, SpvOpShiftRightLogical, b->word, vertex, spirv_u32(m, 1));
    i = SPIRV_VALUE(m, SpvOpConvertUToF, b->number, i);
    j = SPIRV_VALUE(m, SpvOpConvertUToF, b->number, j);
    return SPIRV_VALUE(m, SpvOpCompositeConstruct, b->row, i, j, i, j);
}

static void pass_vertex(bridge *b, uint32_t vertex) {
    for (const channel *c = b->channels; c < b->channels + b->count; c++) {
        SPIRV_DO(&b->module, SpvOpStore, c->output, value_at(b, c, vertex));
    }
    spirv_add(&b->module, SPIRV_CODE, SpvOpEmitVertex, NULL, 0);
}

/* ---- Rectangles ---- */

static uint32_t across(bridge *b, uint32_t type, const uint32_t *values) {
    uint32_t side = SPIRV_VALUE(&b->module, SpvOpFSub, type, values[1], values[0]);
    return SPIRV_VALUE(&b->module, SpvOpFAdd, type, side, values[2]);
}

static uint32_t opposite_value(bridge *b, const channel *c, const uint32_t *vertices) {
    spirv_module *m = &b->module;
    if (c->vertex != EVERY_VERTEX) {
        return value_at(b, c, 0);
    }
    uint32_t values[3];
    for (int i = 0; i < 3; i++) {
        values[i] = value_at(b, c, vertices[i]);
    }
    if (!c->length) {
        return across(b, c->type, values);
    }
    uint32_t result = values[0];
    for (uint32_t element = 0; element < c->length; element++) {
        uint32_t numbers[3];
        for (int i = 0; i < 3; i++) {
            numbers[i] = SPIRV_VALUE(m, SpvOpCompositeExtract, b->number, values[i], element);
        }
        result = SPIRV_VALUE(m, SpvOpCompositeInsert, c->type, across(b, b->number, numbers),
                             result, element);
    }
    return result;
}

/* The three vertices of a rectangle come in any order. The right angle is at the one that faces the
 * side along which both x and y change. */
static uint32_t find_right_angle(bridge *b) {
    spirv_module *m = &b->module;
    uint32_t pair = spirv_number_type(m, true, 32, 2);
    uint32_t truth = spirv_type(m, SpvOpTypeBool, NULL, 0);
    uint32_t truths = SPIRV_TYPE(m, SpvOpTypeVector, truth, 2);
    uint32_t places[3];
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t position = value_at(b, &b->channels[0], spirv_u32(m, i));
        places[i] = SPIRV_VALUE(m, SpvOpVectorShuffle, pair, position, position, 0, 1);
    }
    uint32_t found = spirv_u32(m, 0);
    for (uint32_t i = 3; i-- > 0;) {
        uint32_t changes =
            SPIRV_VALUE(m, SpvOpFOrdNotEqual, truths, places[(i + 1) % 3], places[(i + 2) % 3]);
        uint32_t diagonal = SPIRV_VALUE(m, SpvOpAll, truth, changes);
        found = SPIRV_VALUE(m, SpvOpSelect, b->word, diagonal, spirv_u32(m, i), found);
    }
    return found;
}

static void complete_rectangle(bridge *b) {
    spirv_module *m = &b->module;
    uint32_t first = find_right_angle(b);
    uint32_t vertices[3];
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t sum = SPIRV_VALUE(m, SpvOpIAdd, b->word, first, spirv_u32(m, i));
        vertices[i] = SPIRV_VALUE(m, SpvOpUMod, b->word, sum, spirv_u32(m, 3));
        pass_vertex(b, vertices[i]);
    }
    for (const channel *c = b->channels; c < b->channels + b->count; c++) {
        SPIRV_DO(m, SpvOpStore, c->output, opposite_value(b, c, vertices));
    }
    spirv_add(m, SPIRV_CODE, SpvOpEmitVertex, NULL, 0);
}

void bridge_write(compilation *c, const agate_bridge_options *options) {
    static const SpvExecutionMode shapes[][2] = {
        {SpvExecutionModeInputPoints, SpvExecutionModeOutputPoints},
        {SpvExecutionModeInputLines, SpvExecutionModeOutputLineStrip},
        {SpvExecutionModeTriangles, SpvExecutionModeOutputTriangleStrip},
    };
    bridge b = {.vertices = options->rectangles ? 3 : options->primitive_vertices};
    if (b.vertices < 1 || b.vertices > 3) {
        compilation_fail(c, AGATE_RECOMPILE_BAD_INPUT, 0, "a primitive has 1, 2 or 3 vertices");
    }
    spirv_module *m = &b.module;
    spirv_begin(m, &c->memory);
    spirv_capability(m, SpvCapabilityGeometry);
    SPIRV_MODE(m, shapes[b.vertices - 1][0]);
    SPIRV_MODE(m, shapes[b.vertices - 1][1]);
    SPIRV_MODE(m, SpvExecutionModeInvocations, 1);
    SPIRV_MODE(m, SpvExecutionModeOutputVertices, b.vertices + options->rectangles);
    b.word = spirv_number_type(m, false, 32, 1);
    b.number = spirv_number_type(m, true, 32, 1);
    b.row = spirv_number_type(m, true, 32, 4);
    declare(&b, options);
    if (options->rectangles) {
        complete_rectangle(&b);
    } else {
        for (uint32_t i = 0; i < b.vertices; i++) {
            pass_vertex(&b, spirv_u32(m, i));
        }
    }
    spirv_add(m, SPIRV_CODE, SpvOpReturn, NULL, 0);

    agate_shader_info *info = &c->shader->info;
    info->host_stage = AGATE_HOST_GEOMETRY;
    info->outputs = options->outputs;
    info->spirv =
        spirv_finish(m, SpvExecutionModelGeometry, &c->shader->memory, &info->spirv_words);
}
