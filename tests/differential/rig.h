/* Runs a program on the interpreter and on a device, and compares the memory that they leave. */
#ifndef AGATE_TESTS_RIG_H
#define AGATE_TESTS_RIG_H

#include "agate/agate.h"
#include "tests/differential/program.h"

typedef enum verdict {
    VERDICT_SAME,
    VERDICT_DIFFERENT,
    VERDICT_DEVICE_FAILED,
    VERDICT_BAD_PROGRAM, /* The interpreter would not run it: the generator's mistake. */
} verdict;

typedef struct rig {
    agate_device_options options; /* Set these, and zero the rest. */
    agate_device *device;
    agate_queue *queue;
    unsigned runs;
    bool executed[ISA_OPCODE_COUNT];
    char report[2048]; /* Why the last verdict was not VERDICT_SAME. */
    uint8_t expected[MEMORY_BYTES];
    uint8_t actual[MEMORY_BYTES];
} rig;

verdict rig_run(rig *r, const program *p);

/* Removes every piece that the verdict does not depend on, and prints what is left. */
void rig_shrink(rig *r, program *p, verdict wanted);

/* The next run opens a device with the options as they are then. */
void rig_close(rig *r);

#endif
