#include "../support/gpu.h"
#include "jobs.h"

enum {
    FLEXIBLE = 0x11, /* mapping_info.flags, with "committed". */
    DIRECT = 0x12,
};

static mapping_info query(const void *address) {
    mapping_info info;
    SUCCEEDS(sceKernelVirtualQuery(address, 0, &info, sizeof info));
    return info;
}

static bool is_unmapped(const void *address) {
    mapping_info info;
    return sceKernelVirtualQuery(address, 0, &info, sizeof info) == KERNEL_ERROR(EACCES);
}

static void allocation(void) {
    const int64_t pool = INT64_C(12) << 30;
    int64_t first, second, start;
    size_t size;
    direct_info info;
    EQUAL(sceKernelGetDirectMemorySize(), pool);
    EQUAL(sceKernelAllocateMainDirectMemory(PAGE + 1, 0, 3, &first), KERNEL_ERROR(EINVAL));
    EQUAL(sceKernelAllocateMainDirectMemory(PAGE, 3 * PAGE, 3, &first), KERNEL_ERROR(EINVAL));
    EQUAL(sceKernelAllocateMainDirectMemory(pool + PAGE, 0, 3, &first), KERNEL_ERROR(EAGAIN));
    SUCCEEDS(sceKernelAllocateMainDirectMemory(PAGE, 0, 3, &first));
    SUCCEEDS(sceKernelAllocateDirectMemory(PAGE, pool, 2 * PAGE, 1 << 21, 12, &second));
    EQUAL(second, 1 << 21);

    SUCCEEDS(sceKernelAvailableDirectMemorySize(0, pool, 0, &start, &size));
    EQUAL(start, second + 2 * PAGE);
    EQUAL(size, pool - start);
    SUCCEEDS(sceKernelDirectMemoryQuery(second + PAGE, 0, &info, sizeof info));
    CHECK(info.start == second && info.end == start && info.type == 12);
    EQUAL(sceKernelDirectMemoryQuery(second - PAGE, 0, &info, sizeof info), KERNEL_ERROR(EACCES));
    SUCCEEDS(sceKernelDirectMemoryQuery(second - PAGE, 1, &info, sizeof info));
    EQUAL(info.start, second);

    EQUAL(sceKernelCheckedReleaseDirectMemory(second, 3 * PAGE), KERNEL_ERROR(ENOENT));
    SUCCEEDS(sceKernelCheckedReleaseDirectMemory(second, 2 * PAGE));
    SUCCEEDS(sceKernelReleaseDirectMemory(first, PAGE));
    SUCCEEDS(sceKernelAvailableDirectMemorySize(0, pool, 0, &start, &size));
    EQUAL(size, pool);
}

static void aliases(void) {
    int64_t offset;
    char *whole = NULL, *tail = NULL, *again = NULL;
    SUCCEEDS(sceKernelAllocateMainDirectMemory(4 * PAGE, 0, 3, &offset));
    EQUAL(sceKernelMapDirectMemory(&whole, 5 * PAGE, 3, 0, offset, 0), KERNEL_ERROR(EACCES));
    /* Write alone implies read, and bits 7:6 are accepted. */
    SUCCEEDS(sceKernelMapNamedDirectMemory(&whole, 4 * PAGE, 0xF2, 0, offset, 0, "whole"));
    EQUAL(whole, 0x200000000);
    SUCCEEDS(
        sceKernelMapDirectMemory2(&tail, PAGE, 12, CPU_AND_GPU, 0, offset + 3 * PAGE, 1 << 20));
    EQUAL(tail, 0x200100000);
    whole[3 * PAGE + 5] = 42;
    EQUAL(*(volatile char *)(tail + 5), 42);

    mapping_info info = query(whole + PAGE);
    CHECK(info.start == whole && info.end == whole + 4 * PAGE && info.offset == offset);
    CHECK(info.type == 3 && info.flags == DIRECT && strcmp(info.name, "whole") == 0);
    EQUAL(query(tail).type, 12);

    SUCCEEDS(sceKernelMunmap(whole + PAGE, PAGE));
    CHECK(is_unmapped(whole + PAGE));
    EQUAL(query(whole + 2 * PAGE).offset, offset + 2 * PAGE);
    SUCCEEDS(sceKernelVirtualQuery(whole + PAGE, 1, &info, sizeof info));
    EQUAL(info.start, whole + 2 * PAGE);

    /* Releasing unmaps every alias, and reused memory is not cleared. */
    SUCCEEDS(sceKernelReleaseDirectMemory(offset, 4 * PAGE));
    CHECK(is_unmapped(whole) && is_unmapped(tail));
    SUCCEEDS(sceKernelAllocateDirectMemory(offset, offset + 4 * PAGE, 4 * PAGE, 0, 3, &offset));
    SUCCEEDS(sceKernelMapDirectMemory(&again, 4 * PAGE, CPU_READ, 0, offset, 0));
    EQUAL(again[3 * PAGE + 5], 42);
    SUCCEEDS(sceKernelReleaseDirectMemory(offset, 4 * PAGE));
}

static void flexible(void) {
    size_t before, after;
    char *pages = NULL, *start, *end;
    int protection;
    SUCCEEDS(sceKernelAvailableFlexibleMemorySize(&before));
    EQUAL(sceKernelMapFlexibleMemory(&pages, before + PAGE, 3, 0), KERNEL_ERROR(ENOMEM));
    SUCCEEDS(sceKernelMapFlexibleMemory(&pages, 3 * PAGE, CPU_AND_GPU, 0));
    SUCCEEDS(sceKernelAvailableFlexibleMemorySize(&after));
    EQUAL(before - after, 3 * PAGE);
    memset(pages, 7, 3 * PAGE);

    SUCCEEDS(sceKernelMprotect(pages + PAGE + 1, 1, CPU_READ));
    SUCCEEDS(sceKernelQueryMemoryProtection(pages + PAGE, &start, &end, &protection));
    CHECK(start == pages + PAGE && end == pages + 2 * PAGE && protection == CPU_READ);
    SUCCEEDS(sceKernelMtypeprotect(pages + PAGE, PAGE, 12, CPU_WRITE));
    pages[PAGE]++;
    CHECK(pages[PAGE] == 8 && query(pages + PAGE).type == 12);
    EQUAL(sceKernelMprotect(pages, 4 * PAGE, CPU_READ), KERNEL_ERROR(EINVAL));
    SUCCEEDS(sceKernelSetVirtualRangeName(pages, PAGE, "renamed"));
    CHECK(strcmp(query(pages).name, "renamed") == 0 && query(pages).flags == FLEXIBLE);

    /* Fresh pages are zero, also where they replace others. */
    EQUAL(sceKernelMapFlexibleMemory(&pages, PAGE, 3, MAP_FIXED | MAP_NO_OVERWRITE),
          KERNEL_ERROR(ENOMEM));
    SUCCEEDS(sceKernelMapNamedFlexibleMemory(&pages, PAGE, 3, MAP_FIXED, "fresh"));
    CHECK(pages[0] == 0 && pages[PAGE - 1] == 0 && pages[2 * PAGE] == 7);

    /* mov eax, 99; ret */
    memcpy(pages, "\xB8\x63\0\0\0\xC3", 6);
    SUCCEEDS(sceKernelMprotect(pages, PAGE, 5));
    EQUAL(((int (*)(void))pages)(), 99);
    SUCCEEDS(sceKernelMunmap(pages, 3 * PAGE));
    SUCCEEDS(sceKernelMapNamedSystemFlexibleMemory(&pages, PAGE, 3, 0, "system"));
    CHECK(munmap(pages + 1, PAGE) == -1 && *__error() == EINVAL && pages[0] == 0);
    SUCCEEDS(munmap(pages, PAGE));
    SUCCEEDS(sceKernelAvailableFlexibleMemorySize(&after));
    EQUAL(after, before);
}

static void batches(void) {
    enum {
        MAP_DIRECT,
        UNMAP,
        PROTECT,
        MAP_FLEXIBLE,
        UNKNOWN = 9
    };
    commands buffer = commands_make(64);
    char *range = NULL;
    int64_t offset;
    int done;
    SUCCEEDS(sceKernelReserveVirtualRange(&range, 4 * PAGE, 0, 1 << 16));
    CHECK((uintptr_t)range % (1 << 16) == 0 && query(range).flags == 0);
    SUCCEEDS(sceKernelAllocateMainDirectMemory(2 * PAGE, 0, 12, &offset));
    const batch_entry entries[] = {{range, offset + PAGE, PAGE, 0xF2, 12, MAP_DIRECT},
                                   {range + PAGE, 0, PAGE, CPU_AND_GPU, 0, MAP_FLEXIBLE},
                                   {range + 2 * PAGE, offset + PAGE, PAGE, 3, 12, MAP_DIRECT},
                                   {range + 2 * PAGE, 0, PAGE, CPU_READ, 0, PROTECT},
                                   {range, 0, PAGE, 0, 0, UNKNOWN},
                                   {range, 0, 4 * PAGE, 0, 0, UNMAP}};
    EQUAL(sceKernelBatchMap(entries, COUNT_OF(entries), &done), KERNEL_ERROR(EINVAL));
    EQUAL(done, 4);
    EQUAL(query(range + 2 * PAGE).protection, CPU_READ);

    /* One GPU write that spans two mappings, seen through a third. */
    sceAgcDcbDmaData(&buffer, 0, 3, 0, range + PAGE - 8, 2, 0, 0x11111111, 16, 0, 0, 1);
    commands_finish(&buffer);
    CHECK(range[3 * PAGE - 8] == 0x11 && range[PAGE + 7] == 0x11 && range[PAGE + 8] == 0);

    SUCCEEDS(sceKernelBatchMap2(&entries[5], 1, &done, MAP_FIXED));
    CHECK(done == 1 && is_unmapped(range) && is_unmapped(range + 3 * PAGE));
}

void check_memory(void) {
    allocation();
    aliases();
    flexible();
    batches();
}
