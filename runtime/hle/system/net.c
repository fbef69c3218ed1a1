/* libSceNet, as on a console that is offline: a title gets no socket, so every descriptor that it
 * passes is a bad one. Homebrew uses the network for optional logging and carries on without. */
#include "hle/kernel/errors.h"
#include "hle/libraries.h"
#include "hle/process/thread.h"

#define NET_ERROR_BASE 0x80410100u

static int *sceNetErrnoLoc(void) {
    return &current_thread->net_error_number;
}

static int fail_with(int host_errno) {
    *sceNetErrnoLoc() = guest_errno(host_errno);
    return (int)(NET_ERROR_BASE + (unsigned)*sceNetErrnoLoc());
}

static int network_is_down(void) {
    return fail_with(ENETDOWN);
}

static int bad_descriptor(void) {
    return fail_with(EBADF);
}

const library_export net_exports[] = {
    EXPORT(sceNetErrnoLoc),
    EXPORT_AS(sceNetSocket, network_is_down),
    EXPORT_AS(sceNetEpollCreate, network_is_down),
    EXPORT_AS(sceNetConnect, bad_descriptor),
    EXPORT_AS(sceNetEpollControl, bad_descriptor),
    EXPORT_AS(sceNetEpollDestroy, bad_descriptor),
    EXPORT_AS(sceNetEpollWait, bad_descriptor),
    EXPORT_AS(sceNetGetsockopt, bad_descriptor),
    EXPORT_AS(sceNetSend, bad_descriptor),
    EXPORT_AS(sceNetSetsockopt, bad_descriptor),
    EXPORT_AS(sceNetShutdown, bad_descriptor),
    EXPORT_AS(sceNetSocketClose, bad_descriptor),
    {0},
};
