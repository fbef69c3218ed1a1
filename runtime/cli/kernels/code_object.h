/* Shader files: raw gfx1013 code, or an AMDHSA code object laid out as it would be in memory. */
#ifndef AGATE_CLI_CODE_OBJECT_H
#define AGATE_CLI_CODE_OBJECT_H

#include "agate/recompiler.h"
#include "cli.h"
#include "files.h"

#define CODE_OBJECT_MAX_BYTES ((size_t)64 << 20)

/* Every image is relocated to this guest address. */
#define CODE_OBJECT_BASE UINT64_C(0x400000000)

/* As LLVM's "User Guide for AMDGPU Backend" lays it out. */
typedef struct kernel_descriptor {
    uint32_t lds_bytes;
    uint32_t scratch_bytes; /* For each lane. */
    uint32_t kernarg_bytes;
    uint32_t reserved_0;
    int64_t entry_offset;
    uint32_t reserved_1[5];
    uint32_t rsrc3;
    uint32_t rsrc1;
    uint32_t rsrc2;
    uint16_t properties;
    uint16_t reserved_2[3];
} kernel_descriptor;

/* Bits of `properties`. The first seven ask for user SGPRs, in this order. */
enum kernel_property {
    KERNEL_SCRATCH_DESCRIPTOR,
    KERNEL_DISPATCH_POINTER,
    KERNEL_QUEUE_POINTER,
    KERNEL_KERNARG_POINTER,
    KERNEL_DISPATCH_ID,
    KERNEL_FLAT_SCRATCH,
    KERNEL_SCRATCH_SIZE,
    KERNEL_WAVE32 = 10,
    KERNEL_DYNAMIC_STACK,
};

typedef struct kernel_argument {
    char kind[40]; /* The metadata's value_kind: "by_value", "hidden_grid_dims" and so on. */
    uint32_t offset;
    uint32_t size;
    uint32_t pointee_align;
} kernel_argument;

typedef struct kernel {
    const char *name; /* Owned by its symbol. */
    uint64_t entry;   /* An offset in the image. */
    kernel_descriptor descriptor;
    kernel_argument *arguments;
    size_t argument_count;
    uint32_t group_size[3]; /* The size it requires, else the largest it allows, else zero. */
} kernel;

typedef struct code_symbol {
    char *name;
    uint64_t offset;
    bool function;
} code_symbol;

typedef struct code_section {
    uint64_t offset;
    uint64_t size;
} code_section;

typedef struct code_object {
    uint8_t *image;
    size_t image_size;
    code_section *text; /* Whole words, at multiples of four. There is at least one. */
    size_t text_count;
    code_symbol *symbols; /* By offset. */
    size_t symbol_count;
    kernel *kernels;
    size_t kernel_count;
} code_object;

/* Free `object` even after a failure. The errors of `read` name the file. */
agate_status code_object_read(const char *path, code_object *object, agate_error *error);
agate_status code_object_parse(file_bytes file, code_object *object, agate_error *error);
void code_object_free(code_object *object);

agate_status code_object_find_kernel(const code_object *object, const char *name,
                                     const kernel **found, agate_error *error);

/* A guest whose memory is the image, about to run the code at that offset. */
agate_guest code_object_as_guest(code_object *object, uint64_t entry);

/* Fills in the kernels' arguments and group sizes from an NT_AMDGPU_METADATA note. */
agate_status code_object_read_metadata(code_object *object, const char *note, size_t size,
                                       agate_error *error);

static inline bool kernel_has(const kernel *self, enum kernel_property property) {
    return self->descriptor.properties >> property & 1;
}

static inline uint32_t kernel_wave_size(const kernel *self) {
    return kernel_has(self, KERNEL_WAVE32) ? 32 : 64;
}

/* COMPUTE_PGM_RSRC2 for a launch with that much LDS. The descriptor leaves the field zero. */
uint32_t kernel_rsrc2(const kernel *self, uint32_t lds_bytes);

#endif
