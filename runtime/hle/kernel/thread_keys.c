#include "thread_keys.h"

#include "errors.h"
#include "hle/process/calls.h"
#include "hle/process/process.h"

/* FreeBSD's limits. */
enum {
    MAX_KEYS = 256,
    DESTRUCTOR_ROUNDS = 4,
};

/* A key's generation is odd while it exists, so a value set under an earlier one reads as null. */
static struct {
    atomic_uint generation;
    uint64_t destructor;
} keys[MAX_KEYS];

static _Thread_local struct {
    uint32_t generation;
    uint64_t value;
} values[MAX_KEYS];

static bool exists(uint32_t key) {
    return key < MAX_KEYS && keys[key].generation % 2;
}

int guest_pthread_key_create(uint32_t *key, uint64_t destructor) {
    uint32_t unused = 1; /* Some libraries take zero to mean no key. */
    process_lock(LOCK_STATE);
    while (exists(unused))
        unused++;
    if (unused < MAX_KEYS) {
        keys[unused].destructor = destructor;
        keys[unused].generation++;
        *key = unused;
    }
    process_unlock(LOCK_STATE);
    return unused < MAX_KEYS ? 0 : guest_errno(EAGAIN);
}

int guest_pthread_key_delete(uint32_t key) {
    if (!exists(key))
        return guest_errno(EINVAL);
    keys[key].generation++;
    return 0;
}

int guest_pthread_setspecific(uint32_t key, uint64_t value) {
    if (!exists(key))
        return guest_errno(EINVAL);
    values[key].generation = keys[key].generation;
    values[key].value = value;
    return 0;
}

uint64_t guest_pthread_getspecific(uint32_t key) {
    return exists(key) && values[key].generation == keys[key].generation ? values[key].value : 0;
}

void thread_keys_run_destructors(void) {
    for (uint32_t step = 0; step < DESTRUCTOR_ROUNDS * MAX_KEYS; step++) {
        uint32_t key = step % MAX_KEYS;
        uint64_t value = guest_pthread_getspecific(key);
        if (value && keys[key].destructor) {
            values[key].value = 0;
            call_guest(keys[key].destructor, value, 0, 0);
        }
    }
}

int guest_pthread_once(int *state, uint64_t function) {
    enum {
        NOT_DONE,
        DONE,
        IN_PROGRESS
    };
    static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
    process_lock(LOCK_STATE);
    while (*state == IN_PROGRESS)
        process_wait(&finished, NO_DEADLINE);
    if (*state == NOT_DONE) {
        *state = IN_PROGRESS;
        process_unlock(LOCK_STATE);
        call_guest(function, 0, 0, 0);
        process_lock(LOCK_STATE);
        *state = DONE;
        pthread_cond_broadcast(&finished);
    }
    process_unlock(LOCK_STATE);
    return 0;
}
