/* Records are held in memory. Pages stay in the file, and are unpacked a chunk at a time. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "capture/container.h"

enum {
    CACHED_CHUNKS = 64
};

struct cached_chunk {
    uint64_t offset;
    uint8_t *bytes;
};

struct capture_file {
    char *path;
    FILE *stream;
    ZSTD_DCtx *decompressor;
    struct file_header header;
    uint8_t *records;
    uint64_t *page_chunks; /* Where each is in the file. All but the last are full. */
    struct cached_chunk cache[CACHED_CHUNKS];
    uint8_t stored[STORED_CHUNK_BYTES];
};

static bool damaged(const capture_file *file, uint64_t offset, const char *cause,
                    capture_error *error) {
    return capture_fail(error, file->path, "damaged at byte %" PRIu64 ": %s", offset, cause);
}

static bool read_header(capture_file *file, capture_error *error) {
    struct file_header *header = &file->header;
    const char *path = file->path;
    uint8_t bytes[FILE_HEADER_BYTES];
    size_t got = fread(bytes, 1, sizeof bytes, file->stream);
    if (ferror(file->stream) || fseek(file->stream, 0, SEEK_END) != 0)
        return capture_fail(error, path, "%s", strerror(errno));
    if (!got)
        return capture_fail(error, path, "the file is empty");
    if (memcmp(bytes, CAPTURE_MAGIC, got < MAGIC_BYTES ? got : MAGIC_BYTES) != 0)
        return capture_fail(error, path, "not an Agate capture");
    if (got < sizeof bytes)
        return capture_fail(error, path, "cut off inside its header");
    bool sound = file_header_decode(bytes, header);
    if (header->version > CAPTURE_VERSION)
        return capture_fail(error, path, "its format is version %" PRIu64 "; this Agate reads %d",
                            header->version, CAPTURE_VERSION);
    if (!sound || !header->version)
        return damaged(file, 0, "its header's checksum is wrong", error);
    if (!header->file_bytes)
        return capture_fail(error, path, "unfinished: its writer was stopped");
    uint64_t size = (uint64_t)ftell(file->stream);
    if (size != header->file_bytes)
        return capture_fail(error, path, "%s: it has %" PRIu64 " bytes, not %" PRIu64,
                            size < header->file_bytes ? "cut off" : "damaged", size,
                            header->file_bytes);
    if (header->record_bytes > CAPTURE_MAX_RECORD_BYTES || header->pages > CAPTURE_MAX_PAGES)
        return capture_fail(error, path, "over the limit of 1 GiB of records or 64 GiB of pages");
    return true;
}

/* Leaves its bytes in `stored`. */
static bool read_chunk(capture_file *file, uint64_t offset, struct chunk_header *header,
                       capture_error *error) {
    uint8_t bytes[CHUNK_HEADER_BYTES];
    if (fseek(file->stream, (long)offset, SEEK_SET) != 0 ||
        fread(bytes, sizeof bytes, 1, file->stream) != 1)
        return damaged(file, offset, "a chunk's header is cut off", error);
    *header = chunk_header_decode(bytes);
    if (!header->raw_bytes || header->raw_bytes > CHUNK_BYTES ||
        header->stored_bytes > STORED_CHUNK_BYTES ||
        fread(file->stored, header->stored_bytes, 1, file->stream) != 1)
        return damaged(file, offset, "a chunk's size is wrong", error);
    return header->checksum == chunk_checksum(header, offset, file->stored) ||
           damaged(file, offset, "a chunk's checksum is wrong", error);
}

static bool unpack(capture_file *file, uint64_t offset, const struct chunk_header *header, void *to,
                   capture_error *error) {
    return ZSTD_decompressDCtx(file->decompressor, to, header->raw_bytes, file->stored,
                               header->stored_bytes) == header->raw_bytes ||
           damaged(file, offset, "a chunk does not decompress", error);
}

static bool read_chunks(capture_file *file, capture_error *error) {
    const struct file_header *totals = &file->header;
    file->records = malloc(totals->record_bytes + 1);
    file->page_chunks = calloc(totals->pages / CHUNK_PAGES + 1, sizeof *file->page_chunks);
    if (!file->records || !file->page_chunks)
        return capture_fail(error, file->path, "out of memory");
    uint64_t record_bytes = 0, pages = 0;
    struct chunk_header chunk;
    for (uint64_t offset = FILE_HEADER_BYTES; offset < totals->file_bytes;
         offset += CHUNK_HEADER_BYTES + chunk.stored_bytes) {
        if (!read_chunk(file, offset, &chunk, error))
            return false;
        uint64_t count = totals->pages - pages < CHUNK_PAGES ? totals->pages - pages : CHUNK_PAGES;
        if (chunk.kind == CHUNK_OF_PAGES && chunk.raw_bytes == count * CAPTURE_PAGE_BYTES) {
            file->page_chunks[pages / CHUNK_PAGES] = offset;
            pages += count;
            continue;
        }
        if (chunk.kind != CHUNK_OF_RECORDS || chunk.raw_bytes > totals->record_bytes - record_bytes)
            return damaged(file, offset, "the header does not allow for this chunk", error);
        if (!unpack(file, offset, &chunk, file->records + record_bytes, error))
            return false;
        record_bytes += chunk.raw_bytes;
    }
    return (record_bytes == totals->record_bytes && pages == totals->pages) ||
           damaged(file, totals->file_bytes, "chunks are missing", error);
}

static bool check_records(const capture_file *file, capture_error *error) {
    struct record_context context = {.pages = file->header.pages};
    capture_record record;
    for (size_t cursor = 0, number = 1; cursor < file->header.record_bytes; number++) {
        const char *problem =
            capture_next(file, &cursor, &record) ? record_check(&context, &record) : "cut off";
        if (problem)
            return capture_fail(error, file->path, "record %zu: %s", number, problem);
    }
    return true;
}

static bool open_stream(capture_file *file, const char *path, capture_error *error) {
    size_t size = strlen(path) + 1;
    if (!file || !(file->path = malloc(size)) || !(file->decompressor = ZSTD_createDCtx()))
        return capture_fail(error, path, "out of memory");
    memcpy(file->path, path, size);
    file->stream = fopen(path, "rb");
    return file->stream || capture_fail(error, path, "%s", strerror(errno));
}

capture_file *capture_open(const char *path, capture_error *error) {
    capture_file *file = calloc(1, sizeof *file);
    if (open_stream(file, path, error) && read_header(file, error) && read_chunks(file, error) &&
        check_records(file, error))
        return file;
    capture_close(file);
    return NULL;
}

void capture_close(capture_file *file) {
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    for (size_t i = 0; i < CACHED_CHUNKS; i++)
        free(file->cache[i].bytes);
    ZSTD_freeDCtx(file->decompressor);
    free(file->page_chunks);
    free(file->records);
    free(file->path);
    free(file);
}

uint32_t capture_version(const capture_file *file) {
    return (uint32_t)file->header.version;
}

uint64_t capture_page_count(const capture_file *file) {
    return file->header.pages;
}

bool capture_next(const capture_file *file, size_t *cursor, capture_record *record) {
    return record_decode(file->records, file->header.record_bytes, cursor, record);
}

bool capture_find(const capture_file *file, capture_kind kind, capture_record *record) {
    for (size_t cursor = 0; capture_next(file, &cursor, record);)
        if (record->kind == kind)
            return true;
    *record = (capture_record){.data = ""};
    return false;
}

static bool load_chunk(capture_file *file, uint64_t offset, struct cached_chunk *cached,
                       capture_error *error) {
    struct chunk_header header;
    cached->offset = 0;
    if (!cached->bytes && !(cached->bytes = calloc(1, CHUNK_BYTES)))
        return capture_fail(error, file->path, "out of memory");
    if (!read_chunk(file, offset, &header, error) ||
        !unpack(file, offset, &header, cached->bytes, error))
        return false;
    cached->offset = offset;
    return true;
}

const uint8_t *capture_page(capture_file *file, uint64_t page, capture_error *error) {
    static const uint8_t zeros[CAPTURE_PAGE_BYTES];
    if (!page)
        return zeros;
    uint64_t chunk = (page - 1) / CHUNK_PAGES;
    struct cached_chunk *cached = &file->cache[chunk % CACHED_CHUNKS];
    if (cached->offset != file->page_chunks[chunk] &&
        !load_chunk(file, file->page_chunks[chunk], cached, error))
        return NULL;
    return cached->bytes + (page - 1) % CHUNK_PAGES * CAPTURE_PAGE_BYTES;
}
