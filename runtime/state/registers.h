/* A queue's registers: one plain array, and a record of which decoded state is stale. */
#ifndef AGATE_STATE_REGISTERS_H
#define AGATE_STATE_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "agate/registers.h"

enum register_group {
    GROUP_NONE = 0,
    GROUP_TARGETS = 1 << 0,
    GROUP_PIXEL_SHADER = 1 << 1,
    GROUP_VERTEX_SHADER = 1 << 2,
    GROUP_COMPUTE_SHADER = 1 << 3,
    GROUP_BLEND = 1 << 4,
    GROUP_DEPTH_STENCIL = 1 << 5,
    GROUP_RASTER = 1 << 6,
    GROUP_VIEWPORT = 1 << 7,
    GROUP_ALL = 0xFF,
};

typedef struct registers {
    uint32_t dirty; /* register_group bits; whoever decodes a group clears its bit. */
    uint32_t values[REG_COUNT];
    uint8_t groups[REG_COUNT];
} registers;

void registers_init(registers *regs);

/* CLEAR_STATE: the context bank goes back to its reset values. */
void registers_clear_context(registers *regs);

/* The number of the register at an absolute dword address, as WRITE_DATA and COPY_DATA give it.
 * False if it lies in no bank. */
bool registers_find(uint32_t dword_address, uint32_t *reg);

/* Writes "CB_COLOR0_INFO[2]", or the bank and offset of a register that is not in the table. */
void registers_name(uint32_t reg, char *text, size_t size);

static inline void registers_set(registers *regs, uint32_t reg, uint32_t value) {
    if (regs->values[reg] != value) {
        regs->values[reg] = value;
        regs->dirty |= regs->groups[reg];
    }
}

static inline float registers_float(const registers *regs, uint32_t reg) {
    float value;
    memcpy(&value, &regs->values[reg], sizeof value);
    return value;
}

/* An address kept in units of 256 bytes, with bits 47:40 in a second register. */
static inline uint64_t registers_address(const registers *regs, uint32_t low, uint32_t high) {
    return (uint64_t)regs->values[low] << 8 | (uint64_t)(regs->values[high] & 0xFF) << 40;
}

#define REG(regs, name) ((regs)->values[REG_##name])
#define REG_FIELD(regs, name, field) field_get(REG(regs, name), name##__##field)

#endif
