/* Keeps a plane in step with guest memory.
 *
 * Guest memory is where all aliases meet. A plane that was written claims its bytes, so whatever
 * wants them next, another image included, has it written back first; and it watches them, so it
 * is uploaded again when anything else has changed them. */
#ifndef AGATE_IMAGE_COHERENCE_H
#define AGATE_IMAGE_COHERENCE_H

#include "runtime/image/image.h"

void plane_start_tracking(struct plane *plane);

/* Brings the levels up to date. If it copies anything, a barrier follows. */
bool plane_refresh(agate_device *device, struct plane *plane, struct interval levels);

/* Call after recording a write to a part that was up to date. */
void plane_mark_written(agate_device *device, struct plane *plane, struct part part);

bool plane_write_back(agate_device *device, struct plane *plane);

#endif
