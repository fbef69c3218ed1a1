/* Packets that move data, and the events that write results. */
#include "runtime/draw/access.h"
#include "runtime/pm4/parser.h"

/* Sources and destinations of WRITE_DATA and COPY_DATA. */
enum {
    SELECT_REGISTER = 0,
    SELECT_MEMORY_SYNC = 1,
    SELECT_L2 = 2,
    SELECT_GDS = 3,
    SELECT_MEMORY = 5,    /* As a destination. */
    SELECT_IMMEDIATE = 5, /* As a source. */
    SELECT_CLOCK = 9,
};

enum {
    DMA_GDS = 1,
    DMA_DATA_OR_NOWHERE = 2
};

enum {
    EVENT_SAMPLE_STREAMOUTSTATS1 = 1,
    EVENT_SAMPLE_STREAMOUTSTATS3 = 3,
    EVENT_ZPASS_DONE = 21,
    EVENT_SAMPLE_PIPELINESTAT = 30,
    EVENT_SO_VGTSTREAMOUT_FLUSH = 31,
    EVENT_SAMPLE_STREAMOUTSTATS = 32,
    EVENT_PIXEL_PIPE_STAT_DUMP = 57,
};

enum {
    RELEASE_NOTHING,
    RELEASE_32,
    RELEASE_64,
    RELEASE_CLOCK,
    RELEASE_SYSTEM_CLOCK,
    RELEASE_GDS
};

static bool selects_memory(uint32_t select) {
    return select == SELECT_MEMORY_SYNC || select == SELECT_L2 || select == SELECT_MEMORY;
}

static bool store(parser *self, uint32_t select, uint64_t address, const uint32_t *words,
                  uint32_t count) {
    if (selects_memory(select) || select == SELECT_GDS)
        return access_write(self->context, (access_place){address & ~3ull, select == SELECT_GDS},
                            words, count * sizeof *words);
    if (select != SELECT_REGISTER)
        return device_fail(self->device, AGATE_GUEST_FAULT, "destination %u is not supported",
                           select);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t reg;
        if (!parser_register(self, (uint32_t)address + i, &reg))
            return false;
        registers_set(&self->regs, reg, words[i]);
    }
    return true;
}

bool run_WRITE_DATA(parser *self, const packet *p) {
    uint32_t count = p->dwords - 3;
    bool one_address = p->body[0] >> 16 & 1;
    uint32_t first = one_address && count ? count - 1 : 0;
    return store(self, p->body[0] >> 8 & 0xF, packet_address(p, 1), p->body + 3 + first,
                 count - first);
}

bool run_COPY_DATA(parser *self, const packet *p) {
    uint32_t source = p->body[0] & 0xF;
    uint32_t destination = p->body[0] >> 8 & 0xF;
    uint32_t count = 1 + (p->body[0] >> 16 & 1);
    uint32_t size = count * sizeof(uint32_t);
    access_place from = {packet_address(p, 1) & ~3ull, source == SELECT_GDS};
    access_place to = {packet_address(p, 3), destination == SELECT_GDS};
    bool from_memory = source == SELECT_MEMORY_SYNC || source == SELECT_L2;
    uint32_t words[2] = {p->body[1], p->body[2]};

    if ((from_memory || from.gds) && (selects_memory(destination) || to.gds))
        return access_copy(self->context, to, from, size);
    if (source == SELECT_CLOCK && selects_memory(destination))
        return results_write_clock(self->context, to.address, size);
    if (from_memory) {
        if (!access_read(self->context, from.address, words, size))
            return false;
    } else if (source == SELECT_REGISTER) {
        for (uint32_t i = 0, reg; i < count; i++) {
            if (!parser_register(self, p->body[1] + i, &reg))
                return false;
            words[i] = self->regs.values[reg];
        }
    } else if (source != SELECT_IMMEDIATE) {
        return device_fail(self->device, AGATE_GUEST_FAULT,
                           "source %u with destination %u is not supported", source, destination);
    }
    return store(self, destination, to.address, words, count);
}

bool run_DMA_DATA(parser *self, const packet *p) {
    uint32_t source = p->body[0] >> 29 & 3;
    uint32_t destination = p->body[0] >> 20 & 3;
    uint32_t size = p->body[5] & 0x3FFFFFF;
    /* A prefetch, or a wait for earlier transfers. */
    if (destination == DMA_DATA_OR_NOWHERE || !size)
        return true;
    access_place from = {packet_address(p, 1), source == DMA_GDS};
    access_place to = {packet_address(p, 3), destination == DMA_GDS};
    /* SAS and SAIC, DAS and DAIC: a register, and no increment. GDS is addressed with both set. */
    bool odd_source = (p->body[5] >> 26 & 5) && !from.gds && source != DMA_DATA_OR_NOWHERE;
    bool odd_destination = (p->body[5] >> 27 & 5) && !to.gds;
    if (odd_source || odd_destination)
        return device_fail(self->device, AGATE_GUEST_FAULT,
                           "a transfer with a register or a fixed address is not supported");
    if (source == DMA_DATA_OR_NOWHERE)
        return access_fill(self->context, to, p->body[1], size);
    return access_copy(self->context, to, from, size);
}

bool run_EVENT_WRITE(parser *self, const packet *p) {
    uint32_t event = p->body[0] & 0x3F;
    bool occlusion = event == EVENT_ZPASS_DONE || event == EVENT_PIXEL_PIPE_STAT_DUMP;
    bool stream = event == EVENT_SAMPLE_STREAMOUTSTATS ||
                  (event >= EVENT_SAMPLE_STREAMOUTSTATS1 && event <= EVENT_SAMPLE_STREAMOUTSTATS3);
    if (!occlusion && !stream && event != EVENT_SAMPLE_PIPELINESTAT) {
        /* The others flush or drain some part of the pipeline, or steer its counters. */
        if (event == EVENT_SO_VGTSTREAMOUT_FLUSH)
            REG(&self->regs, CP_STRMOUT_CNTL) = 1;
        return true;
    }
    if (p->dwords < 3)
        return device_fail(self->device, AGATE_GUEST_FAULT, "event %u needs an address", event);
    uint64_t address = packet_address(p, 1) & ~7ull;
    if (occlusion)
        return results_write_samples(self->context, address);
    if (stream)
        return results_write_stream(self->context, address, event & 3);
    return results_write_statistics(self->context, address);
}

static bool release_data(parser *self, const packet *p) {
    uint32_t select = p->body[1] >> 29;
    uint64_t address = packet_address(p, 2) & ~3ull;
    switch (select) {
    case RELEASE_NOTHING: return true;
    case RELEASE_32:
    case RELEASE_64:
        return results_write_value(self->context, address, packet_u64(p, 4), 4 * select);
    case RELEASE_CLOCK:
    case RELEASE_SYSTEM_CLOCK: return results_write_clock(self->context, address, 8);
    case RELEASE_GDS:
        return access_copy(self->context, (access_place){address, false},
                           (access_place){(p->body[4] & 0xFFFF) * sizeof(uint32_t), true},
                           (p->body[4] >> 16) * sizeof(uint32_t));
    default:
        return device_fail(self->device, AGATE_GUEST_FAULT, "data select %u does not exist",
                           select);
    }
}

bool run_RELEASE_MEM(parser *self, const packet *p) {
    /* 3 only asks for the write to be confirmed. From 5 on they depend on a comparison. */
    uint32_t interrupt = p->body[1] >> 24 & 7;
    if (interrupt > 4)
        return device_fail(self->device, AGATE_GUEST_FAULT, "interrupt select %u is not supported",
                           interrupt);
    if (!release_data(self, p))
        return false;
    if (interrupt == 0 || interrupt == 3 || !self->on_interrupt)
        return true;
    return results_call(self->context, self->on_interrupt, self->interrupt_context,
                        p->dwords > 6 ? p->body[6] : 0);
}

bool run_STRMOUT_BUFFER_UPDATE(parser *self, const packet *p) {
    enum {
        FROM_PACKET,
        FROM_FILLED_SIZE,
        FROM_MEMORY,
        KEEP
    };
    uint32_t buffer = p->body[0] >> 8 & 3;
    uint32_t *dwords =
        &self->regs.values[REG_VGT_STRMOUT_BUFFER_OFFSET_0 + buffer * REG_STREAM_OUT_STRIDE];
    uint32_t bytes = *dwords * 4;
    if ((p->body[0] & 1) && !store(self, SELECT_MEMORY, packet_address(p, 1), &bytes, 1))
        return false;
    uint32_t source = p->body[0] >> 1 & 3;
    if (source == FROM_MEMORY &&
        !access_read(self->context, packet_address(p, 3) & ~3ull, &bytes, sizeof bytes))
        return false;
    *dwords = source == FROM_PACKET ? p->body[3] : bytes / 4;
    return true;
}
