#include "tests/differential/rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agate/pm4.h"
#include "agate/registers.h"
#include "tests/interpreter/real.h"

/* A device keeps every pipeline that it has made. */
enum {
    RUNS_ON_ONE_DEVICE = 100
};

void rig_close(rig *r) {
    agate_device_destroy(r->device);
    r->device = NULL;
}

static void open_device(rig *r) {
    agate_error error;
    agate_mapping mapping = {.address = MEMORY_BASE,
                             .size = MEMORY_BYTES,
                             .access = AGATE_ACCESS_ALL,
                             .gpu_address_only = true};
    if (agate_device_create(&r->options, &r->device, &error) ||
        agate_memory_create(r->device, -1, MEMORY_BYTES, &mapping.memory, &error) ||
        agate_map(r->device, &mapping, &error) ||
        agate_queue_create(r->device, AGATE_QUEUE_COMPUTE, &r->queue, &error)) {
        fprintf(stderr, "%s\n", error.message);
        exit(error.status);
    }
}

static interpreter_dispatch describe(const program *p) {
    interpreter_dispatch dispatch = {
        .entry = MEMORY_BASE + CODE_AT,
        .wave_size = p->wave_size,
        .rsrc1 = p->rsrc1,
        .rsrc2 = field_make(COMPUTE_PGM_RSRC2__USER_SGPR, 16) |
                 field_make(COMPUTE_PGM_RSRC2__TGID_X_EN, 1) |
                 field_make(COMPUTE_PGM_RSRC2__SCRATCH_EN, p->scratch) |
                 field_make(COMPUTE_PGM_RSRC2__LDS_SIZE, (p->lds_bytes + 511) / 512),
        .groups = {p->groups, 1, 1},
        .group_size = {p->threads, 1, 1},
        .scratch_wave_bytes = p->scratch ? SCRATCH_LANE_BYTES * p->wave_size : 0,
    };
    memcpy(dispatch.user_data, p->user_data, sizeof dispatch.user_data);
    return dispatch;
}

static uint32_t *set_registers(uint32_t *packet, uint32_t first, const uint32_t *values,
                               uint32_t count) {
    packet[0] = pm4_header(PM4_SET_SH_REG, 1 + count);
    packet[1] = first - REG_BANK_SH;
    memcpy(packet + 2, values, count * sizeof *values);
    return packet + 2 + count;
}

static uint32_t write_commands(const interpreter_dispatch *dispatch, uint8_t *memory) {
    const uint32_t entry[] = {(uint32_t)(dispatch->entry >> 8), (uint32_t)(dispatch->entry >> 40)};
    const uint32_t resources[] = {dispatch->rsrc1, dispatch->rsrc2};
    const uint32_t scratch =
        field_make(COMPUTE_TMPRING_SIZE__WAVES, 32) |
        field_make(COMPUTE_TMPRING_SIZE__WAVESIZE, dispatch->scratch_wave_bytes / 1024);
    uint32_t words[64];
    uint32_t *end = set_registers(words, REG_COMPUTE_PGM_LO, entry, 2);
    end = set_registers(end, REG_COMPUTE_PGM_RSRC1, resources, 2);
    end = set_registers(end, REG_COMPUTE_TMPRING_SIZE, &scratch, 1);
    end = set_registers(end, REG_COMPUTE_NUM_THREAD_X, dispatch->group_size, 3);
    end = set_registers(end, REG_COMPUTE_USER_DATA_0, dispatch->user_data, 16);
    *end++ = pm4_header(PM4_DISPATCH_DIRECT, 4);
    for (unsigned axis = 0; axis < 3; axis++)
        *end++ = dispatch->groups[axis];
    *end++ = field_make(COMPUTE_DISPATCH_INITIATOR__COMPUTE_SHADER_EN, 1) |
             field_make(COMPUTE_DISPATCH_INITIATOR__CS_W32_EN, dispatch->wave_size == 32);
    memcpy(memory + COMMANDS_AT, words, (size_t)(end - words) * sizeof *words);
    return (uint32_t)(end - words);
}

static bool run_on_device(rig *r, const interpreter_dispatch *dispatch) {
    if (++r->runs % RUNS_ON_ONE_DEVICE == 0)
        rig_close(r);
    if (!r->device)
        open_device(r);
    agate_command_buffer buffer = {MEMORY_BASE + COMMANDS_AT, write_commands(dispatch, r->actual)};
    agate_error error;
    uint64_t serial = 0;
    if (agate_write(r->device, MEMORY_BASE, r->actual, MEMORY_BYTES, &error) ||
        agate_submit(r->queue, &(agate_submit_info){.buffers = &buffer, .buffer_count = 1}, &serial,
                     &error) ||
        agate_wait(r->queue, serial, &error) ||
        agate_read(r->device, MEMORY_BASE, r->actual, SCRATCH_AT, &error) ||
        agate_device_status(r->device, &error)) {
        snprintf(r->report, sizeof r->report, "%s", error.message);
        rig_close(r);
        return false;
    }
    return true;
}

static uint64_t read_bits(const uint8_t *bytes, unsigned bits) {
    uint64_t value = 0;
    memcpy(&value, bytes, bits / 8);
    return value;
}

static bool is_tolerated(const rig *r, const tolerance *allowed, size_t offset) {
    if (!allowed->bits || offset < OUTPUT_AT)
        return false;
    offset -= offset % (allowed->bits / 8);
    uint64_t x = read_bits(r->expected + offset, allowed->bits);
    uint64_t y = read_bits(r->actual + offset, allowed->bits);
    real a = to_real(x, plain_format(allowed->bits));
    real b = to_real(y, plain_format(allowed->bits));
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b);
    return (x > y ? x - y : y - x) <= allowed->steps || fabsl(a - b) < allowed->absolute;
}

static int print_row(char *text, size_t size, const char *name, const uint8_t *row) {
    int length = snprintf(text, size, "\n  %s", name);
    for (size_t i = 0; i < INPUT_ROW_BYTES; i += 4)
        length += snprintf(text + length, size - (size_t)length, " %08x",
                           (uint32_t)read_bits(row + i, 32));
    return length;
}

static void explain(rig *r, const program *p, size_t offset) {
    bool output = offset >= OUTPUT_AT;
    size_t row_bytes = output ? OUTPUT_ROW_BYTES : WORK_ROW_BYTES;
    size_t start = output ? OUTPUT_AT : offset >= WORK_AT ? WORK_AT : 0;
    size_t thread = start ? (offset - start) / row_bytes : 0;
    size_t word = (start ? (offset - start) % row_bytes : offset) / 4;
    unsigned operand = output ? p->observed[word] : 0;
    char *end = r->report + sizeof r->report;
    char *text = r->report;
    text += snprintf(text, (size_t)(end - text), "thread %zu, %s word %zu", thread,
                     output  ? "output"
                     : start ? "work"
                             : "memory",
                     word);
    if (output)
        text += snprintf(text, (size_t)(end - text), " (%c%u)", operand >= ISA_VGPR0 ? 'v' : 's',
                         operand % ISA_VGPR0);
    text += snprintf(text, (size_t)(end - text), ": interpreter %08x, device %08x",
                     (uint32_t)read_bits(r->expected + offset, 32),
                     (uint32_t)read_bits(r->actual + offset, 32));
    text += print_row(text, (size_t)(end - text), "thread's inputs",
                      p->data + INPUT_AT + thread * INPUT_ROW_BYTES);
    print_row(text, (size_t)(end - text), "group's inputs ",
              p->data + INPUT_AT + INPUT_BYTES - (thread / p->threads + 1) * INPUT_ROW_BYTES);
}

verdict rig_run(rig *r, const program *p) {
    memcpy(r->expected, p->data, sizeof p->data);
    memset(r->expected + OUTPUT_AT, 0xcd, MEMORY_BYTES - OUTPUT_AT);
    memcpy(r->expected + CODE_AT, p->words, p->word_count * sizeof *p->words);
    memcpy(r->actual, r->expected, MEMORY_BYTES);

    interpreter_dispatch dispatch = describe(p);
    dispatch.regions = &(interpreter_region){MEMORY_BASE, MEMORY_BYTES, r->expected};
    dispatch.region_count = 1;
    dispatch.executed = r->executed;
    if (!interpreter_run(&dispatch, r->report))
        return VERDICT_BAD_PROGRAM;
    if (!run_on_device(r, &dispatch))
        return VERDICT_DEVICE_FAILED;
    for (size_t i = 0; i < SCRATCH_AT; i++) {
        if (r->expected[i] != r->actual[i] && !is_tolerated(r, &p->tolerance, i)) {
            explain(r, p, i - i % 4);
            return VERDICT_DIFFERENT;
        }
    }
    return VERDICT_SAME;
}

void rig_shrink(rig *r, program *p, verdict wanted) {
    static program trial;
    for (unsigned count = p->piece_count; count > 1;) {
        count = (count + 2) / 3;
        for (unsigned first = ESSENTIAL_PIECE + 1; first <= p->piece_count; first += count) {
            trial = *p;
            program_remove_pieces(&trial, first, count);
            if (memcmp(trial.words, p->words, sizeof p->words) != 0 && rig_run(r, &trial) == wanted)
                *p = trial;
        }
    }
    rig_run(r, p);
    program_print(p, stdout);
    printf("%s\n", r->report);
}
