/* A file's checksums would stop nearly every input. So the input is also taken as one page and then
 * records, which are sealed into a capture and replayed. */
#include <string.h>

#include "capture/container.h"
#include "captures/replayer.h"
#include "fuzz.h"

static void seal(const char *path, const uint8_t *data, size_t size) {
    capture_error error;
    capture_writer *writer = capture_create(path, &error);
    require(writer != NULL, error.message);
    capture_add_page(writer, data);
    capture_record record;
    for (size_t cursor = CAPTURE_PAGE_BYTES; record_decode(data, size, &cursor, &record);)
        capture_add(writer, &record);
    capture_finish(writer, &error);
}

static agate_status read_frame(void *device, uint64_t number, const agate_frame *frame,
                               agate_error *error) {
    (void)number;
    void *pixels = cli_allocate((size_t)frame->width * frame->height, 4);
    agate_status status = agate_read_frame(device, frame, pixels, error);
    free(pixels);
    return status;
}

static int replay(const char *path) {
    capture_file *file;
    agate_error error = {0};
    if (open_capture(path, &file, &error)) {
        require(error.status == AGATE_BAD_INPUT && strstr(error.message, path), error.message);
        return 0;
    }
    agate_device *device = fuzz_device();
    replay_options options = {.show = read_frame, .context = device};
    replay_outcome outcome;
    if (replay_capture(file, device, &options, &outcome, &error))
        require(error.message[0], "a failure has a message");
    capture_close(file);
    return fuzz_end_device(device);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_file(data, size);
    int verdict = replay(path);
    if (size > CAPTURE_PAGE_BYTES) {
        seal(path, data, size);
        verdict |= replay(path);
    }
    return verdict;
}
