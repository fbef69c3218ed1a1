/* What the C and the assembly halves of a crossing between guest and host agree on. */
#ifndef AGATE_HLE_SWITCH_H
#define AGATE_HLE_SWITCH_H

#define MAX_IMPORTS 8192
#define IMPORT_STUB_SIZE 16

/* Where a guest thread's control block keeps the host's fs base. */
#define TCB_HOST_BASE 0x40

/* The first fields of a call_frame. */
#define FRAME_SAVED_RBX 0
#define FRAME_RETURN_ADDRESS 8
#define FRAME_FUNCTION 16

#endif
