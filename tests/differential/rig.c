#include "tests/differential/rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agate/registers.h"
#include "tests/interpreter/real.h"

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
    text += snprintf(text, (size_t)(end - text), ": interpreter %08x, recompiled %08x",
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

    r->host.features.fused_fma |= p->needs_fused_fma;
    interpreter_dispatch dispatch = describe(p);
    dispatch.regions = &(interpreter_region){MEMORY_BASE, MEMORY_BYTES, r->expected};
    dispatch.region_count = 1;
    dispatch.executed = r->executed;
    bool read_no_lane = false;
    dispatch.read_no_lane = &read_no_lane;
    if (!interpreter_run(&dispatch, r->report))
        return VERDICT_BAD_PROGRAM;
    /* Only --exact promises what v_readfirstlane gives then. */
    if (read_no_lane && !r->options.exact) {
        rig_close(r);
        r->options.exact = true;
    }
    if (!(r->on_device ? run_on_device : run_on_evaluator)(r, &dispatch))
        return VERDICT_DEVICE_FAILED;
    if (memcmp(r->expected, r->actual, SCRATCH_AT) == 0)
        return VERDICT_SAME;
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
    if (!r->on_device)
        print_host(&r->host);
    printf("%s\n", r->report);
}

void rig_print_executed(const rig *r) {
    for (isa_opcode opcode = 0; opcode < ISA_OPCODE_COUNT; opcode++)
        if (r->executed[opcode])
            printf("executed %s\n", isa_opcodes[opcode].name);
}
