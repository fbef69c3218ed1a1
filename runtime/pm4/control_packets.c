/* Packets that steer the parser: calls, conditions, waits and markers. */
#include <inttypes.h>
#include <stdio.h>

#include "runtime/draw/access.h"
#include "runtime/memory/memory.h"
#include "runtime/pm4/parser.h"

enum {
    PREDICATE_CLEAR = 0,
    PREDICATE_OCCLUSION = 1,
    PREDICATE_STREAM_OUT = 2,
    PREDICATE_BOOL64 = 3,
    PREDICATE_BOOL32 = 4,
    BRANCH_DWORDS = 13,
};

static const char *const compare_names[] = {"always", "<", "<=", "==", "!=", ">=", ">"};

static bool compare(parser *self, uint32_t function, uint64_t value, uint64_t reference,
                    bool *met) {
    const bool outcomes[] = {true,
                             (value < reference),
                             value <= reference,
                             value == reference,
                             value != reference,
                             value >= reference,
                             (value > reference)};
    if (function >= sizeof outcomes)
        return device_fail(self->device, AGATE_GUEST_FAULT, "comparison %u does not exist",
                           function);
    *met = outcomes[function];
    return true;
}

static void push_marker(parser *self, const char *text, size_t size) {
    size_t used = strlen(self->markers);
    if (self->marker_count++ >= PARSER_MAX_MARKERS)
        return;
    self->marker_starts[self->marker_count - 1] = (uint16_t)used;
    snprintf(self->markers + used, sizeof self->markers - used, "%s%.*s", used ? " / " : "",
             (int)size, text);
    /* A label must be valid UTF-8, and a report must not hold terminal controls. */
    for (char *c = self->markers + used; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
}

void parser_note_marker(parser *self, const uint32_t *words, uint32_t count) {
    if (count && words[0] == PM4_PUSH_MARKER)
        push_marker(self, (const char *)(words + 1), (count - 1) * sizeof *words);
    else if (count && words[0] == PM4_POP_MARKER && self->marker_count &&
             --self->marker_count < PARSER_MAX_MARKERS)
        self->markers[self->marker_starts[self->marker_count]] = 0;
}

bool run_NOP(parser *self, const packet *p) {
    parser_note_marker(self, p->body, p->dwords);
    return true;
}

static bool enter(parser *self, const packet *p, uint32_t index) {
    agate_command_buffer buffer = {packet_address(p, index) & ~3ull, p->body[index + 2] & 0xFFFFF};
    return parser_enter(self, buffer, p->body[index + 2] >> 20 & 1);
}

/* Mode 1 has only a "then" buffer; mode 2 also has an "else". */
static bool branch(parser *self, const packet *p) {
    uint64_t value;
    bool met = false;
    if (!parser_read(self, packet_address(p, 1) & ~7ull, &value, sizeof value))
        return false;
    if (!compare(self, p->body[0] >> 8 & 7, value & packet_u64(p, 3), packet_u64(p, 5), &met))
        return false;
    if (!met && (p->body[0] & 3) != 2)
        return true;
    return enter(self, p, met ? 7 : 10);
}

bool run_INDIRECT_BUFFER(parser *self, const packet *p) {
    return p->dwords == BRANCH_DWORDS ? branch(self, p) : enter(self, p, 0);
}

bool run_COND_EXEC(parser *self, const packet *p) {
    uint32_t value;
    if (!access_read(self->context, packet_address(p, 0) & ~3ull, &value, sizeof value))
        return false;
    if (value)
        return true;
    agate_command_buffer *buffer = &self->stack[self->depth - 1];
    uint32_t skip = p->body[3] & 0x3FFF;
    if (skip > buffer->dwords)
        return device_fail(self->device, AGATE_GUEST_FAULT,
                           "it skips %u words, and its buffer has %u left", skip, buffer->dwords);
    buffer->address += skip * sizeof(uint32_t);
    buffer->dwords -= skip;
    return true;
}

/* Whether a query counted anything: samples that passed, or primitives that did not fit. */
static bool read_predicate(parser *self, uint32_t operation, uint64_t address, bool *set) {
    uint64_t words[2 * RESULTS_RENDER_BACKENDS] = {0};
    switch (operation) {
    case PREDICATE_OCCLUSION:
        if (!access_read(self->context, address, words, sizeof words))
            return false;
        *set = false;
        for (size_t i = 0; i < RESULTS_RENDER_BACKENDS; i++)
            *set |= ((words[2 * i + 1] - words[2 * i]) & ~RESULTS_VALID) != 0;
        return true;
    case PREDICATE_STREAM_OUT:
        if (!access_read(self->context, address, words, 4 * sizeof *words))
            return false;
        *set = words[2] - words[0] != words[3] - words[1];
        return true;
    case PREDICATE_BOOL64:
    case PREDICATE_BOOL32:
        if (!access_read(self->context, address, words, operation == PREDICATE_BOOL64 ? 8 : 4))
            return false;
        *set = words[0] != 0;
        return true;
    default:
        return device_fail(self->device, AGATE_GUEST_FAULT, "operation %u does not exist",
                           operation);
    }
}

bool run_SET_PREDICATION(parser *self, const packet *p) {
    uint32_t operation = p->body[0] >> 16 & 7;
    if (operation == PREDICATE_CLEAR) {
        self->skip_predicated = false;
        return true;
    }
    bool set = false;
    if (!read_predicate(self, operation, packet_address(p, 1) & ~3ull, &set))
        return false;
    bool continues = p->body[0] >> 31;
    self->predicate_sum = set || (continues && self->predicate_sum);
    /* To a stream-out predicate, "visible" means that nothing overflowed. */
    bool visible = self->predicate_sum != (operation == PREDICATE_STREAM_OUT);
    bool run_if_visible = p->body[0] >> 8 & 1;
    self->skip_predicated = visible != run_if_visible;
    return true;
}

static bool wait(parser *self, const packet *p, uint64_t reference, uint64_t mask, size_t size) {
    uint32_t function = p->body[0] & 7;
    bool in_memory = p->body[0] >> 4 & 1;
    uint64_t address = in_memory ? packet_address(p, 1) & ~3ull : p->body[1];
    uint64_t value = 0;
    if (in_memory) {
        if (!access_read(self->context, address, &value, size))
            return false;
    } else {
        uint32_t reg;
        if (!parser_register(self, p->body[1], &reg))
            return false;
        value = self->regs.values[reg];
    }
    bool met = false;
    if (!compare(self, function, value & mask, reference, &met))
        return false;
    if (met) {
        if (in_memory && !results_await(self->context, address))
            memory_new_epoch(self->device);
        return true;
    }
    self->blocked = true;
    snprintf(self->blocked_on, sizeof self->blocked_on,
             "%s 0x%" PRIx64 " to be %s 0x%" PRIx64 " under mask 0x%" PRIx64
             "; it holds 0x%" PRIx64,
             in_memory ? "the word at" : "register", address, compare_names[function], reference,
             mask, value);
    return true;
}

bool run_WAIT_REG_MEM(parser *self, const packet *p) {
    return wait(self, p, p->body[3], p->body[4], sizeof(uint32_t));
}

bool run_WAIT_REG_MEM64(parser *self, const packet *p) {
    return wait(self, p, packet_u64(p, 3), packet_u64(p, 5), sizeof(uint64_t));
}

/* Waits until someone sets the packet's own valid bit, then fetches what follows afresh. */
bool run_REWIND(parser *self, const packet *p) {
    self->window_dwords = 0;
    self->blocked = !(p->body[0] >> 31);
    memory_new_epoch(self->device);
    snprintf(self->blocked_on, sizeof self->blocked_on, "its valid bit to be set");
    return true;
}

bool run_PFP_SYNC_ME(parser *self, const packet *p) {
    (void)p;
    self->window_dwords = 0;
    return true;
}

/* Barriers come from the ranges that work uses, so cache control has nothing left to do. */
bool run_ACQUIRE_MEM(parser *self, const packet *p) {
    (void)self, (void)p;
    return true;
}
