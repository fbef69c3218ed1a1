/* Writing packets into a title's command buffer. */
#ifndef AGATE_HLE_PACKETS_H
#define AGATE_HLE_PACKETS_H

#include "agate/pm4.h"
#include "agate/registers.h"
#include "hle/common.h"

#define AGC_BAD_PROGRAM ((int)0x8A6C0005)
#define AGC_BAD_HALVES ((int)0x8A6C0008)
#define AGC_BAD_ARGUMENT ((int)0x8A6C000A)
#define AGC_WRONG_PACKET ((int)0x8A6C000C)

/* The title owns this, and passes it to every builder. */
typedef struct command_buffer {
    uint32_t *start, *end, *cursor, *limit;
    uint64_t grow; /* Guest code: bool grow(buffer, dwords, user). */
    uint64_t user;
    uint32_t reserved_dwords;
} command_buffer;

typedef struct register_record {
    uint32_t offset; /* Dwords from the start of its bank. */
    uint32_t value;
} register_record;

#define SH_OFFSET(name) ((uint32_t)REG_##name - REG_BANK_SH)
#define CX_OFFSET(name) ((uint32_t)REG_##name - REG_BANK_CONTEXT)
#define UC_OFFSET(name) ((uint32_t)REG_##name - REG_BANK_UCONFIG)

#define MAX_PACKET_BODY 0x3FFFu
#define MAX_RECORDS 0x3FFFu
#define MAX_JUMP_DWORDS 0xFFFFFu

/* The library brackets some packets with writes to a trace register, and sets bit 2 of their
 * headers. The arguments of MARKER are the words written. */
#define MARKER_BIT 4u
#define MARKER(...)                                                            \
    pm4_header(PM4_SET_UCONFIG_REG, 1 + WORD_COUNT(__VA_ARGS__)) | MARKER_BIT, \
        UC_OFFSET(SQ_THREAD_TRACE_USERDATA_2), __VA_ARGS__

/* Words of packets, for lists: a header with its body, and the halves of a 64-bit value. */
#define WORD_COUNT(...) ((uint32_t)COUNT_OF(((uint32_t[]){__VA_ARGS__})))
#define PACKET(name, ...) pm4_header(PM4_##name, WORD_COUNT(__VA_ARGS__)), __VA_ARGS__
#define HALVES(value) (uint32_t)(value), (uint32_t)((uint64_t)(value) >> 32)

/* Writes the listed words, and with EMIT_SIZED leaves room after them up to `dwords` in all. */
#define EMIT(buffer, ...) EMIT_SIZED(buffer, WORD_COUNT(__VA_ARGS__), __VA_ARGS__)
#define EMIT_SIZED(buffer, dwords, ...) \
    packet_emit(buffer, dwords, (const uint32_t[]){__VA_ARGS__}, WORD_COUNT(__VA_ARGS__))

/* Returns where the words went, or NULL if the buffer is full and its title could not grow it. */
uint32_t *packet_emit(command_buffer *buffer, uint32_t dwords, const uint32_t *words,
                      uint32_t word_count);

static inline uint32_t bits_at(uint64_t value, uint32_t low, uint32_t count) {
    return ((uint32_t)value & ((1u << count) - 1)) << low;
}

static inline uint32_t bits_of(uint64_t value, uint32_t low, uint32_t count) {
    return bits_at(value >> low, 0, count);
}

#endif
