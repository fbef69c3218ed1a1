#include "kernels/case_file.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    case_file file;
    agate_error error = {0};
    agate_status status = case_file_parse((file_bytes){(uint8_t *)data, size}, &file, &error);
    require(!status || error.message[0], "a refusal has a message");
    for (size_t i = 0; !status && i < file.run_count; i++) {
        for (size_t k = 0; k < file.runs[i].argument_count; k++) {
            const case_argument *argument = &file.runs[i].arguments[k];
            require(!case_argument_check(argument, argument->expect.bytes, &error),
                    "the expected bytes pass");
        }
    }
    case_file_free(&file);
    return 0;
}
