/* The registers' values from block to block: SSA construction. */
#ifndef AGATE_LIFT_REGISTERS_H
#define AGATE_LIFT_REGISTERS_H

#include "recompiler/lift/lift.h"

/* Only registers that are written after the entry block are carried between blocks. Every one of
 * those gets a phi at a loop's header, so a register that is first written after a header has been
 * lifted makes the result stale, and the shader is lifted again with the list complete. */
typedef struct register_file {
    ir_value values[LIFT_REGISTER_COUNT];
    ir_value on_entry[LIFT_REGISTER_COUNT];
    bool is_carried[LIFT_REGISTER_COUNT];
    uint16_t carried[LIFT_REGISTER_COUNT];
    uint32_t carried_count;
    struct saved_registers *saved; /* For each block. */
    bool passed_header;
    bool stale;
} register_file;

/* Starts a lifting, keeping the list of carried registers. */
void registers_reset(lifter *l);
void registers_enter_block(lifter *l);
void registers_leave_block(lifter *l);

/* Fills in the phis of loop headers, once every block has been lifted. */
void registers_close_loops(lifter *l);

#endif
