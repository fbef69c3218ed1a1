#include "agate/recompiler.h"

const char *agate_stage_name(agate_stage stage) {
    static const char *const names[AGATE_STAGE_COUNT] = {
        "cs", "ps", "nggvs", "ngggs", "nggtes", "hs", "vs", "tes", "gs", "gscopy", "vsprolog",
    };
    return (unsigned)stage < AGATE_STAGE_COUNT ? names[stage] : "unknown";
}
