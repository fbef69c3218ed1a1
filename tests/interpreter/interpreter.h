/* A plain lane-by-lane interpreter of gfx1013 compute shaders: the recompiler's second opinion.
 *
 * It was written from AMD's RDNA instruction set and shares only the decoder with the recompiler.
 * It has no images, interpolation or exports. */
#ifndef AGATE_TESTS_INTERPRETER_H
#define AGATE_TESTS_INTERPRETER_H

#include "recompiler/isa/isa.h"

typedef struct interpreter_region {
    uint64_t address;
    uint64_t size;
    uint8_t *bytes;
} interpreter_region;

typedef struct interpreter_dispatch {
    const interpreter_region *regions; /* All of guest memory. */
    size_t region_count;
    uint64_t entry;
    uint32_t wave_size;
    uint32_t rsrc1;
    uint32_t rsrc2;
    uint32_t user_data[16];
    uint32_t groups[3];
    uint32_t group_size[3];
    uint32_t scratch_wave_bytes;
    bool *executed;     /* If not NULL, ISA_OPCODE_COUNT flags: each is set when its opcode runs. */
    bool *read_no_lane; /* If not NULL, set when v_readfirstlane runs with no lane active. */
} interpreter_dispatch;

enum {
    INTERPRETER_MESSAGE_BYTES = 256
};

/* False, with a message, after an unmapped access, an opcode it lacks, or an endless loop. */
bool interpreter_run(const interpreter_dispatch *dispatch, char message[INTERPRETER_MESSAGE_BYTES]);

#endif
