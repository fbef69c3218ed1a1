/* Running a capture on a device, and checking it against its results. */
#ifndef AGATE_CLI_REPLAYER_H
#define AGATE_CLI_REPLAYER_H

#include "capture/capture.h"
#include "cli.h"
#include "likeness.h"

/* Fills in `error` in the capture's place. */
agate_status open_capture(const char *path, capture_file **file, agate_error *error);

/* The options that change a capture's results, where `options` leaves them to it. */
void adopt_recorded_options(const capture_file *file, agate_device_options *options);

typedef struct replay_options {
    uint64_t until;      /* The number of the last packet to run, from 1; zero runs all. */
    bool allow_rounding; /* Otherwise every bit of a result must match. */
    uint32_t tolerance;  /* The percentage of drawn words that may differ by more than rounding. */
    /* If set, called for each frame that has a picture. */
    agate_status (*show)(void *context, uint64_t number, const agate_frame *frame,
                         agate_error *error);
    void *context;
} replay_options;

typedef struct replay_outcome {
    uint64_t packets;
    uint64_t frames;
    likeness results;
    agate_queue *last_queue; /* The graphics queue that ran last, or NULL. */
    bool mismatched;
    struct mismatch {
        size_t record; /* Its place among the capture's records, from 0. */
        uint64_t address;
        uint32_t recorded, found;
    } first;
} replay_outcome;

/* A wrong result does not stop it. `device` must have no guest memory yet. */
agate_status replay_capture(capture_file *file, agate_device *device, const replay_options *options,
                            replay_outcome *outcome, agate_error *error);

#endif
