/* Register names and fields, for programs that write or read PM4. */
#ifndef AGATE_REGISTERS_H
#define AGATE_REGISTERS_H

#include <stdint.h>

/* A register's number is its bank's plus the offset that a SET_*_REG packet carries. */
enum {
    REG_BANK_SH = 0,
    REG_BANK_CONTEXT = 0x400,
    REG_BANK_UCONFIG = 0x800,
    REG_COUNT = 0x4800,
};

/* The number of the register at a byte address inside one of the three banks. */
#define REG_FROM_ADDRESS(address)                                          \
    ((address) >= 0x30000   ? REG_BANK_UCONFIG + ((address) - 0x30000) / 4 \
     : (address) >= 0x28000 ? REG_BANK_CONTEXT + ((address) - 0x28000) / 4 \
                            : REG_BANK_SH + ((address) - 0xB000) / 4)

/* REG_CB_COLOR0_INFO is a number; CB_COLOR0_INFO__FORMAT is a field. */
enum {
#define REGISTER(name, address, copies, stride, reset, groups) \
    REG_##name = REG_FROM_ADDRESS(address),
#define FIELD(reg, name, low, bits) reg##__##name = (low) | (bits) << 8,
#include "agate/registers.def"
};

/* Dwords between the copies of a repeated register. */
enum {
    REG_COLOR_STRIDE = 15, /* CB_COLOR0_BASE to _DCC_BASE. The _EXT and ATTRIB2/3 ones have 1. */
    REG_VIEWPORT_STRIDE = 6,
    REG_SCISSOR_STRIDE = 2,
    REG_STREAM_OUT_STRIDE = 4,
};

static inline uint32_t field_get(uint32_t value, uint32_t field) {
    return value >> (field & 0xFF) & (UINT32_MAX >> (32 - (field >> 8)));
}

static inline uint32_t field_make(uint32_t field, uint32_t value) {
    return (value & (UINT32_MAX >> (32 - (field >> 8)))) << (field & 0xFF);
}

/* VGT_PRIMITIVE_TYPE. */
enum {
    PRIM_NONE = 0,
    PRIM_POINT_LIST = 1,
    PRIM_LINE_LIST = 2,
    PRIM_LINE_STRIP = 3,
    PRIM_TRIANGLE_LIST = 4,
    PRIM_TRIANGLE_FAN = 5,
    PRIM_TRIANGLE_STRIP = 6,
    PRIM_RECTANGLE_2D = 7, /* The console's number for a rectangle list. */
    PRIM_PATCH = 9,
    PRIM_LINE_LIST_ADJACENCY = 10,
    PRIM_LINE_STRIP_ADJACENCY = 11,
    PRIM_TRIANGLE_LIST_ADJACENCY = 12,
    PRIM_TRIANGLE_STRIP_ADJACENCY = 13,
    PRIM_RECTANGLE_LIST = 17,
    PRIM_LINE_LOOP = 18,
    PRIM_QUAD_LIST = 19,
    PRIM_QUAD_STRIP = 20,
    PRIM_POLYGON = 21,
};

/* CB_COLOR_CONTROL.MODE. */
enum {
    CB_MODE_DISABLE = 0,
    CB_MODE_NORMAL = 1,
    CB_MODE_ELIMINATE_FAST_CLEAR = 2,
    CB_MODE_RESOLVE = 3,
    CB_MODE_DECOMPRESS = 4,
    CB_MODE_FMASK_DECOMPRESS = 5,
    CB_MODE_DCC_DECOMPRESS = 6,
};

#endif
