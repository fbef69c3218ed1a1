#include "suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_WORD = 47,
    SHORTEST_PREFIX = 3
};

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Optimal string alignment: insertions, deletions, changes and swaps of neighbours each cost one.
 */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t change = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            size_t gap = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(change, gap);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(suggestion *search, const char *candidate) {
    size_t typed_length = strlen(search->typed);
    size_t length = strlen(candidate);
    if (typed_length > LONGEST_WORD || length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(search->typed, typed_length, candidate, length);
    size_t common = MIN(typed_length, length);
    bool prefix = common >= SHORTEST_PREFIX && strncmp(search->typed, candidate, common) == 0;
    bool close = prefix || distance <= (length + 2) / 3;
    if (close && (!search->best || distance < search->distance)) {
        search->best = candidate;
        search->distance = distance;
    }
}

agate_status suggestion_refuse(const suggestion *search, const char *kind, agate_error *error) {
    if (!search->best)
        return agate_fail(error, AGATE_BAD_INPUT, "unknown %s '%s'", kind, search->typed);
    return agate_fail(error, AGATE_BAD_INPUT, "unknown %s '%s'; did you mean %s?", kind,
                      search->typed, search->best);
}
