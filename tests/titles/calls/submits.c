/* Every way to submit, and built packets doing their work. */
#include "../support/gpu.h"
#include "jobs.h"

enum {
    COMPUTE_QUEUE = 0x20,
    TO_MEMORY = 10, /* The graphics form of a select: the destination above the engine. */
};

static uint32_t *results;

static void store(commands *to, uint32_t index, uint32_t value) {
    sceAgcDcbWriteData(to, TO_MEMORY, 0, &results[index], &value, 1, 0, 1);
}

static void every_submit(void) {
    enum {
        COUNT = 8
    };
    uint32_t *words[COUNT], sizes[COUNT];
    submission work[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        commands buffer = commands_make(16);
        commands_signal(&buffer, &results[i], 100 + i);
        work[i] = commands_submission(&buffer);
        words[i] = buffer.start;
        sizes[i] = work[i].dwords;
    }
    SUCCEEDS(sceAgcDriverSubmitDcb(&work[0]));
    SUCCEEDS(sceAgcDriverAgrSubmitDcb(&work[1]));
    SUCCEEDS(sceAgcDriverSubmitMultiDcbs(&words[2], &sizes[2], 2));
    SUCCEEDS(sceAgcDriverSubmitAcb(COMPUTE_QUEUE, &work[4]));
    SUCCEEDS(sceAgcDriverSubmitMultiAcbs(0x57, &words[5], &sizes[5], 2));
    SUCCEEDS(sceAgcDriverSubmitCommandBuffer((uint32_t[]){0, COMPUTE_QUEUE}, &work[7]));
    SUCCEEDS(sceAgcSuspendPoint());
    for (uint32_t i = 0; i < COUNT; i++)
        wait_for_label(&results[i], 100 + i);
    CHECK(sceAgcDriverSubmitAcb(0x58, work) < 0 && sceAgcDriverSubmitDcb(NULL) < 0);
}

static void steering(void) {
    commands buffer = commands_make(256), called = commands_make(16),
             not_called = commands_make(16);
    results = gpu_allocate(64);
    store(&called, 0, 1);
    store(&not_called, 1, 1);
    sceAgcDcbResetQueue(&buffer, 0x3FF, 0);
    sceAgcDcbPushMarker(&buffer, "steering", 0);
    sceAgcDcbJump(&buffer, 0, 0, called.start, 5);
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t *test = sceAgcDcbCondExec(&buffer, &results[i], 0);
        store(&buffer, 2 + i, 2);
        SUCCEEDS(sceAgcCondExecPatchSetEnd(test, buffer.cursor));
    }
    sceAgcDcbCopyData(&buffer, TO_MEMORY, 0, &results[4], 4, 0, &results[2], 0, 1);
    sceAgcDcbStallCommandBufferParser(&buffer);
    sceAgcDcbWaitRegMem(&buffer, 0, COMPARE_EQUAL, 0, 0, &results[4], 2, UINT32_MAX, 16);
    sceAgcDcbPopMarker(&buffer);
    commands_finish(&buffer);
    SUCCEEDS(memcmp(results, (uint32_t[]){1, 0, 2, 0, 2}, 5 * sizeof *results));

    results[0] = 0;
    commands_signal(&called, &results[5], 1);
    sceAgcCbBranch(&buffer, 2, COMPARE_EQUAL, &results[2], UINT32_MAX, 7, 0, not_called.start, 5, 0,
                   called.start, commands_submission(&called).dwords);
    commands_submit(&buffer);
    wait_for_label(&results[5], 1);
    CHECK(results[0] == 1 && results[1] == 0);
}

static void interrupts(void) {
    commands buffer = commands_make(64);
    kernel_handle queue;
    kernel_event event;
    int count;
    SUCCEEDS(sceKernelCreateEqueue(&queue, "graphics"));
    SUCCEEDS(sceAgcDriverAddEqEvent(queue, 0, &queue));
    for (uint32_t id = 1; id <= 3; id++)
        sceAgcCbReleaseMem(&buffer, EVENT_BOTTOM_OF_PIPE, 0, 0, 0, &results[8], 1, id, 0, 0, 2, id);
    commands_finish(&buffer);
    for (uint32_t id = 1; id <= 3; id++) {
        SUCCEEDS(sceKernelWaitEqueue(queue, &event, 1, &count, NULL));
        CHECK(event.filter == -14 && event.user == &queue && results[8] >= id);
        CHECK(sceAgcDriverGetEqEventType(&event) == 0 && sceAgcDriverGetEqContextId(&event) == id);
    }
    SUCCEEDS(sceAgcDriverDeleteEqEvent(queue, 0));
    CHECK(sceAgcDriverDeleteEqEvent(queue, 0) < 0);
}

/* A retail console has no debugger to register names with. */
static void resource_names(void) {
    uint32_t handle;
    size_t size = 1;
    const int answers[] = {sceAgcDriverQueryResourceRegistrationUserMemoryRequirements(&size, 1, 1),
                           sceAgcDriverInitResourceRegistration(NULL, 0, 1),
                           sceAgcDriverGetResourceRegistrationMaxNameLength(&handle),
                           sceAgcDriverGetDefaultOwner(&handle),
                           sceAgcDriverRegisterDefaultOwner(0),
                           sceAgcDriverRegisterOwner(&handle, "owner"),
                           sceAgcDriverRegisterResource(&handle, 0, results, 4, "results", 0, 0),
                           sceAgcDriverUnregisterResource(0),
                           sceAgcDriverUnregisterOwnerAndResources(0)};
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        EQUAL(answers[i], AGC_ERROR(0x9018));
    CHECK(size == 0 && !sceAgcDriverIsCaptureInProgress());
}

void check_submits(void) {
    results = gpu_allocate(64);
    every_submit();
    steering();
    interrupts();
    resource_names();
}
