/* The packets of unfinished submits, as they ran.
 *
 * The journal is always kept, so that a failure can be captured afterwards. It is flat: calls,
 * conditions and waits have been decided, and are left out. So what it lists runs the same way
 * again with no second queue or CPU to meet its waits. */
#ifndef AGATE_RECORD_JOURNAL_H
#define AGATE_RECORD_JOURNAL_H

#include "capture/capture.h"
#include "runtime/pm4/parser.h"

bool journal_create(agate_device *device);
void journal_destroy(agate_device *device);

/* Bracket a queue's turn at the submit with that serial. */
void journal_begin_turn(parser *self, uint64_t submit);
void journal_end_turn(agate_device *device);

/* Ends the turn from inside a packet that will never return. */
void journal_abandon_turn(agate_device *device);

/* After a packet has run or failed. */
void journal_note(parser *self, const packet *p);

/* The submit has finished, and done no harm. */
void journal_retire(const parser *self, uint64_t submit);

/* ---- For recording ---- */

/* The epoch of guest memory and the batch in which the oldest entry began. False if there is none.
 */
bool journal_start(const agate_device *device, uint64_t *epoch, uint64_t *batch);

/* Every queue, set up as it is now, or as its oldest entry found it. */
void journal_write_queues(agate_device *device, capture_writer *writer, bool as_found);

void journal_write_entries(agate_device *device, capture_writer *writer);

#endif
