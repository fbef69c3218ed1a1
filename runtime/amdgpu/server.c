#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "protocol.h"

enum {
    MAX_GUESTS = 64
};

/* One process. When it ends, the next to connect takes over its memory and queues. */
typedef struct guest {
    int socket; /* -1 while no process is here. */
    int file;
    uint8_t *bytes; /* All of `file`. */
    uint64_t address_base;
    uint64_t address_end; /* Of everything it has mapped. */
    agate_memory *memory;
    agate_queue *queues[RING_COUNT];
    uint64_t last_serial[RING_COUNT];
} guest;

struct amdgpu_server {
    agate_device *device;
    int listener;
    int wakeup;
    struct sockaddr_un address;
    guest guests[MAX_GUESTS];
    size_t guest_count;
    uint64_t submit_count;
    atomic_bool work_failed;
};

typedef struct job {
    amdgpu_server *server;
    guest *guest;
    uint32_t ring;
    uint64_t sequence;
    uint64_t fence_offset;
} job;

static agate_status fail_system(const char *action, agate_error *error) {
    return agate_fail(error, AGATE_BAD_INPUT, "cannot %s: %s", action, strerror(errno));
}

static shared_state *state_of(const guest *process) {
    return (shared_state *)process->bytes;
}

agate_status amdgpu_server_create(agate_device *device, amdgpu_server **server,
                                  agate_error *error) {
    amdgpu_server *self = *server = calloc(1, sizeof *self);
    if (!self)
        return fail_system("allocate the amdgpu server", error);
    self->device = device;
    self->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    self->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    /* Binding to no name has the kernel choose an abstract one, which leaves no file behind. */
    self->address.sun_family = AF_UNIX;
    struct sockaddr *address = (struct sockaddr *)&self->address;
    socklen_t length = sizeof self->address;
    if (self->wakeup < 0 || self->listener < 0 ||
        bind(self->listener, address, sizeof(sa_family_t)) != 0 ||
        getsockname(self->listener, address, &length) != 0 ||
        listen(self->listener, MAX_GUESTS) != 0)
        return fail_system("open the amdgpu server's socket", error);
    return AGATE_OK;
}

void amdgpu_server_destroy(amdgpu_server *server) {
    if (!server)
        return;
    for (guest *process = server->guests; process < server->guests + server->guest_count;
         process++) {
        if (process->socket >= 0)
            close(process->socket);
        munmap(process->bytes, AMDGPU_MEMORY_BYTES);
        close(process->file);
    }
    close(server->listener);
    close(server->wakeup);
    free(server);
}

const char *amdgpu_server_name(const amdgpu_server *server) {
    return server->address.sun_path + 1;
}

uint64_t amdgpu_server_submit_count(const amdgpu_server *server) {
    return server->submit_count;
}

void amdgpu_server_wake(amdgpu_server *server) {
    eventfd_write(server->wakeup, 1);
}

/* The seals keep a guest from shrinking the file under this process's mappings. */
static agate_status add_guest(amdgpu_server *server, agate_error *error) {
    int file = memfd_create("agate-amdgpu", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *bytes = MAP_FAILED;
    if (file >= 0 && ftruncate(file, AMDGPU_MEMORY_BYTES) == 0 &&
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
        bytes = mmap(NULL, AMDGPU_MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED) {
        agate_status status = fail_system("create the guest's memory", error);
        close(file);
        return status;
    }
    guest *added = &server->guests[server->guest_count++];
    uint64_t base = server->guest_count * AMDGPU_ADDRESS_SPACE_BYTES;
    *added = (guest){
        .socket = -1, .file = file, .bytes = bytes, .address_base = base, .address_end = base};
    if (!server->device)
        return AGATE_OK;
    return agate_memory_create(server->device, file, AMDGPU_MEMORY_BYTES, &added->memory, error);
}

static bool send_welcome(int socket, const guest *process) {
    welcome greeting = {.address_base = process->address_base};
    struct iovec part = {&greeting, sizeof greeting};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &process->file, sizeof(int));
    return sendmsg(socket, &message, MSG_NOSIGNAL) == sizeof greeting;
}

/* Abstract sockets have no permissions, so other users are turned away here. */
static bool is_same_user(int socket) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static agate_status accept_guest(amdgpu_server *server, agate_error *error) {
    int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return errno == EINTR || errno == ECONNABORTED ? AGATE_OK
                                                       : fail_system("accept a guest", error);
    size_t place = 0;
    while (place < server->guest_count && server->guests[place].socket >= 0)
        place++;
    agate_status status = AGATE_OK;
    bool welcomed = is_same_user(socket);
    if (welcomed && place == MAX_GUESTS)
        status = agate_fail(error, AGATE_GUEST_FAULT,
                            "over the limit of %d processes using the GPU at once", MAX_GUESTS);
    else if (welcomed && place == server->guest_count)
        status = add_guest(server, error);
    if (welcomed && !status && send_welcome(socket, &server->guests[place]))
        server->guests[place].socket = socket;
    else
        close(socket);
    return status;
}

static agate_status wait_for_guest(const guest *process, agate_error *error) {
    agate_status status = AGATE_OK;
    for (size_t ring = 0; !status && ring < RING_COUNT; ring++)
        if (process->last_serial[ring])
            status = agate_wait(process->queues[ring], process->last_serial[ring], error);
    return status;
}

static agate_status release_guest(amdgpu_server *server, guest *process, agate_error *error) {
    close(process->socket);
    process->socket = -1;
    uint64_t size = process->address_end - process->address_base;
    agate_status status = wait_for_guest(process, error);
    if (!status && size)
        status = agate_unmap(server->device, process->address_base, size, error);
    if (!status && madvise(process->bytes, AMDGPU_MEMORY_BYTES, MADV_REMOVE) != 0)
        status = fail_system("release the guest's memory", error);
    process->address_end = process->address_base;
    return status;
}

static void complete_job(void *context, agate_status status) {
    job *done = context;
    shared_state *state = state_of(done->guest);
    /* A guest's presents are not seen here, so each graphics submit counts as a frame. */
    if (status == AGATE_OK && done->server->device && done->ring == RING_GRAPHICS)
        status = agate_end_frame(done->server->device, NULL, NULL);
    if (status == AGATE_OK) {
        if (done->fence_offset)
            atomic_store((atomic_uint_least64_t *)(done->guest->bytes + done->fence_offset),
                         done->sequence);
        atomic_store(&state->completed[done->ring], done->sequence);
        announce_change(state);
    } else {
        atomic_store(&done->server->work_failed, true);
        amdgpu_server_wake(done->server);
    }
    free(done);
}

static agate_status submit(amdgpu_server *server, guest *process, const request *asked,
                           agate_error *error) {
    agate_queue **queue = &process->queues[asked->ring];
    agate_queue_kind kind =
        asked->ring == RING_GRAPHICS ? AGATE_QUEUE_GRAPHICS : AGATE_QUEUE_COMPUTE;
    if (server->device && !*queue && agate_queue_create(server->device, kind, queue, error))
        return error->status;
    job *pending = malloc(sizeof *pending);
    if (!pending)
        return fail_system("allocate a submit", error);
    *pending = (job){server, process, asked->ring, asked->sequence, asked->offset};
    server->submit_count++;
    if (!server->device) {
        complete_job(pending, AGATE_OK);
        return AGATE_OK;
    }

    agate_command_buffer buffers[AMDGPU_MAX_COMMAND_BUFFERS];
    for (uint32_t i = 0; i < asked->buffer_count; i++)
        buffers[i] =
            (agate_command_buffer){asked->buffers[i].address, (uint32_t)asked->buffers[i].dwords};
    agate_submit_info info = {.buffers = buffers,
                              .buffer_count = asked->buffer_count,
                              .on_done = complete_job,
                              .context = pending};
    agate_status status = agate_submit(*queue, &info, &process->last_serial[asked->ring], error);
    if (status)
        free(pending);
    return status;
}

static agate_status change_mapping(amdgpu_server *server, guest *process, const request *asked,
                                   agate_error *error) {
    if (!server->device)
        return AGATE_OK;
    if (asked->kind == REQUEST_UNMAP)
        return agate_unmap(server->device, asked->address, asked->size, error);
    if (asked->address + asked->size > process->address_end)
        process->address_end = asked->address + asked->size;
    agate_mapping mapping = {
        .memory = process->memory,
        .offset = asked->offset,
        .address = asked->address,
        .size = asked->size,
        .access = AGATE_ACCESS_ALL & ~(asked->writable ? 0 : AGATE_GPU_WRITE),
        .gpu_address_only = true,
    };
    return agate_map(server->device, &mapping, error);
}

static bool is_valid(const guest *process, const request *asked, size_t size) {
    size_t header = offsetof(request, buffers);
    if (size < header || size != header + asked->buffer_count * sizeof asked->buffers[0] ||
        asked->offset >= AMDGPU_MEMORY_BYTES)
        return false;
    if (asked->kind == REQUEST_SUBMIT)
        return asked->ring < RING_COUNT && asked->offset % sizeof(uint64_t) == 0;
    uint64_t start = asked->address - process->address_base;
    return asked->kind <= REQUEST_UNMAP && start < AMDGPU_ADDRESS_SPACE_BYTES && asked->size &&
           asked->size <= AMDGPU_ADDRESS_SPACE_BYTES - start &&
           (asked->address | asked->size | asked->offset) % AGATE_PAGE_SIZE == 0;
}

static agate_status serve_guest(amdgpu_server *server, guest *process, agate_error *error) {
    request asked;
    ssize_t size = TEMP_FAILURE_RETRY(recv(process->socket, &asked, sizeof asked, 0));
    if (size <= 0)
        return release_guest(server, process, error);
    int32_t reply = is_valid(process, &asked, (size_t)size) ? 0 : -EINVAL;
    agate_status status = AGATE_OK;
    if (reply == 0)
        status = asked.kind == REQUEST_SUBMIT ? submit(server, process, &asked, error)
                                              : change_mapping(server, process, &asked, error);
    if (!status)
        send(process->socket, &reply, sizeof reply, MSG_NOSIGNAL);
    return status;
}

static void dismiss_guests(amdgpu_server *server, agate_status status) {
    shutdown(server->listener, SHUT_RDWR);
    for (guest *process = server->guests; process < server->guests + server->guest_count;
         process++) {
        atomic_store(&state_of(process)->failure, status);
        announce_change(state_of(process));
        if (process->socket >= 0)
            shutdown(process->socket, SHUT_RDWR);
    }
}

agate_status amdgpu_server_step(amdgpu_server *server, agate_error *error) {
    size_t count = server->guest_count;
    struct pollfd files[MAX_GUESTS + 2];
    for (size_t i = 0; i < count; i++)
        files[i] = (struct pollfd){.fd = server->guests[i].socket, .events = POLLIN};
    files[count] = (struct pollfd){.fd = server->listener, .events = POLLIN};
    files[count + 1] = (struct pollfd){.fd = server->wakeup, .events = POLLIN};
    if (poll(files, count + 2, -1) < 0)
        return errno == EINTR ? AGATE_OK : fail_system("wait for guests", error);

    eventfd_t wakeups;
    if (files[count + 1].revents)
        eventfd_read(server->wakeup, &wakeups);
    agate_status status = AGATE_OK;
    if (atomic_load(&server->work_failed))
        status = agate_device_status(server->device, error);
    for (size_t i = 0; !status && i < count; i++)
        if (files[i].revents)
            status = serve_guest(server, &server->guests[i], error);
    if (!status && files[count].revents)
        status = accept_guest(server, error);
    if (status)
        dismiss_guests(server, status);
    return status;
}

agate_status amdgpu_server_finish(amdgpu_server *server, agate_error *error) {
    agate_status status = AGATE_OK;
    for (size_t i = 0; !status && i < server->guest_count; i++)
        status = wait_for_guest(&server->guests[i], error);
    return status;
}
