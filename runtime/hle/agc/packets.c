#include "packets.h"

#include <string.h>

#include "hle/process/calls.h"

static bool has_room(const command_buffer *buffer, uint32_t dwords) {
    return buffer->limit - buffer->cursor >= (int64_t)dwords + buffer->reserved_dwords;
}

/* The callback may call builders itself, and usually moves the buffer. */
static bool grow(command_buffer *buffer, uint32_t dwords) {
    return buffer->grow && (uint8_t)call_guest(buffer->grow, to_address(buffer),
                                               dwords + buffer->reserved_dwords, buffer->user);
}

uint32_t *packet_emit(command_buffer *buffer, uint32_t dwords, const uint32_t *words,
                      uint32_t word_count) {
    if (!buffer ||
        !(has_room(buffer, dwords) || (grow(buffer, dwords) && has_room(buffer, dwords))))
        return NULL;
    uint32_t *packet = memcpy(buffer->cursor, words, word_count * sizeof *words);
    buffer->cursor += dwords;
    return packet;
}
