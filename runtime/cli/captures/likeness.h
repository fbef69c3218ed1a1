/* How alike two drivers' results are. A capture does not know the types of its bytes, so a word is
 * within rounding if it is so under any type that it could have. */
#ifndef AGATE_CLI_LIKENESS_H
#define AGATE_CLI_LIKENESS_H

#include <stddef.h>
#include <stdint.h>

typedef enum rounding {
    ROUNDING_NONE,
    ROUNDING_OF_FLOATS,
    ROUNDING_OF_PIXELS, /* Floats too. */
} rounding;

/* Counts of words. */
typedef struct likeness {
    uint64_t checked;
    uint64_t used; /* Not zero in both. */
    uint64_t rounded;
    uint64_t wrong;
} likeness;

/* Returns the index of the first wrong word, or `count`. */
size_t likeness_add(likeness *total, const uint32_t *recorded, const uint32_t *found, size_t count,
                    rounding allowed);

void likeness_merge(likeness *total, const likeness *part);

#endif
