#include "tests/recompiler/kernel.h"

#include <stdio.h>

enum {
    PROGRAM_BYTES = 256,
    KEEP_DENORMALS = 0xf0 << 12,
    LDS_GRANULE = 512
};

static uint8_t code[8192];

void load_kernels(const char *path) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_true(fread(code, 1, sizeof code, file) > 0);
    fclose(file);
}

uint64_t dispatch(guest *g, launch work) {
    uint32_t groups = work.groups ? work.groups : 1;
    uint64_t output = allocate(g, 16ull * work.threads * groups);
    uint64_t entry = work.entry;
    if (!entry)
        entry = upload(g, code, sizeof code) + (uint64_t)PROGRAM_BYTES * work.program;
    SET(g, COMPUTE_PGM_LO, LOW(entry >> 8), LOW(entry >> 40));
    SET(g, COMPUTE_PGM_RSRC1, KEEP_DENORMALS | 3,
        field_make(COMPUTE_PGM_RSRC2__USER_SGPR, 6) | field_make(COMPUTE_PGM_RSRC2__TGID_X_EN, 1) |
            field_make(COMPUTE_PGM_RSRC2__LDS_SIZE, work.lds_bytes / LDS_GRANULE));
    SET(g, COMPUTE_NUM_THREAD_X, work.threads, 1, 1);
    SET(g, COMPUTE_USER_DATA_0, ADDRESS(output), ADDRESS(work.input), work.arguments[0],
        work.arguments[1]);
    EMIT(g, DISPATCH_DIRECT, groups, 1, 1,
         1 | field_make(COMPUTE_DISPATCH_INITIATOR__CS_W32_EN, !work.wave64));
    return output;
}

void expect_ramp(guest *g, uint64_t output, uint32_t count, uint32_t first, uint32_t step) {
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(peek(g, output + 4ull * i), (uint32_t)(first + step * i));
}
