/* A capture that is being cut down: its records, which of them are dropped, and shorter shaders. */
#ifndef AGATE_CLI_DRAFT_H
#define AGATE_CLI_DRAFT_H

#include "cli.h"
#include "code.h"

typedef struct draft_record {
    capture_record record;
    bool dropped;
} draft_record;

typedef struct draft_shader {
    uint64_t hash;
    uint64_t address;
    shader_code code;
} draft_shader;

typedef struct draft {
    capture_file *file;
    draft_record *records;
    size_t count;
    draft_shader *shaders;
    size_t shader_count;
} draft;

/* It starts without the frames and the recorded failure. `file` must outlive it. */
void draft_open(capture_file *file, draft *self);
void draft_free(draft *self);

/* Lists the shaders of the packets that are left, keeping those that were listed before. */
void draft_find_shaders(draft *self);

/* Drops packets whose registers are all set again before any packet can read them. */
void draft_drop_overwritten(draft *self);

agate_status draft_write(const draft *self, const char *path, agate_error *error);

#endif
