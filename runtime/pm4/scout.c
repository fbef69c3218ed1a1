#include "runtime/pm4/scout.h"

#include <stdlib.h>

#include "runtime/core/array.h"
#include "runtime/draw/forecast.h"

enum {
    MOST_PACKETS = 1 << 16
};

/* Conditions count as met, and writes to memory as not made. False where the trail ends. */
static bool follow(parser *self, forecast *ahead, const packet *p) {
    switch (pm4_opcode(p->header)) {
    case PM4_SET_SH_REG:
    case PM4_SET_SH_REG_INDEX:
    case PM4_SET_CONTEXT_REG:
    case PM4_SET_CONTEXT_REG_INDEX:
    case PM4_SET_UCONFIG_REG:
    case PM4_SET_UCONFIG_REG_INDEX:
    case PM4_LOAD_SH_REG_INDEX:
    case PM4_LOAD_CONTEXT_REG_INDEX:
    case PM4_LOAD_UCONFIG_REG_INDEX:
    case PM4_CONTEXT_REG_RMW:
    case PM4_CLEAR_STATE:
    case PM4_INDIRECT_BUFFER: return parser_handler(p)(self, p);
    case PM4_DRAW_INDEX_AUTO:
    case PM4_DRAW_INDEX_2:
    case PM4_DRAW_INDEX_OFFSET_2:
    case PM4_DRAW_INDIRECT:
    case PM4_DRAW_INDEX_INDIRECT:
    case PM4_DRAW_INDIRECT_MULTI:
    case PM4_DRAW_INDEX_INDIRECT_MULTI:
        return self->kind == AGATE_QUEUE_GRAPHICS &&
               forecast_draw(ahead, &self->regs, &self->origin);
    case PM4_DISPATCH_DIRECT:
        registers_set(&self->regs, REG_COMPUTE_DISPATCH_INITIATOR, p->body[3]);
        return forecast_dispatch(ahead, &self->regs, &self->origin, p->body);
    case PM4_DISPATCH_INDIRECT:
        /* Its counts may be yet to be written, and seldom matter to the module. */
        registers_set(&self->regs, REG_COMPUTE_DISPATCH_INITIATOR, p->body[p->dwords > 2 ? 2 : 1]);
        return forecast_dispatch(ahead, &self->regs, &self->origin, (uint32_t[]){1, 1, 1});
    case PM4_REWIND: return p->body[0] >> 31;
    default: return true;
    }
}

static uint32_t walk(parser *self, forecast *ahead, const agate_command_buffer *later,
                     size_t later_count) {
    uint32_t seen = 0;
    for (size_t entered = 0; seen < MOST_PACKETS && (self->depth || entered < later_count);) {
        packet p;
        if (!self->depth)
            parser_enter(self, later[entered++], false);
        else if (!self->stack[self->depth - 1].dwords)
            self->depth--;
        else if (parser_take_packet(self, &p) && follow(self, ahead, &p))
            seen++;
        else
            break;
    }
    return seen;
}

uint32_t scout_run(const parser *from, const agate_command_buffer *later, size_t later_count) {
    device_speculate(true);
    parser *self = device_calloc(from->device, 1, sizeof *self);
    forecast *ahead = self ? forecast_create(from->context) : NULL;
    uint32_t seen = 0;
    if (ahead) {
        self->device = from->device;
        self->context = from->context;
        self->kind = from->kind;
        self->scouting = true;
        memcpy(self->stack, from->stack, sizeof self->stack);
        self->depth = from->depth;
        /* A draw with a pre-pass has several pipelines, so the scout starts with that packet. */
        self->stack[self->depth - 1] = from->attempted;
        self->regs = from->regs;
        self->regs.dirty = GROUP_ALL;
        seen = walk(self, ahead, later, later_count);
    }
    forecast_destroy(ahead);
    free(self);
    device_speculate(false);
    return seen;
}
