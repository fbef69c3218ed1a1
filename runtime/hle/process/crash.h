/* Turning a fault in guest code into a report. */
#ifndef AGATE_HLE_CRASH_H
#define AGATE_HLE_CRASH_H

#include <signal.h>

/* Takes the signals that a crash raises out of the set. */
void crash_remove_faults(sigset_t *signals);

/* A handler that is installed later should pass on the faults that are not its own. */
void crash_install(void);

/* Puts a switch to the host's fs base in front of the handlers installed since. */
void crash_guard_other_handlers(void);

#endif
