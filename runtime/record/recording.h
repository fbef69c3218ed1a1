/* Writing captures: as the work runs, or after it has failed.
 *
 * While `device->recording` is set, each turn of a queue is waited for, so that the CPU's writes,
 * the packets and their results fall into one order. */
#ifndef AGATE_RECORD_RECORDING_H
#define AGATE_RECORD_RECORDING_H

#include "capture/capture.h"
#include "runtime/core/device.h"

/* Opens the file that the options name, if they do. */
bool recording_create(agate_device *device);

/* While recording: waits for all work, and adds what it wrote. */
void recording_settle(agate_device *device);

/* Ends the recording of a device that has failed, or else captures its unfinished submits at
 * `spare_path` unless that is NULL. Returns the capture's path; or NULL, with a message in `error`
 * if one should have been written. */
const char *recording_save_failure(agate_device *device, const char *report, const char *spare_path,
                                   capture_error *error);

#endif
