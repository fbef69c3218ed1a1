/* Packets that start draws and dispatches. Indirect arguments are read here, on the CPU, because
 * they land in user data, which decides what a shader's prediction finds. */
#include "runtime/draw/access.h"
#include "runtime/draw/dispatch.h"
#include "runtime/draw/draw.h"
#include "runtime/pm4/parser.h"

enum {
    BASE_INDIRECT_ARGUMENTS = 1,
    HEADER_COMPUTE = 2,
    NO_LOCATION = 0x280, /* AGC's name for "no user SGPR". */
    MAX_INDIRECT_DRAWS = 1 << 24,
};

bool run_SET_BASE(parser *self, const packet *p) {
    if ((p->body[0] & 0xF) != BASE_INDIRECT_ARGUMENTS)
        return device_fail(self->device, AGATE_GUEST_FAULT, "base %u is not supported",
                           p->body[0] & 0xF);
    *(p->header & HEADER_COMPUTE ? &self->dispatch_arguments : &self->draw_arguments) =
        packet_address(p, 1);
    return true;
}

static bool dispatch(parser *self, const uint32_t counts[3], uint32_t initiator) {
    registers_set(&self->regs, REG_COMPUTE_DISPATCH_INITIATOR, initiator);
    return dispatch_run(self->context, &self->regs, &self->origin, counts);
}

bool run_DISPATCH_DIRECT(parser *self, const packet *p) {
    return dispatch(self, p->body, p->body[3]);
}

/* A compute queue gives a whole address; a graphics queue gives an offset from SET_BASE. */
bool run_DISPATCH_INDIRECT(parser *self, const packet *p) {
    bool whole = p->dwords > 2;
    uint64_t address = whole ? packet_address(p, 0) : self->dispatch_arguments + p->body[0];
    uint32_t counts[3];
    if (!access_read(self->context, address, counts, sizeof counts))
        return false;
    return dispatch(self, counts, p->body[1 + whole]);
}

bool run_INDEX_BASE(parser *self, const packet *p) {
    self->index_base = packet_address(p, 0);
    return true;
}

bool run_INDEX_BUFFER_SIZE(parser *self, const packet *p) {
    self->index_capacity = p->body[0];
    return true;
}

bool run_INDEX_TYPE(parser *self, const packet *p) {
    registers_set(&self->regs, REG_VGT_INDEX_TYPE, p->body[0]);
    return true;
}

bool run_NUM_INSTANCES(parser *self, const packet *p) {
    registers_set(&self->regs, REG_VGT_NUM_INSTANCES, p->body[0]);
    return true;
}

static bool draw(parser *self, draw_call call) {
    if (self->kind != AGATE_QUEUE_GRAPHICS)
        return device_fail(self->device, AGATE_GUEST_FAULT, "a compute queue cannot draw");
    call.instances = REG(&self->regs, VGT_NUM_INSTANCES);
    call.origin = &self->origin;
    return draw_run(self->context, &self->regs, &call);
}

static bool draw_indexed(parser *self, uint64_t base, uint32_t capacity, uint32_t first,
                         uint32_t count) {
    static const uint8_t sizes[] = {2, 4, 1, 0};
    uint32_t size = sizes[REG_FIELD(&self->regs, VGT_INDEX_TYPE, INDEX_TYPE)];
    if (!size)
        return device_fail(self->device, AGATE_GUEST_FAULT, "VGT_INDEX_TYPE 3 does not exist");
    return draw(self, (draw_call){.count = count,
                                  .index_size = size,
                                  .indices = base + (uint64_t)first * size,
                                  .index_capacity = capacity > first ? capacity - first : 0});
}

bool run_DRAW_INDEX_AUTO(parser *self, const packet *p) {
    const registers *regs = &self->regs;
    uint32_t count = p->body[0];
    if (field_get(p->body[1], VGT_DRAW_INITIATOR__USE_OPAQUE)) {
        uint32_t filled = REG(regs, VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE);
        uint32_t offset = REG(regs, VGT_STRMOUT_DRAW_OPAQUE_OFFSET);
        uint32_t stride = 4 * REG_FIELD(regs, VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE, VERTEX_STRIDE);
        count = stride && filled > offset ? (filled - offset) / stride : 0;
    }
    return draw(self, (draw_call){.count = count});
}

bool run_DRAW_INDEX_2(parser *self, const packet *p) {
    return draw_indexed(self, packet_address(p, 1), p->body[0], 0, p->body[3]);
}

bool run_DRAW_INDEX_OFFSET_2(parser *self, const packet *p) {
    return draw_indexed(self, self->index_base, p->body[0], p->body[1], p->body[2]);
}

static void set_user_data(parser *self, uint32_t location, uint32_t value) {
    if (location && location != NO_LOCATION && location < REG_BANK_CONTEXT - REG_BANK_SH)
        registers_set(&self->regs, REG_BANK_SH + location, value);
}

/* The shader adds the base vertex and base instance itself, from the user data that the packet
 * names. */
static bool draw_indirect(parser *self, const packet *p, bool indexed, uint64_t offset) {
    uint32_t arguments[5];
    if (!access_read(self->context, self->draw_arguments + offset, arguments,
                     (4 + indexed) * sizeof *arguments))
        return false;
    registers_set(&self->regs, REG_VGT_NUM_INSTANCES, arguments[1]);
    set_user_data(self, p->body[1] & 0xFFFF, arguments[2 + indexed]);
    set_user_data(self, p->body[2] & 0xFFFF, arguments[3 + indexed]);
    if (!indexed)
        return draw(self, (draw_call){.count = arguments[0]});
    set_user_data(self, p->body[1] >> 16, arguments[2]);
    return draw_indexed(self, self->index_base, self->index_capacity, arguments[2], arguments[0]);
}

static bool draw_many(parser *self, const packet *p, bool indexed) {
    uint32_t count = p->body[4];
    bool counted = p->body[3] >> 30 & 1;
    bool numbered = p->body[3] >> 31;
    if (counted) {
        uint32_t limit;
        if (!access_read(self->context, packet_address(p, 5), &limit, sizeof limit))
            return false;
        count = limit < count ? limit : count;
    }
    if (count > MAX_INDIRECT_DRAWS)
        return device_fail(self->device, AGATE_GUEST_FAULT, "%u draws are over the limit of %u",
                           count, MAX_INDIRECT_DRAWS);
    for (uint32_t i = 0; i < count; i++) {
        if (numbered)
            set_user_data(self, p->body[3] & 0xFFFF, i);
        if (!draw_indirect(self, p, indexed, p->body[0] + (uint64_t)i * p->body[7]))
            return false;
    }
    return true;
}

bool run_DRAW_INDIRECT(parser *self, const packet *p) {
    return draw_indirect(self, p, false, p->body[0]);
}

bool run_DRAW_INDEX_INDIRECT(parser *self, const packet *p) {
    return draw_indirect(self, p, true, p->body[0]);
}

bool run_DRAW_INDIRECT_MULTI(parser *self, const packet *p) {
    return draw_many(self, p, false);
}

bool run_DRAW_INDEX_INDIRECT_MULTI(parser *self, const packet *p) {
    return draw_many(self, p, true);
}
