/* libkernel's memory calls. Direct memory is a physical pool that a title allocates from and then
 * maps, perhaps twice; flexible memory is anonymous. */
#ifndef AGATE_HLE_MEMORY_H
#define AGATE_HLE_MEMORY_H

#include "ranges.h"

typedef struct direct_memory_info {
    uint64_t start, end;
    int32_t type;
} direct_memory_info;

typedef struct mapping_info {
    uint64_t start, end, offset;
    int32_t protection, type;
    uint8_t flags;
    char name[RANGE_NAME_SIZE];
} mapping_info;

typedef struct batch_entry {
    uint64_t address, offset, size;
    uint8_t protection, type;
    uint32_t operation;
} batch_entry;

uint64_t sceKernelGetDirectMemorySize(void);
int sceKernelAllocateDirectMemory(int64_t from, int64_t to, uint64_t size, uint64_t alignment,
                                  int type, uint64_t *offset);
int sceKernelAllocateMainDirectMemory(uint64_t size, uint64_t alignment, int type,
                                      uint64_t *offset);
int sceKernelAvailableDirectMemorySize(int64_t from, int64_t to, uint64_t alignment,
                                       uint64_t *offset, uint64_t *size);
int sceKernelReleaseDirectMemory(uint64_t offset, uint64_t size);
int sceKernelCheckedReleaseDirectMemory(uint64_t offset, uint64_t size);
int sceKernelDirectMemoryQuery(uint64_t offset, int flags, direct_memory_info *info,
                               uint64_t info_size);

int sceKernelMapDirectMemory(uint64_t *address, uint64_t size, int protection, int flags,
                             uint64_t offset, uint64_t alignment);
int sceKernelMapNamedDirectMemory(uint64_t *address, uint64_t size, int protection, int flags,
                                  uint64_t offset, uint64_t alignment, const char *name);
int sceKernelMapDirectMemory2(uint64_t *address, uint64_t size, int type, int protection, int flags,
                              uint64_t offset, uint64_t alignment);
int sceKernelMapFlexibleMemory(uint64_t *address, uint64_t size, int protection, int flags);
int sceKernelMapNamedFlexibleMemory(uint64_t *address, uint64_t size, int protection, int flags,
                                    const char *name);
int sceKernelAvailableFlexibleMemorySize(uint64_t *size);
int sceKernelReserveVirtualRange(uint64_t *address, uint64_t size, int flags, uint64_t alignment);
int sceKernelMunmap(uint64_t address, uint64_t size);
int guest_munmap(uint64_t address, uint64_t size);
int sceKernelBatchMap(const batch_entry *entries, int count, int *done);
int sceKernelBatchMap2(const batch_entry *entries, int count, int *done, int flags);

int sceKernelMprotect(uint64_t address, uint64_t size, int protection);
int sceKernelMtypeprotect(uint64_t address, uint64_t size, int type, int protection);
int sceKernelSetVirtualRangeName(uint64_t address, uint64_t size, const char *name);
int sceKernelVirtualQuery(uint64_t address, int flags, mapping_info *info, uint64_t info_size);
int sceKernelQueryMemoryProtection(uint64_t address, uint64_t *start, uint64_t *end,
                                   int *protection);

#endif
