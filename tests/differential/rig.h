/* Runs a program on the interpreter and recompiled, and compares the memory that they leave. */
#ifndef AGATE_TESTS_RIG_H
#define AGATE_TESTS_RIG_H

#include "agate/agate.h"
#include "agate/recompiler.h"
#include "tests/differential/program.h"
#include "tests/interpreter/interpreter.h"

typedef enum verdict {
    VERDICT_SAME,
    VERDICT_DIFFERENT,
    VERDICT_DEVICE_FAILED,
    VERDICT_BAD_PROGRAM, /* The interpreter would not run it: the generator's mistake. */
} verdict;

/* The host that the evaluator plays. */
typedef struct pretend_host {
    agate_host features;
    bool flushes_denormals;
    bool scattered; /* No two neighbouring guest pages are neighbours on the device. */
} pretend_host;

typedef struct rig {
    /* Set the first five, and zero the rest. The evaluator obeys `exact` and `wide_lanes`. */
    agate_device_options options;
    bool on_device;
    pretend_host host;
    bool validates; /* Checks the module for the evaluator with SPIRV-Tools. */
    bool prints_ir;

    unsigned wide_runs; /* On the evaluator. */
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

/* Names every opcode that the interpreter has run. */
void rig_print_executed(const rig *r);

/* The next run opens a device with the options as they are then. */
void rig_close(rig *r);

pretend_host choose_host(uint64_t seed);
void print_host(const pretend_host *host);

/* These change `actual`, or return false with a report. */
bool run_on_device(rig *r, const interpreter_dispatch *dispatch);
bool run_on_evaluator(rig *r, const interpreter_dispatch *dispatch);

#endif
