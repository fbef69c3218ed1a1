#include "runtime/record/journal.h"

#include <stdlib.h>

#include "runtime/core/array.h"
#include "runtime/memory/memory.h"
#include "runtime/record/queue_state.h"
#include "runtime/record/recording.h"

enum {
    MAX_LEGS = 256, /* About a million packets; beyond that the oldest are forgotten. */
    MAX_LEG_STEPS = CAPTURE_MAX_RUN_PACKETS / 2,
};

struct step {
    bool is_shader; /* One of the packet before it. */
    union {
        struct {
            agate_command_buffer words;
            uint32_t header; /* Zero for all that was left of a buffer. */
        };
        struct work_shader shader;
    };
};

/* Packets that one queue ran in a row, while guest memory stood still. */
struct leg {
    uint32_t queue;
    uint64_t submit;
    uint64_t epoch;
    uint64_t batch;
    ARRAY(struct step) steps;
    struct queue_state found;
};

struct journal {
    ARRAY(parser *) queues;
    /* Oldest first. Those from `count` on are spare, and keep their steps' memory. */
    struct leg *legs[MAX_LEGS];
    size_t count;
    struct leg *open;
};

bool journal_create(agate_device *device) {
    device->journal = device_calloc(device, 1, sizeof *device->journal);
    return device->journal;
}

void journal_destroy(agate_device *device) {
    struct journal *journal = device->journal;
    if (!journal)
        return;
    for (size_t i = 0; i < MAX_LEGS && journal->legs[i]; i++) {
        free(journal->legs[i]->steps.items);
        free(journal->legs[i]);
    }
    free(journal->queues.items);
    free(journal);
    device->journal = NULL;
}

/* ---- Writing ---- */

static void write_queue(capture_writer *writer, const parser *queue) {
    capture_add(writer, &(capture_record){CAPTURE_QUEUE,
                                          .queue.compute = queue->kind == AGATE_QUEUE_COMPUTE});
}

void journal_write_queues(agate_device *device, capture_writer *writer, bool as_found) {
    const struct journal *journal = device->journal;
    for (uint32_t queue = 0; queue < journal->queues.count; queue++) {
        write_queue(writer, journal->queues.items[queue]);
        size_t i = 0;
        while (i < journal->count && journal->legs[i]->queue != queue)
            i++;
        if (as_found && i == journal->count)
            continue;
        struct queue_state now;
        queue_state_take(journal->queues.items[queue], &now);
        queue_state_write(as_found ? &journal->legs[i]->found : &now, queue, writer);
    }
    if (!as_found && journal->queues.count)
        queue_state_write_gds(journal->queues.items[0]->context, writer);
}

static void write_packet(agate_device *device, capture_writer *writer, const struct step *step) {
    capture_record record = {CAPTURE_PACKET,
                             .packet = {step->words.address, step->words.dwords, step->header}};
    uint32_t body[64];
    size_t size = min_u64(step->words.dwords - 1, COUNT_OF(body)) * sizeof *body;
    if (pm4_opcode(step->header) == PM4_NOP && size &&
        memory_peek(device, step->words.address + sizeof *body, body, size) &&
        body[0] == PM4_PUSH_MARKER) {
        record.data = body + 1;
        record.size = strnlen(record.data, size - sizeof *body);
    }
    capture_add(writer, &record);
}

static void write_shader(capture_writer *writer, const struct work_shader *shader) {
    const char *stage = agate_stage_name(shader->stage);
    capture_add(writer, &(capture_record){CAPTURE_SHADER,
                                          .shader = {shader->hash, shader->address, shader->size,
                                                     shader->wave_size},
                                          .data = stage, .size = strlen(stage)});
}

static void write_leg(agate_device *device, capture_writer *writer, const struct leg *leg) {
    for (const struct step *step = leg->steps.items; step < leg->steps.items + leg->steps.count;
         step++) {
        if (step->is_shader)
            write_shader(writer, &step->shader);
        else
            write_packet(device, writer, step);
    }
    capture_add(writer, &(capture_record){CAPTURE_RUN, .run = {leg->queue, leg->submit}});
}

void journal_write_entries(agate_device *device, capture_writer *writer) {
    for (size_t i = 0; i < device->journal->count; i++)
        write_leg(device, writer, device->journal->legs[i]);
}

bool journal_start(const agate_device *device, uint64_t *epoch, uint64_t *batch) {
    if (!device->journal || !device->journal->count)
        return false;
    *epoch = device->journal->legs[0]->epoch;
    *batch = device->journal->legs[0]->batch;
    return true;
}

/* ---- Keeping ---- */

static void forget(struct journal *journal, size_t index) {
    struct leg *spare = journal->legs[index];
    memmove(&journal->legs[index], &journal->legs[index + 1],
            (--journal->count - index) * sizeof(struct leg *));
    journal->legs[journal->count] = spare;
}

static uint32_t queue_number(parser *self) {
    struct journal *journal = self->device->journal;
    uint32_t number = 0;
    while (number < journal->queues.count && journal->queues.items[number] != self)
        number++;
    if (number == journal->queues.count && ARRAY_RESERVE(self->device, journal->queues)) {
        journal->queues.items[journal->queues.count++] = self;
        if (self->device->recording)
            write_queue(self->device->capture, self);
    }
    return number;
}

void journal_begin_turn(parser *self, uint64_t submit) {
    agate_device *device = self->device;
    struct journal *journal = device->journal;
    uint32_t queue = queue_number(self);
    if (device_failed(device))
        return;
    if (journal->count == MAX_LEGS)
        forget(journal, 0);
    struct leg **leg = &journal->legs[journal->count];
    if (!*leg && !(*leg = device_calloc(device, 1, sizeof **leg)))
        return;
    if (device->recording) {
        recording_settle(device);
        memory_new_epoch(device);
    }
    struct leg *open = journal->open = *leg;
    open->queue = queue;
    open->submit = submit;
    open->epoch = memory_epoch(device);
    open->batch = device->recorder.serial;
    open->steps.count = 0;
    self->attempted.dwords = 0;
    queue_state_take(self, &open->found);
}

static void add_step(agate_device *device, struct step step) {
    struct step *slot = ARRAY_PUSH(device, device->journal->open->steps);
    if (slot)
        *slot = step;
}

/* The parser has failed in something that the journal leaves out, so that has to run again. */
static void add_what_failed(const parser *self, bool endless) {
    for (uint32_t depth = self->depth; endless && depth--;)
        add_step(self->device, (struct step){.words = self->stack[depth]});
    if (!endless && self->attempted.dwords)
        add_step(self->device, (struct step){.words = self->attempted});
}

void journal_end_turn(agate_device *device) {
    struct journal *journal = device->journal;
    struct leg *leg = journal->open;
    if (!leg)
        return;
    parser *self = journal->queues.items[leg->queue];
    if (device_failed(device) && !device->gpu_at_fault)
        add_what_failed(self, device->failure.status == AGATE_HANG && !self->blocked);
    journal->open = NULL;
    if (!leg->steps.count)
        return;
    journal->count++;
    if (!device->recording)
        return;
    /* Fence words and query results are among what the packets have written. */
    results_flush(self->context);
    write_leg(device, device->capture, leg);
    recording_settle(device);
}

void journal_abandon_turn(agate_device *device) {
    const struct leg *leg = device->journal->open;
    const parser *self = leg ? device->journal->queues.items[leg->queue] : NULL;
    uint32_t header;
    if (self && self->attempted.dwords &&
        memory_peek(device, self->attempted.address, &header, sizeof header))
        journal_note(device->journal->queues.items[leg->queue],
                     &(packet){self->attempted.address, header, pm4_body_dwords(header), NULL});
    journal_end_turn(device);
}

static bool steers(uint32_t opcode) {
    return opcode == PM4_INDIRECT_BUFFER || opcode == PM4_COND_EXEC || opcode == PM4_REWIND ||
           opcode == PM4_SET_PREDICATION || opcode == PM4_WAIT_REG_MEM ||
           opcode == PM4_WAIT_REG_MEM64;
}

/* The leg has room for the packet and its shaders. */
static inline void add_packet(parser *self, struct leg *leg, const packet *p) {
    struct step *step = &leg->steps.items[leg->steps.count];
    uint32_t shaders = self->origin.shader_count;
    leg->steps.count += 1 + shaders;
    step->is_shader = false;
    step->words = (agate_command_buffer){p->address, p->dwords + 1};
    step->header = p->header;
    for (uint32_t i = 0; i < shaders; i++)
        *++step = (struct step){.is_shader = true, .shader = self->origin.shaders[i]};
    self->attempted.dwords = 0;
    self->device->has_drawn |= self->context->stats.draws;
}

static bool has_room(const struct leg *leg) {
    return leg->steps.count + WORK_MAX_SHADERS < leg->steps.capacity;
}

__attribute__((noinline)) static void note_and_tend(parser *self, struct leg *leg,
                                                    const packet *p) {
    agate_device *device = self->device;
    if (!steers(pm4_opcode(p->header)) &&
        (has_room(leg) ||
         array_grow(device, &leg->steps.items, &leg->steps.capacity, sizeof(struct step))))
        add_packet(self, leg, p);
    /* After a wait, the CPU's writes must come between the packets. */
    bool woken = device->recording && leg->epoch != memory_epoch(device) && !self->blocked;
    if ((woken || leg->steps.count >= MAX_LEG_STEPS) && !device_failed(device)) {
        uint64_t submit = leg->submit;
        journal_end_turn(device);
        journal_begin_turn(self, submit);
    }
}

void journal_note(parser *self, const packet *p) {
    struct leg *leg = self->device->journal->open;
    if (!leg)
        return;
    if (!self->device->recording && has_room(leg) && leg->steps.count < MAX_LEG_STEPS &&
        !steers(pm4_opcode(p->header)))
        add_packet(self, leg, p);
    else
        note_and_tend(self, leg, p);
}

void journal_retire(const parser *self, uint64_t submit) {
    struct journal *journal = self->device->journal;
    for (size_t i = journal->count; i-- && !device_failed(self->device);)
        if (journal->queues.items[journal->legs[i]->queue] == self &&
            journal->legs[i]->submit <= submit)
            forget(journal, i);
}
