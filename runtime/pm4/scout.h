/* Reads ahead of a parser that has stopped to compile, so that workers can build the pipelines
 * that come next meanwhile. It changes nothing that the guest can see, and never fails the device:
 * what it reads may be unfinished, or may never run. */
#ifndef AGATE_PM4_SCOUT_H
#define AGATE_PM4_SCOUT_H

#include "runtime/pm4/parser.h"

/* Follows the packets from the one that `from` is running, and then `later` buffers. Returns how
 * many packets it has seen. */
uint32_t scout_run(const parser *from, const agate_command_buffer *later, size_t later_count);

#endif
