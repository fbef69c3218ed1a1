/* Sorted, disjoint ranges of addresses or of physical offsets. */
#ifndef AGATE_HLE_RANGES_H
#define AGATE_HLE_RANGES_H

#include "hle/common.h"

#define RANGE_NAME_SIZE 32

typedef enum range_kind {
    RANGE_RESERVED,
    RANGE_DIRECT,
    RANGE_FLEXIBLE,
    RANGE_SYSTEM, /* Flexible memory that the title is not charged for: module data and the like. */
    RANGE_CODE,   /* Private pages that the GPU does not see. */
} range_kind;

typedef struct range {
    uint64_t start, end;
    uint64_t offset; /* Of `start`, in the physical memory of that kind. */
    range_kind kind;
    int protection, type;
    char name[RANGE_NAME_SIZE];
} range;

typedef struct range_list {
    range *items;
    size_t count, capacity;
} range_list;

/* Indices from `first` up to `end`. */
typedef struct range_span {
    size_t first, end;
} range_span;

/* The first range that ends after `position`, or NULL. */
range *ranges_next(const range_list *list, uint64_t position);

/* Splits ranges at the two bounds, and returns those that then lie between. */
range_span ranges_isolate(range_list *list, uint64_t start, uint64_t end);

void ranges_remove(range_list *list, range_span span);

/* Its place must be free. */
void ranges_insert(range_list *list, const range *item);

/* How many bytes between the bounds some range covers. */
uint64_t ranges_covered(const range_list *list, uint64_t start, uint64_t end);

/* Finds the first aligned gap of at least `size` bytes inside `bounds`, and narrows that to it. */
bool ranges_find_gap(const range_list *list, uint64_t size, uint64_t alignment, range *bounds);

#endif
