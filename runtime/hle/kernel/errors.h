/* The guest's errors are FreeBSD's. Code here works with the host's errno values, and converts
 * them last. Zero is success in each form. */
#ifndef AGATE_HLE_ERRORS_H
#define AGATE_HLE_ERRORS_H

#include <errno.h>
#include <stdint.h>

int guest_errno(int host_errno);

/* What a sceKernel or scePthread function returns. */
int kernel_result(int host_errno);

/* Turns a count or a kernel_result into what the POSIX form of that function returns: the count,
 * or -1 with the guest's errno set. */
int64_t posix_result(int64_t result);

int *guest_errno_location(void);

#endif
