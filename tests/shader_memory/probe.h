/* Running one image instruction of probes.s in the four lanes of a quad. */
#ifndef AGATE_TESTS_PROBE_H
#define AGATE_TESTS_PROBE_H

#include "runtime/image/surface.h"
#include "tests/queue/guest.h"

enum {
    LANES = 4,
    TABLE_ENTRIES = 4,
    INDEX_WORD = 15, /* The address word that numbers a lane's entry of the table. */
};

typedef struct descriptors {
    uint32_t image[8];
    uint32_t sampler[4];
    uint32_t unused[4];
} descriptors;

typedef struct probe {
    descriptors own;
    struct {
        uint32_t address[16];
        uint32_t data[4]; /* What is sent, and afterwards the result. */
    } lanes[LANES];
    descriptors table[TABLE_ENTRIES];
    bool from_table; /* Use the table, not `own`. */
} probe;

/* The text of the file's instruction number `index`; NULL after the last. */
const char *probe_text(uint32_t index);

/* Runs the first instruction with that mnemonic whose text holds `detail`. */
void probe_run(guest *g, probe *p, const char *mnemonic, const char *detail);

/* SQ_IMG_RSRC_WORD3.TYPE, and some of GFX10_FORMAT. */
enum {
    TYPE_1D = 8,
    TYPE_2D,
    TYPE_3D,
    TYPE_CUBE,
    TYPE_1D_ARRAY,
    TYPE_2D_ARRAY,
    TYPE_2D_MSAA,
};

enum {
    R16_UNORM = 7,
    R32_UINT = 20,
    R32_SINT = 21,
    R32_FLOAT = 22,
    RGBA8_UNORM = 56,
};

typedef struct texture {
    uint32_t type;
    uint32_t format;
    uint32_t side; /* It is square, or one texel high. */
    uint32_t slices;
    uint32_t levels;
    uint32_t log2_samples;
    struct surface surface;
} texture;

/* Allocates it, and writes its T#. */
void texture_create(guest *g, texture *t, uint32_t *descriptor);
uint64_t texel_address(const texture *t, uint32_t level, uint32_t x, uint32_t y, uint32_t slice,
                       uint32_t sample);

/* Of a number that a half holds exactly, and that is zero or normal. */
uint32_t half_bits(float value);
float bits_float(uint32_t bits);

#endif
