#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>

#include "client.h"

enum {
    NANOSECONDS = 1000000000
};

connection server;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stat identity;
static atomic_bool connected;

void client_lock(void) {
    pthread_mutex_lock(&lock);
}

void client_unlock(void) {
    pthread_mutex_unlock(&lock);
}

static bool receive_welcome(void) {
    welcome greeting;
    struct iovec part = {&greeting, sizeof greeting};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(server.socket, &message, MSG_CMSG_CLOEXEC)) != sizeof greeting ||
        !CMSG_FIRSTHDR(&message))
        return false;
    memcpy(&server.file, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(int));
    server.address_base = greeting.address_base;
    server.state =
        mmap(NULL, sizeof(shared_state), PROT_READ | PROT_WRITE, MAP_SHARED, server.file, 0);
    return server.state != MAP_FAILED && fstat(server.file, &identity) == 0;
}

static void connect_once(void) {
    const char *name = getenv(AMDGPU_SOCKET_VARIABLE);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!name || strlen(name) >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path + 1, name, strlen(name));
    socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    server.socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    connected =
        connect(server.socket, (struct sockaddr *)&address, length) == 0 && receive_welcome();
    if (!connected)
        close(server.socket);
}

bool client_connect(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, connect_once);
    return connected;
}

/* Drivers reopen and duplicate the device file, so its number says nothing. */
bool client_owns(int fd) {
    struct stat status;
    return connected && fstat(fd, &status) == 0 && status.st_dev == identity.st_dev &&
           status.st_ino == identity.st_ino;
}

/* The server reports its own failures. Exit handlers would only wait for the GPU again. */
static _Noreturn void leave(void) {
    unsigned failure = atomic_load(&server.state->failure);
    if (!failure)
        fputs("agate: the process that ran this program's GPU work has ended\n", stderr);
    fflush(stdout);
    _exit(failure ? (int)failure : EXIT_FAILURE);
}

int client_ask(const request *asked) {
    size_t size = offsetof(request, buffers) + asked->buffer_count * sizeof asked->buffers[0];
    int32_t reply;
    if (TEMP_FAILURE_RETRY(send(server.socket, asked, size, MSG_NOSIGNAL)) < 0 ||
        TEMP_FAILURE_RETRY(recv(server.socket, &reply, sizeof reply, 0)) != sizeof reply)
        leave();
    return reply;
}

int64_t monotonic_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NANOSECONDS + now.tv_nsec;
}

/* A server that was killed announces nothing, so each sleep is short enough to notice that. */
bool client_wait(bool (*ready)(void *context), void *context, int64_t deadline) {
    for (;;) {
        unsigned changes = atomic_load(&server.state->changes);
        if (ready(context))
            return true;
        struct pollfd hangup = {.fd = server.socket};
        if (atomic_load(&server.state->failure) || poll(&hangup, 1, 0) > 0)
            leave();
        int64_t now = monotonic_nanoseconds();
        if (deadline <= now)
            return false;
        struct timespec nap = {.tv_nsec = MIN(deadline - now, NANOSECONDS / 2)};
        client_unlock();
        syscall(SYS_futex, &server.state->changes, FUTEX_WAIT, changes, &nap, NULL, 0);
        client_lock();
    }
}
