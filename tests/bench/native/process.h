/* Each run has a process of its own: a failure costs one cell of the table, and exiting frees all.
 */
#ifndef AGATE_BENCH_PROCESS_H
#define AGATE_BENCH_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

/* Prints the message and ends this process. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether the child got to the end of `run`. */
bool run_in_child(void (*run)(void *context), void *context);

/* Zeroed memory that later children share, for the life of the process. */
void *shared_memory(size_t bytes);

#endif
