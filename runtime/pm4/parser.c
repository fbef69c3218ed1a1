/* Fetches packets and hands each to its handler. */
#include "runtime/pm4/parser.h"

#include "runtime/draw/access.h"
#include "runtime/memory/memory.h"
#include "runtime/record/journal.h"

enum {
    FETCH_DWORDS = 1024
};

static const struct packet_row {
    const char *name;
    packet_handler *run;
    uint32_t least_dwords;
} packet_rows[256] = {
#define PM4_ROW(name, opcode, least) [opcode] = {#name, run_##name, least},
    PM4_PACKETS(PM4_ROW)
#undef PM4_ROW
};

void parser_init(parser *self, draw_context *context, agate_queue_kind kind) {
    memset(self, 0, offsetof(parser, regs));
    self->device = context->device;
    self->context = context;
    self->kind = kind;
    self->origin.markers = self->markers;
    registers_init(&self->regs);
}

bool parser_enter(parser *self, agate_command_buffer buffer, bool chain) {
    if (chain)
        self->depth--;
    if (self->depth == PARSER_MAX_DEPTH)
        return device_fail(self->device, AGATE_GUEST_FAULT,
                           "command buffers nest more than %d deep", PARSER_MAX_DEPTH);
    self->stack[self->depth++] = buffer;
    self->window_dwords = 0;
    return true;
}

bool parser_read(parser *self, uint64_t address, void *bytes, size_t size) {
    return self->scouting ? memory_read_now(self->device, address, bytes, size)
                          : access_read(self->context, address, bytes, size);
}

static bool move_window(parser *self, const agate_command_buffer *buffer, uint32_t dwords) {
    uint32_t ahead = buffer->dwords < FETCH_DWORDS ? buffer->dwords : FETCH_DWORDS;
    uint32_t count = dwords > ahead ? dwords : ahead;
    self->window_dwords = 0;
    if (!parser_read(self, buffer->address, self->window, count * sizeof(uint32_t)))
        return false;
    self->window_address = buffer->address;
    self->window_dwords = count;
    return true;
}

/* The first `dwords` of the buffer, or NULL on failure. */
static inline const uint32_t *fetch(parser *self, const agate_command_buffer *buffer,
                                    uint32_t dwords) {
    uint64_t offset = (buffer->address - self->window_address) / 4;
    if (offset + dwords <= self->window_dwords)
        return self->window + offset;
    return move_window(self, buffer, dwords) ? self->window : NULL;
}

__attribute__((always_inline)) static inline bool
take_packet(parser *self, agate_command_buffer *buffer, packet *p) {
    self->origin.packet = "packet";
    self->origin.packet_address = buffer->address;
    const uint32_t *words = fetch(self, buffer, 1);
    if (!words)
        return false;
    /* Type 2 is a filler of one word. */
    uint32_t header = words[0] >> 30 == 2 ? PM4_FILLER : words[0];
    if (header >> 30 != 3)
        return device_fail(self->device, AGATE_GUEST_FAULT, "header 0x%08X is of type %u, not 3",
                           header, header >> 30);
    const struct packet_row *row = &packet_rows[pm4_opcode(header)];
    if (!row->run)
        return device_fail(self->device, AGATE_GUEST_FAULT,
                           "unknown PM4 opcode 0x%02X (header 0x%08X)", pm4_opcode(header), header);
    self->origin.packet = row->name;
    uint32_t dwords = pm4_body_dwords(header);
    if (dwords >= buffer->dwords)
        return device_fail(self->device, AGATE_GUEST_FAULT,
                           "it has %u words, and its buffer ends after %u", dwords + 1,
                           buffer->dwords);
    if (dwords < row->least_dwords)
        return device_fail(self->device, AGATE_GUEST_FAULT, "it has %u words and needs %u",
                           dwords + 1, row->least_dwords + 1);
    if (!(words = fetch(self, buffer, dwords + 1)))
        return false;
    *p = (packet){buffer->address, header, dwords, words + 1};
    buffer->address += (dwords + 1) * sizeof(uint32_t);
    buffer->dwords -= dwords + 1;
    return true;
}

bool parser_take_packet(parser *self, packet *p) {
    return take_packet(self, &self->stack[self->depth - 1], p);
}

packet_handler *parser_handler(const packet *p) {
    return packet_rows[pm4_opcode(p->header)].run;
}

static bool run_packet(parser *self) {
    agate_command_buffer *buffer = &self->stack[self->depth - 1];
    const agate_command_buffer start = self->attempted = *buffer;
    self->origin.shader_count = 0;
    packet p = {0};
    if (!take_packet(self, buffer, &p))
        return false;
    if (self->device->options.trace && !self->blocked)
        parser_trace(self, &p);
    self->blocked = false;
    if ((p.header & PM4_PREDICATED) && self->skip_predicated)
        return true;
    bool ran = packet_rows[pm4_opcode(p.header)].run(self, &p);
    journal_note(self, &p);
    if (!ran)
        return false;
    if (self->blocked) {
        *buffer = start;
        self->window_dwords = 0;
    } else {
        self->context->stats.packets++;
    }
    return true;
}

bool parser_run(parser *self, uint32_t limit) {
    while (self->depth && limit--) {
        if (!self->stack[self->depth - 1].dwords) {
            self->depth--;
            continue;
        }
        if (!run_packet(self) || device_failed(self->device))
            return false;
        if (self->blocked)
            break;
    }
    return true;
}
