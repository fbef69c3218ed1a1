/* Capture files: a guest's memory, packets and results. docs/capture-format.md is the reference.
 *
 * Numbers and the order of fields here are those of the file, so they never change. A later release
 * may add kinds, and fields after the last. */
#ifndef AGATE_CAPTURE_H
#define AGATE_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CAPTURE_VERSION = 1,
    CAPTURE_PAGE_BYTES = 4096,
    CAPTURE_MAX_FIELDS = 8,
    CAPTURE_MAX_MEMORIES = 256,
    CAPTURE_MAX_QUEUES = 1024,
    CAPTURE_MAX_PAGES = 1 << 24,
    CAPTURE_MAX_RECORD_BYTES = 1 << 30, /* Of all records together. */
    CAPTURE_MAX_RUN_PACKETS = 1 << 16,
};

typedef enum capture_kind {
    CAPTURE_MEMORY = 1,
    CAPTURE_MAP = 2,
    CAPTURE_UNMAP = 3,
    CAPTURE_QUEUE = 4,
    CAPTURE_SETUP = 5,
    CAPTURE_WRITE = 6,
    CAPTURE_PACKET = 7,
    CAPTURE_RUN = 8,
    CAPTURE_RESULT = 9,
    CAPTURE_FRAME = 10,
    /* From here on a record only informs, and a reader skips the kinds that it does not know. */
    CAPTURE_ORIGIN = 128,
    CAPTURE_SHADER = 129,
    CAPTURE_FAILURE = 130,
} capture_kind;

enum capture_origin_flag {
    CAPTURE_EXACT = 1,
    CAPTURE_WIDE_LANES = 2,
    CAPTURE_NO_WORKAROUNDS = 4,
    CAPTURE_AFTERWARDS = 8, /* Memory is as a failure left it, and there are no results. */
};

enum capture_result_flag {
    CAPTURE_DRAWN = 1, /* It may hold pixels, which drivers round differently. */
};

/* Part of one page of a memory, with its bytes at the same place in a stored page. */
typedef struct capture_bytes {
    uint64_t memory, offset, size, page;
    uint64_t address, flags; /* Of a result. */
} capture_bytes;

typedef struct capture_record {
    capture_kind kind;
    union {
        uint64_t fields[CAPTURE_MAX_FIELDS];
        capture_bytes bytes; /* A write or a result. */
        struct {
            uint64_t size;
        } memory; /* Memories and queues are numbered from zero, in order. */
        struct {
            uint64_t address, size, memory, offset, readable, writable;
        } map; /* An unmapping has the first two. */
        struct {
            uint64_t compute;
        } queue;
        struct {
            uint64_t queue;
        } setup; /* Data: one packet. */
        struct {
            uint64_t address, dwords, header;
        } packet; /* Data: the text of a marker that it opens. */
        struct {
            uint64_t queue, submit;
        } run;
        struct {
            uint64_t address, width, height, pitch, swizzle_mode, colour_info;
        } frame;
        struct {
            uint64_t flags, timeout_milliseconds, first_frame;
        } origin; /* Data: Agate's version, the device and its driver. */
        struct {
            uint64_t hash, address, size, wave_size;
        } shader; /* Data: the stage's name. */
        struct {
            uint64_t status;
        } failure; /* Data: the report, as JSON. */
    };
    const void *data;
    size_t size;
} capture_record;

/* Names the file and the cause. */
typedef struct capture_error {
    char message[1024];
} capture_error;

/* ---- Writing ---- */

typedef struct capture_writer capture_writer;

/* NULL on failure. Nothing at `path` changes until capture_finish. */
capture_writer *capture_create(const char *path, capture_error *error);

/* These two remember a failure, and then do nothing more. */

/* Returns the number of the page with these bytes, storing them unless they have been. */
uint64_t capture_add_page(capture_writer *writer, const void *bytes);
void capture_add(capture_writer *writer, const capture_record *record);

/* The remembered failure, or NULL. */
const char *capture_problem(const capture_writer *writer);

/* Both end the writer. The first puts the whole file at its path, or fails and leaves none. */
bool capture_finish(capture_writer *writer, capture_error *error);
void capture_discard(capture_writer *writer);

/* ---- Reading ---- */

typedef struct capture_file capture_file;

/* NULL on failure. It verifies every checksum, and that every record stays inside the memories,
 * queues and pages that exist, so users of the records need not. */
capture_file *capture_open(const char *path, capture_error *error);

/* Accepts NULL. */
void capture_close(capture_file *file);

uint32_t capture_version(const capture_file *file);
uint64_t capture_page_count(const capture_file *file);

/* Steps through the records from a `cursor` of zero; false after the last. Their data lasts as long
 * as the file is open, and is neither aligned nor terminated. */
bool capture_next(const capture_file *file, size_t *cursor, capture_record *record);

/* The first record of that kind, or else false and one of zeros. */
bool capture_find(const capture_file *file, capture_kind kind, capture_record *record);

/* Valid until the next call. NULL on failure. */
const uint8_t *capture_page(capture_file *file, uint64_t page, capture_error *error);

#endif
