/* The account of a failure, as text and as JSON. */
#ifndef AGATE_CORE_REPORT_H
#define AGATE_CORE_REPORT_H

#include <jansson.h>

#include "runtime/core/work.h"

/* Any pointer but `kind` and `cause` may be NULL. */
struct incident {
    agate_status status;
    const char *kind; /* One word for programs: "hang", "read". */
    const char *cause;
    bool on_gpu;
    const struct work *work;          /* That at fault. */
    const struct work_shader *shader; /* One of that work's. */
    bool has_instruction;
    int32_t instruction_offset;
    const struct work *last_finished;
    const struct work *first_unfinished;
};

/* Fails the device, unless it has failed already. Needs the lock if it has an instruction. */
void report_incident(agate_device *device, const struct incident *incident);

/* Once the device has failed: writes the report and the capture, unless that has been done. It
 * takes the lock, so that the turn which failed has ended. */
void report_publish(agate_device *device);

#endif
