/* The instructions of the console's Zen 2 processor that other processors lack. */
#ifndef AGATE_HLE_EMULATE_H
#define AGATE_HLE_EMULATE_H

#include <stdbool.h>
#include <ucontext.h>

#define GENERAL_REGISTER_COUNT 16

typedef struct general_register {
    const char *name;
    int index; /* In `gregs`. */
} general_register;

/* In the order of their encodings. */
extern const general_register general_registers[GENERAL_REGISTER_COUNT];

/* If the instruction at rip is one of SSE4a, MONITORX, MWAITX or CLZERO, does its work and steps
 * over it. */
bool emulate_instruction(mcontext_t *machine);

#endif
