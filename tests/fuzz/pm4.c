/* The input is a command buffer, at the start of a megabyte of guest memory. */
#include "agate/agate.h"
#include "fuzz.h"

enum {
    BASE = 1 << 20,
    MEMORY_BYTES = 1 << 20
};

static agate_device *open_device(agate_queue **queue) {
    agate_device *device = fuzz_device();
    agate_mapping mapping = {.address = BASE,
                             .size = MEMORY_BYTES,
                             .access = AGATE_ACCESS_ALL,
                             .gpu_address_only = true};
    agate_error error;
    require(!agate_memory_create(device, -1, MEMORY_BYTES, &mapping.memory, &error) &&
                !agate_map(device, &mapping, &error) &&
                !agate_queue_create(device, AGATE_QUEUE_GRAPHICS, queue, &error),
            error.message);
    return device;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4 || size > MEMORY_BYTES)
        return 0;
    agate_queue *queue = NULL;
    agate_device *device = open_device(&queue);
    agate_command_buffer buffer = {BASE, (uint32_t)(size / 4)};
    agate_submit_info info = {.buffers = &buffer, .buffer_count = 1};
    agate_error error = {0};
    uint64_t serial;
    require(!agate_write(device, BASE, data, size, &error), error.message);
    if (agate_submit(queue, &info, &serial, &error) || agate_wait(queue, serial, &error))
        require(error.message[0], "a failure has a message");
    return fuzz_end_device(device);
}
