/* A title: its folder, its executable and its bundled modules. */
#ifndef AGATE_HLE_TITLE_H
#define AGATE_HLE_TITLE_H

#include "module.h"

#define MAX_MODULES 128

struct hle_title {
    char *folder; /* Without symbolic links. */
    char *id;
    char *name;
    guest_module *modules[MAX_MODULES]; /* The executable, then every module that could be read. */
    uint32_t module_count;
    guest_module *order[MAX_MODULES]; /* The wanted ones, each after those that it needs. */
    uint32_t order_count;
};

/* Opens the module unless the title has it already. */
agate_status title_add_module(hle_title *title, const char *path, guest_module **module,
                              agate_error *error);

/* Appends the module to the load order, after the bundled modules that it needs. */
agate_status title_want(hle_title *title, guest_module *module, agate_error *error);

/* The module that exports the NID, or NULL. */
guest_module *title_exporter(const hle_title *title, const char *nid);

#endif
