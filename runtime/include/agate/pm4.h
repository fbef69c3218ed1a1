/* PM4 packets, for programs that write or read them. Opcodes are AMD's. */
#ifndef AGATE_PM4_H
#define AGATE_PM4_H

#include <stdint.h>

/* PACKET(name, opcode, least body dwords): every type-3 packet that Agate runs. */
/* clang-format off */
#define PM4_PACKETS(PACKET)                      \
    PACKET(NOP, 0x10, 0)                         \
    PACKET(SET_BASE, 0x11, 3)                    \
    PACKET(CLEAR_STATE, 0x12, 1)                 \
    PACKET(INDEX_BUFFER_SIZE, 0x13, 1)           \
    PACKET(DISPATCH_DIRECT, 0x15, 4)             \
    PACKET(DISPATCH_INDIRECT, 0x16, 2)           \
    PACKET(SET_PREDICATION, 0x20, 3)             \
    PACKET(COND_EXEC, 0x22, 4)                   \
    PACKET(DRAW_INDIRECT, 0x24, 4)               \
    PACKET(DRAW_INDEX_INDIRECT, 0x25, 4)         \
    PACKET(INDEX_BASE, 0x26, 2)                  \
    PACKET(DRAW_INDEX_2, 0x27, 5)                \
    PACKET(CONTEXT_CONTROL, 0x28, 2)             \
    PACKET(INDEX_TYPE, 0x2A, 1)                  \
    PACKET(DRAW_INDIRECT_MULTI, 0x2C, 9)         \
    PACKET(DRAW_INDEX_AUTO, 0x2D, 2)             \
    PACKET(NUM_INSTANCES, 0x2F, 1)               \
    PACKET(STRMOUT_BUFFER_UPDATE, 0x34, 5)       \
    PACKET(DRAW_INDEX_OFFSET_2, 0x35, 4)         \
    PACKET(WRITE_DATA, 0x37, 3)                  \
    PACKET(DRAW_INDEX_INDIRECT_MULTI, 0x38, 9)   \
    PACKET(WAIT_REG_MEM, 0x3C, 6)                \
    PACKET(INDIRECT_BUFFER, 0x3F, 3)             \
    PACKET(COPY_DATA, 0x40, 5)                   \
    PACKET(PFP_SYNC_ME, 0x42, 1)                 \
    PACKET(EVENT_WRITE, 0x46, 1)                 \
    PACKET(RELEASE_MEM, 0x49, 6)                 \
    PACKET(DMA_DATA, 0x50, 6)                    \
    PACKET(CONTEXT_REG_RMW, 0x51, 3)             \
    PACKET(ACQUIRE_MEM, 0x58, 6)                 \
    PACKET(REWIND, 0x59, 1)                      \
    PACKET(LOAD_SH_REG_INDEX, 0x63, 4)           \
    PACKET(LOAD_UCONFIG_REG_INDEX, 0x64, 4)      \
    PACKET(SET_CONTEXT_REG, 0x69, 1)             \
    PACKET(SET_CONTEXT_REG_INDEX, 0x6A, 1)       \
    PACKET(SET_SH_REG, 0x76, 1)                  \
    PACKET(SET_UCONFIG_REG, 0x79, 1)             \
    PACKET(SET_UCONFIG_REG_INDEX, 0x7A, 1)       \
    PACKET(WAIT_REG_MEM64, 0x93, 8)              \
    PACKET(SET_SH_REG_INDEX, 0x9B, 1)            \
    PACKET(LOAD_CONTEXT_REG_INDEX, 0x9F, 4)
/* clang-format on */

enum {
#define PM4_OPCODE(name, opcode, least) PM4_##name = (opcode),
    PM4_PACKETS(PM4_OPCODE)
#undef PM4_OPCODE
};

#define PM4_PREDICATED 1u      /* A header bit: SET_PREDICATION may skip the packet. */
#define PM4_FILLER 0xFFFF1000u /* A NOP with no body. */

/* A NOP whose body starts with one of these words opens or closes a marker. The first is followed
 * by zero-terminated text. Open markers appear in the label of every draw and dispatch. */
#define PM4_PUSH_MARKER 0x68750001u
#define PM4_POP_MARKER 0x68750002u

static inline uint32_t pm4_header(uint32_t opcode, uint32_t body_dwords) {
    return 0xC0000000u | (body_dwords - 1) << 16 | opcode << 8;
}

static inline uint32_t pm4_opcode(uint32_t header) {
    return header >> 8 & 0xFF;
}

/* Of a type-3 packet. A NOP with the largest count has no body. */
static inline uint32_t pm4_body_dwords(uint32_t header) {
    return (header & 0xFFFFFF00u) == PM4_FILLER ? 0 : (header >> 16 & 0x3FFF) + 1;
}

#endif
