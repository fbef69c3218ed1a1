/* Per-thread values by key, and one-time initialisation. Code built with -femulated-tls, as
 * homebrew is, keeps its thread-local variables with these. */
#ifndef AGATE_HLE_THREAD_KEYS_H
#define AGATE_HLE_THREAD_KEYS_H

#include <stdint.h>

/* These return a bare errno value. */
int guest_pthread_key_create(uint32_t *key, uint64_t destructor);
int guest_pthread_key_delete(uint32_t key);
int guest_pthread_setspecific(uint32_t key, uint64_t value);
int guest_pthread_once(int *state, uint64_t function);

uint64_t guest_pthread_getspecific(uint32_t key);

/* For a guest thread that is ending. */
void thread_keys_run_destructors(void);

#endif
