/* The input is an ELF or SELF executable. */
#include <string.h>

#include "fuzz.h"
#include "hle/hle.h"

static void check_import(void *context, const hle_import *import) {
    *(size_t *)context += strlen(import->library);
    require(strlen(import->nid) < HLE_NID_SIZE, "a NID is short");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_file(data, size);
    hle_title *title;
    agate_error error;
    if (hle_title_open(path, &title, &error)) {
        require(error.status == AGATE_BAD_INPUT && strstr(error.message, path), error.message);
        return 0;
    }
    size_t read = 0;
    hle_title_imports(title, check_import, &read);
    hle_title_close(title);
    return 0;
}
