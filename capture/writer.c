/* A capture grows in a file of its own beside its path, and takes that name only when it is whole.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

#include "capture/container.h"

enum {
    COMPRESSION_LEVEL = 1, /* A title waits for it. */
    MAX_PARTIAL_FILES = 1000,
};

struct open_chunk {
    uint8_t bytes[CHUNK_BYTES];
    size_t size;
};

struct stored_page {
    XXH128_hash_t hash;
    uint64_t number; /* Zero in a free slot. */
};

struct capture_writer {
    char *path;
    char *partial_path;
    FILE *stream;
    ZSTD_CCtx *compressor;
    bool failed;
    capture_error error;
    struct file_header header;
    struct record_context context;
    struct stored_page *table; /* Open-addressed, and at most half full. */
    size_t table_size;
    struct open_chunk records;
    struct open_chunk pages;
    uint8_t stored[STORED_CHUNK_BYTES];
};

static void fail(capture_writer *writer, const char *cause) {
    if (!writer->failed)
        capture_fail(&writer->error, writer->path, "cannot write the capture: %s", cause);
    writer->failed = true;
}

const char *capture_problem(const capture_writer *writer) {
    return writer->failed ? writer->error.message : NULL;
}

static void write_bytes(capture_writer *writer, const void *bytes, size_t size) {
    if (!writer->failed && fwrite(bytes, 1, size, writer->stream) != size)
        fail(writer, strerror(errno));
}

static void write_header(capture_writer *writer) {
    uint8_t bytes[FILE_HEADER_BYTES];
    file_header_encode(&writer->header, bytes);
    write_bytes(writer, bytes, sizeof bytes);
}

static void close_chunk(capture_writer *writer, struct open_chunk *chunk) {
    struct chunk_header header = {
        .kind = chunk == &writer->pages ? CHUNK_OF_PAGES : CHUNK_OF_RECORDS,
        .raw_bytes = (uint32_t)chunk->size,
    };
    chunk->size = 0;
    if (!header.raw_bytes || writer->failed)
        return;
    size_t size = ZSTD_compressCCtx(writer->compressor, writer->stored, sizeof writer->stored,
                                    chunk->bytes, header.raw_bytes, COMPRESSION_LEVEL);
    if (ZSTD_isError(size)) {
        fail(writer, ZSTD_getErrorName(size));
        return;
    }
    header.stored_bytes = (uint32_t)size;
    header.checksum = chunk_checksum(&header, writer->header.file_bytes, writer->stored);
    uint8_t bytes[CHUNK_HEADER_BYTES];
    chunk_header_encode(&header, bytes);
    write_bytes(writer, bytes, sizeof bytes);
    write_bytes(writer, writer->stored, size);
    writer->header.file_bytes += sizeof bytes + size;
}

static void append(capture_writer *writer, struct open_chunk *chunk, const uint8_t *bytes,
                   size_t size) {
    while (size) {
        size_t part = size < CHUNK_BYTES - chunk->size ? size : CHUNK_BYTES - chunk->size;
        memcpy(chunk->bytes + chunk->size, bytes, part);
        chunk->size += part;
        bytes += part;
        size -= part;
        if (chunk->size == CHUNK_BYTES)
            close_chunk(writer, chunk);
    }
}

static void end_writer(capture_writer *writer, bool keep_file) {
    if (writer->stream)
        fclose(writer->stream);
    if (!keep_file)
        remove(writer->partial_path);
    ZSTD_freeCCtx(writer->compressor);
    free(writer->table);
    free(writer->path);
    free(writer->partial_path);
    free(writer);
}

/* Creating it exclusively keeps two writers of one path apart. */
static void open_partial_file(capture_writer *writer, size_t path_size) {
    for (int i = 0; !writer->stream && i < MAX_PARTIAL_FILES; i++) {
        snprintf(writer->partial_path, path_size, "%s.%d.partial", writer->path, i);
        writer->stream = fopen(writer->partial_path, "wbx");
        if (!writer->stream && errno != EEXIST)
            break;
    }
    if (!writer->stream)
        fail(writer, strerror(errno));
}

capture_writer *capture_create(const char *path, capture_error *error) {
    capture_writer *writer = calloc(1, sizeof *writer);
    size_t path_size = strlen(path) + sizeof ".1000.partial";
    if (!writer || !(writer->path = malloc(path_size)) ||
        !(writer->partial_path = malloc(path_size)) || !(writer->compressor = ZSTD_createCCtx())) {
        if (writer)
            end_writer(writer, true);
        capture_fail(error, path, "out of memory");
        return NULL;
    }
    snprintf(writer->path, path_size, "%s", path);
    open_partial_file(writer, path_size);
    /* Until the end its size is given as zero, which marks the file as unfinished. */
    writer->header.version = CAPTURE_VERSION;
    write_header(writer);
    writer->header.file_bytes = FILE_HEADER_BYTES;
    if (!writer->failed)
        return writer;
    *error = writer->error;
    end_writer(writer, !writer->stream);
    return NULL;
}

static struct stored_page *find_slot(struct stored_page *table, size_t size, XXH128_hash_t hash) {
    size_t index = hash.low64 % size;
    while (table[index].number && !XXH128_isEqual(table[index].hash, hash))
        index = (index + 1) % size;
    return &table[index];
}

static void grow_table(capture_writer *writer) {
    size_t size = writer->table_size ? 2 * writer->table_size : 1024;
    struct stored_page *table = calloc(size, sizeof *table);
    if (!table) {
        fail(writer, "out of memory");
        return;
    }
    for (size_t i = 0; i < writer->table_size; i++)
        if (writer->table[i].number)
            *find_slot(table, size, writer->table[i].hash) = writer->table[i];
    free(writer->table);
    writer->table = table;
    writer->table_size = size;
}

uint64_t capture_add_page(capture_writer *writer, const void *bytes) {
    static const uint8_t zeros[CAPTURE_PAGE_BYTES];
    if (writer->header.pages >= writer->table_size / 2)
        grow_table(writer);
    if (writer->header.pages == CAPTURE_MAX_PAGES)
        fail(writer, "it is over the limit of 64 GiB of different pages");
    if (writer->failed || memcmp(bytes, zeros, sizeof zeros) == 0)
        return 0;
    XXH128_hash_t hash = XXH3_128bits(bytes, CAPTURE_PAGE_BYTES);
    struct stored_page *slot = find_slot(writer->table, writer->table_size, hash);
    if (!slot->number) {
        *slot = (struct stored_page){hash, ++writer->header.pages};
        append(writer, &writer->pages, bytes, CAPTURE_PAGE_BYTES);
    }
    return slot->number;
}

void capture_add(capture_writer *writer, const capture_record *record) {
    uint8_t head[LONGEST_RECORD_HEAD];
    size_t size = record_encode_head(record, head);
    writer->header.record_bytes += size + record->size;
    writer->context.pages = writer->header.pages;
    /* What a reader would refuse is better refused now. */
    const char *problem = record_check(&writer->context, record);
    if (writer->header.record_bytes > CAPTURE_MAX_RECORD_BYTES)
        problem = "it is over the limit of 1 GiB of records";
    if (problem)
        fail(writer, problem);
    if (writer->failed)
        return;
    append(writer, &writer->records, head, size);
    append(writer, &writer->records, record->data, record->size);
}

bool capture_finish(capture_writer *writer, capture_error *error) {
    close_chunk(writer, &writer->pages);
    close_chunk(writer, &writer->records);
    if (fseek(writer->stream, 0, SEEK_SET) != 0)
        fail(writer, strerror(errno));
    write_header(writer);
    if (fclose(writer->stream) != 0)
        fail(writer, strerror(errno));
    writer->stream = NULL;
    if (!writer->failed && rename(writer->partial_path, writer->path) != 0)
        fail(writer, strerror(errno));
    bool whole = !writer->failed;
    *error = writer->error;
    end_writer(writer, whole);
    return whole;
}

void capture_discard(capture_writer *writer) {
    end_writer(writer, false);
}
