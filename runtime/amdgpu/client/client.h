/* The amdgpu kernel driver's interface, served inside a guest process.
 *
 * Requests run one at a time under the client's lock, and return zero or a negative errno. */
#ifndef AGATE_AMDGPU_CLIENT_H
#define AGATE_AMDGPU_CLIENT_H

#include <amdgpu_drm.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "protocol.h"

#define USER_POINTER(number) ((void *)(uintptr_t)(number))
#define NO_DEADLINE INT64_MAX

/* ---- connection.c ---- */

typedef struct connection {
    int socket;
    int file;
    uint64_t address_base;
    shared_state *state;
} connection;

/* Valid once client_connect has succeeded. */
extern connection server;

bool client_connect(void);
bool client_owns(int fd);
void client_lock(void);
void client_unlock(void);

/* Ends the process if the server has failed or gone: nothing more could be drawn. */
int client_ask(const request *asked);

/* Sleeps without the lock until `ready`, or returns false at `deadline` on CLOCK_MONOTONIC. */
bool client_wait(bool (*ready)(void *context), void *context, int64_t deadline);

int64_t monotonic_nanoseconds(void);

/* ---- handles.c ---- */

typedef struct handle_table {
    void **objects;
    uint32_t capacity;
    uint32_t first_free; /* No handle below it is free. */
} handle_table;

/* A zero-filled object with a new handle, which is never zero; NULL when memory runs out. */
void *handle_create(handle_table *table, size_t size, uint32_t *handle);
void *handle_find(const handle_table *table, uint32_t handle);
void handle_destroy(handle_table *table, uint32_t handle);

/* ---- info.c ---- */

enum {
    PCI_VENDOR_AMD = 0x1002,
    PCI_DEVICE_NAVI10 = 0x731F
};

int get_version(struct drm_version *version);
int get_capability(struct drm_get_cap *capability);
int get_info(const struct drm_amdgpu_info *query);

/* ---- buffers.c ---- */

int buffer_create(union drm_amdgpu_gem_create *arguments);
int buffer_close(const struct drm_gem_close *arguments);
int buffer_get_offset(union drm_amdgpu_gem_mmap *arguments);
int buffer_map(const struct drm_amdgpu_gem_va *arguments);
int buffer_metadata(struct drm_amdgpu_gem_metadata *arguments);
int buffer_wait_idle(union drm_amdgpu_gem_wait_idle *arguments);

/* Where those bytes of a buffer lie in the memfd, or zero if it does not hold them. */
uint64_t buffer_locate(uint32_t handle, uint64_t offset, uint64_t size);

/* ---- fences.c ---- */

/* Rings run in order, so any set of submits is the last number on each. */
typedef struct fence {
    uint64_t sequence[RING_COUNT];
} fence;

/* Everything submitted so far. */
extern fence submitted;

void fence_merge(fence *into, fence other);
bool fence_is_signalled(fence self);
bool fence_wait(fence self, int64_t deadline);

/* ---- syncobj.c ---- */

int syncobj_create(struct drm_syncobj_create *arguments);
int syncobj_destroy(const struct drm_syncobj_destroy *arguments);
int syncobj_reset(const struct drm_syncobj_array *arguments);
int syncobj_signal(const struct drm_syncobj_timeline_array *arguments);
int syncobj_query(const struct drm_syncobj_timeline_array *arguments);
int syncobj_wait(struct drm_syncobj_timeline_wait *arguments);
int syncobj_transfer(const struct drm_syncobj_transfer *arguments);
int syncobj_export(struct drm_syncobj_handle *arguments);
int syncobj_import(const struct drm_syncobj_handle *arguments);

/* Point zero is a binary use. With WAIT_FOR_SUBMIT in `flags`, a missing point is waited for. */
int syncobj_get_fence(uint32_t handle, uint64_t value, uint32_t flags, fence *result);
int syncobj_set_fence(uint32_t handle, uint64_t value, fence signal);

/* ---- submit.c ---- */

int context_operate(union drm_amdgpu_ctx *arguments);
int submit_commands(union drm_amdgpu_cs *arguments);
int submit_wait(union drm_amdgpu_wait_cs *arguments);

#endif
