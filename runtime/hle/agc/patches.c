/* Measuring packets, and editing them after they were built. */
#include "agc.h"

enum {
    WAIT_MARKER_DWORDS = 4
};

uint32_t sceAgcGetPacketSize(const uint32_t *packet) {
    return 1 + pm4_body_dwords(*packet);
}

/* The ...GetSize functions answer in bytes. */
uint32_t sceAgcCbNopGetSize(uint32_t dwords) {
    return dwords * 4;
}

uint32_t sceAgcCbQueueEndOfPipeActionGetSize(void) {
    return 8 * 4;
}

uint32_t sceAgcDcbAcquireMemGetSize(void) {
    return 8 * 4;
}

uint32_t sceAgcDcbJumpGetSize(void) {
    return 4 * 4;
}

uint32_t sceAgcDcbRewindGetSize(void) {
    return 2 * 4;
}

/* The values of a register packet, or the body of a NOP. */
int sceAgcGetDataPacketPayloadAddress_0090(uint32_t **payload, uint32_t *packet,
                                           int sets_registers) {
    if (!payload || !packet)
        return AGC_BAD_ARGUMENT;
    *payload = sets_registers ? packet + 2 : pm4_body_dwords(*packet) ? packet + 1 : NULL;
    return 0;
}

int sceAgcSetPacketPredication(uint32_t *packet, uint8_t predicated) {
    *packet = (*packet & ~PM4_PREDICATED) | (predicated ? PM4_PREDICATED : 0);
    return 0;
}

int sceAgcSetRangePredication(uint32_t *packet, const uint32_t *end, uint8_t predicated) {
    for (; packet < end; packet += sceAgcGetPacketSize(packet))
        sceAgcSetPacketPredication(packet, predicated);
    return 0;
}

static bool is_packet(const uint32_t *packet, uint32_t opcode) {
    return packet && pm4_opcode(*packet) == opcode;
}

static int patch_bits(uint32_t *packet, uint32_t opcode, int word, uint32_t mask, uint32_t value) {
    if (!is_packet(packet, opcode))
        return AGC_WRONG_PACKET;
    packet[word] = (packet[word] & ~mask) | (value & mask);
    return 0;
}

static int patch_halves(uint32_t *packet, uint32_t opcode, int word, uint64_t value) {
    patch_bits(packet, opcode, word, UINT32_MAX, (uint32_t)value);
    return patch_bits(packet, opcode, word + 1, UINT32_MAX, (uint32_t)(value >> 32));
}

static int add_records(uint32_t *packet, uint32_t opcode, uint32_t count) {
    return is_packet(packet, opcode) ? patch_bits(packet, opcode, 4, MAX_RECORDS, packet[4] + count)
                                     : AGC_WRONG_PACKET;
}

#define REGISTER_LIST_PATCHES(bank, opcode)                                                  \
    int sceAgcSet##bank##RegIndirectPatchSetAddress(uint32_t *packet, uint64_t records) {    \
        return patch_halves(packet, opcode, 1, align_down(records, 4));                      \
    }                                                                                        \
    int sceAgcSet##bank##RegIndirectPatchSetNumRegisters(uint32_t *packet, uint32_t count) { \
        return patch_bits(packet, opcode, 4, MAX_RECORDS, count);                            \
    }                                                                                        \
    int sceAgcSet##bank##RegIndirectPatchAddRegisters(uint32_t *packet, uint32_t count) {    \
        return add_records(packet, opcode, count);                                           \
    }

REGISTER_LIST_PATCHES(Cx, PM4_LOAD_CONTEXT_REG_INDEX)
REGISTER_LIST_PATCHES(Sh, PM4_LOAD_SH_REG_INDEX)
REGISTER_LIST_PATCHES(Uc, PM4_LOAD_UCONFIG_REG_INDEX)

int sceAgcDmaDataPatchSetSrcAddressOrOffsetOrImmediate(uint32_t *packet, uint64_t from) {
    return patch_halves(packet, PM4_DMA_DATA, 2, from);
}

int sceAgcDmaDataPatchSetDstAddressOrOffset(uint32_t *packet, uint64_t to) {
    return patch_halves(packet, PM4_DMA_DATA, 4, to);
}

int sceAgcWriteDataPatchSetAddressOrOffset(uint32_t *packet, uint64_t address) {
    return patch_halves(packet, PM4_WRITE_DATA, 2, address);
}

int sceAgcQueueEndOfPipeActionPatchAddress(uint32_t *packet, uint64_t address) {
    return patch_halves(packet, PM4_RELEASE_MEM, 3, address);
}

/* The builder returns the address of the marker in front of the wait. */
static uint32_t *wait_behind(uint32_t *marker) {
    if (!is_packet(marker, PM4_SET_UCONFIG_REG) ||
        sceAgcGetPacketSize(marker) != WAIT_MARKER_DWORDS)
        return NULL;
    uint32_t *wait = marker + WAIT_MARKER_DWORDS;
    return is_packet(wait, PM4_WAIT_REG_MEM) || is_packet(wait, PM4_WAIT_REG_MEM64) ? wait : NULL;
}

int sceAgcWaitRegMemPatchAddress(uint32_t *packet, uint64_t address) {
    uint32_t *wait = wait_behind(packet);
    if (!wait)
        return AGC_WRONG_PACKET;
    patch_bits(packet, PM4_SET_UCONFIG_REG, 2, 0xFFFF, (uint32_t)(address >> 32));
    packet[3] = (uint32_t)address;
    return patch_halves(wait, pm4_opcode(*wait), 2, align_down(address, 4));
}

/* Of a 64-bit reference, only the low half changes. */
int sceAgcWaitRegMemPatchReference(uint32_t *packet, uint32_t reference) {
    uint32_t *wait = wait_behind(packet);
    return wait ? patch_bits(wait, pm4_opcode(*wait), 4, UINT32_MAX, reference) : AGC_WRONG_PACKET;
}

int sceAgcJumpPatchSetTarget(uint32_t *packet, uint64_t target, uint32_t dwords) {
    patch_halves(packet, PM4_INDIRECT_BUFFER, 1, target);
    return patch_bits(packet, PM4_INDIRECT_BUFFER, 3, MAX_JUMP_DWORDS, dwords);
}

int sceAgcCondExecPatchSetCommandAddress(uint32_t *packet, uint64_t address) {
    return address % 4 ? AGC_WRONG_PACKET : patch_halves(packet, PM4_COND_EXEC, 1, address);
}

int sceAgcCondExecPatchSetEnd(uint32_t *packet, uint64_t end) {
    uint64_t dwords = (end - to_address(packet)) / 4 - 5;
    if (dwords > MAX_PACKET_BODY)
        return AGC_WRONG_PACKET;
    return patch_bits(packet, PM4_COND_EXEC, 4, MAX_PACKET_BODY, (uint32_t)dwords);
}

int sceAgcRewindPatchSetRewindState(uint32_t *packet, uint8_t valid) {
    return patch_bits(packet, PM4_REWIND, 1, 1u << 31, bits_at(valid, 31, 1));
}
