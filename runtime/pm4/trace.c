/* One log line for each packet, and one for each register that it sets. */
#include <inttypes.h>
#include <stdio.h>

#include "runtime/core/device.h"
#include "runtime/pm4/parser.h"

enum {
    SHOWN_WORDS = 14
};

static uint32_t bank_written(uint32_t opcode) {
    switch (opcode) {
    case PM4_SET_SH_REG:
    case PM4_SET_SH_REG_INDEX: return REG_BANK_SH;
    case PM4_SET_CONTEXT_REG:
    case PM4_SET_CONTEXT_REG_INDEX: return REG_BANK_CONTEXT;
    case PM4_SET_UCONFIG_REG:
    case PM4_SET_UCONFIG_REG_INDEX: return REG_BANK_UCONFIG;
    default: return REG_COUNT;
    }
}

void parser_trace(const parser *self, const packet *p) {
    agate_device *device = self->device;
    uint32_t bank = bank_written(pm4_opcode(p->header));
    char text[SHOWN_WORDS * 9 + 1] = "";
    for (size_t i = 0; bank == REG_COUNT && i < p->dwords && i < SHOWN_WORDS; i++)
        snprintf(text + i * 9, 10, " %08X", p->body[i]);
    bool skipped = (p->header & PM4_PREDICATED) && self->skip_predicated;
    device_log(device, AGATE_LOG_TRACE, "%012" PRIX64 " %s%s%s", p->address, self->origin.packet,
               text, skipped ? " (predicated away)" : "");
    for (uint32_t i = 1; bank != REG_COUNT && i < p->dwords; i++) {
        registers_name(bank + (p->body[0] & 0xFFFF) + i - 1, text, sizeof text);
        device_log(device, AGATE_LOG_TRACE, "    %s = %08X", text, p->body[i]);
    }
}
