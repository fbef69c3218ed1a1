#include "runtime/record/queue_state.h"

#include "runtime/core/array.h"

enum {
    BASE_INDIRECT_ARGUMENTS = 1,
    HEADER_COMPUTE = 2,
    WRITE_TO_GDS = 3 << 8,
    LONGEST_BODY = 80,
};

struct output {
    capture_writer *writer;
    uint32_t queue;
};

void queue_state_take(const parser *self, struct queue_state *state) {
    state->draw_arguments = self->draw_arguments;
    state->dispatch_arguments = self->dispatch_arguments;
    state->index_base = self->index_base;
    state->index_capacity = self->index_capacity;
    state->marker_count = self->marker_count;
    memcpy(state->markers, self->markers, sizeof state->markers);
    memcpy(state->marker_starts, self->marker_starts, sizeof state->marker_starts);
    memcpy(state->registers, self->regs.values, sizeof state->registers);
}

static void emit(struct output out, uint32_t opcode, uint32_t flags, const uint32_t *body,
                 uint32_t dwords) {
    uint32_t words[1 + LONGEST_BODY] = {pm4_header(opcode, dwords) | flags};
    memcpy(words + 1, body, dwords * sizeof *body);
    capture_add(out.writer, &(capture_record){CAPTURE_SETUP, .setup.queue = out.queue,
                                              .data = words, .size = (1 + dwords) * sizeof *body});
}

/* One packet for each, which lets `agate reduce` drop them singly. */
static void write_registers(struct output out, const uint32_t *values) {
    static const uint32_t banks[] = {REG_BANK_SH, REG_BANK_CONTEXT, REG_BANK_UCONFIG};
    static const uint32_t opcodes[] = {PM4_SET_SH_REG, PM4_SET_CONTEXT_REG, PM4_SET_UCONFIG_REG};
    registers reset;
    registers_init(&reset);
    for (uint32_t reg = 0; reg < REG_COUNT; reg++) {
        size_t bank = (reg >= REG_BANK_CONTEXT) + (reg >= REG_BANK_UCONFIG);
        if (values[reg] || reset.values[reg])
            emit(out, opcodes[bank], 0, (uint32_t[]){reg - banks[bank], values[reg]}, 2);
    }
}

static void write_markers(struct output out, const struct queue_state *state) {
    const size_t separator = sizeof " / " - 1;
    size_t count = min_u64(state->marker_count, PARSER_MAX_MARKERS);
    for (size_t i = 0; i < count; i++) {
        size_t end = i + 1 < count ? state->marker_starts[i + 1] : strlen(state->markers);
        size_t start = state->marker_starts[i];
        start = min_u64(start ? start + separator : 0, end);
        uint32_t body[LONGEST_BODY] = {PM4_PUSH_MARKER};
        memcpy(body + 1, state->markers + start, end - start);
        emit(out, PM4_NOP, 0, body, (uint32_t)(2 + (end - start) / sizeof *body));
    }
}

static void write_base(struct output out, uint32_t flags, uint64_t address) {
    const uint32_t body[] = {BASE_INDIRECT_ARGUMENTS, (uint32_t)address, (uint32_t)(address >> 32)};
    if (address)
        emit(out, PM4_SET_BASE, flags, body, COUNT_OF(body));
}

void queue_state_write(const struct queue_state *state, uint32_t queue, capture_writer *writer) {
    const struct output out = {writer, queue};
    write_registers(out, state->registers);
    write_markers(out, state);
    write_base(out, 0, state->draw_arguments);
    write_base(out, HEADER_COMPUTE, state->dispatch_arguments);
    if (state->index_base)
        emit(out, PM4_INDEX_BASE, 0,
             (uint32_t[]){(uint32_t)state->index_base, (uint32_t)(state->index_base >> 32)}, 2);
    if (state->index_capacity)
        emit(out, PM4_INDEX_BUFFER_SIZE, 0, &state->index_capacity, 1);
}

void queue_state_write_gds(draw_context *context, capture_writer *writer) {
    agate_device *device = context->device;
    struct gpu_range copy;
    if (!recorder_stage(device, MEMORY_READBACK, GDS_BYTES, &copy))
        return;
    recorder_barrier(device);
    device->vk.CmdCopyBuffer(recorder_commands(device), context->gds.buffer, copy.buffer, 1,
                             &(VkBufferCopy){0, copy.offset, GDS_BYTES});
    if (!recorder_wait(device, device->recorder.serial))
        return;
    const uint32_t *words = copy.bytes;
    for (uint32_t i = 0; i < GDS_BYTES / sizeof *words; i++)
        if (words[i])
            emit((struct output){writer, 0}, PM4_WRITE_DATA, 0,
                 (uint32_t[]){WRITE_TO_GDS, i * (uint32_t)sizeof *words, 0, words[i]}, 4);
}
