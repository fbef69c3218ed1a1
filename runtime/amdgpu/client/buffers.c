/* Buffer objects. Each is a range of the memfd, so that the guest's mmap needs no help. */
#include <fcntl.h>
#include <sys/param.h>

#include "client.h"

enum {
    PAGE_BYTES = 4096
};

typedef struct buffer {
    uint64_t offset;
    uint64_t size; /* Zero for GDS and ordered-append counters, which are not memory. */
    struct drm_amdgpu_gem_metadata metadata;
} buffer;

/* Free ranges, in order. */
typedef struct gap {
    uint64_t offset;
    uint64_t size;
    struct gap *next;
} gap;

static handle_table buffers;

/* The last gap, which is never removed. */
static gap tail = {AMDGPU_FIRST_BUFFER, AMDGPU_MEMORY_BYTES - AMDGPU_FIRST_BUFFER, NULL};
static gap *gaps = &tail;

static uint64_t take_range(uint64_t size) {
    for (gap **link = &gaps; *link; link = &(*link)->next) {
        gap *range = *link;
        if (range->size < size)
            continue;
        uint64_t offset = range->offset;
        range->offset += size;
        range->size -= size;
        if (range->size == 0 && range != &tail) {
            *link = range->next;
            free(range);
        }
        return offset;
    }
    return 0;
}

static void return_range(uint64_t offset, uint64_t size) {
    gap **link = &gaps;
    while (*link != &tail && (*link)->offset + (*link)->size < offset)
        link = &(*link)->next;
    gap *before = *link;
    if (before->offset + before->size == offset) {
        offset = before->offset;
        size += before->size;
        *link = before->next;
        free(before);
    }
    if ((*link)->offset == offset + size) {
        (*link)->offset = offset;
        (*link)->size += size;
        return;
    }
    gap *added = malloc(sizeof *added);
    if (added) {
        *added = (gap){offset, size, *link};
        *link = added;
    }
}

int buffer_create(union drm_amdgpu_gem_create *arguments) {
    const uint64_t on_chip = AMDGPU_GEM_DOMAIN_GDS | AMDGPU_GEM_DOMAIN_GWS | AMDGPU_GEM_DOMAIN_OA;
    if (arguments->in.bo_size > AMDGPU_MEMORY_BYTES)
        return -ENOMEM;
    uint64_t size =
        arguments->in.domains & on_chip ? 0 : roundup(arguments->in.bo_size, PAGE_BYTES);
    uint32_t handle;
    buffer *created = handle_create(&buffers, sizeof *created, &handle);
    if (!created)
        return -ENOMEM;
    created->size = size;
    created->offset = size ? take_range(size) : 0;
    if (size && !created->offset) {
        handle_destroy(&buffers, handle);
        return -ENOMEM;
    }
    arguments->out = (struct drm_amdgpu_gem_create_out){.handle = handle};
    return 0;
}

/* Drivers free buffers that submitted work still uses, and rely on the kernel to keep them. */
static void wait_for_users(void) {
    fence_wait(submitted, NO_DEADLINE);
}

int buffer_close(const struct drm_gem_close *arguments) {
    wait_for_users();
    const buffer *closed = handle_find(&buffers, arguments->handle);
    if (!closed)
        return -EINVAL;
    /* The hole frees the pages, and gives their next owner the zeros it may ask for. */
    if (closed->size && fallocate(server.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                  (off_t)closed->offset, (off_t)closed->size) == 0)
        return_range(closed->offset, closed->size);
    handle_destroy(&buffers, arguments->handle);
    return 0;
}

uint64_t buffer_locate(uint32_t handle, uint64_t offset, uint64_t size) {
    const buffer *found = handle_find(&buffers, handle);
    if (!found || offset >= found->size || size > found->size - offset)
        return 0;
    return found->offset + offset;
}

int buffer_get_offset(union drm_amdgpu_gem_mmap *arguments) {
    arguments->out.addr_ptr = buffer_locate(arguments->in.handle, 0, 0);
    return arguments->out.addr_ptr ? 0 : -ENOENT;
}

int buffer_map(const struct drm_amdgpu_gem_va *arguments) {
    if (arguments->operation < AMDGPU_VA_OP_MAP || arguments->operation > AMDGPU_VA_OP_REPLACE)
        return -EINVAL;
    bool binds =
        arguments->operation == AMDGPU_VA_OP_MAP || arguments->operation == AMDGPU_VA_OP_REPLACE;
    /* The unbound pages of a sparse range stay unmapped. */
    bool has_pages = binds && !(arguments->flags & AMDGPU_VM_PAGE_PRT);
    request asked = {
        .kind = has_pages ? REQUEST_MAP : REQUEST_UNMAP,
        .address = arguments->va_address,
        .size = arguments->map_size,
        .writable = !!(arguments->flags & AMDGPU_VM_PAGE_WRITEABLE),
    };
    if (arguments->operation != AMDGPU_VA_OP_MAP)
        wait_for_users();
    if (has_pages &&
        !(asked.offset = buffer_locate(arguments->handle, arguments->offset_in_bo, asked.size)))
        return -EINVAL;
    return client_ask(&asked);
}

int buffer_metadata(struct drm_amdgpu_gem_metadata *arguments) {
    buffer *found = handle_find(&buffers, arguments->handle);
    if (!found)
        return -ENOENT;
    if (arguments->op == AMDGPU_GEM_METADATA_OP_SET_METADATA)
        found->metadata.data = arguments->data;
    else
        arguments->data = found->metadata.data;
    return 0;
}

int buffer_wait_idle(union drm_amdgpu_gem_wait_idle *arguments) {
    bool idle = fence_wait(submitted, (int64_t)MIN(arguments->in.timeout, NO_DEADLINE));
    arguments->out = (struct drm_amdgpu_gem_wait_idle_out){.status = !idle};
    return 0;
}
