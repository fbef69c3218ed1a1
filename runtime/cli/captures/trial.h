/* One replay in a process of its own, so that a driver's crash or hang ends only that. */
#ifndef AGATE_CLI_TRIAL_H
#define AGATE_CLI_TRIAL_H

#include "cli.h"

typedef struct trial {
    agate_status status;
    json_t
        *report; /* As `agate replay --json` gives it; a failure always has "kind" and "error". */
    double seconds;
} trial;

/* Refuses the options that make sense only for a single run. */
agate_status trial_check_options(const agate_device_options *options, agate_error *error);

/* `extra` ends with NULL, or is NULL. After `patience` seconds the replay is killed, and counts as
 * a hang of kind "stuck"; zero waits for good. Free the result with trial_free. */
trial trial_run(const char *path, const agate_device_options *options, const char *const *extra,
                double patience);
void trial_free(trial *ran);

/* A string in the report or in one of its objects, or "". `member` may be NULL. */
const char *trial_text(const trial *ran, const char *key, const char *member);

/* The first line of its error. Free it. */
char *trial_summary(const trial *ran);

/* The arguments of `agate replay` that give these options, but for the device. Free it. */
char *options_as_text(const agate_device_options *options);

#endif
