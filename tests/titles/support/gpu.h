/* What the drawing titles share: GPU memory, command buffers, descriptors and render targets. */
#ifndef TITLE_GPU_H
#define TITLE_GPU_H

#include "../system/agc.h"
#include "../system/registers.h"
#include "check.h"

enum {
    EVENT_CS_PARTIAL_FLUSH = 0x07,
    EVENT_BOTTOM_OF_PIPE = 0x28,
    COMPARE_EQUAL = 3,
    DISPATCH_WAVE32 = 1 << 15,
};

typedef struct buffer_descriptor {
    uint32_t words[4];
} buffer_descriptor;

/* Four bytes a pixel, in 64 KiB blocks of 128 by 128. */
typedef struct surface {
    uint32_t *memory;
    uint32_t width, height, bytes;
} surface;

/* Zero-filled, at least 256-byte aligned, and never freed. */
void *gpu_allocate(size_t size);
void *gpu_copy(const void *bytes, size_t size);

commands commands_make(uint32_t dwords);
submission commands_submission(const commands *buffer);
void commands_submit(const commands *buffer);

/* Writes `value` once all earlier work has finished. */
void commands_signal(commands *to, volatile uint32_t *label, uint32_t value);

/* Submits, waits for the work to finish, and empties the buffer. */
void commands_finish(commands *buffer);
void wait_for_label(const volatile uint32_t *label, uint32_t value);

/* Later work sees what earlier dispatches wrote. */
void commands_await_compute(commands *to);

#define SET_CX(to, ...) \
    set_cx(to, (const record[]){__VA_ARGS__}, COUNT_OF(((const record[]){__VA_ARGS__})))
void set_cx(commands *to, const record *records, size_t count);

#define SET_USER_DATA(to, first_register, value) \
    sceAgcCbSetShRegisterRangeDirect(to, first_register, &(value), sizeof(value) / 4)

buffer_descriptor describe_buffer(const volatile void *memory, uint32_t stride, uint32_t count);

/* Colour surfaces are tiled as 64KB_R_X, and depth surfaces as 64KB_Z_X. */
surface surface_make(uint32_t width, uint32_t height);
uint32_t *surface_pixel(const surface *colour, uint32_t x, uint32_t y);
void surface_fill(commands *to, const surface *image, uint32_t value);
void describe_texture(const surface *rgba, uint32_t descriptor[8]);

/* R8 G8 B8 A8, with a viewport that covers it and has y = 1 at the top. */
void bind_colour(commands *to, const surface *colour);

/* 32-bit floats; the nearer fragment passes. */
void bind_depth(commands *to, const surface *depth);

static inline uint32_t float_bits(float value) {
    return (union {
               float value;
               uint32_t bits;
           }){value}
        .bits;
}

#endif
