/* Physical memory: its files and their chunks. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/memory/pages.h"
#include "runtime/record/shadow.h"

#define LARGEST_MEMORY (UINT64_C(1) << 40)

static void *map_or_null(uint64_t size, int flags, int fd) {
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, fd, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static bool can_import(const struct vulkan *vk) {
    return vk->features.external_memory_host && vk->import_alignment <= PAGE_BYTES;
}

bool memory_create(agate_device *device) {
    const struct vulkan *vk = &device->vk;
    agate_memory_mode mode = device->options.memory;
    if (mode == AGATE_MEMORY_IMPORT && !can_import(vk))
        return device_fail(device, AGATE_BAD_INPUT,
                           "%s cannot import host memory%s; use the mirror", vk->name,
                           device->options.renderdoc_path ? " under RenderDoc" : "");
    struct guest_memory *memory = device->memory = device_calloc(device, 1, sizeof *memory);
    if (!memory)
        return false;
    /* Integrated GPUs share memory too, but Linux's drivers for them import only anonymous pages
     * or pin all that they import. */
    bool shares_memory = vk->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    /* Only the mirror can tell a capture which bytes of a page the GPU wrote, and which the CPU. */
    bool prefers_import = shares_memory && can_import(vk) && !device->options.capture_path;
    memory->mirror = mode == AGATE_MEMORY_MIRROR || (mode == AGATE_MEMORY_AUTO && !prefers_import);
    memory->epoch = memory->clock = memory->disturbed = memory->writes = 1;
    tracker_open(memory);
    return true;
}

agate_memory_mode agate_device_memory_mode(const agate_device *device) {
    return device->memory->mirror ? AGATE_MEMORY_MIRROR : AGATE_MEMORY_IMPORT;
}

static void destroy_chunk(struct chunk *chunk) {
    if (!chunk)
        return;
    if (chunk->clean)
        munmap(chunk->clean, chunk->size);
    free(chunk->blocks);
    free(chunk->stamps);
    free(chunk->hashes);
    free(chunk);
}

static void destroy_memory(agate_device *device, agate_memory *memory) {
    banks_destroy(device, memory);
    for (size_t i = 0; i < chunk_count(memory->size); i++)
        destroy_chunk(memory->chunks[i]);
    if (memory->bytes)
        munmap(memory->bytes, memory->size);
    if (memory->fd >= 0)
        close(memory->fd);
    free(memory);
}

void memory_destroy(agate_device *device) {
    struct guest_memory *memory = device->memory;
    if (!memory)
        return;
    page_table_destroy(device);
    write_back_destroy(memory);
    while (memory->memories) {
        agate_memory *next = memory->memories->next;
        destroy_memory(device, memory->memories);
        memory->memories = next;
    }
    tracker_close(memory);
    free(memory->mappings.items);
    free(memory->uses.items);
    free(memory->dirty_blocks.items);
    free(memory->claims.items);
    free(memory);
    device->memory = NULL;
}

static agate_status open_file(agate_memory *memory, int fd, agate_error *error) {
    memory->fd =
        fd < 0 ? memfd_create("agate guest memory", MFD_CLOEXEC) : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    struct stat file;
    if (memory->fd < 0 || (fd < 0 && ftruncate(memory->fd, (off_t)memory->size) != 0) ||
        fstat(memory->fd, &file) != 0)
        return agate_fail(error, AGATE_BAD_INPUT, "cannot open guest memory: %s", strerror(errno));
    if ((uint64_t)file.st_size < memory->size)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "the file for %" PRIu64 " bytes of guest memory holds only %" PRIu64,
                          memory->size, (uint64_t)file.st_size);
    memory->bytes = map_or_null(memory->size, MAP_SHARED, memory->fd);
    if (!memory->bytes)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "cannot map %" PRIu64 " bytes of guest memory: %s", memory->size,
                          strerror(errno));
    return AGATE_OK;
}

agate_status agate_memory_create(agate_device *device, int fd, uint64_t size, agate_memory **memory,
                                 agate_error *error) {
    *memory = NULL;
    if (!size || size % PAGE_BYTES || size > LARGEST_MEMORY)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "guest memory of %" PRIu64 " bytes is not whole pages up to 1 TiB", size);
    agate_memory *made = calloc(1, sizeof *made + chunk_count(size) * sizeof(struct chunk *));
    if (!made)
        return agate_fail(error, AGATE_BAD_INPUT, "out of memory");
    made->size = size;
    agate_status status = open_file(made, fd, error);
    if (status != AGATE_OK) {
        destroy_memory(device, made);
        return status;
    }
    device_lock(device);
    struct guest_memory *all = device->memory;
    made->tracked = fd < 0 && all->userfault >= 0;
    made->index = all->memories ? all->memories->index + 1 : 0;
    made->next = all->memories;
    *memory = all->memories = made;
    shadow_note_memory(device, made);
    device_unlock(device);
    return AGATE_OK;
}

/* What its pages are compared with, to find the CPU's writes. */
static bool add_reference(agate_device *device, struct chunk *chunk) {
    if (!device->memory->mirror) {
        chunk->hashes = device_calloc(device, chunk->size / PAGE_BYTES, sizeof *chunk->hashes);
        return chunk->hashes;
    }
    chunk->clean = map_or_null(chunk->size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return chunk->clean ||
           device_fail(device, AGATE_GUEST_FAULT, "cannot map guest memory %u at 0x%" PRIx64 ": %s",
                       chunk->memory->index, chunk->offset, strerror(errno));
}

static struct chunk *create_chunk(agate_device *device, agate_memory *memory, uint64_t offset) {
    struct chunk *chunk = device_calloc(device, 1, sizeof *chunk);
    if (!chunk)
        return NULL;
    uint64_t size = min_u64(CHUNK_BYTES, memory->size - offset);
    *chunk = (struct chunk){
        .memory = memory,
        .offset = offset,
        .size = size,
        .bytes = memory->bytes + offset,
        .blocks =
            device_calloc(device, align_up(size, BLOCK_BYTES) / BLOCK_BYTES, sizeof(struct block)),
        .stamps = device_calloc(device, size / PAGE_BYTES, sizeof(uint64_t)),
    };
    if (chunk->blocks && chunk->stamps && add_reference(device, chunk))
        return chunk;
    destroy_chunk(chunk);
    return NULL;
}

bool chunks_prepare(agate_device *device, agate_memory *memory, uint64_t offset, uint64_t size) {
    for (size_t i = offset / CHUNK_BYTES; i < chunk_count(offset + size); i++) {
        if (!memory->chunks[i])
            memory->chunks[i] = create_chunk(device, memory, i * CHUNK_BYTES);
        if (!memory->chunks[i])
            return false;
    }
    return banks_prepare(device, memory, offset, size);
}

/* A page that was once filled counts as filled for good, which costs only a needless look. */
uint64_t pages_filled(const struct pages *pages) {
    struct block *block = pages->block;
    uint64_t start = pages->chunk->offset + page_offset(pages, 0);
    for (uint64_t unsure = pages->mask & ~block->filled; unsure;) {
        uint64_t offset = start + (uint64_t)__builtin_ctzll(unsure) * PAGE_BYTES;
        off_t data = lseek(pages->chunk->memory->fd, (off_t)offset, SEEK_DATA);
        if (data < 0 && errno != ENXIO)
            block->filled |= unsure; /* This kernel does not tell. */
        if (data < 0 || (uint64_t)data >= start + BLOCK_BYTES)
            break;
        unsigned page = (unsigned)(((uint64_t)data - start) / PAGE_BYTES);
        block->filled |= page_mask(page, 1);
        unsure &= ~page_mask(0, page + 1);
    }
    return pages->mask & block->filled;
}
