#include "libraries.h"

#include <pthread.h>
#include <sha1.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    const library_export *exports;
} libraries[] = {
    {"libSceAgc", agc_exports},
    {"libSceAgcDriver", agc_driver_exports},
    {"libSceNet", net_exports},
    {"libScePad", pad_exports},
    {"libSceSysmodule", sysmodule_exports},
    {"libSceSystemService", system_service_exports},
    {"libSceUserService", user_service_exports},
    {"libSceVideoOut", video_out_exports},
    {"libc", libc_exports},
    {"libkernel", kernel_exports},
};

typedef struct index_entry {
    char nid[HLE_NID_SIZE]; /* First, so that entries compare as strings. */
    const library_export *export;
} index_entry;

static index_entry *index_by_nid;
static size_t index_count;

/* The first eight bytes of a salted SHA-1, as a little-endian number in base 64. */
void hle_nid(const char *name, char nid[HLE_NID_SIZE]) {
    static const uint8_t salt[] = {0x51, 0x8D, 0x64, 0xA6, 0x35, 0xDE, 0xD8, 0xC1,
                                   0xE6, 0xB0, 0x39, 0xB1, 0xC3, 0xE5, 0x52, 0x30};
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-";
    uint8_t digest[SHA1_DIGEST_LENGTH];
    SHA1_CTX hash;
    SHA1Init(&hash);
    SHA1Update(&hash, (const uint8_t *)name, strlen(name));
    SHA1Update(&hash, salt, sizeof salt);
    SHA1Final(digest, &hash);

    uint64_t bits;
    memcpy(&bits, digest, sizeof bits);
    for (int i = 0; i < HLE_NID_SIZE - 1; i++, bits <<= 6)
        nid[i] = digits[bits >> 58];
    nid[HLE_NID_SIZE - 1] = '\0';
}

static int compare_nids(const void *left, const void *right) {
    return strcmp(left, right);
}

static void build_index(void) {
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        for (const library_export *export = libraries[i].exports; export->name; export ++) {
            index_by_nid = hle_resize(index_by_nid, index_count + 1, sizeof *index_by_nid);
            hle_nid(export->name, index_by_nid[index_count].nid);
            index_by_nid[index_count++].export = export;
        }
    }
    qsort(index_by_nid, index_count, sizeof *index_by_nid, compare_nids);
}

const library_export *library_find(const char *nid) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_index);
    const index_entry *entry =
        bsearch(nid, index_by_nid, index_count, sizeof *index_by_nid, compare_nids);
    return entry ? entry->export : NULL;
}

bool library_is_served(const char *name) {
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (strcmp(libraries[i].name, name) == 0)
            return true;
    return false;
}

void hle_served_imports(hle_import_visitor *visit, void *context) {
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        for (const library_export *export = libraries[i].exports; export->name; export ++) {
            char nid[HLE_NID_SIZE];
            hle_nid(export->name, nid);
            visit(context, &(hle_import){.nid = nid,
                                         .library = libraries[i].name,
                                         .name = export->name,
                                         .provider = "Agate",
                                         .is_data = export->data != NULL});
        }
    }
}
