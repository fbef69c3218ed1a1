/* The one controller. */
#ifndef AGATE_HLE_PAD_H
#define AGATE_HLE_PAD_H

#include <stdbool.h>

#define THE_USER 1000

/* Trades input and output with the front end. False if that wants the run to end. */
bool pad_poll(void);

#endif
