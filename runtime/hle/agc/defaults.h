/* The register values that titles start from, in groups that they look up by key. */
#ifndef AGATE_HLE_DEFAULTS_H
#define AGATE_HLE_DEFAULTS_H

#include "packets.h"

typedef enum default_bank {
    BANK_CX,
    BANK_SH,
    BANK_UC,
    BANK_INTERNAL,
    BANK_COUNT,
} default_bank;

typedef struct register_defaults {
    register_record *
        *groups[BANK_COUNT]; /* A bank's records are contiguous from its first group. */
    uint32_t record_counts[BANK_COUNT];
    uint32_t *keys;
    uint32_t key_count;
} register_defaults;

const register_defaults *sceAgcGetRegisterDefaults(void);
const register_defaults *sceAgcGetRegisterDefaults2(uint32_t version);
const register_defaults *sceAgcGetRegisterDefaults2Internal(uint32_t version);

#endif
