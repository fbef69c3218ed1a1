/* Stands in for libFuzzer in ordinary builds: runs a target on each file, and on its cut-off forms.
 */
#include <string.h>

#include "../fuzz.h"
#include "files.h"

int main(int argc, char **argv) {
    enum {
        MOST_BYTES = 1 << 26,
        CUTS = 4
    };
    require(argc > 1, "there is an input");
    for (int i = 1; i < argc; i++) {
        file_bytes file;
        agate_error error;
        puts(argv[i]);
        fflush(stdout);
        require(file_read(argv[i], MOST_BYTES, &file, &error) == AGATE_OK, error.message);
        for (size_t cut = CUTS; cut > 0; cut--) {
            size_t size = file.size * cut / CUTS;
            uint8_t *exact = memcpy(cli_allocate(size, 1), file.bytes, size);
            LLVMFuzzerTestOneInput(exact, size);
            free(exact);
        }
        free(file.bytes);
    }
    return 0;
}
