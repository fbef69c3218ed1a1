/* Enough of agate.h over the interpreter for `agate dispatch`, so that the conformance cases check
 * the interpreter itself. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agate/agate.h"
#include "agate/pm4.h"
#include "agate/registers.h"
#include "tests/interpreter/interpreter.h"

enum {
    MOST_REGIONS = 1024
};

struct agate_queue {
    agate_device *device;
};

struct agate_device {
    agate_queue queue;
    interpreter_region regions[MOST_REGIONS];
    size_t region_count;
    uint32_t registers[REG_BANK_CONTEXT];
};

agate_status agate_device_create(const agate_device_options *options, agate_device **device,
                                 agate_error *error) {
    (void)options, (void)error;
    *device = calloc(1, sizeof **device);
    if (!*device)
        abort();
    (*device)->queue.device = *device;
    return AGATE_OK;
}

void agate_device_destroy(agate_device *device) {
    if (device)
        agate_unmap(device, 0, UINT64_MAX, NULL);
    free(device);
}

agate_status agate_device_status(agate_device *device, agate_error *error) {
    (void)device, (void)error;
    return AGATE_OK;
}

agate_status agate_memory_create(agate_device *device, int fd, uint64_t size, agate_memory **memory,
                                 agate_error *error) {
    (void)device, (void)fd, (void)size, (void)error;
    *memory = NULL;
    return AGATE_OK;
}

agate_status agate_queue_create(agate_device *device, agate_queue_kind kind, agate_queue **queue,
                                agate_error *error) {
    (void)kind, (void)error;
    *queue = &device->queue;
    return AGATE_OK;
}

agate_status agate_map(agate_device *device, const agate_mapping *mapping, agate_error *error) {
    (void)error;
    uint8_t *bytes = calloc(1, mapping->size);
    if (!bytes || device->region_count == MOST_REGIONS)
        abort();
    device->regions[device->region_count++] =
        (interpreter_region){mapping->address, mapping->size, bytes};
    return AGATE_OK;
}

/* A run unmaps all that it mapped. */
agate_status agate_unmap(agate_device *device, uint64_t address, uint64_t size,
                         agate_error *error) {
    (void)address, (void)size, (void)error;
    while (device->region_count)
        free(device->regions[--device->region_count].bytes);
    return AGATE_OK;
}

static void *locate(const agate_device *device, uint64_t address) {
    for (size_t i = 0; i < device->region_count; i++)
        if (address - device->regions[i].address < device->regions[i].size)
            return device->regions[i].bytes + (address - device->regions[i].address);
    abort();
}

agate_status agate_read(agate_device *device, uint64_t address, void *bytes, size_t size,
                        agate_error *error) {
    (void)error;
    memcpy(bytes, locate(device, address), size);
    return AGATE_OK;
}

agate_status agate_write(agate_device *device, uint64_t address, const void *bytes, size_t size,
                         agate_error *error) {
    (void)error;
    memcpy(locate(device, address), bytes, size);
    return AGATE_OK;
}

static bool dispatch_direct(const agate_device *device, const uint32_t *body, char *message) {
    const uint32_t *registers = device->registers;
    interpreter_dispatch dispatch = {
        .regions = device->regions,
        .region_count = device->region_count,
        .entry = (uint64_t)registers[REG_COMPUTE_PGM_LO] << 8 |
                 (uint64_t)registers[REG_COMPUTE_PGM_HI] << 40,
        .wave_size = field_get(body[3], COMPUTE_DISPATCH_INITIATOR__CS_W32_EN) ? 32 : 64,
        .rsrc1 = registers[REG_COMPUTE_PGM_RSRC1],
        .rsrc2 = registers[REG_COMPUTE_PGM_RSRC2],
        .scratch_wave_bytes =
            1024 * field_get(registers[REG_COMPUTE_TMPRING_SIZE], COMPUTE_TMPRING_SIZE__WAVESIZE),
    };
    memcpy(dispatch.groups, body, sizeof dispatch.groups);
    memcpy(dispatch.group_size, &registers[REG_COMPUTE_NUM_THREAD_X], sizeof dispatch.group_size);
    memcpy(dispatch.user_data, &registers[REG_COMPUTE_USER_DATA_0], sizeof dispatch.user_data);
    return interpreter_run(&dispatch, message);
}

agate_status agate_submit(agate_queue *queue, const agate_submit_info *info, uint64_t *serial,
                          agate_error *error) {
    const uint32_t *packet = locate(queue->device, info->buffers[0].address);
    const uint32_t *end = packet + info->buffers[0].dwords;
    *serial = 1;
    for (; packet < end; packet += 1 + pm4_body_dwords(*packet)) {
        if (pm4_opcode(*packet) == PM4_SET_SH_REG)
            memcpy(&queue->device->registers[packet[1]], packet + 2,
                   (pm4_body_dwords(*packet) - 1) * sizeof *packet);
        else if (pm4_opcode(*packet) == PM4_DISPATCH_DIRECT &&
                 !dispatch_direct(queue->device, packet + 1, error->message))
            return error->status = AGATE_GUEST_FAULT;
    }
    return AGATE_OK;
}

agate_status agate_wait(agate_queue *queue, uint64_t serial, agate_error *error) {
    (void)queue, (void)serial, (void)error;
    return AGATE_OK;
}
