/* The display: one port, its queue of flips, and the refreshes that retire them. */
#ifndef AGATE_HLE_DISPLAY_H
#define AGATE_HLE_DISPLAY_H

#include <pthread.h>

#include "picture.h"

enum {
    DISPLAY_HANDLE = 0x4E100100,
    DISPLAY_BUFFERS = 16,
    DISPLAY_QUEUED_FLIPS = 16, /* The console's limit for flips that the CPU submits. */
    DISPLAY_BLANK = -1,        /* As a buffer index, like the one below it. */
    DISPLAY_BLACK = -2,
    DISPLAY_FLIP_EVENT = 0,
    DISPLAY_REFRESH_EVENT = 1,
};

typedef struct flip_request {
    int index;
    uint32_t mode;
    int64_t argument;
    uint64_t submitted; /* The process time counter. */
} flip_request;

typedef struct flip_status {
    uint64_t count, microseconds, reserved0;
    int64_t argument;
    uint64_t reserved1, counter;
    int32_t awaiting_gpu, pending, current_buffer, reserved2;
    uint64_t submit_counter, reserved3[7];
} flip_status;

typedef struct refresh_status {
    uint64_t count, microseconds, reserved0, counter, reserved1;
} refresh_status;

/* Guarded by LOCK_STATE. */
typedef struct display_port {
    bool open;
    int flip_rate; /* Refreshes to let pass between flips. */
    display_buffer buffers[DISPLAY_BUFFERS];
    flip_request *queue;
    uint32_t queue_count;
    flip_status flips;
    refresh_status refreshes;
    pthread_cond_t changed;
} display_port;

extern display_port display;

/* ---- For the thread that runs the display ---- */

void display_start(hle_result *result);

/* Waits for the next refresh, or for a flip that need not wait for one, and carries it out. */
void display_step(void);
bool display_has_flips(void);

/* ---- For VideoOut, which holds LOCK_STATE ---- */

void display_queue_flip(flip_request flip);

/* ---- For the graphics libraries ---- */

/* A buffer's label is 1 from its flip until it leaves the screen, and otherwise 0. */
uint64_t display_label(int index);

/* Whether the port is open and the index is one of its buffers', or blanks it. */
bool display_accepts(int handle, int index);

/* Returns the id of the interrupt that will queue this flip. */
uint32_t display_prepare_flip(int index, uint32_t mode, int64_t argument);

/* False if the interrupt is not a flip's. */
bool display_take_interrupt(uint32_t id);

#endif
