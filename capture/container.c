#include "capture/container.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

bool capture_fail(capture_error *error, const char *path, const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(error->message, sizeof error->message, "%.700s: %s", path, cause);
    return false;
}

static void put(uint8_t *bytes, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static uint64_t get(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

void file_header_encode(const struct file_header *header, uint8_t *bytes) {
    memcpy(bytes, CAPTURE_MAGIC, MAGIC_BYTES);
    put(bytes + 8, 8, header->version);
    put(bytes + 16, 8, header->file_bytes);
    put(bytes + 24, 8, header->record_bytes);
    put(bytes + 32, 8, header->pages);
    put(bytes + 40, 8, XXH3_64bits(bytes, 40));
}

bool file_header_decode(const uint8_t *bytes, struct file_header *header) {
    *header = (struct file_header){get(bytes + 8, 8), get(bytes + 16, 8), get(bytes + 24, 8),
                                   get(bytes + 32, 8)};
    return get(bytes + 40, 8) == XXH3_64bits(bytes, 40);
}

void chunk_header_encode(const struct chunk_header *header, uint8_t *bytes) {
    put(bytes, 4, header->kind);
    put(bytes + 4, 4, header->stored_bytes);
    put(bytes + 8, 4, header->raw_bytes);
    put(bytes + 12, 8, header->checksum);
}

struct chunk_header chunk_header_decode(const uint8_t *bytes) {
    return (struct chunk_header){(uint32_t)get(bytes, 4), (uint32_t)get(bytes + 4, 4),
                                 (uint32_t)get(bytes + 8, 4), get(bytes + 12, 8)};
}

uint64_t chunk_checksum(const struct chunk_header *header, uint64_t offset, const void *stored) {
    uint8_t bytes[CHUNK_HEADER_BYTES];
    chunk_header_encode(header, bytes);
    return XXH3_64bits_withSeed(stored, header->stored_bytes,
                                XXH3_64bits_withSeed(bytes, 12, offset));
}

/* Unsigned LEB128. */
static uint8_t *put_number(uint8_t *bytes, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *bytes++ = (uint8_t)(value | 0x80);
    *bytes++ = (uint8_t)value;
    return bytes;
}

static bool get_number(const uint8_t *bytes, size_t size, size_t *cursor, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 64 && *cursor < size; shift += 7) {
        uint8_t byte = bytes[(*cursor)++];
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

size_t record_encode_head(const capture_record *record, uint8_t *bytes) {
    uint8_t count = CAPTURE_MAX_FIELDS;
    while (count && !record->fields[count - 1])
        count--;
    uint8_t *end = bytes;
    *end++ = (uint8_t)record->kind;
    *end++ = count;
    for (size_t i = 0; i < count; i++)
        end = put_number(end, record->fields[i]);
    return (size_t)(put_number(end, record->size) - bytes);
}

bool record_decode(const uint8_t *bytes, size_t size, size_t *cursor, capture_record *record) {
    if (size - *cursor < 2)
        return false;
    *record = (capture_record){.kind = (capture_kind)bytes[*cursor]};
    size_t count = bytes[*cursor + 1];
    *cursor += 2;
    uint64_t value;
    for (size_t i = 0; i < count; i++) {
        if (!get_number(bytes, size, cursor, &value))
            return false;
        if (i < CAPTURE_MAX_FIELDS)
            record->fields[i] = value;
    }
    if (!get_number(bytes, size, cursor, &value) || value > size - *cursor)
        return false;
    record->data = bytes + *cursor;
    record->size = (size_t)value;
    *cursor += record->size;
    return true;
}
