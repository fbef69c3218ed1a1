/* Builders for draws and dispatches. */
#include "agc.h"

/* A draw modifier comes from the vertex shader's header. Bits 0 to 3 enable these values, and a
 * 5-bit field for each says which user SGPR an indirect draw loads it into. */
typedef enum draw_value {
    BASE_VERTEX,
    FIRST_INDEX,
    BASE_INSTANCE,
    DRAW_INDEX,
} draw_value;

enum {
    NO_REGISTER = 0x280,
    INDICES_FROM_MEMORY = 0,
    INDICES_COUNTED = 2,
};

static bool is_enabled(uint64_t modifier, draw_value value) {
    return bits_of(modifier, value, 1);
}

static uint32_t value_register(uint64_t modifier, draw_value value) {
    if (!is_enabled(modifier, value))
        return NO_REGISTER;
    uint32_t stage = bits_of(modifier, 29, 3);
    bool is_hull = stage == 3 || stage == 5;
    return (is_hull ? SH_OFFSET(SPI_SHADER_USER_DATA_HS_0) : SH_OFFSET(SPI_SHADER_USER_DATA_GS_0)) +
           bits_of(modifier, 9 + 5 * value, 5);
}

/* The two words of an indirect draw that name registers. */
static uint64_t argument_registers(uint64_t modifier, uint32_t source) {
    uint64_t words = value_register(modifier, BASE_VERTEX) |
                     (uint64_t)value_register(modifier, BASE_INSTANCE) << 32;
    if (source == INDICES_FROM_MEMORY && is_enabled(modifier, FIRST_INDEX))
        words |= value_register(modifier, FIRST_INDEX) << 16 | UINT64_C(1) << 59;
    return words;
}

static uint32_t draw_initiator(uint64_t modifier, uint32_t source) {
    return source | (bits_of(modifier, 32, 1) ? 0 : bits_of(modifier, 8, 1) << 5);
}

uint32_t *sceAgcDcbSetIndexSize(command_buffer *buffer, uint8_t size, uint8_t cache) {
    return EMIT(buffer, PACKET(SET_UCONFIG_REG_INDEX, 2u << 28 | UC_OFFSET(VGT_INDEX_TYPE),
                               0x400 | bits_at(size, 0, 2) | bits_at(cache, 6, 2)));
}

uint32_t *sceAgcDcbSetIndexBuffer(command_buffer *buffer, uint64_t indices) {
    return EMIT(buffer, PACKET(INDEX_BASE, HALVES(indices)));
}

uint32_t *sceAgcDcbSetIndexCount(command_buffer *buffer, uint32_t count) {
    return EMIT(buffer, PACKET(INDEX_BUFFER_SIZE, count));
}

uint32_t *sceAgcDcbSetNumInstances(command_buffer *buffer, uint32_t count) {
    return EMIT(buffer, PACKET(NUM_INSTANCES, count));
}

uint32_t *sceAgcDcbDrawIndexAuto(command_buffer *buffer, uint32_t count, uint64_t modifier) {
    return EMIT(buffer, PACKET(DRAW_INDEX_AUTO, count, draw_initiator(modifier, INDICES_COUNTED)));
}

uint32_t *sceAgcDcbDrawIndex(command_buffer *buffer, uint32_t count, uint64_t indices,
                             uint64_t modifier) {
    return EMIT(buffer, PACKET(DRAW_INDEX_2, count, HALVES(indices), count,
                               draw_initiator(modifier, INDICES_FROM_MEMORY)));
}

uint32_t *sceAgcDcbDrawIndexOffset(command_buffer *buffer, uint32_t first, uint32_t count,
                                   uint64_t modifier) {
    return EMIT(buffer, PACKET(DRAW_INDEX_OFFSET_2, count, first, count,
                               draw_initiator(modifier, INDICES_FROM_MEMORY)));
}

uint32_t *sceAgcDcbSetBaseIndirectArgs(command_buffer *buffer, uint32_t for_compute,
                                       uint64_t arguments) {
    return EMIT(buffer, pm4_header(PM4_SET_BASE, 3) | bits_at(for_compute, 1, 1), 1,
                HALVES(align_down(arguments, 8)));
}

static uint32_t *draw_indirect(command_buffer *buffer, uint32_t opcode, uint32_t source,
                               uint32_t offset, uint64_t modifier) {
    return EMIT(buffer, pm4_header(opcode, 4), offset, HALVES(argument_registers(modifier, source)),
                draw_initiator(modifier, source));
}

uint32_t *sceAgcDcbDrawIndirect(command_buffer *buffer, uint32_t offset, uint64_t modifier) {
    return draw_indirect(buffer, PM4_DRAW_INDIRECT, INDICES_COUNTED, offset, modifier);
}

uint32_t *sceAgcDcbDrawIndexIndirect(command_buffer *buffer, uint32_t offset, uint64_t modifier) {
    return draw_indirect(buffer, PM4_DRAW_INDEX_INDIRECT, INDICES_FROM_MEMORY, offset, modifier);
}

static uint32_t multi_draw_control(uint64_t modifier, uint32_t count_in_memory) {
    return value_register(modifier, DRAW_INDEX) | bits_at(modifier >> 4, 27, 1) |
           bits_at(count_in_memory, 30, 1) | bits_at(is_enabled(modifier, DRAW_INDEX), 31, 1);
}

uint32_t *sceAgcDcbDrawIndirectMulti(command_buffer *buffer, uint32_t offset,
                                     uint32_t count_in_memory, uint32_t count,
                                     uint64_t count_address, uint32_t stride, uint64_t modifier) {
    return EMIT(buffer, MARKER(0xC6000008),
                PACKET(DRAW_INDIRECT_MULTI, offset,
                       HALVES(argument_registers(modifier, INDICES_COUNTED)),
                       multi_draw_control(modifier, count_in_memory), count,
                       HALVES(align_down(count_address, 4)), stride,
                       draw_initiator(modifier, INDICES_COUNTED)),
                MARKER(0xC6000000));
}

uint32_t *sceAgcDcbDrawIndexIndirectMulti(command_buffer *buffer, uint32_t offset,
                                          uint32_t count_in_memory, uint32_t count,
                                          uint64_t count_address, uint32_t stride,
                                          uint64_t modifier) {
    return EMIT(buffer, PACKET(DRAW_INDEX_INDIRECT_MULTI, offset,
                               HALVES(argument_registers(modifier, INDICES_FROM_MEMORY)),
                               multi_draw_control(modifier, count_in_memory), count,
                               HALVES(align_down(count_address, 4)), stride,
                               draw_initiator(modifier, INDICES_FROM_MEMORY)));
}

/* Bit 15 of the modifier selects wave32. */
static uint32_t dispatch_initiator(uint32_t modifier) {
    return (modifier & 0xA038) | 0x41;
}

uint32_t *sceAgcCbDispatch(command_buffer *buffer, uint32_t x, uint32_t y, uint32_t z,
                           uint32_t modifier) {
    return EMIT(buffer, PACKET(DISPATCH_DIRECT, x, y, z, dispatch_initiator(modifier)));
}

uint32_t *sceAgcDcbDispatchIndirect(command_buffer *buffer, uint32_t offset, uint32_t modifier) {
    return EMIT(buffer, PACKET(DISPATCH_INDIRECT, offset, dispatch_initiator(modifier)));
}

uint32_t *sceAgcAcbDispatchIndirect(command_buffer *buffer, uint64_t arguments, uint32_t modifier) {
    return EMIT(buffer, PACKET(DISPATCH_INDIRECT, HALVES(arguments), dispatch_initiator(modifier)));
}
