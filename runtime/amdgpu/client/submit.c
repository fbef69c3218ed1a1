/* Contexts and command submission. All contexts share one ring of each kind, as on the hardware. */
#include <sys/param.h>

#include "client.h"

static handle_table contexts;

int context_operate(union drm_amdgpu_ctx *arguments) {
    struct drm_amdgpu_ctx_in asked = arguments->in;
    memset(&arguments->out, 0, sizeof arguments->out);
    if (asked.op == AMDGPU_CTX_OP_ALLOC_CTX)
        return handle_create(&contexts, 1, &arguments->out.alloc.ctx_id) ? 0 : -ENOMEM;
    if (!handle_find(&contexts, asked.ctx_id))
        return -EINVAL;
    switch (asked.op) {
    case AMDGPU_CTX_OP_FREE_CTX: handle_destroy(&contexts, asked.ctx_id); return 0;
    /* A context is never reset: the process ends when its work fails. */
    case AMDGPU_CTX_OP_QUERY_STATE:
    case AMDGPU_CTX_OP_QUERY_STATE2: return 0;
    default: return -EINVAL;
    }
}

typedef struct submission {
    request asked;
    fence dependencies;
    fence done;
} submission;

static int add_command_buffer(submission *self, const void *item) {
    const struct drm_amdgpu_cs_chunk_ib *buffer = item;
    request *asked = &self->asked;
    if (buffer->ip_type >= RING_COUNT || asked->buffer_count == AMDGPU_MAX_COMMAND_BUFFERS)
        return -EINVAL;
    asked->ring = buffer->ip_type;
    asked->buffers[asked->buffer_count].address = buffer->va_start;
    asked->buffers[asked->buffer_count++].dwords = buffer->ib_bytes / 4;
    return 0;
}

static int add_user_fence(submission *self, const void *item) {
    const struct drm_amdgpu_cs_chunk_fence *place = item;
    self->asked.offset = buffer_locate(place->handle, place->offset, sizeof(uint64_t));
    return self->asked.offset ? 0 : -EINVAL;
}

static int add_dependency(submission *self, const void *item) {
    const struct drm_amdgpu_cs_chunk_dep *dependency = item;
    if (dependency->ip_type >= RING_COUNT)
        return -EINVAL;
    fence awaited = {0};
    awaited.sequence[dependency->ip_type] = dependency->handle;
    fence_merge(&self->dependencies, awaited);
    return 0;
}

static int add_timeline_wait(submission *self, const void *item) {
    const struct drm_amdgpu_cs_chunk_syncobj *wait = item;
    fence awaited = {0};
    int result = syncobj_get_fence(wait->handle, wait->point, wait->flags, &awaited);
    fence_merge(&self->dependencies, awaited);
    return result;
}

static int add_binary_wait(submission *self, const void *item) {
    const struct drm_amdgpu_cs_chunk_sem *wait = item;
    return add_timeline_wait(self, &(struct drm_amdgpu_cs_chunk_syncobj){.handle = wait->handle});
}

static int signal_timeline(submission *self, const void *item) {
    const struct drm_amdgpu_cs_chunk_syncobj *signal = item;
    return syncobj_set_fence(signal->handle, signal->point, self->done);
}

static int signal_binary(submission *self, const void *item) {
    const struct drm_amdgpu_cs_chunk_sem *signal = item;
    return syncobj_set_fence(signal->handle, 0, self->done);
}

#define ITEM(name) sizeof(struct drm_amdgpu_cs_chunk_##name)

/* Every mapped buffer is always resident, so the buffer list has no handler. */
static const struct chunk_kind {
    size_t item_size;
    int (*handle)(submission *self, const void *item);
    bool after_submit;
} chunk_kinds[] = {
    [AMDGPU_CHUNK_ID_IB] = {ITEM(ib), add_command_buffer, false},
    [AMDGPU_CHUNK_ID_FENCE] = {ITEM(fence), add_user_fence, false},
    [AMDGPU_CHUNK_ID_DEPENDENCIES] = {ITEM(dep), add_dependency, false},
    [AMDGPU_CHUNK_ID_SCHEDULED_DEPENDENCIES] = {ITEM(dep), add_dependency, false},
    [AMDGPU_CHUNK_ID_SYNCOBJ_IN] = {ITEM(sem), add_binary_wait, false},
    [AMDGPU_CHUNK_ID_SYNCOBJ_OUT] = {ITEM(sem), signal_binary, true},
    [AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT] = {ITEM(syncobj), add_timeline_wait, false},
    [AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL] = {ITEM(syncobj), signal_timeline, true},
};

static int handle_chunks(const struct drm_amdgpu_cs_in *asked, bool after_submit,
                         submission *self) {
    const uint64_t *chunks = USER_POINTER(asked->chunks);
    int result = 0;
    for (uint32_t i = 0; !result && i < asked->num_chunks; i++) {
        const struct drm_amdgpu_cs_chunk *chunk = USER_POINTER(chunks[i]);
        if (chunk->chunk_id >= sizeof chunk_kinds / sizeof chunk_kinds[0])
            return -EINVAL;
        const struct chunk_kind *kind = &chunk_kinds[chunk->chunk_id];
        if (!kind->handle || kind->after_submit != after_submit)
            continue;
        size_t count = (size_t)chunk->length_dw * 4 / kind->item_size;
        for (size_t k = 0; !result && k < count; k++)
            result = kind->handle(self, USER_POINTER(chunk->chunk_data + k * kind->item_size));
    }
    return result;
}

int submit_commands(union drm_amdgpu_cs *arguments) {
    submission self = {.asked.kind = REQUEST_SUBMIT};
    int result = handle_chunks(&arguments->in, false, &self);
    if (result || self.asked.buffer_count == 0)
        return result ? result : -EINVAL;

    /* A ring keeps its own order; work on the other is waited for here. */
    uint32_t ring = self.asked.ring;
    self.dependencies.sequence[ring] = 0;
    fence_wait(self.dependencies, NO_DEADLINE);

    self.asked.sequence = submitted.sequence[ring] + 1;
    if ((result = client_ask(&self.asked)))
        return result;
    submitted.sequence[ring] = self.done.sequence[ring] = self.asked.sequence;
    result = handle_chunks(&arguments->in, true, &self);
    arguments->out.handle = self.asked.sequence;
    return result;
}

int submit_wait(union drm_amdgpu_wait_cs *arguments) {
    uint32_t ring = arguments->in.ip_type;
    if (ring >= RING_COUNT)
        return -EINVAL;
    /* All ones asks for the latest submit. */
    fence awaited = {0};
    awaited.sequence[ring] = MIN(arguments->in.handle, submitted.sequence[ring]);
    arguments->out.status = !fence_wait(awaited, (int64_t)MIN(arguments->in.timeout, NO_DEADLINE));
    return 0;
}
