#include "errors.h"

#include "hle/process/thread.h"

#define KERNEL_ERROR_BASE 0x80020000u

/* Below 35 the two systems agree, but for EAGAIN. */
int guest_errno(int host_errno) {
    switch (host_errno) {
    case EDEADLK: return 11;
    case EAGAIN: return 35;
    case EOPNOTSUPP: return 45;
    case ENETDOWN: return 50;
    case ETIMEDOUT: return 60;
    case ELOOP: return 62;
    case ENAMETOOLONG: return 63;
    case ENOTEMPTY: return 66;
    case EDQUOT: return 69;
    case ENOSYS: return 78;
    case EOVERFLOW: return 84;
    case ECANCELED: return 85;
    default: return host_errno <= ERANGE ? host_errno : EIO;
    }
}

int kernel_result(int host_errno) {
    return host_errno ? (int)(KERNEL_ERROR_BASE + (unsigned)guest_errno(host_errno)) : 0;
}

int64_t posix_result(int64_t result) {
    if (result >= 0)
        return result;
    *guest_errno_location() = (int)((uint32_t)result - KERNEL_ERROR_BASE);
    return -1;
}

int *guest_errno_location(void) {
    return &current_thread->error_number;
}
