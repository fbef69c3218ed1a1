#include "guest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BASE 0x200000000ull

enum {
    MEMORY_BYTES = 16 << 20,
    EVENT_BOTTOM_OF_PIPE = 0x528,
    TO_MEMORY = 5 << 8,
    DISPATCH_WAVE32 = 0x8001,
};

static void check(agate_status status, const agate_error *error) {
    if (status)
        fail_msg("%s", error->message);
}

bool host_has(bool present, const char *feature) {
    if (!present)
        print_message("skipped what needs %s, which this driver lacks\n", feature);
    return present;
}

guest *guest_create(agate_device_options options) {
    guest *g = calloc(1, sizeof *g);
    agate_error error;
    agate_mapping mapping = {.address = BASE,
                             .size = MEMORY_BYTES,
                             .access = AGATE_ACCESS_ALL,
                             .gpu_address_only = true};
    assert_non_null(g);
    check(agate_device_create(&options, &g->device, &error), &error);
    check(agate_memory_create(g->device, -1, MEMORY_BYTES, &mapping.memory, &error), &error);
    check(agate_map(g->device, &mapping, &error), &error);
    check(agate_queue_create(g->device, AGATE_QUEUE_GRAPHICS, &g->queue, &error), &error);
    g->free = BASE;
    g->shaders = upload_file(g, SHADERS);
    return g;
}

void guest_destroy(guest *g) {
    agate_error error;
    agate_status status = agate_device_status(g->device, &error);
    agate_device_destroy(g->device);
    free(g);
    if (status == AGATE_WRONG_RESULT)
        fail_msg("%s", error.message);
}

int guest_setup(void **state) {
    *state =
        guest_create((agate_device_options){.validate = AGATE_VALIDATE_CORE | AGATE_VALIDATE_SYNC});
    return 0;
}

int guest_teardown(void **state) {
    guest_destroy(*state);
    return 0;
}

uint64_t allocate(guest *g, size_t size) {
    uint64_t alignment = size >= 0x10000 ? 0x10000 : AGATE_PAGE_SIZE;
    uint64_t address = (g->free + alignment - 1) & ~(alignment - 1);
    g->free = address + size;
    assert_true(g->free <= BASE + MEMORY_BYTES);
    return address;
}

uint64_t upload(guest *g, const void *bytes, size_t size) {
    agate_error error;
    uint64_t address = allocate(g, size);
    check(agate_write(g->device, address, bytes, size, &error), &error);
    return address;
}

uint64_t upload_file(guest *g, const char *path) {
    char bytes[4 * AGATE_PAGE_SIZE];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    assert_true(feof(file));
    fclose(file);
    return upload(g, bytes, size);
}

uint64_t upload_words(guest *g, const uint32_t *words, size_t count) {
    return upload(g, words, count * sizeof *words);
}

uint32_t peek(guest *g, uint64_t address) {
    agate_error error;
    uint32_t value;
    check(agate_read(g->device, address, &value, sizeof value, &error), &error);
    return value;
}

uint64_t peek64(guest *g, uint64_t address) {
    return peek(g, address) | (uint64_t)peek(g, address + 4) << 32;
}

void poke(guest *g, uint64_t address, uint32_t value) {
    agate_error error;
    check(agate_write(g->device, address, &value, sizeof value, &error), &error);
}

uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

uint32_t *emit(guest *g, uint32_t opcode, const uint32_t *body, size_t count) {
    assert_true(g->count + count < sizeof g->words / sizeof *g->words);
    uint32_t *header = &g->words[g->count];
    *header = pm4_header(opcode, (uint32_t)count);
    memcpy(header + 1, body, count * sizeof *body);
    g->count += 1 + (uint32_t)count;
    return header;
}

void set_registers(guest *g, uint32_t first, const uint32_t *values, size_t count) {
    static const uint32_t banks[] = {REG_BANK_SH, REG_BANK_CONTEXT, REG_BANK_UCONFIG};
    static const uint32_t opcodes[] = {PM4_SET_SH_REG, PM4_SET_CONTEXT_REG, PM4_SET_UCONFIG_REG};
    size_t bank = (first >= REG_BANK_CONTEXT) + (first >= REG_BANK_UCONFIG);
    uint32_t body[33] = {first - banks[bank]};
    assert_in_range(count, 1, 32);
    memcpy(body + 1, values, count * sizeof *values);
    emit(g, opcodes[bank], body, count + 1);
}

uint32_t *emit_write(guest *g, uint64_t address, uint32_t value) {
    return EMIT(g, WRITE_DATA, TO_MEMORY, ADDRESS(address), value);
}

void emit_shader_write(guest *g, uint64_t code, uint64_t address, uint32_t value) {
    SET(g, COMPUTE_PGM_LO, LOW(code >> 8), 0);
    SET(g, COMPUTE_PGM_RSRC1, 1, field_make(COMPUTE_PGM_RSRC2__USER_SGPR, 7));
    SET(g, COMPUTE_NUM_THREAD_X, 1, 1, 1);
    SET(g, COMPUTE_USER_DATA_0, ADDRESS(address), 4, 0x31016FAC, value, 0, 0);
    EMIT(g, DISPATCH_DIRECT, 1, 1, 1, DISPATCH_WAVE32);
}

void emit_release(guest *g, uint64_t address, uint32_t value) {
    EMIT(g, RELEASE_MEM, EVENT_BOTTOM_OF_PIPE, 1u << 29, ADDRESS(address), value, 0, 0);
}

void emit_wait_equal(guest *g, uint64_t address, uint32_t value) {
    EMIT(g, WAIT_REG_MEM, 0x13, ADDRESS(address), value, UINT32_MAX, 4);
}

agate_command_buffer take_buffer(guest *g) {
    agate_command_buffer buffer = {upload_words(g, g->words, g->count), g->count};
    g->count = 0;
    return buffer;
}

uint64_t submit(guest *g, agate_queue *queue) {
    agate_error error;
    uint64_t serial;
    agate_command_buffer buffer = take_buffer(g);
    agate_submit_info info = {.buffers = &buffer, .buffer_count = 1};
    check(agate_submit(queue, &info, &serial, &error), &error);
    return serial;
}

void finish(agate_queue *queue, uint64_t serial) {
    agate_error error;
    check(agate_wait(queue, serial, &error), &error);
}

void run(guest *g) {
    finish(g->queue, submit(g, g->queue));
}

void run_fails(guest *g, agate_status status, const char *const *texts) {
    agate_error error;
    assert_int_equal(agate_wait(g->queue, submit(g, g->queue), &error), status);
    for (; *texts; texts++)
        if (!strstr(error.message, *texts))
            fail_msg("\"%s\" is not in \"%s\"", *texts, error.message);
}
