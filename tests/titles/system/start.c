/* A title's start code, in the order that the console's libc expects. */
#include "libc.h"

typedef struct start_block {
    int count;
    char *arguments[];
} start_block;

typedef struct process_parameters {
    uint64_t size;
    char magic[4];
    uint32_t rest[21];
} process_parameters;

__attribute__((section(".sce_process_param"))) const process_parameters process_parameter_block = {
    .size = sizeof(process_parameters), .magic = {'O', 'R', 'B', 'I'}};

__attribute__((visibility("hidden"))) extern void (*__init_array_start[])(void),
    (*__init_array_end[])(void);

void _start(start_block *block, void (*teardown)(void));

void _start(start_block *block, void (*teardown)(void)) {
    _init_env(block);
    atexit(teardown);
    for (void (**constructor)(void) = __init_array_start; constructor < __init_array_end;)
        (*constructor++)();
    int status = main(block->count, block->arguments);
    catchReturnFromMain(status);
    exit(status);
}
