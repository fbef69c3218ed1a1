/* Guest state for a shader that is compiled on its own, with no command stream to supply it. */
#ifndef AGATE_CLI_SHADER_STATE_H
#define AGATE_CLI_SHADER_STATE_H

#include "agate/recompiler.h"
#include "kernels/code_object.h"

typedef struct shader_request {
    agate_stage stage;
    uint32_t wave_size;     /* Zero takes the registers' or the kernel's, else 64. */
    const char *user_sgprs; /* A number, or NULL. */
    cli_list registers;     /* Each is NAME=VALUE. */
    const kernel *kernel;   /* NULL for raw code. */
} shader_request;

/* What the request leaves open is chosen so that every input exists and every export is used. */
agate_status shader_state_make(const shader_request *request, const code_object *object,
                               agate_shader_state *state, agate_error *error);

#endif
