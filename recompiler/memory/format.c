/* Converting between the bits of a buffer element and its components. */
#include "recompiler/memory/format.h"

/* Floats of 16, 11 and 10 bits share an exponent, which ends below this bit of a half. */
enum {
    HALF_MAGNITUDE_BITS = 15,
    HALF_INFINITY = 0x7c00,
    HALF_QUIET = 0x200,
    SINGLE_INFINITY = 0x7f800000,
};

void descriptor_write(ir_program *p, ir_value *words, descriptor_field field, ir_value value) {
    uint32_t mask = ((1U << field.count) - 1) << field.offset;
    ir_value kept = ir_opk(p, IR_AND, words[field.word], ~mask);
    words[field.word] = ir_or(p, kept, ir_opk(p, IR_SHL, value, field.offset));
}

ir_value image_size(ir_program *p, const ir_value *words, uint32_t axis, ir_value level) {
    ir_value last = descriptor_read(p, words,
                                    axis == 0   ? IMAGE_WIDTH_HIGH
                                    : axis == 1 ? IMAGE_HEIGHT
                                                : IMAGE_DEPTH);
    if (axis == 0) {
        last = ir_opk(p, IR_SHL, last, IMAGE_WIDTH_LOW.count);
        last = ir_or(p, last, descriptor_read(p, words, IMAGE_WIDTH_LOW));
    }
    level = ir_add(p, descriptor_read(p, words, IMAGE_BASE_LEVEL), level);
    return ir_opk(p, IR_UMAX, ir_op2(p, IR_SHR, ir_opk(p, IR_ADD, last, 1), level), 1);
}

ir_value image_exists(ir_program *p, const ir_value *words) {
    ir_value no_type = ir_opk(p, IR_ULT, descriptor_read(p, words, IMAGE_TYPE), IMAGE_TYPE_FIRST);
    ir_value no_format = ir_opk(p, IR_EQ, descriptor_read(p, words, IMAGE_FORMAT), 0);
    return ir_not(p, ir_or(p, no_type, no_format));
}

static ir_value pick(ir_program *p, ir_value condition, uint32_t constant, ir_value otherwise) {
    return ir_select(p, condition, ir_u32(p, constant), otherwise);
}

format format_decode(ir_program *p, ir_value number) {
    uint64_t known;
    const format_layout *layout = format_layouts;
    const format_layout *end = format_layouts + FORMAT_LAYOUT_COUNT;
    if (ir_known(p, number, &known)) {
        layout = format_layout_of((uint32_t)known);
        end = layout + 1;
    }
    format f = {.widths = ir_u32(p, 0), .numeric = ir_u32(p, 0)};
    for (; layout < end; layout++) {
        ir_value reached = ir_not(p, ir_opk(p, IR_ULT, number, layout->first));
        f.widths = pick(p, reached, layout->widths, f.widths);
        f.numeric = pick(p, reached, (uint32_t)(layout->numeric - layout->first), f.numeric);
    }
    f.numeric = ir_add(p, number, f.numeric);
    /* The product's top byte is the sum of the four widths. */
    f.bytes = ir_opk(p, IR_SHR, ir_opk(p, IR_MUL, f.widths, 0x01010101), 24 + 3);
    return f;
}

static ir_value channel_width(ir_program *p, format f, uint32_t channel) {
    return ir_bits(p, f.widths, channel * 8, 8);
}

static ir_value channel_start(ir_program *p, format f, uint32_t channel) {
    return ir_bits(p, ir_opk(p, IR_MUL, f.widths, 0x01010100), channel * 8, 8);
}

static ir_value signed_maximum(ir_program *p, ir_value width) {
    return ir_opk(p, IR_SHR, low_mask(p, width), 1);
}

static ir_value small_float_shift(ir_program *p, ir_value width) {
    ir_value bits = ir_u32(p, HALF_MAGNITUDE_BITS);
    return ir_op2(p, IR_SUB, bits, ir_op2(p, IR_UMIN, width, bits));
}

/* The host may change a NaN's sign and payload as it converts. */
static ir_value widen_half(ir_program *p, ir_value half) {
    ir_value single = ir_op1_imm(p, IR_UNPACK_HALF, half, 0);
    if (!p->compilation->options.exact)
        return single;
    ir_value nan = ir_opk(p, IR_SHL, ir_signed_bits(p, half, 0, 16), 13);
    ir_value is_number = ir_opk(p, IR_ULT, ir_bits(p, half, 0, 15), HALF_INFINITY + 1);
    return ir_select(p, is_number, single, ir_opk(p, IR_OR, nan, SINGLE_INFINITY));
}

static ir_value is_nan(ir_program *p, ir_value single) {
    return ir_not(p, ir_opk(p, IR_ULT, ir_bits(p, single, 0, 31), SINGLE_INFINITY + 1));
}

static ir_value narrow_to_half(ir_program *p, ir_value single) {
    ir_value half = ir_op2(p, IR_PACK_HALVES, single, ir_u32(p, 0));
    if (!p->compilation->options.exact)
        return half;
    ir_value payload = ir_bits(p, single, 13, 10);
    payload = pick(p, ir_opk(p, IR_EQ, payload, 0), HALF_QUIET, payload);
    ir_value top = ir_opk(p, IR_AND, ir_opk(p, IR_SHR, single, 16), 0x8000 | HALF_INFINITY);
    return ir_select(p, is_nan(p, single), ir_or(p, top, payload), half);
}

/* The 10- and 11-bit floats have no sign, and round toward zero, as in Direct3D. This gives
 * one in the place of a half. */
static ir_value truncate_to_small(ir_program *p, ir_value single) {
    ir_value rebased = ir_opk(p, IR_SUB, ir_opk(p, IR_SHR, single, 13), (127 - 15) << 10);
    ir_value denormal = ir_op1(p, IR_F_TO_U32, ir_op2(p, IR_FMUL, single, ir_f32(p, 0x1p24F)));
    ir_value half = ir_select(p, ir_opk(p, IR_ULT, single, (127 - 14) << 23), denormal,
                              ir_opk(p, IR_UMIN, rebased, HALF_INFINITY - 1));
    half = pick(p, ir_opk(p, IR_EQ, single, SINGLE_INFINITY), HALF_INFINITY, half);
    half = pick(p, ir_opk(p, IR_SLT, single, 0), 0, half);
    return pick(p, is_nan(p, single), 0x7fff, half);
}

static ir_value from_bits(ir_program *p, format_numeric numeric, ir_value word, ir_value start,
                          ir_value width) {
    bool is_signed = numeric == FORMAT_SNORM || numeric == FORMAT_SSCALED || numeric == FORMAT_SINT;
    ir_value bits = ir_op3(p, is_signed ? IR_SBFE : IR_UBFE, word, start, width);
    if (numeric == FORMAT_UINT || numeric == FORMAT_SINT)
        return bits;
    if (numeric == FORMAT_FLOAT) {
        ir_value half = ir_op2(p, IR_SHL, bits, small_float_shift(p, width));
        return ir_select(p, ir_opk(p, IR_EQ, width, 32), bits, widen_half(p, half));
    }
    ir_value number = ir_op1(p, is_signed ? IR_S_TO_F32 : IR_U_TO_F32, bits);
    if (numeric == FORMAT_USCALED || numeric == FORMAT_SSCALED)
        return number;
    ir_value one = is_signed ? signed_maximum(p, width) : low_mask(p, width);
    number = ir_op2(p, IR_FDIV, number, ir_op1(p, IR_U_TO_F32, one));
    return is_signed ? ir_op2(p, IR_FMAX, number, ir_f32(p, -1.0F)) : number;
}

static ir_value float_to_bits(ir_program *p, ir_value value, ir_value width) {
    if (ir_equals(p, width, 32))
        return value;
    ir_value half = narrow_to_half(p, value);
    if (ir_equals(p, width, 16))
        return half;
    ir_value small = ir_op2(p, IR_SHR, truncate_to_small(p, value), small_float_shift(p, width));
    return ir_select(p, ir_opk(p, IR_EQ, width, 32), value,
                     ir_select(p, ir_opk(p, IR_EQ, width, 16), half, small));
}

static ir_value clamp_integer(ir_program *p, ir_value value, ir_value width, bool is_signed) {
    if (ir_equals(p, width, 32))
        return value;
    if (!is_signed)
        return ir_op2(p, IR_UMIN, value, low_mask(p, width));
    ir_value most = signed_maximum(p, width);
    return ir_op2(p, IR_SMAX, ir_op2(p, IR_SMIN, value, most), ir_not(p, most));
}

/* Values out of range are clamped, and NaN becomes zero. */
static ir_value to_bits(ir_program *p, format_numeric numeric, ir_value value, ir_value width) {
    bool is_signed = numeric == FORMAT_SNORM || numeric == FORMAT_SSCALED || numeric == FORMAT_SINT;
    if (numeric == FORMAT_FLOAT)
        return float_to_bits(p, value, width);
    if (numeric == FORMAT_UINT || numeric == FORMAT_SINT)
        return clamp_integer(p, value, width, is_signed);
    ir_value zero = ir_u32(p, 0);
    ir_value most = is_signed ? signed_maximum(p, width) : low_mask(p, width);
    ir_value high = ir_op1(p, IR_U_TO_F32, most);
    ir_value low = zero;
    if (is_signed)
        low = numeric == FORMAT_SNORM ? ir_op1(p, IR_FNEG, high)
                                      : ir_op1(p, IR_S_TO_F32, ir_not(p, most));
    value = ir_select(p, ir_op1(p, IR_IS_NAN, value), zero, value);
    if (numeric == FORMAT_UNORM || numeric == FORMAT_SNORM)
        value = ir_op1(p, IR_ROUND_EVEN, ir_op2(p, IR_FMUL, value, high));
    return ir_op1(p, IR_F_TO_S32, ir_op2(p, IR_FMIN, ir_op2(p, IR_FMAX, value, low), high));
}

void format_unpack(ir_program *p, format f, const ir_value *words, ir_value *channels) {
    for (uint32_t i = 0; i < 4; i++) {
        ir_value width = channel_width(p, f, i);
        ir_value start = channel_start(p, f, i);
        ir_value word = words[0];
        for (uint32_t later = 1; later <= i; later++)
            word = ir_select(p, ir_opk(p, IR_ULT, start, later * 32), word, words[later]);
        ir_value present = ir_not(p, ir_opk(p, IR_EQ, width, 0));
        channels[i] = ir_u32(p, 0);
        for (format_numeric numeric = 0; numeric < FORMAT_NUMERIC_COUNT; numeric++) {
            ir_value applies = ir_and(p, present, ir_opk(p, IR_EQ, f.numeric, numeric));
            if (!ir_equals(p, applies, 0))
                channels[i] = ir_select(
                    p, applies, from_bits(p, numeric, word, ir_opk(p, IR_AND, start, 31), width),
                    channels[i]);
        }
    }
}

void format_pack(ir_program *p, format f, const ir_value *channels, ir_value *words) {
    ir_value zero = ir_u32(p, 0);
    for (uint32_t i = 0; i < 4; i++) {
        ir_value width = channel_width(p, f, i);
        ir_value start = channel_start(p, f, i);
        ir_value bits = words[i] = zero;
        for (format_numeric numeric = 0; numeric < FORMAT_NUMERIC_COUNT; numeric++) {
            ir_value applies = ir_opk(p, IR_EQ, f.numeric, numeric);
            if (!ir_equals(p, applies, 0))
                bits = ir_select(p, applies, to_bits(p, numeric, channels[i], width), bits);
        }
        bits = ir_op2(p, IR_SHL, ir_and(p, bits, low_mask(p, width)), start);
        for (uint32_t word = 0; word <= i; word++) {
            ir_value here = ir_opk(p, IR_EQ, ir_opk(p, IR_SHR, start, 5), word);
            words[word] = ir_or(p, words[word], ir_select(p, here, bits, zero));
        }
    }
}

ir_value format_select(ir_program *p, ir_value selectors, uint32_t component,
                       const ir_value *channels, ir_value is_integer) {
    ir_value selector = ir_bits(p, selectors, component * 3, 3);
    ir_value one = pick(p, is_integer, 1, ir_f32(p, 1.0F));
    ir_value value = ir_select(p, ir_opk(p, IR_EQ, selector, SELECT_ONE), one, ir_u32(p, 0));
    for (uint32_t i = 0; i < 4; i++)
        value = ir_select(p, ir_opk(p, IR_EQ, selector, SELECT_X + i), channels[i], value);
    return value;
}

/* The first component that selects the channel is the one stored in it. */
ir_value format_unselect(ir_program *p, ir_value selectors, uint32_t channel,
                         const ir_value *components, uint32_t count) {
    ir_value value = ir_u32(p, 0);
    for (uint32_t i = count; i--;) {
        ir_value selects = ir_opk(p, IR_EQ, ir_bits(p, selectors, i * 3, 3), SELECT_X + channel);
        value = ir_select(p, selects, components[i], value);
    }
    return value;
}

static ir_value by_numeric(ir_program *p, ir_value numeric, ir_value real, ir_value natural,
                           ir_value integer) {
    return ir_select(p, ir_opk(p, IR_EQ, numeric, AGATE_NUMERIC_FLOAT), real,
                     ir_select(p, ir_opk(p, IR_EQ, numeric, AGATE_NUMERIC_UINT), natural, integer));
}

ir_value format_narrow(ir_program *p, ir_value numeric, ir_value component) {
    ir_value width = ir_u32(p, 16);
    return by_numeric(p, numeric, float_to_bits(p, component, width),
                      clamp_integer(p, component, width, false),
                      ir_bits(p, clamp_integer(p, component, width, true), 0, 16));
}

ir_value format_widen(ir_program *p, ir_value numeric, ir_value half) {
    return by_numeric(p, numeric, widen_half(p, half), half, ir_signed_bits(p, half, 0, 16));
}
