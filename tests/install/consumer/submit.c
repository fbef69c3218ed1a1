/* Has the guest's command processor write one word, and prints it. */
#include <agate/agate.h>
#include <agate/pm4.h>
#include <stdio.h>

enum {
    COMMANDS = 0x10000,
    RESULT = COMMANDS + 256,
    TO_MEMORY = 5 << 8
};

int main(void) {
    const uint32_t packets[] = {pm4_header(PM4_WRITE_DATA, 4), TO_MEMORY, RESULT, 0, 42};
    agate_command_buffer buffer = {COMMANDS, sizeof packets / sizeof packets[0]};
    agate_submit_info submit = {.buffers = &buffer, .buffer_count = 1};
    agate_mapping page = {.address = COMMANDS,
                          .size = AGATE_PAGE_SIZE,
                          .access = AGATE_ACCESS_ALL,
                          .gpu_address_only = true};
    agate_device *device = NULL;
    agate_queue *queue;
    agate_error error;
    uint64_t serial;
    uint32_t result;
    bool failed = agate_device_create(&(agate_device_options){0}, &device, &error) ||
                  agate_memory_create(device, -1, page.size, &page.memory, &error) ||
                  agate_map(device, &page, &error) ||
                  agate_write(device, COMMANDS, packets, sizeof packets, &error) ||
                  agate_queue_create(device, AGATE_QUEUE_GRAPHICS, &queue, &error) ||
                  agate_submit(queue, &submit, &serial, &error) ||
                  agate_wait(queue, serial, &error) ||
                  agate_read(device, RESULT, &result, sizeof result, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%u\n", result);
    agate_device_destroy(device);
    return failed;
}
