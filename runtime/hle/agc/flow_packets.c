/* Builders that steer the parser, mark work, and hand buffers to the display. */
#include <string.h>

#include "agc.h"
#include "hle/video/display.h"

#define MAX_MARKER_TEXT 255

uint32_t *sceAgcCbNop(command_buffer *buffer, uint32_t dwords) {
    if (dwords == 0 || dwords - 1 > MAX_PACKET_BODY)
        return NULL;
    return EMIT_SIZED(buffer, dwords, dwords == 1 ? PM4_FILLER : pm4_header(PM4_NOP, dwords - 1));
}

static uint32_t jump_word(uint32_t dwords, uint8_t cache) {
    return (dwords & MAX_JUMP_DWORDS) | bits_at(cache, 28, 2);
}

/* Without `chain` the parser comes back afterwards. */
uint32_t *sceAgcDcbJump(command_buffer *buffer, uint8_t chain, uint8_t cache, uint64_t target,
                        uint32_t dwords) {
    return EMIT(buffer, PACKET(INDIRECT_BUFFER, HALVES(align_down(target, 4)),
                               0x0F200000 | bits_at(chain, 20, 1) | jump_word(dwords, cache)));
}

/* The opcode is a jump's; the length tells them apart. */
uint32_t *sceAgcCbBranch(command_buffer *buffer, uint8_t mode, uint8_t compare, uint64_t address,
                         uint64_t mask, uint64_t reference, uint8_t then_cache,
                         uint64_t then_target, uint32_t then_dwords, uint8_t else_cache,
                         uint64_t else_target, uint32_t else_dwords) {
    return EMIT(buffer,
                PACKET(INDIRECT_BUFFER, bits_at(mode, 0, 2) | bits_at(compare, 8, 3),
                       HALVES(align_down(address, 8)), HALVES(mask), HALVES(reference),
                       HALVES(align_down(then_target, 4)), jump_word(then_dwords, then_cache),
                       HALVES(align_down(else_target, 4)), jump_word(else_dwords, else_cache)));
}

uint32_t *sceAgcDcbCondExec(command_buffer *buffer, uint64_t address, uint32_t dwords) {
    if (address % 4 || dwords > MAX_PACKET_BODY)
        return NULL;
    return EMIT(buffer, PACKET(COND_EXEC, HALVES(address), 0, dwords));
}

uint32_t *sceAgcDcbSetPredication(command_buffer *buffer, uint8_t condition, uint8_t operation,
                                  uint8_t wait, uint64_t address) {
    return EMIT(buffer,
                PACKET(SET_PREDICATION,
                       bits_at(condition, 8, 1) | bits_at(wait, 12, 1) | bits_at(operation, 16, 3),
                       HALVES(address)));
}

uint32_t *sceAgcDcbRewind(command_buffer *buffer, uint32_t valid) {
    return EMIT(buffer, PACKET(REWIND, bits_at(valid, 31, 1)));
}

/* The one case measured on a console writes only these markers, whose values are not known. */
uint32_t *sceAgcDcbResetQueue(command_buffer *buffer) {
    return EMIT(buffer, PM4_FILLER, MARKER(0, 0), MARKER(0));
}

/* The console writes three words for no text. How it stores text is not known, so that follows in
 * a NOP of Agate's own form, which puts it in the labels of draws and dispatches. */
uint32_t *sceAgcDcbPushMarker(command_buffer *buffer, const char *text) {
    size_t length = text ? strnlen(text, MAX_MARKER_TEXT) : 0;
    if (length == 0)
        return EMIT(buffer, MARKER(PM4_PUSH_MARKER));
    enum {
        HEAD = 5
    };
    uint32_t text_dwords = (uint32_t)length / 4 + 1;
    uint32_t *packet = EMIT_SIZED(buffer, HEAD + text_dwords, MARKER(0),
                                  pm4_header(PM4_NOP, 1 + text_dwords), PM4_PUSH_MARKER);
    if (packet) {
        packet[HEAD + text_dwords - 1] = 0;
        memcpy(packet + HEAD, text, length);
    }
    return packet;
}

uint32_t *sceAgcDcbPopMarker(command_buffer *buffer) {
    return EMIT(buffer, MARKER(PM4_POP_MARKER));
}

/* Sets the buffer's label and raises an interrupt, by whose id the display knows the flip. Only
 * mode 1 has been captured on a console, so the marker is that mode's. */
uint32_t *sceAgcDcbSetFlip(command_buffer *buffer, int handle, int index, uint32_t mode,
                           int64_t argument) {
    enum {
        DWORDS = 64
    };
    if (!display_accepts(handle, index))
        return NULL;
    uint32_t *packet = EMIT_SIZED(
        buffer, DWORDS, MARKER(0xC7010101 + ((uint32_t)index << 3), 0),
        pm4_header(PM4_WRITE_DATA, 5) | MARKER_BIT, 0x06010000, 0xC343, 0, HALVES(argument),
        PACKET(RELEASE_MEM, 0x06200504, 0x42010000, HALVES(display_label(index)), 1, 0, 0),
        pm4_header(PM4_NOP, 45));
    if (packet)
        packet[17] = display_prepare_flip(index, mode, argument);
    return packet;
}

/* Waits for the buffer's label to be zero, as it is once the buffer has left the screen. */
uint32_t *sceAgcDcbWaitUntilSafeForRendering(command_buffer *buffer, int handle, int index) {
    if (index < 0 || !display_accepts(handle, index))
        return NULL;
    return EMIT_SIZED(buffer, WAIT_FOR_DISPLAY_DWORDS, MARKER(0xCB000000 + (uint32_t)index),
                      PACKET(WAIT_REG_MEM64, 0x06000113, HALVES(display_label(index)), 0, 0,
                             HALVES(UINT64_MAX), 0x40),
                      MARKER(0xCB000020 + (uint32_t)index), pm4_header(PM4_NOP, 16));
}
