/* Lifting MIMG instructions. What Vulkan has no instruction for is said here with those it has. */
#include "recompiler/memory/lift.h"

/* Opcode numbers. Those of samples and gathers are made of fields. */
enum {
    FIRST_STORE = 8,
    FIRST_ATOMIC = 15,
    FIRST_GATHER = 64,
    FIRST_COARSE = 104,
    SAMPLE_MODE = 7,
    SAMPLE_COMPARES = 8,
    SAMPLE_OFFSETS = 16,
    SAMPLE_G16 = 128,
    COARSE_CLAMPS = 1,
    COARSE_COMPARES = 2,
    COARSE_OFFSETS = 4,
};

enum sample_mode {
    MODE_PLAIN,
    MODE_CLAMP,
    MODE_GRADIENTS,
    MODE_GRADIENTS_CLAMP,
    MODE_LOD,
    MODE_BIAS,
    MODE_BIAS_CLAMP,
    MODE_LOD_ZERO,
};

enum {
    LAST_LEVEL = 15,
    OFFSET_MASK = 0x3f,
};

typedef struct image {
    lifter *l;
    ir_program *p;
    const isa_memory_fields *fields;
    image_access access;
    ir_value args[IMAGE_ARGUMENTS];
    uint32_t next; /* The address that is read next, in halves of a register. */
} image;

unsigned lift_image_address(lifter *l, uint32_t index) {
    const isa_memory_fields *fields = &l->instruction->memory;
    if (fields->nsa_count && index > fields->nsa_count)
        lift_unsupported(l, "it names too few address registers");
    return fields->nsa_count && index ? ISA_VGPR0 + (unsigned)fields->nsa[index - 1]
                                      : fields->address + index;
}

static ir_value *descriptor(image *im) {
    return im->args + IMAGE_DESCRIPTOR;
}

/* Counted from the descriptor's first. */
static ir_value last_level(image *im) {
    return ir_op2(im->p, IR_SUB, descriptor_read(im->p, descriptor(im), IMAGE_LAST_LEVEL),
                  descriptor_read(im->p, descriptor(im), IMAGE_BASE_LEVEL));
}

/* ---- Addresses ---- */

static bool takes_derivatives(const image *im) {
    return im->access.lod == LOD_IMPLICIT || im->access.lod == LOD_BIASED;
}

static void start_register(image *im) {
    im->next += im->next % 2;
}

/* With `all_lanes`, also what inactive lanes hold: derivatives look at those. */
static ir_value next_address(image *im, bool half, bool all_lanes) {
    if (!half)
        start_register(im);
    unsigned operand = lift_image_address(im->l, im->next / 2);
    ir_value word = lift_read(im->l, operand, ISA_B32);
    word = all_lanes ? lift_get(im->l, operand) : word;
    uint32_t high = im->next % 2;
    im->next += half ? 1 : 2;
    if (!half)
        return word;
    return im->l->info->flags & ISA_SAMPLES ? ir_op1_imm(im->p, IR_UNPACK_HALF, word, high)
                                            : ir_bits(im->p, word, high * 16, 16);
}

static void read_coordinates(image *im, bool with_level, uint32_t level_argument) {
    image_dimension dimension = (image_dimension)im->access.dimension;
    bool half = im->fields->a16;
    start_register(im);
    for (uint32_t axis = 0; axis < 3; axis++)
        if (axis < image_axes(dimension) || (axis == 2 && image_has_layers(dimension)))
            im->args[IMAGE_X + axis] = next_address(im, half, takes_derivatives(im));
    if (with_level)
        im->args[level_argument] = next_address(im, half, false);
}

static ir_value make(image *im, ir_op op) {
    return ir_make(im->p, op, IR_VOID, image_access_imm(im->access), im->args, IMAGE_ARGUMENTS);
}

static void split(const image *im, ir_value vector, ir_value *components) {
    for (uint32_t i = 0; i < 4; i++)
        components[i] = ir_extract(im->p, vector, i);
}

/* Vulkan stores to a view's first level and gathers from it, so another level is another view.
 * Returns whether the level exists. */
static ir_value move_to_level(image *im, ir_value level) {
    ir_program *p = im->p;
    if (ir_equals(p, level, 0))
        return ir_bool(p, true);
    ir_value last = descriptor_read(p, descriptor(im), IMAGE_LAST_LEVEL);
    level = ir_add(p, descriptor_read(p, descriptor(im), IMAGE_BASE_LEVEL),
                   ir_opk(p, IR_UMIN, level, LAST_LEVEL + 1));
    descriptor_write(p, descriptor(im), IMAGE_BASE_LEVEL, ir_op2(p, IR_UMIN, level, last));
    return ir_not(p, ir_op2(p, IR_ULT, last, level));
}

/* ---- Samples and gathers ---- */

static void read_sample_address(image *im) {
    static const uint8_t lods[] = {LOD_IMPLICIT, LOD_IMPLICIT, LOD_GRADIENTS, LOD_GRADIENTS,
                                   LOD_EXPLICIT, LOD_BIASED,   LOD_BIASED,    LOD_EXPLICIT};
    unsigned number = im->l->info->number & ~(unsigned)SAMPLE_G16;
    bool coarse = number >= FIRST_COARSE;
    unsigned mode = coarse ? MODE_GRADIENTS + (number & COARSE_CLAMPS) : number & SAMPLE_MODE;
    if (im->l->instruction->opcode == ISA_IMAGE_GATHER4H)
        mode = MODE_LOD_ZERO;
    bool compares = number & (coarse ? COARSE_COMPARES : SAMPLE_COMPARES);
    bool clamps = mode == MODE_CLAMP || mode == MODE_GRADIENTS_CLAMP || mode == MODE_BIAS_CLAMP;
    im->access.lod = lods[mode];
    im->access.flags |= (compares ? IMAGE_COMPARES : 0) | (clamps ? IMAGE_CLAMPS_LOD : 0) |
                        (im->fields->unorm ? IMAGE_UNNORMALIZED : 0);
    if (number & (coarse ? COARSE_OFFSETS : SAMPLE_OFFSETS))
        im->args[IMAGE_OFFSETS] = next_address(im, false, false);
    if (im->access.lod == LOD_BIASED)
        im->args[IMAGE_LOD] = next_address(im, im->fields->a16, false);
    if (compares)
        im->args[IMAGE_REFERENCE] = next_address(im, false, false);
    for (uint32_t along = 0; im->access.lod == LOD_GRADIENTS && along < 2; along++) {
        start_register(im);
        for (uint32_t axis = 0; axis < image_axes(im->access.dimension); axis++)
            im->args[IMAGE_GRADIENTS + 3 * along + axis] =
                next_address(im, im->l->info->number & SAMPLE_G16, false);
    }
    read_coordinates(im, clamps || mode == MODE_LOD, clamps ? IMAGE_LOD_CLAMP : IMAGE_LOD);
}

/* Only a fragment shader has derivatives on the host. Elsewhere a quad is four lanes in a row. */
static void make_gradients(image *im) {
    ir_program *p = im->p;
    ir_value scale =
        im->access.lod == LOD_BIASED ? ir_op1(p, IR_EXP2, im->args[IMAGE_LOD]) : IR_NONE;
    for (uint32_t axis = 0; axis < image_axes(im->access.dimension); axis++) {
        ir_value own = im->args[IMAGE_X + axis];
        ir_value first = ir_shuffle(p, own, ir_u32(p, 0), 4);
        for (uint32_t along = 0; along < 2; along++) {
            ir_value step = ir_op2(p, IR_FSUB, ir_shuffle(p, own, ir_u32(p, 1 + along), 4), first);
            im->args[IMAGE_GRADIENTS + 3 * along + axis] =
                scale ? ir_op2(p, IR_FMUL, step, scale) : step;
        }
    }
    im->access.lod = LOD_GRADIENTS;
    im->args[IMAGE_LOD] = ir_u32(p, 0);
}

/* The level that a sample would read, and the same before it is clamped. */
static void query_lod(const image *sample, ir_value *lods) {
    image im = *sample;
    ir_program *p = im.p;
    if (takes_derivatives(&im)) {
        im.access = (image_access){.action = IMAGE_ACTION_QUERY_LOD,
                                   .dimension = im.access.dimension,
                                   .flags = im.access.flags & IMAGE_UNNORMALIZED};
        split(&im, make(&im, IR_IMAGE_SAMPLE), lods);
        return;
    }
    ir_value zero = ir_u32(p, 0);
    ir_value squares[2] = {zero, zero};
    for (uint32_t axis = 0; axis < image_axes(im.access.dimension); axis++) {
        ir_value size = ir_op1(p, IR_U_TO_F32, image_size(p, descriptor(&im), axis, zero));
        for (uint32_t along = 0; along < 2; along++) {
            ir_value step = ir_op2(p, IR_FMUL, im.args[IMAGE_GRADIENTS + 3 * along + axis], size);
            squares[along] = ir_op3(p, IR_FMA, step, step, squares[along]);
        }
    }
    lods[1] = ir_op2(p, IR_FMUL, ir_op1(p, IR_LOG2, ir_op2(p, IR_FMAX, squares[0], squares[1])),
                     ir_f32(p, 0.5F));
    lods[0] = ir_op2(p, IR_FMIN, ir_op2(p, IR_FMAX, lods[1], zero),
                     ir_op1(p, IR_S_TO_F32, last_level(&im)));
    lods[2] = lods[3] = zero;
}

/* Counted from the descriptor's first. */
static ir_value nearest_level(image *im) {
    ir_program *p = im->p;
    ir_value zero = ir_u32(p, 0);
    ir_value lod = im->args[IMAGE_LOD];
    if (im->access.lod != LOD_EXPLICIT) {
        ir_value lods[4];
        query_lod(im, lods);
        lod = ir_op2(p, IR_FMAX, ir_op2(p, IR_FADD, lods[1], lod), im->args[IMAGE_LOD_CLAMP]);
    }
    if (lod == zero)
        return zero;
    lod = ir_op2(p, IR_FMIN, ir_op2(p, IR_FMAX, lod, zero), ir_f32(p, LAST_LEVEL));
    ir_value level = ir_op1(p, IR_F_TO_U32, ir_op1(p, IR_ROUND_EVEN, lod));
    ir_value filter = descriptor_read(p, im->args + IMAGE_SAMPLER, SAMPLER_MIP_FILTER);
    return ir_select(p, ir_opk(p, IR_EQ, filter, 0), zero,
                     ir_op2(p, IR_UMIN, level, last_level(im)));
}

static uint8_t first_component(const image *im) {
    uint8_t component = 0;
    while (component < 3 && !(im->fields->dmask >> component & 1))
        component++;
    return component;
}

static void gather(image *im, ir_value *texels) {
    move_to_level(im, nearest_level(im));
    im->access.action = IMAGE_ACTION_GATHER;
    im->access.component = first_component(im);
    im->access.lod = LOD_EXPLICIT;
    im->access.flags &= (uint8_t)~IMAGE_CLAMPS_LOD;
    im->args[IMAGE_LOD] = im->args[IMAGE_LOD_CLAMP] = ir_u32(im->p, 0);
    if (im->l->instruction->opcode != ISA_IMAGE_GATHER4H) {
        split(im, make(im, IR_IMAGE_READ), texels);
        return;
    }
    /* Four in a row are the upper rows of two squares. */
    for (size_t side = 0; side < 2; side++) {
        im->args[IMAGE_OFFSETS] = ir_u32(im->p, side ? 1 : OFFSET_MASK);
        ir_value square = make(im, IR_IMAGE_READ);
        texels[2 * side] = ir_extract(im->p, square, 3);
        texels[2 * side + 1] = ir_extract(im->p, square, 2);
    }
}

/* Returns which of the components go to registers. */
static unsigned sample(image *im, ir_value *components) {
    lifter *l = im->l;
    lift_read_words(l, im->fields->sampler, 4, im->args + IMAGE_SAMPLER);
    if (im->access.dimension >= IMAGE_2D_MSAA)
        lift_unsupported(l, "a multisampled image cannot be sampled");
    read_sample_address(im);
    if (takes_derivatives(im) && l->compilation->options.state.stage != AGATE_STAGE_PS)
        make_gradients(im);
    unsigned number = l->info->number & ~(unsigned)SAMPLE_G16;
    if (l->instruction->opcode == ISA_IMAGE_GET_LOD) {
        query_lod(im, components);
        for (int i = 0; (im->access.flags & IMAGE_D16) && i < 4; i++)
            components[i] = ir_op2(im->p, IR_PACK_HALVES, components[i], ir_u32(im->p, 0));
    } else if (number >= FIRST_GATHER && number < FIRST_COARSE) {
        gather(im, components);
        return 15;
    } else {
        if (!host_takes_offsets(im->p, im->args[IMAGE_OFFSETS]))
            im->args[IMAGE_OFFSET_LEVEL] = nearest_level(im);
        split(im, make(im, takes_derivatives(im) ? IR_IMAGE_SAMPLE : IR_IMAGE_READ), components);
    }
    return im->fields->dmask;
}

/* ---- Texels ---- */

/* Makes the image one of unsigned integers as large as its texels. Returns that size in bytes. */
static ir_value drop_format(image *im) {
    static const uint8_t small[][2] = {
        {FORMAT_8_SRGB, 1},        {FORMAT_4_4_UNORM, 1},     {FORMAT_8_8_SRGB, 2},
        {FORMAT_5_6_5_UNORM, 2},   {FORMAT_1_5_5_5_UNORM, 2}, {FORMAT_5_5_5_1_UNORM, 2},
        {FORMAT_4_4_4_4_UNORM, 2},
    };
    static const uint8_t plain[][2] = {
        {FORMAT_8_UINT, 1},         {FORMAT_16_UINT, 2},           {FORMAT_32_32_UINT, 8},
        {FORMAT_32_32_32_UINT, 12}, {FORMAT_32_32_32_32_UINT, 16},
    };
    ir_program *p = im->p;
    ir_value number = descriptor_read(p, descriptor(im), IMAGE_FORMAT);
    ir_value bytes = format_decode(p, number).bytes;
    for (size_t i = 0; i < sizeof small / sizeof *small; i++)
        bytes = ir_select(p, ir_opk(p, IR_EQ, number, small[i][0]), ir_u32(p, small[i][1]), bytes);
    number = ir_u32(p, FORMAT_32_UINT);
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        number = ir_select(p, ir_opk(p, IR_EQ, bytes, plain[i][1]), ir_u32(p, plain[i][0]), number);
    descriptor_write(p, descriptor(im), IMAGE_FORMAT, number);
    descriptor_write(p, descriptor(im), IMAGE_SELECTORS, ir_u32(p, SELECT_IDENTITY));
    return ir_select(p, ir_opk(p, IR_EQ, bytes, 0), ir_u32(p, 4), bytes);
}

static ir_value bits_in_first_word(ir_program *p, ir_value bytes) {
    return ir_opk(p, IR_SHL, ir_opk(p, IR_UMIN, bytes, 4), 3);
}

static bool is_multisampled(const image *im) {
    return im->access.dimension >= IMAGE_2D_MSAA;
}

static void load(image *im, ir_value *components) {
    unsigned opcode = im->l->instruction->opcode;
    bool extends = opcode == ISA_IMAGE_LOAD_PCK_SGN || opcode == ISA_IMAGE_LOAD_MIP_PCK_SGN;
    bool packed = extends || opcode == ISA_IMAGE_LOAD_PCK || opcode == ISA_IMAGE_LOAD_MIP_PCK;
    bool level = opcode == ISA_IMAGE_LOAD_MIP || opcode == ISA_IMAGE_LOAD_MIP_PCK ||
                 opcode == ISA_IMAGE_LOAD_MIP_PCK_SGN;
    read_coordinates(im, level || is_multisampled(im), IMAGE_LOD);
    ir_value bytes = packed ? drop_format(im) : IR_NONE;
    split(im, make(im, IR_IMAGE_READ), components);
    if (extends)
        components[0] = ir_op3(im->p, IR_SBFE, components[0], ir_u32(im->p, 0),
                               bits_in_first_word(im->p, bytes));
}

/* The first component of four samples, of which DMASK chooses. */
static void load_samples(image *im, ir_value *samples) {
    read_coordinates(im, true, IMAGE_LOD);
    ir_value first = ir_opk(im->p, IR_AND, im->args[IMAGE_LOD], ~3U);
    for (uint32_t i = 0; i < 4; i++) {
        im->args[IMAGE_LOD] = ir_opk(im->p, IR_ADD, first, i);
        samples[i] = ir_extract(im->p, make(im, IR_IMAGE_READ), 0);
    }
}

static uint32_t count_components(unsigned mask) {
    return (mask & 1) + (mask >> 1 & 1) + (mask >> 2 & 1) + (mask >> 3 & 1);
}

/* Components that DMASK leaves out are stored as zero. */
static void store(image *im) {
    ir_program *p = im->p;
    unsigned opcode = im->l->instruction->opcode;
    bool level = opcode == ISA_IMAGE_STORE_MIP || opcode == ISA_IMAGE_STORE_MIP_PCK;
    im->access.action = IMAGE_ACTION_STORE;
    read_coordinates(im, level || is_multisampled(im), IMAGE_LOD);
    ir_value given[4];
    lift_read_components(im->l, im->fields->data, count_components(im->fields->dmask),
                         im->fields->d16, given);
    for (uint32_t i = 0, next = 0; i < 4; i++)
        if (im->fields->dmask >> i & 1)
            im->args[IMAGE_DATA + i] = given[next++];
    if (opcode == ISA_IMAGE_STORE_PCK || opcode == ISA_IMAGE_STORE_MIP_PCK)
        im->args[IMAGE_DATA] =
            ir_and(p, im->args[IMAGE_DATA], low_mask(p, bits_in_first_word(p, drop_format(im))));
    if (!is_multisampled(im)) {
        ir_value exists = move_to_level(im, im->args[IMAGE_LOD]);
        im->args[IMAGE_PREDICATE] = ir_and(p, im->args[IMAGE_PREDICATE], exists);
        im->args[IMAGE_LOD] = ir_u32(p, 0);
    }
    make(im, IR_IMAGE_WRITE);
}

static void atomic(image *im) {
    lifter *l = im->l;
    atomic_operation operation = lift_atomic_operation(l->info->number - FIRST_ATOMIC);
    bool compares = operation == ATOMIC_COMPARE_SWAP || operation == ATOMIC_FLOAT_COMPARE_SWAP;
    if (count_components(im->fields->dmask) > 1U + compares)
        lift_unsupported(l, "64-bit image atomics are not supported");
    im->access.action = IMAGE_ACTION_ATOMIC;
    im->access.operation = (uint8_t)operation;
    read_coordinates(im, is_multisampled(im), IMAGE_LOD);
    lift_read_words(l, im->fields->data, 1U + compares, im->args + IMAGE_DATA);
    ir_value old = ir_extract(im->p, make(im, IR_IMAGE_WRITE), 0);
    if (im->fields->glc)
        lift_write(l, l->instruction->dst, old);
}

/* Width, height, depth or layers, and levels. A 1D array has its layers second. */
static void describe(image *im, ir_value *sizes) {
    ir_program *p = im->p;
    const ir_value *words = descriptor(im);
    ir_value level = next_address(im, im->fields->a16, false);
    ir_value type = ir_opk(p, IR_SUB, descriptor_read(p, words, IMAGE_TYPE), IMAGE_TYPE_FIRST);
    ir_value layers = ir_op2(p, IR_SUB, descriptor_read(p, words, IMAGE_DEPTH),
                             descriptor_read(p, words, IMAGE_BASE_ARRAY));
    layers = ir_opk(p, IR_ADD, layers, 1);

    for (uint32_t axis = 0; axis < 3; axis++)
        sizes[axis] = image_size(p, words, axis, ir_opk(p, IR_UMIN, level, LAST_LEVEL));
    sizes[1] = ir_select(p, ir_opk(p, IR_EQ, type, IMAGE_1D_ARRAY), layers, sizes[1]);
    sizes[2] = ir_select(p, ir_opk(p, IR_EQ, type, IMAGE_3D), sizes[2], layers);
    sizes[3] = ir_select(p, ir_opk(p, IR_ULT, type, IMAGE_2D_MSAA),
                         ir_opk(p, IR_ADD, last_level(im), 1), ir_u32(p, 1));
    for (int i = 0; i < 4; i++)
        sizes[i] = ir_select(p, image_exists(p, words), sizes[i], ir_u32(p, 0));
}

static void write_results(const image *im, ir_value *components, unsigned mask) {
    uint32_t count = 0;
    /* An empty DMASK still returns the first component. */
    for (uint32_t i = 0; i < 4; i++)
        if ((mask ? mask : 1) >> i & 1)
            components[count++] = components[i];
    unsigned first = im->l->instruction->dst;
    count = lift_write_components(im->l, first, components, count, im->fields->d16);
    /* No page is ever reported as not resident. */
    if (im->fields->tfe || im->fields->lwe)
        lift_write(im->l, first + count, ir_u32(im->p, 0));
}

void lift_image(lifter *l) {
    const isa_memory_fields *fields = &l->instruction->memory;
    image im = {.l = l, .p = l->ir, .fields = fields};
    im.access.dimension = fields->dim;
    im.access.flags = (fields->d16 ? IMAGE_D16 : 0) | (fields->glc ? IMAGE_COHERENT : 0);
    for (int i = 0; i < IMAGE_ARGUMENTS; i++)
        im.args[i] = ir_u32(im.p, 0);
    im.args[IMAGE_PREDICATE] = lift_exec(l);
    lift_read_words(l, fields->base, fields->r128 ? 4 : 8, descriptor(&im));

    ir_value components[4];
    if (l->info->flags & ISA_SAMPLES) {
        write_results(&im, components, sample(&im, components));
        return;
    }
    im.access.action = IMAGE_ACTION_LOAD;
    im.access.lod = LOD_EXPLICIT;
    if (l->instruction->opcode == ISA_IMAGE_GET_RESINFO) {
        describe(&im, components);
        write_results(&im, components, fields->dmask);
    } else if (l->instruction->opcode == ISA_IMAGE_MSAA_LOAD) {
        load_samples(&im, components);
        write_results(&im, components, fields->dmask);
    } else if (l->info->flags & ISA_ATOMIC) {
        atomic(&im);
    } else if (l->info->number >= FIRST_STORE) {
        store(&im);
    } else {
        load(&im, components);
        write_results(&im, components, fields->dmask);
    }
}
