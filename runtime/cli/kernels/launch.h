/* Launching a code object's kernel with PM4, as an HSA queue's firmware would. */
#ifndef AGATE_CLI_LAUNCH_H
#define AGATE_CLI_LAUNCH_H

#include "kernels/case_file.h"
#include "kernels/code_object.h"

typedef struct launcher {
    agate_device *device;
    agate_memory *memory;
    agate_queue *queue;
    bool stopped; /* Work has failed, so the device runs nothing more. */
} launcher;

/* Destroy `self->device` afterwards, also after a failure. */
agate_status launcher_open(launcher *self, const agate_device_options *options, agate_error *error);

/* Runs the kernel on fresh buffers and checks what it leaves in them. */
agate_status launcher_run(launcher *self, const code_object *object, const case_run *run,
                          agate_error *error);

#endif
