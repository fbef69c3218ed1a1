/* What a recompiled module expects from the program that runs it.
 *
 *   set 0, binding 0   sampled images, one descriptor-indexed array seen under several types
 *   set 0, binding 1   storage images, likewise
 *   set 0, binding 2   samplers
 *   set 1, binding 0   agate_shader_block of the compute or vertex stage (a uniform buffer)
 *   set 1, binding 1   agate_shader_block of the pixel stage
 *
 * All else is reached through the device addresses in the block. */
#ifndef AGATE_SHADER_ABI_H
#define AGATE_SHADER_ABI_H

#include <stdint.h>

enum {
    AGATE_SET_HEAP = 0,
    AGATE_BINDING_SAMPLED_IMAGES = 0,
    AGATE_BINDING_STORAGE_IMAGES = 1,
    AGATE_BINDING_SAMPLERS = 2,
    AGATE_SET_BLOCKS = 1,
    AGATE_BINDING_MAIN_BLOCK = 0,
    AGATE_BINDING_PIXEL_BLOCK = 1,
};

/* Address translation. `page_directory` points at one uint32_t for each GiB of the 48-bit guest
 * space. That word is an index, in uint64_t entries from `page_directory` itself, of a table with
 * one entry for each 4 KiB page. An entry is the page's device address with flags in the low 12
 * bits. Every entry is safe to read through: an unmapped page leads to a page of zeros. */
enum {
    AGATE_DIRECTORY_SHIFT = 30,
    AGATE_DIRECTORY_ENTRIES = 1 << 18,
    AGATE_PAGE_SHIFT = 12,
    AGATE_TABLE_ENTRIES = 1 << 18,
    AGATE_PAGE_NO_READ = 1,  /* A read is a fault. */
    AGATE_PAGE_NO_WRITE = 2, /* A write is a fault, and is dropped. */
};

/* Stores whose range was not predicted set the uint32_t at `dirty_pages + 4 * index` to 1, where
 * `index` is that of the page's table entry. */

typedef enum agate_fault_kind {
    AGATE_FAULT_NONE,
    AGATE_FAULT_READ,            /* detail: the guest address. */
    AGATE_FAULT_WRITE,           /* detail: the guest address. */
    AGATE_FAULT_UNLINKED_CALL,   /* detail: the target address. */
    AGATE_FAULT_DESCRIPTOR_MISS, /* `words` holds the descriptor; detail: its key word. */
    AGATE_FAULT_STOPPED,         /* The shader saw `abort` in a loop. */
    AGATE_FAULT_TRAP,            /* s_trap or s_sethalt; detail: its immediate. */
    AGATE_FAULT_ILLEGAL,         /* A jump led to no instruction; detail: the word there. */
} agate_fault_kind;

/* In host-visible, coherent memory. The first fault claims it by changing `kind` from zero. */
typedef struct agate_fault_record {
    uint32_t abort; /* Written by the host: not zero makes every guest loop stop. */
    uint32_t kind;
    uint32_t work_id; /* From the block of the draw or dispatch that faulted. */
    uint32_t offset;  /* Of the instruction, in bytes from the shader's entry, as an int32_t. */
    uint64_t detail;
    uint32_t words[8];
    uint32_t looping; /* Set to 1 whenever a loop polls `abort`. */
    uint32_t unused;
} agate_fault_record;

/* Descriptors that were not predicted to be one are looked up in an open-addressed table of
 * `descriptor_mask + 1` entries, probing linearly from agate_descriptor_hash. */
typedef struct agate_descriptor_entry {
    uint32_t words[8]; /* As in agate_resource. */
    uint32_t key;      /* agate_descriptor_key of its use; zero marks a free entry. */
    uint32_t index;    /* Into the array of its binding. */
    uint32_t unused[2];
} agate_descriptor_entry;

enum {
    AGATE_DESCRIPTOR_HASH_FACTOR = 0x2c1b3c6d,
    AGATE_DESCRIPTOR_HASH_SHIFT = 15,
};

/* Take it modulo the size of the table, which must have a free entry. */
static inline uint32_t agate_descriptor_hash(const uint32_t words[8], uint32_t key) {
    uint32_t hash = key;
    for (int i = 0; i < 8; i++)
        hash = (hash ^ words[i]) * (uint32_t)AGATE_DESCRIPTOR_HASH_FACTOR;
    return hash ^ hash >> AGATE_DESCRIPTOR_HASH_SHIFT;
}

enum {
    AGATE_USER_DATA_WORDS = 36,
    AGATE_USER_DATA_RING_ADDRESS = 32, /* SPI_SHADER_USER_DATA_ADDR_LO/HI of a merged stage. */
    AGATE_USER_DATA_SECOND_HALF = 34,  /* Its PGM_LO/HI_GS or _HS as an address, for s6 and s7. */
    AGATE_STAGE_WORDS = 16,
    AGATE_MAX_CLIP_PLANES = 6,
    AGATE_SLOT_WORDS = 928,
};

/* Only the first `agate_shader_info.block_bytes` are read. */
typedef struct agate_shader_block {
    uint64_t page_directory;
    uint64_t dirty_pages;
    uint64_t fault_record;
    uint64_t descriptor_table;
    uint64_t gds;          /* 64 KiB. */
    uint64_t spilled_lds;  /* `spilled_lds_bytes` for each group of one Vulkan dispatch. */
    uint64_t code_address; /* The guest address of the entry point. */
    uint32_t descriptor_mask;
    uint32_t work_id;
    uint32_t zero; /* Zero, hidden from the driver's compiler. */
    uint32_t unused;
    uint32_t user_data[AGATE_USER_DATA_WORDS];
    union {
        struct {
            uint32_t first_group[3];  /* Added to the Vulkan group id. */
            uint32_t thread_limit[3]; /* With partial groups: threads from here on do not exist. */
        } compute;
        struct {
            /* With `transform_position`: xyz becomes xyz * scale + w * offset. */
            float scale[3];
            float offset[3];
            float point_size; /* Where the shader exports none. */
            float point_size_min;
            float point_size_max;
        } vertex;
        struct {
            uint32_t quad_sample_mask[2]; /* PA_SC_AA_MASK_X0Y0_X1Y0 and _X0Y1_X1Y1. */
            float window_offset[2];       /* Added to the fragment's x and y. */
            /* With `sieves_stencil`, only pixels whose reference & mask is `stencil` live. */
            uint32_t stencil_mask;
            uint32_t stencil;
        } pixel;
        struct {
            uint32_t taken[10]; /* By `compute` in the pre-pass, and by `vertex` in its draw. */
            uint64_t launches;  /* geometry_abi.h describes these. */
            uint64_t outputs;
            uint32_t indices;  /* In words from `outputs`. */
            uint32_t argument; /* NGG: rotate each primitive's last vertex to the front. GS: the
                                * words of one thread's log. */
        } geometry;
        uint32_t words[AGATE_STAGE_WORDS];
    } stage;
    /* Each gives a clip distance: its dot product with the position as the guest exported it. */
    float clip_planes[AGATE_MAX_CLIP_PLANES][4];
    uint32_t slots[AGATE_SLOT_WORDS]; /* Filled as agate_shader_predict asks. */
} agate_shader_block;

#endif
