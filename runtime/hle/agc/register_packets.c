/* Builders that set registers. */
#include <string.h>

#include "agc.h"

/* The records are read when the packet runs, not now. */
static uint32_t *set_indirect(command_buffer *buffer, uint32_t opcode, uint64_t records,
                              uint32_t count) {
    const uint32_t offset_and_value_pairs = 1u << 31;
    return EMIT(buffer, pm4_header(opcode, 4), HALVES(align_down(records, 4)),
                offset_and_value_pairs, count & MAX_RECORDS);
}

uint32_t *sceAgcDcbSetCxRegistersIndirect(command_buffer *buffer, uint64_t records,
                                          uint32_t count) {
    return set_indirect(buffer, PM4_LOAD_CONTEXT_REG_INDEX, records, count);
}

uint32_t *sceAgcDcbSetShRegistersIndirect(command_buffer *buffer, uint64_t records,
                                          uint32_t count) {
    return set_indirect(buffer, PM4_LOAD_SH_REG_INDEX, records, count);
}

uint32_t *sceAgcDcbSetUcRegistersIndirect(command_buffer *buffer, uint64_t records,
                                          uint32_t count) {
    return set_indirect(buffer, PM4_LOAD_UCONFIG_REG_INDEX, records, count);
}

/* Leaves room for the values. */
static uint32_t *begin_range(command_buffer *buffer, uint32_t opcode, uint32_t offset,
                             uint32_t count) {
    if (count >= MAX_PACKET_BODY)
        return NULL;
    return EMIT_SIZED(buffer, count + 2, pm4_header(opcode, count + 1), offset & 0xFFFF);
}

uint32_t *sceAgcCbSetShRegisterRangeDirect(command_buffer *buffer, uint32_t offset,
                                           const uint32_t *values, uint32_t count) {
    uint32_t *packet = begin_range(buffer, PM4_SET_SH_REG, offset, count);
    if (packet && values)
        memcpy(packet + 2, values, count * sizeof *values);
    return packet;
}

/* One packet for each run of consecutive offsets; returns the first. */
static uint32_t *set_direct(command_buffer *buffer, uint32_t opcode, const register_record *records,
                            uint32_t count) {
    uint32_t *first = NULL;
    for (uint32_t run; count > 0; records += run, count -= run) {
        run = 1;
        while (run < count && records[run].offset == records[0].offset + run)
            run++;
        uint32_t *packet = begin_range(buffer, opcode, records[0].offset, run);
        if (!packet)
            return NULL;
        for (uint32_t i = 0; i < run; i++)
            packet[2 + i] = records[i].value;
        first = first ? first : packet;
    }
    return first;
}

uint32_t *sceAgcCbSetShRegistersDirect(command_buffer *buffer, const register_record *records,
                                       uint32_t count) {
    return set_direct(buffer, PM4_SET_SH_REG, records, count);
}

uint32_t *sceAgcCbSetUcRegistersDirect(command_buffer *buffer, const register_record *records,
                                       uint32_t count) {
    return set_direct(buffer, PM4_SET_UCONFIG_REG, records, count);
}

uint32_t *sceAgcDcbSetCxRegisterDirect(command_buffer *buffer, register_record record) {
    return set_direct(buffer, PM4_SET_CONTEXT_REG, &record, 1);
}

uint32_t *sceAgcDcbSetShRegisterDirect(command_buffer *buffer, register_record record) {
    return set_direct(buffer, PM4_SET_SH_REG, &record, 1);
}

uint32_t *sceAgcDcbSetUcRegisterDirect(command_buffer *buffer, register_record record) {
    return set_direct(buffer, PM4_SET_UCONFIG_REG, &record, 1);
}
