/* A guest thread: a host thread with the guest's thread-local storage and a record of its calls. */
#ifndef AGATE_HLE_THREAD_H
#define AGATE_HLE_THREAD_H

#include <pthread.h>
#include <setjmp.h>

#include "hle/loader/title.h"
#include "switch.h"

#define MAX_CALL_DEPTH 64
#define RECENT_CALLS 8
#define THREAD_NAME_SIZE 32

/* A call into a system library that has not returned. */
typedef struct call_frame {
    uint64_t saved_rbx;
    uint64_t return_address;
    void (*function)(void);
    const char *name;
    bool in_callback; /* The library has called guest code in turn. */
} call_frame;

/* What fs points at in guest code. The executable's thread-local block lies just below. */
typedef struct thread_control_block {
    struct thread_control_block *self;
    void **module_blocks;
    struct guest_thread *thread;
    uint64_t unused[5];
    uint64_t host_base;
    uint64_t mark; /* Tells this block from glibc's. */
} thread_control_block;

typedef struct guest_thread {
    pthread_t host;
    _Atomic int references; /* The thread's own, and that of whoever may join it. */
    char name[THREAD_NAME_SIZE];
    void (*body)(void);
    uint64_t entry, argument, result;
    jmp_buf finish;
    int error_number, net_error_number;

    thread_control_block *control;
    void *module_blocks[MAX_MODULES + 1]; /* By module id; made when first asked for. */

    call_frame frames[MAX_CALL_DEPTH];
    uint32_t depth;
    const char *recent[RECENT_CALLS];
    uint64_t call_count;
} guest_thread;

/* NULL on a thread that is not the guest's. */
extern _Thread_local guest_thread *current_thread;

/* Whether guest code runs with an fs base of its own; see thread_choose_tls. */
extern bool thread_swaps_fs;

/* Only an executable with thread-local data reads fs; modules ask __tls_get_addr. Other titles
 * keep the host's base, which spares the switch and works under every debugging tool. */
agate_status thread_choose_tls(agate_error *error);

/* These return an errno value. `thread` is allocated, and has its name and body set. */
int thread_start(guest_thread *thread, size_t stack_size);
int thread_start_main(void (*body)(void));

/* Gives up the right to join it. It is freed once it has also ended. */
void thread_release(guest_thread *thread);

/* For signal handlers. If fs is the guest's, switches to the host's and returns the guest's base,
 * to be given to thread_restore_fs; otherwise returns zero. */
uint64_t thread_use_host_fs(void);
void thread_restore_fs(uint64_t base);

typedef struct tls_index {
    uint64_t module, offset;
} tls_index;

void *guest_tls_get_addr(const tls_index *index);

#endif
