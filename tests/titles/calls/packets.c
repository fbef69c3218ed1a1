/* Every builder and patch, word for word. The expected words are written out from console captures
 * and AMD's packet layouts, with no macro that the library could share. */
#include "../support/gpu.h"
#include "../system/video_out.h"
#include "jobs.h"

#define A ((void *)0x2ABCD1200)
#define A_WORDS 0xABCD1200, 2
#define B ((void *)0x311112240)
#define B_WORDS 0x11112240, 3
#define OLD 0xEEEEEEEE /* What the buffer held before. */
#define WRONG_PACKET AGC_ERROR(0x0C)

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__}))
#define BUILDS(call, ...) BUILDS_PADDED(call, 0, __VA_ARGS__)
#define BUILDS_PADDED(call, padding, ...) \
    (reset(), expect((call) == words, WORDS(__VA_ARGS__), padding, __LINE__))
#define PATCHES(call, ...) expect((call) == 0, WORDS(__VA_ARGS__), 0, __LINE__)

static uint32_t words[80];
static commands buffer, *const to = &buffer;

static void reset(void) {
    memset(words, 0xEE, sizeof words);
    buffer = (commands){words, words + 72, words, words + 72, NULL, NULL, 0};
}

static void expect(bool succeeded, const uint32_t *expected, size_t count, size_t padding,
                   int line) {
    check_equal(succeeded, true, "success", __FILE_NAME__, line);
    check_equal(buffer.cursor - words, (int64_t)(count + padding), "the size", __FILE_NAME__, line);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        check_equal(words[i], i < count ? expected[i] : OLD, "a word", __FILE_NAME__, line);
}

static void register_lists(void) {
    BUILDS(sceAgcDcbSetCxRegistersIndirect(to, A, 0x55), 0xC0039F00, A_WORDS, 0x80000000, 0x55);
    PATCHES(sceAgcSetCxRegIndirectPatchSetAddress(words, B), 0xC0039F00, B_WORDS, 0x80000000, 0x55);
    PATCHES(sceAgcSetCxRegIndirectPatchSetNumRegisters(words, 3), 0xC0039F00, B_WORDS, 0x80000000,
            3);
    PATCHES(sceAgcSetCxRegIndirectPatchAddRegisters(words, 4), 0xC0039F00, B_WORDS, 0x80000000, 7);
    BUILDS(sceAgcDcbSetShRegistersIndirect(to, A, 10), 0xC0036300, A_WORDS, 0x80000000, 10);
    PATCHES(sceAgcSetShRegIndirectPatchSetAddress(words, B), 0xC0036300, B_WORDS, 0x80000000, 10);
    PATCHES(sceAgcSetShRegIndirectPatchSetNumRegisters(words, 3), 0xC0036300, B_WORDS, 0x80000000,
            3);
    PATCHES(sceAgcSetShRegIndirectPatchAddRegisters(words, 4), 0xC0036300, B_WORDS, 0x80000000, 7);
    BUILDS(sceAgcDcbSetUcRegistersIndirect(to, A, 1), 0xC0036400, A_WORDS, 0x80000000, 1);
    PATCHES(sceAgcSetUcRegIndirectPatchSetAddress(words, B), 0xC0036400, B_WORDS, 0x80000000, 1);
    PATCHES(sceAgcSetUcRegIndirectPatchSetNumRegisters(words, 3), 0xC0036400, B_WORDS, 0x80000000,
            3);
    PATCHES(sceAgcSetUcRegIndirectPatchAddRegisters(words, 4), 0xC0036400, B_WORDS, 0x80000000, 7);
    PATCHES(sceAgcSetCxRegIndirectPatchSetAddress(words, A) - WRONG_PACKET, 0xC0036400, B_WORDS,
            0x80000000, 7);
}

static void registers(void) {
    static const record runs[] = {{8, 1}, {9, 2}, {0x20, 3}};
    uint32_t *payload;
    BUILDS(sceAgcDcbSetCxRegisterDirect(to, (record){0x200, 0x1234}), 0xC0016900, 0x200, 0x1234);
    BUILDS(sceAgcDcbSetShRegisterDirect(to, (record){0xC, 5}), 0xC0017600, 0xC, 5);
    BUILDS(sceAgcDcbSetUcRegisterDirect(to, (record){0x242, 4}), 0xC0017900, 0x242, 4);
    BUILDS(sceAgcCbSetShRegistersDirect(to, runs, 3), 0xC0027600, 8, 1, 2, 0xC0017600, 0x20, 3);
    BUILDS(sceAgcCbSetUcRegistersDirect(to, runs, 3), 0xC0027900, 8, 1, 2, 0xC0017900, 0x20, 3);
    BUILDS(sceAgcCbSetShRegisterRangeDirect(to, 0x8C, WORDS(7, 8, 9)), 0xC0037600, 0x8C, 7, 8, 9);
    BUILDS_PADDED(sceAgcCbSetShRegisterRangeDirect(to, 0x8C, NULL, 2), 2, 0xC0027600, 0x8C);
    SUCCEEDS(sceAgcGetDataPacketPayloadAddress_0090(&payload, words, 1));
    EQUAL(payload, words + 2);
}

static void draws(void) {
    /* The base vertex goes to user SGPR 2, the base instance to 3, and the draw index to 4. */
    const uint64_t modifier = 1 | 4 | 2 << 9 | 3 << 19, with_index = modifier | 8 | 4 << 24;
    BUILDS(sceAgcDcbSetIndexSize(to, 0, 0), 0xC0017A00, 0x20000243, 0x400);
    BUILDS(sceAgcDcbSetIndexSize(to, 1, 2), 0xC0017A00, 0x20000243, 0x481);
    BUILDS(sceAgcDcbSetIndexBuffer(to, A), 0xC0012600, A_WORDS);
    BUILDS(sceAgcDcbSetIndexCount(to, 36), 0xC0001300, 36);
    BUILDS(sceAgcDcbSetNumInstances(to, 3), 0xC0002F00, 3);
    BUILDS(sceAgcDcbDrawIndexAuto(to, 3, 2), 0xC0012D00, 3, 2);
    BUILDS(sceAgcDcbDrawIndexAuto(to, 3, 0x100), 0xC0012D00, 3, 0x22);
    BUILDS(sceAgcDcbDrawIndexAuto(to, 3, 0x100000100), 0xC0012D00, 3, 2);
    BUILDS(sceAgcDcbDrawIndex(to, 36, A, 0x40000000), 0xC0042700, 36, A_WORDS, 36, 0);
    BUILDS(sceAgcDcbDrawIndexOffset(to, 6, 12, 0), 0xC0033500, 12, 6, 12, 0);
    BUILDS(sceAgcDcbSetBaseIndirectArgs(to, 0, A), 0xC0021100, 1, A_WORDS);
    BUILDS(sceAgcDcbSetBaseIndirectArgs(to, 1, A), 0xC0021102, 1, A_WORDS);
    BUILDS(sceAgcDcbDrawIndirect(to, 16, 0), 0xC0032400, 16, 0x280, 0x280, 2);
    BUILDS(sceAgcDcbDrawIndirect(to, 16, modifier), 0xC0032400, 16, 0x8E, 0x8F, 2);
    BUILDS(sceAgcDcbDrawIndexIndirect(to, 20, modifier), 0xC0032500, 20, 0x8E, 0x8F, 0);
    BUILDS(sceAgcDcbDrawIndirectMulti(to, 16, 1, 5, A, 32, with_index), 0xC0017904, 0x342,
           0xC6000008, 0xC0082C00, 16, 0x8E, 0x8F, 0xC0000090, 5, A_WORDS, 32, 2, 0xC0017904, 0x342,
           0xC6000000);
    BUILDS(sceAgcDcbDrawIndexIndirectMulti(to, 20, 0, 5, NULL, 20, modifier), 0xC0083800, 20, 0x8E,
           0x8F, 0x280, 5, 0, 0, 20, 0);
    BUILDS(sceAgcCbDispatch(to, 1, 2, 3, 0), 0xC0031500, 1, 2, 3, 0x41);
    BUILDS(sceAgcCbDispatch(to, 1, 2, 3, 0xFFFFFFFF), 0xC0031500, 1, 2, 3, 0xA079);
    BUILDS(sceAgcDcbDispatchIndirect(to, 12, 0x8000), 0xC0011600, 12, 0x8041);
    BUILDS(sceAgcAcbDispatchIndirect(to, A, 0x8000), 0xC0021600, A_WORDS, 0x8041);
}

static void events(void) {
    BUILDS(sceAgcDcbEventWrite(to, 62, NULL), 0xC0004600, 62);
    BUILDS(sceAgcAcbEventWrite(to, 7, NULL), 0xC0004600, 0x407);
    BUILDS(sceAgcDcbEventWrite(to, 0x10, NULL), 0xC0004600, 0x410);
    BUILDS(sceAgcDcbEventWrite(to, 0x39, A), 0xC0024600, 0x139, A_WORDS);
    BUILDS(sceAgcCbReleaseMem(to, 0x14, 0x603, 0, 3, A, 1, 0xBEEFCAFE, 0, 0, 0, 0), 0xC0064900,
           0x06603514, 0x20000000, A_WORDS, 0xBEEFCAFE, 0, 0);
    BUILDS(sceAgcCbReleaseMem(to, 0x2F, 0, 1, 0, A, 2, 0x500000006, 0, 0, 2, 9), 0xC0064900, 0x62F,
           0x42010000, A_WORDS, 6, 5, 9);
    PATCHES(sceAgcQueueEndOfPipeActionPatchAddress(words, B), 0xC0064900, 0x62F, 0x42010000,
            B_WORDS, 6, 5, 9);
    EQUAL(sceAgcCbQueueEndOfPipeActionGetSize(), 32);
    BUILDS(sceAgcDcbAcquireMem(to, 1, 0x40, 0xC3B1, A, 0x300, 10), 0xC0065800, 0x80000040, 3, 0,
           0x2ABCD12, 0, 10, 0xC3B1);
    BUILDS(sceAgcAcbAcquireMem(to, 0x280, A, 0x100, 10), 0xC0065800, 0x80000000, 1, 0, 0x2ABCD12, 0,
           10, 0x280);
    CHECK(sceAgcDcbAcquireMemGetSize() == 32 && sceAgcAcbAcquireMemGetSize() == 32);
    BUILDS(sceAgcDcbStallCommandBufferParser(to), 0xC0004200, 0);
    BUILDS(sceAgcDcbGetLodStats(to, 0, A, 64, 0, 0, 1, 0), 0xC0038E00, 64, A_WORDS, 0x80000);
}

static void copies(void) {
    BUILDS(sceAgcDcbDmaData(to, 0, 3, 0, A, 2, 0, 0x3F800000, 0x870000, 0, 0, 1), 0xC0055000,
           0xC0300000, 0x3F800000, 0, A_WORDS, 0x870000);
    BUILDS(sceAgcAcbDmaData(to, 0, 0, A, 3, 0, (uintptr_t)B, 64, 0, 0), 0xC0055000, 0x60000000,
           B_WORDS, A_WORDS, 64);
    PATCHES(sceAgcDmaDataPatchSetSrcAddressOrOffsetOrImmediate(words, A), 0xC0055000, 0x60000000,
            A_WORDS, A_WORDS, 64);
    PATCHES(sceAgcDmaDataPatchSetDstAddressOrOffset(words, B), 0xC0055000, 0x60000000, A_WORDS,
            B_WORDS, 64);
    BUILDS(sceAgcDcbWriteData(to, 11, 0, A, WORDS(7, 8), 1, 1), 0xC0043700, 0x40110500, A_WORDS, 7,
           8);
    BUILDS(sceAgcAcbWriteData(to, 2, 0, A, WORDS(7), 0, 1), 0xC0033700, 0x00100200, A_WORDS, 7);
    PATCHES(sceAgcWriteDataPatchSetAddressOrOffset(words, B), 0xC0033700, 0x00100200, B_WORDS, 7);
    BUILDS(sceAgcDcbCopyData(to, 10, 0, A, 4, 0, B, 1, 0), 0xC0044000, 0x00010502, B_WORDS,
           A_WORDS);
}

static void waits(void) {
    BUILDS(sceAgcDcbWaitRegMem(to, 0, 3, 0, 0, A, 5, 0xFF, 160), 0xC0027904, 0x342, 0xC8010002,
           0xABCD1200, 0xC0053C00, 0x13, A_WORDS, 5, 0xFF, 10, 0xC0017904, 0x342, 0xC8000000);
    SUCCEEDS(sceAgcWaitRegMemPatchAddress(words, B));
    PATCHES(sceAgcWaitRegMemPatchReference(words, 6), 0xC0027904, 0x342, 0xC8010003, 0x11112240,
            0xC0053C00, 0x13, B_WORDS, 6, 0xFF, 10, 0xC0017904, 0x342, 0xC8000000);
    BUILDS(sceAgcAcbWaitRegMem(to, 1, 5, 0, A, 0x100000002, UINT64_MAX, 16), 0xC0027904, 0x342,
           0xC8020002, 0xABCD1200, 0xC0079300, 0x15, A_WORDS, 2, 1, 0xFFFFFFFF, 0xFFFFFFFF, 1,
           0xC0017904, 0x342, 0xC8000000);
}

static void flow(void) {
    BUILDS(sceAgcCbNop(to, 1), 0xFFFF1000);
    EQUAL(sceAgcGetPacketSize(words), 1);
    BUILDS_PADDED(sceAgcCbNop(to, 5), 4, 0xC0031000);
    CHECK(sceAgcGetPacketSize(words) == 5 && sceAgcCbNopGetSize(5) == 20);
    BUILDS(sceAgcDcbJump(to, 0, 0, A, 0x30), 0xC0023F00, A_WORDS, 0x0F200030);
    BUILDS(sceAgcDcbJump(to, 1, 2, A, 0x30), 0xC0023F00, A_WORDS, 0x2F300030);
    PATCHES(sceAgcJumpPatchSetTarget(words, B, 9), 0xC0023F00, B_WORDS, 0x2F300009);
    CHECK(sceAgcDcbJumpGetSize() == 16 && sceAgcDcbRewindGetSize() == 8);
    BUILDS(sceAgcCbBranch(to, 2, 3, A, 0xFF, 7, 0, B, 4, 0, A, 5), 0xC00C3F00, 0x302, A_WORDS, 0xFF,
           0, 7, 0, B_WORDS, 4, A_WORDS, 5);
    BUILDS(sceAgcDcbCondExec(to, A, 9), 0xC0032200, A_WORDS, 0, 9);
    PATCHES(sceAgcCondExecPatchSetCommandAddress(words, B), 0xC0032200, B_WORDS, 0, 9);
    PATCHES(sceAgcCondExecPatchSetEnd(words, words + 25), 0xC0032200, B_WORDS, 0, 20);
    BUILDS(sceAgcDcbSetPredication(to, 1, 3, 1, A, 0), 0xC0022000, 0x31100, A_WORDS);
    BUILDS(sceAgcDcbRewind(to, 0), 0xC0005900, 0);
    PATCHES(sceAgcRewindPatchSetRewindState(words, 1), 0xC0005900, 0x80000000);
    sceAgcDcbSetNumInstances(to, 2);
    PATCHES(sceAgcSetRangePredication(words, words + 4, 1), 0xC0005901, 0x80000000, 0xC0002F01, 2);
    PATCHES(sceAgcSetPacketPredication(words, 0), 0xC0005900, 0x80000000, 0xC0002F01, 2);
}

/* Only the headers and sizes of markers were captured; the values in them are Agate's. */
static void markers(void) {
    BUILDS(sceAgcDcbPushMarker(to, "", 0), 0xC0017904, 0x342, words[2]);
    BUILDS(sceAgcAcbPushMarker(to, "", 0), 0xC0017904, 0x342, words[2]);
    BUILDS(sceAgcDcbPopMarker(to), 0xC0017904, 0x342, words[2]);
    BUILDS(sceAgcAcbPopMarker(to), 0xC0017904, 0x342, words[2]);
    BUILDS(sceAgcDcbResetQueue(to, 0x3FF, 0), 0xFFFF1000, 0xC0027904, 0x342, words[3], words[4],
           0xC0017904, 0x342, words[7]);
}

static void flips(void) {
    reset();
    CHECK(!sceAgcDcbSetFlip(to, 0x4E100100, 0, 1, 0) && buffer.cursor == words);
    int port = sceVideoOutOpen(SYSTEM_USER, 0, 0, NULL);
    for (uint32_t i = 0; i < 2; i++) {
        BUILDS_PADDED(sceAgcDcbSetFlip(to, port, (int)i, 1, 0x75053564B), 45, 0xC0027904, 0x342,
                      0xC7010101 + 8 * i, 0, 0xC0043704, 0x06010000, 0xC343, 0, 0x5053564B, 7,
                      0xC0064900, 0x06200504, 0x42010000, 0x800040A0 + 8 * i, 0xC, 1, 0,
                      0x08000101 + i, 0xC02C1000);
        BUILDS_PADDED(sceAgcDcbWaitUntilSafeForRendering(to, port, (int)i), 16, 0xC0017904, 0x342,
                      0xCB000000 + i, 0xC0079300, 0x06000113, 0x800040A0 + 8 * i, 0xC, 0, 0,
                      0xFFFFFFFF, 0xFFFFFFFF, 0x40, 0xC0017904, 0x342, 0xCB000020 + i, 0xC00F1000);
    }
    uint32_t other[32], *cursor = other;
    EQUAL(sceAgcDriverGetWaitRenderingPacketSizeInDwords(), 32);
    SUCCEEDS(sceAgcDriverWaitUntilSafeForRendering(&cursor, 32, 0, port, 1));
    CHECK(cursor == other + 32 && memcmp(other, words, 16 * sizeof *words) == 0);
}

/* It closes the full buffer with a jump, from the words that were kept for that. */
static bool move_on(commands *full, uint32_t dwords, void *user) {
    EQUAL(dwords, 3 + 4);
    full->reserved_dwords = 0;
    CHECK(sceAgcDcbJump(full, 1, 0, A, 16));
    *full = (commands){.cursor = user, .limit = (uint32_t *)user + 16};
    return true;
}

static void full_buffers(void) {
    reset();
    buffer.limit = words + 6;
    buffer.reserved_dwords = 4;
    CHECK(!sceAgcDcbDrawIndexAuto(to, 3, 0) && buffer.cursor == words && words[0] == OLD);
    buffer.grow = move_on;
    buffer.user = words + 40;
    EQUAL(sceAgcDcbDrawIndexAuto(to, 3, 0), words + 40);
    CHECK(words[0] == 0xC0023F00 && words[40] == 0xC0012D00 && buffer.cursor == words + 43);
}

void check_packets(void) {
    register_lists();
    registers();
    draws();
    events();
    copies();
    waits();
    flow();
    markers();
    flips();
    full_buffers();
}
