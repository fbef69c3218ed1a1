/* From an access through a T# to one through a view. As with buffers, one piece of code serves
 * known and unknown descriptors: an unknown one gets a host instruction for each numeric class. */
#include "recompiler/memory/lower.h"

enum {
    DESCRIPTOR_WORDS = 8,
    SAMPLER_WORDS = 4,
    KEY_NUMERIC_SHIFT = 8, /* In agate_descriptor_key. */

    CUBE_LAYER_STEP = 8,
};

/* FMASK maps each sample to a fragment, and here every sample has its own. */
#define FMASK_IDENTITY UINT64_C(0xfedcba9876543210)

typedef struct image {
    lowering *m;
    ir_program *p;
    image_access access;
    const ir_value *old;
    const ir_value *args;
    ir_value traits; /* image_trait bits; IR_NONE if they are not known before the draw. */
    ir_value numeric;
    ir_value usable; /* BOOL: there is a view to access. */
    host_image host;
    ir_value operands[HOST_IMAGE_ARGUMENTS];
} image;

static term argument_term(const image *im, uint32_t argument) {
    return term_of(&im->m->predictor, im->old[argument]);
}

static bool filters(const image *im) {
    return im->access.action < IMAGE_ACTION_LOAD;
}

static bool compares(const image *im) {
    return im->access.flags & IMAGE_COMPARES;
}

static ir_value selectors(const image *im) {
    return lower_field(im->m, im->old + IMAGE_DESCRIPTOR, im->args + IMAGE_DESCRIPTOR,
                       IMAGE_SELECTORS, SELECT_IDENTITY);
}

/* ---- What kind of image it is ---- */

/* One bit for each format. */
static const uint32_t *trait_rows(lowering *m, uint32_t bit) {
    uint32_t *rows = m->trait_rows[0];
    for (uint32_t i = 1; 1U << i <= bit; i++)
        rows = m->trait_rows[i];
    for (uint32_t number = 0; !m->has_trait_rows && number < IMAGE_TRAIT_FORMATS; number++)
        for (uint32_t i = 0, traits = image_format_traits(number); traits >> i; i++)
            m->trait_rows[i][number / 32] |= (traits >> i & 1) << number % 32;
    m->has_trait_rows = true;
    return rows;
}

/* BOOL. Where the format is not known, the bit is looked up in a table made of constants. */
static ir_value has_trait(const image *im, uint32_t bit) {
    ir_program *p = im->p;
    if (im->traits)
        return ir_not(p, ir_opk(p, IR_EQ, ir_opk(p, IR_AND, im->traits, bit), 0));
    const uint32_t *rows = trait_rows(im->m, bit);
    ir_value number = descriptor_read(p, im->args + IMAGE_DESCRIPTOR, IMAGE_FORMAT);
    ir_value word = ir_u32(p, 0);
    for (uint32_t row = 0; row < IMAGE_TRAIT_FORMATS / 32; row++) {
        uint32_t bits = rows[row];
        if (bits)
            word = ir_select(p, ir_opk(p, IR_EQ, ir_opk(p, IR_SHR, number, 5), row),
                             ir_u32(p, bits), word);
    }
    return ir_test_bit(p, ir_op2(p, IR_SHR, word, number), 0);
}

static void find_traits(image *im) {
    predictor *pr = &im->m->predictor;
    ir_program *p = im->p;
    term traits =
        term_op(pr, PREDICT_IMAGE_TRAITS, argument_term(im, IMAGE_DESCRIPTOR + 1), TERM_NONE);
    uint64_t bits = AGATE_NUMERIC_FLOAT;
    if (predict_bits(pr, traits, (1U << IMAGE_TRAIT_BITS) - 1, &bits))
        im->traits = ir_u32(p, (uint32_t)bits);
    if (im->access.action == IMAGE_ACTION_ATOMIC)
        im->numeric = ir_u32(p, AGATE_NUMERIC_UINT);
    else if (compares(im))
        im->numeric = ir_u32(p, AGATE_NUMERIC_FLOAT);
    else
        im->numeric = ir_select(p, has_trait(im, AGATE_NUMERIC_SINT), ir_u32(p, AGATE_NUMERIC_SINT),
                                ir_from_bool(p, has_trait(im, AGATE_NUMERIC_UINT)));
}

static agate_view_type choose_view(const image *im) {
    predictor *pr = &im->m->predictor;
    unsigned dimension = im->access.dimension;
    if (filters(im)) {
        /* Vulkan neither compares nor gathers in a volume. */
        bool flat = compares(im) || im->access.action == IMAGE_ACTION_GATHER;
        return dimension == IMAGE_CUBE          ? AGATE_VIEW_CUBE_ARRAY
               : dimension == IMAGE_3D && !flat ? AGATE_VIEW_3D
                                                : AGATE_VIEW_2D_ARRAY;
    }
    term type = term_opk(pr, IR_SHR, argument_term(im, IMAGE_DESCRIPTOR + IMAGE_TYPE.word),
                         IMAGE_TYPE.offset);
    uint64_t single = dimension < IMAGE_2D_MSAA;
    if (!predict_bits(pr, term_opk(pr, IR_ULT, type, IMAGE_TYPE_FIRST + IMAGE_2D_MSAA), 1, &single))
        single = dimension < IMAGE_2D_MSAA;
    return !single                 ? AGATE_VIEW_2D_MULTISAMPLE_ARRAY
           : dimension == IMAGE_3D ? AGATE_VIEW_3D
                                   : AGATE_VIEW_2D_ARRAY;
}

void lower_survey_image(lowering *m, const ir_instruction *v) {
    image_access a = image_access_of(v);
    m->communicates |= a.action == IMAGE_ACTION_ATOMIC ||
                       (a.action == IMAGE_ACTION_LOAD && (a.flags & IMAGE_COHERENT));
    if (v->op != IR_IMAGE_WRITE)
        return;
    term address = term_of(&m->predictor, v->args[IMAGE_DESCRIPTOR]);
    m->writes_images = true;
    m->writes_unknown_image |= !term_is_exact(&m->predictor, address);

    map_set(&m->written_images, &m->compilation->memory, address, 1);
}

/* A load is a fetch, which takes every format and level, unless it may have to see a store. */
static bool needs_storage(const image *im) {
    const lowering *m = im->m;
    if (im->access.action != IMAGE_ACTION_LOAD)
        return !filters(im);
    if (!m->writes_images ||
        (im->access.dimension < IMAGE_2D_MSAA && !ir_equals(im->p, im->args[IMAGE_LOD], 0)))
        return false;
    term address = argument_term(im, IMAGE_DESCRIPTOR);
    return (im->access.flags & IMAGE_COHERENT) || map_get(&m->written_images, address) ||
           (m->writes_unknown_image && !term_is_exact(&m->predictor, address));
}

/* ---- Finding the view and the sampler ---- */

/* A miss reads as zero, and is reported if a lane is active. */
static ir_value search(image *im, agate_resource use, ir_value numeric, const ir_value *words,
                       uint32_t count) {
    ir_program *p = im->p;
    use.numeric = 0;
    ir_value key =
        ir_opk(p, IR_OR, ir_opk(p, IR_SHL, numeric, KEY_NUMERIC_SHIFT), agate_descriptor_key(&use));
    ir_value args[2 + DESCRIPTOR_WORDS] = {key};
    ir_value hash = key;
    for (uint32_t i = 0; i < DESCRIPTOR_WORDS; i++) {
        args[2 + i] = i < count ? words[i] : ir_u32(p, 0);
        hash =
            ir_opk(p, IR_MUL, ir_op2(p, IR_XOR, hash, args[2 + i]), AGATE_DESCRIPTOR_HASH_FACTOR);
    }
    args[1] = ir_op2(p, IR_XOR, hash, ir_opk(p, IR_SHR, hash, AGATE_DESCRIPTOR_HASH_SHIFT));
    ir_value index = ir_make(p, IR_FIND_DESCRIPTOR, IR_VOID, 0, args, 2 + DESCRIPTOR_WORDS);
    ir_value missed = ir_opk(p, IR_EQ, index, UINT32_MAX);
    args[0] = ir_and(p, im->args[IMAGE_PREDICATE], ir_and(p, im->usable, missed));
    args[1] = ir_widen(p, key);
    ir_make(p, IR_FAULT, IR_VOID, AGATE_FAULT_DESCRIPTOR_MISS, args, 2 + DESCRIPTOR_WORDS);
    im->usable = ir_and(p, im->usable, ir_not(p, missed));
    im->host.non_uniform = true;
    return index;
}

/* Returns whether it had to be searched for. */
static bool find_view(image *im) {
    predictor *pr = &im->m->predictor;
    ir_program *p = im->p;
    uint64_t numeric;
    bool known = ir_known(p, im->numeric, &numeric);
    agate_resource use = {
        .kind = im->host.storage ? AGATE_RESOURCE_STORAGE_IMAGE : AGATE_RESOURCE_SAMPLED_IMAGE,
        .written = im->access.action >= IMAGE_ACTION_STORE,
        .atomic = im->access.action == IMAGE_ACTION_ATOMIC,
        .compares = compares(im),
        .view_type = (agate_view_type)im->host.view,
        .numeric = known ? (agate_numeric)numeric : PREDICT_FORMAT_NUMERIC,
    };
    term terms[DESCRIPTOR_WORDS];
    ir_value words[DESCRIPTOR_WORDS];
    for (uint32_t i = 0; i < DESCRIPTOR_WORDS; i++) {
        terms[i] = argument_term(im, IMAGE_DESCRIPTOR + i);
        words[i] = im->args[IMAGE_DESCRIPTOR + i];
    }
    /* The host's comparison has one component, so the shader selects from it. */
    if (use.compares) {
        term *word = &terms[IMAGE_SELECTORS.word];
        *word = term_opk(pr, IR_AND, *word, UINT32_MAX << IMAGE_SELECTORS.count);
        *word = term_opk(pr, IR_OR, *word, SELECT_IDENTITY);
        descriptor_write(p, words, IMAGE_SELECTORS, ir_u32(p, SELECT_IDENTITY));
    }
    ir_value *index = &im->operands[HOST_IMAGE_INDEX];
    *index = known ? predict_descriptor(pr, p, &use, terms, DESCRIPTOR_WORDS) : IR_NONE;
    if (*index)
        return false;
    predict_table_entries(pr, &use, terms, DESCRIPTOR_WORDS);
    im->usable = ir_and(p, im->usable, image_exists(p, words));
    *index = search(im, use, im->numeric, words, DESCRIPTOR_WORDS);
    return true;
}

/* Whether one index leads to both the sampler and the image. */
static bool come_together(const image *im) {
    const predictor *pr = &im->m->predictor;
    term sampler = argument_term(im, IMAGE_SAMPLER);
    term kind = argument_term(im, IMAGE_DESCRIPTOR + IMAGE_TYPE.word);
    ir_value unknown = term_get(pr, sampler)->unknown;
    return unknown && unknown == term_get(pr, kind)->unknown;
}

/* A border colour depends on the image too: see agate_resource. Gives the word, and its term. */
static ir_value border_word(const image *im, term *word) {
    predictor *pr = &im->m->predictor;
    ir_program *p = im->p;
    const ir_value *words = im->args + IMAGE_DESCRIPTOR;
    *word = term_op(pr, PREDICT_BORDER_WORD, argument_term(im, IMAGE_DESCRIPTOR + 1),
                    argument_term(im, IMAGE_DESCRIPTOR + 3));
    if (term_is_exact(pr, *word) || (*word && come_together(im))) {
        ir_value value = descriptor_read(p, words, IMAGE_BORDER_SWIZZLE);
        value = ir_or(p, value, ir_opk(p, IR_SHL, descriptor_read(p, words, IMAGE_FORMAT), 8));
        return ir_or(p, value, ir_opk(p, IR_SHL, descriptor_read(p, words, IMAGE_SELECTORS), 20));
    }
    *word = term_constant(pr, IR_B32, 0);
    return ir_u32(p, 0);
}

static void find_sampler(image *im) {
    predictor *pr = &im->m->predictor;
    ir_program *p = im->p;
    ir_value numeric =
        ir_from_bool(p, ir_not(p, ir_opk(p, IR_EQ, im->numeric, AGATE_NUMERIC_FLOAT)));
    uint64_t bits;
    bool known = ir_known(p, numeric, &bits);
    agate_resource use = {.kind = AGATE_RESOURCE_SAMPLER,
                          .compares = compares(im),
                          .numeric = known ? (agate_numeric)bits : AGATE_NUMERIC_FLOAT};
    term terms[SAMPLER_WITNESS + 1] = {[SAMPLER_WITNESS] =
                                           argument_term(im, IMAGE_DESCRIPTOR + IMAGE_TYPE.word)};
    ir_value words[SAMPLER_WORDS + 1] = {[SAMPLER_WORDS] = border_word(im, &terms[SAMPLER_WORDS])};
    for (uint32_t i = 0; i < SAMPLER_WORDS; i++) {
        terms[i] = argument_term(im, IMAGE_SAMPLER + i);
        words[i] = im->args[IMAGE_SAMPLER + i];
    }
    ir_value *index = &im->operands[HOST_IMAGE_SAMPLER];
    ir_value first = predict_descriptor(pr, p, &use, terms, SAMPLER_WORDS + 1);
    agate_resource other = use;
    other.numeric = known ? use.numeric : AGATE_NUMERIC_UINT;
    ir_value second = predict_descriptor(pr, p, &other, terms, SAMPLER_WORDS + 1);
    if (first && second) {
        *index = ir_select(p, ir_opk(p, IR_EQ, numeric, 0), first, second);
        return;
    }
    uint32_t count = SAMPLER_WITNESS + come_together(im);
    predict_table_entries(pr, &use, terms, count);
    predict_table_entries(pr, &other, terms, count);
    *index = search(im, use, numeric, words, SAMPLER_WORDS + 1);
}

/* ---- Coordinates ---- */

static ir_value size_as_float(const image *im, uint32_t axis, ir_value level) {
    return ir_op1(im->p, IR_U_TO_F32, image_size(im->p, im->args + IMAGE_DESCRIPTOR, axis, level));
}

/* Undoes v_cubesc and v_cubetc. `major` is the length along the face's own axis. */
static void face_to_direction(ir_program *p, ir_value face, const ir_value *st, ir_value major,
                              ir_value *xyz) {
    ir_value on_x = ir_opk(p, IR_ULT, face, 2);
    ir_value on_y = ir_opk(p, IR_EQ, ir_opk(p, IR_SHR, face, 1), 1);
    ir_value negative = ir_test_bit(p, face, 0);
    ir_value s = ir_select(p, negative, ir_op1(p, IR_FNEG, st[0]), st[0]);
    ir_value down = ir_op1(p, IR_FNEG, st[1]);
    major = ir_select(p, negative, ir_op1(p, IR_FNEG, major), major);
    xyz[0] = ir_select(p, on_x, major, ir_select(p, on_y, st[0], s));
    xyz[1] = ir_select(p, on_y, major, down);
    xyz[2] = ir_select(p, on_x, ir_op1(p, IR_FNEG, s),
                       ir_select(p, on_y, ir_select(p, negative, down, st[1]), major));
}

/* The guest names a face, with coordinates from 1 to 2 on it. */
static void set_cube_coordinates(image *im, const ir_value *at, ir_value gradients[2][3]) {
    ir_program *p = im->p;
    ir_value slice = ir_op1(p, IR_F_TO_U32, ir_op2(p, IR_FMAX, at[2], ir_u32(p, 0)));
    ir_value face = ir_opk(p, IR_AND, slice, CUBE_LAYER_STEP - 1);
    ir_value st[2];
    /* Just inside the edges, so that a point on one stays on its own face. */
    const float reach = 0x1.fffff8p-2F;
    for (int axis = 0; axis < 2; axis++) {
        ir_value centred = ir_op2(p, IR_FSUB, at[axis], ir_f32(p, 1.5F));
        st[axis] =
            ir_op2(p, IR_FMIN, ir_op2(p, IR_FMAX, centred, ir_f32(p, -reach)), ir_f32(p, reach));
    }
    ir_value xyzw[4];
    face_to_direction(p, face, st, ir_f32(p, 0.5F), xyzw);
    xyzw[3] = ir_op1(p, IR_U_TO_F32, ir_opk(p, IR_UDIV, slice, CUBE_LAYER_STEP));
    im->operands[HOST_IMAGE_COORDINATES] =
        ir_vector(p, xyzw, im->access.action == IMAGE_ACTION_QUERY_LOD ? 3 : 4);
    for (int along = 0; im->access.lod == LOD_GRADIENTS && along < 2; along++) {
        face_to_direction(p, face, gradients[along], ir_u32(p, 0), xyzw);
        im->operands[HOST_IMAGE_GRADIENT_X + along] = ir_vector(p, xyzw, 3);
    }
}

/* An offset that the host cannot take moves the coordinate. */
static void apply_offsets(image *im, ir_value *at, uint32_t host_axes) {
    ir_program *p = im->p;
    ir_value zero = ir_u32(p, 0);
    ir_value offsets[3] = {zero, zero, zero};
    bool any = false;
    for (uint32_t axis = 0; axis < image_axes(im->access.dimension) && axis < host_axes; axis++) {
        ir_value offset = ir_signed_bits(p, im->args[IMAGE_OFFSETS], 8 * axis, 6);
        if (im->access.action == IMAGE_ACTION_GATHER ||
            host_takes_offsets(p, im->args[IMAGE_OFFSETS])) {
            offsets[axis] = offset;
            any |= offset != zero;
            continue;
        }
        ir_value level = im->args[IMAGE_OFFSET_LEVEL];
        ir_value step =
            ir_op2(p, IR_FDIV, ir_op1(p, IR_S_TO_F32, offset), size_as_float(im, axis, level));
        at[axis] = ir_op2(p, IR_FADD, at[axis], step);
    }
    if (any)
        im->operands[HOST_IMAGE_OFFSETS] = ir_vector(p, offsets, host_axes);
}

static ir_value find_sampler_traits(const image *im) {
    predictor *pr = &im->m->predictor;
    term traits = term_op(pr, PREDICT_SAMPLER_TRAITS, argument_term(im, IMAGE_SAMPLER), TERM_NONE);
    uint64_t bits = 0;
    return predict_bits(pr, traits, UINT32_MAX, &bits) ? ir_u32(im->p, (uint32_t)bits)
                                                       : im->args[IMAGE_SAMPLER];
}

/* For each sampler_clamp the host's sampler clamps to the border, and the rest is done here. */
static ir_value apply_clamp(const image *im, uint32_t axis, ir_value mode, ir_value at) {
    ir_program *p = im->p;
    ir_value zero = ir_u32(p, 0);
    if (mode == zero)
        return at;
    ir_value both = ir_opk(p, IR_EQ, mode, CLAMP_MIRROR_ONCE_HALF_BORDER);
    ir_value mirrors = ir_or(p, both, ir_opk(p, IR_EQ, mode, CLAMP_MIRROR_ONCE_BORDER));
    ir_value stops = ir_or(p, both, ir_opk(p, IR_EQ, mode, CLAMP_HALF_BORDER));
    ir_value first_centre = ir_op2(p, IR_FDIV, ir_f32(p, 0.5F), size_as_float(im, axis, zero));
    at = ir_select(p, mirrors, ir_op2(p, IR_FMAX, ir_op1(p, IR_FABS, at), first_centre), at);
    return ir_select(p, stops, ir_op2(p, IR_FMIN, ir_op2(p, IR_FMAX, at, zero), ir_f32(p, 1.0F)),
                     at);
}

static void set_filtered_coordinates(image *im) {
    ir_program *p = im->p;
    ir_value at[3];
    ir_value gradients[2][3];
    memcpy(at, im->args + IMAGE_X, sizeof at);
    memcpy(gradients, im->args + IMAGE_GRADIENTS, sizeof gradients);
    if (im->host.view == AGATE_VIEW_CUBE_ARRAY) {
        set_cube_coordinates(im, at, gradients);
        return;
    }
    ir_value traits = find_sampler_traits(im);
    ir_value in_texels = ir_or(p, ir_bool(p, im->access.flags & IMAGE_UNNORMALIZED),
                               ir_test_bit(p, traits, SAMPLER_UNNORMALIZED.offset));
    uint32_t axes = image_axes(im->access.dimension);
    for (uint32_t axis = 0; axis < axes && !ir_equals(p, in_texels, 0); axis++) {
        ir_value size =
            ir_select(p, in_texels, size_as_float(im, axis, ir_u32(p, 0)), ir_f32(p, 1.0F));
        at[axis] = ir_op2(p, IR_FDIV, at[axis], size);
        for (int along = 0; im->access.lod == LOD_GRADIENTS && along < 2; along++)
            gradients[along][axis] = ir_op2(p, IR_FDIV, gradients[along][axis], size);
    }
    if (axes == 1)
        at[1] = ir_f32(p, 0.5F);
    uint32_t host_axes = im->host.view == AGATE_VIEW_3D ? 3 : 2;
    bool query = im->access.action == IMAGE_ACTION_QUERY_LOD;
    if (!query)
        apply_offsets(im, at, host_axes);
    for (uint32_t axis = 0; axis < axes && axis < host_axes && !query; axis++)
        at[axis] = apply_clamp(im, axis, ir_bits(p, traits, 3 * axis, 3), at[axis]);
    im->operands[HOST_IMAGE_COORDINATES] = ir_vector(p, at, query ? host_axes : 3);
    for (int along = 0; im->access.lod == LOD_GRADIENTS && along < 2; along++)
        im->operands[HOST_IMAGE_GRADIENT_X + along] = ir_vector(p, gradients[along], host_axes);
}

static void set_filter_operands(image *im) {
    ir_program *p = im->p;
    set_filtered_coordinates(im);
    im->operands[HOST_IMAGE_LOD] = im->args[IMAGE_LOD];
    im->operands[HOST_IMAGE_LOD_CLAMP] = im->args[IMAGE_LOD_CLAMP];
    if (!compares(im))
        return;
    ir_value reference = im->args[IMAGE_REFERENCE];
    ir_value clamped =
        ir_op2(p, IR_FMIN, ir_op2(p, IR_FMAX, reference, ir_u32(p, 0)), ir_f32(p, 1.0F));
    im->operands[HOST_IMAGE_REFERENCE] =
        ir_select(p, has_trait(im, IMAGE_CLAMPS_REFERENCE), clamped, reference);
}

/* ---- Texels ---- */

/* Between the channels of memory and those of a view; it is its own inverse. */
static void reorder_channels(const image *im, ir_value *channels) {
    ir_program *p = im->p;
    ir_value low = has_trait(im, 1 << IMAGE_REVERSED_SHIFT);
    ir_value high = has_trait(im, 2 << IMAGE_REVERSED_SHIFT);
    ir_value given[4];
    memcpy(given, channels, sizeof given);
    for (uint32_t last = 1; last < 4; last++) {
        ir_value applies =
            ir_and(p, last & 1 ? low : ir_not(p, low), last & 2 ? high : ir_not(p, high));
        for (uint32_t i = 0; i <= last; i++)
            channels[i] = ir_select(p, applies, given[last - i], channels[i]);
    }
}

static ir_value texel_to_store(const image *im) {
    ir_value components[4];
    ir_value channels[4];
    for (uint32_t i = 0; i < 4; i++) {
        ir_value given = im->args[IMAGE_DATA + i];
        components[i] =
            im->access.flags & IMAGE_D16 ? format_widen(im->p, im->numeric, given) : given;
    }
    for (uint32_t i = 0; i < 4; i++)
        channels[i] = format_unselect(im->p, selectors(im), i, components, 4);
    reorder_channels(im, channels);
    return ir_vector(im->p, channels, 4);
}

/* A sampled view applies DST_SEL itself, but a descriptor that has no view may still select 1. */
static ir_value finish_texel(const image *im, ir_value texel, bool searched) {
    ir_program *p = im->p;
    bool gathers = im->access.action == IMAGE_ACTION_GATHER;
    bool selects = im->host.storage || (compares(im) && !gathers);
    ir_value integer = ir_not(p, ir_opk(p, IR_EQ, im->numeric, AGATE_NUMERIC_FLOAT));
    ir_value zero = ir_u32(p, 0);
    ir_value channels[4];
    ir_value components[4];
    for (uint32_t i = 0; i < 4; i++)
        channels[i] = ir_extract(p, texel, i);
    if (im->host.storage)
        reorder_channels(im, channels);
    for (uint32_t i = 0; i < 4; i++) {
        ir_value value = channels[i];
        if (selects) {
            value = format_select(p, selectors(im), i, channels, integer);
        } else if (searched) {
            ir_value fields = descriptor_read(p, im->args + IMAGE_DESCRIPTOR, IMAGE_SELECTORS);
            value = ir_or(p, value,
                          ir_select(p, im->usable, zero,
                                    format_select(p, fields, gathers ? im->access.component : i,
                                                  (ir_value[]){zero, zero, zero, zero}, integer)));
        }

        if (!filters(im))
            value = ir_select(p, has_trait(im, IMAGE_FMASK),
                              ir_u32(p, (uint32_t)(FMASK_IDENTITY >> i % 2 * 32)), value);
        components[i] = im->access.flags & IMAGE_D16 ? format_narrow(p, im->numeric, value) : value;
    }
    return ir_vector(p, components, 4);
}

/* ---- The access ---- */

static ir_value perform(image *im) {
    ir_program *p = im->p;
    bool writes = im->access.action >= IMAGE_ACTION_STORE;
    ir_value texel = ir_constant(p, IR_V4, 0);
    for (uint32_t numeric = AGATE_NUMERIC_FLOAT; numeric <= AGATE_NUMERIC_SINT; numeric++) {
        ir_value matches = ir_opk(p, IR_EQ, im->numeric, numeric);
        ir_value wanted = ir_and(p, im->usable, matches);
        im->operands[HOST_IMAGE_PREDICATE] =
            writes ? ir_and(p, im->args[IMAGE_PREDICATE], wanted) : wanted;
        if (ir_equals(p, wanted, 0))
            continue;
        im->host.numeric = (uint8_t)numeric;
        ir_value made = ir_make(p, writes ? IR_HOST_IMAGE_WRITE : IR_HOST_IMAGE_READ, IR_VOID,
                                host_image_imm(im->host), im->operands, HOST_IMAGE_ARGUMENTS);
        texel = ir_select(p, matches, made, texel);
    }
    return texel;
}

ir_value lower_image(lowering *m, const ir_instruction *old, const ir_value *args) {
    ir_program *p = m->to;
    image im = {.m = m, .p = p, .access = image_access_of(old), .old = old->args, .args = args};
    image_action action = (image_action)im.access.action;
    for (int i = 0; i < HOST_IMAGE_ARGUMENTS; i++)
        im.operands[i] = ir_u32(p, 0);
    find_traits(&im);
    im.host = (host_image){
        .action = im.access.action,
        .view = (uint8_t)choose_view(&im),
        .lod = im.access.lod,
        .flags = im.access.flags & (IMAGE_COMPARES | IMAGE_CLAMPS_LOD),
        .operation = action == IMAGE_ACTION_GATHER ? im.access.component : im.access.operation,
        .storage = needs_storage(&im),
    };
    if (im.host.storage && m->communicates)
        im.host.flags |= IMAGE_COHERENT;
    im.usable = filters(&im) ? ir_bool(p, true) : ir_not(p, has_trait(&im, IMAGE_FMASK));
    bool searched = find_view(&im);
    if (filters(&im)) {
        find_sampler(&im);
        set_filter_operands(&im);
    } else {
        im.operands[HOST_IMAGE_COORDINATES] = ir_vector(p, args + IMAGE_X, 3);
        /* A sample number is no level, nor the reverse. */
        if ((im.host.view == AGATE_VIEW_2D_MULTISAMPLE_ARRAY) ==
            (im.access.dimension >= IMAGE_2D_MSAA))
            im.operands[HOST_IMAGE_LOD] = args[IMAGE_LOD];
    }
    if (action == IMAGE_ACTION_STORE)
        im.operands[HOST_IMAGE_DATA] = texel_to_store(&im);
    if (action == IMAGE_ACTION_ATOMIC)
        memcpy(im.operands + HOST_IMAGE_DATA, args + IMAGE_DATA, 2 * sizeof *args);
    m->compilation->shader->info.writes_memory |= action >= IMAGE_ACTION_STORE;
    ir_value texel = perform(&im);
    return action >= IMAGE_ACTION_STORE || action == IMAGE_ACTION_QUERY_LOD
               ? texel
               : finish_texel(&im, texel, searched);
}
