/* What a module of the geometry pre-pass reads and writes.
 *
 * Such a module is one hardware stage, run as a compute shader with one work group for each of the
 * hardware's. The caller plays the fixed-function part: it forms the groups, and says what each
 * wave finds in its registers. The block's `stage.geometry` has the addresses.
 *
 * Groups are no larger than one primitive needs, in whole waves. Where the host's subgroups are
 * small, only the first lanes of the wave are given work, so that the code of the others folds
 * away.
 *
 * `launches` holds, for each group, an agate_wave_launch for each of its waves and then the entry
 * VGPRs of each of its threads, `launch_vgprs` words each.
 *
 * `outputs` holds vertex records. Record 0 is never written: index 0 stands for a vertex that is
 * clipped away. Thread t of group g exports to record 1 + g * threads + t. An NGG thread writes its
 * primitive to the matching place in the index list at `indices`, which starts as zeros.
 *
 * A legacy geometry program exports nothing. There `outputs` holds a log for each thread: the
 * number of vertices it emitted, and then a word for each. */
#ifndef AGATE_GEOMETRY_ABI_H
#define AGATE_GEOMETRY_ABI_H

#include "agate/recompiler.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    AGATE_MAX_GEOMETRY_THREADS = 256,
    AGATE_LOG_STREAM_MASK = 3,
    AGATE_LOG_CUT = 4, /* The strip was cut before this vertex. */
};

typedef struct agate_wave_launch {
    uint32_t lanes; /* Of the vertex stage. A merged program finds its counts in s3. */
    union {
        uint32_t merged[3]; /* s2, s3 and s4 of a hull or geometry program. */
        struct {
            uint32_t stream_config;
            uint32_t stream_index;
            uint32_t stream_offsets[4];
            uint32_t offchip_offset;
        } vertex;
    } sgprs;
} agate_wave_launch;

typedef struct agate_geometry_layout {
    uint32_t waves;
    uint32_t threads;      /* Of a group: those that have launches and outputs. */
    uint32_t busy_threads; /* No count in a launch may be larger. */
    uint32_t launch_vgprs;
    uint32_t launch_words; /* Of a whole group. */
    /* A record has four words for each of these, in order. */
    uint32_t positions;
    uint32_t parameters;
    uint32_t record_words;
} agate_geometry_layout;

/* For any stage before the rasteriser. `positions` and `parameters` have a bit for each export. */
AGATE_API agate_geometry_layout agate_get_geometry_layout(const agate_shader_state *state,
                                                          const agate_host *host);

/* The vertex module that draws the records which a pre-pass module of this state left. Only the
 * state and the host of `options` count. */
AGATE_API agate_recompile_status agate_make_record_reader(const agate_recompile_options *options,
                                                          agate_shader **shader);

#ifdef __cplusplus
}
#endif

#endif
