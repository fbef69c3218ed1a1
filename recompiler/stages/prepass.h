/* The geometry pre-pass: its compute stage, and the vertex stage that reads what that leaves. */
#ifndef AGATE_STAGES_PREPASS_H
#define AGATE_STAGES_PREPASS_H

#include "agate/geometry_abi.h"
#include "recompiler/stages/stage.h"

extern const stage prepass_stage;

/* Which four words of a record hold that export target; false if it is not kept. */
bool prepass_record_slot(const agate_geometry_layout *layout, unsigned target, uint32_t *slot);

#endif
