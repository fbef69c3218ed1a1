/* Guest memory as a capture had it at some record, without a device. */
#ifndef AGATE_CLI_VIEW_H
#define AGATE_CLI_VIEW_H

#include "capture/capture.h"

typedef struct guest_view guest_view;

guest_view *view_create(capture_file *file);
void view_destroy(guest_view *view);

/* Give it the records in order. */
void view_apply(guest_view *view, const capture_record *record);

/* Where the address is mapped, and the stored page that lies there, as a write of one byte. */
bool view_locate(const guest_view *view, uint64_t address, capture_bytes *place);

/* False if any of it is not mapped, or cannot be read. */
bool view_read(guest_view *view, uint64_t address, void *bytes, size_t size);

/* The name of a packet's opcode. */
const char *packet_name(const capture_record *packet);

bool packet_draws(const capture_record *packet);
bool packet_dispatches(const capture_record *packet);

#endif
