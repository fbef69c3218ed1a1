/* Finding a small part of a capture that fails as the whole does. */
#ifndef AGATE_CLI_REDUCER_H
#define AGATE_CLI_REDUCER_H

#include "draft.h"
#include "trial.h"

typedef struct reduction {
    const char *scratch_path; /* Each candidate is written here. */
    agate_device_options failing;
    /* If set, a candidate must also pass with these, so that it still shows the difference. */
    const agate_device_options *passing;
    const trial *failure; /* Of the whole capture, twice: what varies need not be kept. */
    const trial *again;
    double patience;
    bool quiet;
    size_t trials;
} reduction;

/* Whether the trial failed as the whole capture did. */
bool reduction_matches(const reduction *self, const trial *ran);

agate_status reduce_draft(reduction *how, draft *work, agate_error *error);

#endif
