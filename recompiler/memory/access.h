/* What the operations of memory/ops.def keep in their `imm`. */
#ifndef AGATE_MEMORY_ACCESS_H
#define AGATE_MEMORY_ACCESS_H

#include "recompiler/ir/ir.h"

/* Defines NAME_imm and NAME_of, which convert a struct of 8 bytes without padding. */
#define IMMEDIATE(name)                                                        \
    _Static_assert(sizeof(name) == sizeof(uint64_t), #name " fills an `imm`"); \
    static inline uint64_t name##_imm(name fields) {                           \
        uint64_t imm;                                                          \
        memcpy(&imm, &fields, sizeof imm);                                     \
        return imm;                                                            \
    }                                                                          \
    static inline name name##_of(const ir_instruction *v) {                    \
        name fields;                                                           \
        memcpy(&fields, &v->imm, sizeof fields);                               \
        return fields;                                                         \
    }

/* ---- The guest's accesses ---- */

/* Each with the arguments that make an address in it. */
typedef enum address_space {
    SPACE_GLOBAL,  /* base (B64), unsigned offset. */
    SPACE_FLAT,    /* Likewise, and the base may lie in an aperture. */
    SPACE_SCRATCH, /* The offset in the lane's own bytes. */
    SPACE_LDS,     /* offset. */
    SPACE_GDS,     /* offset, M0. */
    SPACE_BUFFER,  /* In the order of buffer_argument. */
} address_space;

enum buffer_argument {
    BUFFER_RECORDS = 2, /* The first four are the V#. */
    BUFFER_INDEX = 4,
    BUFFER_OFFSET,
    BUFFER_SCALAR_OFFSET,
    BUFFER_ARGUMENTS,
};

static inline uint32_t address_arguments(unsigned space) {
    return space == SPACE_BUFFER                          ? BUFFER_ARGUMENTS
           : space == SPACE_SCRATCH || space == SPACE_LDS ? 1
                                                          : 2;
}

/* The high words of flat addresses in LDS and in scratch, where Linux puts them. */
enum {
    APERTURE_SHARED = 0x10000,
    APERTURE_PRIVATE = 0x20000,
};

enum access_flag {
    ACCESS_COHERENT = 1,
    ACCESS_FORMATTED = 2,  /* Its words are components, converted from or to a format. */
    ACCESS_TYPED = 4,      /* The format is `operation`, not the V#'s. */
    ACCESS_D16 = 8,        /* Each component has 16 bits, at the bottom of its word. */
    ACCESS_NO_RESULT = 16, /* An atomic whose result goes to no register. */
};

/* What memory becomes, from what it held and the operands a and b. */
typedef enum atomic_operation {
    ATOMIC_SWAP,
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_SMIN,
    ATOMIC_UMIN,
    ATOMIC_SMAX,
    ATOMIC_UMAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_COMPARE_SWAP, /* old == b ? a : old */
    /* The host has none of the rest. */
    ATOMIC_FLOAT_COMPARE_SWAP,
    ATOMIC_REVERSE_SUB, /* a - old */
    ATOMIC_INCREMENT,   /* old >= a ? 0 : old + 1 */
    ATOMIC_DECREMENT,   /* old == 0 || old > a ? a : old - 1 */
    ATOMIC_MASK_OR,     /* old & ~a | b */
    ATOMIC_WRAP,        /* old >= a ? old - a : old + b */
    ATOMIC_FMIN,
    ATOMIC_FMAX,
    ATOMIC_FADD,
} atomic_operation;

typedef struct access {
    uint8_t space; /* address_space. */
    uint8_t size;  /* In bytes: 1, 2 or whole words. A small load is zero-extended. */
    uint8_t flags;
    uint8_t operation; /* atomic_operation, or a format. */
    int32_t offset;    /* Added to a global, flat or scalar address. */
} access;
IMMEDIATE(access)

typedef enum cache_control {
    CACHE_ACQUIRE_GROUP,
    CACHE_ACQUIRE_DEVICE,
    CACHE_RELEASE,
} cache_control;

/* ---- The guest's images ---- */

typedef enum image_action {
    IMAGE_ACTION_SAMPLE,
    IMAGE_ACTION_GATHER,
    IMAGE_ACTION_QUERY_LOD,
    IMAGE_ACTION_LOAD,
    IMAGE_ACTION_STORE,
    IMAGE_ACTION_ATOMIC,
} image_action;

/* What decides the level. */
typedef enum image_lod {
    LOD_IMPLICIT,
    LOD_BIASED,
    LOD_EXPLICIT,
    LOD_GRADIENTS,
} image_lod;

enum image_flag {
    IMAGE_COMPARES = 1,
    IMAGE_CLAMPS_LOD = 2,
    IMAGE_UNNORMALIZED = 4,
    IMAGE_COHERENT = 8,
    IMAGE_D16 = 16,
};

typedef struct image_access {
    uint8_t action;    /* image_action. */
    uint8_t dimension; /* image_dimension. */
    uint8_t lod;       /* image_lod. */
    uint8_t flags;
    uint8_t component; /* The one that is gathered. */
    uint8_t operation; /* atomic_operation. */
    uint8_t unused[2];
} image_access;
IMMEDIATE(image_access)

/* One that the instruction lacks is zero. */
enum image_argument {
    IMAGE_PREDICATE,
    IMAGE_DESCRIPTOR,
    IMAGE_SAMPLER = IMAGE_DESCRIPTOR + 8,
    IMAGE_X = IMAGE_SAMPLER + 4,
    IMAGE_Y,
    IMAGE_Z,   /* Also a layer or a face. */
    IMAGE_LOD, /* Also a bias, or the sample of a multisampled image. */
    IMAGE_LOD_CLAMP,
    IMAGE_REFERENCE,
    IMAGE_OFFSETS,
    IMAGE_OFFSET_LEVEL, /* The level whose texels the offsets count, if the host cannot take them.
                         */
    IMAGE_GRADIENTS,    /* Three along x, then three along y. */
    IMAGE_DATA = IMAGE_GRADIENTS,
    IMAGE_ARGUMENTS = IMAGE_GRADIENTS + 6,
};

/* Every host takes constant offsets from -8 to 7. Each of the three has six bits of a byte. */
static inline bool host_takes_offsets(const ir_program *p, ir_value offsets) {
    uint64_t bits;
    return ir_known(p, offsets, &bits) && !(((bits & 0x3f3f3f) + 0x080808) & 0x303030);
}

/* ---- The host's accesses ---- */

typedef enum host_storage {
    STORAGE_DEVICE,
    STORAGE_SHARED,
    STORAGE_PRIVATE,
} host_storage;

typedef enum host_sharing {
    SHARING_PLAIN,
    SHARING_READ_ONLY,
    SHARING_COHERENT,
    SHARING_COUNT,
} host_sharing;

typedef struct host_access {
    uint8_t storage;   /* host_storage. */
    uint8_t sharing;   /* host_sharing, of device memory. */
    uint8_t narrow;    /* Not zero: a store writes only this many bytes, 1 or 2. */
    uint8_t operation; /* atomic_operation. */
    uint32_t words;    /* The size of shared storage, or of one lane's private storage. */
} host_access;
IMMEDIATE(host_access)

typedef struct host_image {
    uint8_t action;    /* image_action. */
    uint8_t view;      /* agate_view_type. */
    uint8_t numeric;   /* agate_numeric. */
    uint8_t lod;       /* image_lod. */
    uint8_t flags;     /* IMAGE_COMPARES, IMAGE_CLAMPS_LOD and IMAGE_COHERENT. */
    uint8_t operation; /* atomic_operation, or the component that is gathered. */
    bool storage;
    bool non_uniform;
} host_image;
IMMEDIATE(host_image)

enum host_image_argument {
    HOST_IMAGE_PREDICATE, /* Where it is false the result is zero. */
    HOST_IMAGE_INDEX,
    HOST_IMAGE_SAMPLER,
    HOST_IMAGE_COORDINATES, /* A vector, as are the offsets and gradients. */
    HOST_IMAGE_LOD,
    HOST_IMAGE_LOD_CLAMP,
    HOST_IMAGE_REFERENCE,
    HOST_IMAGE_OFFSETS, /* Zero, constants, or for a gather anything. */
    HOST_IMAGE_GRADIENT_X,
    HOST_IMAGE_GRADIENT_Y,
    HOST_IMAGE_DATA = HOST_IMAGE_GRADIENT_X, /* A texel, or an atomic's two operands. */
    HOST_IMAGE_ARGUMENTS = HOST_IMAGE_GRADIENT_Y + 1,
};

#endif
