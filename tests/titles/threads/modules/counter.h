/* What the bundled module libcounter exports. */
#ifndef TITLE_COUNTER_H
#define TITLE_COUNTER_H

extern int counter_data; /* 40 in the file; its initialiser adds 2. */

/* Counts up from 1000, separately on each thread. */
int counter_next(void);

#endif
