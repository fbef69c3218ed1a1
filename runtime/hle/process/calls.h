/* Calls from guest code into the system libraries, and back. */
#ifndef AGATE_HLE_CALLS_H
#define AGATE_HLE_CALLS_H

#include "hle/libraries.h"
#include "thread.h"

/* The address at which guest code reaches a served function or object. */
uint64_t call_bind(const library_export *export);

/* An address whose use stops the title with the import's name. The strings must stay valid. */
uint64_t call_bind_missing(const char *nid, const char *library, bool is_data);

/* Whether more than MAX_IMPORTS have been bound, so that some addresses are wrong. */
bool call_stubs_ran_out(void);

/* Stops the title if `address` belongs to a missing data import, which code at `user` touched. */
void call_check_missing_data(uint64_t address, uint64_t user);

/* Runs a guest function on the current guest thread. */
uint64_t call_guest(uint64_t function, uint64_t first, uint64_t second, uint64_t third);

/* Stops the title: the library function in progress was asked for something it cannot do. */
_Noreturn void call_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The C halves of import_entry in switch.S. The second returns the guest's fs base, or zero. */
call_frame *call_enter(uint32_t index, const uint64_t arguments[6], uint64_t return_address);
uint64_t call_leave(uint64_t result);

#endif
