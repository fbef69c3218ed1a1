/* Fast clears.
 *
 * The guest clears a target by filling its DCC, CMASK or HTILE, and never touches the pixels. Host
 * images are not compressed, so those fills are the only metadata that arises, and a slice's first
 * word stands for all of it. The word is read on the GPU, so the CPU never waits for the fill. */
#ifndef AGATE_IMAGE_METADATA_H
#define AGATE_IMAGE_METADATA_H

#include "runtime/image/image.h"

/* As in find_clears.comp. */
enum metadata_kind {
    METADATA_DCC,
    METADATA_CMASK,
    METADATA_HTILE_DEPTH,
    METADATA_HTILE_STENCIL,
};

struct metadata {
    uint64_t address; /* Zero for none. */
    enum metadata_kind kind;
    /* The clear register's value, as an element's bits; depth is a float. Textures have none. */
    bool has_register;
    uint32_t value[4];
    /* For DCC's codes for black and white. */
    struct guest_format format;
    bool alpha_is_last;
};

/* Where a level's metadata lies. */
struct metadata_place {
    uint64_t offset;      /* In a slice. */
    uint64_t slice_bytes; /* All levels together. */
};

struct metadata_place metadata_locate(const struct surface *surface, enum metadata_kind kind,
                                      uint32_t level);

/* Paints the slices of an up-to-date part that the metadata says are cleared. */
bool metadata_apply(agate_device *device, struct plane *plane, const struct metadata *metadata,
                    struct part part);

#endif
