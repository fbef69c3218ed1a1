/* Descriptor fields and formats, said in IR. */
#ifndef AGATE_MEMORY_FORMAT_H
#define AGATE_MEMORY_FORMAT_H

#include "recompiler/ir/ir.h"
#include "recompiler/memory/descriptors.h"

/* The low `count` bits of a word are ones; `count` is 0 to 32. */
static inline ir_value low_mask(ir_program *p, ir_value count) {
    return ir_op3(p, IR_UBFE, ir_u32(p, UINT32_MAX), ir_u32(p, 0), count);
}

static inline ir_value descriptor_read(ir_program *p, const ir_value *words,
                                       descriptor_field field) {
    return ir_bits(p, words[field.word], field.offset, field.count);
}

void descriptor_write(ir_program *p, ir_value *words, descriptor_field field, ir_value value);

/* A T#'s width, height or (as a volume) depth in texels, `level` levels after its first. */
ir_value image_size(ir_program *p, const ir_value *words, uint32_t axis, ir_value level);

/* BOOL: what image_descriptor_is_valid says. */
ir_value image_exists(ir_program *p, const ir_value *words);

/* Any of these may be a constant. */
typedef struct format {
    ir_value widths; /* As in format_layout. */
    ir_value numeric;
    ir_value bytes;
} format;

format format_decode(ir_program *p, ir_value number);

/* Between an element's words and its four channels. */
void format_unpack(ir_program *p, format f, const ir_value *words, ir_value *channels);
void format_pack(ir_program *p, format f, const ir_value *channels, ir_value *words);

/* Between channels and the components that DST_SEL makes of them. */
ir_value format_select(ir_program *p, ir_value selectors, uint32_t component,
                       const ir_value *channels, ir_value is_integer);
ir_value format_unselect(ir_program *p, ir_value selectors, uint32_t channel,
                         const ir_value *components, uint32_t count);

/* Between a component and its 16-bit form. `numeric` is an agate_numeric. */
ir_value format_narrow(ir_program *p, ir_value numeric, ir_value component);
ir_value format_widen(ir_program *p, ir_value numeric, ir_value half);

#endif
