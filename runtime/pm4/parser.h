/* A resumable PM4 parser: the state of one queue, and the handlers of its packets. */
#ifndef AGATE_PM4_PARSER_H
#define AGATE_PM4_PARSER_H

#include "agate/agate.h"
#include "agate/pm4.h"
#include "runtime/draw/results.h"
#include "runtime/state/registers.h"

enum {
    PARSER_MAX_DEPTH = 8,
    PARSER_WINDOW_DWORDS = 0x4001, /* The longest packet. */
    PARSER_MAX_MARKERS = 16,
};

typedef struct packet {
    uint64_t address;
    uint32_t header;
    uint32_t dwords; /* Of the body. */
    const uint32_t *body;
} packet;

typedef struct parser {
    agate_device *device;
    draw_context *context;
    agate_queue_kind kind;
    bool scouting; /* See scout.h. */
    results_callback *on_interrupt;
    void *interrupt_context;

    /* What is left of each buffer that has been called, innermost last. */
    agate_command_buffer stack[PARSER_MAX_DEPTH];
    uint32_t depth;
    /* Set by a packet whose condition is unmet. That packet runs again on resuming. */
    bool blocked;
    char blocked_on[160];

    /* Packets fetched ahead, as the hardware's prefetch parser does. */
    uint64_t window_address;
    uint32_t window_dwords;
    uint32_t window[PARSER_WINDOW_DWORDS];

    bool skip_predicated;
    bool predicate_sum; /* Over the queries of a continued SET_PREDICATION. */
    uint64_t draw_arguments;
    uint64_t dispatch_arguments;
    uint64_t index_base;
    uint32_t index_capacity;

    char markers[256]; /* The open markers, joined by " / ". */
    uint16_t marker_starts[PARSER_MAX_MARKERS];
    uint32_t marker_count;

    /* From the last packet that was begun to the end of its buffer, unless the journal has it. */
    agate_command_buffer attempted;
    struct work origin; /* The packet being run. */
    registers regs;
} parser;

void parser_init(parser *self, draw_context *context, agate_queue_kind kind);

/* Runs at most `limit` packets. It stops early when `depth` reaches zero or `blocked` is set. */
bool parser_run(parser *self, uint32_t limit);

/* Enters a buffer. With `chain` it replaces the current one, else that goes on afterwards. */
bool parser_enter(parser *self, agate_command_buffer buffer, bool chain);

/* The 48-bit address in body words `index` and `index + 1`. */
static inline uint64_t packet_address(const packet *p, uint32_t index) {
    return p->body[index] | (uint64_t)(p->body[index + 1] & 0xFFFF) << 32;
}

static inline uint64_t packet_u64(const packet *p, uint32_t index) {
    return p->body[index] | (uint64_t)p->body[index + 1] << 32;
}

typedef bool packet_handler(parser *self, const packet *p);

#define PM4_HANDLER(name, opcode, least) packet_handler run_##name;
PM4_PACKETS(PM4_HANDLER)
#undef PM4_HANDLER

/* Takes the next packet off the innermost buffer, which is not empty, without running it. */
bool parser_take_packet(parser *self, packet *p);
packet_handler *parser_handler(const packet *p);

/* access_read, but a scout takes the bytes as they are, without waiting for their writer. */
bool parser_read(parser *self, uint64_t address, void *bytes, size_t size);

/* A register given by absolute dword address, as WRITE_DATA, COPY_DATA and WAIT_REG_MEM do. */
bool parser_register(parser *self, uint32_t dword_address, uint32_t *reg);

/* Opens or closes a marker, if the words are one. */
void parser_note_marker(parser *self, const uint32_t *words, uint32_t count);

void parser_trace(const parser *self, const packet *p);

#endif
