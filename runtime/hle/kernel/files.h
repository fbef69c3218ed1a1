/* Files. Descriptors 0 to 2 are this program's; the guest cannot name any other host descriptor. */
#ifndef AGATE_HLE_FILES_H
#define AGATE_HLE_FILES_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* FreeBSD's O_ flags. */
enum {
    OPEN_WRITE = 1,
    OPEN_READ_WRITE = 2,
    OPEN_NONBLOCKING = 4,
    OPEN_APPEND = 8,
    OPEN_SYNCHRONOUS = 0x80,
    OPEN_CREATE = 0x200,
    OPEN_TRUNCATE = 0x400,
    OPEN_EXCLUSIVE = 0x800,
    OPEN_FOLDER = 0x20000,
};

/* FreeBSD 9's struct stat. */
typedef struct guest_stat {
    uint32_t device, inode;
    uint16_t mode, links;
    uint32_t user, group, special_device;
    struct timespec accessed, modified, changed;
    int64_t size, blocks;
    uint32_t block_size, flags, generation, spare;
    struct timespec born;
} guest_stat;

int sceKernelOpen(const char *path, int flags, uint16_t mode);
int sceKernelClose(int descriptor);
int64_t sceKernelRead(int descriptor, void *bytes, size_t size);
int64_t sceKernelPread(int descriptor, void *bytes, size_t size, int64_t offset);
int64_t sceKernelWrite(int descriptor, const void *bytes, size_t size);
int64_t sceKernelLseek(int descriptor, int64_t offset, int origin);
int sceKernelStat(const char *path, guest_stat *facts);
int sceKernelFstat(int descriptor, guest_stat *facts);
int sceKernelMkdir(const char *path, uint16_t mode);
int sceKernelUnlink(const char *path);

int guest_open(const char *path, int flags, uint16_t mode);
int guest_close(int descriptor);
int64_t guest_read(int descriptor, void *bytes, size_t size);
int64_t guest_write(int descriptor, const void *bytes, size_t size);
int64_t guest_lseek(int descriptor, int64_t offset, int origin);

#endif
