/* Builders that move data, order work and wait. `cache` arguments are cache policies. */
#include <string.h>

#include "agc.h"

enum {
    EVENT_CS_PARTIAL_FLUSH = 0x07,
    EVENT_VS_PARTIAL_FLUSH = 0x0F,
    EVENT_PS_PARTIAL_FLUSH = 0x10,
    EVENT_CS_DONE = 0x2F,
    EVENT_PIXEL_PIPE_STAT_CONTROL = 0x38,
    EVENT_PIXEL_PIPE_STAT_DUMP = 0x39,
    RELEASE_FROM_GDS = 5,
    PM4_GET_LOD_STATS = 0x8E,
};

static uint32_t event_word(uint8_t event, uint32_t index) {
    return bits_at(event, 0, 6) | index << 8;
}

uint32_t *sceAgcDcbEventWrite(command_buffer *buffer, uint8_t event, uint64_t address) {
    if (event == EVENT_PIXEL_PIPE_STAT_CONTROL || event == EVENT_PIXEL_PIPE_STAT_DUMP)
        return EMIT(buffer,
                    PACKET(EVENT_WRITE, event_word(event, 1), HALVES(align_down(address, 8))));
    bool flushes = event == EVENT_CS_PARTIAL_FLUSH || event == EVENT_VS_PARTIAL_FLUSH ||
                   event == EVENT_PS_PARTIAL_FLUSH;
    return EMIT(buffer, PACKET(EVENT_WRITE, event_word(event, flushes ? 4 : 0)));
}

uint32_t *sceAgcCbReleaseMem(command_buffer *buffer, uint8_t event, uint16_t cache_control,
                             uint8_t destination, uint8_t cache, uint64_t address,
                             uint8_t data_kind, uint64_t data, uint16_t gds_offset,
                             uint16_t gds_size, uint8_t interrupt, uint32_t context_id) {
    if (data_kind == RELEASE_FROM_GDS)
        data = gds_offset | (uint32_t)gds_size << 16;
    return EMIT(
        buffer,
        PACKET(RELEASE_MEM,
               event_word(event, event >= EVENT_CS_DONE ? 6 : 5) | bits_at(cache_control, 12, 12) |
                   bits_at(cache, 25, 2),
               bits_at(destination, 16, 2) | bits_at(interrupt, 24, 3) | bits_at(data_kind, 29, 3),
               HALVES(align_down(address, 4)), HALVES(data), bits_at(context_id, 0, 27)));
}

uint32_t *sceAgcDcbAcquireMem(command_buffer *buffer, uint8_t engine, uint32_t targets,
                              uint32_t cache_control, uint64_t base, uint64_t size, uint32_t poll) {
    return EMIT(buffer, PACKET(ACQUIRE_MEM, bits_at(engine, 31, 1) | targets, HALVES(size >> 8),
                               HALVES(base >> 8), poll, cache_control));
}

uint32_t *sceAgcAcbAcquireMem(command_buffer *buffer, uint32_t cache_control, uint64_t base,
                              uint64_t size, uint32_t poll) {
    return sceAgcDcbAcquireMem(buffer, 1, 0, cache_control, base, size, poll);
}

/* Above a select's two bits come "a register, not memory" and "do not increment". */
uint32_t *sceAgcDcbDmaData(command_buffer *buffer, uint8_t engine, uint8_t to_select,
                           uint8_t to_cache, uint64_t to, uint8_t from_select, uint8_t from_cache,
                           uint64_t from, uint32_t bytes, uint8_t wait, uint8_t confirm,
                           uint8_t sync) {
    uint32_t control = bits_at(engine, 0, 1) | bits_at(from_cache, 13, 2) |
                       bits_at(to_select, 20, 2) | bits_at(to_cache, 25, 2) |
                       bits_at(from_select, 29, 2) | bits_at(sync, 31, 1);
    uint32_t command = bits_at(bytes, 0, 26) | bits_at(from_select >> 2, 26, 1) |
                       bits_at(to_select >> 2, 27, 1) | bits_at(from_select >> 3, 28, 1) |
                       bits_at(to_select >> 3, 29, 1) | bits_at(wait, 30, 1) |
                       bits_at(confirm, 31, 1);
    return EMIT(buffer, PACKET(DMA_DATA, control, HALVES(from), HALVES(to), command));
}

uint32_t *sceAgcAcbDmaData(command_buffer *buffer, uint8_t to_select, uint8_t to_cache, uint64_t to,
                           uint8_t from_select, uint8_t from_cache, uint64_t from, uint32_t bytes,
                           uint8_t wait, uint8_t confirm) {
    return sceAgcDcbDmaData(buffer, 0, to_select, to_cache, to, from_select, from_cache, from,
                            bytes, wait, confirm, 0);
}

/* In the graphics forms, the lowest bit of a select is the engine. */
uint32_t *sceAgcDcbWriteData(command_buffer *buffer, uint8_t select, uint8_t cache,
                             uint64_t address, const void *data, uint32_t dwords,
                             uint8_t no_increment, uint8_t confirm) {
    if (!data || dwords > MAX_PACKET_BODY - 3)
        return NULL;
    uint32_t control = bits_at(select >> 1, 8, 4) | bits_at(no_increment, 16, 1) |
                       bits_at(select ? confirm : 0, 20, 1) | bits_at(cache, 25, 2) |
                       bits_at(select, 30, 1);
    uint32_t *packet = EMIT_SIZED(buffer, dwords + 4, pm4_header(PM4_WRITE_DATA, dwords + 3),
                                  control, HALVES(address));
    if (packet)
        memcpy(packet + 4, data, dwords * sizeof *packet);
    return packet;
}

uint32_t *sceAgcAcbWriteData(command_buffer *buffer, uint8_t select, uint8_t cache,
                             uint64_t address, const void *data, uint32_t dwords,
                             uint8_t no_increment, uint8_t confirm) {
    return sceAgcDcbWriteData(buffer, (uint8_t)(select << 1), cache, address, data, dwords,
                              no_increment, confirm);
}

uint32_t *sceAgcDcbCopyData(command_buffer *buffer, uint8_t to_select, uint8_t to_cache,
                            uint64_t to, uint8_t from_select, uint8_t from_cache, uint64_t from,
                            uint8_t is_64_bit, uint8_t confirm) {
    uint32_t control = bits_at(from_select >> 1, 0, 4) | bits_at(to_select >> 1, 8, 4) |
                       bits_at(from_cache, 13, 2) | bits_at(is_64_bit, 16, 1) |
                       bits_at(confirm, 20, 1) | bits_at(to_cache, 25, 2) |
                       bits_at(from_select, 30, 1);
    return EMIT(buffer, PACKET(COPY_DATA, control, HALVES(from), HALVES(to)));
}

uint32_t *sceAgcDcbWaitRegMem(command_buffer *buffer, uint8_t is_64_bit, uint8_t compare,
                              uint8_t operation, uint8_t cache, uint64_t address,
                              uint64_t reference, uint64_t mask, uint32_t poll) {
    const uint32_t in_memory = 0x10, end_tag = 0xC8000000;
    uint32_t control = in_memory | bits_at(compare, 0, 3) | bits_at(cache, 25, 2);
    uint32_t tag = (is_64_bit ? 0xC8020000 : 0xC8010000) | bits_of(address, 32, 16);
    uint32_t interval = poll / 16 < 0xFFFF ? poll / 16 : 0xFFFF;
    if (is_64_bit)
        return EMIT(buffer, MARKER(tag, (uint32_t)address),
                    PACKET(WAIT_REG_MEM64,
                           control | bits_at(operation, 8, 1) | bits_at(operation >> 1, 6, 2),
                           HALVES(align_down(address, 8)), HALVES(reference), HALVES(mask),
                           interval),
                    MARKER(end_tag));
    return EMIT(
        buffer, MARKER(tag, (uint32_t)address),
        PACKET(WAIT_REG_MEM, control | bits_at(operation, 8, 2) | bits_at(operation >> 2, 6, 2),
               HALVES(align_down(address, 4)), (uint32_t)reference, (uint32_t)mask, interval),
        MARKER(end_tag));
}

uint32_t *sceAgcAcbWaitRegMem(command_buffer *buffer, uint8_t is_64_bit, uint8_t compare,
                              uint8_t cache, uint64_t address, uint64_t reference, uint64_t mask,
                              uint32_t poll) {
    return sceAgcDcbWaitRegMem(buffer, is_64_bit, compare, 0, cache, address, reference, mask,
                               poll);
}

uint32_t *sceAgcDcbStallCommandBufferParser(command_buffer *buffer) {
    return EMIT(buffer, PACKET(PFP_SYNC_ME, 0));
}

uint32_t *sceAgcDcbGetLodStats(command_buffer *buffer, uint8_t cache, uint64_t address,
                               uint32_t bytes, uint32_t reset_count, uint8_t force_reset,
                               uint8_t report_and_reset, uint32_t interval) {
    return EMIT(buffer, PACKET(GET_LOD_STATS, bytes, HALVES(align_down(address, 64)),
                               bits_at(interval, 2, 8) | bits_at(reset_count, 10, 8) |
                                   bits_at(force_reset, 18, 1) | bits_at(report_and_reset, 19, 1) |
                                   bits_at(cache, 28, 2)));
}
