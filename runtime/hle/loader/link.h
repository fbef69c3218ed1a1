/* Placing a title's modules in guest memory, binding their imports and starting them. */
#ifndef AGATE_HLE_LINK_H
#define AGATE_HLE_LINK_H

#include "title.h"

/* Places and binds every wanted module that is not in memory yet. */
agate_status link_wanted_modules(agate_error *error);

/* Runs the modules' initialisers and then the executable, on the calling guest thread. */
void link_start_title(void);

/* Writes "module+0xoffset", or the bare address if no module holds it. */
void link_describe_address(uint64_t address, char *text, size_t size);

int sceKernelLoadStartModule(const char *path, size_t argument_size, const void *arguments,
                             uint32_t flags, const void *options, int *result);
int sceKernelDlsym(int handle, const char *name, void **address);
void *sceKernelGetProcParam(void);

#endif
