#include "gpu.h"

#define HEAP_SIZE (128ul << 20)

enum {
    BLOCK_BYTES = 0x10000,
    BLOCK_EDGE = 128,
    SWIZZLE_64KB_Z_X = 24,
    SWIZZLE_64KB_R_X = 27,
    SELECT_XYZW = 0xFAC,
    ALL_CACHES = 0xC3B1, /* GCR_CNTL: write back and invalidate. */
};

void *gpu_allocate(size_t size) {
    static char *heap;
    static size_t used;
    if (!heap) {
        int64_t offset;
        SUCCEEDS(sceAgcInit(8));
        SUCCEEDS(sceKernelAllocateMainDirectMemory(HEAP_SIZE, BLOCK_BYTES, 12, &offset));
        SUCCEEDS(sceKernelMapDirectMemory(&heap, HEAP_SIZE, CPU_AND_GPU, 0, offset, BLOCK_BYTES));
    }
    size_t alignment = size >= BLOCK_BYTES ? BLOCK_BYTES : 256;
    size_t start = (used + alignment - 1) / alignment * alignment;
    used = start + size;
    CHECK(used <= HEAP_SIZE);
    return memset(heap + start, 0, size);
}

void *gpu_copy(const void *bytes, size_t size) {
    return memcpy(gpu_allocate(size), bytes, size);
}

static bool overflow(commands *buffer, uint32_t dwords, void *user) {
    (void)user;
    CHECK(buffer->limit - buffer->cursor >= dwords);
    return false;
}

commands commands_make(uint32_t dwords) {
    uint32_t *words = gpu_allocate(dwords * sizeof *words);
    return (commands){words, words + dwords, words, words + dwords, .grow = overflow};
}

submission commands_submission(const commands *buffer) {
    return (submission){buffer->start, (uint32_t)(buffer->cursor - buffer->start), 0};
}

void commands_submit(const commands *buffer) {
    submission work = commands_submission(buffer);
    SUCCEEDS(sceAgcDriverSubmitDcb(&work));
}

void commands_signal(commands *to, volatile uint32_t *label, uint32_t value) {
    const uint16_t write_back_caches = 0x30C;
    sceAgcCbReleaseMem(to, EVENT_BOTTOM_OF_PIPE, write_back_caches, 0, 0, label, 1, value, 0, 0, 0,
                       0);
}

void wait_for_label(const volatile uint32_t *label, uint32_t value) {
    while (*label != value)
        sceKernelUsleep(100);
}

void commands_finish(commands *buffer) {
    static volatile uint32_t *label;
    if (!label)
        label = gpu_allocate(sizeof *label);
    uint32_t next = *label + 1;
    commands_signal(buffer, label, next);
    commands_submit(buffer);
    wait_for_label(label, next);
    buffer->cursor = buffer->start;
}

void commands_await_compute(commands *to) {
    sceAgcDcbEventWrite(to, EVENT_CS_PARTIAL_FLUSH, NULL);
    sceAgcDcbAcquireMem(to, 1, 0, ALL_CACHES, NULL, UINT64_C(1) << 40, 400);
}

void set_cx(commands *to, const record *records, size_t count) {
    for (size_t i = 0; i < count; i++)
        sceAgcDcbSetCxRegisterDirect(to, records[i]);
}

buffer_descriptor describe_buffer(const volatile void *memory, uint32_t stride, uint32_t count) {
    const uint32_t float_format = 22 << 12, resource_level = 1 << 24, check_index = 1 << 28;
    uint64_t address = (uintptr_t)memory;
    return (buffer_descriptor){{(uint32_t)address, (uint32_t)(address >> 32) | stride << 16, count,
                                SELECT_XYZW | float_format | resource_level | check_index}};
}

static uint32_t blocks(uint32_t pixels) {
    return (pixels + BLOCK_EDGE - 1) / BLOCK_EDGE;
}

surface surface_make(uint32_t width, uint32_t height) {
    uint32_t bytes = blocks(width) * blocks(height) * BLOCK_BYTES;
    return (surface){gpu_allocate(bytes), width, height, bytes};
}

uint32_t *surface_pixel(const surface *colour, uint32_t x, uint32_t y) {
    /* The bits of a pixel's index in its block, lowest first. */
    const uint32_t bits[] = {x,
                             x >> 1,
                             y,
                             y >> 1,
                             y >> 2,
                             x >> 2,
                             (x ^ y) >> 3,
                             (x ^ y) >> 4,
                             x >> 6 ^ y >> 5,
                             x >> 5 ^ y >> 6,
                             y >> 3,
                             x >> 4,
                             y >> 6,
                             x >> 6};
    uint32_t index = (y / BLOCK_EDGE * blocks(colour->width) + x / BLOCK_EDGE) * (BLOCK_BYTES / 4);
    for (uint32_t i = 0; i < COUNT_OF(bits); i++)
        index |= (bits[i] & 1) << i;
    return &colour->memory[index];
}

void surface_fill(commands *to, const surface *image, uint32_t value) {
    const uint8_t memory = 3, immediate = 2;
    sceAgcDcbDmaData(to, 0, memory, 0, image->memory, immediate, 0, value, image->bytes, 0, 0, 1);
}

static uint32_t base_of(const surface *image) {
    return (uint32_t)((uintptr_t)image->memory >> 8);
}

void describe_texture(const surface *rgba, uint32_t descriptor[8]) {
    const uint32_t rgba8 = 56, two_dimensions = 9, last_x = rgba->width - 1;
    const uint32_t words[8] = {base_of(rgba), rgba8 << 20 | last_x << 30,
                               last_x >> 2 | (rgba->height - 1) << 14 | 1u << 31,
                               SELECT_XYZW | SWIZZLE_64KB_R_X << 20 | two_dimensions << 28};
    memcpy(descriptor, words, sizeof words);
}

/* The library's defaults for colour target 0, which a title finds by key. */
static void set_target_defaults(commands *to) {
    enum {
        RECORDS = 16
    };
    const register_defaults *defaults = sceAgcGetRegisterDefaults2(8);
    const uint32_t *key = defaults->keys;
    for (; key[0] != 0x38E92C91; key += 3)
        CHECK(key + 3 < defaults->keys + 3 * defaults->key_count);
    set_cx(to, defaults->groups[key[1] & 3][key[1] >> 2 & 0xFF], RECORDS);
}

void bind_colour(commands *to, const surface *colour) {
    const uint32_t format_8_8_8_8 = 10 << 2, two_dimensions = 1 << 24, resource_level = 1 << 27;
    const uint32_t depth_from_zero = 1 << 19;
    float half_width = (float)colour->width / 2, half_height = (float)colour->height / 2;
    set_target_defaults(to);
    SET_CX(to, {CB_COLOR0_BASE, base_of(colour)}, {CB_COLOR0_INFO, format_8_8_8_8},
           {CB_COLOR0_ATTRIB2, (colour->width - 1) << 14 | (colour->height - 1)},
           {CB_COLOR0_ATTRIB3, SWIZZLE_64KB_R_X << 14 | two_dimensions | resource_level},
           {CB_TARGET_MASK, 0xF}, {PA_CL_CLIP_CNTL, depth_from_zero},
           {PA_CL_VPORT_XSCALE, float_bits(half_width)},
           {PA_CL_VPORT_XOFFSET, float_bits(half_width)},
           {PA_CL_VPORT_YSCALE, float_bits(-half_height)},
           {PA_CL_VPORT_YOFFSET, float_bits(half_height)}, {PA_SC_VPORT_ZMIN, float_bits(0)},
           {PA_SC_VPORT_ZMAX, float_bits(1)},
           {PA_SC_VPORT_SCISSOR_BR, colour->height << 16 | colour->width});
}

void bind_depth(commands *to, const surface *depth) {
    const uint32_t float32 = 3, test = 1 << 1, store = 1 << 2, less = 1 << 4;
    SET_CX(to, {DB_Z_INFO, float32 | SWIZZLE_64KB_Z_X << 4}, {DB_Z_READ_BASE, base_of(depth)},
           {DB_Z_WRITE_BASE, base_of(depth)},
           {DB_DEPTH_SIZE_XY, (depth->height - 1) << 16 | (depth->width - 1)},
           {DB_DEPTH_CONTROL, test | store | less});
}
