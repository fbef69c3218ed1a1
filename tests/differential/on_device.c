/* Running a program through agate.h, on a Vulkan driver. */
#include <stdlib.h>
#include <string.h>

#include "agate/pm4.h"
#include "agate/registers.h"
#include "tests/differential/rig.h"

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

bool run_on_device(rig *r, const interpreter_dispatch *dispatch) {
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
        snprintf(r->report, sizeof r->report, "%.*s", (int)sizeof r->report - 1, error.message);
        rig_close(r);
        return false;
    }
    return true;
}
