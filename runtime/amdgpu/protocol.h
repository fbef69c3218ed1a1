/* Between the stand-in amdgpu device in a guest process and the server that runs its work.
 *
 * Agate stays out of the guest's process: there it would deadlock on the Vulkan loader's lock,
 * share libraries with another Mesa, and have its layers attach to the guest's driver. The two
 * sides share a memfd, and exchange one request and one reply at a time over a socket. */
#ifndef AGATE_AMDGPU_PROTOCOL_H
#define AGATE_AMDGPU_PROTOCOL_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Holds the server's name in the abstract socket namespace. */
#define AMDGPU_SOCKET_VARIABLE "AGATE_AMDGPU_SOCKET"

#define AMDGPU_MEMORY_BYTES (UINT64_C(8) << 30)
#define AMDGPU_ADDRESS_SPACE_BYTES (UINT64_C(64) << 30)

/* The numbers are the kernel's AMDGPU_HW_IP_GFX and _COMPUTE. */
enum {
    RING_GRAPHICS,
    RING_COMPUTE,
    RING_COUNT
};

enum {
    AMDGPU_MAX_COMMAND_BUFFERS = 256
};

/* The start of the memfd. Buffers follow from AMDGPU_FIRST_BUFFER. */
typedef struct shared_state {
    atomic_uint changes; /* A futex: it moves whenever something that can be waited for does. */
    atomic_uint failure; /* The agate_status with which work failed. */
    atomic_uint_least64_t completed[RING_COUNT];
} shared_state;

enum {
    AMDGPU_FIRST_BUFFER = 65536
};

/* The server's first message, with the memfd attached. Each process gets addresses of its own. */
typedef struct welcome {
    uint64_t address_base;
} welcome;

typedef enum request_kind {
    REQUEST_MAP,
    REQUEST_UNMAP,
    REQUEST_SUBMIT,
} request_kind;

/* Sent without its unused `buffers`. The reply is an int32_t: zero, or a negative errno. */
typedef struct request {
    uint32_t kind;
    uint32_t ring;
    uint32_t writable;
    uint32_t buffer_count;
    uint64_t address;
    uint64_t size;
    uint64_t offset; /* Of the mapped pages, or of a submit's user fence if not zero. */
    uint64_t sequence;
    struct {
        uint64_t address;
        uint64_t dwords;
    } buffers[AMDGPU_MAX_COMMAND_BUFFERS];
} request;

static inline void announce_change(shared_state *state) {
    atomic_fetch_add(&state->changes, 1);
    syscall(SYS_futex, &state->changes, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

#endif
