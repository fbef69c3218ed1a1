/* A compute case: launches of a code object's kernels, with the bytes they must leave. */
#ifndef AGATE_CLI_CASE_FILE_H
#define AGATE_CLI_CASE_FILE_H

#include "cli.h"
#include "files.h"

#define CASE_MAX_FILE_BYTES ((size_t)128 << 20)
#define CASE_MAX_BUFFER_BYTES ((size_t)1 << 30) /* Of all the buffers of one run. */

enum {
    CASE_MAX_LDS_BYTES = 65536,
    CASE_MAX_THREADS = 1024
};

typedef enum case_argument_kind {
    CASE_VALUE,
    CASE_LOCAL,
    CASE_BUFFER,
} case_argument_kind;

typedef struct case_argument {
    case_argument_kind kind;
    size_t size;     /* Of the value, the LDS or the buffer. */
    file_bytes data; /* The value, or the start of the buffer. */
    file_bytes expect;
    file_bytes mask;      /* Bytes beyond it are compared whole. */
    uint32_t float_bytes; /* 2, 4 or 8 to compare as floats; 0 to compare bits. */
    uint64_t ulp;
} case_argument;

typedef struct case_run {
    const char *name;
    const char *kernel;
    uint32_t groups[3];
    uint32_t group_size[3];
    case_argument *arguments;
    size_t argument_count;
} case_run;

typedef struct case_file {
    json_t *root;     /* Owns the strings. */
    const char *code; /* Relative to the case file's folder. */
    case_run *runs;
    size_t run_count;
} case_file;

/* Free `file` even after a failure. The errors of `read` name the file. */
agate_status case_file_read(const char *path, case_file *file, agate_error *error);
agate_status case_file_parse(file_bytes text, case_file *file, agate_error *error);
void case_file_free(case_file *file);

/* Checks a buffer's final bytes; AGATE_WRONG_RESULT shows the first that differ. */
agate_status case_argument_check(const case_argument *argument, const uint8_t *actual,
                                 agate_error *error);

#endif
