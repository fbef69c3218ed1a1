#include <sys/param.h>

#include "client.h"

fence submitted;

void fence_merge(fence *into, fence other) {
    for (size_t ring = 0; ring < RING_COUNT; ring++)
        into->sequence[ring] = MAX(into->sequence[ring], other.sequence[ring]);
}

bool fence_is_signalled(fence self) {
    for (size_t ring = 0; ring < RING_COUNT; ring++)
        if (atomic_load(&server.state->completed[ring]) < self.sequence[ring])
            return false;
    return true;
}

static bool fence_is_ready(void *self) {
    return fence_is_signalled(*(fence *)self);
}

bool fence_wait(fence self, int64_t deadline) {
    return client_wait(fence_is_ready, &self, deadline);
}
