/* Where a device's time goes, for --stats. */
#ifndef AGATE_CLI_STATS_H
#define AGATE_CLI_STATS_H

#include "cli.h"

/* Prints one line on standard error: what happened between two readings, for each of `count`
 * `unit`s. */
void stats_print(const agate_stats *before, const agate_stats *after, uint64_t count,
                 const char *unit);

/* The totals. */
json_t *stats_json(const agate_stats *stats);

#endif
