/* A validated device with mapped guest memory, for tests that call the image cache directly. */
#ifndef AGATE_TESTS_IMAGE_FIXTURE_H
#define AGATE_TESTS_IMAGE_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "agate/registers.h"
#include "runtime/image/coherence.h"
#include "runtime/image/images.h"
#include "runtime/image/transfer.h"
#include "runtime/image/uses.h"

#define GUEST_BASE UINT64_C(0x2000000000)
#define GUEST_SIZE (UINT64_C(32) << 20)

/* Each test's state is the device, locked. It fails if the device does, or validation speaks. */
int fixture_import(void **state);
int fixture_mirror(void **state);
int fixture_end(void **state);

#define ON_BOTH_BACK_ENDS(test)                                     \
    {#test " (import)", test, fixture_import, fixture_end, NULL}, { \
        #test " (mirror)", test, fixture_mirror, fixture_end, NULL  \
    }

/* The CPU's accesses between submits. */
void guest_write(agate_device *device, uint64_t address, const void *bytes, size_t size);
void guest_fill(agate_device *device, uint64_t address, uint32_t word, size_t size);
void guest_read(agate_device *device, uint64_t address, void *bytes, size_t size);

/* The same bytes for the same seed. The caller frees them. */
uint8_t *noise(size_t size, uint32_t seed);

/* What the host image holds, as it is. The bytes last until the test ends. */
struct rows host_read(agate_device *device, const struct plane *plane, uint32_t level);

/* Overwrites a level of the host image, as a draw would. */
void host_write(agate_device *device, struct plane *plane, uint32_t level, const uint8_t *bytes);

/* An element of rows, as a pointer into `bytes`, which has their layout. */
const uint8_t *rows_element(const struct rows *rows, const void *bytes, uint32_t x, uint32_t y,
                            uint32_t sheet);

/* The first bytes, up to four, of one texel of the host image; and every byte of its level 0. */
uint32_t host_texel(agate_device *device, const struct plane *plane, uint32_t level, uint32_t x,
                    uint32_t y, uint32_t sheet);
void host_fill(agate_device *device, struct plane *plane, uint8_t byte);

/* Square surfaces of one level and one slice. The depth target is 32-bit float with stencil. */
struct colour_registers colour_target(uint64_t address, uint32_t side, enum layout layout,
                                      enum number number);
struct depth_registers depth_target(uint32_t side);
agate_resource texture(uint64_t address, uint32_t side, uint32_t format, enum swizzle_mode mode);

/* All that a draw does with the image, but for drawing. */
struct plane *use_colour(agate_device *device, const struct colour_registers *registers);
struct plane *use_depth(agate_device *device, const struct depth_registers *registers);
struct plane *use_texture(agate_device *device, const agate_resource *resource);

#endif
