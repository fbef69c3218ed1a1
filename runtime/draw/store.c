#include "runtime/draw/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/core/array.h"
#include "runtime/core/files.h"
#include "runtime/draw/map.h"

enum {
    MAX_FILE_BYTES = 1 << 30,
    INTERLEAVED_RECORDS = 64, /* How far to look past what another process wrote meanwhile. */
    LOCK_TRIES = 200,
    LOCK_PAUSE_MICROSECONDS = 5000
};

struct header {
    uint16_t kind;
    uint16_t run; /* Tells apart the runs that wrote the file. */
    uint32_t size;
    uint64_t key;
    uint64_t name;
    uint64_t checksum;
    uint64_t seal; /* Of the fields above and of the build, so another build's record is damaged. */
};

struct store {
    agate_device *device;
    char *path;
    char *driver_path;
    int fd;
    bool full;
    uint16_t run;
    uint64_t build;
    ARRAY(store_record) records;
    struct map keys;
    struct map names;
};

/* Hashes the notes of the library that holds this function, among them the linker's build id. A
 * version number would miss every change between releases. */
static int hash_own_image(struct dl_phdr_info *image, size_t size, void *result) {
    (void)size;
    bool ours = false;
    for (size_t i = 0; i < image->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &image->dlpi_phdr[i];
        ours |= segment->p_type == PT_LOAD &&
                (uintptr_t)hash_own_image - image->dlpi_addr - segment->p_vaddr < segment->p_memsz;
    }
    uint64_t *hash = result;
    for (size_t i = 0; ours && i < image->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &image->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            *hash = XXH3_64bits_withSeed((const void *)(image->dlpi_addr + segment->p_vaddr),
                                         segment->p_filesz, *hash);
    }
    return ours;
}

/* All but guest state that decides what a module or a pipeline is. */
static uint64_t hash_settings(const agate_device *device) {
    const agate_device_options *options = &device->options;
    const bool choices[] = {options->exact, options->wide_lanes, options->debug_info,
                            options->no_workarounds, options->renderdoc_path != NULL};
    uint64_t hash = XXH3_64bits(choices, sizeof choices);
    hash = XXH3_64bits_withSeed(&device->vk.host, sizeof device->vk.host, hash);
    return XXH3_64bits_withSeed(device->vk.name, strlen(device->vk.name), hash);
}

static uint64_t seal(const struct store *store, const struct header *header) {
    return XXH3_64bits_withSeed(header, offsetof(struct header, seal), store->build);
}

static bool read_header(const struct store *store, int fd, uint64_t offset, struct header *header) {
    return pread(fd, header, sizeof *header, (off_t)offset) == sizeof *header &&
           header->seal == seal(store, header);
}

static store_record locate(const struct header *header, uint64_t offset) {
    return (store_record){.kind = header->kind,
                          .run = header->run,
                          .size = header->size,
                          .key = header->key,
                          .name = header->name,
                          .checksum = header->checksum,
                          .offset = offset + sizeof *header};
}

static void *read_body(int fd, const store_record *entry) {
    void *bytes = malloc(entry->size + 1ull);
    if (bytes && pread(fd, bytes, entry->size, (off_t)entry->offset) == entry->size &&
        XXH3_64bits(bytes, entry->size) == entry->checksum)
        return bytes;
    free(bytes);
    return NULL;
}

static bool write_record(const struct store *store, int fd, struct header header,
                         const void *bytes) {
    header.checksum = XXH3_64bits(bytes, header.size);
    header.seal = seal(store, &header);
    const struct iovec parts[] = {{&header, sizeof header}, {(void *)bytes, header.size}};
    errno = ENOSPC; /* A short write does not set it. */
    return writev(fd, parts, COUNT_OF(parts)) == (ssize_t)(sizeof header + header.size);
}

/* A process that was stopped while it held the lock must not stop the others. */
static bool lock_file(int fd) {
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return true;
        if (errno != EWOULDBLOCK)
            break;
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return false;
}

/* Lists the records, and cuts the file off at the first that is damaged or from another build. */
static bool scan(struct store *store) {
    struct stat status;
    if (fstat(store->fd, &status))
        return false;
    uint64_t size = (uint64_t)status.st_size, offset = 0;
    struct header header;
    while (size < MAX_FILE_BYTES && read_header(store, store->fd, offset, &header) &&
           offset + sizeof header + header.size <= size) {
        store_record *entry = ARRAY_PUSH(store->device, store->records);
        if (!entry)
            return false;
        *entry = locate(&header, offset);
        offset = entry->offset + entry->size;
    }
    return offset == size || ftruncate(store->fd, (off_t)offset) == 0;
}

static bool index_records(struct store *store) {
    for (size_t i = 0; i < store->records.count; i++) {
        store_record *entry = &store->records.items[i];
        entry->same_key = map_find(&store->keys, entry->key);
        if (!map_put(store->device, &store->keys, entry->key, entry) ||
            !map_put(store->device, &store->names, entry->name, entry))
            return false;
    }
    return true;
}

static char *file_path(const agate_device *device, const char *extension) {
    char *path;
    return asprintf(&path, "%s/%016" PRIx64 ".%s", device->options.cache_folder,
                    hash_settings(device), extension) < 0
               ? NULL
               : path;
}

static bool open_file(struct store *store) {
    store->path = file_path(store->device, "shaders");
    store->driver_path = file_path(store->device, "driver");
    if (!store->path || !store->driver_path)
        return false;
    make_folders(store->path);
    store->fd = open(store->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return store->fd >= 0 && lock_file(store->fd) && scan(store) && !flock(store->fd, LOCK_UN) &&
           index_records(store);
}

struct store *store_open(agate_device *device) {
    struct store *store = device->options.cache_folder ? calloc(1, sizeof *store) : NULL;
    if (!store)
        return NULL;
    store->device = device;
    store->fd = -1;
    store->run = (uint16_t)(clock_nanoseconds() >> 10);
    dl_iterate_phdr(hash_own_image, &store->build);
    if (open_file(store))
        return store;
    device_log(device, AGATE_LOG_WARNING, "shaders will not be kept in %s: %s",
               device->options.cache_folder, strerror(errno));
    store_close(store);
    return NULL;
}

void store_close(struct store *store) {
    if (!store)
        return;
    if (store->fd >= 0)
        close(store->fd);
    free(store->path);
    free(store->driver_path);
    free(store->records.items);
    free(store->keys.entries);
    free(store->names.entries);
    free(store);
}

store_record *store_by_key(const struct store *store, uint64_t key) {
    return store ? map_find(&store->keys, key) : NULL;
}

store_record *store_by_name(const struct store *store, uint64_t name) {
    return store ? map_find(&store->names, name) : NULL;
}

store_record *store_next(const struct store *store, store_record *previous) {
    const store_record *end = store->records.items + store->records.count;
    for (store_record *next = previous + 1; next < end && next < previous + INTERLEAVED_RECORDS;
         next++)
        if (next->run == previous->run)
            return next;
    return NULL;
}

void *store_read(const struct store *store, const store_record *entry) {
    return read_body(store->fd, entry);
}

void store_add(struct store *store, record_kind kind, uint64_t key, uint64_t name,
               const void *bytes, size_t size) {
    if (!store || store->full || size >= MAX_FILE_BYTES)
        return;
    struct header header = {(uint16_t)kind, store->run, (uint32_t)size, key, name, 0, 0};
    store->full = !lock_file(store->fd) || !write_record(store, store->fd, header, bytes);
    if (store->full)
        device_log(store->device, AGATE_LOG_WARNING, "no more shaders will be kept in %s: %s",
                   store->path, strerror(errno));
    flock(store->fd, LOCK_UN);
}

void *store_read_driver_data(const struct store *store, size_t *size) {
    int fd = store && store->records.count ? open(store->driver_path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    struct header header;
    void *bytes = NULL;
    if (read_header(store, fd, 0, &header)) {
        store_record entry = locate(&header, 0);
        bytes = read_body(fd, &entry);
        *size = bytes ? entry.size : 0;
    }
    close(fd);
    return bytes;
}

void store_write_driver_data(const struct store *store, const void *bytes, size_t size) {
    char *temporary;
    if (!store || size >= MAX_FILE_BYTES ||
        asprintf(&temporary, "%s.XXXXXX", store->driver_path) < 0)
        return;
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd >= 0) {
        bool written = write_record(store, fd, (struct header){.size = (uint32_t)size}, bytes);
        if (close(fd) || !written || rename(temporary, store->driver_path))
            unlink(temporary);
    }
    free(temporary);
}
