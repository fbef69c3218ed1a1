/* Finding the word that a typo was meant to be. */
#ifndef AGATE_CLI_SUGGEST_H
#define AGATE_CLI_SUGGEST_H

#include <stddef.h>

/* Set `typed`, leave the rest zero, and offer every candidate. */
typedef struct suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is close. */
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *search, const char *candidate);

#endif
