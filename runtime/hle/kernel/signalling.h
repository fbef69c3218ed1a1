/* Semaphores and event flags. A wait with a timeout leaves in it the microseconds that remain. */
#ifndef AGATE_HLE_SIGNALLING_H
#define AGATE_HLE_SIGNALLING_H

#include <stdint.h>

int sceKernelCreateSema(uint64_t *handle, const char *name, uint32_t attributes, int count,
                        int maximum, const void *options);
int sceKernelDeleteSema(uint64_t handle);
int sceKernelSignalSema(uint64_t handle, int count);
int sceKernelWaitSema(uint64_t handle, int count, uint32_t *microseconds);

int sceKernelCreateEventFlag(uint64_t *handle, const char *name, uint32_t attributes, uint64_t bits,
                             const void *options);
int sceKernelDeleteEventFlag(uint64_t handle);
int sceKernelSetEventFlag(uint64_t handle, uint64_t bits);
int sceKernelWaitEventFlag(uint64_t handle, uint64_t bits, uint32_t mode, uint64_t *seen,
                           uint32_t *microseconds);

#endif
