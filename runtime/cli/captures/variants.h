/* The drivers here, and the ways of running that differ from a given one in a single thing. */
#ifndef AGATE_CLI_VARIANTS_H
#define AGATE_CLI_VARIANTS_H

#include "cli.h"

enum {
    MAX_DRIVERS = 16,
    MAX_WORKAROUNDS = 16,
    MAX_VARIANTS = 2 * MAX_WORKAROUNDS + 8,
};

typedef struct driver {
    char *name;
    agate_memory_mode memory;                      /* What it takes by default. */
    agate_workaround workarounds[MAX_WORKAROUNDS]; /* Those it needs, as `options` leaves them. */
    size_t workaround_count;
} driver;

typedef struct drivers {
    driver items[MAX_DRIVERS];
    size_t count;
    size_t matching; /* The first so many match `options`; the very first is the one it chooses. */
} drivers;

agate_status drivers_find(const agate_device_options *options, drivers *found, agate_error *error);
void drivers_free(drivers *found);

typedef enum variant_kind {
    VARIANT_TRANSLATION,
    VARIANT_VALIDATION,
    VARIANT_MORE_WORKAROUNDS,
    VARIANT_FEWER_WORKAROUNDS,
} variant_kind;

typedef struct variant {
    variant_kind kind;
    char *change;      /* In words. */
    const char *fault; /* That which the workaround avoids, or NULL. */
    char *skipped;     /* Owns `options.skipped_workaround`. */
    agate_device_options options;
} variant;

/* Returns how many there are, all on that driver. */
size_t variants_make(const agate_device_options *base, const driver *on,
                     variant variants[MAX_VARIANTS]);
void variants_free(variant *variants, size_t count);

#endif
