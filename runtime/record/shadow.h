/* Guest memory's part of a capture.
 *
 * A shadow is a page as a replay will have it. Where the guest's page differs from its shadow when
 * work first uses it, the CPU has written it. What the GPU writes goes into the shadow too, and is
 * kept as a result. So a capture holds only pages that work uses, and no output as an input. */
#ifndef AGATE_RECORD_SHADOW_H
#define AGATE_RECORD_SHADOW_H

#include "capture/capture.h"
#include "runtime/memory/pages.h"

/* Memories and mappings as they are now. */
void shadow_write_layout(agate_device *device, capture_writer *writer);

/* The pages that work may have used since then, as they are now. False if that is too many. */
bool shadow_write_used_pages(agate_device *device, capture_writer *writer, uint64_t epoch,
                             uint64_t batch);

void shadow_destroy(agate_device *device);

/* ---- These do nothing unless the device is recording. ---- */

void shadow_note_memory(agate_device *device, const agate_memory *memory);
void shadow_note_mapping(agate_device *device, const agate_mapping *mapping);
void shadow_note_unmapping(agate_device *device, uint64_t address, uint64_t size);

/* Work is about to use the bytes. */
void shadow_examine(agate_device *device, struct span span);
void shadow_examine_range(agate_device *device, uint64_t address, uint64_t size);

/* The command processor has written the bytes on the CPU. What a clock or a query gives is not
 * `repeatable`, so a replay does not check it. */
void shadow_note_store(agate_device *device, struct span span, bool repeatable);

/* GPU writes have come back: the mirror's packed pages, before it merges them, or else NULL. */
void shadow_note_arrival(agate_device *device, const struct pages *pages, const uint8_t *gpu);

/* Adds the pages that have been written since the last call. No write may be on its way. */
void shadow_write_results(agate_device *device);

#endif
