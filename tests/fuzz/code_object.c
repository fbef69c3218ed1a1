#include <string.h>

#include "fuzz.h"
#include "kernels/code_object.h"

/* The MessagePack library asks for as much as an array claims to hold, without touching it, and
 * reports a refusal as an error. */
const char *__asan_default_options(void);
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:max_allocation_size_mb=256";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    file_bytes file = {memcpy(cli_allocate(size, 1), data, size), size};
    code_object object;
    agate_error error = {0};
    if (code_object_parse(file, &object, &error)) {
        require(error.message[0], "a refusal has a message");
    } else {
        for (size_t i = 0; i < object.text_count; i++)
            require(object.text[i].offset + object.text[i].size <= object.image_size,
                    "code lies in the image");
        for (size_t i = 0; i < object.kernel_count; i++)
            require(object.kernels[i].entry < object.image_size, "entries lie in the image");
    }
    code_object_free(&object);
    free(file.bytes);
    return 0;
}
