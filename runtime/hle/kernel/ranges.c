#include "ranges.h"

#include <string.h>

static size_t index_after(const range_list *list, uint64_t position) {
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].end <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

range *ranges_next(const range_list *list, uint64_t position) {
    size_t index = index_after(list, position);
    return index < list->count ? &list->items[index] : NULL;
}

void ranges_insert(range_list *list, const range *item) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity * 2 + 16;
        list->items = hle_resize(list->items, list->capacity, sizeof *item);
    }
    size_t index = index_after(list, item->start);
    memmove(list->items + index + 1, list->items + index, (list->count++ - index) * sizeof *item);
    list->items[index] = *item;
}

static void split(range_list *list, uint64_t position) {
    range *lower = ranges_next(list, position);
    if (!lower || lower->start >= position)
        return;
    range upper = *lower;
    upper.offset += position - upper.start;
    lower->end = upper.start = position;
    ranges_insert(list, &upper);
}

range_span ranges_isolate(range_list *list, uint64_t start, uint64_t end) {
    split(list, start);
    split(list, end);
    return (range_span){index_after(list, start), index_after(list, end)};
}

void ranges_remove(range_list *list, range_span span) {
    if (span.first == span.end)
        return;
    memmove(list->items + span.first, list->items + span.end,
            (list->count - span.end) * sizeof *list->items);
    list->count -= span.end - span.first;
}

uint64_t ranges_covered(const range_list *list, uint64_t start, uint64_t end) {
    uint64_t covered = 0;
    for (size_t i = index_after(list, start); i < list->count && list->items[i].start < end; i++) {
        const range *item = &list->items[i];
        covered +=
            (item->end < end ? item->end : end) - (item->start > start ? item->start : start);
    }
    return covered;
}

bool ranges_find_gap(const range_list *list, uint64_t size, uint64_t alignment, range *bounds) {
    for (uint64_t start = bounds->start;;) {
        start = align_up(start, alignment);
        if (!range_fits(start, size, bounds->end))
            return false;
        const range *next = ranges_next(list, start);
        if (next && next->start < start + size) {
            start = next->end;
            continue;
        }
        bounds->start = start;
        if (next && next->start < bounds->end)
            bounds->end = next->start;
        return true;
    }
}
