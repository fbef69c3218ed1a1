/* Turning a fault in guest code into a report. */
#ifndef AGATE_HLE_CRASH_H
#define AGATE_HLE_CRASH_H

#include <signal.h>

/* Takes the signals that a crash raises out of the set. */
void crash_remove_faults(sigset_t *signals);

void crash_install(void);

/* Keeps the title's own faults from the handlers that were installed since. */
void crash_guard_other_handlers(void);

#endif
