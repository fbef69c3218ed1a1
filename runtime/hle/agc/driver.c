#include "driver.h"

#include <stdlib.h>
#include <string.h>

#include "agc.h"
#include "hle/kernel/clock.h"
#include "hle/kernel/errors.h"
#include "hle/kernel/events.h"
#include "hle/kernel/space.h"
#include "hle/process/calls.h"
#include "hle/process/process.h"
#include "hle/video/display.h"

/* Resource names are for a debugger, and a retail console answers that it has none. */
#define DRIVER_NO_DEBUGGER ((int)0x8A6C9018)

enum {
    GRAPHICS_QUEUE = 0,
    FIRST_COMPUTE_QUEUE = 0x20,
    QUEUE_COUNT = 0x58,
    /* The driver's commands have the first page of its memory, and the labels the second. */
    OWN_COMMAND_DWORDS = GUEST_PAGE / 4,
};

typedef struct submit_description {
    uint64_t words;
    uint32_t dwords;
} submit_description;

static agate_queue *queues[QUEUE_COUNT];
static atomic_uint unfinished_submits;
static uint32_t own_dwords_used;

agate_status driver_start(agate_error *error) {
    int failure = space_map_system(DRIVER_MEMORY_START, 2 * GUEST_PAGE, AGATE_ACCESS_ALL, "driver");
    return failure ? agate_fail(error, AGATE_GUEST_FAULT, "cannot map the driver's memory: %s",
                                strerror(failure))
                   : AGATE_OK;
}

bool driver_is_busy(void) {
    return unfinished_submits > 0;
}

static void on_interrupt(void *context, uint32_t context_id) {
    (void)context;
    if (display_take_interrupt(context_id))
        return;
    process_lock(LOCK_STATE);
    events_post(FILTER_GRAPHICS, ANY_IDENT, context_id, false);
    process_unlock(LOCK_STATE);
}

static void on_done(void *context, agate_status status) {
    (void)context;
    (void)status; /* The run asks the device for its first failure. */
    unfinished_submits--;
}

/* From here down to `submit`, the caller holds LOCK_DEVICE. */
static void send(agate_queue *queue, const agate_command_buffer *buffers, uint32_t count) {
    agate_submit_info info = {.buffers = buffers,
                              .buffer_count = count,
                              .on_interrupt = on_interrupt,
                              .on_done = on_done};
    agate_error error;
    if (process.phase != PHASE_RUNNING)
        process_park();
    unfinished_submits++;
    agate_status status = agate_submit(queue, &info, NULL, &error);
    if (status != AGATE_OK)
        unfinished_submits--;
    process_check(status, &error);
}

/* Sets registers on the graphics queue, in order with the title's submits. */
static void send_registers(uint32_t opcode, const register_record *records, uint32_t count) {
    if (own_dwords_used + 3 * count > OWN_COMMAND_DWORDS) {
        while (driver_is_busy())
            sceKernelUsleep(100);
        own_dwords_used = 0;
    }
    uint32_t *start = (uint32_t *)to_pointer(DRIVER_MEMORY_START) + own_dwords_used;
    command_buffer buffer = {.cursor = start, .limit = start + 3 * (size_t)count};
    for (uint32_t i = 0; i < count; i++)
        EMIT(&buffer, pm4_header(opcode, 2), records[i].offset, records[i].value);
    own_dwords_used += 3 * count;
    send(queues[GRAPHICS_QUEUE], &(agate_command_buffer){to_address(start), 3 * count}, 1);
}

static agate_queue *open_queue(uint32_t number) {
    if (!queues[number]) {
        agate_error error;
        agate_queue_kind kind =
            number == GRAPHICS_QUEUE ? AGATE_QUEUE_GRAPHICS : AGATE_QUEUE_COMPUTE;
        process_check(agate_queue_create(process.device, kind, &queues[number], &error), &error);
    }
    return queues[number];
}

static int submit(uint32_t queue, const uint64_t *words, const uint32_t *dwords, uint32_t count) {
    if (count && (!words || !dwords))
        return kernel_result(EINVAL);
    agate_command_buffer *buffers = hle_allocate(count, sizeof *buffers);
    uint32_t used = 0;
    for (uint32_t i = 0; i < count; i++)
        if (dwords[i])
            buffers[used++] = (agate_command_buffer){words[i], dwords[i]};
    process_lock(LOCK_DEVICE);
    if (used)
        send(open_queue(queue), buffers, used);
    process_unlock(LOCK_DEVICE);
    free(buffers);
    return 0;
}

static int submit_one(uint32_t queue, const submit_description *description) {
    return description ? submit(queue, &description->words, &description->dwords, 1)
                       : kernel_result(EINVAL);
}

static bool is_compute_queue(uint32_t queue) {
    return queue >= FIRST_COMPUTE_QUEUE && queue < QUEUE_COUNT;
}

static int sceAgcDriverSubmitDcb(const submit_description *description) {
    return submit_one(GRAPHICS_QUEUE, description);
}

static int sceAgcDriverSubmitMultiDcbs(const uint64_t *words, const uint32_t *dwords,
                                       uint32_t count) {
    return submit(GRAPHICS_QUEUE, words, dwords, count);
}

static int sceAgcDriverSubmitAcb(uint32_t queue, const submit_description *description) {
    return is_compute_queue(queue) ? submit_one(queue, description) : kernel_result(EINVAL);
}

static int sceAgcDriverSubmitMultiAcbs(uint32_t queue, const uint64_t *words,
                                       const uint32_t *dwords, uint32_t count) {
    return is_compute_queue(queue) ? submit(queue, words, dwords, count) : kernel_result(EINVAL);
}

/* The second word of a queue's context is its number. */
static int sceAgcDriverSubmitCommandBuffer(const uint32_t *context,
                                           const submit_description *description) {
    if (!context)
        return kernel_result(EINVAL);
    return submit_one(is_compute_queue(context[1]) ? context[1] : GRAPHICS_QUEUE, description);
}

static uint32_t sceAgcDriverGetWaitRenderingPacketSizeInDwords(void) {
    return WAIT_FOR_DISPLAY_DWORDS;
}

static int sceAgcDriverWaitUntilSafeForRendering(uint32_t **cursor, uint32_t dwords,
                                                 uint32_t reserved, int handle, int index) {
    (void)reserved;
    if (!cursor || dwords < WAIT_FOR_DISPLAY_DWORDS)
        return AGC_BAD_ARGUMENT;
    command_buffer buffer = {.cursor = *cursor, .limit = *cursor + dwords};
    if (!sceAgcDcbWaitUntilSafeForRendering(&buffer, handle, index))
        return AGC_BAD_ARGUMENT;
    *cursor = buffer.cursor;
    return 0;
}

/* The ring that hull shaders write tessellation factors to. */
static int sceAgcDriverSetTFRing(uint64_t ring, uint32_t bytes) {
    if (ring % 256 || bytes % 4)
        return AGC_BAD_ARGUMENT;
    const register_record records[] = {{UC_OFFSET(VGT_TF_RING_SIZE), bytes / 4},
                                       {UC_OFFSET(VGT_TF_MEMORY_BASE), (uint32_t)(ring >> 8)},
                                       {UC_OFFSET(VGT_TF_MEMORY_BASE_HI), (uint32_t)(ring >> 40)}};
    process_lock(LOCK_DEVICE);
    open_queue(GRAPHICS_QUEUE);
    send_registers(PM4_SET_UCONFIG_REG, records, COUNT_OF(records));
    process_unlock(LOCK_DEVICE);
    return 0;
}

static int sceAgcDriverAddEqEvent(uint64_t queue, int id, void *user) {
    process_lock(LOCK_STATE);
    int failure = events_subscribe(queue, FILTER_GRAPHICS, (uint32_t)id, user);
    process_unlock(LOCK_STATE);
    return kernel_result(failure);
}

static int sceAgcDriverDeleteEqEvent(uint64_t queue, int id) {
    process_lock(LOCK_STATE);
    int failure = events_unsubscribe(queue, FILTER_GRAPHICS, (uint32_t)id);
    process_unlock(LOCK_STATE);
    return kernel_result(failure);
}

static bool sceAgcDriverIsCaptureInProgress(void) {
    return false; /* It asks about the console's own capture tool. */
}

static int no_debugger(void) {
    return DRIVER_NO_DEBUGGER;
}

static int no_memory_for_resource_names(uint64_t *bytes) {
    if (bytes)
        *bytes = 0;
    return DRIVER_NO_DEBUGGER;
}

const library_export agc_driver_exports[] = {
    EXPORT(sceAgcDriverSubmitDcb),
    EXPORT_AS(sceAgcDriverAgrSubmitDcb, sceAgcDriverSubmitDcb),
    EXPORT(sceAgcDriverSubmitMultiDcbs),
    EXPORT(sceAgcDriverSubmitAcb),
    EXPORT(sceAgcDriverSubmitMultiAcbs),
    EXPORT(sceAgcDriverSubmitCommandBuffer),
    EXPORT(sceAgcDriverGetWaitRenderingPacketSizeInDwords),
    EXPORT(sceAgcDriverWaitUntilSafeForRendering),
    EXPORT(sceAgcDriverSetTFRing),
    EXPORT(sceAgcDriverAddEqEvent),
    EXPORT(sceAgcDriverDeleteEqEvent),
    EXPORT_AS(sceAgcDriverGetEqEventType, sceKernelGetEventId),
    EXPORT_AS(sceAgcDriverGetEqContextId, sceKernelGetEventData),
    EXPORT(sceAgcDriverIsCaptureInProgress),
    EXPORT_AS(sceAgcDriverQueryResourceRegistrationUserMemoryRequirements,
              no_memory_for_resource_names),
    EXPORT_AS(sceAgcDriverInitResourceRegistration, no_debugger),
    EXPORT_AS(sceAgcDriverGetResourceRegistrationMaxNameLength, no_debugger),
    EXPORT_AS(sceAgcDriverGetDefaultOwner, no_debugger),
    EXPORT_AS(sceAgcDriverRegisterDefaultOwner, no_debugger),
    EXPORT_AS(sceAgcDriverRegisterOwner, no_debugger),
    EXPORT_AS(sceAgcDriverRegisterResource, no_debugger),
    EXPORT_AS(sceAgcDriverUnregisterOwnerAndResources, no_debugger),
    EXPORT_AS(sceAgcDriverUnregisterResource, no_debugger),
    {0},
};
