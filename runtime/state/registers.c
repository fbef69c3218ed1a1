#include "runtime/state/registers.h"

#include <stdio.h>

typedef struct register_row {
    const char *name;
    uint16_t first;
    uint8_t copies;
    uint8_t stride;
    uint32_t reset;
    uint32_t groups;
} register_row;

/* The table's short names for the groups. */
enum {
    NONE = GROUP_NONE,
    TARGETS = GROUP_TARGETS,
    PIXEL_SHADER = GROUP_PIXEL_SHADER,
    VERTEX_SHADER = GROUP_VERTEX_SHADER,
    COMPUTE_SHADER = GROUP_COMPUTE_SHADER,
    BLEND = GROUP_BLEND,
    DEPTH_STENCIL = GROUP_DEPTH_STENCIL,
    RASTER = GROUP_RASTER,
    VIEWPORT = GROUP_VIEWPORT,
};

static const register_row rows[] = {
#define REGISTER(name, address, copies, stride, reset, groups) \
    {#name, REG_##name, copies, stride, reset, groups},
#define FIELD(reg, name, low, bits)
#include "agate/registers.def"
};

static const register_row *const rows_end = rows + sizeof rows / sizeof *rows;

static const struct {
    const char *name;
    uint32_t dword_address;
    uint32_t first;
    uint32_t end;
} banks[] = {
    {"sh", 0x2C00, REG_BANK_SH, REG_BANK_CONTEXT},
    {"context", 0xA000, REG_BANK_CONTEXT, REG_BANK_UCONFIG},
    {"uconfig", 0xC000, REG_BANK_UCONFIG, REG_COUNT},
};

/* Titles leave much state unwritten, and count on the defaults of the console's graphics library.
 * These are the ones that have an effect and differ from the values after CLEAR_STATE. */
static void set_console_defaults(registers *regs) {
    const uint32_t one = 0x3F800000;
    REG(regs, CB_COLOR_CONTROL) = 0xCC0010;
    REG(regs, PA_CL_CLIP_CNTL) = 0;
    REG(regs, PA_SU_SC_MODE_CNTL) = 0x240;
    REG(regs, PA_CL_VTE_CNTL) = 0x43F;
    REG(regs, PA_SU_POINT_SIZE) = 0x80008;
    REG(regs, PA_SU_POINT_MINMAX) = 0xFFFF0000;
    REG(regs, PA_SU_LINE_CNTL) = 8;
    REG(regs, PA_SC_MODE_CNTL_0) = 2;
    REG(regs, PA_SU_VTX_CNTL) = 0x2D;
    REG(regs, PA_SU_POLY_OFFSET_DB_FMT_CNTL) = 0x1E9;
    REG(regs, DB_ALPHA_TO_MASK) = 0xAA00;
    REG(regs, VGT_MULTI_PRIM_IB_RESET_INDX) = UINT32_MAX;
    REG(regs, VGT_GS_OUT_PRIM_TYPE) = 2;
    REG(regs, VGT_GS_MAX_VERT_OUT) = 0x400;
    for (uint32_t target = 0; target < 8; target++) {
        regs->values[REG_CB_BLEND0_CONTROL + target] = 0x20010001;
        regs->values[REG_CB_COLOR0_ATTRIB3 + target] = 0x8C6C000;
    }
    for (uint32_t viewport = 0; viewport < 16; viewport++) {
        uint32_t *values = regs->values + viewport * REG_VIEWPORT_STRIDE;
        values[REG_PA_CL_VPORT_XSCALE] = values[REG_PA_CL_VPORT_YSCALE] = one;
        values[REG_PA_CL_VPORT_ZSCALE] = one;
    }
}

void registers_init(registers *regs) {
    memset(regs, 0, sizeof *regs);
    for (const register_row *row = rows; row < rows_end; row++)
        for (uint32_t copy = 0; copy < row->copies; copy++)
            regs->groups[row->first + copy * row->stride] = (uint8_t)row->groups;
    registers_clear_context(regs);
    set_console_defaults(regs);
    REG(regs, VGT_NUM_INSTANCES) = 1;
}

void registers_clear_context(registers *regs) {
    memset(regs->values + REG_BANK_CONTEXT, 0,
           (REG_BANK_UCONFIG - REG_BANK_CONTEXT) * sizeof *regs->values);
    for (const register_row *row = rows; row < rows_end; row++)
        for (uint32_t copy = 0; row->reset && copy < row->copies; copy++)
            regs->values[row->first + copy * row->stride] = row->reset;
    regs->dirty = GROUP_ALL;
}

bool registers_find(uint32_t dword_address, uint32_t *reg) {
    for (size_t i = 0; i < sizeof banks / sizeof *banks; i++) {
        uint32_t offset = dword_address - banks[i].dword_address;
        if (offset < banks[i].end - banks[i].first) {
            *reg = banks[i].first + offset;
            return true;
        }
    }
    return false;
}

void registers_name(uint32_t reg, char *text, size_t size) {
    for (const register_row *row = rows; row < rows_end; row++) {
        for (uint32_t copy = 0; copy < row->copies; copy++) {
            if (row->first + copy * row->stride == reg) {
                snprintf(text, size, row->copies > 1 ? "%s[%u]" : "%s", row->name, copy);
                return;
            }
        }
    }
    size_t bank = (reg >= REG_BANK_CONTEXT) + (reg >= REG_BANK_UCONFIG);
    snprintf(text, size, "%s 0x%X", banks[bank].name, reg - banks[bank].first);
}
