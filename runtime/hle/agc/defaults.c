#include "defaults.h"

#include "hle/process/process.h"

enum {
    VERSION_COUNT = 14,
    NEWEST_VERSION = VERSION_COUNT - 1,
    MAX_GROUPS = 256,
    MAX_BANK_RECORDS = 1024,
};

typedef struct default_record {
    uint16_t offset;
    uint32_t value;
    uint8_t step; /* Between the copies of a repeated group. */
} default_record;

typedef struct default_group {
    uint32_t key;
    default_bank bank;
    bool internal;
    uint32_t versions; /* A bit for each. */
    uint32_t copies, record_count;
    const default_record *records;
} default_group;

#define VERSIONS(first, last) ((2u << (last)) - (1u << (first)))
#define ALL VERSIONS(0, NEWEST_VERSION)
#define R(offset, value, step) {offset, value, step}
#define GROUP(key, bank, internal, versions, copies, ...) \
    {key,                                                 \
     BANK_##bank,                                         \
     internal,                                            \
     versions,                                            \
     copies,                                              \
     COUNT_OF(((default_record[]){__VA_ARGS__})),         \
     (const default_record[]){__VA_ARGS__}},
#define PUBLIC(key, bank, ...) GROUP(key, bank, false, __VA_ARGS__)
#define INTERNAL(key, bank, ...) GROUP(key, bank, true, __VA_ARGS__)

static const default_group all_groups[] = {
#include "defaults.def"
};

/* The first form's keys are a key and a location. The later forms add counts and a zero. */
typedef enum table_form {
    FORM_SHORT_KEYS,
    FORM_PUBLIC,
    FORM_INTERNAL,
    FORM_COUNT,
} table_form;

static void add_records(register_defaults *table, const default_group *group, uint32_t slot) {
    register_record ***groups = &table->groups[group->bank];
    if (slot == 0) {
        *groups = hle_allocate(MAX_GROUPS, sizeof **groups);
        **groups = hle_allocate(MAX_BANK_RECORDS, sizeof ***groups);
    }
    register_record *next = (*groups)[slot] = **groups + table->record_counts[group->bank];
    for (uint32_t copy = 0; copy < group->copies; copy++) {
        for (uint32_t i = 0; i < group->record_count; i++) {
            const default_record *record = &group->records[i];
            *next++ = (register_record){record->offset + copy * record->step, record->value};
        }
    }
    table->record_counts[group->bank] += group->copies * group->record_count;
}

static void build(register_defaults *table, table_form form, uint32_t version) {
    uint32_t slots[BANK_COUNT] = {0};
    uint32_t *key = table->keys = hle_allocate(3 * COUNT_OF(all_groups), sizeof *key);
    for (size_t i = 0; i < COUNT_OF(all_groups); i++) {
        const default_group *group = &all_groups[i];
        if (group->internal != (form == FORM_INTERNAL) || !(group->versions >> version & 1))
            continue;
        uint32_t slot = slots[group->bank]++, location = slot << 2 | group->bank;
        add_records(table, group, slot);
        table->key_count++;
        *key++ = group->key;
        if (form == FORM_SHORT_KEYS) {
            *key++ = location;
        } else {
            *key++ = location | group->record_count << 10 | group->copies << 18;
            *key++ = 0;
        }
    }
}

static const register_defaults *table_for(table_form form, uint32_t version) {
    static register_defaults tables[FORM_COUNT][VERSION_COUNT];
    if (version > NEWEST_VERSION)
        version = NEWEST_VERSION;
    register_defaults *table = &tables[form][version];
    process_lock(LOCK_STATE);
    if (!table->keys)
        build(table, form, version);
    process_unlock(LOCK_STATE);
    return table;
}

const register_defaults *sceAgcGetRegisterDefaults(void) {
    return table_for(FORM_SHORT_KEYS, NEWEST_VERSION);
}

const register_defaults *sceAgcGetRegisterDefaults2(uint32_t version) {
    return table_for(FORM_PUBLIC, version);
}

const register_defaults *sceAgcGetRegisterDefaults2Internal(uint32_t version) {
    return table_for(FORM_INTERNAL, version);
}
