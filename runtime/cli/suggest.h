/* Finding the word that a typo was meant to be. */
#ifndef AGATE_CLI_SUGGEST_H
#define AGATE_CLI_SUGGEST_H

#include "cli.h"

/* Set `typed`, leave the rest zero, and offer every candidate. */
typedef struct suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is close. */
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *search, const char *candidate);

/* Fails with "unknown `kind` 'typed'", and the best candidate if there is one. */
agate_status suggestion_refuse(const suggestion *search, const char *kind, agate_error *error);

#endif
