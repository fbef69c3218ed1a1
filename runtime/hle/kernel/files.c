#include "files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "errors.h"
#include "hle/process/process.h"
#include "mounts.h"

enum {
    FIRST_FILE = 3,
    MAX_FILES = 1024,
    CURRENT_OFFSET = -1,
    /* The device may keep guest pages protected until the CPU touches them, and a system call does
     * not fault. So bytes pass through a buffer of ours. */
    TRANSFER_SIZE = 64 << 10,
};

_Static_assert(sizeof(guest_stat) == 120, "the guest's layout");

/* One more than the host's descriptor; zero where none is open. */
static atomic_int open_files[MAX_FILES];

/* -1, which every system call refuses with EBADF, if it is not open. */
static int host_descriptor(int descriptor) {
    if (descriptor == STDOUT_FILENO && process.options.print_to_stderr)
        return STDERR_FILENO;
    if (descriptor < FIRST_FILE)
        return descriptor < 0 ? -1 : descriptor;
    return descriptor < MAX_FILES ? open_files[descriptor] - 1 : -1;
}

static int64_t result_of(int64_t host_result) {
    return host_result < 0 ? kernel_result(errno) : host_result;
}

static int host_flags(int flags) {
    static const struct {
        int guest, host;
    } known[] = {{OPEN_NONBLOCKING, O_NONBLOCK}, {OPEN_APPEND, O_APPEND},
                 {OPEN_SYNCHRONOUS, O_SYNC},     {OPEN_CREATE, O_CREAT},
                 {OPEN_TRUNCATE, O_TRUNC},       {OPEN_EXCLUSIVE, O_EXCL},
                 {OPEN_FOLDER, O_DIRECTORY}};
    int host = flags & O_ACCMODE;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (flags & known[i].guest)
            host |= known[i].host;
    return host;
}

int sceKernelOpen(const char *path, int flags, uint16_t mode) {
    flags = host_flags(flags);
    char host_path[PATH_MAX];
    mount_use use = flags & (O_ACCMODE | O_CREAT | O_TRUNC) ? MOUNT_WRITE : MOUNT_READ;
    int failure = (flags & O_ACCMODE) == O_ACCMODE ? EINVAL : mount_resolve(path, use, host_path);
    if (failure)
        return kernel_result(failure);
    int host = open(host_path, flags | O_NOFOLLOW | O_CLOEXEC, (mode & 0666) | 0600);
    if (host < 0)
        return kernel_result(errno);
    for (int descriptor = FIRST_FILE; descriptor < MAX_FILES; descriptor++)
        if (atomic_compare_exchange_strong(&open_files[descriptor], &(int){0}, host + 1))
            return descriptor;
    close(host);
    return kernel_result(EMFILE);
}

int sceKernelClose(int descriptor) {
    if (descriptor < FIRST_FILE || descriptor >= MAX_FILES)
        return kernel_result(descriptor < 0 || descriptor >= MAX_FILES ? EBADF : EPERM);
    return (int)result_of(close(atomic_exchange(&open_files[descriptor], 0) - 1));
}

static int64_t read_at(int descriptor, uint8_t *bytes, size_t size, int64_t offset) {
    uint8_t transfer[TRANSFER_SIZE];
    int host = host_descriptor(descriptor);
    size_t done = 0;
    ssize_t got;
    do {
        size_t piece = size - done < sizeof transfer ? size - done : sizeof transfer;
        got = offset == CURRENT_OFFSET ? read(host, transfer, piece)
                                       : pread(host, transfer, piece, offset + (int64_t)done);
        if (got <= 0)
            return done ? (int64_t)done : result_of(got);
        memcpy(bytes + done, transfer, (size_t)got);
        done += (size_t)got;
    } while (got == sizeof transfer);
    return (int64_t)done;
}

int64_t sceKernelRead(int descriptor, void *bytes, size_t size) {
    return bytes ? read_at(descriptor, bytes, size, CURRENT_OFFSET) : kernel_result(EFAULT);
}

int64_t sceKernelPread(int descriptor, void *bytes, size_t size, int64_t offset) {
    if (!bytes || offset < 0)
        return kernel_result(bytes ? EINVAL : EFAULT);
    return read_at(descriptor, bytes, size, offset);
}

int64_t sceKernelWrite(int descriptor, const void *bytes, size_t size) {
    if (!bytes)
        return kernel_result(EFAULT);
    uint8_t transfer[TRANSFER_SIZE];
    size_t done = 0;
    do {
        size_t piece = size - done < sizeof transfer ? size - done : sizeof transfer;
        memcpy(transfer, (const uint8_t *)bytes + done, piece);
        ssize_t put = write(host_descriptor(descriptor), transfer, piece);
        if (put <= 0)
            return done ? (int64_t)done : result_of(put);
        done += (size_t)put;
    } while (done < size);
    return (int64_t)done;
}

int64_t sceKernelLseek(int descriptor, int64_t offset, int origin) {
    if (origin < SEEK_SET || origin > SEEK_END)
        return kernel_result(EINVAL);
    return result_of(lseek(host_descriptor(descriptor), offset, origin));
}

static int convert_stat(int host_result, const struct stat *host, guest_stat *facts) {
    if (host_result != 0 || !facts)
        return kernel_result(host_result ? errno : EFAULT);
    *facts = (guest_stat){.device = (uint32_t)host->st_dev,
                          .inode = (uint32_t)host->st_ino,
                          .mode = (uint16_t)host->st_mode,
                          .links = (uint16_t)host->st_nlink,
                          .accessed = host->st_atim,
                          .modified = host->st_mtim,
                          .changed = host->st_ctim,
                          .size = host->st_size,
                          .blocks = host->st_blocks,
                          .block_size = (uint32_t)host->st_blksize,
                          .born = host->st_mtim};
    return 0;
}

int sceKernelStat(const char *path, guest_stat *facts) {
    char host_path[PATH_MAX];
    struct stat host;
    int failure = mount_resolve(path, MOUNT_READ, host_path);
    return failure ? kernel_result(failure) : convert_stat(stat(host_path, &host), &host, facts);
}

int sceKernelFstat(int descriptor, guest_stat *facts) {
    struct stat host;
    return convert_stat(fstat(host_descriptor(descriptor), &host), &host, facts);
}

int sceKernelMkdir(const char *path, uint16_t mode) {
    char host_path[PATH_MAX];
    int failure = mount_resolve(path, MOUNT_WRITE, host_path);
    return failure ? kernel_result(failure)
                   : (int)result_of(mkdir(host_path, (mode & 0777) | 0700));
}

int sceKernelUnlink(const char *path) {
    char host_path[PATH_MAX];
    int failure = mount_resolve(path, MOUNT_WRITE, host_path);
    return failure ? kernel_result(failure) : (int)result_of(unlink(host_path));
}

int guest_open(const char *path, int flags, uint16_t mode) {
    return (int)posix_result(sceKernelOpen(path, flags, mode));
}

int guest_close(int descriptor) {
    return (int)posix_result(sceKernelClose(descriptor));
}

int64_t guest_read(int descriptor, void *bytes, size_t size) {
    return posix_result(sceKernelRead(descriptor, bytes, size));
}

int64_t guest_write(int descriptor, const void *bytes, size_t size) {
    return posix_result(sceKernelWrite(descriptor, bytes, size));
}

int64_t guest_lseek(int descriptor, int64_t offset, int origin) {
    return posix_result(sceKernelLseek(descriptor, offset, origin));
}
