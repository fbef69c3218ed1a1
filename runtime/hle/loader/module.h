/* An executable or a module, read from its file and checked, and later placed in guest memory. */
#ifndef AGATE_HLE_MODULE_H
#define AGATE_HLE_MODULE_H

#include <elf.h>

#include "hle/common.h"

typedef struct module_symbol {
    char nid[HLE_NID_SIZE]; /* First, so that symbols compare as strings. Empty if it has none. */
    const char *library;
    uint64_t value;
    uint8_t type; /* STT_FUNC and so on. */
    bool defined;
    bool weak;
} module_symbol;

typedef struct module_table {
    uint64_t address;
    uint64_t size;
} module_table;

typedef struct guest_module {
    char *path;
    const char *file_name; /* Inside `path`. */
    bool is_executable;

    /* From the container. Every address is checked against `size`. */
    uint8_t *image; /* The segments at their link addresses; the guest works on a copy. */
    uint64_t size;
    uint64_t entry;
    Elf64_Phdr *segments;
    uint32_t segment_count;

    /* From the dynamic section. Strings point into `image`. */
    module_symbol *symbols;
    uint32_t symbol_count;
    module_symbol *exports; /* Sorted by NID. */
    uint32_t export_count;
    const char **needed;
    uint32_t needed_count;
    module_table relocations[2];
    module_table init_array;
    uint64_t init;

    /* From linking. */
    bool wanted; /* It is in the title's load order, or on its way there. */
    uint32_t id; /* One more than its place among the title's modules. */
    uint64_t base;
} guest_module;

#define PT_PROCESS_PARAMETERS 0x61000001u

/* Errors name the file. */
agate_status module_open(const char *path, guest_module **module, agate_error *error);
void module_close(guest_module *module);

/* NULL if there is none. */
const Elf64_Phdr *module_segment(const guest_module *module, uint32_t type);
const module_symbol *module_export(const guest_module *module, const char *nid);

/* The two halves of module_open. */
agate_status container_read(guest_module *module, const uint8_t *file, size_t size,
                            agate_error *error);
agate_status dynamic_read(guest_module *module, agate_error *error);

#endif
