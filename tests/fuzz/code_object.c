#include <string.h>

#include "fuzz.h"
#include "kernels/code_object.h"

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
