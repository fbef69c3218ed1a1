#include "tests/shader_memory/probe.h"

#include <stdio.h>
#include <string.h>

#include "agate/recompiler.h"
#include "tests/recompiler/kernel.h"

enum {
    FRAME_WORDS = 64,
    FRAMES = 2,
    MOST_INSTRUCTIONS = 256,
};

#define SLOT_FILLER 0xbf80000f /* s_nop 15 */

static uint32_t code[1024];
static struct {
    uint32_t start;
    uint32_t words;
    char text[128];
} instructions[MOST_INSTRUCTIONS];
static uint32_t instruction_count;

static void load(void) {
    FILE *file = fopen(PROBES, "rb");
    assert_non_null(file);
    size_t count = fread(code, sizeof *code, sizeof code / sizeof *code, file);
    fclose(file);
    for (uint32_t at = FRAMES * FRAME_WORDS; at < count; instruction_count++) {
        assert_true(instruction_count < MOST_INSTRUCTIONS);
        size_t words =
            agate_disassemble(code + at, count - at, 32, instructions[instruction_count].text,
                              sizeof instructions->text);
        assert_int_not_equal(words, 0);
        instructions[instruction_count].start = at;
        instructions[instruction_count].words = (uint32_t)words;
        at += (uint32_t)words;
    }
}

const char *probe_text(uint32_t index) {
    if (!instruction_count)
        load();
    return index < instruction_count ? instructions[index].text : NULL;
}

static uint32_t find(const char *mnemonic, const char *detail) {
    size_t length = strlen(mnemonic);
    const char *text;
    for (uint32_t i = 0; (text = probe_text(i)); i++)
        if (!strncmp(text, mnemonic, length) && text[length] == ' ' && strstr(text, detail))
            return i;
    fail_msg("probes.s has no %s with \"%s\"", mnemonic, detail);
    return 0;
}

void probe_run(guest *g, probe *p, const char *mnemonic, const char *detail) {
    uint32_t found = find(mnemonic, detail);
    uint32_t frame[FRAME_WORDS];
    memcpy(frame, code + (p->from_table ? FRAME_WORDS : 0), sizeof frame);
    uint32_t *slot = frame;
    while (*slot != SLOT_FILLER)
        slot++;
    memcpy(slot, code + instructions[found].start, instructions[found].words * sizeof *code);
    launch work = {.entry = upload(g, frame, sizeof frame),
                   .threads = LANES,
                   .input = upload(g, p, offsetof(probe, from_table)),
                   .arguments = {offsetof(probe, table)}};
    uint64_t output = dispatch(g, work);
    run(g);
    for (uint64_t i = 0; i < 4ull * LANES; i++)
        p->lanes[i / 4].data[i % 4] = peek(g, output + 4 * i);
}

void texture_create(guest *g, texture *t, uint32_t *descriptor) {
    uint32_t height = t->type == TYPE_1D || t->type == TYPE_1D_ARRAY ? 1 : t->side;
    t->slices += !t->slices;
    t->levels += !t->levels;
    struct surface_shape shape = {.width = t->side,
                                  .height = height,
                                  .swizzle_mode =
                                      t->log2_samples ? SWIZZLE_64KB_R_X : SWIZZLE_LINEAR,
                                  .element_bytes = t->format == R16_UNORM ? 2 : 4,
                                  .levels = (uint8_t)t->levels,
                                  .log2_samples = (uint8_t)t->log2_samples,
                                  .volume = t->type == TYPE_3D};
    assert_true(surface_init(&t->surface, &shape));
    shape.address = allocate(g, surface_size(&t->surface, t->slices));
    assert_true(surface_init(&t->surface, &shape));
    uint32_t last_level = t->log2_samples ? t->log2_samples : t->levels - 1;
    const uint32_t words[8] = {
        LOW(shape.address >> 8),
        t->format << 20 | (t->side - 1) << 30,
        (t->side - 1) >> 2 | (height - 1) << 14 | 1u << 31,
        07654 | last_level << 16 | (uint32_t)shape.swizzle_mode << 20 | t->type << 28,
        t->slices - 1,
        last_level << 4,
    };
    memcpy(descriptor, words, sizeof words);
}

uint64_t texel_address(const texture *t, uint32_t level, uint32_t x, uint32_t y, uint32_t slice,
                       uint32_t sample) {
    return t->surface.base + surface_offset(&t->surface, level, x, y, slice, sample);
}

uint32_t half_bits(float value) {
    uint32_t bits = float_bits(value);
    uint32_t magnitude = bits & INT32_MAX;
    return (bits >> 16 & 0x8000) | (magnitude ? (magnitude >> 13) - ((127 - 15) << 10) : 0);
}

float bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
