/* Runs the work of guest processes that use the stand-in amdgpu device. */
#ifndef AGATE_AMDGPU_SERVER_H
#define AGATE_AMDGPU_SERVER_H

#include "agate/agate.h"

typedef struct amdgpu_server amdgpu_server;

/* With no device, submits complete without running. Destroy `*server` even after a failure. */
agate_status amdgpu_server_create(agate_device *device, amdgpu_server **server, agate_error *error);

/* Call it after destroying the device, whose callbacks use the server. Accepts NULL. */
void amdgpu_server_destroy(amdgpu_server *server);

/* The value that guests need in AMDGPU_SOCKET_VARIABLE. */
const char *amdgpu_server_name(const amdgpu_server *server);

/* Waits for something to serve, and serves it. A failure also ends the guests. */
agate_status amdgpu_server_step(amdgpu_server *server, agate_error *error);

/* Makes the current or next step return. Safe in a signal handler. */
void amdgpu_server_wake(amdgpu_server *server);

/* Waits for all submitted work. */
agate_status amdgpu_server_finish(amdgpu_server *server, agate_error *error);

uint64_t amdgpu_server_submit_count(const amdgpu_server *server);

#endif
