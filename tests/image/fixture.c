#include "fixture.h"

#include <stdlib.h>
#include <string.h>

static int start(void **state, agate_memory_mode mode) {
    const agate_device_options options = {.validate = AGATE_VALIDATE_CORE | AGATE_VALIDATE_SYNC,
                                          .memory = mode};
    agate_device *device = NULL;
    agate_error error;
    agate_mapping mapping = {.address = GUEST_BASE,
                             .size = GUEST_SIZE,
                             .access = AGATE_ACCESS_ALL,
                             .gpu_address_only = true};
    if (agate_device_create(&options, &device, &error) != AGATE_OK ||
        agate_memory_create(device, -1, GUEST_SIZE, &mapping.memory, &error) != AGATE_OK ||
        agate_map(device, &mapping, &error) != AGATE_OK)
        fail_msg("%s", error.message);
    device_lock(device);
    *state = device;
    return 0;
}

int fixture_import(void **state) {
    return start(state, AGATE_MEMORY_IMPORT);
}

int fixture_mirror(void **state) {
    return start(state, AGATE_MEMORY_MIRROR);
}

int fixture_end(void **state) {
    agate_device *device = *state;
    (void)memory_finish(device);
    device_unlock(device);
    agate_error error;
    const agate_status status = agate_device_status(device, &error);
    if (status != AGATE_OK)
        print_error("%s\n", error.message);
    agate_device_destroy(device);
    return (int)status;
}

void guest_write(agate_device *device, uint64_t address, const void *bytes, size_t size) {
    assert_true(recorder_wait(device, device->recorder.serial));
    assert_int_equal(agate_write(device, address, bytes, size, NULL), AGATE_OK);
    memory_new_epoch(device);
}

void guest_fill(agate_device *device, uint64_t address, uint32_t word, size_t size) {
    uint32_t *words = malloc(size);
    for (size_t i = 0; i < size / sizeof word; i++)
        words[i] = word;
    guest_write(device, address, words, size);
    free(words);
}

void guest_read(agate_device *device, uint64_t address, void *bytes, size_t size) {
    assert_true(memory_finish(device));
    assert_int_equal(agate_read(device, address, bytes, size, NULL), AGATE_OK);
}

uint8_t *noise(size_t size, uint32_t seed) {
    uint8_t *bytes = malloc(size);
    for (size_t i = 0; i < size; i++) {
        seed = (seed * 1664525) + 1013904223;
        bytes[i] = seed >> 24;
    }
    return bytes;
}

static size_t mapped_rows(agate_device *device, const struct plane *plane, uint32_t level,
                          struct rows *rows) {
    *rows =
        rows_describe(plane, level, (struct interval){0, image_extent(plane->image, level).depth});
    const size_t size = rows_sheet_bytes(rows) * rows->samples * rows->slices.end;
    assert_true(recorder_allocate(device, MEMORY_READBACK, size, 16, &rows->space));
    recorder_barrier(device);
    return size;
}

struct rows host_read(agate_device *device, const struct plane *plane, uint32_t level) {
    struct rows rows;
    mapped_rows(device, plane, level, &rows);
    assert_true(rows_from_image(device, plane, &rows));
    assert_true(recorder_wait(device, device->recorder.serial));
    return rows;
}

void host_write(agate_device *device, struct plane *plane, uint32_t level, const uint8_t *bytes) {
    struct rows rows;
    const size_t size = mapped_rows(device, plane, level, &rows);
    memcpy(rows.space.bytes, bytes, size);
    assert_true(rows_to_image(device, plane, &rows));
    recorder_barrier(device);
    plane_mark_written(device, plane, (struct part){{level, level + 1}, rows.slices});
}

const uint8_t *rows_element(const struct rows *rows, const void *bytes, uint32_t x, uint32_t y,
                            uint32_t sheet) {
    return (const uint8_t *)bytes + (sheet * rows_sheet_bytes(rows)) +
           ((size_t)y * rows_row_bytes(rows)) + ((size_t)x * rows->element_bytes);
}

struct colour_registers colour_target(uint64_t address, uint32_t side, enum layout layout,
                                      enum number number) {
    return (struct colour_registers){
        .base = address,
        .info = field_make(CB_COLOR0_INFO__FORMAT, layout) |
                field_make(CB_COLOR0_INFO__NUMBER_TYPE, number),
        .attrib2 = field_make(CB_COLOR0_ATTRIB2__MIP0_WIDTH, side - 1) |
                   field_make(CB_COLOR0_ATTRIB2__MIP0_HEIGHT, side - 1),
        .attrib3 = field_make(CB_COLOR0_ATTRIB3__COLOR_SW_MODE, SWIZZLE_64KB_R_X) |
                   field_make(CB_COLOR0_ATTRIB3__RESOURCE_TYPE, 1),
    };
}

struct depth_registers depth_target(uint32_t side) {
    return (struct depth_registers){
        .z_base = GUEST_BASE,
        .stencil_base = GUEST_BASE + (GUEST_SIZE / 2),
        .z_info =
            field_make(DB_Z_INFO__FORMAT, 3) | field_make(DB_Z_INFO__SW_MODE, SWIZZLE_64KB_Z_X),
        .stencil_info = field_make(DB_STENCIL_INFO__FORMAT, 1) |
                        field_make(DB_STENCIL_INFO__SW_MODE, SWIZZLE_64KB_Z_X),
        .size_xy = field_make(DB_DEPTH_SIZE_XY__X_MAX, side - 1) |
                   field_make(DB_DEPTH_SIZE_XY__Y_MAX, side - 1),
    };
}

agate_resource texture(uint64_t address, uint32_t side, uint32_t format, enum swizzle_mode mode) {
    const uint32_t selects_in_order = 0xFAC;
    const uint32_t type_2d = 9;
    return (agate_resource){
        .kind = AGATE_RESOURCE_SAMPLED_IMAGE,
        .numeric = format_numeric(format_from_descriptor(format)),
        .words = {address >> 8, address >> 40 | format << 20 | (side - 1) << 30,
                  (side - 1) >> 2 | (side - 1) << 14,
                  selects_in_order | (uint32_t)mode << 20 | type_2d << 28},
    };
}

static struct plane *end_work(agate_device *device) {
    struct descriptor_table table;
    assert_true(images_commit_work(device, &table));
    struct plane *first = device->images->uses.items[0].plane;
    images_end_work(device);
    return first;
}

struct plane *use_colour(agate_device *device, const struct colour_registers *registers) {
    struct target_view view;
    images_begin_work(device, 0);
    assert_true(images_bind_colour_target(device, registers, &view));
    return end_work(device);
}

struct plane *use_depth(agate_device *device, const struct depth_registers *registers) {
    struct target_view view;
    images_begin_work(device, 0);
    assert_true(images_bind_depth_target(
        device, registers, VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT, &view));
    return end_work(device);
}

struct plane *use_texture(agate_device *device, const agate_resource *resource) {
    uint32_t index = 0;
    images_begin_work(device, 0);
    assert_true(images_bind(device, resource, &index));
    return end_work(device);
}

uint32_t host_texel(agate_device *device, const struct plane *plane, uint32_t level, uint32_t x,
                    uint32_t y, uint32_t sheet) {
    const struct rows rows = host_read(device, plane, level);
    uint32_t word = 0;
    memcpy(&word, rows_element(&rows, rows.space.bytes, x, y, sheet),
           min_u64(rows.element_bytes, 4));
    return word;
}

void host_fill(agate_device *device, struct plane *plane, uint8_t byte) {
    uint8_t *bytes = malloc(4 * plane->watch.size);
    host_write(device, plane, 0, memset(bytes, byte, 4 * plane->watch.size));
    free(bytes);
}
