/* What a queue keeps from one packet to the next. A capture holds it as packets that restore it, so
 * the file does not depend on how any release lays it out. */
#ifndef AGATE_RECORD_QUEUE_STATE_H
#define AGATE_RECORD_QUEUE_STATE_H

#include "capture/capture.h"
#include "runtime/pm4/parser.h"

struct queue_state {
    uint64_t draw_arguments;
    uint64_t dispatch_arguments;
    uint64_t index_base;
    uint32_t index_capacity;
    char markers[sizeof((parser *)0)->markers];
    uint16_t marker_starts[PARSER_MAX_MARKERS];
    uint32_t marker_count;
    uint32_t registers[REG_COUNT];
};

void queue_state_take(const parser *self, struct queue_state *state);
void queue_state_write(const struct queue_state *state, uint32_t queue, capture_writer *writer);

/* The global data share, which all queues have in common, by way of queue 0. It waits. */
void queue_state_write_gds(draw_context *context, capture_writer *writer);

#endif
