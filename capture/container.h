/* The bytes of a capture file, as its reader and writer share them. All numbers are little-endian.
 */
#ifndef AGATE_CAPTURE_CONTAINER_H
#define AGATE_CAPTURE_CONTAINER_H

#include "capture/capture.h"

#define CAPTURE_MAGIC "AGATECAP"

enum {
    MAGIC_BYTES = 8,
    FILE_HEADER_BYTES = 48,
    CHUNK_HEADER_BYTES = 20,
    CHUNK_PAGES = 256,
    CHUNK_BYTES = CHUNK_PAGES * CAPTURE_PAGE_BYTES,
    STORED_CHUNK_BYTES = CHUNK_BYTES + CHUNK_BYTES / 16, /* More than zstd ever needs. */
    /* A kind, a count, the fields and the size of the data. */
    LONGEST_RECORD_HEAD = 2 + 10 * (CAPTURE_MAX_FIELDS + 1),
};

enum chunk_kind {
    CHUNK_OF_RECORDS = 1,
    CHUNK_OF_PAGES = 2,
};

struct file_header {
    uint64_t version;
    uint64_t file_bytes;
    uint64_t record_bytes;
    uint64_t pages; /* Not counting page zero, which is all zeros and is not stored. */
};

struct chunk_header {
    uint32_t kind;
    uint32_t stored_bytes;
    uint32_t raw_bytes;
    uint64_t checksum;
};

void file_header_encode(const struct file_header *header, uint8_t *bytes);

/* False if its checksum is wrong. */
bool file_header_decode(const uint8_t *bytes, struct file_header *header);

void chunk_header_encode(const struct chunk_header *header, uint8_t *bytes);
struct chunk_header chunk_header_decode(const uint8_t *bytes);

/* Covers the chunk's place in the file, its kind and sizes, and its stored bytes. */
uint64_t chunk_checksum(const struct chunk_header *header, uint64_t offset, const void *stored);

/* Writes all of the record but its data, and returns the size of that. */
size_t record_encode_head(const capture_record *record, uint8_t *bytes);

/* Moves `*cursor` past the record. False if it runs past `size`. */
bool record_decode(const uint8_t *bytes, size_t size, size_t *cursor, capture_record *record);

/* What the records so far have brought into being. */
struct record_context {
    uint64_t pages;
    uint64_t memory_sizes[CAPTURE_MAX_MEMORIES];
    uint64_t memories;
    uint64_t queues;
    uint64_t run_packets;
    bool has_mapped;
};

/* What is wrong with the record at this place, or NULL. */
const char *record_check(struct record_context *context, const capture_record *record);

/* Returns false. */
bool capture_fail(capture_error *error, const char *path, const char *format, ...);

#endif
