/* The Agate recompiler: RDNA (gfx1013) machine code to SPIR-V.
 *
 * It uses no Vulkan, files, environment or global state, so any number of threads may call it. The
 * same input gives the same bytes. In option structs, zero is the default. shader_abi.h describes
 * what a module needs when it runs. */
#ifndef AGATE_RECOMPILER_H
#define AGATE_RECOMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agate/shader_abi.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifndef AGATE_API
#ifdef __GNUC__
#define AGATE_API __attribute__((visibility("default")))
#else
#define AGATE_API
#endif
#endif

/* The most instructions that one shader, with all it calls, may hold. */
#define AGATE_MAX_SHADER_INSTRUCTIONS (1u << 20)

typedef enum agate_stage {
    AGATE_STAGE_CS,
    AGATE_STAGE_PS,
    AGATE_STAGE_NGG_VS,
    AGATE_STAGE_NGG_GS,
    AGATE_STAGE_NGG_TES,
    AGATE_STAGE_HS,
    AGATE_STAGE_VS,
    AGATE_STAGE_TES,
    AGATE_STAGE_GS,
    AGATE_STAGE_GS_COPY,
    AGATE_STAGE_VS_PROLOG,
    AGATE_STAGE_COUNT,
} agate_stage;

/* "cs", "ps", "nggvs" and so on. */
AGATE_API const char *agate_stage_name(agate_stage stage);

typedef enum agate_numeric {
    AGATE_NUMERIC_FLOAT,
    AGATE_NUMERIC_UINT,
    AGATE_NUMERIC_SINT,
} agate_numeric;

/* ---- What a module depends on ---- */

enum {
    AGATE_MAX_VARYINGS = 32,
    AGATE_MAX_TARGETS = 8
};

/* What a pixel shader reads. Copy it unchanged into the state of the stage that feeds it. */
typedef struct agate_linkage {
    uint8_t count;
    bool corners; /* It reads raw corner values or barycentrics, so it needs a bridge. */
    bool primitive_id;
    bool layer;
    uint8_t parameter[AGATE_MAX_VARYINGS]; /* The parameter export at each location. */
    uint8_t mode[AGATE_MAX_VARYINGS];
} agate_linkage;

/* Where one colour export goes. */
typedef struct agate_target {
    bool bound;
    uint8_t location;
    uint8_t index;      /* 1 for the second source of dual-source blending. */
    uint8_t numeric;    /* agate_numeric of the attachment. */
    uint8_t swizzle[4]; /* The exported component that each attachment component takes. */
} agate_target;

/* Guest state, under the registers' own names. It has no padding, so it can be hashed and compared
 * as bytes. Leave zero what the stage does not use. */
typedef struct agate_shader_state {
    uint32_t stage; /* agate_stage. */
    uint32_t wave_size;
    uint32_t pgm_rsrc1;
    uint32_t pgm_rsrc2;

    uint32_t group_size[3];
    uint32_t partial_groups; /* Not zero: obey the block's `thread_limit`. */
    uint32_t scratch_bytes;  /* For each lane. */

    uint32_t spi_ps_input_ena;
    uint32_t spi_ps_input_addr;
    uint32_t spi_ps_in_control;
    uint32_t spi_baryc_cntl;
    uint32_t spi_interp_control_0;
    uint32_t spi_shader_col_format;
    uint32_t spi_shader_z_format;
    uint32_t db_shader_control;
    uint32_t spi_ps_input_cntl[32];
    uint32_t log2_samples;
    uint32_t quad_sample_mask; /* Not zero: apply the block's `quad_sample_mask`. */
    uint32_t draws_points;     /* Not zero: point sprite coordinates exist. */
    agate_target targets[AGATE_MAX_TARGETS];

    uint32_t vgt_shader_stages_en;
    uint32_t vgt_gs_onchip_cntl;
    uint32_t vgt_ls_hs_config;
    uint32_t pa_cl_vs_out_cntl;
    uint32_t pa_cl_vte_cntl;
    uint32_t primitive_vertices; /* 1, 2 or 3. */
    uint32_t transform_position; /* Not zero: apply the block's `scale` and `offset`. */
    /* The threads that the pre-pass needs for one input primitive. Zero: the largest group that the
     * registers allow. */
    uint32_t primitive_threads;
    uint32_t needs_prepass; /* Not zero: never make a host vertex shader of it. */
    uint32_t clip_planes;   /* How many of the block's planes add a clip distance. */
    agate_linkage linkage;
} agate_shader_state;

/* The host device. */
typedef struct agate_host {
    uint32_t subgroup_size;       /* 4 to 64; the default is 32. */
    uint32_t shared_memory_bytes; /* The default is 32 KiB. */
    bool vertex_subgroups;        /* Subgroup operations work in vertex shaders. */
    bool fused_fma;               /* Fma is known to round once. */
    bool storage_8bit;            /* 8- and 16-bit storage buffer access. */
    bool int64_atomics;
    bool pixel_interlock;
    bool stencil_export;
    /* Lavapipe 26 runs a uniform load in a loop even when no lane is active. */
    bool vary_loop_addresses;
    bool flushes_doubles;   /* The host takes f64 denormals for zero. */
    bool avoids_joins;      /* Give the driver no cause to join two words into 64 bits. */
    bool misrounds_doubles; /* RoundEven and Trunc are wrong for f64; Floor is right. */
    bool lacks_min_lod;     /* It has no shaderResourceMinLod. */
    bool unused[1];
} agate_host;

/* The guest as one draw or dispatch finds it. */
typedef struct agate_guest {
    uint64_t code_address;
    /* AGATE_USER_DATA_WORDS values. With NULL, the module is specialised on the usual case: aligned
     * pointers, raw buffers that are large enough, and float formats. */
    const uint32_t *user_data;
    /* Copies guest memory, code included; false if any of it cannot be read. */
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    /* Whether the range is wholly mapped for that access and is one run of device addresses. NULL
     * means never. */
    bool (*contiguous)(void *context, uint64_t address, uint64_t size, bool write);
    void *context;
} agate_guest;

typedef struct agate_recompile_options {
    agate_shader_state state;
    agate_host host;
    agate_guest guest;
    bool exact;      /* The hardware's bits for NaNs and denormals. */
    bool wide_lanes; /* Never narrow the wave to the subgroup. */
    bool debug_info; /* The disassembly as OpSource, and an OpLine for each instruction. */
    bool no_loop_guard;
    bool assume_nothing; /* Without user data: make a module that fits every draw. */
    /* If set, each pass is timed with it, in nanoseconds. */
    uint64_t (*clock)(void);
    /* If set, it receives the IR as text, a line at a time, after each pass. */
    void (*print_ir)(void *context, const char *line);
    void *print_context;
} agate_recompile_options;

/* ---- Recompiling ---- */

typedef struct agate_shader agate_shader;

typedef enum agate_recompile_status {
    AGATE_RECOMPILE_OK,
    AGATE_RECOMPILE_BAD_INPUT,   /* Bad options, code that is cut off, or a limit exceeded. */
    AGATE_RECOMPILE_UNSUPPORTED, /* An unknown opcode, or one with no meaning in a user shader. */
    AGATE_RECOMPILE_NO_MEMORY,
} agate_recompile_status;

typedef struct agate_recompile_error {
    uint64_t address; /* Of the instruction at fault, or of the entry point. */
    char message[256];
} agate_recompile_error;

AGATE_API agate_recompile_status agate_recompile(const agate_recompile_options *options,
                                                 agate_shader **shader,
                                                 agate_recompile_error *error);

/* Accepts NULL. */
AGATE_API void agate_shader_free(agate_shader *shader);

typedef enum agate_host_stage {
    AGATE_HOST_COMPUTE,
    AGATE_HOST_VERTEX,
    AGATE_HOST_GEOMETRY,
    AGATE_HOST_FRAGMENT,
} agate_host_stage;

/* Guest code that a module was made from, relative to the entry point. */
typedef struct agate_code_range {
    int64_t offset;
    uint64_t size;
} agate_code_range;

typedef struct agate_pass_stats {
    const char *name;
    uint64_t nanoseconds;
    uint32_t size; /* What it left: instructions, IR values or SPIR-V words. */
} agate_pass_stats;

/* The built-ins that a vertex module writes. */
typedef struct agate_vertex_outputs {
    uint8_t clip_distances;
    uint8_t cull_distances;
    bool point_size;
    bool layer;
    bool viewport;
} agate_vertex_outputs;

typedef struct agate_shader_info {
    const uint32_t *spirv; /* Its entry point is "main". */
    size_t spirv_words;
    /* A vertex-like guest stage gives AGATE_HOST_COMPUTE when it needs the geometry pre-pass. */
    agate_host_stage host_stage;
    uint64_t hash; /* XXH3 of the bytes of `code_ranges`, in order: the shader's name. */
    const agate_code_range *code_ranges;
    uint32_t code_range_count;
    uint32_t block_bytes;
    uint32_t subgroup_size;     /* A compute pipeline must require this size, in full subgroups. */
    uint32_t spilled_lds_bytes; /* For each group, when LDS does not fit the host's. */
    bool writes_memory;
    bool has_loops;
    bool wide;
    uint64_t wide_address;   /* The instruction that made it wide, if one did. */
    agate_linkage linkage;   /* Of a pixel shader. */
    uint8_t written_targets; /* One bit for each colour location. */
    bool per_sample;
    /* The host cannot export a stencil reference, so the draw is repeated for each: see the block's
     * `stage.pixel.stencil`. */
    bool sieves_stencil;
    agate_vertex_outputs outputs;
    const agate_pass_stats *passes;
    uint32_t pass_count;
} agate_shader_info;

/* Valid for the shader's life. */
AGATE_API const agate_shader_info *agate_shader_get_info(const agate_shader *shader);

/* Returns the bytes that the shader takes, and writes them if `size` is enough. Pass statistics are
 * left out. */
AGATE_API size_t agate_shader_save(const agate_shader *shader, void *bytes, size_t size);

/* Only for bytes that this same build saved: the caller must check that, and that they are whole.
 */
AGATE_API agate_recompile_status agate_shader_load(const void *bytes, size_t size,
                                                   agate_shader **shader);

/* A geometry stage that goes between a vertex and a pixel module. It completes rectangle lists, and
 * hands over the corners when the linkage asks for them. */
typedef struct agate_bridge_options {
    agate_linkage linkage;
    agate_vertex_outputs outputs;
    uint8_t primitive_vertices;
    bool rectangles;
    bool last_vertex_provokes;
} agate_bridge_options;

AGATE_API agate_recompile_status agate_make_bridge(const agate_bridge_options *options,
                                                   agate_shader **shader);

/* ---- Prediction ---- */

typedef enum agate_resource_kind {
    AGATE_RESOURCE_RANGE,
    AGATE_RESOURCE_SAMPLED_IMAGE,
    AGATE_RESOURCE_STORAGE_IMAGE,
    AGATE_RESOURCE_SAMPLER,
    AGATE_RESOURCE_ANYWHERE, /* Some access could not be bounded. */
    AGATE_RESOURCE_WORD,     /* The caller puts words[0] in the slot. */
} agate_resource_kind;

/* The type of view that the module declares. A 1D image is a 2D image one texel high. */
typedef enum agate_view_type {
    AGATE_VIEW_2D_ARRAY,
    AGATE_VIEW_3D,
    AGATE_VIEW_CUBE_ARRAY,
    AGATE_VIEW_2D_MULTISAMPLE_ARRAY,
} agate_view_type;

#define AGATE_NO_SLOT UINT32_MAX

typedef struct agate_resource {
    agate_resource_kind kind;
    bool written;
    bool atomic;
    bool compares; /* A depth comparison samples it. */
    agate_view_type view_type;
    agate_numeric numeric;
    /* Where in the block's `slots` the caller puts the descriptor's index, or the two words of the
     * range's device address. A descriptor with AGATE_NO_SLOT goes into the descriptor table. */
    uint32_t slot;
    uint64_t address; /* Of a range. It may reach past what is mapped, unless it has a slot. */
    uint64_t size;
    /* Of an image or sampler. For the sake of its border colour, a sampler has a fifth word:
     * its image's BC_SWIZZLE, from bit 8 its FORMAT, and from bit 20 its four DST_SELs. */
    uint32_t words[8];
} agate_resource;

/* How an image or sampler is used, as one word that is never zero. */
static inline uint32_t agate_descriptor_key(const agate_resource *resource) {
    return (uint32_t)resource->kind | (uint32_t)resource->view_type << 4 |
           (uint32_t)resource->numeric << 8 | (uint32_t)resource->written << 12 |
           (uint32_t)resource->atomic << 13 | (uint32_t)resource->compares << 14;
}

/* The resource that a fault record's descriptor miss asks for. */
static inline agate_resource agate_missed_resource(const agate_fault_record *record) {
    agate_resource resource;
    resource.kind = (agate_resource_kind)(record->detail & 15);
    resource.view_type = (agate_view_type)(record->detail >> 4 & 15);
    resource.numeric = (agate_numeric)(record->detail >> 8 & 15);
    resource.written = record->detail >> 12 & 1;
    resource.atomic = record->detail >> 13 & 1;
    resource.compares = record->detail >> 14 & 1;
    resource.slot = AGATE_NO_SLOT;
    resource.address = resource.size = 0;
    for (int i = 0; i < 8; i++)
        resource.words[i] = record->words[i];
    return resource;
}

typedef void agate_resource_visitor(void *context, const agate_resource *resource);

/* A module is specialised on things it found through `options.guest`, such as formats. Returns
 * false, having visited nothing, if they differ in this draw: recompile, and keep both variants.
 * Otherwise visits everything that the draw can touch, unless `visit` is NULL. It allocates
 * nothing. */
AGATE_API bool agate_shader_predict(const agate_shader *shader, const agate_guest *guest,
                                    agate_resource_visitor *visit, void *context);

/* ---- Disassembly ---- */

/* Writes the instruction at `words` in LLVM's syntax, and returns its length in words. For a word
 * that starts no whole instruction it writes ".long 0x..." and returns 0. */
AGATE_API size_t agate_disassemble(const uint32_t *words, size_t word_count, uint32_t wave_size,
                                   char *text, size_t text_size);

#ifdef __cplusplus
}
#endif

#endif
