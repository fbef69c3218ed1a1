/* The system libraries that Agate serves. Each declares its functions in one table. */
#ifndef AGATE_HLE_LIBRARIES_H
#define AGATE_HLE_LIBRARIES_H

#include "common.h"

typedef void any_function(void);

typedef struct library_export {
    const char *name; /* What the NID is the hash of. NULL ends a table. */
    any_function *function;
    const void *data;
} library_export;

/* clang-format off */
#define EXPORT(function) {#function, (any_function *)(function), NULL}
#define EXPORT_AS(name, function) {#name, (any_function *)(function), NULL}
#define EXPORT_DATA(name, object) {#name, NULL, &(object)}
/* clang-format on */

extern const library_export agc_exports[], agc_driver_exports[], kernel_exports[], libc_exports[],
    net_exports[], pad_exports[], sysmodule_exports[], system_service_exports[],
    user_service_exports[], video_out_exports[];

/* By NID alone: titles import one function from several libraries. NULL if it is not served. */
const library_export *library_find(const char *nid);

/* Whether Agate stands in for the module of that name, such as "libc". */
bool library_is_served(const char *name);

#endif
