/* The disk cache: one file of records that only grows, which any number of processes may share.
 *
 * Nothing here fails the device. A file that cannot be used gives one warning and acts as empty;
 * one from another build is replaced; a damaged record is not found. */
#ifndef AGATE_DRAW_STORE_H
#define AGATE_DRAW_STORE_H

#include "runtime/core/device.h"

typedef enum record_kind {
    RECORD_SHADER,   /* key: its family. name: the hash of its SPIR-V. */
    RECORD_PIPELINE, /* name: its key in memory. */
} record_kind;

/* One that was in the file when it was opened. They lie in one array, in the order of first use. */
typedef struct store_record {
    record_kind kind;
    uint16_t run;
    uint32_t size;
    uint64_t key;
    uint64_t name;
    uint64_t checksum;
    uint64_t offset;
    struct store_record *same_key; /* An earlier one. */
    bool taken;                    /* For the caller. */
} store_record;

struct store;

/* NULL, which every call accepts, if the options name no folder or it cannot be used. */
struct store *store_open(agate_device *device);
void store_close(struct store *store);

/* Any thread may call these four. The first three may return NULL. */
store_record *store_by_key(const struct store *store, uint64_t key);
store_record *store_by_name(const struct store *store, uint64_t name);
store_record *store_next(const struct store *store, store_record *previous); /* Of the same run. */
/* The caller frees the bytes. NULL if they are damaged. */
void *store_read(const struct store *store, const store_record *entry);

void store_add(struct store *store, record_kind kind, uint64_t key, uint64_t name,
               const void *bytes, size_t size);

/* The driver's own pipeline cache, which is a second file, replaced as a whole. */
void *store_read_driver_data(const struct store *store, size_t *size);
void store_write_driver_data(const struct store *store, const void *bytes, size_t size);

#endif
