/* Whole files in and out. Errors name the file. */
#ifndef AGATE_CLI_FILES_H
#define AGATE_CLI_FILES_H

#include "cli.h"

/* Free `bytes`. */
typedef struct file_bytes {
    uint8_t *bytes;
    size_t size;
} file_bytes;

/* Refuses a file that is empty, larger than `limit` or not a regular file, without reading it. */
agate_status file_read(const char *path, size_t limit, file_bytes *file, agate_error *error);

/* An earlier regular file at `path` is replaced only once the new one is whole. */
agate_status file_write(const char *path, const void *bytes, size_t size, agate_error *error);

agate_status file_write_png(const char *path, const agate_picture *picture, agate_error *error);

/* Refuses what is missing or not a regular file: opening a pipe would block. */
agate_status file_check_regular(const char *path, agate_error *error);

/* Refuses an output path that names the same file as the input. */
agate_status file_check_distinct(const char *input, const char *output, agate_error *error);

#endif
